"""The lesson's panel: a step's words, and the buttons that move through the steps."""

from PySide6.QtCore import Qt, Slot

from nnviz.gui.files.dialogs import file_to_open
from nnviz.gui.teaching.lesson_page import LessonPage
from nnviz.gui.teaching.teacher import Teacher
from nnviz.gui.toolkit.theme import GAP, as_text
from nnviz.gui.toolkit.widgets import STRETCH, Button, Card, column, label, row
from nnviz.insight.lesson import SUFFIX, LessonStep
from nnviz.insight.lesson.course import lesson_after
from nnviz.insight.lesson.step import LETTERS

ASIDE = "Other work is open. Resume goes back to the start of this step."
UNEXPECTED = "This run went another way than the lesson expects. What is different about it?"


class LessonPanel(Card):
    def __init__(self, teacher: Teacher) -> None:
        super().__init__()
        self.teacher = teacher
        self.look = look = teacher.session.look
        self.title, self.count = label(role="large", wraps=True), label(role="quiet")
        self.words = LessonPage(look)
        self.words.chosen.connect(teacher.choose)
        close = Button(look, "", "End the lesson.", teacher.end, "close", "flat")
        self.back = Button(look, "Back", "Go back a step. (Page Up)", teacher.back)
        self.next = Button(look, "Next", "Go on. (Page Down)", teacher.next, role="primary")
        # Not on Page Down, since one press too many would take the last answer off the screen.
        self.onward = Button(look, "Next lesson", "", self._go_onward, role="primary")
        top = row(self.title, close)
        top.setAlignment(close, Qt.AlignmentFlag.AlignTop)
        bottom = row(self.count, STRETCH, self.back, self.next, self.onward)
        self.setLayout(column(top, self.words, bottom, margin=GAP * 3 // 2))
        self.hide()
        teacher.changed.connect(self._show)
        look.changed.connect(self._show)
        self.words.resized.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def choose_file(self) -> None:
        if path := file_to_open(self, "Open Lesson", f"Lessons (*{SUFFIX})"):
            self.teacher.begin(str(path))

    @Slot()
    def _show(self) -> None:
        teacher = self.teacher
        lesson, step = teacher.lesson, teacher.step
        self.setVisible(lesson is not None)
        self.setFixedWidth(self.look.px(272))
        if not (lesson and step):
            return
        self.title.setText(lesson.title)
        self.count.setText(f"{teacher.number} of {len(lesson.steps)}")
        self.next.setText(self._next_text(step))
        self.next.setEnabled(
            teacher.is_aside or teacher.is_waiting or teacher.number < len(lesson.steps)
        )
        following = None if self.next.isEnabled() else lesson_after(lesson.title)
        self.next.setVisible(following is None)
        self.onward.setVisible(following is not None)
        self.onward.setToolTip(as_text(following[1]) if following else "")
        self.back.setEnabled(teacher.can_go_back)
        self.words.show_page(*([[ASIDE]] if teacher.is_aside else self._versions(step)))

    def _go_onward(self) -> None:
        if self.teacher.lesson and (following := lesson_after(self.teacher.lesson.title)):
            self.teacher.begin(following[0])

    def _next_text(self, step: LessonStep) -> str:
        if self.teacher.is_aside:
            return "Resume"
        if self.teacher.is_waiting and (step.run or step.what_if):
            return "Hurry" if self.teacher.session.playing else "Run"
        return "Next"

    def _versions(self, step: LessonStep) -> list[list[str]]:
        """Where room is short, the question gives way to its answer, or else the text does."""
        teacher, theme, html = self.teacher, self.look.theme, self.words.html
        outcome = ""
        if not teacher.is_waiting:
            outcome = step.then if teacher.is_borne_out else UNEXPECTED
        has_answer = bool(outcome and step.ask)
        question = html(step.ask, teacher.before, theme.muted if has_answer else theme.accent)
        question = question and f"<div style='font-weight: 600'>{question}</div>"
        text = html(step.text, teacher.before, theme.muted if has_answer else theme.ink)
        rest = self._choices(step), html(outcome, teacher.after, theme.ink)
        shorter = [[text, *rest], [question, *rest]] if has_answer else []
        return [[text, question, *rest], *shorter]

    def _choices(self, step: LessonStep) -> str:
        """Once the run has borne the answer out, only it and the class's vote are left."""
        teacher, theme = self.teacher, self.look.theme
        answer = step.answer if teacher.is_borne_out else None
        lines = []
        for letter, choice in zip(LETTERS, step.choices, strict=False):
            if letter == answer:
                sign, colour = f"✓ {letter}", theme.accent
            elif answer and letter == teacher.vote:
                sign, colour = f"✗ {letter}", theme.muted
            elif answer:
                continue
            else:
                sign, colour = letter, theme.ink
            ground = theme.wash if letter == (answer or teacher.vote) else "transparent"
            words = self.words.html(choice, teacher.before, colour, link=letter)
            lines.append(
                f"<tr style='background: {ground}'>"
                f"<td style='color: {theme.accent}; white-space: pre'><b>{sign}</b></td>"
                f"<td width='100%'>{words}</td></tr>"
            )
        table = f"<table cellspacing=0 cellpadding=2 style='margin-bottom: {GAP}px'>"
        return f"{table}{''.join(lines)}</table>" if lines else ""
