"""Dropout: its masks, its gradient, and all that it must leave alone."""

import numpy as np
import pytest
from differences import ONE_STEP, backpropagated_gradient, central_differences
from making import regression, typed

from nnviz.engine import routes, training
from nnviz.engine.model import Model
from nnviz.experiment import edits
from nnviz.experiment.trainer import trained
from nnviz.problems import InputError


def dropping(activation="tanh", rows=25, width=9, **chosen):
    hidden = {"neurons": width, "activation": activation}
    layers = [hidden | {"dropout": 0.3, "silenced": [1]}, hidden | {"dropout": 0.5}, {}]
    return typed(regression(rows), layers, **chosen)


def mask(run, k=0, epoch=0, rows=range(25)):
    return run.model.dropout_mask(k, run.setup.dropout(epoch, np.array(rows)))


def test_masks_drop_their_share_and_keep_the_mean():
    run = dropping(width=100)
    masks = [mask(run, k, epoch, range(1000)) for k, epoch in [(0, 0), (0, 1), (1, 0)]]
    masks.append(mask(dropping(width=100, seed=1), rows=range(1000)))
    assert np.unique(masks[0]) == pytest.approx([0, 1 / 0.7])
    assert [np.mean(m == 0) for m in masks] == pytest.approx([0.3, 0.3, 0.5, 0.3], abs=0.005)
    masks += [np.roll(masks[0], 1, axis) for axis in (0, 1)]
    assert np.corrcoef([m.ravel() for m in masks]) == pytest.approx(np.eye(6), abs=0.012)


def test_a_rows_mask_does_not_depend_on_its_batch():
    assert np.array_equal(mask(dropping(), rows=[7, 3]), mask(dropping())[[7, 3]])


def check_gradient(run):
    """One real step at a rate of 1, against central differences under that epoch's mask."""
    run = trained(edits.with_training(run, learning_rate=0.01), 2)
    run = edits.with_training(run, **ONE_STEP)
    w, examples = run.state.parameters, run.setup.examples
    dropout = run.setup.dropout(2, np.arange(len(examples.x)))

    def error(parameters):
        y = Model(run.setup.net, parameters).trace(examples.x, dropout).a[-1]
        return ((y - examples.t) ** 2).sum(axis=1).mean()

    assert backpropagated_gradient(run) == pytest.approx(central_differences(error, w), abs=1e-7)


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize(("activation", "rows"), [("sigmoid", 300), ("tanh", 5), ("elu", 25)])
def test_the_gradient_matches_central_differences(activation, rows):
    check_gradient(dropping(activation, rows, width=5))


@pytest.mark.parametrize(
    ("shape", "layer"),
    [
        ([3], {"kind": "norm", "activation": "tanh"}),
        ([3, 3, 2], {"kind": "conv", "filters": 2, "size": 2, "activation": "tanh"}),
        ([4, 4, 1], {"kind": "pool", "size": 2}),
        ([3, 2], {"kind": "rnn", "neurons": 3}),
        ([3, 2], {"kind": "lstm", "neurons": 2}),
    ],
)
def test_other_kinds_of_layer_drop_too(monkeypatch, shape, layer):
    monkeypatch.setattr(routes, "always_plain", True)
    task = regression(6, inputs=int(np.prod(shape)), shape=shape)
    run = typed(task, [layer | {"dropout": 0.4}] * 2 + [{}])
    assert (mask(run) == 0).any()
    check_gradient(run)


def test_both_routes_and_any_chunks_drop_the_same_neurons(monkeypatch):
    start = dropping(rows=70, batch_size=50)
    expected = pytest.approx(trained(start, 5).state.parameters, abs=1e-12)
    monkeypatch.setattr(training, "CHUNK_SIZES", (7, 7))
    assert trained(start, 5).state.parameters == expected
    monkeypatch.setattr(routes, "always_plain", True)
    assert trained(start, 5).state.parameters == expected


@pytest.mark.usefixtures("route")
def test_predictions_and_recorded_errors_use_no_mask():
    run = trained(dropping(), 5)
    whole = edits.with_layer(edits.with_layer(run, 0, dropout=0), 1, dropout=0)
    assert whole.epoch == 5
    assert np.array_equal(run.answers.outputs, whole.answers.outputs)
    assert run.history.train_errors[-1] == pytest.approx(whole.answers.train_error, rel=1e-12)


def test_the_last_layer_cannot_drop():
    with pytest.raises(InputError, match="Only a hidden layer"):
        edits.with_layer(dropping(), 2, dropout=0.1)
