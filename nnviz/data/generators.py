"""Made-up data. The same settings always give the same rows, within about ±5 on each axis."""

from collections.abc import Callable
from string import ascii_uppercase
from typing import Any, Literal

import numpy as np
from numpy.random import Generator

from nnviz.engine.arrays import Array, Integers
from nnviz.problems import check_limit
from nnviz.schema import OneOf, Schema, setting

# Each shape places a point for every class number in `c`, out of `k` classes.


def _polar(radius: Array | float, turns: Array) -> Array:
    return np.column_stack([radius * np.cos(2 * np.pi * turns), radius * np.sin(2 * np.pi * turns)])


def blobs(c: Integers, k: int, random: Generator) -> Array:
    return _polar(3.2, c / k + 1 / 8) + random.normal(0, min(0.7, 1.8 / k), (len(c), 2))


def ring(c: Integers, k: int, random: Generator) -> Array:
    return _polar((c + 0.55 * np.sqrt(random.random(len(c)))) * 5 / k, random.random(len(c)))


def quadrants(c: Integers, k: int, random: Generator) -> Array:
    """Each class has two opposite slices, which for two classes are quadrants."""
    slices = c + k * random.integers(2, size=len(c)) + random.uniform(0.08, 0.92, len(c))
    return _polar(5 * np.sqrt(random.uniform(0.04, 1, len(c))), slices / (2 * k))


def moons(c: Integers, k: int, random: Generator) -> Array:
    x, y = _polar(1.0, random.random(len(c)) / 2).T
    return np.column_stack([(x + c - (k - 1) / 2) * 9 / (k + 1), (y - 0.25) * 4 * (-1.0) ** c])


def spiral(c: Integers, k: int, random: Generator) -> Array:
    along = np.sqrt(random.uniform(0.02, 1, len(c)))  # The root spreads points evenly on an arm.
    return _polar(5 * along, 3 / k * along + c / k)


SHAPES = {shape.__name__: shape for shape in (blobs, ring, quadrants, moons, spiral)}

# A curve takes one input, and a surface two.
CURVES: dict[str, Callable[..., Array]] = {
    "line": lambda x: 0.5 * x + 1,
    "parabola": lambda x: 0.2 * x**2 - 2,
    "wave": lambda x: 2 * np.sin(x),
    "step": lambda x: np.where(x < 0, -2.0, 2.0),
    "plane": lambda x1, x2: 0.3 * x1 - 0.2 * x2,
    "hill": lambda x1, x2: 4 * np.exp(-(x1**2 + x2**2) / 10),
    "saddle": lambda x1, x2: 0.15 * x1 * x2,
    "ripples": lambda x1, x2: 2 * np.sin(x1 * 0.7) * np.cos(x2 * 0.7),
}


DECIMALS = 3  # Short enough to read in the grid, and to work with by hand.
ROWS_HELP = "With more rows, learning them by heart is harder."
NOISE_HELP = "Random scatter, which a network should not try to follow."


class Recipe(Schema):
    shape: str
    rows: int = setting(200, "Rows", ROWS_HELP, ge=10, le=100_000)
    noise: float = setting(0.1, "Noise", NOISE_HELP, ge=0, le=5)
    seed: int = setting(0, "Data seed", "Another seed draws other points.", ge=0, lt=2**32)

    def data(self) -> dict[str, Any]:
        """The fields of a task that hold its rows."""
        raise NotImplementedError


class Points(Recipe):
    """Points of several classes in a plane."""

    shape: OneOf[str, SHAPES] = setting("blobs", "Shape", "How the classes lie around each other.")
    classes: int = setting(2, "Classes", "How many kinds of point to tell apart.", ge=2, le=8)

    def data(self) -> dict[str, Any]:
        random, labels = np.random.default_rng(self.seed), np.arange(self.rows) % self.classes
        points = SHAPES[self.shape](labels, self.classes, random)
        points += random.normal(0, self.noise, points.shape)
        return {"inputs": points.round(DECIMALS), "labels": labels.tolist()}


class Bars(Recipe):
    """Tiny pictures of a bar that lies across, one that stands upright, or a cross of both."""

    shape: Literal["bars"] = "bars"

    def data(self) -> dict[str, Any]:
        random, side, reach = np.random.default_rng(self.seed), 10, 2
        labels = np.resize(["across", "upright", "cross"], self.rows)
        pictures = np.zeros((self.rows, side, side))
        for picture, label in zip(pictures, labels, strict=True):
            row, column = random.integers(reach, side - reach, 2)
            if label != "upright":
                picture[row, column - reach : column + reach + 1] = 1
            if label != "across":
                picture[row - reach : row + reach + 1, column] = 1
        pictures = (pictures + random.normal(0, self.noise, pictures.shape)).clip(0, 1).round(2)
        inputs = pictures.reshape(self.rows, -1)
        return {"inputs": inputs, "shape": (side, side, 1), "labels": labels.tolist()}


class Curve(Recipe):
    """Points on a curve or a surface."""

    shape: OneOf[str, CURVES] = setting(
        "wave", "Shape", "The function that the network should find."
    )

    def data(self) -> dict[str, Any]:
        random, curve = np.random.default_rng(self.seed), CURVES[self.shape]
        inputs = random.uniform(-5, 5, (self.rows, curve.__code__.co_argcount)).round(DECIMALS)
        targets = curve(*inputs.T) + random.normal(0, self.noise, self.rows)
        return {"inputs": inputs, "targets": targets.round(DECIMALS)}


class Remember(Recipe):
    """Random symbols, one at each step. The answer is the first of them."""

    shape: Literal["remember"] = "remember"
    gap: int = setting(
        20, "Gap", "How many other symbols come after the one to remember.", ge=1, le=500
    )
    symbols: int = setting(4, "Symbols", "How many different symbols there are.", ge=2, le=26)
    rows: int = setting(1000, "Rows", ROWS_HELP, ge=10, le=100_000)
    noise: float = setting(0.0, "Noise", NOISE_HELP, ge=0, le=5)

    def data(self) -> dict[str, Any]:
        """Each step has a channel for each symbol: 1 for the one that it shows, and else 0."""
        random, steps = np.random.default_rng(self.seed), self.gap + 1
        check_limit(self.rows * steps * self.symbols, "table cells")
        shown = random.integers(self.symbols, size=(self.rows, steps))
        shown[:, 0] = np.arange(self.rows) % self.symbols
        inputs = np.eye(self.symbols)[shown].reshape(self.rows, -1)
        letters = ascii_uppercase[: self.symbols]
        return {
            "inputs": (inputs + random.normal(0, self.noise, inputs.shape)).round(DECIMALS) + 0.0,
            "input_names": [f"{letter} at {t + 1}" for t in range(steps) for letter in letters],
            "shape": (steps, self.symbols),
            "labels": [letters[symbol] for symbol in shown[:, 0]],
        }
