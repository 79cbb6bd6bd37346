"""The examples, to choose from by their pictures."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import Qt, Slot
from PySide6.QtGui import QColor, QIcon, QImage, QPainter, QPen, QPixmap, QTransform
from PySide6.QtWidgets import QButtonGroup, QGridLayout, QMenu, QSizePolicy, QWidget, QWidgetAction

from nnviz.data.pictures.style import tiled
from nnviz.data.tasks import NumericTask, SequenceTask, Task, TextTask
from nnviz.engine.arrays import Array
from nnviz.experiment import files
from nnviz.gui.files.file_commands import FileCommands
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.theme import GAP, MARKERS, Look, Theme, as_text, rgb
from nnviz.gui.toolkit.widgets import Button, label, unmarked
from nnviz.insight.samples import sampled

SIDE = 160  # Of a thumbnail, in pixels: enough for a dense screen.


def _flattened(task: NumericTask) -> Array:
    """Two coordinates for each row."""
    if isinstance(task, SequenceTask):
        return np.column_stack([np.arange(len(task.values)), task.values])
    if len(task.columns) <= 2:
        return np.column_stack([task.inputs, task.wanted])[:, :2]
    centred = task.inputs - task.inputs.mean(axis=0)
    return np.asarray(centred @ np.linalg.eigh(centred.T @ centred)[1][:, -2:])


def _mosaic(task: Task, look: Look) -> QIcon:
    """The first four pictures."""
    framed = np.pad(task.style.colours(task.inputs[:4]), [(0, 0), (1, 1), (1, 1), (0, 0)])
    grey = tiled(framed, 2).mean(axis=2)
    pixels = np.empty((*grey.shape, 4), np.uint8)
    pixels[..., :3], pixels[..., 3] = rgb(look.theme.ink), grey
    image = QImage(pixels.data, grey.shape[1], len(grey), QImage.Format.Format_RGBA8888)
    return QIcon(QPixmap.fromImage(image.scaled(SIDE, SIDE)))


def _draw_rows(painter: QPainter, task: NumericTask, theme: Theme) -> None:
    points = _flattened(task)
    size, markers = (9 if len(points) > 8 else 36), ["o"] * len(points)
    colours = [QColor(theme.ink)] * len(points)
    if task.gives == "classes":
        palette = theme.class_colours(len(task.classes))
        colours = [QColor(palette[number]) for number in task.class_numbers]
        markers = [MARKERS[number % len(MARKERS)] for number in task.class_numbers]
    elif task.gives == "numbers" and len(task.given_columns) == 2:
        heights = (task.targets[:, 0] - task.targets.min()) / np.ptp(task.targets)
        colours = [
            QColor(*shade) for shade in theme.tinted(rgb(theme.accent), 0.15 + heights).tolist()
        ]
    points = size + (SIDE - 2 * size) * (points - points.min(axis=0)) / np.ptp(points, axis=0)
    if isinstance(task, SequenceTask):
        line = pg.arrayToQPath(points[:, 0], SIDE - points[:, 1])
        painter.strokePath(line, QPen(QColor(theme.accent), 4))
    for k in sampled(np.arange(len(points)), 300):
        place = QTransform(size, 0, 0, size, points[k, 0], SIDE - points[k, 1])
        painter.fillPath(place.map(Symbols[markers[k]]), colours[k])


def thumbnail(entry: files.GalleryEntry, look: Look) -> QIcon:
    if (task := files.example_task(entry.name)).is_pictures:
        return _mosaic(task, look)
    picture = QPixmap(SIDE, SIDE)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if isinstance(task, TextTask):  # Its first few words.
            font, words = look.font(bold=True), "\n".join(task.text.split()[:3])
            font.setPixelSize(SIDE // 5)
            painter.setFont(font)
            painter.setPen(QColor(look.theme.accent))
            painter.drawText(picture.rect(), Qt.AlignmentFlag.AlignVCenter, words)
        else:
            _draw_rows(painter, task, look.theme)
        if entry.has_mistakes:
            look.icon("bug", "alarm").paint(painter, 0, 0, SIDE // 3, SIDE // 3)
    return QIcon(picture)


class GalleryPage(QWidget):
    def focusNextPrevChild(self, next: bool) -> bool:
        """Tab goes round the examples. The menu would take the focus away from them."""
        buttons = list(self.findChildren(Button))
        place = sum(k for k, button in enumerate(buttons) if button.hasFocus())
        buttons[(place + (1 if next else -1)) % len(buttons)].setFocus()
        return True


class GalleryButton(Button):
    """Names what is open, and drops the gallery down."""

    def __init__(self, session: Session, file_commands: FileCommands) -> None:
        tip = "Choose an example. To learn a table of your own, drop it on the window."
        super().__init__(session.look, "Examples", tip, icon="view-grid-outline")
        self.session, self.file_commands = session, file_commands
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.popup = QMenu(self)
        self.popup.aboutToShow.connect(self._fill)
        self.setMenu(self.popup)
        session.switched.connect(self._show)

    @Slot()
    def _show(self) -> None:
        work, room = self.session.work, self.look.px(196)
        name = work.run.about.title or work.name
        self.setText(
            unmarked(self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, room))
        )

    @Slot()
    def _fill(self) -> None:
        look, sheet = self.look, GalleryPage()
        grid = QGridLayout(sheet)
        buttons = QButtonGroup(sheet, exclusive=False)  # The arrow keys move within a group.
        grid.setSpacing(GAP // 2)
        for line, (group, entries) in enumerate(files.gallery().items()):
            heading = label(group, "heading", wraps=True)
            heading.setFixedWidth(look.px(104))
            grid.addWidget(heading, line, 0)
            for place, entry in enumerate(entries, 1):
                choose = partial(self._choose, entry.name)
                button = Button(look, entry.title, as_text(entry.notes), choose, role="flat")
                button.setObjectName(entry.name)
                button.setIcon(thumbnail(entry, look))
                button.setStyleSheet(f"icon-size: {look.px(48)}px")
                button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
                button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
                button.setMinimumWidth(look.px(104))
                grid.addWidget(button, line, place)
                buttons.addButton(button)
        self.popup.clear()
        action = QWidgetAction(self.popup)
        action.setDefaultWidget(sheet)
        self.popup.addAction(action)
        buttons.buttons()[0].setFocus()

    def _choose(self, name: str) -> None:
        self.popup.close()
        self.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False)  # Qt missed its leaving.
        self.file_commands.open_example(name)
