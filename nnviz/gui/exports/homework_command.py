"""File > Homework. The sheets are made on another thread, while the strip shows how far it is."""

import threading
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal, Slot
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QSpinBox, QWidget

from nnviz.data.tables.cells import Cancelled
from nnviz.gui.files.dialogs import folder_to_open
from nnviz.gui.panels.strip import Offer, Strip
from nnviz.gui.state.file_thread import FileThread
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.widgets import label
from nnviz.insight.homework import MOST_SHEETS, Homework, check_suits
from nnviz.problems import InputError

USUAL_COUNT = 30


class HomeworkDialog(QDialog):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setWindowTitle("Homework")
        self.count = QSpinBox(minimum=1, maximum=MOST_SHEETS, value=USUAL_COUNT)
        self.count.selectAll()
        self.count.setToolTip("Each sheet has other numbers, so make one for each student.")
        self.seed = QSpinBox(maximum=2**31 - 1)
        self.seed.setToolTip("The same seed gives the same sheets. Another gives a new set.")
        standard = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(standard.Ok | standard.Cancel)
        buttons.button(standard.Ok).setText("Choose a Folder…")
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow(label("Each sheet asks for one update of this network, by hand.", "quiet"))
        form.addRow("&Sheets", self.count)
        form.addRow("S&eed", self.seed)
        form.addRow(buttons)


class HomeworkCommand(QObject):
    _progressed = Signal(int)  # In tens of percent: a click could miss a button that is renewed.

    def __init__(self, window: QWidget, session: Session, strip: Strip) -> None:
        super().__init__(window)
        self.window, self.session, self.strip = window, session, strip
        self._file_thread = FileThread(self, "homework")
        self._cancelled, self._tenths = threading.Event(), -1
        self.busy = False
        self._progressed.connect(self._show_progress)
        session.closing.connect(self._close)

    def ask(self) -> None:
        with self.session.reporting():
            if self.busy:
                raise InputError("Homework is being made. Wait for it to finish.")
            check_suits(self.session.run.setup)
            run, dialog = self.session.run, HomeworkDialog(self.window)
            title = "Choose a Folder for the Homework"
            if dialog.exec() and (folder := folder_to_open(self.window, title)):
                self._start(Homework(run, dialog.count.value(), dialog.seed.value()), folder)
            dialog.deleteLater()

    def _start(self, homework: Homework, folder: Path) -> None:
        from nnviz.export.homework import summary, write_homework  # Here, for a quick launch.
        from nnviz.gui.exports.paper import pdf

        self.busy, self._tenths = True, -1
        self._cancelled.clear()
        self._show_progress(0)
        thresholds = self.session.look.thresholds
        self._file_thread.start(
            partial(write_homework, homework, folder, pdf, thresholds, self._watch),
            partial(self._report, " ".join([summary(folder), *homework.notes()])),
        )

    def _watch(self, share: float) -> None:
        """It runs in the other thread."""
        if self._cancelled.is_set():
            raise Cancelled
        self._progressed.emit(int(10 * share))

    @Slot(int)
    def _show_progress(self, tenths: int) -> None:
        if tenths > self._tenths and not self._cancelled.is_set():
            self._tenths = tenths
            cancel = Offer("Cancel", "Stop, and write nothing.", self._cancelled.set)
            self.strip.say(f"Making the homework: {10 * tenths} %", cancel)

    def _report(self, success: str, writing: Future[None]) -> None:
        self.busy = False
        try:
            writing.result()
        except Cancelled:
            self.strip.say("The homework was cancelled, and nothing was written.")
        except InputError as error:
            self.session.problem.emit(str(error))
        else:
            self.strip.say(success)

    @Slot()
    def _close(self) -> None:
        self._cancelled.set()
        self._file_thread.finish()
