"""A flat slice through a task's inputs, on which a network's answers can be drawn."""

from dataclasses import dataclass

import numpy as np

from nnviz.data.tasks import Task
from nnviz.engine.arrays import Array

SAMPLE = 2000  # Rows enough to judge a column by.
SAMPLE_CELLS = 400_000  # A very wide table is judged by fewer rows.


@dataclass(frozen=True, eq=False)
class Plane:
    """One or two input columns vary between their bounds; the rest stay at a typical value."""

    columns: tuple[int, ...]
    bounds: Array  # Each varying column's least and greatest value.
    typical: Array

    @staticmethod
    def through(task: Task, columns: tuple[int, ...]) -> "Plane":
        bounds = []
        for cells in task.inputs.T[list(columns)]:
            known = cells[~np.isnan(cells)]
            low, high = (known.min(), known.max()) if len(known) else (0.0, 0.0)
            margin = (0.08 if len(known) > 10 else 0.3) * (high - low) or max(abs(low), 1.0)
            bounds.append((low - margin, high + margin))
        return Plane(columns, np.array(bounds), typical_row(task))

    def rows_at(self, *coordinates: Array | float) -> Array:
        rows = np.tile(self.typical, (np.size(coordinates[0]), 1))
        for column, values in zip(self.columns, coordinates, strict=False):
            rows[:, column] = np.ravel(values)
        return rows

    def centres(self, side: int) -> list[Array]:
        """Of `side` cells along each varying column."""
        return [a + (np.arange(side) + 0.5) / side * (b - a) for a, b in self.bounds]

    def grid(self, side: int) -> Array:
        """A row for each cell. The first column varies fastest."""
        return self.rows_at(*np.meshgrid(*self.centres(side)))


def number_columns(task: Task) -> list[int]:
    """The inputs that can be an axis. One pixel, or one step of many, says too little."""
    if task.shape or not task.predicts_rows:
        return []
    return [k for k, _ in enumerate(task.given_columns) if not task.features.categories[k]]


def is_drawable(task: Task) -> bool:
    """Are all of its inputs on one plane?"""
    return len(number_columns(task)) == len(task.columns) <= 2


def _stride(task: Task) -> int:
    return 1 + max(len(task.inputs) // SAMPLE, task.inputs.size // SAMPLE_CELLS)


def typical_row(task: Task) -> Array:
    """Each column's middle value."""
    rows = np.sort(task.inputs[:: _stride(task)], axis=0)  # NaN sorts last.
    middles = (~np.isnan(rows)).sum(axis=0) // 2
    return np.take_along_axis(rows, middles[None], axis=0).ravel()


def telling_columns(task: Task) -> tuple[int, ...]:
    """The one or two inputs that go most with the answers."""
    columns, every = number_columns(task), _stride(task)
    x, t = task.inputs[::every, columns], task.wanted[::every]
    x = np.where(np.isnan(x), np.nan_to_num(typical_row(task)[columns]), x)
    x = (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-300)
    scores = np.abs(x.T @ (t - t.mean(axis=0))).sum(axis=1)
    return tuple(sorted(columns[k] for k in np.argsort(-scores, kind="stable")[:2]))
