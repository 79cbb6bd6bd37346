"""What the tasks that learn from a table share. They keep the user's own units."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import prod
from typing import TYPE_CHECKING, Annotated, Any, Self, get_args

import numpy as np
from pydantic import (
    Field,
    PositiveInt,
    field_serializer,
    field_validator,
    model_validator,
)

from nnviz.data.base_task import BaseTask
from nnviz.data.copies import first_alike, first_copies
from nnviz.data.draws import Draw
from nnviz.data.features import EXTRAS, Features
from nnviz.data.generators import Recipe
from nnviz.data.labels import NO_CLASS, Label, Labels, in_order
from nnviz.data.pictures.augmentation import Augment
from nnviz.data.pictures.style import Style, measured_style
from nnviz.data.scaling import Coding, Scale, fit_channel_scale
from nnviz.data.split import TEST, TRAINING, Examples
from nnviz.engine.arrays import Array, Integers, Mask
from nnviz.problems import InputError, check_limit, check_pictures, listed
from nnviz.schema import (
    OneOf,
    RowsWithGaps,
    Several,
    Vector,
    listed_or_packed,
    listed_or_packed_pixels,
    plain_errors,
    setting,
)

SPLIT_FIELDS = "given_parts", "groups", "times", "learned_before"


def pixel_names(height: int, width: int, channels: int) -> tuple[str, ...]:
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
    extras: Several[OneOf[str, EXTRAS]] = setting(
        (), "Extra inputs", "A well-chosen extra input can do the work of a hidden layer."
    )
    augment: Augment = Augment()
    white: PositiveInt | None = None  # In its pictures' files, if they had more than 8 bits.
    # What the split needs to know of each row. A row that is added has 0 for each.
    given_parts: Vector | None = None  # 0 for training, 1 for validation and 2 for the test.
    groups: Vector | None = None  # Rows with the same number stay in one part, unless it is 0.
    times: Vector | None = None  # Later rows have larger numbers. Without it, they come later.
    learned_before: Vector | None = None  # 1 if the network that it starts from learned the row.
    group_name: str = ""  # The columns that those two were read from.
    time_name: str = ""
    if TYPE_CHECKING:  # Each kind has it as a field, with the recipes that suit it.

        @property
        def generator(self) -> Recipe | None: ...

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
        """Of those that its `generator` may be, the one with that shape, or else the first."""
        shape = given.get("shape") if isinstance(given, dict) else getattr(given, "shape", None)
        recipes: list[type[Recipe]] = [*get_args(cls.model_fields["generator"].annotation)[:-1]]
        named = (recipe for recipe in recipes if recipe.model_fields["shape"].default == shape)
        return next(named, recipes[0]).model_validate(given)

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
        if self.augment and not self.can_augment:
            raise InputError(
                "Only pictures can be augmented, and not pretrained or diffusion ones."
            )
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

    @cached_property
    def first_copies(self) -> Integers:
        """For each row, the first that has the same inputs."""
        return first_copies(self.inputs, [name in self.categories for name in self.columns])

    @cached_property
    def to_split(self) -> Examples:
        copies, rows = self.first_copies, np.arange(len(self.inputs))
        times = None if self.split == "random" else self.times
        leaders, units = copies, "rows"
        if self.groups is not None:
            leaders = first_alike(self.groups)
            leaders = np.where(self.groups == 0, leaders[copies], leaders)
            units = f"groups by {self.group_name!r}" if self.group_name else "groups"
            if self.is_pictures and not self.group_name:
                units = "pictures, with their near-copies"
        elif times is not None:
            leaders = first_alike(times)
        how = f"random {units}"
        if self.split == "given":
            how = "your own test rows"
        elif self.split == "time":
            how = f"the latest {units}" + f", in order of {self.time_name!r}" * bool(self.time_name)
            times = rows.astype(float) if times is None else times
        return Examples(
            leaders,
            how,
            different=int(np.count_nonzero(copies == rows)),
            times=times,
            classes=self.class_numbers if self.classes else None,
            given=self.given_parts if self.split == "given" else None,
            # Generated points are for showing, and keep their picture simple.
            usual_validation=0.0 if self.generator else 0.2,
        )

    @property
    def learned_rows(self) -> Mask | None:
        if self.learned_before is None:
            return None
        leaders = self.to_split.leaders
        return np.isin(leaders, leaders[self.learned_before > 0])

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

    @cached_property
    def style(self) -> Style:
        if not (self.shape and self.is_pictures):
            return super().style
        return measured_style(self.inputs, self.shape)._replace(white=self.white)

    @cached_property
    def features(self) -> Features:
        categories = [self.categories.get(name, ()) for name in self.columns]
        return Features(self.columns, categories, self.extras)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The inputs' names."""
        if self.shape and self.is_pictures and not self.input_names:
            return pixel_names(*self.shape)
        return self.input_names or tuple(f"x{i + 1}" for i in range(self.inputs.shape[1]))

    @property
    def given_columns(self) -> tuple[str, ...]:
        return self.columns

    def legend(self) -> dict[str, Any]:
        return {"categories": self.categories}

    def _fit_inputs(self, train_rows: Integers) -> tuple[Array, Scale]:
        if not (self.shape and self.is_pictures):
            return super()._fit_inputs(train_rows)
        scale = fit_channel_scale(self.inputs, train_rows, self.shape[-1], self.scaling)
        return scale.offset, scale

    @property
    def draws_anew(self) -> bool:
        return bool(self.augment) and self.can_augment

    def redrawn(self, x: Array, t: Array, coding: Coding, draw: Draw) -> tuple[Array, Array]:
        """All the pixels of a channel are scaled alike, so they can be moved after scaling."""

        def changed(rows: Array) -> Array:
            return self.augment.applied(rows.reshape(-1, *self.row_shape), draw).reshape(rows.shape)

        if not self.draws_anew:
            return x, t
        return changed(x), changed(t) if self.is_autoencoder else t

    def notes_on(self, parts: Integers) -> Iterator[str]:
        yield from super().notes_on(parts)
        # A picture's blank corners are no news.
        if not self.is_pictures and len(rows := self.inputs[parts == TRAINING]) > 1:
            varies = np.fmax.reduce(rows) > np.fmin.reduce(rows)  # These pass over any gaps.
            if names := [repr(self.columns[k]) for k in np.flatnonzero(~varies)]:
                yield f"The same in every training row, so of no help: {listed(names)}."
        if TEST not in parts and self.test_fraction != 0:
            few = "rows" if self.groups is None else "groups, or pictures that are no near-copies,"
            few = few if self.learned_before is None else "new rows"
            yield f"There are too few {few} to hold any out, so there is no test set."

    def is_like(self, other: Self) -> bool:
        """It is after an edit to some rows or inputs, but not with another target or shape."""
        if self.generator and other.generator:
            return self.generator.shape == other.generator.shape
        is_renamed = self.changes_from(other).keys().isdisjoint({"labels", "targets"})
        return self.target_names == other.target_names or is_renamed


class LabelledTask(TableTask):
    """Each row has the label of its class, unless none has."""

    labels: Labels = ()

    @cached_property
    def classes(self) -> tuple[Label, ...]:
        return in_order({*self.labels})

    @cached_property
    def class_numbers(self) -> Integers:
        number = {label: number for number, label in enumerate(self.classes)}
        return np.array([number.get(label, NO_CLASS) for label in self.answers], dtype=np.int64)

    @property
    def answers(self) -> Sequence[Any]:
        return self.labels or [None] * len(self.inputs)

    @property
    def answer_titles(self) -> tuple[str, ...]:
        return (self.target_names or ("class",)) if self.labels else ()

    @property
    def targets(self) -> Array:
        return self.class_numbers[:, None].astype(float)
