"""The layers and the settings that pictures, sequences, texts and diffusion start with."""

from math import ceil
from typing import Any

from nnviz.data.dataset import Dataset
from nnviz.data.sequences.ridge import best_fit
from nnviz.data.tasks import Task
from nnviz.data.texts.task import LONG_TEXT, TextTask
from nnviz.experiment.settings import Layer
from nnviz.experiment.skips import block

# Pictures and autoencoders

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


# Sequences

LONG_SEQUENCE, VERY_LONG_SEQUENCE = 1000, 10_000  # In rows.
# A window's values move together, which makes the error a long, narrow valley. With long memories
# Adam follows it to the end, and does not rattle about at the bottom.
STEADY_ADAM = {"learning_rate": 0.02, "beta1": 0.99, "beta2": 0.99999}
# A forecast feeds on its own answers, so the neuron must come fully to rest. A large ε makes the
# steps shrink with the gradient.
SETTLING_ADAM = STEADY_ADAM | {"learning_rate": 0.1, "beta1": 0.95, "epsilon": 0.01}


def sequence_layers(data: Dataset) -> tuple[Layer, ...]:
    """One linear neuron, because `ridge.py` can tell where that ends up under each penalty.

    With more layers the same penalty would mean something else.
    """
    # A bias is not penalised, and would carry the average step on for ever.
    bias = "off" if data.task.scaling == "size" else "learned"
    return (Layer.of(neurons=1, activation="linear", bias=bias),)


def sequence_training(
    data: Dataset, layers: tuple[Layer, ...], optimizer: str | None
) -> dict[str, Any]:
    """Whoever chose a network or an optimiser expects plain arithmetic, with no added penalty."""
    if optimizer is None and layers == sequence_layers(data):
        return SETTLING_ADAM | {
            "l2": _best_penalty(data),
            "batch_size": None,
            "epochs": 2000 if len(data.train_rows) <= VERY_LONG_SEQUENCE else 500,
        }
    if optimizer is None and any(layer.is_recurrent for layer in layers):
        return _recurrent_training(data)
    if len(data.x) > LONG_SEQUENCE:
        return {}
    suited: dict[str, Any] = {"batch_size": None, "epochs": 5000}
    is_linear = all(layer.is_linear for layer in layers)
    return suited | STEADY_ADAM if is_linear and optimizer in (None, "adam") else suited


def _recurrent_training(data: Dataset) -> dict[str, Any]:
    """With no penalty it learns a short sequence's noise by heart. A neuron's own stifles it."""
    penalty = {"l2": float(f"{_best_penalty(data) / 3:.1g}")}
    return penalty | ({"epochs": 50} if len(data.x) > LONG_SEQUENCE else {"batch_size": None})


def _best_penalty(data: Dataset) -> float:
    """For one linear neuron."""
    return best_fit(data.x[data.train_rows], data.targets(0)[data.train_rows, 0]).l2


# Texts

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


# Diffusion

MOST_EPOCHS = 2400  # A few rows are learned by heart well before this.


def diffusion_layers(data: Dataset) -> tuple[Layer, ...]:
    outputs = data.task.outputs
    if data.task.is_pictures:
        hidden = Layer(neurons=256, activation="leaky_relu")
        return hidden, hidden, Layer(neurons=outputs, activation="sigmoid")
    hidden = Layer(neurons=64 if outputs <= 16 else 128, activation="leaky_relu")
    return hidden, hidden, hidden, Layer(neurons=outputs, activation="linear")


def diffusion_training(data: Dataset, layers: tuple[Layer, ...], _: str | None) -> dict[str, Any]:
    """The targets are noisy, so the weights settle only if the rate falls."""
    task = data.task
    largest, updates, rate = (64, 2500, 0.002) if task.is_pictures else (128, 18_000, 0.007)
    rows = min(len(data.train_rows), task.most_an_epoch)
    batches = ceil(rows / largest)
    batch_size = ceil(rows / batches)  # A last batch of a few rows would jolt the weights.
    epochs = min(updates // batches, MOST_EPOCHS // (3 if task.is_pictures else 1))
    suited = {"batch_size": batch_size, "learning_rate": rate, "schedule": "cosine"}
    if not task.is_pictures:
        suited |= {"init_scale": 0.5, "beta2": 0.99}
    elif layers[-1].activation == "sigmoid":
        suited |= {"loss": "cross_entropy", "init_scale": 0.3}
    return suited | {"epochs": int(float(f"{epochs:.2g}"))}
