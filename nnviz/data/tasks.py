"""Regression and classification, and the list of all kinds of task."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from pydantic import ValidationInfo, field_serializer, field_validator, model_validator

from nnviz.data.diffusion.task import DiffusionTask as DiffusionTask
from nnviz.data.generators import Bars, Curve, Points, Remember
from nnviz.data.labels import Label, Labels, in_order
from nnviz.data.sequences.task import SequenceTask as SequenceTask
from nnviz.data.table_base import SPLIT_FIELDS as SPLIT_FIELDS
from nnviz.data.table_base import LabelledTask
from nnviz.data.table_base import TableTask as TableTask
from nnviz.data.texts.task import TextTask as TextTask
from nnviz.engine.arrays import Array
from nnviz.problems import InputError, check_limit
from nnviz.schema import Rows, listed_or_packed


class RegressionTask(TableTask):
    kind: Literal["regression"] = "regression"
    targets: Rows  # Given as "inputs", they are the very same array as the inputs.
    labels: Labels | None = None  # They colour an autoencoder's rows. It never learns them.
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
        if self.labels is not None:
            if not self.is_autoencoder:
                raise InputError(
                    "A regression has targets. Only an autoencoder may have labels too."
                )
            self._check_rows(len(self.labels), "labels", self.outputs)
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
    def answer_titles(self) -> tuple[str, ...]:
        return () if self.is_autoencoder else self.output_names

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
        labels = [self.labels[row] for row in kept] if self.labels else []
        known["labels"] = labels if len(labels) == len(inputs) else None  # A new row has none.
        return self.but(inputs=inputs, targets=targets, **known)


class ClassificationTask(LabelledTask):
    gives = "classes"

    kind: Literal["classification"] = "classification"
    labels: Labels
    empty_classes: Labels = ()  # Those whose rows were all erased. They keep their outputs.
    generator: Points | Bars | Remember | None = None  # What first made the rows.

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
    def output_names(self) -> tuple[str, ...]:
        """Of two classes, the one output is about the second."""
        return tuple(map(str, self.classes[1:] if len(self.classes) == 2 else self.classes))

    @property
    def wanted(self) -> Array:
        return np.eye(len(self.classes))[:, -self.outputs :].take(self.class_numbers, axis=0)

    def with_rows(self, inputs: Array, answers: Sequence[Any], kept: Sequence[int] = ()) -> Self:
        known = self.fields_of_rows(kept, len(inputs))
        empty = in_order(set(self.classes) - set(answers))
        return self.but(inputs=inputs, labels=answers, empty_classes=empty, **known)


NumericTask = RegressionTask | ClassificationTask | SequenceTask | DiffusionTask
Task = NumericTask | TextTask
KINDS: dict[str, type[Task]] = {
    "classification": ClassificationTask,
    "regression": RegressionTask,
    "sequence": SequenceTask,
    "text": TextTask,
    "diffusion": DiffusionTask,
}
