"""A run, as a script or a notebook sees it."""

import os
import warnings
from collections.abc import Iterable, Iterator
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnviz.api import display, window
from nnviz.data.tables.in_memory import rows_to_predict
from nnviz.data.tables.new_rows import NewRows
from nnviz.data.tasks import Task
from nnviz.engine.arrays import Array
from nnviz.engine.blas import one_blas_thread
from nnviz.experiment import edits, files
from nnviz.experiment import run as experiment
from nnviz.experiment.asking import read_rows
from nnviz.experiment.trainer import goal, rewound, slices
from nnviz.export.formats import format_for
from nnviz.insight import sampling, writing
from nnviz.insight.records import error_history
from nnviz.insight.report import report
from nnviz.problems import InputError

FilePath = str | os.PathLike[str]


class Run:
    """A network, its data and its training so far. It never changes: `train` returns a new one."""

    def __init__(self, run: experiment.Run) -> None:
        self._run = run

    def train(self, epochs: int | None = None, **training: Any) -> "Run":
        """The run so many epochs later, or by default at its own stopping point.

        Keywords such as `learning_rate` change the training from here on. After Ctrl+C it returns
        the run as far as it got.
        """
        epochs = None if epochs is None else _count(epochs, "The number of epochs")
        with one_blas_thread():
            run = edits.with_training(self._run, **training)
            try:
                for later in slices(run, goal(run, epochs)):
                    run = later
            except KeyboardInterrupt:
                warnings.warn(f"Training was interrupted at epoch {run.epoch:,}.", stacklevel=2)
        if run.diverged:
            warnings.warn(display.blew_up(run), stacklevel=2)
        return Run(run)

    @one_blas_thread()
    def at(self, epoch: int) -> "Run":
        """The run exactly as it was at another epoch."""
        return Run(rewound(self._run, _count(epoch, "An epoch")))

    def predict(self, x: Any) -> NDArray[Any]:
        """An answer for each row of x: a label, a number, or a row of numbers for several targets.

        x is one row or many. Columns with names are found by name. On pictures, x may also be
        one file, Pillow image or photo's array, or many, or a folder.
        On a text, x is one beginning or many, and each answer is the likeliest next token
        or, to a question, the whole answer.
        """
        task, answers = self._run.setup.task, self._run.answers
        if task.gives == "tokens":
            with one_blas_thread():
                return np.array(writing.likeliest(self._run, self._beginnings(x)))
        outputs = self._outputs(x)
        if task.gives == "classes":
            is_mixed = len({isinstance(label, str) for label in task.classes}) > 1
            labels = np.array(task.classes, object if is_mixed else None)
            return labels[answers.class_numbers(outputs)]
        return outputs[:, 0] if task.outputs == 1 else outputs

    def probabilities(self, x: Any) -> Array:
        """For each row of x, or each beginning, the chance of each of the `classes`."""
        task, answers = self._run.setup.task, self._run.answers
        if task.gives not in ("classes", "tokens"):
            raise InputError("Only a network that gives classes or text has probabilities.")
        if task.gives == "tokens":
            with one_blas_thread():
                return writing.probabilities(self._run, self._beginnings(x))
        return answers.probabilities(self._outputs(x))

    def _outputs(self, x: Any) -> Array:
        with one_blas_thread():
            new = new_rows(self._run.setup.task, x)
            for note in new.notes:
                warnings.warn(note, stacklevel=3)
            return self._run.answers.predict(new.rows)

    @property
    def classes(self) -> list[Any]:
        """A classifier's labels or a text's tokens, in the order of `probabilities`."""
        task = self._run.setup.task
        return [
            *(writing.task_of(self._run).tokens.texts if task.gives == "tokens" else task.classes)
        ]

    def write(
        self,
        beginning: str = "",
        length: int = writing.SAMPLE_LENGTH,
        temperature: float | None = None,
        top_k: int = 0,
    ) -> str:
        """The characters that a network of text writes after a beginning, or its answer.

        The temperature is 0.7, or 0 for questions. With `top_k`, only the likeliest tokens count.
        """
        length, top_k = _count(length, "A length"), _count(top_k, "top_k")
        [beginning] = self._beginnings([beginning])
        with one_blas_thread():
            return writing.sample(self._run, beginning, length, temperature, top_k)

    def _beginnings(self, x: Any) -> list[str]:
        beginnings = [x] if isinstance(x, str) or not isinstance(x, Iterable) else [*x]
        for given in beginnings:
            if not isinstance(given, str):
                raise InputError(f"A beginning should be a string, not {given!r:.40}.")
        for note in writing.unknown_notes(writing.task_of(self._run), *beginnings):
            warnings.warn(note, stacklevel=3)
        return beginnings

    @one_blas_thread()
    def sample(
        self, count: int, label: Any = None, seed: int = 0, steps: int | None = None
    ) -> Array:
        """New rows from a diffusion network, as count × columns. A picture's row is flat."""
        steps = None if steps is None else _count(steps, "The number of steps")
        order = sampling.Order(_count(count, "The count"), label, _count(seed, "A seed"), steps)
        return sampling.samples(self._run, order).rows

    @property
    def epoch(self) -> int:
        return self._run.epoch

    @property
    def layers(self) -> list[dict[str, Any]]:
        """Each layer as a file has it, the last included, with copies of its arrays."""
        model = self._run.model
        return [
            layer.fields() | {name: array.copy() for name, array in model.arrays(k).items()}
            for k, layer in enumerate(self._run.setup.layers)
        ]

    @property
    def weights(self) -> list[Array]:
        """A copy of each layer's weights. A dense layer's are neurons × inputs."""
        return [layer.get("weights", np.empty(0)) for layer in self.layers]

    @property
    def biases(self) -> list[Array]:
        """A copy of each layer's biases."""
        return [layer.get("biases", np.empty(0)) for layer in self.layers]

    @property
    @one_blas_thread()
    def history(self) -> dict[str, NDArray[Any]]:
        """The recorded epochs so far, and the training, test and validation error at each."""
        return error_history(self._run)

    @one_blas_thread()
    def report(self) -> dict[str, Any]:
        """The scores, notes and findings that `nnviz train --json` prints."""
        return report(self._run)

    @one_blas_thread()
    def save(self, path: FilePath) -> None:
        """Write a .nnviz file."""
        files.check_can_save(path_of(path), self._run)
        files.save(self._run, path_of(path))

    @one_blas_thread()
    def export(self, path: FilePath, what: str | None = None) -> None:
        """Write a .onnx, .py or .md file, or a .csv of "history", "weights" or "predictions"."""
        format_for(path_of(path), what, "what").write(self._run, path_of(path))

    def show(self) -> None:
        """Open the window on a copy of the run. Python goes on while the window is open."""
        window.show(self._run)

    @one_blas_thread()
    def __repr__(self) -> str:
        return display.text(self._run)

    @one_blas_thread()
    def _repr_html_(self) -> str:
        """What a notebook shows."""
        return display.html(self._run)


def path_of(given: FilePath) -> Path:
    """No shell has turned ~ into the home folder."""
    return Path(os.path.expanduser(given))  # noqa: PTH111 (Path's raises for ~$book.xlsx)


def new_rows(task: Task, x: Any) -> NewRows:
    x = [*x] if isinstance(x, Iterator) else x  # Such as the files that `Path.glob` finds.
    if not task.is_pictures:
        return rows_to_predict(task, x)
    from nnviz.data.pictures.in_memory import files_among, rows_like

    if paths := [*map(path_of, files_among(x))]:
        new = read_rows(task, paths)
        if new.notes and len(paths) > 1:  # To skip a file would move all the later answers.
            raise InputError(new.notes[0])
        return new
    if (rows := rows_like(task, x)) is not None:
        return NewRows(rows, [], {}, task.dialect)
    return rows_to_predict(task, x)


def _count(given: Any, what: str) -> int:
    """1e4 and NumPy's integers will do."""
    is_number = isinstance(given, Real) and not isinstance(given, bool)
    if not (is_number and 0 <= given < np.inf and given == int(given)):
        raise InputError(f"{what} should be a whole number, 0 or more, not {given!r:.40}.")
    return int(given)
