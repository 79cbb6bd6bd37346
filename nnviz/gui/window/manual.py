"""The manual, read offline in a window of its own."""

import re
from collections.abc import Iterator
from typing import Any

from PySide6.QtCore import Qt, QUrl, Slot
from PySide6.QtGui import (
    QColor,
    QImage,
    QSyntaxHighlighter,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFormat,
)
from PySide6.QtWidgets import QDialog, QTextBrowser, QWidget

from nnviz.folders import MANUAL
from nnviz.gui.toolkit.theme import GAP, Look
from nnviz.gui.toolkit.widgets import STRETCH, Button, column, row

PAGE_WIDTH = 860


def anchor_of(heading: str) -> str:
    """What a link writes after its #, by GitHub's rule."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


class Pages(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openExternalLinks=True)
        self.sourceChanged.connect(self._space_blocks)
        self.sourceChanged.connect(self._scroll_to_heading)

    def _blocks(self) -> Iterator[QTextBlock]:
        block = self.document().begin()
        while block.isValid():
            yield block
            block = block.next()

    @Slot()
    def _space_blocks(self) -> None:
        """Qt spaces paragraphs by the font's size in points, and ours has one only in pixels."""
        for block in self._blocks():
            cursor, spaced = QTextCursor(block), block.blockFormat()
            is_code = spaced.hasProperty(QTextFormat.Property.BlockCodeFence)
            if not (cursor.currentTable() or is_code):
                spaced.setTopMargin(3 * GAP if spaced.headingLevel() else GAP)
                spaced.setBottomMargin(GAP)
                cursor.setBlockFormat(spaced)
        for table in self.document().rootFrame().childFrames():
            framed = table.frameFormat()
            framed.setTopMargin(GAP)
            table.setFrameFormat(framed)

    @Slot(QUrl)
    def _scroll_to_heading(self, link: QUrl) -> None:
        """Qt gives Markdown's headings no anchors, so it would show the top of the page."""
        layout = self.document().documentLayout()
        for block in self._blocks():
            if block.blockFormat().headingLevel() and anchor_of(block.text()) == link.fragment():
                layout.documentSize()  # Lays out the whole page, so that the bar can reach.
                self.verticalScrollBar().setValue(round(layout.blockBoundingRect(block).top()))
                return

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        """Qt would show a screenshot at its full size, wider than the page."""
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return super().loadResource(kind, name)
        picture, pixels = QImage(str(MANUAL / QUrl(name).path())), self.devicePixelRatioF()
        width = round(min(picture.width(), self.width() - 64) * pixels)
        picture = picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        picture.setDevicePixelRatio(pixels)
        return picture


class LinkColours(QSyntaxHighlighter):
    """Qt gives Markdown's links the system's blue, which is lost on the dark theme."""

    def __init__(self, document: QTextDocument, look: Look) -> None:
        super().__init__(document)
        self.look = look
        look.changed.connect(self.rehighlight)

    def highlightBlock(self, text: str) -> None:
        for piece in self.currentBlock().textFormats():
            if piece.format.isAnchor():
                self.setFormat(piece.start, piece.length, QColor(self.look.theme.accent))


class Manual(QDialog):
    def __init__(self, parent: QWidget, look: Look) -> None:
        super().__init__(parent)
        self.setWindowTitle("Manual")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(look.px(PAGE_WIDTH), look.px(640))
        self.pages = Pages()
        self.pages.document().setDocumentMargin(2 * GAP)
        LinkColours(self.pages.document(), look)
        back = Button(look, "Back", "The page before.", self.pages.backward, "arrow-left")
        home = Button(look, "Contents", "The list of pages.", self.pages.home, "home-outline")
        self.setLayout(column(row(back, home, STRETCH), self.pages, margin=GAP))
        self.pages.setFocus()
        self.show()
        self.pages.setSource(QUrl.fromLocalFile(MANUAL / "README.md"))
