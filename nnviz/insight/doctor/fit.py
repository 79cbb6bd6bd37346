"""Checks that the network suits its data."""

import numpy as np

from nnviz.data.split import TEST
from nnviz.data.tasks import SequenceTask
from nnviz.engine.arrays import Array
from nnviz.experiment.settings import Layer
from nnviz.insight.doctor import fixes
from nnviz.insight.doctor.finding import Finding, Place, number
from nnviz.insight.doctor.patient import HIGH, Patient

LARGE, TINY = 15.0, 0.02  # For the size of an input.

FEW_WINDOWS = 40  # With fewer, a curved layer gains only by learning a sequence's noise.
RARE = 0.05  # A share of the rows.


def unscaled(patient: Patient) -> Finding | None:
    """Some input is far larger than 1, or every input is far smaller."""
    if patient.setup.task.scaling != "none" or not patient.is_high:
        return None
    x = patient.train.x
    sizes = np.sqrt(np.mean(x**2, axis=0))
    if not (sizes.max() > LARGE or 0 < np.abs(x).max() < TINY):
        return None
    name = patient.setup.data.input_names[sizes.argmax()]
    return Finding(
        f"The inputs are far from unit size: the largest, {name[:40]!r}, is typically "
        f"{number(sizes.max())}.",
        "Starting weights and learning rates are made for inputs of about 1. Large inputs give "
        "huge sums and steps, and tiny ones hardly move a neuron. Scaling gives each column a "
        "mean of 0 and a spread of 1; answers are still shown in your own units.",
        Place("network", 0, tuple(np.flatnonzero(sizes > LARGE).tolist())),
        fixes.SCALE,
    )


def output_range(patient: Patient) -> Finding | None:
    """Even the nearest outputs that the last activation can give would leave an error."""
    name, t = patient.layers[-1].activation, patient.train.t
    low, high = patient.layers[-1].function.range
    beyond = t - t.clip(low, high)
    if np.mean(beyond**2) < 0.02 * patient.spread:
        return None
    gives = f"{number(low)} to {number(high)}" if high < np.inf else f"{number(low)} or more"
    scaled = "" if patient.setup.task.scaling == "none" else "scaled "
    return Finding(
        f"The {scaled}targets run from {number(t.min())} to {number(t.max())}, but a {name} "
        f"output gives only {gives}: {np.mean(beyond != 0):.0%} of them are out of reach.",
        "No weights can make a neuron give more than its activation does, so training only "
        "pushes it further onto a flat end. A linear output can give any number.",
        Place("network", len(patient.layers), tuple(np.flatnonzero(beyond.any(0)).tolist())),
        fixes.network(
            "Make the output linear",
            lambda layers: (*layers[:-1], layers[-1].but(activation="linear")),
        ),
    )


def extrapolating(patient: Patient) -> Finding | None:
    """What the network is to answer keeps breaking its own record."""
    task = patient.setup.task
    if not isinstance(task, SequenceTask) or task.predict not in ("value", "change"):
        return None
    if not any(map(_levels_off, patient.layers)):
        return None  # Nothing in it levels off, so it can follow a trend.
    values = task.filled[: task.places[patient.setup.data.parts != TEST][-1] + 1]
    if len(values) < 6:
        return None
    late = max(len(values) // 4, 2)
    if finding := _runaway_changes(patient, np.diff(values), late):
        return finding
    return _trend(values, late) if task.predict == "value" else None


def _runaway_changes(patient: Patient, changes: Array, late: int) -> Finding | None:
    """Each late step is longer than the one before, and far longer than the early ones."""
    sizes = np.abs(changes)
    earlier, last = sizes[:-late], sizes[-late:]
    if not ((np.diff(sizes)[-late - 2 :] > 0).all() and last.mean() > 2 * earlier.max()):
        return None
    return Finding(
        f"The forecast must go beyond the changes seen: they grew from {number(earlier[-1])} to "
        f"{number(last[-1])} over the last {late} steps.",
        "Neurons that level off answer well only among the values that they were trained on, "
        "so the forecast falls far short of a sequence that grows ever faster. A linear neuron "
        "never levels off, so it can carry the growth on.",
        Place("output"),
        fixes.usual_network(patient.setup.data),
    )


def _trend(values: Array, late: int) -> Finding | None:
    """The values keep breaking their own record, though the steps between them hardly do."""
    changes = np.diff(values)
    heading = values[-1] + changes[-late:].sum()
    values_beyond, changes_beyond = _beyond(values, late), _beyond(changes, late)
    if (
        values.min() <= heading <= values.max()
        or np.mean(values_beyond > 0) < 1 / 3
        or values_beyond.mean() < max(0.1 * values.std(), 3 * changes_beyond.mean())
    ):
        return None
    return Finding(
        f"The forecast must go beyond the values seen, {number(values.min())} to "
        f"{number(values.max())}: {np.count_nonzero(values_beyond)} of the last {late} lie "
        "outside the range of those before.",
        "Neurons that level off answer well only among the values that they were trained on, "
        "so the forecast falls short of a trend. The change from one value to the next stays "
        "much nearer to what has been seen, so the network can learn that and add it on.",
        Place("output"),
        fixes.task("Predict the change", predict="change"),
    )


def _levels_off(layer: Layer) -> bool:
    return layer.function.range[1] < np.inf or not layer.declared.is_linear


def _beyond(series: Array, late: int) -> Array:
    """How far each of the last values lies outside the range of the earlier ones."""
    earlier, last = series[:-late], series[-late:]
    return np.asarray(np.abs(last - last.clip(earlier.min(), earlier.max())))


def has_few_windows(patient: Patient) -> bool:
    return isinstance(patient.setup.task, SequenceTask) and len(patient.train) < FEW_WINDOWS


def misses_only_spikes(patient: Patient) -> bool:
    """Is nearly all of a sequence's error in a few rows? A copy gains by learning them by heart."""
    if not isinstance(patient.setup.task, SequenceTask):
        return False
    errors = np.sort(patient.train.answered_by(patient.model).squared_errors)
    return bool(errors[round((1 - RARE) * len(errors)) :].sum() > 0.9 * errors.sum())


def too_simple(patient: Patient) -> Finding | None:
    """A network with no bend is stuck, and only one with a bend does better."""
    *hidden, last = patient.layers
    if not all(layer.is_linear for layer in hidden) or last.function.is_humped:
        return None
    if has_few_windows(patient):
        return None
    if not patient.is_stuck or misses_only_spikes(patient):
        return None
    bent = fixes.network(
        "Add a tanh layer", lambda layers: (Layer(neurons=16), layers[-1]), **fixes.ADAM, l1=0, l2=0
    )
    straight = fixes.network("", fixes.unhindered, **fixes.ADAM, l1=0, l2=0)
    with_bend, without = patient.outcome(bent), min(patient.outcome(straight), patient.outlook)
    if not (patient.beats(with_bend, without) and without > HIGH):
        return None
    return Finding(
        f"This network is linear and the data is not: it leaves {min(without, 1):.0%} of the "
        f"variation unexplained, where a copy with a tanh layer left {with_bend:.0%}.",
        "Without a curved hidden layer a network can draw only a straight line or a flat "
        "boundary, however long it trains, and linear layers in a row add up to just one. The "
        "fix gives it one hidden layer of 16 tanh neurons, trained by Adam.",
        Place("output"),
        bent,
    )
