"""What a network answers, in the user's own units, and how well."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from nnviz.data.sequences.task import SequenceTask
from nnviz.data.split import TEST, TRAINING
from nnviz.data.tables.cells import Watcher
from nnviz.engine.arrays import Array, Integers
from nnviz.engine.model import SIGNALS_AT_ONCE, Model
from nnviz.experiment.setup import Setup
from nnviz.problems import InputError

MOST_KEPT = 2_000_000  # Rows × outputs.
SLOW_ANSWERS = 10_000_000  # From this many rows × cost, answering would hold the window up.
PRODUCTS_AT_ONCE = 500_000_000  # About a tenth of a second's work.
ERRORS = "train_error", "validation_error", "test_error"

Value = TypeVar("Value")


class kept(cached_property[Value]):
    """Python 3.11 gives all instances one lock, so a slow network would hold up every other."""

    def __set_name__(self, owner: type, name: str) -> None:
        super().__set_name__(owner, name)
        self.lock = nullcontext()


@dataclass(frozen=True, eq=False)
class WatchedModel(Model):
    """It answers a few rows at a time, so that the work can be watched and cancelled."""

    on_rows: Callable[[int], None]  # Told of each few rows before they are answered.

    def last_layer(self, x: Array) -> tuple[Array, Array]:
        step, pieces = max(PRODUCTS_AT_ONCE // self.net.cost, 1), []
        for at in range(0, max(len(x), 1), step):
            self.on_rows(len(rows := x[at : at + step]))
            pieces.append(super().last_layer(rows))
        z, y = map(np.concatenate, zip(*pieces, strict=True))
        return z, y


@dataclass(frozen=True, eq=False)
class Answers:
    """A score is NaN where there are no rows to score."""

    setup: Setup
    model: Model
    _text_scores: dict[int, tuple[float, float]] = field(default_factory=dict, init=False)

    @np.errstate(all="ignore")
    def predict(self, rows: Array) -> Array:
        columns = self.setup.task.inputs.shape[1]
        if rows.shape[1] != columns:
            raise InputError(f"The network takes {columns} inputs, but got {rows.shape[1]}.")
        return self.setup.data.decode(rows, self.model.outputs(self.setup.data.encode(rows)))

    def sureness(self, outputs: Array) -> Array:
        """A classifier's outputs, from 0 for no to 1 for yes."""
        return ((outputs - self.setup.no) / (1.0 - self.setup.no)).clip(0, 1)

    def probabilities(self, outputs: Array) -> Array:
        """The same, as rows × classes. Of two classes, the one output is about the second."""
        sure = self.sureness(outputs)
        return np.hstack([1 - sure, sure]) if sure.shape[1] == 1 else sure

    def class_numbers(self, outputs: Array) -> Integers:
        """The class that each row of a classifier's outputs stands for."""
        if outputs.shape[1] == 1:
            return (self.sureness(outputs[:, 0]) > 0.5).astype(np.int64)
        return np.asarray(outputs.argmax(axis=1))

    def forecast(self, steps: int) -> Array:
        """A sequence's next values. Each is fed back in to get the one after."""
        task = self.setup.task.as_a(SequenceTask)
        return np.asarray(self.continued(task.filled[None, -task.window :], steps)[0])

    def continued(self, windows: Array, steps: int) -> Array:
        """The (windows × steps) values that it expects after each window of a sequence."""
        width = windows.shape[1]
        values = np.hstack([windows, np.empty((len(windows), steps))])
        for step in range(steps):
            values[:, width + step] = self.predict(values[:, step : width + step])[:, 0]
        return values[:, width:]

    @kept
    def _last_layer(self) -> tuple[Array, Array]:
        return self.model.last_layer(self.setup.data.x[:])

    @property
    def _is_large(self) -> bool:
        """Then its last layer is not kept: with a thousand classes, that can take 160 MB."""
        return len(self.setup.data.x) * self.setup.task.outputs > MOST_KEPT

    @kept
    @np.errstate(all="ignore")
    def outputs(self) -> Array:
        """The prediction for each of the task's own rows."""
        data = self.setup.data
        assert data.task.gives != "tokens", "A text has too many rows to answer them all at once."
        y = self.model.outputs(data.x[:]) if self._is_large else self._last_layer[1]
        return data.decode(self.setup.task.inputs, y)

    @kept
    def classes(self) -> Integers:
        """The class that a classifier gives to each of the task's own rows."""
        if not self._is_large:
            return self.class_numbers(self.outputs)
        chunks = self.in_chunks(np.arange(len(self.setup.data.x)))
        return np.concatenate([self.class_numbers(y) for _, y, _ in chunks])

    @kept
    def train_error(self) -> float:
        return self.error(self.setup.data.train_rows)

    @kept
    def validation_error(self) -> float:
        return self.error(self.setup.data.validation_rows)

    @kept
    def test_error(self) -> float:
        return self.error(self.setup.data.test_rows)

    def take_errors(self, errors: Array) -> None:
        """The three that training has just measured. Those of a mere sample will not do."""
        for name, error, sampled in zip(ERRORS, errors, self.setup.sampled_parts, strict=True):
            if not sampled:
                vars(self).setdefault(name, float(error))

    @np.errstate(all="ignore")
    def error(self, rows: Integers) -> float:
        if self.setup.task.gives == "tokens":
            return self._of_text(rows)[0]
        rows = self.setup.data.scored(rows)  # As in the history.
        x, t, totals = self.setup.data.x, self.setup.examples.t, np.zeros(2)
        for chunk in np.array_split(rows, 1 + len(rows) * t.shape[1] // SIGNALS_AT_ONCE):
            if self._is_large or not self.setup.task.predicts_rows:
                z, y = self.model.last_layer(x[chunk])
            else:
                z, y = (part.take(chunk, axis=0) for part in self._last_layer)
            totals += self.model.total_error(self.setup.backpropagation.loss, z, y, t[chunk])
        return float(totals[0] / max(totals[1], 1)) if len(rows) else np.nan

    def in_chunks(self, rows: Integers) -> Iterator[tuple[Array, Array, Array]]:
        """The last layer's sums, its outputs and their targets, for a few of the rows at a time."""
        x, t = self.setup.examples.x, self.setup.examples.t
        width = max(x.shape[1], t.shape[1])
        for chunk in np.array_split(rows, 1 + len(rows) * width // SIGNALS_AT_ONCE):
            yield *self.model.last_layer(x[chunk]), t[chunk]

    def _of_text(self, rows: Integers) -> tuple[float, float]:
        """The error for a character, and the accuracy, of the part that has these rows."""
        scoring, loss = self.setup.text_scoring, self.setup.backpropagation.loss
        if not (scoring and len(rows)):
            return np.nan, np.nan
        if (part := int(self.setup.data.parts[rows[0]])) not in self._text_scores:
            error = right = tokens = 0.0
            for z, y, t in self.in_chunks(scoring.scored(rows)):
                error += self.model.total_error(loss, z, y, t)[0]
                y, t = (steps.reshape(-1, scoring.task.outputs) for steps in (y, t))
                right, tokens = right + t[np.arange(len(t)), y.argmax(1)].sum(), tokens + t.sum()
            error *= scoring.tokens_per_character[part]
            self._text_scores[part] = float(error / tokens), float(right / tokens)
        return self._text_scores[part]

    @property
    def are_slow(self) -> bool:
        """Then the window has another thread `prepare` them."""
        return self.setup.answering_cost >= SLOW_ANSWERS

    @property
    def is_prepared(self) -> bool:
        return all(name in vars(self) for name in self._wanted)

    @property
    def _wanted(self) -> tuple[str, ...]:
        return ("scores", *ERRORS) if self.setup.task.predicts_rows else ERRORS

    def prepare(self) -> None:
        """Work out what the views will ask for. It is kept."""
        for name in self._wanted:
            getattr(self, name)

    def prepare_watched(self, watcher: Watcher) -> None:
        """The same, a few rows at a time. If it is cancelled, nothing is kept."""
        done = 0

        def on_rows(count: int) -> None:
            nonlocal done
            watcher(min(done * self.setup.cost / self.setup.answering_cost, 1))
            done += count

        watched = replace(self, model=WatchedModel(self.model.net, self.model.parameters, on_rows))
        watched.prepare()
        vars(self).update(vars(watched), model=self.model)

    @kept
    def scores(self) -> dict[int, float]:
        """The accuracy or else R², of the training rows and of any test rows."""
        data = self.setup.data
        score = self.accuracy if data.task.gives == "classes" else self.r2
        parts = {TRAINING: data.train_rows, TEST: data.test_rows}
        return {part: score(rows) for part, rows in parts.items() if len(rows)}

    def accuracy(self, rows: Integers) -> float:
        task = self.setup.task
        if task.gives == "tokens":
            return self._of_text(rows)[1]
        right = self.classes[rows] == task.class_numbers[rows]
        return float(right.mean()) if len(rows) else np.nan

    @np.errstate(all="ignore")
    def r2(self, rows: Integers) -> float:
        """The share of the targets' variance that is explained, averaged over the targets."""
        task = self.setup.task
        if len(rows) < 2:
            return np.nan
        actual = task.targets[rows]
        errors = ((self.outputs[rows] - actual) ** 2).mean(axis=0)
        return float(1 - np.mean(errors / task.variances(actual)))
