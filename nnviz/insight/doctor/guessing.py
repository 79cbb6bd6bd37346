"""Checks that a score means what it seems to."""

from contextlib import suppress
from functools import reduce

import numpy as np

from nnviz.data import task_cells
from nnviz.data.split import FEWEST_ROWS_TO_SPLIT, TEST
from nnviz.data.tasks import SequenceTask, Task
from nnviz.engine.arrays import Array, Integers, Mask
from nnviz.experiment import edits
from nnviz.experiment.run import Run
from nnviz.experiment.task_defaults import are_photos
from nnviz.insight.backtest import without_test_rows
from nnviz.insight.doctor import fixes
from nnviz.insight.doctor.finding import Finding, Fix, Place, number
from nnviz.insight.doctor.formulas import terms_of
from nnviz.insight.doctor.patient import MOST_ROWS, NEARLY, Patient
from nnviz.insight.doctor.sample import Answered
from nnviz.insight.samples import sampled
from nnviz.insight.scores import commonest_class
from nnviz.problems import InputError, listed

NEARLY_ALL = 0.95
STEPS_AHEAD = 5
FEWEST_FORECASTS = 20  # Fewer could miss a real gain by chance.


def leak(patient: Patient) -> Finding | None:
    """One input is the answer under another name, or a few of them add up to it."""
    task = patient.setup.task
    if task.shape or task.is_autoencoder or not task.predicts_rows:
        return None  # There is no one column to ignore.
    rows = sampled(np.flatnonzero(patient.setup.data.parts != TEST), MOST_ROWS)
    if len(task.given_columns) < 2 or len(rows) < FEWEST_ROWS_TO_SPLIT:
        return None
    if task.gives == "classes":
        leaks = _name_the_class(task.inputs[rows], task.class_numbers[rows])
        evidence = "it has one value for each class"
    else:
        leaks = _follow_a_target(task.inputs[rows], task.targets[rows])
        evidence = "it is the target in other units"
    columns = np.flatnonzero(leaks)[:1].tolist()
    if not columns and task.gives == "numbers" and task.input_names and not task.generator:
        found = (terms_of(task.inputs[rows], target) for target in task.targets[rows].T)
        columns, evidence = next(filter(None, found), []), "the target is worked out from them"
    if not columns:
        return None
    names = listed([repr(task.columns[column][:40]) for column in columns], len(columns))
    who = f"input {names} gives" if len(columns) == 1 else f"inputs {names} give"
    inputs = tuple(i for i, source in enumerate(task.features.sources) if source in columns)

    def without_them(run: Run) -> Run:
        fewer = reduce(task_cells.without_column, reversed(columns), run.entered.task)
        return edits.with_task(run, fewer)

    return Finding(
        f"The {who} the answer away: {evidence}.",
        "The network only has to copy what it is given, so its score says nothing about the other "
        "inputs. A column like this is usually written down after the answer is known, and a new "
        "row will not have it.",
        Place("network", 0, inputs),
        Fix(f"Ignore {names}", without_them),
    )


def _name_the_class(inputs: Array, classes: Integers) -> Mask:
    """For each column: do nearly all rows of each class have one value, which is theirs alone?"""
    groups = [inputs[classes == k] for k in np.flatnonzero(np.bincount(classes) >= 3)]
    leaks = np.full(inputs.shape[1], len(groups) > 1)
    for group in groups:
        known = np.count_nonzero(~np.isnan(group), axis=0)
        median = np.sort(group, axis=0)[known // 2, np.arange(len(known))]
        here, anywhere = ((rows == median).sum(axis=0) for rows in (group, inputs))
        leaks &= (here >= NEARLY_ALL * np.maximum(known, anywhere)) & (here >= len(group) / 2)
        if not leaks.any():
            break
    return leaks


def _follow_a_target(inputs: Array, targets: Array) -> Mask:
    """For each column: does it lie on a straight line with a target, but for rounding?"""
    x, t = (np.nan_to_num((v - v.mean(axis=0)) / v.std(axis=0)) for v in (inputs, targets))
    correlations = x.T @ t / len(x)
    varies = (np.ptp(inputs, axis=0) > 0)[:, None] & (np.ptp(targets, axis=0) > 0)
    return np.asarray((varies & (np.abs(correlations) > 0.99999)).any(axis=1))


def no_better_than_guessing(patient: Patient) -> Finding | None:
    """Training is over, or leads nowhere, and ignoring the inputs would do as well."""
    run, task = patient.run, patient.setup.task
    if isinstance(task, SequenceTask):
        return _no_better_than_repeating(patient)
    if not run.epoch:
        return None
    if task.gives == "tokens":
        return _no_better_than_counting(patient)
    if patient.is_hopeless:
        verdict = "It does no better than guessing on its own training rows."
        rows = patient.train.answered_by(patient.model)
    elif run.finished and patient.unseen:
        verdict = "It does no better than guessing on rows that it did not train on."
        rows = patient.unseen
    else:
        return None
    if task.gives == "classes":
        own, guess, name = _wrong_classes(patient, task, rows)
        evidence = (
            f"It gets {1 - own.mean():.0%} right, and always answering {name:.40} gets "
            f"{1 - guess.mean():.0%}."
        )
    else:
        own = rows.squared_errors
        guess = rows._replace(y=patient.train.t.mean(axis=0)).squared_errors
        evidence = (
            f"Its squared error is {number(own.mean())}, and that of always answering the "
            f"average is {number(guess.mean())}."
        )
    if is_clearly_lower(own, guess) and not patient.is_hopeless:
        return None
    return Finding(
        f"{verdict} {evidence}",
        "A score means something only beside what guessing gets: where one class is rare, never "
        "naming it already scores high, and a small gain may be chance. The inputs may say little "
        "about the answer, or there may be too few rows to show what they say.",
        Place("output"),
        _way_out(patient, "Find more rows, or inputs that say more"),
    )


def _no_better_than_repeating(patient: Patient) -> Finding | None:
    """A trend under much noise shows only some steps ahead, so those count too."""
    run = patient.run
    test = without_test_rows(run, STEPS_AHEAD) if run.epoch and run.finished else None
    if test is None or len(test.misses) < FEWEST_FORECASTS:
        return None
    own, guess = test.misses, test.baseline_misses
    # Those forecasts overlap and share their luck, so only a large gain counts there.
    is_better_later = np.nansum(own[:, -1]) < 0.8 * np.nansum(guess[:, -1])
    if is_better_later or is_clearly_lower(own[:, 0], guess[:, 0]):
        return None
    return Finding(
        f"It does no better than repeating the last value: its usual error is "
        f"{number(test.error)}, and that of repeating is {number(test.baseline_error)}.",
        "Neighbouring values are close, so the fit looks good and R² is high even if nothing was "
        "learned. In a sequence that wanders by chance, as share prices do, the past says nothing "
        "about the next step, and the last value is the best forecast that there is.",
        Place("output"),
        _way_out(patient, "Trust the range more than the forecast"),
    )


def _no_better_than_counting(patient: Patient) -> Finding | None:
    """A text's own training error says little once it is learned by heart, so both count."""
    answers, guess = patient.run.answers, patient.guessing_error
    error = np.fmax(answers.train_error, answers.validation_error)
    if not (patient.is_hopeless or (patient.run.finished and error > NEARLY * guess)):
        return None
    return Finding(
        f"It does no better than knowing how common each character is: its error is "
        f"{number(error)}, and that alone gives {number(guess)}.",
        "It has found nothing in the characters before that tells it the next one. The text may "
        "be too short to show a pattern, or the training may not suit it.",
        Place("output"),
        _way_out(patient, "Give it a longer text"),
    )


def is_clearly_lower(own: Array, guess: Array) -> bool:
    """Are these errors, row by row, lower by a fifth, or by more than chance would make them?"""
    gains = guess - own
    chance = gains.std() / np.sqrt(len(gains))
    return bool(gains.mean() > min(0.2 * guess.mean(), 2 * chance) or not guess.any())


def _wrong_classes(patient: Patient, task: Task, rows: Answered) -> tuple[Array, Array, str]:
    """1 for each row that the network gets wrong, the same for a guess, and what the guess is."""
    said, actual = map(patient.run.answers.class_numbers, rows)
    commonest = commonest_class(patient.setup.data)
    return 1.0 * (said != actual), 1.0 * (actual != commonest), repr(task.classes[commonest])


def _way_out(patient: Patient, advice: str) -> Fix:
    if are_photos(patient.setup.task):
        return fixes.PRETRAINED
    usual = fixes.usual_network(patient.setup.data)
    with suppress(InputError):  # The run's loss may not suit the usual network.
        mended = usual.apply(patient.run).setup
        if (mended.layers, mended.training) != (patient.layers, patient.training):
            return usual
    return Fix(advice)
