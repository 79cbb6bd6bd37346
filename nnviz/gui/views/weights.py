"""All the weights at a glance: how they moved, and how they are spread."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF

from nnviz.experiment.run import Run
from nnviz.gui.state.session import Selection
from nnviz.gui.toolkit.formatting import brief, figure, ladder
from nnviz.gui.views.legend import Key
from nnviz.gui.views.names import parameter_name, shown_signs
from nnviz.gui.views.plot import Plot, thinned

BARS = 40


class WeightTraces(Plot):
    id = "over_time"
    title = "Over time"
    tip = "Each line is one weight or bias, as training moves it."

    def arrange(self, run: Run) -> None:
        theme = self.look.theme
        self.start_afresh("epoch", "weight")
        self.negative, self.positive = self.curve(theme.negative, 1), self.curve(theme.positive, 1)
        traced, count = len(run.past.traced), len(run.state.parameters)
        self.legend.show_keys(
            Key("positive", theme.positive, "line"),
            Key("negative", theme.negative, "line"),
            Key(f"{traced} of {count:,} shown" if traced < count else ""),
        )

    def draw(self, run: Run) -> None:
        end, past = self.fit_epochs(run), run.past
        picks = thinned(past.until(run.epoch - 1).epochs, end, self.width() // 6)
        epochs = np.append(past.epochs[picks], run.epoch)
        traces = np.vstack([past.traces(picks), run.state.parameters[past.traced]])
        traces = traces * shown_signs(run.model, past.traced, self.look.thresholds)
        now = traces[-1]
        if len(epochs) == 1:  # Nothing has moved yet, so show where each one starts.
            epochs, traces = np.array([0, end / 50]), np.vstack([now, now])
        joined = ~np.isnan(traces)  # A weight that was added in mid-run has no line before that.
        joined[-1] = False
        traces = np.nan_to_num(traces)
        for curve, chosen in (self.positive, now >= 0), (self.negative, now < 0):
            lines = int(chosen.sum())  # One item draws them all: an item each would be far slower.
            curve.setData(
                np.tile(epochs, lines), traces.T[chosen].ravel(), connect=joined.T[chosen].ravel()
            )
        self.fit("y", min(traces.min(), 0), max(traces.max(), 0))

    def _under(self, point: QPointF) -> tuple[int, int, float] | None:
        """The place, epoch and value of the trace under the mouse."""
        past = self.session.run.past
        if not len(past.epochs):
            return None
        at = np.abs(past.epochs - point.x()).argmin()
        [values] = past.traces(np.array([at]))
        places, values = past.traced[~np.isnan(values)], values[~np.isnan(values)]
        values = values * shown_signs(self.session.run.model, places, self.look.thresholds)
        line = self.nearest(point, np.full(len(places), point.x()), values) if len(places) else None
        return None if line is None else (places[line], int(past.epochs[at]), values[line])

    def describe(self, point: QPointF) -> str:
        if not (found := self._under(point)):
            return ""
        run, (place, epoch, value) = self.session.run, found
        name = parameter_name(run.setup, run.model, place, self.look.thresholds)
        return f"{name}\n{figure(value)} at epoch {epoch:,}"

    def clicked(self, point: QPointF) -> None:
        found = self._under(point)
        self.session.select(Selection(*self.session.run.model.locate(found[0])) if found else None)


class WeightSpread(Plot):
    id = "spread"
    title = "Spread"
    tip = "How many weights there are of each size."

    def arrange(self, run: Run) -> None:
        theme = self.look.theme
        self.start_afresh("weight", "count")
        self.axes["left"].whole = True
        brushes = [theme.negative] * (BARS // 2) + [theme.positive] * (BARS // 2)
        self.bars = self.add(
            pg.BarGraphItem(x=np.zeros(BARS), height=0, width=0, pen=(0, 0, 0, 0), brushes=brushes)
        )
        self.start = self.curve(theme.muted, 1.5)
        self.legend.show_keys(Key("weights of each size"), Key("at the start", theme.muted, "line"))

    def draw(self, run: Run) -> None:
        now, first = run.model.all_weights(), run.first_model.all_weights()
        limit = ladder(max(np.abs(now).max(), np.abs(first).max(), 0.01))
        self.counts, self.edges = np.histogram(now, BARS, (-limit, limit))
        counts_at_first = np.histogram(first, BARS, (-limit, limit))[0]
        width = 2 * limit / BARS
        self.bars.setOpts(x=self.edges[:-1] + width / 2, height=self.counts, width=0.85 * width)
        self.start.setData(np.repeat(self.edges, 2)[1:-1], np.repeat(counts_at_first, 2))
        self.set_range("x", -limit, limit)
        self.set_range("y", 0, ladder(max(self.counts.max(), counts_at_first.max())))

    def describe(self, point: QPointF) -> str:
        bar = min(max(int(np.searchsorted(self.edges, point.x())) - 1, 0), BARS - 1)
        low, high = (brief(round(edge, 12)) for edge in self.edges[bar : bar + 2])
        return f"{self.counts[bar]:,} weight{'s' * int(self.counts[bar] != 1)} from {low} to {high}"
