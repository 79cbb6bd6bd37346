"""The controls with which a view's options are chosen."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtWidgets import QSizePolicy, QWidget

from nnviz.experiment.run import Run
from nnviz.gui.toolkit.fields import Choice, Entry, Number
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import label, row
from nnviz.gui.views.base import View
from nnviz.gui.views.options import LARGEST, Option, Value, open_work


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


class Counter(QWidget):
    """A named field for an option that is a whole number. If it may be left `blank`, that is 0."""

    def __init__(
        self, view: View, option: Option[int], name: str, tip: str, first: int = 0, blank: str = ""
    ) -> None:
        """`first` is what it shows for a value of 0: rows and neurons are counted from 1."""
        super().__init__()
        self.view, self.option, self.first = view, option, first
        self.least, self.most = 0, LARGEST
        self.field = Number(whole=True, blank=blank or None, least=first)
        self.field.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.field.setAccessibleName(name)
        self.field.setToolTip(tip)
        self.field.entered.connect(self._enter)
        self.setLayout(row(label(name, "quiet"), self.field, gap=GAP // 2))

    def pick(self, usual: int = 0, least: int = 0, most: int = LARGEST, width: int = 58) -> int:
        """Show the option's value, or the usual one if that is below the least, and return it."""
        self.least, self.most = least, most
        chosen = min(self.option.value, most) if self.option.value >= least else usual
        self.field.show_value(None if self.field.blank and not chosen else chosen + self.first)
        self.field.setFixedSize(self.view.look.px(width), self.view.look.px(26))
        return chosen

    def choose(self, value: int) -> None:
        self.option.set(value)

    def _enter(self, entry: Entry) -> None:
        with self.view.session.reporting():
            self.choose(min(max((entry() or 0) - self.first, self.least), self.most))
        self.view.rearrange()  # The field goes back to what is true.


class RowChoice(Counter):
    """The field that chooses the row whose numbers a view shows."""

    def __init__(self, view: View, owner: str = "", in_header: bool = True) -> None:
        option = view.option("row", -1, open_work, owner)
        super().__init__(view, option, "Row", "The row whose numbers are shown.", first=1)
        if in_header:
            view.tools.setLayout(row(self))

    def choose(self, value: int) -> None:
        self.view.session.try_input(None)
        super().choose(value)

    def arrange(self, run: Run, usual: int = 0) -> None:
        count = len(run.setup.data.parts)
        self.row = self.pick(int(usual), most=count - 1, width=76)
        self.setVisible(count > 1)
