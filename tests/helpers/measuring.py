"""Finds what is wrong with the text that a widget really paints."""

import re
from typing import NamedTuple

from PySide6.QtCore import QPoint, QRectF
from PySide6.QtGui import QFontInfo, QFontMetricsF, QImage, QPainter
from PySide6.QtWidgets import QAbstractScrollArea, QGraphicsView, QLabel, QWidget

from nnviz.gui.exports.forwarding_device import ForwardingDevice, ForwardingEngine

AT_WORK = re.compile(r"[A-Z]\w+ing .*…")  # Such as "Measuring the error…".


class Text(NamedTuple):
    words: str
    size: float  # In pixels.
    box: QRectF  # Of its ink.
    clip: QRectF


class TextRecorder(ForwardingEngine):
    def __init__(self, out):
        super().__init__(out)
        self.texts = []

    def drawTextItem(self, start, item):
        self._ready()
        ink = QFontMetricsF(item.font()).tightBoundingRect(item.text()).translated(start)
        size = QFontInfo(item.font()).pixelSize() * abs(self._placing.determinant()) ** 0.5
        if item.text().strip() and not self._clip.isEmpty():
            box = self._placing.mapRect(ink)
            self.texts.append(Text(item.text(), size, box, QRectF(self._clip)))

    def drawPath(self, *_):
        pass

    drawPolygon = drawImage = drawPixmap = drawPoints = drawLines = drawRects = drawPath


def painted_texts(widget):
    image = QImage(1, 1, QImage.Format.Format_RGB32)
    with QPainter(image) as out:
        device = ForwardingDevice(out, widget.size())
        device._engine = recorder = TextRecorder(out)
        with QPainter(device) as painter:
            widget.render(painter, QPoint())
    return recorder.texts


def _scrolled(widget):
    """The parts of a widget where what is out of sight can be scrolled to, and if sideways."""
    return [
        (QRectF(area.mapTo(widget, QPoint()), area.size()), area.horizontalScrollBar().isVisible())
        for area in widget.findChildren(QAbstractScrollArea)
        if area.isVisible() and not isinstance(area, QGraphicsView)
    ]


def clipped_texts(widget, texts):
    """Those that are cut off, or shortened with an ellipsis."""
    meant = _whole_names(widget) if any("…" in text.words for text in texts) else ()
    scrolled = _scrolled(widget)

    def is_clipped(text):
        if "…" in text.words and text.words not in meant and not AT_WORK.fullmatch(text.words):
            return True
        clip = text.clip.adjusted(-2, -2, 2, 2)
        fits_across = clip.left() <= text.box.left() and text.box.right() <= clip.right()
        return not clip.contains(text.box) and not any(
            area.intersects(text.clip) and (fits_across or sideways) for area, sideways in scrolled
        )

    return [text.words for text in texts if is_clipped(text)]


def _whole_names(widget):
    """Such as "What if…", which ends in an ellipsis on purpose."""
    parts = filter(QWidget.isVisible, widget.findChildren(QWidget))
    names = "text", "placeholderText", "currentText"
    return {part.property(name) for part in parts for name in names}


def clipped_widgets(widget):
    """Those that stick out of their parents, and labels that are too small for their text."""
    found = []
    for part in filter(QWidget.isVisible, widget.findChildren(QWidget)):
        parent, box = part.parentWidget(), part.geometry()
        is_scrolled = isinstance(parent.parentWidget(), QAbstractScrollArea)
        sticks_out = box.right() > parent.width() or (
            box.bottom() > parent.height() and not is_scrolled
        )
        is_cut = isinstance(part, QLabel) and (
            part.heightForWidth(part.width()) > part.height()
            if part.wordWrap()
            else part.sizeHint().width() > part.width()
        )
        if (sticks_out or is_cut) and not (part.isWindow() or box.isEmpty()):
            found.append(part.property("text") or type(part).__name__)
    return found
