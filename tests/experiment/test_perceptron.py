from fractions import Fraction

import numpy as np
import pytest
from making import typed

from nnviz.engine import routes
from nnviz.experiment import files
from nnviz.experiment.trainer import trained
from nnviz.insight.lesson import LESSONS, load_lesson

ROWS = [[0, 0], [0, 1], [1, 0], [1, 1]]
AND = {"kind": "classification", "inputs": ROWS, "labels": [0, 0, 0, 1], "scaling": "none"}
BY_HAND = {"optimizer": "sgd", "loss": "half_squared", "batch_size": 1, "order": "fixed"}


@pytest.mark.parametrize(("step", "no"), [("threshold", 0), ("signum", -1)])
def test_a_step_neuron_learns_and_as_in_rosenblatts_rule(step, no):
    run = typed(AND, [(1, step)], perceptron=True, learning_rate=0.25, **BY_HAND)
    w = run.initial.copy()
    for _ in range(30):
        for row, target in zip(ROWS, [no, no, no, 1], strict=True):
            x = np.array([*row, 1])
            fires = w @ x >= 0 if step == "threshold" else w @ x > 0
            w += 0.25 * (target - (1 if fires else no)) * x
    run = trained(run, 30)
    assert run.state.parameters == pytest.approx(w)
    assert run.answers.train_error == 0


def test_without_the_rule_a_step_neuron_never_moves():
    run = typed(AND, [(1, "threshold")], **BY_HAND)
    assert np.array_equal(trained(run, 30).state.parameters, run.initial)


@pytest.mark.parametrize("is_plain", [False, True])
@pytest.mark.parametrize("rate", ["0.1", "0.3", "0.07"])
@pytest.mark.parametrize(("step", "no"), [("threshold", 0), ("signum", -1)])
def test_sums_of_exactly_zero_come_out_as_in_exact_fractions(monkeypatch, step, no, rate, is_plain):
    monkeypatch.setattr(routes, "always_plain", is_plain)
    for start in np.random.default_rng(0).integers(-5, 6, (8, 3)):
        layer = {"activation": step, "weights": [list(start[:2] / 10)], "biases": [start[2] / 10]}
        run = typed(AND, [layer], perceptron=True, learning_rate=float(rate), **BY_HAND)
        w = np.array([Fraction(int(tenths), 10) for tenths in start])
        for row, target in 20 * list(zip(ROWS, [no, no, no, 1], strict=True)):
            z = w @ [*row, 1]
            fires = z >= 0 if step == "threshold" else z > 0
            w += Fraction(rate) * (target - (1 if fires else no)) * np.array([*row, 1], object)
        assert trained(run, 20).state.parameters == pytest.approx(w.astype(float))


def test_the_first_lesson_learns_a_row_at_a_time_and_ends_at_and_by_hand():
    run = files.example("and")
    for step in load_lesson(LESSONS["and"]).steps:
        run = step.applied(run)
    w = np.array([Fraction(0)] * 3)
    for epoch in range(run.setup.training.epochs):
        x, target = np.array([*ROWS[epoch % 4], 1], object), AND["labels"][epoch % 4]
        w += Fraction(1, 10) * (target - int(w @ x >= 0)) * x
        run = trained(run, 1)
        assert run.state.parameters == pytest.approx(w.astype(float))
    assert [w @ [*row, 1] >= 0 for row in ROWS] == AND["labels"]
