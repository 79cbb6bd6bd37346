"""The compiled loops against NumPy: on every length of row, and on awkward numbers."""

import os
import platform
import shutil
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import making
import numpy as np
import pytest
from making import classification, regression, typed
from numba import njit

from nnviz.engine import routes
from nnviz.engine.activations import NUMBER, activate, times_slope
from nnviz.engine.arrays import aligned_zeros
from nnviz.engine.compiled import calls, lanes, loops
from nnviz.engine.layout import Buffers
from nnviz.experiment.trainer import Trainer, trained

routes.compiled()  # This teaches Numba the engine's operations.


@njit(**calls.OPTIONS)
def value_and_slope(kind, z, a, slope):
    activate(kind, z, a)
    times_slope(kind, z, a, slope)


def both(function, name, z):
    a, slope = np.zeros_like(z), np.ones_like(z)
    with np.errstate(all="ignore"):
        function(NUMBER[name], z, a, slope)
    return a, slope


@pytest.mark.parametrize("name", NUMBER)
def test_activations_agree_with_numpy_on_awkward_numbers(name):
    sizes = np.array([0, 1e-300, 1e-9, 0.5, 1, 19, 21, 700, 709.7, 709.8, 711, 1e18, 1e300, np.inf])
    z = np.concatenate([sizes, -sizes, [np.nan]])
    compiled, plain = both(value_and_slope, name, z), both(value_and_slope.py_func, name, z)
    np.testing.assert_allclose(
        compiled[0], plain[0], rtol=1e-15, atol=1e-307 + 2e-16 * (name == "elu")
    )
    np.testing.assert_allclose(compiled[1], plain[1], rtol=1e-15, atol=5e-16)


@pytest.mark.parametrize(
    ("name", "exact", "reach", "places"),
    [
        ("softmax", Decimal.exp, 700, 1.1),
        ("tanh", lambda x: ((2 * x).exp() - 1) / ((2 * x).exp() + 1), 25, 3),
    ],
)
def test_exp_and_tanh_are_right_to_the_last_places(name, exact, reach, places):
    z = np.geomspace(1e-6, reach, 3000) * np.resize([1, -1], 3000)
    for x, y in zip(z, both(value_and_slope, name, z)[0], strict=True):
        assert abs(Decimal(y) - exact(Decimal(x))) <= places * np.spacing(abs(y))


@pytest.mark.parametrize("name", NUMBER)
def test_activations_agree_with_numpy_in_single_precision(name):
    sizes = np.float32([0, *np.geomspace(1e-30, 86, 3000), 88.7, 88.8, 90, 1e12, 1e38, np.inf])
    z = np.concatenate([sizes, -sizes, np.float32([np.nan])])
    compiled, plain = both(value_and_slope, name, z), both(value_and_slope.py_func, name, z)
    is_rounded_first = name in ("elu", "gelu")  # Their exp is of, or from, a rounded number.
    np.testing.assert_allclose(
        compiled[0], plain[0], rtol=5e-7, atol=2e-7 * is_rounded_first + 1e-37
    )
    np.testing.assert_allclose(compiled[1], plain[1], rtol=5e-7, atol=2e-6)


@pytest.mark.skipif(os.getenv("NUMBA_CPU_FEATURES") != "-avx512f", reason="CI's second pass.")
def test_switching_avx512_off_gives_four_lanes():
    assert lanes.REGISTER == 32


@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "adam"])
def test_a_number_is_rounded_alike_in_a_span_of_any_width(optimizer):
    """Otherwise a new way to cut rows into spans would change how every saved run replays."""
    task = regression(20, inputs=2, targets=5, test_fraction=0)
    task["targets"] = np.repeat(np.asarray(task["targets"])[:, :1], 5, axis=1)
    alike = {"neurons": 5, "activation": "tanh", "weights": [[0.3, -0.7]] * 5, "biases": [0.1] * 5}
    model = trained(typed(task, [alike], optimizer=optimizer, batch_size=1), 20).model
    assert len(np.unique(model.weights(0), axis=0)) == len(np.unique(model.biases(0))) == 1


def fenced(array, offset):
    """The same numbers between NaNs, which spoil any result that reads past an end."""
    field = np.full(array.size + 80, np.nan, array.dtype)
    inside = field[32 + offset :][: array.size].reshape(array.shape)
    inside[:] = array
    return inside


def train_fenced(route, run, offset=0):
    setup, work = run.setup, Trainer(run)._work
    names = "parameters", "memory", "gradient", "targets"
    arrays = {name: fenced(getattr(work, name), offset) for name in names}
    signals = [fenced(buffer, offset) for buffer in work.buffers[1:]]
    work = work._replace(buffers=Buffers(work.buffers.chunk_size, *signals), **arrays)
    examples = setup.examples._replace(
        x=fenced(setup.examples.x, offset), t=fenced(setup.examples.t, offset)
    )
    count = route.train(setup.net, setup.rule(), examples, work, (0, 2), (0, len(work.queue)), -1.0)
    for array in *arrays.values(), *signals:
        assert np.isnan(array.base).sum() == 80
    return np.concatenate([work.parameters, work.records[:count].ravel()])


@pytest.mark.parametrize("width", [*range(2, 19), 23, 24, 25, 31, 32, 33, 41, 48, 49, 67, 129, 261])
@pytest.mark.parametrize(("precision", "rounding"), [("double", 1e-12), ("single", 1e-5)])
def test_every_width_stays_in_bounds_and_agrees_with_numpy_at_any_alignment(
    width, precision, rounding
):
    hidden = {"neurons": width - 1, "activation": "tanh", "silenced": [0] * (width % 3 == 0)}
    task = regression(23, inputs=width - 1, targets=width, test_fraction=0.25)
    for batch in 1, 3, 4, 7, None:
        layers = [(width + 1, "sigmoid"), hidden, (width, "softmax")]
        run = typed(
            task, layers, optimizer="momentum", batch_size=batch, l2=0.01, precision=precision
        )
        result = train_fenced(routes.compiled(), run)
        plain = train_fenced(routes.plain, run)
        np.testing.assert_allclose(result, plain, rtol=max(rounding, 1e-7), atol=rounding)
        np.testing.assert_array_equal(result, train_fenced(routes.compiled(), run, offset=3))


@pytest.mark.parametrize("width", [1, 4, 7, 8, 9, 19, 66, 100])
@pytest.mark.parametrize("inputs", [64, 131, 515])
def test_the_last_few_neurons_of_a_large_layer_agree_with_numpy(width, inputs):
    """A batch of 290 goes through in two chunks, and the second adds to the gradient."""
    task, layers = regression(290, inputs=inputs, test_fraction=0), [(width, "tanh"), {}]
    for batch in 17, None:
        run = typed(task, layers, optimizer="sgd", batch_size=batch, precision="single")
        result = train_fenced(routes.compiled(), run, offset=3)
        np.testing.assert_allclose(result, train_fenced(routes.plain, run), rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("width", [3, 8, 17, 33, 70])
@pytest.mark.parametrize("shape", [[9, 11, 2], [9, 22]])
def test_single_precision_stays_in_bounds_on_pictures_and_steps(width, shape):
    conv = {"kind": "conv", "filters": width, "activation": "tanh"}
    steps = [{"kind": "embed", "neurons": width}, {"kind": "attention"}]
    layers = [conv, {"kind": "pool"}, conv] if len(shape) == 3 else steps
    task = regression(7, inputs=9 * 11 * 2, shape=shape)
    run = typed(task, [*layers, {}], optimizer="sgd", learning_rate=0.001, precision="single")
    result = train_fenced(routes.compiled(), run, offset=3)
    np.testing.assert_allclose(result, train_fenced(routes.plain, run), rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("width", [2, 3, 4, 5, 7, 8, 9, 16, 17, 33])
def test_a_norm_layer_stays_in_bounds_and_agrees_with_numpy(width):
    task, norm = regression(11, inputs=2 * width, shape=[2, width]), {"kind": "norm"}
    for batch in 1, 5, None:
        run = typed(task, [norm, (width + 1, "tanh"), norm, {}], optimizer="sgd", batch_size=batch)
        result = train_fenced(routes.compiled(), run, offset=3)
        np.testing.assert_allclose(result, train_fenced(routes.plain, run), atol=1e-10)


@pytest.mark.parametrize("width", [1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 33])
@pytest.mark.parametrize("mode", ["max", "mean"])
def test_conv_and_pool_stay_in_bounds_and_agree_with_numpy(width, mode):
    conv = {"kind": "conv", "filters": width, "padding": width % 3, "activation": "tanh"}
    layers = [conv, {"kind": "pool", "mode": mode}, conv | {"stride": 1 + width % 2}, {}]
    run = typed(regression(7, inputs=9 * 11 * 2, shape=[9, 11, 2]), layers, optimizer="sgd")
    result = train_fenced(routes.compiled(), run, offset=3)
    np.testing.assert_allclose(result, train_fenced(routes.plain, run), atol=1e-10)


@pytest.mark.parametrize("loss", ["squared", "half_squared", "absolute", "cross_entropy"])
@pytest.mark.parametrize(("classes", "last"), [(2, (1, "sigmoid")), (3, (3, "softmax"))])
def test_lanes_past_the_last_row_add_nothing_to_the_error(loss, classes, last):
    run = trained(typed(classification(29, classes), [(5, "tanh"), last], loss=loss), 1)
    assert run.history.train_errors[-1] == pytest.approx(run.answers.train_error, rel=1e-12)


def test_huge_weights_behind_a_flat_activation_count_as_blown_up():
    run = typed(regression(), [(2, "tanh")], optimizer="sgd", learning_rate=1e150)
    assert trained(run, 5).diverged


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="Only x86 is slow there.")
def test_unused_momentum_dies_away_to_zero():
    dead = {"neurons": 1, "activation": "relu", "weights": [[0, 0, 0]], "biases": [-1]}
    run = typed(regression(), [dead, {}], optimizer="momentum")
    run.state.memory[0] = 1e-300
    assert not trained(run, 1000).state.memory[0, :4].any()


def test_training_leaves_tiny_numbers_working_for_other_code():
    trained(typed(regression()), 1)
    assert (np.array([1e-300]) * 1e-20 * 1e20)[0] == pytest.approx(1e-300, rel=1e-3, abs=0)


def test_a_formula_with_an_if_is_refused_and_not_compiled_wrongly():
    def rectify(z, a) -> None:
        a[:] = z if z > 0.0 else 0.0

    calls.as_loops(rectify, loops.elementwise(rectify))
    with pytest.raises(calls.DoesNotCompile, match="`rectify` in test_compiled") as refusal:
        njit(lambda z: rectify(z, z))(np.ones(3))
    assert "cannot have an `if`" in str(refusal.value.__cause__)


@pytest.mark.parametrize(
    "formula",
    [
        lambda z: np.log(1 + np.exp(z)),
        lambda z: z / (1 + abs(z)) + np.arctan(z) ** 3 - 2**z,
        lambda z: (z > 0) * z + (z == 0) * 2 - (z != 1) / 4 + ~(z < 1) * np.square(z),
        lambda z: np.where(z > 0, z, 0.1 * z) + np.clip(z, -1, 2),
    ],
)
def test_a_new_formula_may_use_more_of_numpy(formula):
    def apply(z, a) -> None:
        a[:] = formula(z)

    calls.as_loops(apply, loops.elementwise(apply))
    z, a = np.arange(-3.0, 3.5, 0.5), np.zeros(13)
    njit(lambda z, a: apply(z, a))(z, a)
    assert a == pytest.approx(formula(z))


@pytest.mark.slow
def test_a_new_version_is_not_tripped_by_what_an_old_one_compiled(tmp_path):
    trained(typed(regression()), 1)
    shutil.copytree(Path(routes.__file__).parents[1], tmp_path / "nnviz")
    for path in tmp_path.rglob("*.py"):
        path.write_bytes(path.read_bytes().replace(b"Workspace", b"Renamed"))
    shutil.copy(Path(making.__file__), tmp_path)
    code = "from making import *; from nnviz.experiment.trainer import trained, Renamed"
    code += "; print(trained(typed(regression()), 3).epoch)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).strip() == b"3"


def test_aligned_zeros_start_at_a_line_of_the_cache():
    for count in (*range(1, 20), 100_000):
        zeros = aligned_zeros(count)
        assert zeros.ctypes.data % 64 == 0
        assert zeros.tolist() == [0.0] * count
