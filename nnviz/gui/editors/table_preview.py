"""How a table was understood, with every guess open to correction."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, get_args

from PySide6.QtCore import QModelIndex, Qt, Signal, Slot
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QMenu, QPlainTextEdit

from nnviz.data.tables.cells import Watcher
from nnviz.data.tables.columns import Type
from nnviz.data.tables.edited import with_edits
from nnviz.data.tables.reading import Reading
from nnviz.data.tables.roles import Kind
from nnviz.data.tables.roles import Role as ColumnRole
from nnviz.data.task_cells import has_same_cells
from nnviz.experiment import edits
from nnviz.experiment.privacy import saving_notes
from nnviz.experiment.undo import Work
from nnviz.gui.files.file_commands import HOW_TO_KEEP, FileCommands, Imported, imported
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.fields import Choice, Entry, Switch
from nnviz.gui.toolkit.theme import GAP, Look
from nnviz.gui.toolkit.widgets import (
    STRETCH,
    Button,
    Card,
    Index,
    Role,
    TableModel,
    TableView,
    column,
    label,
    row,
)
from nnviz.problems import listed

Correction = Callable[[Reading, Any, Watcher], Reading]

QUESTION = "What should it learn?"
ROWS_SHOWN = 200
CHOICES = {"role": get_args(ColumnRole), "type": get_args(Type)}  # The first two rows.
DECIMALS = {None: "guess decimals", ".": "decimal point", ",": "decimal comma"}
DATES = {None: "guess date order", "dmy": "day first", "mdy": "month first", "ymd": "year first"}
ENCODINGS = {
    None: "guess encoding",
    "utf-8": "UTF-8",
    "windows-1252": "Western",
    "windows-1250": "Central Europe",
    "windows-1251": "Cyrillic",
    "windows-1253": "Greek",
    "windows-1254": "Turkish",
    "windows-1255": "Hebrew",
    "windows-1256": "Arabic",
    "gb18030": "Chinese (GB)",
    "big5": "Chinese (Big5)",
    "cp932": "Japanese",
    "cp949": "Korean",
}


def _choice(texts: Mapping[str | None, str]) -> Choice:
    choice = Choice()
    choice.fill(texts)
    return choice


class ReadingModel(TableModel):
    def __init__(self, look: Look) -> None:
        super().__init__()
        self.look = look
        self.reading: Reading | None = None

    def show_reading(self, reading: Reading | None) -> None:
        self.beginResetModel()
        self.reading = reading
        self.titles = [column.name for column in reading.columns] if reading else []
        self.row_titles = (
            [*CHOICES, *(reading.layout.rows[:ROWS_SHOWN] + 1).tolist()] if reading else []
        )
        self.endResetModel()

    def text(self, row: int, column: int) -> str:
        assert self.reading
        if row < len(CHOICES):
            return f"{getattr(self.reading.uses[column], list(CHOICES)[row])} ▾"
        return str(self.reading.layout.cells[row - len(CHOICES), column])

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        assert self.reading
        theme, shown = self.look.theme, self.reading.uses[index.column()]
        line = index.row() - len(CHOICES)
        if role == Role.ForegroundRole:
            used = theme.accent if shown.role == "target" else theme.ink
            unused = theme.muted if line < 0 else theme.faint
            return QColor(unused if shown.role == "ignored" else used)
        if role == Role.BackgroundRole and line < 0:
            return QColor(theme.wash)
        return super().data(index, role)


class TablePreview(Card):
    """Stands in for the views from when a table is read until Play or Done is pressed."""

    toggled = Signal(bool)

    def __init__(self, session: Session, file_commands: FileCommands) -> None:
        super().__init__()
        self.session, self.file_commands = session, file_commands
        self.sample = ReadingModel(session.look)
        self.table, self.menu = TableView(self.sample), QMenu(self)
        self.table.setSelectionMode(TableView.SelectionMode.SingleSelection)
        self.table.clicked.connect(self._offer)
        self.table.activated.connect(self._offer)
        self.notes, self.verdict = QPlainTextEdit(readOnly=True), label(role="quiet")
        self.notes.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.notes.setAccessibleName("Notes")

        self.target, self.kind, self.sheet = Choice(name=QUESTION), Choice(get_args(Kind)), Choice()
        self.decimal, self.dates, self.encoding = map(_choice, (DECIMALS, DATES, ENCODINGS))
        self.choices = self.target, self.kind, self.sheet, self.encoding, self.decimal, self.dates
        self.header, self.uneven = Switch("Has a header"), Switch("Skip uneven rows")
        for field, tip, correct in (
            (self.target, "The column to predict.", lambda r, v, _: r.with_targets(*v)),
            (self.kind, "Classes, numbers, forecasts or new rows.", lambda r, v, _: r.with_kind(v)),
            (self.dates, "Settles which month 1/2/2024 is in.", lambda r, v, _: r.with_dates(v)),
            (self.encoding, "The encoding, if names look garbled.", Reading.with_encoding),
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
        top = row(label(QUESTION, "large"), self.target, self.kind, STRETCH, done)
        options = row(self.sheet, self.encoding, self.decimal, self.dates, STRETCH)
        for line in top, options:  # The choices take the spare room first, up to their widest.
            for field in self.choices:
                line.setStretchFactor(field, 1)
        size = row(self.verdict, STRETCH, self.uneven, self.header)
        self.setLayout(column(top, size, self.table, options, self.notes, margin=GAP * 3 // 2))

        self.shown: Imported | None = None
        self._beside: Work | None = None  # What was open when it was shown.
        self.hide()
        file_commands.table_read.connect(self.show_table)
        session.switched.connect(self._follow)
        session.look.changed.connect(self._fit)

    def show_open_table(self) -> None:
        work = self.session.work
        self.session.pause()
        self.show_table(Imported(work.name, work.reading, work.run) if work.reading else None)

    @Slot(object)
    def show_table(self, table: Imported | None) -> None:
        before, self.shown, self._beside = self.shown, table, self.session.work
        reading = table and table.reading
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
        self._fit()
        self.table.horizontalScrollBar().setValue(across)
        self._show_choices(reading)
        targets = reading.places("target")
        is_same_table = before and before.reading.origin is reading.origin
        if targets and not (
            is_same_table and before and before.reading.places("target") == targets
        ):
            self._show_target(targets[-1])
        notes = table.run.setup.data.notes() if table.run else [table.problem, *reading.notes]
        if table.run and (words := table.run.setup.data.test_words):
            notes.insert(1, f"Test: {words}.")
        notes += saving_notes(table.run, HOW_TO_KEEP) if table.run else []
        self.notes.setPlainText("\n".join(notes) or "Nothing had to be assumed.")
        size = f"{len(reading.layout.rows):,} rows, {len(reading.columns):,} columns"
        self.verdict.setText(
            f"{size}. {'Press Play to learn it.' if table.run else 'Not ready yet.'}"
        )

    @Slot()
    def _fit(self) -> None:
        px = self.session.look.px
        self.table.size_cells(px(92), px(26))
        self.notes.setFixedHeight(px(96))
        for choice in self.choices:
            choice.setMaximumWidth(px(180))

    def _show_target(self, k: int) -> None:
        for layout in (self.parentWidget().layout(), self.layout()):  # type: ignore[union-attr]
            if layout:
                layout.activate()  # So that the table knows how wide it is.
        self.table.doItemsLayout()
        self.table.scrollTo(self.sample.index(0, k))

    def _show_choices(self, reading: Reading) -> None:
        """A choice is offered only where it could change something."""
        names, targets, origin = reading.layout.names, reading.places("target"), reading.origin
        self.target.clear()
        for k, name in enumerate(names):
            self.target.addItem(name, [k])
        if len(targets) != 1:  # Several are chosen in the row of roles.
            self.target.addItem(listed([names[k] for k in targets]) or "no target", targets)
        self.target.setCurrentIndex(targets[0] if len(targets) == 1 else len(names))
        self.sheet.fill({number: sheet.name for number, sheet in enumerate(origin.sheets)})
        is_text = reading.layout.sheet.separator is not None
        has_dates = any(column.holds_dates for column in reading.columns)
        for field, value, is_offered in (
            (self.kind, reading.kind, True),
            (self.sheet, reading.choices.sheet, len(origin.sheets) > 1),
            (self.encoding, reading.choices.encoding, is_text and origin.path is not None),
            (self.decimal, reading.choices.decimal, True),
            (self.dates, reading.choices.dates, has_dates),
            (self.header, reading.layout.has_header, True),
            (self.uneven, reading.skips_uneven, len(reading.layout.uneven) > 0),
        ):
            field.show_value(value)
            field.setVisible(is_offered)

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
        if not (table := self.shown):
            return
        work = self.session.work

        def read(watcher: Watcher) -> Imported:
            reading = table.reading
            if reading is work.reading:
                reading = with_edits(reading, work.run.entered.task)
            return imported(table.name, correct(reading, value, watcher), watcher)

        self.file_commands.loader.start(table.name, read, self._take)

    def _take(self, table: Imported) -> None:
        work = self.session.work
        if table.run and work.reading and work.reading.origin.sha256 == table.reading.origin.sha256:
            run = edits.with_reading(work.run, work.reading.task, table.run)
            self.session.revise(
                "Table Columns", replace(work, run=run, reading=table.reading, edited=True)
            )
            self.show_table(table._replace(run=run))
            is_edited = not has_same_cells(work.run.entered.task, work.reading.task)
            if (is_edited or work.reading.layout.is_edited) and not table.reading.layout.is_edited:
                self.session.problem.emit(
                    "The table was read again, without your edits to its cells. Undo restores them."
                )
        else:
            self.file_commands.take_table(table)
