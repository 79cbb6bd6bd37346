"""Checks on how the gradient shrinks or grows on its way back, through layers or through time."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from nnviz.engine.arrays import Array
from nnviz.engine.model import Model
from nnviz.experiment.settings import Layer
from nnviz.insight.doctor import fixes
from nnviz.insight.doctor.finding import Finding, Place, number
from nnviz.insight.doctor.patient import FEWEST_EPOCHS, FEWEST_ROWS, Patient
from nnviz.insight.unrolling import lengths_on, recurrent_layers

FAR_APART = 100  # Times another layer's gradient.
FADED, EXPLODED = 0.01, 1000  # Times the gradient of the last step.
MOST_BATCHES, MOST_STEPS_TRIED = 16, 100


def exploding(patient: Patient) -> Finding | None:
    """Signals grow a hundredfold or more through the layers, and taming that helps a copy."""
    if not (patient.run.diverged or (patient.run.epoch and patient.is_high)):
        return None
    if in_time := _exploding_in_time(patient):
        return in_time
    growths = ((when, _growth(patient, model)) for when, model in patient.moments.items())
    found = next(((when, growth) for when, growth in growths if growth > FAR_APART), None)
    if found is None:
        return None
    fix = patient.cure([fixes.network("Start from smaller weights"), fixes.CLIP, fixes.TAME])
    (when, growth), first = found, _first_and_last(patient)[0]
    return fix and Finding(
        f"The gradient explodes: {when}, a signal grows {number(growth)} times on its way through "
        "the layers.",
        "Each layer, and each step of a recurrent layer, multiplies the gradient by its weights. "
        "If they are large, it grows every time, and one update throws the early weights far "
        "away. Smaller starting weights stop the growth, and clipping limits each update. The "
        "fix was tried on a copy, and lowered the error.",
        Place("network", first + 1),
        fix,
    )


def _growth(patient: Patient, model: Model) -> float:
    """The most by which the deltas or gradients grow on their way back, or the sums forwards.

    Growth over a recurrent layer's steps does not show in its deltas, but in the other two.
    """
    rows, first = patient.train, _first_and_last(patient)[0]
    trace = model.backpropagate(patient.setup.backpropagation, rows.x, rows.t)[0]
    deltas = [_size(trace.delta[first]), _size(trace.delta[-1])]
    sums = [_size(trace.z[-1]), max(_size(rows.x), _size(rows.t), 1)]
    after, before = np.transpose([deltas, _ends(patient, model), sums])
    return float(np.max(after / before, where=before > 0, initial=0))


def vanishing(patient: Patient) -> Finding | None:
    """The gradient shrinks a hundredfold or more on its way back through a deep network."""
    if in_time := _fading_in_time(patient):
        return in_time
    first, last = _first_and_last(patient)
    if len(patient.layers) < 4 or patient.layers[first].frozen:
        return None
    early, late = _ends(patient, patient.model)
    if not (early < late / FAR_APART and patient.is_stuck):
        return None
    steeper = fixes.swapping(lambda old: old.steeper)
    fix = patient.remedy(
        *([fixes.network("Start from larger weights")] if patient.training.init_scale < 1 else []),
        fixes.network("Use tanh", steeper),
        fixes.network("Use tanh and Adam", steeper, **fixes.ADAM),
        fixes.network(
            "Keep two tanh layers",
            lambda layers: (
                *(old.but_where_it_has(activation="tanh") for old in layers[:2]),
                layers[-1],
            ),
            **fixes.ADAM,
        ),
    )
    return fix and Finding(
        f"The gradient vanishes on its way back: layer {first + 1} gets {number(early / late)} "
        f"times what layer {last + 1} gets.",
        "Each layer multiplies the gradient by its weights and its slope, and a sigmoid's slope "
        "is at most ¼. After many layers almost nothing is left for the first ones to learn "
        "from. Tanh has slopes of up to 1, and fewer layers lose less.",
        Place("network", first + 1),
        fix,
    )


def _first_and_last(patient: Patient) -> tuple[int, int]:
    """Of the layers that have weights."""
    places = [k for k, at in enumerate(patient.setup.net.layers) if at.parameter_count]
    return places[0], places[-1]


def _ends(patient: Patient, model: Model) -> list[float]:
    """The size of the first and the last layer's gradient in a batch, as Gradients plots it."""
    rows, how = patient.train, patient.setup.backpropagation
    order = np.random.default_rng(0).permutation(len(rows))
    size = min(patient.training.batch_size or len(rows), patient.setup.rows_per_epoch)
    batches = [rows[order[at : at + size]] for at in range(0, len(rows), size)[:MOST_BATCHES]]
    ends = [model.net.places(k) for k in _first_and_last(patient)]
    gradients = (model.backpropagate(how, batch.x, batch.t)[1].parameters for batch in batches)
    sizes = [[_size(gradient[at.start : at.stop]) for at in ends] for gradient in gradients]
    return [_size(of_layer) for of_layer in np.transpose(sizes)]


def _size(numbers: ArrayLike) -> float:
    return float(np.sqrt(np.mean(np.square(numbers))))


def _fading_in_time(patient: Patient) -> Finding | None:
    """Next to no gradient reaches a step that holds the answer. Other steps may well fade."""
    has_had_time = patient.run.epoch >= max(FEWEST_EPOCHS, patient.training.epochs / 4)
    if not (has_had_time and patient.is_high):
        return None
    for when, k, shares in _shares(patient):
        if not _is_ungated(patient.layers[k]):
            continue
        faded = np.flatnonzero(shares < FADED)[:MOST_STEPS_TRIED]
        left = [_left_by_a_line(patient, step) for step in faded]
        if not left or not patient.beats(min(left), patient.unexplained):
            continue
        step = faded[np.argmin(left)]
        return Finding(
            f"The gradient fades through time: {when}, step {step + 1} of {len(shares)} gets "
            f"{number(shares[step])} times what the last step gets, yet that step alone tells "
            "more about the answer than the network has learned.",
            "On each step back in time, the gradient is multiplied by the recurrent weights and "
            "by the activation's slope. After many steps almost nothing is left, so the layer "
            "does not learn to keep what it saw early. An LSTM carries the gradient back in its "
            "cells, where only the forget gate multiplies it.",
            Place("network", k + 1),
            fixes.network("Use an LSTM", lambda layers: tuple(map(_gated, layers))),
        )
    return None


def _exploding_in_time(patient: Patient) -> Finding | None:
    """The gradient is a thousand times larger at an early step than at the last."""
    for when, k, shares in _shares(patient):
        if shares.max() < EXPLODED or patient.training.clip is not None:
            continue
        return Finding(
            f"The gradient explodes through time: {when}, step {shares.argmax() + 1} of "
            f"{len(shares)} gets {number(shares.max())} times what the last step gets.",
            "On each step back in time, the gradient is multiplied by the recurrent weights. If "
            "they are large, it grows every time, and one update throws the weights far away. "
            "Clipping limits each update, and smaller starting weights stop the growth.",
            Place("network", k + 1),
            patient.cure([fixes.CLIP]) or fixes.TAME,
        )
    return None


def _shares(patient: Patient) -> Iterator[tuple[str, int, Array]]:
    """For each moment and recurrent layer: each step's gradient, over that of the last step.

    The start counts too, since a layer that began badly may go on to learn its rows by heart.
    """
    setup, rows = patient.setup, patient.train
    for when, model in patient.moments.items() if setup.is_recurrent else ():
        lengths = lengths_on(setup, model, rows.x, rows.t)
        for k, sizes in zip(recurrent_layers(setup), lengths, strict=True):
            if not patient.layers[k].frozen and np.isfinite(sizes).all() and sizes[-1] > 0:
                yield when, k, sizes / sizes[-1]


def _left_by_a_line(patient: Patient, step: int) -> float:
    """What one step's inputs leave unexplained, on rows that the line was not fitted to."""
    rows = patient.train
    if len(rows) < FEWEST_ROWS:
        return np.inf
    inputs = rows.x.reshape(len(rows), *patient.setup.data.shape)[:, step]
    x, half = np.column_stack([inputs, np.ones(len(rows))]), len(rows) // 2
    fitted, tried = np.split(np.random.default_rng(0).permutation(len(rows)), [half])
    line = np.linalg.lstsq(x[fitted], rows.t[fitted], rcond=None)[0]
    return float(np.mean((x[tried] @ line - rows.t[tried]) ** 2)) / patient.spread


def _gated(layer: Layer) -> Layer:
    return Layer.of(kind="lstm", neurons=layer.neurons) if _is_ungated(layer) else layer


def _is_ungated(layer: Layer) -> bool:
    return layer.is_recurrent and not layer.declared.gates
