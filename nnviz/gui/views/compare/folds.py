"""Cross-validating the runs in Compare, and a chart of each fold's score above their columns."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QObject, QPointF, QRectF, Qt, Signal, Slot
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from nnviz.data.tasks import ClassificationTask
from nnviz.engine.arrays import Array
from nnviz.experiment.setup import Setup
from nnviz.gui.state.background import Background
from nnviz.gui.state.comparison import ComparedRun
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import figure, percent
from nnviz.gui.toolkit.theme import GAP, as_text
from nnviz.gui.toolkit.widgets import painting, write
from nnviz.gui.views.compare.results import HEADINGS_WIDTH, ResultsTable, RunColumn, entry_colour
from nnviz.insight.cross_validation import FOLDS, baseline, fold_trial, folds_for, verdict
from nnviz.problems import InputError, listed


class CrossValidation(QObject):
    """It belongs to the runs that it was started on, and ends when one of them changes."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.names: list[str] = []  # Of the runs, while it is on.
        self._setups: list[Setup] = []
        self.baseline = np.nan  # What guessing scores.
        self._background = Background(session, 100)
        self._background.progressed.connect(self.changed)
        self._origin = session.work.origin
        session.switched.connect(self._close_with_the_work)

    def start(self, entries: Sequence[ComparedRun]) -> None:
        runs = [entry.work.run for entry in entries]
        try:
            folds = folds_for([run.setup for run in runs], FOLDS)
        except InputError as error:
            self.session.problem.emit(str(error))
            return
        self.names, self._setups = [entry.name for entry in entries], [run.setup for run in runs]
        self.baseline = round(baseline(runs[-1].setup, folds), 3)
        self._background.start([fold_trial(r, folds, fold) for fold in range(FOLDS) for r in runs])
        self.changed.emit()

    def follow(self, entries: Sequence[ComparedRun]) -> None:
        if self.names and [entry.work.run.setup for entry in entries] != self._setups:
            self.close()

    @Slot()
    def _close_with_the_work(self) -> None:
        """Compare may be out of sight, and then it does not call `follow`."""
        if self.session.work.origin is not self._origin:
            self._origin = self.session.work.origin
            self.close()

    def stop(self) -> None:
        self._background.cancel()
        self.changed.emit()

    def close(self) -> None:
        self.names, self._setups = [], []
        self.stop()

    @property
    def busy(self) -> bool:
        return self._background.busy

    @property
    def scores(self) -> Array:
        """Runs × folds, for the folds that every run has finished."""
        answers, runs = self._background.answers, len(self.names)
        folds = [answers[fold * runs : (fold + 1) * runs] for fold in range(FOLDS)]
        done = [fold for fold in folds if None not in fold]
        return np.array(done, dtype=float).reshape(len(done), runs).T

    @property
    def is_of_classes(self) -> bool:
        return isinstance(self._setups[0].task, ClassificationTask)

    def written(self, score: float) -> str:
        return percent(score) if self.is_of_classes else figure(score)

    def cells(self) -> list[dict[str, str]]:
        """For each run, its mean and its spread."""
        return [
            {"mean": "–", "spread": "–"}
            if len(scores) < 2
            else {
                "mean": self.written(scores.mean()) if np.isfinite(scores).all() else "blew up",
                "spread": f"± {self.written(scores.std(ddof=1))}",
            }
            for scores in self.scores
        ]

    def conclusion(self) -> str:
        scores, names = self.scores, self.names
        if (done := scores.shape[1]) < FOLDS:
            if self.busy:
                return f"Cross-validating: {done} of {FOLDS} folds are done."
            return f"It was stopped after {done} of {FOLDS} folds, so there is no verdict."
        if (found := verdict(scores)) is None:
            return "No network has a score on every fold, so there is no verdict."
        if len(names) == 1:
            return "Pin this run and change something, to see if the difference is real."
        best, worse, level = (
            listed([f"“{names[k]}”" for k in group], len(names))
            for group in ([found.best], found.worse, found.level)
        )
        if not worse:
            return f"{best} scores highest, but its lead could be chance."
        if not level:
            return f"{best} is better than {worse} by more than chance explains."
        return f"{best} is better than {worse}. Its lead over {level} could be chance."


class FoldsChart(QWidget):
    """A dot for each fold and a bar at their mean, in line with the run's column of results."""

    def __init__(self, validation: CrossValidation, results: ResultsTable) -> None:
        super().__init__(mouseTracking=True)
        self.validation, self.results, self.look = validation, results, results.look
        self.setAccessibleName("Each fold's score")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)

    def _columns(self) -> list[tuple[RunColumn, Array]]:
        return list(zip(self.results.columns, self.validation.scores, strict=False))

    def paintEvent(self, event: QPaintEvent) -> None:
        scores, look = self.validation.scores, self.look
        if not (finite := scores[np.isfinite(scores)]).size:
            return
        low, high, margin = finite.min(), finite.max(), look.px(8)

        def y_of(score: float) -> float:
            return float(np.interp(score, (low, high), (self.height() - margin, margin)))

        with painting(self) as painter:
            self._paint_axis(painter, {y_of(score): score for score in (low, high)})
            for column, own in self._columns():
                if column.entry and np.isfinite(own).all():
                    colour = entry_colour(look, column.entry)
                    middle, reach = column.geometry().center().x(), min(column.width() / 3, 40)
                    painter.setPen(look.pen(colour, 6))
                    places = np.linspace(middle - reach, middle + reach, FOLDS)
                    for x, score in zip(places, own, strict=False):
                        painter.drawPoint(QPointF(x, y_of(score)))
                    painter.setPen(look.pen(look.theme.ink, 2))
                    y = y_of(own.mean())
                    painter.drawLine(QPointF(middle - reach, y), QPointF(middle + reach, y))

    def _paint_axis(self, painter: QPainter, ticks: dict[float, float]) -> None:
        look, left = self.look, self.look.px(HEADINGS_WIDTH)
        labels = {y: self.validation.written(score) for y, score in ticks.items()}
        painter.setPen(look.pen(look.theme.line))
        for y in ticks:
            painter.drawLine(QPointF(left, y), QPointF(self.width(), y))
        if self.height() > look.px(48):
            labels[self.height() / 2] = "correct" if self.validation.is_of_classes else "R²"
        painter.setPen(QColor(look.theme.muted))
        for y, text in labels.items():
            box = QRectF(GAP / 2, y - look.px(8), left - GAP, look.px(16))
            write(painter, look, box, text, Qt.AlignmentFlag.AlignLeft, 12)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        lines = [
            f"Fold {fold}: {self.validation.written(score)}"
            for column, scores in self._columns()
            if column.x() <= event.position().x() < column.x() + column.width()
            for fold, score in enumerate(scores, 1)
        ]
        text = as_text("\n".join(lines)) if lines else ""
        QToolTip.showText(event.globalPosition().toPoint(), text, self)
