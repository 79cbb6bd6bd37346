"""Pictures in Space: the rows' own, the one that is pointed at, and those that tile the codes."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPixmap

from nnviz.data.pictures.picture_files import Pixels
from nnviz.data.tasks import Task
from nnviz.engine.arrays import Array, Integers
from nnviz.gui.toolkit.painter import CENTRE, Canvas, Painter, box_around, image_of
from nnviz.gui.toolkit.theme import Look, Theme, rgb

STRENGTH = 0.5  # Of the pictures behind the rows.
MOST = 200  # Thumbnails. Of these, each is shown unless it would cover another.


def faded(pictures: Pixels, ground: float | None, theme: Theme) -> Pixels:
    """To lie behind the rows. Ink on a plain ground is drawn as ink on the card."""
    if ground is None:
        return theme.tinted(pictures.astype(float), np.array(STRENGTH))
    inks = np.abs(np.linspace(0, 1, 256) - round(ground))
    return np.asarray(theme.tinted(rgb(theme.ink), STRENGTH * inks).take(pictures[..., 0], axis=0))


class Preview(Canvas):
    """One picture, with two lines of words below it."""

    pixels: Pixels | None = None
    lines: tuple[str, ...] = ()

    def show_picture(self, pixels: Pixels, *lines: str) -> None:
        self.pixels, self.lines = pixels, lines
        self.update()

    def paint(self, painter: Painter) -> None:
        if self.pixels is None:
            return
        look, (height, width, _) = self.look, self.pixels.shape
        zoom = (self.width() - 2) / max(height, width)
        box = QRectF(1, look.px(8), zoom * width, zoom * height)
        painter.cells(box, self.pixels)
        line = QRectF(0, box.bottom() + look.px(4), self.width(), look.px(18))
        for text in self.lines:
            painter.write(line, text, look.theme.muted, CENTRE, 12)
            line.translate(0, line.height())


class Thumbnails(pg.GraphicsObject):  # type: ignore[misc]
    """Some of the rows as their own pictures, each framed in the colour of its class."""

    def __init__(self, look: Look, task: Task, rows: Integers) -> None:
        super().__init__()
        self.look, self.spots = look, np.empty((0, 2))
        self.places = np.random.default_rng(0).permutation(len(rows))[:MOST]  # Among the rows.
        chosen, colours = rows[self.places], look.theme.class_colours(len(task.classes))
        self.pictures = [*map(QPixmap, map(image_of, task.style.colours(task.inputs[chosen])))]
        self.colours = [QColor(colours[number]) for number in task.class_numbers[chosen]]

    def move_to(self, spots: Array) -> None:
        self.spots = spots[self.places]
        self.update()

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def paint(self, painter: QPainter, *_: object) -> None:
        to_screen, rim = painter.transform(), self.look.px(2)
        plot = to_screen.mapRect(self.boundingRect())
        side = min(max(plot.height() / 9, self.look.px(30)), self.look.px(64))
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        taken: list[QRectF] = []
        for spot, picture, colour in zip(self.spots, self.pictures, self.colours, strict=False):
            box = box_around(to_screen.map(QPointF(*spot)), side, side)
            if not any(map(box.intersects, taken)):
                taken.append(box)
                painter.fillRect(box, colour)
                inside = box.adjusted(rim, rim, -rim, -rim)
                painter.drawPixmap(inside, picture, QRectF(picture.rect()))
