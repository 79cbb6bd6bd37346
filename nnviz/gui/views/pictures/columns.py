"""Where the feature maps lie on the screen: a column of tiles for each level."""

from math import ceil
from typing import NamedTuple

from PySide6.QtCore import QRectF

from nnviz.engine.layer import Shape
from nnviz.experiment.setup import Setup
from nnviz.gui.toolkit.theme import Look
from nnviz.gui.views.names import level_names
from nnviz.gui.views.pictures.mosaic import Mosaic, tile_size
from nnviz.insight.pictures.cells import map_shape

MOST_NAMES = 20
MOST_WEIGHTS_SHOWN = 300_000  # In a larger layer, they are shown for one neuron at a time.


class MapColumn(NamedTuple):
    maps: Mosaic
    weights: Mosaic | None  # Beside each map, its kernel or its neuron's weights as a picture.
    name_width: int  # Beside each output, the room for its name.

    @property
    def rect(self) -> QRectF:
        rect = self.maps.rect | self.weights.rect if self.weights else self.maps.rect
        return QRectF(rect).adjusted(0, 0, self.name_width, 0)

    def moved(self, x: float, y: float) -> "MapColumn":
        def move(mosaic: Mosaic) -> Mosaic:
            return mosaic.at(mosaic.corner[0] + round(x), mosaic.corner[1] + round(y))

        return MapColumn(move(self.maps), self.weights and move(self.weights), self.name_width)


def is_picture(setup: Setup, level: int) -> bool:
    """Is it drawn as one picture in its own colours?"""
    return level == 0 or (level == len(setup.layers) and setup.task.is_autoencoder)


def weights_shape(setup: Setup, k: int) -> Shape | None:
    """Of one neuron's weights, if layer k reads a picture and so they make one too."""
    shape, layer = setup.net.shapes[k], setup.layers[k]
    is_few = setup.net.layers[k].parameter_count <= MOST_WEIGHTS_SHOWN
    is_first = not any(before.declared.named("weight") for before in setup.layers[:k])
    if not (is_first and is_few and len(shape) == 3 and shape[2] in (1, 3)):
        return None
    if is_picture(setup, k + 1):
        return None
    return shape if layer.is_dense else setup.net.connections[k].kernel


def columns_for(setup: Setup, area: QRectF, look: Look) -> list[MapColumn]:
    """With the largest tiles that fit."""
    levels, side = range(len(setup.layers) + 1), max(area.height(), 8.0)
    share = area.width() / len(levels)
    gap = min(look.px(18), share / 4)
    narrowest = min(share / 2, look.px(44))  # For its title.
    while True:
        columns = [_column(setup, level, side, area.height(), look) for level in levels]
        widths = [max(column.rect.width(), narrowest) for column in columns]
        spare = area.width() - sum(widths)
        if spare >= gap * (len(columns) - 1) or side < 2:
            break
        side *= 0.95
    placed, x = [], area.left()
    for column, width in zip(columns, widths, strict=True):
        middle = column.rect.center()
        placed.append(column.moved(x + width / 2 - middle.x(), area.center().y() - middle.y()))
        x += width + spare / (len(columns) - 1)
    return placed


def _column(setup: Setup, level: int, side: float, room: float, look: Look) -> MapColumn:
    """`side` is that of a map as large as the input. `room` is the column's greatest height."""
    height, width, count = map_shape(setup, level)
    longest = max(setup.data.shape[:2])
    if is_picture(setup, level):
        height, width, _ = setup.data.shape
        tile = tile_size((height, width), min(max(1.7 * side, min(3 * side, room / 3)), room))
        return MapColumn(Mosaic((1, height, width), tile, tile, 1), None, 0)

    gap, kernel = look.px(3) if side > 20 else 1, weights_shape(setup, level - 1)
    is_flat = height * width == 1
    name_width = 0
    if level == len(setup.layers) and count <= MOST_NAMES:
        name_width = look.px(min(8 + 7 * max(map(len, level_names(setup, level))), 70))
    if is_flat:  # A neuron is a small square.
        length = min(max(side / 3, look.px(12) if name_width else 2), look.px(24))
        if not kernel and room / count >= look.px(12):  # They fit one above the other.
            length = min(room / count - gap, look.px(24), max(side, look.px(12)))
    else:
        length = min(side * (max(height, width) / longest) ** 0.45, room)
    tile, beside = tile_size((height, width), length), (0, 0)
    if kernel:
        beside = tile_size(kernel, min(side, room) if is_flat else 0.6 * length)
    left, tall = beside[0] + 1 if kernel else 0, max(tile[1], beside[1])
    if kernel and is_flat and not name_width:
        tile = max(tile[0] // 2, 2), tall
    pitch = left + tile[0] + name_width + gap * (2 if kernel else 1), tall + gap
    across = ceil(count / max(int((room + gap) / pitch[1]), 1))
    maps = Mosaic((count, height, width), tile, pitch, across).at(left, (tall - tile[1]) / 2)
    if not kernel:
        return MapColumn(maps, None, name_width)
    weights = Mosaic((count, *kernel[:2]), beside, pitch, across).at(0, (tall - beside[1]) / 2)
    return MapColumn(maps, weights, name_width)
