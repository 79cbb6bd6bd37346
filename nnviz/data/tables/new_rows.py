"""New rows to ask a network about: a table's, or one that is typed.

They are read as the training table was, by what the task has kept of it.
"""

import csv
import io
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nnviz.data import grid
from nnviz.data.autoregression import filled
from nnviz.data.notation import check_unit
from nnviz.data.numbers import is_gap
from nnviz.data.source import Dialect
from nnviz.data.tables.cells import Sheet, Watcher, unwatched
from nnviz.data.tables.columns import Column, columns_of, dialect_of
from nnviz.data.tables.layout import Layout, layout_of, likeliest_sheet
from nnviz.data.tables.reading import Choices, Origin, Reading, reading_of
from nnviz.data.tables.table_task import places, sequence_fields
from nnviz.data.tables.words import same_name
from nnviz.data.tasks import SequenceTask, Task
from nnviz.engine.arrays import Array, Integers
from nnviz.problems import InputError, check_limit, listed


class NewRows(NamedTuple):
    rows: Array  # Like the task's own inputs.
    notes: list[str]
    cells: Mapping[str, Sequence[str]]  # All the columns that they came in, as written.
    dialect: Dialect
    lines: Integers | None = None  # If not every line of those has an answer: those that do.


def typed_line(task: Task, row: Array) -> str:
    """The reverse of `typed_rows`, for one row."""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(
        grid.text_of(task, k, value) for k, value in enumerate(row.tolist())
    )
    return line.getvalue()


def typed_rows(task: Task, lines: Sequence[str]) -> NewRows:
    """From lines with a value for each of the task's columns."""
    rows = [_cells(task, " ".join(line.split())) for line in lines]
    cells = dict(zip(task.columns, zip(*rows, strict=True), strict=True))
    notes: list[str] = []
    columns = [
        category_places(task, k, texts, notes)
        if task.features.categories[k]
        else np.array([grid.typed(task, k, text) for text in texts])
        for k, texts in enumerate(cells.values())
    ]
    return checked(task, NewRows(np.column_stack(columns), notes, cells, task.dialect))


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
    inputs = "1 input" if len(task.columns) == 1 else f"{len(task.columns)} inputs"
    raise InputError(
        f"The network takes {inputs}, but got {len(readings[0])}. Give {listed(task.columns)}. "
        "To write decimal commas, put a semicolon after each value."
    )


def table_rows(
    task: Task,
    sheets: tuple[Sheet, ...],
    watcher: Watcher = unwatched,
    choices: Choices = Choices(),
) -> NewRows:
    """Columns are matched by name. A column of a sequence's values is asked window by window."""
    # Of the two ways to read a line such as 1,5 the task says which is meant.
    fitting = tuple(s for s in sheets if s.cells.shape[1] >= len(task.columns)) or sheets
    sheet = fitting[likeliest_sheet(fitting)]
    layout = layout_of(sheet, known=task.columns)
    has_windows = len(layout.rows) == 1 or {*task.columns} <= {*layout.names}
    if isinstance(task, SequenceTask) and not has_windows:
        if {*map(same_name, task.target_names)} & {*map(same_name, layout.names)}:
            choices = choices._replace(targets=task.target_names, kind="sequence")
        reading = reading_of(Origin(sheets), choices, watcher)
        if reading.kind == "sequence":
            return _windows(task, reading)
    layout.check_even()
    notes = list(layout.notes)
    found = matched(task, layout, notes)
    marks = {place: task.marks.get(grid.name_of(task, k), {}) for k, place in enumerate(found)}
    columns = columns_of(layout, choices.decimal, watcher, marks)
    rows = inputs_from(task, [columns[place] for place in found], notes)
    cells = {column.name: column.texts for column in columns}
    return checked(task, NewRows(rows, notes, cells, dialect_of(sheet, columns)))


def inputs_from(task: Task, columns: Sequence[Column], notes: list[str]) -> Array:
    """Rows × inputs, from a column for each of the task's own."""
    inputs = [
        category_places(task, k, column.texts, notes)
        if task.features.categories[k]
        else _as_trained(task, k, column, notes).numbers
        for k, column in enumerate(columns)
    ]
    return np.column_stack(inputs)


def matched(task: Task, layout: Layout, notes: list[str]) -> list[int]:
    """Where each of the task's columns is in the table."""
    place = {same_name(name): k for k, name in enumerate(layout.names)}
    place |= {name: k for k, name in enumerate(layout.names)}
    found = [place.get(name, place.get(same_name(name), -1)) for name in task.columns]
    is_unnamed = all(name.startswith("column ") for name in task.input_names)
    is_by_place = not layout.has_header or (is_unnamed and max(found) < 0)
    if min(found) >= 0:
        return found
    if is_by_place:
        in_order = "There are no names to match, so the columns were taken in order."
        trained = [*task.source.columns] if task.source else []
        if len(trained) == len(layout.names) and {*task.columns} <= {*trained}:
            notes.append(in_order)
            return [trained.index(name) for name in task.columns]
        if len(layout.names) - len(found) in (0, len(task.target_names) or 1):
            notes.append(in_order)
            return list(range(len(found)))
    missing = [repr(name) for name, k in zip(task.columns, found, strict=True) if k < 0]
    present = [repr(name) for name in layout.names]
    raise InputError(f"The network needs {listed(missing)}, but the table has {listed(present)}.")


def _as_trained(task: Task, k: int, column: Column, notes: list[str]) -> Column:
    """A column of numbers, in the unit that input k had in training."""
    name = grid.name_of(task, k)
    trained = task.notation(name)
    for text in column.odd_cells(lambda unit: not trained.allows(unit)):
        check_unit(text, name, trained)
    notation = column.notation._replace(unit=trained.unit or column.notation.unit)
    if trained.unit:
        column = replace(column, notation=notation, trained=grid.numbers_in(task, k))
    if column.strays.all() and not column.figures:
        raise InputError(f"{column.name!r} should hold numbers, not {column.texts[0]!r:.40}.")
    notes += column.number_notes()
    return column


def category_places(task: Task, k: int, texts: Sequence[str], notes: list[str]) -> Array:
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


def _windows(task: SequenceTask, reading: Reading) -> NewRows:
    """Each answer stands beside the last value of its window."""
    reading.layout.check_even()
    [place], notes = reading.places("target"), list(reading.layout.notes)
    marks = {place: task.marks.get(grid.name_of(task, 0), {})}
    columns = columns_of(reading.layout, reading.choices.decimal, known=marks)
    target = _as_trained(task, 0, columns[place], notes)
    clocks = [columns[k] for k in reading.places("time")]
    fields, lines = sequence_fields((target, "number"), clocks, reading.choices.dates, True, notes)
    notes.append(
        f"Each answer is the value after a window of {task.window}; the last is the forecast."
    )
    rows = windows_of(task, fields["values"])
    cells = {column.name: column.texts for column in columns}
    dialect = dialect_of(reading.layout.sheet, columns)
    return checked(task, NewRows(rows, notes, cells, dialect, lines[task.window - 1 :]))


def windows_of(task: SequenceTask, values: Array) -> Array:
    """Windows × the task's window, with an estimate in each hole."""
    if len(values) < task.window:
        raise InputError(f"The network needs {task.window} values, but got {len(values)}.")
    return sliding_window_view(filled(values, len(values)), task.window)


def checked(task: Task, new: NewRows) -> NewRows:
    check_limit(len(new.rows) * len(task.features.names), "table cells")
    if gaps := int(np.isnan(new.rows).sum()):
        if isinstance(task, SequenceTask):
            raise InputError("A window of a sequence cannot have a missing value.")
        new.notes.append(f"Missing inputs, {gaps:,} in all, were filled in from the training rows.")
    return new
