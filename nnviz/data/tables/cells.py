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
Watcher = Callable[[float], None]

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

    @cached_property
    def is_filled(self) -> Mask:
        return self.cells.astype(bool)

    @cached_property
    def filled_rows(self) -> Integers:
        return np.flatnonzero(self.is_filled.any(axis=1))


def gathered(
    rows: Iterable[Sequence[str]], height: int, watcher: Watcher = unwatched
) -> tuple[Texts, Integers]:
    """About `height` rows as one array, and their lengths.

    Python's own strings would take four times the room.
    """
    rows, width, header = iter(rows), 1, 0
    blocks: list[Texts] = []
    lengths: list[int] = []
    while block := list(itertools.islice(rows, 1 + CELLS_AT_ONCE // width if blocks else 1)):
        lengths += map(len, block)
        width = max(width, *map(len, block))
        if not blocks and not any(cell[:1].isdecimal() for cell in block[0]):
            header = 1  # It does not count towards the limit.
        check_table(height - header, width)
        if min(lengths[-len(block) :]) < width:
            block = [[*row, *[""] * (width - len(row))] for row in block]
        texts = [*map(str.strip, itertools.chain.from_iterable(block))]
        blocks.append(np.array(texts, StringDType()).reshape(-1, width))
        watcher(min(len(lengths) / height, 1))
    cells, end = np.empty((len(lengths), width), StringDType()), len(lengths)
    while blocks:
        last = blocks.pop()
        cells[end - len(last) : end, : last.shape[1]] = last
        end -= len(last)
    return cells, np.array(lengths, np.int64)
