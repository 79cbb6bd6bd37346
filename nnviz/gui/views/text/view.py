"""The network writes on from a beginning that the user types."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import Qt, Slot
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLineEdit, QSlider

from nnviz.data.texts.task import SIGNS, tidied
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import percent
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import column, label, row
from nnviz.gui.views.base import View
from nnviz.gui.views.options import open_work
from nnviz.gui.views.text.odds import MOST_BARS, Odds, OddsBars
from nnviz.gui.views.text.passage import PassagePage
from nnviz.insight.scores import baseline_accuracy
from nnviz.insight.writing import (
    USUAL_TEMPERATURE,
    Passage,
    next_odds,
    task_of,
    unknown_notes,
    writing,
)

HOTTEST, NOTCHES = 2.0, 20  # The slider has so many notches for each 1 of temperature.
LINE_BREAK = SIGNS["\n"]  # The field has only one line.


class WritingView(View):
    id, title = "writing", "Writing"
    tip = "What the network writes, one character at a time."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.beginning = self.option("beginning", "", about=open_work)
        self.temperature = self.option("temperature", USUAL_TEMPERATURE)
        self.passages = self.follower(self._write)

        self.field = QLineEdit(placeholderText="Type a beginning…", clearButtonEnabled=True)
        self.field.setObjectName("beginning")
        self.field.setAccessibleName("Beginning")
        self.field.setMaxLength(500)
        self.field.textEdited.connect(self._on_typing)
        self.field.returnPressed.connect(self.field.clearFocus)
        self.page, self.odds = PassagePage(self.look), OddsBars(self.look)
        self.odds.chosen.connect(self._add)
        self.verdict, self.degrees = label(role="large"), label(role="quiet")
        self.verdict.setObjectName("verdict")
        self.tools.setLayout(row(self.verdict))
        self.warning = label(role="quiet")
        self.warning.setObjectName("unknown")
        self.warning.setWordWrap(True)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(round(HOTTEST * NOTCHES))
        self.slider.setObjectName("temperature")
        self.slider.setAccessibleName("Temperature")
        self.slider.setToolTip(
            "At 1 it writes by the odds that it learned. Lower favours the likeliest character, "
            "and higher evens the odds out."
        )
        self.slider.valueChanged.connect(self._on_slide)
        heat, heading = row(self.degrees, self.slider), label("Next character", "heading")
        parts = self.field, self.warning, self.page, heat, heading, self.odds
        self.setLayout(column(*parts, gap=GAP // 2, margin=GAP // 2))

    def suits(self, setup: Setup) -> bool:
        return setup.task.gives == "tokens"

    @property
    def _heat(self) -> float:
        return min(max(self.temperature.value, 0.0), HOTTEST)

    @Slot(str)
    def _on_typing(self, text: str) -> None:
        self.beginning.set(text.replace(LINE_BREAK, "\n"))

    @Slot(str)
    def _add(self, character: str) -> None:
        self.beginning.set(self.beginning.value + character)

    @Slot(int)
    def _on_slide(self, notch: int) -> None:
        if notch != round(self._heat * NOTCHES):
            self.temperature.set(notch / NOTCHES)

    def arrange(self, run: Run) -> None:
        task, beginning = task_of(run), self.beginning.value
        if self.field.text() != (typed := beginning.replace("\n", LINE_BREAK)):
            self.field.setText(typed)
        self.field.setToolTip(
            f"The network reads the last {task.window} characters. "
            "Before a shorter beginning, it is given some from the start of its text."
        )
        self.warning.setText(" ".join(unknown_notes(task, beginning)))
        self.warning.setVisible(bool(self.warning.text()))
        self.slider.setValue(round(self._heat * NOTCHES))
        self.degrees.setText(f"Temperature {self._heat:.2f}")
        self.passages.forget()
        probe = task.row_after(beginning) if beginning else None  # For the other views to show.
        if not np.array_equal(np.asarray(probe), np.asarray(self.session.probe)):
            self.session.try_input(probe)

    def draw(self, run: Run) -> None:
        passage = self.passages.ask(run, tidied(self.beginning.value), self._heat)
        if passage and passage is not self.page.passage:
            self.page.show_passage(passage)
            self._show_verdict(self.passages.run, passage)

    def _write(self, run: Run, beginning: str, temperature: float) -> Iterator[Passage | None]:
        """The odds are quick to find, so they do not wait for the passage."""
        chances, alphabet = next_odds(run, beginning, temperature), task_of(run).alphabet
        likeliest = np.argsort(-chances, kind="stable")[:MOST_BARS]
        self.odds.show_bars([Odds(alphabet[k], float(chances[k])) for k in likeliest])
        return _writing(run, beginning, temperature)

    def _show_verdict(self, run: Run, passage: Passage) -> None:
        """Where there are no words to count, it gives the accuracy."""
        data, real = run.setup.data, sum(word.is_real for word in passage.words)
        part = "Test" if len(data.test_rows) else "Training"
        accuracy = f"{part} accuracy {percent(run.answers.accuracy(data.judged_rows))}"
        guessing = percent(baseline_accuracy(data, data.judged_rows))
        words = f"{real} of {len(passage.words)} words are real"
        self.verdict.setText(words if passage.words else accuracy)
        self.verdict.setToolTip(
            "A word is real, and in colour, if it is in the text.\n"
            f"{accuracy}: so often the likeliest character is the one that follows.\n"
            f"Always guessing the commonest character gets {guessing}."
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.odds.setFixedHeight(max(self.height() * 2 // 7, self.look.px(56)))
        self.page.show_passage(self.page.passage)


def _writing(run: Run, beginning: str, temperature: float) -> Iterator[Passage | None]:
    run.answers.prepare()  # The verdict then finds its accuracy worked out.
    yield from writing(run, beginning, temperature)
