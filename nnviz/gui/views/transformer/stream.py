"""The Network tab for a network that keeps its steps apart: a column for each token."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainterPath

from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.toolkit.formatting import percent
from nnviz.gui.toolkit.painter import CENTRE, RIGHT, Painter, cell_at, image_of, translucent
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.views.legend import Key
from nnviz.gui.views.network.drawings import NetworkDrawing
from nnviz.gui.views.network.painter import layer_title, paint_skip
from nnviz.gui.views.scales import finite
from nnviz.gui.views.transformer.token_view import TokenView
from nnviz.insight.attention import Stage, heads_of, stages_of

FAINTEST = 0.25  # Of the other tokens' attention, smaller shares are not drawn.


class StreamView(TokenView, NetworkDrawing):
    way = "stream"
    tip = "Each token rises through the layers. Click one, to follow what it reads."

    def arrange(self, run: Run) -> None:
        super().arrange(run)
        px, theme, self.stages = self.look.px, self.look.theme, stages_of(run.setup)
        has_skips = any(layer.skip for layer in run.setup.layers)
        area = self.area.adjusted(px(108), 0, -px(46 if has_skips else 4), 0)
        # From the bottom: the tokens, and then each stage's band under the vectors that it gives.
        wanted = [h for s in self.stages for h in (44 if self._heads(run.setup, s) else 20, 15)]
        heights = np.array(wanted[:-1]) * max(area.height() - px(46), 1) / sum(wanted[:-1])
        heights = np.r_[px(22), heights, px(24)]
        rows = zip(area.bottom() - np.cumsum(heights), heights, strict=True)
        boxes = [QRectF(area.left(), top, area.width(), height) for top, height in rows]
        self.bands = boxes[1::2]
        self.levels = dict(zip([0, *(stage.end for stage in self.stages)], boxes[::2], strict=True))
        keys = [Key("vectors  −"), Key("+", mark="scale")]
        keys += [Key("attention", theme.accent, "line")] * bool(heads_of(run.setup))
        self.legend.show_keys(*keys, *[Key("skip", theme.ink, "line")] * has_skips)

    def _heads(self, setup: Setup, stage: Stage) -> list[tuple[int, int]]:
        return [(k, number) for k, number in heads_of(setup) if stage.first <= k < stage.end]

    def paint(self, painter: Painter, run: Run) -> None:
        setup, px = self.reading.run.setup, self.look.px
        for stage, band in zip(self.stages, self.bands, strict=True):
            self._paint_band(painter, setup, stage, band)
            self._paint_flow(painter, setup, stage, band)
        for stage in self.stages[:-1]:
            self._paint_vectors(painter, stage.end)
        for end, layer in enumerate(setup.layers, 1):
            if layer.skip:
                start, tip = (self._side(level) for level in (end - layer.skip, end))
                paint_skip(painter, start, tip, QPointF(px(30), 0), px(7))
        self.paint_tokens(painter, self.levels[0])
        self._paint_answers(painter, self.levels[len(setup.layers)])
        names = "next token" if setup.task.gives == "tokens" else "answer"
        for level, name in (0, "input"), (len(setup.layers), names):
            painter.write(self._margin(self.levels[level]), name, self.look.theme.muted, RIGHT)

    def _side(self, level: int) -> QPointF:
        box = self.levels[level]
        return QPointF(box.right() + self.look.px(12), box.center().y())

    def _margin(self, box: QRectF) -> QRectF:
        return box.adjusted(self.area.left() - box.left(), 0, -box.width() - GAP, 0)

    def _paint_band(self, painter: Painter, setup: Setup, stage: Stage, band: QRectF) -> None:
        """It is named after its layers, but for a norm. A hover lists them all."""
        theme, px, heads = self.look.theme, self.look.px, self._heads(setup, stage)
        layers = setup.layers[stage.first : stage.end]
        main = [layer for layer in layers if layer.kind != "norm"] or layers
        box = QRectF(QPointF(self.area.left(), band.top() + 2), band.bottomRight() - QPointF(0, 2))
        painter.rounded(box, px(6), theme.wash if heads else theme.ground)
        if band.height() >= px(11):
            name = "attention" if heads else ", ".join(layer.kind for layer in main)
            colour = theme.accent if heads else theme.ink
            painter.write(self._margin(band), name, colour, RIGHT, bold=bool(heads))

    def _shares(self, setup: Setup, stage: Stage) -> Array:
        """steps × steps: how much each step above the stage reads each step below it."""
        heads, shapes, shares = self._heads(setup, stage), setup.net.shapes, np.eye(self.steps)
        if heads:
            shares = np.max([self.reading.largest_shares(k) for k in {k for k, _ in heads}], axis=0)
        if len(shapes[stage.end]) == 1:  # What is left stands over the last step.
            has_dense = any(layer.is_dense for layer in setup.layers[stage.first : stage.end])
            shares[:-1] = 0
            shares[-1] = 1 if has_dense and len(shapes[stage.first]) > 1 else shares[-1]
        return shares

    def _paint_flow(self, painter: Painter, setup: Setup, stage: Stage, band: QRectF) -> None:
        look, theme, shares = self.look, self.look.theme, self._shares(setup, stage)
        xs = np.array([box.center().x() for box in self.columns(band)])
        colour = theme.accent if self._heads(setup, stage) else theme.muted
        above, below = np.nonzero(shares > FAINTEST)
        ends = np.c_[xs[below], xs[above]].ravel(), np.tile([band.bottom(), band.top()], len(above))
        painter.strokePath(pg.arrayToQPath(*ends, "pairs"), look.pen(translucent(colour, 0.45), 0))
        if any(layer.is_recurrent for layer in setup.layers[stage.first : stage.end]):
            y = band.center().y()  # Its state goes on from step to step.
            painter.line(QPointF(xs[0], y), QPointF(xs[-1], y), theme.muted, 2)
            for x, side in product((xs[1:] + xs[:-1]) / 2 if self.steps < 40 else (), (-3, 3)):
                painter.drawLine(QPointF(x + 2, y), QPointF(x - look.px(3), y + look.px(side)))
        own, x, y = shares[self.token], xs[self.token], band.center().y()
        for step in np.argsort(-own)[: min(np.count_nonzero(own > 0.05), 6)]:
            path = QPainterPath(QPointF(xs[step], band.bottom()))
            path.cubicTo(xs[step], y, x, y, x, band.top())
            shade = translucent(colour, 0.3 + 0.7 * own[step])
            painter.strokePath(path, look.pen(shade, 1 + 2.5 * own[step]))

    def _paint_vectors(self, painter: Painter, level: int) -> None:
        """Each is folded into a small tile, and each level has a scale of its own."""
        vectors, theme = finite(self.reading.vectors(level)), self.look.theme
        boxes, count = self.columns(self.levels[level]), vectors.shape[1]
        down = int(np.clip(np.sqrt(count * boxes[0].height() / boxes[0].width()).round(), 1, count))
        tiles = np.pad(vectors, ((0, 0), (0, -count % down))).reshape(len(vectors), down, -1)
        colours = theme.signed(tiles / (2 * np.abs(vectors).mean() or 1))
        for box, tile in zip(boxes[-len(vectors) :], colours, strict=True):
            side = max(box.width() / 8, box.width() / 2 - 1.2 * box.height())
            painter.drawImage(box.adjusted(side, 0, -side, 0), image_of(tile))
        if self.token >= self.steps - len(vectors):
            painter.rounded(boxes[self.token], 3, None, self.look.pen(theme.accent, 1.5))

    def _paint_answers(self, painter: Painter, band: QRectF) -> None:
        """The bar under each is its probability."""
        theme, answers, line = self.look.theme, self.reading.answers, self.look.px(4)
        names = {step: name for step, (name, _) in answers.items()}
        for step, box in self.chips_for(names, band).items():
            above, below = box.adjusted(0, 0, 0, -line), box.adjusted(1, box.height() - line, -1, 0)
            painter.write(above, names[step], theme.ink, CENTRE, 14, bold=True)
            painter.bar(below, answers[step][1], theme.accent, theme.line)

    def boxes(self, level: int, neurons: Sequence[int]) -> list[QRectF]:
        """Around the band that makes a level, for the doctor."""
        return [b for s, b in zip(self.stages, self.bands, strict=True) if s.first < level <= s.end]

    def _step_at(self, point: QPointF) -> int | None:
        found = cell_at(self.levels[0] | self.levels[self.stages[-1].end], 1, self.steps, point)
        return found[1] if found else None

    def describe(self, point: QPointF) -> str:
        layers, step, said = self.session.run.setup.layers, self._step_at(point), []
        for stage, band in zip(self.stages, self.bands, strict=True):
            for k in range(*stage) if band.top() < point.y() < band.bottom() else ():
                said.append(f"Layer {k + 1}, {layer_title(layers[k])}. {layers[k].declared.help}")
        if step is not None and not said:
            said = [f"Step {step + 1}: {self.reading.tokens[step]}"]
            if answer := self.reading.answers.get(step):
                chance = f", at {percent(answer[1])}" if answer[1] else ""
                said.append(f"It answers {answer[0]}{chance}")
        return "\n".join(said)

    def clicked(self, point: QPointF) -> None:
        if (step := self._step_at(point)) is not None:
            self.chosen_token.set(step)
