"""The words and the pixels that a widget really paints, in all of it or in one box."""

import numpy as np
from measuring import painted_texts
from pyqtgraph.functions import ndarray_from_qimage
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage
from PySide6.QtWidgets import QApplication


def words_on(widget, box=None):
    QApplication.processEvents()
    texts = painted_texts(widget)
    return [text.words.strip() for text in texts if box is None or box.contains(text.box.center())]


def pixels_of(widget, box=None):
    """rows × columns × RGB, of a widget or an image."""
    QApplication.processEvents()
    image = widget if isinstance(widget, QImage) else widget.grab().toImage()
    image = image if box is None else image.copy(QRectF(box).toAlignedRect())
    image = image.convertToFormat(QImage.Format.Format_RGB888)
    return ndarray_from_qimage(image).astype(int)


def colour_at(widget, point):
    return pixels_of(widget)[int(point.y()), int(point.x())].tolist()


def where(colour, widget, box=None, within=12):
    """rows × columns: is the pixel of this colour, or nearly?"""
    return np.abs(pixels_of(widget, box) - QColor(colour).getRgb()[:3]).max(axis=2) <= within


def is_drawn(view):
    """Has it words, and more than one colour? For a test of views that differ in all else."""
    return bool(words_on(view)) and bool(np.ptp(pixels_of(view), axis=(0, 1)).any())
