"""Why layers learn at different speeds: the size of their gradients."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF

from nnviz.experiment.run import Run
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.views.legend import Key
from nnviz.gui.views.plot import LARGEST, Plot
from nnviz.insight.records import gradient_sizes

LOWEST, HIGHEST = -4, 0  # Powers of ten that always show, so that level bars look level.


class GradientPlot(Plot):
    id = "gradients"
    title = "Gradients"
    tip = "The size of each layer's gradient. A layer far below the others hardly learns."

    def arrange(self, run: Run) -> None:
        self.start_afresh("layer", "gradient")
        self.axes["left"].powers = True
        self.axes["bottom"].setGrid(False)
        count = len(run.setup.layers)
        self.layers = np.flatnonzero([run.model.has_parameters(k) for k in range(count)])
        self.set_range("x", 0.4, count + 0.6)
        ticks = [(k, str(k)) for k in range(1, count + 1)][:: 1 + count // 11]
        self.axes["bottom"].setTicks([ticks])
        self.bars = self.add(pg.BarGraphItem(x=self.layers + 1, height=0, width=0.7))
        self.bars.setOpts(pen=(0, 0, 0, 0), brush=self.look.theme.accent)

    def draw(self, run: Run) -> None:
        self.sizes = sizes = gradient_sizes(run)[self.layers].clip(0, LARGEST)
        powers = np.log10(np.where(sizes > 0, sizes, np.nan))  # A gradient of 0 gets no bar.
        bottom = np.floor(np.nanmin([*powers - 0.3, LOWEST]))
        self.set_range("y", bottom, np.ceil(np.nanmax([*powers, HIGHEST])) + 0.1)
        self.bars.setOpts(y0=bottom, height=np.nan_to_num(powers - bottom))
        first, last = self.layers[[0, -1]] + 1
        if np.isnan(sizes).all():
            words = "There are no gradients until training starts."
        elif not sizes.all():
            words = f"No gradient reaches layer {self.layers[sizes == 0][-1] + 1}."
        elif first == last:
            words = f"size {figure(sizes[0])}"
        else:
            words = f"Layer {last} gets {figure(sizes[-1] / sizes[0])} times layer {first}'s."
        self.legend.show_keys(Key(words))

    def describe(self, point: QPointF) -> str:
        at = np.abs(self.layers + 1 - point.x()).argmin()
        return (
            f"Layer {self.layers[at] + 1}: {figure(self.sizes[at])}\n"
            "The root mean square gradient, over the last quarter of the epochs."
        )
