"""The ordinary layer: every neuron has a weight for every input, and a bias."""

from collections.abc import Mapping, Sequence
from math import prod

import numpy as np

from nnviz.engine.arrays import (
    Array,
    Integers,
    affine,
    column_sums,
    times_transpose,
    transpose_times,
)
from nnviz.engine.layer import (
    Connections,
    LayerKind,
    LayerLayout,
    Learned,
    Plan,
    Settings,
    Shape,
    Signals,
    weights_of,
)


def plan(settings: Settings, shape: Shape, later: Sequence[Settings]) -> Plan:
    """It reads an input of any shape as one flat row."""
    inputs, neurons = prod(shape), settings.neurons
    return Plan((neurons,), {"neurons": neurons, "sources": inputs}, cost=(inputs + 1) * neurons)


def forward(layer: LayerLayout, parameters: Array, signals: Signals) -> None:
    """From x (rows × inputs), find the sums z (rows × neurons)."""
    w, b = weights_of(layer, parameters)  # inputs × neurons, and 1 × neurons
    affine(signals.x, w, b, signals.z)  # z = x·w + b


def backward(
    layer: LayerLayout, parameters: Array, signals: Signals, gradient: Array, add: bool
) -> None:
    """From δ (rows × neurons), find the gradient, and ∂E/∂x (rows × inputs) for the layer before.

    BP1 to BP4 are the four equations at the top of `network.py`.
    """
    w, _ = weights_of(layer, parameters)
    dw, db = weights_of(layer, gradient)
    if layer.first_input > 0:  # The first layer has no layer before it.
        times_transpose(signals.delta, w, signals.dx)  # (BP2, first half) ∂E/∂x = δ·wᵀ
    column_sums(signals.delta, db, add)  # (BP3) ∂E/∂b = δ, summed over the rows
    transpose_times(signals.x, signals.delta, dw, add)  # (BP4) ∂E/∂w = xᵀ·δ


def connections(layer: LayerLayout, places: Mapping[str, Integers]) -> Connections:
    every_input = np.broadcast_to(np.arange(layer.inputs), places["weights"].shape)
    return Connections(every_input, places["weights"], places["biases"])


DENSE = LayerKind(
    name="dense",
    help="Every neuron weighs all the outputs of the layer before.",
    plan=plan,
    forward=forward,
    backward=backward,
    arrays={"weights": Learned("neurons sources"), "biases": Learned("neurons", "bias")},
    keys=("neurons", "activation", "bias", "frozen", "silenced", "reads"),
    is_linear=True,
    connections=connections,
)
