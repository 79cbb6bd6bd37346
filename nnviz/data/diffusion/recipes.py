"""Rows to learn the making of: points along an outline or a drawing, and handwritten digits."""

import json
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from nnviz.data.generators import DECIMALS, NOISE_HELP, ROWS_HELP, Recipe
from nnviz.engine.arrays import Array
from nnviz.folders import RESOURCES
from nnviz.schema import as_array, setting

ANGLES = np.linspace(0, 2 * np.pi, 400)
OUTLINES = {  # As complex numbers: x + iy.
    "spiral": (0.7 + 4.3 * ANGLES / ANGLES[-1]) * np.exp(2j * ANGLES),
    "circle": 5 * np.exp(1j * ANGLES),
    "eight": 5 * np.sin(ANGLES) + 2.5j * np.sin(2 * ANGLES),
    "flower": (3.6 + 1.4 * np.cos(5 * ANGLES)) * np.exp(1j * ANGLES),
}


def points_along(strokes: Sequence[Array], count: int, noise: float, seed: int = 0) -> Array:
    """Evenly spread over lines through some points. A stroke of one point becomes a blob."""
    random = np.random.default_rng(seed)
    starts = np.vstack([stroke[: max(len(stroke) - 1, 1)] for stroke in strokes])
    ends = np.vstack([stroke[min(len(stroke) - 1, 1) :] for stroke in strokes])
    lengths = np.hypot(*(ends - starts).T)
    lengths[lengths == 0] = 10 * noise
    k = random.choice(len(starts), count, p=lengths / lengths.sum())
    points = starts[k] + random.random((count, 1)) * (ends - starts)[k]
    return np.asarray(points + random.normal(0, noise, points.shape))


class Outline(Recipe):
    shape: Literal["spiral", "circle", "eight", "flower"] = setting(
        "spiral", "Shape", "The line that the points lie along."
    )
    rows: int = setting(2000, "Rows", ROWS_HELP, ge=10, le=100_000)
    noise: float = setting(0.05, "Noise", NOISE_HELP, ge=0, le=5)

    def data(self) -> dict[str, Any]:
        line = np.column_stack([OUTLINES[self.shape].real, OUTLINES[self.shape].imag])
        return {"inputs": points_along([line], self.rows, self.noise, self.seed).round(DECIMALS)}


class Digits(Recipe):
    """Some of the pictures of the example `mnist`, which has the ten digits in turn."""

    shape: Literal["mnist"] = "mnist"
    rows: int = setting(5000, "Rows", ROWS_HELP, ge=10, le=5000)
    noise: float = setting(0.0, "Noise", NOISE_HELP, ge=0, le=5)

    def data(self) -> dict[str, Any]:
        task = json.loads((RESOURCES / "examples" / "mnist.nnviz").read_bytes())["task"]
        random = np.random.default_rng(self.seed)
        rows = random.permutation(np.arange(5000).reshape(-1, 10)).ravel()[: self.rows]
        pictures = as_array(task["inputs"])[rows]
        if self.noise:
            pictures = random.normal(pictures, 255 * self.noise).clip(0, 255).round()
        labels = [task["labels"][row] for row in rows]
        return {"inputs": pictures, "labels": labels, "shape": (28, 28, 1)}
