"""What a score is worth: beside guessing, by class and by row. NaN is a score with no rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nnviz.data.dataset import Dataset
from nnviz.data.pictures.near_copies import copies_of, with_near_copies
from nnviz.data.tables.cells import Watcher, unwatched
from nnviz.data.tasks import Task
from nnviz.engine.arrays import Array, Integers
from nnviz.experiment.labelled import Labelled, beside, table_of
from nnviz.experiment.run import Run


def commonest_class(data: Dataset) -> int:
    """Of the training rows, as its place among the classes."""
    return int(np.bincount(data.task.class_numbers[data.train_rows]).argmax())


def baseline_accuracy(data: Dataset, rows: Integers) -> float:
    """What always answering the commonest training class scores on these rows."""
    actual = data.task.class_numbers[data.scored(rows)]
    return float(np.mean(actual == commonest_class(data))) if len(rows) else np.nan


@np.errstate(all="ignore")
def baseline_r2(data: Dataset, rows: Integers) -> float:
    """What always answering the training rows' mean scores on these rows. It is 0 at best."""
    if len(rows) < 2:
        return np.nan
    actual, guess = data.task.targets[rows], data.task.targets[data.train_rows].mean(axis=0)
    return float(-np.mean((actual.mean(axis=0) - guess) ** 2 / data.task.variances(actual)))


def score_on(
    run: Run, test: Labelled, watcher: Watcher = unwatched
) -> tuple[float, int, list[str]]:
    """Its score on those of the rows that are new to it, their number, and any notes."""
    task, learned = table_of(run.setup.task), run.setup.data.train_rows.tolist()
    both = with_near_copies(beside(task, learned, test), watcher)
    new = np.flatnonzero(~copies_of(both, np.arange(len(both.inputs)) < len(learned)))
    known = len(test.rows) - len(new)
    notes = test.notes + [f"The score leaves out {known:,} rows that are not new."] * (known > 0)
    return score_of(run, both, new, new) if len(new) else np.nan, len(new), notes


@np.errstate(all="ignore")
def score_of(run: Run, task: Task, rows: Integers, among: Integers) -> float:
    """Its accuracy or its R² on another task's rows. R² takes the variance `among` these."""
    outputs = run.answers.predict(task.inputs[rows])
    if task.classes:
        places = np.array([*map(task.classes.index, run.setup.task.classes)])
        said = places[run.answers.class_numbers(outputs)]
        return float(np.mean(said == task.class_numbers[rows]))
    variance = task.variances(task.targets[among])
    return float(1 - np.mean((outputs - task.targets[rows]) ** 2 / variance))


def confusion_matrix(run: Run, rows: Integers) -> Integers:
    """Counts of rows: actual classes × predicted classes."""
    task = run.setup.task
    count = len(task.classes)
    cells = task.class_numbers[rows] * count + run.answers.classes[rows]
    return np.bincount(cells, minlength=count**2).reshape(count, count)


class ClassScores(NamedTuple):
    """Each has a number for each class."""

    precision: Array  # Of the rows that were given the class, the share that have it.
    recall: Array  # Of the rows that have the class, the share that were given it.
    f1: Array  # The harmonic mean of the two.


@np.errstate(invalid="ignore")
def class_scores(confusion: Integers) -> ClassScores:
    right, predicted, actual = confusion.diagonal(), confusion.sum(axis=0), confusion.sum(axis=1)
    return ClassScores(right / predicted, right / actual, 2 * right / (predicted + actual))


def likeliest_classes(run: Run, inputs: Array, most: int) -> dict[int, float]:
    """Their probabilities. They are in the classes' order, so that bars stay put as they move."""
    chances = np.nan_to_num(run.answers.probabilities(run.answers.predict(inputs[None]))[0])
    likeliest = np.argsort(-chances, kind="stable")[:most].tolist()
    return {k: float(chances[k]) for k in sorted(likeliest)}


def early_notes(run: Run) -> Iterator[str]:
    """For a run that was just opened."""
    if run.is_rewound:
        yield (
            f"The file was saved at epoch {run.epoch:,}, and that is the network used here. "
            f"Its training ended with epoch {run.final_epoch:,}."
        )


def stopped_early(run: Run) -> bool:
    """Did its patience run out, so that it stands at its best epoch again?"""
    return run.out_of_patience and run.epoch == run.best_epoch


def early_stopping_note(run: Run) -> str:
    return (
        f"Training stopped early and went back to epoch {run.epoch:,}, because the "
        f"{run.setup.training.patience:,} epochs after it brought no lower validation error."
    )


def worst_first(run: Run, rows: Integers) -> Integers:
    """A classifier's mistakes come first, led by those in which it gave the truth least chance."""
    task, outputs = run.setup.task, run.answers.outputs[rows]
    if task.gives != "classes":
        errors = np.square(outputs - task.targets[rows]).sum(axis=1)
        return rows[np.argsort(-errors, kind="stable")]
    actual, sure = task.class_numbers[rows], run.answers.probabilities(outputs)
    is_right = run.answers.classes[rows] == actual
    return rows[np.lexsort((sure[np.arange(len(rows)), actual], is_right))]
