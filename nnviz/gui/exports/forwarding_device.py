"""A paint device that passes on what is painted on it, in terms that suit any size and format.

Views draw for the screen, with pens measured in its pixels. Enlarged as they are, those lines
fade to nothing in a PNG or a PDF, and most programs that read SVG get them wrong.
"""

from collections.abc import Iterable
from typing import Any
from unicodedata import category

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import (
    QFont,
    QFontInfo,
    QImage,
    QPaintDevice,
    QPaintEngine,
    QPaintEngineState,
    QPainter,
    QPainterPath,
    QPolygonF,
    QTextItem,
    QTransform,
)

Mode = QPaintEngine.PolygonDrawMode


class ForwardingDevice(QPaintDevice):
    def __init__(self, out: QPainter, size: QSize) -> None:
        super().__init__()
        self._engine, self._like = ForwardingEngine(out), QImage(size, QImage.Format.Format_Mono)

    def paintEngine(self) -> QPaintEngine:
        return self._engine

    def metric(self, metric: QPaintDevice.PaintDeviceMetric) -> int:
        return self._like.metric(metric)


class ForwardingEngine(QPaintEngine):
    """Qt reduces every other shape to those that are handled here."""

    def __init__(self, out: QPainter) -> None:
        super().__init__(QPaintEngine.PaintEngineFeature.AllFeatures)
        self.out, self._placing, self._clip = out, QTransform(), QRect()
        out.setRenderHint(QPainter.RenderHint.Antialiasing)

    def begin(self, device: QPaintDevice) -> bool:
        return True

    def end(self) -> bool:
        return True

    def type(self) -> QPaintEngine.Type:
        return QPaintEngine.Type.User

    def updateState(self, state: QPaintEngineState) -> None:
        self._placing = state.transform()

    def drawPath(self, path: QPainterPath) -> None:
        brush = self.painter().brush()
        if brush.style() != Qt.BrushStyle.NoBrush:
            self._ready().fillPath(path, brush)
        self._stroke(path)

    def drawPolygon(self, points: Iterable[Any], mode: Mode) -> None:
        path = QPainterPath()
        path.addPolygon(QPolygonF(list(points)))
        if mode == Mode.PolylineMode:
            self._stroke(path)
        else:
            path.closeSubpath()
            self.drawPath(path)

    def drawImage(self, box: Any, image: QImage, part: Any, flags: Any = None) -> None:
        self._ready().drawImage(box, image, part)

    def drawPixmap(self, box: Any, pixmap: Any, part: Any) -> None:
        self._ready().drawPixmap(box, pixmap, part)

    def drawTextItem(self, start: Any, item: QTextItem) -> None:
        out, font = self._ready(), QFont(item.font())
        font.setFamily(QFontInfo(font).family())  # Other programs do not know Qt's aliases.
        out.setFont(font)
        is_leftward = QTextItem.RenderFlag.RightToLeft in item.renderFlags()  # As in Arabic.
        ways = Qt.LayoutDirection
        out.setLayoutDirection(ways.RightToLeft if is_leftward else ways.LeftToRight)
        out.setPen(self.painter().pen().color())
        # An SVG cannot hold control characters, which are Unicode's category C.
        out.drawText(start, "".join(" " if category(c)[0] == "C" else c for c in item.text()))

    def _stroke(self, path: QPainterPath) -> None:
        pen = self.painter().pen()
        if pen.style() == Qt.PenStyle.NoPen or pen.brush().style() == Qt.BrushStyle.NoBrush:
            return
        out = self._ready()
        if pen.isCosmetic():
            pen.setCosmetic(False)
            pen.setWidthF(pen.widthF() or 1)
            path = self._placing.map(path)
            out.resetTransform()
        out.strokePath(path, pen)

    def _ready(self) -> QPainter:
        """The painter of the picture, clipped and placed as the view's painter is."""
        painter, out, widget = self.painter(), self.out, self.systemClip().boundingRect()
        clip = painter.window() if widget.isEmpty() else widget
        if painter.hasClipping():
            clip &= self._placing.mapRect(painter.clipBoundingRect()).toRect()
        if clip != self._clip:
            self._clip = clip
            out.resetTransform()
            out.setClipRect(clip)
        smooth = QPainter.RenderHint.SmoothPixmapTransform
        out.setRenderHint(smooth, painter.testRenderHint(smooth))
        out.setOpacity(painter.opacity())
        out.setTransform(self._placing)
        return out
