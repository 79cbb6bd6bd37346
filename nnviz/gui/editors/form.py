"""Labelled fields for some of a schema's settings."""

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import Slot
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from nnviz.data.base_task import BaseTask
from nnviz.experiment.run import Run
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.fields import Entry, Field, field_for
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import label
from nnviz.problems import InputError
from nnviz.schema import Schema

BLANKS = {
    "batch_size": "all rows",
    "target_error": "never",
    "schedule_length": "at the stop",
    "clip": "never",
    "patience": "endless",
    "test_fraction": "auto",
    "validation_fraction": "auto",
}


class Form(QWidget):
    """`read` finds the settings in a run, if it has them; `write(run, name=value)` changes one."""

    def __init__(
        self,
        session: Session,
        schema: type[Schema],
        names: Iterable[str],
        read: Callable[[Run], Schema | None],
        write: Callable[..., Run],
        applies: Callable[[Run, str], bool] = lambda run, name: True,
        is_upright: bool = False,  # Is each title above its field, and not beside it?
    ) -> None:
        super().__init__()
        self.session, self.schema = session, schema
        self.read, self.write, self.applies = read, write, applies
        self.titles = {name: schema.model_fields[name].title or name for name in names}
        self.rows: dict[str, tuple[QLabel, Field]] = {}
        self._grid, self._is_upright = QGridLayout(self), is_upright
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(GAP // 2)
        self._grid.setColumnStretch(0 if is_upright else 1, 1)
        session.switched.connect(self.refresh)
        session.look.changed.connect(self.refresh)

    def field(self, name: str) -> Field:
        """It is made when it is first needed, since even a hidden one slows a change of theme."""
        if name not in self.rows:
            line, info = [*self.titles].index(name), self.schema.model_fields[name]
            title, field = label(self.titles[name]), field_for(info, BLANKS.get(name, "none"))
            title.setToolTip(field.toolTip())
            field.setObjectName(name)
            field.entered.connect(partial(self._enter, name))
            self._grid.addWidget(title, 2 * line, 0)
            self._grid.addWidget(field, *((2 * line + 1, 0) if self._is_upright else (2 * line, 1)))
            self.rows[name] = title, field
        return self.rows[name][1]

    def copy_for(self, name: str, is_upright: bool) -> "Form":
        """Another form, for just one of its settings."""
        read, write = self.read, self.write
        return Form(self.session, self.schema, [name], read, write, self.applies, is_upright)

    def applying(self, run: Run) -> list[str]:
        """Those of its settings that this run has."""
        if not isinstance(self.read(run), self.schema):
            return []
        return [name for name in self.titles if self.applies(run, name)]

    def _enter(self, name: str, entry: Entry) -> None:
        title, session = self.titles[name], self.session
        try:
            value = entry()
        except InputError as error:
            session.refuse(f"{title}: {error}")
            return

        def change(run: Run) -> Run:
            try:
                return self.write(run, **{name: value})
            except InputError as error:
                raise InputError(f"{title}: {str(error).removeprefix(f'{name}: ')}") from None

        (session.edit_data if issubclass(self.schema, BaseTask) else session.edit)(title, change)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    @Slot()
    def refresh(self) -> None:
        run = self.session.run
        settings, applying = self.read(run), self.applying(run)
        if self.parent():  # Or else it would open as a window of its own.
            self.setHidden(not isinstance(settings, self.schema))
        for name in applying if self.isVisible() else ():
            self.field(name).raise_()  # Tab follows this order.
        for name, (title, field) in self.rows.items():
            applies = name in applying
            if not self._is_upright:  # A longer title takes what it needs.
                title.setMinimumWidth(self.session.look.px(104))
            title.setVisible(applies)
            field.setVisible(applies)
            if applies:
                field.show_value(getattr(settings, name))
