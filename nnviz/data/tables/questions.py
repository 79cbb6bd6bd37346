"""New rows to ask a network about: a table's, or one that is typed."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nnviz.data.numbers import Meanings, is_gap, is_unclear, number, spelled, written
from nnviz.data.tables.contents import contents_of
from nnviz.data.tables.header import same_name
from nnviz.data.tables.layout import Layout, layout_of
from nnviz.data.tables.making import places
from nnviz.data.tables.reading import likeliest_sheet, reading_of
from nnviz.data.tables.sheets import Sheet, Watcher, unwatched
from nnviz.data.tasks import SequenceTask, Task
from nnviz.engine.arrays import Array
from nnviz.problems import InputError, check_limit, listed


class Questions(NamedTuple):
    rows: Array  # Like the task's own inputs.
    notes: list[str]
    given: Mapping[str, Iterable[Any]]  # The columns that they came in, to show beside the answers.


def typed_line(task: Task, row: Array) -> str:
    """The reverse of `typed_questions`, for one row."""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(
        names[int(value)] if names and not np.isnan(value) else written(value)
        for value, names in zip(row, task.features.categories, strict=True)
    )
    return line.getvalue()


def typed_questions(task: Task, lines: Sequence[str]) -> Questions:
    """From lines with a value for each of the task's columns."""
    rows = [_cells(task, " ".join(line.split())) for line in lines]
    given = dict(zip(task.columns, zip(*rows, strict=True), strict=True))
    notes: list[str] = []
    columns = [
        _categories(task, k, cells, notes)
        if task.features.categories[k]
        else np.array([_typed_number(cell, _marks(task, k)) for cell in cells])
        for k, cells in enumerate(given.values())
    ]
    return _questions(task, np.column_stack(columns), notes, given)


def _cells(task: Task, line: str) -> list[str]:
    """With semicolons between the values, or after the only one, commas are decimal ones."""
    try:
        readings = [
            next(csv.reader([line.removesuffix(";")], delimiter=separator, skipinitialspace=True))
            for separator in (";," if ";" in line else ",")
        ]
    except csv.Error:
        raise InputError("That is too long for one input. Put commas between them.") from None
    for cells in readings:
        if len(cells) == len(task.columns):
            return [cell.strip() for cell in cells]
    raise InputError(
        f"The network takes {len(task.columns)} input{'s' * (len(task.columns) > 1)}, "
        f"but got {len(readings[0])}. Give {listed(task.columns)}. "
        "To write decimal commas, put a semicolon after each value."
    )


def _marks(task: Task, k: int) -> Meanings:
    """What points and commas meant in the column that input k was read from."""
    names = task.target_names if isinstance(task, SequenceTask) else task.columns[k : k + 1]
    return task.marks.get(names[0], {}) if names else {}


def _typed_number(text: str, known: Meanings) -> float:
    if known.get(".") == "thousands" and "." in text and is_unclear(text):
        raise InputError(
            f"In the training table, {text!r} would be {written(spelled(text, ','))}. "
            "Type that, or for a fraction add a 0."
        )
    return np.nan if is_gap(text) else number(text)


def table_questions(
    task: Task, sheets: tuple[Sheet, ...], watcher: Watcher = unwatched
) -> Questions:
    """Columns are matched by name. A column of a sequence's values is asked window by window."""
    # Of the two ways to read a line such as 1,5 the task says which is meant.
    fitting = [s for s in sheets if s.cells.shape[1] >= len(task.columns)] or sheets
    sheet = fitting[likeliest_sheet(tuple(fitting))]
    layout = layout_of(sheet, known=task.columns)
    has_windows = len(layout.rows) == 1 or {*task.columns} <= {*layout.names}
    if isinstance(task, SequenceTask) and not has_windows:
        reading = reading_of(
            sheets, watcher, known=dict.fromkeys(range(sheet.cells.shape[1]), _marks(task, 0))
        )
        if reading.kind == "sequence":
            return _windows(task, reading.task)
    layout.check_even()
    notes = list(layout.notes)
    if sheet.separator is None and len(sheets) > 1:
        notes.append(f"Of {len(sheets)} sheets, {sheet.name!r} was read.")
    found = _matched(task, layout, notes)
    contents = contents_of(
        layout, None, watcher, {place: _marks(task, k) for k, place in enumerate(found)}
    )
    given: dict[str, Iterable[Any]] = {c.name: layout.texts(c.column) for c in contents}
    columns = []
    for k, content in enumerate(contents[place] for place in found):
        if task.features.categories[k]:
            columns.append(_categories(task, k, content.texts, notes))
        elif content.strays.all():
            raise InputError(f"{content.name!r} should hold numbers, not {content.texts[0]!r:.40}.")
        else:
            columns.append(content.numbers)
            given[content.name] = content.numbers  # As they were understood.
            notes += content.number_notes()
    return _questions(task, np.column_stack(columns), notes, given)


def _matched(task: Task, layout: Layout, notes: list[str]) -> list[int]:
    """Where each of the task's columns is in the table."""
    place = {same_name(name): k for k, name in enumerate(layout.names)}
    place |= {name: k for k, name in enumerate(layout.names)}
    found = [place.get(name, place.get(same_name(name), -1)) for name in task.columns]
    if min(found) >= 0:
        return found
    is_unnamed = all(name.startswith("column ") for name in task.input_names)
    is_by_place = not layout.has_header or (is_unnamed and max(found) < 0)
    if is_by_place and len(layout.names) - len(found) in (0, len(task.target_names) or 1):
        notes.append("There are no names to match, so the columns were taken in order.")
        return list(range(len(found)))
    missing = [repr(name) for name, k in zip(task.columns, found, strict=True) if k < 0]
    present = [repr(name) for name in layout.names]
    raise InputError(f"The network needs {listed(missing)}, but the table has {listed(present)}.")


def _categories(task: Task, k: int, texts: Sequence[str], notes: list[str]) -> Array:
    """Another letter case will do, where it can mean only one of them."""
    known = task.features.categories[k]
    forms = Counter(map(same_name, known))
    only = {same_name(name): name for name in known if forms[same_name(name)] == 1}
    meant = {text: only.get(same_name(text), text) for text in {*texts} - {*known}}
    if unseen := sorted(
        repr(text) for text in meant.values() if not (text in known or is_gap(text))
    ):
        notes.append(
            f"Never seen in training, so counted as missing in {task.columns[k]!r}: "
            f"{listed(unseen)}. It knows {listed([*map(repr, known)])}."
        )
    return places([meant.get(text, text) for text in texts], known)


def _windows(task: SequenceTask, given: Task) -> Questions:
    assert isinstance(given, SequenceTask)
    if len(given.values) < task.window:
        raise InputError(f"The network needs {task.window} values, but got {len(given.values)}.")
    rows = sliding_window_view(given.values, task.window)
    note = f"Each answer is the value after a window of {task.window}; the last is the forecast."
    return _questions(
        task, rows, [*given.notes, note], dict(zip(task.columns, rows.T, strict=True))
    )


def _questions(
    task: Task, rows: Array, notes: list[str], given: Mapping[str, Iterable[Any]]
) -> Questions:
    check_limit(len(rows) * len(task.features.names), "table cells")
    if gaps := int(np.isnan(rows).sum()):
        if isinstance(task, SequenceTask):
            raise InputError("A window of a sequence cannot have a missing value.")
        notes.append(f"Missing inputs, {gaps:,} in all, were filled in from the training rows.")
    return Questions(rows, notes, given)
