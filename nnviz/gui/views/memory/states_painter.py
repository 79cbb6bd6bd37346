"""The strokes of the States tab: a map of all the neurons, and a lane for each part of one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from pyqtgraph.functions import arrayToQPath
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor

from nnviz.engine.arrays import Array
from nnviz.gui.toolkit.formatting import brief, ladder
from nnviz.gui.toolkit.painter import CENTRE, RIGHT, Painter
from nnviz.gui.toolkit.theme import GAP, Look, Theme, rgb
from nnviz.gui.views.legend import Key, scale_keys
from nnviz.gui.views.memory.row_view import input_label
from nnviz.gui.views.scales import end_of_scale, finite
from nnviz.insight.unrolling import RowReading

# In the order in which a step works them out.
LANES = {
    "rnn": ("sum", "state"),
    "lstm": ("input gate", "candidate", "forget gate", "cell", "output gate", "state"),
}


class ColourScale:
    """A gate runs from shut to open, in one colour. Anything else has a sign."""

    def __init__(self, name: str, values: Array, theme: Theme) -> None:
        self.name, self.is_gate = name, name.endswith("gate")
        self.theme, self.limit = theme, end_of_scale(values, 0.1)
        if name == "gradient":
            self.theme = theme.for_gradients
            self.limit = end_of_scale(values, 1e-300) if finite(values).any() else 1.0

    def colours(self, values: Array) -> NDArray[np.uint8]:
        if self.is_gate:
            return self.theme.tinted(rgb(self.theme.accent), finite(values))
        return self.theme.signed(finite(values) / self.limit)

    def keys(self) -> list[Key]:
        if self.is_gate:
            return [Key(f"{self.name}  0, shut"), Key("1, open", self.theme.accent, "scale")]
        return scale_keys(self.name, self.limit, self.theme)


@dataclass(frozen=True, eq=False)
class StatesPainter:
    reading: RowReading
    k: int
    name: str  # Of what the map shows.
    neuron: int
    area: QRectF
    look: Look

    @property
    def held(self) -> dict[str, Array]:
        return self.reading.held[self.k]

    @cached_property
    def scale(self) -> ColourScale:
        return ColourScale(self.name, self.held[self.name], self.look.theme)

    @cached_property
    def boxes(self) -> dict[str, QRectF]:
        """Of the inputs, the map and each lane. They share the steps' axis."""
        px, lanes = self.look.px, LANES[self.reading.run.setup.layers[self.k].kind]
        plot = self.area.adjusted(px(76), 0, -px(36), -px(18))
        free = max(plot.height() - px(46), 16)
        lane = int(free * (0.56 if len(lanes) > 2 else 0.42) / len(lanes))
        boxes = {"input": QRectF(plot.left(), plot.top(), plot.width(), px(20))}
        boxes["map"] = QRectF(
            plot.left(), plot.top() + px(24), plot.width(), free - lane * len(lanes)
        )
        for number, name in enumerate(lanes):
            top = boxes["map"].bottom() + px(22) + number * lane
            boxes[name] = QRectF(plot.left(), top, plot.width(), max(lane - 3, 1))
        return boxes

    def paint(self, painter: Painter, step: int | None) -> None:
        """With a line through the step that the mouse is on."""
        look, (inputs, whole, *lanes) = self.look, self.boxes.values()
        self._inputs(painter, inputs)
        self._map(painter, whole)
        title = QRectF(whole.left(), lanes[0].top() - look.px(18), whole.width(), look.px(18))
        painter.write(title, f"Neuron {self.neuron + 1}", look.theme.ink, size=12, bold=True)
        for name in list(self.boxes)[2:]:
            self._lane(painter, name)
        self._axis(painter, lanes[-1])
        if step is not None:
            x, ink = round(self._x(step)) + 0.5, look.theme.ink
            painter.line(QPointF(x, inputs.bottom()), QPointF(x, lanes[-1].bottom()), ink, 0)

    def _x(self, step: int) -> float:
        box = self.boxes["map"]
        return box.left() + (step + 0.5) * box.width() / len(self.reading.levels[0])

    def _name(self, painter: Painter, box: QRectF, text: str, is_bold: bool = False) -> None:
        theme, left = self.look.theme, self.area.left()
        beside = QRectF(left, box.top(), box.left() - left - GAP / 2, box.height())
        painter.write(beside, text, theme.ink if is_bold else theme.muted, RIGHT, 12, is_bold)

    @cached_property
    def labels(self) -> list[str]:
        """Each step's input, if there is room to write them all."""
        steps = len(self.reading.levels[0])
        room = self.boxes["input"].width() / steps / self.look.px(8)  # In characters.
        labels = [input_label(self.reading, step) for step in range(steps)] if room >= 1 else []
        return labels if all(0 < len(label) <= room for label in labels) else []

    def _inputs(self, painter: Painter, box: QRectF) -> None:
        """Without labels, each channel has a line of cells."""
        look, x = self.look, finite(self.reading.levels[0])
        self._name(painter, box, "input")
        if not self.labels:
            shares = (x.T - x.min()) / (np.ptp(x) or 1.0)
            painter.cells(box, look.theme.tinted(rgb(look.theme.muted), shares))
        painter.setFont(look.font(12, bold=True))
        for step, text in enumerate(self.labels):
            painter.stamp(
                QRectF(self._x(step) - 1, box.top(), 2, box.height()), text, look.theme.ink
            )

    def keys(self) -> list[Key]:
        inputs = Key("input  low"), Key("high", self.look.theme.muted, "scale")
        return [*self.scale.keys(), *(() if self.labels else inputs)]

    def _map(self, painter: Painter, box: QRectF) -> None:
        look, values = self.look, self.held[self.name]
        painter.cells(box, self.scale.colours(values.T))
        self._name(painter, box, "neurons")
        height = box.height() / values.shape[1]
        chosen = QRectF(box.left(), box.top() + self.neuron * height, box.width(), height)
        painter.frame(chosen, look.theme.ink)
        beside = QRectF(box.right() + GAP / 2, chosen.top(), look.px(32), height)
        painter.write(beside, str(self.neuron + 1), look.theme.ink, size=12, bold=True)

    def _lane(self, painter: Painter, name: str) -> None:
        """A bar for each step: up from the floor for a gate, and else from the middle."""
        look, box, values = self.look, self.boxes[name], finite(self.held[name][:, self.neuron])
        scale = ColourScale(name, values, look.theme)
        if scale.is_gate:
            floor, heights, span = box.bottom(), values * box.height(), "0 to 1"
            parts = {look.theme.accent: heights}
        else:
            floor, heights = box.center().y(), values / scale.limit * box.height() / 2
            parts = {
                look.theme.positive: heights.clip(0),
                look.theme.negative: heights.clip(None, 0),
            }
            span = f"±{brief(scale.limit)}"
        painter.fillRect(box, look.theme.ground)
        x = np.linspace(box.left(), box.right(), len(values) + 1).repeat(2)
        painter.setRenderHint(painter.RenderHint.Antialiasing, False)  # Upright edges need none.
        for colour, part in parts.items():
            y = floor - np.pad(part.repeat(2), 1)
            painter.fillPath(arrayToQPath(x, y, "all", False), QColor(colour))
        painter.setRenderHint(painter.RenderHint.Antialiasing)
        if box.height() >= look.px(8):
            self._name(painter, box, name, name == self.name)
            beside = QRectF(box.right() + GAP / 2, box.top(), look.px(36), box.height())
            painter.write(beside, span, look.theme.muted, size=11)

    def _axis(self, painter: Painter, above: QRectF) -> None:
        look, steps = self.look, len(self.reading.levels[0])
        line = QRectF(above.left(), above.bottom() + 2, above.width(), look.px(16))
        self._name(painter, line, "step")
        every = round(ladder(max(steps * look.px(30) / max(above.width(), 1), 1)))
        for number in sorted({1, *range(every, steps + 1, every)}):
            box = QRectF(self._x(number - 1) - 30, line.top(), 60, line.height())
            painter.write(box, f"{number:,}", look.theme.muted, CENTRE, 12)
