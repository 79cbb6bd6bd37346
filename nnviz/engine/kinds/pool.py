"""Pooling: each patch of a picture becomes one pixel, the largest of its pixels or their mean.

Each channel is pooled alone, and the patches do not overlap. It has no weights. On the way back,
the largest pixel gets the whole of its patch's δ; with the mean, each pixel gets an equal share.
"""

from collections.abc import Mapping
from math import prod

import numpy as np

from nnviz.engine import patches
from nnviz.engine.arrays import Array, Integers, clear, elementwise, matrix
from nnviz.engine.layer import Connections, LayerKind, LayerLayout, Plan, Settings, Shape, Signals
from nnviz.engine.patches import add_stretches, give_to_maxima, patch_maxima, take_stretches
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
    corners, offsets = patches.corners(shape, size, size), patches.offsets(shape, size)
    return Plan(
        shape=(*corners.shape, channels),
        arrays={},
        cost=4 * prod(shape),
        scratch=corners.size * channels,
        table=np.concatenate([corners, offsets], axis=None)[None],
        variant=MODES.index(settings.mode),
    )


def table_of(layer: LayerLayout, table: Integers) -> tuple[Integers, Integers]:
    """The corner of each patch (1 × places), and the offsets from it (pixels × channels)."""
    places, channels = layer.outputs // layer.channels, layer.channels
    pixels = (table.size - places) // channels
    return matrix(table, 0, 1, places), matrix(table, places, pixels, channels)


def forward(layer: LayerLayout, parameters: Array, signals: Signals) -> None:
    """From pictures x (rows × inputs), find the smaller pictures z (rows × outputs)."""
    corners, offsets = table_of(layer, signals.table)
    if layer.variant == MAX:
        patch_maxima(signals.x, corners, offsets, signals.z)
        return
    clear(signals.z)
    for n in range(len(offsets)):  # The nth pixel of every patch.
        take_stretches(signals.x, corners, offsets[n, 0], layer.channels, signals.scratch)
        add_share(1 / len(offsets), signals.scratch, signals.z)


def backward(
    layer: LayerLayout, parameters: Array, signals: Signals, gradient: Array, add: bool
) -> None:
    """From δ (rows × outputs), find ∂E/∂x (rows × inputs). It is 0 for a pixel in no patch."""
    if layer.first_input == 0:  # The first layer has no layer before it.
        return
    corners, offsets = table_of(layer, signals.table)
    if layer.variant == MEAN or corners.size * offsets.size < layer.inputs:
        clear(signals.dx)  # Otherwise `give_to_maxima` writes every pixel.
    if layer.variant == MAX:
        give_to_maxima(signals.x, corners, offsets, signals.z, signals.delta, signals.dx)
        return
    clear(signals.scratch)
    add_share(1 / len(offsets), signals.delta, signals.scratch)
    for n in range(len(offsets)):
        add_stretches(signals.scratch, corners, offsets[n, 0], layer.channels, signals.dx)


@elementwise
def add_share(share: float, x: Array, out: Array) -> None:
    out += share * x


def patch_of(layer: LayerLayout, neuron: int) -> Integers:
    """The inputs that one neuron pools, line by line."""
    corners, offsets = table_of(layer, layer.plan.table)
    place, channel = divmod(neuron, layer.channels)
    return np.asarray(corners[0, place] + offsets[:, channel])


def neuron_over(layer: LayerLayout, source: int) -> int | None:
    """The neuron that pools an input, unless the input is left over."""
    corners, offsets = table_of(layer, layer.plan.table)
    places = np.flatnonzero(np.isin(source - corners[0], offsets))
    return int(places[0]) * layer.channels + source % layer.channels if len(places) else None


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
