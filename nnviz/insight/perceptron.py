"""One neuron on two inputs, and what the next row will do to it."""

import numpy as np

from nnviz.engine import training
from nnviz.engine.model import Model
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup


def is_perceptron(setup: Setup) -> bool:
    """Is it one neuron that parts two classes with one straight line on a plane?"""
    first = setup.layers[0]
    is_one_neuron = setup.sizes == (2, 1) and first.is_dense
    is_classifier = setup.task.gives == "classes"
    return is_one_neuron and is_classifier and not first.function.is_humped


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
