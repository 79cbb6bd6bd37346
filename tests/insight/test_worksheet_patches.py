"""Conv and pool layers worked by hand."""

import numpy as np
import pytest
from calculator import all_pages, calculated
from making import pictures, regression, typed

from nnviz.experiment import edits
from nnviz.experiment.trainer import trained
from nnviz.export.worksheet import exercise
from nnviz.insight.worksheet.equations import Equations
from nnviz.insight.worksheet.pages import neuron_page, step_page
from nnviz.insight.worksheet.update import StepKind, Worksheet, WorksheetStep

CONV, POOL = {"kind": "conv", "activation": "tanh"}, {"kind": "pool"}


@pytest.mark.parametrize(("mode", "dropout"), [("max", 0), ("mean", 0), ("max", 0.3)])
def test_every_line_adds_up_forward_and_back(mode, dropout, monkeypatch):
    monkeypatch.setattr("nnviz.insight.worksheet.notation.MOST_TERMS", 99)  # Sums are shown whole.
    layers = [
        CONV | {"filters": 2, "size": 2, "padding": 1, "dropout": dropout},
        POOL | {"mode": mode, "dropout": dropout},  # It leaves a row and a column over.
        CONV | {"filters": 2, "size": 2, "padding": 1},
        CONV | {"filters": 1, "size": 1, "stride": 2},  # It steps over most of its inputs.
        {"activation": "linear"},
    ]
    run = typed(regression(1, inputs=32, shape=[4, 4, 2]), layers, optimizer="sgd", l2=0.1)
    drawn = np.random.default_rng(1).normal(0, 0.7, len(run.initial))
    sheet = Worksheet(run := edits.with_parameters(run, np.arange(len(drawn)), drawn), 0)
    maths = Equations(sheet, thresholds=mode == "mean")
    worked = [e for page in all_pages(maths) for e in page.equations() if e.right]
    assert len(worked) > 400
    for equation in worked:
        assert calculated(equation.right.numbers) == pytest.approx(
            calculated(equation.left.numbers), rel=2e-4, abs=2e-5
        ), equation.worked
    assert sheet.updated.parameters == pytest.approx(trained(run, 1).state.parameters, abs=1e-12)
    assert maths.numerical_gradient(0, 1, 1).remark == "numerical: it agrees"
    assert len(list(neuron_page(maths, "", 1, 3).equations())) == 3
    text = exercise(run)
    assert f"Layer 2: {mode} pool, size 2" in text
    assert ("size 2, dropout 0.3" in text) == bool(dropout)
    assert "| filter | row 1, column 1, channel 1 |" in text


def test_a_large_picture_starts_where_it_matters_and_sums_over_places():
    run = typed(pictures(shape=(28, 28, 1)), [CONV | {"size": 5}, POOL, {}])
    maths = Equations(sheet := Worksheet(run, 0))
    sums = step_page(maths, WorksheetStep(StepKind.SUMS, 0))
    line, column, channel = np.unravel_index(
        np.abs(sheet.a(0) * sheet.delta(0)).argmax(), (24, 24, 8)
    )
    assert sums.part(0)[0].left.name == f"z_{{{line + 1},{column + 1},{channel + 1}}}^{{(1)}}"
    gradients = step_page(maths, WorksheetStep(StepKind.GRADIENTS, 0))
    assert gradients.parts == 8 * 26
    assert "the largest of 576 terms" in gradients.text
    assert r"\sum_p" in gradients.formulas[0]
    assert len(gradients.part(0)[0].worked) < 250
