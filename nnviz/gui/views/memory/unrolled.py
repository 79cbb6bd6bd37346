"""The Network tab for a recurrent network: unrolled in time, or folded into its loop."""

from collections.abc import Sequence

from PySide6.QtCore import QEasingCurve, QPointF, QRectF, Qt, QVariantAnimation, Slot
from PySide6.QtGui import QKeyEvent

from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.session import Selection, Session
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.toolkit.painter import Painter, cell_at
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import STRETCH, Button, column, row
from nnviz.gui.views.legend import scale_keys
from nnviz.gui.views.memory.chain import Arrow, Block, Chain, Node
from nnviz.gui.views.memory.chain_painter import ChainPainter, Hovered
from nnviz.gui.views.memory.row_view import STATES, RowView, input_text
from nnviz.gui.views.names import neuron_name
from nnviz.gui.views.network.drawings import NetworkDrawing
from nnviz.gui.views.network.weight_editor import HINT, WeightEditor
from nnviz.gui.views.options import open_work
from nnviz.insight.unrolling import RowReading

ROLES = {
    "w": "w: the weights from the inputs of layer {}",
    "u": "u: the weights from layer {}'s own state of the step before",
    "b": "b: the biases of layer {}",
}
WAYS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class UnrolledView(RowView, NetworkDrawing):
    way = "steps"
    tip = (
        "The network at each step of one row. Every step uses the same weights, shown on the left."
    )

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.folded = self.option("folded", False)
        self.loop_step = self.option("step", -1, about=open_work)  # −1 is the last.
        self.weight_editor, self.legend = WeightEditor(session, self, self, self), self.add_legend()
        tip = "Fold the steps into the one loop that they really are, or unroll it."
        self.fold_button = Button(self.look, "Fold", tip, self._toggle, "autorenew", "flat")
        foot = row(self.legend, self.fold_button, grows=self.legend)
        self.row_line = row(self.row_choice, STRETCH)
        self.setLayout(column(STRETCH, self.row_line, foot, gap=0))
        self.folding = QVariantAnimation(self, duration=600)
        self.folding.setEasingCurve(QEasingCurve.Type.InOutCubic)
        self.folding.valueChanged.connect(self._move_steps)
        self.fold = float(self.folded.value)
        self._selection = session.selection

    def arrange(self, run: Run) -> None:
        super().arrange(run)
        steps = run.setup.data.shape[0]
        self.step = self.loop_step.index(steps, usual=steps - 1)  # The one that the loop is at.
        if self.folding.state() != QVariantAnimation.State.Running:
            self.fold = float(self.folded.value)
        self.fold_button.setText("Unroll" if self.folded.value else "Fold")
        self.fold_button.setFixedHeight(self.look.px(24))
        self.fold_button.show_text(self.width() >= self.look.px(480))
        self.row_line.setContentsMargins(GAP // 2, 0, 0, self.look.px(18))
        self._lay_out(run.setup)

    def _lay_out(self, setup: Setup) -> None:
        area = self.area_between(0, self.look.px(24))
        self.chain = Chain(setup, area, self.look, self.fold, self.step)

    def draw(self, run: Run) -> None:
        super().draw(run)
        if self.session.selection != self._selection:
            self._selection = self.session.selection
            self.update()

    def show_reading(self, reading: RowReading) -> None:
        self.picture = picture = ChainPainter(reading, self.chain, self.look)
        self.legend.show_keys(
            *scale_keys("weight", picture.weight_limit), *scale_keys("output", picture.output_limit)
        )

    def paint(self, painter: Painter, run: Run) -> None:
        step = self.step if self.fold == 1 else None
        self.picture.paint(painter, self.hovered, self.session.selection, step)

    # Folding

    def _toggle(self) -> None:
        self.folding.stop()
        self.folding.setKeyValues([(0.0, self.fold), (1.0, float(not self.folded.value))])
        self.folding.start()
        self.folded.set(not self.folded.value)

    @Slot(object)
    def _move_steps(self, fold: float) -> None:
        if self.is_current and self.reading and self.folding.state() == self.folding.State.Running:
            self.fold = fold
            self._lay_out(self.reading.run.setup)
            self.show_reading(self.reading)
            self.update()
        else:
            self.rearrange()  # It may have been hidden half-way.

    # What lies where

    def boxes(self, level: int, neurons: Sequence[int]) -> list[QRectF]:
        """Around a level, at each of its steps."""
        return [node.box.adjusted(-3, -3, 3, 3) for node in self.chain.nodes if node.level == level]

    def _node_at(self, point: QPointF) -> Node | None:
        return next((node for node in self.chain.nodes if node.box.contains(point)), None)

    def _weights_at(self, point: QPointF) -> Arrow | Block | None:
        arrows = (a for a in self.chain.arrows if a.chip.adjusted(-8, -8, 8, 8).contains(point))
        blocks = (block for block in self.chain.blocks if block.box.contains(point))
        return next(arrows, None) or next(blocks, None)

    def under(self, point: QPointF) -> Selection | None:
        if not self.is_current:
            return None
        if node := self._node_at(point):
            neuron = node.neuron_at(point) if node.level else None
            return None if neuron is None else Selection(node.level - 1, neuron)
        if isinstance(block := self._weights_at(point), Block):
            k, columns = block.k, block.columns
            if found := cell_at(block.box, len(self.picture.tables[k]), len(columns), point):
                sources = [None, *self.session.run.model.sources(k, found[0])]
                return Selection(k, found[0], sources[columns[found[1]]])
        return None

    def spot(self, chosen: Selection) -> QPointF:
        return (self.picture.weight_box(chosen) or self.chain.bands[chosen.layer + 1]).center()

    def describe(self, point: QPointF) -> str:
        chain, under = self.chain, self.under(point)
        if node := self._node_at(point):
            return self._node_text(node, under)
        if weights := self._weights_at(point):
            lines = [ROLES[weights.letter].format(weights.k + 1)]
            if weights.k < chain.last_in_time and chain.steps > 1:
                lines.append(f"All {chain.steps:,} steps use these same numbers.")
            if under:
                lines = [self.weight_editor.describe(under), *lines, HINT]
            return "\n".join(lines)
        if chain.left_out and abs(point.x() - chain.left_out[0]) < self.look.px(16):
            steps = chain.left_out[1]
            return f"Steps {steps[0] + 1:,} to {steps[-1] + 1:,} are left out. States shows them."
        return ""

    def _node_text(self, node: Node, under: Selection | None) -> str:
        reading, k = self.picture.reading, node.level - 1
        when = f"Step {node.step + 1:,} of {self.chain.steps:,}"
        if not node.level:
            lines = [when, input_text(reading, node.step)]
            if self.folded.value:
                lines.append("Click, or press Left or Right, to move the loop.")
            return "\n".join(lines)
        if under is None:
            return reading.run.model.kind(k).help
        value = reading.levels[node.level][node.step, under.neuron]
        if node.level > self.chain.last_in_time:
            name = neuron_name(reading.run.setup, node.level, under.neuron)
            return f"{name}\nIt gives {figure(value, 6)}"
        held = reading.held.get(k, {"output": reading.levels[node.level]})
        parts = (
            f"{name}: {figure(values[node.step, under.neuron], 4)}"
            for name, values in held.items()
            if name != "gradient"
        )
        return "\n".join([f"{when}, layer {k + 1}, neuron {under.neuron + 1}", *parts])

    # The mouse and the keys

    def clicked(self, point: QPointF) -> None:
        node, under, weights = self._node_at(point), self.under(point), self._weights_at(point)
        if node and not node.level and self.folded.value:
            self.loop_step.set(node.step)
        elif not node and isinstance(weights, Arrow) and weights.letter == "u":
            self._toggle()
        else:
            self.session.select(under)
            if node and under and under.layer in self.chain.looping:
                layer = self.chain.looping.index(under.layer)
                self.session.set_options(STATES, layer=layer, neuron=under.neuron)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.is_current and self.folded.value and event.key() in WAYS:
            self.loop_step.set((self.step + WAYS[event.key()]) % self.chain.steps)
        else:
            super().keyPressEvent(event)

    def part_at(self, point: QPointF) -> Hovered:
        weights = self._weights_at(point)
        return weights[:2] if weights else None
