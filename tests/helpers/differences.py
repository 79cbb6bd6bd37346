"""Slopes by central differences, which share no code with backpropagation."""

import numpy as np

from nnviz.engine.model import Model
from nnviz.experiment import edits
from nnviz.experiment.answers import Answers
from nnviz.experiment.trainer import trained

ONE_STEP = {"optimizer": "sgd", "learning_rate": 1, "batch_size": None}


def central_differences(function, at, directions=None, nudge=1e-6):
    """The function's slope at a point along each direction, or else along each axis."""
    steps = nudge * np.asarray(np.eye(len(at)) if directions is None else directions)
    return np.array([(function(at + step) - function(at - step)) / (2 * nudge) for step in steps])


def training_error(run):
    """As a function of the parameters."""
    return lambda parameters: Answers(run.setup, Model(run.setup.net, parameters)).train_error


def numerical_gradient(run):
    return central_differences(training_error(run), run.state.parameters)


def backpropagated_gradient(run):
    """With a learning rate of 1 and one batch, SGD's step is the gradient."""
    stepped = trained(edits.with_training(run, **ONE_STEP), 1)
    return run.state.parameters - stepped.state.parameters
