"""Some rows in place of all, so that a look at a large table is quick. Always the same ones."""

from collections.abc import Sequence

import numpy as np

from nnviz.engine.arrays import Integers
from nnviz.engine.training import Examples
from nnviz.experiment.setup import Setup


def sampled(rows: Integers, most: int) -> Integers:
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def sample_of(setup: Setup, work: int) -> Examples:
    """Training rows alone, and no more of them than `work` allows, in rows × `Setup.cost`."""
    fewest = 64 if setup.net.has_patches else 16  # A few pictures of each class, however costly.
    rows = sampled(setup.data.train_rows, max(work // setup.cost, fewest))
    return setup.examples._replace(train_rows=rows, validation_rows=rows[:0], test_rows=rows[:0])


def spread_over(layers: Sequence[int], most: int) -> list[int]:
    """Some of the layers, evenly spaced from the first to the last."""
    return [layers[round(k)] for k in np.linspace(0, len(layers) - 1, min(len(layers), most))]
