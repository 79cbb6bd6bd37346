"""Undo and redo. A run is immutable, so a step back only has to hold the one from before."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from nnviz.data.tables.reading import Reading
from nnviz.experiment.run import Run

MOST_BYTES = 128_000_000
MOST_STEPS = 500


@dataclass(frozen=True)
class Work:
    """A run, and where it came from."""

    run: Run
    name: str
    path: Path | None = None  # Where it is saved.
    written_at: int | None = None  # When that file was written, as far as this work knows.
    is_example: bool = False
    edited: bool = False
    reading: Reading | None = None  # Of the table that it was made from.
    origin: object = field(default_factory=object)  # Shared by all the edits of one thing.

    def filed_like(self, other: "Work") -> "Work":
        return replace(self, name=other.name, path=other.path, written_at=other.written_at)

    def arrays(self) -> list[NDArray[Any]]:
        sheets = self.reading.sheets if self.reading else ()
        return [*self.run.arrays(), *(sheet.cells for sheet in sheets)]


@dataclass(frozen=True)
class UndoStep:
    text: str
    work: Work
    precious: bool = False  # Unsaved work that was set aside for other work. No budget drops it.
    size: int = 0  # The bytes that it holds and the step after it does not.

    def way_back(self, now: Work, is_unsaved: bool) -> "UndoStep":
        """Training is no step, so `now` may have become precious since this one was made."""
        return UndoStep(self.text, now, is_unsaved and now.origin is not self.work.origin)


class UndoStack:
    def __init__(self) -> None:
        self.past: list[UndoStep] = []
        self.future: list[UndoStep] = []
        self._stranded: list[UndoStep] = []  # Precious ones that Redo can no longer reach.

    def push(self, step: UndoStep) -> None:
        """Remember a step, and forget older ones that no longer fit beside it."""
        self._stranded += [undone for undone in self.future if undone.precious]
        self.future.clear()
        self._add(step)
        kept: list[UndoStep] = []
        size = 0
        for older in reversed(self.past):
            size += older.size
            if older.precious or (size <= MOST_BYTES and len(kept) < MOST_STEPS):
                kept.append(older)
        self.past = kept[::-1]

    def _add(self, step: UndoStep) -> None:
        if self.past:
            shared = {id(array) for array in step.work.arrays()}
            own = {id(a): a.nbytes for a in self.past[-1].work.arrays() if id(a) not in shared}
            self.past[-1] = replace(self.past[-1], size=sum(own.values()))
        self.past.append(step)

    def rename(self, saved: Work) -> None:
        """Once work has a file, its earlier and later states belong to that file too."""
        for steps in self.past, self.future, self._stranded:
            for k, step in enumerate(steps):
                if step.work.origin is saved.origin:
                    steps[k] = replace(step, work=step.work.filed_like(saved))

    def set_aside(self) -> list[Work]:
        steps = *self._stranded, *self.future, *self.past
        return [step.work for step in steps if step.precious]

    def undo(self, now: Work, is_unsaved: bool) -> Work:
        step = self.past.pop()
        self.future.append(step.way_back(now, is_unsaved))
        return step.work

    def redo(self, now: Work, is_unsaved: bool) -> Work:
        step = self.future.pop()
        self._add(step.way_back(now, is_unsaved))
        return step.work
