"""Goes through a lesson, by working the same session that the user does."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal, Slot

from nnviz.experiment import edits, files
from nnviz.experiment.undo import Work
from nnviz.gui.panels.stage import Stage
from nnviz.gui.state.doctor import Doctor
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import figure, percent
from nnviz.insight.lesson import BLANK, Lesson, LessonStep, facts_of, lesson_path, load_lesson
from nnviz.problems import InputError

RUN_SECONDS = 7
UNEXPECTED = "This run went another way than the lesson expects. What is different about it?"


class Teacher(QObject):
    """A step first waits for its run, which Next or Play starts, and then says what happened."""

    changed = Signal()
    entered = Signal()  # Another step, or none.

    def __init__(self, session: Session, stage: Stage, doctor: Doctor) -> None:
        super().__init__(session)
        self.session, self.comparison, self.worksheet = session, stage.comparison, stage.worksheet
        self.lesson: Lesson | None = None
        self.text = self.question = self.outcome = ""
        self.is_waiting = False
        self._folder = Path()
        self._starts: list[Work] = []  # What each step so far began with.
        self._has_asked = False
        self.is_aside = False  # While other work is open.
        # While the class thinks, the doctor must not give the answer away.
        self.changed.connect(lambda: doctor.hush(self.is_waiting and not self.is_aside))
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
        self.is_waiting = self._has_asked = False
        if self._is_ours:
            self.session.revise("Lesson Step", work)
        else:
            self.session.open(work)
        if step.worksheet and self.worksheet.position >= step.worksheet - 1:
            self.worksheet.go_to(max(step.worksheet - 2, 0))
        facts = self._facts()
        self.text, self.question = _filled(step.text, facts), _filled(step.ask, facts)
        self.outcome, self.is_waiting = "", True
        self.entered.emit()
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
            self._has_asked = True
            self.is_waiting = self.comparison.what_if(step.what_if.setting, step.what_if.values)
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
            or (step.what_if and (self.comparison.busy or not self._has_asked))
        ):
            facts, self.is_waiting = self._facts(), False
            holds = step.holds(self.session.run, facts)
            self.outcome = _filled(step.then, facts) if holds else UNEXPECTED
        self.changed.emit()

    def _facts(self) -> dict[str, float]:
        errors = [variant.median("train_error") for variant in self.comparison.variants]
        return facts_of(self.session.run, errors)


def _prepared(lesson: Lesson, folder: Path, index: int, work: Work) -> Work:
    step = lesson.steps[index]
    try:
        if step.open:
            source = step.open if step.open in files.EXAMPLES else str(folder / step.open)
            run = edits.with_about(files.open_source(source), notes="")  # They would tell.
            work = Work(run, lesson.title, is_example=True)
        run = step.applied(work.run)
    except InputError as error:
        raise InputError(f"Step {index + 1} of the lesson: {error}") from None
    speed = max(round((run.setup.training.epochs - run.epoch) / RUN_SECONDS), 1)
    return replace(work, run=edits.with_about(run, speed=speed) if step.run else run)


def _filled(text: str, facts: dict[str, float]) -> str:
    def written(name: str) -> str:
        if name.endswith("accuracy"):
            return percent(facts[name])
        if name.endswith("epoch") and isinstance(facts[name], int):  # Or else it does not apply.
            return f"{facts[name]:,}"
        return figure(facts[name], 4 if name == "forecast" else 3)

    return BLANK.sub(lambda blank: written(blank[1]), text.strip())
