"""A folder or a zip of pictures to ask a network about."""

from pathlib import Path

import numpy as np

from nnviz.data.labels import caseless
from nnviz.data.pictures.fitting import row_of, style_of
from nnviz.data.pictures.folders import sorted_out
from nnviz.data.pictures.labelling import Places
from nnviz.data.pictures.listing import files_in
from nnviz.data.pictures.picture_files import read_picture
from nnviz.data.split import PARTS
from nnviz.data.tables.cells import Watcher, unwatched
from nnviz.data.tables.new_rows import NewRows
from nnviz.data.tasks import Task
from nnviz.problems import InputError, check_pictures


def new_pictures(task: Task, folder: Path, watcher: Watcher = unwatched) -> NewRows:
    """Their cells are each one's "file", and its "class" and "part" if the folder gives those."""
    white = style_of(task).white
    notes: list[str] = []
    rows, known, read = [], [*map(str, task.classes)], Places()
    with files_in(folder, watcher) as files:
        places = sorted_out(files, notes, watcher, known)
        check_pictures(len(places), len(task.columns))
        for count, name in enumerate(places):
            watcher(count / len(places))
            try:
                rows.append(row_of(task, read_picture(files[name], white)))
                read[name] = places[name]
            except (InputError, OSError) as error:
                notes.append(f"Skipped {str(name)!r}. {getattr(error, 'strerror', error)}")
    if not rows:
        raise InputError(notes[-1])
    cells = {"file": [*map(str, read)]}
    labels = [place.label or "" for place in read.values()]
    if not any(labels):  # It may be one class's own folder.
        labels = [label for label in known if caseless(label) == caseless(folder.stem)][:1]
        labels *= len(rows)
    if {*labels} & {*known}:  # Otherwise its subfolders mean something else.
        cells["class"] = labels
    if any(place.part for place in read.values()):
        cells["part"] = [PARTS[place.part] for place in read.values()]
    return NewRows(np.array(rows), notes, cells, task.dialect)
