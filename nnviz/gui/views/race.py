"""Other runs on the landscape. Each goes along its path as far as the epoch on screen."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF

from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.gui.state.comparison import ComparedRun, Comparison
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.views.compare.results import entry_colour
from nnviz.gui.views.legend import Key
from nnviz.gui.views.plot import Plot
from nnviz.insight.landscape import Landscape

BEND = 0.004  # A path needs no two points that are closer than this share of the map.


def entrants(comparison: Comparison) -> Sequence[ComparedRun]:
    """As in Compare, a what-if's variants take the place of the pins."""
    return comparison.variants if comparison.setting else comparison.pins


def can_race(entry: ComparedRun, run: Run) -> bool:
    """The weights of a network of another shape are no point on this map."""
    return entry.work.run.setup.has_shape_of(run.setup)


class Racer:
    """One rival's items in a plot."""

    def __init__(self, plot: Plot, entry: ComparedRun, landscape: Landscape, number: int) -> None:
        self.plot, self.entry, self.colour = plot, entry, entry_colour(plot.look, entry)
        (low, high), path = landscape.frame.bounds.T, landscape.rivals[number]
        trail = np.nan_to_num(landscape.frame.spots(path.points))
        trail = trail.clip(2 * low - high, 2 * high - low)
        strides = np.hypot(*(np.diff(trail, axis=0, prepend=trail[:1]) / (high - low)).T)
        kept = np.union1d(np.unique(strides.cumsum() // BEND, return_index=True)[1], len(trail) - 1)
        self.epochs: Array = path.epochs[kept]
        self.trail: Array = trail[kept]
        self.whole, self.walked = plot.curve(self.colour, 1), plot.curve(self.colour, 2)
        self.end = plot.dots(self.colour, size=7, hollow=True)
        self.end.setData(*self.trail[-1:].T)
        self.now = plot.dots(self.colour, size=11)
        self.whole.setData(*self.trail.T)
        self._epoch = -1.0

    @property
    def key(self) -> Key:
        return Key(self.entry.name, self.colour, "o")

    def go_to(self, epoch: float) -> None:
        if (epoch := min(epoch, self.epochs[-1])) != self._epoch:
            self._epoch = epoch
            spot = np.array([[np.interp(epoch, self.epochs, axis) for axis in self.trail.T]])
            self.walked.setData(*np.vstack([self.trail[self.epochs < epoch], spot]).T)
            self.now.setData(*spot.T)

    def remove(self) -> None:
        for item in self.whole, self.walked, self.end, self.now:
            self.plot.box.removeItem(item)

    def describe(self, point: QPointF) -> str:
        near = self.plot.nearest(point, self.trail[:, 0], self.trail[:, 1], reach=6)
        if near is None:
            return ""
        epoch = self.epochs[near]
        error = figure(self.entry.work.run.history.train_error_at(epoch))
        return f"Run {self.entry.name} at epoch {epoch:,.0f}" + (
            f", error {error}" if epoch else ""
        )
