"""Why layers learn at different speeds: the size of their gradients, and where their sums fall."""

import numpy as np
from pyqtgraph.functions import arrayToQPath
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from nnviz.experiment.run import Run
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import brief, figure, ladder, percent
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import STRETCH, column
from nnviz.gui.views.base import Drawing
from nnviz.gui.views.legend import Key
from nnviz.gui.views.plot import LARGEST, Plot, thinned
from nnviz.gui.views.scales import finite, percentile
from nnviz.insight.flow import BARS, LEAST_REACH, Sums, gradient_sizes, spread_over, sums_of
from nnviz.insight.samples import sample_of

MOST_LINES = 6
WORK_A_FRAME = 4_000_000  # Rows × weights.
MOST_ROWS = 500


class GradientPlot(Plot):
    id = "gradients"
    title = "Gradients"
    tip = "The size of each layer's gradient. A layer far below the others hardly learns."

    def arrange(self, run: Run) -> None:
        self.start_afresh("epoch", "gradient")
        self.axes["left"].powers = True
        self.layers = spread_over(len(run.setup.layers), MOST_LINES)
        self.colours = self.look.theme.series_colours(len(self.layers))
        self.lines = [self.curve(colour) for colour in self.colours]

    def draw(self, run: Run) -> None:
        end, past = self.fit_epochs(run), run.history.until(run.epoch)
        starts = thinned(past.epochs, end, self.width() // 8)
        starts = np.unique(starts.clip(1)) if len(past.epochs) > 1 else starts[:0]  # 0 has none.
        if len(starts) < len(past.epochs) / 2:  # The last stretch may be too short to average.
            starts = starts[: max(len(starts) - 1, 1)]
        self.epochs, self.sizes = gradient_sizes(past, starts, self.layers)
        sizes = self.sizes.clip(0, LARGEST)
        powers = np.log10(sizes[sizes > 0]) if (sizes > 0).any() else np.array([-3.0, 0.0])
        # A log axis has no place for 0, so that is drawn along the bottom.
        bottom = np.floor(powers.min() - 0.1) - (not sizes.all())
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


class SumsView(Drawing):
    id = "sums"
    title = "Sums"
    tip = "Where each layer's sums fall on its activation. On a flat part, a neuron hardly learns."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.legend = self.add_legend()
        self.setLayout(column(self.legend, STRETCH))
        self.shown: list[tuple[int, QRectF, Sums]] = []

    def arrange(self, run: Run) -> None:
        theme, setup = self.look.theme, run.setup
        work = min(WORK_A_FRAME, MOST_ROWS * run.setup.cost)
        self._made_for: object = None
        self.x_rows = setup.data.x[sample_of(setup, work).train_rows]
        self.legend.show_keys(
            Key("activation", theme.ink, "line"),
            Key("sums on a slope", theme.accent, "s"),
            Key("on a flat part", theme.faint, "s"),
        )

    def paint(self, painter: QPainter, run: Run) -> None:
        if self._made_for != (made_for := (run.state, self.size(), self.legend.height())):
            self._made_for = made_for
            self._find_sums(run)
        for k, box, sums in self.shown:
            self._paint_layer(painter, run.setup.layers[k].activation, k, box, sums)

    def _find_sums(self, run: Run) -> None:
        px, trace = self.look.px, run.model.trace(self.x_rows)
        layers = spread_over(len(run.setup.layers), max(self.width() // px(104), 2))
        width, top = self.width() / len(layers), self.legend.height() + px(20)
        self.shown = []
        for place, k in enumerate(layers):
            box = QRectF(
                place * width + GAP / 2, top, width - 2 * GAP, self.height() - top - px(18)
            )
            reach = ladder(max(percentile(finite(np.abs(trace.z[k])).ravel(), 98), LEAST_REACH))
            name = run.setup.layers[k].activation
            self.shown.append((k, box, sums_of(name, trace.z[k], trace.a[k], reach)))

    def _paint_layer(self, painter: QPainter, name: str, k: int, box: QRectF, sums: Sums) -> None:
        look, theme, reach = self.look, self.look.theme, sums.edges[-1]
        step, unit = box.width() / BARS, box.height() / (sums.steep + sums.flat).max()
        for bar in np.flatnonzero(sums.steep + sums.flat):
            foot = box.bottom()
            for share, colour in (sums.steep[bar], theme.accent), (sums.flat[bar], theme.faint):
                foot -= share * unit
                shape = QRectF(box.left() + bar * step, foot, 0.9 * step, share * unit)
                painter.fillRect(shape, QColor(colour))
        painter.setPen(look.pen(theme.line))
        painter.drawLine(box.bottomLeft(), box.bottomRight())

        z, a = np.nan_to_num(sums.curve[:: 1 + len(sums.curve) // 400]).T
        x = box.center().x() + z / reach * box.width() / 2
        y = box.bottom() - 2 - (a - a.min()) / (np.ptp(a) or 1.0) * (box.height() - 4)
        painter.setPen(look.pen(theme.ink, 2))
        if name == "softmax":
            painter.drawPoints([QPointF(*point) for point in zip(x, y, strict=True)])
        else:
            painter.drawPath(arrayToQPath(x, y))

        align, line = Qt.AlignmentFlag, look.px(18)
        above = QRectF(box.left(), box.top() - line - 2, box.width() + GAP, line)
        below = QRectF(box.left(), box.bottom(), box.width(), line)
        painter.setFont(look.font(12))
        painter.drawText(above, align.AlignVCenter, f"{k + 1} · {name.replace('_', ' ')}")
        painter.drawText(below, align.AlignCenter, f"{100 * sums.flat.sum():.0f} % flat")
        painter.setPen(QColor(theme.muted))
        needed = painter.fontMetrics().horizontalAdvance(f"100 % flat  {2 * brief(-reach)}")
        if needed < box.width():
            painter.drawText(below, align.AlignVCenter | align.AlignLeft, brief(-reach))
            painter.drawText(below, align.AlignVCenter | align.AlignRight, brief(reach))

    def describe(self, point: QPointF) -> str:
        for k, box, sums in self.shown:
            if box.left() <= point.x() < box.right():
                bar = int((point.x() - box.left()) / box.width() * BARS)
                low, high = (figure(edge) for edge in sums.edges[bar : bar + 2])
                ends = {0: f"below {high}", BARS - 1: f"above {low}"}
                return (
                    f"Layer {k + 1}, over {len(self.x_rows):,} training rows\n"
                    f"{percent(sums.steep[bar] + sums.flat[bar])} of its sums are "
                    f"{ends.get(bar, f'from {low} to {high}')}\n"
                    f"{percent(sums.flat.sum())} of them all are where the activation is flat"
                )
        return ""
