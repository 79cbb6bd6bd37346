"""Where the parts of an unrolled network lie. Time runs to the right, and the layers upwards."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from nnviz.experiment.setup import Setup
from nnviz.gui.toolkit.painter import box_around, cell_at
from nnviz.gui.toolkit.theme import GAP, Look
from nnviz.insight.unrolling import recurrent_layers


@dataclass(frozen=True)
class Node:
    """One level's neurons at one step, in a grid."""

    level: int
    step: int
    box: QRectF
    count: int

    @cached_property
    def grid(self) -> tuple[int, int, QRectF]:
        """The rows and columns with which the neurons are largest, and the box that they fill."""
        margin = min(4.0, self.box.height() / 8)
        width, height = self.box.width() - 2 * margin, self.box.height() - 2 * margin
        columns = np.arange(1, self.count + 1)
        rows = -(-self.count // columns)
        sides = np.minimum(width / columns, height / rows)
        best = sides.argmax()
        side = max(min(sides[best], 36.0), 0.01)
        filled = box_around(self.box.center(), side * columns[best], side * rows[best])
        return int(rows[best]), int(columns[best]), filled

    def cell(self, neuron: int) -> QRectF:
        _, columns, filled = self.grid
        side, (row, column) = filled.width() / columns, divmod(neuron, columns)
        return QRectF(filled.left() + column * side, filled.top() + row * side, side, side)

    def neuron_at(self, point: QPointF) -> int | None:
        rows, columns, filled = self.grid
        found = cell_at(filled, rows, columns, point)
        if found is None or found[0] * columns + found[1] >= self.count:
            return None
        return found[0] * columns + found[1]


class Arrow(NamedTuple):
    """A use of layer k's weights. A small picture of them lies on it."""

    k: int
    letter: str  # "w" brings the layer's inputs, and "u" its own state of the step before.
    points: list[QPointF]
    chip: QRectF


class Block(NamedTuple):
    """Some columns of layer k's table, whose column 0 is the biases."""

    k: int
    letter: str
    box: QRectF
    columns: range


class Chain:
    """With a `fold` of 0 the steps lie side by side. At 1 they are one loop, which is at `step`."""

    def __init__(self, setup: Setup, area: QRectF, look: Look, fold: float, step: int) -> None:
        self.setup, self.look, px = setup, look, look.px
        self.steps, self.looping = setup.data.shape[0], recurrent_layers(setup)
        self.last_in_time = self.looping[-1] + 1  # The highest level that has steps.
        side = round(np.clip(0.25 * area.width(), px(112), px(320)))
        # A large panel gets larger parts, and not only more of them. Labels grow half as fast.
        growth = float(np.clip(min(area.height() / px(300), area.width() / px(480)), 1, 1.7))
        self.zoom, self.label_growth = growth * look.scale, (1 + growth) / 2
        self.area = area.adjusted(side + px(20), 0, 0, -self.label_px(18))
        self.nodes: list[Node] = []
        self.arrows: list[Arrow] = []
        self.left_out: tuple[float, range] | None = None  # Where dots stand for some steps.
        self._share_height()
        self.blocks = [
            block for k in range(len(setup.layers)) for block in self._blocks(k, area.left(), side)
        ]
        last_x = self._unroll(fold) if fold < 1 else self._loop(step)
        for level in range(self.last_in_time + 1, len(setup.layers) + 1):
            self._add_row_of_neurons(level, last_x)

    def label_px(self, length: float) -> int:
        return self.look.px(length * self.label_growth)

    def _share_height(self) -> None:
        """Each level gets a band, with room for an arrow below it."""
        layers, height = self.setup.layers, max(self.area.height() - self.label_px(16), 1)
        wanted = [26, *(110 if layer.is_recurrent else 28 for layer in layers)]
        self.rise = min(38 * self.zoom, 0.42 * height / len(layers))
        heights = np.array(wanted) * self.zoom
        spare = height - self.rise * len(layers) - heights.sum()
        if spare < 0:  # The recurrent layers give way first.
            tall = np.array(self.looping) + 1
            heights[tall] = np.maximum(heights[tall] + spare / len(tall), heights[0])
            heights *= min((height - self.rise * len(layers)) / heights.sum(), 1)
        else:
            heights[np.array(self.looping) + 1] += spare / len(self.looping)
        bottoms = self.area.bottom() - np.cumsum([0, *(heights[:-1] + self.rise)])
        self.bands = [
            QRectF(self.area.left(), round(bottom - tall), self.area.width(), max(round(tall), 1))
            for bottom, tall in zip(bottoms, heights, strict=True)
        ]

    def _blocks(self, k: int, left: float, width: float) -> list[Block]:
        layer, band, px = self.setup.layers[k], self.bands[k + 1], self.look.px
        sources = self.setup.net.connections[k].weights.shape[1]
        if not sources:  # Its kind declares no connections, so its band is a labelled box.
            return []
        own = layer.neurons if layer.is_recurrent else 0
        parts = {"w": range(1, 1 + sources - own), "u": range(1 + sources - own, 1 + sources)}
        parts["b"] = range(0 if layer.bias == "off" else 1)
        parts = {letter: columns for letter, columns in parts.items() if columns}
        if layer.declared.gates:  # Its gates' letters come first.
            left, width = left + px(12), width - px(12)
        shares = np.array([len(columns) for columns in parts.values()], float)
        shares = np.maximum(shares / shares.sum(), 0.06)
        widths = np.floor(shares / shares.sum() * (width - GAP * (len(parts) - 1)))
        lefts = left + np.cumsum([0, *(widths[:-1] + GAP)])
        return [
            Block(k, letter, QRectF(x, band.top(), wide, band.height()), columns)
            for (letter, columns), x, wide in zip(parts.items(), lefts, widths, strict=True)
        ]

    def _unroll(self, fold: float) -> float:
        """As many of the first and last steps as there is room for. Returns the last one's x."""
        wide, gap, dots = 36 * self.zoom, 32 * self.zoom, 22 * self.zoom
        room = max(self.area.width() - 12 * self.zoom, 1)
        shown: list[int | None] = list(range(self.steps))
        if self.steps > 2 and self.steps * (wide + gap) - gap > room:
            count = min(max(int((room - dots) / (wide + gap)), 2), self.steps - 1)
            shown[count - count // 2 : self.steps - count // 2] = [None]
        widths = np.array([dots if step is None else wide for step in shown])
        stretch = min(room / (widths.sum() + gap * (len(shown) - 1)), 1.6)
        widths, gap = widths * stretch, gap * stretch
        xs = np.cumsum(widths + gap) - widths / 2 - gap
        xs += self.area.left() + (room - xs[-1] - widths[-1] / 2) / 2
        xs += fold * (self.area.center().x() - xs)
        for step, x, width in zip(shown, xs, widths, strict=True):
            if step is not None:
                self._add_step(step, x, width)
            else:
                first = shown.index(None)
                self.left_out = x, range(first, first + self.steps - len(shown) + 1)
        for start, end in zip((xs + widths / 2)[:-1], (xs - widths / 2)[1:], strict=True):
            for k in self.looping if end > start else ():
                y = self.bands[k + 1].center().y()
                self._add_arrow(k, "u", [QPointF(start, y), QPointF(end, y)])
        return float(xs[-1])

    def _loop(self, step: int) -> float:
        """One step, with the other inputs on a tape that passes below it."""
        x, width, pitch = self.area.center().x(), 48 * self.zoom, 44 * self.zoom
        self._add_step(step, x, width)
        reach = int((self.area.width() - pitch) / 2 / pitch)
        for other in range(max(step - reach, 0), min(step + reach + 1, self.steps)):
            if other != step:
                self._add_node(0, other, x + (other - step) * pitch, width)
        for k in self.looping:
            band, near = self.bands[k + 1], x + width / 2
            far, half = near + 44 * self.zoom, min(0.35 * band.height(), 30 * self.zoom)
            top, bottom = band.center().y() - half, band.center().y() + half
            corners = (near, top), (far, top), (far, bottom), (near, bottom)
            self._add_arrow(k, "u", [QPointF(*corner) for corner in corners])
        return x

    def _add_step(self, step: int, x: float, width: float) -> None:
        for level in range(self.last_in_time + 1):
            self._add_node(level, step, x, width)
        for k, (below, above) in enumerate(pairwise(self.bands[: self.last_in_time + 1])):
            self._add_arrow(k, "w", [QPointF(x, below.top()), QPointF(x, above.bottom())])

    def _add_row_of_neurons(self, level: int, x: float) -> None:
        below, band = self.bands[level - 1 : level + 1]
        width = min(self.setup.sizes[level] * (band.height() - 6) + 6, 0.6 * band.width())
        filled = Node(level, 0, QRectF(0, 0, width, band.height()), self.setup.sizes[level]).grid[2]
        width = min(width, filled.width() + 10)  # Many neurons lie in several rows.
        self._add_node(level, 0, min(x, band.right() - width / 2), width)
        self._add_arrow(level - 1, "w", [QPointF(x, below.top()), QPointF(x, band.bottom())])

    def _add_node(self, level: int, step: int, x: float, width: float) -> None:
        band, width = self.bands[level], width if level else min(width, 38 * self.zoom)
        box = QRectF(round(x - width / 2), band.top(), round(width), band.height())
        self.nodes.append(Node(level, step, box, self.setup.net.shapes[level][-1]))

    def _add_arrow(self, k: int, letter: str, points: list[QPointF]) -> None:
        side = round(min(18 * self.zoom, 0.5 * self.rise))
        start, end = points[len(points) // 2 - 1 : len(points) // 2 + 1]
        middle = start * 0.58 + end * 0.42 if len(points) == 2 else (start + end) / 2
        chip = QRectF(round(middle.x() - side / 2), round(middle.y() - side / 2), side, side)
        self.arrows.append(Arrow(k, letter, points, chip))
