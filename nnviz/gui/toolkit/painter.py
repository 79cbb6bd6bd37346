"""Qt's painter, with the few strokes that all the drawings are made of."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from nnviz.gui.toolkit.theme import Look, as_text

Align = Qt.AlignmentFlag
Colour = str | QColor
LEFT, CENTRE, RIGHT = Align.AlignLeft, Align.AlignHCenter, Align.AlignRight


class Painter(QPainter):
    """Each stroke says its own colours, so that none depends on the stroke before."""

    look: Look

    def ground(self, widget: QWidget) -> None:
        """A little past the edges, which a scale such as 1.5 puts in the middle of a pixel."""
        self.fillRect(widget.rect().adjusted(-1, -1, 1, 1), self.look.theme.card)

    def write(
        self,
        box: QRectF,
        text: str,
        colour: Colour,
        align: Align = LEFT,
        size: int = 13,
        bold: bool = False,
    ) -> None:
        """One line of text in a box: smaller if it must be, and only then cut short."""
        self.setPen(colour)
        self.setFont(self.look.font(size, bold))
        width = self.fontMetrics().horizontalAdvance(text)
        if width > box.width():
            fitting = int(size * (box.width() - 2) / max(width, 1))
            self.setFont(self.look.font(max(fitting, size // 2, 10), bold))
            text = self.fontMetrics().elidedText(
                text, Qt.TextElideMode.ElideRight, int(box.width())
            )
        flags = Qt.TextFlag.TextSingleLine | Qt.TextFlag.TextDontClip
        self.drawText(box, int(align | Align.AlignVCenter) | int(flags), text)

    def stamp(self, box: QRectF, text: str, colour: Colour) -> None:
        """Text in the middle of a box, in the font that is set. This is quicker than `write`."""
        self.setPen(colour)
        self.drawText(box, Align.AlignCenter | Qt.TextFlag.TextDontClip, text)

    def upright(self, centre: QPointF, text: str, colour: Colour) -> None:
        """Small text that is read from the bottom up."""
        self.save()
        self.translate(centre)
        self.rotate(-90)
        self.write(QRectF(-200, -20, 400, 40), text, colour, CENTRE, 12)
        self.restore()

    def use(self, fill: Colour | None, outline: QPen | None = None) -> None:
        """For the shapes that follow."""
        self.setPen(outline or Qt.PenStyle.NoPen)
        self.setBrush(Qt.BrushStyle.NoBrush if fill is None else QColor(fill))

    def line(self, start: QPointF, end: QPointF, colour: Colour, width: float = 1) -> None:
        self.setPen(self.look.pen(colour, width))
        self.drawLine(start, end)

    def frame(self, box: QRectF, colour: Colour, width: float = 0) -> None:
        self.use(None, self.look.pen(colour, width))
        self.drawRect(box)

    def rounded(
        self, box: QRectF, radius: float, fill: Colour | None, outline: QPen | None = None
    ) -> None:
        self.use(fill, outline)
        self.drawRoundedRect(box, radius, radius)

    def disc(
        self, centre: QPointF, radius: float, fill: Colour, outline: QPen | None = None
    ) -> None:
        self.use(fill, outline)
        self.drawEllipse(centre, radius, radius)

    def bar(self, box: QRectF, share: float, colour: Colour, ground: Colour) -> None:
        """A box that is filled from its left, as far as a share of its width."""
        self.fillRect(box, ground)
        self.fillRect(box.adjusted(0, 0, (share - 1) * box.width(), 0), colour)

    def cells(self, box: QRectF, colours: NDArray[np.uint8]) -> None:
        """A table of RGB colours (rows × columns × 3), stretched over a box, with a frame."""
        self.drawImage(box, image_of(colours))
        self.frame(box.adjusted(-0.5, -0.5, 0.5, 0.5), self.look.theme.faint)

    def cross_out(self, box: QRectF, width: float = 2) -> None:
        """The mark of a silenced neuron."""
        self.line(box.topLeft(), box.bottomRight(), self.look.theme.alarm, width)
        self.line(box.bottomLeft(), box.topRight(), self.look.theme.alarm, width)


@contextmanager
def painting(widget: QWidget, look: Look) -> Iterator[Painter]:
    """A smooth painter for a paint event."""
    painter = Painter(widget)
    with painter:
        painter.look = look
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        yield painter


class Canvas(QWidget):
    """A widget that paints itself. With mouse tracking on, it also answers a hover."""

    def __init__(self, look: Look) -> None:
        super().__init__()
        self.look = look

    def paint(self, painter: Painter) -> None:
        raise NotImplementedError

    def describe(self, point: QPointF) -> str:
        """What is under the mouse, in words."""
        return ""

    def paintEvent(self, event: QPaintEvent) -> None:
        with painting(self, self.look) as painter:
            self.paint(painter)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        show_tip(self, event.globalPosition().toPoint(), self.describe(event.position()))


def show_tip(widget: QWidget, on_screen: QPoint, text: str) -> None:
    """The text stays text. With none, any tip goes."""
    QToolTip.showText(on_screen, text and as_text(text), widget)


def translucent(colour: str, opacity: float) -> QColor:
    made = QColor(colour)
    made.setAlphaF(opacity)
    return made


def image_of(colours: NDArray[np.uint8]) -> QImage:
    rows, columns, _ = colours.shape
    return QImage(colours.tobytes(), columns, rows, 3 * columns, QImage.Format.Format_RGB888).copy()


def cell_at(box: QRectF, rows: int, columns: int, point: QPointF) -> tuple[int, int] | None:
    """The row and the column under a point, in a box that is divided evenly into cells."""
    if box.isEmpty() or not box.contains(point):
        return None
    row = int((point.y() - box.top()) / box.height() * rows)
    column = int((point.x() - box.left()) / box.width() * columns)
    return min(row, rows - 1), min(column, columns - 1)


def box_around(centre: QPointF, width: float, height: float) -> QRectF:
    return QRectF(centre.x() - width / 2, centre.y() - height / 2, width, height)
