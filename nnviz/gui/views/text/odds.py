"""The likeliest next characters, as bars."""

from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent

from nnviz.data.texts.tokens import visible
from nnviz.gui.toolkit.formatting import percent
from nnviz.gui.toolkit.painter import CENTRE, Canvas, Painter
from nnviz.gui.toolkit.theme import Look

MOST_BARS = 10


class Odds(NamedTuple):
    character: str
    chance: float


class OddsBars(Canvas):
    chosen = Signal(str)

    def __init__(self, look: Look) -> None:
        super().__init__(look)
        self.bars: list[Odds] = []
        self.setAccessibleName("The odds of the next character")
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_bars(self, bars: list[Odds]) -> None:
        if bars != self.bars:
            self.bars = bars
            self.update()

    @property
    def pitch(self) -> float:
        """Bars that would leave no room for "100 %" fall off the end."""
        return self.width() / max(min(len(self.bars), self.width() // self.look.px(36)), 1)

    def bar_at(self, point: QPointF) -> Odds | None:
        place = int(point.x() // self.pitch)
        return self.bars[place] if 0 <= place < len(self.bars) else None

    def paint(self, painter: Painter) -> None:
        """A bar of full height is a chance of 100 %."""
        look, theme, line = self.look, self.look.theme, self.look.px(16)
        pitch, floor = self.pitch, self.height() - look.px(22)
        painter.fillRect(QRectF(0, floor, self.width(), 1), theme.line)
        for place, bar in enumerate(self.bars[: round(self.width() / pitch)]):
            left, height = place * pitch, bar.chance * (floor - line)
            box = QRectF(left + pitch / 6, floor - height, pitch * 2 / 3, height)
            painter.fillRect(box, theme.accent)
            above = QRectF(left, box.top() - line, pitch, line)
            painter.write(above, f"{100 * bar.chance:.0f} %", theme.muted, CENTRE, size=11)
            below = QRectF(left, floor, pitch, self.height() - floor)
            painter.write(below, visible(bar.character), theme.ink, CENTRE, size=16, bold=True)

    def describe(self, point: QPointF) -> str:
        if not (bar := self.bar_at(point)):
            return ""
        chance = f"{visible(bar.character)} comes next with a chance of {percent(bar.chance)}."
        return f"{chance}\nClick to add it to the beginning."

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if bar := self.bar_at(event.position()):
            self.chosen.emit(bar.character)
