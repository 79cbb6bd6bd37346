"""Rows of three numbers, in a box that can be turned."""

from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from nnviz.engine.arrays import Array
from nnviz.insight.borders import Scores

CORNERS = np.array([*product((0, 1), repeat=3)])
EDGES = np.array([(a, b) for a, b in combinations(CORNERS, 2) if np.sum(a != b) == 1])
TILT = 0.35  # In radians. A little from above, a box looks like one.


class Turned(NamedTuple):
    """As seen on the screen."""

    spots: Array
    edges: Array  # Of the box: 12 × 2 ends × 2.
    sheet: Array  # The corners, in order, of the flat border between two classes.
    bounds: Array  # Which hold the box, however it is turned.


class Solid(NamedTuple):
    values: Array  # n × 3.
    boxed: int  # The box holds the first so many.
    directions: Array  # Across and up, before it is turned: 3 × 2.
    scores: Scores | None

    def turned(self, degrees: float) -> Turned:
        """About the upright axis."""
        across, up = self.directions.T
        depth, turn = np.cross(across, up), np.radians(degrees)
        cos, sin = np.cos(turn), np.sin(turn)
        across, depth = cos * across + sin * depth, cos * depth - sin * across
        screen = np.column_stack([across, np.cos(TILT * sin) * up + np.sin(TILT * sin) * depth])
        low, span = self.values[: self.boxed].min(axis=0), np.ptp(self.values[: self.boxed], axis=0)
        edges, reach = low + EDGES * span, max(float(np.linalg.norm(span)) / 2, 1e-6)
        middle = low + span / 2
        sheet = (self._crossings(edges) - middle) @ screen
        around = sheet - sheet.sum(axis=0) / max(len(sheet), 1)
        return Turned(
            (self.values - middle) @ screen,
            (edges - middle) @ screen,
            sheet[np.argsort(np.arctan2(*around.T))],
            np.outer((reach, reach), (-1, 1)),
        )

    def _crossings(self, edges: Array) -> Array:
        """Where the border cuts the box's edges."""
        if self.scores is None or len(self.scores.biases) != 2:
            return np.empty((0, 3))
        first, second = (edges @ self.scores.weights.T + self.scores.biases).T
        start, end = second - first
        cut = start * end < 0
        shares = start[cut] / (start - end)[cut]
        return np.asarray(edges[cut, 0] + shares[:, None] * (edges[cut, 1] - edges[cut, 0]))
