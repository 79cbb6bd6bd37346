"""How far off a network's forecasts are, judged on values that it was not trained on.

A forecaster should learn from the latest values, so usually none are held out. Copies of the
network then stand in for it. Each is trained in the same way, but only on an earlier stretch, and
forecasts the values that follow that stretch.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from nnviz.data.dataset import prepare
from nnviz.data.sequences.autoregression import LONGEST_RULE, carried
from nnviz.data.sequences.task import SequenceTask
from nnviz.engine.arrays import Array, Integers
from nnviz.experiment import reshaping
from nnviz.experiment.answers import Answers
from nnviz.experiment.events import State
from nnviz.experiment.run import Run
from nnviz.experiment.trainer import Stop, slices

COVERAGE = 0.8
ENOUGH_HELD_OUT = 20  # With so many rows held out, the network itself is judged.
MOST_COPIES, MOST_STARTS = 5, 1000
FEW_MISSES = 10  # Too few to show how the error grows.
# In rows × weights, over all epochs. Past the first there is one copy, and past the second none.
USUAL_WORK, MOST_WORK = 1e9, 2e10
ROW_WORK = 20  # What a row costs besides, as so many weights.

TOO_LONG_TO_BACKTEST = (
    "Training copies of this network would take too long, so the forecast has no range. "
    "With a test share it needs no copies."
)

Judged = list[tuple[Answers, Integers]]  # Networks, each with the rows that it is judged on.
_copies: WeakKeyDictionary[State, Judged] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Backtest:
    """The sizes of errors, as (starts × steps ahead). NaN is where the true value is not known."""

    misses: Array
    baseline_misses: Array  # Of repeating the last known value.

    @property
    def error(self) -> float:
        """The mean absolute error one step ahead."""
        return float(self.misses[:, 0].mean())

    @property
    def baseline_error(self) -> float:
        return float(self.baseline_misses[:, 0].mean())

    @np.errstate(all="ignore")
    def margins(self) -> Array:
        """For each step ahead, the distance within which 80 % of the true values should lie."""
        margins = np.zeros(self.misses.shape[1])
        for step, misses in enumerate(self.misses.T):
            known = misses[~np.isnan(misses)]
            if len(known):  # This method allows for a new miss being larger than all so far.
                margins[step] = np.quantile(known, COVERAGE, method="weibull")
            if step and len(known) < FEW_MISSES:  # Then it widens as a random walk's does.
                margins[step] = max(margins[step], margins[step - 1] * np.sqrt(1 + 1 / step))
        return np.maximum.accumulate(np.nan_to_num(margins, nan=np.inf, posinf=np.inf))


def forecast_range(run: Run, test: Backtest) -> tuple[Array, Array]:
    """The low and the high ends. Values that have never been negative are not expected to be."""
    forecast, margins = run.answers.forecast(test.misses.shape[1]), test.margins()
    values = run.setup.task.as_a(SequenceTask).values
    floor = np.minimum(forecast, 0) if np.nanmin(values) >= 0 else -np.inf
    with np.errstate(invalid="ignore"):
        return np.maximum(forecast - margins, floor), forecast + margins


def backtest(run: Run) -> Backtest | None:
    """As far ahead as the run's horizon. None if it has one row, or took too long to train."""
    *_, last = None, *backtesting(run)
    return last


def backtesting(run: Run) -> Iterator[Backtest | None]:
    """The same, a little at a time."""
    task, held_out = run.setup.task.as_a(SequenceTask), np.flatnonzero(run.setup.data.held_out)
    judged = [(run.answers, held_out)] if len(held_out) else []
    if len(held_out) < ENOUGH_HELD_OUT and work(run) <= MOST_WORK:
        yield from _train_copies(run, task)
        judged = _copies[run.state] + judged
    if judged:
        yield _scored(judged, task, task.values, run.about.horizon)


def without_test_rows(run: Run, steps: int) -> Backtest | None:
    """For giving advice, which must be quick and must not depend on the test rows.

    Where copies would take long, the network is judged on its training rows. That flatters it,
    so it can only show that the network is bad.
    """
    task, rows = run.setup.task.as_a(SequenceTask), run.setup.data.train_rows
    judged = [(run.answers, rows)]
    if work(run) <= USUAL_WORK:
        for _ in _train_copies(run, task):
            pass
        judged = _copies[run.state]
    untested = task.values[: task.places[rows[-1]] + 1]
    return _scored(judged, task, untested, steps) if judged else None


def work(run: Run) -> int:
    return run.epoch * run.setup.rows_per_epoch * (run.setup.cost + ROW_WORK)


def _train_copies(run: Run, task: SequenceTask) -> Iterator[None]:
    """The later half of the training rows is shared among them."""
    if run.state in _copies:
        return
    rows = len(run.setup.data.train_rows)
    fewest = min(task.window, LONGEST_RULE) + 1  # Fewer rows could not show a rule.
    first = max(min(max(rows // 2, fewest), rows - 1), 1)
    count = int(np.clip(USUAL_WORK // (work(run) + 1), 1, MOST_COPIES))
    judged: Judged = []
    for start, end in pairwise(np.unique(np.linspace(first, rows, count + 1).astype(int))):
        copy = yield from _trained_copy(run, task, start)
        judged.append((copy.answers, np.arange(start, end)))
    _copies[run.state] = judged


def _trained_copy(run: Run, task: SequenceTask, rows: int) -> Generator[None, None, Run]:
    """The run as it would be with only its first rows to learn, and the same changes made."""
    values = task.values[: task.places[rows - 1] + 1]
    earlier = prepare(task.but(values=values, test_fraction=0, validation_fraction=0), 0)
    copy = Run.begin(replace(run.start, data=earlier), run.first_model.parameters)
    for event in (event for event in run.events if event.epoch <= run.epoch):
        copy = yield from _trained(copy, event.epoch)
        if copy.diverged:
            return copy
        if event.state:  # Those weights have learned the later rows, so the copy keeps its own.
            copy = reshaping.with_layers(copy, event.setup.layers)
        copy = copy.with_event(replace(event, setup=replace(event.setup, data=earlier), state=None))
    return (yield from _trained(copy, run.epoch))


def _trained(run: Run, epoch: int) -> Generator[None, None, Run]:
    for run in slices(run, Stop(epoch)):  # noqa: B007, B020
        yield
    return run


@np.errstate(all="ignore")
def _scored(judged: Judged, task: SequenceTask, values: Array, steps: int) -> Backtest:
    """Each row starts a forecast, which is compared with the `values` that really followed."""
    padded, latest = np.append(values, np.full(steps, np.nan)), carried(values)
    misses, baseline_misses = [], []
    for answers, rows in judged:
        rows = rows[-MOST_STARTS:]
        places = task.places[rows]
        true = padded[places[:, None] + np.arange(steps)]
        forecasts = np.nan_to_num(answers.continued(task.inputs[rows], steps), nan=np.inf)
        misses.append(np.abs(forecasts - true))
        baseline_misses.append(np.abs(latest[places - 1, None] - true))
    return Backtest(np.vstack(misses), np.vstack(baseline_misses))
