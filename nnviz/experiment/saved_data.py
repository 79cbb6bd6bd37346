"""The versions of a table as a file holds them: the table once, and then how each one differs."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from pydantic import Field

from nnviz.data import task_cells
from nnviz.data.dataset import Dataset, RowChange, prepare
from nnviz.data.difference import Difference
from nnviz.data.pretrained.task import PretrainedTask
from nnviz.data.scaling import Coding
from nnviz.data.source import Numbers, Source
from nnviz.data.split import TEST, TRAINING, VALIDATION
from nnviz.data.tasks import KINDS, Task
from nnviz.engine.arrays import Array, Integers
from nnviz.problems import InputError, check_limit
from nnviz.schema import LONGEST_LISTED, Bulk, Schema, plain_errors

SAMPLE = 100  # The way to write a column is chosen on so many cells.


class SavedData(Schema):
    task: dict[str, Any] | None  # None if it is made from a task that the file has already.
    table: int = Field(0, ge=0)  # That task's place in `Tables.whole`.
    difference: Difference | None = None
    validation_rows: Bulk = Field(default_factory=lambda: np.empty(0))
    test_rows: Bulk
    coding: Coding | None


class Tables:
    """The tasks that have been written or read so far, for later data to refer to."""

    def __init__(
        self,
        first: Task,
        known: Iterable[Dataset] = (),
        written: Callable[[Task], Task] = lambda task: task,
    ) -> None:
        """`written` gives what a file is to hold of a task."""
        self.whole, self._known = [written(first)], list(known)
        self._first, self._written = first, written

    def saved(self, data: Dataset, before: Dataset | None) -> SavedData | RowChange:
        follows = before and data.origin and data.origin[0] is before.token
        if follows and data.origin and data.task is not self._first:
            return data.origin[1]
        if data.task.has_fixed_split:
            return SavedData.of(**self._saved_task(data.task), test_rows=[], coding=None)
        return SavedData.of(
            **self._saved_task(data.task),
            validation_rows=data.validation_rows,
            test_rows=data.test_rows,
            coding=data.coding,
        )

    def _saved_task(self, task: Task) -> dict[str, Any]:
        task = self._written(task)
        for place, base in enumerate(self.whole):
            if task is base:
                return {"task": None, "table": place}
            if difference := Difference.between(base, task):
                return {"task": None, "table": place, "difference": difference}
        self.whole.append(task)
        return {"task": task.model_dump()}

    def dataset(self, saved: SavedData) -> Dataset:
        """Runs that shared a dataset when they were saved share it again."""
        task = self._task(saved)
        if task.has_fixed_split:
            if not (alike := [data for data in self._known if data.task == task]):
                self._known.append(prepare(task, 0))
            return alike[0] if alike else self._known[-1]
        if saved.coding is None:
            raise misfit("scaling")
        parts = np.full(len(task.inputs), TRAINING)
        parts[places_of(saved.validation_rows, len(parts))] = VALIDATION
        parts[places_of(saved.test_rows, len(parts))] = TEST
        for data in self._known:
            if (
                data.coding == saved.coding
                and np.array_equal(data.parts, parts)
                and data.task == task
            ):
                return data
        self._known.append(Dataset(task, parts, saved.coding))
        return self._known[-1]

    def _task(self, saved: SavedData) -> Task:
        if saved.task is not None:
            self.whole.append(task_of(saved.task))
            return self.whole[-1]
        require(saved.table < len(self.whole), "data")
        base = self.whole[saved.table]
        return saved.difference.applied(base) if saved.difference else base


def task_of(entry: dict[str, Any]) -> Task:
    kind = entry.get("kind")
    if not isinstance(kind, str) or kind not in KINDS:
        raise InputError(f"task.kind should be one of {', '.join(KINDS)}, not {kind!r:.40}.")
    schema = PretrainedTask if "pretrained" in entry else KINDS[kind]
    with plain_errors("task"):
        if not _is_short(entry.get("source")):
            return schema.model_validate(entry)
        task = schema.model_validate(entry | {"source": None, "source_rows": None})
        return _with_source(task, entry["source"], entry.get("source_rows"))


def misfit(part: str) -> InputError:
    return InputError(f"What was saved as its {part} does not fit the rest of the file.")


def require(holds: bool, part: str) -> None:
    if not holds:
        raise misfit(part)


def places_of(numbers: Array, count: int) -> Integers:
    require(numbers.ndim == 1 and bool(((numbers >= 0) & (numbers < count)).all()), "positions")
    return numbers.astype(np.int64)


# A large table is in a file once: its `source` leaves out the numbers that its task has.


def short_entry(task: Task) -> dict[str, Any]:
    """The task as a file holds it. A small table stays whole, for people to read."""
    entry, source = task.model_dump(), task.source
    if source and not task.is_pictures and source.height * len(source.columns) > LONGEST_LISTED:
        for name, values in _own_numbers(task, source.height).items():
            if name in source.columns and (numbers := _as_numbers(source, name, values)):
                entry["source"]["columns"][name] = numbers.model_dump(exclude={"values"})
                entry["source"]["rows"] = source.height
    return entry


def _is_short(source: Any) -> bool:
    has_rows = isinstance(source, dict) and isinstance(source.get("rows"), int)
    return has_rows and source["rows"] > 0 and isinstance(source.get("columns"), dict)


def _with_source(task: Task, source: dict[str, Any], source_rows: Any) -> Task:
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
