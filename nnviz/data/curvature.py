"""How much of a table a straight line explains, and how much a smooth curve does.

Both are ridge regressions, whose error on a row that is left out has a formula. So this takes
milliseconds, and can suit a network to a table before any training.
"""

from typing import NamedTuple

import numpy as np

from nnviz.data.scaling import fit_scale
from nnviz.engine.arrays import Array

PENALTIES = np.logspace(-4, 2, 13)
SHARPNESSES = 0.3, 2.0, 12.0  # From curves that bend gently to ones that turn sharply.


class Curvature(NamedTuple):
    """The share of the targets' variance that each leaves unexplained, on rows left out."""

    line: float
    curve: float

    @property
    def is_curved(self) -> bool:
        return self.curve < 0.8 * self.line


def curvature(x: Array, t: Array) -> Curvature:
    """x is rows × inputs, and t is rows × targets."""
    x, t = (fit_scale(table, "standard").apply(table) for table in (x, t))
    products = x @ x.T / x.shape[1]
    distances = np.diag(products)[:, None] + np.diag(products) - 2 * products  # Squared.
    curves = (_left_out_error(np.exp(-sharpness * distances), t) for sharpness in SHARPNESSES)
    return Curvature(_left_out_error(products, t), min(curves))


def _left_out_error(likeness: Array, t: Array) -> float:
    """At the best penalty. `likeness` is rows × rows: the kernel."""
    values, vectors = np.linalg.eigh(likeness + 1)  # The 1 gives the fit a bias.
    inverses = 1 / (values + PENALTIES[:, None])
    diagonals, parts = inverses @ (vectors**2).T, vectors.T @ t
    errors = [
        np.mean((vectors @ (inverse[:, None] * parts) / diagonal[:, None]) ** 2)
        for inverse, diagonal in zip(inverses, diagonals, strict=True)
    ]
    return float(min(errors) / (np.mean(t**2) or 1))
