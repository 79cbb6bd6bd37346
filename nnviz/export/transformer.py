"""A transformer's layers as other programs compute them: from inputs to sums, both as flat rows."""

from math import prod
from typing import Any

import numpy as np

from nnviz.export.plain_layers import AddNode, PlainLayer

DENSE_BY_STEP = '''\
def dense_by_step(x, weights, biases, shape, reads):
    """Each row of x is steps × channels. It reads each step alone, or only the last."""
    steps = x.reshape(-1, *shape)
    read = steps if reads == "each" else steps[:, -1]
    return (read @ np.transpose(weights) + biases).reshape(len(x), -1)'''


def dense_nodes(add: AddNode, x: Any, layer: PlainLayer) -> Any:
    channels = layer.input_shape[1]
    is_each = layer.settings.reads == "each"
    read = _shaped(add, x, channels) if is_each else x[:, -channels:]
    return _as_rows(add, read @ layer.arrays["weights"].T + layer.arrays["biases"], layer)


EMBED = '''\
def embed(x, weights, shape, position_weights=0.0):
    """Each row of x is steps × tokens. The weights have a column for each token."""
    z = x.reshape(-1, *shape) @ np.transpose(weights) + position_weights
    return z.reshape(len(x), -1)'''


def embed_nodes(add: AddNode, x: Any, layer: PlainLayer) -> Any:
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


def attention_nodes(add: AddNode, x: Any, layer: PlainLayer) -> Any:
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
