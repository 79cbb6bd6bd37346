"""What a task's pictures have in common: their range, their ground, and how they are framed."""

from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnviz.engine.arrays import Array
from nnviz.engine.layer import Shape

SAMPLE = 200  # So many of the task's pictures are measured.
FAINT = 0.15  # Ink that is weaker than this share of the strongest is not part of the figure.


class Figure(NamedTuple):
    """The ink on a plain ground, measured in pixels. Of many pictures, each is an array."""

    length: Array  # The longer side of the box around it.
    stroke: Array  # The mean width of its lines.
    centre: Array  # Of its mass: the row and the column.
    middle: Array  # Of its box: the row and the column.


class Style(NamedTuple):
    """What a task's pictures have in common."""

    shape: Shape
    low: float  # The value of a black pixel.
    high: float  # The value of a white one.
    ground: float | None = None  # From 0 for black to 1 for white, if they are grey and share one.
    figures: Figure | None = None  # If those all have one size and one place.
    white: int | None = None  # In a file that has more than 8 bits.

    def pictures(self, rows: Array) -> Array:
        """As rows × height × width × channels, without any features that follow the pixels."""
        return np.atleast_2d(rows)[:, : prod(self.shape)].reshape(-1, *self.shape)

    def bytes_of(self, rows: Array) -> NDArray[np.uint8]:
        """The same, from 0 to 255."""
        shades = (np.nan_to_num(self.pictures(rows)) - self.low) / (self.high - self.low)
        return np.asarray(255 * shades.clip(0, 1) + 0.5, np.uint8)

    def colours(self, rows: Array) -> NDArray[np.uint8]:
        """The same in RGB, however many channels they have."""
        shades = self.bytes_of(rows)
        if shades.shape[3] == 3:
            return shades
        return np.asarray(shades.mean(axis=3, keepdims=True), np.uint8).repeat(3, axis=3)


def tiled(pictures: NDArray[np.uint8], across: int) -> NDArray[np.uint8]:
    """As one picture, with whole lines of them in reading order."""
    _, height, width, channels = pictures.shape
    lines = pictures.reshape(-1, across, height, width, channels).swapaxes(1, 2)
    return lines.reshape(-1, across * width, channels)


def measured_style(inputs: Array, shape: Shape) -> Style:
    rows = inputs[np.random.default_rng(0).permutation(len(inputs))[:SAMPLE]]
    low, high = min(float(rows.min()), 0.0), float(rows.max())
    if (low == 0 and high > 16 and (rows % 1 == 0).all()) or high <= low:
        high = 255.0  # They are bytes, even if none of them is white.
    style = Style(shape, low, high)
    if shape[2] != 1:
        return style
    pictures = (rows.reshape(-1, *shape[:2]) - low) / (high - low)
    grounds = np.array([np.median(border_of(picture)) for picture in pictures])
    ground = float(np.median(grounds))
    if 0.25 < ground < 0.75 or np.mean(np.abs(grounds - ground) < FAINT) < 0.9:
        return style
    inks = [ink for picture in pictures if (ink := ink_on(picture, ground)).any()]
    if not inks:
        return style
    figures = Figure(*map(np.array, zip(*map(figure_of, inks), strict=True)))
    spreads = figures.length.std(), min(scatter(figures.centre), scatter(figures.middle))
    is_framed = spreads[0] < 0.05 * max(shape) and spreads[1] < 0.04 * max(shape)
    return style._replace(ground=ground, figures=figures if is_framed else None)


def figure_of(ink: Array) -> Figure:
    first, end = box_of(ink)
    places = np.indices(ink.shape) + 0.5
    edge = np.hypot(*np.gradient(np.pad(ink, 2))).sum()
    return Figure(
        length=(end - first).max(),
        stroke=2 * ink.sum() / edge,  # A line's area is its width times half of its outline.
        centre=(places * ink).sum(axis=(1, 2)) / ink.sum(),
        middle=(first + end) / 2,
    )


def box_of(ink: Array) -> tuple[Array, Array]:
    """The first row and column of the figure, and those after its last."""
    places = np.argwhere(ink > FAINT * ink.max())
    return places.min(axis=0), places.max(axis=0) + 1


def ink_on(picture: Array, ground: float) -> Array:
    return (picture - ground if ground < 0.5 else ground - picture).clip(0)


def border_of(picture: Array) -> Array:
    return np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])


def scatter(points: Array) -> float:
    return float(points.std(axis=0).max())
