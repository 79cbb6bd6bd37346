"""The Perceptron plot, beside the worksheet whose update it shows."""

from collections.abc import Callable

from nnviz.engine.model import Model
from nnviz.experiment.run import Run
from nnviz.gui.state.session import Session
from nnviz.gui.views.perceptron import PerceptronPlot
from nnviz.insight.worksheet.update import Worksheet


class WorkedPerceptron(PerceptronPlot):
    def __init__(self, session: Session, sheet_for: Callable[[Run], Worksheet]) -> None:
        super().__init__(session)
        self.sheet_for = sheet_for
        self.numbers.hide()  # The worksheet has them.

    def update_shown(self, run: Run) -> tuple[int, Model]:
        sheet = self.sheet_for(run)
        return sheet.row, sheet.updated
