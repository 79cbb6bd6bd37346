"""Ridge regression: what one linear neuron with an L2 penalty ends up at, found without training.

That makes it cheap to try many settings before the real network learns with the best of them.
Inputs x are (rows × inputs), and targets t are (rows).
"""

from typing import NamedTuple

import numpy as np

from nnviz.engine.arrays import Array

# The first leaves next to nothing of the weights. Even faint ones would make much of a spike.
PENALTIES = np.array([1e5, 100, 10, 3, 1, 0.3, 0.1, 0.03, 0.01, 0.003, 1e-3, 1e-4, 1e-5, 1e-6])
ROUNDING = 1e-9  # Of the largest target: a miss this small is no miss.
LUCK = 0.5  # An error that is lower by this ÷ rows of itself may be lower by chance.


class Fit(NamedTuple):
    l2: float
    weights: Array
    misses: Array  # For each row, how far off the fit to all the other rows is.


def best_fit(x: Array, t: Array) -> Fit:
    """With no penalty if the targets follow a rule, or else the best by leave-one-out error."""
    return exact_fit(x, t) or _penalised_fit(x, t)


def exact_fit(x: Array, t: Array) -> Fit | None:
    """A fit with no misses. As many rows as weights can always be fitted, so it takes more."""
    rows, inputs = x.shape
    if rows < inputs + (1 if inputs <= 3 else 2) or not t.any():
        return None
    weights = np.asarray(np.linalg.lstsq(x, t)[0], float)
    misses = np.abs(x @ weights - t)
    return Fit(0.0, weights, misses) if misses.max() <= ROUNDING * np.abs(t).max() else None


def _penalised_fit(x: Array, t: Array) -> Fit:
    """The network lowers mean (y − t)² + ½·l2·|w|², so its weights solve (xᵀx + ½·l2·rows)w = xᵀt.

    Along the eigenvectors of xᵀx that is a plain division, for all penalties at once.
    """
    sizes, directions = np.linalg.eigh(x.T @ x)
    along = x @ directions
    shrunk = 1 / (sizes.clip(0)[:, None] + PENALTIES * len(x) / 2)
    weights = (t @ along)[:, None] * shrunk
    leverage = along**2 @ shrunk  # How much of a row's answer comes from its own target.
    misses = np.abs(along @ weights - t[:, None]) / (1 - leverage)
    errors = misses.mean(axis=0)
    # One lucky guess at a spike outweighs all other rows, so a gain must hold without its best row.
    gains = misses[:, :1] - misses
    errors[gains.sum(axis=0) < gains.max(axis=0)] = np.inf
    # With few rows a weak penalty can win by luck, so the strongest that comes close is taken.
    best = np.argmax(errors <= errors.min() * (1 + LUCK / len(x)))
    return Fit(float(PENALTIES[best]), directions @ weights[:, best], misses[:, best])
