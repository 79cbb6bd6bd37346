"""A file whose rows take hours to answer holds nothing up."""

import json
import threading

import numpy as np
import pytest

from nnviz.data.tables.cells import Cancelled
from nnviz.engine import routes
from nnviz.engine.model import Model
from nnviz.experiment import files

HEAVY = {
    "format": "nnviz",
    "version": 2,
    "task": {"kind": "classification", "generator": {"shape": "bars", "rows": 2000}},
    "network": {
        "layers": [
            {"kind": "conv", "size": 9, "padding": 8, "filters": 256},
            {"kind": "conv", "size": 2, "filters": 256},
            {"kind": "pool", "size": 17},
            {},
        ]
    },
}


@pytest.fixture
def answering(ui, tmp_path, monkeypatch):
    """It opens the heavy file, and stops in its first rows as it would for compiling."""
    counts, may_go_on, last_layer = [], threading.Event(), Model.last_layer

    def counted(model, x):
        if model.net.cost < 10_000_000:
            return last_layer(model, x)
        counts.append(len(x))
        may_go_on.wait(30)
        return np.zeros((2, len(x), model.net.layers[-1].outputs))

    monkeypatch.setattr(Model, "last_layer", counted)
    (path := tmp_path / "heavy.nnviz").write_text(json.dumps(HEAVY))
    ui.window.file_commands.open(str(path))
    ui.wait_until(lambda: counts and ui.window.file_commands.loader.isVisible())
    yield counts
    may_go_on.set()
    ui.window.file_commands.loader._file_thread.finish()
    assert sum(counts) < 10  # It answered no more than the rows that it had begun.


def test_the_next_file_does_not_wait_for_a_cancelled_one(ui, answering, tmp_path):
    ui.click("Cancel")
    files.save(files.example("ring"), tmp_path / "ring.nnviz")
    ui.open(tmp_path / "ring.nnviz")
    assert (ui.session.work.name, len(answering)) == ("ring.nnviz", 1)
    assert not ui.window.file_commands.loader._started[0].done()


def test_closing_does_not_wait(ui, answering):
    assert ui.window.close()
    assert not ui.window.file_commands.loader._started[0].done()


@pytest.mark.parametrize("name", ["iris", "bars", "words"])
def test_answers_a_few_at_a_time_are_the_same_and_can_be_stopped(name, monkeypatch):
    monkeypatch.setattr(routes, "always_plain", True)
    run, shares = files.example(name), []
    piece = run.setup.answering_cost // 7
    monkeypatch.setattr("nnviz.experiment.answers.PRODUCTS_AT_ONCE", piece)

    def cancel(share):
        if share:
            raise Cancelled

    with pytest.raises(Cancelled):
        run.answered(cancel)
    assert not run.answers.is_prepared
    assert run.answered(shares.append).answers.is_prepared
    assert (shares == sorted(shares), shares[-1] > 0.8) == (True, True)
    assert run.answers.train_error == pytest.approx(files.example(name).answers.train_error)
