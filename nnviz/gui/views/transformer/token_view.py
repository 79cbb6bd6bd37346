"""What the views of a row of tokens share: the text that is read, and the chosen token."""

from collections.abc import Iterable, Sequence

import numpy as np
from PySide6.QtCore import QRectF, Qt, Slot
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit

from nnviz.data.texts.task import tidied
from nnviz.data.texts.tokens import SIGNS
from nnviz.experiment.run import Run
from nnviz.gui.state.follower import in_one_go
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.painter import CENTRE, Painter
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import STRETCH, column, label, row
from nnviz.gui.views.base import Drawing
from nnviz.gui.views.controls import RowChoice
from nnviz.gui.views.options import open_work
from nnviz.gui.views.plot import ARROWS
from nnviz.insight.attention import read_tokens
from nnviz.insight.writing import task_of, unknown_notes

ATTENTION = "attention"  # The id of the view under which their options are kept.


class TokenView(Drawing):
    tells_result = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.text = self.option("text", "", open_work, ATTENTION)
        self.chosen_token = self.option("token", -1, open_work, ATTENTION)
        self.readings = self.follower(in_one_go(read_tokens))
        self.field = QLineEdit(placeholderText="Type a text…", clearButtonEnabled=True)
        self.field.setAccessibleName("Text")
        self.field.setMaxLength(500)
        self.field.textEdited.connect(self._on_typing)
        self.field.returnPressed.connect(self.setFocus)
        self.row_choice = RowChoice(self, ATTENTION, in_header=False)
        self.warning, self.legend = label(role="quiet"), self.add_legend()
        self.top = row(self.field, self.row_choice, STRETCH, gap=GAP // 2, grows=self.field)
        self.setLayout(column(self.top, self.warning, STRETCH, self.legend, gap=0))

    @Slot(str)
    def _on_typing(self, text: str) -> None:
        text = text.replace(SIGNS["\n"], "\n")
        self.session.set_options(ATTENTION, text=text or None, token=None, key=None)

    def arrange(self, run: Run) -> None:
        is_text, px = run.setup.task.gives == "tokens", self.look.px
        self.row_choice.arrange(run, run.setup.data.judged_rows[0])
        if self.field.text() != (typed := self.text.value.replace("\n", SIGNS["\n"])):
            self.field.setText(typed)
        notes = unknown_notes(task_of(run), self.text.value) if is_text else ()
        self.warning.setText(" ".join(notes))
        self.warning.setVisible(bool(notes))
        self.field.setVisible(is_text)
        self.row_choice.setVisible(not is_text)
        self.area = self.area_between(px(52 if notes else 34), px(22))
        if self.readings.run.setup is not run.setup:
            self.readings.forget()

    def draw(self, run: Run) -> None:
        self.reading = self.readings.keep_up(run, tidied(self.text.value), self.row_choice.row)
        self.steps = len(self.reading.tokens)
        self.token = self.chosen_token.index(self.steps, usual=self.reading.telling_step)
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.is_current and event.key() in ARROWS:
            self.move_choice(*ARROWS[event.key()])
        else:
            super().keyPressEvent(event)

    def move_choice(self, across: int, down: int) -> None:
        self.chosen_token.set((self.token + across + down) % self.steps)

    def columns(self, band: QRectF) -> list[QRectF]:
        """A box for each step."""
        width = band.width() / self.steps
        lefts = band.left() + width * np.arange(self.steps)
        return [QRectF(left, band.top(), width, band.height()) for left in lefts.tolist()]

    def paint_tokens(self, painter: Painter, band: QRectF, first: Sequence[int] = ()) -> None:
        theme, tokens = self.look.theme, dict(enumerate(self.reading.tokens))
        for step, box in self.chips_for(tokens, band, *first).items():
            is_chosen = step == self.token
            painter.rounded(box, self.look.px(4), theme.accent if is_chosen else theme.ground)
            ink = theme.on_accent if is_chosen else theme.ink
            painter.write(box, tokens[step], ink, CENTRE, 14, bold=True)

    def chips_for(self, names: dict[int, str], band: QRectF, *first: int) -> dict[int, QRectF]:
        """A box for each name that has room. The chosen step comes first, and then these."""
        least = self.look.px(7 + 7 * min(max(map(len, names.values()), default=1), 5))
        boxes, pitch = self.columns(band), band.width() / self.steps
        order = (step for step in (self.token, *first, *names) if step in names)
        grown = max(least - pitch, 0) / 2 - 1
        return {n: boxes[n].adjusted(-grown, 0, grown, 0) for n in spaced(order, least, pitch)}


def spaced(steps: Iterable[int], needed: float, pitch: float) -> list[int]:
    """Of steps that lie `pitch` apart, the first that leave each the room that it needs."""
    kept: list[int] = []
    for step in steps:
        if all(step != other and abs(step - other) * pitch >= needed for other in kept):
            kept.append(step)
    return kept
