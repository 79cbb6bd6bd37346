"""Switches for the bugs that can be shown on purpose, and a warning while any is on."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Slot
from PySide6.QtWidgets import QSizePolicy, QWidget

from nnviz.experiment import edits
from nnviz.experiment.settings import MISTAKES, Training
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.fields import Entry, Switch
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import Button, column, label


class Mistakes(QWidget):
    """Its `warning` is for the owner to put where it is always in sight."""

    def __init__(self, session: Session, reveal: Callable[[], object]) -> None:
        super().__init__()
        self.session = session
        self.warning = Button(session.look, "", "", reveal, role="alarm")
        self.warning.setObjectName("mistakes_warning")
        self.warning.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.switches = {name: Switch(title) for name, (title, _) in MISTAKES.items()}
        for name, switch in self.switches.items():
            switch.setObjectName(name)
            switch.setProperty("role", "alarm")
            switch.setToolTip(MISTAKES[name][1])
            switch.entered.connect(partial(self._enter, name))
        heading = label("Mistakes, on purpose", "heading")
        heading.setToolTip(Training.model_fields["mistakes"].description or "")
        self.setLayout(column(heading, *self.switches.values(), gap=GAP // 2))
        session.switched.connect(self._show)

    def _enter(self, name: str, _: Entry) -> None:
        chosen = [other for other, switch in self.switches.items() if switch.isChecked()]
        self.session.edit(MISTAKES[name][0], partial(edits.with_training, mistakes=chosen))

    @Slot()
    def _show(self) -> None:
        on = [name for name in MISTAKES if name in self.session.run.setup.training.mistakes]
        for name, switch in self.switches.items():
            switch.show_value(name in on)
        self.warning.setVisible(bool(on))
        self.warning.setText("1 mistake is on" if len(on) == 1 else f"{len(on)} mistakes are on")
        self.warning.setToolTip("\n".join(MISTAKES[name][1] for name in on))
