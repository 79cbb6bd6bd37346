"""Pictures in Space: the one that is pointed at, and those that tile an autoencoder's codes."""

import numpy as np
from PySide6.QtCore import QRectF

from nnviz.data.pictures.picture_files import Pixels
from nnviz.gui.toolkit.painter import CENTRE, Canvas, Painter
from nnviz.gui.toolkit.theme import Theme, rgb

STRENGTH = 0.5  # Of the pictures behind the rows.


def faded(pictures: Pixels, ground: float | None, theme: Theme) -> Pixels:
    """To lie behind the rows. Ink on a plain ground is drawn as ink on the card."""
    if ground is None:
        return theme.tinted(pictures.astype(float), np.array(STRENGTH))
    inks = np.abs(np.linspace(0, 1, 256) - round(ground))
    return np.asarray(theme.tinted(rgb(theme.ink), STRENGTH * inks).take(pictures[..., 0], axis=0))


class Preview(Canvas):
    """One picture, with two lines of words below it."""

    pixels: Pixels | None = None
    lines: tuple[str, ...] = ()

    def show_picture(self, pixels: Pixels, *lines: str) -> None:
        self.pixels, self.lines = pixels, lines
        self.update()

    def paint(self, painter: Painter) -> None:
        if self.pixels is None:
            return
        look, (height, width, _) = self.look, self.pixels.shape
        zoom = (self.width() - 2) / max(height, width)
        box = QRectF(1, look.px(8), zoom * width, zoom * height)
        painter.cells(box, self.pixels)
        line = QRectF(0, box.bottom() + look.px(4), self.width(), look.px(18))
        for text in self.lines:
            painter.write(line, text, look.theme.muted, CENTRE, 12)
            line.translate(0, line.height())
