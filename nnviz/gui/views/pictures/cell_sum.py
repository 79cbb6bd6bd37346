"""One cell's sum, written out under the feature maps: its inputs × its weights → its value."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF

from nnviz.engine.arrays import Array
from nnviz.experiment.setup import Setup
from nnviz.gui.state.session import Selection
from nnviz.gui.toolkit.formatting import cell, figure
from nnviz.gui.toolkit.painter import CENTRE, RIGHT, Painter
from nnviz.gui.toolkit.theme import GAP, Look
from nnviz.gui.views.names import neuron_name
from nnviz.gui.views.pictures.mosaic import Mosaic, by_channel
from nnviz.gui.views.scales import limit_of
from nnviz.insight.pictures.cells import Activity, map_shape

MOST_TERMS = 9  # In a hover.


class CellSum:
    """Of a kernel with several channels, one is shown in numbers and all as small pictures."""

    def __init__(self, activity: Activity, chosen: Selection, area: QRectF, look: Look) -> None:
        self.setup, self.model = activity.setup, activity.model
        self.chosen, self.look = chosen, look
        self.layer = self.setup.layers[chosen.layer]
        self.working = working = activity.working(chosen.layer, chosen.neuron)
        self.input_limit = limit_of(activity.levels[chosen.layer])
        self.area, (height, width, channels) = area, working.inputs.shape
        is_patch = self.layer.has("size")
        self.channel = self._channel() if is_patch else None

        body = area.adjusted(0, look.px(18), 0, 0)
        has_all = self.layer.has("filters") and channels > 1
        grids = max(area.width() - look.px(170), area.width() / 2)  # The rest is for words.
        room = min(grids * (0.38 if has_all else 0.45), 1.7 * body.height())
        if is_patch:
            across, down = min(room, width * look.px(52)), body.height()
            if not _holds_a_number(QSizeF((across - 2) / width, (down - 2) / height), look):
                across = down = min(across, down)  # Only numbers are worth stretching it for.
            tile = max(int(across), 1), max(int(down), 1)
            self.inputs = Mosaic((1, height, width), tile, tile, 1).at(body.left(), body.top())
        else:
            box = QRectF(body.left(), body.top(), room, body.height())
            self.inputs = Mosaic.fitted((channels, height, width), box, gap=1)
        self.weights: Mosaic | None = None
        self.channels: Mosaic | None = None
        right, (x, y) = self.inputs.rect.right(), self.inputs.corner
        if working.weights is not None:
            self.weights = self.inputs.at(x + self.inputs.rect.width() + look.px(20), y)
            right = self.weights.rect.right()
        if has_all:
            box = QRectF(right + GAP, body.top(), grids * 0.17, body.height())
            self.channels = Mosaic.fitted((channels, height, width), box)
            right = int(box.right())
        self.text_area = area.adjusted(right + 2 * GAP - area.left(), 0, 0, 0)
        self.text_area.setWidth(min(self.text_area.width(), look.px(240)))

    def _channel(self) -> int:
        """That of the chosen weight, or else the one that adds most to the sum."""
        inputs, weights = self.working[:2]
        if weights is None:
            return 0
        if self.chosen.source is not None:
            return self.place_of(self.chosen)[2]
        return int(np.abs((inputs * weights).sum(axis=(0, 1))).argmax())

    def place_of(self, weight: Selection) -> tuple[int, int, int]:
        """Its row, column and channel among its neuron's weights."""
        number = self.model.sources(weight.layer, weight.neuron).index(weight.source or 0)
        row, column, channel = map(int, np.unravel_index(number, self.working.inputs.shape))
        return row, column, channel

    def weight_box(self, weight: Selection) -> QRectF | None:
        if self.weights is None or weight.source is None:
            return None
        row, column, channel = self.place_of(weight)
        return self.weights.cell_box(channel if self.channel is None else 0, row, column)

    def _place_at(self, mosaic: Mosaic | None, point: QPointF) -> tuple[int, int, int] | None:
        if not (mosaic and (found := mosaic.cell_at(point))):
            return None
        tile, row, column = found
        return row, column, tile if mosaic is self.channels else self.channel or tile

    def weight_at(self, point: QPointF) -> Selection | None:
        place = self._place_at(self.weights, point) or self._place_at(self.channels, point)
        if place is None:
            return None
        k, neuron = self.chosen.layer, self.chosen.neuron
        number = np.ravel_multi_index(place, self.working.inputs.shape)
        return Selection(k, neuron, self.model.sources(k, neuron)[number])

    def input_at(self, point: QPointF) -> float | None:
        place = self._place_at(self.inputs, point)
        return None if place is None else float(self.working.inputs[place])

    def lines(self) -> list[tuple[str, float]]:
        """The steps from the products to the cell's value."""
        (inputs, weights, bias, z, a), layer = self.working, self.layer
        if weights is None:
            word = {"max": "the largest", "mean": "their mean"}[layer.mode]
            steps = [(word if layer.has("mode") else "normalised", z)]
        else:
            products = inputs * weights
            shown = products if self.channel is None else products[..., self.channel]
            steps = [(f"{shown.size:,} products", float(shown.sum()))]
            if shown.size < products.size:
                steps.append(("+ the other channels", float(products.sum() - shown.sum())))
            steps.append(("− threshold", -bias) if self.look.thresholds else ("+ bias", bias))
            steps.append(("= sum", z))
        if self.chosen.neuron in layer.silenced:
            return [*steps, ("silenced, it gives", a)]
        if layer.activation == "linear":
            return steps
        return [*steps, (f"{layer.activation.replace('_', ' ')} gives", a)]

    def written_out(self) -> str:
        """For a hover: the largest products, and then the same steps."""
        inputs, weights = self.working[:2]
        steps = [f"{words}: {figure(value, 4)}" for words, value in self.lines()]
        if weights is None:
            return "\n".join(steps)
        if self.channel is not None:
            inputs, weights = inputs[..., self.channel], weights[..., self.channel]
        inputs, weights = inputs.ravel(), weights.ravel()
        largest = np.sort(np.argsort(-np.abs(inputs * weights), kind="stable")[:MOST_TERMS])
        terms = [f"({cell(inputs[n])} × {cell(weights[n])})" for n in largest]
        if len(terms) < inputs.size:
            terms.append("…")
        sum_lines = (" + ".join(terms[first : first + 3]) for first in range(0, len(terms), 3))
        return "\n".join([" +\n".join(sum_lines), *steps])

    def paint(self, painter: Painter) -> None:
        theme, (inputs, weights, *_) = self.look.theme, self.working
        is_conv = self.layer.has("filters")
        caption = "patch" if self.channel is not None else "inputs"
        if self.channels and self.channel is not None:
            caption = f"channel {self.channel + 1}"
        self._paint_numbers(painter, self.inputs, inputs, self.input_limit, caption)
        if self.weights and weights is not None:
            limit = limit_of(self.model.weights(self.chosen.layer) if is_conv else weights)
            name = "kernel" if is_conv else "weights"
            self._paint_numbers(painter, self.weights, weights, limit, f"{name} ±{limit:g}")
            gap = QRectF(self.inputs.rect.topRight(), self.weights.rect.bottomLeft())
            painter.write(gap, "×", theme.ink, CENTRE, 16)
            if self.channels and self.channel is not None:
                stack = by_channel(weights, weights.shape)
                self.channels.paint(painter, theme, theme.signed(stack / limit))
                painter.frame(self.channels.tile_box(self.channel), theme.accent, 1.5)
            if box := self.weight_box(self.chosen):
                painter.frame(box, theme.accent, 2)
        self._paint_steps(painter)

    def _paint_numbers(
        self, painter: Painter, mosaic: Mosaic, values: Array, limit: float, caption: str
    ) -> None:
        look, theme, stack = self.look, self.look.theme, by_channel(values, values.shape)
        if self.channel is not None:
            stack = stack[self.channel, None]
        size = mosaic.cell_box(0, 0, 0).size()
        has_numbers = _holds_a_number(size, look)
        strengths = (stack / limit).clip(-1, 1)
        mosaic.paint(painter, theme, theme.signed(0.6 * strengths if has_numbers else strengths))
        above = QRectF(mosaic.rect).adjusted(-GAP, 0, GAP, 0)
        above.setTop(self.area.top())
        above.setHeight(look.px(18))
        painter.write(above, caption, theme.muted, CENTRE, 12)
        if has_numbers:
            points = min(size.width() / 3.5, size.height() - 2) / look.scale
            painter.setFont(look.font(int(np.clip(points, 9, 16))))
            text = _narrow if size.width() < look.px(34) else cell
            for place, value in np.ndenumerate(stack):
                painter.stamp(mosaic.cell_box(*place), text(value), theme.ink)

    def _paint_steps(self, painter: Painter) -> None:
        look, area, lines = self.look, self.text_area, self.lines()
        title = cell_name(self.setup, self.chosen.layer + 1, self.chosen.neuron, is_short=True)
        box = QRectF(area.left(), area.top(), area.width(), look.px(18))
        painter.write(box, title, look.theme.accent, size=12, bold=True)
        box.moveTop(box.bottom())
        box.setHeight(min((area.height() - box.height()) / len(lines), look.px(22)))
        for number, (words, value) in enumerate(lines, 1):
            is_last = number == len(lines)
            colour = look.theme.ink if is_last else look.theme.muted
            painter.write(box.adjusted(0, 0, -look.px(38), 0), words, colour, size=12, bold=is_last)
            text = cell(value) if abs(value) < 10 else figure(value)
            painter.write(box, text, look.theme.ink, RIGHT, 12, is_last)
            box.moveTop(box.bottom())


def cell_name(setup: Setup, level: int, neuron: int, is_short: bool = False) -> str:
    if len(setup.net.shapes[level]) < 3:
        name = neuron_name(setup, level, neuron)
        return name[0].upper() + name[1:]
    row, column, channel = (n + 1 for n in np.unravel_index(neuron, map_shape(setup, level)))
    if is_short:
        return f"Layer {level}, map {channel} ({row}, {column})"
    return f"Layer {level}, map {channel}, row {row}, column {column}"


def _holds_a_number(size: QSizeF, look: Look) -> bool:
    return size.width() >= look.px(24) and size.height() >= look.px(11)


def _narrow(value: float) -> str:
    """In four characters, such as −.25 or −2.5."""
    if abs(value) < 0.995:
        return cell(value).replace("0.", ".").replace(".00", "0")
    return f"{value:.1f}".replace("-", "−") if abs(value) < 10 else cell(value)
