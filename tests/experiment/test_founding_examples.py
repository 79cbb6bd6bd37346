"""The founding examples, and what default settings make of a sequence."""

import numpy as np
import pytest
from making import sequence, typed
from sklearn.datasets import load_diabetes

from nnviz.experiment import edits
from nnviz.experiment.files import example
from nnviz.experiment.trainer import trained
from nnviz.insight.doctor import diagnose


def finished(name, seed):
    return trained(edits.with_training(example(name), seed=seed))


@pytest.mark.parametrize("seed", range(10))
def test_squares_finds_961_without_seeing_it(seed):
    run = finished("squares", seed)
    assert run.setup.task.values.max() == 900
    assert run.answers.forecast(1)[0] == pytest.approx(961, abs=1)


def test_naive_squares_answers_the_last_target():
    assert finished("squares-naive", 0).answers.forecast(1)[0] == pytest.approx(900, abs=0.05)


@pytest.mark.parametrize("seed", range(10))
def test_ring_is_learned_and_the_naive_ring_is_not(seed):
    assert finished("ring", seed).answers.accuracy(np.arange(150)) >= 0.98
    assert finished("ring-naive", seed).answers.accuracy(np.arange(150)) < 0.75


@pytest.mark.parametrize("length", [6, 12, 30, 200])
@pytest.mark.parametrize(
    "powers",
    [(0, 3, 2), (0, -0.1, 5), (0, 1e6, 0), (1, 0, 0), (0.5, 0.5, 0), (-2, 7, 1000), (1, -50, 0)],
)
def test_linear_and_quadratic_sequences(powers, length):
    *known, following = np.polyval(powers, np.arange(1, length + 2))
    forecast = trained(typed(sequence(known))).answers.forecast(1)[0]
    assert forecast == pytest.approx(following, abs=0.03 * abs(following - known[-1]))


def test_fibonacci_by_ratio():
    numbers = [1, 1]
    while len(numbers) < 30:
        numbers.append(numbers[-1] + numbers[-2])
    run = trained(typed(sequence(numbers, predict="ratio")))
    assert run.answers.forecast(2) == pytest.approx([1_346_269, 2_178_309], rel=0.005)


def test_default_settings_do_not_overfit_a_small_noisy_table():
    """Ordinary least squares gets an R² of about 0.5 on this data."""
    x, y = load_diabetes(return_X_y=True)
    task = {"kind": "regression", "inputs": x, "targets": y}
    runs = [trained(typed(task, seed=seed)) for seed in range(5)]
    assert np.median([run.answers.r2(run.setup.data.test_rows) for run in runs]) > 0.4


@pytest.mark.parametrize("rows", [20, 30, 50, 99])
@pytest.mark.parametrize("curve", [np.negative, np.square, np.sin, lambda x: np.sin(2 * x)])
def test_default_settings_follow_a_clean_curve_through_few_rows(curve, rows):
    x = np.linspace(-3, 3, rows)
    run = trained(typed({"kind": "regression", "inputs": x, "targets": curve(x)}))
    assert run.answers.r2(np.arange(rows)) > 0.95


@pytest.mark.parametrize("copies", [1, 2])
def test_default_settings_do_not_trace_the_noise_about_a_line(copies):
    random, between = np.random.default_rng(0), np.linspace(-3, 3, 200)[:, None]
    x = random.uniform(-3, 3, 40)
    x, y = np.tile([x, x + random.normal(0, 2, 40)], copies)
    run = trained(typed({"kind": "regression", "inputs": x, "targets": y}))
    assert np.diff(run.answers.predict(between)[:, 0]).min() > 0


def test_default_settings_tell_five_grades_apart_by_one_input():
    hours = np.linspace(0, 9.9, 40)
    grades = (hours // 2).astype(int).tolist()
    run = trained(typed({"kind": "classification", "inputs": hours, "labels": grades}))
    assert run.answers.accuracy(run.setup.data.train_rows) > 0.95
    assert diagnose(run) == ()
