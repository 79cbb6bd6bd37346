"""What a cell sees, its sum, the pixels that mattered, and the order of mistakes."""

import numpy as np
import pytest
from making import pictures
from scipy.signal import correlate2d

from nnviz.engine import routes
from nnviz.experiment import edits, files
from nnviz.experiment.document import run_of
from nnviz.experiment.trainer import trained
from nnviz.insight.pictures.cells import Activity, map_shape, receptive_fields
from nnviz.insight.pictures.kernels import KERNELS, with_kernel
from nnviz.insight.pictures.occlusion import evidence
from nnviz.insight.scores import worst_first
from nnviz.problems import InputError

LAYERS = [
    {"kind": "conv", "filters": 3, "size": 3, "padding": 1, "activation": "tanh"},
    {"kind": "pool", "size": 2, "mode": "mean"},
    {"kind": "conv", "filters": 2, "size": 3, "stride": 2, "padding": 2, "activation": "tanh"},
    {"kind": "norm"},
    {},
]


def run_with(layers, **task):
    task = pictures(**task)
    return run_of({"format": "nnviz", "version": 2, "task": task, "network": {"layers": layers}})


def test_a_cells_field_is_exactly_the_pixels_that_can_change_it():
    run = run_with(LAYERS, shape=(11, 9, 3))
    x = run.setup.data.x[:1]
    before, after = run.model.trace(x).a, run.model.trace(x + np.eye(x.size)).a
    for k in range(len(LAYERS)):
        for neuron in range(0, run.setup.sizes[k + 1], 7):
            field = receptive_fields(run.setup, k + 1, neuron)[0]
            moved = np.flatnonzero(np.abs(after[k][:, neuron] - before[k][0, neuron]) > 1e-13)
            assert sorted(field.sources(map_shape(run.setup, 0)).ravel()) == list(moved)


def test_a_cells_written_sum_is_the_engines():
    run = run_with(LAYERS, shape=(11, 9, 3))
    random = np.random.default_rng(0).normal(size=len(run.state.parameters))
    run = edits.with_parameters(run, np.arange(len(random)), random)
    activity = Activity(run, run.setup.task.inputs[3])
    for k in 0, 1, 2, 4:
        for neuron in range(run.setup.sizes[k + 1]):
            inputs, weights, bias, z, _ = activity.working(k, neuron)
            by_hand = inputs.mean() if weights is None else (inputs * weights).sum() + bias
            assert by_hand == pytest.approx(z)


def test_an_edge_kernel_gives_the_pictures_edges():
    run = run_with([{"kind": "conv", "filters": 2, "size": 5}, {}])
    edged = with_kernel(run, 0, 1, KERNELS["Vertical Edges"])
    sums = Activity(edged, run.setup.task.inputs[0]).sums[0].reshape(4, 4, 2)
    picture = run.setup.data.x[0].reshape(8, 8)[1:-1, 1:-1]
    assert sums[..., 1] == pytest.approx(
        correlate2d(picture, np.outer([1, 2, 1], [-1, 0, 1]), "valid")
    )
    assert (edged.model.weights(0)[0] == run.model.weights(0)[0]).all()
    with pytest.raises(InputError, match="at least 3"):
        with_kernel(
            run_with([{"kind": "conv", "filters": 1, "size": 2}, {}]), 0, 0, KERNELS["Blur"]
        )


def test_in_a_linear_network_a_pixel_matters_by_its_weight_times_its_change():
    run = run_with([{}], shape=(5, 5, 3))  # So small that each patch is one pixel.
    row = run.setup.task.inputs[0]
    *_, found = evidence(run, row)
    picture = run.setup.data.x[0].reshape(5, 5, 3)
    terms = run.model.weights(0).reshape(5, 5, 3) * (picture - picture.mean(axis=(0, 1)))
    assert found.answer == run.answers.classes[0]
    assert found.pixels == pytest.approx(terms.sum(axis=2) * (1 if found.answer else -1))


def test_the_pixels_that_speak_for_a_bar_are_its_own(monkeypatch):
    monkeypatch.setattr(routes, "always_plain", True)
    run = trained(files.example("bars"), 40)
    for row in run.setup.task.inputs[:9]:
        *_, found = evidence(run, row)
        assert row[found.pixels.argmax()] > 0.5


def test_the_surest_mistake_comes_first():
    run = run_with([{}])
    order, actual = worst_first(run, np.arange(24)), run.setup.task.class_numbers
    errors = np.abs(run.answers.outputs[:, 0] - actual)[order]
    assert sorted(order) == list(range(24))
    assert errors[0] > 0.5 > errors[-1]
    assert (np.diff(errors) <= 0).all()
