"""A view's fields for whole numbers."""

from collections.abc import Callable

from PySide6.QtWidgets import QSizePolicy, QWidget

from nnviz.experiment.run import Run
from nnviz.gui.toolkit.fields import Entry, Number
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import label, row
from nnviz.gui.views.base import View
from nnviz.gui.views.options import open_work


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
