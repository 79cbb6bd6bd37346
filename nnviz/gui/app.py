"""Starting the application."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from importlib import import_module
from threading import Thread

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QEvent, QObject, QSettings, Qt, QTimer
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from nnviz.experiment import files
from nnviz.experiment.undo import Work
from nnviz.folders import RESOURCES
from nnviz.gui.files.file_commands import example_work
from nnviz.gui.toolkit.exception_guard import guard_overrides
from nnviz.gui.window.exception_handler import ExceptionHandler
from nnviz.gui.window.main_window import Window


class Application(QApplication):
    window: Window | None = None

    def __init__(self) -> None:
        # Qt would share large fills among threads, and wait for the one whose core is training.
        os.environ.setdefault("QT_NO_GUI_THREADPOOL", "1")
        # macOS also sends each argument as a file to open, even the script that Python runs. Qt
        # drops those that it has been told of. PySide crashes on one that is not valid Unicode.
        arguments = [os.fsencode(word).decode(errors="replace") for word in sys.orig_argv[1:]]
        super().__init__(["nnviz", *arguments])

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and self.window:  # A double-click, on macOS.
            self.window.file_commands.open(event.file())
        return super().event(event)


def prepare(app: QApplication) -> QObject:
    """Set the application up. The object returned must live as long as it does."""
    app.setOrganizationName("nnviz")
    app.setApplicationName("nnviz")
    # Qt heeds this on Linux only. Without it, a test's window would change the user's settings.
    if sys.platform != "linux" and (folder := os.environ.get("XDG_CONFIG_HOME")):
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
    app.setApplicationDisplayName("nnviz")
    app.setDesktopFileName("nnviz")  # Wayland finds the icon by this.
    app.setWindowIcon(QIcon(str(RESOURCES / "icons" / "nnviz.svg")))
    app.setStyle("Fusion")
    # On a Mac, Tab would skip the buttons.
    app.styleHints().setTabFocusBehavior(Qt.TabFocusBehavior.TabFocusAllControls)
    guard_overrides()
    # The worker needs Python's lock only briefly, but by default would wait 5 ms for it each time.
    # Windows waits in whole milliseconds, so with less it would spin.
    sys.setswitchinterval(0.001 if sys.platform == "win32" else 0.0002)
    # Left to itself, Python's cycle collector could destroy Qt objects from the worker's thread.
    collector: QObject = GarbageCollector()
    return collector


def open_window(
    source: str | Work,
    play: bool = False,
    speed: float | str | None = None,
    lesson: str | None = None,
) -> Window:
    """A source that cannot be read is reported in the window, which has no console behind it."""
    if isinstance(source, str) and files.is_example(source):
        source = example_work(source)
    window = Window(source if isinstance(source, Work) else example_work("squares"))
    session = window.session

    def begin() -> None:
        window.autosave.offer_recovery()
        if lesson is not None:
            window.teacher.begin(lesson)
        if speed is not None:
            session.set_speed(speed)
        if play:
            session.play()

    if isinstance(source, Work):
        begin()
    else:
        window.file_commands.open(source, begin)
    window.show()
    return window


def settle_in() -> None:
    """For when the engine is ready."""
    gc.freeze()  # What exists now is here to stay. Looking through it for cycles would drop frames.
    # The first formula would wait for this. It holds Python's lock, so the first Play goes before.
    QTimer.singleShot(1000, lambda: Thread(target=import_module, args=["ziamath"]).start())


def launch(
    source: str | Work,
    play: bool = False,
    speed: float | str | None = None,
    lesson: str | None = None,
    opened: Callable[[], object] = lambda: None,
) -> int:
    app = Application()
    _collector = prepare(app)
    app.window = window = open_window(source, play, speed, lesson)
    window.session.engine_ready.connect(settle_in)
    # Ctrl+C in the terminal closes the window, which still asks about unsaved work.
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    ExceptionHandler(window)
    opened()
    return app.exec()
