"""The place in the window where one view at a time is shown."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from nnviz.gui.toolkit.widgets import row
from nnviz.gui.views.base import View


def delete_with(owner: QWidget, *parts: QWidget) -> None:
    """For parts that may have no parent. Python must not collect them before Qt deletes them."""

    def delete() -> None:
        for part in filter(isValid, parts):  # One that is presented may have gone already.
            part.deleteLater()

    owner.destroyed.connect(delete)


class Holder(QWidget):
    """A view that nothing holds is not merely hidden, but outside the window.

    At each change of theme or scale Qt styles every widget in a window twice, hidden or not.
    """

    def __init__(self) -> None:
        super().__init__()
        self.tools = QWidget()  # It holds the view's tools, in a header.
        self._rows = {place: row() for place in (self.tools, self)}
        for place, layout in self._rows.items():
            place.setLayout(layout)

    def hold(self, view: View | None) -> None:
        """It may be taken from another holder."""
        held = self.findChild(View, options=Qt.FindChildOption.FindDirectChildrenOnly)
        if view is held:
            return
        moving = [part for each in (held, view) if each for part in (each, each.tools)]
        if any(part.isAncestorOf(self.window().focusWidget() or self) for part in moving):
            self.setFocus()  # Or else a button would get it, and wear a ring from then on.
        for part in (held, held.tools) if held else ():
            part.hide()  # Or else Qt may yet show it, as a window of its own.
            part.setParent(None)
        if view:
            for place, part in (self.tools, view.tools), (self, view):
                self._rows[place].addWidget(part)
                part.show()
