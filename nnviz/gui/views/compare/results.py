"""A comparison's table. Each run is a column, with a picture, and a button that adopts it."""

from collections.abc import Callable

import numpy as np
from pyqtgraph.functions import arrayToQPath
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from nnviz.gui.state.comparison import ComparedRun, Comparison
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import figure, percent
from nnviz.gui.toolkit.painter import CENTRE, Canvas, Painter, image_of, painting
from nnviz.gui.toolkit.theme import GAP, Look, as_text, rgb
from nnviz.gui.toolkit.widgets import ENTER, STRETCH, row
from nnviz.insight.changes import changes, distinctions
from nnviz.insight.sketch import MapSketch, Sketch, TextSketch
from nnviz.insight.whatif import MOST_VARIANTS, share_validation

NOW = MOST_VARIANTS  # The open run's number, after those of all the variants.
LINE, HEAD, HEADINGS_WIDTH, WIDEST = 17, 24, 68, 190


def _error(value: float) -> str:
    return "blew up" if value == np.inf else figure(value, 2)


def _seconds(value: float) -> str:
    return f"{figure(1000 * value, 2)} ms" if value < 1 else f"{figure(value, 2)} s"


# Each of an outcome's numbers: its heading, and how it is written.
SCORES: dict[str, tuple[str, Callable[[float], str]]] = {
    "train_error": ("training", _error),
    "validation_error": ("validation", _error),
    "test_error": ("test", _error),
    "accuracy": ("correct", percent),
    "epoch": ("epochs", lambda epoch: f"{epoch:,.0f}"),
    "seconds": ("time", _seconds),
}


def entry_colour(look: Look, entry: ComparedRun) -> str:
    return [*look.theme.series_colours(NOW), look.theme.accent][entry.number]


def _cell(score: str, value: float) -> str:
    return "–" if np.isnan(value) else SCORES[score][1](value)


class ResultsTable(Canvas):
    pointed = Signal()

    def __init__(self, session: Session, comparison: Comparison) -> None:
        super().__init__(session.look)
        self.session, self.comparison = session, comparison
        self.scores: list[str] = []
        self.held_out = ""  # The held-out rows whose error is shown: "validation", "test" or none.
        self.headings: list[str] = []  # Of the lines of numbers.
        self.best: ComparedRun | None = None  # The one with the lowest validation error.
        self.name_lines = 1
        self.side = 0  # Of a picture.
        self.pointed_at: int | None = None  # The number of the entry under the mouse.
        self.columns = [RunColumn(self) for _ in range(MOST_VARIANTS)]
        self.places = row(*self.columns, STRETCH, gap=0)
        for place in range(MOST_VARIANTS):
            self.places.setStretch(place, 1)
        self.setLayout(self.places)
        self.setToolTip(
            "Training, validation and test are the errors on those rows. Correct is on the rows "
            "of the line above it. Time is that of one processor core."
        )

    def show_entries(self, entries: list[ComparedRun], in_place: list[dict[str, str]]) -> None:
        """`in_place` is empty, or has for each entry the cells to show in place of its scores."""
        setups = [entry.work.run.setup for entry in entries]
        is_what_if = self.comparison.setting is not None
        # Whoever sees the test errors side by side will choose by them.
        validates = any(len(setup.data.validation_rows) for setup in setups)
        tests = any(len(setup.data.test_rows) for setup in setups)
        self.held_out = "validation" if validates else "test" if tests else ""
        applies = {
            "validation_error": self.held_out == "validation",
            "test_error": self.held_out == "test",
            "accuracy": any(setup.task.gives == "classes" for setup in setups),
            "epoch": not is_what_if or setups[0].training.target_error is not None,
            "seconds": is_what_if,
        }
        self.scores = [score for score in SCORES if applies.get(score, True)]
        self.headings = list(in_place[0]) if in_place else [SCORES[s][0] for s in self.scores]
        self.best = None
        if len(entries) > 1 and share_validation(setups) and not in_place:
            scored = [entry for entry in entries if np.isfinite(entry.median("validation_error"))]
            self.best = min(scored, key=lambda e: e.median("validation_error"), default=None)

        traits = [[] for _ in entries] if is_what_if else self._traits(entries)
        self.name_lines = 2 if max(map(len, traits)) > 1 else 1
        for place, column in enumerate(self.columns):
            column.setVisible(place < len(entries))
            column.entry = None
        for place, entry in enumerate(entries):
            own = [_cell(score, entry.median(score)) for score in self.scores]
            cells = list(in_place[place].values()) if in_place else own
            self.columns[place].show_entry(entry, traits[place], cells)
        self.fit()

    def _traits(self, entries: list[ComparedRun]) -> list[list[str]]:
        """What tells the pins and the open run apart."""
        found = distinctions([entry.work.run.setup for entry in entries])
        return [
            own
            if entry.work.run.about.title == self.session.run.about.title
            else [entry.work.name, *own]
            for entry, own in zip(entries, found, strict=True)
        ]

    def fit(self) -> None:
        """The pictures are as large as the view has room for."""
        px, view = self.look.px, self.parentWidget()
        assert view
        count = max(sum(column.entry is not None for column in self.columns), 1)
        widest = max(px(WIDEST), view.width() // MOST_VARIANTS)
        room = min((view.width() - px(HEADINGS_WIDTH)) // count, widest)
        self.side = max(min(room - GAP, view.height() // 6), 1)
        self.places.setContentsMargins(px(HEADINGS_WIDTH), 0, 0, 0)
        self.setFixedHeight(round(self.line(len(self.headings), 0).top()) + GAP // 2)
        for column in self.columns:
            column.setMaximumWidth(widest)
        self.update()

    @property
    def head(self) -> int:
        """The height of the names, above the pictures."""
        return self.look.px(HEAD + LINE * (self.name_lines - 1))

    def line(self, number: int, width: float) -> QRectF:
        px = self.look.px
        return QRectF(0, self.head + self.side + GAP // 2 + number * px(LINE), width, px(LINE))

    def point_at(self, number: int | None) -> None:
        self.pointed_at = number
        self.pointed.emit()

    def paint(self, painter: Painter) -> None:
        for number, heading in enumerate(self.headings):
            box = self.line(number, self.width()).translated(GAP / 2, 0)
            painter.write(box, heading, self.look.theme.muted, size=12)


class RunColumn(QAbstractButton):
    def __init__(self, table: ResultsTable) -> None:
        super().__init__()
        self.table, self.look = table, table.look
        self.entry: ComparedRun | None = None
        self.heading = self.subheading = ""
        self.cells: list[str] = []
        self.is_open = False  # It is the variant that has the open run's settings.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(self._adopt)
        self.unpin = self.addAction("Unpin")
        self.unpin.setShortcut(Qt.Key.Key_Delete)
        self.unpin.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.unpin.triggered.connect(lambda: table.comparison.unpin(self.text()))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)

    def show_entry(self, entry: ComparedRun, traits: list[str], cells: list[str]) -> None:
        self.entry, self.cells = entry, cells
        is_variant = self.table.comparison.setting is not None
        self.unpin.setVisible(entry.number != NOW and not is_variant)
        self.is_open = is_variant and not changes(
            self.table.session.run.setup, entry.work.run.setup
        )
        self.setText(entry.name)
        self.setCursor(
            Qt.CursorShape.ArrowCursor if entry.number == NOW else Qt.CursorShape.PointingHandCursor
        )
        self.heading, self.subheading = " · ".join([entry.name, *traits[:1]]), ", ".join(traits[1:])
        self.setToolTip(as_text("\n".join([entry.name, *traits, *self._details(entry)])))
        self.setAccessibleDescription(", ".join(cells))
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.click() if event.key() in ENTER else super().keyPressEvent(event)

    def _details(self, entry: ComparedRun) -> list[str]:
        lines = ["These are the settings of the open run."] if self.is_open else []
        if entry is self.table.best:
            lines.append("It has the lowest validation error.")
        for outcome in entry.outcomes:
            seed = f"Seed {outcome.seed}" if outcome.finished else f"Seed {outcome.seed}, so far"
            scores = (f"{SCORES[s][0]} {_cell(s, getattr(outcome, s))}" for s in self.table.scores)
            lines.append(f"{seed}: {', '.join(scores)}")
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
        with painting(self, self.look) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            if self.is_open or self.hasFocus() or (self.underMouse() and entry.number != NOW):
                rim = look.pen(theme.accent if self.hasFocus() else theme.wash)
                painter.rounded(
                    QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, theme.wash, rim
                )
            box = QRectF((width - table.side) / 2, table.head, table.side, table.side)
            rise = QPointF(0, look.px(4))
            painter.line(box.topLeft() - rise, box.topRight() - rise, entry_colour(look, entry), 3)

            name = QRectF(3, 1, width - 6, look.px(LINE))
            painter.write(name, self.heading, theme.ink, CENTRE, bold=True)
            painter.write(name.translated(0, name.height()), self.subheading, theme.ink, CENTRE, 12)
            for number, text in enumerate(self.cells):
                is_best = entry is table.best and table.scores[number] == "validation_error"
                line, ink = table.line(number, width), theme.validation if is_best else theme.ink
                painter.write(line, f"★ {text}" if is_best else text, ink, CENTRE, bold=is_best)
            painter.fillRect(box, theme.field)
            if sketch := next((outcome.sketch for outcome in entry.outcomes), None):
                paint_sketch(painter, look, box, sketch)
            elif not entry.outcomes:
                painter.write(box, "?", theme.muted, CENTRE, 24, bold=True)


def paint_sketch(painter: Painter, look: Look, box: QRectF, sketch: Sketch) -> None:
    """The small picture of what a run has learned."""
    theme = look.theme
    if isinstance(sketch, MapSketch):
        colours = rgb(theme.accent)
        if sketch.classes is not None:
            palette = theme.class_colours(int(sketch.classes.max()) + 1)
            colours = np.array([rgb(colour) for colour in palette])[sketch.classes]
        pixels = theme.tinted(colours, 0.8 * np.sqrt(sketch.strengths))[::-1]
        painter.setRenderHint(painter.RenderHint.SmoothPixmapTransform, sketch.is_smooth)
        painter.drawImage(box, image_of(pixels))
        return
    painter.setClipRect(box)
    if isinstance(sketch, TextSketch):
        painter.setPen(look.pen(theme.ink))
        painter.setFont(look.font(11))
        text, metrics = " ".join(sketch.text.split()), painter.fontMetrics()
        flags, text = Qt.TextFlag.TextWrapAnywhere, text[: int(box.width() * box.height()) // 30]
        while text and metrics.boundingRect(box.toRect(), flags, text).height() > box.height():
            text = text[:-3]  # Or its last line would be cut in half.
        painter.drawText(box, flags, text)
        return
    inner = box.adjusted(3, 3, -3, -3)
    dots, line = (
        np.array([inner.left(), inner.bottom()]) + points * (inner.width(), -inner.height())
        for points in (sketch.dots, sketch.line)
    )
    painter.setPen(look.pen(theme.muted, 2))
    painter.drawPoints([QPointF(x, y) for x, y in dots])
    painter.strokePath(arrayToQPath(*line.T), look.pen(theme.accent, 1.5))
