"""The measurements that the checks share. Each is taken once, on a sample of bounded size."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nnviz.data.dataset import prepare
from nnviz.data.split import FEWEST_ROWS_TO_SPLIT
from nnviz.data.tasks import RegressionTask
from nnviz.engine.arrays import Array, Integers, Mask
from nnviz.engine.losses import LOSSES
from nnviz.engine.model import Model, Trace
from nnviz.experiment.history import History
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.experiment.trainer import trained
from nnviz.insight.doctor.finding import Fix
from nnviz.insight.samples import sampled
from nnviz.problems import InputError

# An error is judged as a share of what always guessing the average would leave.
HIGH = 0.15
MUCH_LOWER = 0.6  # Times another error.

FEWEST_ROWS, MOST_ROWS = 32, 1000  # In a sample.
SAMPLE_WORK, TRIAL_WORK = 10_000_000, 30_000_000  # In rows × weights.
ROW_WORK = 100  # What a row costs besides, as so many weights.
TRIAL_STEPS, PATIENT_STEPS = 10_000, 100_000
FEWEST_EPOCHS = 8  # A shorter record has no trend.


@dataclass(frozen=True)
class Sample:
    """Rows as the network sees them."""

    x: Array
    t: Array

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: Integers | Mask | slice) -> "Sample":
        return Sample(self.x[rows], self.t[rows])

    def losses(self, model: Model, loss: int) -> Array:
        """Each row's error."""
        return np.asarray(LOSSES[loss].value(*model.last_layer(self.x), self.t).sum(axis=1))

    def misses(self, model: Model) -> float:
        """The mean squared error, whatever the run's own loss is."""
        return float(np.mean((model.outputs(self.x) - self.t) ** 2))


class Patient:
    def __init__(self, run: Run) -> None:
        self.run, self.setup, self.model = run, run.setup, run.model
        self.training, self.layers = self.setup.training, self.setup.layers
        self.loss = self.setup.backpropagation.loss
        self.train = self.sample(self.setup.data.train_rows)
        self.test = self.sample(self.setup.data.test_rows)

    def sample(self, rows: Integers) -> Sample:
        most = min(max(SAMPLE_WORK // len(self.run.initial), FEWEST_ROWS), MOST_ROWS)
        return Sample(self.setup.examples.x, self.setup.examples.t)[sampled(rows, most)]

    # How it is now

    @cached_property
    def trace(self) -> Trace:
        return self.model.backpropagate(self.setup.backpropagation, self.train.x, self.train.t)[0]

    @cached_property
    def spread(self) -> float:
        """The targets' variance or, if they are all alike, their size."""
        t = self.train.t
        variance = t.var(axis=0).mean() if np.ptp(t, axis=0).any() else 0
        return float(variance or np.mean(t**2).clip(1))

    @cached_property
    def unexplained(self) -> float:
        """0 for perfect answers, and 1 for ones no better than guessing the average."""
        return self.train.misses(self.model) / self.spread

    @property
    def is_high(self) -> bool:
        return self.unexplained > HIGH

    # How it has been

    @cached_property
    def record(self) -> History:
        """The history since the last change, which the present settings answer for."""
        history = self.run.history.until(self.run.epoch)
        changed = max((e.epoch for e in self.run.events if e.epoch <= self.run.epoch), default=-1)
        return replace(history, records=history.records[len(history.until(changed).records) :])

    @cached_property
    def plateau(self) -> tuple[float, int] | None:
        """The error, and for how many epochs it has hardly fallen below its best."""
        epochs, errors = self.record.epochs, self.record.train_errors
        if len(epochs) < FEWEST_EPOCHS:
            return None
        quarters = np.split(errors, epochs.searchsorted(np.linspace(epochs[0], epochs[-1], 5)[1:4]))
        earlier, now = np.quantile(quarters[1], 0.25), np.median(quarters[3])
        return (float(now), int(epochs[-1] - epochs[0]) // 2) if now >= 0.9 * earlier else None

    # How it would be

    @cached_property
    def outlook(self) -> float:
        """What is still unexplained when a copy has trained on, unchanged."""
        later = self._trial(self._copy)
        errors = later.history.train_errors[-FEWEST_EPOCHS:]
        luck = errors.max() / errors[-1] if errors[-1:].any() else 1  # It may bounce about.
        return float(np.fmin(self.unexplained, luck * self.train.misses(later.model) / self.spread))

    @cached_property
    def is_stuck(self) -> bool:
        """Is the error high, level, and going to stay so? Many healthy networks start slowly."""
        if not (self.is_high and self.plateau):
            return False
        ahead = _steps(self._copy.setup, self._affordable_epochs(self._copy))
        seen, planned = (_steps(self.setup, n) for n in (self.run.epoch, self.training.epochs))
        # The less far it is affordable to look, the smaller the fall that gives hope.
        if ahead >= self._wanted_steps:
            hope = MUCH_LOWER
        elif seen + ahead >= planned:
            hope = 0.85
        elif seen + ahead >= min(planned / 2, PATIENT_STEPS):
            hope = 0.99
        else:
            return False  # Time must tell.
        return self.outlook > hope * min(self.unexplained, 1)

    @property
    def is_hopeless(self) -> bool:
        """Has it learned nothing, and will it learn nothing?"""
        return self.is_stuck and self.outlook > 0.99

    def outcome(self, fix: Fix) -> float:
        """What a mended copy leaves unexplained. Learning rows by heart does not count."""
        learned, unseen = self.train, self.test
        if not len(unseen) and len(learned) >= FEWEST_ROWS_TO_SPLIT:
            is_kept = np.random.default_rng(0).permutation(len(learned)) % 4 > 0
            learned, unseen = learned[is_kept], learned[~is_kept]
        try:
            run = self._trial(fix.apply(Run.begin(self.setup_for(learned), self.run.initial)))
        except InputError:  # The mended network would be past a limit.
            return np.inf
        misses = max(rows.misses(run.model) for rows in (learned, unseen) if len(rows))
        return np.inf if run.diverged else misses / self.spread

    def beats(self, better: float, worse: float) -> bool:
        """Is one outcome clearly below another? With too few rows to hold out, that takes more."""
        rows, inputs = self.train.x.shape
        if len(self.test) or rows >= FEWEST_ROWS_TO_SPLIT:
            return better < MUCH_LOWER * min(worse, 1)
        return better < 0.3 * min(worse, 1) and worse > (0.4 if rows >= 2**inputs else 0.9)

    def cure(self, fixes: Iterable[Fix]) -> Fix | None:
        """The first of the fixes that, tried on a copy, does much better than going on."""
        return next((fix for fix in fixes if self.beats(self.outcome(fix), self.outlook)), None)

    def remedy(self, *fixes: Fix) -> Fix | None:
        """A cure or, where there is nothing to lose, the last and most thorough of the fixes."""
        return self.cure(fixes) or (fixes[-1] if self.is_hopeless else None)

    def setup_for(self, rows: Sample) -> Setup:
        """The same network and training, with only these rows to learn."""
        task = RegressionTask.of(inputs=rows.x, targets=rows.t, scaling="none", test_fraction=0)
        return replace(self.setup, data=prepare(task, 0))

    @cached_property
    def _copy(self) -> Run:
        return Run.begin(self.setup_for(self.train), self.model.parameters)

    @property
    def _wanted_steps(self) -> int:
        """A trial lasts much longer than the run, as far as that is affordable."""
        return max(_steps(self.setup, 10 * max(self.training.epochs, self.run.epoch)), TRIAL_STEPS)

    def _affordable_epochs(self, run: Run) -> int:
        return TRIAL_WORK // (run.setup.rows_per_epoch * (len(run.initial) + ROW_WORK))

    def _trial(self, run: Run) -> Run:
        wanted = self._wanted_steps // _steps(run.setup, 1)
        return trained(run, min(wanted, self._affordable_epochs(run)))


def _steps(setup: Setup, epochs: int) -> int:
    rows = setup.rows_per_epoch
    return epochs * -(-rows // (setup.training.batch_size or rows))
