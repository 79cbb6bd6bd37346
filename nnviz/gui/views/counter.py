"""A view's fields for whole numbers."""

from collections.abc import Callable

from PySide6.QtWidgets import QSizePolicy

from nnviz.gui.toolkit.fields import Entry, Number
from nnviz.gui.views.base import View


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
