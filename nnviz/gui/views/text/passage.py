"""The passage that the network wrote. Real words stand out from those that it made up."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QColor, QHelpEvent, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QTextBrowser

from nnviz.data.texts.tokens import visible
from nnviz.gui.toolkit.formatting import percent
from nnviz.gui.toolkit.painter import show_tip
from nnviz.gui.toolkit.theme import Look
from nnviz.insight.writing import Passage, Piece

SIZES = 14, 34  # Of its type. The page takes the largest at which a passage about fills it.
SIDE_BY_SIDE = str.maketrans(" \n", "\u00a0\u2003")  # Short lines fill the page, as words do.


class PassagePage(QTextBrowser):
    """Text is only ever inserted as plain text, so nothing in it can be taken for HTML."""

    def __init__(self, look: Look) -> None:
        super().__init__()
        self.look = look
        self.passage: Passage | None = None
        self.has_lines = False
        self.setAccessibleName("What the network writes")
        self.setProperty("role", "page")
        self.setAcceptDrops(False)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def _style(self, colour: str, bold: bool = False) -> QTextCharFormat:
        length = len(self.passage.beginning + self.passage.text) if self.passage else 0
        fitting = (self.width() * self.height() / min(60 + length, 240)) ** 0.5 / self.look.scale
        style = QTextCharFormat()
        style.setFont(self.look.font(int(min(max(fitting, SIZES[0]), SIZES[1])), bold))
        style.setForeground(QColor(colour))
        return style

    def show_passage(self, passage: Passage | None) -> None:
        self.passage, theme = passage, self.look.theme
        cursor, scrolled = QTextCursor(self.document()), self.verticalScrollBar().value()
        cursor.beginEditBlock()
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.removeSelectedText()
        if passage:
            whole, done = passage.beginning + passage.text, len(passage.beginning)
            whole = whole.translate(SIDE_BY_SIDE) if self.has_lines else whole
            real = self._style(theme.accent)
            other = self._style(theme.muted if passage.words else theme.ink)
            cursor.insertText(passage.beginning, self._style(theme.ink, bold=True))
            for word in (word for word in passage.words if word.is_real):
                cursor.insertText(whole[done : word.start], other)
                cursor.insertText(whole[max(word.start, done) : word.end], real)
                done = word.end
            cursor.insertText(whole[done:], other)
        cursor.endEditBlock()
        self.verticalScrollBar().setValue(scrolled)

    def describe(self, position: int) -> str:
        """The token at a position in the document, where an emoji takes up two."""
        if not (passage := self.passage):
            return ""
        for piece in Piece(passage.beginning), *passage.pieces:
            position -= len(piece.text.encode("utf-16-le", "surrogatepass")) // 2
            if position < 0:
                chance = f"had a chance of {percent(piece.chance)}"
                return "" if piece.odds is None else f"{visible(piece.text)} {chance}"
        return ""

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        point = event.pos().toPointF()
        point.setY(point.y() + self.verticalScrollBar().value())
        layout = self.document().documentLayout()
        text = self.describe(layout.hitTest(point, Qt.HitTestAccuracy.ExactHit))
        show_tip(self, event.globalPos(), text)
        return True
