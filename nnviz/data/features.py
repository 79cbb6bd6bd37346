"""The columns that a network really sees: a task's own, with categories and extras spelled out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nnviz.data.sequences.windows import WindowView
from nnviz.engine.arrays import Array


class Extra(NamedTuple):
    """An input worked out from the two that a task has."""

    title: str  # With a place for each one's name.
    of: Callable[[Array, Array], Array]


EXTRAS = {
    "x1^2": Extra("{0}²", lambda x1, x2: x1 * x1),
    "x2^2": Extra("{1}²", lambda x1, x2: x2 * x2),
    "x1*x2": Extra("{0}·{1}", lambda x1, x2: x1 * x2),
    "sin(x1)": Extra("sin {0}", lambda x1, x2: np.sin(x1)),
    "sin(x2)": Extra("sin {1}", lambda x1, x2: np.sin(x2)),
}


class Features(NamedTuple):
    columns: Sequence[str]
    categories: Sequence[Sequence[str]]  # For each column; none for a column of numbers.
    extras: Sequence[str]
    view: WindowView | None = None  # Where the columns are a sequence's window.

    @property
    def names(self) -> tuple[str, ...]:
        if self.view:
            return self.view.names(tuple(self.columns))
        names = []
        for column, categories in zip(self.columns, self.categories, strict=True):
            names += [f"{column} = {category}" for category in categories] or [column]
        return *names, *(EXTRAS[extra].title.format(*self.columns) for extra in self.extras)

    @property
    def sources(self) -> list[int]:
        """The column that each feature comes from, up to the extras."""
        return [k for k, names in enumerate(self.categories) for _ in range(len(names) or 1)]

    @property
    def flags(self) -> list[int]:
        """The features that say, with 1 or 0, whether a row is of a category."""
        return [i for i, k in enumerate(self.sources) if self.categories[k]]

    def of(self, rows: Array) -> Array:
        """Whatever depends on a missing input is missing too."""
        if self.view:
            return self.view.of(rows)
        if not (self.extras or any(self.categories)):
            return rows
        parts = [
            np.where(np.isnan(cells), np.nan, cells == np.arange(len(names))) if names else cells
            for cells, names in zip(rows.T[:, :, None], self.categories, strict=True)
        ]
        return np.column_stack([*parts, *(EXTRAS[extra].of(*rows.T) for extra in self.extras)])
