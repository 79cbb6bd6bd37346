"""The engine against implementations that share no code with it."""

import json
from pathlib import Path

import numpy as np
import pytest
from differences import (
    ONE_STEP,
    backpropagated_gradient,
    central_differences,
    numerical_gradient,
    training_error,
)
from making import classification, regression, typed
from sklearn.neural_network import MLPClassifier, MLPRegressor

from nnviz.engine import routes
from nnviz.engine.activations import NUMBER
from nnviz.engine.model import Model
from nnviz.experiment.document import run_of
from nnviz.experiment.trainer import trained

# What an independent Pascal program computed, with its two mistakes.
PASCAL = json.loads(Path(__file__).with_name("pascal.json").read_text())


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("name", PASCAL)
def test_pascal_program(name):
    case = PASCAL[name]
    run = run_of(case["file"])
    assert run.answers.outputs == pytest.approx(np.array(case["outputs_before"]), abs=1e-9)
    after = trained(run, case["epochs"]).answers.outputs
    assert after == pytest.approx(np.array(case["outputs_after"]), abs=1e-9)


def biased(neurons, activation):
    """Off zero, so that no sum lies on a kink."""
    return {"neurons": neurons, "activation": activation, "biases": [0.13] * neurons}


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("name", NUMBER)
@pytest.mark.parametrize("loss", ["squared", "half_squared", "absolute", "cross_entropy"])
def test_gradient_matches_central_differences(name, loss):
    last = name if loss != "cross_entropy" or name == "softmax" else "sigmoid"
    layers = [biased(4, "tanh"), biased(5, "tanh" if name == "softmax" else name), biased(3, last)]
    run = typed(classification(9), layers, loss=loss, **ONE_STEP)
    assert backpropagated_gradient(run) == pytest.approx(numerical_gradient(run), abs=1e-7)


@pytest.mark.usefixtures("route")
def test_gradient_with_penalties_a_silenced_neuron_and_a_batch_in_pieces():
    hidden = biased(4, "sigmoid") | {"silenced": [2]}
    run = typed(regression(700), [hidden, biased(2, "linear")], l1=0.1, l2=0.3, **ONE_STEP)

    def penalised(parameters):
        w = np.concatenate([Model(run.setup.net, parameters).weights(k).ravel() for k in range(2)])
        return training_error(run)(parameters) + 0.1 * np.abs(w).sum() + 0.5 * 0.3 * (w**2).sum()

    slopes = central_differences(penalised, run.initial)
    assert backpropagated_gradient(run) == pytest.approx(slopes, abs=1e-7)


SOLVERS = {
    "sgd": {"solver": "sgd", "momentum": 0.0},
    "momentum": {"solver": "sgd", "nesterovs_momentum": False},
    "nesterov": {"solver": "sgd", "nesterovs_momentum": True},
    "adam": {"solver": "adam"},
}


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("optimizer", SOLVERS)
@pytest.mark.parametrize("kind", ["regression", "classification"])
def test_steps_match_scikit_learn(optimizer, kind):
    """25 rows in batches of 10, so the short last batch is checked too."""
    chosen = {"optimizer": optimizer, "batch_size": 10, "order": "fixed"}
    if kind == "regression":
        run = typed(regression(), [(4, "tanh"), (2, "linear")], loss="half_squared", **chosen)
        peer_type, y, extra = MLPRegressor, run.setup.examples.t, {}
    else:
        run = typed(classification(25, test_fraction=0), [(4, "tanh"), (3, "softmax")], **chosen)
        peer_type, y, extra = MLPClassifier, run.setup.task.labels, {"classes": [0, 1, 2]}
    same = {"activation": "tanh", "alpha": 0, "batch_size": 10, "shuffle": False}
    peer = peer_type(hidden_layer_sizes=[4], learning_rate_init=0.01, **same, **SOLVERS[optimizer])
    peer.partial_fit(run.setup.data.x, y, **extra)
    del peer._optimizer
    peer.coefs_ = [run.model.weights(k).T.copy() for k in range(2)]
    peer.intercepts_ = [run.model.biases(k).copy() for k in range(2)]
    for _ in range(20):
        peer.partial_fit(run.setup.data.x, y)

    model = trained(run, 20).model
    for k in range(2):
        assert pytest.approx(peer.coefs_[k], abs=1e-9) == model.weights(k).T
        assert model.biases(k) == pytest.approx(peer.intercepts_[k], abs=1e-9)


ONE_ROW = {"kind": "regression", "inputs": [[1]], "targets": [[0]], "scaling": "none"}
ONE_WEIGHT = [{"activation": "linear", "weights": [[1.0]], "bias": "off"}]


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize(
    ("optimizer", "expected"),
    [  # The loss is w²/2, so the gradient is w itself.
        ("adagrad", 0.9 - 0.1 * 0.9 / (1 + 0.81) ** 0.5),
        ("rmsprop", 0.683772 - 0.1 * 0.683772 / (0.09 + 0.1 * 0.683772**2) ** 0.5),
    ],
)
def test_two_steps_worked_by_hand(optimizer, expected):
    run = typed(ONE_ROW, ONE_WEIGHT, optimizer=optimizer, learning_rate=0.1, loss="half_squared")
    assert trained(run, 2).state.parameters == pytest.approx([expected, 0], abs=1e-6)


@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "nesterov", "adagrad", "rmsprop", "adam"])
@pytest.mark.parametrize("order", ["shuffled", "fixed", "one_at_a_time"])
def test_the_routes_agree(optimizer, order, monkeypatch):
    layers = [(17, "elu"), (9, "gaussian"), (3, "softmax")]
    run = typed(classification(41), layers, optimizer=optimizer, order=order, batch_size=7, l2=0.01)
    results = []
    for wide in (False, True):
        monkeypatch.setattr(routes, "is_wide", lambda *_, wide=wide: wide)
        results.append(trained(run, 10))
    compiled, plain = results
    assert compiled.state.parameters == pytest.approx(plain.state.parameters, abs=1e-9)
    assert compiled.history.records == pytest.approx(plain.history.records, abs=1e-9, nan_ok=True)
