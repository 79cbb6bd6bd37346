"""New rows to ask a network about: a table's, or one that is typed.

They are read as the training table was, by what the task has kept of it. No row has a say in how
another is read, so a row has the same answer in any company.
"""

import csv
import io
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nnviz.data import task_cells
from nnviz.data.notation import is_number
from nnviz.data.numbers import is_gap
from nnviz.data.sequences.autoregression import filled
from nnviz.data.source import Dialect
from nnviz.data.tables.cells import Sheet, Watcher, unwatched
from nnviz.data.tables.columns import Column
from nnviz.data.tables.dates import Order
from nnviz.data.tables.layout import Layout, layout_of, likeliest_sheet
from nnviz.data.tables.new_numbers import Writing, as_trained, check_percentages
from nnviz.data.tables.notations import columns_of, dialect_of
from nnviz.data.tables.reading import Choices, Origin, reading_of
from nnviz.data.tables.table import Table
from nnviz.data.tables.table_task import sequence_fields
from nnviz.data.tables.words import places_among
from nnviz.data.tasks import SequenceTask, TableTask, Task
from nnviz.engine.arrays import Array, Integers
from nnviz.problems import InputError, check_limit, check_pictures, listed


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
        task_cells.text_of(task, k, value) for k, value in enumerate(row.tolist())
    )
    return line.getvalue()


def typed_rows(task: Task, lines: Sequence[str]) -> NewRows:
    """From lines with a value for each of the task's columns."""
    rows = [_cells(task, " ".join(line.replace("；", ";").split())) for line in lines]
    cells = dict(zip(task.columns, zip(*rows, strict=True), strict=True))
    notes: list[str] = []
    columns = [
        category_places(task, k, texts, notes)
        if task.features.categories[k]
        else np.array([task_cells.typed(task, k, text) for text in texts])
        for k, texts in enumerate(cells.values())
    ]
    return checked(task, np.column_stack(columns), notes)._replace(cells=cells)


def _cells(task: Task, line: str) -> list[str]:
    """With semicolons between the values, or after the only one, commas are decimal ones."""
    try:
        readings = [
            next(csv.reader([line.removesuffix(";")], delimiter=separator, skipinitialspace=True))
            for separator in [*(mark for mark in ";，" if mark in line), ","]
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
    layout = layout_of(sheet, False if _starts_with_values(task, sheet) else None, task.columns)
    writing = Writing(sheet.separator, choices.decimal)
    has_windows = len(layout.rows) == 1 or {*task.columns} <= {*layout.names}
    if isinstance(task, SequenceTask) and not has_windows:
        if max(places_among(layout.names, task.target_names), default=-1) >= 0:
            choices = choices._replace(targets=task.target_names, kind="sequence")
        reading = reading_of(Origin(sheets), choices, watcher)
        if reading.kind == "sequence":
            reading.layout.check_even()
            writing = writing._replace(separator=reading.layout.sheet.separator)
            check_percentages(task, [reading.columns[k] for k in reading.places("target")], sheet)
            new = windows_in(task, reading, writing, choices.dates)
            new.notes.append(
                f"Each answer is the value after a window of {task.window}; "
                "the last is the forecast."
            )
            return _with_cells(new, reading.layout, reading.columns)
    if not choices.decimal:
        _check_one_reading(fitting)
    notes: list[str] = []
    found = matched(task, layout.names, layout.has_header, notes)
    layout.check_even()
    columns = columns_of(layout, choices.decimal, watcher)
    check_percentages(task, inputs := [columns[place] for place in found], sheet)
    return _with_cells(rows_in(task, inputs, notes, writing), layout, columns)


def _starts_with_values(task: Task, sheet: Sheet) -> bool:
    """Then it has no header, however unlike the rest its first row is. pandas names by 0, 1, 2."""
    top, count = sheet.cells[sheet.filled_rows[:10]], len(task.columns)
    if not len(top) or max(places_among(task.columns, top.ravel().tolist())) >= 0:
        return False
    first = top[0, : sheet.lengths[sheet.filled_rows[0]]].tolist()
    if len(first) < count or not all(first) or first[:3] == ["0", "1", "2"]:
        return False
    return all(
        is_gap(cell) or (places_among(names, [cell])[0] >= 0 if names else is_number(cell))
        for cell, names in zip(first, task.features.categories, strict=False)
    )


def _check_one_reading(sheets: Sequence[Sheet]) -> None:
    """With no header, a line such as 1,5 could be an input, or an input and its target."""
    if len(sheets) > 1 and (parted := [sheet for sheet in sheets if sheet.separator]):
        [sheet], rows = parted, parted[0].filled_rows
        if np.ptp(sheet.lengths[rows]) == 0:
            line = str(sheet.separator).join(sheet.cells[rows[-1]].tolist())
            raise InputError(f"{line!r:.40} could be one number or several. Add a row of names.")


def _with_cells(new: NewRows, layout: Layout, columns: Sequence[Column]) -> NewRows:
    return new._replace(
        notes=[*layout.notes, *new.notes],
        cells={column.name: column.texts for column in columns},
        dialect=dialect_of(layout.sheet.separator, columns),
    )


def rows_in(task: Task, columns: Sequence[Column], notes: list[str], writing: Writing) -> NewRows:
    """From a column for each of the task's own."""
    inputs = [
        category_places(task, k, column.texts, notes)
        if task.features.categories[k]
        else as_trained(task, k, column, notes, writing).numbers
        for k, column in enumerate(columns)
    ]
    return checked(task, np.column_stack(inputs), notes)


def matched(task: Task, names: Sequence[str], has_header: bool, notes: list[str]) -> list[int]:
    """Where each of the task's columns is among a table's."""
    found = places_among(names, task.columns)
    is_unnamed = all(name.startswith("column ") for name in task.input_names)
    is_by_place = not has_header or (is_unnamed and max(found) < 0)
    if min(found) >= 0:
        return found
    if is_by_place:
        in_order = "There are no names to match, so the columns were taken in order."
        trained = [*(task.source.headings or task.source.columns)] if task.source else []
        if len(trained) == len(names) and {*task.columns} <= {*trained}:
            notes.append(in_order)
            return [trained.index(name) for name in task.columns]
        if len(names) - len(found) in (0, len(task.target_names) or 1):
            notes.append(in_order)
            return list(range(len(found)))
    missing = [repr(name) for name, k in zip(task.columns, found, strict=True) if k < 0]
    present = [repr(name) for name in names]
    raise InputError(f"The network needs {listed(missing)}, but the table has {listed(present)}.")


def category_places(task: Task, k: int, texts: Sequence[str], notes: list[str]) -> Array:
    """Another letter case will do, where it can mean only one of them."""
    known, different = task.features.categories[k], [*{*texts}]
    found = dict(zip(different, places_among(known, different), strict=True))
    if unseen := sorted(repr(text) for text in different if found[text] < 0 and not is_gap(text)):
        notes.append(
            f"Never seen in training, so counted as missing in {task.columns[k]!r}: "
            f"{listed(unseen)}. It knows {listed([*map(repr, known)])}."
        )
    return np.array([np.nan if found[text] < 0 else float(found[text]) for text in texts])


def windows_in(
    task: SequenceTask, table: Table, writing: Writing, order: Order | None = None
) -> NewRows:
    """Each window has an estimate in each hole, and its answer stands beside its last value."""
    [place], notes = table.places("target"), list[str]()
    target = as_trained(task, 0, table.columns[place], notes, writing)
    fields, lines = sequence_fields((target, "number"), table.clocks, order, True, notes)
    if len(lines) < task.window:
        raise InputError(f"The network needs {task.window} values, but got {len(lines)}.")
    rows = sliding_window_view(filled(fields["values"], len(lines)), task.window)
    return checked(task, rows, notes)._replace(lines=lines[task.window - 1 :])


def checked(task: Task, rows: Array, notes: list[str]) -> NewRows:
    if isinstance(task, TableTask) and task.is_pictures:
        check_pictures(*rows.shape)
        _check_range(task, rows)
    else:
        check_limit(len(rows) * len(task.features.names), "table cells")
    if gaps := int(np.isnan(rows).sum()):
        if isinstance(task, SequenceTask):
            raise InputError("A window of a sequence cannot have a missing value.")
        notes.append(f"Missing inputs, {gaps:,} in all, were filled in from the training rows.")
    return NewRows(rows, notes, {}, task.dialect)


def _check_range(task: TableTask, rows: Array) -> None:
    """A network that knows pixels up to 255 takes those up to 1 for black, and the reverse."""
    usual, brightest = abs(task.style.high), np.maximum(rows.max(axis=1), -rows.min(axis=1))
    is_odd = brightest > 15 * usual
    if usual >= 15 and (is_faint := (brightest > 0) & (brightest <= max(1, usual / 50))).any():
        known = np.maximum(task.inputs.max(axis=1), -task.inputs.min(axis=1))
        is_odd |= is_faint & (brightest < known[known > 0].min())
    if is_odd.any():
        row = int(is_odd.argmax())
        cause = "divided by 255, or normalised" if brightest[row] < usual else "not scaled alike"
        raise InputError(
            f"The pixels of picture {row + 1:,} go up to {brightest[row]:.3g}, but the network "
            f"learned from pixels that go up to {usual:.3g}. It seems that they were {cause}."
        )
