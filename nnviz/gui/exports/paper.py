"""Printing homework as PDF, in black and white. It uses no widget, so any thread may do it."""

import sys
from collections.abc import Iterable
from itertools import pairwise, product

from PySide6.QtCore import QBuffer, QEventLoop, QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QFont,
    QFontDatabase,
    QPageLayout,
    QPageSize,
    QPainter,
    QPalette,
    QPdfWriter,
    QPen,
    QTextDocument,
)
from PySide6.QtWidgets import QApplication

from nnviz.export.homework_pages import STYLE, NetworkFigure, Printout
from nnviz.problems import InputError

DOTS_AN_INCH = 96  # Every length here is in these dots, as in HTML.
GAP, FOOT, RADIUS = 8, 24, 14
FAMILIES = ["Times New Roman", "Liberation Serif", "Nimbus Roman", "DejaVu Serif"]


def start_without_window() -> None:
    """Qt needs an application for its fonts. Only on Linux would that ask for a screen."""
    if QApplication.instance() is None:
        QApplication(["nnviz", *(["-platform", "offscreen"] if sys.platform == "linux" else [])])
    if not QFontDatabase.families():
        raise InputError("This computer has no fonts to print with. Install one, such as DejaVu.")


class PrintedText:
    def __init__(self, html: str, width: float) -> None:
        font = QFont(FAMILIES)
        font.setPixelSize(14)
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        self.document = document = QTextDocument()
        document.setUseDesignMetrics(True)
        document.setDocumentMargin(0)
        document.setDefaultFont(font)
        document.setDefaultStyleSheet(STYLE)
        document.setHtml(html)
        document.setTextWidth(width)
        self.height = document.size().height()

    def paint(self, painter: QPainter, corner: QPointF) -> None:
        context, palette = QAbstractTextDocumentLayout.PaintContext(), QPalette()
        palette.setColor(QPalette.ColorRole.Text, QColor("black"))  # Whatever the window's theme.
        context.palette = palette
        painter.translate(corner)
        self.document.documentLayout().draw(painter, context)
        painter.translate(-corner)


class PrintedFigure:
    def __init__(self, figure: NetworkFigure, width: float) -> None:
        self.figure, self.width = figure, width
        widest = max(map(len, figure.labels))
        self.pitch = min(max(150 / widest, 2 * RADIUS + 3), 60)
        self.height = FOOT + widest * self.pitch

    def paint(self, painter: QPainter, corner: QPointF) -> None:
        titles, labels = self.figure
        stride = min(self.width / len(labels), 220)
        middle = corner + QPointF(self.width / 2, (FOOT + self.height) / 2)

        def centre(level: int, neuron: int) -> QPointF:
            across, down = level - (len(labels) - 1) / 2, neuron - (len(labels[level]) - 1) / 2
            return middle + QPointF(across * stride, down * self.pitch)

        centres = [[centre(k, j) for j in range(len(level))] for k, level in enumerate(labels)]
        painter.setPen(QPen(QColor("#666"), 0.8))
        for sources, neurons in pairwise(centres):
            for source, neuron in product(sources, neurons):
                painter.drawLine(source + QPointF(RADIUS, 0), neuron - QPointF(RADIUS, 0))
        for level, points in enumerate(centres):
            _centred(painter, titles[level], QPointF(points[0].x(), corner.y() + GAP), stride)
            for point, label in zip(points, labels[level], strict=True):
                rounding = RADIUS if level else RADIUS / 4  # An input is no neuron.
                box = QRectF(point.x() - RADIUS, point.y() - RADIUS, 2 * RADIUS, 2 * RADIUS)
                painter.setPen(QPen(QColor("black"), 1))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(box, rounding, rounding)
                _centred(painter, label, point, stride)


def pdf(title: str, printouts: Iterable[Printout]) -> bytes:
    """Each begins on an odd page, so that it gets paper of its own if both sides are printed."""
    _loop = QEventLoop()  # A document starts timers, which a thread may do only once it has this.
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setCreator("nnviz")
    writer.setTitle(title)
    writer.setResolution(DOTS_AN_INCH)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF(17, 15, 17, 12), QPageLayout.Unit.Millimeter)
    with QPainter(writer) as painter:
        turns = 0
        for printout in printouts:
            for _ in range(turns):
                writer.newPage()
            turns = 1 + _print(printout, writer, painter) % 2
    return bytes(buffer.data().data())


def _print(printout: Printout, writer: QPdfWriter, painter: QPainter) -> int:
    """Returns how many pages it took."""
    width, height = writer.width(), writer.height()
    blocks = [
        PrintedText(b, width) if isinstance(b, str) else PrintedFigure(b, width)
        for b in printout.blocks
    ]
    pages = _pages(blocks, height - FOOT)
    for number, page in enumerate(pages, 1):
        if number > 1:
            writer.newPage()
        for top, block in page:
            block.paint(painter, QPointF(0, top))
        foot = f"<small class='quiet'>{printout.name}, page {number} of {len(pages)}</small>"
        _centred(painter, foot, QPointF(width / 2, height - GAP), width)
    return len(pages)


def _pages(
    blocks: list[PrintedText | PrintedFigure], height: float
) -> list[list[tuple[float, PrintedText | PrintedFigure]]]:
    """Each page's blocks, with their tops."""
    pages: list[list[tuple[float, PrintedText | PrintedFigure]]] = [[]]
    top = 0.0
    for block in blocks:
        if top + block.height > height:
            pages.append([])
            top = 0.0
        pages[-1].append((top, block))
        top += block.height + GAP
    return pages


def _centred(painter: QPainter, html: str, centre: QPointF, width: float) -> None:
    text = PrintedText(f"<div align='center'>{html}</div>", width)
    text.paint(painter, centre - QPointF(width / 2, text.height / 2))
