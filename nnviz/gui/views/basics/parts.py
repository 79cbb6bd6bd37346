"""What these views share: a sum in large type, and a plot under it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QRectF

from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.painter import CENTRE, Canvas, Painter
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.views.plot import Plot


class Term(NamedTuple):
    caption: str
    text: str
    colour: str = ""
    room: float = 6  # In characters. It is fixed, so that nothing moves as the numbers change.


class Terms(Canvas):
    """Numbers under their names, with signs between them."""

    terms: Sequence[Term] = ()

    def show_terms(self, *terms: Term | str) -> None:
        self.terms = [Term("", term, room=1.6) if isinstance(term, str) else term for term in terms]
        self.setFixedHeight(self.look.px(52))
        self.update()

    def paint(self, painter: Painter) -> None:
        look, px, room = self.look, self.look.px, sum(term.room for term in self.terms) or 1
        character = min(self.width() / room, px(16))
        left, size = (self.width() - room * character) / 2, int(1.55 * character / look.scale)
        painter.ground(self)
        for caption, text, colour, own in self.terms:
            width = own * character
            box = QRectF(left - GAP, 0, width + 2 * GAP, px(18))
            painter.write(box, caption, look.theme.muted, CENTRE)
            box = QRectF(left, px(18), width, px(32))
            painter.write(box, text, colour or look.theme.ink, CENTRE, size, bold=bool(caption))
            left += width


class WorkedPlot(Plot):
    """A plot under its working, with shapes that are measured in pixels."""

    tells_result = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.terms = Terms(self.look)
        self.column.insertWidget(0, self.terms)
        self.when_resized(self.refresh)

    def aim(self, arrow: Any, start: Sequence[float], tip: Sequence[float]) -> None:
        """Make a curve into an arrow."""
        x, y = self.arrows(np.array([start]), np.array([tip]))[0].T
        arrow.setData(x, self.near_view(y))
