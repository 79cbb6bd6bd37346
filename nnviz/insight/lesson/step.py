"""One step of a lesson: what it sets, what it shows and asks, and what it claims."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from string import ascii_uppercase
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from nnviz.data.task_cells import only_rows
from nnviz.data.tasks import ClassificationTask, Task
from nnviz.experiment import edits, files, pins, reshaping
from nnviz.experiment.defaults import output_layer
from nnviz.experiment.fine_tuning import fine_tuned
from nnviz.experiment.run import Run
from nnviz.experiment.settings import Layer
from nnviz.insight.doctor import CODES, diagnose
from nnviz.insight.lesson.facts import Facts, checked_fact
from nnviz.insight.lesson.markup import facts_in
from nnviz.insight.view_state import OptionValue, ViewState
from nnviz.insight.whatif import SETTINGS
from nnviz.problems import InputError
from nnviz.schema import OneOf, Schema

LETTERS = ascii_uppercase[:6]  # Of a question's choices.
LONGEST_TEXT = 5000


def _quoting_known_facts(text: str) -> str:
    for name in facts_in(text):
        checked_fact(name)
    return text


def _beside_the_lesson(source: str) -> str:
    """On Windows, a full path can name another computer, which opening it would call."""
    if PureWindowsPath(source).anchor:
        raise InputError("A lesson opens an example, or a file beside it. Give no full path.")
    return source


def _known_bound(bound: float | str) -> float | str:
    """A number, or the name of a fact to compare with."""
    return checked_fact(bound) if isinstance(bound, str) else bound


Code = OneOf[str, CODES]
Fact = Annotated[str, AfterValidator(checked_fact)]
Bound = Annotated[Annotated[float, Field(allow_inf_nan=True)] | str, AfterValidator(_known_bound)]
Text = Annotated[str, Field(max_length=LONGEST_TEXT), AfterValidator(_quoting_known_facts)]


class WhatIf(Schema):
    setting: OneOf[str, SETTINGS]
    values: tuple[Any, ...] | None = None


class LessonStep(Schema):
    text: Text
    # What it sets, in this order.
    unpin: bool = False
    pin: bool = False  # The run that the step before has left.
    open: Annotated[str, AfterValidator(_beside_the_lesson)] | None = None
    classes: tuple[str | int, ...] = ()  # Only the rows of these are kept,
    rows: int | None = Field(default=None, ge=1)  # and only the first so many.
    generator: dict[str, Any] | None = None
    task: dict[str, Any] | None = None
    layers: tuple[Layer, ...] | None = Field(default=None, min_length=1)
    reshape: tuple[Layer, ...] | None = Field(default=None, min_length=1)  # It keeps the weights.
    training: dict[str, Any] | None = None
    fix: tuple[Code, ...] = ()
    reset: bool = False
    keep_weights: bool = False  # Of the run before, to fine-tune them.
    # What it shows.
    views: ViewState | None = None  # All of it, which the three keys below then change.
    show: tuple[str, ...] = Field(default=(), max_length=2)  # The views that fill the screen.
    options: dict[str, dict[str, OptionValue]] = Field(default_factory=dict)
    look: tuple[str, ...] = ()
    # What it asks, and does.
    ask: Text = ""
    choices: tuple[Text, ...] = Field(default=(), max_length=len(LETTERS))
    run: bool = False
    what_if: WhatIf | None = None
    worksheet: int | None = Field(default=None, ge=1)  # The step of the worksheet to go as far as.
    # What it says afterwards, and what must be true for that to be said.
    answer: str | None = None  # The letter of the right choice.
    then: Text = ""
    doctor: bool = False
    expect: dict[Fact, tuple[Bound, Bound]] = Field(default_factory=dict)
    finds: tuple[Code, ...] | Literal["nothing"] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        letters = list(LETTERS[: len(self.choices)])
        if self.answer is not None and not letters:
            raise InputError("A step with an answer needs choices.")
        if self.answer is not None and self.answer not in letters:
            raise InputError(f"The answer should be a choice's letter: {', '.join(letters)}.")
        return self

    @property
    def waits_for_next(self) -> bool:
        """Does only Next end it? Training and the worksheet can also be worked by hand."""
        is_only_a_question = bool(self.ask or self.choices) and not (self.run or self.worksheet)
        return is_only_a_question or self.what_if is not None

    def start(self, run: Run, folder: Path) -> Run:
        """The run that the step begins with, after this one. Its files are in the folder."""
        run = before = pins.unpinned(run) if self.unpin else run
        if self.pin and run.epoch > 0:  # The class may have pressed Reset.
            run = pins.pinned(run)
        if self.open:
            if self.open in files.EXAMPLES:
                opened = files.example(self.open)
            else:
                opened = files.open_source(str(folder / self.open))
            opened = edits.with_about(opened, notes="")  # They would give the answer away.
            run = replace(opened, pins=run.pins) if self.pin else opened
        return fine_tuned(self.applied(run), before) if self.keep_weights else self.applied(run)

    def applied(self, run: Run) -> Run:
        if self.classes or self.rows:
            run = edits.with_task(run, _part_of(run.entered.task, self.classes, self.rows))
        if self.generator:
            run = edits.with_generator(run, **self.generator)
        if self.task:
            run = edits.with_task_settings(run, **self.task)
        if self.layers:
            run = edits.with_layers(run, _ending_like(output_layer(run.setup.task), self.layers))
        if self.reshape:
            run = reshaping.with_layers(run, _ending_like(run.setup.layers[-1], self.reshape))
        if self.training:
            run = edits.with_training(run, **self.training)
        for code in self.fix:  # One that is no longer found needs no fix.
            run = next((f.fix.apply(run) for f in diagnose(run) if f.code == code), run)
        return edits.reset(run) if self.reset else run

    def claims(self, facts: Facts) -> dict[str, bool]:
        """For each fact that it expects and each finding, whether the run bears it out."""

        def value(bound: str | float) -> float:
            return facts[bound] if isinstance(bound, str) else bound

        expected = {
            name: bool(value(low) <= facts[name] <= value(high))
            for name, (low, high) in self.expect.items()
        }
        found = {finding.code for finding in diagnose(facts.run)} if self.finds else set()
        if self.finds == "nothing":
            return expected | {"finds nothing": not found}
        return expected | {f"finds {code}": code in found for code in self.finds}

    def holds(self, facts: Facts) -> bool:
        return all(self.claims(facts).values())


def _part_of(task: Task, classes: Sequence[str | int], most: int | None) -> Task:
    if not isinstance(task, ClassificationTask):
        raise InputError("Only a classification can be cut down to some classes or rows.")
    rows = [row for row, label in enumerate(task.labels) if label in classes or not classes]
    return only_rows(task, rows[:most]).but(empty_classes=())


def _ending_like(usual: Layer, layers: tuple[Layer, ...]) -> tuple[Layer, ...]:
    """What a lesson does not say of its last layer is taken from the usual one."""
    return *layers[:-1], usual.but(**layers[-1].model_dump(exclude_unset=True))
