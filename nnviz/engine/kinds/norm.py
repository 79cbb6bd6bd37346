"""Layer normalisation: each row is brought to mean 0 and variance 1, then scaled and shifted.

    x̂ = (x − mean) / √(variance + ε)        z = gain ⊙ x̂ + bias

It works along the last axis. So each step of a sequence, and each pixel of a picture, is a group
of channels that is normalised alone, and all the groups share the gains and biases.
"""

from collections.abc import Mapping, Sequence
from math import prod

import numpy as np

from nnviz.engine.arrays import (
    Array,
    Column,
    Integers,
    Row,
    column_sums,
    elementwise,
    multiply,
    row_means,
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
    scratch_of,
    weights_of,
)
from nnviz.engine.steps import by_step
from nnviz.problems import InputError

EPSILON = 1e-5


def plan(settings: Settings, shape: Shape, later: Sequence[Settings]) -> Plan:
    size, channels = prod(shape), shape[-1]
    if channels == 1:
        raise InputError(
            "A norm layer compares several numbers, but here it would get one at a time, and "
            "give only its bias. Put it after a layer of two or more neurons."
        )
    return Plan(shape, {"groups": size // channels}, cost=6 * size)


def forward(layer: LayerLayout, parameters: Array, signals: Signals) -> None:
    """From x (rows × inputs), find z of the same shape."""
    gain, bias = weights_of(layer, parameters)
    x, z = by_step(signals.x, layer.channels), by_step(signals.z, layer.channels)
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
    gain, _ = weights_of(layer, parameters)
    d_gain, d_bias = weights_of(layer, gradient)
    delta, dx = by_step(signals.delta, layer.channels), by_step(signals.dx, layer.channels)
    kept = scratch_of(layer, signals)
    column_sums(delta, d_bias, add)  # ∂E/∂bias = δ, summed over the groups
    multiply(delta, kept.normal, kept.products)
    column_sums(kept.products, d_gain, add)  # ∂E/∂gain = δ ⊙ x̂, summed over the groups

    through_gain(delta, gain, kept.normal, kept.products, dx)
    row_means(dx, kept.mean_slope)
    row_means(kept.products, kept.mean_product)
    through_normalising(kept.normal, kept.variance, kept.mean_slope, kept.mean_product, dx)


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
    plan=plan,
    forward=forward,
    backward=backward,
    arrays={"weights": Learned("channels", "gain"), "biases": Learned("channels", "bias")},
    scratch={
        "normal": "groups channels",  # x̂
        "products": "groups channels",  # Whatever is to be added up next.
        "mean": "groups 1",
        "variance": "groups 1",
        "mean_slope": "groups 1",  # The mean of ∂E/∂x̂.
        "mean_product": "groups 1",  # The mean of x̂ ⊙ ∂E/∂x̂.
    },
    keys=("activation", "bias", "frozen"),
    defaults={"activation": "linear"},
    connections=connections,
)
