"""What each column is for, and what kind of task the table is, unless the user says otherwise."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from nnviz.data.tables.columns import FEW, Column, Type
from nnviz.data.tables.dates import are_years
from nnviz.data.tables.timeline import clocks_among, tells_time, time_unit
from nnviz.data.tables.words import means, rank
from nnviz.engine.arrays import Array

Role = Literal["input", "target", "time", "group", "ignored"]
Kind = Literal["classification", "regression", "sequence", "diffusion"]

MOST_CATEGORIES = 200
FREE_TEXT = "free text"


def why_useless(column: Column, place: int, others: int) -> str | None:
    """What makes a column of no use to learn from, given how many other columns there are."""
    if "ignored" in column.declared:
        return "as the file says"
    if column.gaps.all():
        return "empty"
    if column.type == "date":
        return "dates"
    if column.type == "number":
        return "an identifier" if others and _numbers_rows(column, place, others) else None
    different, count = len(column.names), column.names.total()
    is_remark = means(column.name, "remark")
    if (different > count / 2 or is_remark) and count < len(column.rows) / 2:
        return "remarks on a few rows"
    if is_remark and others > 1:
        return "remarks"
    if different == count > 4 or different > max(count / 2, 2 * FEW):
        sample = [*column.names][:100]
        return FREE_TEXT if 2 * sum(map(_is_prose, sample)) > len(sample) else "an identifier"
    return "too many different names" if different > MOST_CATEGORIES and others > 1 else None


def _is_prose(text: str) -> bool:
    """A name or an address has capitals. Chinese has no spaces."""
    if len(text.split()) > 2:
        return not text.istitle()
    return len(text) > 6 and text.lower() == text.upper() and text[0].isalpha()


def _numbers_rows(column: Column, place: int, others: int) -> bool:
    """Do its numbers only tell the rows apart?"""
    numbers, is_unnamed = column.known, column.name == f"column {place + 1}"
    if not len(numbers) or not _are_whole(numbers) or column.notation.unit not in ("", "¤"):
        return False
    is_serial = is_unnamed and place == 0 and others > 1 and _are_serial_numbers(column)
    if means(column.name, "identifier") or is_serial or _are_codes(column):
        return len(np.unique(numbers)) > 0.6 * len(numbers)
    # With just one other column, 1, 2, 3 … is what that is plotted against.
    is_index = is_unnamed and column.rows[0] > 0
    may_count = place == 0 and (is_index or (others > 1 and len(numbers) >= 2 * FEW))
    counts_up = may_count and bool((np.diff(column.numbers[~column.gaps]) == 1).all())
    return counts_up and not are_years(numbers)


def _are_codes(column: Column) -> bool:
    """Such as 00417 and 01290, or PC 17599 among plain numbers."""
    if len(column.shapes) == 1 and re.search(r"(?m)^0\d{3,}$", column.pieces[0]):
        return True
    lettered = sum(
        count
        for shape, count in column.shapes.items()
        if re.fullmatch(r"[^\W\d].*1{3}", shape) and shape not in column.figures
    )
    return lettered > 0.05 * len(column.rows)


def _are_serial_numbers(column: Column) -> bool:
    """Amounts of this size are rounded, or differ in length."""
    [(shape, count)] = column.shapes.most_common(1)
    is_round = (column.known % 10 == 0).mean() > 0.5
    return bool(re.fullmatch("1{6,}", shape) and count > 0.6 * len(column.rows) and not is_round)


def target_among(columns: Sequence[Column]) -> Column:
    """The one with a usual name, or else the last that varies and does not just say when."""
    varying = [column for column in columns if column.varies] or columns[-1:]
    for column in varying:
        if means(column.name, "label"):
            return column
    likely = varying
    if any(means(column.name, "year") and are_years(column.known) for column in varying):
        likely = [c for c in varying if time_unit(c) in (None, "step")] or varying
    named = [column for column in likely if means(column.name, "target")]
    if not named or means(likely[-1].name, "result"):
        return likely[-1]
    return min(named, key=lambda column: rank(column.name, "target") or 0)


def kind_for(target: Column, type_: Type) -> Kind:
    if type_ != "number":
        return "classification"
    different = np.unique(target.known)
    is_few = 2 <= len(different) <= min(FEW, len(target.known) / 2) or list(different) == [0, 1]
    return "classification" if is_few and _are_whole(different) else "regression"


def only_say_when(inputs: Sequence[Column], dates: Sequence[Column]) -> bool:
    """If the inputs are nothing but clocks, the table is a sequence."""
    varying = [column for column in inputs if column.varies]
    if not all(map(time_unit, varying)):
        return False
    if not varying:
        return True
    clocks = clocks_among([*dates, *varying])
    steps = [column for column in varying if time_unit(column) == "step"]
    is_measured = any(not tells_time([column]) for column in steps)  # Such as a runner's time.
    return bool(clocks) and not is_measured and tells_time(clocks)


def _are_whole(numbers: Array) -> bool:
    return bool((np.floor(numbers) == numbers).all())
