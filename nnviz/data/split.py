"""Which rows are trained on, which are used for choosing, and which are kept for the test."""

import math

import numpy as np

from nnviz.data.difference import as_keys
from nnviz.data.tasks import (
    ClassificationTask,
    NumericTask,
    SequenceTask,
    TableTask,
    Task,
    TextTask,
)
from nnviz.engine.arrays import Integers

PARTS = "training", "validation", "test"
TRAINING, VALIDATION, TEST = range(len(PARTS))
UNUSED = -1  # A window of a text that lies across the border between two parts.

# Counted in different rows.
FEWEST_ROWS_TO_SPLIT = 20
FEWEST_ROWS_TO_VALIDATE = 160
FEWEST_WINDOWS_TO_SPLIT = 2000  # A shorter text can only be learned by heart.
FEW_VALUES = 20  # A column with no more different values than this is like a category.


def split(task: Task, seed: int) -> Integers:
    """Each row's part. A sequence is tested on its end, and a table on random rows."""
    if isinstance(task, TextTask):
        return _stretches(task)
    rows = np.arange(len(task.inputs))
    if isinstance(task, SequenceTask):
        originals, order = rows, rows[::-1]
    else:
        seed = seed if task.split_seed is None else task.split_seed
        originals, order = first_copies(task), np.random.default_rng(seed).permutation(rows)
    # An original stands for all its copies, which then follow it into its part.
    order, copies = order[originals[order] == order], np.bincount(originals)
    groups = [order]
    if isinstance(task, ClassificationTask):  # Each part gets the same share of each class.
        classes = task.class_numbers[order]
        groups = [order[classes == number] for number in np.unique(classes)]
    shares, parts = _shares(task, len(order)), np.full(len(rows), TRAINING)
    for group in groups:
        parts[group] = _dealt(copies[group], *shares)
    return parts[originals]


def _stretches(task: TextTask) -> Integers:
    """The text is cut in three, with the test at its end. No character is in two parts' rows."""
    rows, count = len(task.inputs), len(task.text)
    usual = 0.1 if rows >= FEWEST_WINDOWS_TO_SPLIT else 0.0
    test = usual if task.test_fraction is None else task.test_fraction
    validation = task.validation_fraction
    if validation is None:
        validation = min(usual, (1 - test) / 4) if test else 0.0
    borders = round((1 - test - validation) * count), round((1 - test) * count)
    of_characters = np.searchsorted(borders, np.arange(count), side="right")
    firsts, lasts = of_characters[:rows], of_characters[task.window :]
    return np.where(firsts == lasts, firsts, UNUSED)


def _shares(task: NumericTask, rows: int) -> tuple[float, float]:
    """The shares of all rows for the test and for validation."""
    test, validation = task.test_fraction, task.validation_fraction
    if isinstance(task, SequenceTask):
        return test or 0.0, validation or 0.0
    if test is None:
        test = 0.25 if rows >= FEWEST_ROWS_TO_SPLIT else 0.0
    if validation is None:  # Generated points are for showing, and keep their picture simple.
        is_wanted = test > 0 and rows >= FEWEST_ROWS_TO_VALIDATE and task.generator is None
        validation = 0.2 * (1 - test) if is_wanted else 0.0
    return test, validation


def _dealt(copies: Integers, test: float, validation: float) -> Integers:
    """The first rows go to the test, the next to validation, and the rest to training."""
    tested, validated = (round(share * copies.sum()) for share in (test, validation))
    middles = copies.cumsum() - copies / 2
    parts = np.select([middles < tested, middles < tested + validated], [TEST, VALIDATION])
    parts[-1] = TRAINING  # At least one row is left to train on.
    return parts


def first_copies(task: TableTask) -> Integers:
    """For each row, the first row that has the same inputs.

    A network that has learned a row by heart would pass a test on a copy of it.
    """
    inputs, first = task.inputs, dict[bytes, int]()
    # A few columns tell most rows apart, which is quick to see. Only the rest are compared whole.
    few = np.nan_to_num(inputs[:, :: 1 + inputs.shape[1] // 12]).T
    sums = sum(np.pi**k * column for k, column in enumerate(few))
    _, groups, sizes = np.unique(sums, return_inverse=True, return_counts=True)
    originals, alike = np.arange(len(inputs)), np.flatnonzero(sizes[groups] > 1)
    if len(alike):
        keys = zip(alike.tolist(), as_keys(inputs[alike]), strict=True)
        originals[alike] = [first.setdefault(key, row) for row, key in keys]
    if len(first) < len(alike) and _must_repeat(task):
        return np.arange(len(inputs))
    return originals


def _must_repeat(task: TableTask) -> bool:
    """Are there more rows than combinations of the columns' few values?

    Then rows that are alike are not copies but different cases, such as two passengers of the
    same class and sex, and new rows will be like them too.
    """
    counts = []
    for name, column in zip(task.columns, task.inputs.T, strict=True):
        counts.append(len(np.unique(column)))
        is_few = name in task.categories or counts[-1] <= FEW_VALUES
        if not is_few or math.prod(counts) >= len(column):
            return False
    return True
