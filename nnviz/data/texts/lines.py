"""The rows of a text whose lines are examples of their own, such as names or sums.

A row is one line, with a line break before it and empty steps after it:

    inputs    ↵  2  +  3  =  5  ·
    targets   ·  ·  ·  ·  5  ↵  ·      A step with no target is neither learned nor scored.
"""

import re
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from nnviz.data.split import TRAINING, Examples
from nnviz.data.texts.tokens import UNKNOWN
from nnviz.engine.arrays import Array, Integers, Mask
from nnviz.engine.one_hot import OneHotRows
from nnviz.problems import LIMITS, InputError, check_limit

if TYPE_CHECKING:
    from nnviz.data.texts.task import TextTask

LONGEST_LINE = 199
ALL_STEPS = "steps in all lines of a text"
FEWEST_QUESTIONS, FEWEST_NAMES = 4, 20
NEARLY_ALL = 0.9  # Of the lines. The others may be a heading, or slips.
QUESTION = re.compile(r"[^=]*[^=<>]=[^=]*")
# Up to three words, with no mark of a table or a sentence.
NAME = re.compile(r"(?=.{1,40}$)[^\s,;|\d，、]+( [^\s,;|\d，、]+){0,2}(?<![.!?:…。！？：；])")


def lines_of(text: str) -> list[str]:
    """With no spaces around a question's "=": one that is always there would flatter the score."""
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    return [*map(_closed_up, lines)] if all(line.count("=") == 1 for line in lines) else lines


def _closed_up(line: str) -> str:
    question, _, answer = line.partition("=")
    return f"{question.strip()}={answer.lstrip()}"


def are_questions(lines: list[str]) -> bool:
    return len(lines) >= FEWEST_QUESTIONS and _nearly_all_match(QUESTION, lines)


def are_examples(lines: list[str]) -> bool:
    """Are they questions with their answers, or a list of names, and not running text?"""
    is_list = len(lines) >= FEWEST_NAMES and _nearly_all_match(NAME, lines)
    longest = max(map(len, lines), default=0)
    fits = longest <= LONGEST_LINE and len(lines) * (longest + 1) <= LIMITS[ALL_STEPS]
    return fits and (is_list or are_questions(lines))


def _nearly_all_match(pattern: re.Pattern[str], lines: list[str]) -> bool:
    some = lines[:: 1 + len(lines) // 2000]
    return sum(bool(pattern.fullmatch(line)) for line in some) >= NEARLY_ALL * len(some)


def steps_for(lines: list[str]) -> int:
    """The longest line, and the break before it."""
    if not lines:
        raise InputError("Every line of the text is blank.")
    longest = max(lines, key=len)
    if len(longest) > LONGEST_LINE:
        raise InputError(
            f"To be an example of its own, a line may have {LONGEST_LINE} characters, "
            f"but {longest[:30]!r}… has {len(longest):,}."
        )
    check_limit(len(lines) * (len(longest) + 1), ALL_STEPS)
    return len(longest) + 1


def _gist(line: str) -> str:
    """Lines that differ only in their capitals or their spaces are repeats."""
    return "".join(line.casefold().split())


class Lines:
    lead_in = "\n"

    def __init__(self, task: "TextTask") -> None:
        self.task, self.lines = task, lines_of(task.text)
        self.has_answers = all(line.count("=") == 1 for line in self.lines)

    @cached_property
    def _table(self) -> Integers:
        """lines × (steps + 1) tokens: each line between two line breaks."""
        numbers = self.task.tokens.numbers_of("\n".join(self.lines) + "\n")
        ends = np.flatnonzero(numbers == self.task.line_break)
        table = np.full((len(ends), self.task.window + 1), UNKNOWN)
        table[:, 0] = self.task.line_break
        table[:, 1:][np.arange(self.task.window) < np.diff(ends, prepend=-1)[:, None]] = numbers
        return table

    def _rows(self, table: Integers) -> OneHotRows:
        return OneHotRows(table.ravel(), self.task.window, self.task.outputs, self.task.window)

    @cached_property
    def x(self) -> OneHotRows:
        return self._rows(np.where(self._table[:, 1:] == UNKNOWN, UNKNOWN, self._table[:, :-1]))

    @cached_property
    def t(self) -> OneHotRows:
        """For each step, the token that follows, unless it is part of a question."""
        targets = self._table[:, 1:].copy()
        if self.has_answers:
            signs = self._table[:, :-1] == self.task.tokens.numbers_of("=")[0]
            targets[~np.logical_or.accumulate(signs, axis=1)] = UNKNOWN
        return self._rows(targets)

    @property
    def last_targets(self) -> Integers:
        return np.full(len(self.lines), self.task.line_break)

    def question(self, row: int) -> str:
        """With its "=". A line that is no question is given whole."""
        line = self.lines[row]
        return line[: line.index("=") + 1] if self.has_answers else line

    def answer(self, row: int) -> str:
        return self.lines[row].partition("=")[2]

    @cached_property
    def to_split(self) -> Examples:
        """A line follows the first that is the same, or that asks the same."""
        first: dict[str, int] = {}
        rows = np.arange(len(self.lines))
        leaders = [first.setdefault(_gist(self.question(row)), row) for row in rows.tolist()]
        times = rows.astype(float) if self.task.split == "time" else None
        how = "lines at random" if times is None else "the last lines"
        how += ", none of them a repeat of a training line" * (len(first) < len(rows))
        return Examples(
            np.array(leaders), how, len(first), times, usual_test=0.1, usual_validation=1 / 9
        )

    @cached_property
    def training_text(self) -> str:
        task = self.task
        parts = self.to_split.parts(
            task.test_fraction, task.validation_fraction, task.split_seed or 0
        )
        rows = np.flatnonzero(parts == TRAINING)
        return "\n".join(self.lines[row] for row in rows.tolist())

    def found_in(self, earlier: str) -> Mask:
        """For each row: does an earlier text have its line, or ask its question?"""
        lines = [*map(_gist, lines_of(earlier))]
        known = {*lines, *(line[: line.find("=") + 1] for line in lines)}
        return np.array([_gist(self.question(row)) in known for row in range(len(self.lines))])

    def shared_with(self, earlier: str) -> str:
        return "\n".join(compress(self.lines, self.found_in(earlier).tolist()))

    def apart(self, rows: Integers) -> Integers:
        return rows

    def asked(self, beginning: str) -> str:
        """The line so far. A question gets its "=", if that was left out."""
        line = beginning.rpartition("\n")[2].lstrip()
        return _closed_up(line) if self.has_answers and line else line

    def context(self, beginning: str) -> list[int]:
        """The tokens that the network goes on from."""
        numbers = self.task.tokens.numbers_of(self.lead_in + self.asked(beginning))
        return list(numbers[numbers != UNKNOWN].tolist())

    def row_of(self, context: list[int]) -> Integers:
        """The latest of them, as a row."""
        steps = self.task.window
        return np.array((context[-steps:] + [UNKNOWN] * steps)[:steps])

    def last_steps(self, rows: Array) -> Integers:
        """For each row, the step at which it says what comes next."""
        return np.asarray((rows != UNKNOWN).sum(axis=1) - 1)

    def size(self) -> str:
        return f"{len(self.lines):,} {'questions' if self.has_answers else 'lines'}"
