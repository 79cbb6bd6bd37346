"""The borders between classes: straight for the last layer, and traced on a plane of inputs."""

from functools import cache
from typing import NamedTuple, cast

import numpy as np
from contourpy import contour_generator

from nnviz.engine.activations import Activation
from nnviz.engine.arrays import Array, Mask
from nnviz.engine.model import Model
from nnviz.experiment.run import Run
from nnviz.insight.plane import Plane

MOST_BORDERED = 10  # With more classes, the borders would hide the rows.
LARGEST = 1e60  # The square of what a diverging run can reach would overflow.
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


def traced(run: Run, plane: Plane, side: int) -> tuple[Array, Mask]:
    """Points along the lines where the answer changes class, and which are joined to the next."""
    across, up = (np.linspace(low, high, side) for low, high in plane.bounds)
    lines = [np.empty((0, 2))]
    for lead in _leads(run, run.setup.data.encode(plane.rows_at(*np.meshgrid(across, up)))):
        tracer = contour_generator(across, up, lead.reshape(side, side), line_type="Separate")
        lines += cast(list[Array], tracer.lines(0.0))
    return np.vstack(lines), np.concatenate([np.arange(len(line), 0, -1) > 1 for line in lines])


def _leads(run: Run, x: Array) -> list[Array]:
    """For each class but the first, by how much it beats the best of the others at each row."""
    activation = run.setup.layers[-1].function
    z, y = map(tamed, run.model.last_layer(x))
    if z.shape[1] == 1 and activation.is_humped:
        return [y[:, 0] - tipping_output(activation)]
    if z.shape[1] == 1:
        return [z[:, 0] - tipping_sum(activation)]
    scores = (y if activation.is_humped else z).T  # Sums vary more smoothly than outputs.
    return [scores[k] - np.delete(scores, k, axis=0).max(axis=0) for k in range(1, len(scores))]


def tamed(values: Array) -> Array:
    """A copy with no NaN, and nothing too large to square."""
    return np.asarray(np.fmin(np.fmax(values, -LARGEST), LARGEST))
