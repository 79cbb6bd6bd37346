"""The doctor: why a network is not learning, judged from measurements alone."""

from dataclasses import replace

import numpy as np

from nnviz.experiment.run import Run
from nnviz.insight.doctor import errors, fit, gradients, guessing, neurons, overfitting, updates
from nnviz.insight.doctor.finding import Finding
from nnviz.insight.doctor.patient import Patient

# The likeliest cause first. Each check is named after its code.
CHECKS = (
    gradients.exploding,
    errors.diverged,
    guessing.leak,
    updates.restarting,
    neurons.no_slope,
    fit.unscaled,
    fit.output_range,
    neurons.symmetric,
    updates.wrong_gradient,
    updates.forgetting,
    neurons.dead,
    neurons.saturated,
    gradients.vanishing,
    fit.too_simple,
    errors.stalled,
    overfitting.overfitting,
    fit.extrapolating,
    guessing.no_better_than_guessing,
)
CODES = tuple(check.__name__ for check in CHECKS)

BLOWN_UP = {"exploding", "diverged"}

# A symptom goes unsaid when it only follows from something that was found before it.
FOLLOWS_FROM = {
    "diverged": {"exploding"},
    "forgetting": {*BLOWN_UP, "restarting"},
    "dead": {*BLOWN_UP, "restarting", "no_slope", "output_range"},
    "saturated": {*BLOWN_UP, "no_slope", "output_range", "dead"},
    "vanishing": {*BLOWN_UP, "restarting", "no_slope", "symmetric", "dead", "saturated"},
    "too_simple": {*BLOWN_UP, "restarting", "unscaled", "output_range", "forgetting"},
    "stalled": set(CODES) - {"leak"},
    "overfitting": BLOWN_UP,
    "no_better_than_guessing": set(CODES) - {"overfitting"},
}


@np.errstate(all="ignore")  # An ill network's numbers may overflow.
def diagnose(run: Run) -> tuple[Finding, ...]:
    """The same run always gets the same findings, and a healthy one gets none."""
    patient, found = Patient(run), dict[str, Finding]()
    for code, check in zip(CODES, CHECKS, strict=True):
        if FOLLOWS_FROM.get(code, set()).isdisjoint(found) and (finding := check(patient)):
            found[code] = replace(finding, code=code)
    return tuple(found.values())
