"""Training in single precision: who gets it, that it is right, and that it repeats."""

from dataclasses import replace

import numpy as np
import pytest
from making import regression, typed

from nnviz.experiment import edits, files
from nnviz.experiment.document import run_of
from nnviz.experiment.trainer import rewound, trained
from nnviz.insight.doctor import diagnose

LARGE = [(40, "tanh"), {}]


def table(rows=120):
    x = np.random.default_rng(3).normal(size=(rows, 64))
    return {"kind": "classification", "inputs": x.tolist(), "labels": x[:, :3].argmax(1).tolist()}


def test_only_a_large_new_network_gets_single():
    def precision(layers, version=3, **more):
        content = {"format": "nnviz", "version": version, "task": table()} | more
        return run_of(content | {"network": {"layers": layers}}).setup.training.precision

    large = [{"neurons": 40}, {}]
    assert precision(large) == "single"
    assert precision([{"neurons": 4}, {}]) == "double"
    assert precision(large, version=1) == precision(large, version=2) == "double"
    assert precision(large, training={"precision": "double"}) == "double"
    assert precision([{"weights": [[0.1] * 64] * 40}, {}]) == "double"


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("optimizer", ["sgd", "nesterov", "adagrad", "rmsprop", "adam"])
def test_single_learns_what_double_does_but_for_rounding(optimizer):
    single, double = (
        trained(typed(table(), LARGE, optimizer=optimizer, l2=0.01, precision=precision), 3)
        for precision in ("single", "double")
    )
    weights = single.state.parameters
    assert weights.dtype == single.state.memory.dtype == float
    np.testing.assert_array_equal(weights, weights.astype(np.float32))
    np.testing.assert_allclose(weights, double.state.parameters, atol=1e-4)
    np.testing.assert_allclose(single.history.records, double.history.records, atol=1e-4)
    assert single.history.test_errors[-1] == pytest.approx(single.answers.test_error, rel=1e-5)


@pytest.mark.usefixtures("route")
def test_saving_resuming_and_rewinding_are_bit_for_bit(tmp_path):
    def with_a_change(run):
        return edits.with_parameters(trained(run, 3), np.array([0]), np.array([0.1]))

    start = typed(table(), LARGE, precision="single")
    whole = trained(with_a_change(start), 600)
    files.save(trained(with_a_change(start), 298), tmp_path / "run.nnviz")
    half = files.load(tmp_path / "run.nnviz")
    replayed = rewound(replace(whole, keyframes=whole.keyframes[:1]), 301)
    for ours, theirs in (trained(half, 302), whole), (replayed, half):
        np.testing.assert_array_equal(ours.state.parameters, theirs.state.parameters)
        np.testing.assert_array_equal(ours.state.memory, theirs.state.memory)
        np.testing.assert_array_equal(ours.past.records, theirs.past.records)


def test_the_precision_follows_a_network_that_starts_again_unless_it_was_chosen():
    def with_width(run, neurons):
        return edits.with_layer(run, 0, neurons=neurons)

    large = with_width(typed(table(), [(4, "tanh"), {}]), 40)
    assert large.setup.training.precision == "single"
    assert with_width(large, 4).setup.training.precision == "double"
    assert with_width(typed(table(), LARGE), 50).setup.training.precision == "double"


def test_the_record_is_of_a_fixed_sample_but_the_scores_are_of_every_row():
    def error(run, rows):
        x, t = run.setup.examples.x[rows], run.setup.examples.t[rows]
        return -np.mean(np.log((run.model.outputs(x) * t).sum(axis=1)))

    run = trained(typed(table(2400), LARGE, precision="single"), 2)
    data, sample = run.setup.data, run.setup.recorded
    assert (len(sample.train_rows), len(sample.test_rows)) == (500, 500)
    assert set(sample.test_rows) < set(data.test_rows)
    assert run.history.train_errors[-1] == pytest.approx(error(run, sample.train_rows), rel=1e-5)
    assert run.history.test_errors[-1] == pytest.approx(error(run, sample.test_rows), rel=1e-5)
    assert run.answers.test_error == pytest.approx(error(run, data.test_rows), rel=1e-12)

    for chosen in {"precision": "double"}, {"precision": "single", "target_error": 0.01}:
        run = trained(typed(table(2400), LARGE, **chosen), 2)
        assert run.history.train_errors[-1] == pytest.approx(error(run, data.train_rows), rel=1e-5)


def test_a_frozen_layer_keeps_all_its_digits():
    start = typed(table(), [{"neurons": 40, "frozen": True}, {}], precision="single")
    np.testing.assert_array_equal(trained(start, 2).model.weights(0), start.model.weights(0))


@pytest.mark.usefixtures("route")
def test_a_run_that_blows_up_stops_at_its_last_finite_epoch():
    layers = [(40, "linear"), (2, "linear")]
    run = typed(
        regression(inputs=64), layers, optimizer="sgd", learning_rate=1.0, precision="single"
    )
    run = trained(run, 50)
    assert run.diverged
    assert np.isfinite(run.history.train_errors).all()


@pytest.mark.usefixtures("route")
def test_a_sure_and_wrong_softmax_has_a_finite_error():
    run = trained(typed(table(), LARGE, init_scale=1000, precision="single"), 1)
    assert not run.diverged
    assert 10 < run.history.train_errors[-1] < 100


def test_the_doctor_finds_no_fault_that_double_does_not_have():
    single, double = (
        [found.code for found in diagnose(trained(typed(table(), LARGE, precision=precision), 30))]
        for precision in ("single", "double")
    )
    assert single == double
