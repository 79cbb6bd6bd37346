"""What was measured at each recorded epoch."""

from bisect import bisect, bisect_left
from dataclasses import dataclass

import numpy as np

from nnviz.engine.arrays import Array, Integers
from nnviz.engine.layout import Network
from nnviz.engine.training import EPOCH, GRADIENT_SIZES, TEST_ERROR, TRAIN_ERROR, VALIDATION_ERROR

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
        best = np.maximum.accumulate(np.where(errors < lowest_before, self.epochs, 0))
        stops = best[(best > 0) & (self.epochs - best >= patience)]
        return int(stops[0]) if len(stops) else None

    def train_error_at(self, epoch: float) -> float:
        """At the nearest recorded epoch; NaN beyond the end of the record."""
        if not len(self.epochs) or epoch > self.epochs[-1]:
            return np.nan
        return float(self.train_errors[np.abs(self.epochs - epoch).argmin()])


@dataclass(frozen=True, eq=False)
class History(ErrorCurve):
    """The errors, and with them the gradients' sizes and some of the parameters."""

    traced: Integers

    @staticmethod
    def empty(net: Network) -> "History":
        traced = traced_parameters(net)
        return History(np.empty((0, GRADIENT_SIZES + len(net.layers) + len(traced))), traced)

    def curve(self) -> ErrorCurve:
        """A copy of the errors alone, which lets the rest be forgotten."""
        return ErrorCurve(self.records[:, :GRADIENT_SIZES].copy())

    @property
    def gradient_sizes(self) -> Array:
        """A column for each layer."""
        return self.records[:, GRADIENT_SIZES : -len(self.traced)]

    @property
    def traces(self) -> Array:
        """A column for each traced parameter."""
        return self.records[:, -len(self.traced) :]

    def until(self, epoch: int) -> "History":
        return History(self.records[: np.searchsorted(self.epochs, epoch, "right")], self.traced)

    def after(self, epoch: int) -> "History":
        return History(self.records[np.searchsorted(self.epochs, epoch, "right") :], self.traced)

    def plus(self, records: Array) -> "History":
        """With `records` in place of any of the same epochs.

        A replay measures some epochs a second time. Another processor rounds differently, and
        there it is the new records that are true of the weights that the replay gives.
        """
        if not len(records):
            return self
        first = bisect_left(self.epochs, records[0, EPOCH])
        end = bisect(self.epochs, records[-1, EPOCH])
        if self.records[first:end].tobytes() == records.tobytes():
            return self
        return History(joined(self.records[:first], records, self.records[end:]), self.traced)
