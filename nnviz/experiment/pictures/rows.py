"""Picture files as rows to ask a network about."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from nnviz.data.pictures import SUFFIXES
from nnviz.data.tables.cells import Watcher, unwatched
from nnviz.data.tables.new_rows import NewRows
from nnviz.data.tasks import Task
from nnviz.experiment.files import is_album, naming
from nnviz.problems import InputError, check_pictures


def are_pictures(paths: Sequence[Path]) -> bool:
    return any(is_album(str(path)) or path.suffix.lower() in SUFFIXES for path in paths)


def picture_rows(task: Task, paths: Sequence[Path], watcher: Watcher = unwatched) -> NewRows:
    """From files, or from one folder or zip.

    Among several files, one that is no picture is skipped, and named in the notes.
    """
    from nnviz.data.pictures.fitting import row_of, style_of  # Here, for a quick launch.
    from nnviz.data.pictures.new_pictures import new_pictures
    from nnviz.data.pictures.picture_files import read_picture

    if albums := [path for path in paths if is_album(str(path))]:
        if len(paths) > 1:
            raise InputError(f"Give a folder by itself, and not with others: {albums[0]}.")
        with naming("use", albums[0]):
            return new_pictures(task, albums[0], watcher)
    check_pictures(len(paths), len(task.columns))
    rows, names, faults = [], [], []
    for count, path in enumerate(paths, 1):
        try:
            with naming("use", path):
                rows.append(row_of(task, read_picture(path, style_of(task).white)))
            names.append(str(path))
        except InputError as error:
            faults.append(str(error))
        watcher(count / len(paths))
    if not rows:
        raise InputError(faults[0])
    return NewRows(np.array(rows), faults, {"file": names}, task.dialect)
