"""Which decimal mark and which unit each column is written in."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nnviz.data.notation import MULTIPLES, SOME_CURRENCY, Notation, decimal_of, size_of
from nnviz.data.numbers import MARKS, Mark, decimal_mark
from nnviz.data.source import Dialect
from nnviz.data.tables.cells import Watcher, unwatched
from nnviz.data.tables.columns import Column, counted_columns
from nnviz.data.tables.layout import Layout

DIGITS, UNIT = 0, 1  # The two parts of a number in `Column.figures`.
THOUSANDS_ZERO = re.compile(r"\.\d\d0\b")  # A program that wrote 218 would not write 1.150.


def columns_of(
    layout: Layout, decimal: Mark | None = None, watcher: Watcher = unwatched
) -> tuple[Column, ...]:
    return with_notations(counted_columns(layout, watcher), layout.sheet.separator, decimal)


def with_notations(
    columns: Sequence[Column], separator: str | None = None, decimal: Mark | None = None
) -> tuple[Column, ...]:
    """Unless a `decimal` mark is given, each column shows its own, or else follows the rest.

    With no `separator` they are a workbook's or a program's, whose own numbers have points.
    """
    shown = [decimal_mark(_counts(column, DIGITS)) for column in columns]
    lead = shown.count(",") - shown.count(".")
    usual: Mark | None = "." if separator is None or lead < 0 else "," if lead else None
    decided = []
    for k, column in enumerate(columns):
        written = "".join(digits for digits, _ in column.figures.values())
        marks, unit = [mark for mark in MARKS if mark in written], _unit(column)
        sure = (decimal if separator is not None or "," in marks else ".") or shown[k]
        mark = sure or usual or _mark_by_size(column, unit, marks, separator)
        is_plain = mark == "." and "," not in marks and separator != ";"
        is_guessed = bool(marks) and not (sure or is_plain)
        decided.append(replace(column, notation=Notation(mark, unit), is_guessed=is_guessed))
    return tuple(decided)


def dialect_of(separator: str | None, columns: Sequence[Column]) -> Dialect:
    """Where commas are decimal ones, a spreadsheet program expects semicolons between cells."""
    marks = [decimal_of(column.marks) for column in columns if column.type == "number"]
    has_commas = marks.count(",") > marks.count(".")
    if separator == ";":
        return Dialect(separator=";", decimal="," if has_commas or "." not in marks else ".")
    if has_commas and separator != ",":
        return Dialect(separator=";", decimal=",")
    return Dialect()


def _counts(column: Column, part: int) -> Counter[str]:
    """How many of its numbers have each shape of DIGITS, or each UNIT."""
    counts = Counter[str]()
    for shape, parts in column.figures.items():
        counts[parts[part]] += column.shapes[shape]
    return counts


def _mark_by_size(column: Column, unit: str, marks: list[Mark], separator: str | None) -> Mark:
    """950 beside 1.250 speaks for thousands, and 2 beside 1.250 for decimals."""
    if len(marks) != 1 or (separator == "," and not any(map(THOUSANDS_ZERO.search, column.pieces))):
        return "."
    [mark] = marks
    numbers = replace(column, notation=Notation(mark, unit)).numbers
    is_marked = np.array([mark in text for text in column.texts])
    if bare := size_of(numbers[~is_marked]):
        is_decimal = not 30 * size_of(numbers[is_marked]) < bare < 1000
    else:  # Semicolons are for where commas are decimal ones.
        is_decimal = mark == "." or separator == ";"
    return "." if is_decimal == (mark == ".") else ","


def _unit(column: Column) -> str:
    """What most of its numbers are marked with."""
    units = _counts(column, UNIT)
    unit = next((unit for unit, count in units.items() if 2 * count > units.total()), "")
    if unit in MULTIPLES and units[unit] < 0.9 * units.total():
        return ""  # Among 950 and 1.2M, the K of 3.5K is part of the number.
    if unit != SOME_CURRENCY:
        return unit
    signs = {re.sub(r"[\x00-\x7f\s]", "", shape)[:1] for shape in column.figures} - {""}
    return unit if len(signs) == 1 else ""  # Otherwise they are codes, such as А1 and Б2.
