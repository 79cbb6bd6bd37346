"""The check that a network has too few photos to learn seeing from scratch, and what helps."""

from nnviz.data.pictures.augmentation import usual_augment
from nnviz.experiment.pictures.defaults import are_photos
from nnviz.insight.doctor import fixes
from nnviz.insight.doctor.finding import Finding, Fix, Place
from nnviz.insight.doctor.patient import Patient

POOR = 0.8  # Accuracy.


def too_few_photos(patient: Patient) -> Finding | None:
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


def for_pictures(patient: Patient) -> Fix | None:
    """On all but tiny pictures, a penalty or an early stop costs more accuracy than it gains."""
    task = patient.setup.task
    if not (task.can_augment and task.classes and (usual := usual_augment(task.row_shape))):
        return None
    if task.draws_anew:
        return Fix("Add more pictures")
    return fixes.task("Shift and turn the pictures", augment=usual)
