"""What `nnviz.new` is told about the split: each row's group, and the rows of the test."""

import os
from typing import Any

import numpy as np

from nnviz.api.run import new_rows, path_of
from nnviz.data.pictures.near_copies import with_near_copies
from nnviz.data.tables.python_data import columns_in
from nnviz.data.tables.times_and_groups import group_numbers
from nnviz.data.tasks import Task
from nnviz.experiment import labelled
from nnviz.experiment.saved_data import task_of
from nnviz.problems import InputError


def with_split_keys(keys: dict[str, Any], group: Any, test: Any) -> dict[str, Any]:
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
        return with_near_copies(task).fields()
    return labelled.with_test(task, _test_rows(task, test)).fields()


def _test_rows(task: Task, test: Any) -> labelled.Labelled:
    if isinstance(test, str | os.PathLike):
        return labelled.read_labelled(task, path_of(test))
    if isinstance(test, tuple) and len(test) == 2:
        answers = [cells.texts for cells in columns_in(test[1])[0]]
        return labelled.labelled(task, new_rows(task, test[0]), answers)
    cells = {cells.name or "": cells.texts for cells in columns_in(test)[0]}
    return labelled.labelled(task, new_rows(task, test), labelled.answer_columns(task, cells))
