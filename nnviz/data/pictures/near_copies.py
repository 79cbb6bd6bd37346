"""Pictures that are nearly the same, such as a burst of photos. They must stay in one part."""

import numpy as np
from numpy.typing import NDArray

from nnviz.data.copies import first_alike
from nnviz.data.split import TRAINING
from nnviz.data.tables.cells import Watcher, unwatched
from nnviz.data.tasks import ClassificationTask, DiffusionTask, RegressionTask
from nnviz.engine.arrays import Array, Integers, Mask
from nnviz.problems import listed

AnyTable = ClassificationTask | RegressionTask | DiffusionTask
Thumbnails = NDArray[np.float32]

SIDE = 12  # Of a thumbnail. It is too coarse to show a shaken camera.
# Correlations between thumbnails. Different pictures can form a long chain of neighbours, as
# handwritten ones do, so a group that is too large is held to closer ones.
ALIKE, CLOSER, SAME, LARGEST_GROUP = 0.95, (0.98, 0.99), 0.98, 100
LOOKALIKES = 0.1  # So much of a sound test may have pictures like it in training.
AT_ONCE = 4_000_000  # Numbers in memory.


def with_new_test(task: AnyTable, watcher: Watcher = unwatched) -> AnyTable:
    """The user's own test stays whole, so it is the other parts that lose their copies of it."""
    task = with_near_copies(task, watcher)
    if task.given_parts is None or task.split != "given":
        return task
    is_test = task.given_parts == task.given_parts.max()
    is_chance = not task.group_name and copies_of(task, ~is_test)[is_test].mean() <= LOOKALIKES
    is_kept = is_test | ~copies_of(task.but(groups=None) if is_chance else task, is_test)
    classes = task.class_numbers if task.classes else np.zeros(len(is_kept))
    is_training = task.given_parts == TRAINING
    if is_kept.all() or not np.isin(classes[is_training], classes[is_training & is_kept]).all():
        return task  # If a class would be left with nothing, the words beside the score say so.
    kept, answers, count = np.flatnonzero(is_kept).tolist(), task.answers, np.sum(~is_kept)
    note = f"Left out, so that the test is new: {count:,} rows with a copy or their group in it."
    task = task.with_rows(task.inputs[kept], [answers[row] for row in kept], kept)
    return task.but(notes=[*task.notes, note])


def copies_of(task: AnyTable, chosen: Mask) -> Mask:
    """For each row: is it a copy of a chosen one, or in one's group?"""
    groups = task.first_copies if task.groups is None else first_alike(task.groups)
    return np.isin(groups, groups[chosen]) | np.isin(task.first_copies, task.first_copies[chosen])


def with_near_copies(task: AnyTable, watcher: Watcher = unwatched) -> AnyTable:
    """With a group for each picture and its near-copies, and a note on any in two classes."""
    if not task.is_pictures or task.groups is not None or task.generator:
        return task
    small = thumbnails(task.style.pictures(task.inputs))
    leaders = near_copies(small, watcher)[task.first_copies]
    notes = _conflicts(task, small, leaders) if task.classes else []
    groups = None if np.array_equal(leaders, np.arange(len(leaders))) else leaders + 1
    return task.but(groups=groups, notes=[*dict.fromkeys([*task.notes, *notes])])


def thumbnails(pictures: Array) -> Thumbnails:
    """Of unit length, without their tint and contrast or what all the pictures share."""
    down, across = (_averaging(side) for side in pictures.shape[1:3])
    down = down / (max(pictures.max(), -float(pictures.min())) or 1)  # So that float32 holds them.
    blocks = np.array_split(pictures, min(1 + pictures.size // AT_ONCE, len(pictures)))
    small = np.concatenate(
        [(down @ block.transpose(0, 3, 1, 2) @ across.T).astype(np.float32) for block in blocks]
    )
    small = _unit((small - small.mean(axis=(2, 3), keepdims=True)).reshape(len(small), -1))
    # In the mean, each scene counts once. Of a long burst, only its shaking would else be left.
    sample = small[:: 1 + len(small) // 1000]
    scenes = _chained(sample, SAME)
    return _unit(small - np.average(sample, 0, 1 / np.bincount(scenes)[scenes]).astype(np.float32))


def _unit(rows: Thumbnails) -> Thumbnails:
    """But for a plain picture, of which only rounding errors are left."""
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(0.01))


def _averaging(side: int) -> Array:
    """Each of its rows averages a band of pixels."""
    bands = np.arange(side) * min(side, SIDE) // side
    return np.eye(min(side, SIDE))[:, bands] / np.bincount(bands)[:, None]


def near_copies(small: Thumbnails, watcher: Watcher = unwatched) -> Integers:
    """For each picture, the first of its group."""
    leaders = _chained(small, ALIKE, watcher)
    # A film is a long chain too, but most of its frames are like the very one before.
    order = np.argsort(leaders, kind="stable")
    follows = np.vecdot(small[order], small[np.roll(order, 1)]) > ALIKE
    is_film = (2 * np.bincount(leaders[order], follows) > np.bincount(leaders))[leaders]
    for least in CLOSER:
        rows = np.flatnonzero((np.bincount(leaders)[leaders] > LARGEST_GROUP) & ~is_film)
        leaders[rows] = rows[_chained(small[rows], least, watcher)]
    return leaders


def _chained(small: Thumbnails, least: float, watcher: Watcher = unwatched) -> Integers:
    """For each picture, the first that a chain of such close neighbours leads to."""
    leaders, height = np.arange(len(small)), max(AT_ONCE // (len(small) + 1), 200)
    for start in range(0, len(small), height):
        watcher(1)
        end = min(start + height, len(small))
        are_close = small[start:end] @ small[:end].T > least
        # In a burst all pairs are close. Once each has joined its first neighbour, few are left.
        rows = np.flatnonzero(are_close.any(axis=1))
        _join(leaders, start + rows, are_close.argmax(axis=1)[rows])
        are_close &= leaders[start:end, None] != leaders[:end]
        rows, others = np.divmod(np.flatnonzero(are_close), end)
        _join(leaders, start + rows, others)
    return leaders


def _join(leaders: Integers, ones: Integers, others: Integers) -> None:
    """Give each of these pairs the earlier of its two leaders, and so all who follow the later."""
    while (are_apart := leaders[ones] != leaders[others]).any():
        ones, others = leaders[ones[are_apart]], leaders[others[are_apart]]
        np.minimum.at(leaders, np.maximum(ones, others), np.minimum(ones, others))
        while (leaders != leaders[leaders]).any():
            leaders[:] = leaders[leaders]


def _mixed(leaders: Integers, classes: Integers) -> Integers:
    """The rows whose group has more than one class."""
    return np.flatnonzero(np.isin(leaders, leaders[classes != classes[leaders]]))


def _conflicts(task: AnyTable, small: Thumbnails, leaders: Integers) -> list[str]:
    rows = _mixed(leaders, task.class_numbers)
    same = _chained(small[rows], SAME)
    if not len(mixed := _mixed(same, task.class_numbers[rows])):
        return []
    files, names = task.file_names, dict[int, list[str]]()
    for leader, row in zip(same[mixed].tolist(), rows[mixed].tolist(), strict=True):
        names.setdefault(leader, []).append(repr(files[row]) if files[row] else f"row {row + 1}")
    found = listed([" = ".join(group[:4]) for group in names.values()], 20)
    return [f"The same picture is in more than one class, {len(names):,} in all: {found}."]
