"""New rows to ask a network about, from a table, from pictures, or from a folder of them."""

from collections.abc import Sequence
from pathlib import Path

from nnviz.data.pictures import SUFFIXES
from nnviz.data.pictures.pixel_tables import pixel_rows
from nnviz.data.tables.cells import Watcher, unwatched
from nnviz.data.tables.new_rows import NewRows, table_rows
from nnviz.data.tables.reading import Choices, file_sheets
from nnviz.data.tasks import Task
from nnviz.experiment.files import is_album, naming
from nnviz.problems import InputError


def are_pictures(paths: Sequence[Path]) -> bool:
    return any(is_album(str(path)) or path.suffix.lower() in SUFFIXES for path in paths)


def read_rows(
    task: Task, paths: Sequence[Path], watcher: Watcher = unwatched, choices: Choices = Choices()
) -> NewRows:
    from nnviz.data.pictures.folders import new_pictures, picture_rows  # For a quick launch.

    if are_pictures(paths) and not task.is_pictures:
        raise InputError("This network was not trained on pictures. Give it a table.")
    if are_pictures(paths) and not any(is_album(str(path)) for path in paths):
        return picture_rows(task, [(str(path), path) for path in paths], watcher)
    if len(paths) > 1:
        raise InputError("Give one TABLE or folder at a time.")
    with naming("use", paths[0]):
        if are_pictures(paths):
            return new_pictures(task, paths[0], watcher)
        return file_rows(task, paths[0], watcher, choices)


def file_rows(task: Task, path: Path, watcher: Watcher, choices: Choices = Choices()) -> NewRows:
    if task.frozen_part:
        raise InputError("A pretrained network takes pictures, and not a table.")
    if task.is_pictures and (new := pixel_rows(task, path, watcher, choices)):
        return new
    names = task.target_names if task.features.view else task.columns
    sheets = file_sheets(path, choices.encoding, watcher, names)
    if "%" in task.units.values() and path.suffix.lower() in (".xlsx", ".xlsm"):
        from nnviz.data.tables.workbooks import with_percent_signs  # Here, for a quick launch.

        sheets = with_percent_signs(path, sheets)
    return table_rows(task, sheets, watcher, choices)
