"""The network itself: a line for each weight, and a disc or a thumbnail for each neuron."""

import time
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QVariantAnimation

from nnviz.engine.arrays import Array, Mask
from nnviz.experiment.run import Run
from nnviz.gui.state.session import Selection, Session
from nnviz.gui.toolkit.formatting import cell, figure
from nnviz.gui.toolkit.painter import Painter
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import STRETCH, column
from nnviz.gui.views.legend import Key, scale_keys
from nnviz.gui.views.names import bias_word
from nnviz.gui.views.network.diagram import line_mask
from nnviz.gui.views.network.diagram_view import MOST_LABELS, DiagramView
from nnviz.gui.views.network.drawings import NetworkDrawing
from nnviz.gui.views.network.painter import NetworkPainter
from nnviz.insight.plane import Plane, is_drawable

MOST_THUMBNAILS = 150
BLINK_SECONDS = 0.35  # A new mask in every frame would only be a flicker.


class Dropped:
    """The engine's mask for one training row, in the epoch that comes next."""

    def __init__(self, run: Run) -> None:
        setup, self._made = run.setup, time.perf_counter()
        rows, is_one_row = setup.data.train_rows, setup.training.order == "one_at_a_time"
        place = run.epoch // setup.training.repeats % len(rows) if is_one_row else 0
        self.epoch, self.row = run.epoch, int(rows[place])
        dropout = setup.dropout(run.epoch, rows[[place]])
        masks = [run.model.dropout_mask(k, dropout)[0] for k in range(len(setup.layers))]
        # For the inputs and then each layer: is each neuron dropped?
        self.levels: list[Mask] = [np.zeros(setup.sizes[0], bool), *(mask == 0 for mask in masks)]

    @property
    def has_been_seen(self) -> bool:
        return time.perf_counter() - self._made > BLINK_SECONDS

    @property
    def caption(self) -> str:
        return f"dropped for row {self.row + 1:,} in epoch {self.epoch + 1:,}"


class NetworkView(DiagramView, NetworkDrawing):
    way = "discs"
    tip = "Each line is a weight: blue is positive, orange negative, and thick is strong."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.legend = self.add_legend()
        self.setLayout(column(STRETCH, self.legend))
        self.flow = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=700)
        self.flow.valueChanged.connect(self.refresh)
        self._probed = False

    def arrange(self, run: Run) -> None:
        super().arrange(run)
        self.dropped: Dropped | None = None
        self.hovered, self.plane, task = None, None, run.start.task
        if is_drawable(task) and sum(run.setup.sizes) <= MOST_THUMBNAILS:
            self.plane = Plane.through(task, tuple(range(len(task.columns))))

    def draw(self, run: Run) -> None:
        super().draw(run)
        shown, count = self.diagram.shown_weights, self.diagram.weights
        was_probed, self._probed = self._probed, self.session.probe is not None
        if self._probed:
            keys = [*scale_keys("weight × signal", self.limit), Key("discs show outputs")]
        else:
            biases = bias_word(self.look.thresholds, plural=True)
            note = f"pictures show outputs, dots {biases}" if self.plane else f"discs show {biases}"
            keys = [*scale_keys("weight", self.limit), Key(note)]
            keys += [Key(f"strongest {shown:,} of {count:,}")] * (shown < count)
        if self._probed or not run.setup.has_dropout:  # An answer uses every neuron.
            self.dropped = None
        elif not (self.dropped and self.session.playing) or self.dropped.has_been_seen:
            self.dropped = Dropped(run)
        if self.dropped:
            keys.insert(2, Key(self.dropped.caption, self.look.theme.faint, "o", hollow=True))
        if any(layer.skip for layer in run.setup.layers):
            keys.insert(2, Key("skip", self.look.theme.ink, "line"))
        self.legend.show_keys(*keys)
        if self._probed and not was_probed:
            self.flow.start()

    def paint(self, painter: Painter, run: Run) -> None:
        picture, chosen = NetworkPainter(painter, self.look, self.diagram), self.chosen_lines(run)
        weights, signals = run.state.parameters, self._signals(run)
        for lines, fade in (self.lines, 0.25 if chosen else 1.0), (chosen, 1.0):
            if lines:
                carried = 1 if signals is None else np.concatenate(signals)[lines.sources]
                strengths = weights[lines.places] * carried / self.limit
                if self.dropped:
                    is_out = np.concatenate(self.dropped.levels)
                    strengths[is_out[lines.sources] | is_out[lines.targets]] = 0.0
                picture.connections(lines, strengths * line_mask(run.model, lines), fade)
        if signals is None:
            self._paint_responses(picture, run)
        else:
            for level, outputs in enumerate(signals):
                strengths = outputs / max(np.abs(outputs).max(), 1)
                picture.discs(level, strengths, [cell(output) for output in outputs[:64]])
        for level, is_dropped in enumerate(self.dropped.levels if self.dropped else ()):
            picture.blank(level, is_dropped)
        picture.boxes(run.model)
        picture.skips(run.setup)
        picture.names(run.setup)
        picture.marks(run.setup, self.session.selection)
        if labelled := chosen or (self.lines if self.diagram.weights <= MOST_LABELS else None):
            picture.labels(labelled, [figure(w) for w in weights[labelled.places[:64]]])
        if self.plane and self.hovered and not self.weight_editor.is_busy:
            level, neuron = self.hovered
            picture.thumbnail(self._enlarged_box(), self._responses(run, 64)[level][neuron])

    def _paint_responses(self, picture: NetworkPainter, run: Run) -> None:
        responses = self._responses(run, 20) if self.plane else None
        limit = -self.limit if self.look.thresholds else self.limit
        for level, size in enumerate(run.setup.sizes):
            biases = run.model.neuron_biases(level - 1) / limit if level else np.zeros(size)
            if responses is None or self.diagram.radii[level] < 5:
                picture.discs(level, biases)
                continue
            for neuron, response in enumerate(responses[level]):
                picture.thumbnail(self.diagram.box(level, neuron), response)
            if level:
                picture.bias_dots(
                    level, biases, self.dropped.levels[level] if self.dropped else None
                )

    def _responses(self, run: Run, side: int) -> list[Array]:
        """For each level, each neuron's output all over the plane, as strengths."""
        assert self.plane
        x = run.setup.data.encode(self.plane.grid(side))
        levels = [x, *run.model.trace(x).a]
        if run.setup.task.gives == "classes" and run.setup.task.outputs == 1:
            levels[-1] = 2 * run.answers.sureness(levels[-1]) - 1  # The colours of the two classes.
        shape = (-1, *[side] * len(self.plane.columns))
        return [np.nan_to_num(a / np.abs(a).max(0).clip(1)).T.reshape(shape) for a in levels]

    def _signals(self, run: Run) -> list[Array] | None:
        """Each level's outputs for the input that is being tried, as far as it has flowed."""
        if self.session.probe is None:
            return None
        x = run.setup.data.encode(self.session.probe[None])
        levels = [np.nan_to_num(a[0]) for a in (x, *run.model.trace(x).a)]
        reached = self.flow.currentValue() * len(levels)
        return [a if level <= reached else 0 * a for level, a in enumerate(levels)]

    def _enlarged_box(self) -> QRectF:
        """Beside the hovered neuron, on the side with more room, and clear of the tooltip below."""
        assert self.hovered
        side, small = min(self.look.px(160), self.height() / 2), self.diagram.box(*self.hovered)
        left = small.left() - GAP - side if small.left() > side + GAP else small.right() + GAP
        return QRectF(left, max(small.center().y() - side, 1), side, side)

    def boxes(self, level: int, neurons: Sequence[int]) -> list[QRectF]:
        """One around each run of marked neurons."""
        diagram, px = self.diagram, self.look.px
        every = set(range(diagram.sizes[level]))
        marked = every.intersection(neurons or every)
        firsts = sorted(neuron for neuron in marked if neuron - 1 not in marked)
        lasts = sorted(neuron for neuron in marked if neuron + 1 not in marked)
        side = max(px(5), px(9) - diagram.radii[level])
        end = min(side, diagram.pitches[level] / 3)
        return [
            (diagram.box(level, first) | diagram.box(level, last)).adjusted(-side, -end, side, end)
            for first, last in zip(firsts, lasts, strict=True)
        ]

    def details(self, under: Selection) -> list[str]:
        if under.source is None and (signals := self._signals(self.session.run)):
            return [f"It gives {figure(signals[under.layer + 1][under.neuron], 6)}"]
        if self.dropped and self.dropped.levels[under.layer + 1][under.neuron]:
            return [f"The neuron is {self.dropped.caption}."]
        return []

    def part_at(self, point: QPointF) -> tuple[int, int] | None:
        return self.diagram.neuron_at(point)
