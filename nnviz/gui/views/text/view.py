"""The network writes on from a beginning that the user types."""

import numpy as np
from PySide6.QtCore import Qt, Slot
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLineEdit, QSizePolicy, QSlider

from nnviz.data.texts import SIGNS, tidied
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.background import Background
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import STRETCH, column, label, row
from nnviz.gui.views.base import View
from nnviz.gui.views.text.odds import MOST_BARS, Odds, OddsBars
from nnviz.gui.views.text.page import Page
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
        self.beginning = self.option("beginning", "", about=lambda work: work.origin)
        self.temperature = self.option("temperature", USUAL_TEMPERATURE)
        self.background = Background(session, 15)
        self.background.progressed.connect(self._take_passage)
        self._asked: object = None

        self.field = QLineEdit(placeholderText="Type a beginning…", clearButtonEnabled=True)
        self.field.setObjectName("beginning")
        self.field.setAccessibleName("Beginning")
        self.field.setMaxLength(500)
        self.field.textEdited.connect(self._on_typing)
        self.field.returnPressed.connect(self.field.clearFocus)
        self.page, self.odds = Page(self.look), OddsBars(self.look)
        self.odds.chosen.connect(self._add)
        self.verdict, self.degrees = label(role="quiet"), label()
        self.verdict.setObjectName("real_words")
        self.verdict.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(round(HOTTEST * NOTCHES))
        self.slider.setObjectName("temperature")
        self.slider.setAccessibleName("Temperature")
        self.slider.setToolTip(
            "At 1 it writes by the odds that it learned. Lower favours the likeliest character, "
            "and higher evens the odds out."
        )
        self.slider.valueChanged.connect(self._on_slide)
        heat = row(label("Next character", "quiet"), STRETCH, self.degrees, self.slider)
        parts = self.page, self.verdict, self.field, heat, self.odds
        self.setLayout(column(*parts, gap=GAP // 2))

    def suits(self, setup: Setup) -> bool:
        return setup.task.is_text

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
        self.slider.setValue(round(self._heat * NOTCHES))
        self.slider.setFixedWidth(self.look.px(112))
        self.degrees.setText(f"Temperature {self._heat:.2f}")
        self.background.cancel()
        self._asked = None
        probe = task.row_after(beginning) if beginning else None  # For the other views to show.
        if not np.array_equal(np.asarray(probe), np.asarray(self.session.probe)):
            self.session.try_input(probe)

    def draw(self, run: Run) -> None:
        """While it is writing, newer weights wait for their turn."""
        beginning = tidied(self.beginning.value)
        if run.state is not self._asked and not self.background.busy:
            self._asked = run.state
            self.background.start([writing(run, beginning, self._heat)])
            chances, alphabet = next_odds(run, beginning, self._heat), task_of(run).alphabet
            likeliest = np.argsort(-chances, kind="stable")[:MOST_BARS]
            self.odds.show_bars([Odds(alphabet[k], float(chances[k])) for k in likeliest])

    @Slot()
    def _take_passage(self) -> None:
        [passage] = self.background.answers
        if self.is_current and passage and passage is not self.page.passage:
            self.page.show_passage(passage)
            self.verdict.setText(self._verdict(passage))
        self.refresh()

    def _verdict(self, passage: Passage) -> str:
        if notes := unknown_notes(task_of(self.session.run), passage.beginning):
            return notes[0]
        if not passage.words:
            return ""
        real = sum(word.is_real for word in passage.words)
        return f"Real words, in colour: {real} of {len(passage.words)} are in its text."

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.odds.setFixedHeight(max(self.height() // 4, self.look.px(56)))
        self.page.show_passage(self.page.passage)
