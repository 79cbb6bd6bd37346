"""A run's errors so far, as the columns of a table."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnviz.experiment.run import Run

ERRORS = "train_error", "test_error", "validation_error"


def error_history(run: Run) -> dict[str, NDArray[Any]]:
    """New arrays of the recorded epochs up to the run's own, and of each error at those epochs."""
    past, now = run.past, run.answers
    rows = np.c_[past.epochs, past.train_errors, past.test_errors, past.validation_errors]
    if run.epoch not in past.epochs[-1:]:  # A long run's record is thinned.
        rows = np.vstack([rows, (run.epoch, now.train_error, now.test_error, now.validation_error)])
    return {"epoch": rows[:, 0].astype(np.int64), **dict(zip(ERRORS, rows.T[1:], strict=True))}
