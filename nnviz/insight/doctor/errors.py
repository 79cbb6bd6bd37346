"""Checks on the course that the error takes."""

from collections.abc import Iterator

import numpy as np

from nnviz.experiment.defaults import default_layers, default_training
from nnviz.insight.doctor import fixes
from nnviz.insight.doctor.finding import Finding, Fix, Place, number
from nnviz.insight.doctor.fit import has_few_windows, misses_only_spikes, unscaled
from nnviz.insight.doctor.patient import Patient


def diverged(patient: Patient) -> Finding | None:
    """The error has left the range of numbers, or is well on its way."""
    run, chosen = patient.run, patient.training
    errors = run.past.train_errors
    if not patient.has_blown_up:
        return None
    if run.diverged:
        course = (
            f"The error blew up after epoch {run.epoch:,}, so training stopped with the last "
            "finite weights."
        )
    else:
        course = f"The error blew up from {number(errors[0])} to {number(errors[-1])}."
    rate, penalty = chosen.rate_at(run.epoch), max(chosen.l1, chosen.l2)
    if penalty > rate and penalty * rate > 2:  # The penalty's step alone overshoots zero.
        cause, fix = f"The penalty, {number(penalty)}, is too strong.", fixes.NO_PENALTY
    elif unscaled(patient) and rate <= 0.1:
        cause = f"The learning rate, {number(rate)}, is too large for unscaled inputs."
        fix = fixes.SCALE
    else:
        cause, fix = f"The learning rate, {number(rate)}, is too large.", _safe_rate(patient)
    return Finding(
        f"{course} {cause}",
        "A step that is too long jumps across the valley and lands higher up the other side, "
        "where the slope is steeper. The next step is then longer still.",
        Place("error"),
        fix,
    )


def _safe_rate(patient: Patient) -> Fix:
    """The largest rate at which a copy learns nearly as well as at any, of some smaller ones."""
    highest = min(patient.training.learning_rate, 1.0)
    lower = [fixes.rate(highest / 10**power) for power in (1, 2, 3, 5)]
    outcomes = np.nan_to_num([patient.outcome(fix) for fix in lower], nan=np.inf)
    return lower[int(np.argmax(outcomes <= 1.5 * outcomes.min()))]


def stalled(patient: Patient) -> Finding | None:
    """The error is stuck, for no cause that another check can name.

    On noisy data a high error may be the best there is, so something must be shown to do better.
    """
    if not (patient.is_stuck and patient.plateau):
        return None
    if _is_held_back_on_purpose(patient) or misses_only_spikes(patient):
        return None
    if patient.setup.is_recurrent and patient.run.epoch < 0.75 * patient.training.epochs:
        return None  # A healthy one is level for long, and then finds what to remember all at once.
    error, epochs = patient.plateau
    cure = patient.cure(_remedies(patient))
    if not cure:
        return None
    verdict = (
        "That is no better than guessing the average."
        if patient.is_hopeless
        else "Other settings do better."
    )
    return Finding(
        f"The error has stayed near {number(error)} for {epochs:,} epochs. {verdict}",
        "Steps that are too short go nowhere, and steps that are too long bounce about. A "
        "strong penalty, frozen layers, too few neurons or an unlucky start hold the error up "
        "too. The fix was tried on a copy, and lowered the error.",
        Place("error"),
        cure,
    )


def _is_held_back_on_purpose(patient: Patient) -> bool:
    """A short sequence's default penalty keeps the neuron from learning its few rows by heart."""
    data, chosen = patient.setup.data, patient.training
    if not has_few_windows(patient):
        return False
    usual = default_training(data, patient.layers, seed=chosen.seed, epochs=chosen.epochs)
    return patient.layers == default_layers(data) and chosen == usual


def _remedies(patient: Patient) -> Iterator[Fix]:
    """The smallest changes first."""
    chosen, layers = patient.training, patient.layers
    if layers != fixes.unhindered(layers):
        yield fixes.network("Let every neuron learn", fixes.unhindered)
    data = patient.setup.data
    if chosen.l1 or chosen.l2 not in (0, default_training(data, default_layers(data)).l2):
        yield fixes.NO_PENALTY
    if chosen.rate_varies:
        yield fixes.training("Keep the rate constant", schedule="constant", warmup=0)
    if chosen.clip is not None:
        yield fixes.training("Stop clipping", clip=None)
    usual = fixes.USUAL.learning_rate * (10 if chosen.optimizer in ("sgd", "adagrad") else 1)
    if chosen.learning_rate != usual:
        yield fixes.rate(usual)
    yield fixes.network("Try another start", seed=(chosen.seed + 1) % 2**32)
    if (chosen.optimizer, chosen.learning_rate) != ("adam", usual):
        yield fixes.USE_ADAM
    if _widened(layers) != layers:
        yield fixes.network("Add neurons", _widened)
    if patient.unexplained > 0.9:
        yield fixes.usual_network(data)


def _widened(layers: fixes.Layers) -> fixes.Layers:
    return *(
        layer.but_where_it_has(neurons=max(layer.neurons, 8), filters=max(layer.filters, 8))
        for layer in layers[:-1]
    ), layers[-1]
