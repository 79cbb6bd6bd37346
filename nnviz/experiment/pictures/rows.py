"""Picture files as rows to ask a network about."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from nnviz.data.tables.cells import Watcher, unwatched
from nnviz.data.tables.new_rows import NewRows
from nnviz.data.tasks import Task
from nnviz.experiment.files import naming
from nnviz.problems import InputError, check_pictures


def picture_rows(task: Task, paths: Sequence[Path], watcher: Watcher = unwatched) -> NewRows:
    """Among several files, one that is no picture is skipped, and named in the notes."""
    from nnviz.data.pictures.fitting import row_of  # Here, for a quick launch.
    from nnviz.data.pictures.picture_files import read_picture

    check_pictures(len(paths), len(task.columns))
    rows, names, faults = [], [], []
    for count, path in enumerate(paths, 1):
        try:
            with naming("use", path):
                rows.append(row_of(task, read_picture(path)))
            names.append(str(path))
        except InputError as error:
            faults.append(str(error))
        watcher(count / len(paths))
    if not rows:
        raise InputError(faults[0])
    return NewRows(np.array(rows), faults, {"file": names}, task.dialect)
