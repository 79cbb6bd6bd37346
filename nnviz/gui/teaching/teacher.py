"""Goes through a lesson, by working the same session that the user does."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal, Slot

from nnviz.experiment import edits
from nnviz.experiment.undo import Work
from nnviz.gui.panels.stage import Stage
from nnviz.gui.state.doctor import Doctor
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import figure, percent
from nnviz.insight.lesson import Lesson, LessonStep, lesson_path, load_lesson
from nnviz.insight.lesson.facts import COUNTS, Facts
from nnviz.insight.lesson.recording import reword_step
from nnviz.problems import InputError

RUN_SECONDS = 7
Quote = Callable[[str], str]  # Gives a fact's value, as it is written in a text.


class Teacher(QObject):
    """A step first waits for its run, which Next or Play starts, and then says what happened."""

    changed = Signal()
    entered = Signal()  # Another step, or none.

    def __init__(self, session: Session, stage: Stage, doctor: Doctor) -> None:
        super().__init__(session)
        self.session, self.comparison, self.worksheet = session, stage.comparison, stage.worksheet
        self.lesson: Lesson | None = None
        self.doctor = doctor
        self.before = self.after = _quoting(self.facts)  # When the step began, and when it ended.
        self.is_waiting = False
        self.is_borne_out = False  # Has the step ended with all of its claims true?
        self.vote: str | None = None  # The letter of the class's choice.
        self.path = Path()  # Of the lesson's file.
        self.number = 0  # Of the step, counted from 1.
        self._starts: dict[int, Work] = {}  # What each step so far began with, by its number.
        self._made: dict[int, Work] = {}  # What the user has made of a step, to come back to.
        self._origin: object = None  # Of this step's work.
        self._was_told = False  # Has Next been pressed in this step?
        self.is_aside = False  # While other work is open.
        self.changed.connect(self._hush_doctor)
        session.changed.connect(self._keep_changes)
        session.switched.connect(self._follow)
        session.switched.connect(self._conclude)
        self.comparison.changed.connect(self._conclude)
        session.views_changed.connect(self._conclude)

    @property
    def step(self) -> LessonStep | None:
        return self.lesson.steps[self.number - 1] if self.lesson else None

    @property
    def facts(self) -> Facts:
        errors = [variant.median("train_error") for variant in self.comparison.variants]
        return Facts(self.session.run, errors, self.session.views)

    def choose(self, letter: str) -> None:
        if self.is_waiting:
            self.vote = None if letter == self.vote else letter
            self.changed.emit()

    def begin(self, source: str) -> None:
        with self.session.reporting():
            path = lesson_path(source)
            lesson = load_lesson(path)
            first = _prepared(lesson, path.parent, 0, self.session.work)
            self.lesson, self.path, self._origin = lesson, path, None
            self.number, self._starts, self._made = 1, {1: first}, {}
            self._enter(1)

    def reword(self, path: Path, words: dict[str, Any]) -> None:
        """Save the lesson there, with these words in this step. The run stays as it is."""
        if load_lesson(self.path) != self.lesson:
            raise InputError(f"{self.path.name} has changed since it was opened. Open it again.")
        reword_step(self.path, path, self.number, words)
        self.lesson, self.path = load_lesson(path), path
        self.changed.emit()

    def end(self) -> None:
        self.lesson, self.is_waiting, self.is_aside = None, False, False
        self._starts, self._made, self._origin = {}, {}, None
        if self.comparison.is_untrained:
            self.comparison.close_what_if()
        self.entered.emit()
        self.changed.emit()

    def next(self) -> None:
        if not (self.lesson and self.step):
            return
        if self.is_aside:
            self._enter(self.number)
        elif self.is_waiting:
            self._carry_out(self.step)
        elif self.number + 1 in self._made:
            self._enter(self.number + 1)
        elif self.number < len(self.lesson.steps):
            with self.session.reporting():  # The lesson goes on from what the class has made of it.
                work = _prepared(self.lesson, self.path.parent, self.number, self.session.work)
                self._starts[self.number + 1] = work
                self._enter(self.number + 1)

    def back(self) -> None:
        if self._is_within_worksheet:
            self.worksheet.previous_step()
        elif self.lesson:
            self._enter(max(self.number - 1, 1))

    @property
    def can_go_back(self) -> bool:
        return self.number > 1 or self._is_within_worksheet

    @property
    def _is_within_worksheet(self) -> bool:
        """Is this step part of the way along its own stretch of the worksheet?"""
        if not (self.lesson and self.step and self.step.worksheet) or self.is_aside:
            return False
        first = max((s.worksheet or 1 for s in self.lesson.steps[: self.number - 1]), default=1)
        return self.is_waiting and self.worksheet.position >= first

    @property
    def _is_ours(self) -> bool:
        return self.session.work.origin is self._origin

    @Slot()
    def _keep_changes(self) -> None:
        work = self.session.work
        if self._is_ours and (work.edited or work.path):
            self._made[self.number] = work
        elif self._is_ours:
            self._made.pop(self.number, None)

    def _switch_to(self, number: int) -> None:
        """A step replaces only what the lesson itself made. The user's own work is set aside."""
        work, is_made = self._made.get(number, self._starts[number]), number in self._made
        goes_on = work.origin is self._origin and self._is_ours and self.number not in self._made
        if not (is_made or goes_on):
            work = self._starts[number] = replace(work, origin=object())
        self.number, self._origin = number, work.origin
        if goes_on:
            self.session.revise("Lesson Step", work)
        elif is_made:
            self.session.return_to(work)
        else:
            self.session.open(work, takes_pins=False)

    def _enter(self, number: int) -> None:
        assert self.lesson
        step = self.lesson.steps[number - 1]
        position = self.worksheet.position if self._is_ours and not step.open else 0
        self.is_waiting = self.is_borne_out = self._was_told = False
        if step.what_if or self.comparison.is_untrained:  # After Back, an answer would be on show.
            self.comparison.close_what_if()
        self._switch_to(number)
        if step.what_if:
            self.comparison.list_variants(step.what_if.setting, step.what_if.values)
        if step.worksheet:
            self.worksheet.go_to(min(max(position, self.worksheet.position), step.worksheet - 2))
        self.entered.emit()  # First, since a fact may depend on the step's views.
        self.before, self.vote, self.is_waiting = _quoting(self.facts), None, True
        self._conclude()
        self.changed.emit()

    def _carry_out(self, step: LessonStep) -> None:
        if self._must_turn_pages(step):
            self.is_waiting = self.worksheet.next_step() and self.is_waiting
        elif self._must_train(step):
            if self.session.playing:
                self.session.set_speed("max")
            self.session.play()
        elif step.what_if and not self.comparison.busy:
            self.is_waiting = self.comparison.what_if(step.what_if.setting, step.what_if.values)
            self._was_told = True
        else:
            self._was_told = True
            self._conclude()
        self.changed.emit()

    def _must_turn_pages(self, step: LessonStep) -> bool:
        return step.worksheet is not None and self.worksheet.position < step.worksheet - 1

    def _must_train(self, step: LessonStep) -> bool:
        return step.run and not (self.session.run.finished or self.session.run.diverged)

    @Slot()
    def _follow(self) -> None:
        if self.lesson and self.is_aside == self._is_ours:
            self.is_aside = not self._is_ours
            self.entered.emit()
            self.changed.emit()

    @Slot()
    def _conclude(self) -> None:
        step = self.step
        if not (step and self.is_waiting and self._is_ours):
            return
        if not (
            self._must_train(step)
            or self._must_turn_pages(step)
            or (step.what_if and self.comparison.busy)
            or (step.waits_for_next and not self._was_told)
        ):
            facts, self.is_waiting = self.facts, False
            self.after, self.is_borne_out = _quoting(facts), step.holds(facts)
            if step.doctor:
                self.doctor.show("" if step.finds in ("nothing", ()) else step.finds[0])
        self.changed.emit()

    @Slot()
    def _hush_doctor(self) -> None:
        """It would give away this step's answer, or the next one's."""
        step = None if self.is_aside else self.step
        self.doctor.hush(step is not None and (self.is_waiting or not step.doctor))


def _prepared(lesson: Lesson, folder: Path, index: int, work: Work) -> Work:
    step = lesson.steps[index]
    try:
        run = step.start(work.run, folder)
    except InputError as error:
        raise InputError(f"Step {index + 1} of the lesson: {error}") from None
    if step.run:
        speed = max(round((run.setup.training.epochs - run.epoch) / RUN_SECONDS), 1)
        run = edits.with_about(run, speed=speed)
    if step.open:
        return Work(run, lesson.title, is_example=True)
    return Work(run, work.name, is_example=True, reading=work.reading, origin=work.origin)


def _quoting(facts: Facts) -> Quote:
    @cache
    def written(name: str) -> str:
        value = facts[name]
        if name.endswith("accuracy"):
            return percent(value).replace(" ", "\N{NO-BREAK SPACE}")
        if name.endswith(COUNTS) and math.isfinite(value):
            return f"{value:,.0f}"
        return figure(value, 4 if name.endswith("forecast") else 3)

    return written
