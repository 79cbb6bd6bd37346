"""What a network answers, in the user's own units, and how well."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnviz.data.tasks import ClassificationTask, SequenceTask
from nnviz.engine.arrays import Array, Integers
from nnviz.engine.losses import total_loss
from nnviz.engine.model import SIGNALS_AT_ONCE, Model
from nnviz.experiment.setup import Setup
from nnviz.problems import InputError

MOST_KEPT = 2_000_000  # Rows × outputs.


@dataclass(frozen=True, eq=False)
class Answers:
    """A score is NaN where there are no rows to score."""

    setup: Setup
    model: Model

    @np.errstate(all="ignore")
    def predict(self, rows: Array) -> Array:
        columns = self.setup.task.inputs.shape[1]
        if rows.shape[1] != columns:
            raise InputError(f"The network takes {columns} inputs, but got {rows.shape[1]}.")
        return self.setup.data.decode(rows, self.model.outputs(self.setup.data.encode(rows)))

    def sureness(self, outputs: Array) -> Array:
        """A classifier's outputs, from 0 for no to 1 for yes."""
        return ((outputs - self.setup.no) / (1.0 - self.setup.no)).clip(0, 1)

    def class_numbers(self, outputs: Array) -> Integers:
        """The class that each row of a classifier's outputs stands for."""
        if outputs.shape[1] == 1:
            return (self.sureness(outputs[:, 0]) > 0.5).astype(np.int64)
        return np.asarray(outputs.argmax(axis=1))

    def forecast(self, steps: int) -> Array:
        """A sequence's next values. Each is fed back in to get the one after."""
        task = self.setup.task
        assert isinstance(task, SequenceTask)
        return np.asarray(self.continued(task.filled[None, -task.window :], steps)[0])

    def continued(self, windows: Array, steps: int) -> Array:
        """The (windows × steps) values that it expects after each window of a sequence."""
        width = windows.shape[1]
        values = np.hstack([windows, np.empty((len(windows), steps))])
        for step in range(steps):
            values[:, width + step] = self.predict(values[:, step : width + step])[:, 0]
        return values[:, width:]

    @cached_property
    def _last_layer(self) -> tuple[Array, Array]:
        return self.model.last_layer(self.setup.data.x)

    @property
    def _is_large(self) -> bool:
        """Then its last layer is not kept: with a thousand classes, that can take 160 MB."""
        return len(self.setup.data.x) * self.setup.task.outputs > MOST_KEPT

    @cached_property
    @np.errstate(all="ignore")
    def outputs(self) -> Array:
        """The prediction for each of the task's own rows."""
        data = self.setup.data
        y = self.model.outputs(data.x) if self._is_large else self._last_layer[1]
        return data.decode(self.setup.task.inputs, y)

    @cached_property
    def classes(self) -> Integers:
        """The class that a classifier gives to each of the task's own rows."""
        return self.class_numbers(self.outputs)

    @cached_property
    def train_error(self) -> float:
        return self.error(self.setup.data.train_rows)

    @cached_property
    def validation_error(self) -> float:
        return self.error(self.setup.data.validation_rows)

    @cached_property
    def test_error(self) -> float:
        return self.error(self.setup.data.test_rows)

    @np.errstate(all="ignore")
    def error(self, rows: Integers) -> float:
        x, t, total = self.setup.data.x, self.setup.examples.t, 0.0
        for chunk in np.array_split(rows, 1 + len(rows) * t.shape[1] // SIGNALS_AT_ONCE):
            if self._is_large:
                z, y = self.model.last_layer(x[chunk])
            else:
                z, y = (part.take(chunk, axis=0) for part in self._last_layer)
            total += total_loss(self.setup.backpropagation.loss, z, y, t.take(chunk, axis=0))
        return total / len(rows) if len(rows) else np.nan

    def accuracy(self, rows: Integers) -> float:
        task = self.setup.task
        assert isinstance(task, ClassificationTask)
        right = self.classes[rows] == task.class_numbers[rows]
        return float(right.mean()) if len(rows) else np.nan

    @np.errstate(all="ignore")
    def r2(self, rows: Integers) -> float:
        """The share of the targets' variance that is explained, averaged over the targets."""
        task = self.setup.task
        assert not isinstance(task, ClassificationTask)
        if len(rows) < 2:
            return np.nan
        actual = task.targets[rows]
        errors = ((self.outputs[rows] - actual) ** 2).mean(axis=0)
        return float(1 - np.mean(errors / task.variances(actual)))
