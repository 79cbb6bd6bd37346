"""The rows of running text. Row r is the window that starts at token r."""

import re
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from nnviz.data.split import Stream, copied_from
from nnviz.data.texts.tokens import UNKNOWN
from nnviz.engine.arrays import Array, Integers, Mask
from nnviz.engine.one_hot import OneHotRows

if TYPE_CHECKING:
    from nnviz.data.texts.task import TextTask

PAUSES = r"\n|[.!?] |。", r"[,;] ", r"\s"  # The longest first.


class Windows:
    def __init__(self, task: "TextTask") -> None:
        self.task = task

    @cached_property
    def numbers(self) -> Integers:
        return self.task.tokens.numbers_of(self.task.text)

    @property
    def x(self) -> OneHotRows:
        return OneHotRows(self.numbers[:-1], self.task.window, self.task.outputs)

    @property
    def t(self) -> OneHotRows:
        """For each step, the token that follows."""
        return OneHotRows(self.numbers[1:], self.task.window, self.task.outputs)

    @property
    def last_targets(self) -> Integers:
        return self.numbers[self.task.window :]

    @cached_property
    def _characters(self) -> Stream:
        task = self.task
        numbers = task.characters.numbers_of(task.text) if task.merges else self.numbers
        return Stream(numbers, task.window, task.tests_copies)

    @cached_property
    def to_split(self) -> Stream:
        """The borders lie at the same characters, whatever the tokens are."""
        if not self.task.merges:
            return self._characters
        return self._characters._replace(lengths=self.task.tokens.lengths[self.numbers])

    @cached_property
    def training_text(self) -> str:
        task = self.task
        end, _ = self._characters.borders(task.test_fraction, task.validation_fraction)
        return task.text[:end]

    def found_in(self, earlier: str) -> Mask:
        """For each row: is its answer in a stretch that an earlier text has too?"""
        ends = self.task.tokens.lengths[self.numbers].cumsum()
        return np.asarray(copied_from(earlier, self.task.text)[ends[self.task.window :] - 1])

    def shared_with(self, earlier: str) -> str:
        return "".join(compress(self.task.text, copied_from(earlier, self.task.text).tolist()))

    def apart(self, rows: Integers) -> Integers:
        """Those of a part's rows that share no step, and have no unused row's answer in them."""
        steps = self.task.window
        ends = rows[steps - 1 :]
        whole = ends[ends - rows[: len(ends)] == steps - 1]
        return whole[::steps] if len(whole) else rows[:1]

    @cached_property
    def lead_in(self) -> str:
        """What fills the window before a short beginning: an early one that ends at a pause."""
        text, tokens = self.task.text, self.task.tokens
        length = int(tokens.lengths[self.numbers[: self.task.window]].sum())
        found = (re.compile(pause).search(text, length - 1, 500) for pause in PAUSES)
        end = next((match.end() for match in found if match), length)
        return text[0 if tokens.merges else end - length : end]

    def asked(self, beginning: str) -> str:
        return beginning

    def context(self, beginning: str) -> list[int]:
        """The tokens that the network goes on from."""
        return list(self.task.tokens.numbers_of(self.lead_in + beginning).tolist())

    def row_of(self, context: list[int]) -> Integers:
        """The latest of them, as a row."""
        return np.array(([UNKNOWN] * self.task.window + context)[-self.task.window :])

    def last_steps(self, rows: Array) -> Integers:
        """For each row, the step at which it says what comes next."""
        return np.full(len(rows), self.task.window - 1)

    def size(self) -> str:
        return f"{len(self.task.text):,} characters"
