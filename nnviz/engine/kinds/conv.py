"""Convolution: one small dense layer, used again on every patch of a picture.

    z[place, filter] = Σ patch[place, i] · w[i, filter] + b[filter]

Each of its neurons is called a *filter*, and a filter's weights are its *kernel*. Every place
uses the same kernel, so a weight's gradient is a sum over the places.
"""

from collections.abc import Mapping
from math import prod
from typing import NamedTuple

import numpy as np

from nnviz.engine import patches
from nnviz.engine.arrays import Array, Integers, clear, column_sums, matrix, transpose
from nnviz.engine.initial import draw_weights
from nnviz.engine.layer import Connections, LayerKind, LayerLayout, Plan, Settings, Shape, Signals
from nnviz.engine.patches import (
    add_stretches,
    add_to_patches,
    patches_affine,
    patches_transpose_times,
    take_stretches,
)
from nnviz.problems import InputError


class Positions(NamedTuple):
    """Where things lie in the padded picture."""

    corners: Integers  # 1 × places: of each patch.
    offsets: Integers  # size × (size · channels): of each number in a patch, from its corner.
    lines: Integers  # 1 × height: the start of each line of the picture itself.


class ConvScratch(NamedTuple):
    padded: Array  # rows × padded size: the picture in its border of zeros.
    d_padded: Array  # The error's slope by each of those numbers.
    w_t: Array  # filters × patch: wᵀ.


def plan(settings: Settings, shape: Shape, following: Settings | None) -> Plan:
    height, width, channels = patches.picture_shape("conv", shape)
    filters, size, padding = settings.filters, settings.size, settings.padding
    if padding >= size:
        raise InputError(
            f"With a padding of {padding}, some patches of {size} × {size} would hold only zeros. "
            "Keep the padding smaller than the size."
        )
    if size > min(height, width) + 2 * padding:
        raise InputError(
            f"Its kernel is {size} × {size}, but the picture that reaches it is only "
            f"{height} × {width}. Use a smaller size or more padding, or shrink the picture less."
        )
    padded = height + 2 * padding, width + 2 * padding, channels
    corners = patches.corners(padded, size, settings.stride)
    offsets = patches.offsets(padded, size)
    lines = ((np.arange(height) + padding) * padded[1] + padding) * channels
    return Plan(
        shape=(*corners.shape, filters),
        arrays={"weights": (filters, size, size, channels), "biases": (filters,)},
        cost=corners.size * (offsets.size + 1) * filters,
        scratch=2 * prod(padded) + offsets.size * filters,
        table=np.concatenate([corners, offsets, lines], axis=None)[None],
        variant=size,
    )


def counts(layer: LayerLayout) -> tuple[int, int]:
    """How many places it has, and how many numbers are in one patch."""
    return layer.outputs // layer.channels, layer.parameter_count // layer.channels - 1


def kernels_and_biases(layer: LayerLayout, parameters: Array) -> tuple[Array, Array]:
    """w (patch × filters) and b (1 × filters). In a gradient, ∂E/∂w and ∂E/∂b lie there."""
    first, patch, filters = layer.first_parameter, counts(layer)[1], layer.channels
    w = matrix(parameters, first, patch, filters)
    return w, matrix(parameters, first + patch * filters, 1, filters)


def table_of(layer: LayerLayout, table: Integers) -> Positions:
    places, patch = counts(layer)
    return Positions(
        matrix(table, 0, 1, places),
        matrix(table, places, layer.variant, patch // layer.variant),
        matrix(table, places + patch, 1, table.size - places - patch),
    )


def scratch_of(layer: LayerLayout, signals: Signals) -> ConvScratch:
    space, rows, patch = signals.scratch, len(signals.x), counts(layer)[1]
    padded = (layer.scratch - patch * layer.channels) // 2
    return ConvScratch(
        matrix(space, 0, rows, padded),
        matrix(space, rows * padded, rows, padded),
        matrix(space, 2 * rows * padded, layer.channels, patch),
    )


def forward(layer: LayerLayout, parameters: Array, signals: Signals) -> None:
    """From pictures x (rows × inputs), find the sums z (rows × outputs), with filters last."""
    w, b = kernels_and_biases(layer, parameters)
    at, padded = table_of(layer, signals.table), scratch_of(layer, signals).padded
    clear(padded)
    add_stretches(signals.x, at.lines, 0, layer.inputs // at.lines.size, padded)
    patches_affine(padded, at.corners, at.offsets, w, b, signals.z)  # z = patches·w + b


def backward(
    layer: LayerLayout, parameters: Array, signals: Signals, gradient: Array, add: bool
) -> None:
    """As in a dense layer, with a row for each place of each picture."""
    w, _ = kernels_and_biases(layer, parameters)
    dw, db = kernels_and_biases(layer, gradient)
    at, kept = table_of(layer, signals.table), scratch_of(layer, signals)
    filters = layer.channels
    delta = matrix(signals.delta, 0, signals.delta.size // filters, filters)
    column_sums(delta, db, add)  # ∂E/∂b = δ, summed over the places
    patches_transpose_times(kept.padded, at.corners, at.offsets, delta, dw, add)  # patchesᵀ·δ
    if layer.first_input == 0:  # The first layer has no layer before it.
        return
    clear(kept.d_padded)
    transpose(w, kept.w_t)
    add_to_patches(delta, kept.w_t, at.corners, at.offsets, kept.d_padded)  # ∂E/∂patches = δ·wᵀ
    take_stretches(kept.d_padded, at.lines, 0, layer.inputs // at.lines.size, signals.dx)


def initialise(
    layer: LayerLayout, arrays: Mapping[str, Array], init: str, random: np.random.Generator
) -> None:
    w = np.zeros((counts(layer)[1], layer.channels))
    draw_weights(w, arrays["biases"], layer.activation, init, random)
    arrays["weights"][:] = w.T.reshape(arrays["weights"].shape)


def connections(layer: LayerLayout, places: Mapping[str, Integers]) -> Connections:
    """A row of sources for each place, and a row of weights for each filter."""
    at = table_of(layer, layer.plan.table)
    in_padded = at.corners.T + at.offsets.ravel()
    inside = (at.lines.T + np.arange(layer.inputs // at.lines.size)).ravel()
    source_at = np.full(layer.scratch, -1)
    source_at[inside] = np.arange(layer.inputs)
    sources = source_at[in_padded]
    sources = np.where(sources < 0, -1 - np.arange(at.offsets.size), sources)
    return Connections(sources, places["weights"].reshape(layer.channels, -1), places["biases"])


CONV = LayerKind(
    name="conv",
    help="Slides small kernels of weights over a picture, to find the same pattern anywhere.",
    keys=("filters", "size", "stride", "padding", "activation", "bias", "frozen"),
    defaults={"activation": "relu"},
    weight_word="weight",
    is_linear=True,
    plan=plan,
    initialise=initialise,
    forward=forward,
    backward=backward,
    connections=connections,
    axes=3,
)
