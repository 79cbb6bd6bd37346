"""Cross-validation: each fold of the rows is scored by a network that learned the other folds."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import NamedTuple

import numpy as np

from nnviz.data.dataset import prepare
from nnviz.data.split import TEST, Examples
from nnviz.data.task_cells import only_rows
from nnviz.engine.arrays import Array, Integers
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.experiment.trainer import goal, slices
from nnviz.insight.scores import baseline_accuracy, baseline_r2, score_of
from nnviz.problems import InputError

FOLDS = 10
NO_FOLD = -2  # A test row's.
EARLIEST = -1  # In time, the rows before the first fold. They are only ever learned from.
SIGNIFICANCE = 0.05  # How often chance may pass for a real difference.


def folds_for(setups: Sequence[Setup], count: int) -> Integers:
    """Each row's fold, the same for all the setups. No setup's test rows are in any fold."""
    first, *others = tasks = [setup.task for setup in setups]
    needs = [task.to_split for task in tasks]
    tables = [rows for rows in needs if isinstance(rows, Examples) and not rows.overlap]
    if len(tables) < len(tasks):
        raise InputError(
            f"A {first.kind} cannot be cross-validated: its rows overlap, "
            "so a fold would be scored on values that the network has learned."
        )
    if not first.predicts_rows:
        raise InputError(f"A {first.kind} task has no score to cross-validate.")
    if any(
        task.kind != first.kind or not np.array_equal(task.wanted[:], first.wanted[:])
        for task in others
    ):
        raise InputError("These runs learn different rows, so they cannot share their folds.")
    if count < 2:
        raise InputError(f"Cross-validation needs at least 2 folds, not {count}.")

    # What any one network needs kept apart counts for all: a split in time, or the fewest groups.
    rows = min(tables, key=lambda rows: (rows.times is None, len(np.unique(rows.leaders))))
    is_free = np.all([setup.data.parts != TEST for setup in setups], axis=0)
    for learned in (task.learned_rows for task in tasks):
        is_free &= True if learned is None else ~learned
    groups, sizes = np.unique(rows.leaders[is_free], return_counts=True)
    if len(groups) < (needed := count + (rows.times is not None)):
        raise InputError(
            f"{count:,} folds need {needed:,} different rows outside the test rows, "
            f"but this data has {len(groups):,}. Rows of one group or date count as one."
        )
    folds = np.full(len(rows.leaders), NO_FOLD)
    if rows.times is None:
        # Dealt out like cards, class by class, so that the folds are alike in size and in classes.
        keys = [np.random.default_rng(0).permutation(len(groups)), sizes]
        keys += [] if rows.classes is None else [rows.classes[groups]]
        folds[groups[np.lexsort(keys)]] = np.arange(len(groups)) % count
    else:
        order = rows.in_order(0)[::-1]
        folds[order[np.isin(order, groups)]] = np.arange(len(groups)) * needed // len(groups) - 1
    return np.where(is_free, folds[rows.leaders], NO_FOLD)


def fold_start(run: Run, folds: Integers, fold: int) -> Run:
    """The run at epoch 0, with only the other folds' rows to scale, train and validate on.

    In time, those are only the earlier folds.
    """
    setup, data = run.setup, run.setup.data
    is_learned = (folds < fold if EARLIEST in folds else folds != fold) & (folds != NO_FOLD)
    share = len(data.validation_rows) / (len(data.validation_rows) + len(data.train_rows))
    task = only_rows(setup.task, np.flatnonzero(is_learned).tolist()).but(
        split="time" if EARLIEST in folds else "random", test_fraction=0, validation_fraction=share
    )
    # Each fold has a seed of its own, since the luck of the start is part of chance.
    training = setup.training.but(seed=(setup.training.seed + fold) % 2**32)
    setup = Setup(prepare(task, fold), setup.layers, training)
    return Run.begin(setup, run.start_for(setup))


def fold_trial(
    run: Run, folds: Integers, fold: int, epochs: int | None = None
) -> Iterator[float | None]:
    """Yields None while it trains, and then the fold's score: NaN if the network blew up."""
    task, run = run.setup.task, fold_start(run, folds, fold)
    for run in slices(run, goal(run, epochs)):  # noqa: B007, B020
        yield None
    # One small fold's own variance could be anything, so R² takes that of all the folds.
    rows, among = np.flatnonzero(folds == fold), np.flatnonzero(folds >= 0)
    yield np.nan if run.diverged else score_of(run, task, rows, among)


def baseline(setup: Setup, folds: Integers) -> float:
    """What guessing scores on the rows of all the folds."""
    guessed = baseline_accuracy if setup.task.classes else baseline_r2
    return guessed(setup.data, np.flatnonzero(folds >= 0))


def cross_validated(
    run: Run, folds: Integers, epochs: int | None, fold_done: Callable[[], object]
) -> Array:
    """Each fold's score, worked out on all cores."""
    is_over = threading.Event()

    def score(fold: int) -> float | None:
        trial = fold_trial(run, folds, fold, epochs)
        return next((found for found in trial if found is not None or is_over.is_set()), None)

    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        futures = [pool.submit(score, fold) for fold in range(folds.max() + 1)]
        for _ in as_completed(futures):
            fold_done()
        return np.array([future.result() for future in futures])
    finally:  # After Ctrl+C, too.
        is_over.set()
        pool.shutdown(cancel_futures=True)


class Verdict(NamedTuple):
    """Networks are named by their places."""

    best: int
    worse: list[int]  # By more than chance explains.
    level: list[int]  # With the best, as far as these folds can tell.


def verdict(scores: Array) -> Verdict | None:
    """From networks × folds. A network that blew up is worse; if all did, there is no verdict."""
    is_finite = np.isfinite(scores.sum(axis=1))
    if not is_finite.any():
        return None
    best = int(np.where(is_finite, scores.mean(axis=1), -np.inf).argmax())
    others = [network for network in range(len(scores)) if network != best]
    # Each comparison is one more chance of a fluke, so they share the significance (Bonferroni).
    worse = [
        other
        for other in others
        if not is_finite[other]
        or p_value(scores[best] - scores[other]) < SIGNIFICANCE / len(others)
    ]
    return Verdict(best, worse, [other for other in others if other not in worse])


def p_value(differences: Array) -> float:
    """How often chance alone gives a mean difference this large, over the folds.

    It is a paired t-test with Nadeau and Bengio's correction. The folds share most of their
    training rows, so their mean is less sure than that of separate experiments would be.
    """
    count = len(differences)
    variance = (1 / count + 1 / (count - 1)) * differences.var(ddof=1)
    # With t = √ν·tan θ, Student's density for ν degrees of freedom is in proportion to cos^(ν−1) θ.
    angle = np.arctan2(abs(differences.mean()), np.sqrt(variance * (count - 1)))
    tail, whole = (np.linspace(start, np.pi / 2, 1000) for start in (angle, 0))
    return float(
        np.trapezoid(np.cos(tail) ** (count - 2), tail)
        / np.trapezoid(np.cos(whole) ** (count - 2), whole)
    )
