"""The measurements that the checks share. Each is taken once, on a sample of bounded size.

None is taken on the test rows: advice that came from them would spoil the test.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from nnviz.data.dataset import prepare
from nnviz.data.split import FEWEST_ROWS_TO_SPLIT, TEST
from nnviz.data.tasks import RegressionTask, TableTask
from nnviz.engine.arrays import Integers
from nnviz.engine.losses import total_loss
from nnviz.engine.model import Model, Trace
from nnviz.engine.one_hot import one_hot
from nnviz.experiment.history import History
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.experiment.trainer import trained
from nnviz.insight.doctor.finding import Fix
from nnviz.insight.doctor.sample import Answered, Sample
from nnviz.insight.samples import sampled
from nnviz.insight.writing import scoring_of
from nnviz.problems import InputError

# An error is judged as a share of what always guessing the average would leave.
HIGH = 0.15
MUCH_LOWER = 0.6  # Times another error.

NEARLY = 0.98  # Times the error of guessing.
RUNAWAY = 1000  # Times the error that it began with.

FEWEST_ROWS, MOST_ROWS = 32, 1000  # In a sample.
SAMPLE_WORK, TRIAL_WORK = 10_000_000, 30_000_000  # In rows × `Setup.cost`.
# Pictures cost far more, and a trial on a handful of them would show nothing.
PICTURE_SAMPLE_WORK, PICTURE_TRIAL_WORK = 60_000_000, 400_000_000
ROW_WORK = 100  # What a row costs besides.
TRIAL_STEPS, PATIENT_STEPS = 10_000, 100_000
FEWEST_EPOCHS = 8  # A shorter record has no trend.
ENOUGH_TO_JUDGE = 200  # Fewer validation rows leave too much to chance.
FOLDS = 4


class Patient:
    def __init__(self, run: Run) -> None:
        self.run, self.setup, self.model = run, run.setup, run.model
        self.training, self.layers = self.setup.training, self.setup.layers
        self.loss = self.setup.backpropagation.loss
        self.train = self.sample(self.setup.data.train_rows)
        self.validation = self.sample(self.setup.data.validation_rows)

    def sample(self, rows: Integers) -> Sample:
        few = self._few_of(rows)
        return Sample(self.setup.examples.x[few], self.setup.examples.t[few])

    def _few_of(self, rows: Integers) -> Integers:
        work = PICTURE_SAMPLE_WORK if self.setup.net.has_patches else SAMPLE_WORK
        most = min(max(work // self.setup.cost, FEWEST_ROWS), MOST_ROWS)
        return sampled(rows, most)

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
        """Where no row has just one right answer, much is chance: only guessing is high."""
        if self.setup.task.gives == "tokens":
            return self.run.answers.train_error > NEARLY * self.guessing_error
        return self.unexplained > (HIGH if self.setup.task.predicts_rows else NEARLY)

    @cached_property
    def guessing_error(self) -> float:
        """On a text: the training error of odds that say only how common each character is."""
        scoring = scoring_of(self.run)
        targets = scoring.pairs(self.setup.data.train_rows)[1]
        t = one_hot(sampled(targets, 2000), scoring.task.outputs)
        shares = np.broadcast_to(scoring.token_shares, t.shape)
        return (
            total_loss(self.loss, shares, shares, t)
            / len(t)
            * float(scoring.tokens_per_character[0])
        )

    @cached_property
    def unseen(self) -> Answered | None:
        """Answers to rows that were not trained on, if the user holds any rows out at all."""
        if not len(self.validation):
            return self._cross_validated() if self.setup.data.held_out.any() else None
        own = self.validation.answered_by(self.model)
        is_settled = len(own.t) >= ENOUGH_TO_JUDGE or own.squared_errors.mean() < HIGH * self.spread
        return own if is_settled else self._cross_validated() or own

    def _cross_validated(self) -> Answered | None:
        """Each row's answer from a copy that trained as long on the others, if that can be had."""
        task, available = self.setup.task, np.flatnonzero(self.setup.data.parts != TEST)
        rows = self._few_of(available)
        if not isinstance(task, TableTask) or len(rows) < len(available) / 2:
            return None
        if task.to_split.times is not None:  # Random folds would let it see the future.
            return None
        originals, numbers = np.unique(task.to_split.leaders[rows], return_inverse=True)
        if len(originals) < FEWEST_ROWS_TO_SPLIT:
            return None
        folds = np.random.default_rng(0).permutation(len(originals))[numbers] % FOLDS
        sample = self.sample(rows)
        outputs = np.empty_like(sample.t)
        for fold in range(FOLDS):
            learned = sample[folds != fold]
            copy = Run.begin(self.setup_for(learned), self.run.initial)
            epochs = _steps(self.setup, self.run.epoch) // _steps(copy.setup, 1)
            copy = trained(copy, min(epochs, self._affordable_epochs(copy)))
            if not learned.misses(copy.model) / self.spread < self.unexplained + 0.15:
                return None  # It has not got as far as the run has.
            outputs[folds == fold] = copy.model.outputs(sample.x[folds == fold])
        return Answered(outputs, sample.t)

    # How it has been

    @cached_property
    def moments(self) -> dict[str, Model]:
        """Where to measure gradients. After a blow-up they are all huge, whatever the cause was."""
        start = {"at the start": Model(self.setup.net, self.run.initial)}
        return start if self.has_blown_up else {"now": self.model} | start

    @cached_property
    def record(self) -> History:
        """The history since the last change, which the present settings answer for."""
        changed = max((e.epoch for e in self.run.events if e.epoch <= self.run.epoch), default=-1)
        return self.run.past.after(changed)

    @property
    def has_blown_up(self) -> bool:
        """Has the error left the range of numbers, or is it well on its way?"""
        run = self.run
        errors = run.past.train_errors
        is_by_hand = any(event.sets_weights for event in run.events)
        has_grown = len(errors) > 0 and errors[-1] > RUNAWAY * errors[0]
        return run.diverged or (has_grown and self.unexplained > RUNAWAY and not is_by_hand)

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
        if not self.setup.task.predicts_rows:
            return True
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
        return self.is_stuck and (not self.setup.task.predicts_rows or self.outlook > 0.99)

    def outcome(self, fix: Fix) -> float:
        """What a mended copy leaves unexplained. Learning rows by heart does not count."""
        learned, unseen = self.train, self.validation
        if not len(unseen) and len(learned) >= FEWEST_ROWS_TO_SPLIT:
            is_kept = np.random.default_rng(0).permutation(len(learned)) % 4 > 0
            learned, unseen = learned[is_kept], learned[~is_kept]
        try:
            run = self._trial(fix.apply(Run.begin(self.setup_for(learned), self.run.initial)))
        except InputError:  # The mended network would be past a limit.
            return np.inf
        # The error may bounce about, so one epoch's is not enough to go by.
        models = [(run := trained(run, 1)).model for _ in range(3)]
        misses = [max(rows.misses(m) for rows in (learned, unseen) if len(rows)) for m in models]
        return np.inf if run.diverged else float(np.median(misses)) / self.spread

    def beats(self, better: float, worse: float) -> bool:
        """Is one outcome clearly below another? With too few rows to hold out, that takes more."""
        rows, inputs = self.train.x.shape
        if len(self.validation) or rows >= FEWEST_ROWS_TO_SPLIT:
            return better < MUCH_LOWER * min(worse, 1)
        return better < 0.3 * min(worse, 1) and worse > (0.4 if rows >= 2**inputs else 0.9)

    def cure(self, fixes: Iterable[Fix]) -> Fix | None:
        """A fix that does much better on a copy than going on does, and than those before it."""
        if not self.setup.task.predicts_rows:  # A copy could only learn its few rows by heart.
            return None
        best, lowest = None, self.outlook
        for fix in fixes:
            if self.beats(outcome := self.outcome(fix), lowest):
                best, lowest = fix, outcome
                if lowest < HIGH:
                    break
        return best

    def remedy(self, *fixes: Fix) -> Fix | None:
        """A cure or, where there is nothing to lose, the last and most thorough of the fixes."""
        return self.cure(fixes) or (fixes[-1] if self.is_hopeless else None)

    def setup_for(self, rows: Sample) -> Setup:
        """The same network and training, with only these rows to learn."""
        task = RegressionTask.of(
            inputs=rows.x,
            shape=self.setup.data.shape,
            targets=rows.t,
            scaling="none",
            test_fraction=0,
        )
        return replace(self.setup, data=prepare(task, 0))

    @cached_property
    def _copy(self) -> Run:
        """It counts its epochs from 0, so it keeps the rate in force, once any warm-up is over."""
        rate = self.training.rate_at(max(self.run.epoch, self.training.warmup))
        steady = self.training.but(learning_rate=rate, schedule="constant", warmup=0)
        setup = replace(self.setup_for(self.train), training=steady)
        return Run.begin(setup, self.model.parameters)

    @property
    def _wanted_steps(self) -> int:
        """A trial lasts much longer than the run, as far as that is affordable."""
        return max(_steps(self.setup, 10 * max(self.training.epochs, self.run.epoch)), TRIAL_STEPS)

    def _affordable_epochs(self, run: Run) -> int:
        work = PICTURE_TRIAL_WORK if run.setup.net.has_patches else TRIAL_WORK
        return work // (run.setup.rows_per_epoch * (run.setup.cost + ROW_WORK))

    def _trial(self, run: Run) -> Run:
        wanted = self._wanted_steps // _steps(run.setup, 1)
        return trained(run, min(wanted, self._affordable_epochs(run)))


def _steps(setup: Setup, epochs: int) -> int:
    rows = setup.rows_per_epoch
    return epochs * -(-rows // (setup.training.batch_size or rows))
