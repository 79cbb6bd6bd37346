"""Data, layers and training settings together: checked, and put in the engine's terms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnviz.data.dataset import Dataset, prepare
from nnviz.data.tasks import Task
from nnviz.engine import activations, optimizers
from nnviz.engine.arrays import Array
from nnviz.engine.initial import initial_parameters
from nnviz.engine.losses import LOSSES, loss_number
from nnviz.engine.network import Backpropagation, Network, layer, network_of
from nnviz.engine.training import ORDERS, Examples, Rule
from nnviz.experiment.defaults import default_layers, default_training
from nnviz.experiment.settings import STEPS, Layer, Training
from nnviz.problems import InputError, check_limit, listed


@dataclass(frozen=True, eq=False)
class Setup:
    """Compiled loops check no bounds, so every shape is checked here."""

    data: Dataset
    layers: tuple[Layer, ...]
    training: Training

    @staticmethod
    def default(task: Task, seed: int = 0) -> "Setup":
        seed = Training.of(seed=seed).seed  # Checked before it is used.
        data = prepare(task, seed)
        layers = default_layers(data)
        return Setup(data, layers, default_training(data, layers, seed=seed))

    def __post_init__(self) -> None:
        check_limit(len(self.layers), "layers")
        check_limit(int(np.dot(self.sizes[:-1], self.sizes[1:])), "weights")
        *hidden, last = self.layers
        if last.neurons != self.task.outputs:
            raise InputError(
                f"The last layer has {last.neurons} neurons, "
                f"but this task needs {self.task.outputs}: "
                f"{listed([*map(repr, self.task.output_names)])}."
            )
        if any(layer.activation == "softmax" for layer in hidden):
            raise InputError("Only the last layer can be softmax.")
        if last.activation == "softmax" and last.neurons == 1:
            raise InputError("A softmax of one neuron always gives 1. Use sigmoid.")
        if last.silenced:
            raise InputError("An output neuron cannot be silenced.")
        if self.training.loss == "cross_entropy":
            self._check_probabilities(last.activation)

    def _check_probabilities(self, activation: str) -> None:
        if loss_number("cross_entropy", activation) is None:
            raise InputError(
                f"cross_entropy needs a sigmoid or softmax last layer, not {activation}."
            )
        t = self.examples.t[self.data.train_rows]
        if t.min() < 0 or t.max() > 1:
            raise InputError("cross_entropy needs targets between 0 and 1, after scaling.")
        if activation == "softmax" and not np.allclose(t.sum(axis=1), 1):
            raise InputError("cross_entropy with softmax needs each row's targets to add up to 1.")

    @property
    def task(self) -> Task:
        return self.data.task

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of inputs, then of neurons in each layer."""
        return self.data.x.shape[1], *(layer.neurons for layer in self.layers)

    @property
    def no(self) -> float:
        """The output with which a classifier says no."""
        return activations.activation(self.layers[-1].activation).no

    @property
    def rows_per_epoch(self) -> int:
        return 1 if self.training.order == "one_at_a_time" else len(self.data.train_rows)

    @cached_property
    def net(self) -> Network:
        silenced = [(k, j) for k, layer in enumerate(self.layers) for j in layer.silenced]
        return network_of(self.sizes, [layer.activation for layer in self.layers], silenced)

    @cached_property
    def examples(self) -> Examples:
        data = self.data
        parts = data.train_rows, data.validation_rows, data.test_rows
        return Examples(data.x, data.targets(self.no), *parts)

    @cached_property
    def backpropagation(self) -> Backpropagation:
        loss = loss_number(self.training.loss, self.layers[-1].activation)
        assert loss is not None
        slopes = self.net.activations.copy()
        if self.training.perceptron:
            are_steps = [layer.activation in STEPS for layer in self.layers]
            slopes[are_steps] = activations.NUMBER["linear"]
        if LOSSES[loss].made_for:
            slopes[-1] = activations.NUMBER["linear"]
        return Backpropagation(loss, slopes, "slope_at_output" in self.training.mistakes)

    def rule(self) -> Rule:
        chosen = self.training
        pace, is_weight = np.zeros((2, self.net.first_parameter[-1]))
        for k, settings in enumerate(self.layers):
            layer(self.net, is_weight, k)[0][:] = 1.0
            w, b = layer(self.net, pace, k)
            w[:] = not settings.frozen
            b[:] = not settings.frozen and settings.bias == "learned"
            if "bias_per_weight" in chosen.mistakes:
                b *= len(w)
        return Rule(
            backpropagation=self.backpropagation,
            optimizer=optimizers.NUMBER[chosen.optimizer],
            tuning=optimizers.Tuning(*(getattr(chosen, f) for f in optimizers.Tuning._fields)),
            learning_rate=chosen.learning_rate,
            pace=pace,
            l1=chosen.l1,
            l2=chosen.l2,
            is_weight=is_weight,
            batch_size=min(chosen.batch_size or self.rows_per_epoch, self.rows_per_epoch),
            order=ORDERS.index(chosen.order),
            repeats=chosen.repeats,
            seed=chosen.seed,
            reset_each_epoch="reset_each_epoch" in chosen.mistakes,
        )

    def drawn_parameters(self) -> Array:
        """The start that the seed gives."""
        drawn = initial_parameters(self.net, self.training.init, self.training.seed)
        return self.without_absent_biases(drawn)

    def without_absent_biases(self, parameters: Array) -> Array:
        parameters = parameters.copy()
        for k, settings in enumerate(self.layers):
            if settings.bias == "off":
                layer(self.net, parameters, k)[1][:] = 0.0
        return parameters
