"""Controls for one setting each, made from the setting's own declaration."""

import typing
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from pydantic.fields import FieldInfo
from PySide6.QtCore import QEvent, Qt, Signal, Slot
from PySide6.QtGui import QKeyEvent, QKeySequence, QWheelEvent
from PySide6.QtWidgets import QAbstractSpinBox, QCheckBox, QComboBox, QSizePolicy

from nnviz.data.numbers import number
from nnviz.gui.toolkit.formatting import ladder
from nnviz.gui.toolkit.widgets import ENTER
from nnviz.problems import InputError

# What a field emits. Typed text is read inside the edit, so its faults are reported as any other.
Entry = Callable[[], Any]


class Choice(QComboBox):
    entered = Signal(object)

    def __init__(self, options: Iterable[str] = (), name: str = "", tip: str = "") -> None:
        super().__init__(maxVisibleItems=16)
        self.setAccessibleName(name)
        self.setToolTip(tip)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        # It takes the width that it is given, however long its options are.
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.fill({option: option.replace("_", " ") for option in options})
        self.activated.connect(self._enter)

    def show_value(self, value: Any) -> None:
        self.setCurrentIndex(self.findData(value))

    def fill(self, texts: Mapping[Any, str]) -> None:
        """These options, each known by a value. It is left alone if it has them already."""
        if [*texts.items()] != [(self.itemData(k), self.itemText(k)) for k in range(self.count())]:
            self.clear()
            for value, text in texts.items():
                self.addItem(text, value)

    @Slot()
    def _enter(self) -> None:
        self.entered.emit(self.currentData)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling past a setting must not change it.


class Switch(QCheckBox):
    entered = Signal(object)

    def __init__(self, text: str = "") -> None:
        super().__init__(text)
        self.clicked.connect(self._enter)

    def show_value(self, value: Any) -> None:
        self.setChecked(bool(value))

    @Slot()
    def _enter(self) -> None:
        self.entered.emit(self.isChecked)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.click() if event.key() in ENTER else super().keyPressEvent(event)


class Number(QAbstractSpinBox):
    """Reads 0.05 and 0,05 alike, and never rounds. Qt's own spin boxes do neither."""

    entered = Signal(object)

    def __init__(self, whole: bool, blank: str | None = None, least: float = 0) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.whole, self.blank, self.least = whole, blank, least
        self._value: float | None = None
        self.lineEdit().setPlaceholderText(blank or "")
        self._is_typed_in = False
        self.lineEdit().textEdited.connect(self._on_typing)
        self.editingFinished.connect(self._enter)

    def show_value(self, value: Any) -> None:
        if not self._is_typed_in:
            self._value = value
            self.lineEdit().setText("" if value is None else f"{value:.15g}")

    @Slot()
    def _on_typing(self) -> None:
        self._is_typed_in = True

    @Slot()
    def _enter(self) -> None:
        if self._is_typed_in:
            self._is_typed_in = False
            self.entered.emit(self._typed)

    def _typed(self) -> float | None:
        text = self.text().strip()
        if self.blank is not None and text in ("", self.blank):
            return None
        value = number(text)
        if self.whole and not value.is_integer():
            raise InputError(f"{text} is not a whole number.")
        return int(value) if self.whole else value

    def stepBy(self, steps: int) -> None:
        self._enter()
        now = self._value or 0
        if self.whole:
            stepped = max(now + steps, self.least)
        elif 0.5 < now < 1:  # Such as a momentum: what matters is its distance from 1.
            stepped = round(1 - ladder(1 - now, -steps), 15)
        elif now > 0:
            stepped = ladder(now, steps - (steps > 0 and ladder(now) > now))
        else:
            stepped = 0.001 if steps > 0 else 0.0
        self.entered.emit(lambda: stepped)

    def stepEnabled(self) -> QAbstractSpinBox.StepEnabledFlag:
        return self.StepEnabledFlag.StepUpEnabled | self.StepEnabledFlag.StepDownEnabled

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def event(self, event: QEvent) -> bool:
        # Space, Undo and Redo belong to the window, even just after a number was typed here.
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            keys = QKeySequence.StandardKey
            if event.key() == Qt.Key.Key_Space or any(map(event.matches, (keys.Undo, keys.Redo))):
                self._enter()
                return False
        return super().event(event)


Field = Choice | Switch | Number


def field_for(info: FieldInfo, blank: str = "none") -> Field:
    """`blank` is what an empty field stands for, where the setting may be None."""
    kinds = typing.get_args(info.annotation) or (info.annotation,)
    field: Field
    if typing.get_origin(info.annotation) is typing.Literal:
        field = Choice(kinds)
    elif bool in kinds:
        field = Switch()
    else:
        least = max((getattr(bound, "ge", 0) for bound in info.metadata), default=0)
        field = Number(int in kinds, blank if type(None) in kinds else None, least)
    field.setToolTip(info.description or "")
    field.setAccessibleName(info.title or "")
    return field
