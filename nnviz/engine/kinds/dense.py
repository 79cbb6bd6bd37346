"""The ordinary layer: every neuron has a weight for every input, and a bias."""

from collections.abc import Mapping
from math import prod

import numpy as np

from nnviz.engine.arrays import (
    Array,
    Integers,
    affine,
    column_sums,
    matrix,
    times_transpose,
    transpose_times,
)
from nnviz.engine.initial import draw_weights
from nnviz.engine.layer import Connections, LayerKind, LayerLayout, Plan, Settings, Shape, Signals


def plan(settings: Settings, shape: Shape, following: Settings | None) -> Plan:
    """It reads an input of any shape as one flat row."""
    inputs, neurons = prod(shape), settings.neurons
    arrays = {"weights": (neurons, inputs), "biases": (neurons,)}
    return Plan((neurons,), arrays, cost=(inputs + 1) * neurons)


def weights_and_biases(layer: LayerLayout, parameters: Array) -> tuple[Array, Array]:
    """w (inputs × neurons) and b (1 × neurons). In a gradient, ∂E/∂w and ∂E/∂b lie there."""
    first, inputs, neurons = layer.first_parameter, layer.inputs, layer.outputs
    w = matrix(parameters, first, inputs, neurons)
    return w, matrix(parameters, first + inputs * neurons, 1, neurons)


def forward(layer: LayerLayout, parameters: Array, signals: Signals) -> None:
    """From x (rows × inputs), find the sums z (rows × neurons)."""
    w, b = weights_and_biases(layer, parameters)
    affine(signals.x, w, b, signals.z)  # z = x·w + b


def backward(
    layer: LayerLayout, parameters: Array, signals: Signals, gradient: Array, add: bool
) -> None:
    """From δ (rows × neurons), find the gradient, and ∂E/∂x (rows × inputs) for the layer before.

    BP1 to BP4 are the four equations at the top of `network.py`.
    """
    w, _ = weights_and_biases(layer, parameters)
    dw, db = weights_and_biases(layer, gradient)
    if layer.first_input > 0:  # The first layer has no layer before it.
        times_transpose(signals.delta, w, signals.dx)  # (BP2, first half) ∂E/∂x = δ·wᵀ
    column_sums(signals.delta, db, add)  # (BP3) ∂E/∂b = δ, summed over the rows
    transpose_times(signals.x, signals.delta, dw, add)  # (BP4) ∂E/∂w = xᵀ·δ


def initialise(
    layer: LayerLayout, arrays: Mapping[str, Array], init: str, random: np.random.Generator
) -> None:
    draw_weights(arrays["weights"].T, arrays["biases"], layer.activation, init, random)


def connections(layer: LayerLayout, places: Mapping[str, Integers]) -> Connections:
    every_input = np.broadcast_to(np.arange(layer.inputs), places["weights"].shape)
    return Connections(every_input, places["weights"], places["biases"])


DENSE = LayerKind(
    name="dense",
    help="Every neuron weighs all the outputs of the layer before.",
    keys=("neurons", "activation", "bias", "frozen", "silenced"),
    defaults={},
    weight_word="weight",
    is_linear=True,
    plan=plan,
    initialise=initialise,
    forward=forward,
    backward=backward,
    connections=connections,
)
