"""The main window, which only puts its parts together."""

from functools import partial

from PySide6.QtCore import Qt, Slot
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QWidget

from nnviz.experiment.undo import Work
from nnviz.gui.editors.sidebar import Sidebar
from nnviz.gui.editors.table_preview import TablePreview
from nnviz.gui.exports.export_commands import ExportCommands
from nnviz.gui.files.autosave import Autosave
from nnviz.gui.files.file_commands import FileCommands
from nnviz.gui.panels.stage import Stage
from nnviz.gui.panels.strip import Offer, Strip
from nnviz.gui.panels.transport import Transport
from nnviz.gui.state.comparison import Comparison
from nnviz.gui.state.doctor import Doctor
from nnviz.gui.state.session import Session
from nnviz.gui.teaching.lesson_panel import LessonPanel
from nnviz.gui.teaching.pointer import Pointer
from nnviz.gui.teaching.presenter import Presenter
from nnviz.gui.teaching.spotlight import Spotlight
from nnviz.gui.teaching.teacher import Teacher
from nnviz.gui.toolkit import menus
from nnviz.gui.toolkit.appearance import Appearance
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import column, row, unmarked
from nnviz.gui.window import layout_memory
from nnviz.gui.window.commands import command_table


class Window(QMainWindow):
    def __init__(self, work: Work) -> None:
        super().__init__()
        self.resize(1280, 720)
        self.setAcceptDrops(True)
        self.session = session = Session(self, work)
        self.appearance = Appearance(self, session.look)
        self.file_commands = FileCommands(self, session)
        self.sidebar = Sidebar(session, self.file_commands)
        self.stage = Stage(session, Comparison(session))
        self.stage.comparison.asked.connect(partial(self.stage.reveal, "compare"))
        self.preview = TablePreview(session, self.file_commands)
        self.preview.toggled.connect(self.stage.setHidden)
        self.doctor = Doctor(session)
        self.spotlight = Spotlight(self.doctor, self.stage)
        self.strip = Strip(session, self.doctor, self.file_commands.pictures.offers)
        self.doctor.pretrained_wanted.connect(self.file_commands.pictures.use_pretrained)
        loader = self.file_commands.loader
        self.export_commands = ExportCommands(self, session, self.stage, self.strip, loader)
        self.autosave = Autosave(session, self.strip, loader)
        self.teacher = Teacher(session, self.stage, self.doctor)
        self.lesson = LessonPanel(self.teacher)
        self.pointer = Pointer(self.teacher, self.stage, self.sidebar)
        self.file_commands.lesson_chosen.connect(self.teacher.begin)
        self.presenter = Presenter(self, self.stage, self.sidebar, self.teacher, self.appearance)
        table = command_table(
            self,
            session,
            appearance=self.appearance,
            autosave=self.autosave,
            doctor=self.doctor,
            export_commands=self.export_commands,
            file_commands=self.file_commands,
            lesson=self.lesson,
            presenter=self.presenter,
            preview=self.preview,
            stage=self.stage,
            strip=self.strip,
        )
        self.commands = menus.install(self, table)
        self.transport = Transport(session, self.commands)
        if work.is_example:
            start = self.commands["start_course"]
            self.strip.welcome(Offer("Start the course", start.toolTip(), start.trigger))

        side = column(self.lesson, self.sidebar, self.presenter.side)
        side.setStretch(0, 3)
        side.setStretch(1, 2)
        middle = row(side, self.stage, self.preview)
        layout = column(self.transport, middle, loader, self.strip)
        layout.setContentsMargins(GAP, GAP // 2, GAP, GAP)
        layout.setStretch(1, 1)
        centre = QWidget(focusPolicy=Qt.FocusPolicy.ClickFocus)
        centre.setLayout(layout)
        self.setCentralWidget(centre)
        centre.setFocus()
        layout_memory.restore(self, self.stage)

        session.switched.connect(self._show_state)
        session.start()

    @Slot()
    def _show_state(self) -> None:
        session = self.session
        self.setWindowTitle(session.work.name.replace("[*]", "[*][*]") + "[*]")
        self.setWindowModified(session.unsaved)
        self.commands["play"].setText("&Pause" if session.playing else "&Play")
        self.commands["keep_ignored"].setChecked(session.run.about.keep_ignored)
        self.commands["keep_ignored"].setEnabled(session.run.setup.task.source is not None)
        self.commands["columns"].setEnabled(session.work.reading is not None)
        for name, steps in ("undo", session.steps.past), ("redo", session.steps.future):
            what = unmarked(steps[-1].text) if steps else ""
            self.commands[name].setText(f"&{name.title()} {what}".strip())
            self.commands[name].setEnabled(bool(steps))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        data = event.mimeData()
        is_text = data.hasText() and not data.hasUrls() and event.source() is None
        if is_text or any(url.isLocalFile() for url in data.urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        if paths := [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]:
            self.file_commands.open(paths[0])
        else:
            self.file_commands.open_pasted(event.mimeData().text())

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()  # A fault in asking or saving must leave the work open.
        event.setAccepted(self.file_commands.may_close())
        if event.isAccepted():
            if not self.presenter.is_on:
                layout_memory.save(self, self.stage)
            self.hide()
            self.session.close()
