"""The passage that the network wrote. Real words stand out from those that it made up."""

from itertools import accumulate

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QColor, QHelpEvent, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QTextBrowser, QToolTip

from nnviz.data.texts.task import visible
from nnviz.gui.toolkit.formatting import percent
from nnviz.gui.toolkit.theme import Look, as_text
from nnviz.insight.writing import Passage

SIZES = 14, 34  # Of its type. The page takes the largest at which a passage about fills it.


class PassagePage(QTextBrowser):
    """Text is only ever inserted as plain text, so nothing in it can be taken for HTML."""

    def __init__(self, look: Look) -> None:
        super().__init__()
        self.look = look
        self.passage: Passage | None = None
        self.setObjectName("passage")
        self.setAccessibleName("What the network writes")
        self.setProperty("role", "page")
        self.setAcceptDrops(False)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def _style(self, colour: str, bold: bool = False) -> QTextCharFormat:
        fitting = (self.width() * self.height() / 240) ** 0.5 / self.look.scale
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
            real = self._style(theme.accent)
            other = self._style(theme.muted if passage.words else theme.accent)
            cursor.insertText(passage.beginning, self._style(theme.ink, bold=True))
            for word in (word for word in passage.words if word.is_real):
                cursor.insertText(whole[done : word.start], other)
                cursor.insertText(whole[max(word.start, done) : word.end], real)
                done = word.end
            cursor.insertText(whole[done:], other)
        cursor.endEditBlock()
        self.verticalScrollBar().setValue(scrolled)

    def describe(self, position: int) -> str:
        """The character at a position in the document, where an emoji takes up two."""
        if not (passage := self.passage):
            return ""
        ends = accumulate(1 + (ord(c) > 0xFFFF) for c in passage.beginning + passage.text)
        place = sum(end <= position for end in ends) - len(passage.beginning)
        if not 0 <= place < len(passage.text):
            return ""
        return f"{visible(passage.text[place])} had a chance of {percent(passage.chances[place])}"

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        point = event.pos().toPointF()
        point.setY(point.y() + self.verticalScrollBar().value())
        layout = self.document().documentLayout()
        text = self.describe(layout.hitTest(point, Qt.HitTestAccuracy.ExactHit))
        QToolTip.showText(event.globalPos(), text and as_text(text), self)
        return True
