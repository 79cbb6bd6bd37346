"""Space for a text: each token at the place that its embedding gives it."""

from itertools import product
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRect, QRectF
from PySide6.QtGui import QPainter, QRegion

from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.gui.toolkit.theme import Look
from nnviz.gui.views.legend import Key
from nnviz.gui.views.plot import Plot
from nnviz.gui.views.scales import steady_bounds
from nnviz.insight.embeddings import GROUPS, embeddings, group_of, has_embeddings
from nnviz.insight.principal_components import plane_for
from nnviz.insight.writing import task_of

MOST_NAMED = 100


class NamedDots(pg.GraphicsObject):  # type: ignore[misc]
    """Each name stands beside its dot, where there is room. The earlier ones choose first."""

    def __init__(self, look: Look, names: list[Key]) -> None:
        super().__init__()
        self.look, self.names, self.spots = look, names, np.empty((0, 2))

    def boundingRect(self) -> QRectF:
        return self.getViewBox().viewRect() if self.getViewBox() else QRectF()

    def paint(self, painter: QPainter, *options: Any) -> None:
        to_pixels, gap, taken = painter.transform(), self.look.px(4), QRegion()
        room = to_pixels.mapRect(self.boundingRect()).toRect()
        painter.resetTransform()
        painter.setFont(self.look.font(18 if len(self.names) < 40 else 14, bold=True))
        height, metrics = painter.font().pixelSize(), painter.fontMetrics()
        for spot, name in zip(self.spots, self.names, strict=False):
            x, y = to_pixels.map(QPointF(*spot)).toPoint().toTuple()
            width = metrics.horizontalAdvance(name.text) + 2
            for left, top in product((x + gap, x - gap - width), (y - height, y)):
                box = QRect(left, top, width, height)
                if room.contains(box) and not taken.intersects(box):
                    taken += box
                    painter.setPen(name.colour)
                    painter.drawText(QPointF(left + 1, top + 0.8 * height), name.text)
                    break


class EmbeddingsPlot(Plot):
    id, title = "embeddings", "Space"
    tip = "Each token's embedding. Tokens that are used alike drift together."
    suits = staticmethod(has_embeddings)
    _directions = np.empty((0, 2))
    _bounds: Array | None = None

    def arrange(self, run: Run) -> None:
        task, theme, width = task_of(run), self.look.theme, run.setup.layers[0].neurons
        plane = "principal plane, across", "principal plane, up"
        self.start_afresh(*(plane if width > 2 else ("neuron 1", "neuron 2")))
        self.groups = np.array([group_of(text) for text in task.tokens.texts])
        colours = [*theme.class_colours(4), theme.muted]
        self.clouds = {g: self.dots(colours[g], size=9) for g in np.unique(self.groups).tolist()}
        self.keys = [Key(GROUPS[g], colours[g], "o") for g in self.clouds]
        counts = np.bincount(task.rows.x.numbers[:100_000] + 1, minlength=task.outputs + 1)[1:]
        self.named = np.argsort(-counts, kind="stable")[:MOST_NAMED]
        names = [Key(task.output_names[n], colours[self.groups[n]]) for n in self.named]
        self.names = self.add(NamedDots(self.look, names))

    def draw(self, run: Run) -> None:
        spots, note = embeddings(run), ""
        if (width := spots.shape[1]) > 2:
            centred = spots - spots.mean(axis=0)
            old = self._directions if len(self._directions) == width else None
            self._directions = plane_for(centred, np.empty((width, 0)), old, centred[:, :2])
            spots = centred @ self._directions
            share = np.sum(spots**2) / (np.sum(centred**2) or 1)
            note = f"{100 * share:.0f} % of {width} dimensions"
        self.spots = spots = np.pad(spots, ((0, 0), (0, 2 - spots.shape[1])))
        self._bounds = steady_bounds(self._bounds, spots.min(axis=0), spots.max(axis=0))
        self.set_bounds(self._bounds)
        for group, cloud in self.clouds.items():
            cloud.setData(*spots[self.groups == group].T)
        self.names.spots = spots[self.named]
        self.names.update()
        self.legend.show_keys(*self.keys, Key(note))

    def describe(self, point: QPointF) -> str:
        found = self.nearest(point, *self.spots.T)
        return "" if found is None else self.session.run.setup.task.output_names[found]
