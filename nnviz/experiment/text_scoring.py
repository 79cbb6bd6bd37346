"""Which steps of a text a network learns from and is scored on, and what counting scores there."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nnviz.data.dataset import Dataset
from nnviz.data.texts.task import TextTask
from nnviz.data.texts.tokens import UNKNOWN
from nnviz.engine.arrays import Array, Integers
from nnviz.engine.one_hot import OneHotRows
from nnviz.engine.training import Examples

STEPS_AN_EPOCH = 96_000  # At most. Lines get half as many, since they are learned sooner.
STEPS_SCORED = 8000, 8000, 120_000  # In each part. The test's error is the one that is quoted.
FEWEST_AN_EPOCH = 256  # Of the windows. With fewer, most of the time would go on scoring.


@dataclass(frozen=True, eq=False)
class TextScoring:
    task: TextTask
    data: Dataset
    at_each_step: bool
    looks_ahead: bool = False  # Can a step see the tokens after it, and so its own answer?

    @property
    def rows_per_epoch(self) -> int:
        """Learning at each step, it needs only enough windows to cover the text once."""
        task, rows = self.task, len(self.data.train_rows)
        if not self.at_each_step:
            return min(rows, task.most_an_epoch)
        if task.lines:
            return min(rows, task.most_an_epoch, STEPS_AN_EPOCH // 2 // task.window)
        return min(rows, max(rows // task.window, FEWEST_AN_EPOCH), STEPS_AN_EPOCH // task.window)

    @cached_property
    def examples(self) -> Examples:
        task, data = self.task, self.data
        parts = data.train_rows, data.validation_rows, data.test_rows
        x, t = task.rows.x, task.rows.t if self.at_each_step else task.wanted
        spread = map(self._spread, parts, STEPS_SCORED)
        scored = [*(spread if self.at_each_step else map(data.scored, parts))]
        if self.at_each_step and self.looks_ahead:
            for part in 1, 2:
                inputs, targets = self._as_in_writing(parts[part])
                x, scored[part] = _with_rows(x, inputs)
                t, _ = _with_rows(t, targets)
        return Examples(x, t, data.train_rows, *scored)

    def _spread(self, rows: Integers, steps: int) -> Integers:
        """Rows from all over a part, which have no step in common."""
        rows = self.task.rows.apart(rows)
        most = min(len(rows), steps // self.task.window)
        return rows[np.linspace(0, len(rows) - 1, most).astype(np.int64)]

    def _as_in_writing(self, rows: Integers) -> tuple[Integers, Integers]:
        """Inputs and targets with one target to a row, and no input after it."""
        steps, rows = np.arange(self.task.window), self.data.scored(rows)
        x, t = _numbers(self.task.rows.x, rows), _numbers(self.task.rows.t, rows)
        places = np.argwhere((t != UNKNOWN) & (self.task.lines | (steps == steps[-1])))
        row, step = self.data.scored(places).T
        before, at = steps <= step[:, None], steps == step[:, None]
        return np.where(before, x[row], UNKNOWN), np.where(at, t[row], UNKNOWN)

    @property
    def scored_rows(self) -> list[Integers]:
        return [self.examples.train_rows, self.examples.validation_rows, self.examples.test_rows]

    def scored(self, rows: Integers) -> Integers:
        """The rows of `examples` on which the part that has these rows is scored."""
        return self.scored_rows[self.data.parts[rows[0]]] if len(rows) else rows

    def pairs(self, rows: Integers) -> tuple[Integers, Integers]:
        """For each target that a part is scored on: the token before it, and the target."""
        x, t, scored = self.examples.x, self.examples.t, self.scored(rows)
        assert isinstance(x, OneHotRows)
        assert isinstance(t, OneHotRows)
        before, targets = _numbers(x, scored)[:, -t.steps :], _numbers(t, scored)
        return before[targets != UNKNOWN], targets[targets != UNKNOWN]

    @cached_property
    def tokens_per_character(self) -> Array:
        """For each part: what turns its error for a token into its error for a character."""
        parts = self.data.train_rows, self.data.validation_rows, self.data.test_rows
        lengths = (self.task.tokens.lengths[self.pairs(rows)[1]] for rows in parts)
        return np.array([len(each) / max(each.sum(), 1) or 1.0 for each in lengths])

    @cached_property
    def _learned(self) -> tuple[Integers, Integers]:
        """The same as `pairs`, for all the training text."""
        rows = self.data.train_rows
        if not self.task.lines:  # Its training rows come first, so nothing need be copied.
            return self.task.rows.x.numbers[: len(rows)], self.task.rows.t.numbers[: len(rows)]
        before, targets = _numbers(self.task.rows.x, rows), _numbers(self.task.rows.t, rows)
        return before[targets != UNKNOWN], targets[targets != UNKNOWN]

    @cached_property
    def token_shares(self) -> Array:
        """How common each token is among the training targets."""
        counts = np.bincount(self._learned[1], minlength=self.task.outputs)
        return np.asarray(counts / counts.sum())

    def baseline_accuracy(self, rows: Integers) -> float:
        """Of always guessing the commonest token."""
        return float(np.mean(self.pairs(rows)[1] == self.token_shares.argmax()))

    @cached_property
    def baseline_error(self) -> float:
        """Of counting which character follows which, on the characters that the test scores.

        A pair that was never seen gets a chance too, by Witten and Bell's smoothing.
        """
        counts = self._character_pairs(*self._learned)
        shares = (counts.sum(axis=0) + 1) / (counts.sum() + len(counts))
        smoothed = counts + np.count_nonzero(counts, axis=1)[:, None].clip(1) * shares
        odds = smoothed / smoothed.sum(axis=1, keepdims=True)
        tested = self._character_pairs(*self.pairs(self.data.judged_rows))
        return float(-np.sum(tested * np.log(odds)) / tested.sum())

    def _character_pairs(self, before: Integers, after: Integers) -> Array:
        """alphabet × alphabet counts: of the pairs between two tokens, and within the second."""
        spellings = [[number] for number in range(len(self.task.alphabet))]
        letters = len(spellings)
        for first, second in self.task.tokens.merges:
            spellings.append(spellings[first] + spellings[second])
        firsts, lasts = np.array([(spelling[0], spelling[-1]) for spelling in spellings]).T
        counts = np.zeros((letters, letters))
        for some in (slice(at, at + 100_000) for at in range(0, len(after), 100_000)):
            np.add.at(counts.ravel(), letters * lasts[before[some]] + firsts[after[some]], 1.0)
        for spelling, uses in zip(spellings, np.bincount(after), strict=False):
            for pair in pairwise(spelling):
                counts[pair] += uses
        return counts

    @property
    def words(self) -> str:
        """At which steps the test error is measured."""
        if self.task.questions:
            return "each character of an answer, and the line break after it"
        if self.task.lines:
            return "each character of a line, and the line break after it"
        is_all = self.at_each_step and not self.looks_ahead
        where = "every step" if is_all else "the last step"
        return f"each character, at {where} of a window of {self.task.window}"


def _numbers(table: OneHotRows, rows: Integers) -> Integers:
    return sliding_window_view(table.numbers, table.steps)[rows * table.stride]


def _with_rows(table: OneHotRows, added: Integers) -> tuple[OneHotRows, Integers]:
    """A longer table, and where the added rows are in it."""
    rows = (len(table.numbers) + table.steps * np.arange(len(added))) // table.stride
    return replace(table, numbers=np.append(table.numbers, added)), rows
