"""The manual, read offline in a window of its own."""

from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QColor, QImage, QSyntaxHighlighter, QTextDocument
from PySide6.QtWidgets import QDialog, QTextBrowser, QWidget

from nnviz.folders import MANUAL
from nnviz.gui.toolkit.theme import GAP, Look
from nnviz.gui.toolkit.widgets import STRETCH, Button, column, row

PAGE_WIDTH = 860


class Pages(QTextBrowser):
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
        self.pages = Pages(openExternalLinks=True)
        self.pages.document().setDocumentMargin(2 * GAP)
        LinkColours(self.pages.document(), look)
        back = Button(look, "Back", "The page before.", self.pages.backward, "arrow-left")
        home = Button(look, "Contents", "The list of pages.", self.pages.home, "home-outline")
        self.setLayout(column(row(back, home, STRETCH), self.pages, margin=GAP))
        self.pages.setFocus()
        self.show()
        self.pages.setSource(QUrl.fromLocalFile(MANUAL / "README.md"))
