"""Cells of text, from a file or the clipboard."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.dtypes import StringDType

from nnviz.engine.arrays import Integers, Mask
from nnviz.problems import check_table

Texts = np.ndarray[Any, Any]  # Of StringDType.

# Told often what share of the work is done. To stop the work, it raises Cancelled.
Watcher = Callable[[float], object]

CELLS_AT_ONCE = 20_000  # A few milliseconds' work, after which other threads get their turn.


class Cancelled(Exception):
    """The user no longer wants the table."""


def unwatched(share: float) -> None:
    """The watcher for when nobody is looking."""


def part(watcher: Watcher, start: float, end: float) -> Watcher:
    """A watcher for one stretch of the work."""
    return lambda share: watcher(start + share * (end - start))


@dataclass(frozen=True, eq=False)
class Sheet:
    name: str
    cells: Texts  # Blank rows are kept, so that rows have the numbers that the user sees.
    lengths: Integers  # How many cells each row came with.
    separator: str | None = None  # None in a workbook.
    notes: tuple[str, ...] = ()
    # What the file itself says that columns are: "category", "target" or "ignored".
    declared: Mapping[str, set[str]] = field(default_factory=dict)
    hides_percent: bool = False  # Might a cell that holds 0.5 be showing 50%?

    @cached_property
    def is_filled(self) -> Mask:
        return self.cells.astype(bool)

    @cached_property
    def filled_rows(self) -> Integers:
        return np.flatnonzero(self.is_filled.any(axis=1))


def gathered(
    rows: Iterable[Sequence[str]], height: int, watcher: Watcher = unwatched
) -> tuple[Texts, Integers]:
    """At most `height` rows as one array, and their lengths.

    Python's own strings would take four times the room.
    """
    rows, width, header = iter(rows), 1, 0
    cells = np.empty((height, 0), StringDType())
    lengths: list[int] = []
    while block := list(itertools.islice(rows, 1 + CELLS_AT_ONCE // width if lengths else 1)):
        start, room = len(lengths), cells.shape[1]
        lengths += map(len, block)
        width = max(width, *lengths[start:])
        if not start and not any(cell[:1].isdecimal() for cell in block[0]):
            header = 1  # It does not count towards the limit.
        check_table(height - header, width)
        if width > room:  # It grows by a quarter at least, so that it is seldom copied.
            narrow, room = cells[:start], max(width, room + room // 4)
            cells = np.empty((height, room), StringDType())
            cells[:start, : narrow.shape[1]] = narrow
        if min(lengths[start:]) < room:
            block = [[*row, *[""] * (room - len(row))] for row in block]
        texts = [*map(str.strip, itertools.chain.from_iterable(block))]
        cells[start : len(lengths)].ravel()[:] = texts
        watcher(len(lengths) / height)
    return cells[: len(lengths), :width], np.array(lengths, np.int64)
