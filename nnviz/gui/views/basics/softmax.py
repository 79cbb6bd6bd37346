"""The Softmax tab: scores that can be dragged, their probabilities, and the cross-entropy."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent

from nnviz.experiment.run import Run
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import brief, cell, figure, percent
from nnviz.gui.toolkit.painter import CENTRE, RIGHT, Painter
from nnviz.gui.views.base import Drawing
from nnviz.gui.views.basics.parts import Term, WorkedPlot
from nnviz.gui.views.controls import RowChoice
from nnviz.gui.views.scales import end_of_scale, finite
from nnviz.insight.basics import is_bare_softmax, with_score
from nnviz.insight.worksheet.update import Worksheet

# Where each column begins and ends, as shares of the width.
NAME, TRACK, SCORE, POWER = (0.01, 0.13), (0.15, 0.41), (0.42, 0.53), (0.55, 0.68)
BAR, SHARE = (0.71, 0.85), (0.85, 0.985)


class ScoreBars(Drawing):
    """A line for each class, between a line of headings and one of totals."""

    title = "Scores"
    suits = staticmethod(is_bare_softmax)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._held: tuple[int, object] | None = None  # The class that is dragged, and the gesture.

    def show_sheet(self, sheet: Worksheet) -> None:
        self.sheet, self.scores = sheet, finite(sheet.z(0))
        if not self._held:
            self.reach = end_of_scale(self.scores, 5)
        self.update()

    def box(self, line: int, columns: tuple[float, float]) -> QRectF:
        """Line −1 has the headings."""
        edge, count = self.look.px(24), len(self.scores)
        pitch = min((self.height() - 2 * edge) / count, self.look.px(80))
        top = (self.height() - count * pitch) / 2 + line * pitch
        top, height = (top + pitch - edge, edge) if line < 0 else (top, pitch)
        left, right = (share * self.width() for share in columns)
        return QRectF(left, top, right - left, edge if line == count else height)

    def spot(self, line: int, score: float) -> QPointF:
        track = self.box(line, TRACK)
        return track.center() + QPointF(score / self.reach * track.width() / 2, 0)

    @np.errstate(over="ignore")
    def paint(self, painter: Painter, run: Run) -> None:
        theme, count = self.look.theme, len(self.scores)
        powers, chances = np.exp(self.scores), np.nan_to_num(self.sheet.a(0))
        painter.write(self.box(-1, TRACK), "score z: drag it", theme.muted, CENTRE)
        painter.write(self.box(-1, POWER), "exp(z)", theme.muted, RIGHT)
        painter.write(self.box(-1, (BAR[0], SHARE[1])), "probability", theme.muted, RIGHT)
        for mark in -self.reach, 0, self.reach:
            place = self.box(count, TRACK).translated(self.spot(0, mark) - self.spot(0, 0))
            painter.write(place, brief(mark), theme.muted, CENTRE, 12)
        total = f"total {figure(powers.sum())}"
        painter.write(self.box(count, (SCORE[1] - 0.08, POWER[1])), total, theme.muted, RIGHT)
        painter.write(self.box(count, SHARE), percent(chances.sum()), theme.muted, RIGHT)
        for line, colour in enumerate(theme.class_colours(count)):
            self._paint_bars(painter, line, colour, chances[line])
            name = run.setup.task.output_names[line] + (" ✓" if self.sheet.t[0, line] else "")
            painter.write(self.box(line, NAME), name, theme.ink, size=16, bold=True)
            painter.write(
                self.box(line, SCORE), cell(self.scores[line]), theme.ink, RIGHT, 16, True
            )
            painter.write(self.box(line, POWER), figure(powers[line]), theme.ink, RIGHT, 16)
            painter.write(self.box(line, SHARE), percent(chances[line]), theme.ink, RIGHT, 16, True)

    def _paint_bars(self, painter: Painter, line: int, colour: str, chance: float) -> None:
        look, knob = self.look, self.spot(line, self.scores[line])
        painter.line(self.spot(line, -self.reach), self.spot(line, self.reach), look.theme.line, 4)
        painter.line(self.spot(line, 0), knob, colour, 6)
        painter.disc(knob, look.px(8), look.theme.card, look.pen(colour, 3))
        bar = self.box(line, BAR)
        bar.adjust(0, 0.2 * bar.height(), 0, -0.2 * bar.height())
        painter.bar(bar, chance, colour, look.theme.line)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for line in range(len(self.scores)):
            is_on_it = self.box(line, (NAME[1], SCORE[1])).contains(event.position())
            if is_on_it and event.button() == Qt.MouseButton.LeftButton:
                self._held = line, object()
                self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held and self.is_current:
            (line, gesture), track = self._held, self.box(0, TRACK)
            share = np.interp(event.position().x(), (track.left(), track.right()), (-1, 1))
            score = round(float(share) * self.reach, 1)
            change = partial(with_score, row=self.sheet.row, neuron=line, score=score)
            self.session.hold()
            self.session.edit("Move Score", change, gesture)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._held = None


class SoftmaxView(WorkedPlot):
    id = "softmax"
    title = "Softmax"
    tip = "Drag a class's score, which moves its bias, and watch the probabilities and the loss."
    suits = staticmethod(is_bare_softmax)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.choice, self.shows_loss = RowChoice(self), self.option("loss", True)
        self.bars = ScoreBars(session)
        self.legend.hide()
        self.column.insertWidget(0, self.bars, 5)
        self.column.setStretchFactor(self.canvas, 5)

    def arrange(self, run: Run) -> None:
        theme = self.look.theme
        self.choice.arrange(run)
        for part in self.terms, self.canvas:
            part.setVisible(self.shows_loss.value)
        self.start_afresh("probability p of the right class", "loss")
        self.set_range("x", -0.02, 1.02)
        chances = np.geomspace(1e-9, 1, 400)
        self.curve(theme.ink, 2.5).setData(chances, -np.log(chances))
        self.ball = self.dots(theme.alarm, size=17)

    def draw(self, run: Run) -> None:
        sheet, theme = Worksheet(run, self.choice.row), self.look.theme
        self.bars.show_sheet(sheet)
        right = int(sheet.t.argmax())
        chance, error = finite(np.array([sheet.a(0)[right], sheet.error]))
        top = end_of_scale(np.array([error]), 5)
        self.set_range("y", -0.1 * top, 1.05 * top)
        self.ball.setData([chance], [error])
        colour = theme.class_colours(len(sheet.a(0)))[right]
        self.terms.show_terms(
            Term(f"p of {run.setup.task.output_names[right]}", figure(chance), colour, 9),
            "→",
            Term("cross-entropy, −ln p", figure(error), theme.alarm, 9),
        )
