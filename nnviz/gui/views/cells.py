"""A box that is divided evenly into cells."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from nnviz.gui.toolkit.theme import Look
from nnviz.gui.views.network.painter import image_of


def cell_at(box: QRectF, rows: int, columns: int, point: QPointF) -> tuple[int, int] | None:
    """The row and the column under a point."""
    if box.isEmpty() or not box.contains(point):
        return None
    row = int((point.y() - box.top()) / box.height() * rows)
    column = int((point.x() - box.left()) / box.width() * columns)
    return min(row, rows - 1), min(column, columns - 1)


def paint_cells(painter: QPainter, look: Look, box: QRectF, colours: np.ndarray) -> None:
    """A table of RGB colours (rows × columns × 3), stretched over a box, with a frame."""
    painter.drawImage(box, image_of(colours))
    painter.setPen(look.pen(look.theme.faint, 0))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(box.adjusted(-0.5, -0.5, 0.5, 0.5))


def cross_out(painter: QPainter, look: Look, box: QRectF) -> None:
    """The mark of a silenced neuron."""
    painter.setPen(look.pen(look.theme.alarm, 2))
    painter.drawLine(box.topLeft(), box.bottomRight())
    painter.drawLine(box.bottomLeft(), box.topRight())
