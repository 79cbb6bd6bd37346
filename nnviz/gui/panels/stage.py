"""The four panels, and how they share the window."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Slot
from PySide6.QtWidgets import QSplitter, QWidget

from nnviz.gui.panels.panel import Panel
from nnviz.gui.panels.presentation import Presentation
from nnviz.gui.state.answerer import Answerer
from nnviz.gui.state.backtester import Backtester
from nnviz.gui.state.comparison import Comparison
from nnviz.gui.state.session import Session
from nnviz.gui.views.base import View
from nnviz.gui.views.basics.chain import ChainView
from nnviz.gui.views.basics.misses import MissesPlot
from nnviz.gui.views.basics.neuron import NeuronPlot
from nnviz.gui.views.basics.softmax import SoftmaxView
from nnviz.gui.views.basics.valley import ValleyPlot
from nnviz.gui.views.code import CodeView
from nnviz.gui.views.compare.view import CompareView
from nnviz.gui.views.data_grid import DataGrid
from nnviz.gui.views.diffusion.flow import FlowPlot
from nnviz.gui.views.diffusion.noising import NoisingPictures, NoisingPlot
from nnviz.gui.views.diffusion.pictures import SamplesView
from nnviz.gui.views.error import ErrorPlot
from nnviz.gui.views.gradients import GradientPlot
from nnviz.gui.views.landscape.view import LandscapePlot
from nnviz.gui.views.matrix import WeightMatrix
from nnviz.gui.views.memory.by_step import GradientByStep
from nnviz.gui.views.memory.states import StatesView
from nnviz.gui.views.memory.unrolled import UnrolledView
from nnviz.gui.views.network.view import NetworkView
from nnviz.gui.views.output.agreement import AgreementPlot
from nnviz.gui.views.output.confusion import Confusion
from nnviz.gui.views.output.fitted import CurvePlot, RegionsPlot, SurfacePlot
from nnviz.gui.views.output.headline import Headline
from nnviz.gui.views.output.importance import ImportanceView
from nnviz.gui.views.output.rows import RowsTable
from nnviz.gui.views.output.sequence import SequencePlot
from nnviz.gui.views.perceptron import PerceptronPlot
from nnviz.gui.views.pictures.feature_maps import FeatureMaps
from nnviz.gui.views.pictures.gallery import Gallery
from nnviz.gui.views.pictures.pad import Pad
from nnviz.gui.views.pictures.pairs import Augmented, Reconstructions
from nnviz.gui.views.pictures.pretrained import PretrainedView
from nnviz.gui.views.pieces import PiecesPlot
from nnviz.gui.views.rate import RatePlot
from nnviz.gui.views.space.view import SpacePlot
from nnviz.gui.views.sums import SumsView
from nnviz.gui.views.text.tokens import TokensView
from nnviz.gui.views.text.view import WritingView
from nnviz.gui.views.transformer.attention import AttentionView
from nnviz.gui.views.transformer.embeddings import EmbeddingsPlot
from nnviz.gui.views.transformer.stream import StreamView
from nnviz.gui.views.weights import WeightSpread, WeightTraces
from nnviz.gui.views.worksheet.view import WorksheetView

# Views that need only the session, in the order of their tabs. A run is shown those that suit it.
NETWORKS = FlowPlot, SamplesView, NetworkView, PretrainedView, FeatureMaps, UnrolledView, StreamView
INSIDES = SpacePlot, PiecesPlot, PerceptronPlot, StatesView  # At most one of these suits a run.
TEXTS = WritingView, TokensView
NOISE = NoisingPlot, NoisingPictures
PICTURES = Pad, Gallery, Reconstructions, Augmented
FITS = RegionsPlot, CurvePlot, SurfacePlot, MissesPlot, NeuronPlot
SCORES = Confusion, AgreementPlot, ImportanceView, RowsTable


class Stage(QSplitter):
    def __init__(self, session: Session, comparison: Comparison) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False)
        self.session, self.comparison = session, comparison
        self.answerer, self.backtester = Answerer(session), Backtester(session)
        self.worksheet = WorksheetView(session)

        def made(*kinds: Callable[[Session], View]) -> list[View]:
            return [kind(session) for kind in kinds]

        views = made(*NETWORKS, AttentionView, EmbeddingsPlot, *INSIDES, ChainView, SoftmaxView)
        views += self.worksheet, LandscapePlot(session, comparison), ValleyPlot(session)
        views += CompareView(session, comparison), DataGrid(session)
        self.network = Panel(session, "network", "", views)

        forecast = SequencePlot(session, self.backtester)
        views = [forecast, *made(*TEXTS, *NOISE, *PICTURES, *FITS, *SCORES)]
        self.output = Panel(session, "output", "Output", views, Headline(session, self.backtester))

        views = made(GradientPlot, GradientByStep, SumsView, RatePlot)
        self.error = Panel(session, "error", "", [ErrorPlot(session, comparison), *views])

        views = made(WeightTraces, WeightMatrix, WeightSpread, CodeView)
        self.weights = Panel(session, "weights", "Weights", views)

        self.panels = self.network, self.output, self.error, self.weights
        self.rows = QSplitter(childrenCollapsible=False), QSplitter(childrenCollapsible=False)
        self.splitters = self, *self.rows
        _share(self.rows[0], {self.network: 57, self.output: 43})
        _share(self.rows[1], {self.error: 48, self.weights: 52})
        _share(self, {self.rows[0]: 65, self.rows[1]: 35})
        self.presentation = Presentation(session, self.panels)
        self.addWidget(self.presentation)
        self._laid_out_for: object = None
        for signal in session.switched, session.views_changed, session.look.changed:
            signal.connect(self._show_panels)
        self._show_panels()

    @property
    def views(self) -> list[View]:
        return [view for panel in self.panels for view in panel.views]

    @property
    def filling(self) -> list[Panel]:
        """The panels that fill the window. With none, all share it."""
        return [panel for panel in self.panels if panel.id in self.session.views.filling]

    @property
    def presented(self) -> list[View]:
        """Those that were chosen; or else what fills the window; or else the main picture."""
        offered = {view.id: view for panel in self.panels for view in panel.offered}
        ids = dict.fromkeys(self.session.views.presented)
        chosen = [offered[view_id] for view_id in ids if view_id in offered]
        is_main = self.network.view.is_wide or self.network.view.is_main
        main = self.network if is_main else self.output
        return chosen or [panel.view for panel in self.filling[:2]] or [main.view]

    def reveal(self, view_id: str) -> Panel | None:
        """Bring a view into sight, if it suits this run."""
        state, setup = self.session.views, self.session.run.setup
        for panel in self.panels:
            if any(view.id == view_id and view.suits(setup) for view in panel.views):
                if self.session.look.is_presenting:
                    if view_id not in [view.id for view in self.presented]:
                        self.session.set_views(state.showing(panel.id, view_id).presenting(view_id))
                    return panel
                if panel is self.output and self.network.view.is_wide:
                    state = state.showing(self.network.id, None)
                if panel not in self.filling:
                    state = state.filled_by()
                self.session.set_views(state.showing(panel.id, view_id))
                return panel
        return None

    @Slot()
    def _show_panels(self) -> None:
        filling = self.filling
        covered = self.output if self.network.view.is_wide else None
        shown = filling or [panel for panel in self.panels if panel is not covered]
        presented = self.presented if self.session.look.is_presenting else []
        if presented:
            shown = []
        if (filling, shown, presented) == self._laid_out_for:
            return
        self._laid_out_for = filling, shown, presented
        self.presentation.setVisible(bool(presented))
        for panel in self.panels:
            panel.setVisible(panel in shown)
            panel.expand.show_icon("arrow-collapse" if filling else "arrow-expand")
        for row in self.rows:
            row.setVisible(any(row.isAncestorOf(panel) for panel in shown))
        self.refresh()  # So that a view has its room before it is drawn.
        self.presentation.show_views(presented)


def _share(splitter: QSplitter, percentages: dict[QWidget, int]) -> None:
    for part in percentages:
        splitter.addWidget(part)
    for part in reversed(percentages):  # Tab follows this order, which a splitter turns round.
        part.lower()
    splitter.setSizes([100 * percentage for percentage in percentages.values()])
