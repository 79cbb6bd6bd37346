"""The runs that are set beside the open one: those that were pinned, and a what-if's variants."""

from collections.abc import Sequence
from dataclasses import replace
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal, Slot

from nnviz.experiment.run import Run
from nnviz.experiment.undo import Work
from nnviz.gui.background import Background
from nnviz.gui.session import Session
from nnviz.insight.whatif import MOST_VARIANTS, SEEDS, SETTINGS, Outcome, Variant, trial, variants
from nnviz.problems import InputError

PIN_NAMES = ascii_uppercase[: MOST_VARIANTS - 1]  # The open run takes the last place.


class Entry(NamedTuple):
    """A pinned run, or a variant."""

    name: str
    number: int  # Which colour it has.
    work: Work  # What adopting it gives.
    outcomes: tuple[Outcome, ...]  # One for each seed that has been started.

    def median(self, score: str) -> float:
        """Over the seeds, of one of an `Outcome`'s numbers."""
        scores = [getattr(outcome, score) for outcome in self.outcomes]
        return float(np.median(scores)) if scores else np.nan


class Comparison(QObject):
    """Whatever cannot be done is said in the strip, and the method returns False."""

    changed = Signal()
    asked = Signal()  # A what-if has begun, and should be seen.

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.pins: tuple[Entry, ...] = ()
        self.setting: str | None = None  # What the what-if varies, while there is one.
        self.seeds = 0
        self._variants: list[Variant] = []
        self._work = session.work
        self._background = Background(session, 100)
        self._background.progressed.connect(self.changed)
        session.switched.connect(self._drop_if_stale)

    def still(self, session: Session) -> "Comparison":
        """A copy for another session, which stays as this one is now."""
        copy = Comparison(session)
        copy.pins, copy.setting, copy.seeds = self.pins, self.setting, self.seeds
        copy._variants, copy._background.answers = self._variants, self._background.answers
        return copy

    def pin(self) -> bool:
        """Keep the run as it is on screen, to see it beside whatever comes next."""
        work, taken = self.session.work, {pin.name for pin in self.pins}
        if work.run.epoch == 0:
            return self._refuse("There is nothing to pin yet. Train the network first.")
        if len(taken) == len(PIN_NAMES):
            return self._refuse(f"{len(taken)} runs are pinned already. Unpin one in Compare.")
        if not any(pin.work.run.state is work.run.state for pin in self.pins):
            name = min(set(PIN_NAMES) - taken)
            pin = Entry(name, PIN_NAMES.index(name), work, (Outcome.of(work.run),))
            self.pins = (*self.pins, pin)
        self.changed.emit()
        return True

    def pins_like(self, run: Run) -> tuple[Entry, ...]:
        """Beside a run of another task, their errors would mean nothing."""
        return tuple(pin for pin in self.pins if _subject(pin.work.run) == _subject(run))

    def unpin(self, name: str | None = None) -> None:
        """One pinned run, or all of them."""
        self.pins = tuple(pin for pin in self.pins if name not in (None, pin.name))
        self.changed.emit()

    def what_if(
        self, setting: str, values: Sequence[Any] | None = None, seeds: int = SEEDS
    ) -> bool:
        """Train a variant for each of these values, or the usual ones, of one of `SETTINGS`."""
        try:
            self._variants = variants(self.session.run, setting, values)
        except InputError as error:
            return self._refuse(str(error))
        self.setting, self._work = setting, self.session.work
        self.seeds = 1 if setting == "seed" else max(seeds, 1)
        self._background.start(
            [trial(v.start, repeat) for repeat in range(self.seeds) for v in self._variants]
        )
        self.asked.emit()
        self.changed.emit()
        return True

    @property
    def busy(self) -> bool:
        return self._background.busy

    @property
    def variants(self) -> list[Entry]:
        entries = []
        for number, variant in enumerate(self._variants):
            outcomes = tuple(filter(None, self._background.answers[number :: len(self._variants)]))
            run = next((outcome.run for outcome in outcomes if outcome.run), variant.start)
            entries.append(Entry(variant.name, number, replace(self._work, run=run), outcomes))
        return entries

    def stop(self) -> None:
        """The variants stay as far as they have got."""
        self._background.cancel()
        self.changed.emit()

    def close_what_if(self) -> None:
        self.setting, self._variants = None, []
        self._background.start([])
        self.stop()

    def adopt(self, name: str) -> bool:
        """Make a variant, or else a pinned run, the open one. Undo goes back."""
        session, variant = self.session, next((v for v in self.variants if v.name == name), None)
        entry = variant or next((pin for pin in self.pins if pin.name == name), None)
        if entry is None:
            return self._refuse(f"There is no variant or pinned run {name!r:.40}.")
        if entry.work.origin is not session.work.origin:  # It must not be saved over other work.
            session.open(replace(entry.work, path=None, edited=True, origin=object()))
            return True

        def adopted(run: Run) -> Run:
            return replace(entry.work.run, about=run.about)

        what = SETTINGS[self.setting].title if variant and self.setting else "Pinned Run"
        session.pause()
        return session.edit(f"Adopt {what} {name}", adopted)

    def _refuse(self, reason: str) -> bool:
        self.session.problem.emit(reason)
        return False

    @Slot()
    def _drop_if_stale(self) -> None:
        if self.setting and self.session.work.origin is not self._work.origin:
            self.close_what_if()


def _subject(run: Run) -> object:
    task = run.setup.task
    return task.kind, task.input_names, task.target_names
