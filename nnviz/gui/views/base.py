"""What all views share: when they draw, and how they answer a hover."""

from typing import Any

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal, Slot
from PySide6.QtGui import QHideEvent, QMouseEvent, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.answerer import can_stand_in
from nnviz.gui.state.follower import Answer, Follower, Question
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.painter import Painter, painting, show_tip
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.views.legend import Legend
from nnviz.gui.views.options import Option, Subject, Value


class View(QWidget):
    """Draws only while it can be seen. `arrange` does the slow part, `draw` each frame's."""

    id = ""  # Its name in a `ViewState`, and so in lessons. Unlike its title, this never changes.
    title = ""
    tip = ""
    is_wide = False  # Does it need the room of the panel beside it, too?
    is_main = False  # Is it presented first, although it is not in the Output panel?
    tells_result = False  # When it is presented, would the headline beside it only distract?
    reads_every_row = False  # Does it need the network's answers for all the rows?

    hidden = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.look = session, session.look
        self.setAccessibleName(self.title)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumHeight(64)
        self.tools = QWidget()  # Controls for the panel to show in its header.
        self._arranged_for: Setup | None = None
        self.options: list[Option[Any]] = []
        self._chosen = {self.id: session.views.options.get(self.id)}
        session.changed.connect(self.refresh)
        session.switched.connect(self._follow_work)
        session.views_changed.connect(self._follow_options)
        session.look.changed.connect(self.rearrange)

    def option(
        self, name: str, default: Value, about: Subject | None = None, owner: str = ""
    ) -> Option[Value]:
        """Declare an option. When `about(work)` changes, the option goes back to its default.

        Views that share an option name the id of one of them as its `owner`.
        """
        option = Option(self.session, owner or self.id, name, default, about)
        self._chosen[option.view] = self.session.views.options.get(option.view)
        self.options.append(option)
        return option

    def follower(self, question: Question[Answer], milliseconds: int = 15) -> Follower[Answer]:
        """Declare a slow question. The view is drawn again when an answer comes."""
        follower = Follower(self.session, question, milliseconds)
        follower.answered.connect(self.refresh)
        self.hidden.connect(follower.drop)
        return follower

    def show_options(self) -> None:
        """An option is new. A view that need not be arranged again can do less."""
        self.rearrange()

    def suits(self, setup: Setup) -> bool:
        return True

    def rank(self, setup: Setup) -> int:
        """Of a panel's views that suit a setup, the first of the lowest rank is shown."""
        return 1

    def arrange(self, run: Run) -> None:
        """The setup, the look or an option is new."""

    def draw(self, run: Run) -> None:
        """The run is new."""

    def describe(self, point: QPointF) -> str:
        """What is under the mouse, in words."""
        return ""

    @property
    def is_current(self) -> bool:
        """If not, it holds an old run. Qt still sends it the rest of a drag that began on it."""
        return self.isVisible() and self.suits(self.session.run.setup)

    @property
    def shown_run(self) -> Run:
        answered, run = self.session.answered, self.session.run
        return answered if self.reads_every_row and can_stand_in(answered, run) else run

    @Slot()
    def refresh(self) -> None:
        run = self.shown_run
        if self.is_current:
            if run.setup is not self._arranged_for:
                self._arranged_for = run.setup
                self.arrange(run)
            self.draw(run)

    @Slot()
    def rearrange(self) -> None:
        self._arranged_for = None
        self.refresh()

    @Slot()
    def _follow_work(self) -> None:
        for option in self.options:
            option.follow(self.session.work)

    @Slot()
    def _follow_options(self) -> None:
        chosen = {owner: self.session.views.options.get(owner) for owner in self._chosen}
        if chosen != self._chosen:
            self._chosen = chosen
            self.show_options()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.hidden.emit()

    def explain(self, on_screen: QPoint, point: QPointF) -> None:
        show_tip(self, on_screen, self.describe(point) if self.is_current else "")


class Drawing(View):
    """A view that paints itself. It is arranged again whenever its size changes."""

    hovered: Any = None  # What `part_at` found under the mouse.

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.setMouseTracking(True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def add_legend(self) -> Legend:
        """The drawing is arranged again whenever this legend wraps onto more or fewer lines."""
        legend = Legend(self.look)
        legend.wrapped.connect(self.rearrange, Qt.ConnectionType.QueuedConnection)
        return legend

    def area_between(self, top: float, foot: float) -> QRectF:
        """What is left by controls of these heights, and by a legend that has wrapped."""
        foot += sum(legend.extra_height for legend in self.findChildren(Legend))
        return QRectF(self.rect()).adjusted(GAP / 2, top, -GAP / 2, -foot)

    def paint(self, painter: Painter, run: Run) -> None:
        raise NotImplementedError

    def draw(self, run: Run) -> None:
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with painting(self, self.look) as painter:
            painter.ground(self)
            painter.setFont(self.look.font())
            if self.suits(self.session.run.setup):
                self.paint(painter, self.shown_run)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.rearrange()

    def part_at(self, point: QPointF) -> object:
        """Anything there that is drawn otherwise while the mouse is on it."""
        return None

    def show_hovered(self) -> None:
        self.update()

    def clicked(self, point: QPointF) -> None:
        """The left button was pressed here."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.is_current and event.button() == Qt.MouseButton.LeftButton:
            self.clicked(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self.part_at(event.position()) if self.is_current else None)
        self.explain(event.globalPosition().toPoint(), event.position())

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def _hover(self, part: object) -> None:
        if part != self.hovered:
            self.hovered = part
            self.show_hovered()
