"""One layer's weights as a table of numbers: a row for each neuron, a column for each source."""

from typing import Any

import numpy as np
from PySide6.QtCore import QModelIndex, QPointF, QRectF, Qt, Slot
from PySide6.QtGui import QColor, QPainter, QResizeEvent
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from nnviz.engine.layer import axis_word
from nnviz.experiment.run import Run
from nnviz.gui.state.session import Selection, Session
from nnviz.gui.toolkit.formatting import cell, figure
from nnviz.gui.toolkit.theme import as_text
from nnviz.gui.toolkit.widgets import Index, Role, TableModel, TableView, column, row
from nnviz.gui.views.base import View
from nnviz.gui.views.controls import Picker
from nnviz.gui.views.legend import Key, Legend, scale_keys
from nnviz.gui.views.names import bias_word, level_names, parameter_name
from nnviz.gui.views.network.weight_editor import HINT, WeightEditor, is_settable, place_of
from nnviz.gui.views.scales import typical_limit

SHADES = 32  # On each side of zero.


class LayerModel(TableModel):
    """The biases are the first column, so that they are in sight however wide the layer is.

    Of a layer whose kind declares no connections, it shows one array as it is.
    """

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.k, self.array = session, 0, ""
        self.run, self.numbers = session.run, np.empty((0, 0))

    def show_layer(self, run: Run, k: int, array: str = "") -> None:
        self.beginResetModel()
        self.k, self.array = k, array
        self.show_run(run)
        if array:
            axes = run.model.kind(k).arrays[array].axes.split()
            self.row_titles, self.titles = (
                [f"{axis_word(axis)} {n + 1}" for n in range(count)]
                for axis, count in zip((axes[0], axes[-1]), self.numbers.shape, strict=True)
            )
            if len(axes) == 1:
                self.titles = [array.replace("_", " ")]
            elif (k, axes[-1], run.setup.task.gives) == (0, "input_channels", "tokens"):
                self.titles = list(run.setup.task.output_names)
        else:
            self._name_connections(run, k)
        self.endResetModel()

    def _name_connections(self, run: Run, k: int) -> None:
        bias, silenced = bias_word(self.session.look.thresholds), run.setup.layers[k].silenced
        sources = run.model.column_names(k, level_names(run.setup, k))
        sources = [name.replace(", channel ", "\nchannel ") for name in sources]  # To fit a cell.
        self.titles = [bias, *sources][: self.numbers.shape[1]]
        names = level_names(run.setup, k + 1)
        if run.model.kernel_shape(k):
            names = [f"filter {n + 1}" for n in range(run.setup.layers[k].filters)]
        if run.model.is_recurrent(k):
            names, _ = run.model.loop_names(k)
        self.row_titles = [
            f"{name} (silenced)" if neuron in silenced else name
            for neuron, name in enumerate(names[: len(self.numbers)])  # A pool layer has no rows.
        ]

    def show_run(self, run: Run) -> None:
        self.run = run
        if self.array:
            numbers = run.model.arrays(self.k)[self.array]
            self.numbers = numbers.reshape(len(numbers), -1)
            return
        weights, biases = run.model.table(self.k)
        self.numbers = np.column_stack(
            [-biases if self.session.look.thresholds else biases, weights]
        )

    def selection(self, index: Index) -> Selection | None:
        if self.array:
            return None
        neuron, column = index.row(), index.column()
        sources = self.run.model.sources(self.k, neuron)
        return Selection(self.k, neuron, sources[column - 1] if column else None)

    def index_of(self, chosen: Selection) -> QModelIndex:
        columns = [None, *self.run.model.sources(self.k, chosen.neuron)]
        return self.index(chosen.neuron % max(len(self.numbers), 1), columns.index(chosen.source))

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        run, value = self.run, self.numbers[index.row(), index.column()]
        chosen = self.selection(index) if index.column() == 0 or role == Role.ToolTipRole else None
        if chosen and not is_settable(run, chosen):
            return {Role.DisplayRole: "–", Role.ToolTipRole: "Switched off"}.get(Role(role))
        if chosen and role == Role.ToolTipRole:
            place, thresholds = place_of(run, chosen), self.session.look.thresholds
            name = parameter_name(run.setup, run.model, place, thresholds)
            return as_text(f"{name}: {figure(value, 6)}\n{HINT}")
        return cell(value) if role == Role.DisplayRole else None


class CellPainter(QStyledItemDelegate):
    """Paints a cell in one call. Qt's own delegate asks the model seven questions for each."""

    def __init__(self, view: "WeightMatrix") -> None:
        super().__init__(view)
        self.view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, box = self.view, option.rect.adjusted(0, 0, -1, -1)
        strength = view.layer.numbers[index.row(), index.column()] / view.limit
        painter.fillRect(box, view.shades[round((min(max(strength, -1), 1) + 1) * SHADES)])
        painter.setFont(view.cell_font)
        painter.setPen(view.look.theme.ink)
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, view.layer.data(index))
        if view.session.selection and view.session.selection == view.layer.selection(index):
            painter.drawRect(box.adjusted(0, 0, -1, -1))


class WeightMatrix(View):
    id = "matrix"
    title = "Matrix"
    tip = "One layer's weights as numbers: a row for each neuron, a column for each of its inputs."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.layer, self.limit = LayerModel(session), 1.0
        self.table = TableView(self.layer)
        self.table.setShowGrid(False)
        self.table.setItemDelegate(CellPainter(self))
        self.table.setSelectionMode(TableView.SelectionMode.NoSelection)
        self.table.selectionModel().currentChanged.connect(self._select)
        self.legend = Legend(self.look)
        tip = "The layer whose weights are shown."
        self.choice = Picker(self.option("layer", 0), "Layer", tip, width=100)
        tip = "Which of the layer's arrays is shown."
        self.arrays = Picker(self.option("array", 0), "Array", tip, width=140)
        self.tools.setLayout(row(self.choice, self.arrays))
        self.setLayout(column(self.legend, self.table, gap=0))
        self._followed: Selection | None = None
        self.weight_editor = WeightEditor(session, self, self.table.viewport(), self.table)

    def arrange(self, run: Run) -> None:
        look, count = self.look, len(run.setup.layers)
        k = self.choice.pick_place([f"Layer {number + 1}" for number in range(count)])
        names = [] if run.model.is_wired(k) else [*run.model.arrays(k)]
        array = self.arrays.pick_place([name.replace("_", " ") for name in names])
        self.layer.show_layer(run, k, names[array] if names else "")
        # The strongest shade stops short of the full colour, so that its number can be read.
        shades = look.theme.signed(np.linspace(-0.65, 0.65, 2 * SHADES + 1))
        self.shades, self.cell_font = [QColor(*shade) for shade in shades.tolist()], look.font(12)
        # Qt would shorten a title of two lines as if it were one long line.
        has_lines, elide = any("\n" in title for title in self.layer.titles), Qt.TextElideMode
        header = self.table.horizontalHeader()
        header.setTextElideMode(elide.ElideNone if has_lines else elide.ElideMiddle)
        self._size_cells()

    def draw(self, run: Run) -> None:
        chosen = self.session.selection
        followed, self._followed = self._followed, chosen
        if chosen and chosen != followed:
            self.choice.option.set(chosen.layer)
            self.table.setCurrentIndex(self.layer.index_of(chosen))
            self.table.scrollTo(self.layer.index_of(chosen))
        self.limit = typical_limit(run.state.parameters)
        self.layer.show_run(run)
        frozen = Key("frozen" if run.setup.layers[self.layer.k].frozen else "")
        name = Key(f"layer {self.layer.k + 1}, from column to row")
        keys = [name, *scale_keys("weight", self.limit)]
        has_weights = run.model.has_parameters(self.layer.k)
        self.legend.show_keys(*(keys if has_weights else [Key("It has no weights.")]), frozen)
        self.table.viewport().update()

    def under(self, point: QPointF) -> Selection | None:
        index = self.table.indexAt(point.toPoint())
        return self.layer.selection(index) if index.isValid() else None

    def spot(self, chosen: Selection) -> QPointF:
        if chosen.layer != self.layer.k:  # Another layer was chosen since.
            self._followed = None
            self.refresh()
        return QRectF(self.table.visualRect(self.layer.index_of(chosen))).center()

    @Slot(QModelIndex)
    def _select(self, index: QModelIndex) -> None:
        chosen = self.layer.selection(index) if self.is_current and index.isValid() else None
        if chosen and chosen != self.session.selection:
            self.session.select(chosen)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._size_cells()

    def _size_cells(self) -> None:
        """As large as fits, but never too small to read: a wide layer scrolls."""
        px, rows = self.look.px, max(len(self.layer.numbers), 1)
        height = min(max((self.height() - px(56)) // rows, px(20)), px(48))
        self.table.size_cells(px(42), height)
        self.table.verticalHeader().setMaximumWidth(px(120))
