"""Tables written as text: CSV, TSV, or columns lined up with spaces."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import chardet
import clevercsv

from nnviz.data.numbers import either, is_gap
from nnviz.data.tables.cells import Sheet, Watcher, gathered
from nnviz.data.tables.declarations import is_weka, weka_sheet, without_orange_rows
from nnviz.data.tables.header import is_number
from nnviz.problems import InputError, check_limit

SEPARATORS = [",", ";", "\t", "|", " "]
SAMPLE_CHARACTERS = 20_000
SAMPLE_LINES = 60
QUOTED_ROW = re.compile(r'"((?:[^"]|"")*)";*')

Splitter = Callable[[Iterable[str]], Iterable[list[str]]]


def text_sheets(path: Path, encoding: str | None, watcher: Watcher) -> tuple[Sheet, ...]:
    name = encoding or encoding_of(path)
    with opened(path, name) as text:
        is_sure = encoding or name.lower().startswith("utf")
        return _sheets(text, watcher, None if is_sure else name)


def encoding_of(path: Path) -> str:
    content = path.read_bytes()
    name = chardet.detect(content, max_bytes=len(content) + 1, prefer_superset=True)["encoding"]
    if name is None:
        raise InputError("It is not text, a workbook (xlsx, xls, ods) or a .nnviz file.")
    return name


def guess_note(encoding: str) -> str:
    return f"Its letters were read as {encoding}. If they look wrong, name its encoding."


@contextmanager
def opened(path: Path, encoding: str) -> Iterator[IO[str]]:
    try:
        with path.open(encoding=encoding) as text:
            yield text
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Try utf-8 or windows-1252.") from None
    except UnicodeError:
        raise InputError(
            f"Some of its letters are not {encoding}. Name its encoding, or save it as UTF-8."
        ) from None


def pasted_sheets(text: str, watcher: Watcher) -> tuple[Sheet, ...]:
    check_limit(len(text), "bytes in a file")
    return _sheets(io.StringIO(text, newline=None), watcher)


def _sheets(text: IO[str], watcher: Watcher, guess: str | None = None) -> tuple[Sheet, ...]:
    """One sheet, or where commas can be read in two ways a sheet for each, the likelier first."""
    height, notes, end, is_plain = 0, [], "\n", True
    while piece := text.read(1_000_000):
        height, end = height + piece.count("\n"), piece[-1]
        is_plain &= piece.isascii() and "\n" in piece and "\0" not in piece
        if guess and not piece.isascii():
            notes = [guess_note(guess)]
    height += end != "\n"

    def lines(separator: str = "") -> Iterator[str]:
        text.seek(0)
        return text if is_plain else (_cleaned(line, separator) for line in text)

    def sheet(name: str, separator: str, split: Splitter, *doubts: str) -> Sheet:
        cells, lengths = gathered(split(lines(separator)), height, watcher)
        return Sheet(name, cells, lengths, separator, (*notes, *doubts))

    if is_weka(lines()):
        return (weka_sheet(lines(","), height, watcher),)
    sample = _sample(lines())
    separator, split = _dialect(sample)
    are_numbers = [not math.isnan(either(line)) for line in sample]
    if separator != "," or not all(are_numbers[1:]) or not any(are_numbers):
        return (without_orange_rows(sheet("", separator, split)),)
    if not are_numbers[0] and "," in sample[0]:  # A header of several names.
        return (sheet("", separator, split),)
    example = next((line for line in reversed(sample) if "," in line), sample[-1]).strip()
    doubt = f"A line such as {example!r:.40} could be one number or several; it was read as"
    one = sheet("One number on each line", "", _whole, f"{doubt} one.")
    several = sheet("Commas part the numbers", ",", split, f"{doubt} several.")
    is_one = any("," not in line or re.search(r",0\d", line) for line in sample)
    return (one, several) if is_one else (several, one)


def _cleaned(line: str, separator: str) -> str:
    if separator and len(line) > SAMPLE_CHARACTERS:  # Before it is split into that many strings.
        check_limit(line.count(separator), "table cells")
    return unicodedata.normalize("NFC", line.replace("\0", "").removeprefix("\ufeff"))


def _sample(lines: Iterable[str]) -> list[str]:
    """The first lines that are not blank."""
    sample, size = [], 0
    for line in filter(str.strip, lines):
        sample.append(line[:SAMPLE_CHARACTERS].rstrip("\n"))
        if (size := size + len(line)) > SAMPLE_CHARACTERS:
            break
    return sample


def _unquoted(line: str) -> str:
    """A spreadsheet that took a whole row for one cell saves it in quotation marks."""
    found = QUOTED_ROW.fullmatch(line.rstrip())
    return found[1].replace('""', '"') + "\n" if found else line


def _dialect(sample: list[str]) -> tuple[str, Splitter]:
    sample = sample[:SAMPLE_LINES]
    inner = [_unquoted(line).rstrip("\n") for line in sample]
    opened = [line for line, whole in zip(inner, sample, strict=True) if line != whole]
    if 3 * len(opened) > len(sample) and sum(map(is_number, opened)) < len(opened) / 2:
        separator, split = _plain_dialect(inner)
        if separator.strip(" "):
            return separator, lambda lines: split(map(_unquoted, lines))
    return _plain_dialect(sample)


def _plain_dialect(sample: list[str]) -> tuple[str, Splitter]:
    found = clevercsv.Detector().detect("\n".join(sample), SEPARATORS) if sample else None
    separator = (found and found.delimiter) or ""
    rows = sample[len(sample) // 2 :]  # Clear of any title.
    words = [line.split() for line in rows]
    if separator in ("", " ") and not _is_even([line.split() for line in sample]):
        # Dates and names have spaces in them, which can outnumber the true separator.
        tried = {mark: [line.split(mark) for line in sample] for mark in ";,"}
        even = (mark for mark, table in tried.items() if _is_even(table) and len(table[0]) > 1)
        separator = next(even, separator)
    if separator == "," and all(len(row) > 1 and _are_numbers(row) for row in words):
        separator = " "  # The commas are decimal ones.
    if separator == "\t" and all(map(_has_spaced_numbers, rows)):
        separator = " "
    if not separator:
        return separator, _whole
    quote = "'" if found and found.quotechar == "'" else '"'
    if separator == " " or (separator == "\t" and _is_padded(rows)):
        wide = [_at_wide_gaps(line) for line in sample]
        width = len(wide[-1])
        names = _spaced([row for row in wide if len(row) == width])
        if (
            _is_even(wide[-len(rows) :])
            and width > 1
            and not (_are_numbers(names) or quote in rows[-1])
        ):
            return " ", lambda lines: (_aligned(line, width) for line in lines)
        return " ", lambda lines: _csv((" ".join(line.split()) for line in lines), " ", quote)
    return separator, lambda lines: _csv(lines, separator, quote)


def _csv(lines: Iterable[str], separator: str, quote: str) -> Iterator[list[str]]:
    rows = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)
    first_line = 1
    try:
        for row in rows:
            # A stray quotation mark swallows the rows after it, separators and all.
            if rows.line_num - first_line > 1 and _holds_rows(row, separator):
                raise csv.Error
            yield row
            first_line = rows.line_num + 1
    except csv.Error:
        raise InputError(
            f"Row {first_line:,} has a quotation mark that is not closed, or an enormous cell."
        ) from None


def _holds_rows(row: list[str], separator: str) -> bool:
    return any(
        len(lines := cell.splitlines()[1:]) > 1 and all(separator in line for line in lines[:-1])
        for cell in row
    )


def _whole(lines: Iterable[str]) -> Iterator[list[str]]:
    return ([line.strip().strip('"')] if line.strip() else [] for line in lines)


def _aligned(line: str, width: int) -> list[str]:
    """For columns whose cells may have single spaces in them."""
    words = line.split()
    return words if len(words) == width else _at_wide_gaps(line)


def _at_wide_gaps(line: str) -> list[str]:
    return re.split(r"\s{2,}|\t", line.strip())


def _spaced(rows: list[list[str]]) -> list[str]:
    """The last word of each cell that has several."""
    return [cell.split()[-1] for row in rows for cell in row if " " in cell]


def _has_spaced_numbers(line: str) -> bool:
    """Do spaces part some of its numbers, and tabs only the others?"""
    cells = [cell for cell in line.split("\t") if " " in cell.strip() and not is_number(cell)]
    return any(all(is_number(word) or is_gap(word) for word in cell.split()) for cell in cells)


def _is_padded(lines: list[str]) -> bool:
    """Do extra tabs only line the columns up?"""
    tabbed, words = [line.split("\t") for line in lines], [line.split() for line in lines]
    return not _is_even(tabbed) and _is_even(words)


def _is_even(rows: list[list[Any]]) -> bool:
    return len(set(map(len, rows))) == 1


def _are_numbers(texts: list[str]) -> bool:
    return not any(math.isnan(either(text)) or text.endswith(",") for text in texts)
