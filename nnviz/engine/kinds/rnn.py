"""The plain recurrent layer: a dense layer that also reads its own outputs of the step before.

    forward, t = 1 … T      zₜ = xₜ·w + hₜ₋₁·u + b        hₜ = f(zₜ)
    back,    t = T … 1      δₜ = (δₜ₊₁·uᵀ) ⊙ f′(zₜ) + what the next layer hands back to step t

Each step back multiplies δ by u and by a slope. So over many steps it fades away, or explodes.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from nnviz.engine.activations import activate, times_slope
from nnviz.engine.arrays import Array, clear, matrix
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
from nnviz.problems import InputError


class RnnStep(NamedTuple):
    """What is kept of one step. Each is rows × neurons."""

    z: Array
    h: Array
    delta: Array  # ∂E/∂z. The step after leaves ∂E/∂h here, to make it from.


def plan(settings: Settings, shape: Shape, following: Settings | None) -> Plan:
    if settings.activation == "softmax":
        raise InputError("An rnn layer cannot be softmax. Put a dense softmax layer after it.")
    return plan_for(settings, shape, following, sums=1, kept=3)


def step_of(layer: LayerLayout, signals: Signals, t: int) -> RnnStep:
    space, rows, neurons = signals.scratch, len(signals.x), layer.channels
    size = rows * neurons
    return RnnStep(
        matrix(space, 3 * t * size, rows, neurons),
        matrix(space, (3 * t + 1) * size, rows, neurons),
        matrix(space, (3 * t + 2) * size, rows, neurons),
    )


def forward(layer: LayerLayout, parameters: Array, signals: Signals) -> None:
    """From x (rows × steps·channels), find the sums z of the steps that are handed on."""
    clear(step_of(layer, signals, 0).h)
    for t in range(1, step_count(layer) + 1):
        before, now = step_of(layer, signals, t - 1), step_of(layer, signals, t)
        find_sums(layer, parameters, input_at(layer, signals.x, t), before.h, now.z)
        activate(layer.activation, now.z, now.h)  # hₜ = f(zₜ)
        if is_handed_on(layer, t):
            hand_on(now.z, output_at(layer, signals.z, t))


def backward(
    layer: LayerLayout, parameters: Array, signals: Signals, gradient: Array, add: bool
) -> None:
    """Backpropagation through time: from the last step to the first."""
    last = step_count(layer)
    clear(step_of(layer, signals, last).delta)  # No step comes after it.
    for t in range(last, 0, -1):
        before, now = step_of(layer, signals, t - 1), step_of(layer, signals, t)
        times_slope(layer.activation, now.z, now.h, now.delta)  # ⊙ f′(zₜ)
        if is_handed_on(layer, t):
            add_to(output_at(layer, signals.delta, t), now.delta)
        x = input_at(layer, signals.x, t)
        add_gradient(layer, x, before.h, now.delta, gradient, add or t < last)
        hand_back(layer, parameters, signals, t, now.delta, before.delta)


def initialise(
    layer: LayerLayout, arrays: Mapping[str, Array], init: str, random: np.random.Generator
) -> None:
    for name in "weights", "recurrent_weights":
        draw_weights(arrays[name].T, arrays["biases"], layer.activation, init, random)


def at_step(layer: LayerLayout, signals: Signals, t: int) -> dict[str, Array]:
    now = step_of(layer, signals, t)
    return {"state": now.h, "sum": now.z, "gradient": now.delta}


RNN = LayerKind(
    name="rnn",
    help="Reads a sequence step by step. Each neuron also weighs the outputs of the step before.",
    keys=("neurons", "activation", "bias", "frozen"),
    defaults={},
    weight_word="weight",
    is_linear=True,
    plan=plan,
    initialise=initialise,
    forward=forward,
    backward=backward,
    connections=connections,
    axes=2,
    at_step=at_step,
)
