"""The task of continuing a sequence."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import model_validator

from nnviz.data.base_task import BaseTask
from nnviz.data.features import Features
from nnviz.data.sequences import autoregression
from nnviz.data.sequences.windows import LONGEST_WHITENED, Framing, Predict, Show
from nnviz.data.split import TRAINING, Examples
from nnviz.engine.arrays import Array, Integers
from nnviz.engine.layer import Shape
from nnviz.problems import LIMITS, InputError, check_limit
from nnviz.schema import Vector, VectorWithGaps, setting


class SequenceTask(BaseTask):
    """Values in order. Each row is a window of them, and its answer is the value that follows."""

    items = "values"
    generator: ClassVar[None] = None
    shape: ClassVar[None] = None

    kind: Literal["sequence"] = "sequence"
    split: Literal["time"] = "time"
    values: VectorWithGaps  # NaN is a hole: a moment whose value is not known.
    window: int = setting(
        0,
        "Window",
        "How many of the latest values the network sees at a time, to answer with the next. "
        "They are its inputs: t−1 is the latest, and t−2 the one before.",
        ge=1,
    )
    show: Show = setting(
        "values",
        "Show",
        "The window as it is, relative to its last value, or whitened: with each value reduced "
        "to what the later ones do not tell.",
    )
    predict: Predict = setting(
        "change",
        "Predict",
        "Learning the change or the ratio lets the network go beyond the values it has seen. "
        "Season is the change since the window's first value.",
    )
    truth: Vector | None = None  # How it really goes on: shown, and never trained on.

    @model_validator(mode="before")
    @classmethod
    def _choose_framing(cls, given: Any) -> Any:
        """Where no window is given, the framing is found by trial."""
        if not isinstance(given, dict) or "window" in given:
            return given
        return cls.model_validate(given | {"window": 1}).best_framing._asdict() | given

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
        if self.show == "whitened" and self.window > LONGEST_WHITENED:
            raise InputError(f"A whitened window can have at most {LONGEST_WHITENED} values.")
        check_limit(self.window, "weights")
        cells, most = (len(self.values) - self.window) * self.window, LIMITS["table cells"]
        if cells > most:
            raise InputError(
                f"A window of {self.window:,} is too long for {len(self.values):,} values: all the "
                f"windows together hold {cells:,} numbers, and the limit is {most:,}."
            )
        return self

    @property
    def framing(self) -> Framing:
        return Framing(self.window, self.show, self.predict, self.scaling)

    @property
    def best_framing(self) -> Framing:
        """What does best on the values before the test share. A ratio or a value stays one."""
        return autoregression.best_framing(
            self._started[: self._untested], len(self.values), self.predict
        )

    @cached_property
    def _known(self) -> Integers:
        return np.flatnonzero(~np.isnan(self.values))

    @property
    def _started(self) -> Array:
        """The values from the first that is known."""
        return self.values[self._known[0] :]

    @property
    def _untested(self) -> int:
        """How many of `_started` come before the test share, whatever the window is."""
        tested = min(math.ceil((self.test_fraction or 0) * len(self._known)), len(self._known) - 1)
        return int(self._known[-tested] - self._known[0]) if tested else len(self._started)

    @cached_property
    def filled(self) -> Array:
        """The values, with an estimate in each hole."""
        later = autoregression.filled(self._started, self._untested)
        return np.pad(later, (self._known[0], 0), "edge")

    @cached_property
    def places(self) -> Integers:
        """For each row, where in `values` its answer is. A hole is never an answer."""
        first = self._known[0] if len(self._known) else 0
        return np.asarray(self._known[self._known >= first + self.window])

    @cached_property
    def inputs(self) -> Array:
        return sliding_window_view(self.filled, self.window)[self.places - self.window]

    @property
    def targets(self) -> Array:
        return self.values[self.places, None]

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return self.framing.columns

    def input_help(self, number: int) -> str:
        back = self.window - number
        place = "just" if back == 1 else f"{back:,} places"
        return f"{self.columns[number]} is the value {place} before the one to predict."

    @cached_property
    def features(self) -> Features:
        untested = np.count_nonzero(self.places < self._known[0] + self._untested)
        view = self.framing.view(self.inputs[: max(untested, 1)][-autoregression.MOST_TRIED :])
        return Features(self.columns, [()] * self.window, (), view)

    @property
    def output_names(self) -> tuple[str, ...]:
        return (self.predict,)

    @property
    def wanted(self) -> Array:
        return self.framing.wanted(self.inputs, self.targets)

    @property
    def answer_names(self) -> tuple[str, ...]:
        """The network may learn a change or a ratio, but the answer is always the value."""
        return ("next value",)

    @property
    def row_shape(self) -> Shape:
        return self.window, 1

    @property
    def answer_titles(self) -> tuple[str, ...]:
        return self.target_names[:1] or ("value",)

    def answers_from(self, rows: Array, learned: Array) -> Array:
        return self.framing.next_values(rows, learned)

    def learned_from(self, rows: Array, answers: Array) -> Array:
        return self.framing.wanted(rows, answers)

    @cached_property
    def to_split(self) -> Examples:
        rows = np.arange(len(self.places))
        return Examples(
            rows,
            "the latest values",
            different=len(rows),
            times=rows.astype(float),
            usual_test=0.0,
            usual_validation=0.0,
            overlap=True,
        )

    def summary(self, held_out: int, test_words: str) -> str:
        return ""  # Its values are shown themselves.

    def notes_on(self, parts: Integers) -> Iterator[str]:
        if np.count_nonzero(parts == TRAINING) == 1:
            yield "One window shows no pattern, so the forecast is only a guess."

    def is_like(self, other: Self) -> bool:
        old, new = np.unique(self.values), np.unique(other.values)
        return 2 * len(np.intersect1d(old, new)) > max(len(old), len(new))
