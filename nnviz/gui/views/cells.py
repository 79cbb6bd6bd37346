"""A box that is divided evenly into cells."""

from PySide6.QtCore import QPointF, QRectF


def cell_at(box: QRectF, rows: int, columns: int, point: QPointF) -> tuple[int, int] | None:
    """The row and the column under a point."""
    if box.isEmpty() or not box.contains(point):
        return None
    row = int((point.y() - box.top()) / box.height() * rows)
    column = int((point.x() - box.left()) / box.width() * columns)
    return min(row, rows - 1), min(column, columns - 1)
