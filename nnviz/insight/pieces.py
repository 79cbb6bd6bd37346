"""A fitted curve, taken apart into what each neuron of the last hidden layer adds to it."""

from typing import NamedTuple

import numpy as np

from nnviz.engine.arrays import Array, Integers
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup


def has_pieces(setup: Setup) -> bool:
    task = setup.task
    is_curve = task.gives == "numbers" and len(task.given_columns) == setup.sizes[0] == 1
    is_sum = len(setup.layers) > 1 and setup.layers[-1].is_dense
    return is_curve and is_sum and not (task.features.flags or setup.is_recurrent)


class Pieces(NamedTuple):
    """Of the first output, in the user's units. If the last layer is linear, they add up to it."""

    weights: Array  # From each neuron to the output.
    parts: Array  # neurons × rows: each neuron's output, times its weight.
    bias: float
    fit: Array  # The network's answer for each row.
    order: Integers  # The neurons, from the one whose part varies most.

    @np.errstate(all="ignore")
    def added(self, count: int) -> Array:
        """The bias and the so many largest parts."""
        return np.asarray(self.bias + self.parts[self.order[:count]].sum(axis=0))


@np.errstate(all="ignore")
def pieces_of(run: Run, rows: Array) -> Pieces:
    data, last = run.setup.data, len(run.setup.layers) - 1
    outputs = run.model.trace(data.encode(rows)).a
    weights, scale = run.model.weights(last)[0], data.coding.targets
    parts = scale.unit[0] * weights[:, None] * outputs[-2].T
    bias = float(scale.undo(run.model.biases(last))[0])
    order = np.argsort(-np.ptp(parts, axis=1), kind="stable")
    return Pieces(weights, parts, bias, data.decode(rows, outputs[-1])[:, 0], order)
