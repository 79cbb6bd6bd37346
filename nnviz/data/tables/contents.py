"""What is in one column of a table, read as numbers and as names."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnviz.data.numbers import (
    MARKS,
    Mark,
    Meanings,
    all_plain,
    decimal_mark,
    either,
    is_gap,
    is_unclear,
    spelled,
    without_unit,
    written,
)
from nnviz.data.tables.layout import Layout
from nnviz.data.tables.sheets import CELLS_AT_ONCE, Watcher
from nnviz.engine.arrays import Array, Mask
from nnviz.problems import listed

SAMPLE = 100
MAY_BE_NAMES = {"na", "-"}  # North America, or the opposite of +.


@dataclass(frozen=True, eq=False)
class Content:
    layout: Layout
    column: int
    numbers: Array  # NaN for a cell that has none.
    gaps: Mask
    marks: Meanings
    assumed: tuple[str, ...]  # In reading the numbers.

    @property
    def name(self) -> str:
        return self.layout.names[self.column]

    @property
    def strays(self) -> Mask:
        """Cells with something in them that is not a number."""
        return np.isnan(self.numbers) & ~self.gaps

    @property
    def varies(self) -> bool:
        if self.strays.any() or self.gaps.all():
            return len(self.names) > 1
        return bool(np.nanmin(self.numbers) < np.nanmax(self.numbers))

    @cached_property
    def texts(self) -> list[str]:
        return [
            text
            for rows in _pieces(self.layout)
            for text in self.layout.texts(self.column, rows).tolist()
        ]

    @cached_property
    def names(self) -> Counter[str]:
        """How often each name comes up."""
        counts = Counter(self.texts)
        for text in [text for text in counts if is_gap(text)]:
            if text.lower() not in MAY_BE_NAMES or counts[text] < 0.15 * len(self.texts):
                del counts[text]
        return counts

    def number_notes(self) -> list[str]:
        strays = np.flatnonzero(self.strays)
        places = [
            f"{self.layout.cell(i, self.column)!r:.30} in row {self.layout.rows[i] + 1}"
            for i in strays[:3]
        ]
        found = listed([*places, *strays[3:]], 3)
        stray = f"Not a number, so counted as missing in {self.name!r}: {found}."
        return [*self.assumed, *[stray] * bool(places)]


def contents_of(
    layout: Layout, mark: Mark | None, watcher: Watcher, known: Mapping[int, Meanings] = {}
) -> tuple[Content, ...]:
    """Unless a decimal `mark` is given, each column shows its own, or else follows the rest.

    Failing that, it follows what its marks are `known` to have meant in training.
    """
    some = np.unique(np.linspace(0, len(layout.rows) - 1, SAMPLE).astype(np.int64))
    samples, marks = [], []
    for k in range(len(layout.columns)):
        samples.append(layout.texts(k, some).tolist())
        marks.append(decimal_mark(without_unit(text)[0] for text in set(samples[k])))
        watcher(0)
    lead = marks.count(",") - marks.count(".")
    contents = []
    for k, sample in enumerate(samples):
        own = (
            mark
            or marks[k]
            or _guessed_mark(layout.sheet.separator, lead, sample, known.get(k, {}))
        )
        unit = _unit(sample)
        parts = []
        for rows in _pieces(layout):
            parts.append(_numbers(layout, k, rows, own, unit))
            watcher((k + rows.start / len(layout.rows)) / len(samples))
        numbers, gaps = map(np.concatenate, zip(*parts, strict=True))
        numbers[np.abs(numbers) >= 1e100] = np.nan
        notes = [f"The unit {unit!r} was left off the numbers in {layout.names[k]!r}."] * bool(unit)
        if not (mark or marks[k]):
            notes += _doubts(layout, k, sample, own)
        contents.append(Content(layout, k, numbers, gaps, _meanings(sample, own), tuple(notes)))
    return tuple(contents)


def _guessed_mark(separator: str | None, lead: int, sample: list[str], known: Meanings) -> Mark:
    """For a column that does not show it. `lead` more of the others have commas than points."""
    if separator is None:  # A workbook's numbers have no spelling.
        return "."
    if lead:
        return "," if lead > 0 else "."
    for mark, meaning in known.items():
        if any(mark in text for text in sample):
            return "." if (mark == ".") == (meaning == "decimals") else ","
    # Semicolons are for where commas are decimal ones. But 950 beside 1,250 speaks for thousands.
    return "," if separator == ";" and all("," in text or is_gap(text) for text in sample) else "."


def _meanings(sample: list[str], decimal: Mark) -> Meanings:
    texts = (without_unit(text)[0] for text in set(sample))
    numbers = [text for text in texts if not np.isnan(spelled(text, decimal))]
    used = (mark for mark in MARKS if any(mark in text for text in numbers))
    return {mark: "decimals" if mark == decimal else "thousands" for mark in used}


def _unit(sample: list[str]) -> str:
    """What follows nearly every number. A few names such as 1a and 2a have no unit."""
    units = Counter(without_unit(text)[1] for text in sample if not is_gap(text))
    if len(set(sample)) <= 10 and all(text[:-1].isdecimal() for text in sample if text):
        return ""
    return next((unit for unit, count in units.items() if count > 0.8 * units.total()), "")


def _pieces(layout: Layout) -> list[slice]:
    return [slice(i, i + CELLS_AT_ONCE) for i in range(0, len(layout.rows), CELLS_AT_ONCE)]


def _numbers(layout: Layout, k: int, rows: slice, mark: Mark, unit: str) -> tuple[Array, Mask]:
    texts = layout.texts(k, rows).tolist()
    if (plain := all_plain(texts, mark)) is not None:
        return plain, np.zeros(len(texts), dtype=bool)
    values = {text: spelled(text.removesuffix(unit), mark) for text in set(texts)}
    odd = [text for text, value in values.items() if value != value]
    values |= {text: either(text.removesuffix(unit)) for text in odd}
    numbers = np.array([values[text] for text in texts])
    gaps = set(filter(is_gap, odd))
    return numbers, np.array(
        [text in gaps for text in texts] if gaps else np.zeros(len(texts), bool)
    )


def _doubts(layout: Layout, k: int, sample: list[str], mark: Mark) -> list[str]:
    """A note, if all of a column's marks could part either decimals or thousands."""
    for text in sample:
        is_plain = "," not in text and mark == "." and layout.sheet.separator != ";"
        if not is_plain and is_unclear(text):
            value, other = (written(spelled(text, m)) for m in (mark, "." if mark == "," else ","))
            return [f"In {layout.names[k]!r}, {text!r} was read as {value}, not as {other}."]
    return []
