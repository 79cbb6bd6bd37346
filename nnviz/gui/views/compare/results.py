"""A comparison's table. Each run is a column, with a picture, and a button that adopts it."""

from collections.abc import Callable
from functools import partial

import numpy as np
from pyqtgraph.functions import arrayToQPath, ndarray_to_qimage
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QWidget

from nnviz.data.tasks import ClassificationTask
from nnviz.gui.comparison import Comparison, Entry
from nnviz.gui.figures import figure, percent
from nnviz.gui.session import Session
from nnviz.gui.theme import GAP, Look, as_text, rgb
from nnviz.gui.widgets import ENTER, STRETCH, painting, row
from nnviz.insight.changes import changes
from nnviz.insight.sketch import Map, Sketch
from nnviz.insight.whatif import MOST_VARIANTS

NOW = MOST_VARIANTS  # The open run's number, after those of all the variants.
LINE, HEAD, HEADINGS_WIDTH, WIDEST = 17, 24, 56, 190
Align = Qt.AlignmentFlag


def _error(value: float) -> str:
    return "blew up" if value == np.inf else figure(value, 2)


def _seconds(value: float) -> str:
    return f"{figure(1000 * value, 2)} ms" if value < 1 else f"{figure(value, 2)} s"


# Each of an outcome's numbers: its heading, and how it is written.
SCORES: dict[str, tuple[str, Callable[[float], str]]] = {
    "train_error": ("error", _error),
    "test_error": ("test", _error),
    "accuracy": ("correct", percent),
    "epoch": ("epochs", lambda epoch: f"{epoch:,.0f}"),
    "seconds": ("time", _seconds),
}


def _cell(score: str, value: float) -> str:
    return "–" if np.isnan(value) else SCORES[score][1](value)


class Results(QWidget):
    pointed = Signal()

    def __init__(self, session: Session, comparison: Comparison) -> None:
        super().__init__()
        self.session, self.comparison, self.look = session, comparison, session.look
        self.scores: list[str] = []
        self.side = 0  # Of a picture.
        self.pointed_at: int | None = None  # The number of the entry under the mouse.
        self.columns = [RunColumn(self) for _ in range(MOST_VARIANTS)]
        self.places = row(*self.columns, STRETCH, gap=0)
        for place in range(MOST_VARIANTS):
            self.places.setStretch(place, 1)
        self.setLayout(self.places)
        self.setToolTip(
            "Error is on the training rows, and test on the test rows. Correct is on the test "
            "rows, if there are any. Time is that of one processor core."
        )

    def show_entries(self, entries: list[Entry]) -> None:
        setups = [entry.work.run.setup for entry in entries]
        is_what_if = self.comparison.setting is not None
        applies = {
            "test_error": any(len(setup.data.test_rows) for setup in setups),
            "accuracy": any(isinstance(setup.task, ClassificationTask) for setup in setups),
            "epoch": not is_what_if or setups[0].training.target_error is not None,
            "seconds": is_what_if,
        }
        self.scores = [score for score in SCORES if applies.get(score, True)]
        for column, entry in zip(self.columns, [*entries, *[None] * MOST_VARIANTS], strict=False):
            column.show_entry(entry)
        self.fit()

    def fit(self) -> None:
        """The pictures are as large as the view has room for."""
        px, view = self.look.px, self.parentWidget()
        assert view
        count = max(sum(column.entry is not None for column in self.columns), 1)
        widest = max(px(WIDEST), view.width() // MOST_VARIANTS)
        room = min((view.width() - px(HEADINGS_WIDTH)) // count, widest)
        self.side = max(min(room - GAP, view.height() // 5), 1)
        self.places.setContentsMargins(px(HEADINGS_WIDTH), 0, 0, 0)
        self.setFixedHeight(round(self.line(len(self.scores), 0).top()) + GAP // 2)
        for column in self.columns:
            column.setMaximumWidth(widest)
        self.update()

    def line(self, number: int, width: float) -> QRectF:
        px = self.look.px
        return QRectF(0, px(HEAD) + self.side + GAP // 2 + number * px(LINE), width, px(LINE))

    def point_at(self, number: int | None) -> None:
        self.pointed_at = number
        self.pointed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with painting(self) as painter:
            painter.setFont(self.look.font(12))
            painter.setPen(QColor(self.look.theme.muted))
            for number, score in enumerate(self.scores):
                box = self.line(number, self.width()).translated(GAP / 2, 0)
                painter.drawText(box, Align.AlignVCenter, SCORES[score][0])


class RunColumn(QAbstractButton):
    def __init__(self, table: Results) -> None:
        super().__init__()
        self.table, self.look = table, table.look
        self.entry: Entry | None = None
        self.heading = ""
        self.is_open = False  # It is the variant that has the open run's settings.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(self._adopt)
        self.unpin = self.addAction("Unpin")
        self.unpin.setShortcut(Qt.Key.Key_Delete)
        self.unpin.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.unpin.triggered.connect(lambda: table.comparison.unpin(self.text()))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)

    def show_entry(self, entry: Entry | None) -> None:
        self.entry, self.heading = entry, entry.name if entry else ""
        self.setVisible(entry is not None)
        if entry:
            is_pin = entry.number != NOW and not self.table.comparison.setting
            self.unpin.setVisible(is_pin)
            differences = self._differences(entry)
            self.is_open = bool(self.table.comparison.setting) and not differences
            self.setText(entry.name)
            self.setCursor(
                Qt.CursorShape.ArrowCursor
                if entry.number == NOW
                else Qt.CursorShape.PointingHandCursor
            )
            differences = differences if is_pin else ["as it is set now"] * self.is_open
            self.heading = " · ".join([entry.name, *differences[:is_pin]])
            self.setToolTip(as_text("\n".join([entry.name, *differences, *self._details(entry)])))
            self.setAccessibleDescription(", ".join(self.cells()))
            self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.click() if event.key() in ENTER else super().keyPressEvent(event)

    def cells(self) -> list[str]:
        entry = self.entry
        return [_cell(score, entry.median(score)) for score in self.table.scores] if entry else []

    def _differences(self, entry: Entry) -> list[str]:
        """What a run had that the open one has not."""
        work = self.table.session.work
        found = [
            f"{c.what.lower()} {c.after}" for c in changes(work.run.setup, entry.work.run.setup)
        ]
        return [entry.work.name] * (entry.work.name != work.name) + found

    def _details(self, entry: Entry) -> list[str]:
        lines = [
            f"Seed {outcome.seed}{'' if outcome.finished else ', so far'}: "
            + ", ".join(
                f"{SCORES[s][0]} {_cell(s, getattr(outcome, s))}" for s in self.table.scores
            )
            for outcome in entry.outcomes
        ]
        lines += [f"Picture: {o.sketch.caption.lower()}." for o in entry.outcomes if o.sketch]
        if self.unpin.isVisible():
            lines.append("Click to go back to this run. Right-click to unpin it.")
        elif entry.number != NOW:
            lines.append("Click to adopt the run in the picture, which has the thick curve.")
        return lines

    def _adopt(self) -> None:
        if self.entry and self.entry.number != NOW:
            self.table.comparison.adopt(self.entry.name)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Enter, QEvent.Type.FocusIn) and self.entry:
            self.table.point_at(self.entry.number)
            self.update()
        elif event.type() in (QEvent.Type.Leave, QEvent.Type.FocusOut):
            self.table.point_at(None)
            self.update()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (entry := self.entry):
            return
        look, theme, table, width = self.look, self.look.theme, self.table, self.width()
        with painting(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            if self.is_open or self.hasFocus() or (self.underMouse() and entry.number != NOW):
                painter.setPen(look.pen(theme.accent if self.hasFocus() else theme.wash))
                painter.setBrush(QColor(theme.wash))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
            box = QRectF((width - table.side) / 2, look.px(HEAD), table.side, table.side)
            painter.setPen(look.pen([*theme.series_colours(NOW), theme.accent][entry.number], 3))
            rise = QPointF(0, look.px(4))
            painter.drawLine(box.topLeft() - rise, box.topRight() - rise)

            write = partial(_write, painter, look)
            painter.setPen(QColor(theme.ink))
            write(QRectF(0, 1, width, look.px(LINE)), self.heading, bold=True)
            for number, text in enumerate(self.cells()):
                write(table.line(number, width), text)
            painter.fillRect(box, QColor(theme.field))
            if sketch := next((outcome.sketch for outcome in entry.outcomes), None):
                _paint_sketch(painter, look, box, sketch)


def _write(painter: QPainter, look: Look, box: QRectF, text: str, bold: bool = False) -> None:
    """Smaller if it must be, and only then cut short."""
    for size in 13, 12, 11, 10:
        painter.setFont(look.font(size, bold))
        if painter.fontMetrics().horizontalAdvance(text) <= box.width() - 2:
            break
    text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()))
    painter.drawText(box, Align.AlignCenter, text)


def _paint_sketch(painter: QPainter, look: Look, box: QRectF, sketch: Sketch) -> None:
    theme = look.theme
    if isinstance(sketch, Map):
        colours = rgb(theme.accent)
        if sketch.classes is not None:
            palette = theme.class_colours(int(sketch.classes.max()) + 1)
            colours = np.array([rgb(colour) for colour in palette])[sketch.classes]
        pixels = np.ascontiguousarray(theme.tinted(colours, 0.8 * np.sqrt(sketch.strengths))[::-1])
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, sketch.is_smooth)
        painter.drawImage(box, ndarray_to_qimage(pixels, QImage.Format.Format_RGB888))
        return
    painter.setClipRect(box)
    inner = box.adjusted(3, 3, -3, -3)
    dots, line = (
        np.array([inner.left(), inner.bottom()]) + points * (inner.width(), -inner.height())
        for points in (sketch.dots, sketch.line)
    )
    painter.setPen(look.pen(theme.muted, 2))
    painter.drawPoints([QPointF(x, y) for x, y in dots])
    painter.strokePath(arrayToQPath(*line.T), look.pen(theme.accent, 1.5))
