"""Changing a network by hand: the same mouse and keys in every view that shows its weights."""

from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, QRect, Qt, Slot
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu, QToolTip, QWidget

from nnviz.data.numbers import number, written
from nnviz.experiment import edits, reshaping
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.session import Selection, Session
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.toolkit.menus import add_entry
from nnviz.gui.toolkit.theme import as_text
from nnviz.gui.views.names import parameter_name, shown_signs
from nnviz.gui.views.scales import typical_limit

Event, Key = QEvent.Type, Qt.Key
DRAG_PIXELS = 100  # A drag this long moves a weight from zero to the end of its colour scale.
HINT = "Drag up or down, or click and type. Right-click for more."


class WeightMap(Protocol):
    """Where a view shows each weight. A neuron stands for its bias."""

    def under(self, point: QPointF) -> Selection | None: ...

    def spot(self, chosen: Selection) -> QPointF: ...


class Press(NamedTuple):
    chosen: Selection
    y: float
    setup: Setup  # Of the network that was pressed.


class Drag(NamedTuple):
    chosen: Selection
    y: float
    value: float
    per_pixel: float
    gesture: object


def place_of(run: Run, chosen: Selection) -> int:
    return run.model.place(chosen.layer, chosen.neuron, chosen.source)


def is_settable(run: Run, chosen: Selection) -> bool:
    is_absent = chosen.source is None and run.setup.layers[chosen.layer].bias == "off"
    return chosen.layer >= 0 and run.model.is_wired(chosen.layer) and not is_absent


def beside(run: Run, chosen: Selection, way: int) -> Selection | None:
    """The next or the last one in the matrices' reading order: a bias, then its weights."""
    k, neuron = chosen.layer, chosen.neuron
    sizes = [len(layer.biases) for layer in run.setup.net.connections]  # The rows of each matrix.
    columns = [None, *run.model.sources(k, neuron)]
    column = columns.index(chosen.source) + way
    if not 0 <= column < len(columns):
        neuron = neuron % max(sizes[k], 1) + way  # The cells of a feature map share one row.
        if not 0 <= neuron < sizes[k]:
            k += way
            if not 0 <= k < len(sizes):
                return None
            neuron = 0 if way > 0 else sizes[k] - 1
        columns, column = [None, *run.model.sources(k, neuron)], 0 if way > 0 else -1
    found = Selection(k, neuron, columns[column])
    return found if is_settable(run, found) else beside(run, found, way)


class WeightEditor(QObject):
    """Watches a widget's mouse and keys. A table takes the two on different widgets."""

    def __init__(self, session: Session, where: WeightMap, surface: QWidget, keys: QWidget) -> None:
        super().__init__(surface)
        self.session, self.where, self.surface, self.keys = session, where, surface, keys
        self.field = QLineEdit(surface, alignment=Qt.AlignmentFlag.AlignCenter)
        self.field.hide()
        self.field.setAccessibleName("Weight")
        self.field.setToolTip("Enter sets it, Tab sets it and goes on to the next, Esc leaves it.")
        self.menu = QMenu(surface, toolTipsVisible=True)
        self.drag: Drag | None = None
        self._pressed: Press | None = None
        self._typing: Selection | None = None
        keys.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        for widget in surface, keys, self.field:
            widget.installEventFilter(self)
        session.changed.connect(self._follow)

    @property
    def is_busy(self) -> bool:
        return bool(self.drag or self._typing)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self.field:
            return self._on_field(event)
        if isinstance(event, QMouseEvent) and watched is self.surface:
            return self._on_mouse(event)
        if isinstance(event, QContextMenuEvent):
            return self._offer(event)
        return isinstance(event, QKeyEvent) and event.type() == Event.KeyPress and self._key(event)

    def _sign(self, chosen: Selection) -> float:
        run = self.session.run
        return float(shown_signs(run.model, place_of(run, chosen), self.session.look.thresholds))

    def _value(self, chosen: Selection) -> float:
        run = self.session.run
        return self._sign(chosen) * float(run.state.parameters[place_of(run, chosen)]) + 0.0

    def _name(self, chosen: Selection) -> str:
        run, thresholds = self.session.run, self.session.look.thresholds
        return parameter_name(run.setup, run.model, place_of(run, chosen), thresholds)

    def describe(self, chosen: Selection) -> str:
        """Its name and its value, for a hover."""
        return f"{self._name(chosen)}: {figure(self._value(chosen), 6)}"

    def _set(self, chosen: Selection, value: float, gesture: object = None) -> bool:
        places = np.array([place_of(self.session.run, chosen)])
        values = np.array([self._sign(chosen) * value + 0.0])
        change = partial(edits.with_parameters, places=places, values=values)
        return self.session.edit("Set Weight", change, gesture)

    # Dragging

    def _on_mouse(self, event: QMouseEvent) -> bool:
        run, kind, y = self.session.run, event.type(), event.position().y()
        if kind == Event.MouseMove:
            return self._move(event)
        was_dragging, self._pressed, self.drag = self.drag is not None, None, None
        if kind == Event.MouseButtonRelease or event.button() != Qt.MouseButton.LeftButton:
            return was_dragging
        chosen = self.where.under(event.position()) if self.surface.isVisible() else None
        if not (chosen and is_settable(run, chosen)):
            return False
        if kind == Event.MouseButtonDblClick:
            self.type_in(chosen)
            return True
        self._pressed = Press(chosen, y, run.setup)
        return False

    def _move(self, event: QMouseEvent) -> bool:
        run, y = self.session.run, event.position().y()
        if self._pressed and abs(y - self._pressed.y) >= QApplication.startDragDistance():
            (chosen, start, _), self._pressed = self._pressed, None
            per_pixel = max(typical_limit(run.state.parameters), 1) / DRAG_PIXELS
            self.drag = Drag(chosen, start, self._value(chosen), per_pixel, object())
            self.session.select(chosen)
        if (drag := self.drag) and drag.chosen == self.session.selection:
            value = round(drag.value + (drag.y - y) * drag.per_pixel, 2)
            self.session.hold()
            self._set(drag.chosen, value, drag.gesture)
            text = as_text(f"{self._name(drag.chosen)}: {figure(value)}")
            QToolTip.showText(event.globalPosition().toPoint(), text, self.surface)
        return bool(self.drag or self._pressed)

    # Typing

    def type_in(self, chosen: Selection) -> None:
        self.session.select(chosen)
        self._typing, look = chosen, self.session.look
        box = QRect(0, 0, look.px(92), look.px(26))
        box.moveCenter(self.where.spot(chosen).toPoint())
        box.moveLeft(max(min(box.left(), self.surface.width() - box.width()), 0))
        box.moveTop(max(min(box.top(), self.surface.height() - box.height()), 0))
        self.field.setGeometry(box)
        self.field.setText(written(float(f"{self._value(chosen):.6g}")))
        self.field.selectAll()
        self.field.show()
        self.field.setFocus()

    def _key(self, event: QKeyEvent) -> bool:
        chosen, text = self.session.selection, event.text()
        is_number = bool(text) and text in "0123456789+-−.,"
        if not (is_number or event.key() in (Key.Key_Return, Key.Key_Enter, Key.Key_F2)):
            return False
        run, chosen = self.session.run, chosen or Selection(0, 0)
        if chosen := chosen if is_settable(run, chosen) else beside(run, chosen, 1):
            self.type_in(chosen)
            if is_number:
                self.field.insert(text)
        return True

    def _on_field(self, event: QEvent) -> bool:
        if event.type() == Event.FocusOut:
            self._enter()
            self._close()
        if not (isinstance(event, QKeyEvent) and event.type() == Event.KeyPress):
            return False
        ways = {Key.Key_Tab: 1, Key.Key_Backtab: -1, Key.Key_Return: 0, Key.Key_Enter: 0}
        chosen, way = self._typing, ways.get(Key(event.key()))
        if event.key() == Key.Key_Escape:
            self._close()
        elif way is None or chosen is None:
            return False
        elif not self._enter():
            self.field.selectAll()
        elif way and (following := beside(self.session.run, chosen, way)):
            self._typing = None
            self.type_in(following)
        else:
            self._close()
        return True

    def _enter(self) -> bool:
        """A value that was only looked at keeps all of its digits."""
        if self._typing is None or not self.field.isModified():
            return True
        with self.session.reporting():
            return self._set(self._typing, number(self.field.text()))
        return False

    def _close(self) -> None:
        self._typing = None
        if self.field.hasFocus():
            self.keys.setFocus()
        self.field.hide()

    @Slot()
    def _follow(self) -> None:
        if self._typing and self._typing != self.session.selection:  # Say, another network.
            self._close()
        if self._pressed and not self._pressed.setup.has_shape_of(self.session.run.setup):
            self._pressed = None

    # The menu

    def _offer(self, event: QContextMenuEvent) -> bool:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        point = QPointF(self.surface.mapFromGlobal(event.globalPos()))
        chosen = self.where.under(point) if by_mouse else self.session.selection
        if chosen is None or chosen.layer < 0:
            return False
        run, k = self.session.run, chosen.layer
        layer = run.setup.layers[k]
        silenced = tuple(sorted({*layer.silenced} ^ {chosen.neuron}))

        def add_edit(text: str, tip: str, possible: bool, **changes: Any) -> None:
            change = partial(edits.with_layer, k=k, **changes)
            add_entry(self.menu, text, partial(self.session.edit, text, change), tip, possible)

        self.menu.clear()
        tip, type_in = as_text(self._name(chosen)), partial(self.type_in, chosen)
        add_entry(self.menu, "Type a Value", type_in, tip, is_settable(run, chosen))
        add_edit(
            "Silence Neuron" if chosen.neuron in silenced else "Wake Neuron",
            "A silenced hidden neuron gives 0, so the rest must do without it.",
            layer.has("silenced") and k < len(run.setup.layers) - 1, silenced=silenced,
        )  # fmt: skip
        reason = reshaping.why_it_stays(run.setup, k)
        text = "Delete Filter" if layer.has("filters") else "Delete Neuron"
        delete = partial(reshaping.without_neuron, k=k, neuron=chosen.neuron)
        tip = reason or "The next layer's biases take over its average, and training goes on."
        add_entry(self.menu, text, partial(self.session.edit, text, delete), tip, reason is None)
        add_edit(
            "Unfreeze Layer" if layer.frozen else "Freeze Layer",
            "A frozen layer keeps its weights as they are.", True, frozen=not layer.frozen,
        )  # fmt: skip
        self.menu.popup(event.globalPos())
        return True
