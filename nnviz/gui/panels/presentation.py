"""While presenting, one or two views are taken out of their panels and shown large."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from nnviz.gui.panels.holder import Holder
from nnviz.gui.panels.panel import Panel
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.menus import add_entry, filled_on_opening
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import STRETCH, Button, Card, column, row, unmarked
from nnviz.gui.views.base import View


class ViewCard(Card):
    """Holds one view, under a title that is also the menu of the others."""

    def __init__(self, session: Session, close: Callable[[], object]) -> None:
        super().__init__()
        look = session.look
        self.title = Button(look, "View", "Show another view here.", None, "chevron-down", "flat")
        self.title.setLayoutDirection(Qt.LayoutDirection.RightToLeft)  # The arrow after the text.
        self.add = Button(look, "", "Show a second view beside this one.", None, "plus", "flat")
        self.remove = Button(look, "", "Put this view away.", close, "close", "flat")
        self.holder = Holder()
        header = row(self.title, STRETCH, self.holder.tools, self.add, self.remove, gap=GAP // 2)
        header.setStretch(1, 1)
        self.setLayout(column(header, self.holder, gap=0, margin=GAP // 2, grows=self.holder))

    def hold(self, view: View, is_alone: bool) -> None:
        self.title.setText(unmarked(view.title))
        self.title.setAccessibleName(view.title)
        self.add.setVisible(is_alone)
        self.remove.setVisible(not is_alone)
        self.holder.hold(view)


class Presentation(QWidget):
    def __init__(self, session: Session, panels: Sequence[Panel]) -> None:
        super().__init__()
        self.session, self.panels = session, panels
        self.views: list[View] = []
        self.frames = [ViewCard(session, partial(self._put, place, None)) for place in range(2)]
        for place, frame in enumerate(self.frames):
            for button, at in (frame.title, place), (frame.add, 1):
                button.setMenu(filled_on_opening(QMenu(button), partial(self._fill_menu, at)))
        layout = row()
        for frame in self.frames:
            layout.addWidget(frame, 1)
        self.setLayout(layout)

    def show_views(self, views: list[View]) -> None:
        """With none, the panels have all of theirs again."""
        if views == self.views:
            return
        self.views = views
        for place, frame in enumerate(self.frames):
            frame.setVisible(place < len(views))
            if place < len(views):
                frame.hold(views[place], is_alone=len(views) == 1)
            else:
                frame.holder.hold(None)
        for panel in self.panels:
            panel.show_chosen()

    def _fill_menu(self, place: int, menu: QMenu) -> None:
        for panel in self.panels:
            menu.addSeparator()
            for view in panel.offered:
                put = partial(self._put, place, view.id)
                add_entry(menu, unmarked(view.title), put, view.tip, view not in self.views)

    def _put(self, place: int, view_id: str | None) -> None:
        ids = [view.id for view in self.views]
        ids[place : place + 1] = [view_id] if view_id else []
        self.session.set_views(self.session.views.presenting(*ids))
