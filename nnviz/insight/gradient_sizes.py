"""The size of each layer's gradient over time."""

import numpy as np

from nnviz.engine.arrays import Array, Integers
from nnviz.experiment.history import History


@np.errstate(over="ignore")
def gradient_sizes(history: History, starts: Integers, layers: list[int]) -> tuple[Array, Array]:
    """The last epoch of each stretch of records, and the root mean square gradient over it.

    A record holds one batch's gradient, which alone is too noisy to read. Before a layer was
    added, its size is NaN.
    """
    ends = np.append(starts, len(history.epochs))[1:]
    squares = np.add.reduceat(history.gradient_sizes[:, layers] ** 2, starts)
    return history.epochs[ends - 1], np.sqrt(squares / (ends - starts)[:, None])
