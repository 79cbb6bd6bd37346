"""A large table is in a file once: its `source` leaves out the numbers that its task has."""

from typing import Any

import numpy as np

from nnviz.data import task_cells
from nnviz.data.source import Numbers, Source
from nnviz.data.tasks import Task
from nnviz.engine.arrays import Array
from nnviz.problems import check_limit
from nnviz.schema import LONGEST_LISTED

SAMPLE = 100  # The way to write a column is chosen on so many cells.


def short_entry(task: Task) -> dict[str, Any]:
    """The task as a file holds it. A small table stays whole, for people to read."""
    entry, source = task.model_dump(), task.source
    if source and not task.is_pictures and source.height * len(source.columns) > LONGEST_LISTED:
        for name, values in _own_numbers(task, source.height).items():
            if name in source.columns and (numbers := _as_numbers(source, name, values)):
                entry["source"]["columns"][name] = numbers.model_dump(exclude={"values"})
                entry["source"]["rows"] = source.height
    return entry


def is_short(source: Any) -> bool:
    has_rows = isinstance(source, dict) and isinstance(source.get("rows"), int)
    return has_rows and source["rows"] > 0 and isinstance(source.get("columns"), dict)


def with_source(task: Task, source: dict[str, Any], source_rows: Any) -> Task:
    """The reverse of `short_entry`, for a task that was read without those two keys."""
    keys = {**source}
    height, columns = keys.pop("rows"), keys.pop("columns")
    check_limit((height - 1) * max(len(columns), 1), "table cells")
    blank = Source.of(columns={"": "\n" * (height - 1)})
    task = task.but(source=blank, source_rows=source_rows)  # That checks the rows.
    own, gaps = _own_numbers(task, height), np.full(height, np.nan)
    columns = {
        name: {"values": own.get(name, gaps)} | column if isinstance(column, dict) else column
        for name, column in columns.items()
    }
    return task.but(source=keys | {"columns": columns})


def _own_numbers(task: Task, height: int) -> dict[str, Array]:
    """Each column of numbers, with the name and the rows that it had in the table."""
    if task.source_rows is None or not task.predicts_rows:
        return {}
    is_read, found = task.source_rows >= 0, {}
    rows = task.source_rows[is_read].astype(np.int64)
    for k, name in enumerate(task_cells.header(task)):
        if not task_cells.holds_names(task, k):
            found[task.source_names.get(name, name)] = values = np.full(height, np.nan)
            values[rows] = task_cells.numbers_in(task, k)[is_read]
    return found


def _as_numbers(source: Source, name: str, values: Array) -> Numbers | None:
    """None unless one way of writing these values gives back most of the column's cells."""
    own = source.columns[name]
    if isinstance(own, Numbers) and np.array_equal(own.values, values, equal_nan=True):
        return own
    cells, mark = source.cells(name), source.dialect.decimal

    def odd_rows(form: str, count: int) -> list[int]:
        written = Numbers.of(values=values[:count], form=form).cells(mark)
        return [row for row, text in enumerate(written) if text != cells[row]]

    decimals = min(max(len(cell.partition(mark)[2]) for cell in cells[:SAMPLE]), 20)
    forms = f"%.{decimals}f", "%.15g", "%r", "%.18e"  # The last three: Excel, pandas and NumPy.
    form = min(forms, key=lambda form: len(odd_rows(form, SAMPLE)))
    if len(odd := odd_rows(form, len(cells))) > len(cells) / 4:
        return None
    return Numbers.of(values=values, form=form, odd_rows=odd, odd_cells=[cells[row] for row in odd])
