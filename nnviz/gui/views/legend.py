"""The line of keys that says what a view's colours and shapes mean."""

from collections.abc import Sequence
from typing import NamedTuple

from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent, QTransform
from PySide6.QtWidgets import QWidget

from nnviz.gui.toolkit.formatting import brief
from nnviz.gui.toolkit.theme import GAP, Look, Theme
from nnviz.gui.toolkit.widgets import painting


class Key(NamedTuple):
    text: str
    colour: str = ""
    # "line", "dash", "scale" (up to the colour, or else by sign), or one of pyqtgraph's symbols.
    mark: str = ""
    hollow: bool = False
    signs: Theme | None = None  # For a scale by sign, in other colours than the weights'.


def scale_keys(name: str, limit: float, signs: Theme | None = None) -> list[Key]:
    return [Key(f"{name}  {brief(-limit)}"), Key(f"+{brief(limit)}", mark="scale", signs=signs)]


class Legend(QWidget):
    def __init__(self, look: Look) -> None:
        super().__init__()
        self.look = look
        self.keys: Sequence[Key] = ()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def show_keys(self, *keys: Key) -> None:
        self.setFixedHeight(self.look.px(20))
        if keys != self.keys:
            self.keys = keys
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        look, x = self.look, GAP / 2
        with painting(self) as painter:
            painter.fillRect(self.rect(), QColor(look.theme.card))
            painter.setFont(look.font())
            for key in self.keys:
                x += self._paint_mark(painter, key, x)
                room = int(self.width() - x)
                text = painter.fontMetrics().elidedText(key.text, Qt.TextElideMode.ElideRight, room)
                painter.setPen(QColor(look.theme.muted))
                flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
                x = painter.drawText(QRectF(x, 0, room, self.height()), flags, text).right()
                x += look.px(12)

    def _paint_mark(self, painter: QPainter, key: Key, x: float) -> float:
        """Returns the width that it took."""
        look, y = self.look, self.height() / 2
        if key.mark == "scale":
            bar = QRectF(x - look.px(6), y - look.px(4), look.px(64), look.px(8))
            shades = QLinearGradient(bar.topLeft(), bar.topRight())
            theme = key.signs or look.theme
            stops = (
                (theme.card, key.colour)
                if key.colour
                else (theme.negative, theme.card, theme.positive)
            )
            for number, colour in enumerate(stops):
                shades.setColorAt(number / (len(stops) - 1), QColor(colour))
            painter.fillRect(bar, shades)
            return bar.width()
        if key.mark in ("line", "dash"):
            painter.setPen(look.pen(key.colour, 2, key.mark == "dash"))
            painter.drawLine(QPointF(x, y), QPointF(x + look.px(20), y))
            return look.px(26)
        if key.mark:
            size = look.px(10)
            painter.setPen(look.pen(key.colour, 1.5))
            painter.setBrush(QColor(look.theme.card if key.hollow else key.colour))
            painter.drawPath(QTransform(size, 0, 0, size, x + size / 2, y).map(Symbols[key.mark]))
            return look.px(15)
        return 0
