"""Random numbers for a task that draws its training rows anew in each epoch."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nnviz.engine.arrays import Array, Integers
from nnviz.engine.chance import scramble

STARTS = 2**19  # A row has one of so many stretches of the same long noise.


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
        """rows × count, with a mean of 0 and a variance of 1."""
        starts = (STARTS * self.uniform(1, purpose=-1)[:, 0]).astype(np.int64)
        return sliding_window_view(_noise(count), count)[starts]


@lru_cache(4)
def _noise(count: int) -> Array:
    """Fresh noise for each picture would take longer than learning from it."""
    return np.random.default_rng(0).standard_normal(STARTS + count)
