"""What every picture of the network shares: its layout, and choosing and changing its parts."""

from PySide6.QtCore import QPointF

from nnviz.experiment.run import Run
from nnviz.gui.state.session import Selection, Session
from nnviz.gui.views.base import Drawing
from nnviz.gui.views.names import neuron_name
from nnviz.gui.views.network.diagram import Diagram, Lines, line_at
from nnviz.gui.views.network.weight_editor import HINT, WeightEditor, is_settable
from nnviz.gui.views.scales import typical_limit

MOST_LABELS = 12  # A network with no more weights than this shows all their numbers.


class DiagramView(Drawing):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.weight_editor = WeightEditor(session, self, self, self)

    def arrange(self, run: Run) -> None:
        self.diagram = Diagram(run.setup, self, self.look)

    def draw(self, run: Run) -> None:
        self._model, self.limit = run.model, typical_limit(run.state.parameters)
        self._lines: Lines | None = None
        self.update()

    @property
    def lines(self) -> Lines:
        """Found when they are first needed, since a view may be resized often before it paints."""
        if self._lines is None:
            self._lines = self.diagram.lines(self._model)
        return self._lines

    def chosen_lines(self, run: Run) -> Lines | None:
        if (chosen := self.session.selection) is None:
            return None
        if chosen.source is None:
            return self.diagram.lines_at(run.model, chosen.layer + 1, chosen.neuron)
        return self.diagram.line(run.model, chosen.layer, chosen.neuron, chosen.source)

    def under(self, point: QPointF) -> Selection | None:
        """An input counts as a neuron of layer −1."""
        run = self.session.run
        if found := self.diagram.neuron_at(point):
            return Selection(found[0] - 1, found[1])
        for lines in filter(None, (self.chosen_lines(run), self.lines)):
            if (place := line_at(lines, point)) is not None:
                return Selection(*run.model.locate(place))
        return None

    def spot(self, chosen: Selection) -> QPointF:
        end = self.diagram.centre(chosen.layer + 1, chosen.neuron)
        if chosen.source is None:
            return end
        return end * 0.35 + self.diagram.centre(chosen.layer, chosen.source) * 0.65

    def describe(self, point: QPointF) -> str:
        run, under = self.session.run, self.under(point)
        if under is None and point.x() < self.diagram.xs[0]:  # On an input's name, perhaps.
            under = self.under(QPointF(self.diagram.xs[0], point.y()))
        if under is None:
            return ""
        if not is_settable(run, under):
            name = neuron_name(run.setup, under.layer + 1, under.neuron)
            meaning = run.setup.task.input_help(under.neuron) if under.layer < 0 else ""
            return "\n".join(filter(None, [name, meaning, *self.details(under)]))
        layer, said = run.setup.layers[under.layer], [self.weight_editor.describe(under)]
        if not layer.is_dense:  # Its lines alone do not tell what it does.
            said.append(run.model.kind(under.layer).help)
        if under.neuron in layer.silenced:
            said.append("The neuron is silenced.")
        if layer.frozen:
            said.append("The layer is frozen.")
        return "\n".join([*said, *self.details(under), HINT])

    def details(self, under: Selection) -> list[str]:
        """More lines for a hover."""
        return []

    def clicked(self, point: QPointF) -> None:
        under = self.under(point)
        self.session.select(under if under and under.layer >= 0 else None)
