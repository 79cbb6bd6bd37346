"""New rows from a table's file, which for a network of pictures may be a large table of pixels."""

from pathlib import Path

import numpy as np

from nnviz.data.pictures.pixel_cells import Body, Head, body_of, check_size, head_of
from nnviz.data.pictures.pixel_tables import block_of, planes_of, roughness
from nnviz.data.pictures.rows import as_rows
from nnviz.data.tables.cells import Watcher
from nnviz.data.tables.new_rows import NewRows, checked, table_rows
from nnviz.data.tables.reading import Choices, file_sheets
from nnviz.data.tasks import Task
from nnviz.engine.arrays import Array
from nnviz.engine.layer import Shape
from nnviz.problems import InputError

ENOUGH = 50  # So many pictures always show whether they are shifted by a pixel.


def file_rows(task: Task, path: Path, watcher: Watcher, choices: Choices = Choices()) -> NewRows:
    if task.frozen_part:
        raise InputError("A pretrained network takes pictures, and not a table.")
    if task.is_pictures and (new := _pixel_rows(task, path, watcher, choices)):
        return new
    names = task.target_names if task.features.view else task.columns
    sheets = file_sheets(path, choices.encoding, watcher, names)
    if "%" in task.units.values() and path.suffix.lower() in (".xlsx", ".xlsm"):
        from nnviz.data.tables.workbooks import with_percent_signs  # Here, for a quick launch.

        sheets = with_percent_signs(path, sheets)
    return table_rows(task, sheets, watcher, choices)


def _pixel_rows(task: Task, path: Path, watcher: Watcher, choices: Choices) -> NewRows | None:
    """New rows to ask about. None unless the table has a run of the task's pixel columns."""
    head, count = head_of(path, choices.encoding), len(task.columns)
    if not (head and task.shape and len(head.run) - count in (0, 1)):
        return None
    check_size(path, count)
    body = body_of(path, head, watcher)
    if body.faulty:
        raise InputError(f"Row {body.faulty[0]:,} has a missing or faulty cell.")
    if not body.lines:
        raise InputError("It has no rows.")
    pixels = head.run if len(head.run) == count else _without_label(task, head, body)
    place = {head.names[k]: place for place, k in enumerate(pixels)}
    blocks = (block_of(head, body, pixels, k) for k in range(len(body.blocks)))
    if place.keys() == {*task.columns}:
        blocks = (block[:, [place[name] for name in task.columns]] for block in blocks)
    elif task.shape[2] > 1:
        blocks = (_with_channels_last(block, task.shape) for block in blocks)
    rows = as_rows(blocks, len(body.lines), count)
    if (gaps := np.isnan(rows.sum(axis=1))).any():
        raise InputError(f"Row {body.lines[gaps.argmax()]:,} has a missing or faulty cell.")
    cells = {head.names[k]: texts for k, texts in body.texts.items() if k not in pixels}
    cells = {"row": [*map(str, body.lines)]} | cells
    return checked(task, rows, [])._replace(cells=cells, dialect=head.dialect)


def _with_channels_last(rows: Array, shape: Shape) -> Array:
    """Each row shows its own order: in the wrong one, neighbouring pixels differ more."""
    turned = rows[:, planes_of(shape)]
    return np.where((roughness(turned, shape) < roughness(rows, shape))[:, None], turned, rows)


def _without_label(task: Task, head: Head, body: Body) -> range:
    """The run has a label at one end. Without it, the pictures are like the task's own."""
    readings = {head.run[0]: head.run[1:], head.run[-1]: head.run[:-1]}
    if named := [k for k in readings if head.names[k] in task.target_names]:
        return readings[named[0]]
    ends, known, oddness = task.inputs[:, [0, -1]], task.inputs[:500], {}
    for pixels in readings.values():
        rows = block_of(head, body, pixels, 0)[:ENOUGH]
        strays = np.sum(rows[:, [0, -1]] != rows[:, [0, -1]].clip(ends.min(0), ends.max(0)))
        oddness[pixels] = strays, sum(np.abs(known - row).sum(axis=1).min() for row in rows)
    (strays, near), (more, far) = sorted(oddness.values())
    if strays == more and len(rows) < ENOUGH and far <= near * (1 + 0.4 / len(rows)):
        raise InputError("Its label could be the first or the last column. Add a row of names.")
    return min(oddness, key=oddness.__getitem__)
