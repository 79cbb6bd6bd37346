"""A pad to draw on, with the network's answer beside it."""

from pathlib import Path

import numpy as np
from PIL import Image
from pyqtgraph.functions import ndarray_from_qimage
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, QTimer, Slot
from PySide6.QtGui import QColor, QDragEnterEvent, QDropEvent, QImage, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QSizePolicy

from nnviz.data.pictures.fitting import row_of
from nnviz.data.pictures.picture_files import read_picture
from nnviz.engine.arrays import Array
from nnviz.experiment import files
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.experiment.task_defaults import are_photos
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import figure, percent
from nnviz.gui.toolkit.painter import CENTRE, RIGHT, Painter, box_around, image_of, translucent
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import STRETCH, Button, column, row
from nnviz.gui.views.base import Drawing, View
from nnviz.gui.views.controls import Picker
from nnviz.gui.views.legend import Key
from nnviz.gui.views.options import open_work
from nnviz.gui.views.pictures.close_up import EVIDENCE_KEYS, CloseUp, shown_picture
from nnviz.insight.pictures.fooling import WAYS, Fooled, can_fool, fooled
from nnviz.insight.scores import likeliest_classes

SIDE, PEN = 280, 16  # The paper's longer side and the pen's width, whatever the size on screen.


class Fooler(Picker):
    """The control that changes the picture until the network is fooled."""

    def __init__(self, view: View) -> None:
        tip = "Change the picture more and more, until the network's answer changes."
        super().__init__(view.option("fool", "", about=open_work), "Fool it", tip)
        self.session, self.search = view.session, view.follower(fooled)
        self.found: Fooled | None = None
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToContents)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def arrange(self, run: Run) -> None:
        ways = {name: way.title for name, way in WAYS.items() if can_fool(run)}
        self.pick({"": "Fool it…"} | ways, usual="")
        self.search.forget()

    def follow(self, run: Run, is_drawing: bool) -> None:
        row, way = shown_picture(self.session).row, self.currentData()
        is_wanted = way and can_fool(run) and not is_drawing
        self.found = self.search.ask(run, row, way) if is_wanted else None

    def words(self, run: Run) -> str:
        assert self.found
        _, size, before, after = self.found
        change, classes = WAYS[self.currentData()].change.format(size), run.setup.task.classes
        if before == after:
            return f"{change}: still {classes[before]}"
        return f"{change}: {classes[before]} → {classes[after]}"


class Pad(Drawing):
    """What is drawn becomes the input that is tried. The paper lasts as long as that input."""

    id = "draw"
    title = "Draw"
    tip = "Draw with the mouse, or drop a picture's file here, and see what the network answers."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.setObjectName("pad")
        self.setAcceptDrops(True)
        self.close_up, self.legend = CloseUp(self), self.add_legend()
        tip = "Clear the pad. A right-click on it does the same."
        self.clear = Button(self.look, "Clear", tip, self.wipe, "eraser", "flat")
        self.fooler = Fooler(self)
        self.setLayout(column(STRETCH, self.legend, row(self.clear, self.fooler, STRETCH)))
        self.paper: QImage | None = None
        self._is_dropped = False
        self._row: Array | None = None  # What the paper was last read as.
        self._pen_at: QPointF | None = None
        self._reading = QTimer(self, singleShot=True, interval=0)  # Once for all waiting moves.
        self._reading.timeout.connect(self._read)

    def suits(self, setup: Setup) -> bool:
        shape = setup.data.shape
        return bool(setup.task.frozen_part) or (len(shape) == 3 and shape[2] in (1, 3))

    def rank(self, setup: Setup) -> int:
        if setup.task.frozen_part or are_photos(setup.task):  # Nobody draws a photo.
            return 2
        return 1 if setup.task.is_autoencoder else 0

    def arrange(self, run: Run) -> None:
        look, is_autoencoder = self.look, run.setup.task.is_autoencoder
        self.fooler.arrange(run)
        foot = self.fooler.sizeHint().height() + self.legend.height() + GAP
        area = QRectF(self.rect()).adjusted(GAP / 2, 0, -GAP / 2, -foot)
        share = 0.5 if max(map(len, run.setup.task.output_names)) <= 6 else 0.38  # Names need room.
        room = QSizeF(area.width() * (0.64 if is_autoencoder else share), max(area.height(), 1))
        height, width, _ = run.setup.task.style.shape
        size = QSizeF(width, height).scaled(room, Qt.AspectRatioMode.KeepAspectRatio)
        self.area = QRectF(area.topLeft(), size)
        rest = area.adjusted(size.width() + GAP, 0, 0, 0)
        middle = rest.width() if is_autoencoder else min(0.2 * area.width(), area.height() / 2)
        self.close_up.place(QRectF(rest.topLeft(), QSizeF(middle, rest.height())))
        self.bars_area = rest.adjusted(middle + GAP, 0, 0, 0)
        self.clear.setFixedHeight(look.px(24))

    def draw(self, run: Run) -> None:
        if self.session.probe is not self._row and not self._reading.isActive():
            self.paper = self._row = self._pen_at = None
        self.clear.setEnabled(self.session.probe is not None)
        self.close_up.follow(run)
        self.fooler.follow(run, is_drawing=self._pen_at is not None)
        keys = () if run.setup.task.is_autoencoder else EVIDENCE_KEYS
        self.legend.show_keys(*[Key(self.fooler.words(run))] if self.fooler.found else keys)
        self.update()

    # The paper

    def _ground_and_ink(self) -> tuple[QColor, QColor]:
        ground = self.session.run.setup.task.style.ground
        black, white = QColor("black"), QColor("white")
        return (black, white) if ground is not None and ground < 0.5 else (white, black)

    def wipe(self) -> None:
        self._reading.stop()
        self.paper = self._row = self._pen_at = None
        self.session.try_input(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not (self.is_current and self.area.contains(event.position())):
            return
        if event.button() == Qt.MouseButton.RightButton:
            self.wipe()
        elif event.button() == Qt.MouseButton.LeftButton:
            if self.paper is None or self._is_dropped:
                size = self.area.size().scaled(SIDE, SIDE, Qt.AspectRatioMode.KeepAspectRatio)
                self.paper = QImage(
                    size.expandedTo(QSizeF(1, 1)).toSize(), QImage.Format.Format_RGB32
                )
                self.paper.fill(self._ground_and_ink()[0])
            self._is_dropped, self._pen_at = False, event.position() + QPointF(0.01, 0)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pen_at is None or self.paper is None or not self.is_current:
            super().mouseMoveEvent(event)
            return
        with QPainter(self.paper) as painter:
            painter.setRenderHint(painter.RenderHint.Antialiasing)
            ink, cap = self._ground_and_ink()[1], Qt.PenCapStyle.RoundCap
            painter.setPen(QPen(ink, PEN, Qt.PenStyle.SolidLine, cap))
            zoom, corner = self.paper.width() / self.area.width(), self.area.topLeft()
            painter.drawLine((self._pen_at - corner) * zoom, (event.position() - corner) * zoom)
        self._pen_at = event.position()
        self._reading.start()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._pen_at = None
        self.refresh()

    @Slot()
    def _read(self) -> None:
        if self.paper is not None and self.is_current:
            grey = self.paper.convertToFormat(QImage.Format.Format_Grayscale8)
            self._try(Image.fromarray(ndarray_from_qimage(grey)))

    def _try(self, picture: Image.Image) -> None:
        self._row = row_of(self.session.run.setup.task, picture)
        self.session.try_input(self._row)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """Any other file goes on to the window, which opens it."""
        if _picture_file(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if not (path := _picture_file(event)):
            return
        event.acceptProposedAction()
        with self.session.reporting():
            with files.naming("use", path):
                picture = read_picture(path, self.session.run.setup.task.style.white)
            small = picture.convert("RGB")
            small.thumbnail((2 * SIDE, 2 * SIDE))
            self.paper, self._is_dropped = image_of(np.asarray(small)), True
            self._try(picture)

    # The answer

    def bars(self, run: Run) -> dict[int, float]:
        """Each class's probability, or a regression's outputs. Of many, the largest that fit."""
        picture = (self.fooler.found or shown_picture(self.session)).row
        most = max(int(self.bars_area.height() / self.look.px(16)), 1)
        if run.setup.task.is_autoencoder:
            return {}
        if run.setup.task.gives != "classes":
            return dict(enumerate(run.answers.predict(picture[None])[0, :most].tolist()))
        return likeliest_classes(run, picture, most)

    def _bar_box(self, line: int, count: int) -> QRectF:
        area = self.bars_area
        pitch = min(area.height() / count, self.look.px(36))
        return QRectF(area.left(), area.top() + line * pitch, area.width(), pitch - 2)

    def paint(self, painter: Painter, run: Run) -> None:
        look, theme, task, bars = self.look, self.look.theme, run.setup.task, self.bars(run)
        self._paint_paper(painter)
        self.close_up.paint(painter, run)
        names = task.classes or task.output_names
        is_classifier, best = task.gives == "classes", max(bars.values(), default=0)
        for line, (k, value) in enumerate(bars.items()):
            box = self._bar_box(line, len(bars))
            painter.bar(
                box, value if is_classifier else 0, translucent(theme.accent, 0.45), theme.field
            )
            is_best = value == best or not is_classifier
            colour = theme.ink if is_best else theme.muted
            text = f"{100 * value:.0f} %" if is_classifier else figure(value)
            name_box = box.adjusted(GAP / 2, 0, -look.px(42), 0)
            painter.write(name_box, str(names[k]), colour, size=12, bold=is_best)
            painter.write(box.adjusted(0, 0, -GAP / 2, 0), text, colour, RIGHT, 12, is_best)

    def _paint_paper(self, painter: Painter) -> None:
        painter.use(self._ground_and_ink()[0], self.look.pen(self.look.theme.faint))
        painter.drawRect(self.area)
        if found := self.fooler.found:
            pixels = self.session.run.setup.task.style.colours(found.row)[0]
            painter.drawImage(self.area, image_of(pixels))
            return
        if self.paper is None:
            for text, size, shift in ("Draw here", 20, -12), ("or drop a picture", 13, 14):
                box = self.area.translated(0, self.look.px(shift))
                painter.write(box, text, "#8b93a3", CENTRE, size)  # It suits either paper.
            return
        fitted = QSizeF(self.paper.size()).scaled(
            self.area.size(), Qt.AspectRatioMode.KeepAspectRatio
        )
        box = box_around(self.area.center(), fitted.width(), fitted.height())
        painter.setRenderHint(painter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(box, self.paper)
        painter.setRenderHint(painter.RenderHint.SmoothPixmapTransform, False)

    def describe(self, point: QPointF) -> str:
        task = self.session.run.setup.task
        bars = self.bars(self.session.run) if self.bars_area.contains(point) else {}
        for line, (k, value) in enumerate(bars.items()):
            if self._bar_box(line, len(bars)).adjusted(0, 0, 0, 2).contains(point):
                if task.gives == "classes":
                    return f"Probability of {task.classes[k]}: {percent(value)}"
                return f"{task.output_names[k]}: {figure(value, 6)}"
        return self.close_up.describe(point)


def _picture_file(event: QDropEvent) -> Path | None:
    paths = (Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
    return next((p for p in paths if p.suffix.lower() in Image.registered_extensions()), None)
