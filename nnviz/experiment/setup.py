"""Data, layers and training settings together: checked, and put in the engine's terms."""

from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from nnviz.data.dataset import Dataset, prepare
from nnviz.data.draws import Draw
from nnviz.data.tasks import Task, TextTask
from nnviz.engine import activations, optimizers
from nnviz.engine.arrays import PRECISIONS, Array, Integers
from nnviz.engine.dropout import Dropout
from nnviz.engine.layout import Network, network_of
from nnviz.engine.losses import LOSSES, loss_number
from nnviz.engine.model import Model
from nnviz.engine.network import Backpropagation
from nnviz.engine.training import ORDERS, Examples, Rule
from nnviz.experiment.defaults import default_layers, default_training
from nnviz.experiment.settings import Layer, Training
from nnviz.experiment.text_scoring import TextScoring
from nnviz.problems import InputError, check_limit, listed

FEWEST_RECORDED = 500  # Of each part's rows, or a sixteenth of an epoch's if that is more.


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
        check_limit(self.net.weight_count, "weights")
        check_limit(self.cost, "products for one row")
        *hidden, last = self.layers
        if not self.net.parameter_count:
            raise InputError("These layers have no weights to learn. End with a dense layer.")
        scoring = self.text_scoring
        neurons = last.neurons if scoring and scoring.at_each_step else self.sizes[-1]
        if neurons != self.task.outputs:
            raise InputError(
                f"The last layer has {neurons} neurons, "
                f"but this task needs {self.task.outputs}: "
                f"{listed([*map(repr, self.task.output_names)])}."
            )
        if any(layer.activation == "softmax" for layer in hidden):
            raise InputError("Only the last layer can be softmax.")
        if last.activation == "softmax" and self.net.layers[-1].answer_size == 1:
            raise InputError("A softmax of one neuron always gives 1. Use sigmoid.")
        if last.skip and (last.activation == "softmax" or self.training.loss == "cross_entropy"):
            raise InputError("A last layer that gives probabilities cannot have a skip.")
        if last.silenced:
            raise InputError("An output neuron cannot be silenced.")
        if last.dropout:
            raise InputError("Only a hidden layer can have dropout, not the last layer.")
        if scoring:
            if scoring.task.lines and not scoring.at_each_step:
                raise InputError("To learn line by line, the last layer must read each step.")
            if last.activation != "softmax":
                raise InputError("A text needs a softmax last layer, which gives the odds.")
        elif self.training.loss == "cross_entropy":
            self._check_probabilities(last.activation)

    def _check_probabilities(self, activation: str) -> None:
        if loss_number("cross_entropy", activation) is None:
            raise InputError(
                f"cross_entropy needs a sigmoid or softmax last layer, not {activation}."
            )
        if self.task.gives == "classes":  # Its targets are a 1, and else 0s.
            return
        t, rows = self.examples.t[:], self.data.train_rows
        if t.min(axis=1)[rows].min() < 0 or t.max(axis=1)[rows].max() > 1:
            raise InputError("cross_entropy needs targets between 0 and 1, after scaling.")
        sums = t[rows].reshape(-1, self.net.layers[-1].answer_size).sum(axis=1)
        counted = sums[sums != 0] if self.net.answered_steps else sums
        if activation == "softmax" and not np.allclose(counted, 1):
            raise InputError("cross_entropy with softmax needs each row's targets to add up to 1.")

    @property
    def task(self) -> Task:
        return self.data.task

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """The number of inputs, then of neurons in each layer, whatever its kind."""
        return tuple(map(prod, self.net.shapes))

    @property
    def cost(self) -> int:
        """The work of one row, in products. Every budget of work is counted in these."""
        return self.net.cost

    @cached_property
    def answering_cost(self) -> int:
        """The work of answering all the rows on which the errors are measured."""
        return self.cost * sum(map(len, self._scored_rows))

    @cached_property
    def text_scoring(self) -> TextScoring | None:
        if not isinstance(self.task, TextTask):
            return None
        looks_ahead = not all(layer.causal for layer in self.layers)
        return TextScoring(self.task, self.data, self.layers[-1].reads == "each", looks_ahead)

    @property
    def _scored_rows(self) -> list[Integers]:
        if self.text_scoring:
            return self.text_scoring.scored_rows
        data = self.data
        return [
            data.scored(rows) for rows in (data.train_rows, data.validation_rows, data.test_rows)
        ]

    @property
    def is_recurrent(self) -> bool:
        return any(layer.is_recurrent for layer in self.layers)

    def has_shape_of(self, other: "Setup") -> bool:
        """Do the other's parameters fit it?"""
        return self.net.has_shape_of(other.net)

    def has_form_of(self, other: "Setup") -> bool:
        """Is it the same network, but for what is frozen or silenced?"""
        return len(self.layers) == len(other.layers) and all(
            (a.unhindered(), a.bias == "off") == (b.unhindered(), b.bias == "off")
            for a, b in zip(self.layers, other.layers, strict=True)
            if a is not b
        )

    @property
    def no(self) -> float:
        """The output with which a classifier says no."""
        return self.layers[-1].function.no

    @property
    def rows_per_epoch(self) -> int:
        if self.training.order == "one_at_a_time":
            return 1
        if self.text_scoring:
            return self.text_scoring.rows_per_epoch
        return min(len(self.data.train_rows), self.task.most_an_epoch)

    @cached_property
    def net(self) -> Network:
        return network_of(self.data.shape, self.layers, self.training.raw_sums)

    @cached_property
    def examples(self) -> Examples:
        if self.text_scoring:
            return self.text_scoring.examples
        data = self.data
        return Examples(data.x, data.targets(self.no), data.train_rows, *self._scored_rows)

    @cached_property
    def recorded(self) -> Examples:
        """For the history. In single precision, a large part is measured on one fixed sample."""
        x, t, learned, *parts = self.examples
        most = max(FEWEST_RECORDED, self.rows_per_epoch // 16)
        for k, rows in enumerate(parts):
            is_the_goal = k == 0 and self.training.target_error is not None
            if self.training.precision == "single" and len(rows) > most and not is_the_goal:
                parts[k] = np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
        return Examples(x, t, learned, *parts)

    @property
    def sampled_parts(self) -> list[bool]:
        """Whether a mere sample of the training, validation and test rows is recorded."""
        (_, _, _, *samples), (_, _, _, *parts) = self.recorded, self.examples
        return [len(sample) < len(rows) for sample, rows in zip(samples, parts, strict=True)]

    def batch(self, epoch: int, rows: Integers) -> tuple[Array, Array]:
        """The inputs and targets that these training rows have, in the epoch after this one."""
        x, t = self.examples.x[rows], self.examples.t[rows]
        return self.task.redrawn(x, t, self.data.coding, Draw(self.training.seed, epoch, rows))

    @cached_property
    def backpropagation(self) -> Backpropagation:
        loss = loss_number(self.training.loss, self.layers[-1].activation)
        assert loss is not None
        slopes = np.array([activations.NUMBER[layer.activation] for layer in self.layers], np.int64)
        if self.training.perceptron:
            are_steps = [layer.function.is_step for layer in self.layers]
            slopes[are_steps] = activations.NUMBER["linear"]
        if LOSSES[loss].made_for:
            slopes[-1] = activations.NUMBER["linear"]
        return Backpropagation(loss, slopes, "slope_at_output" in self.training.mistakes)

    @cached_property
    def _dropout_chances(self) -> Array:
        return np.array([layer.dropout for layer in self.layers])

    @property
    def has_dropout(self) -> bool:
        return bool(self._dropout_chances.any())

    @property
    def has_extras(self) -> bool:
        """A schedule, clipping and dropout are compiled together, and only once one is used."""
        return self.training.rate_varies or self.training.clip is not None or self.has_dropout

    @property
    def compiled_parts(self) -> object:
        """Setups with the same parts run the same compiled code."""
        optional = self.has_extras, self.net.skips is None, self.net.answered_steps is None
        return self.net.kind_names, optional, type(self.data.x), self.training.precision

    def dropout(self, epoch: int, rows: Integers) -> Dropout:
        """What training drops for these rows, in the epoch that follows this one."""
        return Dropout(self._dropout_chances, self.training.seed, epoch, rows)

    def rule(self) -> Rule:
        chosen, precision = self.training, PRECISIONS[self.training.precision]
        rule = Rule(
            backpropagation=self.backpropagation,
            optimizer=optimizers.NUMBER[chosen.optimizer],
            tuning=optimizers.Tuning(*(getattr(chosen, f) for f in optimizers.Tuning._fields)),
            learning_rate=chosen.learning_rate,
            schedule=chosen.rate_schedule,
            clip=chosen.clip or np.inf,
            dropout=self._dropout_chances,
            step_scale=self._step_scales().astype(precision),
            l1=chosen.l1,
            l2=chosen.l2,
            is_weight=(~self.net.is_bias).astype(precision),
            batch_size=min(chosen.batch_size or self.rows_per_epoch, self.rows_per_epoch),
            order=ORDERS.index(chosen.order),
            repeats=chosen.repeats,
            seed=chosen.seed,
            reset_each_epoch="reset_each_epoch" in chosen.mistakes,
        )
        return rule if self.has_extras else rule._replace(schedule=None, clip=None, dropout=None)

    def _step_scales(self) -> Array:
        scales = Model.zeros(self.net)
        for k, layer in enumerate(self.layers):
            for name, array in scales.arrays(k).items():
                is_bias = layer.declared.arrays[name].role == "bias"
                array[:] = 0.0 if layer.frozen or (is_bias and layer.bias != "learned") else 1.0
                if is_bias and "bias_per_weight" in self.training.mistakes:
                    array *= scales.weights(k)[0].size
        return scales.parameters

    def drawn_parameters(self) -> Array:
        """The start that the seed gives."""
        chosen = self.training
        drawn = Model.drawn(self.net, chosen.init, chosen.seed, chosen.init_scale)
        return self.without_absent_biases(drawn.parameters)

    def without_absent_biases(self, parameters: Array) -> Array:
        model = Model(self.net, parameters.copy())
        for k, layer in enumerate(self.layers):
            if layer.bias == "off":
                model.biases(k)[:] = 0.0
        return model.parameters
