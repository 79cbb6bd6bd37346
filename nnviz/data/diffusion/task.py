"""Diffusion is a regression whose noise is drawn anew in each epoch.

A row x, some noise ε and a time t from 0 to 1 give the input (1 − t)ε + t·x. From that, the
network learns the direction x − ε. A layer that is narrower than a row cannot pass ε through,
so for pictures and very wide tables it learns x itself.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import prod, sqrt
from typing import Any, Literal, NoReturn, Self

import numpy as np
from pydantic import model_validator

from nnviz.data.diffusion.recipes import Digits, Outline
from nnviz.data.draws import Draw
from nnviz.data.features import Features
from nnviz.data.labels import NO_CLASS
from nnviz.data.scaling import Coding, Scale, fit_channel_scale, fit_scale
from nnviz.data.split import Examples
from nnviz.data.table_base import LabelledTask
from nnviz.engine.arrays import Array, Integers
from nnviz.engine.layer import Shape
from nnviz.problems import LIMITS, InputError, check_limit

CLOCK = "cos πt", "sin πt", "cos 2πt", "sin 2πt"  # The inputs that tell the time.
UNTOLD = 0.1  # So often a row's class is hidden, so that it learns to do without one too.
ANY_TIME = 0.1  # So often a point's time is drawn evenly, or its first steps would go untaught.
MOST_NUMBERS = LIMITS["neurons in a layer"]  # In a row, since each has an output neuron.
WIDE = 64  # A row with more numbers is learned itself, as a picture is.


class DiffusionTask(LabelledTask):
    """With labels, it can be asked for rows of one class."""

    gives = "samples"
    most_scored = 1000
    most_an_epoch = 10_000

    kind: Literal["diffusion"] = "diffusion"
    generator: Outline | Digits | None = None  # What first made the rows.

    def fields(self) -> dict[str, Any]:
        return {key: own for key, own in super().fields().items() if key != "labels" or own}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.outputs > MOST_NUMBERS:
            raise InputError(
                f"Each row has {self.outputs:,} numbers, but diffusion can make {MOST_NUMBERS:,} "
                "at most. That is 32 × 32 grey pixels, or 18 × 18 in colour."
            )
        if self.categories or np.isnan(self.inputs).any():
            raise InputError("Diffusion needs a number in every cell, with no names and no gaps.")
        check_limit(len(self.classes), "neurons in a layer")
        self._check_rows(len(self.answers), "labels", len(self.answer_titles))
        return self

    # The rows as the user has them.

    def with_rows(self, inputs: Array, answers: Sequence[Any], kept: Sequence[int] = ()) -> Self:
        labels = answers if self.labels else ()
        return self.but(inputs=inputs, labels=labels, **self.fields_of_rows(kept, len(inputs)))

    @cached_property
    def to_split(self) -> Examples:
        """Nothing is chosen by the error, so nearly all the rows can be learned from."""
        return super().to_split._replace(usual_test=0.1, usual_validation=0.0)

    def notes_on(self, parts: Integers) -> Iterator[str]:
        return iter(())

    # The rows as the network has them.

    @cached_property
    def features(self) -> Features:
        names = *self.columns, *CLOCK, *(f"{self.answer_titles[0]} = {c}" for c in self.classes)
        return Features(names, [()] * len(names), ())

    @property
    def row_shape(self) -> Shape:
        return (len(self.features.columns),)

    @property
    def is_plane(self) -> bool:
        return False

    @property
    def outputs(self) -> int:
        return int(self.inputs.shape[1])

    @property
    def output_names(self) -> tuple[str, ...]:
        return self.columns if self.learns_rows else tuple(f"Δ{name}" for name in self.columns)

    @property
    def wanted(self) -> Array:
        return self.inputs

    @property
    def learns_rows(self) -> bool:
        """Is the target the row itself, and not the direction to it?"""
        return self.is_pictures or self.outputs > WIDE

    def fit_coding(self, train_rows: Integers) -> Coding:
        if self.shape and self.is_pictures:  # The targets go from 0 to 1, as a sigmoid does.
            rows = fit_channel_scale(self.inputs, train_rows, self.shape[-1], self.scaling)
            targets = fit_channel_scale(self.inputs, train_rows, 1, "minmax")
        else:
            rows = targets = fit_scale(self.inputs[train_rows], self.scaling)
        others = 0, len(self.features.columns) - self.outputs
        offset, unit = np.pad(rows.offset, others), np.pad(rows.unit, others, constant_values=1)
        flags = slice(self.outputs + len(CLOCK), None)
        unit[flags] = min(3 / self.outputs**0.5, 1)  # Or pixels drown a class.
        return Coding(fill=offset, inputs=Scale.of(offset=offset, unit=unit), targets=targets)

    def scale(self, coding: Coding) -> Scale:
        """Brings a row to the size of the noise."""
        inputs, own = coding.inputs, slice(self.outputs)
        return Scale.model_construct(offset=inputs.offset[own], unit=inputs.unit[own])

    def inputs_at(
        self, points: Array, t: Array | float, classes: Integers, coding: Coding
    ) -> Array:
        """For points between noise and scaled rows: they, the time, and a flag for each class."""
        angles = np.pi * np.broadcast_to(t, (len(points), 1))
        clock = np.cos(angles), np.sin(angles), np.cos(2 * angles), np.sin(2 * angles)
        flags = classes[:, None] == np.arange(len(self.classes))
        return np.hstack([points, *clock, flags / coding.inputs.unit[self.outputs + len(CLOCK) :]])

    @property
    def draws_anew(self) -> bool:
        return True

    def redrawn(self, x: Array, t: Array, coding: Coding, draw: Draw) -> tuple[Array, Array]:
        return self._noised(self.inputs[draw.rows], self.class_numbers[draw.rows], coding, draw)

    def _noised(
        self, rows: Array, classes: Integers, coding: Coding, draw: Draw
    ) -> tuple[Array, Array]:
        x = self.scale(coding).apply(rows)
        noise = draw.normal(self.outputs)
        chances = draw.uniform(3)
        # Most practice goes where most is decided: early for a picture, and late for a point.
        power = 2 if self.is_pictures else np.where(chances[:, 2:] < ANY_TIME, 1, 1 / 3)
        t = chances[:, :1] ** power
        classes = np.where(chances[:, 1] < UNTOLD, NO_CLASS, classes)
        inputs = self.inputs_at((1 - t) * noise + t * x, t, classes, coding)
        return inputs, coding.targets.apply(rows) if self.learns_rows else x - noise

    def _fixed_draw(self, coding: Coding) -> tuple[Array, Array]:
        draw = Draw(0, -1, np.arange(len(self.inputs)))
        return self._noised(self.inputs, self.class_numbers, coding, draw)

    def encoded_inputs(self, coding: Coding) -> Array:
        return self._fixed_draw(coding)[0]

    def encoded_targets(self, coding: Coding) -> Array:
        return self._fixed_draw(coding)[1]

    def encode(self, rows: Array, coding: Coding) -> NoReturn:
        raise InputError(
            "A diffusion network makes new rows, and has no answer for a given one. "
            "Ask it for samples, with nnviz sample or run.sample."
        )


# From the rows of a folder or of a classification


def diffusion_of(fields: dict[str, Any]) -> DiffusionTask:
    """From a classification's keys."""
    fields = {key: own for key, own in fields.items() if key in DiffusionTask.model_fields}
    others = {"kind": "diffusion", "generator": None, "extras": ()}
    return DiffusionTask.of(**fit_for_diffusion(fields) | others)


def fit_for_diffusion(fields: dict[str, Any]) -> dict[str, Any]:
    """Pictures are not augmented, and any that are too large to make are scaled down."""
    shape: tuple[int, ...] = fields.get("shape") or ()
    fields = fields | {"augment": {}}
    if len(shape) != 3 or prod(shape) <= MOST_NUMBERS:
        return fields
    height, width = (max(int(side * sqrt(MOST_NUMBERS / prod(shape))), 1) for side in shape[:2])
    pixels = fields["inputs"][:, : prod(shape)]  # Without a pretrained network's features.
    lower = _averaging(height, shape[0]) @ pixels.reshape(len(pixels), shape[0], -1)
    rows = (_averaging(width, shape[1]) @ lower.reshape(-1, *shape[1:])).reshape(len(pixels), -1)
    note = f"For diffusion, the pictures were scaled down to {height} × {width} pixels."
    return fields | {
        "inputs": rows.round() if np.ptp(rows) > 16 else rows,  # A file holds bytes in less room.
        "shape": (height, width, shape[2]),
        "input_names": (),
        "notes": [*fields.get("notes", ()), note],
    }


def _averaging(new: int, old: int) -> Array:
    """new × old: the share that each old pixel has in each new one."""
    edges = np.linspace(0, old, new + 1)[:, None]
    return np.asarray(np.diff((edges - np.arange(old)).clip(0, 1), axis=0) * new / old)
