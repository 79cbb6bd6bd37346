"""The Worksheet tab: one update on one row, a step at a time."""

from PySide6.QtCore import Qt, QTimer, Slot
from PySide6.QtGui import QHideEvent, QKeySequence, QResizeEvent, QShortcut, QShowEvent
from PySide6.QtWidgets import QWidget

from nnviz.experiment.run import Run
from nnviz.experiment.undo import Work
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.fields import Choice
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import Button, Slider, column, label, row
from nnviz.gui.views.base import View
from nnviz.gui.views.controls import Counter
from nnviz.gui.views.legend import Key, Legend, scale_keys
from nnviz.gui.views.options import open_work
from nnviz.gui.views.perceptron import PerceptronPlot
from nnviz.gui.views.scales import typical_limit
from nnviz.gui.views.transformer.token_view import ATTENTION
from nnviz.gui.views.worksheet.page import PageView, close_up
from nnviz.gui.views.worksheet.patch_diagram import PatchDiagram
from nnviz.gui.views.worksheet.step_diagram import StepDiagram
from nnviz.gui.views.worksheet.tangent import Tangent
from nnviz.insight.attention import heads_of
from nnviz.insight.basics import is_perceptron, next_row
from nnviz.insight.worksheet.attention import PAGES, WorkedHead
from nnviz.insight.worksheet.equations import Equations
from nnviz.insight.worksheet.kinds import why_not_worked
from nnviz.insight.worksheet.notation import DIGITS
from nnviz.insight.worksheet.pages import Page, step_page
from nnviz.insight.worksheet.update import StepKind, Worksheet, WorksheetStep, steps_of

FEWEST_DIGITS, MOST_DIGITS = 2, 12
NARROWEST_WITH_DIAGRAM = 480  # In less, as beside another presented view, the page needs it all.
READABLE_SPEED = 2  # Epochs a second. Any faster, and the numbers wait for a pause.
STEP_MILLISECONDS = 2500


def _row_in_turn(run: Run) -> int | None:
    """The row that a perceptron learns next, if it learns one at each step."""
    return next_row(run) if is_perceptron(run.setup) else None


def _row_subject(work: Work) -> object:
    return work.origin, _row_in_turn(work.run)


class WorksheetView(View):
    id = "worksheet"
    title = "Worksheet"
    tip = "Work through one update on one row, step by step, with the real numbers."
    is_wide = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.chosen_step = self.option("step", 0, about=open_work)
        self.chosen_row = self.option("row", -1, _row_subject)  # Below 0: see `row`.
        self.chosen_digits = self.option("digits", DIGITS)
        self.chosen_head = self.option("head", 0, owner=ATTENTION)
        self.sheet, self._shown_step = Worksheet(session.run, 0), self.position
        self._drawn: object = None
        self._is_roomy = self._has_diagram = True
        self._add_tools()
        self._add_parts()

    def _add_parts(self) -> None:
        session, look = self.session, self.look
        self.diagram, self.tangent = StepDiagram(session), Tangent(session)
        self.page, self.legend = PageView(look), Legend(look)
        self.heading, self.text = label(role="large", wraps=True), label(role="quiet", wraps=True)
        tip = "Go back to the step's own working. (Esc)"
        self.back = Button(look, "", tip, lambda: session.select(None), "close", "flat")
        self.patches = PatchDiagram(session)
        self.tangent.hide()
        left = column(self.diagram, self.patches, self.tangent, gap=0)
        heading = row(self.heading, self.back, self.row_field)
        heading.setStretch(0, 1)
        right = column(heading, self.text, self.page, gap=GAP // 2, grows=self.page)
        self.perceptron = PerceptronPlot(
            session, lambda run: (self.row, self.sheet_for(run).updated)
        )
        self.perceptron.numbers.hide()  # The page has them.
        self.halves = halves = row(left, right, self.perceptron, gap=2 * GAP)
        for layout, stretches in (left, (7, 7, 3)), (halves, (46, 54, 50)):
            for index, stretch in enumerate(stretches):
                layout.setStretch(index, stretch)
        tip = "How many significant digits are written. All are used."
        self.digits_field = Choice(map(str, range(FEWEST_DIGITS, MOST_DIGITS + 1)), "Digits", tip)
        self.digits_field.entered.connect(lambda entry: self.chosen_digits.set(int(entry())))
        self.digits_label = label("Digits", "quiet")
        foot = row(self.legend, self.digits_label, self.digits_field, grows=self.legend)
        self.setLayout(column(halves, foot, gap=GAP // 2))
        self.setFocusProxy(self.diagram)

    def _add_tools(self) -> None:
        look = self.look
        self.timer = QTimer(self, interval=STEP_MILLISECONDS)
        self.timer.timeout.connect(self._tick)
        self.session.opened.connect(self._animate)
        for keys, act in ("Right", self.next_step), ("Left", self.previous_step):
            QShortcut(QKeySequence(keys), self, act, Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.track = Slider("Step", "How far the update has been worked out.", self.chosen_step.set)
        self.track.setPageStep(1)
        self.track.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.count = label(role="quiet")
        self.previous, self.animate, self.next = (
            Button(look, "", tip, act, icon, "flat")
            for tip, act, icon in (
                ("Go back a step. (Left)", self.previous_step, "chevron-left"),
                ("Go through the steps slowly, or stop.", self.toggle_animation, "play"),
                ("Work out the next step. (Right)", self.next_step, "chevron-right"),
            )
        )
        tip = "The row of the data that the update learns from."
        self.row_field = Counter(self, self.chosen_row, "Row", tip, first=1)
        self.row_field.field.entered.connect(lambda: self.setFocus())
        tip = "Give the network these new weights. The epoch and the optimiser's memory stay."
        self.apply = Button(look, "Apply", tip, self._apply, "check", "flat")
        steps = row(self.previous, self.animate, self.next, gap=0)
        self.tools.setLayout(row(steps, self.track, self.count, self.apply, gap=GAP // 2))

    @property
    def row(self) -> int:
        """An edit keeps the row, while it exists. A perceptron's moves on with its training."""
        row = self.chosen_row.value
        run = self.session.run
        return row if 0 <= row < len(run.setup.data.x) else _row_in_turn(run) or 0

    @property
    def digits(self) -> int:
        return min(max(self.chosen_digits.value, FEWEST_DIGITS), MOST_DIGITS)

    def show_options(self) -> None:
        if self.position != self._shown_step:
            self._shown_step = self.position
            self.diagram.flow.stop()
            self.diagram.flow.start()
        self.perceptron.refresh()
        self.refresh()

    def _apply(self) -> None:
        if self.session.edit("Apply Update", lambda run: self.sheet_for(run).applied()):
            self.go_to(0)

    def sheet_for(self, run: Run) -> Worksheet:
        if self.sheet.run is not run or self.sheet.row != self.row:
            self.sheet = Worksheet(run, self.row)
        return self.sheet

    # Moving through the steps: by the buttons, the slider, the arrow keys or a timer

    @property
    def steps(self) -> list[WorksheetStep]:
        return steps_of(self.session.run.setup)

    @property
    def step_count(self) -> int:
        """With attention, one head is worked forward in place of the update."""
        return len(PAGES if heads_of(self.session.run.setup) else self.steps)

    @property
    def position(self) -> int:
        return self.chosen_step.index(self.step_count)

    def next_step(self) -> bool:
        """False if this was the last step already."""
        return self.go_to(self.position + 1)

    def previous_step(self) -> bool:
        return self.go_to(self.position - 1)

    def go_to(self, position: int) -> bool:
        self._animate(False)
        self.chosen_step.set(min(max(position, 0), self.step_count - 1))
        return self.position == position

    def toggle_animation(self) -> None:
        starts = not self.timer.isActive()
        if starts:
            self.go_to((self.position + 1) % self.step_count)
        self._animate(starts)

    def _animate(self, on: bool = False) -> None:
        self.timer.stop()
        if on:
            self.timer.start()
        self.animate.show_icon("pause" if on else "play")

    @Slot()
    def _tick(self) -> None:
        self.next_step()
        self._animate(self.position < self.step_count - 1)

    # Drawing

    @property
    def _has_room(self) -> bool:
        return self.width() >= self.look.px(NARROWEST_WITH_DIAGRAM)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._has_room != self._is_roomy:
            self.rearrange()

    def arrange(self, run: Run) -> None:
        self._drawn = None
        self._is_roomy = is_roomy = self._has_room
        self._has_diagram = has_diagram = is_roomy and self.diagram.suits(run.setup)
        policy = Qt.FocusPolicy
        self.page.setFocusPolicy(policy.NoFocus if has_diagram else policy.StrongFocus)
        self.perceptron.setVisible(is_roomy and is_perceptron(run.setup))
        for extra in self.track, self.digits_label, self.digits_field:
            extra.setVisible(is_roomy)
        self.apply.show_text(is_roomy)
        share = 32 if is_perceptron(run.setup) else 43
        self.halves.setStretch(0, share if has_diagram else 0)
        self.row_field.pick(most=len(run.setup.data.x) - 1, width=80)
        self.digits_field.setFixedWidth(self.look.px(60))
        self.count.setMinimumWidth(self.look.px(56))

    def draw(self, run: Run) -> None:
        speed, chosen = run.about.speed, self.session.selection
        is_too_fast = self.session.playing and (speed == "max" or speed > READABLE_SPEED)
        reason = why_not_worked(run.setup)
        self.apply.setEnabled(not reason)
        is_blank = is_too_fast or bool(reason)
        sheet, head = None if is_too_fast else self.sheet_for(run), self.chosen_head.value
        wanted = sheet, self.position, chosen, self.digits, head
        if wanted == self._drawn:
            return
        self._drawn, step = wanted, self.steps[self.position]
        maths = Equations(self.sheet_for(run), self.position, self.look.thresholds, self.digits)
        self.diagram.maths, self.diagram.step = None if is_blank else maths, step
        self.diagram.update()
        has_patches = not is_blank and self.patches.show_step(maths, step, chosen)
        diagram = self.patches if has_patches else self.diagram
        self._bring_forward(diagram if self._has_diagram else self.page)
        if heads := heads_of(run.setup):
            k, number = heads[self.chosen_head.index(len(heads))]
            page, reason = WorkedHead(maths.sheet, k, number, self.digits).page(self.position), ""
        elif reason:
            page = Page("Not worked by hand", reason, [], 0, lambda _: [])
        else:
            page = step_page(maths, step) if chosen is None else close_up(maths, chosen)
        if is_too_fast and not reason:
            page = page._replace(text="Pause the training to see the numbers.", parts=0)
        self.heading.setText(page.title)
        self.text.setText(page.text)
        self.text.setVisible(bool(page.text))
        self.page.show_page(page)
        self.back.setVisible(chosen is not None)
        has_curve = chosen is not None and chosen.source is None and not is_blank
        has_curve = has_curve and self._has_diagram
        if chosen and has_curve:
            self.tangent.show_neuron(maths, chosen.layer, chosen.neuron)
        self.tangent.setVisible(has_curve)
        self.row_field.field.show_value(self.row + 1)
        self.digits_field.show_value(str(self.digits))
        self.track.show_value(self.position, self.step_count - 1)
        self.count.setText(f"{self.position + 1} of {self.step_count}")
        self.legend.show_keys(*([] if is_blank else self._keys(maths)))

    def _bring_forward(self, shown: QWidget) -> None:
        """The arrow keys work while this part has the focus. Any other diagram is hidden."""
        had_focus = self.hasFocus()
        shown.show()
        self.setFocusProxy(shown)
        if had_focus:
            shown.setFocus()
        for diagram in {self.diagram, self.patches} - {shown}:
            diagram.hide()

    def _keys(self, maths: Equations) -> list[Key]:
        sheet = maths.sheet
        before = figure(sheet.error, 4) if maths.knows(StepKind.ERROR, sheet.last) else "?"
        after = figure(sheet.new_error, 4) if maths.knows(StepKind.NEW_ERROR, sheet.last) else "?"
        scale = scale_keys("weight", typical_limit(sheet.model.parameters))
        if limit := self.diagram.gradient_limit(sheet.run):
            scale = scale_keys("gradient", limit, self.look.theme.for_gradients)
        if not self.patches.isHidden():
            scale = [Key("negative"), Key("positive", mark="scale")]
        return [
            *(scale if self._has_diagram else []),
            Key(f"error {before}, afterwards {after}"),
            Key(" ".join(sheet.caveats())),
        ]

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._animate(False)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.session.select(None)  # What was chosen in another view would hide the steps.
        super().showEvent(event)
        if not event.spontaneous():
            self.setFocus()
