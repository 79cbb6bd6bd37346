"""Reading, and slow edits, in the background, with a bar that shows how far it has got."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QCoreApplication, QTimer, Slot
from PySide6.QtWidgets import QProgressBar

from nnviz.data.tables.cells import Cancelled, Watcher
from nnviz.experiment.run import Run
from nnviz.gui.state.file_thread import FileThread
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import Button, Card, label, row

Result = TypeVar("Result")

# Cancelled reading ends at its next look at the watcher. Compiling takes seconds, and has no such
# look, so neither the next file nor closing waits for it.
THREADS, CLOSING_SECONDS = 4, 0.5


class Loader(Card):
    """Reads one thing at a time. It shows itself only if that takes long enough to notice."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.text, self.bar = label(), QProgressBar(textVisible=False)
        cancel = Button(session.look, "Cancel", "Stop reading, and keep what is open.", self.cancel)
        self.setLayout(row(self.text, self.bar, cancel, margin=GAP))
        self.hide()
        self._file_thread = FileThread(self, "loader", THREADS)
        self._started: list[Future[Any]] = []
        self._waiting: Future[Any] | None = None
        self._cancelled, self._share = threading.Event(), 0.0
        self._timer = QTimer(self, interval=150)
        self._timer.timeout.connect(self._show_progress)
        self.edits: dict[str, Callable[[Run], Run]] = {}  # Those on their way, by their texts.
        session.slow_edit_wanted.connect(self._edit)
        session.opened.connect(self._drop_edits)
        session.closing.connect(self._close)

    @property
    def busy(self) -> bool:
        return self._waiting is not None

    def start(
        self,
        name: str,
        read: Callable[[Watcher], Result],
        then: Callable[[Result], object],
        verb: str = "Reading",
    ) -> None:
        """`read` runs in another thread, and `then` in this one."""
        self.cancel()
        self._cancelled = cancelled = threading.Event()

        def watcher(share: float) -> None:
            if cancelled.is_set():
                raise Cancelled
            self._share = share

        self.text.setText(f"{verb} {name[:60]}")
        self._waiting = self._file_thread.start(
            partial(read, watcher), partial(self._deliver, then)
        )
        self._started.append(self._waiting)
        self._timer.start()

    @Slot(str, object)
    def _edit(self, text: str, change: Callable[[Run], Run]) -> None:
        changes, self.edits = self.edits | {text: change}, {}
        session, work = self.session, self.session.work

        def read(watcher: Watcher) -> Run:
            run = work.run
            for each in changes.values():
                run = each(run)
            return run.answered(watcher)

        def take(run: Run) -> None:
            if run is work.run:
                return
            if session.work.revision is work.revision and session.run.about is work.run.about:
                session.edit(text, lambda _: run)
            else:
                self.edits = changes  # Another edit came between, so these must follow that.
                session.slow_edit_wanted.emit(text, change)

        self.start(text, read, take, "Changing")
        self.edits = changes

    def finish_edits(self) -> None:
        """Wait until those on their way are made."""
        while self.edits and self._waiting:
            wait([self._waiting])
            QCoreApplication.sendPostedEvents(self._file_thread)

    @Slot()
    def _drop_edits(self) -> None:
        """They were meant for the work that was open before."""
        if self.edits:
            self.edits = {}
            self.cancel()

    def undo(self) -> None:
        """Edits that are still on their way are taken back first."""
        (self.cancel if self.edits else self.session.undo)()

    def cancel(self) -> None:
        if self.edits:
            self.edits = {}
            self.session.switched.emit()  # The editors go back to what is true.
        self._cancelled.set()
        self._waiting, self._share = None, 0.0
        self._timer.stop()
        self.hide()

    @Slot()
    def _close(self) -> None:
        self.cancel()
        has_ended = not wait(self._started, CLOSING_SECONDS).not_done
        self._file_thread.pool.shutdown(wait=has_ended, cancel_futures=True)

    @Slot()
    def _show_progress(self) -> None:
        self.bar.setValue(round(100 * self._share))
        self.show()

    def _deliver(self, then: Callable[[Result], object], future: Future[Result]) -> None:
        self._started = [job for job in self._started if job is not future]
        if future is self._waiting:
            self.cancel()
            with self.session.reporting():
                then(future.result())
