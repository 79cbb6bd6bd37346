"""The result, in type large enough for the back of the room."""

from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QSizePolicy

from nnviz.data.tasks import ClassificationTask, SequenceTask
from nnviz.experiment.run import Run
from nnviz.gui.figures import brief, figure, percent
from nnviz.gui.theme import GAP
from nnviz.gui.views.base import Drawing
from nnviz.gui.views.names import answer_text


class Headline(Drawing):
    title = "Result"

    def arrange(self, run: Run) -> None:
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(self.look.px(56))

    def results(self, run: Run) -> list[tuple[str, str, str]]:
        """Each result's caption, figure and colour."""
        results, probe = self._scores(run), self.session.probe
        if probe is None:
            return results
        answer = answer_text(run, run.answers.predict(probe[None])[0])
        return [results[0], ("Answer to your input", answer, self.look.theme.ink)]

    def _scores(self, run: Run) -> list[tuple[str, str, str]]:
        theme, task, data, answers = self.look.theme, run.setup.task, run.setup.data, run.answers
        if isinstance(task, SequenceTask):
            value = answers.forecast(1)[0]
            results = [("Next value", figure(value, 4 if abs(value) < 1000 else 5), theme.accent)]
            if task.truth is not None and len(task.truth):
                results.append(("True value", brief(task.truth[0]), theme.ink))
            return results
        if len(data.x) == 1 and not isinstance(task, ClassificationTask):  # One row has no R².
            return [("Output", answer_text(run, answers.outputs[0]), theme.accent)]
        parts = [("Training", data.train_rows, theme.accent), ("Test", data.test_rows, theme.test)]
        return [
            (f"{name} accuracy", percent(answers.accuracy(rows)), colour)
            if isinstance(task, ClassificationTask)
            else (f"{name} R²", figure(answers.r2(rows)), colour)
            for name, rows, colour in parts
            if len(rows)
        ]

    def paint(self, painter: QPainter, run: Run) -> None:
        look, room = self.look, self.width() / 2
        for place, (caption, text, colour) in enumerate(self.results(run)):
            x = GAP / 2 + place * min(room, look.px(240))
            painter.setFont(look.font())
            painter.setPen(QColor(look.theme.muted))
            painter.drawText(QPointF(x, look.px(13)), caption)
            # A digit is 0.6 of its height.
            fitting = int(1.6 * (room - GAP) / look.scale / max(len(text), 1))
            painter.setFont(look.font(min(max(fitting, 14), 36), bold=True))
            painter.setPen(QColor(colour))
            painter.drawText(QPointF(x, look.px(48)), text)

    def describe(self, point: QPointF) -> str:
        return "\n".join(
            f"{caption}: {text}" for caption, text, _ in self.results(self.session.run)
        )
