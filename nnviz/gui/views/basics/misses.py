"""The Misses tab: a line that can be dragged, and a square on each of its misses."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF

from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.gui.toolkit.formatting import cell, figure
from nnviz.gui.toolkit.painter import translucent
from nnviz.gui.views.basics.parts import Term, WorkedPlot
from nnviz.gui.views.legend import Key
from nnviz.insight.basics import has_bias, is_line, with_line


class MissesPlot(WorkedPlot):
    """Its axes are the numbers as the neuron gets them: only there is the weight the slope."""

    id = "misses"
    title = "Misses"
    tip = "Drag the line. The loss is the mean of the squares on its misses."
    suits = staticmethod(is_line)

    def arrange(self, run: Run) -> None:
        setup, theme, rows = run.setup, self.look.theme, run.setup.data.train_rows
        ending = "" if setup.task.scaling == "none" else ", scaled"
        self.start_afresh(setup.data.input_names[0] + ending, setup.task.output_names[0] + ending)
        self.x_rows, self.targets = setup.examples.x[rows][:, 0], setup.examples.t[rows][:, 0]
        origin = [] if has_bias(setup) else [0]  # Without a bias, it can only turn about 0.
        for axis, values, slack in ("x", self.x_rows, 0.25), ("y", self.targets, 0.2):
            self.fit(axis, min([*values, *origin]), max([*values, *origin]), slack)
        self.ends = np.array(self.box.viewRange()[0])
        self.handles = np.interp([0.92] if origin else [0.08, 0.92], (0, 1), self.ends)
        self._held: object = None

        shade = translucent(theme.alarm, 0.16)
        self.squares = self.add(
            pg.BarGraphItem(x0=[], x1=[], y0=[], y1=[], brush=shade, pen=self.look.pen(theme.alarm))
        )
        self.misses, self.line = self.curve(theme.alarm, 2.5), self.curve(theme.accent, 3)
        self.dots(theme.ink, size=11 if len(rows) < 30 else 7).setData(self.x_rows, self.targets)
        self.knobs = self.dots(theme.accent, size=17, hollow=True)
        self.legend.show_keys(
            Key("miss²", theme.alarm, "s", hollow=True),
            Key("drag the line", theme.accent, "o", hollow=True),
        )

    def draw(self, run: Run) -> None:
        theme, (weight, bias) = self.look.theme, run.state.parameters

        def heights(x: Array) -> Array:
            return self.near_view(run.model.outputs(x[:, None])[:, 0])

        x, t, y = self.x_rows, self.targets, heights(self.x_rows)
        across, up = self.pixel_size()
        widths = (y - t) * across / up * (1 if weight >= 0 else -1)  # Away from the line.
        self.squares.setOpts(x0=x, x1=x + widths, y0=t, y1=y)
        self.misses.setData(x.repeat(2), np.column_stack([t, y]).ravel(), connect="pairs")
        along = np.linspace(self.ends[0], self.ends[1], 100)  # Its ends alone may be out of reach.
        self.line.setData(along, heights(along))
        self.knobs.setData(self.handles, heights(self.handles))
        self.terms.show_terms(
            Term("weight w", cell(weight), theme.accent),
            *([Term("bias b", cell(bias), theme.accent)] if has_bias(run.setup) else []),
            "→",
            Term("loss", figure(run.answers.train_error), theme.alarm),
        )

    def clicked(self, point: QPointF) -> None:
        """The line turns about the handle that was further away when the drag began."""
        if self._held is not self.gesture:
            further = self.handles[np.abs(self.handles - point.x()).argmax()]
            self._held, self._pivot = self.gesture, further if len(self.handles) > 1 else 0.0
        if abs(point.x() - self._pivot) > 0.05 * np.ptp(self.ends):
            change = partial(with_line, pivot=self._pivot, x=point.x(), y=point.y())
            self.session.hold()
            self.session.edit("Move Line", change, self.gesture)

    def describe(self, point: QPointF) -> str:
        if (under := self.nearest(point, self.x_rows, self.targets)) is None:
            return ""
        said = self.session.run.model.outputs(self.x_rows[[under], None])[0, 0]
        miss = said - self.targets[under]
        return f"The line says {figure(said)}\nmiss {figure(miss)}, squared {figure(miss**2)}"
