"""Copies of a row. A network that has learned one by heart would pass a test on the others."""

import math
from collections.abc import Iterable
from hashlib import sha256

import numpy as np

from nnviz.engine.arrays import Array, Integers

FEW_VALUES = 20  # A column with no more different values than this is like a category.


def first_copies(inputs: Array, are_categories: Iterable[bool]) -> Integers:
    """For each row, the first row that has the same inputs."""
    first: dict[bytes, int] = {}
    # A few columns tell most rows apart, which is quick to see. Only the rest are compared whole.
    few = np.nan_to_num(inputs[:, :: 1 + inputs.shape[1] // 12]).T
    sums = sum(np.pi**k * column for k, column in enumerate(few))
    _, groups, sizes = np.unique(sums, return_inverse=True, return_counts=True)
    originals, alike = np.arange(len(inputs)), np.flatnonzero(sizes[groups] > 1)
    if len(alike):
        keys = zip(alike.tolist(), as_keys(inputs[alike]), strict=True)
        originals[alike] = [first.setdefault(key, row) for row, key in keys]
    if len(first) < len(alike) and _must_repeat(inputs, are_categories):
        return np.arange(len(inputs))
    return originals


def _must_repeat(inputs: Array, are_categories: Iterable[bool]) -> bool:
    """Are there more rows than combinations of the columns' few values?

    Then rows that are alike are not copies but different cases, such as two passengers of the
    same class and sex, and new rows will be like them too.
    """
    counts = []
    for is_category, column in zip(are_categories, inputs.T, strict=True):
        counts.append(len(np.unique(column)))
        is_few = is_category or counts[-1] <= FEW_VALUES
        if not is_few or math.prod(counts) >= len(column):
            return False
    return True


def as_keys(rows: Array) -> list[bytes]:
    """Equal rows give equal bytes. A long row gives a digest, so that pictures are not copied."""
    if rows[0].size > 100:
        return [sha256(row + 0.0).digest() for row in rows]  # Adding 0 turns −0 into 0.
    keys: list[bytes] = (rows + 0.0).view(f"V{rows[0].nbytes}").ravel().tolist()
    return keys


def first_alike(numbers: Array) -> Integers:
    """For each row, the first with the same number. A row with 0 is like no other."""
    _, firsts, places = np.unique(numbers, return_index=True, return_inverse=True)
    return np.where(numbers == 0, np.arange(len(numbers)), firsts[places])
