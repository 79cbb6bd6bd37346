"""What each column holds: numbers, names or dates. That is decided from all of its cells.

To make that quick, the cells are counted by their shape, in which 12.50 and 34.75 are both 11.11.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from nnviz.data.notation import (
    PLAIN,
    SIGN,
    SOME_CURRENCY,
    Notation,
    are_fractions,
    size_of,
    with_powers,
    without_unit,
)
from nnviz.data.numbers import (
    MARKS,
    Meanings,
    all_plain,
    either,
    is_gap,
    is_unclear,
    spelled,
    written,
)
from nnviz.data.source import joined, parted
from nnviz.data.tables.cells import CELLS_AT_ONCE, Watcher, unwatched
from nnviz.data.tables.dates import are_dates
from nnviz.data.tables.layout import Layout
from nnviz.data.tables.words import calendar, means, same_name
from nnviz.engine.arrays import Array, Integers, Mask
from nnviz.problems import listed
from nnviz.schema import TOO_LARGE

Type = Literal["number", "category", "date"]

FEW = 10  # Up to this many different values may be classes.
CLOCK_NAMES = "year", "quarter", "month", "week", "day", "hour", "minute", "step"
MAY_BE_NAMES = {"na", "-"}  # North America, or the opposite of +.
TO_SHAPE = str.maketrans("023456789\0", "1111111110")
CLEAR_FRACTION = re.compile(r"-?(0\.1+|[01]+\.(11?|1111+))")  # Its point cannot part thousands.
FRACTIONS = re.compile(r"(?:-?+[01]++\.1++\n)*+")
# Shapes of dates that could be numbers. Those with a point count only under a name that says so.
DATE_IN_DIGITS = re.compile(r"\d{6}|\d{8}")
DATE_WITH_POINT = re.compile(r"\d\d\.\d{4}|\d{4}\.\d\d?")


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    rows: Integers  # Where its cells are on the sheet.
    pieces: tuple[str, ...]  # Its cells, some hundreds or thousands to a piece and one to a line.
    shapes: Counter[str]
    declared: Collection[str] = ()  # What its file says it is: "category", "target" or "ignored".
    notation: Notation = PLAIN
    is_guessed: bool = False  # No cell shows which is the decimal mark.
    is_new: bool = False  # In rows to predict, no cell has a say in how another is read.

    @cached_property
    def texts(self) -> list[str]:
        return [text for piece in self.pieces for text in parted(piece)]

    @cached_property
    def names(self) -> Counter[str]:
        """How often each name comes up."""
        counts = Counter(self.texts)
        for text in filter(is_gap, self.shapes):
            if text.lower() not in MAY_BE_NAMES or counts[text] < 0.15 * len(self.rows):
                del counts[text]
        return counts

    @cached_property
    def figures(self) -> dict[str, tuple[str, str]]:
        """The shapes that are numbers, each as its digits and its unit."""
        found = {shape: without_unit(shape) for shape in self.shapes if re.search(r"\d", shape)}
        return {shape: parts for shape, parts in found.items() if not np.isnan(either(parts[0]))}

    @cached_property
    def numbers(self) -> Array:
        """NaN for a cell that has none. Among percentages, 50 is 50% even without its sign."""
        numbers = self._numbers_as_written()
        if "%" not in {self.notation.unit, *(unit for _, unit in self.figures.values())}:
            return numbers
        is_bare = np.array(["%" not in text and "％" not in text for text in self.texts])
        bare = numbers[:0] if self.is_new else numbers[is_bare]
        if self.notation.unit == "%" and not are_fractions(bare, numbers[~is_bare]):
            return np.where(is_bare, numbers / 100, numbers)
        if self.notation.unit != "%" and size_of(bare) > 1:
            return np.where(is_bare, numbers, np.nan)  # Among 30 and 45, 50% is half of nothing.
        return numbers

    def _numbers_as_written(self) -> Array:
        if not self.figures:
            return np.full(len(self.rows), np.nan)
        numbers = np.concatenate([self._read(piece) for piece in self.pieces])
        return np.where(np.abs(numbers) < TOO_LARGE, numbers, np.nan)

    def _read(self, piece: str) -> Array:
        if (plain := all_plain(piece, self.notation.mark)) is not None:
            return plain
        texts = parted(piece)
        values = {text: self.notation.read(text) for text in set(texts)}
        return np.array([values[text] for text in texts])

    @cached_property
    def gaps(self) -> Mask:
        if empty := set(filter(is_gap, self.shapes)):
            return np.array([text in empty for piece in self.pieces for text in parted(piece)])
        return np.zeros(len(self.rows), dtype=bool)

    @property
    def strays(self) -> Mask:
        """Cells with something in them that is not a number."""
        return np.isnan(self.numbers) & ~self.gaps

    @property
    def known(self) -> Array:
        """Its numbers, without the gaps and strays."""
        return self.numbers[~np.isnan(self.numbers)]

    @property
    def varies(self) -> bool:
        if self.strays.any() or self.gaps.all():
            return len(self.names) > 1
        return bool(np.ptp(self.known) > 0)

    @property
    def marks(self) -> Meanings:
        """What each mark in its numbers parts."""
        decimal = self.notation.mark
        fitting = "".join(
            digits for digits, _ in self.figures.values() if not np.isnan(spelled(digits, decimal))
        )
        return {m: "decimals" if m == decimal else "thousands" for m in MARKS if m in fitting}

    @cached_property
    def type(self) -> Type:
        known, strays = self.known, int(self.strays.sum())
        if "category" in self.declared:
            return "category"
        if self.holds_dates:  # A few dates that keep coming up are a category.
            return "date" if len(self.names) > min(FEW, self.names.total() / 2) else "category"
        if strays > len(known) and self._may_be_odd_dates():
            return "date"
        if self._holds_grades():
            return "category"
        if strays <= max(1, 0.05 * len(known)) and strays < max(len(known), 1):
            return "date" if means(self.name, "date") else "number"
        return "number" if strays < len(known) and len(np.unique(known)) > FEW else "category"

    def _may_be_dates_as_numbers(self) -> bool:
        """Such as 5 May, 3 pm, 20240131, 202401 or 01.2024."""
        if same_name(self.notation.unit) in calendar("month") | calendar("half"):
            return True
        is_named = means(self.name, "date", "month", "step")
        shapes = [DATE_IN_DIGITS, DATE_WITH_POINT] if is_named else [DATE_IN_DIGITS]
        return any(all(map(shape.fullmatch, self.shapes)) for shape in shapes)

    @cached_property
    def holds_dates(self) -> bool:
        """Ranges such as 10-14 and scores such as 2-1 look like dates, but keep coming up."""
        if self.strays.sum() <= len(self.known) and not self._may_be_dates_as_numbers():
            return False
        different, count = len(self.names), self.names.total()
        short = sum(n for shape, n in self.shapes.items() if re.fullmatch("11?[-/]11?", shape))
        least = 0.9 * count if short > count / 2 else 0
        return different > least and are_dates([*self.names][:: 1 + different // 40])

    def _may_be_odd_dates(self) -> bool:
        """They cannot be parsed, but are no identifier either: a sequence must ask about them."""
        if len(self.names) < 0.9 * self.names.total() or len(self.names) <= FEW / 2:
            return False
        words = re.sub(r"\d+", " ", next(iter(self.names)))  # A cell such as Week 5 says so itself.
        is_named = any(means(name, "date", *CLOCK_NAMES) for name in (self.name, words))
        sign = r"\d" if is_named else r"\b(19|20)\d\d\b"
        return all(re.search(sign, text) for text in self.names)

    def _holds_grades(self) -> bool:
        """A few names that only look like numbers, such as 4- and 5+, or 1a and 2a."""
        unit = self.notation.unit
        tail = re.escape(unit) if len(unit) == 1 and unit.isalpha() else "[-−+]"
        shapes = [shape for shape in self.shapes if not is_gap(shape)]
        if not all(re.fullmatch(rf"11?{tail}?", s) for s in shapes) or {*shapes} <= {"1", "11"}:
            return False
        return len(self.names) <= min(FEW if unit else 3 * FEW, len(self.rows) / 2) and (
            np.nanmax(np.abs(self.numbers)) <= 12
        )

    def number_notes(self) -> list[str]:
        """What was assumed in reading it as numbers."""
        notes, (mark, unit) = [], self.notation
        if unit == SOME_CURRENCY:
            notes.append(f"The sign in front was left off the numbers in {self.name!r}.")
        elif unit and not SIGN.fullmatch(unit):
            notes.append(f"The unit {unit!r} was left off the numbers in {self.name!r}.")
        if self.is_guessed and (text := next(filter(is_unclear, self.texts), None)):
            value, other = (written(spelled(text, m)) for m in (mark, "." if mark == "," else ","))
            notes.append(f"In {self.name!r}, {text!r} was read as {value}, not as {other}.")
        if len(strays := np.flatnonzero(self.strays)):
            places = [f"{self.texts[i]!r:.30} in row {self.rows[i] + 1}" for i in strays[:3]]
            found = listed([*places, *strays[3:]], 3)
            notes.append(f"Not a number, so counted as missing in {self.name!r}: {found}.")
        return notes


def column_of(name: str, texts: list[str], declared: Collection[str] = ()) -> Column:
    """For cells that come from no sheet."""
    return _counted(name, np.arange(len(texts)), [joined(texts)], declared)


def counted_columns(layout: Layout, watcher: Watcher = unwatched) -> list[Column]:
    """With their cells counted, but their notations not yet decided."""
    height, blocks = max(CELLS_AT_ONCE // len(layout.names), 500), []
    for at in range(0, len(layout.rows), height):
        blocks.append([joined(cells.tolist()) for cells in layout.cells[at : at + height].T])
        watcher(at / len(layout.rows) / 2)
    columns = []
    for k, name in enumerate(layout.names):
        pieces = [block[k] for block in blocks]
        columns.append(_counted(name, layout.rows, pieces, layout.sheet.declared.get(name, ())))
        watcher((1 + k / len(layout.names)) / 2)
    return columns


def _counted(name: str, rows: Integers, pieces: Sequence[str], declared: Collection[str]) -> Column:
    shapes = Counter(shape_of(pieces[0]).split("\n"))
    fraction = next((shape for shape in shapes if CLEAR_FRACTION.fullmatch(shape)), None)
    for piece in map(shape_of, pieces[1:]):
        if fraction and FRACTIONS.fullmatch(piece + "\n"):  # More of them tell nothing new.
            shapes[fraction] += piece.count("\n") + 1
        else:
            shapes.update(piece.split("\n"))
    return Column(name, rows, tuple(pieces), shapes, declared)


def shape_of(text: str) -> str:
    """A zero before a mark is kept, since 0,125 cannot be in thousands."""
    for mark in MARKS:
        if mark in text:
            text = text.replace(f"0{mark}", f"\0{mark}")
    return with_powers(text).translate(TO_SHAPE)
