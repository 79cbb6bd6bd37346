"""Pictures that are nearly the same, such as a burst of photos. They must stay in one part."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from nnviz.data.tables.cells import Watcher, unwatched
from nnviz.data.tasks import TableTask
from nnviz.engine.arrays import Array, Integers
from nnviz.problems import listed

AnyTable = TypeVar("AnyTable", bound=TableTask)
Thumbnails = NDArray[np.float32]

SIDE = 12  # Of a thumbnail. It is too coarse to show a shaken camera.
# Correlations between thumbnails. Different pictures can form a long chain of neighbours, as
# handwritten ones do, so a group that is too large is held to the next.
ALIKE, SAME, LARGEST_GROUP = (0.95, 0.98, 0.99), 0.98, 100
AT_ONCE = 4_000_000  # Numbers in memory.
STRETCHES = 8


def with_near_copies(task: AnyTable, watcher: Watcher = unwatched) -> AnyTable:
    """With a group for each picture and its near-copies, and notes on them."""
    if not task.is_pictures or task.groups is not None or task.generator or not task.shape:
        return task
    small = thumbnails(task.style.pictures(task.inputs))
    leaders, notes = near_copies(small, watcher), list[str]()
    if task.classes:
        notes += _conflicts(task, small, leaders)
        notes += _cut_up_whole_classes(task, leaders)
    leaders = leaders[task.first_copies]
    groups = None if np.array_equal(leaders, np.arange(len(leaders))) else leaders + 1
    return task.but(groups=groups, notes=[*dict.fromkeys([*task.notes, *notes])])


def thumbnails(pictures: Array) -> Thumbnails:
    """Of unit length, without their brightness and contrast or what all the pictures share."""
    down, across = (_averaging(side) for side in pictures.shape[1:3])
    blocks = np.array_split(pictures, min(1 + pictures.size // AT_ONCE, len(pictures)))
    small = np.concatenate(
        [(down @ block.transpose(0, 3, 1, 2) @ across.T).astype(np.float32) for block in blocks]
    ).reshape(len(pictures), -1)
    for axis in 1, 0:
        small -= small.mean(axis=axis, keepdims=True)
        small /= np.maximum(np.linalg.norm(small, axis=1, keepdims=True), 1e-20)
    return small


def _averaging(side: int) -> Array:
    """Each of its rows averages a band of pixels."""
    bands = np.arange(side) * min(side, SIDE) // side
    return np.eye(min(side, SIDE))[:, bands] / np.bincount(bands)[:, None]


def near_copies(small: Thumbnails, watcher: Watcher = unwatched) -> Integers:
    """For each picture, the first of its group."""
    leaders = rows = np.arange(len(small))
    for least in ALIKE:
        leaders = leaders.copy()
        leaders[rows] = rows[_chained(small[rows], least, watcher)]
        rows = np.flatnonzero(np.bincount(leaders)[leaders] > LARGEST_GROUP)
    return leaders


def _chained(small: Thumbnails, least: float, watcher: Watcher = unwatched) -> Integers:
    """For each picture, the first that a chain of such close neighbours leads to."""
    leaders, height = np.arange(len(small)), max(AT_ONCE // (len(small) + 1), 200)
    for start in range(0, len(small), height):
        watcher(1)
        end = start + height
        alike, seen = small[start:end] @ small[:end].T, leaders[:end]
        np.fill_diagonal(alike[:, start:], 0)
        for row in np.flatnonzero(alike.max(axis=1) > least):
            joined = np.append(seen[alike[row] > least], seen[start + row])
            if joined.min() < joined.max():
                seen[np.isin(seen, joined)] = joined.min()
    return leaders


def _mixed(leaders: Integers, classes: Integers) -> Integers:
    """The rows whose group has more than one class."""
    return np.flatnonzero(np.isin(leaders, leaders[classes != classes[leaders]]))


def _conflicts(task: TableTask, small: Thumbnails, leaders: Integers) -> list[str]:
    rows = _mixed(leaders, task.class_numbers)
    same = _chained(small[rows], SAME)
    if not len(mixed := _mixed(same, task.class_numbers[rows])):
        return []
    files: dict[int, str] = {}
    if task.source and task.source_rows is not None and "file" in task.source.columns:
        cells, places = task.source.cells("file"), task.source_rows.astype(int).tolist()
        files = {row: repr(cells[place]) for row, place in enumerate(places) if place >= 0}
    names: dict[int, list[str]] = {}
    for leader, row in zip(same[mixed].tolist(), rows[mixed].tolist(), strict=True):
        names.setdefault(leader, []).append(files.get(row, f"row {row + 1}"))
    found = listed([" = ".join(group[:4]) for group in names.values()], 20)
    return [f"The same picture is in more than one class, {len(names):,} in all: {found}."]


def _cut_up_whole_classes(task: TableTask, leaders: Integers) -> list[str]:
    """If a class is mostly one group, as one film's frames are, only neighbours stay together."""
    names = []
    for number, name in enumerate(task.classes):
        rows = np.flatnonzero(task.class_numbers == number)
        group = rows[leaders[rows] == np.bincount(leaders[rows], minlength=1).argmax()]
        if len(group) > max(len(rows) / 2, STRETCHES):
            for stretch in np.array_split(group, STRETCHES):
                leaders[stretch] = stretch[0]
            names.append(repr(name))
    doubt = "so the test cannot show how it does on different ones"
    return [f"The pictures of {listed(names)} are nearly all alike, {doubt}."] if names else []
