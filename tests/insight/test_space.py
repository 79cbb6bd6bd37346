"""Space, Pieces, Perceptron and the race, against the engine and against scikit-learn."""

import tracemalloc
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from making import classification, regression, typed
from sklearn.decomposition import PCA

from nnviz.engine import routes
from nnviz.engine.activations import ACTIVATIONS
from nnviz.experiment import edits, files
from nnviz.experiment.trainer import trained
from nnviz.insight.basics import after_learning, next_row
from nnviz.insight.borders import Scores, tipping_output, tipping_sum
from nnviz.insight.landscape import survey
from nnviz.insight.pieces import pieces_of
from nnviz.insight.principal_components import plane_for
from nnviz.insight.space import Space, code_stage, decoded, stage_count, telling_stage


def sights_of(run, before=None, **how):
    stages = range(stage_count(run.setup))
    return next(filter(None, Space(run.setup).projecting(run, stages, before or {}, **how)))


@pytest.mark.parametrize("name", ["ring", "spiral", "iris", "surface", "bars", "remember"])
def test_space_plots_the_engines_own_sums_and_outputs(name):
    run = files.example(name)
    space, sights = Space(run.setup), sights_of(run)
    trace = run.model.trace(run.setup.data.x[space.rows])
    signals = [signal for pair in zip(trace.z, trace.a, strict=True) for signal in pair]
    for stage, values in enumerate(signals, 1):
        sight = sights[stage]
        if sight.directions is not None:
            assert np.allclose(sight.directions.T @ sight.directions, np.eye(2))
            values = values @ sight.directions
        assert np.allclose(sight.spots.rows[:, : values.shape[1]], values, rtol=0, atol=1e-12)


def test_the_grid_goes_through_the_same_layers_as_the_rows():
    run = typed(classification(30, 2, inputs=np.random.default_rng(0).normal(size=(30, 2))),
                [(2, "tanh"), (1, "sigmoid")])  # fmt: skip
    sights, w, b = sights_of(run), run.model.weights(0), run.model.biases(0)
    grid = run.setup.data.encode(sights[0].spots.grid)
    assert np.allclose(sights[2].spots.grid, np.tanh(grid @ w.T + b))


@pytest.mark.parametrize("name", ["ring", "spiral", "rings"])
def test_each_row_lies_on_the_side_of_the_border_that_the_network_says(name):
    run = trained(files.example(name), 200)
    sights, stage = sights_of(run), telling_stage(run.setup)
    for sight in sights[stage], sights[stage + 1], sights[stage + 2]:
        if not sight.is_cut:
            scores = sight.spots.rows @ sight.scores.weights.T + sight.scores.biases
            assert np.array_equal(scores.argmax(axis=1), run.answers.classes)
    # The curved border of the inputs has become the straight one.
    sight = sights[stage]
    assert not sight.is_cut
    scores = np.sort(sight.spots.border @ sight.scores.weights.T + sight.scores.biases)
    assert np.median(scores[:, -1] - scores[:, -2]) < 0.1


def test_regions_share_out_the_rectangle_by_the_highest_score():
    random = np.random.default_rng(1)
    scores, area = Scores(random.normal(size=(6, 2)), random.normal(size=6)), 0
    for k, corners in enumerate(scores.regions(np.array([[-3.0, 3], [-2, 2]]))):
        if len(corners):
            assert (scores.weights @ corners.mean(axis=0) + scores.biases).argmax() == k
            x, y = corners.T
            area += (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2
    assert area == pytest.approx(24)


@pytest.mark.parametrize("row", [a for a in ACTIVATIONS if not a.is_humped and a.name != "softmax"])
def test_the_border_is_where_the_answer_tips(row):
    below, above = row.value(tipping_sum(row) + np.array([-1e-6, 1e-6]))
    assert below <= tipping_output(row) < above


@pytest.mark.parametrize("neurons", [16, 80])
def test_the_plane_is_that_of_the_principal_components(neurons):
    run = trained(edits.with_layer(files.example("digits"), 0, neurons=neurons), 3)
    values = run.model.trace(run.setup.data.x[Space(run.setup).rows]).a[0]
    best = PCA(2).fit(values).explained_variance_ratio_.sum()
    assert 0.98 * best < sights_of(run)[2].share <= best + 1e-9


def test_the_plane_turns_smoothly_while_two_components_change_places():
    rows = np.random.default_rng(0).normal(size=(300, 5))
    rows -= rows.mean(axis=0)
    planes = [None]
    for third in np.linspace(1, 2.9, 150):
        centred = rows * [3, 2, third, 0.5, 0.1]
        planes.append(plane_for(centred, np.empty((5, 0)), planes[-1], rows[:, :2]))
        best = PCA(2).fit(centred).explained_variance_.sum()
        assert (centred @ planes[-1]).var(axis=0, ddof=1).sum() > 0.979 * best
    moves = [np.abs(new - old).max() for old, new in pairwise(planes[1:])]
    assert max(moves) < 0.2
    assert max(moves[:40]) < 1e-12
    assert abs(planes[-1][2, 1]) > 0.9


@pytest.mark.parametrize("size", [0, 1e99])
def test_weights_that_are_all_zero_or_huge_still_give_finite_places(size):
    run = files.example("spiral")
    run = replace(run, state=replace(run.state, parameters=size * run.state.parameters))
    for sight in sights_of(run, sights_of(run)).values():
        assert all(np.isfinite(part).all() for part in sight.spots)


def test_a_rows_code_draws_the_networks_own_answer_for_it():
    run = files.example("autoencoder")
    stage, rows = code_stage(run.setup), run.setup.task.inputs[:5]
    codes = run.model.trace(run.setup.data.encode(rows)).a[stage // 2 - 1]
    assert stage == telling_stage(run.setup) == 4
    assert np.allclose(decoded(run, stage, codes), run.answers.predict(rows), rtol=0, atol=1e-9)


@pytest.mark.parametrize("hidden", [[(1, "relu")], [(12, "tanh")], [(5, "tanh"), (40, "relu")]])
def test_the_pieces_add_up_to_the_output(hidden):
    run = trained(typed(regression(40, 1, 1), [*hidden, (1, "linear")]), 20)
    run = edits.with_layer(run, 0, silenced=(0,), dropout=0.3)
    rows = np.linspace(-5, 5, 50)[:, None]
    pieces = pieces_of(run, rows)
    assert len(pieces.parts) == hidden[-1][0]
    assert np.abs(pieces.added(len(pieces.parts)) - run.answers.predict(rows)[:, 0]).max() < 1e-9


@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
def test_a_perceptrons_next_update_is_the_one_that_training_makes(optimizer):
    run = edits.with_training(files.example("and"), order="one_at_a_time", optimizer=optimizer)
    for epoch in range(6):
        assert next_row(run) == epoch % 4
        expected, run = after_learning(run, next_row(run)), trained(run, 1)
        assert np.allclose(expected.parameters, run.state.parameters, rtol=0, atol=1e-12)


def test_a_race_has_every_path_on_its_map_but_one_that_runs_away():
    start = edits.with_depth(files.example("curve"), 0)
    slow, fast, wild = (
        trained(edits.with_training(start, optimizer="sgd", learning_rate=rate), 10)
        for rate in (0.001, 0.1, 5)
    )
    *_, landscape = filter(None, survey(slow, (0, 1), rough=True, rivals=[fast, wild]))
    assert np.array_equal(landscape.rivals[0].points[-1], fast.state.parameters)
    assert [landscape.frame.holds(path.points) for path in landscape.rivals] == [True, False]
    assert np.ptp(landscape.frame.bounds) < 20


def test_a_race_of_large_networks_takes_no_more_memory_than_their_paths_need(monkeypatch):
    monkeypatch.setattr(routes, "always_plain", True)
    start = typed(regression(), [(200, "tanh"), (200, "tanh"), (2, "linear")], batch_size=25)
    first, *rivals = (trained(edits.new_weights(start, seed), 2) for seed in range(1, 5))
    tracemalloc.start()
    next(survey(first, rough=True, rivals=rivals))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * (4 * 3 * start.initial.nbytes)  # Four paths of three points.
