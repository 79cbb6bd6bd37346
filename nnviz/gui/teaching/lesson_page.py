"""A lesson's words on the screen, with its formulas set as pictures in the text."""

import math
import re
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QRectF, Qt, QUrl, Signal, Slot
from PySide6.QtGui import QFontMetricsF, QImage, QPainter, QResizeEvent
from PySide6.QtWidgets import QTextBrowser

from nnviz.gui.toolkit.theme import GAP, Look
from nnviz.gui.views.worksheet.typeset import SET_AT, outline_of, smallest_share
from nnviz.insight.lesson.markup import as_code, as_html

TYPE_SIZE = 14
LONGEST_FORMULA = 400
MACROS = re.compile(r"\\(def|new|Declare)")  # A few of them can expand to millions of symbols.


class LessonPage(QTextBrowser):
    """Make the parts of a page with `html`, and put them up with `show_page`."""

    chosen = Signal(str)  # The letter of a choice that was clicked.
    resized = Signal()

    def __init__(self, look: Look) -> None:
        super().__init__(openLinks=False)
        self.look = look
        self.setProperty("role", "page")
        self.setAccessibleName("Lesson")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(0)
        self.document().setIndentWidth(3 * GAP)
        self._formulas: dict[str, QImage] = {}
        self._shown: object = None
        self.anchorClicked.connect(self._on_click)

    def html(self, text: str, fact: Callable[[str], str], colour: str, link: str = "") -> str:
        """With a `link`, the text is one line, and a click on it sends that as `chosen`."""

        def formula(latex: str, is_apart: bool) -> str:
            return self._formula(latex, is_apart, colour)

        inner = as_html(text, fact, formula, is_one_line=bool(link))
        if link:
            return f"<a href='#{link}' style='color: {colour}'>{inner}</a>"
        return f"<div style='color: {colour}'>{inner}</div>" if inner else ""

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.resized.emit()

    def show_page(self, *versions: list[str]) -> None:
        """The first version that needs no scrolling, or else the last."""
        if (versions, self.size(), self.look.scale) == self._shown:
            return
        self._shown, room = (versions, self.size(), self.look.scale), self.maximumViewportSize()
        whole = "".join(map("".join, versions))
        self._formulas = {name: own for name, own in self._formulas.items() if name in whole}
        for parts in versions:
            self.setHtml(self._styled(parts))
            self.document().setTextWidth(room.width())
            if self.document().size().height() <= room.height():
                break
        self.document().setTextWidth(self.viewport().width())

    def _styled(self, parts: list[str]) -> str:
        size = self.look.px(TYPE_SIZE)
        return (
            f"<style>p, ul, ol, pre, h1, h2, h3 {{ margin: 0 0 {GAP}px }}"
            f"td, th {{ padding-right: {GAP}px }}"
            f"a {{ text-decoration: none }}</style>"
            f"<body style='font-size: {size}px'>{''.join(parts)}</body>"
        )

    def scroll_on(self) -> bool:
        """Show more of a long text. False if its end is in sight."""
        bar = self.verticalScrollBar()
        if not self.isVisible() or bar.value() >= bar.maximum():
            return False
        bar.setValue(bar.value() + bar.pageStep() - 2 * self.look.px(TYPE_SIZE))
        return True

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        """Only its own formulas. Given None, Qt would go on to look for a file."""
        return self._formulas.get(QUrl(name).toString(), QImage(1, 1, QImage.Format.Format_Alpha8))

    @Slot(QUrl)
    def _on_click(self, link: QUrl) -> None:
        self.chosen.emit(link.fragment())

    def _formula(self, latex: str, is_apart: bool, colour: str) -> str:
        if len(latex) > LONGEST_FORMULA or MACROS.search(latex):
            return as_code(latex)
        sizes = self.look.px(TYPE_SIZE), self.look.is_presenting
        name = f"formula:{hash((latex, is_apart, colour, sizes))}."
        if name not in self._formulas:
            try:
                self._formulas[name] = self._picture(latex, is_apart, colour)
            except Exception:  # The libraries have no one error for faulty LaTeX.
                return as_code(latex)
        box = self._formulas[name].deviceIndependentSize().toSize()
        return f"<img src='{name}' width={box.width()} height={box.height()} align='middle'>"

    def _picture(self, latex: str, is_apart: bool, colour: str) -> QImage:
        style = "" if is_apart else r"\textstyle "
        font = self.look.font(TYPE_SIZE)
        type_size = 1.1 * font.pixelSize()
        outline = outline_of(style + latex, colour, smallest_share(self.look, type_size))
        view = outline.viewBoxF()
        widest, tallest = self.look.px(232), 8 * font.pixelSize()
        zoom = min(type_size / SET_AT, widest / view.width(), tallest / view.height())
        # Qt puts a picture's middle this far above the baseline, so it gets margins to suit.
        middle = QFontMetricsF(font).xHeight() / 4
        top, bottom = zoom * view.top() + middle, zoom * view.bottom() + middle
        half, pixels = math.ceil(max(-top, bottom)), math.ceil(self.devicePixelRatioF())
        size = math.ceil(zoom * view.width()) * pixels, 2 * half * pixels
        picture = QImage(*size, QImage.Format.Format_ARGB32_Premultiplied)
        picture.setDevicePixelRatio(pixels)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            outline.render(painter, QRectF(0, half + top, zoom * view.width(), bottom - top))
        return picture
