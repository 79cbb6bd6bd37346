"""Other runs on the landscape. Each goes along its path as far as the epoch on screen."""

from itertools import compress

import numpy as np
from PySide6.QtCore import QPointF

from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.gui.state.comparison import ComparedRun, Comparison
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.views.compare.results import entry_colour
from nnviz.gui.views.legend import Key, Legend
from nnviz.gui.views.plot import Plot
from nnviz.insight.landscape import Landscape
from nnviz.insight.whatif import SETTINGS

BEND = 0.004  # A path needs no two points that are closer than this share of the map.


class Racer:
    """One rival's items in a plot."""

    def __init__(
        self, plot: Plot, entry: ComparedRun, landscape: Landscape, number: int, name: str
    ) -> None:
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
        self.key = Key(name, self.colour, "o")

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
        if epoch == 0:
            return f"Run {self.entry.name} starts here."
        error = figure(self.entry.work.run.history.train_error_at(epoch))
        return f"Run {self.entry.name} at epoch {epoch:,.0f}, error {error}"


class Race(Legend):
    """The rivals on a landscape, and their legend."""

    def __init__(self, plot: Plot, comparison: Comparison) -> None:
        super().__init__(plot.look)
        self.plot, self.comparison = plot, comparison
        self.entered: list[ComparedRun] = []  # For the map that is being measured.
        self.mapped: list[ComparedRun] = []  # On the map that is shown.
        self.racers: list[Racer] = []
        self.is_new = False  # Have the rivals changed since the axes were chosen?
        self._left_out: list[str] = []
        self._shown: object = None

    @property
    def keeps_axes(self) -> bool:
        """The axes are chosen once more, when new rivals have all been trained."""
        return self.comparison.busy or not self.is_new

    def enter(self, run: Run) -> list[Run]:
        """The rivals of a run. As in Compare, a what-if's variants take the place of the pins.

        The weights of a network of another shape are no point on its map.
        """
        others = self.comparison.variants if self.comparison.setting else self.comparison.pins
        fits = [other.work.run.setup.has_shape_of(run.setup) for other in others]
        self.entered = list(compress(others, fits))
        self._left_out = [other.name for other, fit in zip(others, fits, strict=True) if not fit]
        return [entry.work.run for entry in self.entered]

    def show_on(self, landscape: Landscape | None) -> None:
        wanted = landscape and (landscape.frame, landscape.rivals)
        was_cleared = any(racer.now.scene() is None for racer in self.racers)
        if wanted != self._shown or was_cleared:
            for racer in [] if was_cleared else self.racers:
                racer.remove()
            self._shown, self.racers = wanted, []
            if landscape:
                run, are_pins = self.plot.session.run, not self.comparison.setting
                self.racers = [
                    Racer(self.plot, e, landscape, n, e.beside(run) if are_pins else e.name)
                    for n, e in enumerate(self.mapped)
                ]
        keys, setting = [racer.key for racer in self.racers], self.comparison.setting
        if keys:
            keys.insert(0, Key(SETTINGS[setting].title if setting else "Pins"))
        if landscape and self._left_out:
            keys.append(Key(f"Of another shape, so not on this map: {', '.join(self._left_out)}"))
        self.show_keys(*keys)
        self.setVisible(bool(keys))
