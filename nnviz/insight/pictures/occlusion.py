"""Which pixels mattered: cover one patch after another, and see how far the answer falls."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run

PATCHES_ACROSS = 7  # Side by side. They overlap by half, so there are about twice as many.
FOR_A_PHOTO = 4  # A pretrained network hardly misses a smaller patch.
SMALLEST_PATCH = 3  # After max pooling, one pixel of a line is not missed.
PRODUCTS_AT_ONCE = 20_000_000


class Evidence(NamedTuple):
    row: Array
    answer: int  # The class that the network chose. In a regression, its first output: 0.
    pixels: Array  # height × width. A pixel that speaks for the answer is positive.


def evidence(run: Run, row: Array) -> Iterator[Evidence | None]:
    """A little at a time. A patch's fall is shared among its pixels by how much each changed."""
    style, frozen = run.setup.task.style, run.setup.task.frozen_part
    [picture] = style.pictures(row)

    def scored(pictures: Array) -> Array:
        rows = pictures.reshape(len(pictures), -1)
        return scores(
            run, np.array([*map(frozen.row_of_thumbnail, rows)]) if frozen else rows, answer
        )

    if style.ground is None:
        cover = picture.mean(axis=(0, 1))
    else:
        cover = np.array(style.low + style.ground * (style.high - style.low))
    answer = 0
    if run.setup.task.gives == "classes":
        answer = int(run.answers.class_numbers(run.answers.predict(row[None]))[0])
    [whole], change = scored(picture[None]), np.abs(picture - cover).sum(axis=2)

    across = FOR_A_PHOTO if frozen else PATCHES_ACROSS
    patches = list(product(*(_stretches(length, across) for length in change.shape)))
    covers, pixels = np.zeros(change.shape), np.zeros(change.shape)
    for patch in patches:
        covers[patch] += 1
    patches = [patch for patch in patches if change[patch].any()]
    at_once = across if frozen else 1 + PRODUCTS_AT_ONCE // run.setup.cost
    for first in range(0, len(patches), at_once):
        some = patches[first : first + at_once]
        covered = np.repeat(picture[None], len(some), axis=0)
        for copy, patch in zip(covered, some, strict=True):
            copy[patch] = cover
        falls = whole - scored(covered)
        for fall, patch in zip(falls, some, strict=True):
            pixels[patch] += fall * change[patch] / change[patch].sum()
        yield None
    yield Evidence(row, answer, np.nan_to_num(pixels / covers))


@np.errstate(all="ignore")
def scores(run: Run, rows: Array, answer: int) -> Array:
    """How far the answer's sum is ahead of the others'. Under a softmax, this is its log odds.

    A probability would not do: near 100 % it hardly moves.
    """
    if run.setup.task.gives != "classes":
        return run.answers.predict(rows)[:, answer]
    z, _ = run.model.last_layer(run.setup.data.encode(rows))
    if z.shape[1] == 1:
        return z[:, 0] if answer else -z[:, 0]
    return np.asarray(z[:, answer] - np.logaddexp.reduce(np.delete(z, answer, axis=1), axis=1))


def _stretches(length: int, across: int) -> list[slice]:
    size = max(round(length / across), min(length // 3, SMALLEST_PATCH), 1)
    step = max(size // 2, 1)
    return [slice(start, start + size) for start in range(0, length - size + step, step)]
