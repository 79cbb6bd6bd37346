"""The rows as pictures, a page at a time: the worst mistakes, or an autoencoder's work."""

from math import ceil

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFontMetrics, QImage, QWheelEvent

from nnviz.data.split import PARTS
from nnviz.engine.arrays import Integers
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.fields import Choice
from nnviz.gui.toolkit.painter import CENTRE, Painter
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import STRETCH, Button, column, row
from nnviz.gui.views.base import Drawing
from nnviz.gui.views.legend import Key
from nnviz.gui.views.names import actual_text, answer_text, row_text
from nnviz.gui.views.options import open_work
from nnviz.gui.views.pictures.close_up import EVIDENCE_KEYS, CloseUp
from nnviz.gui.views.pictures.mosaic import Mosaic, tile_size
from nnviz.insight.scores import worst_first

ANY = -1  # In place of a class.
WHEEL_STEP = 120


class PicturePages(Drawing):
    """Pictures of some rows. A click tries one, so that every view turns to it."""

    tile: tuple[int, int]  # As in a `Mosaic`. Each kind of page sets these two in `arrange`.
    pitch: tuple[int, int]
    usual_part = "test"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.part = self.option("part", self.usual_part)
        self.page = self.option("page", 0, about=open_work)
        self.choice, self.legend = Choice(name="Rows shown"), self.add_legend()
        self.choice.activated.connect(self.choose)
        look = self.look
        self.back = Button(
            look, "", "The page before.", lambda: self.turn(-1), "chevron-left", "flat"
        )
        self.on = Button(look, "", "The next page.", lambda: self.turn(1), "chevron-right", "flat")
        self.setLayout(column(row(self.choice, self.back, self.on, gap=0), STRETCH, self.legend))
        self.rows: Integers = np.arange(0)  # Of all pages.
        self._drawn_for: object = None
        self._images: list[tuple[Mosaic, QImage]] = []
        self._wheel = 0

    def ordered(self, run: Run, rows: Integers) -> Integers:
        return rows

    def pictures(self, run: Run) -> list[tuple[Mosaic, QImage]]:
        """Of the rows on this page."""
        colours = run.setup.task.style.colours(run.setup.task.inputs[self.shown])
        return [(self.mosaic, self.mosaic.image(self.look.theme, colours))]

    def arrange(self, run: Run) -> None:
        parts = [PARTS[part] for part in np.unique(run.setup.data.parts)[::-1]]
        self.shown_part = self.part.value if self.part.value in parts else parts[0]
        self.choice.fill({part: self.choice_text(part) for part in parts})
        self.choice.show_value(self.shown_part)
        top = self.choice.sizeHint().height() + GAP
        self.area = self.area_between(top, self.look.px(22))
        self._drawn_for = None

    def choice_text(self, part: str) -> str:
        return f"{part.title()} rows"

    def draw(self, run: Run) -> None:
        if run.answers is not self._drawn_for:
            self._drawn_for, area, (x, y) = run.answers, self.area, self.pitch
            in_part = np.flatnonzero(run.setup.data.parts == PARTS.index(self.shown_part))
            self.rows = self.ordered(run, in_part)
            across = max(int((area.width() + x - self.tile[0]) / x), 1)
            self.per_page = across * max(int(area.height() / y), 1)
            self.pages = max(ceil(len(self.rows) / self.per_page), 1)
            page = self.page.index(self.pages)
            self.shown = self.rows[page * self.per_page :][: self.per_page]
            shape = max(len(self.shown), 1), *run.setup.task.style.shape[:2]
            self.mosaic = Mosaic(shape, self.tile, self.pitch, across).at(area.left(), area.top())
            self._images = self.pictures(run) if len(self.shown) else []
            self.back.setEnabled(page > 0)
            self.on.setEnabled(page < self.pages - 1)
        self.update()

    def show_keys(self, *keys: Key) -> None:
        """After one that says which rows are on the page."""
        first = self.page.index(self.pages) * self.per_page
        span = f"{first + 1:,} to {first + len(self.shown):,} of {len(self.rows):,}"
        self.legend.show_keys(Key(span if len(self.rows) else "no rows"), *keys)

    def paint(self, painter: Painter, run: Run) -> None:
        for mosaic, image in self._images:
            painter.drawImage(mosaic.rect.topLeft(), image)
        for box in map(self.mosaic.tile_box, self.tried_tiles(run).tolist()):
            painter.frame(box.adjusted(-1, -1, 1, 1), self.look.theme.accent, 2)

    def tried_tiles(self, run: Run) -> Integers:
        if (probe := self.session.probe) is None:
            return np.arange(0)
        return np.flatnonzero((run.setup.task.inputs[self.shown] == probe).all(axis=1))

    def choose(self) -> None:
        part = self.choice.currentData()
        self.session.set_options(self.id, part=part, page=None, actual=None, said=None)

    def turn(self, pages: int) -> None:
        if self.is_current:
            self.page.set(min(max(self.page.index(self.pages) + pages, 0), self.pages - 1))

    def row_at(self, point: QPointF) -> int | None:
        cells = (mosaic.cell_at(point) for mosaic, _ in self._images)
        return next((int(self.shown[cell[0]]) for cell in cells if cell), None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._wheel -= event.angleDelta().y()
        pages = int(self._wheel / WHEEL_STEP)
        self._wheel -= pages * WHEEL_STEP
        self.turn(pages)

    def clicked(self, point: QPointF) -> None:
        if (found := self.row_at(point)) is not None:
            self.session.try_input(self.session.run.setup.task.inputs[found])


class Gallery(PicturePages):
    id = "gallery"
    title = "Gallery"
    tip = "The pictures, with the worst mistakes first. Click one to see which pixels mattered."
    reads_every_row = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        # A cell of the confusion matrix.
        self.actual = self.option("actual", ANY, about=open_work)
        self.said = self.option("said", ANY, about=open_work)
        self.close_up = CloseUp(self)

    def suits(self, setup: Setup) -> bool:
        task = setup.task
        return task.is_pictures and task.predicts_rows and not task.is_autoencoder

    def choice_text(self, part: str) -> str:
        has_room = self.width() > self.look.px(380)
        if has_room and self.session.run.setup.task.gives == "classes":
            return f"{part.title()} rows, worst first: actual → predicted"
        return f"{part.title()} rows, worst first"

    def _cell(self, run: Run) -> tuple[int, int] | None:
        cell = self.actual.value, self.said.value
        return cell if min(cell) >= 0 and max(cell) < len(run.setup.task.classes) else None

    def arrange(self, run: Run) -> None:
        super().arrange(run)
        look, task, area = self.look, run.setup.task, self.area
        if cell := self._cell(run):
            actual, said = (task.classes[k] for k in cell)
            text = f"{self.shown_part.title()} rows of {actual} that were taken for {said}"
            self.choice.insertItem(0, text, "")
            self.choice.setCurrentIndex(0)
        side = min(area.width() / 4, area.height() / 2)
        self.close_up.place(area.adjusted(area.width() - side, -look.px(4), 0, 0))
        self.area = area = area.adjusted(0, 0, -side - GAP, 0)
        names = task.classes[:64] or ["−0.000"]
        pair = max(self._width_of(f"{name} → {name}") for name in names)
        # Long names take a line each.
        self.has_two_lines = task.gives == "classes" and pair > look.px(48)
        second = look.px(13) if self.has_two_lines else 0
        lines = min(max(round(area.height() / (look.px(62) + second)), 1), 7)
        height = max(area.height() / lines - look.px(17) - second, 8)
        self.tile = tile_size(task.style.shape, height)
        caption = min(max(self._width_of(f"→ {name}") for name in names), look.px(96))
        overhang = max(caption - self.tile[0], 0)  # Of a caption that is wider than its picture.
        self.area = area.adjusted(overhang / 2, 0, 0, 0)
        self.pitch = self.tile[0] + overhang + look.px(4), self.tile[1] + look.px(16) + second

    def _width_of(self, caption: str) -> int:
        return QFontMetrics(self.look.font(11)).horizontalAdvance(caption)

    def choose(self) -> None:
        if self.choice.currentData():
            super().choose()

    def ordered(self, run: Run, rows: Integers) -> Integers:
        task = run.setup.task
        if cell := self._cell(run):
            actual, said = task.class_numbers[rows], run.answers.classes[rows]
            rows = rows[(actual == cell[0]) & (said == cell[1])]
        return worst_first(run, rows)

    def draw(self, run: Run) -> None:
        super().draw(run)
        self.close_up.follow(self.session.run)
        self.show_keys(*EVIDENCE_KEYS)

    def paint(self, painter: Painter, run: Run) -> None:
        super().paint(painter, run)
        look, task = self.look, run.setup.task
        tried = self.tried_tiles(run)
        file = task.file_names[self.shown[tried[0]]] if len(tried) else ""
        self.close_up.paint(painter, run, file.rpartition("/")[2])
        width = self.pitch[0] - look.px(2)
        for tile, number in enumerate(self.shown.tolist()):
            text, is_wrong = answer_text(run, run.answers.outputs[number]), False
            lines = [text]
            if task.gives == "classes":
                is_wrong = run.answers.classes[number] != task.class_numbers[number]
                if is_wrong:
                    both = f"{actual_text(run, number)} → {text}"
                    if self.has_two_lines:
                        lines = [actual_text(run, number), f"→ {text}"]
                    else:
                        lines = [both if self._width_of(both) <= width else f"→ {text}"]
            box = self.mosaic.tile_box(tile)
            colour = look.theme.alarm if is_wrong else look.theme.muted
            under = QRectF(box.center().x() - width / 2, box.bottom(), width, look.px(14))
            for down, line in enumerate(lines):
                painter.write(under.translated(0, down * look.px(13)), line, colour, CENTRE, 11)

    def describe(self, point: QPointF) -> str:
        found = self.row_at(point)
        return self.close_up.describe(point) if found is None else row_text(self.shown_run, found)
