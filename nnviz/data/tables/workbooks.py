"""Tables in a spreadsheet program's own files."""

import re
import unicodedata
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from nnviz.data.tables.cells import Sheet, Watcher, gathered, part
from nnviz.data.tables.extents import DAMAGED, check_extent
from nnviz.problems import InputError, check_limit

QUOTED = re.compile(r'"[^"]*"|\\.')  # In a format, such a % is only shown, and scales nothing.


def workbook_sheets(path: Path, watcher: Watcher) -> tuple[Sheet, ...]:
    """Every sheet that is not hidden."""
    try:
        check_extent(path, part(watcher, 0, 0))
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = [
                about.name
                for about in book.sheets_metadata
                if (about.typ, about.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            ]
            sheets: list[Sheet] = []
            for k, name in enumerate(names):
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                size = sheet.total_height * (sheet.total_width + 1)
                check_limit(size + sum(other.cells.size for other in sheets), "table cells")
                sheets.append(_sheet(sheet, part(watcher, k / len(names), (k + 1) / len(names))))
            if len(sheets) == 1:
                return tuple(sheets)
            note = "Of {} sheets, {!r} was read.".format
            return tuple(replace(s, notes=(note(len(sheets), s.name),)) for s in sheets)
    except CalamineError as error:
        raise InputError(f"It cannot be read as a workbook: {error}.") from None
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # Rust's, whose class cannot be imported.
            raise
        raise InputError(DAMAGED) from None


def with_percent_signs(path: Path, sheets: tuple[Sheet, ...]) -> tuple[Sheet, ...]:
    """A cell that shows 50% holds 0.5. Only its format tells, which Calamine does not read."""
    from openpyxl import load_workbook  # Here, for a quick launch.

    with closing(load_workbook(path, read_only=True, data_only=True)) as book:
        for sheet in sheets:
            height, width = sheet.cells.shape
            cells = chain.from_iterable(book[sheet.name].iter_rows(1, height, 1, width))
            for place, cell in enumerate(cells):
                is_percent = "%" in QUOTED.sub("", cell.number_format or "")
                if is_percent and isinstance(cell.value, int | float):
                    sheet.cells[divmod(place, width)] = f"{100 * cell.value:.15g}%"
    return tuple(replace(sheet, hides_percent=False) for sheet in sheets)


def _sheet(sheet: CalamineSheet, watcher: Watcher) -> Sheet:
    margin = [""] * (sheet.start or (0, 0))[1]  # Calamine leaves out empty columns at the left.

    def texts(row: list[object]) -> list[str]:
        return margin + [repr(c).removesuffix(".0") if type(c) is float else _text(c) for c in row]

    rows = map(texts, sheet.iter_rows(preserve_errors=True) if sheet.height else ())  # type: ignore[arg-type]
    return Sheet(sheet.name, *gathered(rows, sheet.total_height + 1, watcher), hides_percent=True)


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()  # As the spreadsheet shows it.
    text = cell.value if isinstance(cell, CellError) else str(cell)
    return unicodedata.normalize("NFC", text.replace("\r", ""))
