"""A task made ready for a network: split, filled in and scaled."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnviz.data.curvature import Curvature, curvature
from nnviz.data.scaling import Scale, fit_channel_scale, fit_scale, is_constant
from nnviz.data.split import TEST, TRAINING, VALIDATION, first_copies, split
from nnviz.data.tasks import ClassificationTask, NumericTask, SequenceTask, Task, TextTask
from nnviz.engine.arrays import Array, Integers, Mask
from nnviz.engine.layer import Shape
from nnviz.engine.one_hot import OneHotRows, Table, one_hot
from nnviz.problems import InputError, check_limit, listed
from nnviz.schema import Rows, Schema, Several, Vector

# Curvature is measured on a sample of this many rows. A larger table has the rows to guard itself
# against overfitting, and a smaller one shows no shape.
CURVATURE_ROWS, SMALL_TABLES = 300, range(15, 2000)
MOST_SCORED = 1000  # Of the windows in each part of a text.


class Coding(Schema):
    """What was fitted on the training rows, to turn the user's numbers into the network's."""

    fill: Vector  # For each feature, what stands in for a missing value.
    inputs: Scale
    targets: Scale


class RowChange(Schema):
    """Rows taken out of a dataset, and rows to train on that are put at its end."""

    erased: Several[int] = ()
    inputs: Rows | None = None
    answers: Several[Any] = ()  # A label for each row, or its list of targets.


@dataclass(frozen=True, eq=False)
class Dataset:
    task: Task
    parts: Integers  # For each row: TRAINING, VALIDATION or TEST.
    coding: Coding
    # The `token` of what it was changed from, and how, so that a file need only hold the change.
    origin: tuple[object, RowChange] | None = field(default=None, repr=False)
    seed: int | None = None  # What `prepare` was given, if it made this.
    # Stands for this dataset, without keeping its rows in memory.
    token: object = field(default_factory=object, init=False, repr=False)

    def __post_init__(self) -> None:
        rows, columns = len(self.task.inputs), len(self.input_names)
        inputs, targets = self.coding.inputs, self.coding.targets
        if not (
            len(self.parts) == rows
            and len(self.coding.fill) == len(inputs.offset) == len(inputs.unit) == columns
            and len(targets.offset) == len(targets.unit) == self.task.outputs
            and min(inputs.unit.min(), targets.unit.min()) > 0
        ):
            raise InputError("The split or the scaling does not fit the data.")
        if self.held_out.all():
            raise InputError("No rows are left to train on.")

    @cached_property
    def input_names(self) -> tuple[str, ...]:
        """A name for each column of `x`."""
        return self.task.features.names

    @property
    def shape(self) -> Shape:
        """How the numbers in a row of `x` are arranged."""
        if isinstance(self.task, SequenceTask):
            return len(self.input_names), 1
        if isinstance(self.task, TextTask):
            return self.task.window, self.task.outputs
        return self.task.shape or (len(self.input_names),)

    @property
    def cells(self) -> int:
        if self.task.is_text:  # Its rows are never spelled out all at once.
            return len(self.parts)
        return len(self.parts) * (len(self.input_names) + self.task.outputs)

    @cached_property
    def held_out(self) -> Mask:
        """For each row: is it kept out of training?"""
        return np.asarray(self.parts != TRAINING)

    @cached_property
    def train_rows(self) -> Integers:
        return np.flatnonzero(self.parts == TRAINING)

    @cached_property
    def validation_rows(self) -> Integers:
        return np.flatnonzero(self.parts == VALIDATION)

    @cached_property
    def test_rows(self) -> Integers:
        return np.flatnonzero(self.parts == TEST)

    @property
    def judged_rows(self) -> Integers:
        """The test rows, or the training rows where there are none."""
        return self.test_rows if len(self.test_rows) else self.train_rows

    def scored(self, rows: Integers) -> Integers:
        """Those on which their error is measured: all or, of a long text, always the same few."""
        if not self.task.is_text or len(rows) <= MOST_SCORED:
            return rows
        return np.random.default_rng(0).choice(rows, MOST_SCORED, replace=False)

    @cached_property
    def x(self) -> Table:
        """Every row, as the network sees it."""
        if isinstance(self.task, TextTask):
            return OneHotRows(self.task.numbers[:-1], self.task.window, self.task.outputs)
        return self.encode(self.task.inputs)

    @cached_property
    def curvature(self) -> Curvature | None:
        """Of a small table's rows, but for its test rows and its copies."""
        rows = np.flatnonzero(self.parts != TEST)
        if self.task.is_pictures or self.task.is_autoencoder:
            return None
        if isinstance(self.task, SequenceTask | TextTask) or len(rows) >= SMALL_TABLES.stop:
            return None
        rows = rows[first_copies(self.task)[rows] == rows]
        if len(rows) not in SMALL_TABLES:
            return None
        rows = np.random.default_rng(0).permutation(rows)[:CURVATURE_ROWS]
        return curvature(self.x[rows], self.task.wanted[rows])

    def arrays(self) -> tuple[NDArray[Any], ...]:
        """Its large ones."""
        if isinstance(self.x, OneHotRows):
            return self.x.numbers, self.parts, self.train_rows
        return self.task.inputs, self.x

    def encode(self, rows: Array) -> Array:
        """Rows like the task's own inputs, as the network sees them."""
        if isinstance(self.task, TextTask):
            return one_hot(rows.astype(np.int64), self.task.outputs).reshape(len(rows), -1)
        features = filled(self.task.features.of(rows), self.coding.fill)
        return np.ascontiguousarray(self.coding.inputs.apply(features))

    def decode(self, rows: Array, outputs: Array) -> Array:
        """The network's outputs for some rows, in the user's units."""
        if isinstance(self.task, ClassificationTask | TextTask):  # Its targets are never scaled.
            return outputs
        learned = self.coding.targets.undo(outputs)
        if isinstance(self.task, SequenceTask):
            return self.task.next_values(rows, learned)
        return learned

    def targets(self, no: float) -> Table:
        """What the network should give. A classifier says yes with 1, and no with `no`."""
        if isinstance(self.task, TextTask):
            return self.task.wanted
        t = self._scaled_targets
        return no + (1.0 - no) * t[:] if no and isinstance(self.task, ClassificationTask) else t

    @cached_property
    def _scaled_targets(self) -> Table:
        if self.task.is_autoencoder and self.coding.targets == self.coding.inputs:
            return self.x
        if isinstance(self.task, ClassificationTask):  # Its targets are never scaled.
            return np.ascontiguousarray(self.task.wanted)
        return np.ascontiguousarray(self.coding.targets.apply(self.task.wanted[:]))

    def changed(self, change: RowChange) -> "Dataset":
        """With other rows, but the same scaling, and each old row on its side of the split."""
        task = self.task
        if isinstance(task, SequenceTask):
            raise InputError("A sequence has no points to add or erase. Edit its values.")
        if isinstance(task, TextTask):
            raise InputError("A text has no points to add or erase. Edit its characters.")
        if not all(0 <= row < len(task.inputs) for row in change.erased):
            raise InputError("There is no such row to erase.")
        added = task.inputs[:0] if change.inputs is None else change.inputs
        if added.shape[1] != len(task.columns):
            raise InputError(f"A point needs {len(task.columns)} inputs, not {added.shape[1]}.")
        kept, answers = np.delete(np.arange(len(task.inputs)), list(change.erased)), task.answers
        task = task.with_rows(
            np.vstack([task.inputs[kept], added]),
            [*(answers[i] for i in kept.tolist()), *change.answers],
            kept.tolist(),
        )
        parts = np.pad(self.parts[kept], (0, len(added)), constant_values=TRAINING)
        return Dataset(task, parts, self.coding, (self.token, change))

    def afresh(self, seed: int) -> "Dataset":
        """With the split and the scaling fitted again, if that could change them."""
        if self.task.is_text:
            return self
        is_same = self.seed is not None and (self.seed == seed or self.task.split_seed is not None)
        return self if is_same else prepare(self.task, seed)

    def with_split_seed(self, seed: int) -> "Dataset":
        """For the seed that split it. No row changes, so all that is cached stays true."""
        copy = replace(self, task=self.task.but(split_seed=seed))
        vars(copy).update(vars(self) | vars(copy))
        return copy

    def notes(self) -> list[str]:
        """What was assumed in reading the data and making it ready."""
        return list(self._notes)

    @cached_property
    def _notes(self) -> list[str]:
        task, notes = self.task, list(self.task.notes)
        if isinstance(task, TextTask):
            return [*notes, *self._text_notes(task)]
        if gaps := int(np.isnan(task.inputs).sum()):
            notes.append(f"Missing inputs, {gaps:,} in all, were filled in from the training rows.")
        if isinstance(task, SequenceTask):
            if len(self.train_rows) == 1:
                notes.append("One window shows no pattern, so the forecast is only a guess.")
            return notes
        if len(self.train_rows) > 1 and not task.is_pictures:  # Blank corners are no news.
            constant = is_constant(self.x[self.train_rows])
            useful = {k for i, k in enumerate(task.features.sources) if not constant[i]}
            if names := [repr(name) for k, name in enumerate(task.columns) if k not in useful]:
                notes.append(f"The same in every training row, so of no help: {listed(names)}.")
        if not len(self.test_rows) and task.test_fraction != 0:
            notes.append("There are too few rows to hold any out, so there is no test set.")
        return notes

    def _text_notes(self, task: TextTask) -> Iterator[str]:
        if task.rare_characters:
            share = np.mean(task.numbers == task.outputs - 1)
            yield (
                f"A layer has room for {task.outputs:,} neurons, so the rarest "
                f"{len(task.rare_characters):,} characters share one and are never written. "
                f"They are {share:.1%} of the text."
            )
        if not len(self.test_rows) and task.test_fraction != 0:
            yield "The text is too short to hold any out, so there is no test set."


def check_versions(count: int, largest: Dataset) -> None:
    """A run keeps every version of its table whole, to replay from."""
    if largest.task.is_pictures:
        values = count * largest.task.inputs.size
        check_limit(values, "pixel values in all versions of the pictures")
    else:
        check_limit(count * largest.cells, "cells in all versions of a table")


def filled(rows: Array, fill: Array) -> Array:
    gaps = np.isnan(rows)
    return np.where(gaps, fill, rows) if gaps.any() else rows


def _input_scale(task: NumericTask, rows: Array) -> Scale:
    """Where the rows have a shape, all the steps of a channel are scaled alike."""
    if isinstance(task, SequenceTask) or task.shape is None:
        return fit_scale(rows, task.scaling, but_not=task.features.flags)
    return fit_scale(rows.reshape(-1, task.shape[-1]), task.scaling).repeated(rows.shape[1])


def _input_coding(task: NumericTask, train_rows: Integers) -> tuple[Array, Scale]:
    """What fills in for each missing feature, and the features' scale."""
    if not isinstance(task, SequenceTask) and task.shape and task.is_pictures:
        scale = fit_channel_scale(task.inputs, train_rows, task.shape[-1], task.scaling)
        return scale.offset, scale
    rows = task.features.of(task.inputs[train_rows])
    fill = np.nansum(rows, axis=0) / np.maximum((~np.isnan(rows)).sum(axis=0), 1)
    return fill, _input_scale(task, filled(rows, fill))


@np.errstate(over="ignore", invalid="ignore")  # Scale refuses what overflows.
def prepare(task: Task, seed: int) -> Dataset:
    """Split a task, and fit its coding on the training rows alone."""
    parts = split(task, seed)
    if isinstance(task, TextTask):  # Its zeros and ones need no scaling.
        inputs, targets = (
            fit_scale(np.empty((0, steps * task.outputs)), "none") for steps in (task.window, 1)
        )
        return Dataset(task, parts, Coding(fill=inputs.offset, inputs=inputs, targets=targets))
    train_rows = np.flatnonzero(parts == TRAINING)
    fill, inputs = _input_coding(task, train_rows)
    if task.is_autoencoder and not task.features.extras:
        targets = inputs
    elif isinstance(task, ClassificationTask):
        targets = fit_scale(np.empty((0, task.outputs)), "none")
    else:
        targets = fit_scale(task.wanted[train_rows], task.scaling)
    coding = Coding(fill=fill, inputs=inputs, targets=targets)
    return Dataset(task, parts, coding, seed=seed)
