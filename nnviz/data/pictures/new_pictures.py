"""Pictures' files, or a folder or a zip of them, to ask a network about."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from nnviz.data.labels import caseless
from nnviz.data.pictures.fitting import row_of
from nnviz.data.pictures.folders import sorted_out
from nnviz.data.pictures.listing import File, Name, files_in
from nnviz.data.pictures.picture_files import read_each
from nnviz.data.tables.cells import Watcher, unwatched
from nnviz.data.tables.new_rows import NewRows
from nnviz.data.tasks import Task
from nnviz.problems import InputError, check_pictures


def picture_rows(task: Task, files: Sequence[tuple[str, File]], watcher: Watcher) -> NewRows:
    """From files with their names. One that is no picture is skipped, and named in the notes."""
    check_pictures(len(files), len(task.columns))
    read, faults = read_each(files, partial(row_of, task), watcher, task.style.white, "Cannot use")
    if not read:
        raise InputError(faults[0])
    names, rows = zip(*read, strict=True)
    return NewRows(np.array(rows), faults, {"file": [*names]}, task.dialect)


def new_pictures(task: Task, folder: Path, watcher: Watcher = unwatched) -> NewRows:
    """Their cells are each one's "file", and its "class" if the folder gives that."""
    notes, known = list[str](), [*map(str, task.classes)]
    with files_in(folder, watcher) as files:
        places = sorted_out(files, notes, watcher, known)
        new = picture_rows(task, [(str(name), files[name]) for name in places], watcher)
    labels = [places[Name(name)].label or "" for name in new.cells["file"]]
    if not any(labels):  # It may be one class's own folder.
        labels = [label for label in known if caseless(label) == caseless(folder.stem)][:1]
        labels *= len(new.rows)
    classes = {"class": labels} if {*labels} & {*known} else {}  # Or its subfolders are no classes.
    return new._replace(notes=notes + new.notes, cells={**new.cells, **classes})
