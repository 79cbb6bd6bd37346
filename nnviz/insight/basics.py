"""The networks that a course begins with, which are small enough to show whole."""

from dataclasses import replace

import numpy as np

from nnviz.engine import training
from nnviz.engine.arrays import Array
from nnviz.engine.model import Model
from nnviz.experiment import edits
from nnviz.experiment.answers import Answers
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup

MOST_ROWS = 200  # For the views that draw every row, or measure them all many times.
MOST_SCORES = 5


def _is_one_layer(setup: Setup) -> bool:
    return len(setup.layers) == 1 and setup.layers[0].is_dense and not setup.layers[0].skip


def is_one_neuron(setup: Setup, inputs: int) -> bool:
    return setup.sizes == (inputs, 1) and _is_one_layer(setup)


def has_bias(setup: Setup) -> bool:
    return setup.layers[0].bias != "off"


def is_line(setup: Setup) -> bool:
    """Is it y = wx + b, with the mean of the squared misses as its loss?"""
    is_straight = is_one_neuron(setup, 1) and setup.layers[0].activation == "linear"
    return is_straight and setup.training.loss == "squared" and len(setup.data.x) <= MOST_ROWS


def is_one_weight(setup: Setup) -> bool:
    return is_one_neuron(setup, 1) and not has_bias(setup) and len(setup.data.x) <= MOST_ROWS


def is_chain(setup: Setup) -> bool:
    """Cross-entropy is left out, since the engine takes its slope and the sigmoid's as one."""
    return is_one_neuron(setup, 1) and has_bias(setup) and setup.training.loss != "cross_entropy"


def is_bare_softmax(setup: Setup) -> bool:
    """Is it one layer that gives each of a few classes a score?"""
    is_softmax = setup.layers[0].activation == "softmax" and setup.training.loss == "cross_entropy"
    is_few = 1 < setup.sizes[-1] <= MOST_SCORES
    return is_softmax and is_few and has_bias(setup) and _is_one_layer(setup)


def is_plain_descent(setup: Setup) -> bool:
    """Is each epoch one step of the rate times the gradient, and nothing more?"""
    chosen = setup.training
    is_whole = setup.rule().batch_size >= len(setup.data.train_rows)
    extras = chosen.l1, chosen.l2, chosen.clip, chosen.mistakes, setup.layers[0].frozen
    return chosen.optimizer == "sgd" and is_whole and not any(extras)


def derivative(run: Run) -> float:
    """The slope of the training error by the network's first weight."""
    setup, rows = run.setup, run.setup.data.train_rows
    x, t = setup.examples.x[rows], setup.examples.t[rows]
    return float(run.model.backpropagate(setup.backpropagation, x, t)[1].parameters[0])


def errors_along(run: Run, weights: Array) -> Array:
    """The training error with each of these as the first weight."""
    models = (replace(run.model, parameters=np.r_[w, run.state.parameters[1:]]) for w in weights)
    return np.array([Answers(run.setup, model).train_error for model in models])


def with_weight(run: Run, weight: float) -> Run:
    return edits.with_parameters(run, np.array([0]), np.array([weight]))


def with_line(run: Run, pivot: float, x: float, y: float) -> Run:
    """The line is turned about its point above `pivot`, until it goes through (x, y)."""
    height = run.model.outputs(np.array([[pivot]]))[0, 0]
    weight = (y - height) / (x - pivot)
    return edits.with_parameters(run, np.arange(2), np.array([weight, height - weight * pivot]))


def with_score(run: Run, row: int, neuron: int, score: float) -> Run:
    """The neuron's bias is moved until its sum for this row is the score."""
    sums, _ = run.model.last_layer(run.setup.examples.x[row : row + 1])
    place = np.array([run.model.place(0, neuron, None)])
    return edits.with_parameters(run, place, run.state.parameters[place] - sums[0, neuron] + score)


def is_perceptron(setup: Setup) -> bool:
    """Is it one neuron that parts two classes with one straight line on a plane?"""
    is_straight = not setup.layers[0].function.is_humped
    return is_one_neuron(setup, 2) and setup.task.gives == "classes" and is_straight


def next_row(run: Run) -> int | None:
    """The row that the next epoch learns, if each epoch learns just one."""
    setup, queue = run.setup, np.zeros(1, np.int64)
    if setup.training.order != "one_at_a_time":
        return None
    training.shuffle(setup.rule(), setup.data.train_rows, run.epoch, queue)
    return int(queue[0])


@np.errstate(all="ignore")
def after_learning(run: Run, row: int) -> Model:
    """The network after the engine's own update on one row, with the run's optimiser."""
    setup, rule = run.setup, run.setup.rule()
    start = run.initial if rule.reset_each_epoch else run.state.parameters
    work = training.workspace_for(setup.net, rule, 1, start, np.empty(0, np.int64))
    work.memory[:] = run.state.memory
    training.update(setup.net, rule, setup.examples, work, run.epoch, np.array([row]))
    return Model(setup.net, work.parameters)
