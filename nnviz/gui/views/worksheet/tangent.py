"""A neuron's place on its activation curve, and the tangent there."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF

from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.toolkit.painter import Align, Painter
from nnviz.gui.views.base import Drawing
from nnviz.insight.worksheet.quantities import Quantities
from nnviz.insight.worksheet.update import StepKind


class Tangent(Drawing):
    title = "Activation curve"

    def show_neuron(self, maths: Quantities, k: int, j: int) -> None:
        sheet = maths.sheet
        has_sum = maths.knows(StepKind.SUMS, k)
        self.has_output = maths.knows(StepKind.ACTIVATIONS, k)
        self.z = float(np.nan_to_num(sheet.z(k)[j]).clip(-1e100, 1e100)) if has_sum else None
        self.reach = max(4, 1.3 * abs(self.z or 0))
        self.sums = np.linspace(-self.reach, self.reach, 241)
        self.outputs = np.nan_to_num(sheet.curve(k, j, self.sums))
        self.a = float(sheet.curve(k, j, np.array([self.z or 0.0]))[0])
        self.slope = sheet.tangent(k, j)
        self.caption = [
            f"sum {'?' if self.z is None else figure(self.z)}",
            f"gives {figure(self.a) if self.has_output else '?'}",
            f"slope {figure(self.slope) if self.has_output else '?'}",
        ]
        self.update()

    def _area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(8, 8, -self.look.px(116), -8)

    def _pixels(self, z: Array, a: Array) -> tuple[Array, Array]:
        area, low = self._area(), min(self.outputs.min(), 0)
        high = max(self.outputs.max(), low + 1)
        x = area.center().x() + z / self.reach * area.width() / 2
        return x, area.bottom() - (a - low) / (high - low) * area.height()

    def paint(self, painter: Painter, run: Run) -> None:
        look, theme, area = self.look, self.look.theme, self._area()

        def stroke(z: object, a: object, colour: str, width: float, dashed: bool = False) -> None:
            path = pg.arrayToQPath(*self._pixels(np.array(z, float), np.array(a, float)))
            painter.strokePath(path, look.pen(colour, width, dashed))

        painter.setPen(theme.ink)
        words = QRectF(area.right() + 16, 0, self.width(), self.height())
        painter.drawText(words, Align.AlignVCenter, "\n".join(self.caption))
        painter.setClipRect(area.adjusted(-8, -8, 8, 8))
        stroke([-self.reach, self.reach], [0, 0], theme.faint, 1)
        stroke([0, 0], [min(self.outputs.min(), 0), max(self.outputs.max(), 1)], theme.faint, 1)
        stroke(self.sums, self.outputs, theme.muted, 2)
        if self.z is None:
            return
        stroke([self.z, self.z], [0, self.a], theme.accent, 1, dashed=True)
        if self.has_output:
            along = np.array([-0.45, 0.45]) * self.reach
            stroke(self.z + along, self.a + self.slope * along, theme.accent, 2)
        x, y = self._pixels(np.array(self.z), np.array(self.a if self.has_output else 0.0))
        painter.disc(
            QPointF(float(x), float(y)), look.px(5), theme.accent, look.pen(theme.card, 1.5)
        )

    def describe(self, point: QPointF) -> str:
        at = np.abs(self._pixels(self.sums, self.outputs)[0] - point.x()).argmin()
        return f"A sum of {figure(self.sums[at])} would give {figure(self.outputs[at])}"
