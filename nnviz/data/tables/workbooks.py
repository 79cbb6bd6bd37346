"""Tables in a spreadsheet program's own files."""

import unicodedata
from dataclasses import replace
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


def _sheet(sheet: CalamineSheet, watcher: Watcher) -> Sheet:
    def texts(row: list[object]) -> list[str]:
        return [repr(c).removesuffix(".0") if type(c) is float else _text(c) for c in row]

    rows = map(texts, sheet.iter_rows(preserve_errors=True) if sheet.height else ())  # type: ignore[arg-type]
    return Sheet(sheet.name, *gathered(rows, sheet.total_height + 1, watcher))


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()  # As the spreadsheet shows it.
    text = cell.value if isinstance(cell, CellError) else str(cell)
    return unicodedata.normalize("NFC", text.replace("\r", ""))
