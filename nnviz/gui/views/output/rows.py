"""Every row's prediction beside its actual value."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QModelIndex, QSignalBlocker, Qt, Slot

from nnviz.data.split import PARTS
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import brief, figure
from nnviz.gui.toolkit.widgets import TableModel, TableView, column
from nnviz.gui.views.base import View

ASCENDING, DESCENDING = Qt.SortOrder.AscendingOrder, Qt.SortOrder.DescendingOrder


class RowsColumn(NamedTuple):
    title: str
    values: NDArray[Any]  # What it is sorted by.
    text: Callable[[Any], str]


def _named(names: Sequence[object]) -> Callable[[Any], str]:
    return lambda number: "" if np.isnan(number) else str(names[int(number)])


def columns_of(run: Run) -> list[RowsColumn]:
    task = run.setup.task
    columns = [
        RowsColumn("Row", np.arange(len(task.inputs)), lambda row: f"{row + 1:,}"),
        RowsColumn("Set", run.setup.data.parts, _named(PARTS)),
    ]
    if task.gives == "classes":
        said = run.answers.classes
        return [
            *columns,
            RowsColumn("Actual", task.class_numbers, _named(task.classes)),
            RowsColumn("Predicted", said, _named(task.classes)),
            RowsColumn("Right", said == task.class_numbers, _named(["✗", "✓"])),
        ]
    outputs = run.answers.outputs
    for name, actual, predicted in zip(task.output_names, task.targets.T, outputs.T, strict=True):
        of = f" {name}" if task.outputs > 1 else ""
        columns += [
            RowsColumn(f"Actual{of}", actual, brief),
            RowsColumn(f"Predicted{of}", predicted, lambda value: figure(value, 5)),
            RowsColumn("Off by", np.abs(predicted - actual), figure),
        ]
    return columns


class RowsModel(TableModel):
    columns: Sequence[RowsColumn] = ()

    def text(self, row: int, column: int) -> str:
        return self.columns[column].text(self.columns[column].values[self.order[row]])

    def sort(self, column: int, order: Qt.SortOrder = ASCENDING) -> None:
        if 0 <= column < len(self.columns):
            self.beginResetModel()
            rows = np.argsort(self.columns[column].values, kind="stable")
            self.order = rows if order == ASCENDING else rows[::-1]
            self.titles = [own.title for own in self.columns]
            self.row_titles = range(1, len(rows) + 1)
            self.endResetModel()


class RowsTable(View):
    """Rows keep their places while training runs, or they could not be read."""

    id = "predictions"
    title = "Rows"
    tip = "Every row's prediction beside its actual value. Click a heading to sort."
    reads_every_row = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.sort_by = self.option("sort_by", 0)
        self.descending = self.option("descending", False)
        self.results = RowsModel()
        self.table = TableView(self.results)
        self.table.verticalHeader().hide()
        self.table.setSelectionBehavior(TableView.SelectionBehavior.SelectRows)
        header = self.table.horizontalHeader()
        header.sortIndicatorChanged.connect(self._sort)
        self.table.clicked.connect(self._try)
        self.setLayout(column(self.table))

    def suits(self, setup: Setup) -> bool:
        """Not with three columns for every pixel."""
        return setup.task.predicts_rows and not (
            setup.task.is_pictures and setup.task.is_autoencoder
        )

    def arrange(self, run: Run) -> None:
        self.results.columns, header = columns_of(run), self.table.horizontalHeader()
        section = self.sort_by.index(len(self.results.columns))
        order = DESCENDING if self.descending.value else ASCENDING
        self.results.sort(section, order)
        with QSignalBlocker(header):
            header.setSortIndicator(section, order)
        header.setSortIndicatorShown(False)  # Or every title would be given room for the arrow.
        self.table.size_cells(self.look.px(96), self.look.px(24))  # Room for −0.00012345.
        if run.setup.task.gives == "classes":  # These five titles are short, even in a wide font.
            header.setMinimumSectionSize(self.look.px(72))
        header.setSortIndicatorShown(True)

    def draw(self, run: Run) -> None:
        self.results.columns = columns_of(run)
        self.table.viewport().update()

    def _sort(self, section: int, order: Qt.SortOrder) -> None:
        self.sort_by.set(section)
        self.descending.set(order == DESCENDING)

    @Slot(QModelIndex)
    def _try(self, index: QModelIndex) -> None:
        if self.is_current:
            row = self.results.order[index.row()]
            self.session.try_input(self.session.run.setup.task.inputs[row])
