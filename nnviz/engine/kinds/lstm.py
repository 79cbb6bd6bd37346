"""Long short-term memory: a recurrent layer whose neurons each keep a cell c behind three gates.

Each neuron has four sums, xₜ·w + hₜ₋₁·u + b. With σ for the sigmoid, they become:

    i = σ(zᵢ)   input gate      f = σ(z_f)   forget gate
    g = tanh(z_g)   candidate   o = σ(zₒ)    output gate

    cₜ = f ⊙ cₜ₋₁ + i ⊙ g       hₜ = o ⊙ tanh(cₜ)

On its way back from cell to cell, the gradient is multiplied only by f. While f stays near 1, it
reaches a long way back.
"""

from collections.abc import Mapping

import numpy as np

from nnviz.engine.activations import activation
from nnviz.engine.arrays import Array, add_to, clear, columns, copy, elementwise
from nnviz.engine.kinds import recurrent
from nnviz.engine.kinds.recurrent import (
    add_gradient,
    find_sums,
    hand_back,
    input_at,
    is_handed_on,
    output_at,
)
from nnviz.engine.layer import (
    LayerKind,
    LayerLayout,
    Signals,
    scratch_at,
)

GATES = "input gate", "forget gate", "candidate", "output gate"
sigmoid = activation("sigmoid").value


def in_four(gates: Array) -> tuple[Array, Array, Array, Array]:
    """The blocks (each rows × neurons) of i, f, g and o."""
    n = gates.shape[1] // 4
    i, f = columns(gates, 0, n), columns(gates, n, n)
    return i, f, columns(gates, 2 * n, n), columns(gates, 3 * n, n)


def forward(layer: LayerLayout, parameters: Array, signals: Signals) -> None:
    """From x (rows × steps·channels), find the states h of the steps that are handed on."""
    start = scratch_at(layer, signals, 0)
    clear(start.c)
    clear(start.h)
    for t in range(1, layer.steps + 1):
        before, now = scratch_at(layer, signals, t - 1), scratch_at(layer, signals, t)
        find_sums(layer, parameters, input_at(layer, signals.x, t), before.h, now.gates)
        i, f, g, o = in_four(now.gates)
        open_gates(i, f, g, o)
        update_cell(i, f, g, o, before.c, now.c, now.h)
        if is_handed_on(layer, t):
            copy(now.h, output_at(layer, signals.z, t))


@elementwise
def open_gates(i: Array, f: Array, g: Array, o: Array) -> None:
    """Each holds its sum, and gets its value."""
    i[:], f[:], g[:], o[:] = sigmoid(i), sigmoid(f), np.tanh(g), sigmoid(o)


@elementwise
def update_cell(
    i: Array, f: Array, g: Array, o: Array, c_before: Array, c: Array, h: Array
) -> None:
    c[:] = f * c_before + i * g
    h[:] = o * np.tanh(c)


def backward(
    layer: LayerLayout, parameters: Array, signals: Signals, gradient: Array, add: bool
) -> None:
    """Backpropagation through time: from the last step to the first."""
    last, start = layer.steps, scratch_at(layer, signals, 0)
    delta, dh = start.gates, start.dc  # The start has no use for these, so they serve every step.
    d_i, d_f, d_g, d_o = in_four(delta)
    clear(dh)  # No step comes after the last.
    clear(scratch_at(layer, signals, last).dc)
    for t in range(last, 0, -1):
        before, now = scratch_at(layer, signals, t - 1), scratch_at(layer, signals, t)
        if is_handed_on(layer, t):
            add_to(output_at(layer, signals.delta, t), dh)
        i, f, g, o = in_four(now.gates)
        through_output(dh, o, now.c, d_o, now.dc)
        through_cell(now.dc, i, f, g, before.c, d_i, d_f, d_g, before.dc)
        x = input_at(layer, signals.x, t)
        add_gradient(layer, x, before.h, delta, gradient, add or t < last)
        hand_back(layer, parameters, signals, t, delta, dh)


@elementwise
def through_output(dh: Array, o: Array, c: Array, d_o: Array, dc: Array) -> None:
    """Back through h = o ⊙ tanh(c). d_o is the error's slope by the output gate's sum."""
    squashed = np.tanh(c)
    d_o[:] = dh * squashed * o * (1.0 - o)
    dc += dh * o * (1.0 - squashed**2)


@elementwise
def through_cell(
    dc: Array,
    i: Array,
    f: Array,
    g: Array,
    c_before: Array,
    d_i: Array,
    d_f: Array,
    d_g: Array,
    dc_before: Array,
) -> None:
    """Back through c = f ⊙ c_before + i ⊙ g, to the three sums and to the cell before."""
    d_i[:] = dc * g * i * (1.0 - i)
    d_f[:] = dc * c_before * f * (1.0 - f)
    d_g[:] = dc * i * (1.0 - g**2)
    dc_before[:] = dc * f


def adjust_start(
    layer: LayerLayout, arrays: Mapping[str, Array], random: np.random.Generator
) -> None:
    """A forget gate with a bias of ln n starts by keeping its cell for about n steps.

    So the neurons get spans of all lengths, up to the plan's. With biases of 0, every cell
    would lose half at each step, and the gradient would fade as in a plain layer.
    """
    if not arrays["biases"].any() and arrays["weights"].any():  # Unless `init` has its own.
        input_gate, forget_gate, _, _ = np.split(arrays["biases"], 4)
        forget_gate[:] = np.log(random.uniform(1, layer.span, layer.channels))
        input_gate[:] = -forget_gate


def at_step(layer: LayerLayout, signals: Signals, t: int) -> dict[str, Array]:
    now = scratch_at(layer, signals, t)
    gates = dict(zip(GATES, in_four(now.gates), strict=True))
    return {"state": now.h, "cell": now.c, **gates, "gradient": now.dc}


LSTM = LayerKind(
    name="lstm",
    help="Reads a sequence step by step. Gates choose what each neuron keeps, and for how long.",
    plan=recurrent.plan,
    forward=forward,
    backward=backward,
    arrays=recurrent.ARRAYS,
    # `gates` has i, f, g and o side by side, and at first their sums. dc is ∂E/∂c.
    scratch={"gates": "sums", "c": "neurons", "h": "neurons", "dc": "neurons"},
    keys=("neurons", "bias", "frozen"),
    input_axes=2,
    adjust_start=adjust_start,
    connections=recurrent.connections,
    at_step=at_step,
    gates=GATES,
)
