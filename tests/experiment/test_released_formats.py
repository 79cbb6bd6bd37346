"""A file that a released version saved must open in every later one. Never save it again."""

from pathlib import Path

import numpy as np
import pytest

from nnviz.experiment import edits, files
from nnviz.experiment.trainer import trained


def test_version_1_opens_whole():
    run = files.load(Path(__file__).with_name("version-1.nnviz"))
    assert (run.epoch, run.about.title) == (40, "Pets")
    assert run.setup.task.classes == ("cat", "dog", "émeu")
    expected = [
        [0.9746343907877582, 0.024928396591203324, 0.0004372126210383847],
        [0.0075557673840909514, 0.9689329002461148, 0.023511332369794233],
        [0.009620359387690446, 0.9410332930068411, 0.04934634760546836],
    ]
    outputs = run.answers.predict(np.array([[2, 0], [5, 1], [np.nan, 0]]))
    assert outputs == pytest.approx(np.array(expected), abs=1e-12)

    assert run.history.train_errors[[0, -1]] == pytest.approx([1.5170059397, 0.1527909652])
    assert [event.epoch for event in run.events] == [20, 25, 30]
    replayed = trained(run.arrived_at(run.keyframes[0]), 40)
    assert replayed.state.parameters == pytest.approx(run.state.parameters, abs=1e-9)
    assert trained(run, 10).answers.train_error == pytest.approx(0.1219531123)


def test_version_1_keeps_its_ties_as_rounding_decided_them_until_it_starts_again(tmp_path):
    """Its weights are 0.05, 0.05 and −0.05. By hand that is OR, but it answered AND."""
    files.save(files.load(Path(__file__).with_name("version-1-step.nnviz")), tmp_path / "a.nnviz")
    run = files.load(tmp_path / "a.nnviz")
    assert (list(run.answers.outputs.ravel()), run.events) == ([0, 0, 0, 1], ())
    replayed = trained(run.arrived_at(run.keyframes[0]), 40)
    assert replayed.state.parameters == pytest.approx([0.05, 0.05, -0.05])
    anew = edits.with_parameters(edits.reset(run), np.arange(3), run.state.parameters)
    assert list(anew.answers.outputs.ravel()) == [0, 1, 1, 1]
