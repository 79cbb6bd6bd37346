"""The main window, which lays out its parts."""

from itertools import pairwise

from PySide6.QtCore import Qt, Slot
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QWidget

from nnviz.experiment.undo import Work
from nnviz.gui.panels.holder import delete_with
from nnviz.gui.panels.strip import Offer
from nnviz.gui.panels.transport import Transport
from nnviz.gui.toolkit import menus
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import column, row, unmarked
from nnviz.gui.window import layout_memory
from nnviz.gui.window.commands import command_table
from nnviz.gui.window.parts import Parts


class Window(Parts):
    def __init__(self, work: Work) -> None:
        super().__init__(work)
        self.resize(1280, 720)
        self.setAcceptDrops(True)
        self.commands = menus.install(self, command_table(self))
        self.transport = Transport(self.session, self.commands)
        if work.is_example:
            start = self.commands["start_course"]
            self.strip.welcome(Offer("Start the course", start.toolTip(), start.trigger))

        side = column(self.lesson, self.sidebar, self.presenter.side)
        side.setStretch(0, 3)
        side.setStretch(1, 2)
        middle = row(side, self.stage)
        # While it is hidden it stays outside, where it does not slow a change of theme.
        self.preview.toggled.connect(
            lambda is_on: middle.addWidget(self.preview) if is_on else self.preview.setParent(None)
        )
        delete_with(self, self.preview)
        layout = column(self.transport, middle, self.file_commands.loader, self.strip, grows=middle)
        layout.setContentsMargins(GAP, GAP // 2, GAP, GAP)
        centre = QWidget(focusPolicy=Qt.FocusPolicy.ClickFocus)
        centre.setLayout(layout)
        self.setCentralWidget(centre)
        centre.setFocus()
        layout_memory.restore(self, self.stage)
        self.appearance.start()

        for signal in self.session.switched, self.session.slow_edit_wanted:
            signal.connect(self._show_state)
        self.session.start()

    @Slot()
    def _show_state(self) -> None:
        session = self.session
        self.setWindowTitle(session.work.name.replace("[*]", "[*][*]") + "[*]")
        self.setWindowModified(session.unsaved)
        self.commands["play"].setText("&Pause" if session.playing else "&Play")
        self.commands["keep_ignored"].setChecked(session.run.about.keep_ignored)
        self.commands["keep_ignored"].setEnabled(session.run.setup.task.source is not None)
        self.commands["columns"].setEnabled(session.work.reading is not None)
        past = [*(step.text for step in session.steps.past), *self.file_commands.loader.edits]
        for name, texts in ("undo", past), ("redo", [step.text for step in session.steps.future]):
            what = unmarked(texts[-1]) if texts else ""
            self.commands[name].setText(f"&{name.title()} {what}".strip())
            self.commands[name].setEnabled(bool(texts))

    def focusNextPrevChild(self, next: bool) -> bool:
        """Tab goes through one part after another. Qt would put last whatever was added last."""
        parts = (part for part in self.findChildren(QWidget) if part.isVisible())
        stops = [part for part in parts if part.window() is self and not part.focusProxy()]
        for pair in pairwise(s for s in stops if s.focusPolicy() != Qt.FocusPolicy.NoFocus):
            self.setTabOrder(*pair)
        return super().focusNextPrevChild(next)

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
