"""Some of the rows as their own pictures, each framed in the colour of its class."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPixmap

from nnviz.data.tasks import Task
from nnviz.engine.arrays import Array, Integers
from nnviz.gui.toolkit.painter import box_around, image_of
from nnviz.gui.toolkit.theme import Look

MOST = 200  # Of these, each is shown unless it would cover another.


class Thumbnails(pg.GraphicsObject):  # type: ignore[misc]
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
