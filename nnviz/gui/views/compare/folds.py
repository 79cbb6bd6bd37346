"""A chart of each fold's score, above the runs' columns in Compare."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtWidgets import QSizePolicy

from nnviz.engine.arrays import Array
from nnviz.gui.state.cross_validator import CrossValidator
from nnviz.gui.toolkit.painter import Canvas, Painter
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.views.compare.results import HEADINGS_WIDTH, ResultsTable, RunColumn, entry_colour
from nnviz.insight.cross_validation import FOLDS


class FoldsChart(Canvas):
    """A dot for each fold and a bar at their mean, in line with the run's column of results."""

    def __init__(self, validation: CrossValidator, results: ResultsTable) -> None:
        super().__init__(results.look)
        self.validation, self.results = validation, results
        self.setMouseTracking(True)
        self.setAccessibleName("Each fold's score")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)

    def _columns(self) -> list[tuple[RunColumn, Array]]:
        return list(zip(self.results.columns, self.validation.scores, strict=False))

    def paint(self, painter: Painter) -> None:
        scores, look = self.validation.scores, self.look
        if not (finite := scores[np.isfinite(scores)]).size:
            return
        low, high, margin = finite.min(), finite.max(), look.px(8)

        def y_of(score: float) -> float:
            return float(np.interp(score, (low, high), (self.height() - margin, margin)))

        self._paint_axis(painter, {y_of(score): score for score in (low, high)})
        for column, own in self._columns():
            if column.entry and np.isfinite(own).all():
                colour = entry_colour(look, column.entry)
                middle, reach = column.geometry().center().x(), min(column.width() / 3, 40)
                painter.setPen(look.pen(colour, 6))
                places = np.linspace(middle - reach, middle + reach, FOLDS)
                for x, score in zip(places, own, strict=False):
                    painter.drawPoint(QPointF(x, y_of(score)))
                y, ink = y_of(own.mean()), look.theme.ink
                painter.line(QPointF(middle - reach, y), QPointF(middle + reach, y), ink, 2)

    def _paint_axis(self, painter: Painter, ticks: dict[float, float]) -> None:
        look, left = self.look, self.look.px(HEADINGS_WIDTH)
        labels = {y: self.validation.written(score) for y, score in ticks.items()}
        for y in ticks:
            painter.line(QPointF(left, y), QPointF(self.width(), y), look.theme.line)
        if self.height() > look.px(48):
            labels[self.height() / 2] = "correct" if self.validation.is_of_classes else "R²"
        for y, text in labels.items():
            box = QRectF(GAP / 2, y - look.px(8), left - GAP, look.px(16))
            painter.write(box, text, look.theme.muted, size=12)

    def describe(self, point: QPointF) -> str:
        lines = [
            f"Fold {fold}: {self.validation.written(score)}"
            for column, scores in self._columns()
            if column.x() <= point.x() < column.x() + column.width()
            for fold, score in enumerate(scores, 1)
        ]
        return "\n".join(lines)
