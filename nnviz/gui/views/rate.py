"""The learning rate over time, while a schedule or a warm-up changes it."""

import numpy as np
from PySide6.QtCore import QPointF

from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.views.legend import Key
from nnviz.gui.views.plot import Plot

POINTS = 400


class RatePlot(Plot):
    id = "rate"
    title = "Rate"
    tip = "The learning rate in force at each epoch, and what the schedule will do next."

    def suits(self, setup: Setup) -> bool:
        return setup.training.rate_varies

    def arrange(self, run: Run) -> None:
        theme = self.look.theme
        self.start_afresh("epoch", "rate")
        self.ahead, self.past = self.curve(theme.faint), self.curve(theme.accent)
        self.now = self.dots(theme.accent, size=10)
        self._end: float | None = None

    def draw(self, run: Run) -> None:
        theme, rate = self.look.theme, rate_at(run, run.epoch)
        end = self.fit_epochs(run, run.setup.training.epochs)
        if end != self._end:
            self._end, self.epochs = end, np.unique(np.linspace(0, end, POINTS).round())
            self.rates = np.array([rate_at(run, int(epoch)) for epoch in self.epochs])
            self.ahead.setData(self.epochs, self.rates)
        is_past = self.epochs < run.epoch
        self.past.setData(
            np.append(self.epochs[is_past], run.epoch), np.append(self.rates[is_past], rate)
        )
        self.now.setData([run.epoch], [rate])
        self.fit("y", 0, max(self.rates.max(), rate), slack=0.06)
        self.legend.show_keys(
            Key(f"learning rate {figure(rate)}".ljust(22, "\u2007"), theme.accent, "line"),
            Key("to come", theme.faint, "line"),
        )

    def clicked(self, point: QPointF) -> None:
        self.session.seek(round(point.x()))

    def describe(self, point: QPointF) -> str:
        epoch = max(round(point.x()), 0)
        return f"Epoch {epoch:,}\nlearning rate {figure(rate_at(self.session.run, epoch))}"


def rate_at(run: Run, epoch: int) -> float:
    return run.setup_at(epoch).training.rate_at(epoch)
