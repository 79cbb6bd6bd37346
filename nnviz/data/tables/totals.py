"""Rows that lie in a table but are no data: totals, remarks at its foot, repeated headers."""

import math
import re

import numpy as np

from nnviz.data.notation import is_number
from nnviz.data.numbers import either
from nnviz.data.tables.cells import Sheet
from nnviz.data.tables.dates import is_date
from nnviz.data.tables.header import TOP
from nnviz.data.tables.words import means, words_in
from nnviz.engine.arrays import Integers
from nnviz.problems import InputError

STARTS_A_WORD = re.compile(r"[^\W\d]+(\W|$)")


def data_rows(sheet: Sheet, rows: Integers, head: int | None, is_new: bool) -> Integers:
    """Of `new` rows to predict, only those that are plainly no data are left out."""
    has_extremes = sum(means(_label(sheet, row), "extreme") for row in rows[-6:]) > 1
    summaries = ["total", "statistic", "extreme"] if has_extremes else ["total", "statistic"]
    for _ in range(min(TOP, len(rows) - 1)):
        if not _is_footer(sheet, rows[-1], rows[:-1], summaries, is_new):
            break
        rows = rows[:-1]
    if len(rows) > 1 and not is_new:
        rows = np.setdiff1d(rows, _subtotals(sheet, rows), assume_unique=True)
        for end in -1, 0:
            if len(rows) and _adds_up(sheet, rows[end], others := np.delete(rows, end)):
                rows = others
    if head is not None:
        rows = np.setdiff1d(rows, _repeated_headers(sheet, rows, head), assume_unique=True)
    if not len(rows):
        raise InputError("It has a header, but no rows of data.")
    return rows


def _label(sheet: Sheet, row: int) -> str:
    return str(sheet.cells[row, sheet.is_filled[row].argmax()])


def _is_footer(sheet: Sheet, row: int, above: Integers, summaries: list[str], is_new: bool) -> bool:
    """A total, or a remark in a row of its own."""
    places, text = np.flatnonzero(sheet.is_filled[row]), _label(sheet, row)
    cells = sheet.cells[row, places]
    is_seen = (sheet.cells[above[-TOP:]][:, places] == cells).any(axis=0)
    if is_number(text) or is_seen[0]:
        return False
    label = words_in(text)
    if means(label, *summaries) or (not is_new and means(label.partition(" ")[0], *summaries)):
        return bool(places[0] < max(sheet.cells.shape[1] - 1, 1))
    if 2 * len(places) > sheet.is_filled[above[:TOP]].sum(axis=1).max():
        return False
    if is_new:  # A row to predict may have nothing but its name.
        return len(places) == 1 and bool(sheet.lengths[row] == 1 or row - above[-1] > 1)
    return not (is_seen.any() or is_date(text) or any(map(is_number, cells.tolist())))


def _subtotals(sheet: Sheet, rows: Integers) -> Integers:
    """Totals above the last row. A category may be called Total too."""
    labels = sheet.cells[:, int(sheet.is_filled[rows[0]].argmax())][rows]
    found = [np.empty(0, np.int64)]
    for label in filter(STARTS_A_WORD.match, set(labels[labels >= "A"].tolist())):
        if means(label.split()[0], "total") or means(label.split()[-1], "total"):
            same = rows[labels == label]
            has_gaps = sheet.is_filled[same].sum(axis=1) < sheet.is_filled[rows[-1]].sum()
            is_only = len(same) == 1 or len(set(labels.tolist())) > len(rows) / 2
            found.append(same[has_gaps | (is_only and means(label, "total"))])
    return np.concatenate(found)


def _adds_up(sheet: Sheet, row: int, others: Integers) -> bool:
    """Is it a total with no label, or with one that is not known?"""
    label, *cells = sheet.cells[row, :20].tolist()
    if not 5 <= len(others) <= 2000 or is_number(label) or is_date(label):
        return False
    sums = []
    for k, total in enumerate(map(either, cells), 1):
        if not np.isnan(total):
            numbers = np.nan_to_num([*map(either, sheet.cells[others, k].tolist())])
            sums.append(math.isclose(total, numbers.sum(), rel_tol=1e-4) and total > numbers.max())
    return 2 * sum(sums) > len(sums) and label not in sheet.cells[others, 0]


def _repeated_headers(sheet: Sheet, rows: Integers, head: int) -> Integers:
    """Those of tables that were joined end to end."""
    titles, k = sheet.cells[head], int(sheet.is_filled[head].argmax())
    if all(is_number(title) for title in titles.tolist() if title):
        return rows[:0]
    alike = rows[(sheet.cells[:, k] == titles[k])[rows]]
    return np.asarray(alike[(sheet.cells[alike] == titles).all(axis=1)])
