"""Moving through a worksheet's steps: by its buttons, its slider, the arrow keys or a timer."""

from PySide6.QtCore import Qt, QTimer, Slot
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut

from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.widgets import Button, Slider, label
from nnviz.gui.views.base import View
from nnviz.gui.views.options import open_work
from nnviz.insight.attention import heads_of
from nnviz.insight.worksheet.attention import PAGES
from nnviz.insight.worksheet.update import WorksheetStep, steps_of

STEP_MILLISECONDS = 2500


class SteppedView(View):
    """Its controls are for the subclass to place."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        look = self.look
        self.chosen_step = self.option("step", 0, about=open_work)
        self.timer = QTimer(self, interval=STEP_MILLISECONDS)
        self.timer.timeout.connect(self._tick)
        session.opened.connect(self._animate)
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

    def show_position(self) -> None:
        self.track.show_value(self.position, self.step_count - 1)
        self.count.setText(f"{self.position + 1} of {self.step_count}")

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._animate(False)
