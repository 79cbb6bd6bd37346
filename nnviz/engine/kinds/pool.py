"""Pooling: each patch of a picture becomes one pixel, the largest of its pixels or their mean.

Each channel is pooled alone, and the patches do not overlap. It has no weights. On the way back,
the largest pixel gets the whole of its patch's δ; with the mean, each pixel gets an equal share.
"""

from collections.abc import Sequence
from math import prod

import numpy as np

from nnviz.engine import patches
from nnviz.engine.arrays import Array, Integers, clear, elementwise
from nnviz.engine.layer import (
    LayerKind,
    LayerLayout,
    Plan,
    Settings,
    Shape,
    Signals,
    scratch_of,
    tables_of,
)
from nnviz.engine.patches import add_stretches, give_to_maxima, patch_maxima, take_stretches
from nnviz.problems import InputError

MODES = ("max", "mean")


def plan(settings: Settings, shape: Shape, later: Sequence[Settings]) -> Plan:
    height, width, channels = patches.picture_shape("pool", shape)
    size = settings.size
    if size > min(height, width):
        raise InputError(
            f"It pools patches of {size} × {size}, but the picture that reaches it is only "
            f"{height} × {width}. Use a smaller size, or shrink the picture less."
        )
    corners, offsets = patches.corners(shape, size, size), patches.offsets(shape, size)
    sizes = {"places": corners.size, "pixels": size * size, "is_max": settings.mode == "max"}
    return Plan((*corners.shape, channels), sizes, 4 * prod(shape), tables=(corners, offsets))


def forward(layer: LayerLayout, parameters: Array, signals: Signals) -> None:
    """From pictures x (rows × inputs), find the smaller pictures z (rows × outputs)."""
    (corners, offsets), part = tables_of(layer, signals), scratch_of(layer, signals).part
    if layer.is_max:
        patch_maxima(signals.x, corners, offsets, signals.z)
        return
    clear(signals.z)
    for n in range(len(offsets)):  # The nth pixel of every patch.
        take_stretches(signals.x, corners, offsets[n, 0], layer.channels, part)
        add_share(1 / len(offsets), part, signals.z)


def backward(
    layer: LayerLayout, parameters: Array, signals: Signals, gradient: Array, add: bool
) -> None:
    """From δ (rows × outputs), find ∂E/∂x (rows × inputs). It is 0 for a pixel in no patch."""
    if layer.first_input == 0:  # The first layer has no layer before it.
        return
    (corners, offsets), part = tables_of(layer, signals), scratch_of(layer, signals).part
    if not layer.is_max or corners.size * offsets.size < layer.inputs:
        clear(signals.dx)  # Otherwise `give_to_maxima` writes every pixel.
    if layer.is_max:
        give_to_maxima(signals.x, corners, offsets, signals.z, signals.delta, signals.dx)
        return
    clear(part)
    add_share(1 / len(offsets), signals.delta, part)
    for n in range(len(offsets)):
        add_stretches(part, corners, offsets[n, 0], layer.channels, signals.dx)


@elementwise
def add_share(share: float, x: Array, out: Array) -> None:
    out += share * x


def patch_of(layer: LayerLayout, neuron: int) -> Integers:
    """The inputs that one neuron pools, line by line."""
    corners, offsets = layer.plan.tables
    place, channel = divmod(neuron, layer.channels)
    return np.asarray(corners.flat[place] + offsets[..., channel].ravel())


def neuron_over(layer: LayerLayout, source: int) -> int | None:
    """The neuron that pools an input, unless the input is left over."""
    corners, offsets = layer.plan.tables
    places = np.flatnonzero(np.isin(source - corners.ravel(), offsets))
    return int(places[0]) * layer.channels + source % layer.channels if len(places) else None


POOL = LayerKind(
    name="pool",
    help="Shrinks a picture, by keeping the largest value or the mean of each small patch.",
    plan=plan,
    forward=forward,
    backward=backward,
    scratch={"part": "outputs"},  # One pixel of every patch.
    tables={"corners": "places", "offsets": "pixels channels"},
    keys=("size", "mode"),
    defaults={"size": 2},
    input_axes=3,
)
