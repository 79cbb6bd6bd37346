"""Series that are written across the sheet, turned so that time runs down it."""

from dataclasses import replace

import numpy as np

from nnviz.data.numbers import either, is_gap
from nnviz.data.tables.cells import Sheet, Texts
from nnviz.data.tables.dates import is_date
from nnviz.data.tables.header import TOP, is_number
from nnviz.data.tables.timeline import are_years, lone_number
from nnviz.data.tables.words import calendar, means, same_name

LEAST = 4  # Fewer headings than this are just names.
SUMMARIES = "total", "statistic"  # Such columns may follow the times.


def with_time_down(sheet: Sheet, is_sequence: bool = False) -> Sheet:
    """Unless a sequence was asked for, a table with more rows than times is left as it is."""
    rows = sheet.filled_rows
    if len(rows) == 1 and is_number(sheet.cells[rows[0], sheet.cells.shape[1] // 2]):
        return _with_cells(sheet, sheet.cells[rows].T)
    for place, row in enumerate(rows[: min(TOP, len(rows) - 1)]):
        below = rows[place + 1 :]
        headings = [cell.partition(" [")[0] for cell in sheet.cells[row].tolist()]  # 2020 [YR2020]
        if sum(map(bool, headings)) < LEAST:
            continue
        # The times are the last headings. Before them come those of the series' names.
        named = [k for k, name in enumerate(headings) if name and not means(name, *SUMMARIES)]
        end = max(named, default=0) + 1
        start = next((k for k in range(min(end - LEAST + 1, 5)) if _are_times(headings[k:end])), -1)
        first = sheet.cells[below[0], start:end].tolist()
        if start < 0 or _are_times(first) or not all(is_number(c) or is_gap(c) for c in first):
            break
        below = below[sheet.is_filled[below, start:end].any(axis=1)]
        names = sheet.cells[below, 0].tolist() if start else [""] * len(below)
        values = sheet.cells[below, start:end]
        if _are_months(headings[start:end]) and are_years(np.array([*map(lone_number, names)])):
            lines = [
                [year, month, value]
                for year, cells in zip(names, values.tolist(), strict=True)
                for month, value in zip(headings[start:end], cells, strict=True)
            ]
            return _with_cells(sheet, np.array([["year", "month", "value"], *lines], values.dtype))
        if is_sequence or len(below) < (end - start if start else 2):
            unit = "month" if _are_months(headings[start:end]) else "date"
            times = np.array([[unit, *headings[start:end]]], values.dtype)
            series = np.column_stack([np.array(names, values.dtype), values])
            return _with_cells(sheet, np.vstack([times, series]).T)
        break
    return sheet


def _are_times(texts: list[str]) -> bool:
    years = np.array([*map(lone_number, texts)])
    if are_years(years):
        return len({*np.sign(np.diff(years))} - {0}) == 1 and bool(np.ptp(np.diff(years)) <= 10)
    ends = texts[:3] + texts[-3:]
    return _are_months(texts) or all(is_date(text) and np.isnan(either(text)) for text in ends)


def _are_months(texts: list[str]) -> bool:
    return any({*map(same_name, texts)} <= {*calendar(unit)} for unit in ("month", "quarter"))


def _with_cells(sheet: Sheet, cells: Texts) -> Sheet:
    notes = sheet.notes
    if cells.shape[1] > 1:
        notes += ("Time runs across the table, so it was turned. Rows are counted as turned.",)
    return replace(sheet, cells=cells, lengths=np.full(len(cells), cells.shape[1]), notes=notes)
