"""Presenting: the whole screen, large type, and no editors."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QKeySequence, QShortcut

if TYPE_CHECKING:
    from nnviz.gui.window.main_window import Window


class Presenter(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.window, self.is_on = window, False
        self._state_before = Qt.WindowState.WindowNoState
        window.teacher.entered.connect(self._scale)
        QShortcut(QKeySequence("F11"), window, self.toggle)

    def toggle(self) -> None:
        window = self.window
        self.is_on = not self.is_on
        if self.is_on:
            self._state_before = window.windowState()
        window.sidebar.setHidden(self.is_on)
        # Flattened, since a hidden menu bar would not open its menus for Alt and a letter.
        window.menuBar().setMaximumHeight(0 if self.is_on else window.maximumHeight())
        self._scale()
        window.teacher.changed.emit()
        window.setWindowState(Qt.WindowState.WindowFullScreen if self.is_on else self._state_before)

    def escape(self) -> None:
        """Back out of one thing: a selection, an enlarged view, or presenting."""
        session, stage = self.window.session, self.window.stage
        if session.selection or session.probe is not None:
            session.select(None)
            session.try_input(None)
        elif stage.expanded:
            stage.toggle_expanded(None)
        elif self.is_on:
            self.toggle()

    def page(self, forwards: bool) -> None:
        """A clicker's two buttons move through the lesson, or else through the worksheet."""
        teacher, stage = self.window.teacher, self.window.stage
        if teacher.lesson:
            teacher.next() if forwards else teacher.back()
        elif not stage.worksheet.isVisible():
            if forwards:
                stage.reveal("Worksheet")
        elif not forwards:
            stage.worksheet.previous_step()
        elif not stage.worksheet.page.scroll_on():
            stage.worksheet.next_step()

    def _scale(self) -> None:
        """As large as still lets the views, and any lesson beside them, fit on the screen."""
        screen, scale = self.window.screen().size(), None
        if self.is_on:
            width = 1280 if self.window.teacher.lesson else 1020
            scale = int(20 * min(screen.width() / width, screen.height() / 600)) / 20
        self.window.appearance.enlarge(scale)
