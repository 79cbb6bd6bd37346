"""Each kind of layer as other programs compute it: from inputs to sums, both as flat rows."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from nnviz.engine.kinds.norm import EPSILON
from nnviz.export.layers import PlainLayer

AddNode = Callable[..., Any]  # `Graph.add`: an ONNX operator's name, its operands and attributes.


class Translation(NamedTuple):
    # For the script: a function named after the kind. It takes x, the arrays and any `options`.
    source: str
    nodes: Callable[[AddNode, Any, PlainLayer], Any]  # For ONNX.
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


TRANSLATIONS = {
    "dense": Translation(DENSE, _dense_nodes),
    "norm": Translation(NORM, _norm_nodes, lambda _: {"epsilon": EPSILON}),
}
