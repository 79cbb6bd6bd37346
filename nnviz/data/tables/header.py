"""Where a table starts: which row is its header, and which its first row of data."""

import math
import re
from collections.abc import Collection

import numpy as np

from nnviz.data.notation import SOME_CURRENCY, without_unit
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
    table: list[list[str]] = sheet.cells[rows, :LEFT].tolist()
    counts = [sum(map(bool, row)) for row in table]
    numbers = np.array([[is_number(cell) for cell in row] for row in table])
    gaps = np.array([[is_gap(cell) for cell in row] for row in table])
    later = slice(len(table) // 2, None)
    numeric = 2 * numbers[later].sum(axis=0) > (~gaps[later]).sum(axis=0)
    fitting = numbers[:, numeric].sum(axis=1)
    words = (~numbers & ~gaps)[:, numeric].sum(axis=1)
    usual = np.median(counts[later])
    is_whole = sheet.lengths[rows] >= np.median(sheet.lengths[rows][later]) - 1

    if numeric.any():
        is_data = (fitting > 0) & (fitting >= words) & is_whole
        # Details of an export can look like a row, but a header comes after them.
        is_names = (fitting == 0) & (words >= numeric.sum()) & (np.array(counts) >= max(usual, 2))
        after = next((i for i in range(min(len(rows) // 2, 15)) if is_names[i]), 0)
        is_clean = is_data & (words == 0) & (np.array(counts) >= usual)
        is_parted = after and rows[after] - rows[after - 1] > 1 and not is_clean[0]
        start = after if is_parted or not is_clean[:after].any() else 0
        first = start + int(is_data[start:].argmax())
    else:
        first = next(i for i, count in enumerate(counts) if count >= usual)
    above = [i for i in range(first) if 2 * counts[i] > usual or (counts[i] > 1 and words[i])]
    # Of a header, a row of groups above it and one of units below, the header is the fullest.
    head = max(above, key=lambda i: (counts[i], -_parted(rows, i, first), -i), default=None)
    # A row of units has no word above a column of names or dates, so one that has is the header.
    if head is not None and (
        usual == 1 or (not known and _is_all_names(table[above[-1]], table[first:], numeric))
    ):
        head = above[-1]
    wanted = set(map(same_name, known))
    if named := [i for i in range(first + 1) if wanted & set(map(same_name, table[i]))]:
        head = max(named, key=lambda i: len(wanted & set(map(same_name, table[i]))))
        first = max(first, head) if numeric.any() else head
    elif head is None and (header or _looks_like_names(table[first], table[first + 1 :], numeric)):
        head = first
    if head is None or header is False:
        return None, int(rows[first if head is None else head])
    # Between the two there may be units, or data with gaps or a stray word.
    while first - 1 > head and (
        not words[first - 1]
        or _names_a_row(table[first - 1], table[first:], numeric)
        or (known and not _are_units(table[first - 1], numeric))
    ):
        first -= 1
    return int(rows[head]), int(rows[first]) + (head == first)


def _parted(rows: Integers, one: int, other: int) -> bool:
    """Is there a blank row between them?"""
    return bool(rows[other] - rows[one] > other - one)


def is_number(text: str) -> bool:
    digits, unit = without_unit(text)
    is_name = unit == SOME_CURRENCY and len(digits) < 3  # Such as α1.
    return not (is_name or math.isnan(either(digits)))


def _are_units(row: list[str], numeric: Mask) -> bool:
    """Among rows to predict, only a row that is plainly one of units goes unanswered."""
    cells = zip(row, numeric.tolist(), strict=True)
    return all(is_numeric and UNIT.fullmatch(cell) for cell, is_numeric in cells if cell)


def _is_all_names(row: list[str], below: list[list[str]], numeric: Mask) -> bool:
    is_data = _names_a_row(row, below, numeric)
    return not (is_data or numeric.all()) and all(NAME.fullmatch(cell) for cell in row)


def _names_a_row(row: list[str], below: list[list[str]], numeric: Mask) -> bool:
    """Has it a date, or a name like those below?"""
    texts = [(row[k], [other[k] for other in below]) for k in np.flatnonzero(~numeric) if row[k]]
    return any(text in column or is_date(text) for text, column in texts)


def _looks_like_names(row: list[str], below: list[list[str]], numeric: Mask) -> bool:
    """For a first row that has no words where numbers belong."""
    unseen = [
        cell not in column
        for cell, column, is_numeric in zip(row, zip(*below, strict=True), numeric, strict=False)
        if not is_numeric and 2 * len(set(column)) <= len(column)
    ]
    if not numeric.any():
        return all(unseen)
    # Columns are sometimes named by counting: 0, 1, 2 or 2019, 2020, 2021.
    steps = [
        np.diff([either(cells[k]) for k in np.flatnonzero(numeric) if cells[k]])
        for cells in (row, *below)
    ]
    counts = len(steps[0]) > 0 and (steps[0] == 1).all() and len(below) >= 5
    has_fractions = any((step % 1 > 0).any() for step in steps)
    is_odd = all(unseen) if unseen else len(steps[0]) > 1 and has_fractions
    return bool(counts and is_odd)
