"""The four panels, and how they share the window."""

from PySide6.QtCore import Qt, Slot
from PySide6.QtWidgets import QSplitter, QWidget

from nnviz.gui.panels.panel import Panel
from nnviz.gui.state.backtester import Backtester
from nnviz.gui.state.comparison import Comparison
from nnviz.gui.state.session import Session
from nnviz.gui.views.compare.view import CompareView
from nnviz.gui.views.data_grid import DataGrid
from nnviz.gui.views.error import ErrorPlot
from nnviz.gui.views.gradients import GradientPlot, SumsView
from nnviz.gui.views.landscape import LandscapePlot
from nnviz.gui.views.matrix import WeightMatrix
from nnviz.gui.views.network.view import NetworkView
from nnviz.gui.views.output.agreement import AgreementPlot
from nnviz.gui.views.output.confusion import Confusion
from nnviz.gui.views.output.fitted import CurvePlot, RegionsPlot, SurfacePlot
from nnviz.gui.views.output.headline import Headline
from nnviz.gui.views.output.importance import ImportanceView
from nnviz.gui.views.output.rows import RowsTable
from nnviz.gui.views.output.sequence import SequencePlot
from nnviz.gui.views.weights import WeightSpread, WeightTraces
from nnviz.gui.views.worksheet.view import WorksheetView


class Stage(QSplitter):
    def __init__(self, session: Session, comparison: Comparison) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False)
        s, self.comparison = session, comparison
        self.worksheet, compare = WorksheetView(s), CompareView(s, comparison)
        views = [NetworkView(s), self.worksheet, LandscapePlot(s), compare, DataGrid(s)]
        self.network = Panel(s, "", views)
        outputs = (
            RegionsPlot,
            CurvePlot,
            SurfacePlot,
            Confusion,
            AgreementPlot,
            ImportanceView,
            RowsTable,
        )
        self.backtester = Backtester(s)
        forecast, headline = SequencePlot(s, self.backtester), Headline(s, self.backtester)
        self.output = Panel(s, "Output", [forecast, *(view(s) for view in outputs)], headline)
        self.error = Panel(s, "", [ErrorPlot(s, self.comparison), GradientPlot(s), SumsView(s)])
        self.weights = Panel(s, "Weights", [WeightTraces(s), WeightMatrix(s), WeightSpread(s)])
        self.output.setObjectName("output_plot")
        self.weights.setObjectName("weights_plot")
        self.panels = self.network, self.output, self.error, self.weights
        self.rows = QSplitter(childrenCollapsible=False), QSplitter(childrenCollapsible=False)
        _share(self.rows[0], {self.network: 57, self.output: 43})
        _share(self.rows[1], {self.error: 48, self.weights: 52})
        _share(self, {self.rows[0]: 65, self.rows[1]: 35})
        self.expanded: Panel | None = None
        for panel in self.panels:
            panel.expand_asked.connect(self.toggle_expanded)
        self.network.stack.currentChanged.connect(self._show_panels)

    def reveal(self, title: str) -> Panel | None:
        """Bring a view into sight, if there is one of that title for this run."""
        for panel in self.panels:
            for view in panel.views:
                if view.title == title and view.suits(view.session.run.setup):
                    if panel is self.output and self.network.view.is_wide:
                        self.network.show_view(self.network.views[0])
                    if self.expanded not in (None, panel):
                        self.toggle_expanded(None)
                    panel.show_view(view)
                    return panel
        return None

    @Slot(object)
    def toggle_expanded(self, chosen: Panel | None) -> None:
        self.expanded = None if chosen is self.expanded else chosen
        self._show_panels()

    @Slot()
    def _show_panels(self) -> None:
        covered = self.output if self.network.view.is_wide and not self.expanded else None
        for panel in self.panels:
            panel.setVisible(self.expanded in (None, panel) and panel is not covered)
            panel.expand.show_icon("arrow-collapse" if self.expanded else "arrow-expand")
        for row in self.rows:
            row.setVisible(self.expanded is None or row.isAncestorOf(self.expanded))


def _share(splitter: QSplitter, percentages: dict[QWidget, int]) -> None:
    for part in percentages:
        splitter.addWidget(part)
    splitter.setSizes([100 * percentage for percentage in percentages.values()])
