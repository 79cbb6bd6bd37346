"""Small pieces that the window is put together from."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    QSignalBlocker,
    QSize,
    Qt,
    Slot,
)
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QMenu,
    QSlider,
    QTableView,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from nnviz.gui.toolkit.theme import GAP, Look

Index = QModelIndex | QPersistentModelIndex
Part = QWidget | QBoxLayout | None
Role = Qt.ItemDataRole
ENTER = Qt.Key.Key_Return, Qt.Key.Key_Enter
STRETCH = None


def row(*parts: Part, gap: int = GAP, margin: int = 0, grows: Part = None) -> QBoxLayout:
    """The part that `grows` takes any room that is left over."""
    return _filled(QHBoxLayout(), parts, gap, margin, grows)


def column(*parts: Part, gap: int = GAP, margin: int = 0, grows: Part = None) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, gap, margin, grows)


def _filled(
    layout: QBoxLayout, parts: tuple[Part, ...], gap: int, margin: int, grows: Part
) -> QBoxLayout:
    layout.setSpacing(gap)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is STRETCH:
            layout.addStretch()
        elif isinstance(part, QWidget):
            layout.addWidget(part, int(part is grows))
        else:
            layout.addLayout(part, int(part is grows))
    return layout


def label(text: str = "", role: str = "", wraps: bool = False) -> QLabel:
    """A label that never reads its text as HTML. The style sheet knows the roles."""
    made = QLabel(text.upper() if role == "heading" else text, textFormat=Qt.TextFormat.PlainText)
    made.setProperty("role", role)
    made.setWordWrap(wraps)
    return made


def unmarked(text: str) -> str:
    """For buttons and menus, which would take a name's & as marking a shortcut."""
    return " ".join(text.replace("&", "&&").split())


def mark(widget: QWidget, name: str, is_on: bool) -> None:
    """Switch a property that the style sheet draws."""
    if bool(widget.property(name)) != is_on:
        widget.setProperty(name, is_on)
        widget.style().polish(widget)
        widget.update()


class Card(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")


class Slider(QSlider):
    def __init__(self, name: str, tip: str, moved: Callable[[int], object]) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName(name)
        self.setToolTip(tip)
        self.valueChanged.connect(moved)

    def show_value(self, value: int, end: int) -> None:
        """This does not count as moving it."""
        with QSignalBlocker(self):
            self.setMaximum(end)
            self.setValue(value)


class Button(QToolButton):
    """A button whose icon follows the theme."""

    def __init__(
        self,
        look: Look,
        text: str,
        tip: str,
        pressed: Callable[[], object] | None = None,
        icon: str = "",
        role: str = "",
    ) -> None:
        super().__init__()
        self.look, self.icon_name = look, icon
        self.setText(unmarked(text))
        self.setToolTip(tip)
        self.setAccessibleName("" if text else tip)  # With none, Qt reads its text aloud.
        self.setProperty("role", role)
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        if text and icon:
            self.show_text(True)
        if pressed:
            self.clicked.connect(lambda: pressed())
        look.changed.connect(self._restyle)
        self._restyle()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter presses it, since Space belongs to Play."""
        if event.key() in ENTER:
            self.showMenu() if self.menu() else self.click()
        else:
            super().keyPressEvent(event)

    def setMenu(self, menu: QMenu) -> None:
        """Qt does not notice that the mouse leaves for the menu, and would keep the button lit."""
        super().setMenu(menu)
        menu.aboutToHide.connect(self._leave)

    @Slot()
    def _leave(self) -> None:
        self.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False)

    def show_text(self, is_shown: bool) -> None:
        """Where room is short, its icon stands alone."""
        style = Qt.ToolButtonStyle
        self.setToolButtonStyle(
            style.ToolButtonTextBesideIcon if is_shown else style.ToolButtonIconOnly
        )

    def show_icon(self, name: str) -> None:
        self.icon_name = name
        self._restyle()

    @Slot()
    def _restyle(self) -> None:
        if self.icon_name:
            colour = "on_accent" if self.property("role") == "primary" else "muted"
            self.setIcon(self.look.icon(self.icon_name, colour))
            self.setIconSize(QSize(self.look.px(18), self.look.px(18)))


class Disclosure(QWidget):
    """Keeps rare settings out of sight until they are asked for."""

    def __init__(self, look: Look, text: str, content: QBoxLayout) -> None:
        super().__init__()
        self.content = QWidget()
        self.content.setLayout(content)
        self.button = Button(
            look, text, "Show or hide the rarer settings.", icon="chevron-right", role="flat"
        )
        self.button.setCheckable(True)
        self.button.toggled.connect(self._open)
        self.setLayout(column(self.button, self.content, gap=GAP // 2))
        self.content.hide()

    @Slot(bool)
    def _open(self, is_open: bool) -> None:
        self.content.setVisible(is_open)
        self.button.show_icon("chevron-down" if is_open else "chevron-right")


class TableModel(QAbstractTableModel):
    """It has a row and a column for each of its titles, and `text` gives the cells."""

    row_titles: Sequence[object] = ()
    titles: Sequence[str] = ()

    def text(self, row: int, column: int) -> str:
        raise NotImplementedError

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.row_titles)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.titles)

    def headerData(self, section: int, side: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        titles = self.titles if side == Qt.Orientation.Horizontal else self.row_titles
        return titles[section] if role == Role.DisplayRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role in (Role.DisplayRole, Role.EditRole):
            return self.text(index.row(), index.column())
        return Qt.AlignmentFlag.AlignCenter if role == Role.TextAlignmentRole else None


class TableView(QTableView):
    """Its cells have set sizes: measuring them would mean reading every row."""

    def __init__(self, model: QAbstractTableModel) -> None:
        super().__init__(cornerButtonEnabled=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        for header in self.horizontalHeader(), self.verticalHeader():
            header.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        model.setParent(self)
        self.setModel(model)

    def size_cells(self, least_width: int, height: int) -> None:
        """The columns share the table's width, and scroll if they cannot."""
        header = self.horizontalHeader()
        titles = (header.sectionSizeFromContents(k) for k in range(min(header.count(), 64)))
        widest = max((title.width() for title in titles), default=0)
        least_width = min(max(least_width, widest), 4 * least_width)
        mode = header.ResizeMode.Stretch if header.count() < 40 else header.ResizeMode.Fixed
        header.setSectionResizeMode(mode)
        header.setMinimumSectionSize(least_width)
        header.setDefaultSectionSize(least_width)
        if mode == header.ResizeMode.Fixed and header.length() != header.count() * least_width:
            for k in range(header.count()):  # They have kept a narrower table's widths.
                header.resizeSection(k, least_width)
        self.verticalHeader().setMinimumSectionSize(height)
        self.verticalHeader().setDefaultSectionSize(height)
        self.verticalHeader().setSectionResizeMode(header.ResizeMode.Fixed)
