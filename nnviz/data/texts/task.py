"""The task of writing on: learning each token of a text from the ones before it."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import model_validator

from nnviz.data.base_task import BaseTask
from nnviz.data.features import Features
from nnviz.data.scaling import Coding, Scale
from nnviz.data.split import TEST, Examples, Stream
from nnviz.data.texts.lines import (
    LONGEST_LINE,
    Lines,
    are_examples,
    are_questions,
    lines_of,
    steps_for,
)
from nnviz.data.texts.recipes import NumberWords, Questions
from nnviz.data.texts.tokens import Tokens, characters_in, visible
from nnviz.data.texts.windows import Windows
from nnviz.engine.arrays import Array, Integers, Mask
from nnviz.engine.layer import Shape
from nnviz.engine.one_hot import OneHotRows, one_hot
from nnviz.problems import LIMITS, InputError, check_limit
from nnviz.schema import plain_errors, setting

LARGE_ALPHABET = 250  # In such a script, a character says about as much as a short word.
LONG_TEXT = 50_000  # Characters enough to learn more than spelling from.


def tidied(text: str) -> str:
    """The same characters, whichever system saved them."""
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", lines)


class TextTask(BaseTask):
    """Its `rows` are windows of running text, or its lines."""

    gives = "tokens"
    items = "characters"
    noun = "text"
    most_scored = 1000
    most_an_epoch = 4000  # So that even in a long text there is always something new to see.
    has_fixed_split = True
    generator: ClassVar[None] = None
    shape: ClassVar[None] = None

    kind: Literal["text"] = "text"
    scaling: Literal["none"] = "none"
    split: Literal["time", "random"] = "time"
    tests_copies: bool = False  # As files before version 3 did, even on what was trained on.
    text: str
    learned_before: str = ""  # What the network that it starts from had learned of it.
    lines: bool = setting(
        False, "Line by line", "Each line is an example of its own, such as a name or a question."
    )
    window: int = setting(
        0, "Window", "How many of the latest tokens the network reads.", ge=1, le=LONGEST_LINE + 1
    )
    merges: int = setting(
        0,
        "Merges",
        "Each merge makes one token of the commonest pair of tokens.",
        ge=0,
        le=LIMITS["neurons in a layer"],
    )

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: Any) -> Any:
        """A generator stands in for a text that is left out, and the rest suits the text."""
        if not isinstance(given, dict):
            return given
        given = dict(given)
        if (generator := given.pop("generator", None)) is not None:
            is_words = isinstance(generator, dict) and generator.get("shape") == "numbers"
            with plain_errors("generator"):
                recipe = (NumberWords if is_words else Questions).model_validate(generator)
            given.setdefault("text", recipe.text())
        if not isinstance(given.get("text"), str):
            return {"window": 1} | given
        text = given["text"] = tidied(given["text"])
        check_limit(len(text), "characters in a text")
        if "lines" not in given:
            given["lines"] = are_examples(lines_of(text))
        if not given["lines"]:
            return given if "window" in given else given | {"window": usual_window(text)}
        # The merges depend on the split, so the split must not depend on the run's seed.
        fixed = {"window": steps_for(lines_of(text)), "split_seed": given.get("split_seed") or 0}
        return {"split": "random"} | given | fixed

    def but(self, /, **changes: Any) -> Self:
        """Lines and running text each have their own window and split."""
        fields = self.fields()
        if changes.get("lines", self.lines) != self.lines:
            del fields["window"], fields["split"]
        return self.of(**fields | changes)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.alphabet) < 2:
            raise InputError("A text needs at least two different characters.")
        if self.lines:
            return self
        if self.split == "random":
            raise InputError("Running text can only be split by time, since its windows overlap.")
        if self.window >= (count := len(self.rows.x.numbers) + 1):
            raise InputError(
                f"A window of {self.window} needs at least {self.window + 1} {self.token_word}s, "
                f"but the text has {count}."
            )
        return self

    @cached_property
    def rows(self) -> Windows | Lines:
        return Lines(self) if self.lines else Windows(self)

    @property
    def questions(self) -> Lines | None:
        """Its lines, if each has an answer."""
        return self.rows if isinstance(self.rows, Lines) and self.rows.has_answers else None

    @cached_property
    def characters(self) -> Tokens:
        read = "\n".join([*lines_of(self.text), ""]) if self.lines else self.text
        return Tokens.of_characters(read)

    @property
    def alphabet(self) -> tuple[str, ...]:
        return self.characters.alphabet

    @cached_property
    def tokens(self) -> Tokens:
        """Each has an input channel and an output neuron."""
        if not self.merges:
            return self.characters
        return self.characters.merged(self.rows.training_text, self.merges)

    @property
    def token_word(self) -> str:
        return "token" if self.merges else "character"

    @cached_property
    def line_break(self) -> int:
        return int(self.characters.numbers_of("\n")[0])

    def row_after(self, beginning: str) -> Array:
        """What the network reads to go on from a beginning, as a row like those of `inputs`."""
        return self.rows.row_of(self.rows.context(tidied(beginning))).astype(float)

    @cached_property
    def inputs(self) -> Array:
        """rows × window tokens, by their numbers. Windows share their memory."""
        x = self.rows.x
        return sliding_window_view(x.numbers.astype(float), x.steps)[:: x.stride]

    @property
    def class_numbers(self) -> Integers:
        """The token that follows each whole row."""
        return self.rows.last_targets

    @property
    def targets(self) -> Array:
        """The same, as rows × 1."""
        return self.class_numbers[:, None].astype(float)

    @property
    def wanted(self) -> OneHotRows:
        """What a network that gives one answer should give for each row."""
        return OneHotRows(self.class_numbers, 1, self.outputs)

    def decode(self, rows: Array, outputs: Array, coding: Coding) -> Array:
        """A network may answer at each step, but only its latest answer is about what follows."""
        if outputs.shape[1] == self.outputs:
            return outputs
        by_step = outputs.reshape(len(rows), self.window, self.outputs)
        return by_step[np.arange(len(rows)), self.rows.last_steps(rows)]

    @cached_property
    def word_pattern(self) -> re.Pattern[str]:
        """Finds a row of letters, accents and digits or, in a text of lines, a line."""
        if self.lines:
            return re.compile(".+")
        letters = (c for c in self.alphabet if unicodedata.category(c)[0] in "LMN")
        return re.compile(f"[a-z{''.join(letters)}]+")

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """Its words, in lower case. It is empty for a script that puts no spaces between them."""
        if self.lines:
            return frozenset(lines_of(self.text.casefold()))
        if len(self.alphabet) > LARGE_ALPHABET and self.text.count(" ") < len(self.text) / 20:
            return frozenset()
        return frozenset(map(str.casefold, self.word_pattern.findall(self.text)))

    @property
    def categories(self) -> dict[str, tuple[str, ...]]:
        return dict.fromkeys(self.columns, self.output_names)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        if self.lines:
            return tuple(f"step {step + 1}" for step in range(self.window))
        return tuple(f"t−{back}" for back in range(self.window, 0, -1))

    @cached_property
    def features(self) -> Features:
        return Features(self.columns, [self.output_names] * self.window, ())

    @cached_property
    def output_names(self) -> tuple[str, ...]:
        return tuple(map(visible, self.tokens.texts))

    @property
    def to_split(self) -> Stream | Examples:
        return self.rows.to_split

    @cached_property
    def learned_rows(self) -> Mask | None:
        return self.rows.found_in(self.learned_before) if self.learned_before else None

    @property
    def row_shape(self) -> Shape:
        return self.window, self.outputs

    @cached_property
    def cells(self) -> int:
        """Its rows are never spelled out all at once."""
        return len(self.inputs)

    def _fit_inputs(self, train_rows: Integers) -> tuple[Array, Scale]:
        """Its zeros and ones need no scaling."""
        scale = Scale.none(self.window * self.outputs)
        return scale.offset, scale

    def encode(self, rows: Array, coding: Coding) -> Array:
        return one_hot(rows.astype(np.int64), self.outputs).reshape(len(rows), -1)

    def encoded_inputs(self, coding: Coding) -> OneHotRows:
        return self.rows.x

    def notes_on(self, parts: Integers) -> Iterator[str]:
        if rare := self.tokens.rare:
            share = np.mean(self.characters.numbers_of(self.text) == self.outputs - 1)
            yield (
                f"A layer has room for {self.outputs:,} neurons, so the rarest "
                f"{len(rare):,} characters share one and are never written. "
                f"They are {share:.1%} of the text."
            )
        if (found := len(self.tokens.merges)) < self.merges:
            yield f"There was room or cause for only {found:,} of the {self.merges:,} merges."
        if self.lines and not self.questions and are_questions(lines := lines_of(self.text)):
            odd = next(line for line in lines if line.count("=") != 1)
            yield f"No line is read as a question, since {odd!r:.60} does not have exactly one “=”."
        if TEST not in parts and self.to_split.words(parts):
            yield (
                "The end of the text is a copy of earlier text, which the network can learn by "
                "heart, so there is no test set."
            )
        elif TEST not in parts and self.test_fraction != 0:
            yield "The text is too short to hold any out, so there is no test set."

    def summary(self, held_out: int, test_words: str) -> str:
        size = self.rows.size()
        return f"{size}\nTest: {test_words}" if test_words else size

    def legend(self) -> dict[str, Any]:
        return {"alphabet": self.tokens.texts, "merges": self.tokens.merges}

    def is_like(self, other: Self) -> bool:
        old, new = set(self.text.split()), set(other.text.split())
        return 2 * len(old & new) > max(len(old), len(new)) or old == new


def usual_window(text: str, may_grow: bool = True) -> int:
    """About two words or, in a long text, a line."""
    characters = 48 if may_grow and len(text) >= LONG_TEXT else 12
    is_dense = len(characters_in(text)) > LARGE_ALPHABET
    return max(min(characters // 3 if is_dense else characters, len(text) // 4), 1)
