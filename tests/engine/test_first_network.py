"""The file to read first runs alone, and does the engine's own sums."""

import subprocess
import sys

import pytest
from making import regression, typed

from nnviz.engine import first_network
from nnviz.experiment.trainer import trained


def test_it_runs_alone_and_learns_xor():
    said = subprocess.check_output([sys.executable, "-I", first_network.__file__], text=True)
    assert [round(float(line.strip("[ ]"))) for line in said.splitlines()] == [0, 1, 1, 0]


@pytest.mark.usefixtures("route")
def test_it_learns_what_the_engine_learns():
    plain = {"loss": "half_squared", "optimizer": "sgd", "learning_rate": 2, "batch_size": None}
    run = typed(regression(), [(4, "sigmoid"), (3, "sigmoid"), (2, "sigmoid")], **plain)
    layers = [(run.model.weights(k).T.copy(), run.model.biases(k).copy()) for k in range(3)]
    first_network.train(layers, run.setup.examples.x, run.setup.examples.t, rate=2, epochs=50)
    model = trained(run, 50).model
    for k, (w, b) in enumerate(layers):
        assert model.weights(k) == pytest.approx(w.T, abs=1e-12)
        assert model.biases(k) == pytest.approx(b, abs=1e-12)
