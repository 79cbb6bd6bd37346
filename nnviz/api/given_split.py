"""What `nnviz.new` is told about the split: each row's group, and the rows of the test."""

import os
from typing import Any

import numpy as np

from nnviz.api.run import new_rows, path_of
from nnviz.data.pictures.near_copies import with_new_test
from nnviz.data.source import Source, joined
from nnviz.data.tables.python_data import columns_in
from nnviz.data.tables.times_and_groups import group_numbers
from nnviz.data.tasks import Task
from nnviz.experiment import labelled
from nnviz.experiment.saved_data import task_of
from nnviz.problems import InputError


def with_split_keys(keys: dict[str, Any], x: Any, group: Any, test: Any) -> dict[str, Any]:
    """A task's keys, with its groups, its near-copies and its test."""
    if group is None and test is None and np.size(keys.get("shape", ())) != 3:
        return keys
    is_given = test is not None and keys.get("split") == "given"
    task = labelled.table_of(task_of(keys | {"split": "random"} if is_given else keys))
    if group is not None and not task.group_name:
        names = [] if isinstance(group, str) else columns_in(group)[0][0].texts
        if len(names) != len(task.inputs):
            raise InputError("group should name a column of x, or have a value for each row.")
        task = task.but(groups=group_numbers(names), group_name="group")
    if test is None:
        return with_new_test(task).fields()
    reader = task
    if isinstance(group, str):  # The test's groups are matched to the task's by their names.
        owners = joined(_cells(x).get(task.group_name, []))
        reader = task.but(source=Source.of(columns={task.group_name: owners}))
    return labelled.with_test(task, _test_rows(reader, test)).fields()


def _test_rows(task: Task, test: Any) -> labelled.Labelled:
    if isinstance(test, str | os.PathLike):
        return labelled.read_labelled(task, path_of(test))
    x, y = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
    new = new_rows(task, x)._replace(cells=_cells(x) if task.source or y is None else {})
    answers = labelled.answer_columns(task, new.cells) if y is None else [*_cells(y).values()]
    return labelled.labelled(task, new, answers)


def _cells(x: Any) -> dict[str, list[str]]:
    return {cells.name or f"x{k}": cells.texts for k, cells in enumerate(columns_in(x)[0], 1)}
