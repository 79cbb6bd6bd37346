"""Unexpected exceptions: each is logged and shown, and the window carries on."""

import logging
import math
import sys
import threading
import time
import traceback
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from logging.handlers import RotatingFileHandler
from types import TracebackType

from PySide6.QtCore import QObject, Qt, QUrl, Signal, Slot
from PySide6.QtGui import QDesktopServices

from nnviz.gui.files.autosave import own_folder
from nnviz.gui.panels.strip import Offer
from nnviz.gui.window.main_window import Window

QUIET_SECONDS = 10  # A fault in drawing comes again with every frame, and is told only this often.

log = logging.getLogger("nnviz")


class ExceptionHandler(QObject):
    """Catches what any thread lets escape, until the window closes."""

    _caught = Signal(str)

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.window, self.path = window, own_folder() / "nnviz.log"
        self._told: dict[object, float] = {}
        self._file = RotatingFileHandler(
            self.path, "a", 1_000_000, 1, "utf-8", delay=True, errors="backslashreplace"
        )
        self._file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        self._console = logging.StreamHandler()
        log.addHandler(self._file)
        log.addHandler(self._console)
        self._hooks = sys.excepthook, threading.excepthook
        sys.excepthook = self._catch
        threading.excepthook = lambda about: self._catch(*about[:3])
        # Queued, since it may have come from another thread, or in the middle of painting.
        self._caught.connect(self._show, Qt.ConnectionType.QueuedConnection)
        window.session.closing.connect(self._close)

    def _catch(
        self, kind: type[BaseException], error: BaseException | None, trace: TracebackType | None
    ) -> None:
        place = kind, *((step.filename, step.lineno) for step in traceback.extract_tb(trace)[-1:])
        if time.monotonic() < self._told.get(place, -math.inf) + QUIET_SECONDS:
            return
        self._told[place] = time.monotonic()
        with suppress(OSError):  # A full disk must not keep it from being shown.
            self.path.parent.mkdir(parents=True, exist_ok=True)
            log.error("nnviz %s", version("nnviz"), exc_info=error)
        self._caught.emit(f"{kind.__name__}: {error!s:.200}")

    @Slot(str)
    def _show(self, summary: str) -> None:
        window, url = self.window, QUrl.fromLocalFile(self.path)
        window.autosave.save_now()
        offers = (
            Offer("Save As…", "Save your work in a file of its own.", window.file_commands.save_as),
            Offer(
                "Show Log",
                "Open the details, for a bug report.",
                partial(QDesktopServices.openUrl, url),
            ),
        )
        text = f"Something went wrong in nnviz, but your work can still be saved. {summary}"
        window.strip.say(text, *offers, is_problem=True)

    @Slot()
    def _close(self) -> None:
        sys.excepthook, threading.excepthook = self._hooks
        log.removeHandler(self._file)
        log.removeHandler(self._console)
        self._file.close()
