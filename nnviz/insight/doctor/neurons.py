"""Checks on the neurons, and on the gradient that must pass through them.

Healthy networks have some saturated and dead neurons too, so those count only in a network that
is stuck, and that does better without them.
"""

from collections.abc import Callable

import numpy as np

from nnviz.engine.activations import alone
from nnviz.engine.arrays import Array, Mask
from nnviz.engine.model import Model
from nnviz.insight.doctor import fixes
from nnviz.insight.doctor.finding import Finding, Place, number
from nnviz.insight.doctor.fit import unscaled
from nnviz.insight.doctor.patient import Patient

FLAT = 0.02  # A slope that passes on next to nothing; a sigmoid's steepest is 0.25.


def no_slope(patient: Patient) -> Finding | None:
    """A step passes back no gradient, though there is an error to pass."""
    layers = patient.layers
    blocked = [
        k
        for k, layer in enumerate(layers)
        if layer.function.is_step
        and not _slopes(patient, k).any()
        and not all(earlier.frozen for earlier in layers[: k + 1])
    ]
    if not blocked or patient.unexplained < 0.01:
        return None
    k = blocked[-1]
    if blocked == [len(layers) - 1]:
        fix = fixes.training("Use the perceptron rule", perceptron=True)
        remedy = "The perceptron rule counts the slope as 1, so the weights move with the error."
    else:
        smooth = fixes.swapping(lambda old: old.smoothed, hidden_only=False)
        fix = fixes.network("Use smooth steps", smooth)
        remedy = "Sigmoid and tanh are the same steps made smooth, so they have a slope."
    return Finding(
        f"No gradient gets through layer {k + 1}: its {layers[k].activation} has a slope of 0 on "
        f"all {len(patient.train):,} rows measured.",
        "Backpropagation multiplies the error by the slope of each activation on its way back. "
        f"A step is flat on both sides, so nothing reaches the weights before it. {remedy}",
        Place("network", k + 1),
        fix,
    )


def symmetric(patient: Patient) -> Finding | None:
    """Half of a hidden layer or more began as copies of other neurons, and still are."""
    start = Model(patient.setup.net, patient.run.initial)
    found = _worst(patient, lambda k: _copies(start, k) & _copies(patient.model, k), hidden=True)
    if not found or not patient.is_high:
        return None
    place, count = found
    return Finding(
        f"In layer {place.level}, {count} are copies: they have the same weights in and out.",
        "Neurons with the same weights give the same output and get the same gradient, so they "
        "stay alike for ever, and together can do no more than one. Random starting weights "
        "give each its own job.",
        place,
        fixes.RANDOM_WEIGHTS,
    )


def _copies(model: Model, k: int) -> Mask:
    """Which neurons have a twin? A random mix of its weights stands for each neuron."""
    if not (model.is_fully_connected(k) or model.kernel_shape(k)):  # They read different inputs.
        return np.zeros(model.net.layers[k].outputs, bool)
    are_both_dense = model.is_fully_connected(k) and model.is_fully_connected(k + 1)
    onward = [model.table(k + 1)[0].T] if are_both_dense else []
    weights = np.column_stack([*model.table(k), *onward])
    marks = weights @ np.random.default_rng(0).normal(size=weights.shape[1])
    alike = np.abs(marks[:, None] - marks) <= 1e-6 * np.abs(marks)
    return np.asarray(alike.sum(axis=1) > 1)


def dead(patient: Patient) -> Finding | None:
    """Half of a layer or more gives 0 for every row."""

    def never_fire(k: int) -> Mask:
        can_die = patient.layers[k].function.can_die
        return np.asarray(can_die & ~_by_neuron(patient, k, _own_outputs(patient, k)).any(axis=0))

    found = _worst(patient, never_fire)
    if not found:
        return None
    place, count = found
    # Nothing gets through a layer that is all dead, so there is no need to wait and see.
    is_cut_off = patient.run.epoch > 0 and patient.is_high and never_fire(place.level - 1).all()
    if not (is_cut_off or patient.is_stuck):
        return None
    name = patient.layers[place.level - 1].activation
    leaky = fixes.swapping(
        lambda old: "leaky_relu" if old.name == name else None,
        hidden_only=place.level < len(patient.layers),
    )
    thorough = fixes.network("Use leaky relu and Adam", leaky, **fixes.ADAM)
    fix = patient.remedy(fixes.network("Use leaky relu", leaky), thorough)
    if is_cut_off and not fix:
        fix = thorough
    return fix and Finding(
        f"In layer {place.level}, {count} are dead: they give 0 for all "
        f"{len(patient.train):,} rows measured.",
        f"Where {name} gives 0 its slope is 0 too, so a neuron that never fires gets no gradient "
        "and cannot come back. A bad start or one large step puts it there. Leaky relu keeps a "
        "small slope below zero.",
        place,
        fix,
    )


def saturated(patient: Patient) -> Finding | None:
    """Half of a layer or more has next to no slope, on nearly every row."""

    def are_flat(k: int) -> Mask:
        can_saturate = patient.layers[k].function.can_saturate
        return np.asarray(can_saturate & (np.mean(_slopes(patient, k) < FLAT, axis=0) >= 0.8))

    found = _worst(patient, are_flat)
    if not found:
        return None
    place, count = found
    if unscaled(patient) and (patient.unexplained > 0.9 or patient.is_stuck):
        fix = fixes.SCALE
    elif patient.is_stuck and (cure := patient.remedy(fixes.RANDOM_WEIGHTS, fixes.USE_ADAM)):
        fix = cure
    else:
        return None
    k = place.level - 1
    sums = np.abs(_by_neuron(patient, k, patient.trace.z[k])[:, place.neurons])
    return Finding(
        f"Layer {place.level} is saturated: {count} sit on a flat end, with sums of about "
        f"{number(float(np.median(sums)))} in size.",
        "Far from zero the activation is flat. There a neuron's output hardly answers to its "
        "weights, and its slope, nearly 0, multiplies the gradient away. Large inputs, large "
        "starting weights or too large a learning rate push it there.",
        place,
        fix,
    )


def _slopes(patient: Patient, k: int) -> Array:
    """The size of the slope that backpropagation uses, for each row and neuron."""
    kind, z = patient.setup.backpropagation.slopes[k], patient.trace.z[k]
    a = _own_outputs(patient, k)
    return _by_neuron(patient, k, np.abs(alone(kind).slope(z, a)))


def _own_outputs(patient: Patient, k: int) -> Array:
    """Before any skip is added."""
    layer, trace = patient.layers[k], patient.trace
    return np.asarray(layer.function.value(trace.z[k])) if layer.skip else trace.a[k]


def _by_neuron(patient: Patient, k: int, signal: Array) -> Array:
    """A filter counts as one neuron, with a row for each place. It may well be quiet at some."""
    channels = patient.setup.net.layers[k].channels
    return signal.reshape(-1, channels) if patient.layers[k].width_key else signal


def _worst(
    patient: Patient, are_ill: Callable[[int], Mask], hidden: bool = False
) -> tuple[Place, str] | None:
    """The layer with the largest share of ill neurons, if that is half or more, and their count."""
    layers = patient.layers[:-1] if hidden else patient.layers
    ill = [are_ill(k) for k in range(len(layers))]
    for mask, layer in zip(ill, layers, strict=True):
        mask[list(layer.silenced)] = False
    if not ill or ill[k := int(np.argmax([mask.mean() for mask in ill]))].mean() < 0.5:
        return None
    neurons = tuple(np.flatnonzero(ill[k]).tolist())
    noun = "filters" if patient.layers[k].has("filters") else "neurons"
    return Place("network", k + 1, neurons), f"{len(neurons)} of {len(ill[k])} {noun}"
