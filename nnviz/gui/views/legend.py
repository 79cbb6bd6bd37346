"""The line of keys that says what a view's colours and shapes mean."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFontMetrics,
    QLinearGradient,
    QResizeEvent,
    QTransform,
)

from nnviz.gui.toolkit.formatting import brief
from nnviz.gui.toolkit.painter import Canvas, Painter
from nnviz.gui.toolkit.theme import GAP, Look, Theme

LINE, MOST_LINES = 20, 4
NUMBERS = re.compile(r"[\W\de]")


class Key(NamedTuple):
    text: str
    colour: str = ""
    # "line", "dash", "scale" (up to the colour, or else by sign), or one of pyqtgraph's symbols.
    mark: str = ""
    hollow: bool = False
    signs: Theme | None = None  # For a scale by sign, in other colours than the weights'.

    @property
    def mark_width(self) -> int:
        return {"": 0, "scale": 64, "line": 26, "dash": 26}.get(self.mark, 15)


def scale_keys(name: str, limit: float, signs: Theme | None = None) -> list[Key]:
    return [Key(f"{name}  {brief(-limit)}"), Key(f"+{brief(limit)}", mark="scale", signs=signs)]


class Legend(Canvas):
    """Keys that do not fit go on in another line."""

    wrapped = Signal()  # It has more lines than before, or fewer.

    def __init__(self, look: Look) -> None:
        super().__init__(look)
        self.keys: Sequence[Key] = ()
        self._placed: list[tuple[Key, int, int]] = []  # With its left edge, and its line.
        self._lines, self._fitted_for = 1, ("", 0, 0.0)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def show_keys(self, *keys: Key) -> None:
        if keys != self.keys or self._fitted_for[2] != self.look.scale:
            self.keys = keys
            self._place_keys()
            self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_keys()

    def _width_of(self, key: Key) -> int:
        text_width = QFontMetrics(self.look.font()).horizontalAdvance(key.text)
        return self.look.px(key.mark_width) + text_width

    def _pieces(self) -> Iterator[tuple[Key, int]]:
        """Each key, and the space after it. One that is longer than a line comes word by word."""
        for key in self.keys:
            if self._width_of(key) + GAP >= self.width():
                for word in key.text.split(" ")[:-1]:
                    yield key._replace(text=word), self.look.px(4)
                    key = Key(key.text.removeprefix(f"{word} "))
            yield key, self.look.px(12)

    def _place_keys(self) -> None:
        pieces = [*self._pieces()]
        self._placed, x, line = [], GAP // 2, 0
        for (key, space), (following, _) in pairwise([*pieces, (Key(""), 0)]):
            needed = width = self._width_of(key)
            if following.mark == "scale":  # A scale stays beside its lower end.
                needed += space + self._width_of(following)
            may_break = self._placed and key.text and key.mark != "scale" and line + 1 < MOST_LINES
            if may_break and x + needed >= self.width():
                x, line = GAP // 2, line + 1
            self._placed.append((key, x, line))
            x += width + space
        # It does not shrink as its numbers change, or the plot under it would jump about.
        words = NUMBERS.sub("", "".join(key.text for key in self.keys))
        fitted_for, before = (words, self.width(), self.look.scale), self._lines
        self._lines = max(line + 1, before if fitted_for == self._fitted_for else 1)
        self._fitted_for = fitted_for
        self.setFixedHeight(self._lines * self.look.px(LINE))
        if self._lines != before:
            self.wrapped.emit()

    @property
    def extra_height(self) -> int:
        """What its lines after the first take from a drawing that it lies on."""
        return (self._lines - 1) * self.look.px(LINE)

    def paint(self, painter: Painter) -> None:
        look, height = self.look, self.look.px(LINE)
        painter.ground(self)
        painter.setFont(look.font())
        for key, x, line in self._placed:
            self._paint_mark(painter, key, x, (line + 0.5) * height)
            left = x + look.px(key.mark_width)
            room = self.width() - left
            text = painter.fontMetrics().elidedText(key.text, Qt.TextElideMode.ElideRight, room)
            painter.setPen(look.theme.muted)
            flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
            painter.drawText(QRectF(left, line * height, room, height), flags, text)

    def _paint_mark(self, painter: Painter, key: Key, x: float, y: float) -> None:
        look = self.look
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
        elif key.mark in ("line", "dash"):
            painter.setPen(look.pen(key.colour, 2, key.mark == "dash"))
            painter.drawLine(QPointF(x, y), QPointF(x + look.px(20), y))
        elif key.mark:
            size = look.px(10)
            painter.use(look.theme.card if key.hollow else key.colour, look.pen(key.colour, 1.5))
            painter.drawPath(QTransform(size, 0, 0, size, x + size / 2, y).map(Symbols[key.mark]))
