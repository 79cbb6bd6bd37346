"""Where a layer's sums fall on its activation: on a slope, or on a flat part."""

from typing import NamedTuple

import numpy as np

from nnviz.engine.activations import NUMBER, alone
from nnviz.engine.arrays import Array, Mask

BARS = 40
FLAT = 0.1  # A slope below this share of the activation's steepest passes little back.
LEAST_REACH = 5.0  # Far enough from 0 to show any activation's shape.


class Sums(NamedTuple):
    """Where a layer's sums fall on its activation curve."""

    edges: Array
    steep: Array  # For each bar, the share of all the sums that are in it, where there is a slope.
    flat: Array  # The same, where there is next to none.
    curve: Array  # Rows of z and f(z). A softmax has no one curve, so these are its own points.
    cancels: bool  # Cross-entropy cancels the last layer's slope, so it learns on a flat part too.


@np.errstate(all="ignore")
def sums_of(name: str, z: Array, a: Array, reach: float, cancels: bool = False) -> Sums:
    """Sums beyond ±`reach` count in the outermost bars. None is flat if the slope `cancels`."""
    chosen, edges = alone(NUMBER[name]), np.linspace(-reach, reach, BARS + 1)
    z, a = z.ravel(), a.ravel()
    near = np.linspace(-LEAST_REACH, LEAST_REACH, 101)
    if name == "softmax":
        curve = np.column_stack([z.clip(-reach, reach), a])
    else:
        along = np.union1d(near, np.linspace(-reach, reach, 101))
        curve = np.column_stack([along, chosen.value(along)])
    steepest = np.abs(chosen.slope(near, chosen.value(near))).max()
    is_steep: Mask = (np.abs(chosen.slope(z, a)) > FLAT * steepest) | cancels
    bars = (np.nan_to_num(z / reach).clip(-1, 1 - 1e-9) + 1) * (BARS / 2)
    steep, flat = (
        np.bincount(bars[part].astype(int), minlength=BARS) / len(z)
        for part in (is_steep, ~is_steep)
    )
    return Sums(edges, steep, flat, curve, cancels)
