"""The straight borders between classes, as an item of a plot."""

from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPolygonF

from nnviz.engine.arrays import Array
from nnviz.gui.toolkit.painter import translucent
from nnviz.gui.toolkit.theme import Look
from nnviz.gui.views.quick_curve import QuickCurve
from nnviz.insight.borders import Scores

TINT = 0.13


class ClassRegions(QuickCurve):
    """Straight borders, with each class's side tinted in its colour."""

    def __init__(self, look: Look, colour: str, width: float = 2, dashed: bool = False) -> None:
        super().__init__(look.pen(colour, width, dashed))
        self.theme = look.theme
        self.is_tinted = not dashed
        self.regions: list[Array] = []

    def show_scores(self, scores: Scores | None, bounds: Array) -> None:
        self.regions = scores.regions(bounds) if scores else []
        # Each border belongs to two regions, which go round it in opposite ways. One draws it.
        edges = [
            (start, end)
            for corners in (region.tolist() for region in self.regions)
            for start, end in zip(corners[-1:] + corners, corners, strict=False)
            if start < end and not _is_on_rim(start, end, bounds.tolist())
        ]
        self.setData(*np.reshape(edges, (-1, 2)).T, connect="pairs")

    def paint(self, painter: QPainter, *options: Any) -> None:
        if self.is_tinted:
            painter.setPen(Qt.PenStyle.NoPen)
            colours = self.theme.class_colours(len(self.regions))
            for corners, colour in zip(self.regions, colours, strict=True):
                painter.setBrush(translucent(colour, TINT))
                painter.drawPolygon(QPolygonF([QPointF(x, y) for x, y in corners.tolist()]))
            painter.setBrush(Qt.BrushStyle.NoBrush)
        super().paint(painter, *options)


def _is_on_rim(start: list[float], end: list[float], bounds: list[list[float]]) -> bool:
    return any(a == b and a in ends for a, b, ends in zip(start, end, bounds, strict=True))
