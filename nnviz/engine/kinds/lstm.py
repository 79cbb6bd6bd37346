"""Long short-term memory: a recurrent layer whose neurons each keep a cell c behind three gates.

Each neuron has four sums, xₜ·w + hₜ₋₁·u + b. With σ for the sigmoid, they become:

    i = σ(zᵢ)   input gate      f = σ(z_f)   forget gate
    g = tanh(z_g)   candidate   o = σ(zₒ)    output gate

    cₜ = f ⊙ cₜ₋₁ + i ⊙ g       hₜ = o ⊙ tanh(cₜ)

On its way back from cell to cell, the gradient is multiplied only by f. While f stays near 1, it
reaches a long way back.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from nnviz.engine.activations import activation
from nnviz.engine.arrays import Array, clear, columns, elementwise, matrix
from nnviz.engine.initial import draw_weights
from nnviz.engine.kinds.recurrent import (
    add_gradient,
    add_to,
    connections,
    find_sums,
    hand_back,
    hand_on,
    input_at,
    is_handed_on,
    output_at,
    plan_for,
    step_count,
)
from nnviz.engine.layer import LayerKind, LayerLayout, Plan, Settings, Shape, Signals

GATES = "input gate", "forget gate", "candidate", "output gate"
sigmoid = activation("sigmoid").value


class LstmStep(NamedTuple):
    """What is kept of one step. Each is rows × neurons, and `gates` is four times as wide."""

    gates: Array  # i, f, g and o side by side. At first it holds their sums.
    c: Array
    h: Array
    dc: Array  # ∂E/∂c


def plan(settings: Settings, shape: Shape, following: Settings | None) -> Plan:
    steps = plan_for(settings, shape, following, sums=4, kept=7)
    return steps._replace(scratch=steps.scratch + settings.neurons)  # ∂E/∂h lies at the end.


def step_of(layer: LayerLayout, signals: Signals, t: int) -> LstmStep:
    space, rows, neurons = signals.scratch, len(signals.x), layer.channels
    size = rows * neurons
    return LstmStep(
        matrix(space, 7 * t * size, rows, 4 * neurons),
        matrix(space, (7 * t + 4) * size, rows, neurons),
        matrix(space, (7 * t + 5) * size, rows, neurons),
        matrix(space, (7 * t + 6) * size, rows, neurons),
    )


def in_four(gates: Array) -> tuple[Array, Array, Array, Array]:
    """The blocks (each rows × neurons) of i, f, g and o."""
    n = gates.shape[1] // 4
    i, f = columns(gates, 0, n), columns(gates, n, n)
    return i, f, columns(gates, 2 * n, n), columns(gates, 3 * n, n)


def forward(layer: LayerLayout, parameters: Array, signals: Signals) -> None:
    """From x (rows × steps·channels), find the states h of the steps that are handed on."""
    start = step_of(layer, signals, 0)
    clear(start.c)
    clear(start.h)
    for t in range(1, step_count(layer) + 1):
        before, now = step_of(layer, signals, t - 1), step_of(layer, signals, t)
        find_sums(layer, parameters, input_at(layer, signals.x, t), before.h, now.gates)
        i, f, g, o = in_four(now.gates)
        open_gates(i, f, g, o)
        update_cell(i, f, g, o, before.c, now.c, now.h)
        if is_handed_on(layer, t):
            hand_on(now.h, output_at(layer, signals.z, t))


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
    last, start = step_count(layer), step_of(layer, signals, 0)
    delta = start.gates  # The start has no gates, so their space is free for each step's δ.
    dh = matrix(signals.scratch, signals.scratch.size - start.h.size, len(delta), layer.channels)
    d_i, d_f, d_g, d_o = in_four(delta)
    clear(dh)  # No step comes after the last.
    clear(step_of(layer, signals, last).dc)
    for t in range(last, 0, -1):
        before, now = step_of(layer, signals, t - 1), step_of(layer, signals, t)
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


def initialise(
    layer: LayerLayout, arrays: Mapping[str, Array], init: str, random: np.random.Generator
) -> None:
    """A forget gate with a bias of ln n starts by keeping its cell for about n steps.

    So the neurons get spans of all lengths, up to the sequence's. With biases of 0, every cell
    would lose half at each step, and the gradient would fade as in a plain layer.
    """
    for name in "weights", "recurrent_weights":
        draw_weights(arrays[name].T, arrays["biases"], layer.activation, init, random)
    if not arrays["biases"].any() and arrays["weights"].any():  # Unless `init` has its own.
        input_gate, forget_gate, _, _ = np.split(arrays["biases"], 4)
        forget_gate[:] = np.log(random.uniform(1, step_count(layer), layer.channels))
        input_gate[:] = -forget_gate


def at_step(layer: LayerLayout, signals: Signals, t: int) -> dict[str, Array]:
    now = step_of(layer, signals, t)
    gates = dict(zip(GATES, in_four(now.gates), strict=True))
    return {"state": now.h, "cell": now.c, **gates, "gradient": now.dc}


LSTM = LayerKind(
    name="lstm",
    help="Reads a sequence step by step. Gates choose what each neuron keeps, and for how long.",
    keys=("neurons", "bias", "frozen"),
    defaults={"activation": "linear"},
    weight_word="weight",
    is_linear=False,
    plan=plan,
    initialise=initialise,
    forward=forward,
    backward=backward,
    connections=connections,
    axes=2,
    at_step=at_step,
)
