"""The window opens as it was left: its place, its size and the shares of its panels."""

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt
from PySide6.QtWidgets import QWidget

from nnviz.gui.panels.stage import Stage

SMALLEST = QSize(1000, 560)  # Unless the screen is smaller still.
FRAME = 40  # Room for a title bar, whose height is not known until the window is shown.


def save(window: QWidget, stage: Stage) -> None:
    QSettings().setValue("layout/window", window.saveGeometry())
    for number, splitter in enumerate(stage.splitters):
        if all(splitter.sizes()[:2]):  # A panel that is hidden now would come back with no room.
            QSettings().setValue(f"layout/{number}", splitter.saveState())


def restore(window: QWidget, stage: Stage) -> None:
    room = window.screen().availableSize()
    inside = room - QSize(0, FRAME)
    # With a least size of its own, the window is never made larger by what it shows.
    window.setMinimumSize(SMALLEST.boundedTo(inside))
    fitting = window.size().boundedTo(inside)
    if not window.restoreGeometry(_saved("window")) and fitting != window.size():
        window.resize(fitting)
        window.setWindowState(Qt.WindowState.WindowMaximized)
    for number, splitter in enumerate(stage.splitters):
        splitter.restoreState(_saved(str(number)))


def _saved(name: str) -> QByteArray:
    state = QSettings().value(f"layout/{name}")
    return state if isinstance(state, QByteArray) else QByteArray()
