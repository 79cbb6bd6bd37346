"""The lesson's panel, and its pointing at what to look at."""

import html

from PySide6.QtCore import Qt, Slot
from PySide6.QtWidgets import QTextBrowser, QWidget

from nnviz.gui.editors.sidebar import Sidebar
from nnviz.gui.files.dialogs import file_to_open
from nnviz.gui.panels.stage import Stage
from nnviz.gui.teaching.teacher import Teacher
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import STRETCH, Button, Card, column, label, mark, row
from nnviz.insight.lesson import SUFFIX

ASIDE = "Other work is open. Resume goes back to the start of this step."


class LessonPanel(Card):
    def __init__(self, teacher: Teacher, stage: Stage, sidebar: Sidebar) -> None:
        super().__init__()
        self.teacher, self.stage, self.sidebar = teacher, stage, sidebar
        self.look = look = teacher.session.look
        self.title, self.count = label(role="large"), label(role="quiet")
        self.title.setWordWrap(True)
        self.words = QTextBrowser(openLinks=False)
        self.words.setProperty("role", "page")
        self.words.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.words.document().setDocumentMargin(0)
        close = Button(look, "", "End the lesson.", teacher.end, "close", "flat")
        self.back = Button(look, "Back", "Go back a step. (Page Up)", teacher.back)
        self.next = Button(look, "Next", "Go on. (Page Down)", teacher.next, role="primary")
        top = row(self.title, close)
        top.setAlignment(close, Qt.AlignmentFlag.AlignTop)
        bottom = row(self.count, STRETCH, self.back, self.next)
        self.setLayout(column(top, self.words, bottom, margin=GAP * 3 // 2))
        self.hide()
        self._pointed: list[QWidget] = []
        self._shown = ""
        teacher.changed.connect(self._show)
        teacher.entered.connect(self._point)
        look.changed.connect(self._show)

    def choose_file(self) -> None:
        if path := file_to_open(self, "Open Lesson", f"Lessons (*{SUFFIX})"):
            self.teacher.begin(str(path))

    @Slot()
    def _show(self) -> None:
        teacher, theme = self.teacher, self.look.theme
        lesson, step = teacher.lesson, teacher.step
        self.setVisible(lesson is not None)
        self.setFixedWidth(self.look.px(272))
        if not (lesson and step):
            return
        self.title.setText(lesson.title)
        self.count.setText(f"{teacher.number} of {len(lesson.steps)}")
        doing = "Hurry" if teacher.session.playing else "Run"
        doing = doing if teacher.is_waiting and not step.worksheet else "Next"
        self.next.setText("Resume" if teacher.is_aside else doing)
        self.next.setEnabled(
            teacher.is_aside or teacher.is_waiting or teacher.number < len(lesson.steps)
        )
        self.back.setEnabled(teacher.can_go_back)
        # The answer takes the place of what led up to it, so that a step fits without scrolling.
        has_answer = bool(teacher.outcome and teacher.question)
        parts = (
            ("" if has_answer else teacher.text, ""),
            (
                teacher.question,
                f"color: {theme.muted if has_answer else theme.accent}; font-weight: 600",
            ),
            (teacher.outcome, ""),
        )
        size = self.look.px(18 if self.sidebar.isHidden() else 14)  # Presenting leaves more room.
        page = "".join(
            f"<p style='margin: 0 0 {GAP}px; font-size: {size}px; {style}'>"
            f"{html.escape(paragraph)}</p>"
            for text, style in ([(ASIDE, "")] if teacher.is_aside else parts)
            for paragraph in filter(None, text.split("\n\n"))
        )
        if page != self._shown:
            self._shown = page
            self.words.setHtml(page)

    @Slot()
    def _point(self) -> None:
        for widget in self._pointed:
            mark(widget, "pointed", False)
        step = None if self.teacher.is_aside else self.teacher.step
        if step and step.open:  # A fresh start, whatever views the last lesson left.
            self.stage.reveal("network")
            self.stage.reveal("error")
        ids = {view.title: view.id for view in self.stage.views}  # A lesson may give either.
        found = {
            name: self.stage.reveal(ids.get(name, name)) or self.sidebar.reveal(name)
            for name in (step.look if step else ())
        }
        self._pointed = [widget for widget in found.values() if widget]
        for widget in self._pointed:
            mark(widget, "pointed", True)
        if lost := [name for name, widget in found.items() if widget is None]:
            self.teacher.session.problem.emit(
                f"The lesson looks at {lost[0]!r:.40}, which is not here."
            )
