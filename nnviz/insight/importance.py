"""Which inputs matter: how much the held-out error grows when one column is shuffled."""

from collections.abc import Iterator

import numpy as np

from nnviz.data.dataset import Dataset
from nnviz.data.split import TEST, VALIDATION
from nnviz.engine.arrays import Array, Integers
from nnviz.engine.model import SIGNALS_AT_ONCE
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.insight.samples import sampled

# Work is counted in products of a weight and a signal, over all the columns.
USUAL_WORK, MOST_WORK = 5e9, 5e10
FEWEST_ROWS, MOST_ROWS = 50, 4000  # For each column, in all its shuffles together.


def has_importance(setup: Setup) -> bool:
    """Are there inputs to choose between, and held-out rows to judge them on?"""
    task = setup.task
    if task.is_pictures or not task.predicts_rows:  # One pixel alone says too little.
        return False
    return len(task.given_columns) > 1 and bool(setup.data.held_out.any())


def is_too_large(setup: Setup) -> bool:
    return FEWEST_ROWS * _work_for_a_row(setup) > MOST_WORK


def judging_part(data: Dataset) -> int:
    """People choose inputs by their importance, so the test rows are only the last resort."""
    return VALIDATION if len(data.validation_rows) else TEST


def importance(run: Run) -> Array:
    """For each of the task's columns, the growth of the error."""
    *_, growths = measuring_importance(run)
    assert growths is not None
    return growths


def measuring_importance(run: Run, most_rows: int = MOST_ROWS) -> Iterator[Array | None]:
    """Yields None after each column, and the `importance` at the end."""
    data, task = run.setup.data, run.setup.task
    rows, donors = _shuffles(run.setup, most_rows)
    x, t = data.x[rows], run.setup.examples.t[rows]
    usual, growths = _error(run, x, t), np.zeros(len(task.columns))
    sources = np.array(task.features.sources)
    for column in range(len(task.columns)):
        if task.features.extras:  # They are worked out from the column, so they change with it.
            inputs = task.inputs[rows]
            inputs[:, column] = task.inputs[donors, column]
            shuffled = data.encode(inputs)
        else:  # A category has several features, which move together.
            features, shuffled = np.flatnonzero(sources == column), x.copy()
            shuffled[:, features] = data.x[np.ix_(donors, features)]
        growths[column] = _error(run, shuffled, t) - usual
        yield None
    yield growths


def _shuffles(setup: Setup, most_rows: int) -> tuple[Integers, Integers]:
    """Rows, and for each the row whose value it takes. A few rows are shuffled many times."""
    most = int(np.clip(USUAL_WORK / _work_for_a_row(setup), FEWEST_ROWS, most_rows))
    rows = sampled(np.flatnonzero(setup.data.parts == judging_part(setup.data)), most)
    repeated = np.tile(rows, (most // len(rows), 1))
    return repeated.ravel(), np.random.default_rng(0).permuted(repeated, axis=1).ravel()


def _work_for_a_row(setup: Setup) -> int:
    """An activation costs about as much as 100 products, and copying an input as 20."""
    inputs, *neurons = setup.sizes
    one_pass = setup.cost + 100 * sum(neurons) + 20 * inputs
    return len(setup.task.columns) * one_pass


@np.errstate(all="ignore")
def _error(run: Run, x: Array, t: Array) -> float:
    loss, chunks = run.setup.backpropagation.loss, 1 + t.size // SIGNALS_AT_ONCE
    pairs = zip(np.array_split(x, chunks), np.array_split(t, chunks), strict=True)
    totals = [run.model.total_error(loss, *run.model.last_layer(xs), ts) for xs, ts in pairs]
    total, answers = np.sum(totals, axis=0)
    return float(total / max(answers, 1))
