"""A network and settings that learn a task well untouched."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from nnviz.data.dataset import Dataset
from nnviz.data.split import FEWEST_ROWS_TO_SPLIT
from nnviz.data.tasks import Task, TextTask
from nnviz.engine.layout import network_of
from nnviz.engine.losses import loss_number
from nnviz.experiment import task_defaults
from nnviz.experiment.settings import Layer, Training

ENOUGH_TO_TRACE = 100  # With fewer rows, tracing a shape closely could mean learning their noise.
UPDATES = 4000  # About as many as a default network needs.
LARGE = 1000, 2000  # So many parameters, and products for a row: nobody works that by hand.

Layers = tuple[Layer, ...]


class Defaults(NamedTuple):
    layers: Callable[[Dataset], Layers]
    training: Callable[[Dataset, Layers, str | None], dict[str, Any]]  # Given a chosen optimiser.
    seconds: float = 10  # So long the window takes to train it, if the machine keeps up.


def output_layer(task: Task) -> Layer:
    if isinstance(task, TextTask) and task.lines:
        return Layer(neurons=task.outputs, activation="softmax", reads="each")
    if task.gives in ("classes", "tokens"):
        return Layer(neurons=task.outputs, activation="softmax" if task.outputs > 1 else "sigmoid")
    return Layer.of(neurons=task.outputs, activation="linear")


def default_layers(data: Dataset) -> Layers:
    return DEFAULTS.get(data.task.kind, FOR_A_TABLE).layers(data)


def default_speed(task: Task, training: Training) -> float:
    """In epochs a second."""
    return max(training.epochs / DEFAULTS.get(task.kind, FOR_A_TABLE).seconds, 10)


def _table_layers(data: Dataset) -> Layers:
    task = data.task
    if task.is_autoencoder:
        return *task_defaults.autoencoder_layers(data), output_layer(task)
    if task.frozen_part:
        return *task_defaults.pretrained_layers(data), output_layer(task)
    if task_defaults.suits_convolution(data):
        return *task_defaults.convolutional_layers(data), output_layer(task)
    inputs, shape = len(task.features.names), data.curvature
    is_classifier, is_curved = task.gives == "classes", bool(shape and shape.is_curved)
    if len(task.inputs) >= ENOUGH_TO_TRACE:
        is_traced = not _noise_about_a_line(data)
    else:
        is_traced = is_curved and not is_classifier
    if inputs <= 3 and is_traced:
        activation = "leaky_relu" if is_classifier else "tanh"
        return *[Layer(neurons=16, activation=activation)] * 2, output_layer(task)
    # Small weights keep a tanh nearly straight, which is wrong for a border that is far from it.
    is_bent = is_classifier and is_curved and shape is not None and shape.line > 0.55
    neurons = min(max(16 if inputs < 32 else 32, task.outputs), 128)
    hidden = Layer(neurons=neurons, activation="leaky_relu" if is_bent else "tanh")
    return hidden, output_layer(task)


def _noise_about_a_line(data: Dataset) -> float:
    """The share of the targets that is noise, if a line explains the rest as well as a curve."""
    shape = data.curvature
    if shape is None or shape.is_curved or shape.line > 0.97:
        return 0.0
    # A line through 0s and 1s leaves this much even where a straight border parts them cleanly.
    floor = 0.42 if data.task.gives == "classes" else 0.1
    return max(shape.line - floor, 0.0)


def default_training(data: Dataset, layers: Layers, **chosen: Any) -> Training:
    """The `chosen` settings, and for the rest ones that suit them and the task."""
    task, defaults = data.task, DEFAULTS.get(data.task.kind, FOR_A_TABLE)
    suited = defaults.training(data, layers, chosen.get("optimizer"))
    can_give_odds = loss_number("cross_entropy", layers[-1].activation) is not None
    if task.gives == "classes" and can_give_odds:
        suited["loss"] = "cross_entropy"
    return Training.of(**suited | {"precision": default_precision(data, layers)} | chosen)


def default_precision(data: Dataset, layers: Layers) -> str:
    net = network_of(data.shape, layers)
    return "single" if net.parameter_count >= LARGE[0] and net.cost >= LARGE[1] else "double"


def _table_training(data: Dataset, layers: Layers, optimizer: str | None) -> dict[str, Any]:
    """Whoever chose a network or an optimiser expects plain arithmetic, with no added penalty."""
    if optimizer is not None or layers != _table_layers(data):
        return {}
    if data.task.frozen_part:
        return task_defaults.pretrained_training(data)
    is_table = not (data.task.is_autoencoder or task_defaults.suits_convolution(data))
    return _for_table(data, layers) if is_table else task_defaults.picture_training(data)


def _for_table(data: Dataset, layers: Layers) -> dict[str, Any]:
    """More rows get larger batches, fewer epochs, and less of a penalty against overfitting."""
    task, noise = data.task, _noise_about_a_line(data)
    rows, inputs = len(task.inputs), len(task.features.names)
    batch_size = 32 if rows < 5000 else 128
    epochs = min(max(UPDATES * batch_size / rows, 10), 500)
    is_traced = len(layers) > 2
    # Many inputs make noise easy to learn. With few, a heavy penalty only flattens curves.
    if is_traced:
        penalty = 0.05
    elif task.gives == "classes":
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
    if noise and task.gives == "classes":
        # A heavy penalty keeps the border straight, as logistic regression's is.
        spread = task.wanted[data.train_rows].std(axis=0).mean()
        penalty = min(3 * noise, 0.7) * spread / math.sqrt(len(data.train_rows))
        suited |= {"learning_rate": 0.003, "l2": max(float(f"{penalty:.1g}"), suited["l2"])}
    if len(data.validation_rows):  # Where there is a curve to find, it may come after a long wait.
        suited["patience"] = max(suited["epochs"] // (5 if noise else 2), 10)
    return suited


FOR_A_TABLE = Defaults(_table_layers, _table_training)
DEFAULTS = {
    "diffusion": Defaults(
        task_defaults.diffusion_layers, task_defaults.diffusion_training, seconds=5
    ),
    "sequence": Defaults(task_defaults.sequence_layers, task_defaults.sequence_training),
    "text": Defaults(task_defaults.text_layers, task_defaults.text_training),
}
