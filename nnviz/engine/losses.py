"""How wrong an output is, beside the slope of that wrongness.

`z` is an output neuron's sum, `y` its output (the last layer's `a`) and `t` its target.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nnviz.engine.arrays import Array, elementwise

LEAST_ODDS = {8: 1e-300, 4: 1e-37}  # By a float's bytes. The logarithm of 0 would be infinite.


class Loss(NamedTuple):
    name: str
    value: Callable[[Array, Array, Array], Array]
    slope: Callable[[Array, Array], Array]
    # A loss made for one activation has its slope by z, not by y. The activation's own slope
    # cancels out, and multiplying the two would give 0/0 for a very sure neuron.
    made_for: str | None = None


LOSSES = (
    Loss("squared", lambda z, y, t: (y - t) ** 2, lambda y, t: 2.0 * (y - t)),
    Loss("half_squared", lambda z, y, t: 0.5 * (y - t) ** 2, lambda y, t: y - t),
    Loss("absolute", lambda z, y, t: np.abs(y - t), lambda y, t: np.sign(y - t)),
    Loss(
        "cross_entropy",
        # −t·log y − (1 − t)·log(1 − y), from z, because y rounds to exactly 1 when z is large.
        lambda z, y, t: np.maximum(z, 0.0) - t * z + np.log1p(np.exp(-np.abs(z))),
        lambda y, t: y - t,
        made_for="sigmoid",
    ),
    Loss(
        "cross_entropy",
        lambda z, y, t: -t * np.log(np.maximum(y, LEAST_ODDS[y.itemsize])),
        lambda y, t: y - t,
        made_for="softmax",
    ),
)


def loss_number(name: str, last_activation: str) -> int | None:
    """The loss's place in the table, or None if it does not suit that last layer."""
    for number, loss in enumerate(LOSSES):
        if loss.name == name and loss.made_for in (None, last_activation):
            return number
    return None


def total_loss(kind: int, z: Array, y: Array, t: Array) -> float:
    """Summed over all rows and outputs. z, y and t are rows × outputs."""
    return float(LOSSES[kind].value(z, y, t).sum())


def loss_slope(kind: int, y: Array, t: Array, share: float, delta: Array) -> None:
    """delta = ∂E/∂y, all rows × outputs. `share` is 1 / the batch's size."""
    delta[:] = share * LOSSES[kind].slope(y, t)


def penalty_slope(w: Array, l1: float, l2: float) -> Array:
    """The slope of l1·|w| + ½·l2·w²."""
    return l1 * np.sign(w) + l2 * w


@elementwise
def add_penalties(
    l1: float, l2: float, is_weight: Array, w: Array, gradient: Array, out: Array
) -> None:
    """out = the gradient, plus the penalties' slope. Each array has a number for each parameter."""
    out[:] = gradient + is_weight * penalty_slope(w, l1, l2)
