"""The tasks that learn from a table, and the list of all kinds. Each keeps the user's own units."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from math import prod
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    Field,
    PositiveInt,
    ValidationInfo,
    field_serializer,
    field_validator,
    model_validator,
)

from nnviz.data.base_task import BaseTask
from nnviz.data.features import ExtraName, Features
from nnviz.data.generators import Bars, Curve, Points, Recipe, Remember
from nnviz.data.labels import Label, Labels, in_order
from nnviz.data.pictures.style import Style, measured_style
from nnviz.data.sequences.task import SequenceTask as SequenceTask
from nnviz.data.texts.task import TextTask as TextTask
from nnviz.engine.arrays import Array, Integers
from nnviz.problems import InputError, check_limit, check_pictures
from nnviz.schema import (
    Rows,
    RowsWithGaps,
    Several,
    Vector,
    listed_or_packed,
    listed_or_packed_pixels,
    plain_errors,
    setting,
)

SPLIT_FIELDS = "given_parts", "groups", "times"


def _pixel_names(height: int, width: int, channels: int) -> tuple[str, ...]:
    """Such as r2c5, for row 2 and column 5."""
    usual = {1: [""], 3: [" red", " green", " blue"]}
    endings = usual.get(channels) or [f" channel {k + 1}" for k in range(channels)]
    pixels = (f"r{row + 1}c{column + 1}" for row in range(height) for column in range(width))
    return tuple(pixel + ending for pixel in pixels for ending in endings)


class TableTask(BaseTask):
    """Rows of inputs, each with its answer. NaN is a missing input."""

    inputs: RowsWithGaps
    # How a row's inputs are arranged: (height, width, channels) or (steps, channels).
    shape: Annotated[Several[PositiveInt], Field(min_length=1, max_length=3)] | None = None
    # The names in each column that holds them. Its inputs are places in that list.
    categories: dict[str, Several[str]] = Field(default_factory=dict)
    extras: Several[ExtraName] = setting(
        (), "Extra inputs", "A well-chosen extra input can do the work of a hidden layer."
    )
    # What the split needs to know of each row. A row that is added has 0 for each.
    given_parts: Vector | None = None  # 0 for training, 1 for validation and 2 for the test.
    groups: Vector | None = None  # Rows with the same number stay in one part, unless it is 0.
    times: Vector | None = None  # Later rows have larger numbers. Without it, they come later.
    group_name: str = ""  # The columns that those two were read from.
    time_name: str = ""

    @model_validator(mode="before")
    @classmethod
    def _generate(cls, given: Any) -> Any:
        """A generator stands in for rows that are left out."""
        if not isinstance(given, dict) or "inputs" in given or given.get("generator") is None:
            return given
        with plain_errors("generator"):
            return cls._recipe(given["generator"]).data() | given

    @classmethod
    def _recipe(cls, given: Any) -> Recipe:
        return Curve.model_validate(given)

    @field_validator("generator", mode="before", check_fields=False)
    @classmethod
    def _choose_recipe(cls, given: Any) -> Recipe | None:
        return None if given is None else cls._recipe(given)

    @field_serializer("inputs")
    def _pack_pixels(self, inputs: Array) -> Any:
        return listed_or_packed_pixels(inputs) if self.is_pictures else listed_or_packed(inputs)

    def _check_rows(self, answers: int, name: str, targets: int) -> None:
        if not self.inputs.size:
            raise InputError("There are no inputs to learn from.")
        check_limit(self.inputs.shape[1], "weights")  # Each input needs one at least.
        if answers != len(self.inputs):
            raise InputError(f"There are {len(self.inputs)} rows of inputs but {answers} {name}.")
        if len(self.input_names) not in (0, self.inputs.shape[1]):
            raise InputError(f"input_names should have {self.inputs.shape[1]} names.")
        if len(self.target_names) not in (0, targets):
            raise InputError(f"target_names should have {targets} names.")
        if len(set(self.input_names)) < len(self.input_names):
            [(twice, _)] = Counter(self.input_names).most_common(1)
            raise InputError(f"Two inputs are called {twice!r}.")
        if self.extras and not self.is_plane:
            raise InputError("Extra inputs need a task with two inputs, both numbers.")
        self._check_split()
        self._check_shape()
        self._check_categories()
        if self.is_pictures:
            self._check_pictures(targets)
        else:
            check_limit(answers * (len(self.features.names) + targets), "table cells")

    def _check_pictures(self, targets: int) -> None:
        check_pictures(*self.inputs.shape)
        if not self.is_autoencoder:
            check_limit(len(self.inputs) * targets, "table cells")
        if (gaps := np.isnan(self.inputs.sum(axis=1))).any():
            raise InputError(f"Row {gaps.argmax() + 1:,} is a picture, and one pixel is missing.")

    def _check_split(self) -> None:
        for name in SPLIT_FIELDS:
            if (numbers := getattr(self, name)) is not None and len(numbers) != len(self.inputs):
                raise InputError(
                    f"{name} should have a number for each of {len(self.inputs)} rows."
                )
        if self.given_parts is None and self.split == "given":
            raise InputError("No test rows were given, so the split cannot be 'given'.")
        if self.given_parts is not None and not np.isin(self.given_parts, range(3)).all():
            raise InputError("given_parts should be 0 (training), 1 (validation) or 2 (test).")

    def fields_of_rows(self, kept: Sequence[int], count: int) -> dict[str, Any]:
        """What is known of `count` rows besides their cells: these of its own, then new ones."""
        return {"source_rows": self.source_rows_for([*kept], count)} | {
            name: np.pad(numbers[[*kept]], (0, count - len(kept)))
            for name in SPLIT_FIELDS
            if (numbers := getattr(self, name)) is not None
        }

    def _check_shape(self) -> None:
        if self.shape and prod(self.shape) != self.inputs.shape[1]:
            raise InputError(
                f"The shape {list(self.shape)} holds {prod(self.shape):,} numbers, "
                f"but each row has {self.inputs.shape[1]:,} inputs."
            )
        if self.shape and (self.categories or self.extras):
            raise InputError("A task with a shape cannot have categories or extra inputs.")

    def _check_categories(self) -> None:
        place = {name: k for k, name in enumerate(self.columns)}
        for name, categories in self.categories.items():
            if name not in place:
                raise InputError(f"There are categories for {name!r}, but no such input.")
            cells = self.inputs[:, place[name]]
            if (bad := ~(np.isin(cells, range(len(categories))) | np.isnan(cells))).any():
                raise InputError(
                    f"Row {bad.argmax() + 1} has {cells[bad][0]:g} for {name!r}, "
                    f"whose categories are numbered 0 to {len(categories) - 1}."
                )

    @property
    def is_pictures(self) -> bool:
        return self.shape is not None and len(self.shape) == 3

    @property
    def is_plane(self) -> bool:
        """Are its inputs two numbers?"""
        return self.inputs.shape[1] == 2 and not self.categories

    @cached_property
    def style(self) -> Style:
        """Of a task of pictures."""
        assert self.shape
        return measured_style(self.inputs, self.shape)

    @cached_property
    def features(self) -> Features:
        categories = [self.categories.get(name, ()) for name in self.columns]
        return Features(self.columns, categories, self.extras)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The inputs' names."""
        if self.shape and self.is_pictures and not self.input_names:
            return _pixel_names(*self.shape)
        return self.input_names or tuple(f"x{i + 1}" for i in range(self.inputs.shape[1]))


class RegressionTask(TableTask):
    kind: Literal["regression"] = "regression"
    targets: Rows  # Given as "inputs", they are the very same array as the inputs.
    generator: Curve | None = None  # What first made the rows.

    @field_validator("targets", mode="wrap")
    @classmethod
    def _follow_inputs(cls, given: Any, usual: Callable[[Any], Any], info: ValidationInfo) -> Any:
        is_inputs = isinstance(given, str) and given == "inputs"
        return usual(info.data.get("inputs", ()) if is_inputs else given)

    @field_serializer("targets")
    def _name_inputs(self, targets: Array) -> Any:
        return "inputs" if self.is_autoencoder else listed_or_packed(targets)

    def fields(self) -> dict[str, Any]:
        return super().fields() | ({"targets": "inputs"} if self.is_autoencoder else {})

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._check_rows(len(self.targets), "rows of targets", self.outputs)
        if not self.outputs:
            raise InputError("There are no targets to learn.")
        if self.is_autoencoder and self.categories:
            raise InputError("An autoencoder gives numbers back, so it cannot have categories.")
        return self

    @property
    def is_autoencoder(self) -> bool:
        return self.targets is self.inputs

    @property
    def outputs(self) -> int:
        return int(self.targets.shape[1])

    @property
    def output_names(self) -> tuple[str, ...]:
        if self.is_autoencoder:
            return self.target_names or self.columns
        numbered = tuple(f"y{i + 1}" for i in range(self.outputs))
        return self.target_names or (numbered if self.outputs > 1 else ("y",))

    @property
    def wanted(self) -> Array:
        """What the network should give for each row, before scaling."""
        return self.targets

    @property
    def answers(self) -> Sequence[Any]:
        """Each row's answer as the user gave it."""
        return list(self.targets)

    def with_rows(self, inputs: Array, answers: Sequence[Any], kept: Sequence[int] = ()) -> Self:
        """The first of them are the `kept` ones of its own."""
        known = self.fields_of_rows(kept, len(inputs))
        targets = "inputs" if self.is_autoencoder else answers
        return self.but(inputs=inputs, targets=targets, **known)


class ClassificationTask(TableTask):
    kind: Literal["classification"] = "classification"
    labels: Labels
    empty_classes: Labels = ()  # Those whose rows were all erased. They keep their outputs.
    generator: Points | Bars | Remember | None = None  # What first made the rows.

    @classmethod
    def _recipe(cls, given: Any) -> Recipe:
        shape = given.get("shape") if isinstance(given, dict) else getattr(given, "shape", None)
        if shape == "remember":
            return Remember.model_validate(given)
        return (Bars if shape == "bars" else Points).model_validate(given)

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._check_rows(len(self.labels), "labels", 1)
        if len(self.classes) < 2:
            raise InputError(f"Every row is of class {self.labels[0]!r}; two classes are needed.")
        check_limit(self.outputs, "neurons in a layer")
        check_limit(self.outputs * len(self.labels), "table cells")
        return self

    @cached_property
    def classes(self) -> tuple[Label, ...]:
        return in_order({*self.labels, *self.empty_classes})

    @cached_property
    def class_numbers(self) -> Integers:
        """Each row's class, as its place in `classes`."""
        number = {label: number for number, label in enumerate(self.classes)}
        return np.array([number[label] for label in self.labels], dtype=np.int64)

    @property
    def outputs(self) -> int:
        return 1 if len(self.classes) == 2 else len(self.classes)

    @property
    def output_names(self) -> tuple[str, ...]:
        return tuple(map(str, self.classes[-self.outputs :]))

    @property
    def wanted(self) -> Array:
        return np.eye(len(self.classes))[:, -self.outputs :][self.class_numbers]

    @property
    def answers(self) -> Sequence[Any]:
        return self.labels

    def with_rows(self, inputs: Array, answers: Sequence[Any], kept: Sequence[int] = ()) -> Self:
        known = self.fields_of_rows(kept, len(inputs))
        empty = in_order(set(self.classes) - set(answers))
        return self.but(inputs=inputs, labels=answers, empty_classes=empty, **known)


NumericTask = RegressionTask | ClassificationTask | SequenceTask
Task = NumericTask | TextTask
KINDS: dict[str, type[Task]] = {
    "classification": ClassificationTask,
    "regression": RegressionTask,
    "sequence": SequenceTask,
    "text": TextTask,
}
