"""The task of writing on: learning each character of a text from the ones before it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import field_validator, model_validator

from nnviz.data.base_task import BaseTask
from nnviz.data.features import Features
from nnviz.data.scaling import Coding, Scale
from nnviz.data.split import Stream
from nnviz.data.texts.number_words import NumberWords
from nnviz.engine.arrays import Array, Integers
from nnviz.engine.layer import Shape
from nnviz.engine.one_hot import OneHotRows, one_hot
from nnviz.problems import LIMITS, InputError, check_limit
from nnviz.schema import plain_errors, setting

if TYPE_CHECKING:
    from nnviz.data.dataset import Dataset

RARE = "\ufffd"  # Stands for all the characters that the alphabet has no room for.
UNKNOWN = -1  # The number of a character that the text does not have.
LARGE_ALPHABET = 250  # In such a script, a character says about as much as a short word.
PAUSES = r"\n|[.!?] |。", r"[,;] ", r"\s"  # The longest first.
SIGNS = {" ": "␣", "\n": "↵", "\t": "⇥"}


def tidied(text: str) -> str:
    """The same characters, whichever system saved them."""
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", lines)


def visible(character: str) -> str:
    """How to name one character on screen, even if it leaves no ink of its own."""
    if unicodedata.category(character).startswith("M"):  # An accent, or a vowel sign.
        return f"◌{character}"
    return SIGNS.get(character, character if character.isprintable() else f"U+{ord(character):04X}")


class TextTask(BaseTask):
    """Row r is the window that starts at character r. Its answer is the character that follows."""

    gives = "tokens"
    items = "characters"
    most_scored = 1000
    most_an_epoch = 4000  # So that even in a long text there is always something new to see.
    generator: ClassVar[None] = None
    shape: ClassVar[None] = None

    kind: Literal["text"] = "text"
    scaling: Literal["none"] = "none"
    split: Literal["time"] = "time"
    tests_copies: bool = False  # As files before version 3 did, even on what was trained on.
    text: str
    window: int = setting(
        0, "Window", "How many of the latest characters the network reads.", ge=1, le=200
    )

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: Any) -> Any:
        """A generator stands in for a text that is left out, and the window suits the text."""
        if not isinstance(given, dict):
            return given
        given = dict(given)
        if (generator := given.pop("generator", None)) is not None:
            with plain_errors("generator"):
                given.setdefault("text", NumberWords.model_validate(generator).text())
        text = given.get("text")
        return {"window": usual_window(text) if isinstance(text, str) else 1} | given

    @field_validator("text")
    @classmethod
    def _tidy(cls, text: str) -> str:
        text = tidied(text)
        check_limit(len(text), "characters in a text")
        return text

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(set(self.text)) < 2:
            raise InputError("A text needs at least two different characters.")
        if self.window >= len(self.text):
            raise InputError(
                f"A window of {self.window} needs at least {self.window + 1} characters, "
                f"but the text has {len(self.text)}."
            )
        return self

    @cached_property
    def alphabet(self) -> tuple[str, ...]:
        """The characters that the network knows. Each has an input channel and an output neuron."""
        counts, room = Counter(self.text), LIMITS["neurons in a layer"]
        if len(counts) <= room:
            return tuple(sorted(counts))
        del counts[RARE]
        return *sorted(character for character, _ in counts.most_common(room - 1)), RARE

    @cached_property
    def rare_characters(self) -> frozenset[str]:
        """Those that it knows only as `RARE`."""
        return frozenset(self.text) - set(self.alphabet)

    @cached_property
    def _number_of(self) -> dict[str, int]:
        known = {character: number for number, character in enumerate(self.alphabet)}
        return known | dict.fromkeys(self.rare_characters, len(known) - 1)

    def numbers_of(self, text: str) -> Integers:
        """Each character's place in the alphabet, or `UNKNOWN`."""
        number_of = self._number_of
        return np.fromiter((number_of.get(c, UNKNOWN) for c in text), np.int64, len(text))

    @cached_property
    def numbers(self) -> Integers:
        return self.numbers_of(self.text)

    @cached_property
    def lead_in(self) -> str:
        """What fills the window before a short beginning: an early one that ends at a pause."""
        found = (re.compile(pause).search(self.text, self.window - 1, 500) for pause in PAUSES)
        end = next((match.end() for match in found if match), self.window)
        return self.text[end - self.window : end]

    def window_after(self, beginning: str) -> str:
        """The characters that the network reads, to go on from a beginning."""
        return (self.lead_in + tidied(beginning))[-self.window :]

    def row_after(self, beginning: str) -> Array:
        """The same, as a row like those of `inputs`."""
        return self.numbers_of(self.window_after(beginning)).astype(float)

    @cached_property
    def inputs(self) -> Array:
        """rows × window characters, by their numbers. The rows share their memory."""
        return sliding_window_view(self.numbers[:-1].astype(float), self.window)

    @property
    def class_numbers(self) -> Integers:
        """Each row's answer."""
        return self.numbers[self.window :]

    @property
    def targets(self) -> Array:
        """The same, as rows × 1."""
        return self.class_numbers[:, None].astype(float)

    @property
    def wanted(self) -> OneHotRows:
        """What the network should give for each row."""
        return OneHotRows(self.class_numbers, 1, self.outputs)

    @cached_property
    def word_pattern(self) -> re.Pattern[str]:
        """Finds a row of letters, accents and digits."""
        letters = (c for c in self.alphabet if unicodedata.category(c)[0] in "LMN")
        return re.compile(f"[a-z{''.join(letters)}]+")

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """Its words, in lower case. It is empty for a script that puts no spaces between them."""
        if self.outputs > LARGE_ALPHABET and self.text.count(" ") < len(self.text) / 20:
            return frozenset()
        return frozenset(map(str.casefold, self.word_pattern.findall(self.text)))

    @property
    def categories(self) -> dict[str, tuple[str, ...]]:
        return dict.fromkeys(self.columns, self.output_names)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(f"t−{back}" for back in range(self.window, 0, -1))

    @cached_property
    def features(self) -> Features:
        return Features(self.columns, [self.output_names] * self.window, ())

    @property
    def outputs(self) -> int:
        return len(self.alphabet)

    @cached_property
    def output_names(self) -> tuple[str, ...]:
        return tuple(map(visible, self.alphabet))

    @property
    def to_split(self) -> Stream:
        return Stream(self.numbers, self.window, self.tests_copies)

    @property
    def has_fixed_split(self) -> bool:
        return True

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
        return OneHotRows(self.numbers[:-1], self.window, self.outputs)

    def notes_on(self, data: "Dataset") -> Iterator[str]:
        if self.rare_characters:
            share = np.mean(self.numbers == self.outputs - 1)
            yield (
                f"A layer has room for {self.outputs:,} neurons, so the rarest "
                f"{len(self.rare_characters):,} characters share one and are never written. "
                f"They are {share:.1%} of the text."
            )
        if not len(data.test_rows) and data.test_words:
            yield (
                "The end of the text is a copy of earlier text, which the network can learn by "
                "heart, so there is no test set."
            )
        elif not len(data.test_rows) and self.test_fraction != 0:
            yield "The text is too short to hold any out, so there is no test set."

    def summary(self, data: "Dataset") -> str:
        size = f"{len(self.text):,} characters"
        return f"{size}\nTest: {data.test_words}" if data.test_words else size

    def legend(self) -> dict[str, Any]:
        return {"alphabet": self.alphabet}

    def is_like(self, other: Self) -> bool:
        old, new = set(self.text.split()), set(other.text.split())
        return 2 * len(old & new) > max(len(old), len(new)) or old == new


def usual_window(text: str) -> int:
    """About two words, if the text is long enough."""
    return max(min(4 if len(set(text)) > LARGE_ALPHABET else 12, len(text) // 4), 1)
