"""The runs that are set beside the open one: those that were pinned, and a what-if's variants."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import Signal, Slot

from nnviz.experiment import pins
from nnviz.experiment.pins import PIN_NAMES
from nnviz.experiment.run import Pin, Run
from nnviz.experiment.undo import Work
from nnviz.gui.state.background import Background
from nnviz.gui.state.cross_validator import CrossValidator
from nnviz.gui.state.session import Session
from nnviz.insight.changes import distinctions
from nnviz.insight.whatif import SEEDS, SETTINGS, Outcome, Variant, trial, variants


class ComparedRun(NamedTuple):
    """A pinned run, or a variant."""

    name: str
    number: int  # Which colour it has.
    work: Work  # What adopting it gives.
    outcomes: tuple[Outcome, ...]  # One for each seed that has been started.

    def beside(self, run: Run) -> str:
        """Its name, and the weightiest things that tell it from the run."""
        own = self.work.run
        if own.about.title != run.about.title:
            return f"{self.name} · {self.work.name}"
        traits, _ = distinctions([own.setup, run.setup])
        return f"{self.name} · {', '.join(traits[:2]) or f'to epoch {own.epoch:,}'}"

    def median(self, score: str) -> float:
        """Over the seeds, of one of an `Outcome`'s numbers."""
        scores = [getattr(outcome, score) for outcome in self.outcomes]
        return float(np.median(scores)) if scores else np.nan


class Comparison(Background):
    """Whatever cannot be done is said in the strip, and the method returns False."""

    changed = Signal()
    asked = Signal()  # A what-if has begun, and should be seen.

    def __init__(self, session: Session) -> None:
        super().__init__(session, 100)
        self._entries: dict[Pin, ComparedRun] = {}  # Of the pins that are shown.
        self._entries_for: object = None
        self.setting: str | None = None  # What the what-if varies, while there is one.
        self.values: Sequence[Any] | None = None  # With None, it tries the usual ones.
        self.seeds = 0
        self._variants: list[Variant] = []
        self.folds = CrossValidator(session)
        self._varied = session.work
        self.progressed.connect(self.changed)
        session.opened.connect(self.close_what_if)
        session.switched.connect(self._follow_pins)

    def still(self, session: Session) -> "Comparison":
        """A copy for another session, which stays as this one is now."""
        copy = Comparison(session)
        copy.setting, copy.seeds = self.setting, self.seeds
        copy._variants, copy.answers = self._variants, self.answers
        copy.folds.hold(self.folds)
        return copy

    def pin(self) -> bool:
        """Keep the run as it is on screen, to see it beside whatever comes next."""
        return self.session.edit("Pin", pins.pinned)

    @property
    def pins(self) -> tuple[ComparedRun, ...]:
        """Those of the open task."""
        return tuple(self._entries.values())

    def unpin(self, name: str | None = None) -> None:
        """One pinned run, or all of them."""
        self.session.edit("Unpin", partial(pins.unpinned, name=name))

    def list_variants(
        self, setting: str, values: Sequence[Any] | None = None, seeds: int = SEEDS
    ) -> bool:
        """Show a what-if's variants untrained, so that a class can guess how they will do."""
        with self.session.reporting():
            self._variants = variants(self.session.run, setting, values)
            self.setting, self.values, self._varied = setting, values, self.session.work
            self.seeds = 1 if setting == "seed" else max(seeds, 1)
            self.start([])
            self.stop()
            return True
        return False

    @property
    def is_untrained(self) -> bool:
        """Are there variants whose training has not been started?"""
        return bool(self._variants) and not self.answers

    def what_if(
        self, setting: str, values: Sequence[Any] | None = None, seeds: int = SEEDS
    ) -> bool:
        """Train a variant for each of these values, or the usual ones, of one of `SETTINGS`."""
        if not self.list_variants(setting, values, seeds):
            return False
        self.start([trial(v.start, repeat) for repeat in range(self.seeds) for v in self._variants])
        self.asked.emit()
        self.changed.emit()
        return True

    @property
    def variants(self) -> list[ComparedRun]:
        entries = []
        for number, variant in enumerate(self._variants):
            outcomes = tuple(filter(None, self.answers[number :: len(self._variants)]))
            run = next((outcome.run for outcome in outcomes if outcome.run), variant.start)
            entries.append(
                ComparedRun(variant.name, number, replace(self._varied, run=run), outcomes)
            )
        return entries

    def close_what_if(self) -> None:
        self.setting, self._variants = None, []
        self.start([])
        self.stop()

    def adopt(self, name: str) -> bool:
        """Make a variant, or else a pinned run, the open one. Undo goes back."""
        session, variant = self.session, next((v for v in self.variants if v.name == name), None)
        entry = variant or next((pin for pin in self.pins if pin.name == name), None)
        if entry is None:
            session.problem.emit(f"There is no variant or pinned run {name!r:.40}.")
            return False

        def adopted(run: Run) -> Run:
            return replace(entry.work.run, about=run.about, pins=run.pins)

        what = SETTINGS[self.setting].title if variant and self.setting else "Pinned Run"
        session.pause()
        return session.edit(f"Adopt {what} {name}", adopted)

    @Slot()
    def _follow_pins(self) -> None:
        run, before = self.session.run, self._entries
        if (run.pins, run.setup.data) != self._entries_for:
            self._entries_for = run.pins, run.setup.data
            self._entries = {pin: before.get(pin) or self._entry(pin) for pin in pins.shown(run)}
            if list(self._entries) != list(before):
                self.changed.emit()

    def _entry(self, pin: Pin) -> ComparedRun:
        work = Work(pin.run, pin.run.about.title)
        return ComparedRun(pin.name, PIN_NAMES.index(pin.name), work, (Outcome.of(pin.run),))
