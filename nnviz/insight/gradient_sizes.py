"""The size of each layer's gradient."""

import numpy as np

from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run

RECENT = 0.25  # A share of the epochs since the network last changed its shape.


@np.errstate(over="ignore")
def gradient_sizes(run: Run) -> Array:
    """Each layer's root mean square gradient of late. Before any training, it is NaN.

    A record holds one batch's gradient, which alone is too noisy to read.
    """
    since = int(run.epoch - RECENT * (run.epoch - run.shape_span[0]))
    recent = run.past.after(since).gradient_sizes
    return np.sqrt((recent**2).mean(axis=0)) if len(recent) else np.full(recent.shape[1], np.nan)
