"""Layer normalisation: each row is brought to mean 0 and variance 1, then scaled and shifted.

    x̂ = (x − mean) / √(variance + ε)        z = gain ⊙ x̂ + bias

It works along the last axis. So each step of a sequence, and each pixel of a picture, is a group
of channels that is normalised alone, and all the groups share the gains and biases.
"""

from collections.abc import Mapping
from math import prod
from typing import NamedTuple

import numpy as np

from nnviz.engine.arrays import (
    Array,
    Column,
    Integers,
    Row,
    column_sums,
    elementwise,
    matrix,
    row_means,
)
from nnviz.engine.layer import Connections, LayerKind, LayerLayout, Plan, Settings, Shape, Signals
from nnviz.problems import InputError

EPSILON = 1e-5


class NormScratch(NamedTuple):
    normal: Array  # groups × channels: x̂.
    products: Array  # groups × channels: whatever is to be added up next.
    mean: Column
    variance: Column
    mean_slope: Column  # The mean of ∂E/∂x̂.
    mean_product: Column  # The mean of x̂ ⊙ ∂E/∂x̂.


def plan(settings: Settings, shape: Shape, following: Settings | None) -> Plan:
    size, channels = prod(shape), shape[-1]
    if channels == 1:
        raise InputError(
            "A norm layer compares several numbers, but here it would get one at a time, and "
            "give only its bias. Put it after a layer of two or more neurons."
        )
    arrays = {"weights": (channels,), "biases": (channels,)}
    return Plan(shape, arrays, cost=6 * size, scratch=2 * size + 4 * (size // channels))


def gains_and_biases(layer: LayerLayout, parameters: Array) -> tuple[Row, Row]:
    """Each is 1 × channels."""
    first, channels = layer.first_parameter, layer.channels
    return matrix(parameters, first, 1, channels), matrix(parameters, first + channels, 1, channels)


def in_groups(layer: LayerLayout, signal: Array) -> Array:
    """A signal (rows × outputs), seen as groups × channels."""
    return matrix(signal, 0, signal.size // layer.channels, layer.channels)


def scratch_of(layer: LayerLayout, signals: Signals) -> NormScratch:
    space, size, channels = signals.scratch, signals.z.size, layer.channels
    groups = size // channels
    return NormScratch(
        matrix(space, 0, groups, channels),
        matrix(space, size, groups, channels),
        matrix(space, 2 * size, groups, 1),
        matrix(space, 2 * size + groups, groups, 1),
        matrix(space, 2 * size + 2 * groups, groups, 1),
        matrix(space, 2 * size + 3 * groups, groups, 1),
    )


def forward(layer: LayerLayout, parameters: Array, signals: Signals) -> None:
    """From x (rows × inputs), find z of the same shape."""
    gain, bias = gains_and_biases(layer, parameters)
    x, z = in_groups(layer, signals.x), in_groups(layer, signals.z)
    kept = scratch_of(layer, signals)
    row_means(x, kept.mean)
    squared_deviations(x, kept.mean, kept.products)
    row_means(kept.products, kept.variance)
    normalise(x, kept.mean, kept.variance, gain, bias, kept.normal, z)


@elementwise
def squared_deviations(x: Array, mean: Column, out: Array) -> None:
    out[:] = (x - mean) ** 2


@elementwise
def normalise(
    x: Array, mean: Column, variance: Column, gain: Row, bias: Row, normal: Array, z: Array
) -> None:
    normal[:] = (x - mean) / np.sqrt(variance + EPSILON)
    z[:] = gain * normal + bias


def backward(
    layer: LayerLayout, parameters: Array, signals: Signals, gradient: Array, add: bool
) -> None:
    """From δ (rows × outputs), find the gradient, and ∂E/∂x of the same shape as δ."""
    gain, _ = gains_and_biases(layer, parameters)
    d_gain, d_bias = gains_and_biases(layer, gradient)
    delta, dx = in_groups(layer, signals.delta), in_groups(layer, signals.dx)
    kept = scratch_of(layer, signals)
    column_sums(delta, d_bias, add)  # ∂E/∂bias = δ, summed over the groups
    multiply(delta, kept.normal, kept.products)
    column_sums(kept.products, d_gain, add)  # ∂E/∂gain = δ ⊙ x̂, summed over the groups

    through_gain(delta, gain, kept.normal, kept.products, dx)
    row_means(dx, kept.mean_slope)
    row_means(kept.products, kept.mean_product)
    through_normalising(kept.normal, kept.variance, kept.mean_slope, kept.mean_product, dx)


@elementwise
def multiply(x: Array, y: Array, out: Array) -> None:
    out[:] = x * y


@elementwise
def through_gain(delta: Array, gain: Row, normal: Array, products: Array, slope: Array) -> None:
    slope[:] = delta * gain  # ∂E/∂x̂
    products[:] = slope * normal


@elementwise
def through_normalising(
    normal: Array, variance: Column, mean_slope: Column, mean_product: Column, slope: Array
) -> None:
    """Turn ∂E/∂x̂ into ∂E/∂x. An input also moves the mean and the variance: hence two terms."""
    slope[:] = (slope - mean_slope - normal * mean_product) / np.sqrt(variance + EPSILON)


def initialise(
    layer: LayerLayout, arrays: Mapping[str, Array], init: str, random: np.random.Generator
) -> None:
    """Whatever the other layers start from, it starts by only normalising."""
    arrays["weights"][:] = 1.0


def connections(layer: LayerLayout, places: Mapping[str, Integers]) -> Connections:
    """Each neuron has one gain, on the input in its own place."""
    neurons = np.arange(layer.outputs)
    channel = neurons % layer.channels
    return Connections(
        neurons[:, None], places["weights"][channel, None], places["biases"][channel]
    )


NORM = LayerKind(
    name="norm",
    help="Brings each row's numbers to mean 0 and variance 1, then learns a gain and a bias.",
    keys=("activation", "bias", "frozen"),
    defaults={"activation": "linear"},
    weight_word="gain",
    is_linear=False,
    plan=plan,
    initialise=initialise,
    forward=forward,
    backward=backward,
    connections=connections,
)
