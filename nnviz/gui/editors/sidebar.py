"""The editors, one under another."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Slot
from PySide6.QtWidgets import QScrollArea, QWidget

from nnviz.gui.editors.data import DataEditor
from nnviz.gui.editors.form import Form
from nnviz.gui.editors.layers import LayersEditor
from nnviz.gui.editors.training import TrainingEditor
from nnviz.gui.files.file_commands import FileCommands
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import Card, Disclosure, column, label


class Sidebar(Card):
    def __init__(self, session: Session, file_commands: FileCommands) -> None:
        super().__init__()
        self.look = session.look
        self.data = DataEditor(session, file_commands)
        self.layers = LayersEditor(session)
        self.training = TrainingEditor(session)
        sections = (
            column(label(title, "heading"), editor, gap=GAP // 2)
            for title, editor in (
                ("Data", self.data),
                ("Layers", self.layers),
                ("Training", self.training),
            )
        )
        sheet = QWidget()
        sheet.setProperty("role", "sheet")
        layout = column(*sections, margin=GAP)
        layout.addStretch(1)  # With no factor, it would share its room with a box of values.
        sheet.setLayout(layout)
        self.scroller = QScrollArea(widgetResizable=True)
        self.scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.scroller.setWidget(sheet)
        self.scroller.viewport().setAutoFillBackground(False)
        mistakes = self.training.mistakes
        self.training.revealed.connect(lambda: self.scroller.ensureWidgetVisible(mistakes))
        self.setLayout(column(self.scroller, mistakes.warning, gap=GAP // 2, margin=GAP // 2))
        self.look.changed.connect(self._restyle)
        self._restyle()

    def reveal(self, setting: str) -> QWidget | None:
        """Bring a setting's control into sight, if there is one of that name."""
        if setting == "layers":
            choices = (row.fields.get("activation") for row in self.layers.rows)
            field: QWidget | None = next(filter(None, choices), None)
        elif setting == "dropout":
            field = next((row.summary for row in self.layers.rows if row.summary), None)
            field = field or self.layers.rows[0].more
        elif forms := [f for f in self.findChildren(Form) if setting in f.applying(f.session.run)]:
            field = forms[0].field(setting)
        else:
            field = next((f for f in self.findChildren(QWidget, setting) if not f.isHidden()), None)
        if field:
            for more in self.findChildren(Disclosure):
                if more.isAncestorOf(field):
                    more.button.setChecked(True)
            # Once the layout has made room for it.
            QTimer.singleShot(50, self, partial(self.scroller.ensureWidgetVisible, field, 0, 32))
        return field

    @Slot()
    def _restyle(self) -> None:
        self.setFixedWidth(self.look.px(272))
