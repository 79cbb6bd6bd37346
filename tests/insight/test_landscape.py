import numpy as np
import pytest
from differences import central_differences, training_error
from making import regression, typed
from sklearn.decomposition import PCA

from nnviz.engine.model import Model
from nnviz.experiment import files
from nnviz.experiment.answers import Answers
from nnviz.experiment.trainer import trained
from nnviz.insight import landscape as module
from nnviz.insight.landscape import started_from, survey
from nnviz.insight.records import gradient_sizes
from nnviz.insight.sums import sums_of


def maps(run, *arguments, **options):
    return list(filter(None, survey(run, *arguments, **options)))


def test_a_line_fit_gives_its_textbook_bowl_ever_sharper():
    x, t = np.array([0.0, 1, 2, 3]), np.array([1.0, 3, 4, 8])
    task = regression() | {"inputs": x.tolist(), "targets": t.tolist()}
    found = maps(trained(typed(task, [(1, "linear")]), 30), (0, 1))
    assert [len(m.errors) for m in found][-3:] == [33, 65, 129]
    last = found[-1]

    def bowl(w, b):
        return ((w[..., None] * x + b[..., None] - t) ** 2).mean(axis=-1)

    grid = np.meshgrid(*(np.linspace(*bounds, 129) for bounds in last.frame.bounds))
    assert last.errors == pytest.approx(bowl(*grid))
    lines = np.split(last.contours, np.flatnonzero(np.isnan(last.contours[:, 0])))
    longest = max(lines, key=len)[1:]
    assert bowl(*longest.T) == pytest.approx(bowl(*longest[0]), rel=0.01)


@pytest.mark.parametrize("width", [3, 40])  # Every weight is in the history, or only some.
def test_the_main_directions_are_the_principal_components_of_the_true_path(width):
    start = typed(regression(), [(width, "tanh"), (2, "linear")])
    last = maps(trained(start, 120))[-1]
    path = last.path
    assert (path.epochs[0], path.epochs[-1]) == (0, 120)
    assert len(path.epochs) > 60
    for at in 0, 7, 50, -1:
        stopped = trained(start, int(path.epochs[at]))
        assert np.array_equal(path.points[at], stopped.state.parameters)
    reference = PCA(2, svd_solver="full").fit(path.points)
    agreement = np.abs(reference.components_ @ last.frame.directions.T)
    assert agreement == pytest.approx(np.eye(2), abs=1e-6)
    assert last.share == pytest.approx(reference.explained_variance_ratio_.sum())


@pytest.mark.parametrize("epochs", [0, 1, 20])
def test_starting_from_a_spot_gives_its_error_and_leaves_absent_biases_off(tmp_path, epochs):
    layers = [{"neurons": 3, "bias": "off"}, (2, "linear")]
    run = trained(typed(regression(test_fraction=0.25), layers), epochs)
    last = maps(run, rough=True)[-1]
    spot, error = last.nearest(last.frame.bounds @ (0.2, 0.8))
    moved = started_from(run, last.frame, spot)
    assert moved.answers.train_error == pytest.approx(error)
    assert not moved.model.biases(0).any()
    files.save(moved, tmp_path / "moved.nnviz")
    assert files.load(tmp_path / "moved.nnviz").answers.train_error == pytest.approx(error)


def test_a_large_table_is_measured_on_a_sample_of_its_training_rows(monkeypatch):
    run = typed(regression(400, test_fraction=0.5), [(2, "linear")])
    monkeypatch.setattr(module, "WORK_A_POINT", 8 * 50)
    last, rows = maps(run, rough=True)[-1], module.sample_of(run.setup, 8 * 50).train_rows
    assert last.rows == len(set(rows) & set(run.setup.data.train_rows)) == 50
    corner = Model(run.setup.net, last.frame.moved(run.initial, last.frame.bounds[:, 0]))
    assert last.errors[0, 0] == pytest.approx(Answers(run.setup, corner).error(rows))


def test_a_run_that_blew_up_still_has_a_map():
    run = trained(typed(regression(), [(2, "linear")], optimizer="sgd", learning_rate=50))
    last = maps(run)[-1]
    assert run.diverged
    assert np.isfinite(last.depths).all()
    assert last.frame.holds(run.state.parameters)


def test_the_gradient_drawn_is_the_numerical_one_and_vanishes_through_sigmoids():
    layers = [(4, "sigmoid")] * 5 + [(2, "linear")]
    start = typed(regression(), layers, optimizer="sgd", batch_size=None)
    slopes = central_differences(training_error(start), start.initial, nudge=1e-5)[:16]
    sizes = gradient_sizes(trained(start, 1))[[0, 5]]
    assert sizes[0] == pytest.approx(np.sqrt(np.mean(slopes**2)), rel=1e-4)
    assert sizes[0] < sizes[1] / 100


@pytest.mark.parametrize(("name", "flat"), [("sigmoid", 0.5), ("relu", 0.5), ("linear", 0)])
def test_sums_on_a_flat_part_are_told_apart(name, flat):
    z = np.array([[-80.0, -0.1, 0.1, 9.0]])
    a = {"sigmoid": 1 / (1 + np.exp(-z)), "relu": z.clip(0), "linear": z}[name]
    sums = sums_of(name, z, a, reach=10)
    assert sums.flat.sum() == flat
    assert list(np.flatnonzero(sums.flat + sums.steep)) == [0, 19, 20, 38]
