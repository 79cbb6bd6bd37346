"""The words and the pixels that a widget really paints, in all of it or in one box."""

import re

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


def check_drawn(view):
    """What holds for any view: it has words, all its numbers are numbers, and it is not blank."""
    words = " ".join(words_on(view))
    assert words, view.title
    assert not re.search(r"\b(nan|inf)\b", words), view.title
    assert (pixels_of(view) != QColor(view.look.theme.card).getRgb()[:3]).mean() > 0.002, view.title


def check_every_view(ui):
    for view in ui.window.stage.views:
        if view.suits(ui.run.setup):
            check_drawn(ui.view(view.title))


def has_painted(widget, text):
    """However it is broken into lines."""
    return "".join(text.split()) in "".join("".join(words_on(widget)).split())
