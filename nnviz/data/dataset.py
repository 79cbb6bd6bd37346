"""A task made ready for a network: split, filled in and scaled."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnviz.data.curvature import Curvature, curvature
from nnviz.data.scaling import Coding
from nnviz.data.split import TEST, TRAINING, UNUSED, VALIDATION
from nnviz.data.tasks import TableTask, Task
from nnviz.engine.arrays import Array, Integers, Mask
from nnviz.engine.layer import Shape
from nnviz.engine.one_hot import AnyRows, OneHotRows
from nnviz.problems import InputError, check_limit, listed
from nnviz.schema import Rows, Schema, Several

# Curvature is measured on a sample of this many rows. A larger table has the rows to guard itself
# against overfitting, and a smaller one shows no shape.
CURVATURE_ROWS, SMALL_TABLES = 300, range(15, 2000)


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

    @cached_property
    def shape(self) -> Shape:
        """How the numbers in a row of `x` are arranged."""
        return self.task.row_shape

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

    @cached_property
    def test_words(self) -> str:
        """How the test was chosen, and which classes it lacks."""
        lacks = listed([f"{name!r:.30}" for name in self.untested], 20)
        words = self.task.to_split.words(self.parts)
        if words and self.task.learned_rows is not None:
            words += ", new to both networks"
        return words + f"; it lacks {lacks}" * bool(lacks)

    @property
    def untested(self) -> list[object]:
        """The classes that have rows, but none in the test."""
        numbers = self.task.class_numbers if self.task.classes and len(self.test_rows) else None
        lacking = () if numbers is None else np.setdiff1d(numbers, numbers[self.test_rows])
        return [self.task.classes[k] for k in lacking]

    @property
    def judged_rows(self) -> Integers:
        """The test rows, or the training rows where there are none."""
        return self.test_rows if len(self.test_rows) else self.train_rows

    def scored(self, rows: Integers) -> Integers:
        """Those on which their error is measured: all or, of a long text, always the same few."""
        if len(rows) <= self.task.most_scored:
            return rows
        return np.random.default_rng(0).choice(rows, self.task.most_scored, replace=False)

    @cached_property
    def x(self) -> AnyRows:
        """Every row, as the network sees it."""
        return self.task.encoded_inputs(self.coding)

    @cached_property
    def curvature(self) -> Curvature | None:
        """Of a small table's rows, but for its test rows and its copies."""
        rows = np.flatnonzero(self.parts != TEST)
        if self.task.is_pictures or self.task.is_autoencoder:
            return None
        if not isinstance(self.task, TableTask) or len(rows) >= SMALL_TABLES.stop:
            return None
        rows = rows[self.task.first_copies[rows] == rows]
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
        return self.task.encode(rows, self.coding)

    def decode(self, rows: Array, outputs: Array) -> Array:
        """The network's outputs for some rows, in the user's units."""
        return self.task.decode(rows, outputs, self.coding)

    def targets(self, no: float) -> AnyRows:
        """What the network should give. A classifier says yes with 1, and no with `no`."""
        t = self._scaled_targets
        return no + (1.0 - no) * t[:] if no and self.task.gives == "classes" else t

    @cached_property
    def _scaled_targets(self) -> AnyRows:
        if self.task.is_autoencoder and self.coding.targets == self.coding.inputs:
            return self.x
        return self.task.encoded_targets(self.coding)

    def changed(self, change: RowChange) -> "Dataset":
        """With other rows, but the same scaling, and each old row on its side of the split."""
        task = self.task
        if not isinstance(task, TableTask):
            raise InputError(f"A {task.kind} has no points to add or erase. Edit its {task.items}.")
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
        if self.task.has_fixed_split:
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
        notes = [*self.task.notes]
        if (learned := self.task.learned_rows) is not None:
            share = f"{learned.mean():.1%} of this data"
            notes.append(f"The first network had learned {share}, so none of that is in the test.")
        return [*notes, *self.task.notes_on(self.parts)]


def check_versions(count: int, largest: Dataset) -> None:
    """A run keeps every version of its table whole, to replay from."""
    if largest.task.is_pictures:
        values = count * largest.task.inputs.size
        check_limit(values, "pixel values in all versions of the pictures")
    else:
        check_limit(count * largest.task.cells, "cells in all versions of a table")


@np.errstate(over="ignore", invalid="ignore")  # Scale refuses what overflows.
def prepare(task: Task, seed: int) -> Dataset:
    """Split a task, and fit its coding on the training rows alone."""
    chosen = seed if task.split_seed is None else task.split_seed
    parts = task.to_split.parts(task.test_fraction, task.validation_fraction, chosen)
    if (learned := task.learned_rows) is not None:
        parts[learned & (parts > TRAINING)] = UNUSED if task.to_split.overlap else TRAINING
    if TRAINING not in parts:
        raise InputError("No rows are left to train on.")
    return Dataset(task, parts, task.fit_coding(np.flatnonzero(parts == TRAINING)), seed=seed)
