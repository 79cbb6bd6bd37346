"""A field for trying the network on an input of one's own."""

from PySide6.QtCore import Slot
from PySide6.QtWidgets import QLineEdit

from nnviz.data.tables.new_rows import typed_line, typed_rows
from nnviz.gui.state.session import Session


class ProbeField(QLineEdit):
    def __init__(self, session: Session) -> None:
        super().__init__(placeholderText="Try an input…", clearButtonEnabled=True)
        self.session = session
        self.setAccessibleName("Try an input")
        self.setToolTip(
            "Type a value for each input, with commas or semicolons between, and watch it flow."
        )
        self.returnPressed.connect(self._enter)
        self.textEdited.connect(self._on_edit)
        self._shown: object = None
        self._columns: tuple[str, ...] = ()
        session.changed.connect(self._show)

    @Slot()
    def _enter(self) -> None:
        task = self.session.run.setup.task
        line = self.text().removesuffix(";")
        if len(task.columns) == 1:
            line += ";"  # So 1,5 is one value.
        with self.session.reporting():
            [inputs], notes, *_ = typed_rows(task, [line])
            self.session.try_input(inputs)
            if notes:
                self.session.problem.emit(" ".join(notes))
            self.clearFocus()

    @Slot(str)
    def _on_edit(self, text: str) -> None:
        if not text:
            self.session.try_input(None)

    @Slot()
    def _show(self) -> None:
        probe, columns = self.session.probe, self.session.run.setup.task.columns
        task = self.session.run.setup.task
        if task.is_pictures or not task.predicts_rows:  # Another field takes its place.
            return
        if probe is not self._shown or columns != self._columns:
            self._shown, self._columns = probe, columns
            self.setText("" if probe is None else typed_line(task, probe))
            self.setCursorPosition(0)
