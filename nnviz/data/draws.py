"""Random numbers for a task that draws its training rows anew in each epoch."""

from typing import NamedTuple

import numpy as np

from nnviz.engine.arrays import Array, Integers
from nnviz.engine.chance import scramble


class Draw(NamedTuple):
    """A row's numbers depend on nothing else, so training can be sliced and replayed exactly."""

    seed: int
    epoch: int
    rows: Integers

    def uniform(self, count: int, purpose: int = 0) -> Array:
        """rows × count, between 0 and 1. Another `purpose` gives other numbers."""
        key = scramble(scramble(scramble(self.seed + 2) + self.epoch) + purpose)
        return (scramble(scramble(key + self.rows[:, None]) + np.arange(count)) + 0.5) / 2**32

    def normal(self, count: int) -> Array:
        """rows × count, with a mean of 0 and a variance of 1 (Box and Muller's method)."""
        radius = np.sqrt(-2 * np.log(self.uniform(count, purpose=-1)))
        return np.asarray(radius * np.cos(2 * np.pi * self.uniform(count, purpose=-2)))
