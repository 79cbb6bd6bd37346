"""Classes of photos, learned from the features that a frozen network found in them."""

from collections.abc import Iterator
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from pydantic import field_serializer

from nnviz.data.features import Features
from nnviz.data.pictures.style import Style
from nnviz.data.pretrained import FEATURES, NAME, THUMBNAIL
from nnviz.data.pretrained.frozen import Frozen
from nnviz.data.scaling import Scale, fit_scale
from nnviz.data.table_base import pixel_names
from nnviz.data.tasks import ClassificationTask
from nnviz.engine.arrays import Array, Integers
from nnviz.engine.layer import Shape
from nnviz.problems import InputError
from nnviz.schema import listed_or_packed, listed_or_packed_pixels

PIXELS = prod(THUMBNAIL)
NAMES = tuple(f"feature {k + 1}" for k in range(FEATURES))


class FoundFeatures(Features):
    def of(self, rows: Array) -> Array:
        return rows[:, PIXELS:]


class PretrainedTask(ClassificationTask):
    """A row is a photo's thumbnail, for us to see, and then its features, for the network.

    So the features are found once, and go wherever their row goes.
    """

    pretrained: Frozen

    @field_serializer("inputs")
    def _pack_pixels(self, inputs: Array) -> Any:
        pixels, found = np.hsplit(inputs, [PIXELS])
        return {"side_by_side": [listed_or_packed_pixels(pixels), listed_or_packed(found)]}

    def _check_shape(self) -> None:
        if self.shape != THUMBNAIL or self.inputs.shape[1] != PIXELS + FEATURES or self.categories:
            raise InputError(f"Each row should be a thumbnail and its {FEATURES:,} features.")

    @property
    def frozen_part(self) -> Frozen:
        return self.pretrained

    @cached_property
    def style(self) -> Style:
        return Style(THUMBNAIL, 0.0, 255.0, white=self.white)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return *pixel_names(*THUMBNAIL), *NAMES

    @cached_property
    def features(self) -> Features:
        return FoundFeatures(NAMES, [()] * FEATURES, ())

    @property
    def row_shape(self) -> Shape:
        return (FEATURES,)

    def _fit_inputs(self, train_rows: Integers) -> tuple[Array, Scale]:
        """They share one unit, or a feature that these photos hardly have would be blown up."""
        each = fit_scale(self.features.of(self.inputs)[train_rows], self.scaling)
        unit = np.full(FEATURES, np.sqrt(np.mean(each.unit**2)))
        return each.offset, each.but(unit=unit)

    def notes_on(self, parts: Integers) -> Iterator[str]:
        yield (
            f"The frozen network {NAME} found {FEATURES:,} features in the middle square of each "
            "picture. Only the layers after it learn."
        )
        yield from super().notes_on(parts)
