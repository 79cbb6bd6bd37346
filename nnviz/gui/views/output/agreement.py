"""Predicted against actual: a perfect network puts every row on the diagonal."""

import numpy as np
from PySide6.QtCore import QPointF

from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.session import Session
from nnviz.gui.views.controls import Picker
from nnviz.gui.views.legend import Key
from nnviz.gui.views.names import row_text
from nnviz.gui.views.output.plane_plot import held_out_keys
from nnviz.gui.views.plot import Plot
from nnviz.insight.samples import sampled


class AgreementPlot(Plot):
    id = "fit"
    title = "Fit"
    tip = "Predicted against actual: a perfect network puts every row on the diagonal."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.target = Picker(self.option("target", 0), "Target", "The target that is shown.", 128)
        self.top.addWidget(self.target)

    def suits(self, setup: Setup) -> bool:
        if setup.task.is_pictures and setup.task.is_autoencoder:  # Its pictures say it better.
            return False
        return setup.task.gives == "numbers" and bool(setup.task.given_columns)

    def arrange(self, run: Run) -> None:
        task, data, theme = run.setup.task, run.setup.data, self.look.theme
        self.k = self.target.pick_place(task.output_names)
        self.start_afresh("actual", "predicted")
        self.actual = task.wanted[:, self.k]
        for axis in "xy":
            self.fit(axis, self.actual.min(), self.actual.max(), slack=0.08)
        self.curve(theme.faint, 1.5).setData(*np.array(self.box.viewRange()))
        self.parts = [
            (self.dots(theme.accent, size=7), sampled(data.train_rows, 600)),
            (self.dots(theme.validation, size=7, hollow=True), sampled(data.validation_rows, 300)),
            (self.dots(theme.test, size=7, hollow=True), sampled(data.test_rows, 300)),
        ]
        self.legend.show_keys(Key("training", theme.accent, "o"), *held_out_keys(data, theme))

    def draw(self, run: Run) -> None:
        for dots, rows in self.parts:
            dots.setData(self.actual[rows], self._predicted(run)[rows])

    def _predicted(self, run: Run) -> Array:
        return self.near_view(run.answers.outputs[:, self.k])

    def _row_under(self, point: QPointF) -> int | None:
        rows = np.concatenate([rows for _, rows in self.parts])
        found = self.nearest(point, self.actual[rows], self._predicted(self.session.run)[rows])
        return None if found is None else int(rows[found])

    def describe(self, point: QPointF) -> str:
        row = self._row_under(point)
        return "" if row is None else row_text(self.session.run, row)

    def clicked(self, point: QPointF) -> None:
        row = self._row_under(point)
        self.session.try_input(None if row is None else self.session.run.setup.task.inputs[row])
