"""A task as cells of text that can be edited: its inputs, then its answers.

A sequence is one column. Each edit returns a new task, or raises an InputError.
"""

import itertools
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from nnviz.data.labels import Label
from nnviz.data.notation import Notation, typed_number
from nnviz.data.numbers import Mark, is_gap
from nnviz.data.tasks import SequenceTask, TableTask, Task, TextTask
from nnviz.engine.arrays import Array
from nnviz.problems import InputError
from nnviz.schema import read_only

SETTINGS = {"scaling", "split", "test_fraction", "validation_fraction", "split_seed"}
SETTINGS |= {"augment", "extras", "window", "show", "predict"}


def header(task: Task) -> tuple[str, ...]:
    return *task.given_columns, *task.answer_titles


def length(task: Task) -> int:
    return len(numbers_in(task, 0))


def name_of(task: Task, column: int) -> str:
    """Every input of a sequence is a value of its one column."""
    given = task.given_columns
    if column < len(given):
        return given[column]
    return task.answer_titles[column - len(given) if given else 0]


def holds_names(task: Task, column: int) -> bool:
    if column < len(task.given_columns):
        return bool(task.features.categories[column])
    return bool(task.classes)


def numbers_in(task: Task, column: int) -> Array:
    if isinstance(task, SequenceTask):
        return task.values
    if column < len(task.columns):
        return task.inputs[:, column]
    return task.targets[:, column - len(task.columns)]


def cell(task: Task, row: int, column: int, mark: Mark = ".") -> str:
    if task.classes and column == len(task.columns):
        return str(task.classes[task.class_numbers[row]])
    return text_of(task, column, numbers_in(task, column)[row], mark)


def text_of(task: Task, column: int, value: float, mark: Mark = ".") -> str:
    """A value of that column as it would be typed."""
    if holds_names(task, column) and not np.isnan(value):
        return task.features.categories[column][int(value)]
    return Notation(mark, task.units.get(name_of(task, column), "")).write(value)


def typed(task: Task, column: int, text: str) -> float:
    """A number that was typed for that column, in the column's own unit. A gap is NaN."""
    name = name_of(task, column)
    groups_by_points = task.marks.get(name, {}).get(".") == "thousands"
    notation = Notation("," if groups_by_points else ".", task.units.get(name, ""))
    return typed_number(text, name, notation, numbers_in(task, column))


def has_same_cells(one: Task, other: Task) -> bool:
    return one.changes_from(other).keys() <= SETTINGS


def with_cell(task: Task, row: int, column: int, text: str) -> Task:
    """An empty input is a missing one. A new name makes a new category or class."""
    text = text.strip()
    if isinstance(task, SequenceTask):
        return task.but(values=_set(task.values, row, typed(task, column, text)), truth=None)
    if column >= len(task.columns):
        if task.classes:
            labels = [task.classes[number] for number in task.class_numbers]
            return task.but(labels=(*labels[:row], _label(task, text), *labels[row + 1 :]))
        place = row, column - len(task.columns)
        return task.but(targets=_set(task.targets, place, typed(task, column, text)))
    name, categories = task.columns[column], task.categories
    if name in categories and text and (text in categories[name] or not is_gap(text)):
        categories = categories | {name: tuple(dict.fromkeys((*categories[name], text)))}
        value: float = categories[name].index(text)
    else:
        value = typed(task, column, text)
    inputs = _set(task.inputs, (row, column), value)
    return _without_unused_names(task.but(inputs=inputs, categories=categories))


def with_row(task: Task, row: int) -> Task:
    """With a copy of this row below it, to be typed over."""
    return only_rows(task, [*range(row + 1), *range(row, length(task))])


def without_rows(task: Task, rows: Collection[int]) -> Task:
    kept = np.delete(np.arange(length(task)), list(rows)).tolist()
    if not kept:
        raise InputError("At least one row has to stay.")
    return _without_unused_names(only_rows(task, kept))


def _without_unused_names(task: Task) -> Task:
    """A name goes with its last row. As an input or an output, it would be saved and exported."""
    if task.classes and len(task.classes) > len(np.unique(task.class_numbers)) > 1:
        task = task.but(empty_classes=())
    for name, names in task.fields().get("categories", {}).items():
        k = task.columns.index(name)
        cells = task.inputs[:, k]
        if 0 < len(used := np.unique(cells[~np.isnan(cells)])) < len(names):
            places = np.where(np.isnan(cells), np.nan, np.searchsorted(used, cells))
            categories = task.fields()["categories"] | {name: [names[int(n)] for n in used]}
            task = task.but(inputs=_set(task.inputs, np.s_[:, k], places), categories=categories)
    return task


def with_input(task: Task) -> Task:
    """With one more input, of zeros."""
    if not task.given_columns:
        raise InputError(f"A {task.kind} has just one column.")
    _check_has_no_shape(task)
    names = (*task.columns, _unused(task, "x", len(task.columns) + 1))
    inputs = np.pad(task.inputs, [(0, 0), (0, 1)])
    return task.but(inputs=inputs, input_names=names, extras=(), generator=None)


def with_target(task: Task) -> Task:
    """With one more target, of zeros."""
    if task.is_autoencoder:
        raise InputError("An autoencoder's targets are its inputs.")
    if task.gives != "numbers" or not task.given_columns:
        raise InputError("Only a regression can have several targets.")
    names = task.target_names and (*task.target_names, _unused(task, "y", task.outputs + 1))
    targets = np.pad(task.targets, [(0, 0), (0, 1)])
    return task.but(targets=targets, target_names=names, generator=None)


def without_column(task: Task, column: int) -> Task:
    if isinstance(task, TableTask) and column < len(task.columns):
        _check_has_no_shape(task)
        names = _without(task.columns, column)
        return task.but(
            inputs=np.delete(task.inputs, column, axis=1),
            input_names=names,
            categories={name: task.categories[name] for name in names if name in task.categories},
            extras=(),
            generator=None,
        )
    if task.gives != "numbers" or not task.given_columns:
        raise InputError("This column is what the network learns, so it has to stay.")
    column -= len(task.columns)
    targets, names = np.delete(task.targets, column, axis=1), _without(task.target_names, column)
    return task.but(targets=targets, target_names=names, generator=None)


def renamed(task: Task, column: int, name: str) -> Task:
    names = list(header(task))
    old, names[column] = names[column], name.strip()
    if not names[column] or (names[column] != old and names[column] in _taken(task)):
        raise InputError("Each column needs a name of its own.")

    def moved(by_name: Mapping[str, Any]) -> dict[str, Any]:
        return {names[column] if key == old else key: value for key, value in by_name.items()}

    changes = {"marks": moved(task.marks), "units": moved(task.units)}
    if task.source:
        changes["source_names"] = moved({old: old} | task.source_names)
    if not isinstance(task, TableTask):
        return task.but(target_names=names, **changes)
    return task.but(
        **changes,
        input_names=names[: len(task.columns)],
        target_names=names[len(task.columns) :],
        categories=moved(task.categories),
    )


def _check_has_no_shape(task: Task) -> None:
    if task.is_pictures:
        raise InputError(
            "These inputs are the pixels of a picture, so none can be added or removed."
        )
    if task.shape and len(task.shape) == 2:
        raise InputError("These inputs belong to the steps, so none can be added or removed.")


def _label(task: Task, text: str) -> Label:
    if not text:
        raise InputError("Each row needs a class.")
    known = {str(label): label for label in task.classes}
    is_numbered = text.isdecimal() and all(isinstance(label, int) for label in task.classes)
    return known.get(text, int(text) if is_numbered else text)


def only_rows(task: Task, rows: list[int]) -> Task:
    if isinstance(task, SequenceTask):
        window = max(min(task.window, len(rows) - 1), 1)
        places = task.source_rows_for(rows, len(rows))
        return task.but(values=task.values[rows], window=window, truth=None, source_rows=places)
    assert not isinstance(task, TextTask), "A text has no grid."
    answers = task.answers
    return task.with_rows(read_only(task.inputs[rows]), [answers[row] for row in rows], rows)


def _set(array: Any, place: Any, value: float | Array) -> Any:
    array = array.copy()
    array[place] = value
    return read_only(array)


def _without(names: Sequence[str], place: int) -> tuple[str, ...]:
    return *names[:place], *names[place + 1 :]


def _taken(task: Task) -> set[str]:
    """The names of its columns, and of those that its table has besides."""
    in_table = {*task.source.columns} if task.source else set()
    return (in_table - {*task.source_names.values()}) | {*task.source_names, *header(task)}


def _unused(task: Task, letter: str, first: int) -> str:
    return next(
        name for n in itertools.count(first) if (name := f"{letter}{n}") not in _taken(task)
    )
