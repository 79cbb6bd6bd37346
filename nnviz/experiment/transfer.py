"""Carrying what one network has learned over to a network of another shape.

It goes through the new layers in order. Each layer that was there before is told where its old
inputs have gone, and its weights are arranged so that its sums stay as close as they can.

A *channel* is a place on the last axis of a signal: a neuron of a dense or recurrent layer, or a
filter of a conv layer. The names of an array's axes say which channels they follow. If any other
axis changes its length, the layer starts again.
"""

import zlib
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from nnviz.engine.arrays import Array, Integers, Mask
from nnviz.engine.blas import one_blas_thread
from nnviz.engine.layer import KERNEL_AXES, OWN_AXES, READ_AXES, Signals
from nnviz.engine.layout import arrays_of, buffers_for, inputs_in, signals_of
from nnviz.engine.model import Model
from nnviz.engine.network import through_layer
from nnviz.engine.steps import by_step
from nnviz.engine.training import BLOWN_UP
from nnviz.experiment.setup import Setup
from nnviz.experiment.straightest import straightest

NEW = -1  # In place of an old layer, channel or parameter: there was none.
SAMPLE_WORK, FEWEST_ROWS, MOST_ROWS = 100_000_000, 32, 1000  # Work is rows × `Setup.cost`.


class Channels(NamedTuple):
    """How a signal's channels stand for the old ones: old = gain · new + offset."""

    old: Integers  # For each channel, the one that it was, or NEW.
    gain: Array
    offset: Array
    is_distorted: bool = False  # Then that is only roughly true.

    @staticmethod
    def of(old: Integers, is_distorted: bool = False) -> "Channels":
        return Channels(old, np.ones(len(old)), np.zeros(len(old)), is_distorted)

    @property
    def is_exact(self) -> bool:
        """Has each old channel just the values that it had?"""
        return not (self.is_distorted or (self.gain != 1).any() or self.offset.any())


def first_of(old_count: int, count: int) -> Integers:
    """Channels are added and taken away at the end."""
    return np.where(np.arange(count) < old_count, np.arange(count), NEW)


class Transfer:
    """`sources` has the old place of each new layer. `neurons` may say which of a layer's stay."""

    @one_blas_thread()
    @np.errstate(all="ignore")
    def __init__(
        self, old: Model, setup: Setup, sources: Sequence[int], neurons: dict[int, Integers]
    ) -> None:
        self.old, self.setup, self.sources = old, setup, sources
        # Other weights give other draws, so a new neuron is never a copy of one added earlier.
        seed = zlib.crc32(old.parameters.tobytes(), setup.training.seed)
        self._random = np.random.default_rng(seed)
        self.model = Model.drawn(setup.net, "auto", seed)
        self.origins = np.full(setup.net.parameter_count, NEW)  # Each parameter's old place.
        self._old_places = np.arange(len(old.parameters))
        self.refitted: list[int] = []  # Layers whose weights had to be found anew,
        self.redrawn: list[int] = []  # and those that start again from random ones.

        rows, most = setup.data.train_rows, SAMPLE_WORK // max(setup.cost, old.net.cost)
        rows, count = self._random.permutation(rows), np.clip(most, FEWEST_ROWS, MOST_ROWS)
        self.x, self._other_x = setup.examples.x[rows[:count]], setup.examples.x[rows[-count:]]
        self._before = old.trace(self.x).signals
        self._buffers, self._settled = buffers_for(setup.net, len(self.x)), 0
        inputs_in(self._buffers.a, setup.net.layers[0], len(self.x))[:] = self.x

        levels = [Channels.of(np.arange(setup.net.layers[0].input_channels))]
        previous = -1  # The old layer whose outputs the channels stand for. −1 is the inputs.
        for k, source in enumerate(sources):
            skip, channels = setup.layers[k].skip, levels[-1]
            if branch := self._new_branch(k):
                if k == branch[-1]:
                    self._hush(k)
                levels.append(levels[-skip] if k == branch[-1] else channels)
                continue
            if source == NEW:
                channels = self._insert(k, channels)
            else:
                if source != previous + 1:  # The layer that it used to read has gone.
                    channels = self._unrelated(k)
                channels, previous = self._keep(k, channels, neurons.get(k)), source
            if skip and k in self.redrawn:
                brought, was = levels[-skip], old.net.layers[source]
                if brought.old.max() < was.channels:  # Unless a move has put others there.
                    channels = brought._replace(is_distorted=True)
            elif skip and (source == NEW or not levels[-skip].is_exact):
                channels = channels._replace(is_distorted=True)
            levels.append(channels)
        self.model.parameters[:] = setup.without_absent_biases(_finite(self.model.parameters))

    @np.errstate(all="ignore")
    def output_change(self) -> float:
        """A row's largest move, on average. If there are enough rows, on ones not fitted to."""
        x = self._other_x
        return float(np.abs(self.model.outputs(x) - self.old.outputs(x)).max(axis=1).mean())

    def _signals(self, k: int) -> Signals:
        """Of a new layer, with its weights so far. The layers before it must not change again."""
        net, rows = self.model.net, len(self.x)
        for n in range(self._settled, k + 1):
            through_layer(net, n, self.model.parameters, self._buffers, rows, None)
        self._settled = k
        return signals_of(net, net.layers[k], self._buffers, rows)

    def _is_plain_sum(self, k: int) -> bool:
        kind = self.model.kind(k)
        return kind.is_linear and not kind.at_step and bool(kind.named("bias"))

    def _unrelated(self, level: int) -> Channels:
        return Channels.of(np.full(self.setup.net.shapes[level][-1], NEW), is_distorted=True)

    # A layer that was there before

    def _keep(self, k: int, inputs: Channels, own: Integers | None) -> Channels:
        """Fill in its arrays, and say what its outputs stand for."""
        layer, was = self.setup.net.layers[k], self.old.net.layers[self.sources[k]]
        names = self.model.arrays(k).keys() & self.old.arrays(self.sources[k]).keys()
        axes = {axis for name in names for axis in layer.kind.arrays[name].axes.split()}
        if not axes and layer.channels == layer.input_channels:  # Each passes through alone.
            return inputs
        can_refit = "sources" in axes and self._is_plain_sum(k)
        if layer.outputs * was.channels != was.outputs * layer.channels and "sources" in axes:
            return self._redraw(k)  # It reads each step, where it did not, or the other way round.
        if can_refit and layer.sources * was.input_channels != was.sources * layer.input_channels:
            inputs = self._unrelated(k)  # It reads a picture of another size.
        if not can_refit and (inputs.old == NEW).all():
            if layer.input_channels == was.input_channels:
                inputs = inputs._replace(old=np.arange(layer.input_channels))
            elif not axes.isdisjoint(OWN_AXES):
                return self._redraw(k)
        others = axes.difference(OWN_AXES, READ_AXES, KERNEL_AXES)
        if any(getattr(layer, axis) != getattr(was, axis) for axis in others):
            return self._redraw(k)

        if own is None:
            own = first_of(was.channels, layer.channels)
        if axes.isdisjoint(OWN_AXES):  # Its channels are its input's, and it may compare them all.
            own = inputs.old if layer.channels == layer.input_channels else own
            self._copy(k, own, inputs.old)
            is_same = np.array_equal(own, np.arange(was.channels))
            return Channels.of(own, not (inputs.is_exact and is_same))
        self._copy(k, own, inputs.old)
        if not (self._is_plain_sum(k) or layer.kind.at_step):  # It cannot make up for a change.
            return Channels.of(own, not inputs.is_exact)
        if (inputs.old != NEW).any():
            self._compensate(k, own, inputs)
        if can_refit and inputs.is_distorted:
            self._refit(k, own)
        self._centre(k, own == NEW)
        has_new_kernel = any(getattr(layer, a) != getattr(was, a) for a in axes & {*KERNEL_AXES})
        return Channels.of(own, has_new_kernel or (inputs.is_distorted and not can_refit))

    def _redraw(self, k: int) -> Channels:
        self.redrawn.append(k)
        if self.setup.layers[k].skip:  # What the skip brings is as it was, so it should prevail.
            self._hush(k)
        return self._unrelated(k + 1)

    def _copy(self, k: int, own: Integers, read: Integers) -> None:
        """Where an old channel reads a new one the weight is 0, so that has no say."""
        layer, was = self.setup.net.layers[k], self.old.net.layers[self.sources[k]]

        def old_indices(axis: str) -> Integers:
            length, old_length = getattr(layer, axis), getattr(was, axis)
            if axis in KERNEL_AXES:  # A kernel is cut down, or gets a new rim, around its middle.
                indices = np.arange(length) + int((old_length - length) / 2)
                return np.where((indices >= 0) & (indices < old_length), indices, NEW)
            if axis not in OWN_AXES + READ_AXES:
                return np.arange(length)
            old, count = (own, was.channels) if axis in OWN_AXES else (read, was.input_channels)
            blocks = np.arange(length // len(old))[:, None]
            return np.where(old == NEW, NEW, count * blocks + old).ravel()

        old_places = arrays_of(was, self._old_places)
        for name, array in self.model.arrays(k).items():
            if name not in old_places:  # A setting has switched it on.
                array[:] = 0.0
                continue
            indices = np.ix_(*map(old_indices, layer.kind.arrays[name].axes.split()))
            is_kept = reduce(np.logical_and, (index != NEW for index in indices))
            origins = np.where(is_kept, old_places[name][indices], NEW)
            values = np.where(is_kept, self.old.parameters[origins], 0.0)
            array[:] = np.where(indices[0] == NEW, array, values)  # A new channel stays as drawn.
            arrays_of(layer, self.origins)[name][:] = origins

    def _compensate(self, k: int, own: Integers, inputs: Channels) -> None:
        """Undo its inputs' gains and offsets. An input that has gone counts as its average."""
        source, is_old = self.sources[k], inputs.old != NEW
        was, weights = self.old.net.layers[source], self.model.weights(k)
        weights *= np.tile(inputs.gain, weights.shape[-1] // len(inputs.gain))
        offsets = _finite(self._before[source].x).reshape(-1, was.input_channels).mean(axis=0)
        offsets[inputs.old[is_old]] = inputs.offset[is_old]
        old_weights = self.old.weights(source)
        shifts = (old_weights.reshape(len(old_weights), -1, len(offsets)) @ offsets).sum(axis=1)
        shifts = np.where(own == NEW, 0.0, shifts.reshape(-1, was.channels)[:, own])
        self.model.biases(k)[:] += shifts.ravel()

    def _refit(self, k: int, own: Integers) -> None:
        """Correct a dense layer's weights by least squares, to give the sums that it gave."""
        now, is_old = self._signals(k), own != NEW
        layer, was = self.setup.net.layers[k], self.old.net.layers[self.sources[k]]
        z, old_z = by_step(now.z, layer.channels), self._before[self.sources[k]].z
        x = _finite(now.x).reshape(len(z), -1)[:, -layer.sources :]  # The steps that it reads.
        misses = _finite(by_step(old_z, was.channels)[:, own] - z)[:, is_old]
        if self.setup.layers[k].bias == "off":
            mean_x, mean_miss = np.zeros(x.shape[1]), np.zeros(misses.shape[1])
        else:
            mean_x, mean_miss = x.mean(axis=0), misses.mean(axis=0)
        # Inputs that hardly vary, or hardly differ from one another, would need giant weights.
        moves = np.where(np.abs(x - mean_x).max(axis=0) > 0.01, x - mean_x, 0.0)
        correction = np.linalg.lstsq(moves, misses - mean_miss, rcond=0.01)[0]
        self.model.weights(k)[is_old] += correction.T
        self.model.biases(k)[is_old] += mean_miss - mean_x @ correction
        self.refitted.append(k)

    def _centre(self, k: int, is_new: Mask) -> None:
        """A new neuron's border goes through the data, so it starts neither dead nor saturated."""
        if is_new.any() and self._is_plain_sum(k):
            sums = _finite(self._signals(k).z).reshape(-1, len(is_new))
            for channel in np.flatnonzero(is_new):
                share = self._random.uniform(0.2, 0.8)
                self.model.biases(k)[channel] -= np.quantile(sums[:, channel], share)

    # A new layer

    def _new_branch(self, k: int) -> range | None:
        """The new layers that one skip passes, if layer k is among them and no old layer is."""
        branches = (range(end + 1 - at.skip, end + 1) for end, at in enumerate(self.setup.layers))
        new = [b for b in branches if k in b and all(self.sources[n] == NEW for n in b)]
        return new[-1] if new else None

    def _hush(self, k: int) -> None:
        """Let a layer add next to nothing to its skip. At exactly 0, a relu would never learn."""
        if self.model.kind(k).named("weight", "gain"):
            self.model.weights(k)[:] *= 0.0 if self.setup.layers[k].activation == "linear" else 0.01

    def _insert(self, k: int, inputs: Channels) -> Channels:
        """It hands on what it is given, as well as it can. Its spare neurons have no say."""
        layer, shapes = self.setup.net.layers[k], self.setup.net.shapes
        reads = layer.input_channels
        if not self._is_plain_sum(k):  # It has nothing to copy with.
            if layer.kind.at_step or layer.channels != reads:
                return self._unrelated(k + 1)
            return Channels.of(inputs.old, is_distorted=True)
        weights = self.model.weights(k)
        has_room = shapes[k][:-1] == shapes[k + 1][:-1] and layer.channels >= reads
        if has_room:  # Neuron j copies input j. A filter copies it from the middle of its patch.
            copies = np.zeros((reads, weights[0].size // reads, reads))
            copies[:, copies.shape[1] // 2] = np.eye(reads)
        else:
            copies = self._most_used(k)
        count, function = len(copies), self.setup.layers[k].function
        if not has_room and function.name == "relu" and 2 * count <= layer.channels:
            # As x = relu(x) − relu(−x), pairs hand sums of any size on, and need no large bias.
            weights[: 2 * count] = np.vstack([copies, -copies]).reshape(-1, *weights.shape[1:])
            self._centre(k, np.arange(layer.channels) >= 2 * count)
            return self._unrelated(k + 1)
        weights[:count] = copies.reshape(count, *weights.shape[1:])
        sums = _finite(self._signals(k).z).reshape(-1, layer.channels)[:, :count]
        can_shift = all(each.bias != "off" for each in self.setup.layers[k : k + 2])
        scale, shift, gain, offset = straightest(function, sums, can_shift)
        weights[:count] *= scale.reshape(count, *[1] * (weights.ndim - 1))
        self.model.biases(k)[:count] = shift
        self._centre(k, np.arange(layer.channels) >= count)
        if not has_room:
            return self._unrelated(k + 1)
        spare = 0, layer.channels - reads
        return Channels(
            np.pad(inputs.old, spare, constant_values=NEW),
            np.pad(inputs.gain * gain, spare, constant_values=1),
            np.pad(inputs.gain * offset + inputs.offset, spare),
            inputs.is_distorted,
        )

    def _most_used(self, k: int) -> Array:
        """For a narrow layer: the mixtures of its inputs that the next layer makes most use of."""
        weights, following = self.model.weights(k), self.sources[k + 1]
        is_alike = following != NEW and self.old.is_fully_connected(following)
        if not is_alike or (used := self.old.weights(following)).shape[1:] != weights.shape[1:]:
            return weights.copy()
        mixtures = weights[: len(used)].T
        for _ in range(4):  # Power iteration: far quicker than finding all the directions.
            mixtures = np.linalg.qr(used.T @ (used @ mixtures)).Q
        return mixtures.T


def _finite(numbers: Array) -> Array:
    """A network that has blown up can still be changed."""
    finite = numbers.clip(-BLOWN_UP / 2, BLOWN_UP / 2)
    finite[np.isnan(finite)] = 0.0
    return finite
