"""A table with a column for each pixel of a square picture, such as Kaggle's MNIST."""

import math
import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnviz.data.diffusion.task import diffusion_of
from nnviz.data.numbers import is_gap
from nnviz.data.pictures.near_copies import AnyTable
from nnviz.data.pictures.pixel_cells import (
    Body,
    Head,
    body_of,
    check_size,
    head_of,
    number_in,
    pixel_in,
)
from nnviz.data.source import Source, joined, sha256_of
from nnviz.data.tables.cells import Watcher, part, unwatched
from nnviz.data.tables.new_rows import NewRows, checked
from nnviz.data.tables.reading import Choices
from nnviz.data.tables.times_and_groups import group_numbers
from nnviz.data.tables.words import column_place, means
from nnviz.data.tasks import ClassificationTask, RegressionTask, Task
from nnviz.engine.arrays import Array, Integers
from nnviz.engine.layer import Shape
from nnviz.problems import InputError, listed
from nnviz.schema import as_rows

PIXEL = re.compile(r"(pixel|pix|px)[ _.-]?\d+", re.IGNORECASE)
FIRST_LOOK = 300_000  # So many cells say whether it holds pictures.
MOST_CLASSES = 100  # Numbers with more different values than this are amounts.
ENOUGH = 50  # So many pictures always show whether they are shifted by a pixel.


def read_pixel_table(
    path: Path, watcher: Watcher = unwatched, choices: Choices = Choices()
) -> AnyTable | None:
    """None if it is another kind of table, or if the user's choices treat it as one."""
    if choices.group is not None:
        choices = choices._replace(ignored=(*choices.ignored, choices.group))
    head = None if choices.kind == "sequence" else head_of(path, choices.encoding)
    shape = head and (_square(len(head.run)) or _square(len(head.run) - 1))
    if not (head and shape and _leave_pixels_alone(choices, head, shape)):
        return None
    start = body_of(path, head, part(watcher, 0, 0), FIRST_LOOK)
    is_named = PIXEL.fullmatch(head.names[head.run[1]])
    if len(start.lines) <= len(start.faulty) or not (is_named or _look_like_pixels(start, shape)):
        return None
    check_size(path, math.prod(shape))
    body = body_of(path, head, watcher)
    chosen = [column_place(head.names, name) for name in choices.targets]
    pixels = head.run
    if len(pixels) > math.prod(shape):  # The label is its first or its last.
        label = max(pixels[-1], pixels[0], key=lambda k: (k in chosen, _evenness(body.texts[k])))
        pixels = pixels[1:] if label == pixels[0] else pixels[:-1]
    ignored = [column_place(head.names, name) for name in choices.ignored]
    others = [k for k in body.texts if k not in pixels]
    if not (free := chosen or [k for k in others if k not in ignored]):
        raise InputError(
            "It has pictures, but no column that says what they show. "
            "To ask a trained network about them, use nnviz predict."
        )
    named = [k for k in free if means(head.names[k], "label", "target", "result")]
    target = max(named or free, key=lambda k: _evenness(body.texts[k]))

    edges = np.column_stack([[*map(pixel_in, body.texts[k])] for k in pixels if k in body.texts])
    is_kept = np.isfinite(edges).all(axis=1) & [not is_gap(text) for text in body.texts[target]]
    if not is_kept.any():
        raise InputError(f"No picture has anything in {head.names[target]!r}.")
    columns = {head.names[k]: np.compress(is_kept, body.texts[k]).tolist() for k in others}
    notes = [
        f"Read as pictures of {shape[0]} × {shape[1]} pixels, to learn {head.names[target]!r}."
    ]
    if skipped := sorted([*body.faulty, *np.compress(~is_kept, body.lines).tolist()]):
        notes.append(f"Skipped for a missing or faulty cell, by row number: {listed(skipped)}.")
    if unused := [repr(head.names[k]) for k in others if k != target]:
        notes.append(f"Ignored: {listed(unused)}.")
    inputs, order = _inputs_of(head, body, pixels, shape, is_kept)
    rows = {"row": [str(line) for line in np.compress(is_kept, body.lines)]}
    source = Source.of(
        name=path.resolve().name,
        sha256=sha256_of(path),
        dialect=head.dialect,
        columns={name: joined(cells) for name, cells in (rows | columns).items()},
        order=[*rows.keys() - columns.keys()],
    )
    groups = {}
    if choices.group is not None:
        name = head.names[column_place(head.names, choices.group)]
        groups = {"group_name": name, "groups": group_numbers(columns[name])}
    return _task(
        columns[head.names[target]],
        choices,
        inputs=inputs,
        shape=shape,
        input_names=[head.names[pixels[k]] for k in order] if head.has_header else (),
        target_names=[head.names[target]],
        notes=notes,
        source=source,
        source_rows=np.arange(len(inputs)),
        **groups,
    )


def _square(count: int) -> Shape | None:
    shapes = [(side := math.isqrt(count // channels), side, channels) for channels in (1, 3)]
    return next((shape for shape in shapes if math.prod(shape) == count and shape[0] >= 8), None)


def _leave_pixels_alone(choices: Choices, head: Head, shape: Shape) -> bool:
    pixels = head.run if len(head.run) == math.prod(shape) else head.run[1:-1]
    places = [column_place(head.names, name) for name in (*choices.targets, *choices.ignored)]
    return len(choices.targets) < 2 and not any(k < 0 or k in pixels for k in places)


def _look_like_pixels(body: Body, shape: Shape) -> bool:
    """They are bytes or shares, and each is like the one below it, but not like those far away."""
    rows, line = np.vstack(body.blocks).astype(float), shape[1] * shape[2]
    are_bytes = all(block.dtype == np.uint8 for block in body.blocks)
    if not (are_bytes or (rows.min() >= 0 and rows.max() <= 1)):
        return False
    rows -= rows.mean(axis=0)
    below, far = (np.mean(rows[:, apart:] * rows[:, :-apart]) for apart in (line, line // 2))
    return bool(below - max(far, 0) > 0.15 * np.mean(rows**2))


def _evenness(cells: list[str]) -> float:
    """High for labels, which have a few common values. A pixel has one value, or many rare ones."""
    counts = Counter(cells)
    return (1 - max(counts.values()) / len(cells)) / len(counts)


def _inputs_of(
    head: Head, body: Body, pixels: range, shape: Shape, is_kept: NDArray[np.bool_]
) -> tuple[Array, Integers]:
    """The rows, with channels last, and for each input its place among the pixel columns."""
    order, planes = np.arange(len(pixels)), _planes_of(shape)
    first = np.vstack([_block_of(head, body, pixels, k) for k in range(min(len(body.blocks), 3))])
    if _roughness(first[:, planes], shape).sum() < _roughness(first, shape).sum():
        order = planes
    kept = np.split(is_kept, np.cumsum([len(block) for block in body.blocks])[:-1])
    blocks = (_block_of(head, body, pixels, k)[rows][:, order] for k, rows in enumerate(kept))
    return as_rows(blocks, int(is_kept.sum()), len(pixels)), order


def _block_of(head: Head, body: Body, pixels: range, k: int) -> Array:
    """One of the body's blocks, with the pixels at its two ends."""
    start, inner = sum(map(len, body.blocks[:k])), body.blocks[k]
    first, last = (
        [*map(pixel_in, body.texts[end][start : start + len(inner)])]
        for end in (head.run[0], head.run[-1])
    )
    whole = np.column_stack([first, inner, last])
    return whole[:, pixels.start - head.run.start : pixels.stop - head.run.start]


def _planes_of(shape: Shape) -> Integers:
    """Each input's place in a row that has all the red, then the green, then the blue."""
    return np.arange(math.prod(shape)).reshape(shape[2], -1).T.ravel()


def _roughness(rows: Array, shape: Shape) -> Array:
    """For each picture, how much its neighbouring pixels differ."""
    pictures = rows.reshape(-1, *shape)
    down, across = (np.nansum(np.abs(np.diff(pictures, axis=k)), axis=(1, 2, 3)) for k in (1, 2))
    return np.asarray(down + across)


def _task(answers: list[str], choices: Choices, **fields: Any) -> AnyTable:
    numbers = np.array([*map(number_in, answers)])
    are_numbers = bool(np.isfinite(numbers).all())
    are_whole = are_numbers and not (numbers % 1).any()
    are_amounts = are_numbers and not (are_whole and len({*answers}) <= MOST_CLASSES)
    if choices.kind == "regression" and not are_numbers:
        raise InputError(f"A regression needs numbers, but {fields['target_names'][0]!r} has text.")
    if choices.kind == "regression" or (are_amounts and choices.kind is None):
        return RegressionTask.of(targets=numbers, **fields)
    labels = [int(number) for number in numbers] if are_whole else answers
    task = ClassificationTask.of(labels=labels, **fields)
    return diffusion_of(task.fields()) if choices.kind == "diffusion" else task


# New rows to ask a network about


def pixel_rows(task: Task, path: Path, watcher: Watcher, choices: Choices) -> NewRows | None:
    """None unless the table has a run of the task's pixel columns."""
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
    blocks = (_block_of(head, body, pixels, k) for k in range(len(body.blocks)))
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
    turned = rows[:, _planes_of(shape)]
    return np.where((_roughness(turned, shape) < _roughness(rows, shape))[:, None], turned, rows)


def _without_label(task: Task, head: Head, body: Body) -> range:
    """The run has a label at one end. Without it, the pictures are like the task's own."""
    readings = {head.run[0]: head.run[1:], head.run[-1]: head.run[:-1]}
    if named := [k for k in readings if head.names[k] in task.target_names]:
        return readings[named[0]]
    ends, known, oddness = task.inputs[:, [0, -1]], task.inputs[:500], {}
    for pixels in readings.values():
        rows = _block_of(head, body, pixels, 0)[:ENOUGH]
        strays = np.sum(rows[:, [0, -1]] != rows[:, [0, -1]].clip(ends.min(0), ends.max(0)))
        oddness[pixels] = strays, sum(np.abs(known - row).sum(axis=1).min() for row in rows)
    (strays, near), (more, far) = sorted(oddness.values())
    if strays == more and len(rows) < ENOUGH and far <= near * (1 + 0.4 / len(rows)):
        raise InputError("Its label could be the first or the last column. Add a row of names.")
    return min(oddness, key=oddness.__getitem__)
