"""A chart of each fold's score, above the runs' columns in Compare."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from nnviz.engine.arrays import Array
from nnviz.gui.state.cross_validator import CrossValidator
from nnviz.gui.toolkit.theme import GAP, as_text
from nnviz.gui.toolkit.widgets import painting, write
from nnviz.gui.views.compare.results import HEADINGS_WIDTH, ResultsTable, RunColumn, entry_colour
from nnviz.insight.cross_validation import FOLDS


class FoldsChart(QWidget):
    """A dot for each fold and a bar at their mean, in line with the run's column of results."""

    def __init__(self, validation: CrossValidator, results: ResultsTable) -> None:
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
