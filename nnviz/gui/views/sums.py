"""Where each layer's sums fall on its activation."""

import numpy as np
from pyqtgraph.functions import arrayToQPath
from PySide6.QtCore import QPointF, QRectF

from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import brief, figure, ladder, percent
from nnviz.gui.toolkit.painter import CENTRE, LEFT, RIGHT, Painter
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import STRETCH, column
from nnviz.gui.views.base import Drawing
from nnviz.gui.views.legend import Key
from nnviz.gui.views.scales import finite, percentile
from nnviz.insight.samples import sampled, spread_over
from nnviz.insight.sums import BARS, LEAST_REACH, Sums, sums_of

WORK_A_FRAME = 4_000_000  # Rows × weights.
FEWEST_ROWS, MOST_ROWS = 16, 500
CANCELS = "Cross-entropy cancels this layer's slope, so it learns on a flat part too."


def _with_activations(setup: Setup) -> list[int]:
    """A pool layer has none, and an LSTM's are in its gates."""
    return [k for k, layer in enumerate(setup.layers) if layer.has("activation")]


class SumsView(Drawing):
    id = "sums"
    title = "Sums"
    tip = "Where each layer's sums fall on its activation. On a flat part, a neuron hardly learns."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.legend = self.add_legend()
        self.setLayout(column(self.legend, STRETCH))
        self.shown: list[tuple[int, QRectF, Sums]] = []

    def suits(self, setup: Setup) -> bool:
        return bool(_with_activations(setup))

    def arrange(self, run: Run) -> None:
        theme, setup = self.look.theme, run.setup
        fewest = max(FEWEST_ROWS // (setup.net.answered_steps or 1), 1)  # A step is like a row.
        count = min(max(WORK_A_FRAME // setup.cost, fewest), MOST_ROWS)
        self._made_for: object = None
        self.x_rows = setup.data.x[sampled(setup.data.train_rows, count)]
        self.legend.show_keys(
            Key("activation", theme.ink, "line"),
            Key("sums that can learn", theme.accent, "s"),
            Key("on a flat part", theme.faint, "s"),
        )

    def paint(self, painter: Painter, run: Run) -> None:
        if self._made_for != (made_for := (run.state, self.size(), self.legend.height())):
            self._made_for = made_for
            self._find_sums(run)
        for k, box, sums in self.shown:
            self._paint_layer(painter, run.setup.layers[k].activation, k, box, sums)

    def _find_sums(self, run: Run) -> None:
        px, trace = self.look.px, run.model.trace(self.x_rows)
        layers, room = _with_activations(run.setup), max(self.width() // px(104), 2)
        bending = [k for k in layers if run.setup.layers[k].activation != "linear"]
        layers = spread_over(bending if bending and len(layers) > room else layers, room)
        width, top = self.width() / len(layers), self.legend.height() + px(20)
        self.shown = []
        for place, k in enumerate(layers):
            box = QRectF(
                place * width + GAP / 2, top, width - 2 * GAP, self.height() - top - px(18)
            )
            reach = ladder(max(percentile(finite(np.abs(trace.z[k])).ravel(), 98), LEAST_REACH))
            name = run.setup.layers[k].activation
            cancels = k == len(trace.z) - 1 and run.setup.training.loss == "cross_entropy"
            self.shown.append((k, box, sums_of(name, trace.z[k], trace.a[k], reach, cancels)))

    def _paint_layer(self, painter: Painter, name: str, k: int, box: QRectF, sums: Sums) -> None:
        look, theme, reach = self.look, self.look.theme, sums.edges[-1]
        step, unit = box.width() / BARS, box.height() / (sums.steep + sums.flat).max()
        for bar in np.flatnonzero(sums.steep + sums.flat):
            foot = box.bottom()
            for share, colour in (sums.steep[bar], theme.accent), (sums.flat[bar], theme.faint):
                foot -= share * unit
                shape = QRectF(box.left() + bar * step, foot, 0.9 * step, share * unit)
                painter.fillRect(shape, colour)
        painter.line(box.bottomLeft(), box.bottomRight(), theme.line)

        z, a = np.nan_to_num(sums.curve[:: 1 + len(sums.curve) // 400]).T
        x = box.center().x() + z / reach * box.width() / 2
        y = box.bottom() - 2 - (a - a.min()) / (np.ptp(a) or 1.0) * (box.height() - 4)
        painter.setPen(look.pen(theme.ink, 2))
        if name == "softmax":
            painter.drawPoints([QPointF(*point) for point in zip(x, y, strict=True)])
        else:
            painter.drawPath(arrayToQPath(x, y))

        line = look.px(18)
        above = QRectF(box.left(), box.top() - line - 2, box.width() + GAP, line)
        below = QRectF(box.left(), box.bottom(), box.width(), line)
        painter.write(above, f"{k + 1} · {name.replace('_', ' ')}", theme.ink, size=12)
        flat = "slope cancels" if sums.cancels else f"{100 * sums.flat.sum():.0f} % flat"
        painter.write(below, flat, theme.ink, CENTRE, 12)
        widest = flat if sums.cancels else "100 % flat"
        needed = painter.fontMetrics().horizontalAdvance(f"{widest}  {2 * brief(-reach)}")
        if needed < box.width():
            painter.write(below, brief(-reach), theme.muted, LEFT, 12)
            painter.write(below, brief(reach), theme.muted, RIGHT, 12)

    def describe(self, point: QPointF) -> str:
        for k, box, sums in self.shown:
            if box.left() <= point.x() < box.right():
                bar = int((point.x() - box.left()) / box.width() * BARS)
                low, high = (figure(edge) for edge in sums.edges[bar : bar + 2])
                share, rows = percent(sums.steep[bar] + sums.flat[bar]), len(self.x_rows)
                outermost = {
                    0: f"{share} of its sums are below {high}.",
                    BARS - 1: f"{share} of its sums are above {low}.",
                }
                flat = f"{percent(sums.flat.sum())} of them all are where the activation is flat."
                lines = (
                    f"Layer {k + 1}, over {rows:,} training row{'s' * (rows > 1)}",
                    outermost.get(bar, f"{share} of its sums are from {low} to {high}."),
                    CANCELS if sums.cancels else flat,
                )
                return "\n".join(lines)
        return ""
