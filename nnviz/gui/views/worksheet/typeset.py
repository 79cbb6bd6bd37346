"""LaTeX on the screen: ziamath sets each piece of a formula, and the pieces flow like words."""

import re
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter
from PySide6.QtSvg import QSvgRenderer

from nnviz.gui.toolkit.theme import SMALLEST_PRESENTED, Look

SET_AT = 24  # Pieces are outlines, so one size serves for all.
ANY_COLOUR = "#010203"  # Pieces are set in this, and so need not be set again for another theme.
SMALLEST_SHARE = 0.3  # Of a formula's size of type, for a subscript of a subscript.


class Placed(NamedTuple):
    outline: QSvgRenderer
    box: QRectF


def smallest_share(look: Look, size: float) -> float:
    """How far subscripts and fractions may shrink, in a formula whose type has this size."""
    return min(look.px(SMALLEST_PRESENTED) / size, 1) if look.is_presenting else SMALLEST_SHARE


@lru_cache(maxsize=512)
def outline_of(latex: str, colour: str, smallest: float) -> QSvgRenderer:
    """Its view box has the baseline at y = 0."""
    return QSvgRenderer(_svg_of(latex, smallest).replace(ANY_COLOUR, colour).encode())


@lru_cache(maxsize=512)
def _svg_of(latex: str, smallest: float) -> str:
    import ziamath  # Loading its font takes a moment, which the first screen should not wait for.

    ziamath.config.svg2 = False  # Qt does not draw SVG 2's symbols.
    ziamath.config.minsizefraction = smallest
    # Or else it spaces a number's sign as a subtraction, and ∂ as an operator.
    tight = re.sub(r"(?<=[=(])\s*-|\\partial", r"{\g<0>}", latex)
    return str(ziamath.Latex(tight, SET_AT, color=ANY_COLOUR).svg())


class FormulaLayout:
    """Sets formulas one under another. `end` is on the baseline, just after the latest piece."""

    def __init__(
        self, left: float, top: float, right: float, smallest: float = SMALLEST_SHARE
    ) -> None:
        self.smallest = smallest
        self.left, self.bottom, self.right = left, top, right
        self.placed: list[Placed] = []
        self.end = QPointF(left, top)

    def add(self, latex: str, size: float, colours: tuple[str, str], gap: float = 0) -> None:
        """The last piece, the answer, has the second colour. A `gap` parts separate formulas."""
        *working, answer = latex.replace("\n", "\n{}").split("\n")  # {} keeps a sign's spacing.
        outlines = [outline_of(piece, colours[0], self.smallest) for piece in working]
        outlines.append(outline_of(answer, colours[1], self.smallest))
        line: list[Placed] = []
        x, indent = self.left, self.left + (0 if gap else 1.5 * size)
        for outline in outlines:
            view = outline.viewBoxF()
            zoom = min(size / SET_AT, max(self.right - indent, 1) / view.width())
            if line and x + zoom * view.width() > self.right:
                self._finish(line, size)
                line, x = [], indent
            box = QRectF(QPointF(x, zoom * view.top()), view.size() * zoom)
            line.append(Placed(outline, box))
            x = box.right() + gap
        self._finish(line, size)

    def _finish(self, line: list[Placed], size: float) -> None:
        baseline = self.bottom + max(0.8 * size, *(-placed.box.top() for placed in line))
        self.placed += [Placed(outline, box.translated(0, baseline)) for outline, box in line]
        self.bottom = baseline + max(0.25 * size, *(p.box.bottom() for p in line)) + size / 8
        self.end = QPointF(line[-1].box.right(), baseline)

    def paint(self, painter: QPainter) -> None:
        for outline, box in self.placed:
            outline.render(painter, box)
