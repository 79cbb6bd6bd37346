"""Where a view's axes and colour scales end."""

from collections.abc import Sequence

import numpy as np

from nnviz.engine.arrays import Array
from nnviz.gui.toolkit.formatting import ladder
from nnviz.gui.views.plot import LARGEST

LEAST_MARGIN, MOST_MARGIN = 0.05, 0.2  # Shares of what an axis must show, at each of its ends.


def percentile(sizes: Array, percent: int) -> float:
    """One of the sizes themselves. `np.percentile` takes several times as long."""
    place = len(sizes) * percent // 100
    return float(np.partition(sizes, place)[place])


def typical_limit(parameters: Array) -> float:
    """The end of the colour scale. A few giants are clipped, or all the rest would look alike."""
    sizes = np.abs(parameters[:: 1 + len(parameters) // 4096])
    return ladder(max(percentile(sizes, 95), 0.01))


def end_of_scale(values: Array, least: float = 1.0) -> float:
    """A round number that none of the values is larger than."""
    return ladder(float(np.abs(finite(values)).max(initial=least)))


def finite(values: Array) -> Array:
    """With no NaN, and nothing too large to draw."""
    return np.nan_to_num(values).clip(-LARGEST, LARGEST)


def limit_of(values: Array) -> float:
    """A round number for the end of a colour scale. A few giants are clipped."""
    sizes = np.abs(np.nan_to_num(values)).ravel()[:: 1 + values.size // 20_000]
    limit = percentile(sizes, 99) or sizes.max()
    return float(f"{np.clip(limit, 0.01, 1e100):.1g}")


def steady_bounds(old: Array | None, low: Array, high: Array) -> Array:
    """Bounds (axes × 2) that are pushed and pulled by what they hold, and otherwise stay still."""
    span = np.maximum(high - low, 1e-6 * np.abs(high))
    span = np.where(span > 1e-12, span, 1.0)
    ends, outwards = np.column_stack([low, high]), np.outer(span, (-1, 1))
    margins = LEAST_MARGIN if old is None else (old - ends) / outwards
    return np.asarray(ends + np.clip(margins, LEAST_MARGIN, MOST_MARGIN) * outwards)


def undistorted(bounds: Array, pixels: Sequence[float]) -> Array:
    """Wider on one axis, so that both have the same scale."""
    sides = np.maximum(pixels, 1)
    halves = (np.ptp(bounds, axis=1) / sides).max() * sides / 2
    return np.asarray(bounds.mean(axis=1)[:, None] + np.outer(halves, (-1, 1)))


def has_like_spans(bounds: Array) -> bool:
    """Two inputs of about the same spread get the same scale, so that a ring is round."""
    spans = np.ptp(bounds, axis=1)
    return bool(spans.max() <= 2 * spans.min())


def tile_middles(bounds: Array, across: int, up: int) -> Array:
    """The middle of each tile of a plot (tiles × 2), line by line from the bottom."""
    shares = np.meshgrid((np.arange(across) + 0.5) / across, (np.arange(up) + 0.5) / up)
    return np.asarray(bounds[:, 0] + np.reshape(shares, (2, -1)).T * np.ptp(bounds, axis=1))
