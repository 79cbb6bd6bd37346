"""The Perceptron tab: one neuron's weights as an arrow, its border, and the row that it learns."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF

from nnviz.engine.arrays import Array
from nnviz.engine.model import Model
from nnviz.experiment import edits
from nnviz.experiment.run import Run
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import brief, figure, ladder
from nnviz.gui.toolkit.widgets import Button, row
from nnviz.gui.views.class_regions import ClassRegions
from nnviz.gui.views.legend import Key, Legend
from nnviz.gui.views.names import row_text
from nnviz.gui.views.plot import Plot
from nnviz.gui.views.row_dots import RowDots
from nnviz.gui.views.scales import steady_bounds, undistorted
from nnviz.insight.basics import after_learning, is_perceptron, next_row
from nnviz.insight.borders import Scores
from nnviz.insight.samples import sampled

MOST_DOTS = 900


Update = tuple[int, Model]  # A row, and the neuron after it has learned that row.


def next_update(run: Run) -> Update | None:
    number = next_row(run)
    return None if number is None else (number, after_learning(run, number))


class PerceptronPlot(Plot):
    """Its axes are the inputs as the neuron gets them: only there is w at right angles to the
    border."""

    id = "perceptron"
    title = "Perceptron"
    tip = "The weights as an arrow, the border at right angles to it, and what the next row does."
    suits = staticmethod(is_perceptron)

    def __init__(
        self, session: Session, update_shown: Callable[[Run], Update | None] = next_update
    ) -> None:
        super().__init__(session)
        self.update_shown = update_shown
        self.row_by_row = Button(
            self.look, "Learn one row a step",
            "Set the order of the rows to “one at a time”, so that Step learns a single row.",
            self._learn_row_by_row, "debug-step-over", "flat",
        )  # fmt: skip
        self.verdict, self.numbers = Legend(self.look), Legend(self.look)
        self.column.addWidget(self.verdict)
        self.column.addLayout(row(self.numbers, self.row_by_row))
        self.when_resized(self.refresh)
        self.zoom = 1.0  # The arrows are drawn so many times as long as they are.

    def _learn_row_by_row(self) -> None:
        self.session.edit("Learn Row by Row", partial(edits.with_training, order="one_at_a_time"))

    def arrange(self, run: Run) -> None:
        look, theme, data = self.look, self.look.theme, run.setup.data
        ending = "" if data.task.scaling == "none" else ", scaled"
        self.start_afresh(*(name + ending for name in data.input_names))
        self.shown_rows = sampled(np.arange(len(data.x)), MOST_DOTS)
        ends = np.vstack([data.x[:], np.zeros(2)])  # The arrows start from 0.
        reach = float(np.abs(ends).max()) or 1.0
        margin = (0.55 if len(data.x) <= 10 else 0.03) * reach
        self.bounds = steady_bounds(None, ends.min(axis=0) - margin, ends.max(axis=0) + margin)
        self.regions = self.add(ClassRegions(look, theme.ink))
        self.regions.setZValue(-1)
        self.next_border = self.add(ClassRegions(look, theme.muted, 1.5, dashed=True))
        size = np.interp(len(self.shown_rows), (4, 40, 150, 900), (17, 10, 9, 6.5))
        self.rows = self.add(RowDots(look, run.setup, self.shown_rows, size))
        self.rows.move_to(data.x[self.shown_rows])
        self.ring = self.add(
            pg.ScatterPlotItem(pen=look.pen(theme.ink, 2), brush=None, size=look.px(size + 13))
        )
        self.next_arrow = self.curve(theme.muted, 1.5)
        self.change = self.curve(theme.muted, 1.5, dashed=True)
        self.arrow = self.curve(theme.accent, 3)

    def draw(self, run: Run) -> None:
        setup, theme, update = run.setup, self.look.theme, self.update_shown(run)
        bounds = undistorted(self.bounds, self.box.size().toTuple())
        self.set_bounds(bounds)
        now, activation = run.model, setup.layers[0].function
        after = update[1] if update and np.isfinite(update[1].parameters).all() else now
        moves = not np.array_equal(after.parameters, now.parameters)
        self.regions.show_scores(Scores.of_last_layer(now, activation), bounds)
        ahead = Scores.of_last_layer(after, activation) if moves else None
        self.next_border.show_scores(ahead, bounds)
        self.ring.setData(*setup.data.x[[update[0]] if update else []].T)

        weights = np.vstack([now.weights(0), after.weights(0)])
        self._fit_arrows(weights, bounds)
        self.tips = tips = self.zoom * weights
        arrows = self.arrows(0 * tips, tips, head=11)
        self.arrow.setData(*arrows[0].T)
        self.next_arrow.setData(*arrows[1].T)
        self.change.setData(*tips.T)
        self.next_arrow.setVisible(moves)

        name = "w" if self.zoom == 1 else f"w × {brief(self.zoom)}"
        keys = [Key(name, theme.accent, "line"), Key("border", theme.ink, "line")]
        if update:
            keys.append(Key("next", theme.muted, "dash"))
        self.legend.show_keys(*keys, *self.rows.keys)
        self.row_by_row.setVisible(update is None)
        self.verdict.setVisible(update is not None)
        if update:
            self.verdict.show_keys(Key(self._verdict(run, update[0]), theme.ink, "o", hollow=True))
        self.numbers.show_keys(Key(self._in_numbers(now, after)))

    def _fit_arrows(self, weights: Array, bounds: Array) -> None:
        """Weights may be of any size, so the arrows get a round scale, which seldom changes."""
        filled = float(np.max(weights[:, :, None] / bounds))  # At 1, a tip is on the plot's rim.
        if filled < 1e-100:
            self.zoom = 1.0
        elif not 0.35 < self.zoom * filled < 0.97:
            self.zoom = ladder(0.95 / filled, -1)

    def _verdict(self, run: Run, number: int) -> str:
        task, x = run.setup.task, run.setup.data.x[number : number + 1]
        z, y = run.model.last_layer(x)
        said = task.classes[run.answers.class_numbers(y)[0]]
        actual = task.classes[task.class_numbers[number]]
        row_number, total = number + 1, _short(z[0, 0])
        if said == actual:
            return f"Row {row_number:,}: sum {total} gives {said}, which is right"
        return f"Row {row_number:,}: sum {total} gives {said}, but it is {actual}"

    def _in_numbers(self, now: Model, after: Model) -> str:
        name, sign = ("θ", -1) if self.look.thresholds else ("b", 1)
        weights = [f"({', '.join(map(_short, model.weights(0)[0]))})" for model in (now, after)]
        biases = [_short(sign * model.biases(0)[0]) for model in (now, after)]
        w, b = (" → ".join(dict.fromkeys(texts)) for texts in (weights, biases))
        return f"w = {w}    {name} = {b}"

    def clicked(self, point: QPointF) -> None:
        if (under := self.rows.row_under(self, point, reach=10)) is not None:
            self.session.try_input(self.session.run.setup.task.inputs[under])

    def describe(self, point: QPointF) -> str:
        run, under = self.session.run, self.rows.row_under(self, point, reach=10)
        if self.nearest(point, *self.tips[:1].T) is not None:
            return f"{self._in_numbers(run.model, run.model)}\nThe sum grows fastest this way."
        if under is not None:
            return row_text(run, under)
        z, y = run.model.last_layer(np.array([point.toTuple()]))
        where = f"{figure(point.x())}, {figure(point.y())}"
        return f"At {where}\nthe sum is {figure(z[0, 0])} and the output {figure(y[0, 0])}"


def _short(value: float) -> str:
    """Three digits at most, with no rounding error shown in place of 0."""
    return brief(float(f"{round(value, 12) + 0.0:.3g}"))
