"""A kind that is written in one file works everywhere, with no other change."""

from pathlib import Path

import numpy as np
import pytest
import scale_kind
from differences import backpropagated_gradient, numerical_gradient
from making import regression, typed

from nnviz.engine import routes
from nnviz.experiment import files, reshaping
from nnviz.experiment.settings import Layer
from nnviz.experiment.trainer import rewound, trained
from nnviz.export.formats import FORMATS
from nnviz.insight.doctor import diagnose
from nnviz.problems import InputError

pytestmark = pytest.mark.usefixtures("new_kind")


def scaled(**training):
    return typed(regression(), [(4, "linear"), {"kind": "scale"}, (2, "linear")], **training)


def test_its_file_is_short():
    assert len(Path(scale_kind.__file__).read_text("utf-8").splitlines()) < 50


@pytest.mark.usefixtures("route")
def test_its_gradient_matches_central_differences():
    run = trained(scaled(), 3)
    assert backpropagated_gradient(run) == pytest.approx(numerical_gradient(run), abs=1e-7)


def test_it_trains_saves_rewinds_and_is_examined(tmp_path):
    early = trained(scaled(), 5)
    run = trained(early, 295)
    assert run.answers.train_error < early.answers.train_error / 10
    files.save(run, tmp_path / "a.nnviz")
    assert '"gains"' in (tmp_path / "a.nnviz").read_text("utf-8")
    again = files.load(tmp_path / "a.nnviz")
    assert np.array_equal(trained(again, 5).state.parameters, trained(run, 5).state.parameters)
    assert np.array_equal(rewound(again, 5).state.parameters, early.state.parameters)
    assert not diagnose(run)
    wrong = trained(scaled(mistakes=["bias_per_weight"]), 20)
    assert "wrong_gradient" in [finding.code for finding in diagnose(wrong)]


def test_it_is_added_in_mid_run_and_starts_again_if_its_shape_changes(monkeypatch):
    monkeypatch.setattr(routes, "always_plain", True)
    before = trained(typed(regression(), [(4, "tanh"), (2, "linear")]), 100)
    run = trained(reshaping.arranged(before, [0, Layer.of(kind="scale"), 1]), 50)
    assert run.answers.train_error < before.answers.train_error
    gains = run.model.arrays(1)["gains"]
    deeper = reshaping.with_one_more_layer(run)
    assert np.array_equal(deeper.model.arrays(1)["gains"], gains)
    wider = reshaping.with_layer(run, 0, neurons=6)
    assert wider.model.arrays(1)["gains"].tolist() == [1] * 6
    assert "layer 2 no longer fit" in wider.events[-1].note


@pytest.mark.parametrize("export", FORMATS, ids=lambda export: export.name)
def test_an_export_has_it_or_says_why_not(export):
    if export.suffix != ".csv":
        with pytest.raises(InputError, match="scale"):
            export.content(scaled())
    elif export.name == "weights":
        assert export.content(scaled()).count(b"gains") == 4
