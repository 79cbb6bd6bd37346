"""The plain recurrent layer: a dense layer that also reads its own outputs of the step before.

    forward, t = 1 … T      zₜ = xₜ·w + hₜ₋₁·u + b        hₜ = f(zₜ)
    back,    t = T … 1      δₜ = (δₜ₊₁·uᵀ) ⊙ f′(zₜ) + what the next layer hands back to step t

Each step back multiplies δ by u and by a slope. So over many steps it fades away, or explodes.
"""

from collections.abc import Sequence

from nnviz.engine.activations import activate, times_slope
from nnviz.engine.arrays import Array, add_to, clear, copy
from nnviz.engine.kinds import recurrent
from nnviz.engine.kinds.recurrent import (
    add_gradient,
    find_sums,
    hand_back,
    input_at,
    is_handed_on,
    output_at,
)
from nnviz.engine.layer import LayerKind, LayerLayout, Plan, Settings, Shape, Signals, scratch_at
from nnviz.problems import InputError


def plan(settings: Settings, shape: Shape, later: Sequence[Settings]) -> Plan:
    if settings.activation == "softmax":
        raise InputError("An rnn layer cannot be softmax. Put a dense softmax layer after it.")
    return recurrent.plan(settings, shape, later)


def forward(layer: LayerLayout, parameters: Array, signals: Signals) -> None:
    """From x (rows × steps·channels), find the sums z of the steps that are handed on."""
    clear(scratch_at(layer, signals, 0).h)
    for t in range(1, layer.steps + 1):
        before, now = scratch_at(layer, signals, t - 1), scratch_at(layer, signals, t)
        find_sums(layer, parameters, input_at(layer, signals.x, t), before.h, now.z)
        activate(layer.activation, now.z, now.h)  # hₜ = f(zₜ)
        if is_handed_on(layer, t):
            copy(now.z, output_at(layer, signals.z, t))


def backward(
    layer: LayerLayout, parameters: Array, signals: Signals, gradient: Array, add: bool
) -> None:
    """Backpropagation through time: from the last step to the first."""
    last = layer.steps
    clear(scratch_at(layer, signals, last).delta)  # No step comes after it.
    for t in range(last, 0, -1):
        before, now = scratch_at(layer, signals, t - 1), scratch_at(layer, signals, t)
        times_slope(layer.activation, now.z, now.h, now.delta)  # ⊙ f′(zₜ)
        if is_handed_on(layer, t):
            add_to(output_at(layer, signals.delta, t), now.delta)
        x = input_at(layer, signals.x, t)
        add_gradient(layer, x, before.h, now.delta, gradient, add or t < last)
        hand_back(layer, parameters, signals, t, now.delta, before.delta)


def at_step(layer: LayerLayout, signals: Signals, t: int) -> dict[str, Array]:
    now = scratch_at(layer, signals, t)
    return {"state": now.h, "sum": now.z, "gradient": now.delta}


RNN = LayerKind(
    name="rnn",
    help="Reads a sequence step by step. Each neuron also weighs the outputs of the step before.",
    plan=plan,
    forward=forward,
    backward=backward,
    arrays=recurrent.ARRAYS,
    # delta is ∂E/∂z. The step after leaves ∂E/∂h there, to make it from.
    scratch={"z": "neurons", "h": "neurons", "delta": "neurons"},
    keys=("neurons", "activation", "bias", "frozen"),
    input_axes=2,
    is_linear=True,
    connections=recurrent.connections,
    at_step=at_step,
)
