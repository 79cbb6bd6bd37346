"""What `rnn.py` and `lstm.py` share: steps in time, and one set of weights for all of them.

A row is a sequence of steps × channels. At each step t, counted from 1, a recurrent layer weighs
that step's inputs x and its own state h from the step before. Step 0 is the start, where h is 0.

    zₜ = xₜ·w + hₜ₋₁·u + b
"""

from collections.abc import Mapping, Sequence

import numpy as np

from nnviz.engine.arrays import (
    Array,
    Integers,
    add_product,
    column_sums,
    columns,
    fill_rows,
    times_transpose,
    transpose_times,
)
from nnviz.engine.layer import (
    Connections,
    LayerLayout,
    Learned,
    Plan,
    Settings,
    Shape,
    Signals,
    weights_of,
)
from nnviz.engine.steps import look_up, look_up_back
from nnviz.problems import InputError

ARRAYS = {
    "weights": Learned("sums input_channels"),
    "recurrent_weights": Learned("sums neurons"),
    "biases": Learned("sums", "bias"),
}


def plan(settings: Settings, shape: Shape, later: Sequence[Settings]) -> Plan:
    if len(shape) != 2:
        raise InputError(
            f"An {settings.kind} layer reads steps in time, and here there are none. "
            "Put it first on a sequence, or straight after another recurrent layer."
        )
    (steps, channels), neurons = shape, settings.neurons
    sums = neurons * max(len(settings.declared.gates), 1)
    # The next token depends mostly on the last few, but a single answer may need the first step.
    span = 1 if later and later[-1].reads == "each" else steps
    return Plan(
        shape=(steps, neurons) if are_steps_needed(settings, later) else (neurons,),
        sizes={"steps": steps, "neurons": neurons, "sums": sums, "span": span},
        cost=steps * (channels + neurons + 1) * sums,
        scratch_sets=steps + 1,
    )


def are_steps_needed(settings: Settings, later: Sequence[Settings]) -> bool:
    """By a later layer, or by a skip that passes this one. A norm layer takes what it is given."""
    for distance, layer in enumerate([settings, *later]):
        if layer.skip > distance or (distance and layer.declared.input_axes == 2):
            return True
        if distance and layer.width_key:
            break
    return False


def input_at(layer: LayerLayout, signal: Array, t: int) -> Array:
    """Step t's part (rows × channels) of x, or of ∂E/∂x."""
    return columns(signal, (t - 1) * layer.input_channels, layer.input_channels)


def is_handed_on(layer: LayerLayout, t: int) -> bool:
    """Every step is, if a later layer needs steps. Otherwise only the last is."""
    return t == layer.steps or layer.outputs > layer.channels


def output_at(layer: LayerLayout, signal: Array, t: int) -> Array:
    """Step t's part (rows × neurons) of what is handed on, or of the error's slope by it."""
    steps_from_end = layer.steps - t + 1
    return columns(signal, layer.outputs - steps_from_end * layer.channels, layer.channels)


def find_sums(layer: LayerLayout, parameters: Array, x: Array, h: Array, z: Array) -> None:
    """z (rows × sums), from this step's x (rows × channels) and the last h (rows × neurons)."""
    w, u, b = weights_of(layer, parameters)
    fill_rows(b, z)
    look_up(x, w, z)
    add_product(h, u, z)


def add_gradient(
    layer: LayerLayout, x: Array, h: Array, delta: Array, gradient: Array, add: bool
) -> None:
    """One step's part, as in a dense layer. All steps use the same weights, so the parts add up."""
    dw, du, db = weights_of(layer, gradient)
    column_sums(delta, db, add)  # ∂E/∂b = Σₜ δₜ
    look_up_back(x, delta, dw, add)  # ∂E/∂w = Σₜ xₜᵀ·δₜ
    transpose_times(h, delta, du, add)  # ∂E/∂u = Σₜ hₜ₋₁ᵀ·δₜ


def hand_back(
    layer: LayerLayout, parameters: Array, signals: Signals, t: int, delta: Array, dh: Array
) -> None:
    """Step t's δ (rows × sums) goes back in time as dh (rows × neurons), and down a layer."""
    w, u, _ = weights_of(layer, parameters)
    times_transpose(delta, u, dh)  # ∂E/∂hₜ₋₁ = δₜ·uᵀ
    if layer.first_input > 0:
        times_transpose(delta, w, input_at(layer, signals.dx, t))  # ∂E/∂xₜ = δₜ·wᵀ


def connections(layer: LayerLayout, places: Mapping[str, Integers]) -> Connections:
    """The loop, folded up. Each sum's sources are one step's channels, and then the own neurons."""
    weights = np.hstack([places["weights"], places["recurrent_weights"]])
    sources = np.broadcast_to(np.arange(weights.shape[1]), weights.shape)
    return Connections(sources, weights, places["biases"])
