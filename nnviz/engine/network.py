"""The forward pass and backpropagation, through a chain of layers of any kind.

A dense layer takes inputs x, finds its sums z = x·w + b, and gives a = f(z). With E for the error
and δ for ∂E/∂z, backpropagation is four equations. The line that computes each is marked.

    (BP1)  δ = ∂E/∂a ⊙ f′(z)              in the last layer     `backward`, below
    (BP2)  δ = (δ_next·w_nextᵀ) ⊙ f′(z)   in every other        `kinds/dense.py`, then below
    (BP3)  ∂E/∂b = δ                                            `kinds/dense.py`
    (BP4)  ∂E/∂w = xᵀ·δ                                         `kinds/dense.py`

⊙ multiplies number by number. x, z, a and δ have a row for each row of the batch.
BP1 and BP2 each take two lines: the first puts ∂E/∂a into `delta`, and the second multiplies it by
f′(z). Under cross-entropy the first line already gives δ = a − target, so the second uses f′ = 1.
"""

from typing import NamedTuple

from nnviz.engine.activations import SOFTMAX, activate, settle_ties, times_slope
from nnviz.engine.arrays import (
    Array,
    Integers,
    copy,
    divide_by_row_sums,
    exponentiate,
    scale_columns,
    subtract_row_dots,
    subtract_row_maxima,
)
from nnviz.engine.dropout import Dropout, drop, unscale
from nnviz.engine.kinds import layer_backward, layer_forward
from nnviz.engine.layer import Signals
from nnviz.engine.layout import Buffers, Network, inputs_in, outputs_in, signals_of
from nnviz.engine.losses import loss_slope


class Backpropagation(NamedTuple):
    """Which slopes the backward pass multiplies together."""

    loss: int  # Its place in `losses.LOSSES`.
    slopes: Integers  # For each layer, the activation whose slope is used: its own, as a rule.
    slope_at_output: bool  # A beginner's mistake, to show in class: f′(a) in place of f′(z).


class Chunk(NamedTuple):
    """The rows that go through together: a whole batch, or a part of a large one."""

    targets: Array  # rows × outputs.
    share: float  # 1 / the batch's size, since the error is a mean over the batch.
    add: bool  # False for a batch's first chunk. Later chunks add to its gradient.


def forward(
    net: Network, parameters: Array, buffers: Buffers, rows: int, dropout: Dropout | None = None
) -> None:
    """Carry the inputs, which are in the buffers, through every layer. Only training drops any."""
    for k in range(len(net.layers)):
        layer = net.layers[k]
        signals = signals_of(net, layer, buffers, rows)
        layer_forward(layer, parameters, signals)  # If it is dense, z = x·w + b
        if layer.settles_ties:
            settle_ties(signals.z)
        apply_activation(layer.activation, signals.z, signals.a)  # a = f(z)
        apply_mask(net, k, dropout, signals.a)


def backward(
    net: Network,
    parameters: Array,
    buffers: Buffers,
    how: Backpropagation,
    chunk: Chunk,
    gradient: Array,
    dropout: Dropout | None = None,
) -> None:
    """After `forward`, carry the error back through every layer, and fill in the gradient.

    At first reading, pass over `prepare_slope` and `apply_mask`. In an ordinary layer, the one
    returns the layer's own z and a, and the other does nothing.
    """
    rows = len(chunk.targets)
    last = signals_of(net, net.layers[-1], buffers, rows)
    loss_slope(how.loss, last.a, chunk.targets, chunk.share, last.delta)  # (BP1, first half) ∂E/∂a
    for k in range(len(net.layers) - 1, -1, -1):
        layer = net.layers[k]
        signals = signals_of(net, layer, buffers, rows)
        z, a = prepare_slope(how, k, dropout, signals, outputs_in(buffers.spare, layer, rows))
        times_slope(how.slopes[k], z, a, signals.delta)  # (BP1 and BP2, second half) ⊙ f′(z)
        apply_mask(net, k, dropout, signals.delta)
        layer_backward(layer, parameters, signals, gradient, chunk.add)  # BP2 to BP4


def answer(net: Network, parameters: Array, buffers: Buffers, x: Array, z: Array, y: Array) -> None:
    """For any number of rows of x, fill in the last layer's sums z and outputs y."""
    for first in range(0, len(x), buffers.chunk_size):
        last, rows = net.layers[-1], min(buffers.chunk_size, len(x) - first)
        copy(x[first : first + rows], inputs_in(buffers.a, net.layers[0], rows))
        forward(net, parameters, buffers, rows, None)
        copy(outputs_in(buffers.z, last, rows), z[first : first + rows])
        copy(outputs_in(buffers.a, last, rows), y[first : first + rows])


# The special cases. An ordinary layer is not changed by any of them.


def apply_activation(activation: int, z: Array, a: Array) -> None:
    """a = f(z), both rows × neurons. The neurons of a softmax share one total."""
    if activation == SOFTMAX:
        subtract_row_maxima(z, a)  # The same probabilities, and exp cannot overflow.
        exponentiate(a)
        divide_by_row_sums(a)
    else:
        activate(activation, z, a)


def prepare_slope(
    how: Backpropagation, k: int, dropout: Dropout | None, signals: Signals, spare: Array
) -> tuple[Array, Array]:
    """The z and f(z) at which layer k's slope is taken (rows × neurons): as a rule, its own."""
    if how.slopes[k] == SOFTMAX:
        subtract_row_dots(signals.a, signals.delta)  # What one probability gains, the others lose.
    elif how.slope_at_output:
        activate(how.slopes[k], signals.a, spare)
        return signals.a, spare
    elif dropout is not None and dropout.chances[k]:
        unscale(dropout.chances[k], signals.a, spare)
        return signals.z, spare
    return signals.z, signals.a


def apply_mask(net: Network, k: int, dropout: Dropout | None, signal: Array) -> None:
    """Set silenced and dropped neurons to 0, in a signal of layer k (rows × neurons)."""
    if len(net.mask):
        scale_columns(outputs_in(net.mask, net.layers[k], 1), signal)
    if dropout is not None and dropout.chances[k]:
        drop(dropout, k, signal)
