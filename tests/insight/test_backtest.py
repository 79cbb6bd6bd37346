"""A forecast's range and usual error, and what the command line and the doctor make of them."""

import json
from pathlib import Path

import numpy as np
import pytest
from making import sequence, typed

from nnviz import cli
from nnviz.experiment import edits, files
from nnviz.experiment.trainer import trained
from nnviz.insight import backtest as backtests
from nnviz.insight.backtest import backtest, forecast_range
from nnviz.insight.doctor import diagnose
from nnviz.insight.report import report

FAULTS = Path(__file__).parents[1] / "faults"


@pytest.fixture
def train(capsys):
    def call(name, *options):
        assert cli.main(["train", str(FAULTS / f"{name}.csv"), "--json", *options]) == 0
        return json.loads(capsys.readouterr().out)

    return call


def waves(count):
    return 10 * np.sin(np.arange(count) * np.pi / 6) + np.random.default_rng(0).normal(size=count)


def test_a_year_of_sales_is_forecast_soberly_and_with_a_range(train):
    said = train("sales12")
    assert 280 < min(said["forecast"]) < max(said["forecast"]) < 330
    assert np.all(np.diff([said[f"forecast{end}"] for end in ("_low", "", "_high")], axis=0) > 5)
    assert said["baseline_error"] == pytest.approx(np.mean([3, 1, 16, 7, 42]))
    assert said["findings"] == []


def test_the_primes_go_on_rising(train):
    forecast = train("primes15")["forecast"]
    assert 48 < forecast[0] < 54
    assert np.all((np.diff(forecast) > 2) & (np.diff(forecast) < 7))


def test_the_cubes_are_exact_as_far_as_the_horizon(train):
    said = train("cubes10", "--horizon", "7")
    for key in "forecast", "forecast_low", "forecast_high":
        np.testing.assert_allclose(said[key], np.arange(11, 18) ** 3)


def test_the_working_day_begins_on_time(train):
    np.testing.assert_allclose(train("hourly")["forecast"], [12, 82, 82, 82, 82], atol=2)


@pytest.mark.parametrize("test_fraction", [None, 0.25])
def test_a_coin_toss_walk_is_no_better_than_guessing(test_fraction):
    run = files.open_source(str(FAULTS / "coin_walk.csv"))
    [finding] = diagnose(trained(edits.with_task_settings(run, test_fraction=test_fraction)))
    assert finding.code == "no_better_than_guessing"
    assert finding.fix.text == "Trust the range more than the forecast"


def test_the_advice_does_not_depend_on_the_test_rows():
    walk = np.random.default_rng(1).choice([-1.0, 1.0], 200).cumsum()
    runs = (typed(sequence(v, test_fraction=0.25)) for v in (walk, [*walk[:160], *range(40)]))
    [one], [other] = (diagnose(trained(run)) for run in runs)
    assert one.message == other.message


def test_the_range_holds_about_four_in_five_of_the_values_that_follow():
    values = waves(1000)
    run = trained(typed(sequence(values[:400])))
    low, high = forecast_range(run, backtest(run))
    windows = np.lib.stride_tricks.sliding_window_view(values[400:-1], run.setup.task.window)
    misses = np.abs(run.answers.predict(windows)[:, 0] - values[-len(windows) :])
    assert 0.72 < np.mean(misses < (high[0] - low[0]) / 2) < 0.88
    assert backtest(run).error == pytest.approx(misses.mean(), rel=0.15)


def test_a_network_that_learned_noise_by_heart_shows_its_real_error():
    noise = np.random.default_rng(0).normal(size=40)
    run = trained(typed(sequence(noise, window=8), [(16, "tanh"), (1, "linear")], epochs=500))
    assert run.answers.train_error < 1e-4
    assert backtest(run).error > 0.5 * np.abs(noise).mean()


def test_the_copies_make_the_same_changes_as_the_run():
    run = trained(typed(sequence(waves(100))), 300)
    spoiled = trained(edits.with_training(run, l2=1000.0), 300)
    assert backtest(run).error < 0.5 * backtest(run).baseline_error
    assert backtest(spoiled).error > 0.95 * backtest(spoiled).baseline_error


def test_with_a_test_share_the_network_itself_is_judged():
    run = trained(typed(sequence(waves(200), test_fraction=0.25)))
    misses = np.abs(run.answers.outputs - run.setup.task.targets)[run.setup.data.test_rows]
    assert backtest(run).error == pytest.approx(misses.mean())


def test_counts_are_not_expected_below_zero():
    run = trained(typed(sequence(np.random.default_rng(0).poisson(0.5, 80).tolist())))
    assert forecast_range(run, backtest(run))[0].min() == 0


def test_a_run_too_long_to_repeat_says_why_it_has_no_range(monkeypatch):
    monkeypatch.setattr(backtests, "MOST_WORK", 1000)
    said = report(trained(typed(sequence(waves(50)))))
    assert "forecast_low" not in said
    assert backtests.TOO_LONG_TO_BACKTEST in said["notes"]
