"""Copies of unsaved work, which outlive a crash.

Each copy has a folder and a lock of its own. A copy whose lock can be taken has lost its window.
"""

import errno
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QStandardPaths, QTimer, Slot
from PySide6.QtWidgets import QMenu

from nnviz.clock import work_time
from nnviz.experiment import files
from nnviz.experiment.run import Run
from nnviz.experiment.undo import Work
from nnviz.gui.files.loader import Loader
from nnviz.gui.panels.strip import Offer, Strip
from nnviz.gui.state.file_thread import FileThread
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.widgets import unmarked
from nnviz.problems import InputError

SECONDS = 5.0  # From a change to its copy.
PATIENCE = 30  # After a slow copy, the next one waits this many times as long as that took.
RECOVERED = " (recovered)"


def own_folder() -> Path:
    """Where the app keeps what it writes for itself."""
    if chosen := os.environ.get("XDG_DATA_HOME"):  # Qt heeds this on Linux only.
        return Path(chosen, "nnviz", "nnviz")
    place = QStandardPaths.StandardLocation.AppLocalDataLocation
    return Path(QStandardPaths.writableLocation(place))


class RecoveryCopy:
    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.name, self.path = folder, name, folder / f"{name}{files.SUFFIX}"
        self.holds: object = None  # The version of its work that was last written.
        self.lock = QLockFile(f"{self.folder}.lock")
        self.lock.setStaleLockTime(0)  # Only the death of its process frees a lock, never its age.

    @staticmethod
    def for_work(work: Work) -> "RecoveryCopy":
        name = re.sub(r"[^\w ()-]", "_", Path(work.name).stem.removesuffix(RECOVERED))[:50]
        return RecoveryCopy(own_folder() / "recovery" / uuid.uuid4().hex, name or "Untitled")

    def write(self, work: Work) -> None:
        with files.naming("save", self.path):
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            if not (self.lock.isLocked() or self.lock.tryLock(0)):
                raise OSError(errno.ENOLCK, "its lock cannot be written")
            self.folder.mkdir(exist_ok=True)
        files.save(work.run, self.path, for_people=False)
        self.holds = work.version

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.lock.unlock()


def orphans() -> list[tuple[RecoveryCopy, str]]:
    """The copies that no window holds, newest first, each with a description."""
    found = []
    for folder in (own_folder() / "recovery").glob("*/"):
        if (copy := RecoveryCopy(folder, "")).lock.tryLock(0):
            if path := next(folder.glob(f"*{files.SUFFIX}"), None):
                found.append(
                    (datetime.fromtimestamp(path.stat().st_mtime), RecoveryCopy(folder, path.stem))
                )
                copy.lock.unlock()
            else:  # The crash came during its very first writing.
                copy.remove()
    found.sort(key=lambda pair: pair[0], reverse=True)
    return [
        (copy, f"“{copy.name}” from {when:%H:%M} on {when.day} {when:%B}") for when, copy in found
    ]


class Autosave(QObject):
    def __init__(self, session: Session, strip: Strip, loader: Loader) -> None:
        super().__init__(session)
        self.session, self.strip, self.loader = session, strip, loader
        self._copies: dict[object, RecoveryCopy] = {}  # By their work's origin.
        self._discarded: list[RecoveryCopy] = []  # They are deleted only when the window closes.
        self._file_thread = FileThread(self, "autosave")
        self._is_writing = self._has_failed = self._is_closed = False
        self._rest = 0.0
        self.timer = QTimer(self, singleShot=True)
        self.timer.timeout.connect(self.save_now)
        self.session.changed.connect(self._review)
        self.session.closing.connect(self._close)

    @Slot()
    def save_now(self) -> None:
        if not (self._is_writing or self._is_closed) and (due := self._due()):
            for work in due:
                self._copies.setdefault(work.origin, RecoveryCopy.for_work(work))
            self._is_writing = True
            writes = [partial(self._copies[work.origin].write, work) for work in due]
            self._file_thread.start(partial(_timed, writes), self._on_written)

    def _unsaved(self) -> dict[object, Work]:
        """The open work, and any that was set aside for other work."""
        session = self.session
        works = *session.steps.set_aside(), session.work
        latest = {work.origin: work for work in works}
        return {origin: work for origin, work in latest.items() if session.saver.is_unsaved(work)}

    def _due(self) -> list[Work]:
        held = {origin: copy.holds for origin, copy in self._copies.items()}
        return [work for work in self._unsaved().values() if held.get(work.origin) != work.version]

    @Slot()
    def _review(self) -> None:
        for origin in self._copies.keys() - self._unsaved().keys():
            self._file_thread.pool.submit(self._copies.pop(origin).remove)
        if not (self._is_writing or self.timer.isActive()) and self._due():
            self.timer.start(round(1000 * max(SECONDS, self._rest)))

    def _on_written(self, future: Future[float]) -> None:
        self._is_writing = False
        try:
            self._rest, self._has_failed = PATIENCE * future.result(), False
        except InputError as error:  # The next change brings another try, but no second complaint.
            if not self._has_failed:
                self.session.problem.emit(f"Autosave is not working, so save by hand. {error}")
            self._has_failed = True
        else:
            self._review()

    @Slot()
    def _close(self) -> None:
        """The user has been asked about all that is unsaved."""
        self._is_closed = True
        self._file_thread.finish()
        for copy in *self._copies.values(), *self._discarded:
            copy.remove()
        self._copies, self._discarded = {}, []

    # Recovery

    def offer_recovery(self) -> None:
        if found := orphans():
            copy, description = found[0]
            offers = (
                Offer("Recover", "Open it as it was.", partial(self.recover, copy)),
                Offer("Discard", "Delete it when this window closes.", partial(self.discard, copy)),
            )
            text = f"Unsaved work was left behind: {description}."
            if len(found) > 1:
                text += f" There are {len(found)} in all, under File > Recover."
            self.strip.say(text, *offers)

    def fill(self, menu: QMenu) -> None:
        for copy, description in orphans():
            menu.addAction(unmarked(description), partial(self.recover, copy))
        for copy in self._discarded:
            menu.addAction(unmarked(f"Keep “{copy.name}” after all"), partial(self._keep, copy))
        if menu.isEmpty():
            menu.addAction("No work was left behind").setEnabled(False)

    def recover(self, copy: RecoveryCopy) -> None:
        """It comes back with no file of its own, so that Save cannot overwrite a newer one."""

        def take(run: Run) -> None:
            if self._claim(copy):
                work = Work(run, copy.name + RECOVERED, edited=True)
                self._copies[work.origin], copy.holds = copy, work.version
                self.session.open(work)
                self.offer_recovery()

        self.loader.start(copy.name, lambda w: files.load(copy.path).answered(w), take)

    def discard(self, copy: RecoveryCopy) -> None:
        if self._claim(copy):
            self._discarded.append(copy)
            keep = Offer("Keep It", "Take that back.", partial(self._keep, copy))
            text = f"“{copy.name}” will be deleted when this window closes."
            if orphans():
                text += " More was left behind: see File > Recover."
            self.strip.say(text, keep)

    def _keep(self, copy: RecoveryCopy) -> None:
        self._discarded.remove(copy)
        copy.lock.unlock()
        self.offer_recovery()

    def _claim(self, copy: RecoveryCopy) -> bool:
        if not (claimed := copy.lock.tryLock(0)):
            self.session.problem.emit("Another window has recovered that work.")
        return claimed


def _timed(writes: Iterable[Callable[[], None]]) -> float:
    began = work_time()
    for write in writes:
        write()
    return work_time() - began
