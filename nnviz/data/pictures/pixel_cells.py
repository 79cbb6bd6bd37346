"""The cells of a table that may have a column for each pixel.

It can be far larger than other tables, so its pixels are never kept as text.
"""

import csv
import itertools
import math
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnviz.data.source import Dialect
from nnviz.data.tables.cells import Watcher
from nnviz.data.tables.layout import distinct
from nnviz.data.tables.reading import WORKBOOKS
from nnviz.data.tables.text import encoding_of, opened
from nnviz.problems import check_file, check_pictures
from nnviz.schema import TOO_LARGE

FEWEST_PIXELS = 64
SEPARATORS = "\t;|, "  # The comma is late, since it may be a decimal one.
LONGEST_LINE = 4_000_000
CELLS_AT_ONCE = 100_000


class Head(NamedTuple):
    """What a table's first line shows."""

    encoding: str
    separator: str
    names: list[str]
    has_header: bool
    run: range  # The longest run of columns with names alike. A label may be at either end of it.

    @property
    def dialect(self) -> Dialect:
        return Dialect(separator=";", decimal=",") if self.separator == ";" else Dialect()

    @property
    def others(self) -> list[int]:
        """The columns that may be something other than pixels."""
        return [k for k in range(len(self.names)) if k not in self.run[1:-1]]


class Body(NamedTuple):
    blocks: list[NDArray[Any]]  # Some rows each, of the columns of the run but its first and last.
    texts: dict[int, list[str]]  # The cells of each other column.
    lines: list[int]  # Where each row is in the file, counted from 1.
    faulty: list[int]  # The lines that had too few or too many cells, or a pixel that is no number.


def head_of(path: Path, encoding: str | None) -> Head | None:
    """None unless it is text with many columns that are named alike, or not named at all."""
    check_file(path)
    with path.open("rb") as file:
        start = next(iter(file.read(LONGEST_LINE).lstrip().splitlines()), b"")
    separator = next((s for s in SEPARATORS if start.count(s.encode()) >= FEWEST_PIXELS - 1), None)
    if separator is None or path.suffix.lower() in WORKBOOKS:
        return None
    encoding = encoding or encoding_of(path)
    with opened(path, encoding) as text:
        cells = _cells(next(filter(str.strip, text), "")[:LONGEST_LINE], separator)
    forms = [_form(cell) for cell in cells]
    runs = [[k for k, _ in run] for _, run in itertools.groupby(enumerate(forms), lambda x: x[1])]
    places = max(runs, key=len, default=[])
    if len(places) < FEWEST_PIXELS or len(cells) - len(places) > 8:
        return None
    run, middle = range(places[0], places[-1] + 1), [cells[k] for k in places[1:-1]]
    has_header = bool(forms[run.start]) or bool((np.diff([*map(number_in, middle)]) == 1).all())
    names = [(has_header and cell) or f"column {k + 1}" for k, cell in enumerate(cells)]
    return Head(encoding, separator, [*distinct(names)], has_header, run)


def body_of(path: Path, head: Head, watcher: Watcher, most_cells: float = math.inf) -> Body:
    body, size = Body([], {k: [] for k in head.others}, [], []), path.stat().st_size
    with opened(path, head.encoding) as text:
        filled = (pair for pair in enumerate(text, 1) if pair[1].strip(SEPARATORS + "\n\x1a"))
        lines, done = itertools.islice(filled, int(head.has_header), None), 0
        while block := dict(itertools.islice(lines, 1 + CELLS_AT_ONCE // len(head.names))):
            _take(block, head, body)
            done += sum(map(len, block.values()))
            watcher(done / size)
            if (len(body.lines) + len(body.faulty)) * len(head.names) > most_cells:
                break
    return body


def check_size(path: Path, pixels: int) -> None:
    """Counting lines is quick, so that too many pictures are refused before any is read."""
    with path.open("rb") as file:
        lines = sum(len(line) > pixels for line in file)
    check_pictures(lines - 1, pixels)  # One may be a header.


def _take(block: dict[int, str], head: Head, body: Body) -> None:
    """Add some lines to the body. They are looked at one by one only if NumPy cannot read them."""
    try:
        numbers, texts = _all_at_once([*block.values()], head)
    except ValueError:
        rows = {number: _cells(line, head.separator) for number, line in block.items()}
        pixels = {number: _pixels(cells, head) for number, cells in rows.items()}
        body.faulty.extend(number for number in block if pixels[number] is None)
        block = {number: line for number, line in block.items() if pixels[number] is not None}
        numbers = np.array([pixels[number] for number in block]).reshape(-1, len(head.run) - 2)
        texts = {k: [rows[number][k] for number in block] for k in head.others}
    are_bytes = np.array_equal(numbers, numbers.clip(0, 255).round())
    body.blocks.append(numbers.astype(np.uint8) if are_bytes else numbers)
    body.lines.extend(block)
    check_pictures(len(body.lines), len(head.run) - 2)
    for k, cells in texts.items():
        body.texts[k] += cells


def _all_at_once(lines: list[str], head: Head) -> tuple[NDArray[Any], dict[int, list[str]]]:
    row = [
        ("before", object, (head.run.start + 1,)),
        ("inner", float, (len(head.run) - 2,)),
        ("after", object, (len(head.names) - head.run.stop + 1,)),
    ]
    delimiter = head.separator.strip(" ") or None
    rows = np.loadtxt(lines, row, comments=None, delimiter=delimiter, quotechar='"', ndmin=1)
    # A stray quotation mark joins lines.
    if len(rows) < len(lines) or not (np.abs(rows["inner"]) < TOO_LARGE).all():
        raise ValueError
    others = np.hstack([rows["before"], rows["after"]]).T
    return rows["inner"], {
        k: [*map(str.strip, cells)] for k, cells in zip(head.others, others, strict=True)
    }


def _pixels(cells: list[str], head: Head) -> list[float] | None:
    pixels = [pixel_in(cell) for cell in cells[head.run.start + 1 : head.run.stop - 1]]
    return pixels if len(cells) == len(head.names) and math.isfinite(sum(pixels)) else None


def number_in(cell: str) -> float:
    """NaN if there is none. A pixel is too small to have a comma between its thousands."""
    with suppress(ValueError):
        return float(cell.replace(",", "."))
    return math.nan


def pixel_in(cell: str) -> float:
    """NaN if the cell is faulty."""
    return number if abs(number := number_in(cell)) < TOO_LARGE else math.nan


def _cells(line: str, separator: str) -> list[str]:
    line = line.removeprefix("\ufeff").rstrip(separator + " \n")
    try:
        cells = next(csv.reader([line.lstrip(" ")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def _form(cell: str) -> str:
    """Empty for a number. Names that differ only in their numbers have the same form."""
    return "" if math.isfinite(number_in(cell)) else re.sub(r"\d+", "0", cell) or "?"
