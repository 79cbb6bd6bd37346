"""The result, in type large enough for the back of the room, and a field to try an input in."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Slot
from PySide6.QtGui import QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from nnviz.data.split import PARTS, TEST, TRAINING
from nnviz.data.tasks import SequenceTask
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.backtester import Backtester
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import brief, figure, percent
from nnviz.gui.toolkit.painter import RIGHT, Painter, translucent
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.views.base import Drawing
from nnviz.gui.views.names import answer_text
from nnviz.gui.views.output.probe import ProbeField
from nnviz.insight.backtest import forecast_range
from nnviz.insight.scores import baseline_accuracy, baseline_r2, likeliest_classes

PLACES = 3  # Two for results, and the last for the input that is tried and its answer.
PLACE_HEIGHT, PLACE_WIDTH = 64, 120  # The width is the least.
MOST_BARS, MOST_TOLD = 4, 12


class Result(NamedTuple):
    caption: str
    text: str
    colour: str
    note: str = ""  # In small type: what to measure it against.


class Bar(NamedTuple):
    name: str
    probability: float
    colour: str


class Headline(Drawing):
    id = "result"
    title = "Result"
    reads_every_row = True

    def __init__(self, session: Session, backtester: Backtester) -> None:
        super().__init__(session)
        self.backtester = backtester
        self.shows_error = self.option("error", False)  # As a lesson that speaks of it asks.
        backtester.answered.connect(self.refresh)
        session.switched.connect(self._give_way)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.probe_field = ProbeField(session)
        self.probe_field.setParent(self)
        self._test_words, self._foot = "", QRectF()
        self._guesses: dict[int, str] = {}

    def suits(self, setup: Setup) -> bool:
        """On a text, the result is what it writes, and that needs all the room."""
        return setup.task.predicts_rows

    @Slot()
    def _give_way(self) -> None:
        self.setVisible(self.suits(self.session.run.setup))

    def arrange(self, run: Run) -> None:
        data = run.setup.data
        self._guesses = {
            part: percent(baseline_accuracy(data, rows))
            if data.task.gives == "classes"
            else _r2_text(baseline_r2(data, rows))
            for part, rows in ((TRAINING, data.train_rows), (TEST, data.test_rows))
        }
        is_told = data.test_words and not data.task.generator  # Generated points are all alike.
        self._test_words = f"Test: {data.test_words}" if is_told else ""
        self.probe_field.setVisible(not data.task.is_pictures)  # A picture is drawn, not typed.
        self._place_field()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_field()

    @property
    def _columns(self) -> int:
        """Where it is narrow, the places go on in another row."""
        return min(max(self.width() // self.look.px(PLACE_WIDTH), 1), PLACES)

    def _place_field(self) -> None:
        last_row = 0 if self.probe_field.isHidden() else 28  # The field, beside its answer.
        heights = {1: PLACES * (PLACE_HEIGHT + GAP), 2: PLACE_HEIGHT + last_row, 3: PLACE_HEIGHT}
        flags, width = Qt.TextFlag.TextWordWrap, self.width() - GAP
        metrics = QFontMetrics(self.look.font(12))
        lines = metrics.boundingRect(0, 0, width, 0, flags, self._test_words).height()
        self._foot = QRectF(GAP / 2, self.look.px(heights[self._columns]), width, lines)
        self.setFixedHeight(int(self._foot.bottom() if self._test_words else self._foot.top()))
        box = self._box(PLACES - 1, 0, 26)
        self.probe_field.setGeometry(box.adjusted(0, 0, GAP / 2, 0).toRect())

    def _box(self, place: int, top: float, height: float) -> QRectF:
        px, width = self.look.px, min(self.width() / self._columns, self.look.px(240))
        down, across = divmod(place, self._columns)
        top += down * (PLACE_HEIGHT + (GAP if self._columns == 1 else 2))
        return QRectF(GAP / 2 + across * width, px(top), width - GAP, px(height))

    def results(self, run: Run) -> list[Result]:
        theme, task, data, answers = self.look.theme, run.setup.task, run.setup.data, run.answers
        if isinstance(task, SequenceTask):
            return self._forecast_results(run, task)
        is_classifier = task.gives == "classes"
        if self.shows_error.value:
            errors = {TRAINING: answers.train_error, TEST: answers.test_error}
            return [
                Result(f"{PARTS[part].title()} error", figure(error), theme.part_colour(part))
                for part, error in errors.items()
                if part in data.parts
            ]
        if len(data.x) == 1 and not is_classifier:  # One row has no R².
            return [Result("Output", answer_text(run, answers.outputs[0]), theme.accent)]
        return [
            Result(
                f"{PARTS[part].title()} {'accuracy' if is_classifier else 'R²'}",
                percent(score) if is_classifier else figure(score),
                theme.part_colour(part),
                f"guessing {self._guesses.get(part, '–')}",
            )
            for part, score in answers.scores.items()
        ]

    def _forecast_results(self, run: Run, task: SequenceTask) -> list[Result]:
        """The usual error comes second, unless the true value is there to compare with."""
        theme, test = self.look.theme, self.backtester.of(run)
        value = Result("Next value", _value_text(run.answers.forecast(1)[0]), theme.accent)
        if task.truth is not None and len(task.truth):
            true = Result("True value", brief(task.truth[0]), theme.ink)
            if test is None:
                return [value, true]
            return [
                value._replace(note=f"usual error {figure(test.error)}"),
                true._replace(note=f"by guessing {figure(test.baseline_error)}"),
            ]
        if test is None:
            note = (
                "needs held-out values" if self.backtester.has_no_answer(run) else "after training"
            )
            return [value, Result("Usual error", "–", theme.ink, note)]
        low, high = (_value_text(ends[0]) for ends in forecast_range(run, test))
        guessing = f"guessing {figure(test.baseline_error)}"
        return [
            value._replace(note=f"80 %: {low} to {high}"),
            Result("Usual error", figure(test.error), theme.ink, guessing),
        ]

    def answer(self, run: Run) -> str | None:
        probe = self.session.probe
        if probe is None or (run.setup.task.is_pictures and run.setup.task.is_autoencoder):
            return None
        return answer_text(run, run.answers.predict(probe[None])[0])

    def bars(self, run: Run, most: int) -> list[Bar]:
        """The likeliest classes for the input that is tried."""
        task, probe = run.setup.task, self.session.probe
        if probe is None or task.gives != "classes":
            return []
        colours = self.look.theme.class_colours(len(task.classes))
        chances = likeliest_classes(run, probe, most)
        return [Bar(str(task.classes[k]), chance, colours[k]) for k, chance in chances.items()]

    def paint(self, painter: Painter, run: Run) -> None:
        look, theme, bars = self.look, self.look.theme, self.bars(run, MOST_BARS)
        if is_pictures := run.setup.task.is_pictures:
            bars = []  # The pad has them.
        results = self.results(run)  # The bars take the place of one, and the test's is kept.
        for place, result in enumerate(results[-1:] if bars else results):
            painter.write(self._box(place, 0, 16), result.caption, theme.muted)
            painter.write(self._box(place, 48, 16), result.note, theme.muted, size=12)
            box = self._box(place, 15, 34 if result.note else 42)
            painter.write(
                box, result.text, result.colour, size=30 if result.note else 36, bold=True
            )
        painter.setPen(theme.muted)
        painter.setFont(look.font(12))
        painter.drawText(self._foot, Qt.TextFlag.TextWordWrap, self._test_words)
        for line, bar in enumerate(bars):
            self._paint_bar(painter, self._box(1, 16 * line, 15), bar)
        answer = self.answer(run)
        if answer and self._columns == 2:
            if not self.probe_field.isHidden():
                painter.write(self._box(PLACES, 0, 26), answer, theme.ink, size=20, bold=True)
        elif answer and is_pictures:
            painter.write(self._box(PLACES - 1, 0, 16), "Answer", theme.muted)
            painter.write(self._box(PLACES - 1, 15, 34), answer, theme.ink, size=30, bold=True)
        elif answer:
            painter.write(self._box(PLACES - 1, 28, 34), answer, theme.ink, size=26, bold=True)

    def _paint_bar(self, painter: Painter, box: QRectF, bar: Bar) -> None:
        look = self.look
        painter.bar(box, bar.probability, translucent(bar.colour, 0.45), look.theme.field)
        painter.write(box.adjusted(2, 0, -look.px(36), 0), bar.name, look.theme.ink, size=12)
        share = f"{100 * bar.probability:.0f} %"
        painter.write(box.adjusted(0, 0, -2, 0), share, look.theme.ink, RIGHT, 12)

    def describe(self, point: QPointF) -> str:
        run, lines = self.shown_run, []
        for result in self.results(run):
            lines.append(f"{result.caption}: {result.text}")
        if any(result.note for result in self.results(run)) and run.setup.task.given_columns:
            if run.setup.task.gives == "classes":
                lines.append("Guessing: always answering the training rows' commonest class")
            else:
                lines.append("Guessing: always answering the training rows' mean")
        if test := self.backtester.of(run):
            lines.append("Guessing: always repeating the last value")
            lines.append(f"Usual error of repeating the last value: {figure(test.baseline_error)}")
        if answer := self.answer(run):
            lines.append(f"Answer to your input: {answer}")
        for bar in self.bars(run, MOST_TOLD):
            lines.append(f"Probability of {bar.name}: {percent(bar.probability)}")
        return "\n".join(lines)


def _value_text(value: float) -> str:
    return figure(value, 4 if abs(value) < 1000 else 5)


def _r2_text(r2: float) -> str:
    return f"{r2:z.3f}".replace("-", "−") if np.isfinite(r2) else "–"
