"""Each kind of layer as other programs compute it: from inputs to sums, both as flat rows."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from nnviz.engine.kinds.norm import EPSILON
from nnviz.export import recurrent, torch_layers, transformer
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
    groups = add("Reshape", x, np.array([-1, layer.input_shape[-1]]))
    centred = add("Sub", groups, add("ReduceMean", groups, axes=[1]))
    variance = add("ReduceMean", centred * centred, axes=[1])
    z = centred / np.sqrt(variance + EPSILON) * layer.arrays["weights"] + layer.arrays["biases"]
    return add("Reshape", z, np.array([-1, np.prod(layer.input_shape)]))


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
    return _as_rows(add, z)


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
    return _as_rows(
        add, add(operator, _as_pictures(add, x, layer), kernel_shape=size, strides=size)
    )


def _as_pictures(add: AddNode, x: Any, layer: PlainLayer) -> Any:
    """ONNX has the channels first, and onnxruntime convolves only in float32."""
    pictures = add("Reshape", add("Cast", x, to=FLOAT), np.array([-1, *layer.input_shape]))
    return add("Transpose", pictures, perm=[0, 3, 1, 2])


def _as_rows(add: AddNode, pictures: Any) -> Any:
    return add("Cast", add("Flatten", add("Transpose", pictures, perm=[0, 2, 3, 1])), to=DOUBLE)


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
    "rnn": Translation(recurrent.RNN, recurrent.rnn_nodes, torch_layers.rnn, recurrent.rnn_options),
    "lstm": Translation(
        recurrent.LSTM, recurrent.lstm_nodes, torch_layers.lstm, recurrent.lstm_options
    ),
    "norm": Translation(NORM, _norm_nodes, torch_layers.norm, lambda _: {"epsilon": EPSILON}),
    "conv": Translation(CONV, _conv_nodes, torch_layers.conv, _shape_and("stride", "padding")),
    "pool": Translation(POOL, _pool_nodes, torch_layers.pool, _shape_and("size", "mode")),
    "dense_by_step": Translation(
        transformer.DENSE_BY_STEP, transformer.dense_nodes, torch_layers.dense, _shape_and("reads")
    ),
    "embed": Translation(
        transformer.EMBED, transformer.embed_nodes, torch_layers.embed, _shape_and()
    ),
    "attention": Translation(
        transformer.ATTENTION,
        transformer.attention_nodes,
        torch_layers.attention,
        _shape_and("heads", "causal", "silenced_heads"),
    ),
}
