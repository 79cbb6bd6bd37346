"""The table that a task came from, as it was written, with the edits made to the task since."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.dtypes import StringDType

from nnviz.data import task_cells
from nnviz.data.labels import caseless
from nnviz.data.numbers import is_gap
from nnviz.data.source import NO_ROW
from nnviz.data.tables.columns import column_of
from nnviz.data.tables.notations import columns_of
from nnviz.data.tables.reading import Reading
from nnviz.data.tables.table import Use
from nnviz.data.tasks import SequenceTask, Task
from nnviz.engine.arrays import Array, Integers, Mask


class EditedTable(NamedTuple):
    cells: dict[str, list[str]]
    table_rows: Integers  # For each line, its row in the table as read, or NO_ROW if it was added.
    task_rows: Integers  # For each line, its row in the task, or NO_ROW if the task left it out.


def edited_table(task: Task) -> EditedTable | None:
    """None if the task came from no table, or has had all its rows replaced."""
    if task.source is None or task.source_rows is None:
        return None
    written = {name: task.source.cells(name) for name in task.source.columns}
    table_rows, task_rows = _lines(task, task.source_rows.astype(np.int64), task.source.height)
    now_called = {old: new for new, old in task.source_names.items()}
    cells = {
        now_called.get(name, name): [*map([*texts, ""].__getitem__, table_rows.tolist())]
        for name, texts in written.items()
    }
    for k, name in enumerate(task_cells.header(task)):
        texts = cells.setdefault(name, [""] * len(task_rows))
        for line in np.flatnonzero(differs(task, k, texts, task_rows) & (task_rows >= 0)):
            texts[line] = task_cells.cell(task, task_rows[line], k, task.notation(name).mark)
    return EditedTable(cells, table_rows, task_rows)


def _lines(task: Task, rows: Integers, height: int) -> tuple[Integers, Integers]:
    """In the table's order, and then the added rows. A hole in a sequence is no line."""
    own = np.flatnonzero(rows >= 0) if isinstance(task, SequenceTask) else np.arange(len(rows))
    left_out = np.setdiff1d(np.arange(height), rows)
    table_rows = np.append(rows[own], left_out)
    task_rows = np.pad(own, (0, len(left_out)), constant_values=NO_ROW)
    order = np.argsort(np.where(table_rows < 0, height, table_rows), kind="stable")
    return table_rows[order], task_rows[order]


def differs(task: Task, k: int, texts: list[str], task_rows: Integers) -> Mask:
    """For each of some cells of column k: does its row of the task have another value now?"""
    if task_cells.holds_names(task, k):
        now = (task_cells.cell(task, row, k) for row in task_rows.tolist())
        pairs = zip(texts, now, strict=True)
        return np.array(
            [
                old != new and (caseless(old) != caseless(new) if new else not is_gap(old))
                for old, new in pairs
            ]
        )
    read, numbers = numbers_of(task, k, texts), task_cells.numbers_in(task, k)[task_rows]
    return np.asarray((read != numbers) & ~(np.isnan(read) & np.isnan(numbers)))


def numbers_of(task: Task, k: int, texts: list[str]) -> Array:
    """Cells of the task's column k, read in the way that it was."""
    name = task_cells.header(task)[k]
    return replace(column_of(name, texts), notation=task.notation(name)).numbers


def with_edits(reading: Reading, task: Task) -> Reading:
    """The reading with its cells as `task` has them, so that a correction to it keeps them."""
    if reading.problem or task_cells.has_same_cells(task, reading.task):
        return reading
    if (table := edited_table(task)) is None or task.source is not reading.task.source:
        return reading
    assert reading.task.source_rows is not None
    is_removed = (table.task_rows < 0) & np.isin(table.table_rows, reading.task.source_rows)
    cells = np.array([*table.cells.values()], StringDType()).T[~is_removed]
    rows = reading.layout.rows[table.table_rows[~is_removed]]
    layout = replace(
        reading.layout, names=tuple(table.cells), cells=cells, rows=rows, is_edited=True
    )
    uses = [*reading.uses, *[Use("input", "number")] * (len(table.cells) - len(reading.uses))]
    for k, name in enumerate(layout.names):
        if name in task.target_names:
            uses[k] = uses[k]._replace(role="target")
        elif name not in task.columns and uses[k].role in ("input", "target"):
            uses[k] = uses[k]._replace(role="ignored")
    columns = columns_of(layout, reading.choices.decimal)
    return replace(reading, layout=layout, columns=columns, uses=tuple(uses))
