"""The Tokens tab: a slider of merges, and the text as they cut it."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Slot

from nnviz.data.texts.tokens import USUAL_MERGES, Tokens, visible
from nnviz.experiment import edits
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.follower import in_one_go
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.painter import Painter
from nnviz.gui.toolkit.theme import GAP, rgb
from nnviz.gui.toolkit.widgets import STRETCH, Slider, column, label, row
from nnviz.gui.views.base import Drawing
from nnviz.gui.views.memory.coloured_text import ColouredText
from nnviz.insight.writing import task_of

SHOWN = 220  # Characters.


class TokensView(Drawing):
    id, title = "tokens", "Tokens"
    tip = "The text, cut into the tokens that the network reads and writes."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.found = self.follower(in_one_go(_all_merges))
        tip = "Each merge makes one token of the commonest pair of tokens."
        self.slider = Slider("Merges", tip, self._enter)
        self.slider.setTracking(False)  # A drag only shows the cut. Its end changes the task.
        self.slider.sliderMoved.connect(self.refresh)
        self.count, self.latest = label(role="large"), label(role="large")
        parts = row(self.count, self.slider), self.latest, STRETCH
        self.setLayout(column(*parts, gap=GAP // 2, margin=GAP // 2))
        self._cut_for: Tokens | None = None
        session.switched.connect(self.rearrange)  # The slider goes back if its edit is cancelled.

    def suits(self, setup: Setup) -> bool:
        return setup.task.gives == "tokens"

    @Slot(int)
    def _enter(self, merges: int) -> None:
        self.session.edit_data("Merges", partial(edits.with_task_settings, merges=merges))

    def arrange(self, run: Run) -> None:
        merges, self._cut_for = task_of(run).merges, None
        self.slider.show_value(merges, max(USUAL_MERGES, merges))
        self.count.setMinimumWidth(self.look.px(104))

    def draw(self, run: Run) -> None:
        task, count = task_of(run), self.slider.sliderPosition()
        tokens = self.found.ask(run) or task.tokens
        tokens = Tokens(tokens.alphabet, tokens.rare, tokens.merges[:count])
        if tokens == self._cut_for:
            return
        self._cut_for, text = tokens, task.rows.training_text[:SHOWN]
        numbers = tokens.numbers_of(text)
        self.cut = tokens.spelled(numbers.tolist())
        self.token_at = np.repeat(np.arange(len(numbers)), tokens.lengths[numbers])
        merges = len(tokens.merges)
        self.count.setText(f"{merges} merge{'s' * (merges != 1)}")
        told = f"{len(text)} characters, {len(numbers)} tokens"
        if tokens.merges:
            first, second = (visible(tokens.texts[number]) for number in tokens.merges[-1])
            told += f". Latest: {first} + {second}"
        self.latest.setText(told)
        area = QRectF(self.rect()).adjusted(0, self.look.px(60), 0, 0)
        self.coloured = ColouredText(text, area, self.look)
        self.update()

    def paint(self, painter: Painter, run: Run) -> None:
        """The colours only tell neighbours apart."""
        colours = np.array([rgb(self.look.theme.accent), rgb(self.look.theme.line)], np.uint8)
        self.coloured.paint(painter, colours[self.token_at % len(colours)])

    def describe(self, point: QPointF) -> str:
        place = self.coloured.place_at(point)
        return "" if place is None else f"The token {visible(self.cut[self.token_at[place]])}"


def _all_merges(run: Run) -> Tokens:
    task = task_of(run)
    return task.characters.merged(task.rows.training_text, max(task.merges, USUAL_MERGES))
