"""The numbers in new rows. Each cell is read by itself and by the training table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nnviz.data import task_cells
from nnviz.data.notation import check_unit, size_of, without_unit
from nnviz.data.numbers import MARKS, TO_ASCII, Mark, is_unclear, spelled, written
from nnviz.data.tables.cells import Sheet
from nnviz.data.tables.columns import Column, column_of, shape_of
from nnviz.data.tasks import Task
from nnviz.problems import InputError


class Writing(NamedTuple):
    """What is known of new rows before any of them is read."""

    separator: str | None = ""  # None in a workbook, whose own numbers have points.
    decimal: Mark | None = None  # If the user has said.


def as_trained(task: Task, k: int, column: Column, notes: list[str], writing: Writing) -> Column:
    """A column of numbers, with the marks and the unit that input k had in training."""
    name = task_cells.name_of(task, k)
    trained = task.notation(name)
    for shape in {unit: shape for shape, (_, unit) in column.figures.items() if unit}.values():
        text = next(text for text in column.texts if shape_of(text) == shape)
        check_unit(text, name, trained, task_cells.numbers_in(task, k))
    decimals = {mark: _decimal_for(mark, task, name, writing) for mark in MARKS}
    others: dict[str, Mark | None] = {m: d for m, d in decimals.items() if d != trained.mark}
    if others:
        column = _rewritten(task, k, column, others, notes)
    column = replace(column, notation=trained, is_guessed=False, is_new=True)
    if column.strays.all() and not column.figures and len(column.names) > 2:  # Another column.
        raise InputError(f"{column.name!r} should hold numbers, not {column.texts[0]!r:.40}.")
    notes += column.number_notes()
    return column


def _decimal_for(mark: Mark, task: Task, name: str, writing: Writing) -> Mark | None:
    """The decimal mark under which to read a cell such as 1.250 with this mark, if it is known."""
    is_program = writing.separator is None and mark == "."
    if writing.decimal:
        return "." if is_program else writing.decimal
    if meaning := task.marks.get(name, {}).get(mark):
        return None if is_program and meaning == "thousands" else task.notation(name).mark
    if writing.separator == ";":  # Semicolons are for where commas are decimal ones.
        return task.dialect.decimal if task.dialect.separator == ";" else None
    return "." if mark == "." else None


def _rewritten(
    task: Task, k: int, column: Column, decimals: Mapping[str, Mark | None], notes: list[str]
) -> Column:
    """With its cells such as 1.250, which have one of these marks, put as training had them."""
    pattern, clear = re.compile(rf"([{''.join(decimals)}])\d{{3}}(?!\d)"), dict[str, str]()
    if not any(pattern.search(piece.translate(TO_ASCII)) for piece in column.pieces):
        return column
    name = task_cells.name_of(task, k)
    sizes = np.abs(task_cells.numbers_in(task, k)) * (100 if task.units.get(name) == "%" else 1)
    usual, sizes = size_of(sizes), sizes[sizes > 0]
    for text in dict.fromkeys(column.texts):
        plain = text.translate(TO_ASCII)
        if (found := pattern.search(plain)) and is_unclear(
            digits := without_unit(plain)[0].rstrip("%")
        ):
            mark, readings = found[1], sorted((spelled(digits, m) for m in MARKS), key=abs)
            small, large = map(written, readings)
            # The two readings lie a thousand times apart, so one is usually far from the column.
            times = usual / abs(readings[0])
            far = abs(readings[1 if times <= 20 else 0])
            is_possible = (sizes <= far).any() and (sizes >= far).any()
            if decimals[mark] is None and (20 < times < 50 or is_possible):
                raise InputError(
                    f"{text!r} in {name!r} could be {small} or {large}, and the training "
                    "table does not settle it. Give --decimal, or write it in another way."
                )
            is_small = decimals[mark] == mark if decimals[mark] else times <= 20
            if not clear:
                meant, other = (small, large) if is_small else (large, small)
                notes.append(f"In {name!r}, {text!r} was read as {meant}, not as {other}.")
            clear[text] = plain.replace(mark, task.notation(name).mark if is_small else "", 1)
    texts = [clear.get(text, text) for text in column.texts]
    return replace(column_of(column.name, texts), rows=column.rows)


def check_percentages(task: Task, columns: Sequence[Column], sheet: Sheet) -> None:
    """A workbook holds 0.5 both for a cell that shows 0.5 and for one that shows 50%."""
    for k, column in enumerate(columns if sheet.hides_percent else ()):
        if task.units.get(task_cells.name_of(task, k)) == "%":
            largest = 5 * np.nanmax(np.abs(task_cells.numbers_in(task, k)), initial=1)
            for text in column.texts:
                if "%" not in text and 0 < abs(value := spelled(text, ".")) <= largest:
                    raise InputError(
                        f"In this workbook, {text} in {column.name!r} could be {text}% or "
                        f"{100 * value:g}%. Save it as an .xlsx or a CSV file."
                    )
