"""The hidden layers and the settings that pictures and autoencoders start with."""

from typing import Any

from nnviz.data.dataset import Dataset
from nnviz.data.tasks import Task
from nnviz.experiment.settings import Layer

SMALLEST_SIDE = 6  # A smaller picture is read flat, like a table's row.
LAST_SIDE = 5  # Feature maps are halved until they are no larger than this.
UPDATES = 3000


def suits_convolution(data: Dataset) -> bool:
    return len(data.shape) == 3 and min(data.shape[:2]) >= SMALLEST_SIDE


def are_photos(task: Task) -> bool:
    """Would a pretrained network suit them? Not if they are tiny, or ink on a plain ground."""
    if not (task.is_pictures and task.gives == "classes"):
        return False
    is_given = not (task.frozen_part or task.generator)
    return is_given and task.style.ground is None and max(task.style.shape[:2]) >= 24


def convolutional_layers(data: Dataset) -> list[Layer]:
    """Pairs of conv and pool. Each sees more of the picture, and cares less where things are."""
    layers, side, filters = list[Layer](), min(data.shape[:2]), 8
    while side > LAST_SIDE:
        size, padding = (5, 0) if side >= 12 and len(layers) < 4 else (3, 1)
        side = (side + 2 * padding - size + 1) // 2
        filters = 32 if side <= LAST_SIDE else filters
        layers += [
            Layer.of(kind="conv", filters=filters, size=size, padding=padding),
            Layer.of(kind="pool", size=2),
        ]
        filters = min(2 * filters, 32)
    return [*layers[:-1], layers[-1].but(dropout=0.3)]


def autoencoder_layers(data: Dataset) -> list[Layer]:
    """With a code of two numbers, which can be drawn as a map."""
    inputs = len(data.input_names)
    wide = Layer(neurons=64 if inputs >= 32 else 16, activation="leaky_relu")
    return [wide, Layer(neurons=2 if inputs > 2 else 1, activation="linear"), wide]


def pretrained_layers(data: Dataset) -> list[Layer]:
    """The frozen network has done the hard part, so one small layer is enough."""
    return [Layer(neurons=min(max(32, 2 * data.task.outputs), 256), activation="tanh")]


def pretrained_training(data: Dataset) -> dict[str, Any]:
    """With more features than photos, it needs a penalty not to learn them by heart."""
    rows = len(data.train_rows)
    epochs, l2 = min(max(round(400 * 32 / rows), 15), 100), float(f"{min(3 / rows, 0.01):.1g}")
    return picture_training(data) | {"epochs": epochs, "learning_rate": 0.001, "l2": l2}


def picture_training(data: Dataset) -> dict[str, Any]:
    """The rate falls as training goes on, so that the last epoch is about the best."""
    rows, is_augmented = len(data.train_rows), data.task.draws_anew
    epochs = min(max(round(UPDATES * 32 / rows), 8), 150 if is_augmented else 100)
    usual = {"batch_size": 32, "epochs": epochs, "learning_rate": 0.005, "schedule": "cosine"}
    if not is_augmented:
        return usual
    # Small weights and small steps make smoother filters, which do better on new photos.
    l2 = float(f"{min(0.75 / rows, 0.002):.1g}")
    return usual | {"batch_size": 16, "learning_rate": 0.002, "l2": l2, "init_scale": 0.5}
