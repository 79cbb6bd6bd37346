"""Several runs side by side: their error curves, and under them a column of results for each."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QTimer, Slot
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QSizePolicy

from nnviz.engine.arrays import Array
from nnviz.experiment.history import ErrorCurve
from nnviz.experiment.run import Run
from nnviz.gui.state.comparison import ComparedRun, Comparison
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.toolkit.menus import filled_on_opening
from nnviz.gui.toolkit.widgets import Button, label, row
from nnviz.gui.views.compare.folds import FoldsChart
from nnviz.gui.views.compare.results import NOW, ResultsTable
from nnviz.gui.views.error import envelope, log_heights
from nnviz.gui.views.legend import Key, Legend
from nnviz.gui.views.plot import Plot
from nnviz.insight.whatif import MOST_VARIANTS, SETTINGS, Outcome, share_validation


class CompareView(Plot):
    id = "compare"
    title = "Compare"
    tip = "Pinned runs beside this one, and what would happen if one setting were different."

    def __init__(self, session: Session, comparison: Comparison) -> None:
        super().__init__(session)
        self.comparison, look = comparison, self.look
        self.entries: list[ComparedRun] = []
        self.results = ResultsTable(session, comparison)
        self.results.pointed.connect(self._draw_curves)
        ask = Button(
            look, "What if…", "Train this network again with other values of one setting.",
            icon="flask-outline", role="tab",
        )  # fmt: skip
        ask.setMenu(filled_on_opening(QMenu(ask), partial(fill_what_if, comparison)))
        self.pin = Button(
            look, "Pin", "Keep this run, to see it beside the next.", comparison.pin,
            "pin-outline", "tab",
        )  # fmt: skip
        self.end = Button(look, "", "", lambda: self._ending()[2](), role="tab")
        self.cross_validate = Button(
            look, "Cross-validate",
            "Train each network on ten folds of the rows, to tell a real difference from chance.",
            self._cross_validate, role="tab",
        )  # fmt: skip
        self.legend.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.top.addLayout(row(self.end, self.cross_validate, self.pin, ask))
        self.curve_keys, self.verdict = Legend(look), label(wraps=True)
        self.verdict.setIndent(4)
        self.folds = comparison.folds
        self.folds.progressed.connect(self._on_change)
        self.chart = FoldsChart(self.folds, self.results)
        self.column.insertWidget(1, self.curve_keys)
        for part in self.verdict, self.chart, self.results:
            self.column.addWidget(part)
        # A run that is playing is summed up a few times a second: every frame would be too slow.
        self._rest = QTimer(self, singleShot=True, interval=100)
        self._rest.timeout.connect(self.refresh)
        self._now: ComparedRun | None = None
        comparison.changed.connect(self._on_change)

    def arrange(self, run: Run) -> None:
        theme = self.look.theme
        self.start_afresh("epoch", "error")
        self.axes["left"].powers = self.axes["bottom"].whole = True
        colours = [*theme.series_colours(MOST_VARIANTS), theme.accent]  # The last is for `NOW`.
        self.lines = [(self.curve(colour, 1), self.curve(colour)) for colour in colours]
        self.held_out_lines = [self.curve(colour, 1.5, dashed=True) for colour in colours]
        self.entries = []

    def draw(self, run: Run) -> None:
        comparison = self.comparison
        if comparison.setting:
            entries = self.entries or comparison.variants
        else:
            entries = [*comparison.pins, self._open_run(run)]
        if [id(entry) for entry in entries] != [id(entry) for entry in self.entries]:
            self.folds.follow([entry.work.run for entry in entries])
            self.entries = entries
            self.results.show_entries(entries, self.folds.cells())
            self._draw_curves()
            self._show_state()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.wrap_top(420)
        self.results.fit()

    def _open_run(self, run: Run) -> ComparedRun:
        is_resting = self.session.busy and self._rest.isActive()
        if not self._now or (self._now.work.run is not run and not is_resting):
            self._now = ComparedRun("now", NOW, self.session.work, (Outcome.of(run),))
            self._rest.start()
        return self._now

    @Slot()
    def _on_change(self) -> None:
        self.entries = []
        self.refresh()

    @Slot()
    def _draw_curves(self) -> None:
        """The first seed's curve is thick, its held-out error dashed, and other seeds' thin."""
        outcomes = [o for entry in self.entries for o in entry.outcomes if len(o.curve.epochs)]
        goals = [entry.work.run.setup.training.epochs for entry in self.entries]
        end = max([10, *goals[-1:], *(outcome.epoch for outcome in outcomes)])
        self.set_range("x", 0, end)
        # A run that blows up leaves by the top, rather than flatten all the others.
        heights = [log_heights(outcome.curve.train_errors) for outcome in outcomes] or [np.zeros(1)]
        held_out = (self._held_out_errors(outcome.curve) for outcome in outcomes)
        heights += [log_heights(errors) for errors in held_out if not np.isnan(errors).all()]
        top = min(max(h.max() for h in heights), max(h[0] for h in heights) + 1)
        self.set_range(
            "y", np.floor(min(h.min() for h in heights)) - 0.1, np.ceil(2 * top) / 2 + 0.1
        )
        by_number = {entry.number: entry for entry in self.entries}
        pointed = self.results.pointed_at
        for number, (thin, thick) in enumerate(self.lines):
            seeds = by_number[number].outcomes if number in by_number else ()
            curves, dashed = [seed.curve for seed in seeds], self.held_out_lines[number]
            self._set_curves(thick, [(c.epochs, c.train_errors) for c in curves[:1]], end)
            self._set_curves(thin, [(c.epochs, c.train_errors) for c in curves[1:]], end)
            self._set_curves(
                dashed, [(c.epochs, self._held_out_errors(c)) for c in curves[:1]], end
            )
            strength = 1.0 if pointed in (None, number) else 0.15
            thick.setOpacity(strength)
            dashed.setOpacity(strength)
            thin.setOpacity(strength * (1.0 if pointed == number else 0.45))

    def _held_out_errors(self, curve: ErrorCurve) -> Array:
        """Those of the rows that the table shows."""
        is_validated = self.results.held_out == "validation"
        return curve.validation_errors if is_validated else curve.test_errors

    def _set_curves(
        self, line: pg.PlotCurveItem, curves: list[tuple[Array, Array]], end: int
    ) -> None:
        """Each curve is its epochs and its errors, which are NaN if it has no such rows."""
        x, y, joined = np.empty(0), np.empty(0), np.empty(0, bool)
        for epochs, errors in curves:
            if np.isnan(errors).all():
                continue
            epochs, heights = envelope(epochs, log_heights(errors), end, self.width() // 6)
            x, y = np.append(x, epochs), np.append(y, heights)
            joined = np.append(joined, np.arange(len(epochs)) < len(epochs) - 1)
        line.setData(x, self.near_view(y), connect=joined)

    def _show_state(self) -> None:
        comparison, is_folded = self.comparison, bool(self.folds.names)
        text, tip, _ = self._ending()
        if is_folded:
            self.verdict.setText(self.folds.conclusion())
            self.chart.update()
        self.legend.show_keys(*map(Key, self._captions()))
        self.curve_keys.show_keys(*self._curve_keys())
        self.end.setText(text)
        self.end.setToolTip(tip)
        self.end.setVisible(bool(comparison.setting or comparison.pins or is_folded))
        self.pin.setVisible(not comparison.setting)
        for part in self.cross_validate, self.curve_keys, self.canvas:
            part.setVisible(not is_folded)
        for part in self.verdict, self.chart:
            part.setVisible(is_folded)

    def _captions(self) -> list[str]:
        comparison = self.comparison
        captions = [SETTINGS[comparison.setting].title] if comparison.setting else []
        if self.folds.names:
            return [*captions, f"guessing {self.folds.written(self.folds.baseline)}"]
        if comparison.setting:
            done = sum(outcome.finished for entry in self.entries for outcome in entry.outcomes)
            total = len(self.entries) * comparison.seeds
            seeds = f"median of {comparison.seeds} seeds" if comparison.seeds > 1 else ""
            return [*captions, f"{done} of {total} trained" if done < total else seeds]
        return [] if len(self.entries) > 1 else ["Pin this run, then change something"]

    def _curve_keys(self) -> list[Key]:
        colour, setups = self.look.theme.muted, [entry.work.run.setup for entry in self.entries]
        keys = [Key("training error", colour, "line")]
        if held_out := self.results.held_out:
            keys.append(Key(held_out, colour, "dash"))
        if len(setups) < 2:
            return keys
        if held_out != "validation":
            return [*keys, Key("no validation rows to rank by")]
        if not share_validation(setups):
            return [*keys, Key("not ranked: rows or loss differ")]
        return [*keys, Key("★ lowest")]

    def _cross_validate(self) -> None:
        names = [entry.name for entry in self.entries]
        self.folds.begin(names, [entry.work.run for entry in self.entries])

    def _ending(self) -> tuple[str, str, Callable[[], None]]:
        """The text, the tip and the action of the button that ends whatever is on show."""
        comparison, folds = self.comparison, self.folds
        if folds.busy or (comparison.busy and not folds.names):
            return "Stop", "Stop this training.", folds.stop if folds.busy else comparison.stop
        if folds.names:
            return "Close", "Put the folds away, and show the error curves.", folds.close
        if comparison.setting:
            tip = "Put the variants away, and show the pinned runs."
            return "Close", tip, comparison.close_what_if
        return "Unpin all", "Forget the pinned runs.", comparison.unpin

    def describe(self, point: QPointF) -> str:
        epoch = max(round(point.x()), 0)
        lines = [f"Error near epoch {epoch:,}"]
        for entry in self.entries:
            for curve in (o.curve for o in entry.outcomes[:1] if len(o.curve.epochs)):
                if epoch <= curve.epochs[-1]:
                    at = np.abs(curve.epochs - epoch).argmin()
                    line = f"{entry.name}: training {figure(curve.train_errors[at])}"
                    if held_out := self.results.held_out:
                        line += f", {held_out} {figure(self._held_out_errors(curve)[at])}"
                    lines.append(line)
        return "\n".join(lines)


def fill_what_if(comparison: Comparison, menu: QMenu) -> None:
    for name, setting in SETTINGS.items():
        menu.addAction(setting.title, partial(comparison.what_if, name))
