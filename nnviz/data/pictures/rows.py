"""What the readers of folders and of tables share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnviz.data.tasks import Label
from nnviz.engine.arrays import Array


def as_rows(blocks: Sequence[NDArray[Any]]) -> Array:
    """One array of all their rows. It is read-only, so that a task need not copy it."""
    rows = np.empty((sum(map(len, blocks)), blocks[0].shape[1]))
    np.concatenate(blocks, out=rows)
    rows.flags.writeable = False
    return rows


def as_labels(names: Sequence[str]) -> list[Label]:
    """Numbers, if all of them are plainly written whole numbers."""
    are_numbers = all(n.isdecimal() and len(n) < 16 and str(int(n)) == n for n in set(names))
    return [int(name) if are_numbers else name for name in names]
