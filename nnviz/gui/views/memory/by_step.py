"""How much of the gradient gets back to each earlier step."""

import numpy as np
from PySide6.QtCore import QPointF

from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.follower import in_one_go
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.views.legend import Key
from nnviz.gui.views.plot import Plot
from nnviz.insight.samples import spread_over
from nnviz.insight.unrolling import gradient_lengths, recurrent_layers

MOST_LINES = 6
LOWEST, HIGHEST = -3, 1  # Powers of ten that always show, so that a level line looks level.


class GradientByStep(Plot):
    id = "by_step"
    title = "By step"
    tip = "How much gradient gets back to each step. A step that gets none teaches nothing."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.measuring = self.follower(in_one_go(gradient_lengths), 100)

    def suits(self, setup: Setup) -> bool:
        return setup.is_recurrent

    def arrange(self, run: Run) -> None:
        self.start_afresh("step", "× last step's")
        self.axes["left"].powers, self.axes["bottom"].whole = True, True
        self.axes["left"].setWidth(self.look.px(64))
        self.layers, theme = recurrent_layers(run.setup), self.look.theme
        self.curve(theme.faint, 1, dashed=True).setData([0, run.setup.data.shape[0] + 1], [0, 0])
        self.shown = spread_over(range(len(self.layers)), MOST_LINES)
        self.colours = theme.series_colours(len(self.shown))
        self.lines = [self.curve(colour) for colour in self.colours]
        self.lengths = np.empty((0, 0))
        self.measuring.forget()

    @np.errstate(all="ignore")
    def draw(self, run: Run) -> None:
        lengths = self.measuring.keep_up(run)
        if lengths is self.lengths:
            return
        self.lengths, self.shares = lengths, lengths / lengths[:, -1:]
        self.steps = np.arange(lengths.shape[1]) + 1
        self.set_range("x", 0.5, len(self.steps) + 0.5)
        powers = np.log10(self.shares[self.shown])
        known = powers[np.isfinite(powers)]
        low, high = np.floor(known.min(initial=LOWEST)), np.ceil(known.max(initial=HIGHEST))
        self.fit("y", low, high, slack=0.05)
        for line, heights in zip(self.lines, powers, strict=True):
            has_any = ~np.isnan(heights)  # A log axis has no place for 0: it lies along the bottom.
            line.setData(self.steps[has_any], heights[has_any].clip(low, high))
        self.legend.show_keys(*self._keys())

    def _keys(self) -> list[Key]:
        firsts = self.shares[self.shown, 0]
        if np.isnan(firsts).all():
            if self.lengths[:, -1].any():
                return [Key("The gradient is too large to measure.")]
            return [Key("No gradient reaches even the last step.")]
        if len(firsts) == 1:
            text = f"gradient: step 1 gets {figure(firsts[0], 2)} times the last step's"
            return [Key(text, self.colours[0], "line")]
        keys = (
            Key(str(self.layers[n] + 1), colour, "line")
            for n, colour in zip(self.shown, self.colours, strict=True)
        )
        return [Key("gradient in layer"), *keys]

    def describe(self, point: QPointF) -> str:
        step = np.abs(self.steps - point.x()).argmin()
        lines = (
            f"layer {self.layers[n] + 1}: {figure(self.lengths[n, step])}, "
            f"which is {figure(self.shares[n, step])} times the last step's"
            for n in self.shown
        )
        return "\n".join([f"The gradient's length at step {step + 1:,}", *lines])
