"""The error surface as a contour map, with the path that training took across it."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QTimer, Slot
from PySide6.QtGui import QColor, QResizeEvent

from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.comparison import Comparison
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import figure, percent
from nnviz.gui.toolkit.theme import rgb
from nnviz.gui.views.controls import Picker
from nnviz.gui.views.landscape.race import Race
from nnviz.gui.views.landscape.weight_pickers import WeightPickers
from nnviz.gui.views.legend import Key
from nnviz.gui.views.names import shown_signs
from nnviz.gui.views.plot import Plot
from nnviz.insight.landscape import Landscape, started_from, survey

DEEPEST = 0.7  # The tint of the lowest error, on which the path must still show.
DEEPEST_IN_A_RACE = 0.3  # Paths of all colours must show on it.
WAYS = {False: "Main directions", True: "Two weights"}
PAUSE = 400  # Milliseconds between the maps of a run that is on the move.
PAUSE_IN_A_RACE = 600  # Its axes hold still, and each new map redraws every path.


class LandscapePlot(Plot):
    id = "landscape"
    title = "Landscape"
    tip = "The error for other weights, as a map, with the path that training took."

    def __init__(self, session: Session, comparison: Comparison) -> None:
        super().__init__(session)
        self.comparison = comparison
        tip = "Map the two directions in which the weights moved most, or two that you choose."
        self.over = Picker(self.option("two_weights", False), "Axes", tip, width=144)
        self.pickers = WeightPickers(self)
        self.legend.setToolTip(
            "The training error, on a log scale, with the weights moved from where they are now.\n"
            "The percentage is how much of the path lies in this plane; the rest is out of sight."
        )
        self.top.addWidget(self.over)
        self.race = Race(self, comparison)
        self.column.insertWidget(1, self.race)
        self.column.addWidget(self.pickers.row)

        self.surveys = self.follower(self._survey)
        self._pause = QTimer(self, singleShot=True)  # Between rough maps.
        self._pause.timeout.connect(self.refresh)
        self.landscape: Landscape | None = None
        self._subject: object = None  # A landscape of anything else must not stay on show.
        self._is_rough = False  # Is the survey that was last asked for?
        self._is_steered = False  # Once it is clicked, the map holds still.
        comparison.changed.connect(self._on_rivals)

    def suits(self, setup: Setup) -> bool:
        """All but a single weight with no bias."""
        return bool(setup.net.parameter_count > 2 or setup.layers[0].bias != "off")

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.wrap_top(380)

    def arrange(self, run: Run) -> None:
        theme = self.look.theme
        self.pickers.list_weights(run)
        is_whole = self.pickers.across.count() == 2  # Then the map shows all of weight space.
        ways = {True: "Two weights"} if is_whole else WAYS
        self.places = self.pickers.places if self.over.pick(ways, usual=is_whole) else None
        self.pickers.row.setVisible(self.places is not None)
        weights = [picker.currentText() for picker in self.pickers.both]
        self.start_afresh(*(weights if self.places else ["first direction", "second direction"]))
        self._show_thresholds(run)
        self.image = self.add(pg.ImageItem(axisOrder="row-major"))
        self.contours = self.curve(self._tint(1.0), 1)
        self.whole_path, self.path = self.curve(theme.muted, 1), self.curve(theme.ink, 2)
        self.first = self.dots(theme.ink, size=9, hollow=True)
        self.now = self.dots(theme.ink, size=13)
        for item in self.path, self.first, self.now:
            item.setZValue(1)  # Above any rivals.
        subject = self.pickers.listed, self.places
        if subject != self._subject:
            self._subject, self.landscape, self._is_steered = subject, None, False
            self.surveys.forget()
            self._pause.stop()
        self._show_map()

    def _show_thresholds(self, run: Run) -> None:
        """A threshold's axis is its bias's, turned round."""
        thresholds = self.look.thresholds
        self.signs = shown_signs(run.model, np.array(self.places or (0, 0)), thresholds)
        self.axes["bottom"].sign, self.axes["left"].sign = self.signs
        self.box.invertX(bool(self.signs[0] < 0))
        self.box.invertY(bool(self.signs[1] < 0))

    def draw(self, run: Run) -> None:
        self.pickers.follow_selection(run)
        self._take(self.surveys.answer)
        self._ask(run)
        if not self.landscape:
            return
        epochs, trail = self.landscape.path.epochs, self.landscape.trail
        low, high = self.landscape.frame.bounds.T
        now = self.landscape.frame.spots(run.state.parameters).clip(2 * low - high, 2 * high - low)
        past = np.searchsorted(epochs, run.epoch)
        epochs, spots = np.append(epochs[:past], run.epoch), np.vstack([trail[:past], now])
        # Where weights were set by hand there is a jump, which is no part of training's path.
        jumps = [event.epoch for event in run.events if len(event.places)]
        walked = np.searchsorted(jumps, epochs[:-1]) == np.searchsorted(jumps, epochs[1:], "right")
        self.path.setData(*spots.T, connect=np.append(walked, False))
        self.now.setData(*now[:, None])
        for racer in self.race.racers:
            racer.go_to(run.epoch)

    def _ask(self, run: Run) -> None:
        """Only a rough map is let finish, and only while the run is on the move."""
        rough = self.session.busy or self.comparison.busy
        if rough and self._is_rough:
            if not self._pause.isActive():
                self.surveys.ask(run, rough)
        elif not self.surveys.was_asked(run, rough):
            self.surveys.drop()
            self.surveys.ask(run, rough)

    def _survey(self, run: Run, rough: bool) -> Iterator[Landscape | None]:
        old = self.landscape
        rivals = self.race.enter(run)
        holds_still = self.race.keeps_axes if rivals else self.session.playing
        frame = old.frame if old and (holds_still or self._is_steered) else None
        self._is_rough = rough
        if rough:
            self._pause.start(PAUSE_IN_A_RACE if rivals else PAUSE)
        path, paths = (old.path, old.rivals) if old else (None, ())
        return survey(run, self.places, rough, frame, path, rivals, paths)

    @Slot()
    def _on_rivals(self) -> None:
        self.surveys.ask_again()
        self.race.is_new = True
        self.refresh()

    def _take(self, landscape: Landscape | None) -> None:
        if landscape and landscape is not self.landscape:
            self.landscape = landscape
            self.race.mapped = self.race.entered
            if self.surveys.was_asked(self.surveys.run, self._is_rough):
                self.race.is_new &= self.comparison.busy
            self._show_map()

    def _show_map(self) -> None:
        landscape, theme = self.landscape, self.look.theme
        self.race.show_on(landscape)
        if not landscape:
            self.legend.show_keys(Key("Measuring the error…"))
            return
        errors, bounds = landscape.errors, landscape.frame.bounds
        self.set_bounds(bounds)
        deepest = DEEPEST_IN_A_RACE if self.race.racers else DEEPEST
        self.contours.setOpacity(0.2 if self.race.racers else 0.55)
        colours = theme.tinted(rgb(theme.accent), deepest * landscape.depths)
        self.image.setImage(colours, autoLevels=False, levels=None)
        pixel = np.ptp(bounds, axis=1) / (len(errors) - 1)  # Each is centred on its measurement.
        self.image.setRect(QRectF(*(bounds[:, 0] - pixel / 2), *(pixel * len(errors))))
        is_point = np.isfinite(landscape.contours[:, 0])
        self.contours.setData(
            *landscape.contours[is_point].T, connect=np.roll(is_point, -1)[is_point]
        )
        self.whole_path.setData(*landscape.trail.T)
        self.first.setData(*landscape.trail[:1].T)

        keys = [
            Key(f"error  {figure(errors.max(), 2)}"),
            Key(figure(errors.min(), 2), self._tint(deepest), "scale"),
        ]
        if landscape.rows < len(landscape.run.setup.data.train_rows):
            keys.append(Key(f"on {landscape.rows:,} rows"))
        if self.places:
            keys.append(Key("path", theme.ink, "line"))
        elif np.isnan(landscape.share):
            keys.append(Key("no path, so random axes"))
        else:
            keys.append(Key(f"path {percent(landscape.share)}", theme.ink, "line"))
        self.legend.show_keys(*keys)

    def _tint(self, strength: float) -> str:
        theme = self.look.theme
        return QColor(*theme.tinted(rgb(theme.accent), np.array(strength)).tolist()).name()

    def clicked(self, point: QPointF) -> None:
        if self.landscape:
            self._is_steered = True
            self.session.hold()
            move = partial(started_from, frame=self.landscape.frame, spot=np.array(point.toTuple()))
            self.session.edit("Start from the Landscape", move, self.gesture)

    def describe(self, point: QPointF) -> str:
        if not self.landscape:
            return ""
        (x, y), error = self.landscape.nearest(np.array(point.toTuple()))
        lines = [
            f"Error {figure(error)} at {figure(self.signs[0] * x)}, {figure(self.signs[1] * y)}"
        ]
        trail, epochs = self.landscape.trail, self.landscape.path.epochs
        if (near := self.nearest(point, trail[:, 0], trail[:, 1], reach=6)) is not None:
            lines.append(f"The path, seen from above, at epoch {epochs[near]:,.0f}")
        lines += filter(None, (racer.describe(point) for racer in self.race.racers))
        return "\n".join([*lines, "Click to start from here."])
