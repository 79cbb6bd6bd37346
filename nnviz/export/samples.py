"""Samples as a table, or as a sheet of pictures."""

import io
from math import ceil, sqrt

import numpy as np

from nnviz.data.diffusion.task import DiffusionTask
from nnviz.data.pictures.style import tiled
from nnviz.data.task_cells import header
from nnviz.export.csv_files import csv_bytes
from nnviz.insight.sampling import Samples
from nnviz.problems import InputError

LEAST_WIDTH = 640  # Of a sheet, in pixels. A smaller one is enlarged.


def samples_table(task: DiffusionTask, made: Samples) -> bytes:
    labels = ([task.classes[k]] if task.classes else [] for k in made.classes)
    notations = [task.notation(name) for name in task.columns]

    def cells(row: list[float]) -> list[object]:
        """A percentage gets its sign, or 0.5 would be read as 0.5 %."""
        return [n.write(x) if n.unit == "%" else x for n, x in zip(notations, row, strict=True)]

    rows = ([*cells(row.tolist()), *label] for row, label in zip(made.rows, labels, strict=True))
    return csv_bytes(task.dialect, header(task), rows)


def samples_sheet(task: DiffusionTask, made: Samples) -> bytes:
    """A PNG, with the pictures in reading order."""
    from PIL import Image  # Here, for a quick launch.

    if not task.is_pictures:
        raise InputError("These samples are not pictures. Write them to a .csv.")
    count = len(made.rows)
    across = max(min(count, 10), ceil(sqrt(count)))
    blanks = (0, -count % across), (0, 0), (0, 0), (0, 0)
    pixels = tiled(np.pad(task.style.colours(made.rows), blanks), across)
    zoom = ceil(LEAST_WIDTH / pixels.shape[1])
    Image.fromarray(pixels.repeat(zoom, 0).repeat(zoom, 1)).save(content := io.BytesIO(), "png")
    return content.getvalue()


WRITERS = {".csv": samples_table, ".png": samples_sheet}
