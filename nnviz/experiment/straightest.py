"""Finding where an activation is straightest, so that a new layer can hand its inputs on."""

import numpy as np

from nnviz.engine.activations import Activation
from nnviz.engine.arrays import Array

# Stretches of sums over which some activation is straight, or nearly.
STRETCHES = (-0.5, 0.5), (0.1, 0.9), (0.4, 1.0)


def straightest(function: Activation, x: Array, can_shift: bool) -> tuple[Array, ...]:
    """For each column of x: the scale, shift, gain and offset that best make the following true.

    x = gain · f(scale · x + shift) + offset
    """
    low, high = x.min(axis=0), x.max(axis=0)
    high = np.where(high - low > 1e-6, high, low + 1)
    ones, zeros = np.ones_like(low), np.zeros_like(low)
    choices = [(ones, zeros), (0.5 / np.maximum(-low, high), zeros)]
    if can_shift:
        choices.insert(1, (ones, (high - low) / 4 - low))  # Above 0, where a relu is straight.
        for first, last in STRETCHES:
            scale = (last - first) / (high - low)
            choices.append((scale, first - scale * low))
    along = np.linspace(low, high, 33)
    fits = []
    for scale, shift in choices:
        a = function.value(scale * along + shift)
        a_moves, x_moves = a - a.mean(axis=0), along - along.mean(axis=0)
        gain = np.nan_to_num((a_moves * x_moves).sum(axis=0) / (a_moves**2).sum(axis=0))
        miss = np.abs(gain * a_moves - x_moves).max(axis=0) / (high - low)
        offset = along.mean(axis=0) - gain * a.mean(axis=0)
        fits.append((round(float(miss.mean()), 9), (scale, shift, gain, offset)))
    return min(fits, key=lambda fit: fit[0])[1]
