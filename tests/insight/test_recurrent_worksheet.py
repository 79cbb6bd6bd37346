"""The worksheet of recurrent layers, checked as a reader with a calculator would."""

import numpy as np
import pytest
from calculator import all_pages, calculated
from making import regression, typed

from nnviz.experiment import edits
from nnviz.export.worksheet import exercise
from nnviz.insight.worksheet.equations import Equations
from nnviz.insight.worksheet.update import Worksheet

RNN, LSTM = {"kind": "rnn", "neurons": 2}, {"kind": "lstm", "neurons": 2}


def small(*layers, steps=3):
    run = typed(regression(1, inputs=2 * steps, shape=[steps, 2]), [*layers, {}])
    drawn = np.random.default_rng(1).normal(0, 0.7, len(run.initial))
    return edits.with_parameters(run, np.arange(len(drawn)), run.setup.without_absent_biases(drawn))


def titles(run):
    return [page.title for page in all_pages(Equations(Worksheet(run, 0))) if "step" in page.title]


@pytest.mark.parametrize("steps", [1, 3, 5])
@pytest.mark.parametrize(
    "layers",
    [
        [RNN],
        [LSTM],
        [RNN | {"activation": "relu", "bias": "off"}, RNN],
        [LSTM, RNN, {"kind": "norm"}],
        [{"kind": "norm"}, RNN, LSTM],
    ],
)
@pytest.mark.parametrize("thresholds", [False, True])
def test_every_line_adds_up(layers, steps, thresholds):
    maths = Equations(Worksheet(small(*layers, steps=steps), 0), thresholds=thresholds)
    worked = [e for page in all_pages(maths) for e in page.equations() if e.right]
    assert len(worked) > 30
    for line in worked:
        expected = pytest.approx(calculated(line.left.numbers), rel=2e-3, abs=2e-5)
        assert calculated(line.right.numbers) == expected, line.worked


def test_it_goes_through_three_plain_steps_and_back_and_through_one_of_an_lstm():
    forward = [(name, t) for t in (3, 4, 5) for name in ("Sums", "States")]
    pages = [*forward, *(("Deltas", t) for t in (5, 4, 3))]
    assert titles(small(RNN, steps=5)) == [
        f"{name} of layer 1 at step {t} of 5" for name, t in pages
    ]
    assert titles(small(LSTM))[:2] == [f"{n} of layer 1 at step 3 of 3" for n in ("Sums", "States")]


@pytest.mark.parametrize("layer", [RNN, LSTM])
def test_the_exercise_gives_the_state_that_it_starts_from(layer):
    run = small(layer | {"neurons": 30}, steps=5)
    states = run.model.steps(0, run.model.trace(run.setup.examples.x))["state"][0]
    given, answers = exercise(run).split("## Questions")
    start = 2 if layer is RNN else 4
    assert f"h_{{1}}^{{(1)}}({start}) = {states[start - 1, 0]:.6g}" in given
    assert f"| 30 | {states[-1, -1]:.6g} |" in answers
