"""Checks on how the gradient shrinks or grows on its way back through the layers."""

import numpy as np
from numpy.typing import ArrayLike

from nnviz.engine.model import Model
from nnviz.insight.doctor import fixes, through_time
from nnviz.insight.doctor.finding import Finding, Place, number
from nnviz.insight.doctor.patient import Patient

FAR_APART = 100  # Times another layer's gradient.
MOST_BATCHES = 16


def exploding(patient: Patient) -> Finding | None:
    """Signals grow a hundredfold or more through the layers, and taming that helps a copy."""
    if not (patient.run.diverged or (patient.run.epoch and patient.is_high)):
        return None
    if in_time := through_time.exploding(patient):
        return in_time
    growths = ((when, _growth(patient, model)) for when, model in patient.moments.items())
    found = next(((when, growth) for when, growth in growths if growth > FAR_APART), None)
    if found is None:
        return None
    fix = patient.cure([fixes.network("Start from smaller weights"), fixes.CLIP, fixes.TAME])
    (when, growth), first = found, _first_with_weights(patient)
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
    rows, first = patient.train, _first_with_weights(patient)
    trace = model.backpropagate(patient.setup.backpropagation, rows.x, rows.t)[0]
    deltas = [_size(trace.delta[first]), _size(trace.delta[-1])]
    sums = [_size(trace.z[-1]), max(_size(rows.x), _size(rows.t), 1)]
    after, before = np.transpose([deltas, _ends(patient, model), sums])
    return float(np.max(after / before, where=before > 0, initial=0))


def vanishing(patient: Patient) -> Finding | None:
    """The gradient shrinks a hundredfold or more on its way back through a deep network."""
    if in_time := through_time.fading(patient):
        return in_time
    depth, first = len(patient.layers), _first_with_weights(patient)
    if depth < 4 or patient.layers[first].frozen:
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
        f"times what layer {depth} gets.",
        "Each layer multiplies the gradient by its weights and its slope, and a sigmoid's slope "
        "is at most ¼. After many layers almost nothing is left for the first ones to learn "
        "from. Tanh has slopes of up to 1, and fewer layers lose less.",
        Place("network", first + 1),
        fix,
    )


def _first_with_weights(patient: Patient) -> int:
    return next((k for k, at in enumerate(patient.setup.net.layers) if at.parameter_count), 0)


def _ends(patient: Patient, model: Model) -> list[float]:
    """The size of the first and the last layer's gradient in a batch, as Gradients plots it."""
    rows, how = patient.train, patient.setup.backpropagation
    order = np.random.default_rng(0).permutation(len(rows))
    size = min(patient.training.batch_size or len(rows), patient.setup.rows_per_epoch)
    batches = [rows[order[at : at + size]] for at in range(0, len(rows), size)[:MOST_BATCHES]]
    ends = [model.net.places(k) for k in (_first_with_weights(patient), -1)]
    gradients = (model.backpropagate(how, batch.x, batch.t)[1].parameters for batch in batches)
    sizes = [[_size(gradient[at.start : at.stop]) for at in ends] for gradient in gradients]
    return [_size(of_layer) for of_layer in np.transpose(sizes)]


def _size(numbers: ArrayLike) -> float:
    return float(np.sqrt(np.mean(np.square(numbers))))
