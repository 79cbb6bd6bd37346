"""Checks on the course that the error takes."""

from collections.abc import Iterator

import numpy as np

from nnviz.experiment.defaults import default_layers
from nnviz.experiment.settings import Layer
from nnviz.insight.doctor import fixes
from nnviz.insight.doctor.finding import Finding, Fix, Place, number
from nnviz.insight.doctor.fit import unscaled
from nnviz.insight.doctor.patient import FEWEST_EPOCHS, Patient

RUNAWAY = 1000  # Times the error that it began with.


def diverged(patient: Patient) -> Finding | None:
    """The error has left the range of numbers, or is well on its way."""
    run, chosen = patient.run, patient.training
    errors = run.history.until(run.epoch).train_errors
    if run.diverged:
        course = f"after epoch {run.epoch:,}, so training stopped with the last finite weights"
    elif (
        len(errors)
        and errors[-1] > RUNAWAY * errors[0]
        and patient.unexplained > RUNAWAY
        and not any(len(event.places) for event in run.events)  # Then the user did it by hand.
    ):
        course = f"from {number(errors[0])} to {number(errors[-1])}"
    else:
        return None
    rate, penalty = chosen.learning_rate, max(chosen.l1, chosen.l2)
    if penalty > rate and penalty * rate > 2:  # The penalty's step alone overshoots zero.
        cause, fix = f"The penalty, {number(penalty)}, is too strong", fixes.NO_PENALTY
    else:
        cause = f"The learning rate, {number(rate)}, is too large"
        if unscaled(patient) and rate <= 0.1:
            cause, fix = f"{cause} for unscaled inputs", fixes.SCALE
        else:
            fix = _safe_rate(patient)
    return Finding(
        "diverged",
        f"The error blew up {course}. {cause}.",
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

    On noisy data a high error may be the best there is, so something must be shown to do better,
    unless the network has learned nothing at all.
    """
    if not (patient.is_stuck and patient.plateau):
        return None
    error, epochs = patient.plateau
    cure = patient.cure(_remedies(patient))
    if not (cure or patient.is_hopeless):
        return None
    verdict = (
        "no better than guessing the average"
        if patient.is_hopeless
        else "though other settings do better"
    )
    return Finding(
        "stalled",
        f"The error has stayed near {number(error)} for {epochs:,} epochs, {verdict}.",
        "Steps that are too short go nowhere, and steps that are too long bounce about. A "
        "strong penalty, frozen layers, too few neurons or an unlucky start hold the error up "
        "too. "
        + (
            "The fix was tried on a copy, and lowered the error."
            if cure
            else "No quick trial did better, so the inputs may say little about the answers."
        ),
        Place("error"),
        cure or _usual_settings(patient),
    )


def _remedies(patient: Patient) -> Iterator[Fix]:
    """The smallest changes first."""
    chosen, layers = patient.training, patient.layers
    if layers != fixes.unhindered(layers):
        yield fixes.network("Let every neuron learn", fixes.unhindered)
    if chosen.l1 or chosen.l2:
        yield fixes.NO_PENALTY
    usual = fixes.USUAL.learning_rate * (10 if chosen.optimizer in ("sgd", "adagrad") else 1)
    if chosen.learning_rate != usual:
        yield fixes.rate(usual)
    yield fixes.network("Try another start", seed=(chosen.seed + 1) % 2**32)
    if (chosen.optimizer, chosen.learning_rate) != ("adam", usual):
        yield fixes.USE_ADAM
    if any(layer.neurons < 8 for layer in layers[:-1]):
        yield fixes.network("Add neurons", _widened)
    if patient.unexplained > 0.9:
        yield _usual_settings(patient)


def _widened(layers: fixes.Layers) -> fixes.Layers:
    return *(layer.but(neurons=max(layer.neurons, 8)) for layer in layers[:-1]), layers[-1]


def _usual_settings(patient: Patient) -> Fix:
    hidden: tuple[Layer, ...] = default_layers(patient.setup.data)[:-1]
    return fixes.network(
        "Use the usual network",
        lambda layers: (*hidden, *fixes.unhindered(layers[-1:])),
        **fixes.ADAM,
        l1=0,
        l2=0,
    )


def overfitting(patient: Patient) -> Finding | None:
    """Since its best, the test error has risen by more than chance, and the training error fell."""
    record = patient.record
    if len(patient.test) < 2 or len(record.epochs) < FEWEST_EPOCHS:
        return None
    # The highest of a few epochs at the best, and the lowest of the latest: jitter does not count.
    tests, trains, few = record.test_errors, record.train_errors, min(len(record.epochs) // 4, 5)
    stretches = np.lib.stride_tricks.sliding_window_view(tests[1:], few).max(axis=1)
    best = 1 + int(stretches.argmin()) + few // 2
    rise = tests[-max(few, len(tests) // 10) :].min() - stretches.min()
    losses = patient.test.losses(patient.model, patient.loss)
    chance = losses.std() / np.sqrt(len(losses))
    if not (
        rise > max(0.3 * stretches.min(), min(1.5 * chance, 3 * stretches.min()))
        and patient.test.misses(patient.model) > max(0.1, 2 * patient.unexplained) * patient.spread
        and trains[-1] < 0.9 * trains[best]
    ):
        return None
    epoch = int(record.epochs[best])
    return Finding(
        "overfitting",
        f"It is overfitting: since epoch {epoch:,} the test error rose from {number(tests[best])} "
        f"to {number(tests[-1])}, while the training error fell from {number(trains[best])} to "
        f"{number(trains[-1])}.",
        "The network has begun to learn the noise in its training rows by heart, which makes it "
        "worse on rows that it has not seen. Stopping early keeps it at its best; more rows, "
        "fewer neurons or an L2 penalty help too.",
        Place("error"),
        fixes.training(f"Stop at epoch {epoch:,}", epochs=epoch),
    )
