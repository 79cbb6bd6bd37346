"""A lesson: steps that set an experiment up, ask the class, run it and say what happened."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from nnviz.data.tasks import ClassificationTask, SequenceTask
from nnviz.experiment import edits, files, reshaping
from nnviz.experiment.defaults import output_layer
from nnviz.experiment.run import Run
from nnviz.experiment.settings import Layer
from nnviz.folders import RESOURCES
from nnviz.insight.doctor import CODES, diagnose
from nnviz.insight.scores import baseline_accuracy
from nnviz.insight.whatif import MOST_VARIANTS, SETTINGS
from nnviz.insight.worksheet.update import Worksheet
from nnviz.problems import InputError, check_limit
from nnviz.schema import Schema

SUFFIX = ".toml"
# A file's name is its place in the course, a hyphen, and the lesson's name.
LESSONS = {
    path.stem.partition("-")[2]: path for path in sorted((RESOURCES / "lessons").glob(f"*{SUFFIX}"))
}
BLANK = re.compile(r"\{(\w+)\}")  # Where a text quotes a fact.
FACTS = (
    *("epoch", "train_error", "test_error", "best_test_error", "train_accuracy", "test_accuracy"),
    *("validation_error", "validation_accuracy", "best_epoch", "baseline_accuracy"),
    *("forecast", "row_error", "row_error_after", "delta_1", "delta_2"),
    *(f"variant_{number + 1}" for number in range(MOST_VARIANTS)),
)


def one_of(choices: Sequence[str]) -> AfterValidator:
    def check(name: str) -> str:
        if name not in choices:
            raise InputError(f"{name!r:.40} should be one of {', '.join(choices)}.")
        return name

    return AfterValidator(check)


Bound = Annotated[float, Field(allow_inf_nan=True)]
Code = Annotated[str, one_of(CODES)]
Fact = Annotated[str, one_of(FACTS)]


class WhatIf(Schema):
    setting: Annotated[str, one_of(list(SETTINGS))]
    values: tuple[Any, ...] | None = None


class LessonStep(Schema):
    text: str
    # What it sets, in this order.
    open: str | None = None
    generator: dict[str, Any] | None = None
    task: dict[str, Any] | None = None
    layers: tuple[Layer, ...] | None = Field(default=None, min_length=1)
    reshape: tuple[Layer, ...] | None = Field(default=None, min_length=1)  # It keeps the weights.
    training: dict[str, Any] | None = None
    fix: tuple[Code, ...] = ()
    reset: bool = False
    # What it shows, and does.
    look: tuple[str, ...] = ()
    ask: str = ""
    run: bool = False
    what_if: WhatIf | None = None
    worksheet: int | None = Field(default=None, ge=1)  # The step of the worksheet to go as far as.
    # What it says afterwards, and what must be true for that to be said.
    then: str = ""
    expect: dict[Fact, tuple[Bound, Bound]] = Field(default_factory=dict)
    finds: tuple[Code, ...] | Literal["nothing"] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in BLANK.findall(self.text + self.ask + self.then):
            if name not in FACTS:
                raise InputError(f"{{{name}}} should be one of {', '.join(FACTS)}.")
        return self

    def applied(self, run: Run) -> Run:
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

    def holds(self, run: Run, facts: dict[str, float]) -> bool:
        found = {finding.code for finding in diagnose(run)} if self.finds else set()
        return (not found if self.finds == "nothing" else found.issuperset(self.finds)) and all(
            low <= facts[name] <= high for name, (low, high) in self.expect.items()
        )


def _ending_like(usual: Layer, layers: tuple[Layer, ...]) -> tuple[Layer, ...]:
    """What a lesson does not say of its last layer is taken from the usual one."""
    return *layers[:-1], usual.but(**layers[-1].model_dump(exclude_unset=True))


class Lesson(Schema):
    title: str
    steps: tuple[LessonStep, ...] = Field(min_length=1)


def lesson_titles() -> dict[str, str]:
    return {name: _content(path).get("title", name) for name, path in LESSONS.items()}


def lesson_path(source: str) -> Path:
    """A lesson's name, or a file."""
    if source not in LESSONS and not files.is_file(source):
        raise InputError(f"There is no lesson {source!r}. Lessons: {', '.join(LESSONS)}.")
    return LESSONS.get(source, Path(source))


def load_lesson(path: Path) -> Lesson:
    with files.naming("open", path):
        return Lesson.of(**_content(path))


def _content(path: Path) -> dict[str, Any]:
    check_limit(path.stat().st_size, "bytes in a file")
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"It is not valid TOML: {error}.") from None


def facts_of(run: Run, variant_errors: Sequence[float] = ()) -> dict[str, float]:
    """What a lesson may quote, and check. NaN is a fact that does not apply."""
    answers, data, sheet = run.answers, run.setup.data, Worksheet(run, 0)
    facts = dict.fromkeys(FACTS, np.nan) | {
        "epoch": run.epoch,
        "train_error": answers.train_error,
        "validation_error": answers.validation_error,
        "best_epoch": np.nan if run.best_epoch is None else run.best_epoch,
        "test_error": answers.test_error,
        "best_test_error": run.history.test_errors.min(initial=answers.test_error),
        "row_error": sheet.error,
        "row_error_after": sheet.new_error,
    }
    if isinstance(data.task, ClassificationTask):
        facts["train_accuracy"] = answers.accuracy(data.train_rows)
        facts["validation_accuracy"] = answers.accuracy(data.validation_rows)
        facts["baseline_accuracy"] = baseline_accuracy(data, data.test_rows)
        facts["test_accuracy"] = answers.accuracy(data.test_rows)
    if isinstance(data.task, SequenceTask):
        facts["forecast"] = answers.forecast(1)[0]
    facts |= zip(("delta_1", "delta_2"), sheet.delta(0).ravel(), strict=False)
    return facts | {f"variant_{k + 1}": error for k, error in enumerate(variant_errors)}
