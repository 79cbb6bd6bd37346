"""What a run has recorded so far: its errors as a table, and the size of each layer's gradient."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run

ERRORS = "train_error", "test_error", "validation_error"
RECENT = 0.25  # A share of the epochs since the network last changed its shape.


def error_history(run: Run) -> dict[str, NDArray[Any]]:
    """New arrays of the recorded epochs up to the run's own, and of each error at those epochs."""
    past, now = run.past, run.answers
    rows = np.c_[past.epochs, past.train_errors, past.test_errors, past.validation_errors]
    if run.epoch not in past.epochs[-1:]:  # A long run's record is thinned.
        rows = np.vstack([rows, (run.epoch, now.train_error, now.test_error, now.validation_error)])
    return {"epoch": rows[:, 0].astype(np.int64), **dict(zip(ERRORS, rows.T[1:], strict=True))}


@np.errstate(over="ignore")
def gradient_sizes(run: Run) -> Array:
    """Each layer's root mean square gradient of late. Before any training, it is NaN.

    A record holds one batch's gradient, which alone is too noisy to read.
    """
    since = int(run.epoch - RECENT * (run.epoch - run.shape_span[0]))
    recent = run.past.after(since).gradient_sizes
    return np.sqrt((recent**2).mean(axis=0)) if len(recent) else np.full(recent.shape[1], np.nan)
