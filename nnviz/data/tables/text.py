"""Tables written as text: CSV, TSV, or columns lined up with spaces."""

import io
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from nnviz.data.notation import is_number
from nnviz.data.numbers import either, is_gap
from nnviz.data.tables.cells import Sheet, Watcher, gathered
from nnviz.data.tables.declarations import is_weka, weka_sheet, without_orange_rows
from nnviz.data.tables.separators import Splitter, splitter_for, whole_lines
from nnviz.problems import InputError, check_limit

SAMPLE_CHARACTERS = 20_000
SEPARATOR_NAMES = {",": "Commas", " ": "Spaces"}  # Those that a number can have inside it.


def text_sheets(
    content: bytes, encoding: str | None, watcher: Watcher, known: Sequence[str] = ()
) -> tuple[Sheet, ...]:
    name = encoding or encoding_of(content)
    with opened(content, name) as text:
        is_sure = encoding or name.lower().startswith("utf")
        return _sheets(text, watcher, None if is_sure else name, known)


def encoding_of(file: Path | bytes) -> str:
    from chardet import EncodingEra as Era  # Here, for a quick launch.
    from chardet import detect

    # The encodings that Windows, macOS and spreadsheet programs write.
    eras = Era.MODERN_WEB | Era.LEGACY_ISO | Era.LEGACY_MAC | Era.DOS
    content = file.read_bytes() if isinstance(file, Path) else file
    found = detect(content, max_bytes=len(content) + 1, prefer_superset=True, encoding_era=eras)
    if (name := found["encoding"]) is None:
        raise InputError("It is not text, a workbook (xlsx, xls, ods) or a .nnviz file.")
    return name


def guess_note(encoding: str) -> str:
    return f"Its letters were read as {encoding}. If they look wrong, name its encoding."


@contextmanager
def opened(file: Path | bytes, encoding: str) -> Iterator[IO[str]]:
    try:
        with (
            file.open("rb") if isinstance(file, Path) else io.BytesIO(file) as content,
            io.TextIOWrapper(content, encoding) as text,
        ):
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


def _sheets(
    text: IO[str], watcher: Watcher, guess: str | None = None, known: Sequence[str] = ()
) -> tuple[Sheet, ...]:
    """One sheet, or where 1,5 or 1 234 can be read in two ways a sheet for each, likelier first."""
    height, is_ascii, is_plain = _survey(text)
    notes = [guess_note(guess)] if guess and not is_ascii else []

    def lines(separator: str = "") -> Iterator[str]:
        text.seek(0)
        return text if is_plain else (_cleaned(line, separator) for line in text)

    def sheet(name: str, separator: str, split: Splitter, *doubts: str) -> Sheet:
        cells, lengths = gathered(split(lines(separator)), height, watcher)
        return Sheet(name, cells, lengths, separator, (*notes, *doubts))

    if is_weka(lines()):
        return (weka_sheet(lines(","), height, watcher),)
    sample = _sample(lines())
    separator, split = splitter_for(sample, known)
    body = [k for k, line in enumerate(sample) if re.match(r"\s*[-+(]?[^\w#\s]?\d", line)]
    if body and len(sample) - len(body) < 10:  # Without any title, or a remark at the foot.
        sample = sample[max(body[0] - 1, 0) : body[-1] + 1]
    if separator not in SEPARATOR_NAMES or not _may_be_one_column(sample, separator):
        return (without_orange_rows(sheet("", separator, split)),)
    example = next((line for line in reversed(sample) if separator in line), sample[-1]).strip()
    doubt = f"A line such as {example!r:.40} could be one number or several; it was read as"
    one = sheet("One number on each line", "", whole_lines, f"{doubt} one.")
    several = sheet(
        f"{SEPARATOR_NAMES[separator]} part the numbers", separator, split, f"{doubt} several."
    )
    is_one = any(
        separator not in line.strip() or re.search(rf"\d{separator}0\d", line) for line in sample
    )
    return (one, several) if is_one else (several, one)


def _survey(text: IO[str]) -> tuple[int, bool, bool]:
    """Its number of lines, whether it is all ASCII, and whether its lines need no cleaning."""
    height, is_ascii, is_clean, end = 0, True, True, "\n"
    while piece := text.read(1_000_000):
        height, end = height + piece.count("\n"), piece[-1]
        is_ascii &= piece.isascii()
        is_clean &= "\n" in piece and "\0" not in piece
    return height + (end != "\n"), is_ascii, is_ascii and is_clean


def _may_be_one_column(sample: list[str], separator: str) -> bool:
    """Could each line be one number, under a header of one name or under none?"""
    first, *others = (line.strip() for line in sample)
    others = [line for line in others if not is_gap(line)]
    if others and separator not in first and not is_number(first):
        return all(map(is_number, others))
    # A name may have a space in it.
    lines = others if others and separator == " " else [first, *others]
    return not any(math.isnan(either(line)) for line in lines)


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
