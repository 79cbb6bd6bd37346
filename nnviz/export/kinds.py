"""Each kind of layer as other programs compute it: from inputs to sums, both as flat rows."""

from collections.abc import Callable
from math import prod
from typing import Any, NamedTuple

import numpy as np

from nnviz.engine.kinds.lstm import sigmoid
from nnviz.engine.kinds.norm import EPSILON
from nnviz.export import torch_layers
from nnviz.export.formula import variable
from nnviz.export.plain_layers import AddNode, PlainLayer
from nnviz.problems import InputError

FLOAT, DOUBLE = 1, 11  # ONNX's numbers for its types. ONNX itself is slow to import.


class Translation(NamedTuple):
    # For the script: a function named after the kind. It takes x, the arrays and any `options`.
    source: str
    nodes: Callable[[AddNode, Any, PlainLayer], Any]  # For ONNX.
    torch: Callable[[PlainLayer], torch_layers.TorchLayer]
    options: Callable[[PlainLayer], dict[str, Any]] = lambda _: {}


DENSE = '''\
def dense(x, weights, biases):
    """The weights have a row for each neuron."""
    return x @ np.transpose(weights) + biases'''


def _dense_nodes(add: AddNode, x: Any, layer: PlainLayer) -> Any:
    return add("Gemm", x, layer.arrays["weights"], layer.arrays["biases"], transB=1)


NORM = '''\
def norm(x, weights, biases, epsilon):
    """Layer normalisation. The weights are the gains."""
    groups = x.reshape(-1, len(weights))
    centred = groups - groups.mean(axis=1, keepdims=True)
    normal = centred / np.sqrt(groups.var(axis=1, keepdims=True) + epsilon)
    return (normal * weights + biases).reshape(x.shape)'''


def _norm_nodes(add: AddNode, x: Any, layer: PlainLayer) -> Any:
    """ONNX's own LayerNormalization holds ε in 32 bits, which would change the answers."""
    groups = _shaped(add, x, layer.input_shape[-1])
    centred = add("Sub", groups, add("ReduceMean", groups, axes=[1]))
    variance = add("ReduceMean", centred * centred, axes=[1])
    z = centred / np.sqrt(variance + EPSILON) * layer.arrays["weights"] + layer.arrays["biases"]
    return _as_rows(add, z, layer)


CONV = '''\
def conv(x, weights, biases, shape, stride, padding):
    """Each row of x is a picture of this shape. The weights are [filter][row][column][channel]."""
    border = (padding, padding)
    pictures = np.pad(x.reshape(-1, *shape), [(0, 0), border, border, (0, 0)])
    size = len(weights[0])
    patches = np.lib.stride_tricks.sliding_window_view(pictures, (size, size), axis=(1, 2))
    z = np.tensordot(patches[:, ::stride, ::stride], weights, axes=([4, 5, 3], [1, 2, 3]))
    return (z + biases).reshape(len(x), -1)'''


def _conv_nodes(add: AddNode, x: Any, layer: PlainLayer) -> Any:
    chosen = layer.settings
    kernels = layer.arrays["weights"].transpose(0, 3, 1, 2).astype(np.float32)
    biases = layer.arrays["biases"].astype(np.float32)
    strides, pads = [chosen.stride] * 2, [chosen.padding] * 4
    z = add("Conv", _as_pictures(add, x, layer), kernels, biases, strides=strides, pads=pads)
    return _from_pictures(add, z)


POOL = '''\
def pool(x, shape, size, mode):
    """Each row of x is a picture of this shape. Leftover rows and columns are dropped."""
    down, across = shape[0] // size, shape[1] // size
    pictures = x.reshape(-1, *shape)[:, : down * size, : across * size]
    patches = pictures.reshape(len(x), down, size, across, size, -1)
    z = patches.max(axis=(2, 4)) if mode == "max" else patches.mean(axis=(2, 4))
    return z.reshape(len(x), -1)'''


def _pool_nodes(add: AddNode, x: Any, layer: PlainLayer) -> Any:
    operator = "MaxPool" if layer.settings.mode == "max" else "AveragePool"
    size = [layer.settings.size] * 2
    return _from_pictures(
        add, add(operator, _as_pictures(add, x, layer), kernel_shape=size, strides=size)
    )


def _as_pictures(add: AddNode, x: Any, layer: PlainLayer) -> Any:
    """ONNX has the channels first, and onnxruntime convolves only in float32."""
    pictures = _shaped(add, add("Cast", x, to=FLOAT), *layer.input_shape)
    return add("Transpose", pictures, perm=[0, 3, 1, 2])


def _from_pictures(add: AddNode, pictures: Any) -> Any:
    return add("Cast", add("Flatten", add("Transpose", pictures, perm=[0, 2, 3, 1])), to=DOUBLE)


RNN = '''\
def rnn(x, weights, recurrent_weights, biases, activation, every_step):
    """A plain recurrent layer. It gives its sums at the last step, or at every step."""
    w, u = np.transpose(weights), np.transpose(recurrent_weights)
    h, sums = np.zeros((len(x), len(u))), []
    for step in np.hsplit(x, x.shape[1] // len(w)):
        sums.append(step @ w + h @ u + biases)
        h = activation(sums[-1])
    return np.hstack(sums) if every_step else sums[-1]'''

LSTM = '''\
def lstm(x, weights, recurrent_weights, biases, every_step):
    """The four blocks of rows are the input gate, forget gate, candidate and output gate."""
    w, u = np.transpose(weights), np.transpose(recurrent_weights)
    h, c, states = np.zeros((len(x), len(u))), 0.0, []
    for step in np.hsplit(x, x.shape[1] // len(w)):
        z = step @ w + h @ u + biases
        i, f, _, o = np.hsplit(1.0 / (1.0 + np.exp(-z)), 4)
        c = f * c + i * np.tanh(np.hsplit(z, 4)[2])
        h = o * np.tanh(c)
        states.append(h)
    return np.hstack(states) if every_step else h'''


def _lstm_options(layer: PlainLayer) -> dict[str, Any]:
    return {"every_step": len(layer.output_shape) == 2}


def _rnn_options(layer: PlainLayer) -> dict[str, Any]:
    return {"activation": variable(layer.settings.activation), **_lstm_options(layer)}


def _recurrent_nodes(add: AddNode, x: Any, layer: PlainLayer) -> Any:
    """The graph is unrolled, with one set of weights for all the steps.

    ONNX has RNN and LSTM operators, but onnxruntime has them in 32 bits only, and they lack several
    of the activations.
    """
    x, w, u, b = (add("Identity", each) for each in (x, *layer.arrays.values()))
    (steps, channels), n = layer.input_shape, layer.settings.neurons
    h, c, handed_on = None, 0.0, []
    for first in range(0, steps * channels, channels):
        z = add("Gemm", x[:, first : first + channels], w, b, transB=1)
        z = z if h is None else add("Gemm", h, u, z, transB=1)
        if layer.settings.declared.gates:
            i, f, g, o = (z[:, at : at + n] for at in range(0, 4 * n, n))
            c = add("Add", sigmoid(f) * c, sigmoid(i) * np.tanh(g))
            z = h = add("Mul", sigmoid(o), np.tanh(c))  # It hands on its state, and not its sums.
        else:
            h = layer.settings.function.value(z)
        handed_on.append(z)
    return add("Concat", *handed_on, axis=1) if len(layer.output_shape) == 2 else handed_on[-1]


DENSE_BY_STEP = '''\
def dense_by_step(x, weights, biases, shape, reads):
    """Each row of x is steps × channels. It reads each step alone, or only the last."""
    steps = x.reshape(-1, *shape)
    read = steps if reads == "each" else steps[:, -1]
    return (read @ np.transpose(weights) + biases).reshape(len(x), -1)'''


def _by_step_nodes(add: AddNode, x: Any, layer: PlainLayer) -> Any:
    channels = layer.input_shape[1]
    is_each = layer.settings.reads == "each"
    read = _shaped(add, x, channels) if is_each else x[:, -channels:]
    return _as_rows(add, read @ layer.arrays["weights"].T + layer.arrays["biases"], layer)


EMBED = '''\
def embed(x, weights, shape, position_weights=0.0):
    """Each row of x is steps × tokens. The weights have a column for each token."""
    z = x.reshape(-1, *shape) @ np.transpose(weights) + position_weights
    return z.reshape(len(x), -1)'''


def _embed_nodes(add: AddNode, x: Any, layer: PlainLayer) -> Any:
    z = _shaped(add, x, *layer.input_shape) @ layer.arrays["weights"].T
    return _as_rows(add, z + layer.arrays.get("position_weights", 0.0), layer)


ATTENTION = '''\
def attention(
    x, weights, biases, query_weights, key_weights, value_weights,
    shape, heads, causal, silenced_heads,
):
    """Each row of x is steps × channels. q, k and v are rows × heads × steps × a head's width."""
    steps, width = shape[0], shape[1] // heads
    q, k, v = (
        (x.reshape(-1, *shape) @ np.transpose(w)).reshape(-1, steps, heads, width).swapaxes(1, 2)
        for w in (query_weights, key_weights, value_weights)
    )
    scores = q @ k.swapaxes(2, 3) / np.sqrt(width)
    if causal:
        scores = np.where(np.tri(steps, dtype=bool), scores, -np.inf)
    shares = np.exp(scores - scores.max(axis=3, keepdims=True))
    mixed = shares / shares.sum(axis=3, keepdims=True) @ v
    mixed[:, list(silenced_heads)] = 0.0
    z = mixed.swapaxes(1, 2).reshape(-1, *shape) @ np.transpose(weights) + biases
    return z.reshape(len(x), -1)'''


def _attention_nodes(add: AddNode, x: Any, layer: PlainLayer) -> Any:
    (steps, channels), chosen, arrays = layer.input_shape, layer.settings, layer.arrays
    x, width = _shaped(add, x, channels), channels // chosen.heads

    def by_head(w: Any, *order: int) -> Any:
        return add("Transpose", _shaped(add, x @ w.T, steps, chosen.heads, width), perm=order)

    # The scale goes into the weights, since onnxruntime would round one of its own to 32 bits.
    q = by_head(arrays["query_weights"] / np.sqrt(width), 0, 2, 1, 3)
    scores = q @ by_head(arrays["key_weights"], 0, 2, 3, 1)
    if chosen.causal:
        scores = scores + np.where(np.tri(steps, dtype=bool), 0.0, -np.inf)
    mixed = add("Softmax", scores, axis=3) @ by_head(arrays["value_weights"], 0, 2, 1, 3)
    mixed = _shaped(add, add("Transpose", mixed, perm=[0, 2, 1, 3]), channels)
    is_heard = np.isin(np.arange(channels) // width, chosen.silenced_heads, invert=True)
    return _as_rows(add, mixed @ (arrays["weights"] * is_heard).T + arrays["biases"], layer)


def _shaped(add: AddNode, x: Any, *lengths: int) -> Any:
    return add("Reshape", x, np.array([-1, *lengths]))


def _as_rows(add: AddNode, z: Any, layer: PlainLayer) -> Any:
    return _shaped(add, z, prod(layer.output_shape))


def _shape_and(*keys: str) -> Callable[[PlainLayer], dict[str, Any]]:
    return lambda layer: (
        {"shape": layer.input_shape} | {key: getattr(layer.settings, key) for key in keys}
    )


def translation(layer: PlainLayer) -> Translation:
    if (kind := layer.settings.declared.name) not in TRANSLATIONS:
        raise InputError(f"nnviz does not know how other programs compute a {kind} layer.")
    return TRANSLATIONS[kind]


TRANSLATIONS = {
    "dense": Translation(DENSE, _dense_nodes, torch_layers.dense),
    "rnn": Translation(RNN, _recurrent_nodes, torch_layers.rnn, _rnn_options),
    "lstm": Translation(LSTM, _recurrent_nodes, torch_layers.lstm, _lstm_options),
    "norm": Translation(NORM, _norm_nodes, torch_layers.norm, lambda _: {"epsilon": EPSILON}),
    "conv": Translation(CONV, _conv_nodes, torch_layers.conv, _shape_and("stride", "padding")),
    "pool": Translation(POOL, _pool_nodes, torch_layers.pool, _shape_and("size", "mode")),
    "dense_by_step": Translation(
        DENSE_BY_STEP, _by_step_nodes, torch_layers.dense, _shape_and("reads")
    ),
    "embed": Translation(EMBED, _embed_nodes, torch_layers.embed, _shape_and()),
    "attention": Translation(
        ATTENTION,
        _attention_nodes,
        torch_layers.attention,
        _shape_and("heads", "causal", "silenced_heads"),
    ),
}
