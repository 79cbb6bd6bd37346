"""Putting many pictures' rows into one array."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnviz.engine.arrays import Array
from nnviz.schema import read_only


def as_rows(blocks: Iterable[Iterable[NDArray[Any]]], count: int, width: int) -> Array:
    """All their rows, as (count × width). It is read-only, so that a task need not copy it."""
    row: np.dtype[Any] = np.dtype((float, (width,)))
    return read_only(np.fromiter(chain.from_iterable(blocks), row, count))
