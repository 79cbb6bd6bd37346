"""The base of the views that draw rows of numbers as points."""

from typing import Any

import numpy as np

from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.painter import translucent
from nnviz.gui.views.controls import Picker, axis_row
from nnviz.gui.views.diffusion.controls import TimeSlider
from nnviz.gui.views.options import open_work
from nnviz.gui.views.plot import Plot
from nnviz.gui.views.quick_curve import QuickCurve, QuickDots
from nnviz.gui.views.scales import has_like_spans, undistorted
from nnviz.insight.samples import sampled
from nnviz.insight.sampling import scale_of

MOST_DOTS = 1000
REACH = 2.0  # The axes show so many standard deviations of the noise, and all the data.


class PointsPlot(Plot):
    """Over two of the columns. A single column goes up, and the time goes across."""

    def __init__(self, session: Session, usual_time: float) -> None:
        super().__init__(session)
        self.time = TimeSlider(self, usual_time)
        across, up = self.option("across", 0, open_work), self.option("up", 1, open_work)
        self.pickers = Picker(across, "Across"), Picker(up, "Up")
        self.picking = axis_row(*self.pickers)
        self.column.addWidget(self.picking)
        self.column.addWidget(self.time)
        self._arranged: object = None
        self.when_resized(self.show_options)

    def suits(self, setup: Setup) -> bool:
        return setup.task.gives == "samples" and not setup.task.is_pictures

    def _arrangement(self) -> object:
        return self.box.size(), [o.value for o in self.options if o is not self.time.option]

    def show_options(self) -> None:
        """The time moves in every frame, and changes only what is drawn."""
        self.refresh() if self._arranged == self._arrangement() else self.rearrange()

    def arrange(self, run: Run) -> None:
        task, self._arranged = run.setup.task, self._arrangement()
        self.columns = [picker.pick_place(task.columns) for picker in self.pickers]
        self.picking.setVisible(task.outputs > 2)
        across, up = (task.columns[k] for k in self.columns)
        self.start_afresh(across if task.outputs > 1 else "time", up, has_grid=False)

        known = self.placed(task.inputs[sampled(run.setup.data.train_rows, MOST_DOTS)], 1.0)
        noise = self.placed(scale_of(run).undo(np.outer([-REACH, REACH], np.ones(task.outputs))), 0)
        low, high = (ends(np.vstack([known, noise]), axis=0) for ends in (np.min, np.max))
        self.bounds = np.column_stack([low, high]) + np.outer(high - low, (-0.03, 0.03))
        if task.outputs > 1 and has_like_spans(self.bounds):
            self.bounds = undistorted(self.bounds, self.box.size().toTuple())
        self.set_bounds(self.bounds)
        if np.abs(self.bounds[1]).max() > 100 * np.ptp(self.bounds[1]):  # Its numbers are long.
            self.axes["left"].setWidth(self.look.px(92))
        self.known = self.specks(self.look.theme.faint, 9, 0.7 if len(known) < 200 else 0.25)
        self.known.setData(*known.T)

    def placed(self, rows: Array, t: Array | float) -> Array:
        """Where rows are drawn at the time t, as ... × 2."""
        places = rows[..., self.columns]
        if rows.shape[-1] == 1:
            places[..., 0] = t
        return places

    def specks(self, colour: str, size: float, opacity: float) -> Any:
        """Dots with no rim, which grow darker where they crowd."""
        brush, size = translucent(colour, opacity), self.look.px(size)
        return self.add(QuickDots(pen=None, brush=brush, size=size, antialias=True))

    def threads(self, colour: str, opacity: float) -> Any:
        """For many thin lines."""
        return self.add(QuickCurve(self.look.pen(translucent(colour, opacity), 0)))
