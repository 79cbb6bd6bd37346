"""What the readers of folders and of tables share."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnviz.data.tasks import Label
from nnviz.engine.arrays import Array


def as_rows(blocks: Iterable[NDArray[Any]], count: int, width: int) -> Array:
    """All their rows, as (count × width). It is read-only, so that a task need not copy it."""
    row: np.dtype[Any] = np.dtype((float, (width,)))
    rows: Array = np.fromiter(chain.from_iterable(blocks), row, count)
    rows.flags.writeable = False
    return rows


def as_labels(names: Sequence[str]) -> list[Label]:
    """Numbers, if all of them are plainly written whole numbers."""
    are_numbers = all(n.isdecimal() and len(n) < 16 and str(int(n)) == n for n in set(names))
    return [int(name) if are_numbers else name for name in names]
