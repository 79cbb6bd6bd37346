"""The versions of a table as a file holds them: the table once, and then how each one differs."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from pydantic import Field

from nnviz.data.dataset import Dataset, RowChange, prepare
from nnviz.data.difference import Difference
from nnviz.data.pretrained.task import PretrainedTask
from nnviz.data.scaling import Coding
from nnviz.data.split import TEST, TRAINING, VALIDATION
from nnviz.data.tasks import KINDS, Task
from nnviz.engine.arrays import Array, Integers
from nnviz.experiment.saved_source import is_short, with_source
from nnviz.problems import InputError
from nnviz.schema import Bulk, Schema, plain_errors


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
        if not is_short(entry.get("source")):
            return schema.model_validate(entry)
        task = schema.model_validate(entry | {"source": None, "source_rows": None})
        return with_source(task, entry["source"], entry.get("source_rows"))


def misfit(part: str) -> InputError:
    return InputError(f"What was saved as its {part} does not fit the rest of the file.")


def require(holds: bool, part: str) -> None:
    if not holds:
        raise misfit(part)


def places_of(numbers: Array, count: int) -> Integers:
    require(numbers.ndim == 1 and bool(((numbers >= 0) & (numbers < count)).all()), "positions")
    return numbers.astype(np.int64)
