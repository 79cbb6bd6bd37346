"""Where the table is on a sheet: its header and its rows, without titles, totals or blanks."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from nnviz.data.numbers import Mark
from nnviz.data.tables.cells import Sheet, Texts
from nnviz.data.tables.header import TOP, find_top
from nnviz.data.tables.totals import data_rows
from nnviz.engine.arrays import Integers, Mask
from nnviz.problems import InputError, check_limit, listed


@dataclass(frozen=True, eq=False)
class Layout:
    sheet: Sheet
    has_header: bool
    names: tuple[str, ...]
    cells: Texts  # Rows × columns.
    rows: Integers  # Where each row is on the sheet.
    uneven: Integers  # Rows with too few cells or too many. They are not among `rows`.
    notes: tuple[str, ...]
    is_edited: bool = False  # Its cells are no longer all as the sheet has them.

    def check_even(self) -> None:
        if len(self.uneven):
            first, usual = self.uneven[0], self.sheet.lengths[self.rows[0]]
            others = f" See also {rows_named(self.uneven[1:])}." if len(self.uneven) > 1 else ""
            raise InputError(
                f"Row {first + 1} has {self.sheet.lengths[first]} cells, "
                f"but should have {usual}.{others}"
            )


def rows_named(rows: Integers) -> str:
    """Places in a sheet, by the numbers that the user knows them by."""
    return f"{'rows' if len(rows) > 1 else 'row'} {listed((rows + 1).tolist(), 5)}"


def likeliest_sheet(sheets: tuple[Sheet, ...], decimal: Mark | None = None) -> int:
    """The first, unless it is only a cover for a larger one."""
    if not sheets:
        raise InputError("There is nothing in it.")
    separators = [sheet.separator for sheet in sheets]
    if decimal == "," and "" in separators:  # Then a line such as 1,5 is one number.
        return separators.index("")
    sizes = [sheet.cells.size for sheet in sheets]
    return next(k for k, size in enumerate(sizes) if size >= min(max(sizes) / 3, 40))


def layout_of(sheet: Sheet, header: bool | None = None, known: Collection[str] = ()) -> Layout:
    """`header` is guessed if it is None. New rows to predict come with the `known` names."""
    filled, rows = sheet.is_filled, sheet.filled_rows
    if not len(rows):
        raise InputError("There is nothing in it.")
    if len(rows) > 1:  # A single row may be a sequence. Any other column needs a weight.
        check_limit(int(filled.any(axis=0).sum()) - 1, "weights")
    head, first = find_top(sheet, rows[:TOP], header, known or sheet.declared)
    body = data_rows(sheet, rows[rows >= first], head, bool(known))
    notes = list(sheet.notes)
    if head is None:
        notes.append("There is no header, so the first row is data.")
    if len(skipped := np.setdiff1d(rows[rows != head], body, assume_unique=True)):
        notes.append(f"Skipped as a title, a total or a remark: {rows_named(skipped)}.")

    lengths, filled = sheet.lengths[body], filled[body]
    titles = [] if head is None else sheet.cells[head, : sheet.lengths[head]].tolist()
    if sheet.separator == " " or len(titles) not in lengths:
        titles = _fitted(titles, lengths, filled, notes)
    width = len(titles)
    used = np.flatnonzero(filled[:, :width].any(axis=0) | (np.array(titles) != ""))
    columns = range(used[0], used[-1] + 1) if len(used) else range(width)
    uneven = (lengths < columns.stop) | filled[:, width:].any(axis=1)
    if uneven.all():
        raise InputError(f"Row {body[0] + 1} has {lengths[0]} cells, but should have {width}.")
    kept = body[~uneven]
    if len(columns) == 1:
        kept = np.union1d(kept, _empty_cells(sheet, body, notes))
    is_one_block = kept[-1] - kept[0] < len(kept)  # Then no copy is needed.
    cells = sheet.cells[:, columns.start : columns.stop]
    cells = cells[kept[0] : kept[-1] + 1] if is_one_block else cells[kept]
    names = distinct(" ".join(title.split()) for title in titles[columns.start : columns.stop])
    return Layout(sheet, head is not None, names, cells, kept, body[uneven], tuple(notes))


def _fitted(titles: list[str], lengths: Integers, filled: Mask, notes: list[str]) -> list[str]:
    """As many titles as most rows have cells. A column with no name gets an empty one."""
    often = np.bincount(lengths)
    width = int(np.flatnonzero(often == often.max())[-1])
    if not titles or not (any(titles[width:]) or filled[:, len(titles) : width].any()):
        return [*titles, *[""] * width][:width]
    if titles[0] == "#" and len(titles) == width + 1:  # As NumPy writes it.
        return titles[1:]
    if len(titles) == width - 1:  # As R writes a table with row names.
        notes.append("The header is one name short, so the first column was taken to have none.")
        return ["", *titles]
    notes.append(f"The header has {len(titles)} names for {width} columns, so it was not used.")
    return [""] * width


def _empty_cells(sheet: Sheet, body: Integers, notes: list[str]) -> Integers:
    """In a table of one column, an empty cell is a missing value, but a blank line is nothing."""
    empty = np.setdiff1d(np.arange(body[0], body[-1]), sheet.filled_rows, assume_unique=True)
    if len(blank := empty[sheet.lengths[empty] == 0]):
        notes.append(f"Skipped as blank: {rows_named(blank)}.")
    return empty[sheet.lengths[empty] > 0]


def distinct(titles: Iterable[str]) -> tuple[str, ...]:
    """With a number after each that comes up again."""
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for number, title in enumerate(titles, 1):
        name = base = title or f"column {number}"
        while name in names:
            repeats[base] += 1
            name = f"{base} ({repeats[base] + 1})"
        names[name] = None
    return tuple(names)
