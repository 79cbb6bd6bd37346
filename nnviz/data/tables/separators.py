"""What parts the cells in a line of text, judged from a sample of lines."""

import csv
import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from nnviz.data.notation import is_number
from nnviz.data.numbers import either, is_gap
from nnviz.data.tables.words import places_among
from nnviz.problems import InputError

SEPARATORS = [",", ";", "\t", "|", " "]
SAMPLE_LINES = 60
QUOTED_ROW = re.compile(r'"((?:[^"]|"")*)";*')

Splitter = Callable[[Iterable[str]], Iterable[list[str]]]


def _unquoted(line: str) -> str:
    """A spreadsheet that took a whole row for one cell saves it in quotation marks."""
    found = QUOTED_ROW.fullmatch(line.rstrip())
    return found[1].replace('""', '"') + "\n" if found else line


def splitter_for(sample: list[str], known: Sequence[str] = ()) -> tuple[str, Splitter]:
    """The separator, which is empty if there is none, and what splits lines at it.

    A header with the `known` names settles it, whatever the rows below are like.
    """
    sample = sample[:SAMPLE_LINES]
    inner = [_unquoted(line).rstrip("\n") for line in sample]
    opened = [line for line, whole in zip(inner, sample, strict=True) if line != whole]
    if 3 * len(opened) > len(sample) and sum(map(is_number, opened)) < len(opened) / 2:
        separator, split = _plain_splitter(inner)
        if separator.strip(" "):
            return separator, lambda lines: split(map(_unquoted, lines))
    return _plain_splitter(sample, _parting_names(sample[:10], known) if known else None)


def _parting_names(lines: list[str], known: Sequence[str]) -> str | None:
    """From the bottom, since a title may have a name in it too."""
    for line, separator in itertools.product(reversed(lines), ["", ",", ";", "\t", "|"]):
        names = [
            name.strip().strip('"') for name in (line.split(separator) if separator else [line])
        ]
        if min(places_among(names, known)) >= 0:
            return separator
    return None


def _plain_splitter(sample: list[str], separator: str | None = None) -> tuple[str, Splitter]:
    from clevercsv import Detector  # Here, for a quick launch.

    found = Detector().detect("\n".join(sample), SEPARATORS) if sample else None
    if separator in (None, "\t"):
        separator = _checked(separator or (found and found.delimiter) or "", sample)
    quote = "'" if found and found.quotechar == "'" else '"'
    if not separator:
        return separator, whole_lines
    if separator == "\t":
        usual = max((line.split("\t") for line in sample[len(sample) // 2 :]), key=len)
        return "\t", lambda lines: _csv((_with_tabs(line, usual) for line in lines), "\t", quote)
    if separator != " ":
        return separator, lambda lines: _csv(lines, separator, quote)
    if width := _aligned_width(sample, quote):
        return " ", lambda lines: (_aligned(line, width) for line in lines)
    return " ", lambda lines: _csv((" ".join(line.split()) for line in lines), " ", quote)


def _aligned_width(sample: list[str], quote: str) -> int | None:
    """The number of columns, if only wide gaps part them because names have spaces in them."""
    rows = [_at_wide_gaps(line) for line in sample]
    width = len(rows[-1])
    ends = [cell.split()[-1] for row in rows if len(row) == width for cell in row if " " in cell]
    has_spaced_names = not _are_numbers(ends) and quote not in sample[-1]
    return width if has_spaced_names and width > 1 and _is_even(rows[len(rows) // 2 :]) else None


def _checked(separator: str, sample: list[str]) -> str:
    """CleverCSV's guess, put right where spaces mislead it."""
    if not separator or (separator == " " and not _parts_evenly(None, sample)):
        # Dates and names have spaces in them, which can outnumber the true separator.
        even = (mark for mark in ";,，" if _parts_evenly(mark, sample) and mark in sample[0])
        separator = next(even, separator)
    lines = sample[len(sample) // 2 :]  # Clear of any title.
    is_named = _parts_evenly(",", sample) and not _are_numbers(sample[0].split())
    are_spaced = all(len(row) > 1 and _are_numbers(row) for row in map(str.split, lines))
    if separator == "," and are_spaced and not is_named:
        return " "  # The commas are decimal ones.
    tabs = sorted(line.count("\t") for line in lines)
    is_tabbed = bool(tabs) and tabs[len(tabs) // 2] == tabs[-1] == len(lines[0].split()) - 1
    is_padded = _parts_evenly(None, lines) and not _parts_evenly("\t", lines) and not is_tabbed
    if separator == "\t" and (is_padded or all(map(_has_spaced_numbers, lines))):
        return " "
    return separator


def _with_tabs(line: str, usual: list[str]) -> str:
    """Where a row was typed with spaces for some of its tabs, and is otherwise like the `usual`."""
    if line.count("\t") + 1 >= len(usual):
        return line
    if len(cells := _at_wide_gaps(line)) == len(usual):
        return "\t".join(cells)
    if len(words := line.split()) != len(usual):
        return line
    numbers = [*map(is_number, words)]
    is_alike = 2 * sum(numbers) >= len(usual) and numbers == [*map(is_number, usual)]
    return "\t".join(words) if is_alike else line


def _csv(lines: Iterable[str], separator: str, quote: str) -> Iterator[list[str]]:
    lines, number, width, longest = iter(lines), 1, 0, csv.field_size_limit()
    while (line := next(lines, None)) is not None:
        row, height = line.split(separator), 1
        if quote in line or not 1 < len(line) < longest:  # Most lines are spared, for speed.
            lines, below = itertools.tee(lines)
            quoted, height = _quoted(itertools.chain([line], below), separator, quote)
            del below  # It would keep every later line in memory.
            # Between tabs, most programs quote nothing, so a mark may be just a character.
            if separator == "\t" and len(row) == width != len(quoted or ()) and len(line) < longest:
                row, height = [*map(_unquoted, row)], 1
            elif quoted is not None:
                row = quoted
            else:
                raise InputError(
                    f"Row {number:,} has a quotation mark that is not closed, or an enormous cell."
                )
            for _ in range(height - 1):
                next(lines)
        yield row
        number, width = number + height, len(row) if len(row) > 1 else width


def _quoted(lines: Iterable[str], separator: str, quote: str) -> tuple[list[str] | None, int]:
    """The first row and its number of lines, since a cell in quotation marks may go on below.

    There is no row if a stray mark has swallowed the rows after it, separators and all.
    """
    rows = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)
    try:
        row = next(rows)
    except csv.Error:
        return None, 1
    has_tabs = separator == "\t" and any("\t" in cell and "\n" in cell for cell in row)
    is_lost = rows.line_num > 1 and (has_tabs or _holds_rows(row, separator))
    return None if is_lost else row, rows.line_num


def _holds_rows(row: list[str], separator: str) -> bool:
    """Two lines are two rows if each has all the cells, with numbers in the same places."""
    lines = separator.join(row).splitlines()
    first, *others = ([*map(is_number, line.split(separator))] for line in lines)
    return (others == [first] and any(first) and len(first) == len(row)) or any(
        len(lines := cell.splitlines()[1:]) > 1 and all(separator in line for line in lines[:-1])
        for cell in row
    )


def whole_lines(lines: Iterable[str]) -> Iterator[list[str]]:
    return ([line.strip().strip('"')] if line.strip() else [] for line in lines)


def _aligned(line: str, width: int) -> list[str]:
    """For columns whose cells may have single spaces in them."""
    words = line.split()
    return words if len(words) == width else _at_wide_gaps(line)


def _at_wide_gaps(line: str) -> list[str]:
    return re.split(r"\s{2,}|\t", line.strip())


def _has_spaced_numbers(line: str) -> bool:
    """Do spaces part some of its numbers, and tabs only the others?"""
    cells = [cell for cell in line.split("\t") if " " in cell.strip() and not is_number(cell)]
    return any(all(is_number(word) or is_gap(word) for word in cell.split()) for cell in cells)


def _parts_evenly(separator: str | None, lines: list[str]) -> bool:
    """None stands for any run of spaces and tabs."""
    return _is_even([line.split(separator) for line in lines])


def _is_even(rows: list[list[str]]) -> bool:
    return len(set(map(len, rows))) == 1


def _are_numbers(texts: list[str]) -> bool:
    return not any(math.isnan(either(text)) or text.endswith(",") for text in texts)
