"""The task of continuing a sequence."""

from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import model_validator

from nnviz.data.base_task import BaseTask
from nnviz.data.features import Features
from nnviz.engine.arrays import Array, Integers
from nnviz.problems import InputError, check_limit
from nnviz.schema import Vector, VectorWithGaps, setting


class SequenceTask(BaseTask):
    """Values in order. Each row is a window of them, and its answer is the value that follows."""

    kind: Literal["sequence"] = "sequence"
    values: VectorWithGaps  # NaN is a hole: a moment whose value is not known.
    window: int = setting(
        0, "Window", "How many of the latest values the network sees at a time.", ge=1
    )
    predict: Literal["change", "ratio", "value"] = setting(
        "change",
        "Predict",
        "Learning the change or the ratio lets the network go beyond the values it has seen.",
    )
    truth: Vector | None = None  # How it really goes on: shown, and never trained on.

    @model_validator(mode="before")
    @classmethod
    def _choose_window(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(given.get("values"), list | tuple | np.ndarray):
            return {"window": default_window(len(given["values"])), **given}
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not 0 < self.window < len(self.values):
            raise InputError(
                f"A window of {self.window} needs at least {self.window + 1} values, "
                f"but the sequence has {len(self.values)}."
            )
        if not len(self.places):
            raise InputError(
                f"A window of {self.window} leaves no known value to learn: the rest are missing."
            )
        if self.predict == "ratio" and (self.values <= 0).any():
            first = int(np.argmax(self.values <= 0))
            raise InputError(
                f"A ratio needs positive values, but value {first + 1} is {self.values[first]:g}."
            )
        check_limit(self.window, "weights")
        check_limit((len(self.values) - self.window) * self.window, "table cells")
        return self

    @cached_property
    def filled(self) -> Array:
        """The values, with an estimate in each hole."""
        return filled(self.values)

    @cached_property
    def places(self) -> Integers:
        """For each row, where in `values` its answer is. A hole is never an answer."""
        known = np.flatnonzero(~np.isnan(self.values))
        first = known[0] if len(known) else 0
        return np.asarray(known[known >= first + self.window])

    @cached_property
    def inputs(self) -> Array:
        return sliding_window_view(self.filled, self.window)[self.places - self.window]

    @property
    def targets(self) -> Array:
        return self.values[self.places, None]

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(f"t−{back}" for back in range(self.window, 0, -1))

    @cached_property
    def features(self) -> Features:
        return Features(self.columns, [()] * self.window, ())

    @property
    def outputs(self) -> int:
        return 1

    @property
    def output_names(self) -> tuple[str, ...]:
        return (self.predict,)

    @property
    def wanted(self) -> Array:
        last = self.inputs[:, -1:]
        if self.predict == "ratio":
            return self.targets / last
        return self.targets - last if self.predict == "change" else self.targets

    def next_values(self, windows: Array, learned: Array) -> Array:
        """The reverse of `wanted`."""
        last = windows[:, -1:]
        if self.predict == "ratio":
            return last * learned
        return last + learned if self.predict == "change" else learned


def default_window(values: int) -> int:
    """Long enough for a year of months, while leaving half of the values to learn from."""
    return min(max(values // 2, 1), 12)


def filled(values: Array) -> Array:
    """Each hole takes the last value that is known before it."""
    is_known = ~np.isnan(values)
    latest = np.where(is_known, np.arange(len(values)), is_known.argmax())
    return values[np.maximum.accumulate(latest)]
