"""Several runs side by side: their error curves, and under them a column of results for each."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QTimer, Slot
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QSizePolicy

from nnviz.experiment.run import Run
from nnviz.gui.comparison import Comparison, Entry
from nnviz.gui.figures import figure
from nnviz.gui.session import Session
from nnviz.gui.views.compare.results import NOW, Results
from nnviz.gui.views.error import envelope, log_heights
from nnviz.gui.views.legend import Key
from nnviz.gui.views.plot import Plot
from nnviz.gui.widgets import Button
from nnviz.insight.whatif import MOST_VARIANTS, SETTINGS, Outcome


class CompareView(Plot):
    title = "Compare"
    tip = "Pinned runs beside this one, and what would happen if one setting were different."

    def __init__(self, session: Session, comparison: Comparison) -> None:
        super().__init__(session)
        self.comparison, look = comparison, self.look
        self.entries: list[Entry] = []
        self.results = Results(session, comparison)
        self.results.pointed.connect(self._draw_curves)
        ask = Button(
            look, "What if…", "Train this network again with other values of one setting.",
            icon="flask-outline", role="tab",
        )  # fmt: skip
        ask.setMenu(QMenu(ask))
        ask.menu().aboutToShow.connect(partial(fill_what_if, comparison, ask.menu()))
        self.pin = Button(
            look, "Pin", "Keep this run, to see it beside the next.", comparison.pin,
            "pin-outline", "tab",
        )  # fmt: skip
        self.end = Button(look, "", "", self._end, role="tab")
        self.legend.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        for button in self.end, self.pin, ask:
            self.top.addWidget(button)
        self.column.addWidget(self.results)
        # A run that is playing is summed up a few times a second: every frame would be too slow.
        self._rest = QTimer(self, singleShot=True, interval=100)
        self._rest.timeout.connect(self.refresh)
        self._now: Entry | None = None
        comparison.changed.connect(self._on_change)

    def arrange(self, run: Run) -> None:
        theme = self.look.theme
        self.start_afresh()
        self.axes["left"].powers = self.axes["bottom"].whole = True
        self.axes["bottom"].zero = "epoch 0"
        colours = [*theme.series_colours(MOST_VARIANTS), theme.accent]  # The last is for `NOW`.
        self.lines = [(self.curve(colour, 1), self.curve(colour)) for colour in colours]
        self.entries = []

    def draw(self, run: Run) -> None:
        comparison = self.comparison
        if comparison.setting:
            entries = self.entries or comparison.variants
        else:
            entries = [*comparison.pins, self._open_run(run)]
        if [id(entry) for entry in entries] != [id(entry) for entry in self.entries]:
            self.entries = entries
            self.results.show_entries(entries)
            self._draw_curves()
            self._show_state()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.results.fit()

    def _open_run(self, run: Run) -> Entry:
        is_resting = self.session.busy and self._rest.isActive()
        if not self._now or (self._now.work.run is not run and not is_resting):
            self._now = Entry("now", NOW, self.session.work, (Outcome.of(run),))
            self._rest.start()
        return self._now

    @Slot()
    def _on_change(self) -> None:
        self.entries = []
        self.refresh()

    @Slot()
    def _draw_curves(self) -> None:
        """The first seed's curve is thick, and the other seeds' are thin."""
        outcomes = [o for entry in self.entries for o in entry.outcomes if len(o.curve.epochs)]
        goals = [entry.work.run.setup.training.epochs for entry in self.entries]
        end = max([10, *goals[-1:], *(outcome.epoch for outcome in outcomes)])
        self.set_range("x", 0, end)
        # A run that blows up leaves by the top, rather than flatten all the others.
        heights = [log_heights(outcome.curve.train_errors) for outcome in outcomes] or [np.zeros(1)]
        top = min(max(h.max() for h in heights), max(h[0] for h in heights) + 1)
        self.set_range(
            "y", np.floor(min(h.min() for h in heights)) - 0.1, np.ceil(2 * top) / 2 + 0.1
        )
        by_number = {entry.number: entry for entry in self.entries}
        pointed = self.results.pointed_at
        for number, (thin, thick) in enumerate(self.lines):
            seeds = by_number[number].outcomes if number in by_number else ()
            self._set_curves(thick, seeds[:1], end)
            self._set_curves(thin, seeds[1:], end)
            strength = 1.0 if pointed in (None, number) else 0.15
            thick.setOpacity(strength)
            thin.setOpacity(strength * (1.0 if pointed == number else 0.45))

    def _set_curves(self, line: pg.PlotCurveItem, seeds: tuple[Outcome, ...], end: int) -> None:
        x, y, joined = np.empty(0), np.empty(0), np.empty(0, bool)
        for curve in (seed.curve for seed in seeds):
            epochs, heights = envelope(
                curve.epochs, log_heights(curve.train_errors), end, self.width() // 6
            )
            x, y = np.append(x, epochs), np.append(y, heights)
            joined = np.append(joined, np.arange(len(epochs)) < len(epochs) - 1)
        line.setData(x, self.near_view(y), connect=joined)

    def _show_state(self) -> None:
        comparison = self.comparison
        text, tip = "Unpin all", "Forget the pinned runs."
        if comparison.setting:
            done = sum(outcome.finished for entry in self.entries for outcome in entry.outcomes)
            total = len(self.entries) * comparison.seeds
            seeds = f"median of {comparison.seeds} seeds" if comparison.seeds > 1 else ""
            state = f"{done} of {total} trained" if done < total else seeds
            keys = [Key(SETTINGS[comparison.setting].title), Key(state)]
            text, tip = (
                ("Stop", "Stop training the variants.")
                if comparison.busy
                else ("Close", "Put the variants away, and show the pinned runs.")
            )
        else:
            keys = [
                Key("Training error" if comparison.pins else "Pin this run, then change something")
            ]
        self.legend.show_keys(*keys)
        self.end.setText(text)
        self.end.setAccessibleName(text)
        self.end.setToolTip(tip)
        self.end.setVisible(bool(comparison.setting or comparison.pins))
        self.pin.setVisible(not comparison.setting)

    def _end(self) -> None:
        if self.comparison.busy:
            self.comparison.stop()
        elif self.comparison.setting:
            self.comparison.close_what_if()
        else:
            self.comparison.unpin()

    def describe(self, point: QPointF) -> str:
        epoch = max(round(point.x()), 0)
        lines = [
            f"{entry.name}: {figure(outcome.curve.train_error_at(epoch))}"
            for entry in self.entries
            for outcome in entry.outcomes[:1]
        ]
        return "\n".join([f"Training error near epoch {epoch:,}", *lines])


def fill_what_if(comparison: Comparison, menu: QMenu) -> None:
    menu.clear()
    for name, setting in SETTINGS.items():
        menu.addAction(setting.title, partial(comparison.what_if, name))
