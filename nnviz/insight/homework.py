"""Many different exercises on one small network, each with round numbers to start from.

An exercise is the worksheet of a run that holds the printed numbers and nothing else: one row,
already scaled, and plain SGD. So the paper, the key and the student's file cannot disagree.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nnviz.data.dataset import prepare
from nnviz.data.tasks import RegressionTask
from nnviz.engine.activations import alone
from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.experiment.settings import About, Training
from nnviz.experiment.setup import Setup
from nnviz.insight.worksheet.update import Worksheet
from nnviz.problems import InputError

MOST_SHEETS, MOST_PARAMETERS, MOST_LAYERS, WIDEST = 1000, 60, 4, 10
ROUND_WEIGHTS = np.array([tenths / 10 for tenths in range(-9, 10) if tenths])
LEAST_RATE, USUAL_RATE = 0.05, 0.1  # A smaller step would be lost in a student's rounding.
MARGIN = 0.01  # No rounding carries a number this far, and so across a step or a kink.
TRIES = 1000  # For each sheet.
NOTES = "Open the Worksheet tab, and step through it to check your answers."


@dataclass(frozen=True, eq=False)
class Homework:
    """The same `run` and `seed` give the same sheets, and a larger `count` only adds more."""

    run: Run
    count: int
    seed: int = 0

    def __post_init__(self) -> None:
        if not 1 <= self.count <= MOST_SHEETS:
            raise InputError(f"A set has from 1 to {MOST_SHEETS:,} sheets, not {self.count:,}.")
        Training.of(seed=self.seed)
        check_suits(self.run.setup)

    @cached_property
    def training(self) -> Training:
        """What a sheet keeps of the run's own settings."""
        own = self.run.setup.training
        return Training.of(
            learning_rate=USUAL_RATE if self._is_slow else _short(own.learning_rate),
            optimizer="sgd",
            batch_size=1,
            epochs=1,
            loss=own.loss,
            l1=_short(own.l1),
            l2=_short(own.l2),
            perceptron=own.perceptron,
        )

    @property
    def _is_slow(self) -> bool:
        return self.run.setup.training.learning_rate < LEAST_RATE

    def notes(self) -> list[str]:
        """Where the sheets differ from the run, for the teacher."""
        own, notes = self.run.setup.training, []
        if self._is_private:
            notes.append("The sheets have made-up rows, and no value or name from your data.")
        if own.optimizer != "sgd":
            notes.append(f"The sheets use plain SGD, where the network uses {own.optimizer}.")
        if self._is_slow:
            notes.append(
                f"The sheets use the learning rate {USUAL_RATE}, "
                f"since a step at {own.learning_rate:g} is too small to mark."
            )
        if own.clip or own.rate_varies or own.mistakes:
            notes.append("The sheets have no clipping, schedule, warm-up or mistakes.")
        return notes

    @property
    def _is_private(self) -> bool:
        """Was its data read from the user's own, and not typed or generated for teaching?"""
        return bool(self.run.setup.task.source or self.run.setup.task.notes)

    @property
    def title(self) -> str:
        """A table's run has the table's name."""
        return "" if self._is_private else self.run.about.title

    @cached_property
    def _rows(self) -> tuple[Array, Array]:
        """The training rows' inputs and targets, as the network sees them, but in tenths."""
        setup = self.run.setup
        if self._is_private:
            return _made_up_rows(setup)
        x, t = setup.examples.x[setup.data.train_rows], setup.examples.t[setup.data.train_rows]
        are_chances = setup.training.loss == "cross_entropy"
        return _unit_sized(x).round(1), (t if are_chances else _unit_sized(t)).round(1)

    @property
    def _names(self) -> dict[str, Sequence[str]]:
        if self._is_private:
            return {}
        task = self.run.setup.task
        prefix = "class " if task.gives == "classes" else ""
        return {
            "input_names": self.run.setup.data.input_names,
            "target_names": [prefix + name for name in task.output_names],
        }

    def exercises(self) -> list[Worksheet]:
        random = np.random.default_rng(self.seed)
        found: dict[bytes, Worksheet] = {}  # By their weights, so that no two are alike.
        for number in range(1, self.count + 1):
            for _ in range(TRIES):
                sheet = self._drawn(number, random)
                if sheet and (weights := sheet.model.parameters.tobytes()) not in found:
                    found[weights] = sheet
                    break
            else:
                raise InputError(_shortage(len(found)))
        return list(found.values())

    def _drawn(self, number: int, random: np.random.Generator) -> Worksheet | None:
        """An exercise by chance, unless it turns out to be a poor one."""
        own, (x, t) = self.run.setup, self._rows
        row = random.integers(len(x))
        task = RegressionTask.of(
            inputs=x[[row]] + 0.0,  # Adding 0 turns −0 into 0.
            targets=t[[row]] + 0.0,
            **self._names,
            scaling="none",
            test_fraction=0,
        )
        training = self.training.but(seed=int(random.integers(2**32)))  # It decides any dropout.
        try:
            setup = replace(own, data=prepare(task, 0), training=training)
        except InputError:  # Once rounded, a softmax's targets may not add up to 1.
            return None
        weights = setup.without_absent_biases(random.choice(ROUND_WEIGHTS, own.net.parameter_count))
        title = f"{self.title or 'Homework'}, sheet {number}"
        sheet = Worksheet(Run.begin(setup, weights, About(title=title, notes=NOTES)), 0)
        return sheet if _teaches(sheet) and _survives_rounding(sheet) else None


def check_suits(setup: Setup) -> None:
    """Refuse a network that cannot be worked on paper, and say what to change."""
    for number, layer in enumerate(setup.layers, 1):
        if layer.skip:
            raise InputError(f"Homework needs layers with no skip, and layer {number} has one.")
        if not layer.is_dense:
            raise InputError(
                f"Homework needs dense layers, and layer {number} is of the kind {layer.kind}. "
                "Remove it, or export the worksheet, which makes one exercise on any network."
            )
    sizes, inputs, outputs = "-".join(map(str, setup.sizes)), setup.sizes[0], setup.sizes[-1]
    if max(inputs, outputs) > WIDEST:
        raise InputError(
            f"A {sizes} network is too large for paper: a sheet has room for {WIDEST} inputs and "
            f"{WIDEST} outputs. Use fewer columns or classes, or a shorter window."
        )
    if (
        max(setup.sizes) > WIDEST
        or len(setup.layers) > MOST_LAYERS
        or setup.net.parameter_count > MOST_PARAMETERS
    ):
        raise InputError(
            f"A {sizes} network is too large for paper: a sheet has room for {MOST_LAYERS} layers, "
            f"{WIDEST} neurons in a layer, and {MOST_PARAMETERS} weights and biases. "
            "Use fewer neurons or layers. One hidden layer of 2 neurons makes a good exercise."
        )
    learning = [k for k, layer in enumerate(setup.layers) if not layer.frozen]
    if not learning:
        raise InputError("Every layer is frozen, so there is nothing to learn. Unfreeze one.")
    for layer in setup.layers[learning[0] :]:
        if layer.function.is_step and not setup.training.perceptron:
            raise InputError(
                f"No gradient passes through {layer.activation}, so there is nothing to learn. "
                f"Switch the perceptron rule on, or use {layer.function.smoothed}."
            )


def _made_up_rows(setup: Setup) -> tuple[Array, Array]:
    """They follow from the network alone, with targets that its last layer can give."""
    random, (inputs, *_, outputs) = np.random.default_rng(0), setup.sizes
    x = random.choice(ROUND_WEIGHTS, (MOST_SHEETS, inputs))
    if setup.task.gives == "numbers" and setup.layers[-1].activation != "softmax":
        return x, np.abs(random.choice(ROUND_WEIGHTS, (len(x), outputs)))
    is_class = random.integers(max(outputs, 2), size=(len(x), 1)) == np.arange(outputs)
    return x, np.where(is_class, 1.0, setup.no)


def _teaches(sheet: Worksheet) -> bool:
    """Is the answer clearly wrong, and does each layer that can learn take a sane step?"""
    learning = (k for k, layer in enumerate(sheet.setup.layers) if not layer.frozen)
    return bool(
        np.abs(sheet.a(sheet.last) - sheet.t).max() >= 0.1
        and all(np.abs(sheet.gradient.weights(k)).max() >= 0.001 for k in learning)
        and sheet.new_error <= max(sheet.error, 5)
    )


def _survives_rounding(sheet: Worksheet) -> bool:
    """Will a student who rounds along the way still come close to the key?"""
    for k, layer in enumerate(sheet.model.net.layers):
        f, z = alone(layer.activation), sheet.z(k)
        if np.abs(z).min() < MARGIN or np.abs(z).max() > 5:  # At 0 are the steps and most kinks.
            return False
        below, above = (f.slope(at, f.value(at)) for at in (z - MARGIN, z + MARGIN))
        if np.abs(above - below).max() > 0.5:
            return False
    # A difference of almost equal numbers has few right digits, or is all rounding error.
    misses = sheet.a(sheet.last) - sheet.t
    found = [*sheet.trace.delta, sheet.gradient.parameters, sheet.updated.parameters]
    found += [sheet.new_outputs, sheet.new_outputs - sheet.t]
    return not (_is_tiny(misses, MARGIN) or any(_is_tiny(numbers, 1e-7) for numbers in found))


def _is_tiny(numbers: Array, least: float) -> bool:
    return bool(((numbers != 0) & (np.abs(numbers) < least)).any())


def _unit_sized(rows: Array) -> Array:
    """A column of unscaled thousands would swamp round weights, and thousandths round to 0."""
    largest = np.abs(rows).max(axis=0)
    is_far_off = (largest > 10) | ((largest > 0) & (largest < 0.3))
    return np.asarray(rows / np.where(is_far_off, largest, 1.0))


def _short(setting: float) -> float:
    return float(f"{setting:.3g}")


def _shortage(found: int) -> str:
    if found:
        return (
            f"Only {found:,} different sheets were found for this network. "
            "Ask for fewer, or give it more neurons."
        )
    return (
        "No row and round weights were found on which every layer takes a sensible step. "
        "Use a lower learning rate or fewer layers, and data whose inputs are not all 0."
    )
