"""The boxes in which a sequence or a text is typed, or pasted."""

from PySide6.QtCore import Qt, Slot
from PySide6.QtGui import QFocusEvent, QFontMetrics, QKeyEvent
from PySide6.QtWidgets import QPlainTextEdit

from nnviz.data.numbers import UNKNOWN, numbers, written
from nnviz.data.sequences.task import SequenceTask
from nnviz.data.tasks import Task
from nnviz.data.texts.task import TextTask
from nnviz.experiment import edits, files
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.widgets import ENTER

LONGEST_EDITED = 50_000  # Qt would take seconds to lay out a longer paragraph, at every key.
SHOWN_OF_LONGER = 2000
VALUES_A_PARAGRAPH = 500  # Qt lays out only the paragraphs in sight, but each of those whole.


class DataBox(QPlainTextEdit):
    """What is typed is taken on leaving the box. If it has a fault it stays, to be put right."""

    def __init__(self, session: Session, name: str, undo_text: str, lines: int) -> None:
        super().__init__(tabChangesFocus=True)
        self.session, self.undo_text, self.lines = session, undo_text, lines
        self.setObjectName(name.lower())
        self.setAccessibleName(name)
        self.setAcceptDrops(False)
        self._shown: object = None
        session.switched.connect(self._follow)
        session.look.changed.connect(self._follow)

    def show_task(self, task: Task) -> None:
        raise NotImplementedError

    def with_typed(self, run: Run) -> Run:
        raise NotImplementedError

    def ends_typing(self, enter: QKeyEvent) -> bool:
        return True

    @Slot()
    def _follow(self) -> None:
        look = self.session.look
        self.setFixedHeight(self.lines * QFontMetrics(look.font(14)).lineSpacing() + look.px(8) + 6)
        self.show_task(self.session.run.setup.task)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER and self.ends_typing(event):
            self.clearFocus()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason and self.document().isModified():
            self.document().setModified(False)
            self.session.edit(self.undo_text, self.with_typed)


class SequenceBox(DataBox):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Values", "Sequence", lines=2)
        self.setToolTip(
            "The sequence to learn: type or paste numbers, then press Enter. "
            f"Type {UNKNOWN} for a value that is missing."
        )

    def show_task(self, task: Task) -> None:
        self.setVisible(isinstance(task, SequenceTask))
        if isinstance(task, SequenceTask) and task is not self._shown:
            self._shown = task
            texts = [written(value) or UNKNOWN for value in task.values.tolist()]
            most = VALUES_A_PARAGRAPH
            lines = (", ".join(texts[at : at + most]) for at in range(0, len(texts), most))
            self.setPlainText(",\n".join(lines))

    def with_typed(self, run: Run) -> Run:
        typed = edits.with_values(run, numbers(self.toPlainText()), _example_of(run))
        return typed if typed is run or self.session.work.path else _retitled(typed, "My sequence")


class TextBox(DataBox):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Text", "Text", lines=4)

    def show_task(self, task: Task) -> None:
        self.setVisible(task.gives == "tokens")
        if isinstance(task, TextTask) and task.text != self._shown:
            self._shown, is_long = task.text, len(task.text) > LONGEST_EDITED
            self.setPlainText(f"{task.text[:SHOWN_OF_LONGER]}…" if is_long else task.text)
            self.setReadOnly(is_long)
            self.setToolTip(
                "This is the start of the text, which is too long to edit here."
                if is_long
                else "The text to learn: type or paste it, then press Ctrl+Enter."
            )

    def with_typed(self, run: Run) -> Run:
        # Unlike `toPlainText`, this keeps a no-break space as it is.
        text, stock = self.document().toRawText().replace("\u2029", "\n"), _example_of(run)
        typed = edits.with_text(run, text, stock)
        return typed if typed is run or stock is None else _retitled(typed, "My text")

    def ends_typing(self, enter: QKeyEvent) -> bool:
        """Enter alone starts a new line."""
        return bool(enter.modifiers() & Qt.KeyboardModifier.ControlModifier)


def _example_of(run: Run) -> Setup | None:
    """The example whose title and kind of task the run still has."""
    entry = files.example_titled(run.about.title)
    setup = files.example(entry.name).setup if entry else None
    return setup if setup and setup.task.kind == run.setup.task.kind else None


def _retitled(run: Run, title: str) -> Run:
    """An example's notes no longer hold, but the user's own are theirs to change."""
    stock = {entry.notes for group in files.gallery().values() for entry in group}
    notes = "" if run.about.notes in stock else run.about.notes
    return edits.with_about(run, title=title, notes=notes)
