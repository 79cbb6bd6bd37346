"""Training a run a slice at a time. How it is sliced never changes what it learns."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from nnviz.clock import work_time
from nnviz.engine import routes
from nnviz.engine.arrays import Array
from nnviz.engine.optimizers import SGD
from nnviz.engine.training import (
    BLOWN_UP,
    EPOCH,
    TEST_ERROR,
    TRAIN_ERROR,
    Examples,
    Workspace,
    next_recorded,
    workspace_for,
)
from nnviz.experiment.events import State
from nnviz.experiment.history import Recorder, end_of_patience, joined
from nnviz.experiment.run import Run
from nnviz.experiment.settings import MOST_EPOCHS

SLICE_SECONDS = 0.012
KEYFRAMES = 256
KEYFRAME_BYTES = 32_000_000
NO_TARGET = -np.inf
ERRORS = slice(TRAIN_ERROR, TEST_ERROR + 1)  # In a record.


class Stop(NamedTuple):
    """Training stops at whichever of these comes first."""

    epoch: int
    target_error: float = NO_TARGET
    patience: int | None = None  # Epochs with no better validation error.


class Stopwatch:
    """Learns how many batches fit in a slice.

    It counts this thread's own time, since waiting for the window is no reason to do less. Some
    systems count that in coarse ticks, so it looks back over several slices.
    """

    def __init__(self) -> None:
        self._batches = self._seconds = 0.0

    def note(self, batches: int, seconds: float) -> None:
        self._batches = 0.75 * self._batches + batches
        self._seconds = 0.75 * self._seconds + seconds

    def batches(self) -> int:
        growth = min(SLICE_SECONDS / (self._seconds + 1e-9), 4.0)
        return max(int(growth * self._batches), 1)


class Trainer:
    """Owns the arrays that training changes. `run` is a copy, as of the last finished epoch."""

    def __init__(self, run: Run) -> None:
        self.run, self._recorder = run, Recorder()
        self._load()

    @np.errstate(over="ignore")  # A weight too large for single precision has blown up.
    def _load(self) -> None:
        run = self.run
        self._setup, self._rule, self._row = run.setup, run.setup.rule(), 0
        net, rows = self._setup.net, self._setup.rows_per_epoch
        self._work = workspace_for(net, self._rule, rows, run.initial, run.past.traced)
        self._work.parameters[:], self._work.memory[:] = run.state.parameters, run.state.memory
        # Weights that are held still keep the digits that single precision would round away.
        is_rounded = self._work.parameters != run.state.parameters
        self._held = np.flatnonzero(is_rounded & (self._rule.step_scale == 0))
        self.is_plain = routes.is_plain(net, self._rule)
        self.stopped_early = False  # By a target error, or by patience.
        self.errors: Array | None = None  # As just measured for `run`, perhaps on samples.
        self._stopwatch = Stopwatch()
        scoring = self._setup.text_scoring  # The engine's error is for a token.
        self._error_scales = scoring.tokens_per_character if scoring else np.ones(3)
        if self._setup.task.draws_anew:  # Room for the rows as they are drawn. None is scored.
            x, t, learned, *scored = self._setup.examples
            none = (rows[:0] for rows in scored)
            self._drawn = Examples(np.zeros(x.shape), np.zeros(t.shape), learned, *none)

    @property
    def progress(self) -> float:
        """The share of the next epoch's rows that it has trained on so far."""
        return self._row / len(self._work.queue)

    def advance(self, stop: Stop) -> Run:
        """Train for one slice of time. When patience runs out, go back to the best epoch."""
        if (until := min(stop.epoch, self._end_of(stop.patience))) > self.run.epoch:
            self._slice(until, stop.target_error)
        run = self.run
        if run.epoch >= self._end_of(stop.patience) and run.best_epoch is not None:
            self.run = rewound(run, run.best_epoch)
            self._load()
            self.stopped_early = True
        return self.run

    def _end_of(self, patience: int | None) -> int:
        """A slice ends there, so that how far training went never depends on the machine."""
        if patience is None:
            return MOST_EPOCHS
        return end_of_patience(self.run.best_epoch or self.run.epoch, patience)

    def _slice(self, until: int, target_error: float) -> None:
        run, rows, batch = self.run, len(self._work.queue), self._rule.batch_size
        if not len(run.history.records):
            self._record_start()
        batches, per_epoch = self._stopwatch.batches(), -(-rows // batch)
        epochs = 0 if self._row else batches // per_epoch
        part = (0, rows) if epochs else (self._row, min(self._row + batches * batch, rows))
        ahead = [event.epoch for event in run.events] + [state.epoch for state in run.keyframes]
        until = min(until, run.epoch + max(epochs, 1), *(e for e in ahead if e > run.epoch))
        until = run.epoch + 1 if self._setup.task.draws_anew else until

        began = work_time()
        records = self._train((run.epoch, until), part, target_error)
        passes = int(records[-1, EPOCH]) - run.epoch if len(records) else 1
        self._stopwatch.note(passes * -(-(part[1] - part[0]) // batch), work_time() - began)

        self._row = part[1] % rows
        if len(records) and _is_finite(records):
            self._keep(records, target_error)
        elif len(records):
            self._stop_short_of(int(records[-1, EPOCH]))

    def warm_up(self) -> None:
        """Train no epochs, so that any compiling is done before the user presses Play."""
        self._train((0, 0), (0, 0), NO_TARGET)
        routes.compile_answers(self._setup.net, self._has_many_steps)

    @property
    def compiled_parts(self) -> object:
        """Once a trainer has warmed up, another with the same parts need not."""
        return self._setup.compiled_parts, self.is_plain, self._has_many_steps

    @property
    def _has_many_steps(self) -> bool:
        setup, writes = self._setup, self._setup.task.gives == "tokens"
        return setup.net.has_steps and (writes or self.run.answers.are_slow)

    def error_with(self, parameters: Array, examples: Examples) -> float:
        """The training error that other weights would give. Nothing is learned."""
        work = self._work._replace(parameters=np.asarray(parameters, self._work.parameters.dtype))
        return float(self._measured(examples, work, self.run.epoch)[0, TRAIN_ERROR])

    def _measured(self, examples: Examples, work: Workspace, epoch: int) -> Array:
        """One record, of the errors as they are now."""
        net = self._setup.net
        routes.route_for(net, self._rule).measure(net, self._rule, examples, work, epoch, 0)
        work.records[:1, ERRORS] *= self._error_scales
        return work.records[:1]

    def _train(self, epochs: tuple[int, int], part: tuple[int, int], target_error: float) -> Array:
        setup, work = self._setup, self._work
        route = routes.route_for(setup.net, self._rule)  # Not sooner: it may import Numba.
        train = partial(route.train, setup.net, self._rule)
        if not setup.task.draws_anew:
            target = target_error / self._error_scales[0]
            records = work.records[: train(setup.recorded, work, epochs, part, target)]
            records[:, ERRORS] *= self._error_scales
            return records
        # The same loop learns from rows that are drawn for it, but is scored on the fixed ones.
        train(self._drawn, work, epochs, (0, 0), NO_TARGET)  # This only fills the queue.
        rows = work.queue[slice(*part)]
        if len(rows):
            self._drawn.x[rows], self._drawn.t[rows] = setup.batch(epochs[0], rows)  # type: ignore[index]
        if not train(self._drawn, work, epochs, part, NO_TARGET):
            return work.records[:0]
        return self._measured(setup.recorded, work, epochs[1])

    def _record_start(self) -> None:
        records = self._measured(self._setup.recorded, self._work, self.run.epoch)
        self.run = replace(self.run, history=self.run.history.plus(records))

    def _keep(self, records: Array, target_error: float) -> None:
        run, epoch = self.run, int(records[-1, EPOCH])
        # A slice can end anywhere. If that counted, the record would depend on the machine's speed.
        is_recorded = next_recorded(epoch - 1) == epoch
        # On another processor a replay drifts from the saved run. Each keyframe puts it back.
        state = keyframe = next((known for known in run.keyframes if known.epoch == epoch), None)
        kept = records if is_recorded and not keyframe else records[:-1]
        history = self._recorder.added(run.history, kept)
        if state is None:
            memory = run.state.memory if self._rule.optimizer == SGD else _copy(self._work.memory)
            state = State(epoch, _copy(self._work.parameters), memory)
            state.parameters[self._held] = run.state.parameters[self._held]
        run = run.arrived_at(state)
        self.run = replace(run, history=history, keyframes=_with_keyframe(run.keyframes, run.state))
        self.errors = None if keyframe else records[-1, ERRORS].copy()
        if run.state is not state:  # An event was replayed.
            self._load()
        elif keyframe:
            self._work.parameters[:], self._work.memory[:] = state.parameters, state.memory
        self.stopped_early = is_recorded and bool(records[-1, TRAIN_ERROR] <= target_error)

    def _stop_short_of(self, bad_epoch: int) -> None:
        """Find the last finite epoch by halving, from the good state that we still hold."""
        while self.run.epoch + 1 < bad_epoch:
            self._load()
            halfway = self.run.epoch, (self.run.epoch + bad_epoch) // 2
            records = self._train(halfway, (0, len(self._work.queue)), NO_TARGET)
            if _is_finite(records):
                self._keep(records, NO_TARGET)
            else:
                bad_epoch = int(records[-1, EPOCH])
        self.run = replace(self.run, diverged=True)
        self._load()


def _copy(array: Array) -> Array:
    """Outside training, all numbers are doubles. A double holds any single exactly."""
    return joined(array) if array.dtype == float else array.astype(float)


def _is_finite(records: Array) -> bool:
    return bool(records[-1, TRAIN_ERROR] < BLOWN_UP)


def _with_keyframe(keyframes: tuple[State, ...], state: State) -> tuple[State, ...]:
    """Keyframes stay evenly spread over the run, and within their budget."""
    most = min(max(KEYFRAME_BYTES // (3 * state.parameters.nbytes), 1), KEYFRAMES)
    stride = 1 << (state.epoch // most).bit_length()
    is_due = state.epoch // stride > keyframes[-1].epoch // stride
    if state.epoch <= keyframes[-1].epoch or not (is_due or len(keyframes) > most):
        return keyframes
    firsts = {keyframe.epoch // stride: keyframe for keyframe in reversed((*keyframes, state))}
    return tuple(reversed(firsts.values()))


def stopping_point(run: Run) -> Stop:
    """Where Play stops. A finished run goes on until it is paused."""
    chosen = run.setup.training
    target_error = (
        NO_TARGET if chosen.target_error is None or run.on_target else chosen.target_error
    )
    if run.finished:
        return Stop(MOST_EPOCHS, target_error)
    has_validation = len(run.setup.data.validation_rows) > 0
    return Stop(chosen.epochs, target_error, chosen.patience if has_validation else None)


def goal(run: Run, epochs: int | None) -> Stop:
    """So many epochs later, or by default the run's own stopping point."""
    if epochs is not None:
        return Stop(min(run.epoch + epochs, MOST_EPOCHS))
    if run.out_of_patience and run.epoch == run.furthest:
        return Stop(run.epoch + 1, patience=0)  # That trains nothing, and only goes back.
    return Stop(run.epoch) if run.finished else stopping_point(run)


def slices(run: Run, stop: Stop) -> Iterator[Run]:
    """The run after each slice of its training. The caller may leave off at any one."""
    trainer = Trainer(run)
    while trainer.run.epoch < stop.epoch and not (trainer.run.diverged or trainer.stopped_early):
        yield trainer.advance(stop)


def trained(run: Run, epochs: int | None = None) -> Run:
    """The run so many epochs later, or by default at its own stopping point."""
    for run in slices(run, goal(run, epochs)):  # noqa: B007, B020
        pass
    return run


def rewound(run: Run, epoch: int) -> Run:
    """The run as it was at an earlier epoch, replayed from the keyframe before."""
    run = run.on_the_way_to(epoch)
    return trained(run, epoch - run.epoch)
