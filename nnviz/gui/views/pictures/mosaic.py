"""Many small pictures, drawn as one image. A stack of them is tiles × height × width."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from math import ceil

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, QSize
from PySide6.QtGui import QImage

from nnviz.data.pictures.picture_files import Pixels
from nnviz.engine.arrays import Array, Integers, Mask
from nnviz.engine.layer import Shape
from nnviz.gui.toolkit.painter import Painter
from nnviz.gui.toolkit.theme import Theme, rgb

BORDER, BETWEEN = -2, -1  # What a pixel of the screen shows, where it shows no cell.
DIMMED = 60  # The opacity of a cell that is not bright, out of 255.


@dataclass(frozen=True)
class Mosaic:
    """Where the tiles lie, in reading order. Lengths are in the screen's pixels."""

    shape: Shape  # tiles × height × width, in cells.
    tile: tuple[int, int]  # Its width and height, with its border.
    pitch: tuple[int, int]  # From one tile to the next, across and down.
    across: int
    corner: tuple[int, int] = (0, 0)

    @staticmethod
    def fitted(shape: Shape, area: QRectF, gap: int = 2) -> "Mosaic":
        """With tiles as large as fit, in the middle of the area."""
        count, height, width = shape
        across = np.arange(1, count + 1)
        zooms = np.minimum(
            ((area.width() + gap) / across - gap) / width,
            ((area.height() + gap) / np.ceil(count / across) - gap) / height,
        )
        tile = max(int(zooms.max() * width), 1), max(int(zooms.max() * height), 1)
        made = Mosaic(shape, tile, (tile[0] + gap, tile[1] + gap), int(across[zooms.argmax()]))
        spare = area.center() - QRectF(made.rect).center()
        return made.at(spare.x(), spare.y())

    def at(self, x: float, y: float) -> "Mosaic":
        return replace(self, corner=(round(x), round(y)))

    @cached_property
    def rect(self) -> QRect:
        down = ceil(self.shape[0] / self.across)
        width = (self.across - 1) * self.pitch[0] + self.tile[0]
        return QRect(QPoint(*self.corner), QSize(width, (down - 1) * self.pitch[1] + self.tile[1]))

    def tile_box(self, tile: int) -> QRectF:
        down, across = divmod(tile, self.across)
        x, y = self.corner[0] + across * self.pitch[0], self.corner[1] + down * self.pitch[1]
        return QRectF(x, y, *self.tile)

    def box(self, tile: int, rows: range, columns: range) -> QRectF:
        """Of a block of one tile's cells."""
        border = _border(self.tile)
        whole = self.tile_box(tile).adjusted(border, border, -border, -border)
        width, height = whole.width() / self.shape[2], whole.height() / self.shape[1]
        left, top = whole.left() + columns.start * width, whole.top() + rows.start * height
        return QRectF(left, top, len(columns) * width, len(rows) * height)

    def cell_box(self, tile: int, row: int, column: int) -> QRectF:
        return self.box(tile, range(row, row + 1), range(column, column + 1))

    def cell_at(self, point: QPointF) -> tuple[int, int, int] | None:
        """The tile, row and column under a point."""
        x, y = int(point.x() - self.corner[0]), int(point.y() - self.corner[1])
        if not (0 <= x < self.rect.width() and 0 <= y < self.rect.height()):
            return None
        if (cell := _cells_shown(self.at(0, 0))[y, x]) < 0:
            return None
        tile, row, column = map(int, np.unravel_index(cell, self.shape))
        return tile, row, column

    def paint(self, painter: Painter, theme: Theme, colours: Pixels) -> None:
        painter.drawImage(QPoint(*self.corner), self.image(theme, colours))

    def image(self, theme: Theme, colours: Pixels, bright: Mask | None = None) -> QImage:
        """`colours` has RGB for each cell. With `bright`, the other cells are dimmed."""
        table = np.zeros((colours.size // 3 + 2, 4), np.uint8)
        table[:BORDER, :3] = colours.reshape(-1, 3)
        table[:BORDER, 3] = 255 if bright is None else np.where(bright.ravel(), 255, DIMMED)
        table[BORDER] = *rgb(theme.line), 255
        pixels = table.view(np.uint32).ravel().take(_cells_shown(self.at(0, 0)))
        height, width = pixels.shape
        image = QImage(pixels.data, width, height, QImage.Format.Format_RGBA8888)
        return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


def tile_size(shape: Shape, length: float) -> tuple[int, int]:
    """The width and height of a picture's tile, whose longer side has this length."""
    height, width = (max(int(length * side / max(shape[:2])), 1) for side in shape[:2])
    return width, height


def _border(tile: tuple[int, int]) -> int:
    return 1 if min(tile) > 5 else 0


@lru_cache(maxsize=48)
def _cells_shown(mosaic: Mosaic) -> NDArray[np.intp]:
    """For each pixel of the mosaic, the number of its cell."""
    (count, height, width), border = mosaic.shape, _border(mosaic.tile)

    def along(length: int, axis: int, cells: int) -> tuple[Integers, Integers, Mask, Mask]:
        tiles, inside = np.divmod(np.arange(length), mosaic.pitch[axis])
        side = mosaic.tile[axis]
        cell = (2 * (inside - border) + 1) * cells // (2 * (side - 2 * border))
        return tiles, cell, (inside < border) | (inside >= side - border), inside >= side

    across, column, x_border, x_gap = along(mosaic.rect.width(), 0, width)
    down, row, y_border, y_gap = (a[:, None] for a in along(mosaic.rect.height(), 1, height))
    tile = down * mosaic.across + across
    cells = np.where(x_border | y_border, BORDER, (tile * height + row) * width + column)
    return np.where(x_gap | y_gap | (tile >= count), BETWEEN, cells)


def by_channel(values: Array, shape: Shape) -> Array:
    """From numbers with channels last, a stack with a tile for each channel."""
    return values.reshape(shape).transpose(2, 0, 1)
