"""Made-up texts: numbers spelled out in English, and questions with their answers."""

from typing import Literal

import numpy as np
from pydantic import Field

from nnviz.schema import Schema

SMALL = (
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
)  # fmt: skip
TENS = "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"


def spelled(number: int) -> str:
    """From 0 to 999,999."""
    if number < 20:
        return SMALL[number]
    if number < 100:
        tens, rest = divmod(number, 10)
        return f"{TENS[tens - 2]}-{SMALL[rest]}" if rest else TENS[tens - 2]
    unit, name = (100, "hundred") if number < 1000 else (1000, "thousand")
    count, rest = divmod(number, unit)
    if not rest:
        return f"{spelled(count)} {name}"
    return f"{spelled(count)} {name} {'and ' if rest < 100 else ''}{spelled(rest)}"


class NumberWords(Schema):
    """It has few words, so a network learns it soon."""

    shape: Literal["numbers"]
    count: int = Field(240, ge=2, le=20_000)
    seed: int = Field(0, ge=0, lt=2**32)

    def text(self) -> str:
        """Random numbers, about as many of two digits as of three or of four."""
        powers = np.random.default_rng(self.seed).uniform(0.7, 4, self.count)
        return ", ".join(spelled(int(10**power)) for power in powers)


class Questions(Schema):
    shape: Literal["reverse", "sums"]
    count: int = Field(5000, ge=4, le=100_000)
    digits: int = Field(2, ge=1, le=9)  # Of each number.
    seed: int = Field(0, ge=0, lt=2**32)

    def text(self) -> str:
        """No question is asked twice, so with few digits there may be fewer than `count`."""
        size = 10**self.digits
        kinds = size if self.shape == "reverse" else size * size
        drawn = np.random.default_rng(self.seed).choice(kinds, min(self.count, kinds), False)
        if self.shape == "reverse":
            words = (f"{number:0{self.digits}}" for number in drawn.tolist())
            return "".join(f"{word}={word[::-1]}\n" for word in words)
        pairs = (divmod(number, size) for number in drawn.tolist())
        return "".join(f"{a}+{b}={a + b}\n" for a, b in pairs)
