"""Where a network's neurons and connections lie on the screen."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QWidget

from nnviz.engine.arrays import Array, Integers
from nnviz.engine.model import Model
from nnviz.experiment.setup import Setup
from nnviz.gui.toolkit.painter import box_around
from nnviz.gui.toolkit.theme import GAP, Look
from nnviz.gui.views.legend import Legend
from nnviz.gui.views.names import level_names

MOST_LINES = 700  # More would be a solid block, and slow.
STRONGEST = 400  # How many are drawn of a network that has more.
SKIPS = 26  # The room for them, under the neurons.


class Lines(NamedTuple):
    places: Integers  # Each line's weight, as its place in the parameters.
    sources: Integers  # Where each line starts, as a place among all inputs and neurons.
    targets: Integers  # Where it ends, counted in the same way.
    ends: Array  # Each line's x and y at its source, then at its neuron.


class Diagram:
    """Level 0 is the inputs, and level k + 1 is layer k."""

    def __init__(self, setup: Setup, widget: QWidget, look: Look) -> None:
        """It fills the widget, but for room at the sides for names, and a line above and below."""
        sizes, metrics, largest_radius = setup.sizes, QFontMetrics(look.font(12)), look.px(26)
        left, right = (
            min(
                max(map(metrics.horizontalAdvance, level_names(setup, level)[-64:])),
                widget.width() // 4,
            )
            + look.px(28)
            + GAP
            for level in (0, len(setup.layers))
        )
        if setup.task.frozen_part:  # Its box stands in place of the inputs' names.
            left = int(0.42 * widget.width())
        bottom = look.px(24) + sum(legend.extra_height for legend in widget.findChildren(Legend))
        bottom += look.px(SKIPS) * any(layer.skip for layer in setup.layers)
        area = QRectF(widget.rect()).adjusted(left, look.px(24), -right, -bottom)
        area.setSize(area.size().expandedTo(QSizeF(1, 1)))
        self.sizes, self.area, self.width = sizes, area, widget.width()
        self.stride = area.width() / (len(sizes) - 1)
        self.xs = np.linspace(area.left(), area.right(), len(sizes))
        self.pitches = [min(area.height() / size, 4 * largest_radius) for size in sizes]
        roomy = min(0.7 * min(self.pitches), self.stride / 2 - look.px(26))  # Room for a weight.
        widest = min(largest_radius, 0.3 * self.stride, max(roomy, look.px(16)))
        self.radii = [min(0.42 * pitch, widest) for pitch in self.pitches]
        self.ys = [
            area.center().y() + (np.arange(size) - (size - 1) / 2) * pitch
            for size, pitch in zip(sizes, self.pitches, strict=True)
        ]
        counts = [layer.weights.size for layer in setup.net.connections]
        self.weights = sum(counts)
        self._most = self.weights if self.weights <= MOST_LINES else STRONGEST // len(counts)
        self.shown_weights = sum(min(count, self._most) for count in counts)

    def centre(self, level: int, neuron: int) -> QPointF:
        return QPointF(self.xs[level], self.ys[level][neuron])

    def box(self, level: int, neuron: int) -> QRectF:
        return box_around(self.centre(level, neuron), 2 * self.radii[level], 2 * self.radii[level])

    def lines_of(self, model: Model, k: int, neurons: Integers, numbers: Integers) -> Lines:
        """Some of layer k's connections: each is of a neuron, and has a number among its own."""
        sources, places = model.joins(k, neurons, numbers)
        neurons, places, sources = (x[sources >= 0] for x in (neurons, places, sources))  # Padding.
        ends = np.empty((len(sources), 4))
        ends[:, 0], ends[:, 2] = self.xs[k : k + 2]
        ends[:, 1], ends[:, 3] = self.ys[k][sources], self.ys[k + 1][neurons]
        first = sum(self.sizes[:k])
        return Lines(places, first + sources, first + self.sizes[k] + neurons, ends)

    def lines(self, model: Model) -> Lines:
        """Every connection or, in a large network, the strongest of each layer."""
        parts, most = [], self._most
        for k in range(len(self.sizes) - 1):
            table = model.table(k)[0]  # Of a conv layer, the neurons of one place.
            w = table.T.ravel()
            picks = (
                np.arange(len(w)) if len(w) <= most else np.argpartition(np.abs(w), -most)[-most:]
            )
            numbers, neurons = np.divmod(picks, max(len(table), 1))
            parts.append(self.lines_of(model, k, neurons, numbers))
        return joined(parts)

    def line(self, model: Model, k: int, neuron: int, source: int) -> Lines:
        numbers = np.flatnonzero(np.equal(model.sources(k, neuron), source))
        return self.lines_of(model, k, np.full_like(numbers, neuron), numbers)

    def lines_at(self, model: Model, level: int, neuron: int) -> Lines:
        """The connections into and out of one neuron."""
        parts = []
        if level > 0:
            numbers = np.arange(model.connections(level - 1).sources.shape[1])
            parts.append(self.lines_of(model, level - 1, np.full_like(numbers, neuron), numbers))
        if level < len(self.sizes) - 1:
            parts.append(self.lines_of(model, level, *model.readers(level, neuron)))
        return joined(parts)

    def stacked_spots(self, lines: Lines, widths: Array, height: float) -> Array:
        """For the labels of lines that cross: beside their neurons, in the order of the lines.

        They go to the side with more neurons, where fewer lines meet. NaN, for any other line.
        """
        spots = np.full((len(widths), 2), np.nan)
        levels = self.xs.searchsorted(lines.ends[: len(widths), 2])  # Those that they lead to.
        for level in set(levels.tolist()):
            own = np.flatnonzero(levels == level)
            lefts, rights = lines.ends[own, 1], lines.ends[own, 3]
            if min(len(set(lefts)), len(set(rights))) < 2:
                continue
            is_right = len(set(rights)) >= len(set(lefts))
            near, far, side = (rights, lefts, level) if is_right else (lefts, rights, level - 1)
            for y in set(near):
                order = np.flatnonzero(near == y)[np.argsort(far[near == y])]
                if (spare := self.pitches[side] - len(order) * height) < 0:
                    continue
                reach = self.radii[side] + 2 + widths[own[order]] / 2
                drift = np.mean((far[order] - y) * reach / self.stride).clip(-spare / 4, spare / 4)
                stack = (np.arange(len(order)) - (len(order) - 1) / 2) * height
                spots[own[order], 0] = self.xs[side] + (-reach if is_right else reach)
                spots[own[order], 1] = y + drift + stack
        return spots

    def clearest_spots(self, ends: Array, margin: float) -> Array:
        """Points along each line, clear of the discs; those furthest from other lines first."""
        starts, spans = ends[:, None, :2], ends[:, None, 2:] - ends[:, None, :2]
        radii = np.take(self.radii, self.xs.searchsorted(ends[:, ::2]))
        first, last = np.minimum((radii + margin) / self.stride, 0.5).T
        spots = starts + np.linspace(first, 1 - last, 7).T[..., None] * spans
        gaps = np.abs(spots[:, None] - spots).sum(axis=-1)  # [line, other line, spot]
        gaps[np.diag_indices(len(spots))] = np.inf
        order = np.argsort(-gaps.min(axis=1, initial=np.inf).round(), kind="stable")
        return np.take_along_axis(spots, order[..., None], axis=1)

    def neuron_at(self, point: QPointF) -> tuple[int, int] | None:
        """The level and number of the neuron under a point."""
        level = int(np.abs(self.xs - point.x()).argmin())
        neuron = int(np.abs(self.ys[level] - point.y()).argmin())
        offset = point - self.centre(level, neuron)
        is_near = max(abs(offset.x()), abs(offset.y())) <= max(self.radii[level], 4) + 2
        return (level, neuron) if is_near else None


def line_mask(model: Model, lines: Lines) -> Array:
    """For each line 1, or 0 if it leaves a silenced neuron."""
    return model.masks()[lines.sources]


def joined(parts: list[Lines]) -> Lines:
    return Lines(*map(np.concatenate, zip(*parts, strict=True)))


def line_at(lines: Lines, point: QPointF, reach: float = 5) -> int | None:
    """The place of the weight whose line is under a point."""
    x0, y0, x1, y1 = lines.ends.T
    across = np.abs((x1 - x0) * (point.y() - y0) - (y1 - y0) * (point.x() - x0))
    distances = np.where(
        (x0 < point.x()) & (point.x() < x1), across / np.hypot(x1 - x0, y1 - y0), np.inf
    )
    return int(lines.places[distances.argmin()]) if (distances <= reach).any() else None
