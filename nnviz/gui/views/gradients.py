"""Why layers learn at different speeds: the size of their gradients."""

import numpy as np
from PySide6.QtCore import QPointF

from nnviz.experiment.run import Run
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.views.legend import Key
from nnviz.gui.views.plot import LARGEST, Plot, thinned
from nnviz.insight.gradient_sizes import gradient_sizes
from nnviz.insight.samples import spread_over

MOST_LINES = 6


class GradientPlot(Plot):
    id = "gradients"
    title = "Gradients"
    tip = "The size of each layer's gradient. A layer far below the others hardly learns."

    def arrange(self, run: Run) -> None:
        self.start_afresh("epoch", "gradient")
        self.axes["left"].powers = True
        with_weights = [k for k in range(len(run.setup.layers)) if run.model.has_parameters(k)]
        self.layers = spread_over(with_weights, MOST_LINES)
        self.colours = self.look.theme.series_colours(len(self.layers))
        self.lines = [self.curve(colour) for colour in self.colours]

    def draw(self, run: Run) -> None:
        end, past = self.fit_epochs(run), run.past
        starts = thinned(past.epochs, end, self.width() // 8)
        starts = np.unique(starts.clip(1)) if len(past.epochs) > 1 else starts[:0]  # 0 has none.
        if len(starts) < len(past.epochs) / 2:  # The last stretch may be too short to average.
            starts = starts[: max(len(starts) - 1, 1)]
        self.epochs, self.sizes = gradient_sizes(past, starts, self.layers)
        sizes = self.sizes.clip(0, LARGEST)
        powers = np.log10(sizes[sizes > 0]) if (sizes > 0).any() else np.array([-3.0, 0.0])
        # A log axis has no place for 0, so that is drawn along the bottom.
        bottom = np.floor(powers.min() - 0.1) - (0 if sizes.all() else 1)
        self.set_range("y", bottom - 0.1, np.ceil(powers.max() + 0.1))
        for line, heights in zip(self.lines, sizes.T, strict=True):
            heights = np.log10(np.maximum(heights, 10.0**bottom))
            # The first stretch reaches back to the start. A layer that was added begins later.
            heights = np.append(heights[:1], heights)
            known = np.flatnonzero(~np.isnan(heights))
            line.setData(np.append(0, self.epochs)[known], heights[known])
        if not len(sizes):
            self.legend.show_keys(Key("There are no gradients until training starts."))
            return
        keys = (
            Key(f"{k + 1} (zero)" if size == 0 else f"{k + 1}", colour, "line")
            for k, colour, size in zip(self.layers, self.colours, sizes[-1], strict=True)
        )
        self.legend.show_keys(Key("layer"), *keys)

    def describe(self, point: QPointF) -> str:
        if not len(self.epochs):
            return ""
        at = np.abs(self.epochs - point.x()).argmin()
        lines = (
            f"layer {k + 1}: {figure(size)}"
            for k, size in zip(self.layers, self.sizes[at], strict=True)
            if not np.isnan(size)
        )
        return "\n".join([f"Root mean square gradient, near epoch {self.epochs[at]:,.0f}", *lines])

    def clicked(self, point: QPointF) -> None:
        self.session.seek(round(point.x()))
