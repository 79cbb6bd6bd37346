"""The strokes of an unrolled network: its weights on the left, and the steps that share them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainterPath

from nnviz.engine.arrays import Array
from nnviz.gui.state.session import Selection
from nnviz.gui.toolkit.painter import CENTRE, LEFT, RIGHT, Align, Painter, box_around, image_of
from nnviz.gui.toolkit.theme import GAP, Look
from nnviz.gui.views.memory.chain import Arrow, Block, Chain, Node
from nnviz.gui.views.memory.row_view import input_label
from nnviz.gui.views.names import actual_text, answer_text, level_names
from nnviz.gui.views.network.painter import layer_title
from nnviz.gui.views.scales import end_of_scale, finite, typical_limit
from nnviz.insight.unrolling import RowReading

MOST_DISCS = 32  # A layer of more neurons is drawn as small squares.
MOST_CELLS = 400  # Along a side of a table of weights. More would not be seen.
Hovered = tuple[int, str] | None  # A layer and a letter: the weights that the mouse is on.


@dataclass(frozen=True, eq=False)
class ChainPainter:
    reading: RowReading
    chain: Chain
    look: Look

    @cached_property
    def weight_limit(self) -> float:
        return typical_limit(self.reading.run.model.all_weights())

    @cached_property
    def output_limit(self) -> float:
        return max(end_of_scale(held["state"]) for held in self.reading.held.values())

    @cached_property
    def tables(self) -> list[Array]:
        """For each layer, its biases and then its weights: sums × (1 + sources)."""
        model, sign = self.reading.run.model, -1 if self.look.thresholds else 1
        each = map(model.table, range(len(model.net.layers)))
        return [np.column_stack([sign * biases, weights]) for weights, biases in each]

    def paint(
        self, painter: Painter, hovered: Hovered, chosen: Selection | None, step: int | None
    ) -> None:
        """`step` is the one that a folded network is at."""
        chain, colours = self.chain, {}
        for block in chain.blocks:
            numbers = self.tables[block.k][:, block.columns.start : block.columns.stop]
            down, across = 1 + np.array(numbers.shape) // MOST_CELLS
            numbers = numbers[::down, ::across]
            colours[block[:2]] = self.look.theme.signed(finite(numbers) / self.weight_limit)
            self._block(painter, block, colours[block[:2]], block[:2] == hovered)
        self._titles(painter)
        for arrow in chain.arrows:
            painter.setOpacity(self._opacity(arrow.k + 1, 0, step))
            self._arrow(painter, arrow, arrow[:2] == hovered)
            if arrow[:2] in colours:  # A kind may declare no connections.
                painter.cells(arrow.chip, colours[arrow[:2]])
            if arrow[:2] == hovered:
                self._ring(painter, arrow.chip)
        for node in chain.nodes:
            painter.setOpacity(self._opacity(node.level, node.step, step))
            if node.level:
                self._neurons(painter, node, chosen)
            else:
                self._input(painter, node)
        painter.setOpacity(self._opacity(len(chain.bands), 0, step))
        self._answer(painter, chain.nodes[-1])
        painter.setOpacity(1)
        self._dots(painter)
        if chosen and (box := self.weight_box(chosen)):
            self._ring(painter, box)

    def _opacity(self, level: int, own_step: int, step: int | None) -> float:
        """In a loop, the other inputs are dim, and so is the answer until the last step."""
        if step is None or 0 < level <= self.chain.last_in_time:
            return 1
        is_now = step == self.chain.steps - 1 if level else step == own_step
        return 1 if is_now else 0.2 if level else 0.5

    # The weights

    def weight_box(self, chosen: Selection) -> QRectF | None:
        model, rows = self.reading.run.model, len(self.tables[chosen.layer])
        column = [None, *model.sources(chosen.layer, chosen.neuron)].index(chosen.source)
        for k, _, box, columns in self.chain.blocks:
            if k == chosen.layer and column in columns:
                width, height = box.width() / len(columns), box.height() / rows
                left = box.left() + columns.index(column) * width
                return QRectF(left, box.top() + chosen.neuron % rows * height, width, height)
        return None

    def _block(self, painter: Painter, block: Block, colours: np.ndarray, is_hovered: bool) -> None:
        look, box = self.look, block.box
        painter.cells(box, colours)
        if self.reading.run.setup.layers[block.k].declared.gates:
            for gate in 1, 2, 3:
                y = round(box.top() + gate * box.height() / 4) + 0.5
                painter.drawLine(QPointF(box.left(), y), QPointF(box.right(), y))
        if is_hovered:
            self._ring(painter, box)
        if self.chain.rise >= look.px(28):
            line = self.chain.label_px(14)
            letter = "θ" if block.letter == "b" and look.thresholds else block.letter
            below = QRectF(box.left() - GAP, box.bottom(), box.width() + 2 * GAP, line)
            self._letter(painter, below, letter)

    def _titles(self, painter: Painter) -> None:
        look, chain = self.look, self.chain
        line = chain.label_px(16)
        for k, layer in enumerate(self.reading.run.setup.layers):
            band, title = chain.bands[k + 1], layer_title(layer)
            above = QRectF(GAP / 2, band.top() - line - 1, band.left() - GAP, line)
            has_room = k == chain.looping[-1] < len(chain.bands) - 2 and band.height() > look.px(48)
            if has_room and chain.steps > 1:  # Only one arrow rises from the last recurrent layer.
                note = f"{title}: one set for all {chain.steps:,} steps"
                above.setRight(band.center().x() - look.px(16))
                painter.setFont(look.font(self._size(12)))
                if painter.fontMetrics().horizontalAdvance(note) < above.width():
                    title = note
            if chain.rise >= look.px(14):
                self._write(painter, above, title, LEFT)
            if layer.declared.gates and band.height() >= look.px(44):
                for gate, letter in enumerate("ifgo"):
                    top = band.top() + gate * band.height() / 4
                    box = QRectF(GAP / 2, top, look.px(10), band.height() / 4)
                    self._write(painter, box, letter)
        below = QRectF(0, chain.area.bottom(), chain.area.left() - GAP, chain.label_px(18))
        self._write(painter, below, "step", RIGHT)

    def _arrow(self, painter: Painter, arrow: Arrow, is_hovered: bool) -> None:
        look, (*_, before, tip) = self.look, arrow.points
        colour = look.theme.accent if is_hovered else look.theme.muted
        along = (tip - before) / max((tip - before).manhattanLength(), 1e-9)  # It never slants.
        along *= min(6 * self.chain.zoom, self.chain.rise / 4)
        path = QPainterPath(arrow.points[0])
        if len(arrow.points) == 2:
            path.lineTo(tip - along)
        else:
            path.cubicTo(arrow.points[1] - along * 2.5, before - along * 2.5, tip - along)
        painter.strokePath(path, look.pen(colour, 1.5))
        across = QPointF(along.y(), -along.x()) * 0.65
        painter.use(colour)
        painter.drawPolygon([tip, tip - along + across, tip - along - across])
        if arrow.chip.height() >= look.px(10):
            side, reach = self.chain.label_px(14), arrow.chip.width() / 2 + self.chain.label_px(9)
            is_level = len(arrow.points) == 2 and arrow.letter == "u"
            centre = arrow.chip.center() + (QPointF(0, -reach) if is_level else QPointF(reach, 0))
            self._letter(painter, box_around(centre, side, side), arrow.letter)

    # The steps

    def _neurons(self, painter: Painter, node: Node, chosen: Selection | None) -> None:
        look, theme = self.look, self.look.theme
        layer = self.reading.run.setup.layers[node.level - 1]
        fill, rim = (theme.wash, theme.accent) if layer.is_recurrent else (theme.field, theme.faint)
        painter.rounded(node.box.adjusted(0.5, 0.5, -0.5, -0.5), look.px(7), fill, look.pen(rim))
        strengths = finite(self.reading.levels[node.level][node.step]) / self.output_limit
        rows, columns, filled = node.grid
        radius = 0.43 * filled.width() / columns
        if node.count > MOST_DISCS or radius < 2.5:
            padded = np.pad(strengths, (0, rows * columns - node.count)).reshape(rows, columns)
            painter.drawImage(filled, image_of(theme.signed(padded)))
        else:
            outline = look.pen(theme.faint, 0)
            for neuron, colour in enumerate(theme.signed(strengths).tolist()):
                painter.disc(node.cell(neuron).center(), radius, QColor(*colour), outline)
        for neuron in layer.silenced:
            painter.cross_out(node.cell(neuron))
        if chosen and chosen.layer == node.level - 1 and chosen.source is None:
            self._ring(painter, node.cell(chosen.neuron % node.count).adjusted(2, 2, -2, -2))

    def _input(self, painter: Painter, node: Node) -> None:
        look, theme, box = self.look, self.look.theme, node.box
        if text := input_label(self.reading, node.step):
            painter.rounded(
                box.adjusted(0.5, 0.5, -0.5, -0.5), look.px(5), theme.field, look.pen(theme.faint)
            )
            size = self._size(self._size(13))  # It is the row itself, so it grows twice.
            painter.write(box.adjusted(1, 0, -1, 0), text, theme.ink, CENTRE, size, True)
        else:
            channels = finite(self.reading.levels[0][node.step]) / self.output_limit
            painter.cells(box, theme.signed(channels[None]))
        below = QRectF(
            box.left() - GAP, box.bottom(), box.width() + 2 * GAP, self.chain.label_px(18)
        )
        self._write(painter, below, f"{node.step + 1:,}")

    def _dots(self, painter: Painter) -> None:
        if self.chain.left_out:
            x, zoom = self.chain.left_out[0], self.chain.zoom
            for band in self.chain.bands[: self.chain.last_in_time + 1]:
                for shift in -4.5, 0, 4.5:
                    centre = QPointF(x + shift * zoom, band.center().y())
                    painter.disc(centre, 1.4 * zoom, self.look.theme.muted)

    def _answer(self, painter: Painter, last: Node) -> None:
        """Each output's name, the answer and the right one."""
        look, reading, run = self.look, self.reading, self.reading.run
        if last.level <= self.chain.last_in_time:  # The last layer is itself recurrent.
            last = max(self.chain.nodes, key=lambda node: (node.level, node.step))
            room = QRectF(QPointF(self.chain.area.left(), 0), last.box.topRight())
        else:
            room = QRectF(last.box)
            room.setCoords(self.chain.area.left(), room.top(), room.left() - GAP, room.bottom())
            if last.grid[0] == 1 and (last.count == 1 or last.cell(0).width() >= look.px(12)):
                for neuron, name in enumerate(level_names(run.setup, last.level)):
                    box = last.cell(neuron) if last.count > 1 else last.box.adjusted(-16, 0, 16, 0)
                    above = QRectF(box.left(), 0, box.width(), last.box.top())
                    self._write(painter, above, name)
        lines = [f"answer {answer_text(run, reading.answer)}"]
        if reading.row is not None:
            lines.append(f"actual {actual_text(run, reading.row)}")
        painter.setFont(look.font(self._size(13), bold=True))
        fits = painter.fontMetrics().horizontalAdvance(joined := "  ·  ".join(lines)) < room.width()
        if fits or room.height() < look.px(26):
            lines = [joined]
        room.setHeight(room.height() / len(lines))
        for number, text in enumerate(lines):
            box = room.translated(0, number * room.height())
            painter.write(box, text, look.theme.ink, RIGHT, self._size(13), bold=True)

    def _ring(self, painter: Painter, box: QRectF) -> None:
        painter.rounded(
            box.adjusted(-2, -2, 2, 2), 3, None, self.look.pen(self.look.theme.accent, 2)
        )

    def _write(self, painter: Painter, box: QRectF, text: str, align: Align = CENTRE) -> None:
        painter.write(box, text, self.look.theme.muted, align, self._size(12))

    def _letter(self, painter: Painter, box: QRectF, letter: str) -> None:
        painter.write(box, letter, self.look.theme.ink, CENTRE, self._size(12), bold=True)

    def _size(self, size: int) -> int:
        return round(size * self.chain.label_growth)
