"""A network with its weights. Code outside the engine asks here where a number lies."""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np

from nnviz.engine import routes
from nnviz.engine.arrays import Array, Integers, Mask
from nnviz.engine.dropout import Dropout, drop
from nnviz.engine.initial import initialise
from nnviz.engine.kinds import layer_backward
from nnviz.engine.kinds.dense import DENSE
from nnviz.engine.layer import (
    Connections,
    LayerKind,
    Shape,
    Signals,
    axis_word,
    scratch_of,
    shape_of,
)
from nnviz.engine.layout import (
    Buffers,
    Network,
    arrays_of,
    buffers_for,
    every_place,
    inputs_in,
    signals_of,
)
from nnviz.engine.losses import total_loss
from nnviz.engine.network import (
    Backpropagation,
    Chunk,
    backward,
    count_answers,
    forward,
    share_among_answers,
)

SIGNALS_AT_ONCE = 250_000  # Long tables go through in chunks of about this many numbers.


class Trace(NamedTuple):
    """Every layer's numbers for some rows. `z`, `a` and `delta` are each rows × neurons."""

    z: list[Array]
    a: list[Array]
    delta: list[Array]  # Zeros, unless the trace is of `backpropagate`.
    signals: list[Signals]  # The same, with whatever else each kind of layer keeps.


@dataclass(frozen=True, eq=False)
class Model:
    """A *place* is a position in the parameters. Layer k's neuron j reads its inputs i."""

    net: Network
    parameters: Array

    @staticmethod
    def zeros(net: Network) -> "Model":
        return Model(net, np.zeros(net.parameter_count))

    @staticmethod
    def drawn(net: Network, init: str, seed: int, scale: float = 1.0) -> "Model":
        """With the weights that it starts from, multiplied by `scale`."""
        model = Model.zeros(net)
        for k, layer in enumerate(net.layers):
            # Each layer has its own stream, so changing one leaves the others' weights alone.
            random = np.random.default_rng([seed, k])
            initialise(layer, model.parameters, init, random)
            if layer.kind.adjust_start:
                layer.kind.adjust_start(layer, model.arrays(k), random)
            for name, array in model.arrays(k).items():
                array *= scale if layer.kind.arrays[name].role == "weight" else 1.0
        return model

    # What a layer is, and what it holds

    def kind(self, k: int) -> LayerKind:
        return self.net.layers[k].kind

    def is_recurrent(self, k: int) -> bool:
        return self.kind(k).at_step is not None

    def arrays(self, k: int) -> dict[str, Array]:
        """Layer k's parameters, named and shaped as in a file. Writing to them changes it."""
        return arrays_of(self.net.layers[k], self.parameters)

    def weights(self, k: int) -> Array:
        """In a dense layer they are neurons × inputs: `[j, i]` joins input i to neuron j."""
        return self.arrays(k)[self.kind(k).named("weight", "gain")[0]]

    def biases(self, k: int) -> Array:
        return self.arrays(k)[self.kind(k).named("bias")[0]]

    def all_weights(self) -> Array:
        """Every parameter that is not a bias, in one vector."""
        return self.parameters[~self.net.is_bias]

    def masks(self) -> Array:
        """For each input and then each neuron, layer after layer: 1, or 0 if it is silenced."""
        return self.net.mask if len(self.net.mask) else np.ones(self.net.signal_count)

    def dropout_mask(self, k: int, dropout: Dropout) -> Array:
        """What training multiplies layer k's outputs by (rows × neurons). 0 drops a neuron."""
        mask = np.ones((len(dropout.rows), self.net.layers[k].outputs))
        drop(dropout, k, mask)
        return mask

    # Where a parameter lies

    def connections(self, k: int) -> Connections:
        return self.net.connections[k]

    def has_parameters(self, k: int) -> bool:
        return self.net.layers[k].parameter_count > 0

    def is_wired(self, k: int) -> bool:
        """Does its kind say what each weight joins? If not, they are known only by their arrays."""
        return self.kind(k).connections is not None

    def is_fully_connected(self, k: int) -> bool:
        """Has each of layer k's neurons a weight from every input?"""
        return self.kind(k) is DENSE

    def neuron_biases(self, k: int) -> Array:
        """A copy of each neuron's bias, even where neurons share one. With none, it is 0."""
        return np.resize(self.parameters[self.connections(k).biases], self.net.layers[k].outputs)

    def table(self, k: int) -> tuple[Array, Array]:
        """Each neuron's weights (neurons × its sources), and each one's bias, for reading.

        A conv layer has a row for each filter: these are the neurons of its first place.
        """
        _, places, biases, _ = self.connections(k)
        weights = self.weights(k) if self.is_fully_connected(k) else self.parameters[places]
        return weights, self.parameters[biases]

    def column_names(self, k: int, input_names: list[str]) -> list[str]:
        """For the weights in `table`: named by their inputs, if every neuron has the same ones."""
        if self.is_fully_connected(k):
            return input_names
        if self.is_recurrent(k):
            return self.loop_names(k)[1]
        if (kernel := self.kernel_shape(k)) is not None:
            return [place_name(kernel, n) for n in range(prod(kernel))]
        return [self.kind(k).weight_word] * self.connections(k).sources.shape[1]

    def kernel_shape(self, k: int) -> Shape | None:
        """size × size × channels, if it is a conv layer."""
        return self.connections(k).kernel

    def loop_names(self, k: int) -> tuple[list[str], list[str]]:
        """For a recurrent layer's `table`: a name for each of its sums, and for each source."""
        layer = self.net.layers[k]
        neurons = [str(j + 1) for j in range(layer.channels)]
        inputs = [f"input {i + 1}" for i in range(layer.input_channels)]
        sources = inputs + [f"state {j}" for j in neurons]
        return [f"{j} ({gate})" for gate in layer.kind.gates for j in neurons] or neurons, sources

    def sources(self, k: int, neuron: int) -> list[int]:
        """The inputs from which a neuron has a weight. A negative one is a zero of padding."""
        sources = self.connections(k).sources
        if self.is_recurrent(k):  # Its `neuron` is one of the sums that `loop_names` lists.
            return list(sources[neuron].tolist())
        return list(sources[neuron * len(sources) // self.net.layers[k].outputs].tolist())

    def joins(self, k: int, neurons: Integers, numbers: Integers) -> tuple[Integers, Integers]:
        """The source and the place of some weights. Each has a number among its neuron's own."""
        sources, weights, *_ = self.connections(k)
        rows = neurons * len(sources) // self.net.layers[k].outputs
        return sources[rows, numbers], weights[neurons % max(len(weights), 1), numbers]

    def readers(self, k: int, source: int) -> tuple[Integers, Integers]:
        """The neurons that have a weight from an input, and its number among each one's own."""
        sources = self.connections(k).sources
        rows, numbers = np.nonzero(sources == source)
        sharing = self.net.layers[k].outputs // len(sources)
        return (rows[:, None] * sharing + np.arange(sharing)).ravel(), numbers.repeat(sharing)

    def place(self, k: int, neuron: int, source: int | None) -> int:
        """Of the weight from an input to a neuron or, with no source, of the neuron's bias."""
        _, weights, biases, _ = self.connections(k)
        if source is None:
            return int(biases[neuron % len(biases)])
        return int(weights[neuron % len(weights), self.sources(k, neuron).index(source)])

    def locate(self, place: int) -> tuple[int, int, int | None]:
        """The layer, neuron and source of a parameter. Of those that share it, the first."""
        k = int(self.layers_at(place))
        _, weights, biases, _ = self.connections(k)
        if not self.is_wired(k):
            return k, 0, None
        if place in biases:
            return k, int(np.argmax(biases == place)), None
        neuron = int(np.argmax((weights == place).any(axis=1)))
        return k, neuron, self.sources(k, neuron)[np.argmax(weights[neuron] == place)]

    def name_in_array(self, place: int) -> str:
        """Such as "query weights of layer 3, neuron 2, source 5". Every parameter has one."""
        k = int(self.layers_at(place))
        arrays = arrays_of(self.net.layers[k], every_place(self.net.parameter_count))
        name = next(name for name, places in arrays.items() if place in places)
        axes, [indices] = self.kind(k).arrays[name].axes.split(), np.argwhere(arrays[name] == place)
        where = (f"{axis_word(axis)} {i + 1}" for axis, i in zip(axes, indices, strict=True))
        return ", ".join([f"{name.replace('_', ' ')} of layer {k + 1}", *where])

    def layers_at(self, places: Integers | int) -> Integers:
        """The layer of each place."""
        firsts = [layer.first_parameter for layer in self.net.layers]
        return np.asarray(np.searchsorted(firsts, places, side="right") - 1)

    def are_biases(self, places: Integers | int) -> Mask:
        return np.asarray(self.net.is_bias[places])

    # The passes

    @cached_property
    def _router(self) -> routes.AnswerRouter:
        return routes.AnswerRouter(self.net)

    def last_layer(self, x: Array) -> tuple[Array, Array]:
        """The last layer's sums and outputs (rows × outputs), for any number of rows of x."""
        net = self.net
        shape = len(x), net.layers[-1].outputs
        z, y = np.empty(shape), np.empty(shape)
        at_once = SIGNALS_AT_ONCE * (4 if net.has_steps else 1)  # Each step costs NumPy some calls.
        chunk_size = 1 + at_once // (net.signal_count + net.scratch_count)
        buffers = buffers_for(net, max(min(chunk_size, len(x)), 1))
        self._router.route(len(x))(net, self.parameters, buffers, x, z, y)
        return z, y

    def outputs(self, x: Array) -> Array:
        """rows × outputs, for x of rows × inputs."""
        return self.last_layer(x)[1]

    def total_error(self, loss: int, z: Array, y: Array, t: Array) -> tuple[float, float]:
        """From the last layer's z and y: the loss in all, and how many answers it is shared by."""
        y = y.copy() if self.net.answered_steps else y
        answers = count_answers(self.net.answered_steps, self.net.layers[-1], t, y)
        return total_loss(loss, z, y, t), answers

    def trace(self, x: Array, dropout: Dropout | None = None) -> Trace:
        return self._by_layer(self._forward(x, dropout))

    @np.errstate(all="ignore")
    def backpropagate(
        self, how: Backpropagation, x: Array, t: Array, dropout: Dropout | None = None
    ) -> tuple[Trace, "Model"]:
        """The trace of one batch, and its gradient, laid out like a model."""
        buffers, gradient = self._forward(x, dropout), Model.zeros(self.net)
        batch = Chunk(t, share=1.0 / len(x), add=False)
        slopes = gradient.parameters
        answers = backward(self.net, self.parameters, buffers, how, batch, slopes, dropout)
        share_among_answers(self.net.answered_steps, len(x), answers, slopes)
        return self._by_layer(buffers), gradient

    @np.errstate(all="ignore")
    def handed_back(self, k: int, trace: Trace) -> Array:
        """∂E/∂x (rows × inputs), as layer k hands it to the layer before, which overwrites it."""
        layer, signals = self.net.layers[k], trace.signals[k]
        layer = layer._replace(first_input=max(layer.first_input, 1))  # Even the first hands back.
        again = signals._replace(dx=np.zeros_like(signals.dx), delta=signals.delta.copy())
        layer_backward(layer, self.parameters, again, np.zeros_like(self.parameters), False)
        return again.dx

    def kept(self, k: int, trace: Trace) -> dict[str, Array]:
        """Layer k's scratch arrays by name, each rows × the axes that its kind declares.

        Attention has "queries", "keys" and "values", and for each head "scores" and "softmax".
        """
        layer = self.net.layers[k]
        arrays = scratch_of(layer, trace.signals[k])._asdict()
        axes = layer.kind.scratch
        return {name: arrays[name].reshape(-1, *shape_of(layer, axes[name])) for name in axes}

    def steps(self, k: int, trace: Trace) -> dict[str, Array]:
        """What recurrent layer k held at each step, by name. Each is rows × steps × neurons.

        Both kinds have "state" and "gradient". An rnn adds "sum", and an lstm "cell" and the names
        in `lstm.GATES`. The gradient is the error's slope by an rnn's sums, or an lstm's cells.
        It is 0 unless the trace is of `backpropagate`.
        """
        layer, at_step = self.net.layers[k], self.kind(k).at_step
        assert at_step
        each = [at_step(layer, trace.signals[k], t + 1) for t in range(layer.steps)]
        return {name: np.stack([step[name] for step in each], axis=1) for name in each[0]}

    @np.errstate(all="ignore")
    def gradient_by_step(self, k: int, trace: Trace) -> Array:
        """How much gradient reaches each step of layer k: its length, over all rows and neurons."""
        return np.asarray(np.sqrt(np.sum(self.steps(k, trace)["gradient"] ** 2, axis=(0, 2))))

    @np.errstate(all="ignore")  # A sigmoid's exp may overflow, and still gives the right 0.
    def _forward(self, x: Array, dropout: Dropout | None = None) -> Buffers:
        buffers = buffers_for(self.net, len(x))
        inputs_in(buffers.a, self.net.layers[0], len(x))[:] = x
        forward(self.net, self.parameters, buffers, len(x), dropout)
        return buffers

    def _by_layer(self, buffers: Buffers) -> Trace:
        each = [signals_of(self.net, at, buffers, buffers.chunk_size) for at in self.net.layers]
        return Trace([s.z for s in each], [s.a for s in each], [s.delta for s in each], each)


def place_name(shape: Shape, n: int) -> str:
    """For the nth number of a picture or a kernel, counted from 1 as on screen."""
    line, column, channel = np.unravel_index(n, shape)
    pixel = f"row {line + 1}, column {column + 1}"
    return pixel if shape[-1] == 1 else f"{pixel}, channel {channel + 1}"
