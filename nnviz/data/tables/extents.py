"""How far a workbook's sheets reach, found without reading their cells.

Calamine makes room for a sheet's whole rectangle, so one far-off cell can take gigabytes.
"""

import math
import re
import struct
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import olefile

from nnviz.data.tables.cells import Watcher
from nnviz.problems import InputError, check_limit, check_table

# A sheet, a row and a column that it reaches, counted from 1, and how many more cells are filled.
Corner = tuple[object, int, int, int]

SPARE_CELLS = 1_000_000  # So many empty cells do no harm.
PIECE = 100_000  # Bytes of XML at a time.
DAMAGED = "It cannot be read as a workbook: it is damaged."
LOCKED = "It is protected by a password. Save a copy without one."
MANIFEST = "META-INF/manifest.xml"  # Of an .ods file.
SHEETS = re.compile(r"xl/worksheets/[^/]+\.xml|content\.xml")
FILLED_CELL = re.compile(rb'r="([A-Z]{1,9})(\d{1,18})"[^>]*(?<!/)>')

# Kinds of record in an .xls file.
NEW_SHEET, PASSWORD, RUN_OF_NUMBERS = 0x809, 0x2F, 0xBD
CELLS = {0x6, 0xD6, 0xFD, 0x203, 0x204, 0x205, 0x27E, RUN_OF_NUMBERS}


def check_extent(path: Path, watcher: Watcher) -> None:
    """The limit is for all the sheets together, without their headers."""
    latest: object = None
    earlier = rows = columns = filled = 0
    farthest = 0, 0
    for sheet, row, column, count in _corners(path):
        filled += count
        if sheet != latest:
            latest, earlier, rows, columns = sheet, earlier + (rows - 1) * columns, 0, 0
        if row > rows or column > columns:
            rows, columns = max(rows, row), max(columns, column)
            farthest = max(farthest, (rows, columns), key=math.prod)
            check_table(rows - 1, columns, is_all=False)
            check_limit(earlier + (rows - 1) * columns, "table cells")
            watcher(0)
    if earlier + rows * columns > SPARE_CELLS + 20 * filled:
        raise InputError(
            f"A sheet reaches row {farthest[0]:,} and column {farthest[1]:,}, but nearly all of it "
            "is empty. Delete the cells that lie far from the table."
        )


def _corners(path: Path) -> Iterator[Corner]:
    """Like Calamine, it goes by what is in the file and not by its name."""
    is_xls = olefile.isOleFile(str(path))
    try:
        if is_xls:
            yield from _xls(_records(path))
        elif zipfile.is_zipfile(path):
            yield from _zipped(path)
    except InputError:
        raise
    except Exception:  # On a damaged file, zipfile and olefile raise errors of every kind.
        raise InputError(DAMAGED) from None


def _zipped(path: Path) -> Iterator[Corner]:
    with zipfile.ZipFile(path) as archive:
        check_limit(sum(entry.file_size for entry in archive.infolist()), "bytes in a file")
        if MANIFEST in archive.namelist() and b"encryption-data" in archive.read(MANIFEST):
            raise InputError(LOCKED)
        for name in filter(SHEETS.fullmatch, archive.namelist()):
            with archive.open(name) as xml:
                yield from _ods(xml) if name == "content.xml" else _xlsx(name, xml)


def _records(path: Path) -> bytes:
    """An .xls file is a small file system, with the workbook as one of its files."""
    with olefile.OleFileIO(str(path)) as container:
        if container.exists("EncryptedPackage"):  # An .xlsx with a password is wrapped likewise.
            raise InputError(LOCKED)
        name = "Workbook" if container.exists("Workbook") else "Book"
        if container.get_size(name) > path.stat().st_size:  # olefile would read in circles.
            raise InputError(DAMAGED)
        return container.openstream(name).read()


def _xls(records: bytes) -> Iterator[Corner]:
    """A record starts with its kind and its length, and a cell's goes on with its place."""
    sheet = start = 0
    while start + 8 <= len(records):
        kind, length, row, column = struct.unpack_from("<4H", records, start)
        if kind == PASSWORD:
            raise InputError(LOCKED)
        sheet += kind == NEW_SHEET
        if kind in CELLS:
            count = (length - 6) // 6 if kind == RUN_OF_NUMBERS else 1
            yield sheet, row + 1, column + count, count
        start += 4 + length


def _ods(xml: IO[bytes]) -> Iterator[Corner]:
    """A row or a cell can be written once, with a count of its repeats."""
    rest, sheet, row = b"", 0, 0
    while piece := xml.read(PIECE):
        *lines, rest = (rest + piece).split(b"</table:table-row>")
        for line in lines:
            if (start := line.rfind(b"<table:table ")) >= 0:
                line, sheet, row = line[start:], sheet + 1, 0
            row += (height := 1 + _repeats(b"rows", line))
            if (last := line.rfind(b"value-type=")) >= 0:
                used = line[max(line.find(b"<table:table-row"), 0) : line.find(b">", last)]
                width = used.count(b"<table:table-cell") + _repeats(b"columns", used)
                cells = (cell for cell in used.split(b"<table:table-cell") if b"value-type" in cell)
                yield sheet, row, width, height * sum(1 + _repeats(b"columns", c) for c in cells)


def _repeats(what: bytes, xml: bytes) -> int:
    return sum(int(count) - 1 for count in re.findall(what + rb'-repeated="(\d{1,18})"', xml))


def _xlsx(sheet: str, xml: IO[bytes]) -> Iterator[Corner]:
    """The size that a sheet states may be wrong, and counts cells that are merely formatted."""
    piece = b""
    while more := xml.read(PIECE):
        piece = piece[-200:] + more  # A cell may lie across the join.
        if places := FILLED_CELL.findall(piece):
            columns, rows = map(set, zip(*places, strict=True))
            yield sheet, max(map(int, rows)), max(map(_column_number, columns)), len(places)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**power for power, letter in enumerate(letters[::-1]))
