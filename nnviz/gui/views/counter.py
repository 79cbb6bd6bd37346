"""A view's field for choosing a row or a neuron by its number."""

from collections.abc import Callable

from PySide6.QtWidgets import QSizePolicy

from nnviz.gui.toolkit.fields import Entry, Number
from nnviz.gui.views.base import View


def counter(view: View, name: str, tip: str, choose: Callable[[int], None]) -> Number:
    """It counts from 1. What it hands to `choose` counts from 0."""
    field = Number(whole=True, least=1)
    field.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    field.setAccessibleName(name)
    field.setToolTip(tip)

    def enter(entry: Entry) -> None:
        with view.session.reporting():
            choose(max(entry(), 1) - 1)
        view.rearrange()  # The field goes back to what is true.

    field.entered.connect(enter)
    return field
