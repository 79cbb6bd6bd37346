from collections import Counter

import numpy as np
import pytest
from making import classification, regression, typed

from nnviz.engine.activations import activation
from nnviz.engine.training import shuffle
from nnviz.experiment import edits
from nnviz.experiment.trainer import trained

LAYERS = [(4, "tanh"), (2, "linear")]


@pytest.mark.parametrize(
    ("name", "values", "slopes"),
    [
        ("threshold", [0, 1, 1], [0, 0, 0]),
        ("signum", [-1, -1, 1], [0, 0, 0]),
        ("relu", [0, 0, 1], [0, 0, 1]),
        ("leaky_relu", [-0.01, 0, 1], [0.01, 0.01, 1]),
        ("elu", [1 / np.e - 1, 0, 1], [1 / np.e, 1, 1]),
        ("satlin", [0, 0, 1], [0, 0, 0]),
        ("satlins", [-1, 0, 1], [0, 1, 0]),
        ("triangular", [0, 1, 0], [1, -1, -1]),
    ],
)
def test_activations_on_their_kinks(name, values, slopes):
    z, f = np.array([-1.0, 0.0, 1.0]), activation(name)
    assert f.value(z) == pytest.approx(values)
    assert f.slope(z, f.value(z)) == pytest.approx(slopes)


def test_every_shuffle_is_about_as_likely():
    rule, queue, seen = typed(regression(4)).setup.rule(), np.zeros(4, np.int64), Counter()
    for epoch in range(12_000):
        shuffle(rule, np.arange(4), epoch, queue)
        seen[tuple(queue)] += 1
    assert len(seen) == 24
    assert 420 < min(seen.values()) <= max(seen.values()) < 580


@pytest.mark.parametrize(
    ("init", "weights", "biases"),
    [
        ("positive", (0, 0.5), (-0.5, 0)),
        ("constant", (0.5, 0.5), (-0.5, -0.5)),
        ("zero", (0, 0), (0, 0)),
    ],
)
def test_initialisations(init, weights, biases):
    model = typed(regression(), [(300, "tanh"), (2, "linear")], init=init).model
    for values, span in (model.weights(0), weights), (model.biases(0), biases):
        assert (values.min(), values.max()) == pytest.approx(span, abs=0.02)


@pytest.mark.parametrize(("name", "variance"), [("tanh", 2 / 300), ("relu", 2 / 100)])
def test_auto_is_xavier_or_he(name, variance):
    model = typed(regression(inputs=100), [(200, name), (2, "linear")]).model
    assert model.weights(0).var() == pytest.approx(variance, rel=0.03)
    assert not model.biases(0).any()


@pytest.mark.parametrize(("init", "variance"), [("xavier", 2 / 300), ("he", 2 / 100)])
@pytest.mark.parametrize("name", ["tanh", "relu"])
def test_xavier_and_he_by_name_and_scaled(name, init, variance):
    run = typed(regression(inputs=100), [(200, name), {"kind": "norm"}, {}], init=init)
    model = edits.with_training(run, init_scale=3).model
    assert model.weights(0).var() == pytest.approx(9 * variance, rel=0.03)
    assert (model.weights(1) == 1).all()


def test_biases_can_be_held_or_left_out():
    layers = [{"neurons": 3, "bias": "fixed"}, {"bias": "off"}]
    run = typed(regression(), layers, init="positive")
    model = trained(run, 5).model
    assert list(model.biases(0)) == list(run.model.biases(0))
    assert not model.biases(1).any()
    assert (model.weights(0) != run.model.weights(0)).all()


def test_reset_each_epoch_ends_every_epoch_in_the_same_place():
    run = typed(regression(), LAYERS, optimizer="sgd", order="fixed", mistakes=["reset_each_epoch"])
    assert list(trained(run, 9).state.parameters) == list(trained(run, 1).state.parameters)


def test_the_record_is_dense_at_first_and_then_thins():
    run = trained(typed(regression(2), [(2, "linear")], optimizer="sgd"), 1_000_000)
    assert list(run.history.epochs[:1025]) == list(range(1025))
    assert len(run.history.epochs) < 6500


def test_the_recorded_error_is_the_loss_without_penalties_at_the_epoch_end():
    run = trained(typed(regression(40, test_fraction=0.25), LAYERS, l2=0.1), 7)
    losses = ((run.answers.outputs - run.setup.task.targets) ** 2).sum(axis=1)
    held_out = run.setup.data.held_out
    assert run.history.train_errors[-1] == pytest.approx(losses[~held_out].mean())
    assert run.history.test_errors[-1] == pytest.approx(losses[held_out].mean())


def test_training_stops_at_the_target_error():
    run = trained(typed(regression(), LAYERS, target_error=0.05, epochs=5000))
    assert run.history.epochs[-1] == run.epoch < 5000
    assert run.history.train_errors[-1] <= 0.05 < run.history.train_errors[:-1].min()


@pytest.mark.parametrize("rate", [1e150, 1.0, 0.5005])
def test_a_run_that_blows_up_keeps_its_last_finite_weights(rate):
    task = {"kind": "regression", "inputs": [[1]], "targets": [[5]], "scaling": "none"}
    start = typed(task, [(1, "linear")], optimizer="sgd", learning_rate=rate)
    run = trained(start, 1_000_000)
    assert run.diverged
    assert run.answers.train_error < 1e100 < run.answers.train_error * (4 * rate - 1) ** 2
    assert list(run.state.parameters) == list(trained(start, run.epoch).state.parameters)


def test_a_hundred_layers_train():
    run = typed(regression(), [(6, "tanh")] * 99 + [(2, "linear")], learning_rate=0.001)
    assert trained(run, 30).answers.train_error < run.answers.train_error


@pytest.mark.parametrize("labels", [(1, 2), (-1, 1), ("no", "yes")])
@pytest.mark.parametrize("last", ["sigmoid", "tanh"])
def test_any_labels_are_mapped_to_the_range_of_the_output(labels, last):
    task = classification(classes=2)
    task["labels"] = [labels[number] for number in task["labels"]]
    run = trained(typed(task, [(4, "tanh"), (1, last)]))
    assert run.answers.accuracy(np.arange(30)) == 1
    assert run.answers.train_error < 0.01
