"""The error over time."""

import numpy as np
from PySide6.QtCore import QPointF, Slot

from nnviz.engine.arrays import Array
from nnviz.experiment.pins import PIN_NAMES
from nnviz.experiment.run import Run
from nnviz.experiment.trainer import ERRORS
from nnviz.gui.state.comparison import ComparedRun, Comparison
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import figure, ladder
from nnviz.gui.toolkit.widgets import Button, row
from nnviz.gui.views.legend import Key
from nnviz.gui.views.plot import LARGEST, Plot, thinned
from nnviz.insight.changes import network_changes
from nnviz.insight.scores import stopped_early

SMALLEST = 1e-16  # A log axis has no place for an error of exactly 0.


class ErrorPlot(Plot):
    id = "error"
    title = "Error"
    tip = "How wrong the network is after each epoch."
    reads_every_row = True

    def __init__(self, session: Session, comparison: Comparison) -> None:
        super().__init__(session)
        self.comparison = comparison
        self._pins: tuple[ComparedRun, ...] = ()
        comparison.changed.connect(self._on_comparison)
        self.log_scale = self.option("log_scale", True)
        tip = "On a log scale each halving is the same step down, so small errors still show."
        self.log = Button(self.look, "Log scale", tip, role="tab")
        self.log.setCheckable(True)
        self.log.clicked.connect(lambda: self.log_scale.set(not self.log_scale.value))
        self.tools.setLayout(row(self.log))

    def arrange(self, run: Run) -> None:
        theme = self.look.theme
        self.start_afresh("epoch", "error")
        self.log.setChecked(self.log_scale.value)
        self.axes["left"].powers = self.log_scale.value
        self._pins = self.comparison.pins
        self._colours = theme.series_colours(len(PIN_NAMES))
        self.pinned = [self.curve(self._colours[pin.number], 1.5) for pin in self._pins]
        self._pin_keys = [Key(p.beside(run), self._colours[p.number], "line") for p in self._pins]
        self._pinned_for: tuple[float, int] | None = None
        self.abandoned = self.curve(theme.faint, 1.5, dashed=True)
        self.future = self.curve(theme.faint, 1.5)
        self.test, self.train = self.curve(theme.test, dashed=True), self.curve(theme.accent)
        self.future_validation = self.curve(theme.validation, 1.5, dashed=True)
        self.future_validation.setOpacity(0.45)
        self.validation = self.curve(theme.validation, dashed=True)
        self.marks = self.curve(theme.ink, 1, dashed=True)
        scoring = run.setup.text_scoring if run.setup.training.loss == "cross_entropy" else None
        self.baseline = scoring.baseline_error if scoring and len(scoring.data.test_rows) else None
        self.counting = self.curve(theme.muted, 1.5)
        self._marked_for: object = None  # The events that `_changes` was made from.
        self.now = self.dots(theme.accent, size=10)
        self.best = self.dots(theme.validation, "d", 13)

    @Slot()
    def _on_comparison(self) -> None:
        if self.comparison.pins != self._pins:
            self.rearrange()

    def draw(self, run: Run) -> None:
        theme, answers = self.look.theme, run.answers
        end = self.fit_epochs(run, max((pin.work.run.epoch for pin in self._pins), default=0))
        history, past = run.history, run.history.until(run.epoch - 1)
        epochs, ahead = np.append(past.epochs, run.epoch), history.epochs >= run.epoch
        old = run.abandoned or history.until(-1)
        has_test = len(run.setup.data.test_rows) > 0
        now = answers.train_error, answers.validation_error, answers.test_error
        if (
            any(run.setup.sampled_parts) and run.last_change < run.epoch
        ):  # A line keeps to its sample.
            now = next(iter(history.records[history.epochs == run.epoch, ERRORS]), now)
        test = np.append(past.test_errors, now[2]) if has_test else np.empty(0)
        lines = [
            (self.train, epochs, np.append(past.train_errors, now[0])),
            (self.test, epochs[: len(test)], test),
            (self.future, history.epochs[ahead], history.train_errors[ahead]),
            (self.abandoned, old.epochs, old.train_errors),
        ]
        if has_validation := len(run.setup.data.validation_rows) > 0:
            validation = np.append(past.validation_errors, now[1])
            lines += [
                (self.validation, epochs, validation),
                (self.future_validation, history.epochs[ahead], history.validation_errors[ahead]),
            ]
            self._mark_best(run)
        if self.baseline is not None:
            lines.append((self.counting, np.array([0, end]), np.full(2, self.baseline)))
        heights = []
        for curve, x, errors in lines:
            x, y = envelope(x, self._heights(errors), end, self.width() // 4)
            curve.setData(x, y)
            heights.append(y)
        self.now.setData([run.epoch], heights[0][-1:])

        shown = np.concatenate([*heights, *self._draw_pins(end)])
        if self.log_scale.value:
            low, high = ladder(0.9 * 10 ** shown.min(), -1), ladder(1.1 * 10 ** shown.max())
            self.set_range("y", np.log10(low) - 0.02, np.log10(high) + 0.02)
        else:
            self.fit("y", 0, shown.max(), slack=0.06)
        keys = [Key(_padded("training", answers.train_error), theme.accent, "line")]
        if has_validation:
            text = _padded("validation", answers.validation_error)
            keys.append(Key(text, theme.validation, "dash"))
        if has_test:
            keys.append(Key(f"test {figure(answers.test_error)}", theme.test, "dash"))
        if self.baseline is not None:
            keys.append(Key(f"counting pairs {figure(self.baseline)}", theme.muted, "line"))
        keys += self._pin_keys
        if run.abandoned:
            keys.append(Key("abandoned", theme.faint, "dash"))
        self.legend.show_keys(*keys, *self._mark_changes(run))

    def _mark_changes(self, run: Run) -> list[Key]:
        """A line at each change of the layers. The legend tells of the latest, if there is one."""
        if self._marked_for is not run.events:
            self._marked_for, self._changes = run.events, network_changes(run)
        epochs, heights = [*self._changes], self.box.viewRange()[1]
        self.marks.setData(np.repeat(epochs, 2), np.tile(heights, len(epochs)), connect="pairs")
        if not epochs:
            return []
        latest = max((epoch for epoch in epochs if epoch <= run.epoch), default=epochs[0])
        return [Key(self._changes[latest], self.look.theme.ink, "dash")]

    def _mark_best(self, run: Run) -> None:
        """The axis's name explains the diamond: another line of legend would flatten the plot."""
        history, best = run.history, run.best_epoch
        at = history.epochs == best
        self.best.setData(history.epochs[at], self._heights(history.validation_errors[at]))
        if best is None:
            name = "epoch"
        elif self.session.playing:  # A new name for every frame would be slow.
            name = "epoch (◆ the best so far)"
        elif stopped_early(run):
            name = f"epoch (◆ stopped early, at {best:,})"
        else:
            name = f"epoch (◆ the best is {best:,})"
        self.name_axes(name, "error")

    def _draw_pins(self, end: float) -> list[Array]:
        """Returns their heights. They stand still, so most frames leave them alone."""
        if self._pinned_for != (end, self.width()):
            self._pinned_for = end, self.width()
            for line, pin in zip(self.pinned, self._pins, strict=True):
                curve = pin.outcomes[0].curve
                heights = self._heights(curve.train_errors)
                line.setData(*envelope(curve.epochs, heights, end, self.width() // 4))
        return [line.yData for line in self.pinned]

    def _heights(self, errors: Array) -> Array:
        return log_heights(errors) if self.log_scale.value else _finite(errors)

    def clicked(self, point: QPointF) -> None:
        self.session.seek(round(point.x()))

    def describe(self, point: QPointF) -> str:
        run, epoch = self.shown_run, max(round(point.x()), 0)
        history, lines = run.history, []
        if is_reached := len(history.epochs) and epoch <= run.furthest:
            at = np.abs(history.epochs - epoch).argmin()
            epoch = int(history.epochs[at])
            lines = [
                ("training error", history.train_errors[at]),
                ("validation error", history.validation_errors[at]),
                ("test error", history.test_errors[at]),
            ]
        lines += [
            (f"pinned run {p.name}", p.outcomes[0].curve.train_error_at(epoch)) for p in self._pins
        ]
        if run.abandoned:
            lines.append(("abandoned future", run.abandoned.train_error_at(epoch)))
        told = [f"{name} {figure(error)}" for name, error in lines if not np.isnan(error)]
        reach = self.look.px(6) * self.pixel_size()[0]
        told += [
            f"at epoch {at:,}: {words}"
            for at, words in self._changes.items()
            if abs(at - point.x()) <= reach
        ]
        if scoring := run.setup.text_scoring:
            told.append(f"The test error is for {scoring.words}.")
        if any(run.setup.sampled_parts):
            told.append("For speed, the lines are of a sample of the rows. The legend is not.")
        advice = "Click to go back to here." if is_reached else "Not reached yet."
        return "\n".join([f"Epoch {epoch:,}", *told, advice])


def _padded(name: str, error: float) -> str:
    """With room for more digits, so that the keys after it mostly stand still."""
    return f"{name} {figure(error)}".ljust(len(name) + 8, "\u2007")


def _finite(errors: Array) -> Array:
    return np.nan_to_num(errors, nan=LARGEST).clip(0, LARGEST)


def log_heights(errors: Array) -> Array:
    return np.log10(np.maximum(_finite(errors), SMALLEST))


def envelope(x: Array, y: Array, end: float, points: int) -> tuple[Array, Array]:
    """Fewer points, which still show every spike: each stretch keeps its highest and lowest."""
    if len(x) <= 2 * points:
        return x, y
    starts = thinned(x, end, points)
    high, low = np.maximum.reduceat(y, starts), np.minimum.reduceat(y, starts)
    spiky = high - low > 1.5 * np.abs(np.diff(y[starts], append=y[-1]))
    keep = np.column_stack([np.ones_like(spiky), spiky]).ravel()
    pairs = np.column_stack([np.where(spiky, high, y[starts]), low]).ravel()
    return np.append(np.repeat(x[starts], 2)[keep], x[-1]), np.append(pairs[keep], y[-1])
