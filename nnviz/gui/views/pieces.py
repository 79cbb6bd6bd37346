"""The Pieces tab: what each hidden neuron adds to a curve, and the pieces adding up to the fit."""

import numpy as np
from PySide6.QtCore import QPointF

from nnviz.engine.arrays import Array, Integers
from nnviz.experiment.run import Run
from nnviz.gui.state.session import Selection, Session
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.toolkit.widgets import label, row
from nnviz.gui.views.legend import Key
from nnviz.gui.views.names import neuron_name
from nnviz.gui.views.options import open_work
from nnviz.gui.views.plot import Plot
from nnviz.gui.views.scales import finite, steady_bounds
from nnviz.gui.views.sweep import Sweep
from nnviz.insight.pieces import has_pieces, pieces_of
from nnviz.insight.plane import Plane
from nnviz.insight.samples import sampled

POINTS = 140
MOST_DOTS = 400
MOST_DRAWN = 32  # Of more pieces, those that vary most are drawn. All count in the sum.


class PiecesPlot(Plot):
    id = "pieces"
    title = "Pieces"
    tip = "Each hidden neuron's output, times its weight. These pieces add up to the fit."
    suits = staticmethod(has_pieces)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.added = self.option("added", -1, about=open_work)  # Below 0: all of them.
        tip = "Start from the bias, and add the pieces one by one, the largest first."
        self.sweep = Sweep(self.look, "Pieces added", tip, 1, 700, lambda: self.neurons)
        self.sweep.moved.connect(lambda n: self.added.set(int(n) if n < self.neurons else -1))
        self.caption = label(role="quiet")
        self.column.addLayout(row(self.sweep, self.caption))
        self.bounds: Array | None = None

    @property
    def neurons(self) -> int:
        return self.session.run.setup.sizes[-2]

    def show_options(self) -> None:
        self.refresh()

    def arrange(self, run: Run) -> None:
        task, theme = run.setup.task, self.look.theme
        [(low, high)] = Plane.through(run.start.task, (0,)).bounds
        self.inputs = np.linspace(low, high, POINTS)
        self.start_afresh(task.columns[0], task.output_names[0])
        self.set_range("x", low, high)
        rows = sampled(np.flatnonzero(~np.isnan(task.inputs[:, 0])), MOST_DOTS)
        self.targets = task.wanted[rows, 0]
        self.dots(theme.faint, size=6).setData(task.inputs[rows, 0], self.targets)
        self.waiting = self.curve(theme.faint, 1)
        self.signed = self.curve(theme.negative, 1), self.curve(theme.positive, 1)
        self.thick = self.curve(theme.negative, 2.5), self.curve(theme.positive, 2.5)
        self.whole = self.curve(theme.accent, 1, dashed=True)
        self.total = self.curve(theme.accent, 3)
        self.caption.setMinimumWidth(self.look.px(150))

    def draw(self, run: Run) -> None:
        self.pieces = pieces = pieces_of(run, self.inputs[:, None])
        self.count = self.added.index(self.neurons + 1, usual=self.neurons)  # Pieces in the sum.
        count, theme = self.count, self.look.theme
        parts = finite(pieces.parts)
        self.drawn = pieces.order[:MOST_DRAWN]
        total = finite(pieces.added(count))
        heights = np.concatenate([parts[self.drawn].ravel(), total, self.targets])
        self.bounds = steady_bounds(
            self.bounds, heights.min(keepdims=True), heights.max(keepdims=True)
        )
        self.set_range("y", *self.bounds[0])

        thick, is_in = self._thick_neurons(run), np.arange(len(self.drawn)) < count
        lines = np.dstack(np.broadcast_arrays(self.inputs, parts))
        self.waiting.show_lines(lines[self.drawn[~is_in]])
        for is_positive in False, True:
            has_sign = (pieces.weights >= 0) == is_positive
            thin = self.drawn[is_in & has_sign[self.drawn]]
            self.signed[is_positive].show_lines(lines[thin])
            self.thick[is_positive].show_lines(lines[thick[has_sign[thick]]])
        self.total.setData(self.inputs, total)
        activation = run.setup.layers[-1].activation
        is_fit = count == self.neurons and activation == "linear"
        self.whole.setVisible(not is_fit)
        self.whole.setData(self.inputs, self.near_view(pieces.fit))

        self.sweep.show_position(count, self.neurons)
        self.caption.setText(f"bias + {count:,} of {self.neurons:,} pieces")
        keys = [
            Key("sum, which is the fit" if is_fit else "sum", theme.accent, "line"),
            Key("piece with weight +", theme.positive, "line"),
            Key("with weight −", theme.negative, "line"),
        ]
        if not is_fit:
            name = "fit" if activation == "linear" else f"fit, after {activation}"
            keys.insert(1, Key(name, theme.accent, "dash"))
        is_all = self.neurons <= MOST_DRAWN
        last = Key("rows", theme.faint, "o") if is_all else Key(f"the largest {MOST_DRAWN}")
        self.legend.show_keys(*keys, last)

    def _thick_neurons(self, run: Run) -> Integers:
        """The one that was added last, or with all in the sum, the one that is selected."""
        chosen, count = self.session.selection, self.count
        if count < self.neurons:
            return self.pieces.order[:count][-1:]
        is_piece = chosen and chosen.layer == len(run.setup.layers) - 2
        return np.array([chosen.neuron] if chosen and is_piece else [], np.int64)

    def _place_under(self, point: QPointF) -> int:
        return int(np.abs(self.inputs - point.x()).argmin())

    def _neuron_under(self, point: QPointF) -> int | None:
        heights = self.near_view(self.pieces.parts[self.drawn, self._place_under(point)])
        found = self.nearest(point, np.full(len(heights), point.x()), heights, reach=7)
        return None if found is None else int(self.drawn[found])

    def clicked(self, point: QPointF) -> None:
        neuron, layer = self._neuron_under(point), len(self.session.run.setup.layers) - 2
        self.session.select(None if neuron is None else Selection(layer, neuron))

    def describe(self, point: QPointF) -> str:
        setup, pieces, at = self.session.run.setup, self.pieces, self._place_under(point)
        lines = [f"At {setup.task.columns[0]} {figure(self.inputs[at])}"]
        if (j := self._neuron_under(point)) is not None:
            name, weight = neuron_name(setup, len(setup.layers) - 1, j), figure(pieces.weights[j])
            lines.append(f"{name}, with weight {weight}, adds {figure(pieces.parts[j, at])}")
        total = figure(pieces.added(self.count)[at])
        return "\n".join([*lines, f"the bias, {figure(pieces.bias)}, and the pieces make {total}"])
