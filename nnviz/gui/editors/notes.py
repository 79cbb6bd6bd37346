"""The dialog in which a run's notes are written."""

from functools import partial

from PySide6.QtWidgets import QInputDialog, QPlainTextEdit, QWidget

from nnviz.experiment import edits
from nnviz.gui.state.session import Session


def edit_notes(window: QWidget, session: Session) -> None:
    dialog, before = QInputDialog(window), session.run.about.notes
    dialog.setWindowTitle("Notes")
    dialog.setLabelText("Shown in the strip, and saved with the network:")
    dialog.setOption(dialog.InputDialogOption.UsePlainTextEditForTextInput)
    dialog.setTextValue(before)
    for page in dialog.findChildren(QPlainTextEdit):
        page.setTabChangesFocus(True)
        page.setLineWrapMode(page.LineWrapMode.WidgetWidth)
    dialog.resize(session.look.px(560), session.look.px(240))
    if dialog.exec() and dialog.textValue() != before:
        session.edit("Notes", partial(edits.with_about, notes=dialog.textValue()))
    dialog.deleteLater()
