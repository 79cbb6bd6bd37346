"""A stretch of text, with a colour behind each character.

Qt lays it out as a whole, so that letters join and run in the direction of their own script.
"""

import unicodedata
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QTextLayout, QTextLine, QTextOption

from nnviz.data.texts.tokens import RARE, SIGNS
from nnviz.gui.toolkit.painter import Painter
from nnviz.gui.toolkit.theme import GAP, Look, rgb

LINE_HEIGHT = 1.65  # Times the font's size.
SIZES = range(30, 11, -2)
TINT = 0.5  # Behind a letter, a full colour would hide it. A stripe below it has the full colour.


class ColouredText:
    """As large as fits the area. At the smallest size, lines that do not fit are left out."""

    def __init__(self, text: str, area: QRectF, look: Look) -> None:
        self.look, area = look, area.adjusted(GAP / 2, GAP / 2, 0, 0)
        shown = [_on_one_line(character) for character in text]
        for size in SIZES:
            if self._lay_out("".join(shown), area, size):
                break
        # Qt counts in UTF-16, where some characters take two places.
        starts = [0, *accumulate(len(character.encode("utf-16-le")) // 2 for character in shown)]
        self.boxes: list[tuple[int, QRectF]] = []  # Each with the place of its last character.
        first = 0
        for place, (start, end) in enumerate(pairwise(starts)):
            if self.layout.isValidCursorPosition(start):
                first = start
            line = self.layout.lineForTextPosition(first)
            # A letter and its accents are one shape, which gets one colour.
            if self.layout.isValidCursorPosition(end) and line.isValid() and line.width():
                self.boxes.append((place, self._box(line, first)))

    def _lay_out(self, text: str, area: QRectF, size: int) -> bool:
        """Did it all fit?"""
        self.pitch = self.look.px(size * LINE_HEIGHT)
        self.layout, option = QTextLayout(text, self.look.font(size)), QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        option.setTextDirection(Qt.LayoutDirection.LayoutDirectionAuto)
        self.layout.setTextOption(option)
        self.layout.setCacheEnabled(True)
        self.layout.beginLayout()
        done = 0
        for number in range(int(area.height() // self.pitch)):
            if not (line := self.layout.createLine()).isValid():
                break
            line.setLineWidth(max(area.width() - GAP, 1))
            middle = area.top() + (number + 0.42) * self.pitch
            line.setPosition(QPointF(area.left(), round(middle - line.height() / 2)))
            done = line.textStart() + line.textLength()
        self.layout.endLayout()
        return 2 * done == len(text.encode("utf-16-le"))

    def _box(self, line: QTextLine, start: int) -> QRectF:
        left, right = sorted(round(line.cursorToX(start, edge)[0]) for edge in QTextLine.Edge)  # type: ignore[index]
        top = round(line.y() + line.height() / 2 - 0.42 * self.pitch)
        return QRectF(left, top, right - left, self.pitch - self.look.px(3))

    def place_at(self, point: QPointF) -> int | None:
        return next((place for place, box in self.boxes if box.contains(point)), None)

    def paint(self, painter: Painter, colours: NDArray[np.uint8]) -> None:
        """`colours` has RGB for each character."""
        theme, stripe = self.look.theme, self.look.px(3)
        full = colours.tolist()
        pale = (rgb(theme.card) * (1 - TINT) + colours * TINT).astype(int).tolist()
        painter.setRenderHint(painter.RenderHint.Antialiasing, False)
        for place, box in self.boxes:
            painter.fillRect(box, QColor(*full[place]))
            painter.fillRect(box.adjusted(0, 0, 0, -stripe), QColor(*pale[place]))
        painter.setPen(theme.ink)
        self.layout.draw(painter, QPointF())


def _on_one_line(character: str) -> str:
    """A line break becomes a sign, so that it has a place to be coloured."""
    if unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp"):
        return SIGNS.get(character, RARE)
    return character
