"""Bringing columns of numbers to about unit size, and back."""

from collections.abc import Sequence

import numpy as np

from nnviz.engine.arrays import Array, Integers
from nnviz.schema import Schema, Vector


class Scale(Schema):
    """scaled = (value − offset) / unit, column by column."""

    offset: Vector
    unit: Vector

    @staticmethod
    def none(columns: int) -> "Scale":
        return Scale(offset=np.zeros(columns), unit=np.ones(columns))

    def apply(self, values: Array) -> Array:
        scaled = values - self.offset
        scaled /= self.unit
        return scaled

    def undo(self, scaled: Array) -> Array:
        return scaled * self.unit + self.offset

    def repeated(self, columns: int) -> "Scale":
        """From a scale for each channel, one for each of so many columns, with channels last."""
        return Scale.of(offset=np.resize(self.offset, columns), unit=np.resize(self.unit, columns))


class Coding(Schema):
    """What was fitted on the training rows, to turn the user's numbers into the network's."""

    fill: Vector  # For each feature, what stands in for a missing value.
    inputs: Scale
    targets: Scale


def filled(rows: Array, fill: Array) -> Array:
    gaps = np.isnan(rows)
    return np.where(gaps, fill, rows) if gaps.any() else rows


def is_constant(rows: Array) -> Array:
    """For each column: does it vary by no more than rounding?"""
    low, high = rows.min(axis=0), rows.max(axis=0)
    constant: Array = high - low <= 1e-13 * np.maximum(np.abs(low), np.abs(high))
    return constant


def fit_scale(rows: Array, scaling: str, but_not: Sequence[int] = ()) -> Scale:
    """The columns in `but_not` are left as they are."""
    if scaling == "none":
        return Scale.none(rows.shape[1])
    if scaling == "minmax":
        offset, unit = rows.min(axis=0), np.ptp(rows, axis=0)
    elif scaling == "size":  # Nothing is taken away, so 0 still means "no change".
        offset, unit = np.zeros(rows.shape[1]), np.sqrt(np.mean(rows**2, axis=0))
    else:
        offset, unit = rows.mean(axis=0), rows.std(axis=0)
    # A constant column has no spread to divide by, so its size stands in.
    unit = np.where(is_constant(rows), np.abs(rows[0] if scaling == "size" else offset), unit)
    offset[list(but_not)], unit[list(but_not)] = 0.0, 1.0
    return Scale.of(offset=offset, unit=np.where(unit > 0, unit, 1.0))


def fit_channel_scale(pictures: Array, rows: Integers, channels: int, scaling: str) -> Scale:
    """Scales all the pixels of a channel alike. The `rows` are read a few at a time."""
    blocks = np.array_split(rows, min(1 + len(rows) * pictures.shape[1] // 100_000, len(rows)))

    def by_channel(block: Integers) -> Array:
        return np.ascontiguousarray(pictures[block].reshape(-1, channels).T)

    # Two rows with the same ends, or with the same mean and spread, give the same scale.
    if scaling == "minmax":
        ends = np.array([(v.min(axis=1), v.max(axis=1)) for v in map(by_channel, blocks)])
        two_rows = ends[:, 0].min(axis=0), ends[:, 1].max(axis=0)
    else:
        parts = np.array([(v.mean(axis=1), v.var(axis=1)) for v in map(by_channel, blocks)])
        means, variances, sizes = parts[:, 0], parts[:, 1], list(map(len, blocks))
        mean = np.average(means, axis=0, weights=sizes)
        spread = np.sqrt(np.average(variances + (means - mean) ** 2, axis=0, weights=sizes))
        two_rows = mean - spread, mean + spread
    return fit_scale(np.array(two_rows), scaling).repeated(pictures.shape[1])
