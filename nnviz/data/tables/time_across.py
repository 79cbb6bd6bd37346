"""Series that are written across the sheet, turned so that time runs down it."""

from dataclasses import replace

import numpy as np

from nnviz.data.notation import is_number
from nnviz.data.numbers import either, is_gap
from nnviz.data.tables.cells import Sheet, Texts
from nnviz.data.tables.dates import are_years, is_date, lone_number
from nnviz.data.tables.header import TOP
from nnviz.data.tables.words import calendar, means, same_name

LEAST = 4  # Fewer headings than this are just names.
SUMMARIES = "total", "statistic"  # Such columns may follow the times.


def with_time_down(sheet: Sheet, is_sequence: bool = False) -> Sheet:
    """Unless a sequence was asked for, a table with more rows than times is left as it is."""
    rows = sheet.filled_rows
    if len(rows) == 1 and is_number(sheet.cells[rows[0], sheet.cells.shape[1] // 2]):
        return _with_cells(sheet, sheet.cells[rows].T)
    wide = (row for row in rows[:-1][:TOP] if sheet.is_filled[row].sum() >= LEAST)
    if (head := next(wide, None)) is None:
        return sheet
    headings = [cell.partition(" [")[0] for cell in sheet.cells[head].tolist()]  # 2020 [YR2020]
    below = rows[rows > head]
    if (span := _times_among(headings, sheet.cells[below[0]].tolist())) is None:
        return sheet
    below = below[sheet.is_filled[below, span].any(axis=1)]
    times, values = headings[span], sheet.cells[below, span]
    names = sheet.cells[below, 0].tolist() if span.start else [""] * len(below)
    if _are_months(times) and are_years(np.array([*map(lone_number, names)])):
        return _with_cells(sheet, _month_by_month(names, times, values))
    if not is_sequence and len(below) >= (len(times) if span.start else 2):
        return sheet
    clock = np.array([["month" if _are_months(times) else "date", *times]], values.dtype)
    series = np.column_stack([np.array(names, values.dtype), values])
    return _with_cells(sheet, np.vstack([clock, series]).T)


def _times_among(headings: list[str], first_row: list[str]) -> slice | None:
    """The times are the last headings, over numbers. Before them come the series' names."""
    named = [k for k, name in enumerate(headings) if name and not means(name, *SUMMARIES)]
    end = max(named, default=0) + 1
    for start in range(min(end - LEAST + 1, 5)):
        if _are_times(headings[start:end]):
            cells = first_row[start:end]
            are_values = all(is_number(cell) or is_gap(cell) for cell in cells)
            return slice(start, end) if are_values and not _are_times(cells) else None
    return None


def _month_by_month(years: list[str], months: list[str], values: Texts) -> Texts:
    """A row for each year and a column for each month make one long series."""
    lines = [
        [year, month, value]
        for year, cells in zip(years, values.tolist(), strict=True)
        for month, value in zip(months, cells, strict=True)
    ]
    return np.array([["year", "month", "value"], *lines], values.dtype)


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
