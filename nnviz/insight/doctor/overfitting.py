"""The check that a network learns its rows' pattern, and not the rows themselves."""

import numpy as np

from nnviz.data.pictures.augmentation import usual_augment
from nnviz.experiment.task_defaults import are_photos
from nnviz.insight.doctor import fixes
from nnviz.insight.doctor.finding import Finding, Fix, Place, number
from nnviz.insight.doctor.patient import FEWEST_EPOCHS, Patient

PENALTIES = 0.01, 0.03, 0.1
POOR = 0.8  # Accuracy, on photos.


def overfitting(patient: Patient) -> Finding | None:
    """It does much worse on rows that it did not train on, or worse than it once did."""
    if found := _too_few_photos(patient):
        return found
    if len(patient.record.epochs) < FEWEST_EPOCHS:
        return None
    if patient.training.patience and len(patient.validation) and not patient.run.finished:
        return None  # Early stopping will see to it.
    if rise := _rise(patient):
        evidence, epoch = rise
        fix = _for_pictures(patient) or fixes.training(f"Stop at epoch {epoch:,}", epochs=epoch)
    elif gap := _gap(patient):
        evidence, fix = gap, _for_pictures(patient) or _penalty(patient)
    else:
        return None
    return Finding(
        evidence,
        "The network has begun to learn the noise in its training rows by heart, which makes it "
        "worse on rows that it has not seen. Stopping early keeps it at its best; more rows, "
        "fewer neurons or an L2 penalty help too.",
        Place("error"),
        fix,
    )


def _rise(patient: Patient) -> tuple[str, int] | None:
    """Since its best epoch, the validation error has risen by more than chance."""
    if len(patient.validation) < 2:
        return None
    # The highest of a few epochs at the best, and the lowest of the latest: jitter does not count.
    record = patient.record
    errors, trains = record.validation_errors, record.train_errors
    few = min(len(errors) // 4, 5)
    stretches = np.lib.stride_tricks.sliding_window_view(errors[1:], few).max(axis=1)
    best = 1 + int(stretches.argmin()) + few // 2
    rise = errors[-max(few, len(errors) // 10) :].min() - stretches.min()
    losses = patient.validation.losses(patient.model, patient.loss)
    chance = losses.std() / np.sqrt(len(losses))
    unexplained = patient.validation.misses(patient.model) / patient.spread
    if not (
        rise > max(0.3 * stretches.min(), min(1.5 * chance, 3 * stretches.min()))
        and unexplained > max(0.1, 2 * patient.unexplained)
        and trains[-1] < 0.9 * trains[best]
    ):
        return None
    epoch = int(record.epochs[best])
    return (
        f"It is overfitting: since epoch {epoch:,} the validation error rose from "
        f"{number(errors[best])} to {number(errors[-1])}, while the training error fell from "
        f"{number(trains[best])} to {number(trains[-1])}."
    ), epoch


def _gap(patient: Patient) -> str | None:
    """It explains its training rows far better than any others."""
    if not patient.setup.task.predicts_rows:  # If it learns by heart, `_rise` shows the harm.
        return None
    if patient.unexplained > 0.4 or not patient.unseen:
        return None
    misses = patient.unseen.squared_errors / patient.spread
    chance = misses.std() / np.sqrt(len(misses))
    if misses.mean() - chance < max(patient.unexplained + 0.25, 3 * patient.unexplained):
        return None
    return (
        f"It is overfitting: it leaves {patient.unexplained:.0%} of the variation unexplained on "
        f"its training rows, but {misses.mean():.0%} on rows that it did not train on."
    )


def _penalty(patient: Patient) -> Fix:
    """The stronger penalty that does best on a copy."""
    stronger = [l2 for l2 in PENALTIES if l2 > patient.training.l2] or [3 * patient.training.l2]
    options = [fixes.training(f"Use an L2 penalty of {number(l2)}", l2=l2) for l2 in stronger]
    return min(options, key=patient.outcome)


def _too_few_photos(patient: Patient) -> Finding | None:
    """It is a kind of overfitting, which no penalty mends."""
    run, data = patient.run, patient.setup.data
    rows = data.validation_rows if len(data.validation_rows) else data.test_rows
    if not (run.finished and len(rows) and are_photos(data.task)):
        return None
    known, new = run.answers.accuracy(data.train_rows), run.answers.accuracy(rows)
    if new >= POOR or known < new + 0.05:
        return None
    return Finding(
        f"It gets {known:.0%} of its {len(data.train_rows):,} training photos right, but only "
        f"{new:.0%} of others.",
        "Learning edges, textures and shapes from scratch takes many thousands of photos, so it "
        "learns these by heart. A pretrained network has learned to see already, and only its "
        "last layers need yours.",
        Place("output"),
        fixes.PRETRAINED,
    )


def _for_pictures(patient: Patient) -> Fix | None:
    """On all but tiny pictures, a penalty or an early stop costs more accuracy than it gains."""
    task = patient.setup.task
    if not (task.can_augment and task.classes and (usual := usual_augment(task.row_shape))):
        return None
    if task.draws_anew:
        return Fix("Add more pictures")
    return fixes.task("Shift and turn the pictures", augment=usual)
