"""What was measured at each recorded epoch."""

from bisect import bisect, bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from nnviz.engine.arrays import Array, Integers
from nnviz.engine.layout import Network
from nnviz.engine.training import (
    EPOCH,
    GRADIENT_SIZES,
    TEST_ERROR,
    TRAIN_ERROR,
    VALIDATION_ERROR,
    next_recorded,
)

TRACED = 40  # Following every weight of a large network would take too much memory.
SMALL_COPY = 5_000_000  # In bytes: about a millisecond's worth.


def joined(*parts: Array) -> Array:
    """A new array of the parts' rows, as from `np.concatenate`.

    NumPy lets go of Python's lock to copy, and training must then wait for the window to give it
    back. That takes far longer than a small copy does, so those are made as bytes.
    """
    if sum(part.nbytes for part in parts) > SMALL_COPY:
        return np.concatenate(parts)
    content = bytearray().join(np.ascontiguousarray(part).data for part in parts)
    return np.frombuffer(content).reshape(-1, *parts[0].shape[1:])


def traced_parameters(net: Network) -> Integers:
    """The parameters whose values are recorded: about as many from each layer."""
    if net.parameter_count <= TRACED:
        return np.arange(net.parameter_count)
    random, each = np.random.default_rng(0), max(TRACED // len(net.layers), 1)
    spans = map(net.places, range(len(net.layers)))
    picks = [
        at.start + random.choice(len(at), min(len(at), each), replace=False) for at in spans if at
    ]
    return np.sort(np.concatenate(picks))


def end_of_patience(best_epoch: int, patience: int) -> int:
    """The recorded epoch at which patience runs out, unless a better one has come by then."""
    return next_recorded(best_epoch + patience - 1)


@dataclass(frozen=True, eq=False)
class ErrorCurve:
    """The errors over time."""

    records: Array  # A row for each recorded epoch, as `engine.training.measure` writes it.

    @property
    def epochs(self) -> Array:
        return self.records[:, EPOCH]

    @property
    def train_errors(self) -> Array:
        return self.records[:, TRAIN_ERROR]

    @property
    def validation_errors(self) -> Array:
        return self.records[:, VALIDATION_ERROR]

    @property
    def test_errors(self) -> Array:
        return self.records[:, TEST_ERROR]

    @property
    def best_epoch(self) -> int | None:
        """The first with the lowest validation error, if any was measured."""
        errors = self.validation_errors
        return None if np.isnan(errors).all() else int(self.epochs[np.nanargmin(errors)])

    def first_stop(self, patience: int) -> int | None:
        """The first best epoch that nothing bettered in `patience` epochs, if there is one."""
        errors = np.nan_to_num(self.validation_errors, nan=np.inf)
        lowest_before = np.minimum.accumulate(np.append(np.inf, errors))[:-1]
        bests = self.epochs[(errors < lowest_before) & (self.epochs > 0)].astype(int)
        nexts = np.append(bests[1:], self.epochs[-1:] + 1)[: len(bests)]
        waited = nexts - bests > patience  # No other can have outlasted it.
        for best, following in zip(bests[waited].tolist(), nexts[waited], strict=True):
            if end_of_patience(best, patience) < following:
                return int(best)
        return None

    def train_error_at(self, epoch: float) -> float:
        """At the nearest recorded epoch; NaN beyond the end of the record."""
        if not len(self.epochs) or epoch > self.epochs[-1]:
            return np.nan
        return float(self.train_errors[np.abs(self.epochs - epoch).argmin()])


class Columns(NamedTuple):
    """What is recorded after an epoch, while the network keeps the shape that it has there."""

    epoch: int
    traced: Integers  # The places of the parameters that are recorded.
    places: Integers  # The column of each layer's gradient size, then of each traced parameter.

    @staticmethod
    def at_first(layers: int, traced: Integers) -> "Columns":
        return Columns(0, traced, GRADIENT_SIZES + np.arange(layers + len(traced)))


@dataclass(frozen=True, eq=False)
class History(ErrorCurve):
    """The errors, and with them the gradients' sizes and some of the parameters.

    A layer or a parameter keeps its column when the network changes shape. A new one gets a new
    column, which holds NaN for the epochs when it was not there.
    """

    shapes: tuple[Columns, ...]  # For each shape that the network has had.

    @staticmethod
    def empty(net: Network) -> "History":
        shapes = (Columns.at_first(len(net.layers), traced_parameters(net)),)
        return History(np.empty((0, width_of(shapes))), shapes)

    def curve(self) -> ErrorCurve:
        """A copy of the errors alone, which lets the rest be forgotten."""
        return ErrorCurve(self.records[:, :GRADIENT_SIZES].copy())

    @property
    def traced(self) -> Integers:
        """The places of the recorded parameters, in the latest shape."""
        return self.shapes[-1].traced

    @property
    def gradient_sizes(self) -> Array:
        """A column for each layer of the latest shape."""
        return self.records[:, self.shapes[-1].places[: -len(self.traced)]]

    def traces(self, records: Integers) -> Array:
        """Of some of the records: a column for each traced parameter."""
        return self.records[np.ix_(records, self.shapes[-1].places[-len(self.traced) :])]

    def until(self, epoch: int) -> "History":
        shapes = tuple(shape for shape in self.shapes if shape.epoch <= max(epoch, 0))
        end = np.searchsorted(self.epochs, epoch, "right")
        return History(self.records[:end, : width_of(shapes)], shapes)

    def after(self, epoch: int) -> "History":
        return History(self.records[np.searchsorted(self.epochs, epoch, "right") :], self.shapes)

    def plus(self, records: Array) -> "History":
        """With `records`, as the engine writes them, in place of any of the same epochs.

        A replay measures some epochs a second time. Another processor rounds differently, and
        there it is the new records that are true of the weights that the replay gives.
        """
        if not len(records):
            return self
        records = self.in_columns(records)
        first = bisect_left(self.epochs, records[0, EPOCH])
        end = bisect(self.epochs, records[-1, EPOCH])
        if self.records[first:end].tobytes() == records.tobytes():
            return self
        return History(joined(self.records[:first], records, self.records[end:]), self.shapes)

    def in_columns(self, records: Array) -> Array:
        """An epoch is recorded before any change that is made there."""
        if len(self.shapes) == 1:
            return records
        shape = self.until(int(records[0, EPOCH]) - 1).shapes[-1]
        spread = np.full((len(records), self.records.shape[1]), np.nan)
        spread[:, np.append(np.arange(GRADIENT_SIZES), shape.places)] = records
        return spread

    def reshaped(
        self, epoch: int, net: Network, sources: Sequence[int], origins: Integers
    ) -> "History":
        """For going on as `net`, given the old place of each layer and parameter, or else −1."""
        old, earlier = self.shapes[-1], self.until(epoch - 1).shapes
        traced = _still_traced(net, np.flatnonzero(np.isin(origins, old.traced)))
        old_layers = len(old.places) - len(old.traced)
        of_layer = dict(enumerate(old.places[:old_layers]))
        of_parameter = dict(zip(old.traced, old.places[old_layers:], strict=True))
        kept = [*map(of_layer.get, sources), *map(of_parameter.get, origins[traced])]
        # A column that was added at this very epoch holds nothing yet, so it is given out again.
        used = width_of(earlier)
        unused = count(used)
        places = [next(unused) if place is None or place >= used else place for place in kept]
        shapes = (*earlier, Columns(epoch, traced, np.array(places)))
        added = (0, 0), (0, width_of(shapes) - used)
        return History(np.pad(self.records[:, :used], added, constant_values=np.nan), shapes)


class Recorder:
    """Lengthens a history without copying it, by writing into spare rows beyond its end.

    A copy for each new record would leave tens of megabytes of holes in the memory of a long run.
    Earlier histories see only their own rows, and those are never written again.
    """

    def __init__(self) -> None:
        self._rows = np.empty((0, 0))
        self._latest: History | None = None  # The one that ends where the spare rows begin.

    def added(self, history: History, records: Array) -> History:
        """The same as `history.plus(records)`."""
        known = len(history.records)
        if not known or not len(records) or records[0, EPOCH] <= history.epochs[-1]:
            return history.plus(records)
        end = known + len(records)
        if history is not self._latest or end > len(self._rows):
            spare = np.zeros((len(records) + end // 8, history.records.shape[1]))
            self._rows = joined(history.records, spare)
        self._rows[known:end] = history.in_columns(records)
        self._latest = History(self._rows[:end], history.shapes)
        return self._latest


def width_of(shapes: Sequence[Columns]) -> int:
    return 1 + max(int(shape.places.max()) for shape in shapes)


def _still_traced(net: Network, survivors: Integers) -> Integers:
    """As many from each layer as usual, and first of all those that were traced before."""
    usual, picks = traced_parameters(net).tolist(), []
    for at in map(net.places, range(len(net.layers))):
        candidates = dict.fromkeys(place for place in survivors.tolist() + usual if place in at)
        picks += list(candidates)[: sum(place in at for place in usual)]
    return np.sort(picks)
