"""The layers and the settings that a text starts with, and the transformer that it may be given."""

from typing import Any

from nnviz.data.dataset import Dataset
from nnviz.data.texts.task import LONG_TEXT, TextTask
from nnviz.experiment.settings import Layer
from nnviz.experiment.skips import block

SHORT_TEXT = 5000  # Characters.


def text_layers(data: Dataset) -> tuple[Layer, ...]:
    """At this size an LSTM is the better writer, but a transformer is better at looking up."""
    task = data.task.as_a(TextTask)
    if task.questions:
        return transformer_layers(data)
    if len(task.text) < LONG_TEXT:
        return Layer.of(kind="lstm", neurons=32 if len(task.text) < SHORT_TEXT else 64), _odds(task)
    embed = Layer.of(kind="embed", neurons=32, positions=False)
    return embed, Layer.of(kind="norm"), Layer.of(kind="lstm", neurons=128), _odds(task)


def transformer_layers(data: Dataset) -> tuple[Layer, ...]:
    task = data.task.as_a(TextTask)
    width = 32 if task.questions or len(task.text) < LONG_TEXT else 64
    embed, blocks = Layer.of(kind="embed", neurons=width), 2 * block(width, heads=4)
    return embed, *blocks, Layer.of(kind="norm"), _odds(task)


def _odds(task: TextTask) -> Layer:
    return Layer.of(neurons=task.outputs, activation="softmax", reads="each")


def text_training(data: Dataset, layers: tuple[Layer, ...], *_: object) -> dict[str, Any]:
    """A short text needs more epochs to get enough updates."""
    task, rows = data.task.as_a(TextTask), len(data.train_rows)
    suited: dict[str, Any] = {"schedule": "cosine", "loss": "cross_entropy"}
    if layers[-1].reads != "each":  # A window teaches one character, so a long text needs more too.
        epochs = 10 * round(min(max(200_000 / rows, rows / 500, 60), 300) / 10)
    else:
        has_attention = any(layer.has("heads") for layer in layers)
        is_very_long = len(task.text) >= 10 * LONG_TEXT  # Then time is the limit.
        fewest = 60 if task.questions else 25 if not is_very_long else 20 if has_attention else 16
        epochs = min(max((120_000 if task.lines else 10_000) // rows, fewest), 300)
        suited |= {"batch_size": 32 if task.lines else 16, "clip": 1.0, "beta2": 0.99}
        if task.questions:  # A rule needs smaller weights than a table of all the answers does.
            suited["l2"] = 0.0002
        if has_attention:
            suited |= {"learning_rate": 0.006, "warmup": 1}
        elif len(task.text) >= LONG_TEXT:
            suited["learning_rate"] = 0.015
    # The answers to questions often come all at once, after a long wait.
    can_wait = len(data.validation_rows) and not task.questions
    return suited | {"epochs": epochs, "patience": epochs // 3 if can_wait else None}
