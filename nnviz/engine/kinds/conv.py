"""Convolution: one small dense layer, used again on every patch of a picture.

    z[place, filter] = Σ patch[place, i] · w[i, filter] + b[filter]

Each of its neurons is called a *filter*, and a filter's weights are its *kernel*. Every place
uses the same kernel, so a weight's gradient is a sum over the places.
"""

from collections.abc import Mapping, Sequence
from math import prod

import numpy as np

from nnviz.engine import patches
from nnviz.engine.arrays import Array, Integers, clear, column_sums, matrix, transpose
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
    tables_of,
    weights_of,
)
from nnviz.engine.patches import (
    add_stretches,
    add_to_patches,
    patches_affine,
    patches_transpose_times,
    take_stretches,
)
from nnviz.problems import InputError


def plan(settings: Settings, shape: Shape, later: Sequence[Settings]) -> Plan:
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
    sizes = {"filters": filters, "rows": size, "columns": size, "line": size * channels}
    sizes |= {"places": corners.size, "height": height, "padded": prod(padded)}
    cost = corners.size * (offsets.size + 1) * filters
    return Plan((*corners.shape, filters), sizes, cost, tables=(corners, offsets, lines))


def forward(layer: LayerLayout, parameters: Array, signals: Signals) -> None:
    """From pictures x (rows × inputs), find the sums z (rows × outputs), with filters last."""
    w, b = weights_of(layer, parameters)
    at, padded = tables_of(layer, signals), scratch_of(layer, signals).padded
    clear(padded)
    add_stretches(signals.x, at.lines, 0, layer.inputs // layer.height, padded)
    patches_affine(padded, at.corners, at.offsets, w, b, signals.z)  # z = patches·w + b


def backward(
    layer: LayerLayout, parameters: Array, signals: Signals, gradient: Array, add: bool
) -> None:
    """As in a dense layer, with a row for each place of each picture."""
    w, _ = weights_of(layer, parameters)
    dw, db = weights_of(layer, gradient)
    at, kept = tables_of(layer, signals), scratch_of(layer, signals)
    delta = matrix(signals.delta, 0, len(signals.x) * layer.places, layer.filters)
    column_sums(delta, db, add)  # ∂E/∂b = δ, summed over the places
    patches_transpose_times(kept.padded, at.corners, at.offsets, delta, dw, add)  # patchesᵀ·δ
    if layer.first_input == 0:  # The first layer has no layer before it.
        return
    clear(kept.d_padded)
    w_t = matrix(kept.w_t, 0, layer.filters, len(w))
    transpose(w, w_t)
    add_to_patches(delta, w_t, at.corners, at.offsets, kept.d_padded)  # ∂E/∂patches = δ·wᵀ
    take_stretches(kept.d_padded, at.lines, 0, layer.inputs // layer.height, signals.dx)


def connections(layer: LayerLayout, places: Mapping[str, Integers]) -> Connections:
    """A row of sources for each place, and a row of weights for each filter."""
    corners, offsets, lines = layer.plan.tables
    in_padded = corners.reshape(-1, 1) + offsets.ravel()
    inside = (lines[:, None] + np.arange(layer.inputs // layer.height)).ravel()
    source_at = np.full(layer.padded, -1)
    source_at[inside] = np.arange(layer.inputs)
    sources = source_at[in_padded]
    sources = np.where(sources < 0, -1 - np.arange(offsets.size), sources)
    weights = places["weights"].reshape(layer.filters, -1)
    return Connections(sources, weights, places["biases"], kernel=offsets.shape)


CONV = LayerKind(
    name="conv",
    help="Slides small kernels of weights over a picture, to find the same pattern anywhere.",
    plan=plan,
    forward=forward,
    backward=backward,
    arrays={
        "weights": Learned("filters rows columns input_channels"),
        "biases": Learned("filters", "bias"),
    },
    scratch={
        "padded": "padded",  # The picture in its border of zeros,
        "d_padded": "padded",  # and the error's slope by each of those numbers.
        "w_t": "filters rows line",  # Room for wᵀ.
    },
    tables={  # Where things lie in the padded picture.
        "corners": "places",  # Of each patch.
        "offsets": "rows line",  # Of each number in a patch, from its corner.
        "lines": "height",  # The start of each line of the picture itself.
    },
    keys=("filters", "size", "stride", "padding", "activation", "bias", "frozen"),
    defaults={"activation": "relu"},
    input_axes=3,
    is_linear=True,
    connections=connections,
)
