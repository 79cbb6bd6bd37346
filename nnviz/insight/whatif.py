"""What if one setting were different? Each variant is trained from the same starts."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from nnviz.clock import work_time
from nnviz.engine import activations, initial, optimizers, schedules
from nnviz.engine.arrays import Integers
from nnviz.experiment import edits
from nnviz.experiment.history import ErrorCurve
from nnviz.experiment.run import Run
from nnviz.experiment.settings import Training
from nnviz.experiment.setup import Setup
from nnviz.experiment.skips import INNER, blocks_in
from nnviz.experiment.trainer import Trainer, goal, slices
from nnviz.insight.changes import in_words
from nnviz.insight.sketch import Sketch, sketch_of
from nnviz.problems import InputError

MOST_VARIANTS = 8
SEEDS = 3
SECONDS_APART = 0.2  # Between the reports of a variant that is still training.
ACTIVATIONS = tuple(row.name for row in activations.ACTIVATIONS if row.is_common)

Usual = Callable[[Any], Sequence[Any]]  # The values to try, given the present one.
Change = Callable[[Run, Any], Run]


class Setting(NamedTuple):
    title: str
    now: Callable[[Setup], Any]
    usual: Usual
    change: Change


def _training(name: str, usual: Usual, change: Change | None = None) -> Setting:
    return Setting(
        Training.model_fields[name].title or name,
        lambda setup: getattr(setup.training, name),
        usual,
        change or (lambda run, value: edits.with_training(run, **{name: value})),
    )


def _rates(rate: float) -> list[float]:
    factors = 0.03, 0.1, 0.3, 3, 10, 30, 100
    return sorted({rate, *(float(f"{(rate or 0.01) * factor:.2g}") for factor in factors)})


def _activated(setup: Setup) -> list[int]:
    """The hidden layers, or the only layer. Among other kinds, a linear layer is meant to be so."""
    hidden = dict(enumerate(setup.layers[:-1]))
    dense = [k for k, layer in hidden.items() if layer.is_dense]
    bent = [k for k, layer in hidden.items() if layer.activation != "linear"]
    return (bent if len(dense) < len(hidden) else []) or dense or [len(hidden)]


def _with_activation(run: Run, name: str) -> Run:
    layers = list(run.setup.layers)
    for k in _activated(run.setup):
        layers[k] = layers[k].but(activation=name)
    return edits.with_layers(run, tuple(layers))


def _with_width(run: Run, neurons: int) -> Run:
    *hidden, last = run.setup.layers
    if not any(layer.has("neurons") or layer.has("filters") for layer in hidden):
        raise InputError("This network has no hidden layer to widen. Try its depth.")
    key = _width_key(run.setup)
    wider = [layer.but_where_it_has(**{key: neurons}, silenced=()) for layer in hidden]
    for k in (start + INNER for start in blocks_in(run.setup.layers)):  # It keeps its proportion.
        scaled = hidden[k].neurons * wider[k + 1].neurons // hidden[k + 1].neurons
        wider[k] = wider[k].but(neurons=max(scaled, 1))
    return edits.with_layers(run, (*wider, last))


def _width_key(setup: Setup) -> str:
    """The width of a convolutional network is its number of filters."""
    return "filters" if any(layer.has("filters") for layer in setup.layers[:-1]) else "neurons"


def _width(setup: Setup) -> int:
    key = _width_key(setup)
    return next((getattr(layer, key) for layer in setup.layers if layer.has(key)), setup.sizes[-1])


def _with_dropout(run: Run, dropout: float) -> Run:
    *hidden, last = run.setup.layers
    if not hidden:
        raise InputError("This network has no hidden layer to drop neurons from. Try its depth.")
    dropping = (  # What a pool layer reads is left whole, or else it would be thinned twice.
        layer.but(dropout=0.0 if following.has("mode") else dropout)
        for layer, following in pairwise(run.setup.layers)
    )
    return edits.with_layers(run, (*dropping, last))


def _with_batch_size(run: Run, size: int | None) -> Run:
    if run.setup.training.order == "one_at_a_time":
        raise InputError("This run learns one row at a time, so it has no batches to vary.")
    changed = edits.with_training(run, batch_size=size)
    if changed is not run and (changed.setup.training.batch_size or 0) >= run.setup.rows_per_epoch:
        raise InputError(f"A batch of {size} would hold all the training rows.")
    return changed


def _with_optimizer(run: Run, value: Any) -> Run:
    """Its name, or its name and a learning rate of its own."""
    if isinstance(value, list | tuple) and len(value) == 2:
        return edits.with_training(run, optimizer=value[0], learning_rate=value[1])
    return edits.with_training(run, optimizer=value)


def _with_seed(run: Run, seed: int) -> Run:
    return run if seed == run.setup.training.seed else edits.new_weights(run, seed)


SETTINGS = {
    "learning_rate": _training("learning_rate", _rates),
    "activation": Setting(
        "Activation",
        lambda setup: setup.layers[_activated(setup)[0]].activation,
        lambda now: ACTIVATIONS if now in ACTIVATIONS else (*ACTIVATIONS[:-1], now),
        _with_activation,
    ),
    "optimizer": _training("optimizer", lambda _: list(optimizers.NUMBER), _with_optimizer),
    "width": Setting(
        "Width",
        _width,
        lambda now: sorted({now, 1, 2, 3, 4, 8, 16, 32}),
        _with_width,
    ),
    "depth": Setting(
        "Depth",
        lambda setup: len(blocks_in(setup.layers)) or len(setup.layers) - 1,
        lambda now: sorted({now, 0, 1, 2, 3, 5}),
        edits.with_depth,
    ),
    "init": _training("init", lambda _: initial.INITS),
    "batch_size": _training(
        "batch_size",
        lambda now: [*sorted({now or 1, 1, 4, 16, 32, 64, 256}), None],
        _with_batch_size,
    ),
    "l2": _training("l2", lambda now: sorted({now, 0.0, 1e-5, 1e-4, 1e-3, 0.01, 0.1})),
    "dropout": Setting(
        "Dropout",
        lambda setup: max(layer.dropout for layer in setup.layers),
        lambda now: sorted({now, 0.0, 0.1, 0.2, 0.3, 0.5, 0.7}),
        _with_dropout,
    ),
    "schedule": _training("schedule", lambda _: schedules.SCHEDULES),
    "seed": _training(
        "seed", lambda now: [(now + more) % 2**32 for more in range(MOST_VARIANTS)], _with_seed
    ),
}


class Variant(NamedTuple):
    value: Any
    start: Run

    @property
    def name(self) -> str:
        value = tuple(self.value) if isinstance(self.value, list) else self.value
        return "all rows" if value is None else in_words(value)


def variants(run: Run, setting: str, values: Sequence[Any] | None = None) -> list[Variant]:
    """The run from its start, once for each value. Usual values that do not fit are left out."""
    if setting not in SETTINGS:
        raise InputError(f"What if can vary {', '.join(SETTINGS)}, but not {setting!r:.40}.")
    chosen, start = SETTINGS[setting], edits.reset(run)
    if start.setup.training.epochs == 0:
        raise InputError("Variants train up to “Stop at epoch”, which is 0.")
    if values is not None:
        if not 0 < len(values) <= MOST_VARIANTS:
            raise InputError(f"What if takes 1 to {MOST_VARIANTS} values, not {len(values)}.")
        return [Variant(value, chosen.change(start, value)) for value in values]
    now, found = chosen.now(start.setup), []
    for value in chosen.usual(now):
        with suppress(InputError):
            found.append(Variant(value, chosen.change(start, value)))
    return found or [Variant(now, chosen.change(start, now))]  # Which raises the reason.


@dataclass(frozen=True, eq=False)
class Outcome:
    """How one run has done, so far."""

    seed: int
    epoch: int
    curve: ErrorCurve
    train_error: float  # Infinite if it blew up.
    validation_error: float  # NaN with no validation rows.
    test_error: float  # NaN with no test rows.
    accuracy: float  # On the validation rows, or else the judged ones. NaN but for a classifier.
    seconds: float = np.nan  # Of one processor core.
    finished: bool = True
    run: Run | None = None  # Only where it can be adopted, since a run can be large.
    sketch: Sketch | None = None

    @staticmethod
    def of(
        run: Run, seconds: float = np.nan, finished: bool = True, keep: bool = True
    ) -> "Outcome":
        data, answers = run.setup.data, run.answers
        is_classifier = data.task.gives in ("classes", "tokens")
        rows = data.validation_rows if len(data.validation_rows) else data.judged_rows

        def error(on: Integers) -> float:
            return np.inf if run.diverged and len(on) else answers.error(on)

        return Outcome(
            seed=run.setup.training.seed,
            epoch=run.epoch,
            curve=run.past.curve(),
            train_error=error(data.train_rows),
            validation_error=error(data.validation_rows),
            test_error=error(data.test_rows),
            accuracy=answers.accuracy(rows) if is_classifier else np.nan,
            seconds=seconds,
            finished=finished,
            run=run if keep else None,
            sketch=sketch_of(run) if keep else None,
        )


def share_validation(setups: Sequence[Setup]) -> bool:
    """Do their validation errors measure the same thing, so that they can be ranked?"""
    first, rows = setups[0], setups[0].examples.validation_rows
    return len(rows) > 0 and all(
        setup.training.loss == first.training.loss
        and np.array_equal(setup.examples.validation_rows, rows)
        and np.array_equal(setup.examples.t[rows], first.examples.t[rows])
        for setup in setups
    )


def trial(start: Run, repeat: int) -> Iterator[Outcome | None]:
    """Train to the stopping point: from this start, or on a repeat from a later seed's."""
    seed = (start.setup.training.seed + repeat) % 2**32
    run = edits.new_weights(start, seed) if repeat else start
    Trainer(run).warm_up()  # Compiling is no part of the time taken.
    seconds, reported, since = 0.0, 0.0, work_time()
    for run in slices(run, goal(run, None)):  # noqa: B020
        seconds += work_time() - since
        is_due = seconds > reported + SECONDS_APART
        reported = seconds if is_due else reported
        yield Outcome.of(run, seconds, finished=False, keep=not repeat) if is_due else None
        since = work_time()
    yield Outcome.of(run, seconds, keep=not repeat)
