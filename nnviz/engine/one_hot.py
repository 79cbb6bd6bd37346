"""Rows of a text as a network sees them, made only when they are asked for.

A character becomes a *one-hot* row: a 1 for that character, and a 0 for each of the others. All the
windows of a long text would fill many gigabytes in that form.
"""

from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nnviz.engine.arrays import Array, Integers


def one_hot(numbers: Integers, kinds: int) -> Array:
    """(… × kinds), with a 1 in each number's place. A number that has no place gives only zeros."""
    return np.asarray(numbers[..., None] == np.arange(kinds), float)


@dataclass(frozen=True, eq=False)
class OneHotRows:
    """It is read like a table of rows × steps·kinds.

    Row r spells out the `steps` numbers from place r · stride on.
    """

    numbers: Integers  # Each from 0 up to `kinds`. A negative one gives a step of zeros.
    steps: int
    kinds: int
    stride: int = 1  # With a stride of `steps`, the rows do not overlap.

    def __len__(self) -> int:
        return (len(self.numbers) - self.steps) // self.stride + 1

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.steps * self.kinds

    @overload
    def __getitem__(self, rows: tuple[int, int]) -> float: ...  # type: ignore[overload-overlap]

    @overload
    def __getitem__(self, rows: object) -> Array: ...

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, tuple):  # Rows and columns.
            return np.asarray(self[rows[0]])[..., rows[1]]
        windows = sliding_window_view(self.numbers, self.steps)[:: self.stride][rows]
        return one_hot(windows, self.kinds).reshape(*windows.shape[:-1], self.shape[1])


AnyRows = Array | OneHotRows
