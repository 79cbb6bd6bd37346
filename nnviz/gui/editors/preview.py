"""How a table was understood, with every guess open to correction."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, get_args

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal, Slot
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QMenu, QPlainTextEdit

from nnviz.data.grid import has_same_cells
from nnviz.data.tables import guesses
from nnviz.data.tables.reading import Reading
from nnviz.data.tables.sheets import Watcher
from nnviz.experiment import edits
from nnviz.experiment.undo import Work
from nnviz.gui.editors.fields import Choice, Entry, Switch
from nnviz.gui.files.filing import Filing, Imported, imported
from nnviz.gui.session import Session
from nnviz.gui.theme import GAP, Look
from nnviz.gui.widgets import STRETCH, Button, Card, Index, Role, Table, column, label, row

Correction = Callable[[Reading, Any, Watcher], Reading]

ROWS_SHOWN = 200
CHOICES = {"role": get_args(guesses.Role), "type": get_args(guesses.Type)}  # The first two rows.
DECIMALS = {None: "decimals: as they look", ".": "decimal point", ",": "decimal comma"}


class ReadingModel(QAbstractTableModel):
    def __init__(self, look: Look) -> None:
        super().__init__()
        self.look = look
        self.reading: Reading | None = None

    def show_reading(self, reading: Reading | None) -> None:
        self.beginResetModel()
        self.reading = reading
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(CHOICES) + min(len(self.reading.layout.rows), ROWS_SHOWN) if self.reading else 0

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.reading.columns) if self.reading else 0

    def headerData(self, section: int, side: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role != Role.DisplayRole or not self.reading:
            return None
        if side == Qt.Orientation.Horizontal:
            return self.reading.columns[section].name
        line = section - len(CHOICES)
        return list(CHOICES)[section] if line < 0 else int(self.reading.layout.rows[line]) + 1

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        assert self.reading
        theme, shown = self.look.theme, self.reading.columns[index.column()]
        line = index.row() - len(CHOICES)
        if role == Role.DisplayRole and line < 0:
            return f"{getattr(shown, list(CHOICES)[index.row()])} ▾"
        if role == Role.DisplayRole:
            return self.reading.layout.cell(line, index.column())
        if role == Role.ForegroundRole:
            unused = theme.muted if line < 0 else theme.faint
            return QColor({"input": theme.ink, "target": theme.accent}.get(shown.role, unused))
        if role == Role.BackgroundRole and line < 0:
            return QColor(theme.wash)
        return Qt.AlignmentFlag.AlignCenter if role == Role.TextAlignmentRole else None


class Preview(Card):
    """Stands in for the views from when a table is read until Play or Done is pressed."""

    toggled = Signal(bool)

    def __init__(self, session: Session, filing: Filing) -> None:
        super().__init__()
        self.session, self.filing = session, filing
        self.sample = ReadingModel(session.look)
        self.table, self.menu = Table(self.sample), QMenu(self)
        self.table.setSelectionMode(Table.SelectionMode.SingleSelection)
        self.table.clicked.connect(self._offer)
        self.table.activated.connect(self._offer)
        self.notes, self.verdict = QPlainTextEdit(readOnly=True), label(role="large")
        self.notes.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.notes.setAccessibleName("Notes")

        self.kind, self.sheet, self.decimal = Choice(get_args(guesses.Kind)), Choice(), Choice()
        for mark, text in DECIMALS.items():
            self.decimal.addItem(text, mark)
        self.header, self.uneven = Switch("Has a header"), Switch("Skip uneven rows")
        for field, tip, correct in (
            (self.kind, "What the network is to learn.", lambda r, v, _: r.with_kind(v)),
            (self.sheet, "The sheet, or the way of parting cells.", Reading.with_sheet),
            (self.decimal, "Settles whether 1,234 is over a thousand.", Reading.with_decimal),
            (self.header, "Does the first row name the columns?", Reading.with_header),
            (self.uneven, "Leave out rows with too few cells or too many.",
             lambda r, v, _: r.skipping_uneven(v)),
        ):  # fmt: skip
            field.setToolTip(tip)
            field.entered.connect(partial(self._enter, correct))
        tip = "Go back to the network. Edit > Table Columns returns here."
        done = Button(session.look, "Done", tip, partial(self.show_table, None), role="primary")
        options = row(self.kind, self.sheet, self.decimal, self.header, self.uneven, STRETCH)
        top = row(self.verdict, STRETCH, done)
        self.setLayout(column(top, options, self.table, self.notes, margin=GAP * 3 // 2))

        self.shown: Imported | None = None
        self._beside: Work | None = None  # What was open when it was shown.
        self.hide()
        filing.table_read.connect(self.show_table)
        session.switched.connect(self._follow)

    def show_open_table(self) -> None:
        work = self.session.work
        self.session.pause()
        self.show_table(Imported(work.name, work.reading, work.run) if work.reading else None)

    @Slot(object)
    def show_table(self, table: Imported | None) -> None:
        self.shown, self._beside = table, self.session.work
        reading, px = table and table.reading, self.session.look.px
        across = self.table.horizontalScrollBar().value()
        self.sample.show_reading(reading)
        if table:  # The views go first: side by side, the two would stretch the window.
            self.toggled.emit(True)
            self.show()
        else:
            self.hide()
            self.toggled.emit(False)
        if not (table and reading):
            return
        self.table.size_cells(px(92), px(26))
        self.table.horizontalScrollBar().setValue(across)
        self.sheet.clear()
        for number, sheet in enumerate(reading.sheets):
            self.sheet.addItem(sheet.name, number)
        for field, value in (
            (self.kind, reading.kind),
            (self.sheet, reading.sheet),
            (self.decimal, reading.decimal),
            (self.header, reading.layout.has_header),
            (self.uneven, reading.skips_uneven),
        ):
            field.show_value(value)
            field.setFixedWidth(px(180))
        self.sheet.setVisible(len(reading.sheets) > 1)
        self.uneven.setVisible(len(reading.layout.uneven) > 0)
        notes = table.run.setup.data.notes() if table.run else [table.problem, *reading.notes]
        self.notes.setPlainText("\n".join(notes) or "Nothing had to be assumed.")
        self.notes.setFixedHeight(px(96))
        size = f"{len(reading.layout.rows):,} rows, {len(reading.columns):,} columns"
        self.verdict.setText(
            f"{size}. {'Press Play to learn it.' if table.run else 'Not ready yet.'}"
        )

    @Slot()
    def _follow(self) -> None:
        """Play, Step and other work put the views back; Undo shows the reading from before."""
        work, beside = self.session.work, self._beside
        if not (self.shown and beside):
            return
        if self.session.busy or work.origin is not beside.origin:
            self.show_table(None)
        elif work.reading and work.reading is not beside.reading:
            self.show_table(Imported(work.name, work.reading, work.run))

    @Slot(QModelIndex)
    def _offer(self, index: QModelIndex) -> None:
        if index.row() >= len(CHOICES):
            return
        aspect, k = list(CHOICES)[index.row()], index.column()

        def correct(reading: Reading, choice: Any, _: Watcher) -> Reading:
            return reading.with_column(k, **{aspect: choice})

        self.menu.clear()
        for choice in CHOICES[aspect]:
            self.menu.addAction(choice, partial(self._correct, correct, choice))
        self.menu.popup(
            self.table.viewport().mapToGlobal(self.table.visualRect(index).bottomLeft())
        )

    def _enter(self, correct: Correction, entry: Entry) -> None:
        self._correct(correct, entry())

    def _correct(self, correct: Correction, value: Any) -> None:
        if table := self.shown:
            self.filing.loader.start(
                table.name,
                lambda w: imported(table.name, correct(table.reading, value, w)),
                self._take,
            )

    def _take(self, table: Imported) -> None:
        work = self.session.work
        if table.run and work.reading and work.reading.sheets is table.reading.sheets:
            run = edits.with_reading(work.run, work.reading.task, table.run)
            self.session.revise(
                "Table Columns", replace(work, run=run, reading=table.reading, edited=True)
            )
            self.show_table(table._replace(run=run))
            if not has_same_cells(work.run.setup.task, work.reading.task):
                self.session.problem.emit(
                    "The table was read again, without your edits to its cells. Undo restores them."
                )
        else:
            self.filing.take_table(table)
