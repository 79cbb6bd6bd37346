"""One layer's row in the list of layers, with its size and its activation."""

from functools import cache, partial
from typing import Any, get_args

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSize, Qt, Slot
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QLabel, QMenu, QWidget

from nnviz.engine.activations import ACTIVATIONS, Activation, alone
from nnviz.engine.layer import Shape
from nnviz.experiment import reshaping, skips
from nnviz.experiment.settings import Layer
from nnviz.experiment.setup import Setup
from nnviz.gui.editors.form import Form
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.fields import Choice, Entry, Field, field_for
from nnviz.gui.toolkit.menus import add_entry, add_switch, filled_on_opening
from nnviz.gui.toolkit.theme import GAP, Theme
from nnviz.gui.toolkit.widgets import Button, column, row
from nnviz.gui.views.names import bias_word

MAIN_SETTINGS = "neurons", "filters", "activation", "mode"
RARE_SETTINGS = "size", "stride", "padding", "reads", "causal", "positions", "skip", "dropout"


@cache
def picture_of(activation: Activation, theme: Theme) -> QIcon:
    """The function, over its slope as a shaded area."""
    z = np.linspace(-3, 3, 121)
    a = activation.value(z)
    slope = activation.slope(z, a)
    low, high = min(a.min(), slope.min(), 0), max(a.max(), slope.max())
    x = np.linspace(3, 93, len(z))

    def height(values: Any) -> Any:
        return np.interp(values, (low, high), (55, 5))

    picture = QPixmap(96, 60)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        shade = pg.arrayToQPath(np.r_[x[0], x, x[-1]], height(np.r_[0, slope, 0]))
        painter.setPen(QPen(QColor(theme.faint), 3))
        painter.setBrush(QColor(theme.faint))
        painter.drawPath(shade)
        painter.strokePath(pg.arrayToQPath(x, height(a)), QPen(QColor(theme.accent), 5))
    icon = QIcon(picture)
    icon.addPixmap(picture, QIcon.Mode.Selected)
    return icon


def summary_of(layer: Layer, shape: Shape) -> str:
    """Such as "5×5 gives 24×24×8". An ordinary layer has nothing to add to its first line."""
    said = []
    if len(shape) > 2 or (len(shape) == 2 and layer.kind != "norm"):
        gives = f"gives {'×'.join(map(str, shape))}"
        said.append(f"{layer.size}×{layer.size} {gives}" if layer.has("size") else gives)
    if layer.reads == "last":
        said.append("reads the last step")
    if layer.has("causal") and not layer.causal:
        said.append("no mask")
    if layer.has("positions") and not layer.positions:
        said.append("no positions")
    if layer.skip:
        said.append(f"skips {layer.skip} layers" if layer.skip > 1 else "with a skip")
    if layer.dropout:
        said.append(f"dropout {layer.dropout:.2g}")
    return "\n".join(said)


def is_rare_setting(setup: Setup, k: int, name: str) -> bool:
    """Is it among those that layer k's second line opens?"""
    layer = setup.layers[k]
    suits = {
        "dropout": k < len(setup.layers) - 1,
        "skip": layer.skip > 0,
        "reads": has_steps(setup, k),
    }
    return layer.has(name) and suits.get(name, True)


def has_steps(setup: Setup, k: int) -> bool:
    """Could layer k read steps? A recurrent layer hands them on when it is asked to."""
    return len(setup.net.shapes[k]) == 2 or (k > 0 and setup.layers[k - 1].is_recurrent)


def _field_for(name: str) -> Field:
    if name != "activation":
        return field_for(Layer.model_fields[name])
    choice = Choice((activation.name for activation in ACTIVATIONS), "Activation")
    for number, activation in enumerate(ACTIVATIONS):
        choice.setItemData(number, activation.help, Qt.ItemDataRole.ToolTipRole)
    return choice


class HeadsChoice(Choice):
    """It offers only the numbers of heads that can share layer k's channels."""

    def __init__(self, session: Session, k: int) -> None:
        super().__init__(name="Heads", tip=Layer.model_fields["heads"].description or "")
        self.k = k
        self.entered.connect(
            lambda entry: session.edit(
                "Heads", lambda run: reshaping.with_layer(run, k, heads=entry())
            )
        )

    def show_layer(self, setup: Setup) -> None:
        layer, width = setup.layers[self.k], setup.net.shapes[self.k][-1]
        counts = (n for n in range(1, width + 1) if width % n == 0)
        self.fill({n: f"{n} head{'s' * (n > 1)}" for n in counts})
        self.show_value(layer.heads)


class LayerRow(QWidget):
    """It has the fields of the kind that layer k is now.

    Its rarer settings open from a second line, which also says what shape the layer gives.
    """

    def __init__(self, session: Session, k: int) -> None:
        super().__init__()
        self.session, self.k = session, k
        layer = session.run.setup.layers[k]
        self.kind = QLabel(layer.kind, self)
        self.kind.setToolTip(layer.declared.help)
        self.kind.setVisible(not layer.is_dense)
        self.fields = {name: _field_for(name) for name in MAIN_SETTINGS if layer.has(name)}
        for name, field in self.fields.items():
            field.entered.connect(partial(self._set, name))
        self.heads = HeadsChoice(session, k) if layer.has("heads") else None
        tip = "Move, copy or remove this layer, add another kind after it, or set its biases."
        self.more = Button(session.look, "", tip, icon="dots-vertical", role="flat")
        self.menu = filled_on_opening(QMenu(self), self._fill_menu)
        self.more.setMenu(self.menu)
        first_line = row(self.kind, gap=GAP // 2)
        for field in filter(None, (*self.fields.values(), self.heads)):
            first_line.addWidget(field, 5 if isinstance(field, Choice) else 2)
        first_line.addWidget(self.more)
        self.summary: Button | None = None  # These two are made when they are first needed.
        self.details: Form | None = None
        self.lines = column(first_line, gap=0)
        self.setLayout(self.lines)
        session.look.changed.connect(self._restyle)
        self._restyle()

    def show_layer(self, setup: Setup) -> None:
        layer, is_last = setup.layers[self.k], self.k == len(setup.layers) - 1
        for name, field in self.fields.items():
            field.show_value(getattr(layer, name))
        if self.heads:
            self.heads.show_layer(setup)
        if neurons := self.fields.get("neurons"):
            usual = Layer.model_fields["neurons"].description or ""
            neurons.setToolTip("The last layer's size follows the data." if is_last else usual)
            neurons.setEnabled(not is_last)
        if activation := self.fields.get("activation"):
            key = "The line is the function, and the shade its slope."
            activation.setToolTip(f"{layer.function.help}\n{key}")
        self._show_summary(setup)

    def _show_summary(self, setup: Setup) -> None:
        text = summary_of(setup.layers[self.k], setup.net.shapes[self.k + 1])
        if text or self.summary:
            summary = self._summary()
            summary.setText(text or "no dropout")
            summary.setAccessibleName(f"Layer {self.k + 1}: {summary.text()}")
            is_empty = not any(is_rare_setting(setup, self.k, name) for name in RARE_SETTINGS)
            summary.setVisible(bool(text) or (summary.isChecked() and not is_empty))

    def _summary(self) -> Button:
        if self.summary is None:
            tip = "The shape that this layer gives, with its channels last. Click for its settings."
            self.summary = Button(self.session.look, "…", tip, icon="chevron-right", role="flat")
            self.summary.setCheckable(True)
            self.summary.toggled.connect(self._open)
            self.lines.addWidget(self.summary)
        return self.summary

    @Slot(bool)
    def _open(self, is_open: bool) -> None:
        session, k = self.session, self.k
        if self.details:
            self.details.hide()
            self.details.deleteLater()
            self.details = None
        if is_open:
            self.details = Form(
                session,
                Layer,
                RARE_SETTINGS,
                read=lambda run: next(iter(run.setup.layers[k:]), None),
                write=lambda run, **changes: reshaping.with_layer(run, k, **changes),
                applies=lambda run, name: is_rare_setting(run.setup, k, name),
            )
            self.lines.addWidget(self.details)
            self.details.show()
        self._summary().show_icon("chevron-down" if is_open else "chevron-right")
        self._show_summary(session.run.setup)

    def _set(self, name: str, entry: Entry) -> None:
        text = Layer.model_fields[name].title or name
        self.session.edit(text, lambda run: reshaping.with_layer(run, self.k, **{name: entry()}))

    def _fill_menu(self, menu: QMenu) -> None:
        k, layers, edit = self.k, self.session.run.setup.layers, self.session.edit
        before, after = [*range(k)], [*range(k + 1, len(layers))]
        for text, possible, order in (
            ("Move Up", before and after, (*before[:-1], k, *before[-1:], *after)),
            ("Move Down", after[1:], (*before, *after[:1], k, *after[1:])),
            ("Duplicate Layer", after, (*before, k, layers[k], *after)),
            ("Remove Layer", after, (*before, *after)),
        ):
            change = partial(reshaping.arranged, order=order)
            add_entry(menu, text, partial(edit, text, change), possible=bool(possible))
        places = {"After": k + 1} if k else {"Before": 0, "After": 1}
        for word, place in places.items():
            for kind in reshaping.kinds_for(self.session.run.setup, place):
                name = kind.name.upper() if kind.at_step else kind.name.title()  # RNN and LSTM.
                text = f"Add {name} Layer {word}"
                added = (*range(place), Layer.of(kind=kind.name), *range(place, len(layers)))
                change = partial(reshaping.arranged, order=added)
                add_entry(menu, text, partial(edit, text, change), kind.help, place < len(layers))
        menu.addSeparator()
        if skip := layers[k].skip or skips.usual_skip(layers, self.session.run.setup.net.shapes, k):
            switch = partial(self._set, "skip", lambda: 0 if layers[k].skip else skip)
            add_switch(menu, "Skip", switch, layers[k].skip > 0)
        if is_rare_setting(self.session.run.setup, k, "reads"):
            add_entry(menu, "Reads…", lambda: self._summary().setChecked(True))
        if after:
            tip = Layer.model_fields["dropout"].description or ""
            add_entry(menu, "Dropout…", lambda: self._summary().setChecked(True), tip)
        if not layers[k].has("bias"):
            return
        biases = bias_word(self.session.look.thresholds, plural=True).title()
        for bias in get_args(Layer.model_fields["bias"].annotation):
            choose = partial(self._set, "bias", partial(str, bias))
            add_switch(menu, f"{biases} {bias.title()}", choose, layers[k].bias == bias)
        menu.addSeparator()
        frozen = layers[k].frozen
        add_switch(menu, "Frozen", partial(self._set, "frozen", lambda: not frozen), frozen)

    @Slot()
    def _restyle(self) -> None:
        look, activation = self.session.look, self.fields.get("activation")
        if isinstance(activation, Choice):
            width = look.px(32 if self.kind.isHidden() else 17)  # Less, beside the kind's name.
            activation.setIconSize(QSize(width, width * 5 // 8))
            for number in range(len(ACTIVATIONS)):
                activation.setItemIcon(number, picture_of(alone(number), look.theme))
