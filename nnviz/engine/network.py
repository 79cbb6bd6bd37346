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

from nnviz.engine.activations import SOFTMAX, activate, activate_again, settle_ties, times_slope
from nnviz.engine.arrays import (
    Array,
    Integers,
    copy,
    elementwise,
    scale_columns,
    softmax,
    subtract_row_dots,
)
from nnviz.engine.dropout import Dropout, drop, unscale
from nnviz.engine.kinds import layer_backward, layer_forward
from nnviz.engine.layer import LayerLayout, Signals
from nnviz.engine.layout import Buffers, Network, inputs_in, outputs_in, signals_of
from nnviz.engine.losses import loss_slope
from nnviz.engine.skips import add_skip, join_skips, part_from_skip
from nnviz.engine.steps import by_step, clear_blank_rows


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
        through_layer(net, k, parameters, buffers, rows, dropout)


def through_layer(
    net: Network, k: int, parameters: Array, buffers: Buffers, rows: int, dropout: Dropout | None
) -> None:
    """Work out layer k's sums and outputs, from the outputs of the layers before it."""
    layer = net.layers[k]
    signals = signals_of(net, layer, buffers, rows)
    layer_forward(layer, parameters, signals)  # If it is dense, z = x·w + b
    if layer.settles_ties:
        settle_ties(signals.z)
    apply_activation(layer, signals.z, signals.a)  # a = f(z)
    apply_mask(net, k, dropout, signals.a)
    add_skip(net.skips, net, k, signals, buffers.a)


def backward(
    net: Network,
    parameters: Array,
    buffers: Buffers,
    how: Backpropagation,
    chunk: Chunk,
    gradient: Array,
    dropout: Dropout | None = None,
) -> float:
    """After `forward`, carry the error back through every layer, and fill in the gradient.

    It returns how many answers counted. At first reading, look only at the marked lines: the
    others do nothing to an ordinary layer, and `prepare_slope` returns its own z and a.
    """
    rows = len(chunk.targets)
    last = signals_of(net, net.layers[-1], buffers, rows)
    loss_slope(how.loss, last.a, chunk.targets, chunk.share, last.delta)  # (BP1, first half) ∂E/∂a
    answers = count_answers(net.answered_steps, net.layers[-1], chunk.targets, last.delta)
    for k in range(len(net.layers) - 1, -1, -1):
        layer = net.layers[k]
        signals = signals_of(net, layer, buffers, rows)
        spare = outputs_in(buffers.spare, layer, rows)
        a = part_from_skip(net.skips, net, k, signals)
        z, a = prepare_slope(how, layer, k, dropout, signals, a, spare)
        times_slope(how.slopes[k], z, a, signals.delta)  # (BP1 and BP2, second half) ⊙ f′(z)
        apply_mask(net, k, dropout, signals.delta)
        layer_backward(layer, parameters, signals, gradient, chunk.add)  # BP2 to BP4
        join_skips(net.skips, net, k, signals)
    return answers


def answer(net: Network, parameters: Array, buffers: Buffers, x: Array, z: Array, y: Array) -> None:
    """For any number of rows of x, fill in the last layer's sums z and outputs y."""
    for first in range(0, len(x), buffers.chunk_size):
        last, rows = net.layers[-1], min(buffers.chunk_size, len(x) - first)
        copy(x[first : first + rows], inputs_in(buffers.a, net.layers[0], rows))
        forward(net, parameters, buffers, rows, None)
        copy(outputs_in(buffers.z, last, rows), z[first : first + rows])
        copy(outputs_in(buffers.a, last, rows), y[first : first + rows])


# The special cases. An ordinary layer is not changed by any of them.


def apply_activation(layer: LayerLayout, z: Array, a: Array) -> None:
    """a = f(z), both rows × neurons. The neurons of a softmax share one total."""
    if layer.activation == SOFTMAX:
        softmax(by_step(z, layer.answer_size), by_step(a, layer.answer_size))
    else:
        activate(layer.activation, z, a)


def prepare_slope(
    how: Backpropagation,
    layer: LayerLayout,
    k: int,
    dropout: Dropout | None,
    signals: Signals,
    a: Array,
    spare: Array,
) -> tuple[Array, Array]:
    """The z and f(z) at which layer k's slope is taken (rows × neurons): as a rule, its own."""
    if how.slopes[k] == SOFTMAX:  # What one probability gains, the others lose.
        subtract_row_dots(by_step(a, layer.answer_size), by_step(signals.delta, layer.answer_size))
    elif how.slope_at_output:
        activate_again(how.slopes[k], a, spare)
        return a, spare
    elif dropout is not None and dropout.chances[k]:
        unscale(dropout.chances[k], a, spare)
        return signals.z, spare
    return signals.z, a


def count_answers(steps: int | None, last: LayerLayout, t: Array, signal: Array) -> float:
    """How many answers the error is a mean over: one for each row, or for each of its `steps`.

    Under a softmax, a step whose targets are all 0 does not count. It is cleared in the signal.
    """
    if steps is None:
        return float(len(t))
    if last.activation != SOFTMAX:
        return float(len(t) * steps)
    return clear_blank_rows(by_step(t, last.channels), by_step(signal, last.channels))


def share_among_answers(steps: int | None, rows: int, answers: float, gradient: Array) -> None:
    """Turn a batch's mean over its rows into a mean over the steps that counted."""
    if steps is not None:
        scale(rows / max(answers, 1.0), gradient)


@elementwise
def scale(factor: float, x: Array) -> None:
    x *= factor


def apply_mask(net: Network, k: int, dropout: Dropout | None, signal: Array) -> None:
    """Set silenced and dropped neurons to 0, in a signal of layer k (rows × neurons)."""
    if len(net.mask):
        scale_columns(outputs_in(net.mask, net.layers[k], 1), signal)
    if dropout is not None and dropout.chances[k]:
        drop(dropout, k, signal)
