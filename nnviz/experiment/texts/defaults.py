"""The layers and the settings that a text starts with."""

from typing import Any

from nnviz.data.dataset import Dataset
from nnviz.experiment.settings import Layer


def text_layers(data: Dataset) -> tuple[Layer, ...]:
    is_long = len(data.train_rows) > data.task.most_an_epoch
    odds = Layer(neurons=data.task.outputs, activation="softmax")
    return Layer.of(kind="lstm", neurons=64 if is_long else 32), odds


def text_training(data: Dataset, *_: object) -> dict[str, Any]:
    """A short text needs more epochs to get enough updates, and a long one to be read through."""
    rows = len(data.train_rows)
    epochs = 10 * round(min(max(200_000 / rows, rows / 500, 60), 300) / 10)
    suited = {"epochs": epochs, "schedule": "cosine", "loss": "cross_entropy"}
    return suited | ({"patience": epochs // 3} if len(data.validation_rows) else {})
