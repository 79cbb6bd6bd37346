"""The base of the views that have axes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QBoxLayout, QGraphicsScene, QLabel

from nnviz.engine.arrays import Array, Integers
from nnviz.experiment.run import Run
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import brief, ladder
from nnviz.gui.toolkit.theme import as_text
from nnviz.gui.toolkit.widgets import ENTER, column, row
from nnviz.gui.views.base import View
from nnviz.gui.views.legend import Legend
from nnviz.gui.views.quick_curve import QuickCurve, QuickDots

LARGEST = 1e150  # Qt's geometry overflows on what a diverging run can reach.
TALLEST = 1.15  # A presented plot's height, as a share of its width.
HEAD = 9  # An arrowhead's usual length, in pixels.
ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class Axis(pg.AxisItem):  # type: ignore[misc]
    """A few round ticks. With `powers`, positions are exponents of ten."""

    powers = False
    whole = False
    sign = 1.0  # Each position is labelled with itself times this.
    room = 1.0  # The window's scale.
    is_numbered = True

    def boundingRect(self) -> Any:
        """Wider than pyqtgraph's, which leaves out the labels at the two ends."""
        return super().boundingRect().adjusted(-64, -24, 64, 24)

    def tickValues(self, low: float, high: float, length: float) -> list[tuple[float, Any]]:
        if not self.is_numbered:
            return []
        low, high = sorted((low, high))  # An axis may be turned round.
        if self.powers and high - low < 1.5:  # So few powers of ten need 2 and 5 between them.
            rungs = np.log10([ladder(10**low, steps) for steps in range(5)])
            return [(1, list(rungs[rungs <= high]))]
        apart, fewest = (80, 4.5) if self.orientation == "bottom" else (22, 4)
        if self.orientation == "bottom":  # Or else the numbers of a short axis would touch.
            fewest = np.clip(length / self.room / 48, 2.5, fewest)
        ticks = np.clip(length / self.room / apart, fewest, 9)
        step = ladder(max((high - low) / ticks, 1 if self.powers or self.whole else 1e-300))
        return [(step, list(np.arange(np.ceil(low / step), high / step + 1e-9) * step + 0.0))]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.powers:
            return [brief(10.0**v) if -4 < v < 9 or v % 1 else f"1e{brief(v)}" for v in values]
        largest = max(map(abs, self.range))
        return [brief(self.sign * value, largest) if value else "0" for value in values]


class Plot(View):
    """Subclasses add their items in `arrange`, and give them data in `draw`.

    Ranges are set by hand and moved seldom: new ticks cost more than all of a frame's curves.
    """

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.axes = {side: Axis(side) for side in ("bottom", "left")}
        # Not a PlotWidget, which takes twice as long to make, with menus and axes that go unused.
        self.canvas, self.box = pg.GraphicsView(), pg.ViewBox(enableMenu=False)
        grid = self.canvas.centralLayout
        grid.setSpacing(0)
        grid.addItem(self.box, 0, 1)
        for axis, cell in zip(self.axes.values(), ((1, 1), (0, 0)), strict=True):
            axis.linkToView(self.box)
            grid.addItem(axis, *cell)
        self.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.setAcceptDrops(False)
        self.canvas.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        # An index only helps to find items that stand still, and these move in every frame.
        self.canvas.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self.canvas.viewport().installEventFilter(self)
        # The scene paints its own ground, so Qt need not paint one under it.
        self.canvas.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.box.disableAutoRange()
        self.legend = Legend(self.look)
        self.top = row(self.legend)
        self.column = column(self.top, self.canvas, gap=0)
        self.setLayout(self.column)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.crosshair = QLabel(self.canvas)
        self.crosshair.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.crosshair.hide()
        self.box.sigResized.connect(self._keep_crosshair_in)
        self.gesture = object()  # A new one at each press of the mouse.
        self._ranges: dict[str, tuple[float, float]] = {}
        self._titles: object = None

    def start_afresh(self, x_title: str, y_title: str, *, has_grid: bool = True) -> None:
        """Clear the plot and dress it in the current look."""
        look, theme = self.look, self.look.theme
        self.box.clear()
        self._ranges.clear()
        self.canvas.setBackground(theme.card)
        self._set_margins()
        self._titles = None
        self.name_axes(x_title, y_title)
        for axis in self.axes.values():
            axis.room = look.scale
            axis.setPen(None)
            axis.setTickPen(theme.line)
            axis.setTextPen(theme.muted)
            axis.setStyle(tickFont=look.font(12), tickAlpha=1.0, hideOverlappingLabels=False)
            axis.setGrid(255 if has_grid else False)
            axis.setZValue(-1000)
            axis.enableAutoSIPrefix(False)
        self.axes["left"].setWidth(look.px(56))
        self.axes["bottom"].setHeight(look.px(36))

    def _set_margins(self) -> None:
        """Beside another presented view, a plot leaves room unused rather than be a sliver."""
        px, (width, height) = self.look.px, self.canvas.size().toTuple()
        spare = (height - px(44) - TALLEST * (width - px(72))) / 2 * self.look.is_presenting
        right, spare = px(16 if spare > 0 else 24), max(spare, 0)
        self.canvas.centralLayout.setContentsMargins(1, px(8) + spare + 1, right + 1, spare + 1)

    def name_axes(self, x_title: str, y_title: str, numbered: bool = True) -> None:
        if self._titles != (x_title, y_title, numbered):
            self._titles = x_title, y_title, numbered
            style = {"color": self.look.theme.muted, "font-size": f"{self.look.px(12)}px"}
            for axis, title in zip(self.axes.values(), (x_title, y_title), strict=True):
                axis.is_numbered = numbered
                axis.setLabel(as_text(" ".join(title.split())[:40]), **style)
                axis.showLabel(bool(title))
                axis.resizeEvent()  # Only this puts a name of another length in the middle.

    def when_resized(self, act: Callable[[], None]) -> None:
        """Queued, since pyqtgraph can resize in the middle of painting."""
        self.box.sigResized.connect(act, Qt.ConnectionType.QueuedConnection)

    def wrap_top(self, needed: int) -> None:
        """In a plot that is narrower than this, the legend and its controls get a line each."""
        way, fits = QBoxLayout.Direction, self.width() >= self.look.px(needed)
        self.top.setDirection(way.LeftToRight if fits else way.BottomToTop)

    def add(self, item: Any) -> Any:
        self.box.addItem(item, ignoreBounds=True)
        return item

    def curve(self, colour: str, width: float = 2, dashed: bool = False) -> Any:
        return self.add(QuickCurve(self.look.pen(colour, width, dashed)))

    def dots(self, colour: str, symbol: str = "o", size: float = 8, hollow: bool = False) -> Any:
        card = self.look.theme.card
        pen, brush = (self.look.pen(colour, 1.5), card) if hollow else (self.look.pen(card), colour)
        size = self.look.px(size)
        return self.add(QuickDots(pen=pen, brush=brush, symbol=symbol, size=size, antialias=True))

    def set_range(self, axis: str, low: float, high: float) -> None:
        if self._ranges.get(axis) != (low, high):
            self._ranges[axis] = low, high
            self.box.setRange(**{f"{axis}Range": (low, high)}, padding=0)

    def set_bounds(self, bounds: Array) -> None:
        """The range of x, and then any of y."""
        for axis, (low, high) in zip("xy", bounds, strict=False):
            self.set_range(axis, low, high)

    def fit(self, axis: str, low: float, high: float, slack: float = 0.15) -> None:
        """Show this span, moving the axis only if the span overflows it or fills too little."""
        low, high = np.clip(np.nan_to_num([low, high]), -LARGEST, LARGEST)
        span = max(high - low, 1e-6 * abs(high)) or 1.0
        start, end = self._ranges.get(axis, (0, 0))
        if low < start or high > end or 2.5 * span < end - start or start == end:
            self.set_range(axis, low - slack * span, high + slack * span)

    def fit_epochs(self, run: Run, least: int = 0) -> float:
        """Make room for the run along the x axis, and return the last epoch there is room for."""
        reach, goal = max(run.furthest, least, 10), run.setup.training.epochs
        if run.abandoned:
            reach = max(reach, int(run.abandoned.epochs[-1]))
        end = min(ladder(reach), goal) if reach <= goal else ladder(reach)
        self.axes["bottom"].whole = True
        self.set_range("x", 0, end)
        return end

    def near_view(self, y: Array) -> Array:
        """Heights held within reach of the plot: Qt is slow, or wrong, to draw far outside it."""
        low, high = self._ranges["y"]
        return np.nan_to_num(y).clip(low - 20 * (high - low), high + 20 * (high - low))

    def pixel_size(self) -> Array:
        """Across and up, in the axes' units. It is never 0, even before the plot has any room."""
        room = np.maximum([self.box.width(), self.box.height()], 1)
        return np.asarray(np.ptp(self.box.viewRange(), axis=1) / room)

    def arrows(self, starts: Array, tips: Array, head: float = HEAD) -> Array:
        """Lines (arrows × 5 × 2) that draw arrows, whose heads are at most so many pixels long."""
        pixel = self.pixel_size()
        back = (starts - tips) / pixel
        back *= np.minimum(self.look.px(head) / (np.hypot(*back.T) + 1e-9), 0.5)[:, None]
        aside = 0.5 * back[:, ::-1] * (-1, 1)
        barbs = tips + (back + aside) * pixel, tips + (back - aside) * pixel
        return np.stack([starts, tips, barbs[0], tips, barbs[1]], axis=1)

    def pointed(self, point: QPointF) -> None:
        """The mouse, or the crosshair, has come to this point in the plot's own units."""

    def clicked(self, point: QPointF) -> None:
        """The mouse was pressed, or dragged, at this point in the plot's own units."""

    def nearest(self, point: QPointF, x: Array, y: Array, reach: int = 14) -> int | None:
        """Which of some points is under the mouse."""
        across, up = self.pixel_size()
        distances = np.hypot((x - point.x()) / across, (y - point.y()) / up)
        return int(distances.argmin()) if (distances <= self.look.px(reach)).any() else None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The mouse asks about the plot; it never pans or zooms it out of sight."""
        if event.type() == QEvent.Type.Resize:
            self._set_margins()
        if not isinstance(event, QMouseEvent):
            return event.type() == QEvent.Type.Wheel
        if event.type() in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick):
            self.gesture = object()
        self._point_at(event.position().toPoint(), event.buttons() == Qt.MouseButton.LeftButton)
        return True

    def _point_at(self, pixel: QPoint, is_click: bool) -> None:
        spot = self.canvas.mapToScene(pixel)
        if self.is_current and self.box.sceneBoundingRect().contains(spot):
            point = self.box.mapSceneToView(spot)
            self.pointed(point)
            if is_click:
                self.clicked(point)
            self.explain(self.canvas.viewport().mapToGlobal(pixel), point)

    # With the keyboard, the arrows move a crosshair and Enter clicks.

    def focusInEvent(self, event: QFocusEvent) -> None:
        side = self.look.px(28)
        self.crosshair.setPixmap(self.look.icon("crosshairs", "ink").pixmap(side))
        self.crosshair.resize(side, side)
        self._move_crosshair(self.box.sceneBoundingRect().center())
        self.crosshair.show()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.crosshair.hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (*ARROWS, *ENTER):
            super().keyPressEvent(event)
            return
        stride = 1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else self.look.px(10)
        here = self.canvas.mapToScene(self.crosshair.geometry().center())
        self._move_crosshair(here + QPointF(*ARROWS.get(event.key(), (0, 0))) * stride)
        self.gesture = object()
        self._point_at(self.crosshair.geometry().center(), event.key() in ENTER)

    def _keep_crosshair_in(self) -> None:
        if not self.canvas.rect().contains(self.crosshair.geometry()):
            self._move_crosshair(self.box.sceneBoundingRect().center())

    def _move_crosshair(self, spot: QPointF) -> None:
        if self.box.sceneBoundingRect().contains(spot):
            self.crosshair.move(self.canvas.mapFromScene(spot) - self.crosshair.rect().center())


def thinned(epochs: Array, end: float, points: int) -> Integers:
    """About `points` records evenly spread up to `end`; the same ones from frame to frame."""
    picks = np.searchsorted(epochs, np.linspace(0, end, points))
    return picks[np.diff(picks, append=len(epochs)) > 0]
