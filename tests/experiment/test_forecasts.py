"""What a sequence gets by default, and what the trained network then forecasts."""

import numpy as np
import pytest
from making import sequence, typed
from sklearn.linear_model import Ridge

from nnviz.data import task_cells
from nnviz.data.sequences.ridge import best_fit
from nnviz.experiment import edits, files
from nnviz.experiment.document import run_of
from nnviz.experiment.trainer import trained
from nnviz.problems import InputError

N = np.arange(1.0, 36)
SEASON = [100, 115, 125.98, 130, 125.98, 115, 100, 85, 74.02, 70, 74.02, 85]
RULES = {
    "constant": 0 * N + 7,
    "line": 0.1 * N + 1e6,
    "parabola": 50 - 3 * N + N**2 / 2,
    "cubic": N**3 - 30 * N**2,
    "late cubic": 0.1 * (N + 1000) ** 3,
    "doubling": 3 * 2**N,
    "shrinking": 0.1**N,
    "alternating": (-1.5) ** N,
    "doubling less one": 2**N - 1,
    "wave": 100 + np.sin(N),
    "cycle of 2": np.resize([0, 1], 35),
    "cycle of 5": np.resize([3, -1, 4, 1, 5], 35),
    "cycle of 7": np.resize([3, 1, 4, 1, 5, 9, 2], 35),
}


def forecast(values, **settings):
    return trained(typed(sequence(values, **settings))).answers.forecast(5)


def noisy(count=60, seed=0):
    trend, noise = np.arange(count), np.random.default_rng(seed).normal(0, 3, count)
    return np.resize(SEASON, count) + trend + noise


def with_holes(values, *holes):
    return [None if place in holes else value for place, value in enumerate(values)]


@pytest.mark.parametrize("count", [10, 17, 30])
@pytest.mark.parametrize("rule", RULES)
def test_a_rule_is_continued_to_a_thousandth_of_a_step(rule, count):
    values = RULES[rule][: count + 5]
    steps = np.abs(np.diff(values))[-5:]
    assert (np.abs(forecast(values[:count]) - values[count:]) <= 1e-3 * steps + 1e-12).all()


@pytest.mark.parametrize(
    ("values", "following"), [([1, 2, 3], 4), ([1, 4, 9, 16, 25], 36), ([1, 1, 2, 3, 5], 8)]
)
def test_a_few_values_are_enough_to_show_a_rule(values, following):
    assert forecast(values)[0] == pytest.approx(following)


def test_a_rule_is_still_continued_with_a_longer_window_than_it_needs():
    run = trained(edits.with_task_settings(typed(sequence(N[:20] ** 2)), window=6))
    np.testing.assert_allclose(run.answers.forecast(5), N[20:25] ** 2)


@pytest.mark.parametrize("rule", [np.sin(np.arange(1005) / 7), 100 * 1.05 ** N[:17]])
def test_a_rule_with_rounded_values_is_continued_to_a_hundredth_of_a_step(rule):
    step = np.abs(np.diff(rule))[-20:].mean()
    np.testing.assert_allclose(forecast(rule[:-5].round(4)), rule[-5:], atol=0.01 * step)


def test_backpropagation_ends_where_ridge_regression_does():
    run = typed(sequence(noisy()))
    x, t, l2 = run.setup.data.x, run.setup.examples.t[:, 0], run.setup.training.l2
    ridge = Ridge(alpha=l2 * len(x) / 2, fit_intercept=False)
    weights = ridge.fit(x, t).coef_
    assert not np.allclose(run.model.weights(0)[0], weights, atol=0.1)
    np.testing.assert_allclose(trained(run).model.weights(0)[0], weights, atol=1e-6)
    left_out = ridge.fit(x[1:], t[1:]).predict(x[:1])
    assert best_fit(x, t).misses[0] == pytest.approx(abs(left_out[0] - t[0]))


@pytest.mark.parametrize(("season", "count"), [(7, 21), (12, 24), (24, 96), (52, 110), (10, 80)])
def test_a_season_is_found(season, count):
    random = np.random.default_rng(0)
    clean = np.resize(random.normal(100, 20, season), count + 5)
    said = forecast(clean[:count] + random.normal(0, 2, count))
    assert np.abs(said - clean[count:]).mean() < 5


def test_the_test_share_has_no_say_in_any_default():
    values = np.array(with_holes(noisy(), 20), float)
    others = np.append(values[:-8], np.arange(8) * 1000)
    one, other = (trained(typed(sequence(v, test_fraction=0.2))) for v in (values, others))
    assert one.setup.task.framing == other.setup.task.framing
    assert one.setup.training == other.setup.training
    np.testing.assert_array_equal(one.state.parameters, other.state.parameters)


# Holes


@pytest.mark.parametrize("holes", [(30, 64, 67), (0, 1, 5), (70, 71), range(20, 35)])
def test_holes_keep_the_seasons_in_step(holes):
    np.testing.assert_allclose(forecast(with_holes(SEASON * 6, *holes)), SEASON[:5])


@pytest.mark.parametrize("hole", [1, 9, 18])
def test_a_rule_is_followed_across_a_hole(hole):
    np.testing.assert_allclose(forecast(with_holes(N[:20] ** 3, hole)), N[20:25] ** 3)


def test_a_hole_is_no_answer_and_is_saved_as_a_hole(tmp_path):
    run = typed(sequence(noisy(), window=3))
    run = edits.with_task(run, task_cells.with_cell(run.setup.task, 10, 0, ""))
    np.testing.assert_array_equal(run.setup.task.targets[:, 0], np.delete(noisy(), 10)[3:])
    files.save(run, tmp_path / "holes.nnviz")
    assert task_cells.cell(files.load(tmp_path / "holes.nnviz").setup.task, 10, 0) == ""


def test_a_sequence_of_mostly_holes_is_still_forecast():
    assert np.isfinite(forecast(with_holes(noisy(), *range(1, 60, 2)))).all()


@pytest.mark.parametrize("values", [[None] * 5, [None, 1, None]])
def test_a_sequence_needs_two_known_values(values):
    with pytest.raises(InputError, match="no known value"):
        typed(sequence(values))


# Changing the sequence


def test_other_values_get_their_own_defaults():
    run, fresh = edits.with_values(typed(sequence(N**2)), noisy()), typed(sequence(noisy()))
    assert run.setup.task == fresh.setup.task
    assert (run.setup.layers, run.setup.training) == (fresh.setup.layers, fresh.setup.training)


def test_a_cell_that_breaks_the_rule_brings_a_penalty():
    run = typed(sequence(N**2))
    edited = edits.with_task(run, task_cells.with_cell(run.setup.task, 20, 0, "400"))
    assert run.setup.training.l2 == 0 < edited.setup.training.l2


def test_what_the_user_chose_outlasts_other_values():
    example = files.example("squares")
    run = edits.with_training(edits.with_task_settings(example, window=6), learning_rate=0.05)
    setup = edits.with_values(run, noisy(), example.setup).setup
    assert (setup.task.window, setup.training.learning_rate, len(setup.layers)) == (6, 0.05, 1)
    run = edits.with_layer(example, 0, neurons=5)
    assert edits.with_values(run, noisy(), example.setup).setup.layers == run.setup.layers


@pytest.mark.parametrize(
    ("task", "network", "sizes"),
    [({"window": 4}, {}, (4, 8, 1)), ({}, {"layers": [{"neurons": 3}, {}]}, (12, 3, 1))],
)
def test_a_typed_version_1_file_keeps_the_defaults_that_it_counted_on(task, network, sizes):
    content = {"format": "nnviz", "version": 1, "task": sequence(N**2, **task), "network": network}
    setup = run_of(content).setup
    assert (setup.sizes, setup.training.l2) == (sizes, 0)
    assert setup.task.framing[1:] == ("values", "change", "standard")


@pytest.mark.parametrize("predict", ["ratio", "value"])
@pytest.mark.parametrize("values", [1.2**N + N, noisy(101)], ids=["rule", "noisy"])
def test_the_other_settings_follow_what_is_predicted(values, predict):
    usual = typed(sequence(values[:-5]))
    run = edits.with_task_settings(usual, predict=predict)
    np.testing.assert_allclose(trained(run).answers.forecast(5), values[-5:], rtol=0.1)
    assert edits.with_task_settings(run, predict="change").setup.task == usual.setup.task


@pytest.mark.parametrize("count", [12, 24, 40])
@pytest.mark.parametrize("back", [1, 2, 6])
def test_a_spike_does_not_blow_the_forecast_up(count, back):
    for seed in range(3):
        values = 50 + np.random.default_rng(seed).normal(size=count)
        values[-back] = 5000
        forecast = trained(typed(sequence(values))).answers.forecast(5)
        assert forecast == pytest.approx(values[-1], rel=0.1), seed
