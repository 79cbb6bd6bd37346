"""The main window, which only puts its parts together."""

from functools import partial
from importlib.metadata import version

from PySide6.QtCore import Qt, Slot
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QInputDialog, QMainWindow, QPlainTextEdit, QWidget

from nnviz.experiment import edits
from nnviz.experiment.undo import Work
from nnviz.gui import actions, layout_memory
from nnviz.gui.appearance import Appearance
from nnviz.gui.comparison import Comparison
from nnviz.gui.editors.preview import Preview
from nnviz.gui.editors.sidebar import Sidebar
from nnviz.gui.exports.exporting import Exporting
from nnviz.gui.files.autosave import Autosave
from nnviz.gui.files.filing import Filing
from nnviz.gui.session import Session
from nnviz.gui.stage import Stage
from nnviz.gui.strip import Message, Strip
from nnviz.gui.teaching.doctor import Doctor
from nnviz.gui.teaching.lessons import LessonPanel
from nnviz.gui.teaching.presenter import Presenter
from nnviz.gui.teaching.spotlight import Spotlight
from nnviz.gui.teaching.teacher import Teacher
from nnviz.gui.theme import GAP
from nnviz.gui.transport import Transport
from nnviz.gui.widgets import column, row, unmarked


class Window(QMainWindow):
    def __init__(self, work: Work) -> None:
        super().__init__()
        self.resize(1280, 720)
        self.setAcceptDrops(True)
        self.session = session = Session(self, work)
        self.appearance = Appearance(self, session.look)
        self.filing = Filing(self, session)
        self.exporting = Exporting(self)
        self.autosave = Autosave(self)
        self.sidebar = Sidebar(session, self.filing)
        self.stage = Stage(session, Comparison(session))
        self.stage.comparison.asked.connect(partial(self.stage.reveal, "Compare"))
        self.preview = Preview(session, self.filing)
        self.preview.toggled.connect(self.stage.setHidden)
        self.doctor = Doctor(session)
        self.spotlight = Spotlight(self.doctor, self.stage)
        self.strip = Strip(session, self.doctor)
        self.teacher = Teacher(session, self.stage, self.doctor)
        self.lesson = LessonPanel(self.teacher, self.stage, self.sidebar)
        self.filing.lesson_chosen.connect(self.teacher.begin)
        self.presenter = Presenter(self)
        self.commands = actions.install(self)
        self.transport = Transport(session, self.commands)

        side = column(self.lesson, self.sidebar)
        side.setStretch(0, 3)
        side.setStretch(1, 2)
        middle = row(side, self.stage, self.preview)
        layout = column(self.transport, middle, self.filing.loader, self.strip)
        layout.setContentsMargins(GAP, GAP // 2, GAP, GAP)
        layout.setStretch(1, 1)
        centre = QWidget(focusPolicy=Qt.FocusPolicy.ClickFocus)
        centre.setLayout(layout)
        self.setCentralWidget(centre)
        centre.setFocus()
        layout_memory.restore(self, self.stage)

        session.switched.connect(self._show_state)
        session.start()

    def edit_notes(self) -> None:
        dialog, before = QInputDialog(self), self.session.run.about.notes
        dialog.setWindowTitle("Notes")
        dialog.setLabelText("Shown in the strip, and saved with the network:")
        dialog.setOption(dialog.InputDialogOption.UsePlainTextEditForTextInput)
        dialog.setTextValue(before)
        for page in dialog.findChildren(QPlainTextEdit):
            page.setTabChangesFocus(True)
            page.setLineWrapMode(page.LineWrapMode.WidgetWidth)
        dialog.resize(self.session.look.px(560), self.session.look.px(240))
        if dialog.exec() and dialog.textValue() != before:
            self.session.edit("Notes", partial(edits.with_about, notes=dialog.textValue()))
        dialog.deleteLater()

    def show_about(self) -> None:
        text = (
            f"nnviz {version('nnviz')}: watch a neural network learn. Free under the MIT licence."
        )
        self.strip.say(Message(text))

    @Slot()
    def _show_state(self) -> None:
        session = self.session
        self.setWindowTitle(session.work.name.replace("[*]", "[*][*]") + "[*]")
        self.setWindowModified(session.unsaved)
        self.commands["play"].setText("&Pause" if session.playing else "&Play")
        self.commands["columns"].setEnabled(session.work.reading is not None)
        for name, steps in ("undo", session.steps.past), ("redo", session.steps.future):
            what = unmarked(steps[-1].text) if steps else ""
            self.commands[name].setText(f"&{name.title()} {what}".strip())
            self.commands[name].setEnabled(bool(steps))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        self.filing.open(next(u for u in event.mimeData().urls() if u.isLocalFile()).toLocalFile())

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()  # A fault in asking or saving must leave the work open.
        event.setAccepted(self.filing.may_close())
        if event.isAccepted():
            if not self.presenter.is_on:
                layout_memory.save(self, self.stage)
            self.hide()
            self.session.close()
