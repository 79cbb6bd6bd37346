"""Checks that training does what it should with each row and each epoch."""

from dataclasses import replace

import numpy as np

from nnviz.engine.arrays import Array, Integers
from nnviz.engine.model import Model
from nnviz.experiment.run import Run
from nnviz.experiment.trainer import trained
from nnviz.insight.doctor import fixes
from nnviz.insight.doctor.finding import Finding, Place, number
from nnviz.insight.doctor.patient import Patient
from nnviz.insight.doctor.sample import Sample

NUDGE = 1e-6
PROBES = 4
LINGERING = 20  # So many steps in a row on one row are enough to learn it by heart.


def wrong_gradient(patient: Patient) -> Finding | None:
    """The slope that training follows is not the one that nudging a weight measures.

    A bug shows at any weights, so the check uses small random ones and inputs, where slopes are
    neither too flat nor too steep to measure.
    """
    setup, net, random = patient.setup, patient.setup.net, np.random.default_rng(0)
    parameters = Model.drawn(net, "auto", 0).parameters
    parameters += random.normal(0, 0.01, len(parameters))  # Off the kinks at zero.
    model, t = Model(net, parameters), patient.train.t[:8].clip(-3, 3)
    rows = Sample(random.normal(size=(len(t), setup.sizes[0])), t)
    gradient = model.backpropagate(setup.backpropagation, rows.x, rows.t)[1]
    followed = gradient.parameters * setup.rule().step_scale

    # Before a step there is no true slope to compare with, only the perceptron rule's.
    first = max((k + 1 for k, at in enumerate(setup.layers) if at.function.is_step), default=0)
    smooth = range(first, len(setup.layers))
    for k in sorted({*smooth[:1], *smooth[-3:]}, reverse=True):
        places = np.asarray(net.places(k), np.int64)
        for part in places[~model.are_biases(places)], places[model.are_biases(places)]:
            for place in part[_probes(followed[part])]:
                left, right = _measured_slopes(model, place, rows, patient.loss)
                is_kink = abs(left - right) > 0.003 * abs(followed[place])
                if is_kink or abs(followed[place] - right) <= 0.01 * abs(followed[place]):
                    continue
                what = "bias" if model.are_biases(place) else "weight"
                return Finding(
                    f"Backpropagation is wrong: in a test it moved a {what} of layer {k + 1} by a "
                    f"slope of {number(followed[place])}, where nudging it measures "
                    f"{number((left + right) / 2)}.",
                    "Change one weight a little, and the change in the error gives its true "
                    "slope. Backpropagation must agree. It does not if it takes f′(a) for f′(z), "
                    "or steps a bias once for every weight.",
                    Place("network", k + 1, (model.locate(place)[1],)),
                    fixes.without("Correct the gradient", ("slope_at_output", "bias_per_weight")),
                )
    return None


def _probes(slopes: Array) -> Integers:
    """A few places, from the steepest down. A wrong slope can be nearly right at any one."""
    order = np.argsort(-np.abs(slopes))
    order = order[np.abs(slopes[order]) >= 1e-5]  # The rest are held still, or too flat to measure.
    return order[:: -(-len(order) // PROBES) or 1]


def _measured_slopes(model: Model, place: int, rows: Sample, loss: int) -> tuple[float, float]:
    """The error's slope just below and just above a parameter's value."""
    errors, nudged = [], model.parameters.copy()
    for nudge in -NUDGE, 0, NUDGE:
        nudged[place] = model.parameters[place] + nudge
        errors.append(rows.losses(Model(model.net, nudged), loss).mean())
    left, right = np.diff(errors) / NUDGE
    return left, right


def restarting(patient: Patient) -> Finding | None:
    """An epoch that learns nothing should leave the weights alone, but it puts them back."""
    run = patient.run
    moved = float(np.abs(run.state.parameters - run.initial).max())
    if not (run.epoch and moved):
        return None
    still = replace(
        patient.setup_for(patient.train[:1]), training=patient.training.but(learning_rate=0)
    )
    copy = replace(Run.begin(still, run.initial), state=replace(run.state, epoch=0))
    if not np.array_equal(trained(copy, 1).state.parameters, run.initial):
        return None
    return Finding(
        f"Each epoch throws the last one's work away: at epoch {run.epoch:,} the weights have "
        f"moved by at most {number(moved)}, and the next begins by putting them back.",
        "Learning is many small steps that add up. If the weights are set up inside the loop "
        "over epochs, and not once before it, the network never gets further than one epoch.",
        Place("error"),
        fixes.without("Keep the weights", ("reset_each_epoch",)),
    )


def forgetting(patient: Patient) -> Finding | None:
    """The rows that were trained on last are answered far better than the rest."""
    chosen, rows, epoch = patient.training, patient.setup.data.train_rows, patient.run.epoch
    if chosen.order == "shuffled" or not epoch or not patient.is_high:
        return None
    if chosen.order == "one_at_a_time":
        latest = rows[[(epoch - 1) // chosen.repeats % len(rows)]]
        is_lingering = min(chosen.repeats, epoch) >= LINGERING
    else:
        latest, is_lingering = rows[-max(chosen.batch_size or len(rows), len(rows) // 10) :], False
    own, overall = (
        sample.losses(patient.model, patient.loss).mean()
        for sample in (patient.sample(latest), patient.train)
    )
    fix = fixes.training("Shuffle the rows", order="shuffled", repeats=1)
    is_by_heart = is_lingering and own < overall / 10
    if not (is_by_heart or (own < overall / 3 and patient.is_stuck and patient.cure([fix]))):
        return None
    verdict = (
        "The latest row is learned at the others' cost."
        if len(latest) == 1
        else "The latest rows are learned at the others' cost."
    )
    return Finding(
        f"{verdict} The error is {number(own)} there, but {number(overall)} over all rows.",
        "All rows share the same weights. Many steps on one row, or on rows of one kind, "
        "overwrite what the others taught, and the network ends by repeating the last answer "
        "it saw. Shuffled rows pull on the weights in turn, so it must suit them all.",
        Place("output"),
        fix,
    )
