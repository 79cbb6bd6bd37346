"""Where a table starts: which row is its header, and which its first row of data."""

import re
from collections.abc import Collection

import numpy as np

from nnviz.data.notation import is_number
from nnviz.data.numbers import either, is_gap
from nnviz.data.tables.cells import Sheet
from nnviz.data.tables.dates import is_date
from nnviz.data.tables.words import same_name
from nnviz.engine.arrays import Integers, Mask

TOP = 60  # The table is looked for among this many rows,
LEFT = 200  # and this many columns.
NAME = re.compile(r"[^\W\d][\w ]*")
UNIT = re.compile(r"[(\[].*[)\]]|[^\d?]{1,5}")


def find_top(
    sheet: Sheet, rows: Integers, header: bool | None, known: Collection[str]
) -> tuple[int | None, int]:
    """The header's place, if there is one, and that of the first row of data."""
    top = Top(sheet, rows)
    head, first = top.header_above(bool(known)), top.first
    if (named := top.row_with_names(known)) is not None:
        head, first = named, max(first, named) if top.is_numeric.any() else named
    elif head is None and (header or top.starts_with_names()):
        head = first
    if head is None or header is False:
        return None, int(rows[first if head is None else head])
    # Between the two there may be units, or data with gaps or a stray word.
    while first - 1 > head and not top.holds_units(first - 1, bool(known)):
        first -= 1
    return int(rows[head]), int(rows[first]) + (head == first)


class Top:
    """A sheet's first `rows` that are not blank. The later half shows what its data is like."""

    def __init__(self, sheet: Sheet, rows: Integers) -> None:
        self.rows, later = rows, slice(len(rows) // 2, None)
        self.table: list[list[str]] = sheet.cells[rows, :LEFT].tolist()
        numbers = np.array([[is_number(cell) for cell in row] for row in self.table])
        gaps = np.array([[is_gap(cell) for cell in row] for row in self.table])
        self.is_numeric = 2 * numbers[later].sum(axis=0) > (~gaps[later]).sum(axis=0)  # By column.
        # For each row: its filled cells, and the numbers and words that it has in numeric columns.
        self.filled = sheet.is_filled[rows, :LEFT].sum(axis=1)
        self.numbers = numbers[:, self.is_numeric].sum(axis=1)
        self.words = (~numbers & ~gaps)[:, self.is_numeric].sum(axis=1)
        self.usual = np.median(self.filled[later])
        self.first = self._first_data(
            sheet.lengths[rows] >= np.median(sheet.lengths[rows][later]) - 1
        )

    def _first_data(self, is_whole: Mask) -> int:
        is_full = self.filled >= self.usual
        if not self.is_numeric.any():
            return int(is_full.argmax())
        is_data = (self.numbers > 0) & (self.numbers >= self.words) & is_whole
        is_clean = is_data & is_full & (self.words == 0)
        # Details of an export can look like a row, but a header comes after them.
        is_names = (self.words == self.is_numeric.sum()) & is_full & (self.filled > 1)
        names = next((i for i in range(min(len(self.rows) // 2, 15)) if is_names[i]), 0)
        is_apart = names and self._has_blank_between(names - 1, names) and not is_clean[0]
        start = names if is_apart or not is_clean[:names].any() else 0
        return start + int(is_data[start:].argmax())

    def header_above(self, is_new: bool) -> int | None:
        """Of a header, a row of groups above it and one of units below, it is the fullest."""
        is_wide = (2 * self.filled > self.usual) | ((self.filled > 1) & (self.words > 0))
        if not (above := np.flatnonzero(is_wide[: self.first]).tolist()):
            return None
        # A row of units has no word above a column of names or dates.
        last: int = above[-1]
        is_all_names = all(map(NAME.fullmatch, self.table[last])) and not self.is_numeric.all()
        if self.usual == 1 or (is_all_names and not is_new and not self._is_like_data(last)):
            return last
        return int(
            max(above, key=lambda i: (self.filled[i], not self._has_blank_between(i, self.first)))
        )

    def row_with_names(self, known: Collection[str]) -> int | None:
        wanted = set(map(same_name, known))
        found = [len(wanted & set(map(same_name, row))) for row in self.table[: self.first + 1]]
        return int(np.argmax(found)) if any(found) else None

    def starts_with_names(self) -> bool:
        """For a first row that has no words where numbers belong."""
        row, *below = self.table[self.first :]
        columns = zip(row, zip(*below, strict=True), self.is_numeric, strict=False)
        unseen = [
            cell not in column
            for cell, column, is_numeric in columns
            if not is_numeric and 2 * len(set(column)) <= len(column)
        ]
        if not self.is_numeric.any():
            return all(unseen)
        # Columns are sometimes named by counting: 0, 1, 2 or 2019, 2020, 2021.
        steps = [
            np.diff([either(cells[k]) for k in np.flatnonzero(self.is_numeric) if cells[k]])
            for cells in (row, *below)
        ]
        counts = len(steps[0]) > 0 and (steps[0] == 1).all() and len(below) >= 5
        has_fractions = any((step % 1 > 0).any() for step in steps)
        is_odd = all(unseen) if unseen else len(steps[0]) > 1 and has_fractions
        return bool(counts and is_odd)

    def holds_units(self, i: int, is_new: bool) -> bool:
        """Among `new` rows to predict, only a row that is plainly one of units goes unanswered."""
        cells = zip(self.table[i], self.is_numeric.tolist(), strict=True)
        is_plain = all(is_numeric and UNIT.fullmatch(cell) for cell, is_numeric in cells if cell)
        return bool(self.words[i]) and not self._is_like_data(i) and (is_plain or not is_new)

    def _is_like_data(self, i: int) -> bool:
        """Has it a date, or a name like those below?"""
        row, below = self.table[i], self.table[i + 1 :]
        places = [k for k in np.flatnonzero(~self.is_numeric) if row[k]]
        return any(row[k] in (other[k] for other in below) or is_date(row[k]) for k in places)

    def _has_blank_between(self, one: int, other: int) -> bool:
        return bool(self.rows[other] - self.rows[one] > other - one)
