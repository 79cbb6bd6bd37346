"""What every kind of task has."""

from typing import Literal, Self

from pydantic import Field, model_validator

from nnviz.data.numbers import Meanings
from nnviz.problems import InputError
from nnviz.schema import Schema, Several, setting


class BaseTask(Schema):
    kind: str
    scaling: Literal["standard", "minmax", "size", "none"] = setting(
        "standard", "Scaling", "Brings the data to about unit size, where neurons learn best."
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

    @model_validator(mode="after")
    def _check_shares(self) -> Self:
        if (self.test_fraction or 0) + (self.validation_fraction or 0) >= 1:
            raise InputError("The test and validation shares leave no rows to train on.")
        return self
