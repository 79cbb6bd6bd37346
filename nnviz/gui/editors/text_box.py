"""The text that a network learns, typed or pasted."""

from PySide6.QtCore import Qt, Slot
from PySide6.QtGui import QFocusEvent, QFontMetrics, QKeyEvent
from PySide6.QtWidgets import QPlainTextEdit

from nnviz.data.texts import TextTask
from nnviz.experiment import edits
from nnviz.experiment.run import Run
from nnviz.gui.editors.gallery import example
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.widgets import ENTER

LONGEST_EDITED = 50_000  # Qt would take seconds to lay out a longer paragraph, at every key.
SHOWN_OF_LONGER = 2000


class TextBox(QPlainTextEdit):
    """Enter starts a new line, so the text is taken on Ctrl+Enter, or on leaving the box."""

    def __init__(self, session: Session) -> None:
        super().__init__(tabChangesFocus=True)
        self.session = session
        self.setObjectName("text")
        self.setAccessibleName("Text")
        self.setAcceptDrops(False)
        self._shown: str | None = None
        session.switched.connect(self._show)
        session.look.changed.connect(self._show)

    @Slot()
    def _show(self) -> None:
        task, look = self.session.run.setup.task, self.session.look
        self.setFixedHeight(4 * QFontMetrics(look.font(14)).lineSpacing() + look.px(8) + 6)
        self.setVisible(task.is_text)
        if isinstance(task, TextTask) and task.text != self._shown:
            self._shown, is_long = task.text, len(task.text) > LONGEST_EDITED
            self.setPlainText(f"{task.text[:SHOWN_OF_LONGER]}…" if is_long else task.text)
            self.setReadOnly(is_long)
            self.setToolTip(
                "This is the start of the text, which is too long to edit here."
                if is_long
                else "The text to learn: type or paste it, then press Ctrl+Enter."
            )

    def _with_text(self, run: Run) -> Run:
        # Unlike `toPlainText`, this keeps a no-break space as it is.
        text, stock = self.document().toRawText().replace("\u2029", "\n"), example("words")
        if run.about.title != stock.about.title:
            return edits.with_text(run, text)
        typed = edits.with_text(run, text, stock.setup)
        notes = "" if run.about.notes == stock.about.notes else run.about.notes
        return run if typed is run else edits.with_about(typed, title="My text", notes=notes)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.clearFocus()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason and self.document().isModified():
            self.document().setModified(False)  # Text with a fault stays, to be put right.
            self.session.edit("Text", self._with_text)
