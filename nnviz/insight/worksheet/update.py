"""One update on one row, with every number that the engine works out on the way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from nnviz.data.split import PARTS, UNUSED
from nnviz.engine import optimizers
from nnviz.engine.activations import ACTIVATIONS, alone
from nnviz.engine.arrays import Array
from nnviz.engine.dropout import Dropout
from nnviz.engine.losses import LOSSES, add_penalties, total_loss
from nnviz.engine.model import Model, Trace
from nnviz.engine.network import apply_activation
from nnviz.engine.training import Rule
from nnviz.experiment import edits
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup

NUDGE = 1e-5  # How far a weight is moved each way for its numerical gradient.
MOST_IN_ORDER = 100  # A conv or pool layer of more neurons lists those that matter most first.
TIME_STEPS = 3  # So many of a recurrent layer's last steps are worked out, or with gates only one.


class StepKind(Enum):
    INPUTS = auto()
    SUMS = auto()
    ACTIVATIONS = auto()
    ERROR = auto()
    DELTAS = auto()
    GRADIENTS = auto()
    NEW_WEIGHTS = auto()
    NEW_ERROR = auto()


class WorksheetStep(NamedTuple):
    kind: StepKind
    k: int  # The layer. The inputs count as layer −1, and the error belongs to the last.
    back: int = 0  # In a recurrent layer: how many time steps before the last.


def time_steps(setup: Setup, k: int) -> range:
    """Those of layer k that are worked out, counted back from its last. Most layers have one."""
    kind = setup.layers[k].declared
    return range(min(TIME_STEPS, setup.net.shapes[k][0]) if kind.at_step and not kind.gates else 1)


def steps_of(setup: Setup) -> list[WorksheetStep]:
    layers = range(len(setup.layers))
    return [
        WorksheetStep(StepKind.INPUTS, -1),
        *(
            WorksheetStep(kind, k, back)
            for k in layers
            for back in reversed(time_steps(setup, k))
            for kind in (StepKind.SUMS, StepKind.ACTIVATIONS)
        ),
        WorksheetStep(StepKind.ERROR, layers[-1]),
        *(
            WorksheetStep(StepKind.DELTAS, k, back)
            for k in reversed(layers)
            for back in time_steps(setup, k)
        ),
        *(
            WorksheetStep(kind, k)
            for kind in (StepKind.GRADIENTS, StepKind.NEW_WEIGHTS)
            for k in reversed(layers)
            if setup.net.layers[k].parameter_count
        ),
        WorksheetStep(StepKind.NEW_ERROR, layers[-1]),
    ]


@dataclass(frozen=True, eq=False)
class Worksheet:
    """The update is plain SGD, whatever the run's own optimiser and batch size are."""

    run: Run
    row: int

    @cached_property
    def setup(self) -> Setup:
        return self.run.setup

    @cached_property
    def model(self) -> Model:
        return self.run.model

    @cached_property
    def rule(self) -> Rule:
        return self.setup.rule()

    @property
    def last(self) -> int:
        return len(self.setup.layers) - 1

    @property
    def x(self) -> Array:
        return self.setup.examples.x[self.row : self.row + 1]

    @property
    def t(self) -> Array:
        return self.setup.examples.t[self.row : self.row + 1]

    @property
    def rate(self) -> float:
        """The one in force, which a schedule may have changed."""
        return self.setup.training.rate_at(self.run.epoch)

    @cached_property
    def dropout(self) -> Dropout:
        """What the next epoch drops for this row. It holds for every number on the sheet."""
        return self.setup.dropout(self.run.epoch, np.array([self.row]))

    @cached_property
    def masks(self) -> list[Array]:
        """For each layer, what dropout multiplies each neuron's output by."""
        return [self.model.dropout_mask(k, self.dropout)[0] for k in range(self.last + 1)]

    def absence(self, k: int, j: int) -> str:
        """Why a neuron gives 0 whatever its sum is, if it does."""
        if j in self.setup.layers[k].silenced:
            return "silenced"
        return "" if self.masks[k][j] else "dropped"

    @cached_property
    def _passes(self) -> tuple[Trace, Model]:
        return self.model.backpropagate(self.setup.backpropagation, self.x, self.t, self.dropout)

    @property
    def trace(self) -> Trace:
        return self._passes[0]

    @cached_property
    def _handed_back(self) -> Callable[[int], Array]:
        return cache(partial(self.model.handed_back, trace=self.trace))

    @cached_property
    def steps(self) -> Callable[[int], dict[str, Array]]:
        """For a recurrent layer, what it held at each step in time."""
        return cache(partial(self.model.steps, trace=self.trace))

    def z(self, k: int) -> Array:
        return self.trace.z[k].ravel()

    def a(self, k: int) -> Array:
        """Layer k's outputs, or for −1 the inputs."""
        return (self.x if k < 0 else self.trace.a[k]).ravel()

    @np.errstate(all="ignore")
    def f(self, k: int) -> Array:
        """f(z): layer k's outputs, before any dropout."""
        layer = self.setup.layers[k]
        return np.asarray(layer.function.value(self.z(k))) if layer.dropout else self.a(k)

    def delta(self, k: int) -> Array:
        return self.trace.delta[k].ravel()

    @property
    def gradient(self) -> Model:
        """Of the error alone: any penalties join in at the update."""
        return self._passes[1]

    def has_biases(self, k: int) -> bool:
        return self.model.has_parameters(k) and self.setup.layers[k].bias != "off"

    def is_reordered(self, k: int) -> bool:
        """The corner of a large picture is mostly blank, so its pages do not start there."""
        return self.model.kind(k).input_axes == 3 and len(self.a(k)) > MOST_IN_ORDER

    @np.errstate(all="ignore")
    def order(self, k: int) -> Sequence[int]:
        """Layer k's neurons, as its pages list them."""
        if not self.is_reordered(k):
            return range(len(self.a(k)))
        return list(np.argsort(-np.abs(self.delta(k) * self.a(k)), kind="stable").tolist())

    def is_fused(self, k: int) -> bool:
        """Does the loss give this layer's deltas itself, with no slope of the activation?"""
        return k == self.last and bool(LOSSES[self.setup.backpropagation.loss].made_for)

    @np.errstate(all="ignore")
    def blame(self, k: int) -> Array:
        """The error's slope by each of layer k's outputs."""
        if k == self.last:
            return LOSSES[self.setup.backpropagation.loss].slope(self.a(k), self.t[0])
        return self._handed_back(k + 1).ravel()

    @np.errstate(all="ignore")
    def slope_point(self, k: int) -> tuple[Array, Array]:
        """The z and f(z) at which backpropagation takes layer k's slopes, rightly or not."""
        how = self.setup.backpropagation
        if how.slope_at_output:
            return self.a(k), ACTIVATIONS[how.slopes[k]].value(self.a(k))
        return self.z(k), self.f(k)

    @np.errstate(all="ignore")
    def slopes(self, k: int) -> Array:
        used = ACTIVATIONS[self.setup.backpropagation.slopes[k]]
        return np.asarray(used.slope(*self.slope_point(k)))

    @cached_property
    @np.errstate(all="ignore")
    def gradient_length(self) -> float:
        gradient = self.gradient.parameters
        return optimizers.length_of(self.rule.step_scale, gradient, np.empty_like(gradient))

    @property
    def clipping(self) -> float:
        """What clipping multiplies the gradient by."""
        clip = self.setup.training.clip
        return clip / self.gradient_length if clip and self.gradient_length > clip else 1.0

    @cached_property
    @np.errstate(all="ignore")
    def updated(self) -> Model:
        rule, w, g = self.rule, self.model.parameters.copy(), self.gradient.parameters.copy()
        g = optimizers.clipped(rule.clip, rule.step_scale, g, np.empty_like(g))
        add_penalties(rule.l1, rule.l2, rule.is_weight, w, g, g)
        m, v = np.zeros((2, len(w)))
        optimizers.descend(optimizers.SGD, rule.tuning, self.rate, rule.step_scale, g, m, v, w)
        return replace(self.model, parameters=w)

    @cached_property
    def new_outputs(self) -> Array:
        return self.updated.trace(self.x, self.dropout).a[-1].ravel()

    @cached_property
    def error(self) -> float:
        return self._error_of(self.model)

    @cached_property
    def new_error(self) -> float:
        return self._error_of(self.updated)

    @np.errstate(all="ignore")
    def _error_of(self, model: Model) -> float:
        trace = model.trace(self.x, self.dropout)
        return total_loss(self.setup.backpropagation.loss, trace.z[-1], trace.a[-1], self.t)

    def nudged_error(self, place: int, nudge: float) -> float:
        parameters = self.model.parameters.copy()
        parameters[place] += nudge
        return self._error_of(replace(self.model, parameters=parameters))

    @np.errstate(all="ignore")
    def curve(self, k: int, j: int, sums: Array) -> Array:
        """What one neuron would give for other sums, while its neighbours keep theirs."""
        z = np.tile(self.z(k), (len(sums), 1))
        z[:, j] = sums
        a = np.empty_like(z)
        apply_activation(self.model.net.layers[k], z, a)
        return a[:, j]

    @np.errstate(all="ignore")
    def tangent(self, k: int, j: int) -> float:
        """The true slope of that curve."""
        return float(alone(self.model.net.layers[k].activation).slope(self.z(k), self.f(k))[j])

    def applied(self) -> Run:
        """The run with the new weights. Its epoch and its optimiser's memory stay."""
        new = self.updated.parameters
        places = np.flatnonzero(new != self.model.parameters)
        return edits.with_parameters(self.run, places, new[places]) if len(places) else self.run

    def caveats(self) -> list[str]:
        """How the run's own training differs from this update."""
        chosen, notes = self.setup.training, []
        others: list[str] = [] if chosen.optimizer == "sgd" else [chosen.optimizer]
        if self.rule.batch_size > 1:
            others.append(f"batches of {self.rule.batch_size:,} rows")
        if others:
            notes.append(f"This is plain SGD on one row; the run uses {' on '.join(others)}.")
        if self.setup.has_dropout:
            notes.append("Dropout is on, as it will be for this row in the next epoch.")
        if self.setup.data.parts[self.row] == UNUSED:
            notes.append("This row lies across two parts of the text, so neither uses it.")
        elif self.setup.data.held_out[self.row]:
            part = PARTS[self.setup.data.parts[self.row]]
            notes.append(f"This is a {part} row, which training never learns from.")
        if self.rule.reset_each_epoch:
            notes.append("Mistake: the next epoch starts again from the initial weights.")
        return notes
