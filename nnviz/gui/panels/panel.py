"""A titled card that shows one of several views."""

from PySide6.QtCore import QEvent, QObject, QSize, Qt, Slot
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QButtonGroup, QSizePolicy, QWidget

from nnviz.gui.panels.holder import Holder, delete_with
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.theme import GAP, Look
from nnviz.gui.toolkit.widgets import STRETCH, Button, Card, column, label, row
from nnviz.gui.views.base import View


class Tab(Button):
    """In a narrow window it gives up the space around its name."""

    def __init__(self, look: Look, view: View) -> None:
        super().__init__(look, view.title, view.tip, role="tab")
        self.setCheckable(True)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return super().sizeHint() + QSize(self.look.px(8), 0)

    def minimumSizeHint(self) -> QSize:
        width = self.fontMetrics().horizontalAdvance(self.text()) + self.look.px(5)
        return QSize(width, self.sizeHint().height())


class Panel(Card):
    """Offers those of its views that suit the run. With no title, they are its title."""

    def __init__(
        self, session: Session, id: str, title: str, views: list[View], above: QWidget | None = None
    ) -> None:
        super().__init__()
        self.session, self.id, self.title = session, id, title
        self.views, self.above = views, above
        self.holder, self.tabs = Holder(), QButtonGroup(self)
        self._suited = self._suiting()
        for number, view in enumerate(views):
            self.tabs.addButton(Tab(session.look, view), number)
            delete_with(self, view, view.tools)
        self.tabs.idClicked.connect(self._on_tab)
        self.expand = Button(
            session.look, "", "Fill the window with this view, or put it back.",
            self.toggle_filling, "arrow-expand", "flat",
        )  # fmt: skip

        tabs = row(*self.tabs.buttons(), gap=0)
        self.tools = tools = self.holder.tools
        self.heading = label(title, "heading")
        if title:
            header = row(self.heading, STRETCH, tools, tabs, self.expand, gap=GAP // 2)
        else:
            header = row(tabs, STRETCH, tools, self.expand, gap=GAP // 2)
        header.setContentsMargins(GAP // 2, 0, 0, 0)
        self._header, self._second_line = header, row(STRETCH)
        below = *filter(None, [above]), self.holder
        self.setLayout(column(header, self._second_line, *below, gap=GAP // 2, margin=GAP))
        tools.installEventFilter(self)
        session.switched.connect(self._follow_setup)
        session.views_changed.connect(self.show_chosen)
        session.look.changed.connect(self._offer)
        self._offer()

    @property
    def view(self) -> View:
        chosen = self.session.views.shown.get(self.id)
        return next((view for view in self._suited if view.id == chosen), self._suited[0])

    @property
    def offered(self) -> list[View]:
        """Those that suit the run, in the order of their tabs."""
        return [view for view in self.views if view in self._suited]

    def show_view(self, view: View) -> None:
        self.session.set_views(self.session.views.replacing(self.id, self.view.id, view.id))

    def toggle_filling(self) -> None:
        views = self.session.views
        self.session.set_views(
            views.filled_by() if self.id in views.filling else views.filled_by(self.id)
        )

    def show_next_view(self) -> None:
        offered = self.offered
        self.show_view(offered[(offered.index(self.view) + 1) % len(offered)])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_header()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:  # A tool's text has grown or shrunk.
            self._fit_header()
        return False

    def _fit_header(self) -> None:
        """Where the tabs leave no room, the title goes, and then the tools take a second line."""
        spare = self.width() - self.minimumWidth()
        spare -= max(self.view.tools.minimumSizeHint().width(), 0)
        if self.title:
            self.heading.setVisible(self.heading.sizeHint().width() + GAP <= spare)
        if (spare < 0) != (self._second_line.indexOf(self.tools) >= 0):
            if spare < 0:
                self._second_line.addWidget(self.tools)
            else:
                self._header.insertWidget(2, self.tools)

    @Slot(int)
    def _on_tab(self, number: int) -> None:
        self.show_view(self.views[number])

    def _suiting(self) -> list[View]:
        """The best comes first."""
        setup = self.session.run.setup
        return sorted((v for v in self.views if v.suits(setup)), key=lambda v: v.rank(setup))

    @Slot()
    def _follow_setup(self) -> None:
        if (suited := self._suiting()) != self._suited:
            # A tab that comes or goes is no reason to leave another.
            stays = suited[0] is self._suited[0] and self.view in suited
            self._suited = suited
            if not stays:
                self.session.set_views(self.session.views.showing(self.id, None))
            self._offer()

    @Slot()
    def _offer(self) -> None:
        for view, tab in zip(self.views, self.tabs.buttons(), strict=True):
            tab.setVisible(view in self._suited and (len(self._suited) > 1 or not self.title))
        tabs = [tab for tab in self.tabs.buttons() if not tab.isHidden()]
        width = sum(tab.minimumSizeHint().width() for tab in tabs) + self.expand.sizeHint().width()
        self.setMinimumWidth(width + 4 * GAP)  # Only the tabs need the width of the first line.
        self.show_chosen()

    @Slot()
    def show_chosen(self) -> None:
        if self.session.look.is_presenting:  # It is out of sight, and may have lent its views.
            return
        shown = self.view
        self.holder.hold(shown)
        self.tabs.button(self.views.index(shown)).setChecked(True)
        for view, tab in zip(self.views, self.tabs.buttons(), strict=True):
            tab.setFocusPolicy(Qt.FocusPolicy.TabFocus if view is shown else Qt.FocusPolicy.NoFocus)
        self._fit_header()
