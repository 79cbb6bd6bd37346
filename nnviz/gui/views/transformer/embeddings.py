"""Space for a text: each token at the place that its embedding gives it."""

from itertools import product
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFontMetrics, QPainter

from nnviz.experiment.run import Run
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.theme import Look
from nnviz.gui.views.legend import Key
from nnviz.gui.views.plot import Plot
from nnviz.gui.views.scales import steady_bounds
from nnviz.insight.embeddings import GROUPS, embeddings, group_of, has_embeddings
from nnviz.insight.principal_components import plane_for
from nnviz.insight.writing import task_of

MOST_NAMED = 100
GRAIN = 4  # The room that names take is counted in squares of so many pixels.


class NamedDots(pg.GraphicsObject):  # type: ignore[misc]
    """Each name stands beside its dot, where there is room. The earlier ones choose first."""

    def __init__(self, look: Look, names: list[str], colours: list[str]) -> None:
        super().__init__()
        self.look, self.names, self.colours, self.spots = look, names, colours, np.empty((0, 2))
        self.type = look.font(18 if len(names) < 40 else 14, bold=True)
        self.widths = [QFontMetrics(self.type).horizontalAdvance(name) + 2 for name in names]

    def boundingRect(self) -> QRectF:
        return self.getViewBox().viewRect() if self.getViewBox() else QRectF()

    def paint(self, painter: QPainter, *options: Any) -> None:
        to_pixels, height, gap = painter.transform(), self.type.pixelSize(), self.look.px(4)
        room, taken = to_pixels.mapRect(self.boundingRect()), set[object]()
        painter.resetTransform()
        painter.setFont(self.type)
        for spot, name, colour, width in zip(
            self.spots, self.names, self.colours, self.widths, strict=False
        ):
            x, y = to_pixels.map(QPointF(*spot)).toTuple()
            for left, top in product((x + gap, x - gap - width), (y - height, y)):
                spans = (
                    range(int(a // GRAIN), int((a + b) // GRAIN))
                    for a, b in ((left, width), (top, height))
                )
                box, squares = QRectF(left, top, width, height), set(product(*spans))
                if taken.isdisjoint(squares) and room.contains(box):
                    taken |= squares
                    painter.setPen(colour)
                    painter.drawText(QPointF(left + 1, top + 0.8 * height), name)
                    break


class EmbeddingsPlot(Plot):
    id, title = "embeddings", "Space"
    tip = "Each token's embedding. Tokens that are used alike drift together."
    suits = staticmethod(has_embeddings)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._directions = self._bounds = np.empty((0, 2))

    def arrange(self, run: Run) -> None:
        task, theme, width = task_of(run), self.look.theme, run.setup.layers[0].neurons
        names = (
            ("neuron 1", "neuron 2")
            if width <= 2
            else ("principal plane, across", "principal plane, up")
        )
        self.start_afresh(*names)
        self.groups = np.array([group_of(text) for text in task.tokens.texts])
        colours = [*theme.class_colours(4), theme.muted]
        self.clouds = {g: self.dots(colours[g], size=9) for g in np.unique(self.groups).tolist()}
        self.keys = [Key(GROUPS[g], colours[g], "o") for g in self.clouds]
        counts = np.bincount(task.rows.x.numbers[:100_000] + 1, minlength=task.outputs + 1)[1:]
        self.named = np.argsort(-counts, kind="stable")[:MOST_NAMED]
        named = (
            [task.output_names[n] for n in self.named],
            [colours[g] for g in self.groups[self.named]],
        )
        self.names = self.add(NamedDots(self.look, *named))

    def draw(self, run: Run) -> None:
        spots, note = embeddings(run), ""
        if (width := spots.shape[1]) > 2:
            centred = spots - spots.mean(axis=0)
            old = self._directions if len(self._directions) == width else None
            self._directions = plane_for(centred, np.empty((width, 0)), old, centred[:, :2])
            spots = centred @ self._directions
            note = (
                f"{100 * np.sum(spots**2) / (np.sum(centred**2) or 1):.0f} % of {width} dimensions"
            )
        self.spots = spots = np.pad(spots, ((0, 0), (0, 2 - spots.shape[1])))
        old = self._bounds if len(self._bounds) else None
        self._bounds = steady_bounds(old, spots.min(axis=0), spots.max(axis=0))
        for axis, (low, high) in zip("xy", self._bounds, strict=True):
            self.set_range(axis, low, high)
        for group, cloud in self.clouds.items():
            cloud.setData(*spots[self.groups == group].T)
        self.names.spots = spots[self.named]
        self.names.update()
        self.legend.show_keys(*self.keys, Key(note))

    def describe(self, point: QPointF) -> str:
        found = self.nearest(point, *self.spots.T)
        return "" if found is None else self.session.run.setup.task.output_names[found]
