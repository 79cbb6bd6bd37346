"""Dropout: in training, each row goes through a network from which some neurons are missing.

A dropped neuron gives 0. The others give 1 / (1 − p) times as much, where p is the chance of being
dropped. The next layer then gets the same on average as it does later, when none is dropped.
"""

from typing import Any, NamedTuple

import numpy as np

from nnviz.engine.arrays import Array, Integers, elementwise
from nnviz.engine.chance import scramble


class Dropout(NamedTuple):
    """All that decides which neurons are dropped."""

    chances: Array  # p, for each layer.
    seed: int
    epoch: int
    rows: Integers  # The rows that are passing through, by their numbers in the table.


def dropout_of(chances: Array | None, seed: int, epoch: int, rows: Integers) -> Dropout | None:
    """None, for a network that has no dropout. Numba then compiles no code for it."""
    if chances is None:
        return None
    return Dropout(chances, seed, epoch, rows)


def row_key(dropout: Dropout, k: int, row: Any) -> Any:
    """A random number for one row, or for each of several, in layer k."""
    layer_key = scramble(scramble(scramble(dropout.seed + 1) + dropout.epoch) + k)
    return scramble(layer_key + row)


def mask(key: Any, neuron: Any, p: float) -> Any:
    """What a neuron's output is multiplied by: 0 with chance p, and otherwise 1 / (1 − p)."""
    return (scramble(key + neuron) >= int(p * 2**32)) * (1.0 / (1.0 - p))


def drop(dropout: Dropout, k: int, signal: Array) -> None:
    """Multiply a signal of layer k (rows × neurons) by its mask. Both passes get the same mask.

    Like the operations in `arrays.py`, it has a twin in `compiled/`.
    """
    keys, neurons = row_key(dropout, k, dropout.rows[:, None]), np.arange(signal.shape[1])
    signal *= mask(keys, neurons, dropout.chances[k])


@elementwise
def unscale(p: float, a: Array, out: Array) -> None:
    """out = f(z), for each neuron that was kept. Both are rows × neurons."""
    out[:] = a * (1.0 - p)
