"""Pooling: each patch of a picture becomes one pixel, the largest of its pixels or their mean.

Each channel is pooled alone, and the patches do not overlap. It has no weights. On the way back,
the largest pixel gets the whole of its patch's δ; with the mean, each pixel gets an equal share.
"""

from collections.abc import Mapping
from math import prod

import numpy as np

from nnviz.engine import patches
from nnviz.engine.arrays import (
    Array,
    Integers,
    add_stretches,
    clear,
    elementwise,
    matrix,
    take_stretches,
)
from nnviz.engine.layer import Connections, LayerKind, LayerLayout, Plan, Settings, Shape, Signals
from nnviz.problems import InputError

MODES = ("max", "mean")
MAX, MEAN = range(len(MODES))


def plan(settings: Settings, shape: Shape, following: Settings | None) -> Plan:
    height, width, channels = patches.picture_shape("pool", shape)
    size = settings.size
    if size > min(height, width):
        raise InputError(
            f"It pools patches of {size} × {size}, but the picture that reaches it is only "
            f"{height} × {width}. Use a smaller size, or shrink the picture less."
        )
    corners, pixels = patches.corners(shape, size, size), patches.offsets(shape, size)[:, :, 0]
    return Plan(
        shape=(*corners.shape, channels),
        arrays={},
        cost=4 * prod(shape),
        scratch=2 * corners.size * channels,
        table=np.concatenate([corners, pixels], axis=None)[None],
        variant=MODES.index(settings.mode),
    )


def table_of(layer: LayerLayout, table: Integers) -> tuple[Integers, Integers]:
    """The corner of each patch (1 × places), and each pixel's offset from it (1 × size²)."""
    places = layer.outputs // layer.channels
    return matrix(table, 0, 1, places), matrix(table, places, 1, table.size - places)


def scratch_of(signals: Signals) -> tuple[Array, Array]:
    """Room for one pixel of every patch, and each patch's winner. Both are rows × outputs."""
    rows, outputs = signals.z.shape
    pixel = matrix(signals.scratch, 0, rows, outputs)
    return pixel, matrix(signals.scratch, rows * outputs, rows, outputs)


def forward(layer: LayerLayout, parameters: Array, signals: Signals) -> None:
    """From pictures x (rows × inputs), find the smaller pictures z (rows × outputs)."""
    corners, offsets = table_of(layer, signals.table)
    pixel, winner = scratch_of(signals)
    take_stretches(signals.x, corners, 0, layer.channels, signals.z)
    clear(winner)
    for n in range(1, offsets.size):
        take_stretches(signals.x, corners, offsets[0, n], layer.channels, pixel)
        if layer.variant == MAX:
            keep_larger(n, pixel, winner, signals.z)
        else:
            keep_mean(1 / (n + 1), pixel, signals.z)


@elementwise
def keep_larger(n: int, pixel: Array, winner: Array, z: Array) -> None:
    """Of equal pixels, the first stays the winner."""
    winner[:] = np.where(pixel > z, n, winner)
    z[:] = np.maximum(z, pixel)


@elementwise
def keep_mean(share: float, pixel: Array, z: Array) -> None:
    """z is the mean of the pixels so far."""
    z += share * (pixel - z)


def backward(
    layer: LayerLayout, parameters: Array, signals: Signals, gradient: Array, add: bool
) -> None:
    """From δ (rows × outputs), find ∂E/∂x (rows × inputs). It is 0 for a pixel in no patch."""
    if layer.first_input == 0:  # The first layer has no layer before it.
        return
    corners, offsets = table_of(layer, signals.table)
    d_pixel, winner = scratch_of(signals)
    clear(signals.dx)
    for n in range(offsets.size):
        if layer.variant == MAX:
            all_to_the_winner(n, winner, signals.delta, d_pixel)
        else:
            equal_share(1 / offsets.size, signals.delta, d_pixel)
        add_stretches(d_pixel, corners, offsets[0, n], layer.channels, signals.dx)


@elementwise
def all_to_the_winner(n: int, winner: Array, delta: Array, d_pixel: Array) -> None:
    d_pixel[:] = (winner == n) * delta


@elementwise
def equal_share(share: float, delta: Array, d_pixel: Array) -> None:
    d_pixel[:] = share * delta


def patch_of(layer: LayerLayout, neuron: int) -> Integers:
    """The inputs that one neuron pools, line by line."""
    corners, offsets = table_of(layer, layer.plan.table)
    place, channel = divmod(neuron, layer.channels)
    return np.asarray(corners[0, place] + offsets[0] + channel)


def initialise(
    layer: LayerLayout, arrays: Mapping[str, Array], init: str, random: np.random.Generator
) -> None:
    """It has nothing to learn."""


def connections(layer: LayerLayout, places: Mapping[str, Integers]) -> Connections:
    """No weight joins it to its inputs."""
    return Connections(np.zeros((1, 0), np.int64), np.zeros((0, 0), np.int64), np.arange(0))


POOL = LayerKind(
    name="pool",
    help="Shrinks a picture, by keeping the largest value or the mean of each small patch.",
    keys=("size", "mode"),
    defaults={"size": 2, "activation": "linear"},
    weight_word="weight",
    is_linear=False,
    plan=plan,
    initialise=initialise,
    forward=forward,
    backward=backward,
    connections=connections,
    axes=3,
)
