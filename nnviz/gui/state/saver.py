"""Writes work to its file, and knows which version of it each file holds."""

from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from nnviz.experiment import files
from nnviz.experiment.undo import Work
from nnviz.gui.state.file_thread import FileThread
from nnviz.problems import InputError

SLOW_TO_SAVE = 2_000_000  # From this many bytes of arrays, saving would hold the window up.
EVENT_COST = 5000  # An event takes about as long to save as this many bytes.


class Saver(QObject):
    written = Signal(object)  # The work, now with its file's name and path.
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._on_disk: dict[Path, object] = {}
        self._early: dict[Path, int | None] = {}  # The epoch of a file that was saved rewound.
        self._writer = FileThread(self, "save")
        self._saving: tuple[Work, Path, Future[None]] | None = None

    def close(self) -> None:
        self._writer.finish()

    def note_opened(self, work: Work) -> None:
        if work.path:
            self._note(work, work.path)

    def _note(self, work: Work, path: Path) -> None:
        self._on_disk[path] = work.version
        self._early[path] = work.run.epoch if work.run.is_rewound else None

    def early_epoch(self, work: Work) -> int | None:
        """The epoch that its file holds, if that is not the one that training ended with."""
        return self._early.get(work.path) if work.path else None

    def is_unsaved(self, work: Work) -> bool:
        if work.path:
            has_come_back = self.early_epoch(work) is not None and not work.run.is_rewound
            return has_come_back or self._on_disk.get(work.path) != work.version
        return work.edited or (work.run.furthest > 0 and not work.is_example)

    def save(self, work: Work, path: Path) -> bool:
        """Save the open work, or work that was set aside. Large work is still being written when
        this returns: `finish` waits for it."""
        self.finish()
        writing = self._writer.start(partial(files.save, work.run, path), self._on_written)
        self._saving = work, path, writing
        size = sum(array.nbytes for array in work.run.arrays()) + EVENT_COST * len(work.run.events)
        return size >= SLOW_TO_SAVE or self.finish()

    def finish(self) -> bool:
        """False if the file that was being written could not be."""
        if self._saving is None:
            return True
        (work, path, writing), self._saving = self._saving, None
        try:
            writing.result()
        except InputError as error:
            self.failed.emit(str(error))
            return False
        self._note(work, path)
        self.written.emit(
            replace(work, name=path.name, path=path, written_at=files.written_at(path))
        )
        return True

    def _on_written(self, writing: Future[None]) -> None:
        if self._saving and self._saving[2] is writing:
            self.finish()
