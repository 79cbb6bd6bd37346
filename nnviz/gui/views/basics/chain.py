"""The Chain tab: one neuron and its loss as a graph, with a value and a gradient on each node."""

from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainterPath

from nnviz.experiment.run import Run
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.toolkit.painter import CENTRE, Painter
from nnviz.gui.toolkit.widgets import STRETCH, column
from nnviz.gui.views.base import Drawing
from nnviz.gui.views.controls import RowChoice
from nnviz.gui.views.legend import Key
from nnviz.insight.basics import is_chain
from nnviz.insight.worksheet.update import Worksheet

LOSSES = {"squared": "(a − t)²", "half_squared": "½(a − t)²", "absolute": "|a − t|"}
HEAD = 7  # An arrowhead's length, in pixels.
LINKS = 4  # From the loss back to the weight.


class Node(NamedTuple):
    symbol: str
    title: str
    value: float
    gradient: float  # The slope of the loss by its value.
    place: int  # Along the chain.
    slope: float = 0.0  # In the chain itself: of the next node by this one.


def graph_of(sheet: Worksheet) -> tuple[list[Node], list[Node]]:
    """The chain from the weight to the loss, and the nodes that join it from the side."""
    [x], [z], [a], [[t]] = sheet.a(-1), sheet.z(0), sheet.a(0), sheet.t
    w, b = sheet.model.parameters
    [by_a], [by_z], (by_w, by_b) = sheet.blame(0), sheet.delta(0), sheet.gradient.parameters
    chain = [
        Node("w", "weight w", w, by_w, 0, x),
        Node("u", "u = w × x", w * x, by_z, 1, 1.0),
        Node("z", "z = u + b", z, by_z, 2, sheet.slopes(0)[0]),
        Node("a", "a = f(z)", a, by_a, 3, by_a),
        Node("L", f"L = {LOSSES[sheet.setup.training.loss]}", sheet.error, 1.0, 4),
    ]
    return chain, [
        Node("x", "input x", x, by_z * w, 0),
        Node("b", "bias b", b, by_b, 1),
        Node("t", "target t", t, -by_a, 3),
    ]


class ChainView(Drawing):
    id = "chain"
    title = "Chain"
    tip = "The chain rule: a gradient is the product of the slopes on the way back from the loss."
    tells_result = True
    suits = staticmethod(is_chain)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.choice, self.legend = RowChoice(self), self.add_legend()
        self.links = self.option("links", LINKS)  # How far back the gradients are known.
        self.setLayout(column(STRETCH, self.legend))

    def arrange(self, run: Run) -> None:
        self.choice.arrange(run)
        self.first_known, theme = LINKS - self.links.index(LINKS + 1), self.look.theme
        self.legend.show_keys(
            Key("value", theme.ink, "s"),
            Key("negative gradient", theme.falling, "s"),
            Key("positive gradient", theme.rising, "s"),
            Key(f"f is {run.setup.layers[0].activation}"),
        )

    def draw(self, run: Run) -> None:
        self.chain, self.sides = graph_of(Worksheet(run, self.choice.row))
        self.update()

    def _box(self, place: float, top: float, height: float, width: float = 0.8) -> QRectF:
        """Across in places, and down in shares of the drawing's height."""
        pitch, room = self.width() / (LINKS + 1), self.height() - self.legend.height()
        tall = min(room, self.look.px(400))
        top = (room - tall) / 2 + top * tall
        return QRectF((place + (1 - width) / 2) * pitch, top, width * pitch, height * tall)

    def card(self, node: Node) -> QRectF:
        return self._box(node.place, 0.02 if node in self.sides else 0.35, 0.26)

    def _is_known(self, node: Node) -> bool:
        return node.place >= self.first_known

    def paint(self, painter: Painter, run: Run) -> None:
        theme = self.look.theme
        for node in *self.chain[:-1], *self.sides:
            own, onward = self.card(node), self.card(self.chain[node.place + 1])
            path = QPainterPath(own.center())
            path.lineTo(onward.left(), onward.top() if node in self.sides else onward.center().y())
            self._paint_arrow(painter, path, theme.muted)
        for node in *self.chain, *self.sides:
            self._paint_node(painter, node)
        for node in self.chain[:-1]:
            self._paint_link(painter, node)
        if self.first_known < LINKS:
            last, known = self.chain[self.first_known], self.chain[self.first_known : -1]
            product = " × ".join(figure(node.slope) for node in reversed(known))
            result = f" = {figure(last.gradient)}" if len(known) > 1 else ""
            box = self._box(LINKS / 2, 0.87, 0.12, LINKS + 1)
            painter.write(
                box, f"∂L/∂{last.symbol} = {product}{result}", theme.ink, CENTRE, 20, True
            )

    def _paint_node(self, painter: Painter, node: Node) -> None:
        look, theme, card = self.look, self.look.theme, self.card(node)
        is_latest = node is self.chain[self.first_known]
        outline = look.pen(theme.accent, 2) if is_latest else look.pen(theme.faint)
        painter.rounded(card, look.px(8), theme.field, outline)
        gradient = ("?", theme.muted)
        if self._is_known(node):
            gradient = figure(node.gradient), theme.rising if node.gradient > 0 else theme.falling
        lines = (node.title, theme.muted), (figure(node.value), theme.ink), gradient
        for number, (text, colour) in enumerate(lines):
            line = QRectF(card.left() + 3, 0, card.width() - 6, 0.3 * card.height())
            line.moveTop(card.top() + (0.04 + 0.3 * number) * card.height())
            painter.write(line, text, colour, CENTRE, 19 if number else 13, bold=number > 0)

    def _paint_link(self, painter: Painter, node: Node) -> None:
        """The way back from the next node, and the slope that it multiplies the gradient by."""
        theme, is_known = self.look.theme, self._is_known(node)
        under = self._box(node.place + 0.5, 0.62, 0.11, 0.7)
        path = QPainterPath(under.topRight())
        path.quadTo(QPointF(under.center().x(), under.bottom()), under.topLeft())
        self._paint_arrow(painter, path, theme.accent if is_known else theme.faint)
        name = f"∂{self.chain[node.place + 1].symbol}/∂{node.symbol}"
        painter.write(self._box(node.place + 0.5, 0.69, 0.07, 1), name, theme.muted, CENTRE)
        colour = theme.accent if is_known else theme.muted
        factor = f"× {figure(node.slope) if is_known else '?'}"
        painter.write(self._box(node.place + 0.5, 0.76, 0.08, 1), factor, colour, CENTRE, 17, True)

    def _paint_arrow(self, painter: Painter, path: QPainterPath, colour: str) -> None:
        tip, back = path.currentPosition(), path.angleAtPercent(1) + 180
        for turn in -28, 28:
            path.moveTo(tip)
            path.lineTo(tip + QLineF.fromPolar(self.look.px(HEAD), back + turn).p2())
        painter.strokePath(path, self.look.pen(colour, 1.8))

    def describe(self, point: QPointF) -> str:
        for node in filter(self._is_known, (*self.chain[:-1], *self.sides)):
            if self.card(node).contains(point):
                change = figure(node.gradient / 100)
                return f"Add 0.01 to {node.symbol}, and the loss changes by about {change}."
        return ""
