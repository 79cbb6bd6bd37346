"""Undo and redo. A run is immutable, so a step back only has to hold the one from before."""

import pickle
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from nnviz.data.tables.reading import Reading
from nnviz.experiment.run import Run
from nnviz.experiment.saved_data import Tables
from nnviz.experiment.saved_run import SavedRun, resumed, saved_run_of, thinned

MOST_BYTES = 128_000_000
MOST_STEPS = 500
LARGE_TABLE = 100_000  # From this many cells, a step holds only how its table differs.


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
    folder: Path | None = None  # Or the zip that its pictures were read from.
    test_folder: Path | None = None  # That of any which were made its test.
    origin: object = field(default_factory=object)  # Shared by all the edits of one thing.
    revision: object = field(default_factory=object)  # Each edit makes a new one.

    @property
    def version(self) -> object:
        """It changes with every edit and with new training, but not with looking back."""
        return self.revision, self.run.furthest, self.run.about.speed

    def filed_like(self, other: "Work") -> "Work":
        return replace(self, name=other.name, path=other.path, written_at=other.written_at)

    def arrays(self) -> list[NDArray[Any]]:
        sheets = self.reading.origin.sheets if self.reading else ()
        return [*self.run.arrays(), *(sheet.cells for sheet in sheets)]


@dataclass(frozen=True)
class UndoStep:
    text: str
    work: Work
    precious: bool = False  # Unsaved work that was set aside for other work. No budget drops it.
    is_only_copy: bool = False  # Of its trained weights. No budget drops that either.
    size: int = 0  # The bytes that it holds and the step after it does not.
    # Its run in the form that a file has. `work.run` then only lends its table to that.
    packed: SavedRun | None = None

    @staticmethod
    def between(text: str, left: Work, reached: Work, is_unsaved: bool = False) -> "UndoStep":
        """The step back to the work that is being left."""
        is_other_work = left.origin is not reached.origin
        is_in_file = is_other_work and left.path is not None and not is_unsaved
        is_only_copy = not (is_in_file or reached.run.includes(left.run))
        return UndoStep(text, left, is_other_work and is_unsaved, is_only_copy)

    @property
    def must_stay(self) -> bool:
        return self.precious or self.is_only_copy

    def packed_beside(self, other: "UndoStep") -> "UndoStep":
        """The same step, holding only how its table differs from the one that the other holds."""
        run, lender = self.work.run, other.work.run
        is_small = run.setup.task.cells < LARGE_TABLE
        is_shared = _table_ids(run) <= _table_ids(lender)
        if self.precious or is_small or is_shared or self.work.origin is not other.work.origin:
            return self
        if run.setup.task.is_pictures and run.setup.data.shape != lender.setup.data.shape:
            return self  # They have no row in common, which would be slow to find out.
        tables = Tables(lender.setup.task)
        packed = saved_run_of(run, tables)
        if len(tables.whole) > 1:  # It has too little in common with the lender.
            return self
        work = replace(self.work, run=replace(lender, about=run.about, pins=run.pins))
        return replace(self, work=work, packed=packed)

    def lightened(self) -> "UndoStep":
        """The same step, without most of the states that only make rewinding quick."""
        if self.packed or not self.size:
            return self
        return replace(self, work=replace(self.work, run=thinned(self.work.run)), size=0)

    def unpacked(self) -> Work:
        if self.packed is None:
            return self.work
        lender = self.work.run
        run = resumed(self.packed, Tables(lender.setup.task, lender.datasets()))
        return replace(self.work, run=replace(run, about=lender.about, pins=lender.pins))

    def bytes_beyond(self, other: "UndoStep") -> int:
        shared = {id(array) for array in other.work.arrays()}
        own = {id(array): array.nbytes for array in self.work.arrays() if id(array) not in shared}
        return sum(own.values()) + (len(pickle.dumps(self.packed)) if self.packed else 0)


def _table_ids(run: Run) -> set[int]:
    return {id(array) for data in run.datasets() for array in data.arrays()}


class UndoStack:
    def __init__(self) -> None:
        self.past: list[UndoStep] = []
        self.future: list[UndoStep] = []

    def push(self, step: UndoStep) -> None:
        """Remember a step. Older ones that no longer fit are forgotten, or else made lighter."""
        for undone in self.future:  # Redo can no longer reach it, so Undo must.
            if undone.must_stay:
                self._add(replace(undone, text=f"Going Back from {undone.text}"))
        self.future.clear()
        self._add(step.packed_beside(self.past[-1]) if self.past else step)
        kept: list[UndoStep] = []
        size = count = staying_size = 0
        for older in reversed(self.past):
            if older.must_stay:
                staying_size += older.size
                kept.append(older if staying_size <= MOST_BYTES else older.lightened())
                continue
            size, count = size + older.size, count + 1
            if size <= MOST_BYTES and count <= MOST_STEPS:
                kept.append(older)
        self.past = kept[::-1]

    def _add(self, step: UndoStep) -> None:
        if self.past:
            self.past[-1] = replace(self.past[-1], size=self.past[-1].bytes_beyond(step))
        self.past.append(step)

    def rename(self, saved: Work) -> None:
        """Once work has a file, its earlier and later states belong to that file too."""
        for steps in self.past, self.future:
            for k, step in enumerate(steps):
                if step.work.origin is saved.origin:
                    steps[k] = replace(step, work=step.work.filed_like(saved))

    def take_up(self, work: Work) -> None:
        """The work is open again, so it is no longer set aside."""
        for steps in self.past, self.future:
            for k, step in enumerate(steps):
                if step.precious and step.work.origin is work.origin:
                    steps[k] = replace(step, precious=False)

    def set_aside(self) -> list[Work]:
        return [step.work for step in (*self.future, *self.past) if step.precious]

    def undo(self, now: Work, is_unsaved: bool) -> Work:
        step = self.past.pop()
        work = step.unpacked()
        self.future.append(UndoStep.between(step.text, now, work, is_unsaved).packed_beside(step))
        return work

    def redo(self, now: Work, is_unsaved: bool) -> Work:
        step = self.future.pop()
        work = step.unpacked()
        self._add(UndoStep.between(step.text, now, work, is_unsaved).packed_beside(step))
        return work
