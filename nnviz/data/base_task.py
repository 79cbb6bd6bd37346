"""What every kind of task has, and the plain way to do what a kind may do its own way."""

import sys
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeVar, get_args

import numpy as np
from pydantic import Field, model_validator

from nnviz.data.draws import Draw
from nnviz.data.features import Features
from nnviz.data.labels import Label
from nnviz.data.notation import Notation, decimal_of
from nnviz.data.numbers import Meanings
from nnviz.data.pictures.style import Style
from nnviz.data.scaling import Coding, Scale, filled, fit_scale
from nnviz.data.source import NO_ROW, Dialect, Source
from nnviz.engine.arrays import Array, Integers, Mask
from nnviz.engine.layer import Shape
from nnviz.engine.one_hot import AnyRows
from nnviz.problems import InputError
from nnviz.schema import Schema, Several, Vector, setting

if TYPE_CHECKING:
    from nnviz.data.pretrained.frozen import Frozen

Kind = TypeVar("Kind")


class BaseTask(Schema):
    # Tabs, scores, exports and the doctor's checks are each offered for some sorts of answer.
    gives: ClassVar[Literal["classes", "numbers", "tokens", "samples"]] = "numbers"
    items: ClassVar[str] = "rows"  # What the user's data is made of.
    noun: ClassVar[str] = "table"  # What that data is called.
    most_scored: ClassVar[int] = sys.maxsize  # Of each part's rows, when its error is measured.
    most_an_epoch: ClassVar[int] = sys.maxsize  # Of the training rows.
    # Do its split and coding follow from the task alone? Then a file need not hold them.
    has_fixed_split: ClassVar[bool] = False

    kind: str
    scaling: Literal["standard", "minmax", "size", "none"] = setting(
        "standard", "Scaling", "Brings the data to about unit size, where neurons learn best."
    )
    split: Literal["random", "time", "given"] = setting(
        "random", "Test rows", "Tests on random rows, on the latest, or on those that you gave."
    )
    test_fraction: float | None = setting(
        None,
        "Test share",
        "This share of the rows is kept out of training, to test the network on.",
        ge=0,
        lt=1,
    )
    validation_fraction: float | None = setting(
        None,
        "Validation share",
        "This share of the rows is kept out of training, to choose settings and when to stop.",
        ge=0,
        lt=1,
    )
    split_seed: int | None = setting(
        None, "Split seed", "Chooses the test rows, in place of the run's own seed.", ge=0, lt=2**32
    )
    input_names: Several[str] = ()
    target_names: Several[str] = ()
    notes: Several[str] = ()  # What was assumed when the data was read.
    # Of the columns that were not written plainly, so that new rows can be read in the same way.
    marks: dict[str, Meanings] = Field(default_factory=dict)
    units: dict[str, str] = Field(default_factory=dict)
    source: Source | None = None  # The table that it was read from.
    source_rows: Vector | None = None  # For each row, its place in that table, or NO_ROW.
    source_names: dict[str, str] = Field(default_factory=dict)  # What renamed columns were called.

    if TYPE_CHECKING:  # A kind has each of these as a field or as a property.

        @property
        def inputs(self) -> Array: ...
        @property
        def shape(self) -> Shape | None: ...
        @property
        def features(self) -> Features: ...
        @property
        def wanted(self) -> AnyRows: ...
        @property
        def output_names(self) -> tuple[str, ...]: ...

    def as_a(self, kind: type[Kind]) -> Kind:
        """For what only one class of task has, such as a sequence's forecast."""
        assert isinstance(self, kind)
        return self

    @property
    def is_pictures(self) -> bool:
        """Is each row a picture?"""
        return self.shape is not None and len(self.shape) == 3

    @property
    def style(self) -> Style:
        """What its pictures have in common."""
        raise InputError("This network was not trained on pictures.")

    @property
    def frozen_part(self) -> "Frozen | None":
        """The pretrained network that finds its features, if it has one."""
        return None

    @cached_property
    def file_names(self) -> list[str]:
        """For each picture, its file within its folder. Empty where that is not known."""
        source, places = self.source, self.source_rows
        if not (self.is_pictures and source and "file" in source.columns) or places is None:
            return [""] * len(self.inputs)
        names = source.cells("file")
        return ["" if place == NO_ROW else names[int(place)] for place in places]

    @property
    def can_augment(self) -> bool:
        """Does the network itself read pictures, to give an answer for each?"""
        return len(self.row_shape) == 3 and self.predicts_rows

    @property
    def is_plane(self) -> bool:
        """Are its inputs two columns of numbers?"""
        return len(self.given_columns) == 2 and not any(self.features.categories)

    @property
    def is_autoencoder(self) -> bool:
        """Are its targets its own inputs?"""
        return False

    @property
    def predicts_rows(self) -> bool:
        """Is the answer to each of its own rows a result, to list and to export?"""
        return self.gives in ("classes", "numbers")

    @property
    def learned_rows(self) -> Mask | None:
        """If it is fine-tuned: those that the first network learned. They can test nothing."""
        return None

    @property
    def classes(self) -> tuple[Label, ...]:
        return ()

    @property
    def class_numbers(self) -> Integers:
        """Each row's class or token, as its place among them."""
        raise NotImplementedError

    @property
    def given_columns(self) -> tuple[str, ...]:
        """The inputs that the user gave as columns of their own, unlike the places in a window."""
        return ()

    @property
    def answer_titles(self) -> tuple[str, ...]:
        """The columns that follow those, where its data is shown as a table."""
        return self.output_names

    @property
    def outputs(self) -> int:
        return len(self.output_names)

    @property
    def answer_names(self) -> tuple[str, ...]:
        """What `decode` gives."""
        return self.output_names

    def input_help(self, number: int) -> str:
        """What an encoded input is, if its name does not tell."""
        return ""

    def offers(self, setting: str) -> bool:
        """Is there anything to choose? A kind may allow a setting just one value."""
        return len(get_args(type(self).model_fields[setting].annotation)) != 1

    @property
    def row_shape(self) -> Shape:
        """How the numbers of an encoded row are arranged."""
        return self.shape or (len(self.features.names),)

    @cached_property
    def cells(self) -> int:
        """How many numbers its encoded rows hold."""
        return len(self.inputs) * (len(self.features.names) + self.outputs)

    def fit_coding(self, train_rows: Integers) -> Coding:
        fill, inputs = self._fit_inputs(train_rows)
        if self.is_autoencoder and not self.features.extras:
            targets = inputs
        elif self.gives == "numbers":
            targets = fit_scale(self.wanted[train_rows], self.scaling)
        else:
            targets = Scale.none(self.outputs)
        return Coding(fill=fill, inputs=inputs, targets=targets)

    def _fit_inputs(self, train_rows: Integers) -> tuple[Array, Scale]:
        """What fills in for each missing feature, and the features' scale."""
        rows = self.features.of(self.inputs[train_rows])
        fill = np.nansum(rows, axis=0) / np.maximum((~np.isnan(rows)).sum(axis=0), 1)
        rows = filled(rows, fill)
        if self.shape is None:
            return fill, fit_scale(rows, self.scaling, but_not=self.features.flags)
        by_channel = rows.reshape(-1, self.shape[-1])  # All the steps of one are scaled alike.
        return fill, fit_scale(by_channel, self.scaling).repeated(rows.shape[1])

    def encode(self, rows: Array, coding: Coding) -> Array:
        """Rows like its own inputs, as the network sees them."""
        features = filled(self.features.of(rows), coding.fill)
        return np.ascontiguousarray(coding.inputs.apply(features))

    def decode(self, rows: Array, outputs: Array, coding: Coding) -> Array:
        """The network's outputs for some rows, in the user's units."""
        if self.gives != "numbers":
            return outputs
        return self.answers_from(rows, coding.targets.undo(outputs))

    def answers_from(self, rows: Array, learned: Array) -> Array:
        """The reverse of `wanted`, where that is not the answer itself."""
        return learned

    def learned_from(self, rows: Array, answers: Array) -> Array:
        """The reverse of `answers_from`."""
        return answers

    def encoded_inputs(self, coding: Coding) -> AnyRows:
        """With `encoded_targets`, the one fixed draw on which every score is measured."""
        return self.encode(self.inputs, coding)

    def encoded_targets(self, coding: Coding) -> AnyRows:
        if self.gives != "numbers":
            return self.wanted
        return np.ascontiguousarray(coding.targets.apply(self.wanted[:]))

    @property
    def draws_anew(self) -> bool:
        """Does it train on what `redrawn` gives?"""
        return False

    def redrawn(self, x: Array, t: Array, coding: Coding, draw: Draw) -> tuple[Array, Array]:
        """What an epoch learns in place of the inputs x and the targets t of `draw.rows`."""
        return x, t

    def notes_on(self, parts: Integers) -> Iterator[str]:
        """What was assumed in making it ready, with its rows in these parts."""
        if gaps := int(np.isnan(self.inputs).sum()):
            yield f"Missing inputs, {gaps:,} in all, were filled in from the training rows."

    def summary(self, held_out: int, test_words: str) -> str:
        """How much data it has, in a few words."""
        size = "1 row" if len(self.inputs) == 1 else f"{len(self.inputs):,} rows"
        return f"{size}, {held_out:,} held out" if held_out else f"{size}, none held out"

    def legend(self) -> dict[str, Any]:
        """What an export must say of the numbers that stand for names."""
        return {}

    def is_like(self, other: Self) -> bool:
        """After edits have led from one to the other: is the same thing still being learned?"""
        return self == other

    def variances(self, targets: Array) -> Array:
        """What R² compares each target's error with. Pixels share one, since some never vary."""
        variances: Array = targets.var(axis=0)
        is_shared = self.is_pictures and self.is_autoencoder
        return np.full_like(variances, variances.mean()) if is_shared else variances

    @property
    def dialect(self) -> Dialect:
        return self.source.dialect if self.source else Dialect()

    def notation(self, column: str) -> Notation:
        mark = decimal_of(self.marks.get(column, {})) or self.dialect.decimal
        return Notation(mark, self.units.get(column, ""))

    def source_rows_for(self, kept: list[int], count: int) -> Array | None:
        """For a task of `count` rows: these of its own, and then new ones."""
        if self.source_rows is None:
            return None
        return np.pad(self.source_rows[kept], (0, count - len(kept)), constant_values=NO_ROW)

    @model_validator(mode="after")
    def _forget_stale_rows(self) -> Self:
        """Once other rows are typed in, nothing says which of the table's they are."""
        places, fields = self.source_rows, self.fields()
        rows = fields.get("values", fields.get("inputs", ()))
        if places is not None and not (
            self.source
            and len(places) == len(rows)
            and ((places >= NO_ROW) & (places < self.source.height)).all()
        ):
            self.__dict__["source_rows"] = None
        return self

    @model_validator(mode="after")
    def _check_shares(self) -> Self:
        if (self.test_fraction or 0) + (self.validation_fraction or 0) >= 1:
            raise InputError("The test and validation shares leave no rows to train on.")
        return self
