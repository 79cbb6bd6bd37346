"""Recurrent layers as other programs compute them: from inputs to sums, both as flat rows.

ONNX has RNN and LSTM operators, but onnxruntime has them in 32 bits only, and they lack several
of the activations. So the graph is unrolled, with one set of weights for all the steps.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from nnviz.engine.kinds.lstm import sigmoid
from nnviz.export.formula import variable
from nnviz.export.plain_layers import AddNode, PlainLayer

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


def lstm_options(layer: PlainLayer) -> dict[str, Any]:
    return {"every_step": len(layer.output_shape) == 2}


def rnn_options(layer: PlainLayer) -> dict[str, Any]:
    return {"activation": variable(layer.settings.activation), **lstm_options(layer)}


def rnn_nodes(add: AddNode, x: Any, layer: PlainLayer) -> Any:
    return _unrolled(add, x, layer, lambda z: (z, layer.settings.function.value(z)))


def lstm_nodes(add: AddNode, x: Any, layer: PlainLayer) -> Any:
    c, n = 0.0, layer.settings.neurons

    def step(z: Any) -> tuple[Any, Any]:
        nonlocal c
        i, f, g, o = (z[:, first : first + n] for first in range(0, 4 * n, n))
        c = add("Add", sigmoid(f) * c, sigmoid(i) * np.tanh(g))
        h = add("Mul", sigmoid(o), np.tanh(c))
        return h, h

    return _unrolled(add, x, layer, step)


def _unrolled(
    add: AddNode, x: Any, layer: PlainLayer, step: Callable[[Any], tuple[Any, Any]]
) -> Any:
    """`step` turns one step's sums into what the layer hands on, and its state."""
    x, w, u, b = (add("Identity", each) for each in (x, *layer.arrays.values()))
    (steps, channels), h, handed_on = layer.input_shape, None, []
    for first in range(0, steps * channels, channels):
        z = add("Gemm", x[:, first : first + channels], w, b, transB=1)
        result, h = step(z if h is None else add("Gemm", h, u, z, transB=1))
        handed_on.append(result)
    return add("Concat", *handed_on, axis=1) if len(layer.output_shape) == 2 else handed_on[-1]
