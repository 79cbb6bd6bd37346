"""Data that a Python program holds, read by the same rules as a table in a file.

Its columns are known, so there is no layout to find. Its numbers are taken as they are.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from nnviz.data.labels import as_labels
from nnviz.data.tables import roles
from nnviz.data.tables.columns import FEW, Column, Type, column_of
from nnviz.data.tables.layout import distinct
from nnviz.data.tables.new_numbers import Writing
from nnviz.data.tables.new_rows import NewRows, matched, rows_in, windows_in
from nnviz.data.tables.notations import with_notations
from nnviz.data.tables.python_data import Cells, array_of, columns_in, index_of, named_columns
from nnviz.data.tables.table import Table, Use, first_uses
from nnviz.data.tables.table_task import Fields
from nnviz.data.tables.timeline import time_unit
from nnviz.data.tables.words import means, places_among
from nnviz.data.tasks import SequenceTask, Task
from nnviz.engine.arrays import Array, Mask
from nnviz.problems import InputError, listed
from nnviz.schema import TOO_LARGE


@dataclass(frozen=True, eq=False, kw_only=True)
class NumberColumn(Column):
    """It came as numbers. They are written as text only if they are used as names."""

    given: Cells
    values: Array

    def _numbers_as_written(self) -> Array:
        return self.values

    @cached_property
    def texts(self) -> list[str]:
        return self.given.texts

    @property
    def gaps(self) -> Mask:
        return np.isnan(self.values)

    @property
    def type(self) -> Type:
        return "category" if self.declared else "number"


def task_fields(
    x: Any,
    y: Any,
    kind: roles.Kind | None = None,
    input_names: Sequence[str] = (),
    group: str | None = None,
) -> Fields:
    """The keys of the task that learns y from x. y may name x's columns, or be left to guess."""
    inputs, shape = columns_in(x)
    is_named = any(cells.name for cells in inputs)
    if y is None or _are_names(y, inputs):
        if y is None and not is_named and len(inputs) > 1 and kind != "diffusion":
            raise InputError("Give y, with the answer for each row of x. A sequence is one list.")
        targets: list[Cells] = []
        chosen = () if y is None else (y,) if isinstance(y, str) else tuple(y)
    else:
        targets = columns_in(y)[0]
        inputs = _without(inputs, targets) or inputs
        _check_lengths(inputs, targets)
        if kind in (None, "classification") and (labels := _one_hot(targets)):
            targets, kind = [labels], "classification"
    if len(input_names) not in (0, len(inputs)):
        raise InputError(f"input_names should have {len(inputs)} names.")
    dates = _dates_in_index(x, is_series=not shape) if is_named or not targets else []
    names = [*([*input_names] or _names(inputs, "x")), *_names(dates, "t"), *_names(targets, "y")]
    given = [*inputs, *dates, *targets]
    columns = _columns(given, names)
    if targets:
        chosen = tuple(column.name for column in columns[-len(targets) :])
        is_numbered = _are_class_numbers(columns[-1])
        likely = "classification" if is_numbered else roles.kind_for(columns[-1], columns[-1].type)
        kind = kind or (likely if len(targets) == 1 else "regression")
    _check_readable(given, names, chosen)
    uses = tuple(
        use._replace(why="neither numbers nor names") if cells.fault else use
        for cells, use in zip(given, first_uses(columns), strict=True)
    )
    table = Table(columns, uses).with_choices(chosen, kind=kind, group=group)
    if kind == "diffusion" and not (chosen or is_named):  # No column of an array is a label.
        table = table.with_targets()
    if table.kind != "sequence" and (targets or not is_named):
        table = _with_chosen_inputs(table, is_named)
    fields = _as_given(table, given, is_named)
    if len(shape) > 1:
        fields["shape"] = shape
    return fields | {"kind": table.kind}


def _one_hot(targets: list[Cells]) -> Cells | None:
    """The labels, if each row has a 1 in the column of its class and 0 in all the others."""
    columns = [numbers for cells in targets if (numbers := cells.numbers) is not None]
    if len(columns) < max(len(targets), 2):
        return None
    flags = np.column_stack(columns)
    if not (np.isin(flags, (0, 1)).all() and (flags.sum(axis=1) == 1).all()):
        return None
    names = [cells.name or str(k) for k, cells in enumerate(targets)]
    return Cells(None, np.array(as_labels(names), object)[flags.argmax(axis=1)])


def _are_class_numbers(y: Column) -> bool:
    """They count from 0 or 1, and none is rare. Of counts or ages, the largest would be."""
    numbers, counts = np.unique(y.known, return_counts=True)
    if len(numbers) <= FEW or numbers[0] not in (0, 1) or (np.diff(numbers) != 1).any():
        return False
    return bool(counts.min() >= max(3, counts.mean() / 4))


def _dates_in_index(x: Any, is_series: bool) -> list[Cells]:
    """As one more column, so that they do what a table's dates do. A Series may have years."""
    for level in (levels := index_of(x)):
        [column] = _columns([level], _names([level], "t"))
        are_years = is_series and len(levels) == 1 and time_unit(column) == "year"
        if column.type == "date" or are_years:
            return [level]
    return []


def _check_readable(given: list[Cells], names: Sequence[str], needed: Sequence[str]) -> None:
    for place in places_among(names, needed):
        if place >= 0 and given[place].fault:
            raise InputError(given[place].fault)


def _as_given(table: Table, given: list[Cells], is_named: bool) -> Fields:
    """Its task's keys, without the names that were made up, and with the labels as they came."""
    fields, rows = table.fields()
    targets = [given[k] for k in table.places("target")]
    if "labels" in fields:  # The table has them as text, but 3 should come back as 3.
        fields["labels"] = [*map(_label, targets[0].values[rows].tolist(), fields["labels"])]
    if not is_named:
        fields.pop("input_names", None)
    if not any(cells.name for cells in targets):
        del fields["target_names"]
    return fields


def autoencoder_fields(x: Any) -> Fields:
    """The keys of the task that learns to give x back. Every column is used, as it is."""
    given, shape = columns_in(x)
    names = _names(given, "x")
    columns = _columns(given, names)
    for name, column in zip(names, columns, strict=True):
        if column.type != "number" or column.gaps.any():
            raise InputError(f"An autoencoder needs a number in every row of {name!r}.")
    fields: Fields = {"inputs": np.column_stack([column.numbers for column in columns])}
    if any(cells.name for cells in given):
        fields["input_names"] = names
    return fields | ({"shape": shape} if len(shape) > 1 else {})


def rows_to_predict(task: Task, x: Any) -> NewRows:
    """One row or many. A sequence's values are asked window by window."""
    given, notes = _asked(task, x), list[str]()
    columns = _columns(given, _names(given, "x"))
    names, is_named = [column.name for column in columns], any(cells.name for cells in given)
    _check_readable(given, names, names if len(given) == 1 else task.columns)
    if isinstance(task, SequenceTask) and (len(given) == 1 or {*task.target_names} & {*names}):
        if len(given) == 1 and columns[0].gaps[[0, -1]].any():
            raise InputError("The first and the last value of a sequence cannot be missing.")
        chosen = task.target_names if len(given) > 1 else names
        if dates := _dates_in_index(x, is_series=len(given) == 1):
            columns = _columns([*given, *dates], [*names, *_names(dates, "t")])
        table = Table(columns, first_uses(columns)).with_choices(chosen, kind="sequence")
        return windows_in(task, table, Writing())._replace(notes=[])
    if is_named and (task.input_names or {*task.columns} <= {*names}):
        columns = tuple(columns[place] for place in matched(task, names, True, notes))
    elif len(given) != len(task.columns):
        raise InputError(
            f"Each row should have a value for {listed(task.columns)}. "
            f"That makes {len(task.columns)}, but x has {len(given)}."
        )
    return rows_in(task, columns, notes, Writing())


def _asked(task: Task, x: Any) -> list[Cells]:
    """The columns of x. A flat list is one row, unless a row needs only one value."""
    is_series = getattr(x, "ndim", None) == 1 and hasattr(x, "keys")
    is_row_of_frame = is_series and all(isinstance(key, str) for key in x.keys())  # noqa: SIM118
    if is_row_of_frame and not isinstance(task, SequenceTask):
        x = dict(x) if len(task.columns) > 1 or task.columns[0] in x else x
    if (columns := named_columns(x)) is not None:
        return columns
    array = array_of([x] if np.isscalar(x) else x)
    is_one_column = array.ndim == 1 and (len(task.columns) == 1 or isinstance(task, SequenceTask))
    is_many = array.ndim > 1 and prod(array.shape[1:]) == len(task.columns)
    is_one_picture = array.size == len(task.columns) and bool(getattr(task, "shape", None))
    if not is_one_column and not is_many and (array.ndim == 1 or is_one_picture):
        array = array[None]
    return columns_in(array)[0]


def _columns(given: list[Cells], titles: Sequence[str]) -> tuple[Column, ...]:
    if not given or not len(given[0].values):
        raise InputError("The data is empty.")
    return with_notations([*map(_column, given, distinct(titles))])


def _column(cells: Cells, name: str) -> Column:
    values, declared = cells.numbers, ["category"] if cells.is_category else []
    if values is None:
        return column_of(name, cells.texts, declared)
    if (is_huge := np.abs(values) >= TOO_LARGE).any():
        raise InputError(f"Row {is_huge.argmax() + 1} has a number beyond ±1e100 in {name!r}.")
    rows, gaps = np.arange(len(values)), int(np.isnan(values).sum())
    shapes = +Counter({"1": len(rows) - gaps, "": gaps})  # Each number counts as plain.
    return NumberColumn(name, rows, ("",), shapes, declared, given=cells, values=values)


def _names(columns: list[Cells], letter: str) -> list[str]:
    if letter == "y" and len(columns) == 1:
        return [columns[0].name or letter]
    return [cells.name or f"{letter}{k}" for k, cells in enumerate(columns, 1)]


def _are_names(y: Any, columns: list[Cells]) -> bool:
    """Does y name the columns to learn, rather than hold the answers?"""
    if isinstance(y, str):
        return True
    is_short = isinstance(y, list | tuple) and columns and 0 < len(y) != len(columns[0].values)
    names = {cells.name for cells in columns}
    return bool(is_short and all(isinstance(name, str) and name in names for name in y))


def _without(inputs: list[Cells], targets: list[Cells]) -> list[Cells]:
    """A DataFrame is often passed whole, with the column that y was taken from."""
    named = {cells.name: cells for cells in targets if cells.name}

    def is_target(cells: Cells) -> bool:
        other = named.get(cells.name or "")
        if other is None or other.values.dtype != cells.values.dtype:
            return False
        return np.array_equal(cells.values, other.values, equal_nan=cells.values.dtype != object)

    return [cells for cells in inputs if not is_target(cells)]


def _check_lengths(inputs: list[Cells], targets: list[Cells]) -> None:
    rows, answers = (len(columns[0].values) if columns else 0 for columns in (inputs, targets))
    if rows != answers:
        raise InputError(f"x has {rows:,} rows, but y has {answers:,}. Give one answer for each.")


def _with_chosen_inputs(table: Table, is_named: bool) -> Table:
    """Whoever gives x and y has chosen the inputs, so a column such as 1, 2, 3 … stays in.

    Columns with no names are known by their places, so none of those can be left out.
    """
    uses = list(table.uses)
    if all(use.why == roles.FREE_TEXT or use.role == "target" for use in uses):
        return table
    for k, (column, use) in enumerate(zip(table.columns, table.uses, strict=True)):
        is_measured = use.type == "number" and not means(column.name, "identifier")
        if use.why and (not is_named or (is_measured and len(column.known))):
            uses[k] = Use("input", "category" if use.type == "date" else use.type)
    return replace(table, uses=tuple(uses))


def _label(cell: Any, text: str) -> Any:
    return cell if isinstance(cell, int | float | np.number | np.bool_) else text
