"""Some rows to measure a network on."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nnviz.engine.arrays import Array, Integers, Mask
from nnviz.engine.losses import LOSSES
from nnviz.engine.model import Model
from nnviz.engine.network import count_answers


class Answered(NamedTuple):
    """Outputs beside their targets, each rows × outputs."""

    y: Array
    t: Array

    @property
    def squared_errors(self) -> Array:
        return np.asarray(np.mean((self.y - self.t) ** 2, axis=1))


@dataclass(frozen=True)
class Sample:
    """Rows as the network sees them."""

    x: Array
    t: Array

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: Integers | Mask | slice) -> "Sample":
        return Sample(self.x[rows], self.t[rows])

    def losses(self, model: Model, loss: int) -> Array:
        """Each row's error. Their mean is the network's, even if each step has an answer."""
        (z, y), net = model.last_layer(self.x), model.net
        share = len(self) / max(count_answers(net.answered_steps, net.layers[-1], self.t, y), 1)
        return np.asarray(share * LOSSES[loss].value(z, y, self.t).sum(axis=1))

    def answered_by(self, model: Model) -> Answered:
        return Answered(model.outputs(self.x), self.t)

    def misses(self, model: Model) -> float:
        """The mean squared error, whatever the run's own loss is."""
        return float(self.answered_by(model).squared_errors.mean())
