"""The straight borders that a classifier's last layer draws between the classes."""

from functools import cache
from typing import NamedTuple

import numpy as np

from nnviz.engine.activations import Activation
from nnviz.engine.arrays import Array
from nnviz.engine.model import Model

Corner = tuple[float, float]


class Scores(NamedTuple):
    """At a point p, the classes score weights·p + biases, and the highest score wins."""

    weights: Array  # classes × dimensions.
    biases: Array

    @staticmethod
    def of(weights: Array, biases: Array, tipping: float) -> "Scores":
        """From a layer's own. One neuron stands for two classes, and says yes above `tipping`."""
        if len(weights) > 1:
            return Scores(weights, biases)
        return Scores(np.vstack([0 * weights, weights]), np.append(0.0, biases - tipping))

    @staticmethod
    def of_last_layer(model: Model, activation: Activation) -> "Scores":
        k = len(model.net.layers) - 1
        return Scores.of(model.weights(k), model.biases(k), tipping_sum(activation))

    def on_plane(self, origin: Array, directions: Array) -> "Scores":
        """For points that are origin + directions·p."""
        return Scores(self.weights @ directions, self.biases + self.weights @ origin)

    def regions(self, bounds: Array) -> list[Array]:
        """For each class, the corners (n × 2) of the part of a rectangle in which it wins."""
        (left, right), (bottom, top) = bounds.tolist()
        table, found = np.column_stack(self).tolist(), []
        for k, own in enumerate(table):
            corners = [(left, bottom), (right, bottom), (right, top), (left, top)]
            for other in table[:k] + table[k + 1 :]:
                corners = _cut(corners, *(a - b for a, b in zip(own, other, strict=True)))
            found.append(np.reshape(corners, (-1, 2)))
        return found


def _cut(corners: list[Corner], a: float, b: float, c: float) -> list[Corner]:
    """The part of a convex polygon where a·x + b·y + c > 0 (Sutherland and Hodgman)."""
    kept = []
    for (x0, y0), (x1, y1) in zip(corners[-1:] + corners, corners, strict=False):
        before, after = a * x0 + b * y0 + c, a * x1 + b * y1 + c
        if (before > 0) != (after > 0):
            share = before / (before - after)
            kept.append((x0 + share * (x1 - x0), y0 + share * (y1 - y0)))
        if after > 0:
            kept.append((x1, y1))
    return kept


def tipping_output(activation: Activation) -> float:
    """Halfway from no to yes."""
    return (activation.no + 1) / 2


@cache
def tipping_sum(activation: Activation) -> float:
    """The sum at which a neuron's answer turns from no to yes, found by halving."""
    low, high = -16.0, 16.0
    for _ in range(50):
        middle = (low + high) / 2
        says_yes = activation.value(np.array(middle)) > tipping_output(activation)
        low, high = (low, middle) if says_yes else (middle, high)
    return round(high, 9)
