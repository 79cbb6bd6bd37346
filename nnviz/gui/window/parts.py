"""The parts of the main window. Each is given the others that it needs."""

from functools import partial

from PySide6.QtWidgets import QMainWindow

from nnviz.experiment.undo import Work
from nnviz.gui.editors.sidebar import Sidebar
from nnviz.gui.editors.table_preview import TablePreview
from nnviz.gui.exports.export_commands import ExportCommands
from nnviz.gui.files.autosave import Autosave
from nnviz.gui.files.file_commands import FileCommands
from nnviz.gui.panels.stage import Stage
from nnviz.gui.panels.strip import Strip
from nnviz.gui.state.comparison import Comparison
from nnviz.gui.state.doctor import Doctor
from nnviz.gui.state.session import Session
from nnviz.gui.teaching.lesson_panel import LessonPanel
from nnviz.gui.teaching.pointer import Pointer
from nnviz.gui.teaching.presenter import Presenter
from nnviz.gui.teaching.spotlight import Spotlight
from nnviz.gui.teaching.teacher import Teacher
from nnviz.gui.toolkit.appearance import Appearance


class Parts(QMainWindow):
    def __init__(self, work: Work) -> None:
        super().__init__()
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
        self.presenter = Presenter(
            self, self.stage, self.sidebar, self.preview, self.teacher, self.appearance
        )
