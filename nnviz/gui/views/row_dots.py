"""The rows as dots that can move, as an item of a plot."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor

from nnviz.data.labels import in_order
from nnviz.engine.arrays import Array, Integers
from nnviz.experiment.setup import Setup
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.toolkit.theme import MARKERS, Look, rgb
from nnviz.gui.views.legend import Key
from nnviz.gui.views.plot import Plot
from nnviz.gui.views.quick_curve import QuickDots

SHADES = 24  # Few enough for pyqtgraph to keep a picture of each.


class RowDots(QuickDots):
    """Rows, marked by their class or shaded by their target. Held-out rows are hollow."""

    def __init__(self, look: Look, setup: Setup, rows: Integers, size: float) -> None:
        super().__init__(size=look.px(size), antialias=True)
        self.rows = rows
        task, theme = setup.task, look.theme
        self.keys: list[Key] = []
        labels = task.fields().get("labels")  # An autoencoder may have them, too.
        if labels:
            names = task.classes or in_order({*labels})
            kinds = np.array([names.index(labels[row]) for row in rows])
            colours = theme.class_colours(len(names))
            marks = [MARKERS[number % len(MARKERS)] for number in range(len(colours))]
            self.keys = [Key(str(names[k]), colours[k], marks[k]) for k in np.unique(kinds)]
        elif task.is_autoencoder:
            kinds, colours, marks = np.zeros_like(rows), [theme.accent], ["o"]
            self.keys = [Key("rows", theme.accent, "o")]
        else:
            targets = task.wanted[:, 0]
            low, high = targets.min(), targets.max()
            kinds = ((targets[rows] - low) / (high - low or 1.0) * (SHADES - 1)).astype(np.int64)
            shades = theme.tinted(rgb(theme.accent), np.linspace(0.1, 1, SHADES))
            colours, marks = [QColor(*shade).name() for shade in shades.tolist()], ["o"] * SHADES
            name = f"{task.output_names[0]}  {figure(low, 2)}"
            self.keys = [Key(name), Key(figure(high, 2), theme.accent, "scale")]
        is_marked = task.gives == "classes"
        hollow = setup.data.held_out[rows] & is_marked
        if hollow.any():
            self.keys.append(Key("held out", theme.muted, "o", hollow=True))
        is_shaded = not is_marked and not task.is_autoencoder  # The palest would not be seen.
        rim = look.pen(theme.accent if is_shaded else theme.card, 0.7)
        blank = pg.mkBrush(theme.card)
        pens, brushes = [look.pen(c, 1.3) for c in colours], [pg.mkBrush(c) for c in colours]
        each = list(zip(kinds.tolist(), hollow.tolist(), strict=True))
        self.setData(
            pos=np.full((len(rows), 2), np.inf),
            symbol=[marks[kind] for kind, _ in each],
            pen=[pens[kind] if is_hollow else rim for kind, is_hollow in each],
            brush=[blank if is_hollow else brushes[kind] for kind, is_hollow in each],
        )

    def move_to(self, spots: Array) -> None:
        """`setData` would look up every row's marker again, which takes most of a frame."""
        self.data["x"], self.data["y"] = spots.T
        self.update()

    def row_under(self, plot: Plot, point: QPointF, reach: int = 14) -> int | None:
        found = plot.nearest(point, self.data["x"], self.data["y"], reach)
        return None if found is None else int(self.rows[found])
