"""What `rnn.py` and `lstm.py` share: steps in time, and one set of weights for all of them.

A row is a sequence of steps × channels. At each step t, counted from 1, a recurrent layer weighs
that step's inputs x and its own state h from the step before. Step 0 is the start, where h is 0.

    zₜ = xₜ·w + hₜ₋₁·u + b
"""

from collections.abc import Mapping

import numpy as np

from nnviz.engine.arrays import (
    Array,
    Integers,
    Row,
    add_product,
    affine,
    column_sums,
    columns,
    elementwise,
    matrix,
    times_transpose,
    transpose_times,
)
from nnviz.engine.layer import Connections, LayerLayout, Plan, Settings, Shape, Signals
from nnviz.problems import InputError

NAMES = "rnn", "lstm"


def plan_for(
    settings: Settings, shape: Shape, following: Settings | None, sums: int, kept: int
) -> Plan:
    """`sums` and `kept` count one neuron's sums, and the numbers that it keeps of each step."""
    if len(shape) != 2:
        raise InputError(
            f"An {settings.kind} layer reads steps in time, and here there are none. "
            "Put it first on a sequence, or straight after another recurrent layer."
        )
    (steps, channels), neurons = shape, settings.neurons
    hands_on_every_step = following is not None and following.kind in NAMES
    return Plan(
        shape=(steps, neurons) if hands_on_every_step else (neurons,),
        arrays={
            "weights": (sums * neurons, channels),
            "recurrent_weights": (sums * neurons, neurons),
            "biases": (sums * neurons,),
        },
        cost=steps * (channels + neurons + 1) * sums * neurons,
        scratch=(steps + 1) * kept * neurons,
        variant=sums,
    )


def step_count(layer: LayerLayout) -> int:
    return layer.inputs // layer.input_channels


def weights_and_biases(layer: LayerLayout, parameters: Array) -> tuple[Array, Array, Row]:
    """w (channels × sums), u (neurons × sums) and b (1 × sums), or their parts of a gradient."""
    first, channels, neurons = layer.first_parameter, layer.input_channels, layer.channels
    sums = layer.variant * neurons
    w = matrix(parameters, first, channels, sums)
    u = matrix(parameters, first + w.size, neurons, sums)
    return w, u, matrix(parameters, first + w.size + u.size, 1, sums)


def input_at(layer: LayerLayout, signal: Array, t: int) -> Array:
    """Step t's part (rows × channels) of x, or of ∂E/∂x."""
    return columns(signal, (t - 1) * layer.input_channels, layer.input_channels)


def is_handed_on(layer: LayerLayout, t: int) -> bool:
    """Another recurrent layer gets every step. Any other layer gets only the last."""
    return t == step_count(layer) or layer.outputs > layer.channels


def output_at(layer: LayerLayout, signal: Array, t: int) -> Array:
    """Step t's part (rows × neurons) of what is handed on, or of the error's slope by it."""
    steps_from_end = step_count(layer) - t + 1
    return columns(signal, layer.outputs - steps_from_end * layer.channels, layer.channels)


def find_sums(layer: LayerLayout, parameters: Array, x: Array, h: Array, z: Array) -> None:
    """z (rows × sums), from this step's x (rows × channels) and the last h (rows × neurons)."""
    w, u, b = weights_and_biases(layer, parameters)
    affine(x, w, b, z)
    add_product(h, u, z)


def add_gradient(
    layer: LayerLayout, x: Array, h: Array, delta: Array, gradient: Array, add: bool
) -> None:
    """One step's part, as in a dense layer. All steps use the same weights, so the parts add up."""
    dw, du, db = weights_and_biases(layer, gradient)
    column_sums(delta, db, add)  # ∂E/∂b = Σₜ δₜ
    transpose_times(x, delta, dw, add)  # ∂E/∂w = Σₜ xₜᵀ·δₜ
    transpose_times(h, delta, du, add)  # ∂E/∂u = Σₜ hₜ₋₁ᵀ·δₜ


def hand_back(
    layer: LayerLayout, parameters: Array, signals: Signals, t: int, delta: Array, dh: Array
) -> None:
    """Step t's δ (rows × sums) goes back in time as dh (rows × neurons), and down a layer."""
    w, u, _ = weights_and_biases(layer, parameters)
    times_transpose(delta, u, dh)  # ∂E/∂hₜ₋₁ = δₜ·uᵀ
    if layer.first_input > 0:
        times_transpose(delta, w, input_at(layer, signals.dx, t))  # ∂E/∂xₜ = δₜ·wᵀ


@elementwise
def hand_on(source: Array, out: Array) -> None:
    out[:] = source


@elementwise
def add_to(source: Array, total: Array) -> None:
    total += source


def connections(layer: LayerLayout, places: Mapping[str, Integers]) -> Connections:
    """The loop, folded up. Each sum's sources are one step's channels, and then the own neurons."""
    weights = np.hstack([places["weights"], places["recurrent_weights"]])
    sources = np.broadcast_to(np.arange(weights.shape[1]), weights.shape)
    return Connections(sources, weights, places["biases"])
