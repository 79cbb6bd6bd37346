"""The Neuron tab: one neuron's sum for a row, term by term, and what its activation makes of it."""

import numpy as np
from PySide6.QtCore import QPointF

from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import brief, cell
from nnviz.gui.views.basics.parts import Term, WorkedPlot
from nnviz.gui.views.controls import RowChoice
from nnviz.gui.views.legend import Key
from nnviz.gui.views.names import bias_word, row_text
from nnviz.gui.views.row_dots import RowDots
from nnviz.gui.views.scales import finite
from nnviz.insight.basics import MOST_ROWS, is_one_neuron
from nnviz.insight.samples import sampled
from nnviz.insight.worksheet.update import Worksheet


class NeuronPlot(WorkedPlot):
    id = "neuron"
    title = "Neuron"
    tip = "The neuron's sum for one row, and the curve that turns each sum into an output."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.choice = RowChoice(self)

    def suits(self, setup: Setup) -> bool:
        return is_one_neuron(setup, 2)

    def arrange(self, run: Run) -> None:
        look, theme, activation = self.look, self.look.theme, run.setup.layers[0].activation
        self.choice.arrange(run)
        self.start_afresh("sum z", f"output: {activation}")
        self.shown_rows = sampled(np.arange(len(run.setup.data.x)), MOST_ROWS)
        self.bend, self.guide = self.curve(theme.ink, 2.5), self.curve(theme.accent, 1.5, True)
        self.bias, self.inputs = self.curve(theme.muted, 2.5), self.curve(theme.accent, 2.5)
        self.ring = self.dots(theme.accent, size=26, hollow=True)
        size = 16 if len(self.shown_rows) < 20 else 8
        self.rows = self.add(RowDots(look, run.setup, self.shown_rows, size))
        self.legend.show_keys(
            Key("bias", theme.muted, "line"),
            Key("weighted inputs", theme.accent, "line"),
            *self.rows.keys,
        )

    def draw(self, run: Run) -> None:
        sheet, theme = Worksheet(run, self.choice.row), self.look.theme
        z, a, bias = finite(np.r_[sheet.z(0), sheet.a(0), run.model.biases(0)])
        spots = finite(np.hstack(run.model.last_layer(run.setup.data.x[self.shown_rows])))
        reach = max(np.abs(spots[:, 0]).max(), abs(z), abs(bias), 4)
        self.fit("x", -reach, reach)
        left, right = self.box.viewRange()[0]
        sums = np.linspace(left, right, 401)
        outputs = finite(sheet.curve(0, 0, sums))
        low, span = outputs.min(), np.ptp(outputs) or 1.0
        self.set_range("y", low - 0.19 * span, low + 1.08 * span)
        self.bend.setData(sums, outputs)
        self.rows.move_to(spots)
        self.ring.setData([z], [a])
        # Under the curve, the bias and then the inputs carry the sum to its place.
        first, second = low - 0.15 * span, low - 0.08 * span
        self.aim(self.bias, (0, first), (bias, first))
        self.aim(self.inputs, (bias, second), (z, second))
        self.guide.setData([z, z, sums[0]], [second, a, a])

        thresholds = self.look.thresholds
        x, w = [brief(float(f"{x:.2g}")) for x in sheet.a(-1)], run.model.weights(0)[0]
        self.terms.show_terms(
            Term("x₁ × w₁", f"{x[0]} × {cell(w[0])}", theme.accent, 8), "+",
            Term("x₂ × w₂", f"{x[1]} × {cell(w[1])}", theme.accent, 8), "−" if thresholds else "+",
            Term(bias_word(thresholds), cell(-bias if thresholds else bias), theme.muted, 5), "=",
            Term("sum z", cell(z), room=5), "→", Term("output", cell(a), room=5),
        )  # fmt: skip

    def clicked(self, point: QPointF) -> None:
        if (under := self.rows.row_under(self, point)) is not None:
            self.choice.option.set(under)

    def describe(self, point: QPointF) -> str:
        under = self.rows.row_under(self, point)
        return "" if under is None else f"{row_text(self.session.run, under)}\nClick for its sum."
