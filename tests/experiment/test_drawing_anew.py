"""A task that draws its training rows anew in each epoch, and needs nothing else to know of it."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pytest

from nnviz.data.dataset import prepare
from nnviz.data.draws import Draw
from nnviz.data.tasks import KINDS, RegressionTask
from nnviz.engine import routes
from nnviz.experiment import files, trainer
from nnviz.experiment.run import Run
from nnviz.experiment.settings import Layer, Training
from nnviz.experiment.setup import Setup
from nnviz.experiment.trainer import rewound, trained
from nnviz.insight.doctor import diagnose


class ShakenTask(RegressionTask):
    kind: Literal["shaken"] = "shaken"

    @property
    def draws_anew(self):
        return True

    def redrawn(self, x, t, coding, draw):
        return x + 0.3 * draw.normal(x.shape[1]), t + draw.uniform(1) - 0.5


def begun(kind=ShakenTask, **chosen):
    inputs = np.random.default_rng(0).normal(size=(40, 2))
    task = kind.of(inputs=inputs, targets=inputs @ [[1.0], [-2.0]])
    usual = {"optimizer": "sgd", "learning_rate": 0.05, "batch_size": 4, "loss": "half_squared"}
    layers = (Layer(neurons=1, activation="linear"),)
    return Run.begin(Setup(prepare(task, 3), layers, Training.of(**usual | chosen, seed=3)))


@pytest.mark.parametrize("is_plain", [False, True])
def test_each_epoch_learns_its_own_draw_and_is_scored_on_the_fixed_rows(monkeypatch, is_plain):
    monkeypatch.setattr(routes, "always_plain", is_plain)
    run = begun(batch_size=None)
    data, w, b = run.setup.data, run.model.weights(0)[0].copy(), run.model.biases(0)[0]
    rows, t, errors = data.train_rows, data.targets(0)[:, 0], []
    for epoch in range(5):
        draw = Draw(3, epoch, rows)
        x = data.x[rows] + 0.3 * draw.normal(2)
        misses = x @ w + b - (t[rows] + draw.uniform(1)[:, 0] - 0.5)
        w, b = w - 0.05 * misses @ x / len(rows), b - 0.05 * misses.mean()
        halves = (data.x @ w + b - t) ** 2 / 2
        errors.append([halves[rows].mean(), halves[data.test_rows].mean()])
    run = trained(run, 5)
    assert run.model.weights(0)[0] == pytest.approx(w, abs=1e-12)
    recorded = np.column_stack([run.history.train_errors, run.history.test_errors])
    assert recorded[1:] == pytest.approx(np.array(errors), abs=1e-12)


@pytest.mark.parametrize("order", ["shuffled", "one_at_a_time"])
def test_slicing_and_rewinding_are_exact(monkeypatch, order):
    whole = trained(begun(order=order), 12)
    monkeypatch.setattr(trainer.Stopwatch, "batches", lambda self: 3)
    sliced = trained(begun(order=order), 12)
    assert sliced.history.records.tobytes() == whole.history.records.tobytes()
    replayed = rewound(replace(whole, keyframes=whole.keyframes[:1]), 7)
    assert np.array_equal(
        replayed.state.parameters, trained(begun(order=order), 7).state.parameters
    )


def test_it_is_saved_goes_on_and_is_examined(monkeypatch, tmp_path):
    monkeypatch.setitem(KINDS, "shaken", ShakenTask)
    files.save(trained(begun(), 4), tmp_path / "shaken.nnviz")
    resumed = trained(files.open_source(str(tmp_path / "shaken.nnviz")), 30)
    assert np.array_equal(resumed.state.parameters, trained(begun(), 34).state.parameters)
    blown_up = trained(begun(learning_rate=50), 200)
    assert blown_up.diverged
    assert np.isfinite(blown_up.history.train_errors).all()
    assert diagnose(blown_up)


def test_it_needs_no_compile_of_its_own():
    from numba.core import event

    trained(begun(RegressionTask), 1)
    with event.install_recorder("numba:compile") as compiles:
        trained(begun(), 2)
    assert not compiles.buffer


def test_a_draw_depends_on_the_seed_the_epoch_and_the_row_alone():
    rows = np.arange(2000)
    draw = Draw(1, 5, rows)
    assert np.array_equal(Draw(1, 5, rows[[17, 3]]).normal(9), draw.normal(9)[[17, 3]])
    others = Draw(2, 5, rows), Draw(1, 6, rows), Draw(1, 5, rows + 1)
    columns = [draw.normal(3), draw.uniform(3), draw.uniform(1, 1), *(o.normal(1) for o in others)]
    assert np.corrcoef(np.hstack(columns).T) == pytest.approx(np.eye(10), abs=0.08)
    noise = draw.normal(100)
    moments = [np.mean(noise**power) for power in (1, 2, 4)]
    assert moments == pytest.approx([0, 1, 3], rel=0.03, abs=0.01)
