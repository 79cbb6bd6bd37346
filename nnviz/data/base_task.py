"""What every kind of task has."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from nnviz.data.notation import Notation, decimal_of
from nnviz.data.numbers import Meanings
from nnviz.data.source import NO_ROW, Dialect, Source
from nnviz.engine.arrays import Array
from nnviz.problems import InputError
from nnviz.schema import Schema, Several, Vector, setting


class BaseTask(Schema):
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

    @property
    def is_pictures(self) -> bool:
        """Is each row a picture?"""
        return False

    @property
    def is_text(self) -> bool:
        return False

    @property
    def is_autoencoder(self) -> bool:
        """Are its targets its own inputs?"""
        return False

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
