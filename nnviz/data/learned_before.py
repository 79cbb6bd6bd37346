"""What a first network was trained on. It is not new to one that starts from its weights."""

from itertools import chain
from typing import Any

import numpy as np

from nnviz.data.copies import as_keys
from nnviz.data.dataset import Dataset
from nnviz.data.tables.cells import Watcher
from nnviz.data.tasks import Task, TextTask
from nnviz.engine.arrays import Mask
from nnviz.problems import InputError

KEPT = "Layers that began with weights of the first network"  # So begins the note on them.


def without_first_network(task: Task) -> Task:
    """For a task of pictures whose network starts again from random weights."""
    notes = [note for note in task.notes if not note.startswith(KEPT)]
    return task.but(learned_before=None, notes=notes)


def with_learned_rows(task: Task, first: Dataset, watcher: Watcher) -> Task:
    """They then stay out of the test and of validation, whatever the seed."""
    if isinstance(task, TextTask) and isinstance(old := first.task, TextTask):
        earlier = f"{old.learned_before}\n{old.rows.training_text}"
        return task.but(learned_before=task.rows.shared_with(earlier))  # No more of it is saved.
    found = (
        _shared_pictures(task, first, watcher) if task.is_pictures else _shared_rows(task, first)
    )
    return task.but(learned_before=found) if found.any() else task


def _shared_pictures(task: Task, first: Dataset, watcher: Watcher) -> Mask:
    """Near-copies count, at any size. Figures on a plain ground are alike by chance more often."""
    from nnviz.data.pictures.in_memory import picture_of  # Here, for a quick launch.
    from nnviz.data.pictures.near_copies import ALIKE, SAME, SIDE, thumbnails
    from nnviz.data.pictures.picture_files import scaled

    style, old_style, count = task.style, first.task.style, len(task.inputs)
    shape = SIDE, SIDE, 3 if style.shape[2] == old_style.shape[2] == 3 else 1
    pictures = chain(
        (style.bytes_of(row)[0] for row in task.inputs),
        (old_style.bytes_of(first.task.inputs[row])[0] for row in first.train_rows),
    )
    small = thumbnails(np.array([scaled(picture_of(pixels), shape) for pixels in pictures]))
    closest = np.empty(count)
    for rows in np.array_split(np.arange(count), 1 + count // 200):
        watcher(rows[0] / count)
        closest[rows] = (small[rows] @ small[count:].T).max(axis=1)
    return closest > (ALIKE if style.ground is None else SAME)


def _shared_rows(task: Task, first: Dataset) -> Mask:
    """They are compared on the inputs that both tables have."""
    names = sorted({*task.features.names} & {*first.input_names})

    def keys(table: Task, rows: Any) -> list[bytes]:
        columns = [table.features.names.index(name) for name in names]
        return as_keys(table.features.of(table.inputs[rows]).take(columns, axis=1))

    if not names:
        raise InputError("The two tables have no input of the same name.")
    known = {*keys(first.task, first.train_rows)}
    return np.array([key in known for key in keys(task, slice(None))])
