"""Conv and pool layers. `test_kinds.py` compares them with PyTorch."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from differences import backpropagated_gradient, central_differences, training_error
from making import pictures, regression, typed

from nnviz.engine import routes
from nnviz.experiment import edits, files
from nnviz.experiment.trainer import rewound, trained
from nnviz.problems import InputError

CONV, POOL = {"kind": "conv"}, {"kind": "pool"}


def random_run(seed):
    """Two conv layers and a pool in any order, on a picture of any shape. It is smooth all over."""
    random = np.random.default_rng(seed)

    def conv():
        size = int(random.integers(1, 6))
        layer = {"size": size, "stride": int(random.integers(1, 4)), "activation": "tanh"}
        filters = int(random.choice([1, 2, 3, 5, 8, 9, 16, 19]))
        return CONV | layer | {"filters": filters, "padding": int(random.integers(size))}

    while True:
        shape = [*random.integers(1, 12, 2).tolist(), int(random.integers(1, 5))]
        pool = POOL | {"size": int(random.integers(1, 4)), "mode": ("max", "mean")[seed % 2]}
        layers = [conv(), conv()]
        layers.insert(random.integers(3), pool)
        task = regression(int(random.integers(2, 11)), int(np.prod(shape)), shape=shape)
        try:
            return typed(task, [*layers, {}], optimizer="sgd", learning_rate=1, batch_size=None)
        except InputError:
            continue


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("seed", range(24))
def test_gradient_matches_central_differences(seed):
    run, random = random_run(seed), np.random.default_rng(seed)
    w, net = run.initial + random.normal(0, 0.05, len(run.initial)), run.setup.net
    gradient = backpropagated_gradient(edits.with_parameters(run, np.arange(len(w)), w))
    for places in map(net.places, range(len(net.layers))):  # Along a direction in each layer.
        way = np.zeros(len(w))
        way[places] = random.normal(size=len(places))
        [slope] = central_differences(training_error(run), w, [way], nudge=1e-7)
        assert gradient @ way == pytest.approx(slope, rel=1e-6, abs=1e-7)


@pytest.mark.skipif("NUMBA_CPU_FEATURES" in os.environ, reason="Once is enough.")
@pytest.mark.slow
def test_the_same_with_bounds_checks():
    test = f"{Path(__file__)}::test_gradient_matches_central_differences"
    command = [sys.executable, "-Pm", "pytest", "-q", "-p", "no:cacheprovider", "-k", "compiled"]
    subprocess.run([*command, test], env=os.environ | {"NUMBA_BOUNDSCHECK": "1"}, check=True)


@pytest.mark.usefixtures("route")
def test_of_equal_pixels_only_the_first_gets_the_delta():
    task = regression(1, 4, 1, shape=[2, 2, 1]) | {"inputs": [[1, 2, 3, 4]], "targets": [[1]]}
    flat = CONV | {"filters": 1, "size": 1, "activation": "linear", "weights": [[[[0]]]]}
    last = {"activation": "linear", "weights": [[1]]}
    run = typed(task, [flat, POOL, last], optimizer="sgd", learning_rate=1, loss="half_squared")
    assert trained(run, 1).model.weights(0).item() == 1  # The first pixel, times a δ of −1.


@pytest.mark.parametrize("kernel", [[[[[1], [10]], [[100], [1000]]]], [[[1, 10], [100, 1000]]]])
def test_a_typed_kernel_is_not_flipped(kernel):
    task = regression(1, 6, 2, shape=[2, 3, 1]) | {"inputs": [[1, 2, 3, 4, 5, 6]]}
    edge = CONV | {"filters": 1, "size": 2, "weights": kernel, "biases": [0.5]}
    run = typed(task, [edge, {}])
    assert run.model.trace(run.setup.data.x).z[0].tolist() == [[5421.5, 6532.5]]


@pytest.mark.parametrize("seed", range(6))
def test_the_compiled_answers_and_each_neurons_sources_agree_with_the_pass(seed):
    run = random_run(seed)
    model, x = run.model, run.setup.data.x
    trace = model.trace(x)
    routes.compile_answers(model.net)
    assert routes.AnswerRouter(model.net).route(1) is routes.compiled().answer
    assert model.outputs(x) == pytest.approx(trace.a[-1], abs=1e-12)
    for k in filter(model.kernel_shape, range(3)):
        inputs = trace.signals[k].x[0]
        for j in range(0, model.net.layers[k].outputs, 7):
            sources = [i for i in model.sources(k, j) if i >= 0]
            w = model.parameters[[model.place(k, j, i) for i in sources]]
            assert w @ inputs[sources] == pytest.approx(trace.z[k][0, j])
    places = range(0, model.net.parameter_count, 11)
    assert [model.place(*model.locate(place)) for place in places] == list(places)


def test_a_run_saves_rewinds_and_goes_on_bit_for_bit(tmp_path):
    early = trained(typed(pictures(), [CONV | {"padding": 1}, POOL, {}], batch_size=7), 5)
    run = trained(edits.with_layer(trained(early, 3), 0, frozen=True), 4)
    files.save(run, tmp_path / "a.nnviz")
    again = files.load(tmp_path / "a.nnviz")
    assert np.array_equal(trained(again, 5).state.parameters, trained(run, 5).state.parameters)
    assert np.array_equal(rewound(again, 5).state.parameters, early.state.parameters)


GROWING = CONV | {"size": 64, "padding": 63, "filters": 1}


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ([{"neurons": 4}, CONV, {}], "Layer 2 does not fit. A conv layer needs a picture"),
        ([CONV | {"size": 9}, {}], "9 × 9, but the picture that reaches it is only 8 × 8"),
        ([CONV, POOL | {"size": 7}, {}], "7 × 7, but the picture that reaches it is only 6 × 6"),
        ([CONV | {"padding": 3}, {}], "only zeros"),
        ([CONV | {"stride": 0}, {}], "stride"),
        ([CONV | {"size": 10**9}, {}], "size"),
        ([CONV | {"filters": 10**9}, {}], "filters in a layer"),
        ([*[GROWING] * 99, {}], "numbers in the layers for one row"),
        ([*[GROWING] * 4, {}], "products for one row"),
        ([CONV | {"weights": [[1]]}, {}], "should be 8 × 3 × 3 × 1, by filter"),
        ([POOL | {"activation": "tanh"}, {}], "A pool layer has no 'activation'"),
        ([POOL | {"weights": [1]}, {}], "weights"),
        ([POOL | {"size": 8}], "no weights to learn"),
    ],
)
def test_what_does_not_fit_is_refused(layers, message):
    with pytest.raises(InputError, match=message):
        typed(pictures(), layers)
