"""The small picture of what a run has learned."""

import numpy as np
from pyqtgraph.functions import arrayToQPath
from PySide6.QtCore import QPointF, QRectF, Qt

from nnviz.gui.toolkit.painter import Painter, image_of
from nnviz.gui.toolkit.theme import Look, rgb
from nnviz.insight.sketch import MapSketch, Sketch, TextSketch


def paint_sketch(painter: Painter, look: Look, box: QRectF, sketch: Sketch) -> None:
    theme = look.theme
    if isinstance(sketch, MapSketch):
        colours = rgb(theme.accent)
        if sketch.classes is not None:
            palette = theme.class_colours(int(sketch.classes.max()) + 1)
            colours = np.array([rgb(colour) for colour in palette])[sketch.classes]
        pixels = theme.tinted(colours, 0.8 * np.sqrt(sketch.strengths))[::-1]
        painter.setRenderHint(painter.RenderHint.SmoothPixmapTransform, sketch.is_smooth)
        painter.drawImage(box, image_of(pixels))
        return
    painter.setClipRect(box)
    if isinstance(sketch, TextSketch):
        painter.setPen(look.pen(theme.ink))
        painter.setFont(look.font(11))
        text, metrics = " ".join(sketch.text.split()), painter.fontMetrics()
        flags, text = Qt.TextFlag.TextWrapAnywhere, text[: int(box.width() * box.height()) // 30]
        while text and metrics.boundingRect(box.toRect(), flags, text).height() > box.height():
            text = text[:-3]  # Or its last line would be cut in half.
        painter.drawText(box, flags, text)
        return
    inner = box.adjusted(3, 3, -3, -3)
    dots, line = (
        np.array([inner.left(), inner.bottom()]) + points * (inner.width(), -inner.height())
        for points in (sketch.dots, sketch.line)
    )
    painter.setPen(look.pen(theme.muted, 2))
    painter.drawPoints([QPointF(x, y) for x, y in dots])
    painter.strokePath(arrayToQPath(*line.T), look.pen(theme.accent, 1.5))
