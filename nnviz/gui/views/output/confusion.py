"""The confusion matrix, with each class's precision, recall and F1 beside its row."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFontMetrics

from nnviz.data.labels import Label
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.toolkit.formatting import percent
from nnviz.gui.toolkit.painter import CENTRE, RIGHT, Painter, cell_at, image_of
from nnviz.gui.toolkit.theme import GAP, rgb
from nnviz.gui.views.base import Drawing
from nnviz.insight.scores import class_scores, confusion_matrix, worst_first

SCORE_WIDTHS = {"precision": 60, "recall": 40, "F1": 32}


class Confusion(Drawing):
    """Of the test rows, or of the training rows where there are none."""

    id = "confusion"
    title = "Confusion"
    tip = "Which classes are taken for which, and each class's precision, recall and F1."
    reads_every_row = True

    def suits(self, setup: Setup) -> bool:
        return setup.task.gives == "classes"

    def arrange(self, run: Run) -> None:
        task, data = run.setup.task, run.setup.data
        self.classes: tuple[Label, ...] = task.classes
        self.part = "test" if len(data.test_rows) else "training"
        self.rows = data.judged_rows
        self.actual = task.class_numbers[self.rows]

    def draw(self, run: Run) -> None:
        self.counts = confusion_matrix(run, self.rows)
        self.scores = class_scores(self.counts)
        self.update()

    def _area(self) -> QRectF:
        """The scores give way to the counts, where there is no room for both."""
        metrics = QFontMetrics(self.look.font(12))
        names = max(metrics.horizontalAdvance(str(name)) for name in self.classes[:64])
        left, right = min(names, self.width() // 5) + GAP, self.look.px(sum(SCORE_WIDTHS.values()))
        area = QRectF(self.rect()).adjusted(left, self.look.px(38), 0, -GAP / 2)
        smallest = QFontMetrics(self.look.font(10))
        texts = f"{np.bincount(self.actual).max():,}", *map(str, self.classes[:64])
        cell = min(max(map(smallest.horizontalAdvance, texts)) + 2, self.look.px(64))
        has_room = area.width() - right >= len(self.classes) * cell
        return area.adjusted(0, 0, -right, 0) if has_room else area

    def paint(self, painter: Painter, run: Run) -> None:
        look, theme, area, count = self.look, self.look.theme, self._area(), len(self.classes)
        shares = self.counts / self.counts.sum(axis=1, keepdims=True).clip(1)
        colours = np.where(
            np.eye(count, dtype=bool)[..., None], rgb(theme.accent), rgb(theme.alarm)
        )
        colours[self.counts == 0] = rgb(theme.line)
        strengths = np.where(self.counts == 0, 0.25, 0.08 + 0.45 * np.sqrt(shares))
        painter.drawImage(area, image_of(theme.tinted(colours, strengths)))
        width, height = area.width() / count, area.height() / count

        caption = f"{len(self.rows):,} {self.part} rows: actual down, predicted across"
        painter.write(QRectF(GAP / 2, 0, self.width() - GAP, look.px(20)), caption, theme.muted)
        if height < look.px(11):
            return
        for k, name in enumerate(map(str, self.classes)):
            above = QRectF(area.left() + k * width, look.px(20), width, look.px(18))
            painter.write(above, name, theme.muted, CENTRE, 12)
            beside = QRectF(0, area.top() + k * height, area.left() - GAP / 2, height)
            painter.write(beside, name, theme.muted, RIGHT, 12)
        if area.right() < self.width():
            self._paint_scores(painter, area)
        size = int(np.clip(min(height / 2, width / 3) / look.scale, 11, 28))
        digits = len(f"{self.counts.max():,}")
        painter.setFont(look.font(max(min(size, int(1.5 * width / digits / look.scale)), 8)))
        for down, across in np.argwhere(self.counts).tolist():
            box = QRectF(area.left() + across * width, area.top() + down * height, width, height)
            text = f"{self.counts[down, across]:,}"
            if painter.fontMetrics().horizontalAdvance(text) <= width:  # Or a hover tells it.
                painter.stamp(box, text, theme.ink)

    def _paint_scores(self, painter: Painter, area: QRectF) -> None:
        look, left, height = self.look, area.right(), area.height() / len(self.classes)
        for (title, room), scores in zip(SCORE_WIDTHS.items(), self.scores, strict=True):
            width = look.px(room)
            painter.write(
                QRectF(left, look.px(20), width, look.px(18)), title, look.theme.muted, CENTRE, 11
            )
            for k, score in enumerate(scores):
                box = QRectF(left, area.top() + k * height, width, height)
                painter.write(
                    box, "–" if np.isnan(score) else f"{score:.2f}", look.theme.ink, CENTRE, 12
                )
            left += width

    def _cell_at(self, point: QPointF) -> tuple[int, int] | None:
        return cell_at(self._area(), len(self.classes), len(self.classes), point)

    def describe(self, point: QPointF) -> str:
        if cell := self._cell_at(point):
            actual, said = (self.classes[k] for k in cell)
            count = self.counts[cell]
            is_pictures = self.session.run.setup.task.is_pictures
            hint = "Click to see them." if is_pictures else "Click to try one."
            rows, were = ("row", "was") if count == 1 else ("rows", "were")
            return f"{count:,} {rows} of {actual} {were} taken for {said}.\n{hint}"
        beside = self._cell_at(QPointF(self._area().center().x(), point.y()))
        return self._scores_text(beside[0]) if beside else ""

    def _scores_text(self, k: int) -> str:
        name, right = self.classes[k], self.counts[k, k]
        precision, recall, f1 = (percent(scores[k]) for scores in self.scores)
        said, actual = self.counts[:, k].sum(), self.counts[k].sum()
        return "\n".join(
            [
                f"Precision {precision}: {right:,} of the {said:,} rows taken for {name} are so."
                if said
                else f"No row was taken for {name}, so it has no precision.",
                f"Recall {recall}: {right:,} of the {actual:,} rows of {name} were found."
                if actual
                else f"There is no {self.part} row of {name}, so it has no recall.",
                f"F1 {f1}: it is high only when both are.",
            ]
        )

    def clicked(self, point: QPointF) -> None:
        run, rows = self.shown_run, self.rows[:0]
        if cell := self._cell_at(point):
            actual, said = cell
            rows = self.rows[(self.actual == actual) & (run.answers.classes[self.rows] == said)]
            if run.setup.task.is_pictures and len(rows):
                rows = worst_first(run, rows)
                views = self.session.views.with_options(
                    "gallery", {"actual": actual, "said": said, "part": self.part, "page": 0}
                )
                self.session.set_views(views.replacing("output", self.id, "gallery"))
        self.session.try_input(run.setup.task.inputs[rows[0]] if len(rows) else None)
