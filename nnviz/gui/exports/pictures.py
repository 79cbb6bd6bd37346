"""Any widgets as a picture. They paint themselves, only on another of Qt's paint devices."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import pyqtgraph as pg
from PySide6.QtCore import (
    QBuffer,
    QCoreApplication,
    QEvent,
    QMarginsF,
    QObject,
    QPoint,
    QRect,
    QSize,
    QSizeF,
    Qt,
)
from PySide6.QtGui import (
    QColor,
    QImage,
    QImageWriter,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
    QRegion,
)
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QAbstractSlider, QAbstractSpinBox, QComboBox, QLineEdit, QWidget

from nnviz.gui.exports.forwarding_device import ForwardingDevice
from nnviz.gui.panels.panel import Panel
from nnviz.gui.panels.stage import Stage
from nnviz.gui.toolkit.fields import Number
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import Button

SHARPNESS = 3  # An image has this many pixels across for each one on screen.


@dataclass(frozen=True)
class Scene:
    """Some widgets, one above the other, on a plain background."""

    parts: Sequence[QWidget]
    background: str

    @property
    def size(self) -> QSize:
        width, height = max(p.width() for p in self.parts), sum(p.height() for p in self.parts)
        return QSize(width + 2 * GAP, height + 2 * GAP)

    def image(self, sharpness: int = SHARPNESS) -> QImage:
        image = QImage(self.size * sharpness, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(sharpness)
        self.paint_on(image)
        return image

    def paint_on(self, device: QPaintDevice) -> None:
        with QPainter(device) as out, ExitStack() as afterwards:
            for part in self.parts:
                _uncache(part, afterwards)
                _still_controls(part, afterwards)
            forwarder = ForwardingDevice(out, self.size)
            with QPainter(forwarder) as painter:
                painter.fillRect(QRect(QPoint(), self.size), QColor(self.background))
                corner = QPoint(GAP, GAP)
                for part in self.parts:
                    part.render(painter, corner, QRegion(), QWidget.RenderFlag.DrawChildren)
                    corner += QPoint(0, part.height())


def _uncache(part: QWidget, afterwards: ExitStack) -> None:
    """Has plots draw their markers as shapes, and not as bitmaps made for the screen."""
    for item in (item for plot in part.findChildren(pg.GraphicsView) for item in plot.items()):
        if isinstance(item, pg.ScatterPlotItem):
            item.setExportMode(True)
            afterwards.callback(item.setExportMode, False)


def _still_controls(part: QWidget, afterwards: ExitStack) -> None:
    """No control is painted as one. Nor should it matter where the mouse was left."""
    for widget in filter(QWidget.underMouse, (part, *part.findChildren(QWidget))):
        widget.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False)
        QCoreApplication.sendEvent(widget, QEvent(QEvent.Type.Leave))
    controls = Controls()
    for widget in controls.within(part):
        widget.installEventFilter(controls)
        afterwards.callback(widget.removeEventFilter, controls)


class Controls(QObject):
    """Nothing in a picture can be pressed. A control shows as plain words, or not at all.

    Hiding them would move everything else, so this takes their painting over.
    """

    KINDS = Button, QAbstractSpinBox, QComboBox, QLineEdit, QAbstractSlider

    def within(self, part: QWidget) -> list[QWidget]:
        found = [widget for widget in part.findChildren(QWidget) if isinstance(widget, self.KINDS)]
        return [*found, *(inner for widget in found for inner in widget.findChildren(QWidget))]

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.Paint:
            return False
        if isinstance(watched, QWidget) and (words := _words(watched)):
            with QPainter(watched) as painter:
                box = watched.rect().adjusted(GAP // 2, 0, 0, 0)
                painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, words)
        return True


def _words(control: QWidget) -> str:
    """What a control says about the picture: its tab, its layer, its axis, its row."""
    if isinstance(control, QComboBox) and control.property("role") != "pen":
        return control.currentText()
    if isinstance(control, Button) and control.isChecked():
        return control.text()
    if isinstance(control, Number) and not control.text():
        return control.blank or ""
    return control.text() if isinstance(control, QLineEdit) else ""


def scene_of(stage: Stage, panel: Panel | None) -> Scene:
    """What a panel shows, without its tabs; or with no panel, the whole stage."""
    theme = stage.session.look.theme
    if panel is None:
        return Scene([stage], theme.ground)
    return Scene([part for part in (panel.above, panel.view) if part], theme.card)


def _png(scene: Scene, buffer: QBuffer) -> None:
    QImageWriter(buffer, b"png").write(scene.image())


def _svg(scene: Scene, buffer: QBuffer) -> None:
    svg = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # The version that can clip.
    svg.setOutputDevice(buffer)
    svg.setResolution(scene.parts[0].logicalDpiX())
    svg.setSize(scene.size)
    svg.setViewBox(QRect(QPoint(), scene.size))
    svg.setDescription("")
    svg.setTitle("nnviz")
    scene.paint_on(svg)


def _pdf(scene: Scene, buffer: QBuffer) -> None:
    pdf, dots_an_inch = QPdfWriter(buffer), scene.parts[0].logicalDpiX()
    inches, exactly = QSizeF(scene.size) / dots_an_inch, QPageSize.SizeMatchPolicy.ExactMatch
    pdf.setCreator("nnviz")
    pdf.setResolution(dots_an_inch)
    pdf.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, "", exactly))
    pdf.setPageMargins(QMarginsF())
    scene.paint_on(pdf)


KINDS: dict[str, Callable[[Scene, QBuffer], None]] = {".png": _png, ".svg": _svg, ".pdf": _pdf}


def picture(scene: Scene, suffix: str) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    KINDS[suffix](scene, buffer)
    return bytes(buffer.data().data())
