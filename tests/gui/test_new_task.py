"""A task that is defined only here gets what it declares in the real window, and nothing else."""

from functools import cached_property
from typing import Literal

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication, QMenu

from nnviz.data.draws import Draw
from nnviz.data.features import Features
from nnviz.data.scaling import Coding, Scale, fit_scale
from nnviz.data.tasks import KINDS, TableTask
from nnviz.experiment import edits, files
from nnviz.export.formats import FORMATS
from nnviz.gui.exports.export_commands import ExportCommands
from nnviz.gui.views.output.rows import RowsTable
from nnviz.insight.report import report
from nnviz.problems import InputError


class Denoising(TableTask):
    """From a noisy row and the amount of noise, it learns the row."""

    gives = "clean rows"
    draws_anew = property(lambda self: True)

    kind: Literal["denoising"] = "denoising"
    generator: None = None

    @cached_property
    def features(self):
        return Features((*self.columns, "noise"), [()] * (self.outputs + 1), ())

    outputs = property(lambda self: self.inputs.shape[1])
    output_names = property(lambda self: self.columns)
    wanted = targets = property(lambda self: self.inputs)
    row_shape = property(lambda self: (self.outputs + 1,))
    answer_titles = property(lambda self: ())

    def fit_coding(self, train_rows):
        inputs, targets = Scale.none(self.outputs + 1), fit_scale(self.inputs[train_rows], "size")
        return Coding(fill=inputs.offset, inputs=inputs, targets=targets)

    def encode(self, rows, coding):
        fixed = Draw(0, -1, np.arange(len(rows)))
        return self.redrawn(None, coding.targets.apply(rows), coding, fixed)[0]

    def encoded_targets(self, coding):
        return coding.targets.apply(self.inputs)

    def redrawn(self, x, t, coding, draw):
        amount = draw.uniform(1)
        return np.hstack([t + amount * draw.normal(self.outputs), amount]), t


@pytest.mark.parametrize("shape", [(2,), (3, 3, 1)])
def test_a_new_task_trains_and_is_offered_only_what_suits_it(ui, monkeypatch, tmp_path, shape):
    monkeypatch.setitem(KINDS, "denoising", Denoising)
    # Every task needs one tab of results. This stands in for the one that it would bring.
    monkeypatch.setattr(RowsTable, "suits", lambda self, setup: True)
    inputs = np.random.default_rng(0).normal(size=(60, np.prod(shape)))
    ui.show(edits.new_run(Denoising.of(inputs=inputs, shape=shape if shape[1:] else None)))
    first = ui.run.answers.test_error
    ui.train(40)
    assert ui.run.answers.test_error < 0.8 * first

    offered = set()
    for panel in ui.window.stage.panels:
        for view in (view for view in panel.views if view.suits(ui.run.setup)):
            panel.show_view(view)
            QApplication.processEvents()
            view.grab()  # An exception in painting fails the test.
            offered.add(view.title)
    assert {"Network", "Worksheet", "Landscape", "Data", "Error"} <= offered
    [results] = (panel for panel in ui.window.stage.panels if ui.view("Rows") in panel.views)
    assert [view.title for view in results.views if view.suits(ui.run.setup)] == ["Rows"]

    written = []
    for kind in FORMATS:
        if kind.suits(ui.run.setup.task):
            kind.write(ui.run, tmp_path / f"{kind.name}{kind.suffix}")
            written.append(kind.name)
        else:
            with pytest.raises(InputError, match="denoising"):
                kind.write(ui.run, tmp_path / f"{kind.name}{kind.suffix}")
    assert written == ["history", "weights", "worksheet"]
    ui.window.findChild(ExportCommands).fill(menu := QMenu())
    in_menu = [action.objectName() for action in menu.actions() if action.objectName()]
    assert in_menu == [f"export_{name}" for name in written]

    results = report(ui.run)
    assert (results["test_error"], results["findings"]) == (ui.run.answers.test_error, [])
    files.save(ui.run, tmp_path / "new.nnviz")
    assert files.load(tmp_path / "new.nnviz").answers.test_error == ui.run.answers.test_error
