"""The controls with which a view's options are chosen."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtWidgets import QSizePolicy, QWidget

from nnviz.experiment.run import Run
from nnviz.gui.toolkit.fields import Choice, Entry, Number
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import label, row
from nnviz.gui.views.base import View
from nnviz.gui.views.options import Option, Value, open_work


class Picker(Choice):
    """A drop-down list for an option. It is hidden while there is nothing to choose between."""

    def __init__(self, option: Option[Any], name: str, tip: str = "", width: int = 0) -> None:
        super().__init__(name=name, tip=tip)
        self.option, self._width = option, width
        self.activated.connect(lambda: option.set(self.currentData()))

    def pick(self, texts: Mapping[Value, str], usual: Value) -> Value:
        """Offer these values, and return the one that is chosen, or else the usual one."""
        chosen = self.option.value if self.option.value in texts else usual
        self.fill(texts)
        self.show_value(chosen)
        self.setVisible(len(texts) > 1)
        if self._width:
            self.setFixedWidth(self.option.session.look.px(self._width))
        return chosen

    def pick_place(self, texts: Sequence[str]) -> int:
        """The same, where each is known by its place."""
        return self.pick(dict(enumerate(texts)), self.option.index(len(texts)))


def axis_row(across: Choice, up: Choice) -> QWidget:
    picking = QWidget()
    picking.setLayout(row(label("→", "quiet"), across, label("↑", "quiet"), up, gap=GAP // 2))
    return picking


def counter(view: View, name: str, tip: str, choose: Callable[[int], None]) -> Number:
    """For a row or a neuron. It counts from 1, but what it hands to `choose` counts from 0."""
    return number_field(view, name, tip, lambda number: choose(number - 1), least=1)


def number_field(
    view: View,
    name: str,
    tip: str,
    choose: Callable[[int], None],
    least: int,
    blank: str = "",
) -> Number:
    """If it may be left `blank`, that counts as 0."""
    field = Number(whole=True, blank=blank or None, least=least)
    field.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    field.setAccessibleName(name)
    field.setToolTip(tip)

    def enter(entry: Entry) -> None:
        with view.session.reporting():
            choose(max(entry() or 0, 0 if blank else least))
        view.rearrange()  # The field goes back to what is true.

    field.entered.connect(enter)
    return field


class RowChoice(QWidget):
    """The field that chooses the row whose numbers a view shows."""

    def __init__(self, view: View, owner: str = "", in_header: bool = True) -> None:
        super().__init__()
        self.view, self.option = view, view.option("row", -1, open_work, owner)
        self.field = counter(view, "Row", "The row whose numbers are shown.", self._choose)
        self.setLayout(row(label("Row", "quiet"), self.field, gap=GAP // 2))
        if in_header:
            view.tools.setLayout(row(self))

    def _choose(self, row: int) -> None:
        self.view.session.try_input(None)
        self.option.set(min(row, len(self.view.session.run.setup.data.parts) - 1))

    def arrange(self, run: Run, usual: int = 0) -> None:
        count = len(run.setup.data.parts)
        self.row = self.option.index(count) if self.option.value >= 0 else int(usual)
        self.field.show_value(self.row + 1)
        self.field.setFixedSize(self.view.look.px(76), self.view.look.px(26))
        self.setVisible(count > 1)
