"""What the doctor says of sequences that are very short, spiky or ever steeper."""

import numpy as np
import pytest
from ailments import example

from nnviz.data.sequences.task import SequenceTask
from nnviz.experiment import edits
from nnviz.experiment.settings import Layer
from nnviz.experiment.trainer import trained
from nnviz.insight.doctor import diagnose

FIBONACCI = [1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233, 377, 610]


def run_on(values, *hidden, **keys):
    run = edits.new_run(SequenceTask.of(values=values, **keys))
    return edits.with_layers(run, (*hidden, *run.setup.layers))


def codes(run):
    return [finding.code for finding in diagnose(run)]


@pytest.mark.parametrize("values", [[3, 8], [90, 20], [1, 5, 6, 12], [2, 4, 5, 9]])
def test_a_handful_of_values_is_not_stalled(values):
    assert codes(trained(run_on(values))) == []


@pytest.mark.parametrize("place", [10, 25, 40, 55, 70])
def test_one_spike_is_no_reason_for_another_network(place):
    values = 50 + np.random.default_rng(place).normal(size=80)
    values[place] = 5000
    assert {*codes(trained(run_on(values)))} <= {"no_better_than_guessing"}


@pytest.mark.parametrize(("values", "following"), [(FIBONACCI, 987), (2.0 ** np.arange(12), 4096)])
def test_a_recurrent_layer_cannot_follow_ever_faster_growth(values, following):
    run = trained(run_on(values, Layer(kind="rnn")))
    assert run.answers.forecast(1) < 0.95 * following
    (finding,) = diagnose(run)
    assert finding.code == "extrapolating"
    mended = trained(finding.fix.apply(run))
    assert mended.answers.forecast(1) == pytest.approx(following, rel=1e-3)


def test_the_test_values_do_not_decide_whether_it_extrapolates():
    framing = {"window": 2, "predict": "value", "test_fraction": 0.25}
    rising = np.arange(42.0)
    runs = [run_on(v, Layer(), **framing) for v in (rising, np.append(rising[:32], [5] * 10))]
    first, second = ([(f.code, f.message) for f in diagnose(run)] for run in runs)
    assert first == second
    assert first[0][0] == "extrapolating"


def test_a_memory_task_is_given_time_to_leave_its_plateau():
    assert codes(trained(example("remember", seed=1), 40)) == []
