"""A page of the worksheet: the formula, and under it the same with the numbers put in."""

import time

from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Slot
from PySide6.QtGui import QFontMetrics, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from nnviz.gui.state.session import Selection
from nnviz.gui.toolkit.painter import painting
from nnviz.gui.toolkit.theme import GAP, Look
from nnviz.gui.views.names import neuron_name, parameter_name
from nnviz.gui.views.network.weight_editor import place_of
from nnviz.gui.views.worksheet.typeset import FormulaLayout, smallest_share
from nnviz.insight.worksheet.equations import Equations
from nnviz.insight.worksheet.notation import KEY, Equation
from nnviz.insight.worksheet.pages import Page, neuron_page, weight_page

READ_WHOLE = 24  # Parts.
SECONDS_AT_ONCE = 0.02  # A new page that takes longer to set is shown as far as it has got.


def close_up(maths: Equations, chosen: Selection) -> Page:
    """The page of one neuron, or of one weight."""
    run, k, j = maths.sheet.run, chosen.layer, chosen.neuron
    if chosen.source is None and not run.model.is_recurrent(k):
        name = neuron_name(run.setup, k + 1, j)
        return neuron_page(maths, name[0].upper() + name[1:], k, j)
    name = parameter_name(run.setup, run.model, place_of(run, chosen), maths.thresholds)
    if chosen.source is None:
        return neuron_page(maths, name, k, j)
    return weight_page(maths, name, k, j, chosen.source)


class PageView(QAbstractScrollArea):
    """Sets only the lines in sight. The formulas stay, and the working scrolls by whole parts."""

    def __init__(self, look: Look) -> None:
        super().__init__()
        self.look = look
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAccessibleName("Working")
        self.viewport().setToolTip(f"<p>{KEY}</p>")
        self.verticalScrollBar().valueChanged.connect(self._set)
        self.is_whole, self._reached = True, -1  # The part before which it last took a break.
        self._go_on = QTimer(self, singleShot=True, interval=1)
        self._go_on.timeout.connect(self._set)
        self.page: Page | None = None
        self.shown: list[Equation] = []
        self._flow, self._banner = FormulaLayout(0, 0, 0), QRectF()
        self._remarks: list[tuple[QPointF, str]] = []

    def show_page(self, page: Page) -> None:
        is_other = self.page is None or page.title != self.page.title
        if is_other or not (self.page and self.page.parts):
            self.is_whole, self._reached = False, -1
        self.page = page
        if is_other and self.verticalScrollBar().value():
            self.verticalScrollBar().setValue(0)
        else:
            self._set()

    def scroll_on(self) -> bool:
        """Show more of a page that is short enough to be read whole. False if there is no more."""
        bar = self.verticalScrollBar()
        if has_more := bool(
            self.page and self.page.parts <= READ_WHOLE and bar.value() < bar.maximum()
        ):
            bar.setValue(bar.value() + bar.pageStep())
        return has_more

    @Slot()
    def _set(self) -> None:
        if self.page is None:
            return
        theme, bar, page = self.look.theme, self.verticalScrollBar(), self.page
        due = time.perf_counter() + SECONDS_AT_ONCE
        self.viewport().update()
        width = self.width() - self.look.px(12)  # Whether or not the scroll bar shows.
        size = min(max(min(width / 30, self.height() / 18), self.look.px(18)), 34)
        flow = self._flow = FormulaLayout(
            1.5 * GAP, GAP, width - GAP, smallest_share(self.look, size)
        )
        if page.formulas:
            flow.add("\n".join(page.formulas), size, (theme.ink, theme.ink), gap=2 * size)
        self._banner = QRectF(0, 0, width, flow.bottom + GAP / 2 if page.formulas else 0)
        flow.bottom = self._banner.bottom()
        self.shown, self._remarks, first = [], [], min(bar.value(), page.parts)
        whole = first  # The parts before this one are wholly in sight, or above it.
        for part in range(first, page.parts):
            if not self.is_whole and part > self._reached and time.perf_counter() > due:
                self._reached = part
                self._go_on.start()  # What has been set is cached, so starting again is quick.
                return
            for equation in page.part(part):
                flow.bottom += size / 3
                is_list = "\n" in equation.left.numbers  # Then its last piece is no result.
                flow.add(equation.worked, size, (theme.ink, theme.ink if is_list else theme.accent))
                self._remark(equation.remark, size)
                self.shown.append(equation)
            if flow.bottom > self.height() + size / 4:
                break
            whole = part + 1
        self.is_whole = True
        bar.setPageStep(max(whole - first, 1))
        bar.setMaximum(
            first if whole == page.parts else max(page.parts - bar.pageStep(), first + 1)
        )

    def _remark(self, text: str, size: float) -> None:
        flow, metrics = self._flow, QFontMetrics(self.look.font())
        text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, int(flow.right - 3 * size))
        at = flow.end + QPointF(size, 0)
        if text and at.x() + metrics.horizontalAdvance(text) > flow.right:
            at = QPointF(flow.left + 1.5 * size, flow.bottom + metrics.ascent())
            flow.bottom += metrics.height()
        self._remarks.append((at, text))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.is_whole:  # Or else it is about to be set again.
            self.is_whole, self._reached = False, -1
            self._set()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self.look.theme
        with painting(self.viewport(), self.look) as painter:
            painter.fillRect(self.rect(), theme.card)
            painter.rounded(self._banner, GAP, theme.wash)
            self._flow.paint(painter)
            painter.setPen(theme.muted)
            painter.setFont(self.look.font())
            for at, text in self._remarks:
                painter.drawText(at, text)
