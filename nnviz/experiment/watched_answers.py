"""Answering all of a large task's rows a few at a time, so that it can be watched and cancelled."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from nnviz.data.tables.cells import Watcher
from nnviz.engine.arrays import Array
from nnviz.engine.model import Model
from nnviz.experiment.run import Run

PRODUCTS_AT_ONCE = 500_000_000  # About a tenth of a second's work.


@dataclass(frozen=True, eq=False)
class WatchedModel(Model):
    on_rows: Callable[[int], None]  # Told of each few rows before they are answered.

    def last_layer(self, x: Array) -> tuple[Array, Array]:
        step, pieces = max(PRODUCTS_AT_ONCE // self.net.cost, 1), []
        for at in range(0, max(len(x), 1), step):
            self.on_rows(len(rows := x[at : at + step]))
            pieces.append(super().last_layer(rows))
        z, y = map(np.concatenate, zip(*pieces, strict=True))
        return z, y


def with_answers(run: Run, watcher: Watcher) -> Run:
    """Call it on another thread than the window's, which then finds them cached."""
    done = 0

    def on_rows(count: int) -> None:
        nonlocal done
        watcher(min(done * run.setup.cost / run.setup.answering_cost, 1))
        done += count

    if not run.answers.is_prepared:
        watched = replace(
            run.answers, model=WatchedModel(run.setup.net, run.model.parameters, on_rows)
        )
        watched.prepare()
        vars(run.answers).update(vars(watched), model=run.answers.model)
    return run
