"""The confusion matrix: which classes the network takes for which."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter

from nnviz.data.tasks import ClassificationTask, Label
from nnviz.engine.arrays import Integers
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.theme import GAP, rgb
from nnviz.gui.views.base import Drawing
from nnviz.gui.views.network.picture import image_of

Align = Qt.AlignmentFlag
ONE_LINE = int(Qt.TextFlag.TextSingleLine | Qt.TextFlag.TextDontClip)


class Confusion(Drawing):
    """Of the test rows, or of the training rows where there are none."""

    title = "Confusion"
    tip = "How many rows of each class were taken for each class. The diagonal is right."

    def suits(self, setup: Setup) -> bool:
        return isinstance(setup.task, ClassificationTask)

    def arrange(self, run: Run) -> None:
        task, data = run.setup.task, run.setup.data
        assert isinstance(task, ClassificationTask)
        self.classes: tuple[Label, ...] = task.classes
        self.part = "test" if len(data.test_rows) else "training"
        self.rows = data.judged_rows
        self.actual = task.class_numbers[self.rows]

    def draw(self, run: Run) -> None:
        count = len(self.classes)
        self.cells = self.actual * count + run.answers.classes[self.rows]
        self.counts: Integers = np.bincount(self.cells, minlength=count**2).reshape(count, count)
        self.update()

    def _area(self) -> QRectF:
        names = max(self.fontMetrics().horizontalAdvance(str(name)) for name in self.classes[:64])
        left = min(names, self.width() // 4) + 2 * GAP
        return QRectF(self.rect()).adjusted(left, self.look.px(38), -GAP, -GAP / 2)

    def paint(self, painter: QPainter, run: Run) -> None:
        look, theme, area, count = self.look, self.look.theme, self._area(), len(self.classes)
        shares = self.counts / self.counts.sum(axis=1, keepdims=True).clip(1)
        colours = np.where(
            np.eye(count, dtype=bool)[..., None], rgb(theme.accent), rgb(theme.alarm)
        )
        colours[self.counts == 0] = rgb(theme.line)
        strengths = np.where(self.counts == 0, 0.25, 0.08 + 0.45 * np.sqrt(shares))
        painter.drawImage(area, image_of(theme.tinted(colours, strengths)))
        width, height = area.width() / count, area.height() / count

        def write(box: QRectF, text: str, flags: Align = Align.AlignCenter) -> None:
            text = painter.fontMetrics().elidedText(
                text, Qt.TextElideMode.ElideRight, int(box.width())
            )
            painter.drawText(box, int(flags) | ONE_LINE, text)

        painter.setPen(QColor(theme.muted))
        caption = f"{len(self.rows):,} {self.part} rows: actual class down, predicted across"
        write(QRectF(GAP / 2, 0, self.width(), look.px(20)), caption, Align.AlignVCenter)
        if height < look.px(11):
            return
        painter.setFont(look.font(12))
        for k, name in enumerate(map(str, self.classes)):
            write(QRectF(area.left() + k * width, look.px(20), width, look.px(18)), name)
            beside = QRectF(0, area.top() + k * height, area.left() - GAP, height)
            write(beside, name, Align.AlignRight | Align.AlignVCenter)
        painter.setPen(QColor(theme.ink))
        painter.setFont(look.font(int(np.clip(min(height / 2, width / 3) / look.scale, 11, 28))))
        for down, across in np.argwhere(self.counts).tolist():
            box = QRectF(area.left() + across * width, area.top() + down * height, width, height)
            write(box, f"{self.counts[down, across]:,}")

    def _cell_at(self, point: QPointF) -> tuple[int, int] | None:
        area, last = self._area(), len(self.classes) - 1
        if not area.contains(point):
            return None
        down = (point.y() - area.top()) / area.height()
        across = (point.x() - area.left()) / area.width()
        return min(int(down * (last + 1)), last), min(int(across * (last + 1)), last)

    def describe(self, point: QPointF) -> str:
        if not (cell := self._cell_at(point)):
            return ""
        actual, said = (self.classes[k] for k in cell)
        return f"{self.counts[cell]:,} rows of {actual} were taken for {said}.\nClick to try one."

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self.is_current:
            return
        cell = self._cell_at(event.position())
        rows = (
            self.rows[self.cells == cell[0] * len(self.classes) + cell[1]]
            if cell
            else self.rows[:0]
        )
        self.session.try_input(self.session.run.setup.task.inputs[rows[0]] if len(rows) else None)
