"""The worksheet's diagram, which lights up the part that is being worked out."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QVariantAnimation

from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.session import Selection, Session
from nnviz.gui.toolkit.formatting import cell, figure, ladder
from nnviz.gui.toolkit.painter import Painter, box_around
from nnviz.gui.views.network.diagram import Lines, line_mask
from nnviz.gui.views.network.diagram_view import MOST_LABELS, DiagramView
from nnviz.gui.views.network.drawings import drawing_for
from nnviz.gui.views.network.painter import FEW_LINES, NetworkPainter
from nnviz.gui.views.network.weight_editor import place_of
from nnviz.insight.worksheet.quantities import Quantities
from nnviz.insight.worksheet.update import StepKind, WorksheetStep

NEURON_VALUES = {StepKind.SUMS: "z", StepKind.ACTIVATIONS: "a", StepKind.DELTAS: "δ"}
TAG_MARGINS = 8


class StepDiagram(DiagramView):
    title = "Worksheet diagram"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.maths: Quantities | None = None  # None while training is too fast to follow.
        self.step = WorksheetStep(StepKind.INPUTS, -1)
        self.flow = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=900)
        self.flow.valueChanged.connect(self.update)

    def suits(self, setup: Setup) -> bool:
        return drawing_for(setup) in ("discs", "maps")

    def values(self, kind: StepKind, k: int) -> Array | None:
        """A layer's sums, outputs or deltas, if they have been reached."""
        if self.maths is None or not (k < 0 or self.maths.knows(kind, k)):
            return None
        sheet = self.maths.sheet
        if self.step.kind is StepKind.NEW_ERROR and k >= 0:  # The lines have the new weights.
            trace = sheet.updated.trace(sheet.x, sheet.dropout)
            new = {StepKind.SUMS: trace.z[k].ravel(), StepKind.ACTIVATIONS: trace.a[k].ravel()}
            return new.get(kind)
        return {
            StepKind.SUMS: sheet.z,
            StepKind.ACTIVATIONS: sheet.a,
            StepKind.DELTAS: sheet.delta,
        }[kind](k)

    def active_lines(self, run: Run) -> Lines:
        """Those that the step's numbers pass along, or that the next "?" is worked out from."""
        kind, k, _ = self.step
        layers = run.model.layers_at(self.lines.places)
        is_onward = kind in (StepKind.INPUTS, StepKind.ACTIVATIONS, StepKind.DELTAS, StepKind.ERROR)
        own = min(k + 1, len(run.setup.layers) - 1) if is_onward else k
        is_active = (layers == own) | (kind is StepKind.NEW_ERROR)
        return Lines(*(part[is_active] for part in self.lines))

    def gradient_limit(self, run: Run) -> float | None:
        """The end of the colour scale, while the lines carry gradients and not weights."""
        if not self.maths or self.step.kind is not StepKind.GRADIENTS or self.session.selection:
            return None
        gradients = self.maths.sheet.gradient.parameters[run.setup.net.places(self.step.k)]
        largest = np.abs(gradients[np.isfinite(gradients)]).max(initial=0)
        return ladder(largest) if 1e-300 < largest < 1e300 else 1.0

    def paint(self, painter: Painter, run: Run) -> None:
        picture, chosen = NetworkPainter(painter, self.look, self.diagram), self.chosen_lines(run)
        active = chosen or self.active_lines(run)
        self._paint_glow(painter)
        if self.maths and (limit := self.gradient_limit(run)):
            picture.connections(self.lines, np.zeros(len(self.lines.places)))
            strengths = np.nan_to_num(self.maths.sheet.gradient.parameters[active.places] / limit)
            picture.connections(active, strengths, theme=self.look.theme.for_gradients)
        else:
            for lines, fade in (self.lines, 0.2), (active, 1.0):
                strengths = run.state.parameters[lines.places] / self.limit
                picture.connections(lines, strengths * line_mask(run.model, lines), fade)
        if self.flow.state() == QVariantAnimation.State.Running:
            self._paint_pulses(painter, self.active_lines(run))
        tags = [
            tag for n, size in enumerate(run.setup.sizes) for tag in self._tags(painter, n, size)
        ]
        if chosen or len(active.places) <= MOST_LABELS:
            numbers = run.state.parameters if chosen else self._line_numbers(run)
            by_hand = self.maths.by_hand if self.maths else float
            texts = [figure(by_hand(number)) for number in numbers[active.places[:64]]]
            picture.labels(active, texts, [box for box, _, _ in tags])
        for level, size in enumerate(run.setup.sizes):
            self._paint_level(picture, level, size)
        picture.skips(run.setup)
        picture.names(run.setup)
        picture.marks(run.setup, self.session.selection)
        theme = self.look.theme
        painter.setFont(self.look.font(12))
        for box, text, is_now in tags:
            painter.rounded(box, 4, theme.accent if is_now else theme.card)
            painter.stamp(box, text, theme.on_accent if is_now else theme.muted)

    def _paint_glow(self, painter: Painter) -> None:
        diagram, (kind, k, _) = self.diagram, self.step
        column = diagram.box(k + 1, 0) | diagram.box(k + 1, diagram.sizes[k + 1] - 1)
        if kind in (StepKind.GRADIENTS, StepKind.NEW_WEIGHTS):
            column |= diagram.box(k, 0) | diagram.box(k, diagram.sizes[k] - 1)
        side, end = self.look.px(10), self.look.px(22 if self._is_roomy(k + 1) else 3)
        painter.rounded(column.adjusted(-side, -end, side, end), side, self.look.theme.wash)

    def _paint_pulses(self, painter: Painter, lines: Lines) -> None:
        """Signals travel forwards, and blame backwards."""
        if self.step.kind in (StepKind.SUMS, StepKind.DELTAS):
            gone, ends = self.flow.currentValue(), lines.ends[:: 1 + len(lines.ends) // FEW_LINES]
            share = gone if self.step.kind is StepKind.SUMS else 1 - gone
            for x, y in (ends[:, :2] + share * (ends[:, 2:] - ends[:, :2])).tolist():
                painter.disc(QPointF(x, y), self.look.px(4), self.look.theme.accent)

    def _line_numbers(self, run: Run) -> Array:
        if self.maths and self.step.kind is StepKind.GRADIENTS:
            return self.maths.sheet.gradient.parameters
        if self.maths and self.step.kind in (StepKind.NEW_WEIGHTS, StepKind.NEW_ERROR):
            return self.maths.sheet.updated.parameters
        return run.state.parameters

    def _is_roomy(self, level: int) -> bool:
        """Is there room for all the tags, beside the weights' numbers?"""
        return self._is_airy(level) and self.diagram.stride >= self.look.px(80)

    def _is_airy(self, level: int) -> bool:
        """Is there room for a line of text above and below each neuron?"""
        diagram, px = self.diagram, self.look.px
        spare = diagram.pitches[level] - 2 * diagram.radii[level]
        return bool(level and spare >= px(34) and diagram.radii[level] >= px(15))

    def _paint_level(self, picture: NetworkPainter, level: int, size: int) -> None:
        painter, look, diagram, k = picture.painter, self.look, self.diagram, level - 1
        outputs, radius = self.values(StepKind.ACTIVATIONS, k), diagram.radii[level]
        if outputs is None:
            picture.discs(level, np.zeros(size))
            painter.setFont(look.font(round(min(1.3 * radius / look.scale, 18)) + 1, bold=True))
            for neuron in range(size if radius >= 6 else 0):
                painter.stamp(diagram.box(level, neuron), "?", look.theme.muted)
        else:
            strengths = np.nan_to_num(outputs / max(np.abs(outputs).max(), 1))
            picture.discs(level, strengths, [cell(output) for output in outputs[:64]])
            if self.maths and level:
                picture.blank(level, self.maths.sheet.masks[k] == 0)

    def _tags(self, painter: Painter, level: int, size: int) -> Iterator[tuple[QRectF, str, bool]]:
        """Sums above and deltas below or, in a crowd, just this step's numbers, to one side."""
        px, diagram, k = self.look.px, self.diagram, level - 1
        radius = diagram.radii[level]
        painter.setFont(self.look.font(12))
        for kind, letter in NEURON_VALUES.items():
            is_now = self.step == WorksheetStep(kind, k)
            if kind is StepKind.ACTIVATIONS and radius >= px(15):  # They are in the discs.
                continue
            if kind is StepKind.DELTAS and self.step.kind is StepKind.NEW_ERROR:  # They are spent.
                continue
            is_beside = is_now and diagram.pitches[level] >= px(14)
            if not (self._is_roomy(level) or is_beside):
                continue
            values = self.values(kind, k)
            texts = [
                f"{letter} {'?' if values is None else figure(values[n])}" for n in range(size)
            ]
            offset = QPointF(0, (radius + px(11)) * (-1 if kind is StepKind.SUMS else 1))
            width = max(map(painter.fontMetrics().horizontalAdvance, texts)) + TAG_MARGINS
            if not self._is_roomy(level):
                is_left = kind is StepKind.DELTAS or level == len(diagram.sizes) - 1
                beside = self._beside(level, -1 if is_left else 1, width)
                offset = offset + beside / 2 if self._is_airy(level) else beside
                if self._is_airy(level) and level == len(diagram.sizes) - 1:  # Clear of its lines.
                    offset.setX(min(diagram.width - diagram.xs[level] - width / 2, 0))
                    offset.setY(offset.y() * (2 if size == 1 else 1))
            for neuron, text in enumerate(texts):
                box = box_around(diagram.centre(level, neuron) + offset, width, px(15))
                yield box, text, is_now

    def _beside(self, level: int, side: int, width: float) -> QPointF:
        """A tag's offset. Where room is short, it covers its own neuron and not the next layer."""
        diagram, gap = self.diagram, self.look.px(3)
        farthest = diagram.stride - diagram.radii[level + side] - gap - width / 2
        return QPointF(side * min(diagram.radii[level] + gap + width / 2, max(farthest, 0)), 0)

    def details(self, under: Selection) -> list[str]:
        maths, k = self.maths, under.layer
        if maths and under.source is not None:
            gradient = maths.sheet.gradient.parameters[place_of(self.session.run, under)]
            return [
                f"gradient {figure(gradient, 6) if maths.knows(StepKind.GRADIENTS, k) else '?'}"
            ]
        words = {StepKind.SUMS: "sum", StepKind.ACTIVATIONS: "gives", StepKind.DELTAS: "delta"}
        found = {
            word: self.values(kind, k) for kind, word in words.items() if k >= 0 or word == "gives"
        }
        return [
            f"{word} {'?' if values is None else figure(values[under.neuron], 6)}"
            for word, values in found.items()
        ]
