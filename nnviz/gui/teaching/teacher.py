"""Goes through a lesson, by working the same session that the user does."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

from PySide6.QtCore import QObject, Signal, Slot

from nnviz.experiment import edits
from nnviz.experiment.undo import Work
from nnviz.gui.panels.stage import Stage
from nnviz.gui.state.doctor import Doctor
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import figure, percent
from nnviz.insight.lesson import Lesson, LessonStep, lesson_path, load_lesson
from nnviz.insight.lesson.facts import COUNTS, Facts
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
        self._folder = Path()
        self._starts: list[Work] = []  # What each step so far began with.
        self._was_told = False  # Has Next been pressed in this step?
        self.is_aside = False  # While other work is open.
        self.changed.connect(self._hush_doctor)
        session.switched.connect(self._follow)
        session.switched.connect(self._conclude)
        self.comparison.changed.connect(self._conclude)
        session.views_changed.connect(self._conclude)

    @property
    def number(self) -> int:
        """Of the step, counted from 1."""
        return len(self._starts)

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
        try:
            path = lesson_path(source)
            lesson = load_lesson(path)
            first = _prepared(lesson, path.parent, 0, self.session.work)
        except InputError as error:
            self.session.problem.emit(str(error))
            return
        self.lesson, self._folder, self._starts = lesson, path.parent, [first]
        self._enter()

    def end(self) -> None:
        self.lesson, self.is_waiting, self.is_aside = None, False, False
        if self.comparison.is_untrained:
            self.comparison.close_what_if()
        self.entered.emit()
        self.changed.emit()

    def next(self) -> None:
        if not (self.lesson and self.step):
            return
        if self.is_aside:
            self._enter()
        elif self.is_waiting:
            self._carry_out(self.step)
        elif self.number < len(self.lesson.steps):
            try:  # The lesson goes on from what the class has made of it.
                work = _prepared(self.lesson, self._folder, self.number, self.session.work)
            except InputError as error:
                self.session.problem.emit(str(error))
                return
            self._starts.append(work)
            self._enter()

    def back(self) -> None:
        if self._is_within_worksheet:
            self.worksheet.previous_step()
        elif self.lesson:
            del self._starts[max(self.number - 1, 1) :]
            self._enter()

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
        return self.session.work.origin is self._starts[-1].origin

    def _enter(self) -> None:
        step, work = self.step, self._starts[-1]
        assert step
        self.is_waiting = self.is_borne_out = self._was_told = False
        if step.what_if or self.comparison.is_untrained:  # After Back, an answer would be on show.
            self.comparison.close_what_if()
        if self._is_ours:
            self.session.revise("Lesson Step", work)
        else:
            self.session.open(work, takes_pins=False)
        if step.what_if:
            self.comparison.list_variants(step.what_if.setting, step.what_if.values)
        if step.worksheet and self.worksheet.position >= step.worksheet - 1:
            self.worksheet.go_to(max(step.worksheet - 2, 0))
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
    return Work(run, lesson.title, is_example=True) if step.open else replace(work, run=run)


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
