"""Made-up texts of questions, each on a line with its answer."""

from typing import Literal

import numpy as np
from pydantic import Field

from nnviz.schema import Schema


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
