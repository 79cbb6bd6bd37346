"""The Valley tab: the loss for each value of a lone weight, its tangent, and the step downhill."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF

from nnviz.experiment.run import Run
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import brief, cell, figure, ladder
from nnviz.gui.views.basics.parts import Term, WorkedPlot
from nnviz.gui.views.legend import Key
from nnviz.gui.views.scales import finite
from nnviz.insight.basics import (
    derivative,
    errors_along,
    is_one_weight,
    is_plain_descent,
    with_weight,
)
from nnviz.insight.landscape import known_path

LEAST_REACH = 2.5  # To each side of the valley's floor.
TRAIL = 20  # How many of the latest steps are drawn.
TANGENT = 110  # Half of its length, in pixels.


class ValleyPlot(WorkedPlot):
    id = "valley"
    title = "Valley"
    tip = "The loss for each value of the weight. Drag the ball: the derivative is its slope there."
    suits = staticmethod(is_one_weight)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.shows_step = self.option("step", True)

    def arrange(self, run: Run) -> None:
        theme = self.look.theme
        self.start_afresh("weight w", "loss")
        tried = np.linspace(-10, 10, 81)
        self.floor, self.reach = tried[finite(errors_along(run, tried)).argmin()], 0.0
        self.valley, self.trail = self.curve(theme.ink, 2.5), self.curve(theme.muted, 1.2)
        self.footprints = self.dots(theme.muted, size=8)
        self.tangents = self.curve(theme.falling, 3), self.curve(theme.rising, 3)
        self.landing = self.curve(theme.accent, 1.5, dashed=True)
        self.step, self.next = self.curve(theme.accent, 3), self.dots(theme.accent, "o", 12, True)
        self.ball = self.dots(theme.accent, size=20)
        self.has_step = self.shows_step.value and is_plain_descent(run.setup)

    def draw(self, run: Run) -> None:
        theme, path = self.look.theme, known_path(run)
        is_behind = (run.last_change <= path.epochs) & (path.epochs < run.epoch)
        weight, error, slope = run.state.parameters[0], run.answers.train_error, derivative(run)
        walked = np.append(path.points[is_behind, 0][-TRAIL:], weight)
        self._frame(run, np.abs(walked - self.floor).max())
        heights = self.near_view(errors_along(run, walked))
        self.trail.setData(walked, heights)
        self.footprints.setData(walked, heights)
        self.ball.setData(walked[-1:], heights[-1:])

        across, up = self.pixel_size()
        along = np.array([-1, 1]) * self.look.px(TANGENT) / np.hypot(1 / across, slope / up)
        for tangent, is_rising in zip(self.tangents, (False, True), strict=True):
            tangent.setVisible(is_rising == (slope > 0))
            tangent.setData(weight + along, self.near_view(error + slope * along))
        colour = theme.rising if slope > 0 else theme.falling
        keys = [Key("tangent", colour, "line"), Key("drag the ball", theme.accent, "o")]
        now, steepness = Term("weight w", cell(weight), theme.accent), figure(slope)
        if self.has_step:
            rate = run.setup.training.rate_at(run.epoch)
            after = self._draw_step(run, weight - rate * slope)
            self.legend.show_keys(*keys, Key("next step", theme.accent, "o", hollow=True))
            self.terms.show_terms(
                now, "−", Term("rate η", brief(float(f"{rate:.3g}"))), "×",
                Term("derivative", steepness, colour), "=", Term("next w", after, theme.accent),
            )  # fmt: skip
        else:
            self.legend.show_keys(*keys)
            self.terms.show_terms(
                now, Term("loss", figure(error), theme.alarm), Term("derivative", steepness, colour)
            )

    def _frame(self, run: Run, furthest: float) -> None:
        """The picture widens when the ball leaves it."""
        reach = LEAST_REACH if furthest <= LEAST_REACH else ladder(furthest)
        if reach != self.reach:
            self.reach, weights = reach, self.floor + np.linspace(-reach, reach, 81)
            errors = finite(errors_along(run, weights))
            self.valley.setData(weights, errors)
            self.set_range("x", weights[0], weights[-1])
            self.set_range("y", -0.06 * errors.max(), 1.04 * errors.max() or 1.0)

    def _draw_step(self, run: Run, after: float) -> str:
        """Only the weight takes the step. The valley then says what the loss is there."""
        here = run.state.parameters[0], run.answers.train_error
        x = float(np.clip(after, self.floor - 20 * self.reach, self.floor + 20 * self.reach))
        [height] = self.near_view(errors_along(run, np.array([x])))
        self.aim(self.step, here, (x, here[1]))
        self.landing.setData([x, x], self.near_view(np.array([here[1], height])))
        self.next.setData([x], [height])
        return cell(after)

    def clicked(self, point: QPointF) -> None:
        self.session.hold()
        change = partial(with_weight, weight=round(point.x(), 2))
        self.session.edit("Move Weight", change, self.gesture)
