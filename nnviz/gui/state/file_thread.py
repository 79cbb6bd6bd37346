"""Reading and writing files on another thread, so that the window never waits for them."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal, Slot

Result = TypeVar("Result")


class FileThread(QObject):
    """With one thread, it runs its jobs one at a time, in order."""

    _done = Signal(object, object)

    def __init__(self, parent: QObject, name: str, threads: int = 1) -> None:
        super().__init__(parent)
        self.pool = ThreadPoolExecutor(threads, name)
        self._done.connect(self._report, Qt.ConnectionType.QueuedConnection)

    def start(
        self, job: Callable[[], Result], then: Callable[[Future[Result]], object]
    ) -> Future[Result]:
        """`then` runs in the window's thread, once the job has ended or failed."""
        future = self.pool.submit(job)
        future.add_done_callback(partial(self._done.emit, then))
        return future

    def finish(self) -> None:
        """Wait for those that were started, and take no more."""
        self.pool.shutdown()

    @Slot(object, object)
    def _report(self, then: Callable[[Future[Any]], object], future: Future[Any]) -> None:
        then(future)
