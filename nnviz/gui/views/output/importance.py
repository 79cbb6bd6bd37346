"""Which inputs matter: a bar for each column, from the most important down."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QResizeEvent

from nnviz.data.split import PARTS
from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.toolkit.painter import RIGHT, Painter
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.views.base import Drawing
from nnviz.insight.importance import (
    MOST_ROWS,
    has_importance,
    is_too_large,
    judging_part,
    measuring_importance,
)

LINE = 20
ROWS_WHILE_TRAINING = 250  # More would slow the window down.


class ImportanceView(Drawing):
    id = "inputs"
    title = "Inputs"
    tip = "Which inputs matter: how much the error grows when one of them is shuffled."
    suits = staticmethod(has_importance)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.measuring = self.follower(measuring_importance, 250)

    def rank(self, setup: Setup) -> int:
        return 3

    def arrange(self, run: Run) -> None:
        self.measuring.forget()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """What it has measured stays true."""

    def draw(self, run: Run) -> None:
        if not is_too_large(run.setup):
            self.measuring.ask(run, ROWS_WHILE_TRAINING if self.session.busy else MOST_ROWS)
        self.update()

    @property
    def growths(self) -> Array | None:
        """For each of the task's columns."""
        return self.measuring.answer

    def shown_columns(self) -> list[int]:
        """As many as there is room for, under the caption."""
        if self.growths is None:
            return []
        room = max(self.height() // self.look.px(LINE) - 1, 1)
        return list(np.argsort(-self.growths, kind="stable")[:room].tolist())

    def _line(self, number: int, left: float, right: float) -> QRectF:
        height = self.look.px(LINE)
        return QRectF(left, number * height, right - left, height)

    def _caption(self, setup: Setup) -> str:
        if is_too_large(setup):
            return "This network has too many inputs to shuffle each one."
        if self.growths is None:
            return "Shuffling each input…"
        caption = f"Growth of the {PARTS[judging_part(setup.data)]} error when shuffled"
        shown, count = len(self.shown_columns()), len(self.growths)
        return caption if shown == count else f"{caption}: top {shown} of {count:,}"

    def paint(self, painter: Painter, run: Run) -> None:
        look, theme, width = self.look, self.look.theme, self.width()
        painter.write(self._line(0, GAP / 2, width), self._caption(run.setup), theme.muted)
        if self.growths is None:
            return
        columns, names = self.shown_columns(), run.setup.task.columns
        widest = max(painter.fontMetrics().horizontalAdvance(names[k]) for k in columns)
        left, right = min(widest + GAP, width / 3) + GAP, width - look.px(64)
        lengths = np.nan_to_num(self.growths, posinf=0).clip(0)
        lengths *= (right - left) / (lengths.max() or 1.0)
        colour = QColor(theme.part_colour(judging_part(run.setup.data)))
        for line, k in enumerate(columns, 1):
            painter.write(self._line(line, 0, left - GAP), names[k], theme.ink, RIGHT)
            bar = self._line(line, left, left + max(lengths[k], 1))
            painter.fillRect(bar.adjusted(0, look.px(3), 0, -look.px(3)), colour)
            beside = self._line(line, bar.right() + GAP / 2, width)
            painter.write(beside, figure(self.growths[k], 2), theme.ink, size=12)

    def describe(self, point: QPointF) -> str:
        columns, line = self.shown_columns(), int(point.y() // self.look.px(LINE)) - 1
        if self.growths is None or not 0 <= line < len(columns):
            return ""
        setup, growth = self.session.run.setup, self.growths[columns[line]]
        name, part = setup.task.columns[columns[line]], PARTS[judging_part(setup.data)]
        if growth < 0:
            return f"When {name} is shuffled, the {part} error falls by {figure(-growth)}."
        return f"When {name} is shuffled, the {part} error grows by {figure(growth)}."
