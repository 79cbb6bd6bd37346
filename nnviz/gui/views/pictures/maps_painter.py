"""Painting the columns of feature maps, and what one cell sees in them."""

from functools import reduce
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFontMetrics, QImage

from nnviz.data.pictures.picture_files import Pixels
from nnviz.engine.layer import shape_text
from nnviz.gui.state.session import Selection
from nnviz.gui.toolkit.formatting import brief
from nnviz.gui.toolkit.painter import CENTRE, Painter
from nnviz.gui.toolkit.theme import GAP, Look
from nnviz.gui.views.names import level_names
from nnviz.gui.views.network.painter import layer_title
from nnviz.gui.views.pictures.columns import MapColumn, is_picture, weights_shape
from nnviz.gui.views.pictures.mosaic import Mosaic, by_channel
from nnviz.gui.views.scales import limit_of
from nnviz.insight.pictures.cells import Activity, Field, field_of, map_shape, receptive_fields

MOST_FRAMES = 64  # In a level with more maps, dimming alone shows what a cell sees.


class MapsPainter:
    """For one picture and one state of the network. Its images are made once."""

    def __init__(
        self, activity: Activity, name: str, columns: list[MapColumn], area: QRectF, look: Look
    ) -> None:
        self.activity, self.setup, self.name = activity, activity.setup, name
        self.columns, self.area, self.look = columns, area, look
        self.limits = [limit_of(values) for values in activity.levels]
        if self.setup.task.gives == "classes":  # Or an unlikely class would get the full colour.
            self.limits[-1] = max(self.limits[-1], 1.0)
        self.colours = [self._map_colours(level) for level in range(len(columns))]
        self.maps = [c.maps.image(look.theme, self.colours[n]) for n, c in enumerate(columns)]
        self.weights = [
            (column.weights, self._weights_image(k, column.weights))
            for k, column in enumerate(columns[1:])
            if column.weights
        ]

    def _map_colours(self, level: int) -> Pixels:
        setup, values, row = self.setup, self.activity.levels[level], self.activity.row
        if is_picture(setup, level):
            return setup.task.style.colours(setup.data.decode(row, values) if level else row)
        stack = by_channel(values, map_shape(setup, level))
        return self.look.theme.signed(stack / self.limits[level])

    def _weights_image(self, k: int, mosaic: Mosaic) -> QImage:
        """Weights on a colour picture are in its colours, with grey for 0."""
        weights = self.activity.model.weights(k).reshape(-1, *weights_shape(self.setup, k) or ())
        strengths, theme = weights / limit_of(weights), self.look.theme
        if weights.shape[3] == 1:
            return mosaic.image(theme, theme.signed(strengths))
        return mosaic.image(theme, (127.5 * (1 + strengths.clip(-1, 1))).astype(np.uint8))

    def paint(self, painter: Painter, chosen: Selection, is_hovered: bool) -> None:
        """With `is_hovered`, all that the chosen cell cannot see is dimmed."""
        fields = receptive_fields(self.setup, chosen.layer + 1, chosen.neuron)
        frames = [self._frames(level, field) for level, field in enumerate(fields)]
        if is_hovered:
            self._paint_beams(painter, frames)
        for level, (column, image) in enumerate(zip(self.columns, self.maps, strict=True)):
            if is_hovered and level < len(fields) - 1:
                seen, (rows, columns, tiles) = np.zeros(column.maps.shape, bool), fields[level]
                seen[np.ix_(tiles if level else [0], rows, columns)] = True
                image = column.maps.image(self.look.theme, self.colours[level], seen)
            painter.drawImage(column.maps.rect.topLeft(), image)
        for mosaic, image in self.weights:
            painter.drawImage(mosaic.rect.topLeft(), image)
        self._paint_titles(painter)
        self._paint_names(painter)
        self._paint_silenced(painter)
        painter.use(None, self.look.pen(self.look.theme.accent, 1.5))
        for boxes, column in zip(frames, self.columns, strict=False):
            if is_hovered or boxes != [column.rect]:
                painter.drawRects([box.adjusted(-1, -1, 1, 1) for box in boxes])

    def cover_after(self, painter: Painter, chosen: Selection) -> None:
        """Hide the cells of its map that a sliding kernel has yet to reach."""
        height, width, _ = shape = map_shape(self.setup, chosen.layer + 1)
        row, column, tile = map(int, np.unravel_index(chosen.neuron, shape))
        maps = self.columns[chosen.layer + 1].maps
        beside = maps.box(tile, range(row, row + 1), range(column + 1, width))
        for box in beside, maps.box(tile, range(row + 1, height), range(width)):
            painter.fillRect(box, self.look.theme.faint)

    def boxes(self, level: int, field: Field) -> list[QRectF]:
        """One in each of the field's maps."""
        maps = self.columns[level].maps
        if level and is_picture(self.setup, level) and len(self.setup.net.shapes[level]) < 3:
            field = field_of(self.setup, 0, field.channels[0])
        tiles = [0] if is_picture(self.setup, level) else field.channels
        return [maps.box(tile, field.rows, field.columns) for tile in tiles]

    def _frames(self, level: int, field: Field) -> list[QRectF]:
        is_whole = tuple(map(len, field)) == map_shape(self.setup, level)
        if is_whole or len(field.channels) > MOST_FRAMES:
            return [self.columns[level].rect]
        return self.boxes(level, field)

    def _paint_beams(self, painter: Painter, frames: list[list[QRectF]]) -> None:
        """From what is seen in each level to what is seen in the next."""
        painter.use(self.look.theme.wash)
        for left, right in pairwise(reduce(QRectF.united, boxes) for boxes in frames):
            corners = left.topRight(), right.topLeft(), right.bottomLeft(), left.bottomRight()
            painter.drawPolygon(list(corners))

    def _paint_titles(self, painter: Painter) -> None:
        """Above each column its layer, and below it its shape and the end of its colour scale."""
        look, area, line = self.look, self.area, self.look.px(18)
        rects = [column.rect for column in self.columns]
        middles = [(left.right() + right.left()) / 2 for left, right in pairwise(rects)]
        edges = [area.left() - GAP / 2, *middles, area.right() + GAP / 2]
        for level, (left, right) in enumerate(pairwise(edges)):
            middle = rects[level].center().x()
            reach = min(middle - left, right - middle)
            if reach < look.px(14):
                continue
            box = QRectF(middle - reach, area.top() - line - 2, 2 * reach, line)
            title = layer_title(self.setup.layers[level - 1]) if level else self.name
            if level and look.px(6 * len(title)) > box.width():
                title = title.removeprefix(f"{self.setup.sizes[level]} ")  # It is said below.
                box.setLeft(left)  # It need not be exactly above its column.
                box.setRight(right)
                if look.px(6 * len(title)) > box.width() and title.startswith("conv"):
                    title = "conv"
            painter.write(box, title, look.theme.ink, CENTRE, 12)
            box.adjust(GAP / 4, 0, -GAP / 4, 0)  # So that two notes do not run together.
            note = shape_text(self.setup.net.shapes[level]).replace(" ", "")
            if not is_picture(self.setup, level):
                scale = f"±{brief(self.limits[level])}"
                note = f"{note} {scale}"
                if QFontMetrics(look.font(10)).horizontalAdvance(note) > box.width():
                    note = scale
            box.moveTop(area.bottom() + 2)
            painter.write(box, note, look.theme.muted, CENTRE, 11)
        painter.setPen(look.pen(look.theme.faint, 1.5))
        reach = min(look.px(3), (rects[1].left() - rects[0].right()) / 4)
        for x in middles:
            tip = QPointF(x + reach / 2, area.center().y())
            painter.drawPolyline([tip - QPointF(reach, 4), tip, tip - QPointF(reach, -4)])

    def _paint_names(self, painter: Painter) -> None:
        look, last, outputs = self.look, self.columns[-1], self.activity.levels[-1]
        if not last.name_width or len(outputs) != last.maps.shape[0]:
            return
        best = int(outputs.argmax()) if len(outputs) > 1 else None
        for neuron, name in enumerate(level_names(self.setup, len(self.setup.layers))):
            box, is_best = last.maps.tile_box(neuron), neuron == best
            box = QRectF(box.right() + GAP / 2, box.top(), last.name_width, box.height())
            painter.write(
                box, name, look.theme.ink if is_best else look.theme.muted, size=12, bold=is_best
            )

    def _paint_silenced(self, painter: Painter) -> None:
        for level, layer in enumerate(self.setup.layers, 1):
            for neuron in layer.silenced:
                [box] = self.boxes(level, field_of(self.setup, level, neuron))
                painter.cross_out(box)
