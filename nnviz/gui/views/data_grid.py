"""The data as a grid, to read and to type in."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Slot
from PySide6.QtWidgets import QInputDialog, QMenu

from nnviz.data import task_cells
from nnviz.data.tasks import Task
from nnviz.experiment import edits
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.widgets import Button, Index, Role, TableModel, TableView, column, row
from nnviz.gui.views.base import View


def edit_task(session: Session, text: str, change: Callable[..., Task], **details: Any) -> bool:
    return session.edit(text, lambda run: edits.with_task(run, change(run.entered.task, **details)))


class GridModel(TableModel):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.show_task(session.run.entered.task)

    def show_task(self, task: Task) -> None:
        """If the shape is the same, the cursor stays where it is, for typing on."""
        rows, titles = range(1, task_cells.length(task) + 1), task_cells.header(task)
        is_reshaped = (rows, titles) != (self.row_titles, self.titles)
        if is_reshaped:
            self.beginResetModel()
        self.task, self.row_titles, self.titles = task, rows, titles
        if is_reshaped:
            self.endResetModel()

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def text(self, row: int, column: int) -> str:
        return task_cells.cell(self.task, row, column)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role == Role.FontRole and index.column() >= len(self.task.given_columns):  # An answer.
            return self.session.look.font(14, bold=True)
        return super().data(index, role)

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        change = partial(task_cells.with_cell, row=index.row(), column=index.column(), text=value)
        return value == self.data(index) or edit_task(self.session, "Cell", change)


class DataGrid(View):
    id = "data"
    title = "Data"
    tip = "The rows that the network learns from, with their answers in bold. Type to change them."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.cells = GridModel(session)
        self.table = TableView(self.cells)
        self.table.setTabKeyNavigation(True)
        self.table.horizontalHeader().sectionDoubleClicked.connect(self._rename)
        self.setLayout(column(self.table))

        look, self.menu = self.look, QMenu(self)
        self.add = Button(
            look, "Row", "Add a copy of this row, to type over.", self._add_row, "plus", "flat"
        )
        self.remove = Button(
            look, "Row", "Remove the selected rows.", self._remove_rows, "minus", "flat"
        )
        columns = Button(
            look, "Columns", "Add, remove or rename a column.", None, "chevron-down", "flat"
        )
        columns.setMenu(self.menu)
        additions = {"Add Input": task_cells.with_input, "Add Target": task_cells.with_target}
        for text, change in additions.items():
            self.menu.addAction(text, partial(edit_task, session, text, change))
        self.menu.addAction("Remove This Column", self._remove_column)
        self.menu.addAction("Rename This Column…", lambda: self._rename(self._column()))
        self.tools.setLayout(row(self.add, self.remove, columns))

    def suits(self, setup: Setup) -> bool:
        return setup.task.predicts_rows or bool(setup.task.given_columns)

    def arrange(self, run: Run) -> None:
        self.cells.show_task(run.entered.task)
        self.table.size_cells(self.look.px(80), self.look.px(28))
        self.table.viewport().update()

    def _column(self) -> int:
        return max(self.table.currentIndex().column(), 0)

    def _add_row(self) -> None:
        current = self.table.currentIndex()
        above = current.row() if current.isValid() else self.cells.rowCount() - 1
        if edit_task(self.session, "Add Row", task_cells.with_row, row=above):
            self.table.setCurrentIndex(self.cells.index(above + 1, 0))
            self.table.setFocus()

    def _remove_rows(self) -> None:
        spans = self.table.selectionModel().selection().toList()
        rows = {row for span in spans for row in range(span.top(), span.bottom() + 1)}
        edit_task(self.session, "Remove Rows", task_cells.without_rows, rows=rows)

    def _remove_column(self) -> None:
        edit_task(self.session, "Remove Column", task_cells.without_column, column=self._column())

    @Slot(int)
    def _rename(self, number: int) -> None:
        name, agreed = QInputDialog.getText(self, "Rename", "Name:", text=self.cells.titles[number])
        if agreed:
            edit_task(self.session, "Rename", task_cells.renamed, column=number, name=name)
