"""The strokes that a picture of a network is made of. A strength runs from −1 to 1."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainterPath, QPen

from nnviz.engine.arrays import Array, Mask
from nnviz.engine.model import Model
from nnviz.experiment.settings import Layer
from nnviz.experiment.setup import Setup
from nnviz.gui.state.session import Selection
from nnviz.gui.toolkit.painter import Align, Painter, box_around, image_of
from nnviz.gui.toolkit.theme import GAP, Look, Theme
from nnviz.gui.views.names import level_names
from nnviz.gui.views.network.diagram import SKIPS, Diagram, Lines

GRADES = 8  # Connections of one sign and about one strength share a pen.
FEW_LINES = 60
HAIRLINE_PITCH = 0.65  # In the screen's pixels. Any further apart, and gaps show between them.
PALE = 0.7  # Any shade below this.
SMALLEST_DISC = 3  # A layer with less room than this radius for each neuron is drawn as one bar.


@dataclass(frozen=True)
class NetworkPainter:
    painter: Painter
    look: Look
    diagram: Diagram

    def connections(
        self, lines: Lines, strengths: Array, fade: float = 1.0, theme: Theme | None = None
    ) -> None:
        """Strong lines are wider and brighter, and lie on top. A `theme` gives other colours."""
        theme = theme or self.look.theme
        look, are_few = self.look, len(strengths) <= FEW_LINES
        pixel_ratio = self.painter.device().devicePixelRatioF()
        grades = np.copysign(np.ceil(np.minimum(np.abs(strengths), 1) * GRADES), strengths)
        steps = _steps_across(lines.ends) * HAIRLINE_PITCH / pixel_ratio
        for grade in sorted(set(grades.tolist()), key=abs):
            size, chosen = abs(grade) / GRADES, np.flatnonzero(grades == grade)
            shade = (0.4 + 0.6 * size**0.7) if are_few else (0.1 + 0.9 * size**1.2)
            width = look.scale * (1.6 + 5 * size if are_few else 1 + 1.6 * size**2)
            count = round(width * pixel_ratio)
            if grade and not are_few:
                count, shade = _thinner(count, shade)
            colour = QColor(*theme.signed(np.copysign(shade * fade, grade)).tolist())
            # A wide line is drawn as hairlines side by side, which Qt does ten times faster.
            offsets = np.arange(count)[:, None] - (count - 1) / 2
            ends = lines.ends[chosen, None] + offsets * steps[chosen, None]
            pen = QPen(colour if grade else QColor(look.theme.line), 0)
            self.painter.strokePath(pg.arrayToQPath(*ends.reshape(-1, 2).T, "pairs", False), pen)

    def discs(self, level: int, strengths: Array, texts: Sequence[str] = ()) -> None:
        """A level's neurons. Texts go inside them, if they are large enough."""
        painter, look, diagram = self.painter, self.look, self.diagram
        radius, colours = diagram.radii[level], look.theme.signed(strengths)
        if radius < SMALLEST_DISC:
            self._bar(level, colours)
            return
        if has_texts := bool(texts) and radius >= look.px(15):
            colours = look.theme.signed(0.6 * strengths.clip(-1, 1))
            painter.setFont(look.font(round(radius / look.scale / 2)))
        outline = (
            look.pen(look.theme.muted, 1.5) if radius > 12 else QPen(QColor(look.theme.muted), 0)
        )
        for neuron, colour in enumerate(colours.tolist()):
            painter.use(QColor(*colour), outline)
            box = diagram.box(level, neuron)
            if level:
                painter.drawEllipse(box)
            else:  # An input is no neuron, so it has another shape.
                painter.drawRoundedRect(box, radius / 3, radius / 3)
            if has_texts:
                painter.stamp(box, texts[neuron], look.theme.ink)

    def _bar(self, level: int, colours: NDArray[np.uint8]) -> None:
        bar = self._bar_box(level)
        self.painter.drawImage(bar, image_of(colours[:, None]))
        if bar.width() > 4:
            self.painter.frame(bar, self.look.theme.muted)

    def _bar_box(self, level: int) -> QRectF:
        diagram = self.diagram
        width = min(self.look.px(12), diagram.stride / 2)
        middle = QPointF(diagram.xs[level], diagram.area.center().y())
        return box_around(middle, width, diagram.pitches[level] * diagram.sizes[level])

    def blank(self, level: int, is_dropped: Mask) -> None:
        """Paint over the neurons that dropout leaves out: a disc's outline is left, or a gap."""
        painter, theme, radius = self.painter, self.look.theme, self.diagram.radii[level]
        if radius < SMALLEST_DISC:
            bar = self._bar_box(level)
            shown = is_dropped[:: 1 + int(len(is_dropped) / bar.height())]  # One to a pixel.
            step = bar.height() / len(shown)
            for place in np.flatnonzero(shown).tolist():
                gap = QRectF(bar.left() - 1, bar.top() + place * step, bar.width() + 2, step)
                painter.fillRect(gap, theme.card)
            return
        painter.use(theme.card, self.look.pen(theme.faint, 1.5))
        for neuron in np.flatnonzero(is_dropped).tolist():
            box = self.diagram.box(level, neuron)
            painter.fillRect(box.adjusted(-1, -1, 1, 1), theme.card)
            painter.drawEllipse(box)

    def thumbnail(self, box: QRectF, strengths: Array) -> None:
        """A neuron's response over a plane as a map, or along a line as a curve."""
        painter, theme = self.painter, self.look.theme
        if strengths.ndim == 2:
            painter.setRenderHint(painter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(box, image_of(theme.signed(0.85 * strengths[::-1])))
        else:
            painter.fillRect(box, theme.field)
            x = np.linspace(box.left(), box.right(), len(strengths))
            y = box.center().y() - 0.42 * box.height() * strengths
            painter.strokePath(
                pg.arrayToQPath(x, y, "all", False), self.look.pen(theme.accent, 1.5)
            )
        painter.frame(box, theme.muted)

    def bias_dots(self, level: int, strengths: Array, hidden: Mask | None = None) -> None:
        """For thumbnails, whose own colour is taken."""
        radius = max(self.diagram.radii[level] / 4, 2.5)
        outline = QPen(QColor(self.look.theme.muted), 0)
        for neuron, colour in enumerate(self.look.theme.signed(strengths).tolist()):
            if hidden is None or not hidden[neuron]:
                corner = self.diagram.box(level, neuron).bottomLeft()
                self.painter.disc(corner, radius, QColor(*colour), outline)

    def names(self, setup: Setup) -> None:
        """Each layer's title, and the inputs' and outputs' names: as many as there is room for."""
        painter, look, diagram = self.painter, self.look, self.diagram
        painter.setFont(look.font(12))
        metrics = painter.fontMetrics()
        painter.setPen(look.theme.muted)
        titles = [f"{diagram.sizes[0]} inputs" if diagram.sizes[0] > 1 else "1 input"]
        if setup.task.frozen_part:
            titles = [f"{diagram.sizes[0]:,} features"]
        titles += map(layer_title, setup.layers)
        every = int((max(map(metrics.horizontalAdvance, set(titles))) + GAP) / diagram.stride) + 1
        for x, title in list(zip(diagram.xs, titles, strict=True))[::every]:
            x = min(x, diagram.width - metrics.horizontalAdvance(title) / 2 - 1)
            painter.drawText(QRectF(x - 200, 0, 400, look.px(20)), Align.AlignCenter, title)

        painter.setPen(look.theme.ink)
        for level in (0, len(setup.layers))[bool(setup.task.frozen_part) :]:
            names = level_names(setup, level)
            reach = max(diagram.radii[level], look.px(6)) + 0.75 * GAP
            start = diagram.xs[level] + reach if level else 0
            width = diagram.width - start if level else diagram.xs[0] - reach
            flags = Align.AlignVCenter | (Align.AlignLeft if level else Align.AlignRight)
            for neuron in range(0, len(names), int(look.px(13) / diagram.pitches[level]) + 1):
                text = metrics.elidedText(names[neuron], Qt.TextElideMode.ElideRight, int(width))
                box = QRectF(start, diagram.ys[level][neuron] - 20, width, 40)
                painter.drawText(box, flags | Qt.TextFlag.TextSingleLine, text)

    def boxes(self, model: Model) -> None:
        """A labelled box stands for the lines of a layer whose kind declares none."""
        painter, look, diagram = self.painter, self.look, self.diagram
        for k in (k for k in range(len(diagram.xs) - 1) if not model.is_wired(k)):
            box = QRectF(0, 0, look.px(24), min(diagram.area.height(), look.px(120)))
            box.moveCenter(QPointF(diagram.xs[k : k + 2].mean(), diagram.area.center().y()))
            painter.rounded(box, GAP, look.theme.wash, look.pen(look.theme.muted, 1.5))
            painter.upright(box.center(), model.kind(k).name.replace("_", " "), look.theme.ink)

    def skips(self, setup: Setup) -> None:
        """Each goes under the layers that it passes."""
        diagram, px = self.diagram, self.look.px
        lowest, radius = diagram.area.bottom() + px(SKIPS + 2), min(px(6), diagram.stride / 4)

        def foot(level: int) -> QPointF:
            return diagram.centre(level, -1) + QPointF(0, diagram.radii[level] + px(8))

        for level, layer in enumerate(setup.layers, 1):
            if layer.skip:
                start, end = foot(level - layer.skip), foot(level)
                bulge = QPointF(0, lowest - min(start.y(), end.y()))
                paint_skip(self.painter, start, end, bulge, radius)

    def marks(self, setup: Setup, chosen: Selection | None) -> None:
        """A cross on each silenced neuron, a fence round a frozen layer, a ring on the chosen."""
        painter, look, diagram = self.painter, self.look, self.diagram
        for level, layer in enumerate(setup.layers, 1):
            if layer.frozen:
                box = diagram.box(level, 0) | diagram.box(level, diagram.sizes[level] - 1)
                fence = look.pen(look.theme.muted, 1.5, dashed=True)
                painter.rounded(box.adjusted(-4, -4, 4, 4), GAP, None, fence)
            for neuron in layer.silenced:
                side = max(1.4 * diagram.radii[level], 6)
                painter.cross_out(box_around(diagram.centre(level, neuron), side, side), 2.5)
        if chosen and chosen.source is None:
            box = diagram.box(chosen.layer + 1, chosen.neuron)
            painter.rounded(box.adjusted(-3, -3, 3, 3), GAP, None, look.pen(look.theme.accent, 2))

    def labels(self, lines: Lines, texts: Sequence[str], avoided: Sequence[QRectF] = ()) -> None:
        """A text on each line that has room for it, away from where the lines cross."""
        painter, theme, taken = self.painter, self.look.theme, [*avoided]
        painter.setFont(self.look.font(12))
        choices = self.diagram.clearest_spots(lines.ends[: len(texts)], self.look.px(20))
        widths = np.array([painter.fontMetrics().horizontalAdvance(text) + 6 for text in texts])
        height = self.look.px(15)
        stacked = self.diagram.stacked_spots(lines, widths, height + 1)
        for text, width, own, spots in zip(texts, widths, stacked, choices, strict=True):
            for spot in spots if np.isnan(own[0]) else [own, *spots]:
                box = box_around(QPointF(*spot), width, height)
                if not any(map(box.intersects, taken)):
                    taken.append(box)
                    painter.rounded(box, 4, theme.card)
                    painter.stamp(box, text, theme.ink)
                    break


def paint_skip(
    painter: Painter, start: QPointF, end: QPointF, bulge: QPointF, radius: float
) -> None:
    """A curve that goes round some layers, and ends in a plus."""
    look, path = painter.look, QPainterPath(start)
    path.cubicTo(start + bulge, end + bulge, end)
    painter.strokePath(path, look.pen(look.theme.ink, 1.5))
    painter.disc(end, radius, look.theme.card, look.pen(look.theme.ink, 1.5))
    for arm in QPointF(0.55 * radius, 0), QPointF(0, 0.55 * radius):
        painter.drawLine(end - arm, end + arm)


def layer_title(layer: Layer) -> str:
    """Such as "8 tanh", "norm" or "norm relu"."""
    words = [] if layer.is_dense else [layer.kind]
    if layer.has("neurons"):
        words.append(str(layer.neurons))
    if layer.is_dense or layer.activation != "linear":
        words.append(layer.activation.replace("_", " "))
    title = " ".join(words)
    return f"{title}, frozen" if layer.frozen else title


def _thinner(count: int, shade: float) -> tuple[int, float]:
    """On a sharp screen, a pale line looks the same with one hairline less and a deeper shade."""
    width = 1 + HAIRLINE_PITCH * (count - 1)
    deeper = shade * width / (width - HAIRLINE_PITCH)
    return (count - 1, deeper) if count > 1 and deeper < PALE else (count, shade)


def _steps_across(ends: Array) -> Array:
    """For each line, what moves both of its ends sideways by 1. Both are (lines × 4)."""
    along = ends[:, 2:] - ends[:, :2]
    return np.tile(along[:, ::-1] * (1, -1) / np.hypot(*along.T)[:, None], 2)
