"""A titled card that shows one of several views."""

from PySide6.QtCore import QSize, Qt, Signal, Slot
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QButtonGroup, QSizePolicy, QStackedWidget, QWidget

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

    def minimumSizeHint(self) -> QSize:
        width = self.fontMetrics().horizontalAdvance(self.text()) + self.look.px(12)
        return QSize(width, self.sizeHint().height())


class Panel(Card):
    """Offers those of its views that suit the run. With no title, they are its title."""

    expand_asked = Signal(object)

    def __init__(
        self, session: Session, title: str, views: list[View], above: QWidget | None = None
    ) -> None:
        super().__init__()
        self.session, self.title, self.views, self.above = session, title, views, above
        self.stack, self.tabs = QStackedWidget(), QButtonGroup(self)
        self._suited: list[View] = []
        for number, view in enumerate(views):
            self.tabs.addButton(Tab(session.look, view), number)
            self.stack.addWidget(view)
        self.tabs.idClicked.connect(self._on_tab)
        self.expand = Button(
            session.look, "", "Fill the window with this view, or put it back.",
            lambda: self.expand_asked.emit(self), "arrow-expand", "flat",
        )  # fmt: skip

        tabs = row(*self.tabs.buttons(), gap=0)
        tools = row(*(view.tools for view in views), gap=0)
        self.heading = label(title, "heading")
        self.heading.setMinimumWidth(1)
        if title:
            header = row(self.heading, STRETCH, tools, tabs, self.expand, gap=GAP // 2)
        else:
            header = row(tabs, STRETCH, tools, self.expand, gap=GAP // 2)
        header.setContentsMargins(GAP // 2, 0, 0, 0)
        self.setLayout(column(header, *filter(None, [above]), self.stack, gap=GAP // 2, margin=GAP))
        session.switched.connect(self._offer)
        self._offer()

    @property
    def view(self) -> View:
        return self.views[self.stack.currentIndex()]

    def show_view(self, view: View) -> None:
        self.stack.setCurrentWidget(view)
        self.tabs.button(self.views.index(view)).setChecked(True)
        for other, tab in zip(self.views, self.tabs.buttons(), strict=True):
            other.tools.setVisible(other is view)
            tab.setFocusPolicy(Qt.FocusPolicy.TabFocus if other is view else Qt.FocusPolicy.NoFocus)

    def show_next_view(self) -> None:
        offered = [view for view in self.views if view in self._suited]
        self.show_view(offered[(offered.index(self.view) + 1) % len(offered)])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_heading()

    def _fit_heading(self) -> None:
        """The title gives way to the tabs, where there is no room for both."""
        if self.title:
            tabs = [tab for tab in self.tabs.buttons() if not tab.isHidden()]
            needed = sum(tab.minimumSizeHint().width() for tab in tabs) + 5 * GAP
            needed += self.heading.sizeHint().width() + self.expand.sizeHint().width()
            self.heading.setVisible(needed <= self.width())

    @Slot(int)
    def _on_tab(self, number: int) -> None:
        self.show_view(self.views[number])

    @Slot()
    def _offer(self) -> None:
        setup = self.session.run.setup
        suited = sorted((v for v in self.views if v.suits(setup)), key=lambda v: v.rank(setup))
        if suited != self._suited:
            self._suited = suited
            for view, tab in zip(self.views, self.tabs.buttons(), strict=True):
                tab.setVisible(view in suited and (len(suited) > 1 or not self.title))
            self.show_view(suited[0])
            self._fit_heading()
