"""Presenting: the whole screen, large type, and only the settings that are being taught."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QMainWindow

from nnviz.gui.editors.sidebar import Sidebar
from nnviz.gui.editors.table_preview import TablePreview
from nnviz.gui.panels.stage import Stage
from nnviz.gui.teaching.taught_settings import TaughtSettings
from nnviz.gui.teaching.teacher import Teacher
from nnviz.gui.toolkit.appearance import Appearance
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import column


class Presenter(QObject):
    def __init__(
        self,
        window: QMainWindow,
        stage: Stage,
        sidebar: Sidebar,
        preview: TablePreview,
        teacher: Teacher,
        appearance: Appearance,
    ) -> None:
        super().__init__(window)
        self.window, self.stage, self.sidebar, self.preview = window, stage, sidebar, preview
        self.session, self.teacher, self.appearance = teacher.session, teacher, appearance
        self.is_on = False
        self._state_before, self._size_before = Qt.WindowState.WindowNoState, window.size()
        self.side = column()  # Where the settings go, once they are first needed.
        self.settings: TaughtSettings | None = None
        for keys in "F11", "Ctrl+Shift+P":  # A Mac keeps F11 for itself, and F5 too without Fn.
            QShortcut(QKeySequence(keys), window, self.toggle)

    def toggle(self) -> None:
        window = self.window
        self.is_on = not self.is_on
        if self.is_on:
            self._state_before, self._size_before = window.windowState(), window.size()
        if self.settings is None:
            self.settings = TaughtSettings(self.teacher, self.stage, self.sidebar)
            self.side.addWidget(self.settings)
        was_hidden = self.stage.isHidden()
        self.stage.hide()  # Or else its views would be drawn again at each step of the way.
        self.sidebar.setHidden(self.is_on)
        # Flattened, since a hidden menu bar would not open its menus for Alt and a letter.
        window.menuBar().setMaximumHeight(0 if self.is_on else window.maximumHeight())
        if (centre := window.centralWidget()) and (layout := centre.layout()):
            # The picture gets what the margins spare.
            top, bottom = (0, 0) if self.is_on else (GAP // 2, GAP)
            layout.setContentsMargins(GAP, top, GAP, bottom)
            layout.setSpacing(GAP // 2 if self.is_on else GAP)
        size = window.screen().size() if self.is_on else self._size_before
        self.appearance.present(self.is_on, size)
        window.setWindowState(Qt.WindowState.WindowFullScreen if self.is_on else self._state_before)
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)  # The others settle first.
        self.stage.setHidden(was_hidden)

    def escape(self) -> None:
        """Back out of one thing: a table's columns, a selection, an enlarged view, or presenting.

        What is out of sight does not count, or the key would seem to have done nothing.
        """
        session, before = self.session, self.window.grab().toImage()

        def looks_the_same() -> bool:
            return self.window.grab().toImage() == before

        if self.preview.shown:
            self.preview.show_table(None)
        elif session.selection or session.probe is not None:
            session.select(None)
            session.try_input(None)
        if self.stage.filling and looks_the_same():
            session.set_views(session.views.filled_by())
        if self.is_on and looks_the_same():
            self.toggle()

    def page(self, forwards: bool) -> None:
        """A clicker's two buttons move through the lesson, or else through the worksheet."""
        teacher, stage = self.teacher, self.stage
        if teacher.lesson:
            teacher.next() if forwards else teacher.back()
        elif not stage.worksheet.isVisible():
            if forwards:
                stage.reveal("worksheet")
        elif not forwards:
            stage.worksheet.previous_step()
        elif not stage.worksheet.page.scroll_on():
            stage.worksheet.next_step()
