"""A network and settings that learn a task well untouched."""

import math
from typing import Any

import numpy as np

from nnviz.data.dataset import Dataset
from nnviz.data.scaling import fit_scale
from nnviz.data.split import FEWEST_ROWS_TO_SPLIT
from nnviz.data.tasks import ClassificationTask, RegressionTask, SequenceTask, Task
from nnviz.engine.losses import loss_number
from nnviz.experiment.settings import Layer, Training

LONG_SEQUENCE = 1000
ENOUGH_TO_TRACE = 100  # With fewer rows, tracing a shape closely could mean learning their noise.
UPDATES = 4000  # About as many as a default network needs.


def output_layer(task: Task) -> Layer:
    if isinstance(task, ClassificationTask):
        return Layer(neurons=task.outputs, activation="softmax" if task.outputs > 1 else "sigmoid")
    return Layer.of(neurons=task.outputs, activation="linear")


def default_layers(data: Dataset) -> tuple[Layer, ...]:
    task = data.task
    if isinstance(task, SequenceTask):
        return Layer(neurons=8, activation="linear"), output_layer(task)
    inputs = len(task.features.names)
    if inputs <= 3 and (len(task.inputs) >= ENOUGH_TO_TRACE or _is_curved(data)):
        activation = "leaky_relu" if isinstance(task, ClassificationTask) else "tanh"
        return *[Layer(neurons=16, activation=activation)] * 2, output_layer(task)
    neurons = min(max(16 if inputs < 32 else 32, task.outputs), 128)
    return Layer(neurons=neurons), output_layer(task)


def _is_curved(data: Dataset) -> bool:
    """Does a training row's nearest neighbour tell more about it than a straight line does?"""
    task, rows = data.task, data.train_rows
    if not isinstance(task, RegressionTask) or len(task.inputs) < FEWEST_ROWS_TO_SPLIT:
        return False
    x, t = (fit_scale(v, "standard").apply(v) for v in (data.x[rows], task.targets[rows]))
    x = np.column_stack([x, np.ones(len(x))])
    distances = np.linalg.norm(x[:, None] - x, axis=2)
    distances[distances == 0] = np.inf  # A row is no neighbour of itself, or of its copy.
    neighbours, line = t[distances.argmin(axis=1)], x @ np.linalg.lstsq(x, t)[0]
    return bool(np.linalg.norm(neighbours - t) < np.linalg.norm(line - t))


def default_training(data: Dataset, layers: tuple[Layer, ...], **chosen: Any) -> Training:
    """The `chosen` settings, and for the rest ones that suit them and the task."""
    task, suited = data.task, dict[str, Any]()
    is_short_sequence = isinstance(task, SequenceTask) and len(task.inputs) <= LONG_SEQUENCE
    if is_short_sequence:
        suited |= {"batch_size": None, "epochs": 5000}
    elif "optimizer" not in chosen and layers == default_layers(data):
        # Whoever chose a network or an optimiser expects plain arithmetic, with no added penalty.
        suited |= _for_size(task, layers)
        if len(data.validation_rows):
            suited["patience"] = max(suited["epochs"] // 5, 10)
    is_linear = all(layer.activation == "linear" for layer in layers)
    if is_short_sequence and is_linear and chosen.get("optimizer", "adam") == "adam":
        # A window's values move together, which makes the error a long, narrow valley. With long
        # memories Adam follows it to the end, and does not rattle about at the bottom.
        suited |= {"learning_rate": 0.02, "beta1": 0.99, "beta2": 0.99999}
    can_give_odds = loss_number("cross_entropy", layers[-1].activation) is not None
    if isinstance(task, ClassificationTask) and can_give_odds:
        suited["loss"] = "cross_entropy"
    return Training.of(**suited | chosen)


def _for_size(task: Task, layers: tuple[Layer, ...]) -> dict[str, Any]:
    """More rows get larger batches, fewer epochs, and less of a penalty against overfitting."""
    rows, inputs = len(task.inputs), len(task.features.names)
    batch_size = 32 if rows < 5000 else 128
    epochs = min(max(UPDATES * batch_size / rows, 10), 500)
    is_traced = len(layers) > 2
    # Many inputs make noise easy to learn. With few, a heavy penalty only flattens curves.
    if is_traced:
        penalty = 0.05
    elif isinstance(task, ClassificationTask):
        penalty = min(inputs / 6, 1)
    else:
        penalty = min(inputs**2 / 10, 10)
    suited: dict[str, Any] = {
        "batch_size": batch_size,
        "epochs": 10 * math.ceil(epochs / 10),
        "learning_rate": 0.01 if inputs < 32 and rows < 5000 else 0.003,
        "l2": float(f"{penalty / rows:.1g}") if rows >= FEWEST_ROWS_TO_SPLIT else 0.0,
    }
    if is_traced and rows < ENOUGH_TO_TRACE:
        suited |= {"batch_size": None, "epochs": 1000}  # Small batches would keep shaking the fit.
    return suited
