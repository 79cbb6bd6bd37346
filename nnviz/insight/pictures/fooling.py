"""Changing a picture a little more at a time, until the network gives another answer."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from nnviz.data.pictures.augmentation import moved
from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run

Tries = Iterator[tuple[int, Array]]  # The size of a change, and rows that are changed so much.


class Fooled(NamedTuple):
    row: Array
    size: int  # Of the change.
    before: int  # The class that it said then,
    after: int  # and says now. They are the same if even the largest change did not fool it.


def _shifted(run: Run, row: Array) -> Tries:
    """In each of eight directions."""
    directions = np.array([step for step in product((0, 1, -1), repeat=2) if any(step)]).T
    pictures, none = run.setup.task.style.pictures(row).repeat(8, axis=0), np.zeros(8)
    for size in range(1, max(pictures.shape[1:3]) // 2 + 2):
        yield size, moved(pictures, size * directions, none, none > 0).reshape(8, -1)


def _noisy(run: Run, row: Array) -> Tries:
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (1, len(row)))
    for size in range(1, 256):
        yield size, _plus(run, row, size * signs)


def _nudged(run: Run, row: Array) -> Tries:
    """Gradient descent on the pixels, towards the second likeliest class. No weight changes."""
    rows = row[None]
    outputs = run.answers.sureness(run.answers.predict(rows))
    wanted = np.eye(outputs.size)[np.argsort(outputs)[:, -2]] if outputs.size > 1 else outputs < 0.5
    for size in range(1, 256):
        x = run.setup.data.encode(rows)
        trace, _ = run.model.backpropagate(run.setup.backpropagation, x, wanted.astype(float))
        rows = _plus(run, rows, -np.sign(run.model.handed_back(0, trace)))  # By ∂E/∂x.
        yield size, rows


def _plus(run: Run, rows: Array, shades: Array) -> Array:
    """There are 255 shades from black to white, and a pixel can go no further."""
    style = run.setup.task.style
    return np.asarray((rows + shades * (style.high - style.low) / 255).clip(style.low, style.high))


class Way(NamedTuple):
    title: str
    change: str  # In words, given its size.
    tries: Callable[[Run, Array], Tries]


WAYS = {
    "shift": Way("Shift it", "Shifted by {} px", _shifted),
    "noise": Way("Add noise", "Noise of {} in 255", _noisy),
    "nudge": Way("Nudge it", "Nudged by {} in 255", _nudged),
}


def can_fool(run: Run) -> bool:
    return run.setup.task.can_augment and run.setup.task.gives == "classes"


def fooled(run: Run, row: Array, way: str) -> Iterator[Fooled | None]:
    """Yields None while it searches."""

    def said(rows: Array) -> list[int]:
        return [*map(int, run.answers.class_numbers(run.answers.predict(rows)))]

    [before] = said(row[None])
    for size, rows in WAYS[way].tries(run, row):
        after, changed = max(zip(said(rows), rows, strict=True), key=lambda pair: pair[0] != before)
        found = Fooled(changed, size, before, after)
        if after != before:
            break
        yield None
    yield found
