"""What the user can set, declared once for the file, the editors and the command line."""

from collections.abc import Callable
from functools import cache
from typing import Any, Literal, Self

from pydantic import BeforeValidator, Field, model_serializer, model_validator

from nnviz.engine import activations, initial, kinds, losses, optimizers, schedules, training
from nnviz.engine.arrays import PRECISIONS
from nnviz.engine.kinds.dense_by_step import DENSE_BY_STEP
from nnviz.engine.layer import LayerKind
from nnviz.problems import LIMITS, InputError, check_limit
from nnviz.schema import OneOf, Schema, Several, setting

MISTAKES = {
    "slope_at_output": (
        "Slope at the output",
        "Backpropagation takes f′(a) where it needs f′(z), so it follows the wrong slope.",
    ),
    "bias_per_weight": (
        "Bias step for each weight",
        "The bias is updated inside the loop over weights, so it moves many times too far.",
    ),
    "reset_each_epoch": (
        "Reset every epoch",
        "Every epoch starts again from the initial weights, so nothing adds up.",
    ),
}


LOSS_NAMES = [loss.name for loss in losses.LOSSES]
MOST_EPOCHS = 10**15  # Epoch numbers are recorded as floats, which count exactly this far.
LONGEST_HORIZON = 500
LARGEST_PATCH = 64


class Layer(Schema):
    """It declares the keys of every kind of layer, and holds only those of its own kind."""

    kind: str = setting("dense", "Kind", "What the layer does with its inputs.")
    neurons: int = setting(8, "Neurons", "More neurons can learn more intricate shapes.", ge=1)
    filters: int = setting(8, "Filters", "Each filter learns to find one pattern.", ge=1)
    size: int = setting(
        3, "Size", "The height and width of each patch, in pixels.", ge=1, le=LARGEST_PATCH
    )
    stride: int = setting(
        1, "Stride", "How many pixels the kernel moves at each step.", ge=1, le=LARGEST_PATCH
    )
    padding: int = setting(
        0, "Padding", "How many zeros are put on each side of the picture.", ge=0, le=LARGEST_PATCH
    )
    mode: OneOf[str, kinds.pool.MODES] = setting(
        "max", "Mode", "Whether a patch gives its largest value or its mean."
    )
    reads: Literal["all", "last", "each"] = setting(
        "all", "Reads", "Of a row of steps: all at once, only the last, or each step alone."
    )
    positions: bool = setting(
        True, "Positions", "Adds a learned row for each position, so that order can matter."
    )
    heads: int = setting(
        1, "Heads", "Each head has a share of the channels, and looks for its own thing.", ge=1
    )
    causal: bool = setting(True, "Mask", "A step can look only at itself and at earlier steps.")
    activation: OneOf[str, activations.NUMBER] = setting(
        "tanh", "Activation", "The function that turns each neuron's sum into its output."
    )
    bias: Literal["learned", "fixed", "off"] = setting(
        "learned", "Biases", "A bias shifts a neuron's sum; it can be learned, held or left out."
    )
    frozen: bool = setting(False, "Frozen", "A frozen layer keeps its weights as they are.")
    dropout: float = setting(
        0.0,
        "Dropout",
        "The share of its neurons left out at random in training, so that none is relied on.",
        ge=0,
        lt=1,
    )
    silenced: Several[int] = ()  # Neurons whose output is held at 0, counted from 0.
    silenced_heads: Several[int] = ()  # The same for heads.
    skip: int = setting(
        0,
        "Skip",
        "Adds to its output the input of the layer so many back, where 1 is this layer.",
        ge=0,
    )

    def has(self, key: str) -> bool:
        """Is this a setting of its kind of layer?"""
        return key not in _foreign_keys(self.kind)

    @property
    def function(self) -> activations.Activation:
        """Its activation's row in the table."""
        return activations.activation(self.activation)

    @property
    def declared(self) -> LayerKind:
        """What its kind declares."""
        return kinds.layer_kind(self.kind) if self.reads == "all" else DENSE_BY_STEP

    @property
    def width_key(self) -> str | None:
        """The setting that gives its number of channels. With none, it keeps its input's."""
        return next(filter(self.has, ("neurons", "filters")), None)

    @property
    def is_dense(self) -> bool:
        """Is it the ordinary layer, in which every neuron weighs every input?"""
        return self.declared is kinds.dense.DENSE

    @property
    def is_recurrent(self) -> bool:
        return self.declared.at_step is not None

    @property
    def is_linear(self) -> bool:
        """Does it add no bend?"""
        is_mean = self.has("mode") and self.mode == "mean"
        return (is_mean or self.declared.is_linear) and self.activation == "linear"

    def but_where_it_has(self, /, **changes: Any) -> Self:
        """For changing many layers at once: a setting that its kind lacks is passed over."""
        return self.but(**{key: value for key, value in changes.items() if self.has(key)})

    def unhindered(self) -> Self:
        """With nothing frozen, silenced or left out."""
        heard: dict[str, Any] = {"silenced": (), "silenced_heads": ()}
        return self.but_where_it_has(bias="learned", frozen=False, dropout=0.0, **heard)

    def fields(self) -> dict[str, Any]:
        return {key: value for key, value in super().fields().items() if self.has(key)}

    @model_serializer(mode="wrap")
    def _without_foreign_keys(self, dump: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        unsaid = [("skip", 0), ("reads", "all")]  # Most layers would only be cluttered by these.
        return dict(item for item in dump(self).items() if self.has(item[0]) and item not in unsaid)

    @model_validator(mode="before")
    @classmethod
    def _suit_its_kind(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given  # The check of each field names the fault.
        kind = kinds.layer_kind(given.get("kind", "dense"))
        if foreign := sorted(_foreign_keys(kind.name) & given.keys()):
            article = "An" if kind.at_step or kind.name[0] in "aeiou" else "A"
            raise InputError(f"{article} {kind.name} layer has no {foreign[0]!r}.")
        no_activation = {} if "activation" in kind.keys else {"activation": "linear"}
        return {**no_activation, **kind.defaults, **given}

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_limit(self.neurons, "neurons in a layer")
        check_limit(self.filters, "filters in a layer")
        for neuron in self.silenced:
            if not 0 <= neuron < self.neurons:
                raise InputError(f"There is no neuron {neuron} to silence.")
        for head in self.silenced_heads:
            if not 0 <= head < self.heads:
                raise InputError(f"There is no head {head} to silence.")
        return self


@cache
def _foreign_keys(kind: str) -> frozenset[str]:
    return frozenset(Layer.model_fields) - {"kind", "dropout", "skip", *kinds.layer_kind(kind).keys}


def _counted(layers: Any) -> Any:
    if isinstance(layers, list):
        check_limit(len(layers), "layers")
    return layers


COUNTED_FIRST = BeforeValidator(_counted)  # For a file's list of layers, before any is made.


class Training(Schema):
    learning_rate: float = setting(
        0.01,
        "Learning rate",
        "The size of each step: too small crawls, too large overshoots.",
        ge=0,
    )
    optimizer: OneOf[str, optimizers.NUMBER] = setting(
        "adam", "Optimiser", "The rule that turns each gradient into a step."
    )
    batch_size: int | None = setting(
        32,
        "Batch size",
        "Rows averaged for each step: fewer is noisier, but steps more often.",
        ge=1,
        le=LIMITS["table cells"],
    )
    loss: OneOf[str, LOSS_NAMES] = setting("squared", "Loss", "How wrong answers are scored.")
    epochs: int = setting(
        500, "Stop at epoch", "Training stops here, and Play then goes on.", ge=0, le=MOST_EPOCHS
    )
    target_error: float | None = setting(
        None, "Stop at error", "Training stops when the training error falls this low.", ge=0
    )
    patience: int | None = setting(
        None,
        "Patience",
        "After this many epochs with no better validation error, it goes back to its best epoch.",
        ge=1,
        le=MOST_EPOCHS,
    )
    schedule: OneOf[str, schedules.SCHEDULES] = setting(
        "constant", "Schedule", "Lowers the rate to a hundredth, so that the weights can settle."
    )
    schedule_length: int | None = setting(
        None,
        "Schedule ends",
        "The epoch by which the rate has fallen. If this is empty, it is where training stops.",
        ge=0,
        le=MOST_EPOCHS,
    )
    warmup: int = setting(
        0, "Warm-up", "The rate rises to its full size over so many epochs.", ge=0, le=MOST_EPOCHS
    )
    clip: float | None = setting(
        None, "Clip gradient", "A longer gradient is shortened to this length.", gt=0
    )
    order: OneOf[str, training.ORDERS] = setting(
        "shuffled", "Row order", "The order in which rows are learned."
    )
    repeats: int = setting(
        1, "Repeats", "Epochs spent on one row before moving to the next.", ge=1, le=MOST_EPOCHS
    )
    init: OneOf[str, initial.INITS] = setting(
        "auto", "Start weights", "Neurons that start alike stay alike, so random is best."
    )
    init_scale: float = setting(
        1.0,
        "Start scale",
        "Multiplies the start weights: too small and signals fade, too large and they explode.",
        ge=0,
        le=1_000_000,
    )
    seed: int = setting(
        0, "Seed", "Fixes every random choice, so that a run can be repeated.", ge=0, lt=2**32
    )
    l1: float = setting(0.0, "L1 penalty", "Pushes weights that do little to zero.", ge=0)
    l2: float = setting(0.0, "L2 penalty", "Keeps weights small, for a smoother fit.", ge=0)
    momentum: float = setting(
        0.9, "Momentum", "How much of the last step carries over into the next.", ge=0, lt=1
    )
    decay: float = setting(
        0.9, "Decay", "How long RMSprop remembers the gradient's size.", ge=0, lt=1
    )
    beta1: float = setting(0.9, "β₁", "How long Adam remembers the gradient.", ge=0, lt=1)
    beta2: float = setting(0.999, "β₂", "How long Adam remembers the gradient's size.", ge=0, lt=1)
    epsilon: float = setting(1e-8, "ε", "Keeps the step finite where the gradient is zero.", gt=0)
    precision: OneOf[str, PRECISIONS] = setting(
        "double",
        "Precision",
        "Single is quicker: it trains with 7 digits, not 16, and plots a sample's errors.",
    )
    perceptron: bool = setting(
        False,
        "Perceptron rule",
        "Counts the slope of threshold and signum as 1, so that a step neuron can learn.",
    )
    mistakes: Several[OneOf[str, MISTAKES]] = setting(
        (), "Mistakes", "Bugs that beginners write, to be shown on purpose."
    )
    # A run saved by version 1 let rounding errors decide a step's ties, and must replay as it went.
    raw_sums: bool = False

    @property
    def rate_schedule(self) -> schedules.Schedule:
        """In the engine's terms."""
        length = self.epochs if self.schedule_length is None else self.schedule_length
        return schedules.Schedule(schedules.SCHEDULES.index(self.schedule), self.warmup, length)

    @property
    def rate_varies(self) -> bool:
        return self.schedule != "constant" or self.warmup > 0

    def rate_at(self, epoch: int) -> float:
        """The rate in force for the epoch that follows this one."""
        return self.learning_rate * schedules.share_at(self.rate_schedule, epoch)

    def with_schedule_held(self) -> Self:
        """With a schedule that stays as it is when `epochs` changes."""
        if self.schedule == "constant" or self.schedule_length is not None:
            return self
        return self.but(schedule_length=self.epochs)


class About(Schema):
    """What is saved with an experiment, but has no effect on what it learns."""

    title: str = ""
    notes: str = ""
    # In epochs a second.
    speed: float | Literal["max"] = Field(default=60.0, union_mode="left_to_right")
    horizon: int = setting(
        5, "Horizon", "How many values of a sequence to forecast.", ge=1, le=LONGEST_HORIZON
    )
    keep_ignored: bool = False  # Is the whole table saved, and not only what is learned from?

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.speed != "max" and self.speed < 1:
            raise InputError("The speed should be at least 1 epoch a second, or 'max'.")
        return self
