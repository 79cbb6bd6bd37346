"""Which neurons dropout leaves out, for one row at a time."""

import time

import numpy as np

from nnviz.engine.arrays import Mask
from nnviz.experiment.run import Run

BLINK_SECONDS = 0.35  # A new mask in every frame would only be a flicker.


class Dropped:
    """The engine's mask for one training row, in the epoch that comes next."""

    def __init__(self, run: Run) -> None:
        setup, self._made = run.setup, time.perf_counter()
        rows, is_one_row = setup.data.train_rows, setup.training.order == "one_at_a_time"
        place = run.epoch // setup.training.repeats % len(rows) if is_one_row else 0
        self.epoch, self.row = run.epoch, int(rows[place])
        dropout = setup.dropout(run.epoch, rows[[place]])
        masks = [run.model.dropout_mask(k, dropout)[0] for k in range(len(setup.layers))]
        # For the inputs and then each layer: is each neuron dropped?
        self.levels: list[Mask] = [np.zeros(setup.sizes[0], bool), *(mask == 0 for mask in masks)]

    @property
    def has_been_seen(self) -> bool:
        return time.perf_counter() - self._made > BLINK_SECONDS

    @property
    def caption(self) -> str:
        return f"dropped for row {self.row + 1:,} in epoch {self.epoch + 1:,}"
