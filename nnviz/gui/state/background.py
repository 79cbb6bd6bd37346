"""Slow questions, answered on other threads a little at a time.

A job is a generator that does a few milliseconds of work for each `yield`. It yields a better
answer than its last, or None if it has nothing new yet.
"""

import os
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal, Slot

from nnviz.gui.state.session import Session

CORES = os.cpu_count() or 1


class JobGroup:
    """Jobs that were started together. Cancelled ones can only write to a group nobody reads."""

    def __init__(self, jobs: Sequence[Iterator[Any]]) -> None:
        self.waiting = deque(enumerate(jobs))
        self.answers: list[Any] = [None] * len(jobs)
        self.cancelled = threading.Event()
        self.threads: list[Future[None]] = []


class Background(QObject):
    """Works on one group of jobs at a time. The window fetches answers, so none can queue up."""

    progressed = Signal()  # There are new `answers`, or the work has ended.

    def __init__(self, session: Session, milliseconds: int) -> None:
        super().__init__(session)
        self.session = session
        self.answers: list[Any] = []  # The latest of each job.
        self._group = JobGroup(())
        self._pool = ThreadPoolExecutor(CORES, "background")
        self._timer = QTimer(self, interval=milliseconds)
        self._timer.timeout.connect(self._fetch)
        self.is_open = True
        session.closing.connect(self._close)

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    def start(self, jobs: Sequence[Iterator[Any]]) -> None:
        """Drop any earlier work for these jobs, which are taken up in order."""
        self.cancel()
        self._group, self.answers = JobGroup(jobs), [None] * len(jobs)
        if self.is_open:
            threads = range(min(CORES, len(jobs)))
            self._group.threads = [self._pool.submit(self._work, self._group) for _ in threads]
            self._timer.start()

    def cancel(self) -> None:
        """The `answers` stay as they are."""
        self._group.cancelled.set()
        self._group = JobGroup(())
        self._timer.stop()

    def stop(self) -> None:
        """Cancel, and say that the work has ended."""
        self.cancel()
        self.progressed.emit()

    def _work(self, group: JobGroup) -> None:
        while not group.cancelled.is_set():
            try:
                number, job = group.waiting.popleft()
            except IndexError:
                return
            began = time.perf_counter()
            for answer in job:
                if answer is not None:
                    group.answers[number] = answer
                # While the run itself trains, it and the window are left half of the machine.
                rest = min(time.perf_counter() - began, 0.1) if self.session.busy else 0
                if group.cancelled.wait(rest):
                    return
                began = time.perf_counter()

    @Slot()
    def _fetch(self) -> None:
        threads = self._group.threads
        has_ended = all(thread.done() for thread in threads)  # Asked first, to miss no answer.
        before, self.answers = self.answers, list(self._group.answers)
        if has_ended:
            self.cancel()
        if has_ended or any(a is not b for a, b in zip(before, self.answers, strict=True)):
            self.progressed.emit()
        for thread in threads if has_ended else ():
            thread.result()  # Raises what the thread did, if anything.

    @Slot()
    def _close(self) -> None:
        self.is_open = False
        self.cancel()
        self._pool.shutdown()
