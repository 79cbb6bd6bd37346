"""A sequence: the known values, the network's fit to them, and its forecast."""

import numpy as np
from PySide6.QtCore import QPointF

from nnviz.data.tasks import SequenceTask
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.figures import figure
from nnviz.gui.views.legend import Key
from nnviz.gui.views.plot import LARGEST, Plot
from nnviz.insight.report import FORECAST_STEPS

MOST_SHOWN = 400  # Of a longer sequence, the end.


class SequencePlot(Plot):
    title = "Forecast"
    tip = "The known values, the network's fit to them, and how it thinks they go on."

    def suits(self, setup: Setup) -> bool:
        return isinstance(setup.task, SequenceTask)

    def arrange(self, run: Run) -> None:
        task, theme = run.setup.task, self.look.theme
        assert isinstance(task, SequenceTask)
        self.start_afresh()
        self.axes["bottom"].whole = True
        count, size = len(task.values), 8 if len(task.values) < 80 else 5
        self.places = np.arange(1.0, count + 1)[-MOST_SHOWN:]
        self.ahead = count + np.arange(1.0, FORECAST_STEPS + 1)
        self.known = task.filled[-MOST_SHOWN:]
        self.truth = np.empty(0) if task.truth is None else task.truth[:FORECAST_STEPS]
        is_test = np.append(np.zeros(task.window, bool), run.setup.data.held_out)[-MOST_SHOWN:]

        self.fit_curve = self.curve(theme.accent, 2.5)
        self.reach = self.curve(theme.accent, dashed=True)
        self.dots(theme.ink, size=size).setData(self.places[~is_test], self.known[~is_test])
        self.dots(theme.test, size=size).setData(self.places[is_test], self.known[is_test])
        self.dots(theme.ink, size=size + 1, hollow=True).setData(
            self.ahead[: len(self.truth)], self.truth
        )
        self.forecast = self.dots(theme.accent, "d", size + 4)
        self.set_range("x", self.places[0] - 1, self.ahead[-1] + 1)
        keys = [
            Key("known", theme.ink, "o"),
            Key("fit", theme.accent, "line"),
            Key("forecast", theme.accent, "d"),
        ]
        keys += [Key("test", theme.test, "o")] * bool(is_test.any())
        keys += [Key("true", theme.ink, "o", hollow=True)] * bool(len(self.truth))
        self.legend.show_keys(*keys)

    def draw(self, run: Run) -> None:
        data = np.append(self.known, self.truth)
        low, high, span = data.min(), data.max(), np.ptp(data) or abs(data[0]) or 1.0
        fit, forecast = (
            np.nan_to_num(values).clip(-LARGEST, LARGEST)
            for values in (
                run.answers.outputs[-MOST_SHOWN:, 0],
                run.answers.forecast(FORECAST_STEPS),
            )
        )
        self.fitted, self.foreseen = fit, forecast
        # A wild forecast may leave the plot: the data must stay large enough to read.
        low = min(low, max(forecast.min(), low - span))
        high = max(high, min(forecast.max(), high + span))
        self.fit("y", low, high, slack=0.08)
        fit, forecast = self.near_view(fit), self.near_view(forecast)
        self.fit_curve.setData(self.places[-len(fit) :], fit)
        self.reach.setData(np.append(self.places[-1], self.ahead), np.append(fit[-1], forecast))
        self.forecast.setData(self.ahead, forecast)

    def describe(self, point: QPointF) -> str:
        place = min(max(round(point.x()), self.places[0]), self.ahead[-1])
        lines = [f"Value {place:,.0f}"]
        for name, places, values in (
            ("known", self.places, self.known),
            ("fit", self.places[-len(self.fitted) :], self.fitted),
            ("forecast", self.ahead, self.foreseen),
            ("true", self.ahead[: len(self.truth)], self.truth),
        ):
            lines += [f"{name} {figure(value, 6)}" for value in values[places == place]]
        return "\n".join(lines)
