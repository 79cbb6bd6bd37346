"""A sequence: the known values, the network's fit to them, and its forecast with a range."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QGraphicsPathItem

from nnviz.data.split import PARTS, TEST, TRAINING, VALIDATION
from nnviz.data.tasks import SequenceTask
from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.backtester import Backtester
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.toolkit.painter import translucent
from nnviz.gui.views.legend import Key
from nnviz.gui.views.plot import Plot
from nnviz.gui.views.scales import finite
from nnviz.insight.backtest import forecast_range

MOST_SHOWN = 400  # Of a longer sequence, the end.
MOST_RETRACED = 40
NO_RANGE = np.empty(0), np.empty(0)


class SequencePlot(Plot):
    id = "forecast"
    title = "Forecast"
    tip = "The known values, the network's fit to them, and how it thinks they go on."

    def __init__(self, session: Session, backtester: Backtester) -> None:
        super().__init__(session)
        self.backtester = backtester
        backtester.answered.connect(self.refresh)

    def suits(self, setup: Setup) -> bool:
        return isinstance(setup.task, SequenceTask)

    def arrange(self, run: Run) -> None:
        task, theme, horizon = run.setup.task.as_a(SequenceTask), self.look.theme, run.about.horizon
        self.start_afresh("place in the sequence", next(iter(task.target_names), "value"))
        self.axes["bottom"].whole = True
        count, size = len(task.values), 8 if len(task.values) < 80 else 5
        shown = np.flatnonzero(~np.isnan(task.values))[-MOST_SHOWN:]
        self.places, self.known = shown + 1.0, task.values[shown]
        self.fit_places = task.places[-MOST_SHOWN:] + 1.0
        self.ahead = count + np.arange(1.0, horizon + 1)
        self.truth = np.empty(0) if task.truth is None else task.truth[:horizon]
        # A fit that adds a change to each known value looks right even before training. So a short
        # sequence with a known rule is retraced from its first window, with no help on the way.
        is_short = len(task.places) == len(task.values) - task.window <= MOST_RETRACED
        self.retraces = is_short and task.truth is not None and task.predict != "value"
        self.first_window = task.filled[None, : task.window]
        parts = np.full(count, TRAINING)
        parts[task.places] = run.setup.data.parts

        self.band_colour = translucent(theme.accent, 0.25)
        self.band = self.add(QGraphicsPathItem())
        self.band.setPen(Qt.PenStyle.NoPen)
        self.band.setBrush(self.band_colour)
        self.fit_curve = self.curve(theme.accent, 2.5)
        self.reach = self.curve(theme.accent, dashed=True)
        self.keys = [
            Key("known", theme.ink, "o"),
            Key("retraced" if self.retraces else "fit", theme.accent, "line"),
            Key("forecast", theme.accent, "d"),
        ]
        for part in TRAINING, VALIDATION, TEST:
            colour = theme.ink if part == TRAINING else theme.part_colour(part)
            is_in = parts[shown] == part
            self.dots(colour, size=size).setData(self.places[is_in], self.known[is_in])
            if part != TRAINING and is_in.any():
                self.keys.append(Key(PARTS[part], colour, "o"))
        if len(self.truth):
            true = self.dots(theme.ink, size=size + 1, hollow=True)
            true.setData(self.ahead[: len(self.truth)], self.truth)
            self.keys.append(Key("true", theme.ink, "o", hollow=True))
        self.forecast = self.dots(theme.accent, "d", size + 4 if horizon < 40 else 5)
        self.set_range("x", self.places[0] - 1, self.ahead[-1] + 1)

    def draw(self, run: Run) -> None:
        if len(self.ahead) != run.about.horizon:
            self.arrange(run)
        test = self.backtester.of(run)
        if self.retraces:
            self.fitted = finite(run.answers.continued(self.first_window, len(self.fit_places))[0])
        else:
            self.fitted = finite(run.answers.outputs[-MOST_SHOWN:, 0])
        self.foreseen = finite(run.answers.forecast(len(self.ahead)))
        self.low, self.high = map(finite, forecast_range(run, test) if test else NO_RANGE)
        self._make_room(np.concatenate([self.foreseen, self.low, self.high]))

        fit, forecast = self.near_view(self.fitted), self.near_view(self.foreseen)
        self.fit_curve.setData(self.fit_places, fit)
        last = self.known[-1] if self.retraces else fit[-1]
        self.reach.setData(np.append(self.fit_places[-1], self.ahead), np.append(last, forecast))
        self.forecast.setData(self.ahead, forecast)
        self.band.setVisible(test is not None)
        if test is None:
            self.legend.show_keys(*self.keys)
            return
        # Its outline goes from the last known value, out along the top and back along the bottom.
        x = np.concatenate([self.places[-1:], self.ahead, self.ahead[::-1]])
        y = np.concatenate([self.known[-1:], self.high, self.low[::-1]])
        self.band.setPath(pg.arrayToQPath(x, self.near_view(y)))
        shade = self.band_colour.name(QColor.NameFormat.HexArgb)
        self.legend.show_keys(*self.keys, Key("80 % range", shade, "s"))

    def _make_room(self, foreseen: Array) -> None:
        """A wild forecast may leave the plot: the data must stay large enough to read."""
        data = np.append(self.known, self.truth)
        low, high, span = data.min(), data.max(), np.ptp(data) or abs(data[0]) or 1.0
        low = min(low, max(foreseen.min(), low - span))
        high = max(high, min(foreseen.max(), high + span))
        self.fit("y", low, high, slack=0.08)

    def describe(self, point: QPointF) -> str:
        place = min(max(round(point.x()), self.places[0]), self.ahead[-1])
        lines = [f"Value {place:,.0f}"]
        for name, places, values in (
            ("known", self.places, self.known),
            ("fit", self.fit_places, self.fitted),
            ("forecast", self.ahead, self.foreseen),
            ("80 % range from", self.ahead[: len(self.low)], self.low),
            ("to", self.ahead[: len(self.high)], self.high),
            ("true", self.ahead[: len(self.truth)], self.truth),
        ):
            lines += [f"{name} {figure(value, 6)}" for value in values[places == place]]
        if place not in self.places and place < self.ahead[0]:
            lines.append("missing")
        return "\n".join(lines)
