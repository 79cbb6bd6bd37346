"""The network writes on from a beginning that the user types."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from PySide6.QtCore import Slot
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLineEdit

from nnviz.data.texts.task import tidied
from nnviz.data.texts.tokens import SIGNS
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import percent
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import STRETCH, Button, Slider, column, label, row
from nnviz.gui.views.base import View
from nnviz.gui.views.controls import Counter
from nnviz.gui.views.options import open_work
from nnviz.gui.views.text.odds import MOST_BARS, Odds, OddsBars
from nnviz.gui.views.text.passage import PassagePage
from nnviz.insight.writing import (
    SAMPLE_LENGTH,
    Passage,
    exact_accuracy,
    scoring_of,
    task_of,
    unknown_notes,
    usual_temperature,
    writing,
)

HOTTEST, NOTCHES = 2.0, 20  # The slider has so many notches for each 1 of temperature.
UNSET = -1
LINE_BREAK = SIGNS["\n"]  # The field has only one line.


class WritingView(View):
    id, title = "writing", "Writing"
    tip = "What the network writes, one token at a time."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.beginning = self.option("beginning", "", about=open_work)
        self.temperature = self.option("temperature", float(UNSET))
        self.tokens = self.option("tokens", UNSET, about=open_work)  # Written so far, if stepping.
        self.passages = self.follower(self._write)

        self.field = QLineEdit(clearButtonEnabled=True)
        self.field.setAccessibleName("Beginning")
        self.field.setMaxLength(500)
        self.field.textEdited.connect(self._on_typing)
        self.field.returnPressed.connect(self.field.clearFocus)
        self.page, self.odds = PassagePage(self.look), OddsBars(self.look)
        self.odds.chosen.connect(self._add)
        self.verdict, self.degrees = label(role="large"), label(role="quiet")
        self.verdict.setObjectName("verdict")
        self.tools.setLayout(row(self.verdict))
        self.written = label(role="quiet")  # Writing takes time, so it can lag behind training.
        self.warning = label(role="quiet", wraps=True)
        tip = (
            "At 1 it writes by the odds that it learned. Lower favours the likeliest token, "
            "and higher evens the odds out."
        )
        self.slider = Slider("Temperature", tip, lambda n: self.temperature.set(n / NOTCHES))
        tip = "It draws only from so many of the likeliest tokens."
        self.most = Counter(self, self.option("top_k", 0), "Top-k", tip, blank="all")
        tip = "Write one token at a time, and see the odds of each before it is drawn."
        self.stepping = Button(self.look, "One by one", tip, self._toggle_stepping, role="tab")
        self.stepping.setCheckable(True)
        self.next = Button(self.look, "Draw", "Draw a token by these odds.", self._step)
        self.heading = label(role="heading")
        heat = row(self.degrees, self.slider, self.most)
        heading = row(self.heading, STRETCH, self.next, self.stepping)
        parts = row(self.field, self.written), self.warning, self.page, heat, heading, self.odds
        self.setLayout(column(*parts, gap=GAP // 2, margin=GAP // 2))

    def suits(self, setup: Setup) -> bool:
        return setup.task.gives == "tokens"

    @Slot(str)
    def _on_typing(self, text: str) -> None:
        self.tokens.set(min(self.tokens.value, 0))
        self.beginning.set(text.replace(LINE_BREAK, "\n"))

    @Slot(str)
    def _add(self, token: str) -> None:
        passage, before = self.page.passage, self.beginning.value
        if passage and self.tokens.value >= 0:  # The bars are of what follows the whole passage.
            before = passage.beginning + passage.text
        self._on_typing(before + token)

    def _toggle_stepping(self) -> None:
        self.tokens.set(0 if self.tokens.value < 0 else UNSET)

    def _step(self) -> None:
        self.tokens.set(self.tokens.value + 1)

    def arrange(self, run: Run) -> None:
        task, beginning = task_of(run), self.beginning.value
        if self.field.text() != (typed := beginning.replace("\n", LINE_BREAK)):
            self.field.setText(typed)
        self.field.setPlaceholderText(f"Type a {'question' if task.questions else 'beginning'}…")
        self.field.setToolTip(
            "The network goes on from the start of a line."
            if task.lines
            else f"The network reads the last {task.window} {task.token_word}s. "
            "Before a shorter beginning, it is given some from the start of its text."
        )
        self.heading.setText(f"Next {task.token_word}")
        self.stepping.setChecked(self.tokens.value >= 0)
        self.next.setVisible(self.tokens.value >= 0)
        self.top_k = self.most.pick()
        self.page.has_lines = task.lines
        self.warning.setText(" ".join(unknown_notes(task, beginning)))
        self.warning.setVisible(bool(self.warning.text()))
        chosen = self.temperature.value
        self.heat = usual_temperature(task) if chosen < 0 else min(chosen, HOTTEST)
        self.slider.show_value(round(self.heat * NOTCHES), round(HOTTEST * NOTCHES))
        self.degrees.setText(f"Temperature {self.heat:.2f}")
        if self.passages.run.setup.task is not task:  # What it wrote of another text must go.
            self.page.show_passage(None)
            self.verdict.clear()
            self.written.clear()
        self.passages.forget()
        probe = task.row_after(beginning) if beginning else None  # For the other views to show.
        if not np.array_equal(np.asarray(probe), np.asarray(self.session.probe)):
            self.session.try_input(probe)

    def draw(self, run: Run) -> None:
        details = tidied(self.beginning.value), self.heat, self.top_k
        found = self.passages.ask(run, *details, self.tokens.value)
        if found and found[0] is not self.page.passage:
            passage, exact = found
            self.page.show_passage(passage)
            self._show_verdict(self.passages.run, passage, exact)
            self.written.setText(f"at epoch {self.passages.run.epoch:,}")
            if self.tokens.value >= 0:
                self._show_odds(run, passage)
                self.next.setEnabled(passage.odds is not None)

    def _write(
        self, run: Run, beginning: str, temperature: float, top_k: int, tokens: int
    ) -> Iterator[tuple[Passage, float] | None]:
        """The first odds are quick to find, so they do not wait for the passage."""
        if tokens < 0:
            self._show_odds(run, next(filter(None, writing(run, beginning, temperature, top_k, 0))))
        return _writing(run, beginning, temperature, top_k, SAMPLE_LENGTH if tokens < 0 else tokens)

    def _show_odds(self, run: Run, passage: Passage) -> None:
        """Of the token after it."""
        chances = np.empty(0) if passage.odds is None else passage.odds
        texts = task_of(run).tokens.texts
        most = MOST_BARS if len(texts[-1]) == 1 else MOST_BARS * 2 // 3  # Merged tokens are wider.
        likeliest = np.argsort(-chances, kind="stable")[:most]
        self.odds.show_bars([Odds(texts[k], float(chances[k])) for k in likeliest])

    def _show_verdict(self, run: Run, passage: Passage, exact: float) -> None:
        """Where there are no words to count, it gives the accuracy."""
        task, data = task_of(run), run.setup.data
        real = f"{sum(word.is_real for word in passage.words)} of {len(passage.words)}"
        part = "Test" if len(data.test_rows) else "Training"
        accuracy = f"{part} accuracy {percent(run.answers.accuracy(data.judged_rows))}"
        words = f"{real} are in the text" if task.lines else f"{real} words are real"
        guessing = percent(scoring_of(run).baseline_accuracy(data.judged_rows))
        verdict = words if passage.words else accuracy
        self.verdict.setText(verdict if np.isnan(exact) else f"Test: {percent(exact)} exact")
        self.verdict.setToolTip(
            f"A {'line' if task.lines else 'word'} is in colour if it is in the text.\n"
            f"{accuracy}: so often the likeliest {task.token_word} is the one that follows.\n"
            f"Always guessing the commonest gets {guessing}."
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.odds.setFixedHeight(max(self.height() * 2 // 7, self.look.px(56)))
        self.page.show_passage(self.page.passage)


def _writing(run: Run, *details: Any) -> Iterator[tuple[Passage, float] | None]:
    """With the share of the test's questions that it answers exactly."""
    run.answers.accuracy(run.setup.data.judged_rows)  # The verdict then finds it worked out.
    for passage in writing(run, *details):
        yield passage and (passage, exact_accuracy(run))
