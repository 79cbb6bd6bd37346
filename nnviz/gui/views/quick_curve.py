"""A plot's curves and dots, drawn quickly enough for 60 frames a second."""

import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPaintEngine, QPainter, QPen

from nnviz.engine.arrays import Array


class QuickDots(pg.ScatterPlotItem):  # type: ignore[misc]
    def boundingRect(self) -> QRectF:
        """The whole plot: working out anything tighter takes longer than it saves."""
        return self.viewRect() or QRectF()

    def paint(self, painter: QPainter, *options: Any) -> None:
        if len(self.data):
            super().paint(painter, *options)


class QuickCurve(pg.PlotCurveItem):  # type: ignore[misc]
    """Qt draws a hairline twenty times faster than a wider line, so this is a bundle of them."""

    def __init__(self, pen: QPen) -> None:
        super().__init__(pen=pen, antialias=True, skipFiniteCheck=True)
        self.hairline = QPen(pen.color(), 0)
        if pen.style() != Qt.PenStyle.SolidLine:
            self.hairline.setDashPattern([4 * pen.widthF(), 3 * pen.widthF()])

    def boundingRect(self) -> QRectF:
        """The whole plot: working out anything tighter takes longer than it saves."""
        return self.viewRect() or QRectF()

    def show_lines(self, lines: Array) -> None:
        """Separate lines, as lines × points × 2. An item for each would be far slower."""
        goes_on = np.tile(np.arange(lines.shape[1]) < lines.shape[1] - 1, len(lines))
        self.setData(*lines.reshape(-1, 2).T, connect=goes_on)

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        pg.GraphicsObject.viewTransformChanged(self)  # Or `viewRect` would stay the first one.

    def paint(self, painter: QPainter, *options: Any) -> None:
        if painter.paintEngine().type() != QPaintEngine.Type.Raster:  # An SVG or a PDF, say.
            super().paint(painter, *options)
            return
        if self.xData is None or len(self.xData) < 2:
            return
        path, pixels = painter.transform().map(self.getPath()), painter.device().devicePixelRatioF()
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        radius = (self.opts["pen"].widthF() * pixels - 1) / 2
        strands = 1 if radius < 0.2 else 3 if radius < 0.6 else round(6 * radius)
        for turn in (2 * math.pi * strand / strands for strand in range(strands)):
            across, up = radius * math.cos(turn) / pixels, radius * math.sin(turn) / pixels
            painter.strokePath(path.translated(across, up), self.hairline)
        if radius > 0.9:
            painter.strokePath(path, self.hairline)
