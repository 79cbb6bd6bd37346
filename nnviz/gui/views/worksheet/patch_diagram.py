"""The worksheet's picture of a conv or pool layer: one patch, the kernel, and the map they make."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt

from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.gui.state.session import Selection, Session
from nnviz.gui.toolkit.formatting import cell, figure
from nnviz.gui.toolkit.painter import Painter, cell_at
from nnviz.gui.views.base import Drawing
from nnviz.insight.worksheet.quantities import Quantities
from nnviz.insight.worksheet.update import StepKind, WorksheetStep


class Square(NamedTuple):
    """One channel of a picture, or of a kernel."""

    caption: str
    values: Array  # rows × columns.
    is_known: bool
    outline: QRectF | None  # In cells.
    choices: list[Selection] | None  # What a click on each cell chooses.
    is_gradient: bool = False


class PatchDiagram(Drawing):
    title = "Worksheet patches"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.squares: list[Square] = []

    def show_step(self, maths: Quantities, step: WorksheetStep, chosen: Selection | None) -> bool:
        """It follows the chosen neuron, or the page's first. False if there is no patch to show."""
        sheet, k = maths.sheet, chosen.layer if chosen else max(step.k, 0)
        if sheet.model.kind(k).input_axes != 3:
            return False
        of_weights = step.kind in (StepKind.GRADIENTS, StepKind.NEW_WEIGHTS)
        neuron = chosen.neuron if chosen else 0 if of_weights else sheet.order(k)[0]
        self.squares = _squares(maths, step.kind, k, neuron, chosen.source if chosen else None)
        self.update()
        return True

    def boxes(self) -> list[QRectF]:
        """The two maps side by side, and any kernel below them."""
        gap = self.look.px(26)
        side = max(min((self.width() - gap) / 2, 0.58 * self.height() - gap), 1)
        kernel = max(min(side, self.height() - side - 2.2 * gap), 1) if self.squares[2:] else 0
        left = (self.width() - 2 * side - gap) / 2
        top = (self.height() - side - kernel) / 2
        corners = (left, top, side), (left + side + gap, top, side)
        below = (self.width() - kernel) / 2, top + side + gap, kernel
        boxes = []
        for square, (x, y, room) in zip(self.squares, (*corners, below), strict=False):
            rows, columns = square.values.shape
            pitch = room / max(rows, columns)
            boxes.append(QRectF(x, y, columns * pitch, rows * pitch))
        return boxes

    def paint(self, painter: Painter, run: Run) -> None:
        for square, box in zip(self.squares, self.boxes(), strict=True):
            self._paint_square(painter, square, box)

    def _paint_square(self, painter: Painter, square: Square, box: QRectF) -> None:
        look, theme = self.look, self.look.theme
        values = np.nan_to_num(square.values) if square.is_known else np.zeros(square.values.shape)
        pitch = box.width() / values.shape[1]
        has_numbers = square.is_known and pitch >= look.px(28)
        strongest = 0.6 if has_numbers else 1.0
        signs = theme.for_gradients if square.is_gradient else theme
        colours = signs.signed(strongest * values / (np.abs(values).max() or 1))
        painter.cells(box, colours)
        painter.setFont(look.font(12))
        width = painter.fontMetrics().horizontalAdvance(square.caption) + 2
        left = max(min(box.center().x() - width / 2, self.width() - width), 0)
        above = QRectF(left, box.top() - look.px(20), width, look.px(20))
        painter.stamp(above, square.caption, theme.muted)
        if not square.is_known:
            painter.stamp(box, "?", theme.muted)
        if has_numbers:
            painter.setFont(look.font(11))
            for (y, x), value in np.ndenumerate(values):
                place = QRectF(box.x() + x * pitch, box.y() + y * pitch, pitch, pitch)
                painter.stamp(place, cell(value), theme.ink)
        if outline := square.outline:
            corner = box.topLeft() + outline.topLeft() * pitch
            painter.frame(QRectF(corner, outline.size() * pitch), theme.ink, 2)

    def _under(self, point: QPointF) -> tuple[Square, int, int] | None:
        for square, box in zip(self.squares, self.boxes(), strict=True):
            rows, columns = square.values.shape
            if found := cell_at(box, rows, columns, point):
                return square, *found
        return None

    def describe(self, point: QPointF) -> str:
        if not (found := self._under(point)):
            return ""
        square, y, x = found
        value = figure(square.values[y, x], 6) if square.is_known else "?"
        return f"{square.caption}\nrow {y + 1}, column {x + 1}: {value}"

    def clicked(self, point: QPointF) -> None:
        found, chosen = self._under(point), None
        if found and (choices := found[0].choices):
            chosen = choices[found[1] * found[0].values.shape[1] + found[2]]
        self.session.select(chosen)


def _squares(
    maths: Quantities, kind: StepKind, k: int, neuron: int, source: int | None
) -> list[Square]:
    """What the neuron reads, the map that it is a part of, and any kernel."""
    sheet, model, layer = maths.sheet, maths.sheet.model, maths.sheet.setup.layers[k]
    before, after = model.net.shapes[k : k + 2]
    y, x, own = (int(n) for n in np.unravel_index(neuron, after))
    kernel, sources = model.kernel_shape(k), model.sources(k, neuron)
    stride, channel, chosen = layer.size, own, None
    if kernel:
        stride = layer.stride
        channel = int(np.abs(model.weights(k)[own]).sum(axis=(0, 1)).argmax())
        if source is not None:
            down, across, channel = map(int, np.unravel_index(sources.index(source), kernel))
            chosen = QRectF(across, down, 1, 1)

    # A weight is used at every place, so no one place is marked for it.
    is_everywhere = source is not None or kind in (StepKind.GRADIENTS, StepKind.NEW_WEIGHTS)
    patch = QRectF(x * stride, y * stride, layer.size, layer.size)
    read = np.pad(sheet.a(k - 1).reshape(before)[:, :, channel], layer.padding)
    has_input = k == 0 or maths.knows(StepKind.ACTIVATIONS, k - 1)
    caption = "Input" if before[2] == 1 else f"Input, channel {channel + 1} of {before[2]}"
    squares = [Square(caption, read, has_input, None if is_everywhere else patch, None)]

    word, values, known = "Outputs", sheet.a(k), StepKind.ACTIVATIONS
    if is_everywhere or kind is StepKind.DELTAS:
        word, values, known = "Deltas", sheet.delta(k), StepKind.DELTAS
    elif kind is StepKind.SUMS:
        word, values, known = "Sums" if kernel else "Pooled", sheet.z(k), StepKind.SUMS
    squares.append(
        Square(
            f"{word}, channel {own + 1} of {after[2]}",
            values.reshape(after)[:, :, own],
            maths.knows(known, k),
            None if is_everywhere else QRectF(x, y, 1, 1),
            [Selection(k, j) for j in range(own, len(values), after[2])],
        )
    )
    if kernel:
        word, holder = "Kernel", model
        if kind is StepKind.GRADIENTS and maths.knows(kind, k):
            word, holder = "Gradient", sheet.gradient
        elif kind is StepKind.NEW_WEIGHTS and maths.knows(kind, k):
            word, holder = "New kernel", sheet.updated
        weights = [Selection(k, neuron, i) for i in sources[channel :: before[2]]]
        numbers = holder.weights(k)[own, :, :, channel]
        caption = f"{word} of filter {own + 1}"
        squares.append(Square(caption, numbers, True, chosen, weights, holder is sheet.gradient))
    return squares
