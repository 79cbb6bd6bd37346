"""A slider under a plot, with a button that moves it slowly from its start."""

from collections.abc import Callable

from PySide6.QtCore import QVariantAnimation, Signal, Slot
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from nnviz.gui.toolkit.theme import Look
from nnviz.gui.toolkit.widgets import Button, Slider, row

LONGEST = 12_000  # Milliseconds.


class Sweep(QWidget):
    """Its position runs from 0 to a whole number, in steps of 1 / `fineness`."""

    moved = Signal(float)

    def __init__(
        self,
        look: Look,
        name: str,
        tip: str,
        fineness: int,
        unit_time: int,
        goal: Callable[[], int],
    ) -> None:
        """The button goes as far as `goal()`, and takes `unit_time` milliseconds for each unit."""
        super().__init__()
        self.fineness, self.unit_time, self.goal = fineness, unit_time, goal
        self.slider = Slider(name, tip, self._on_slide)
        self.slider.setSingleStep(max(fineness // 10, 1))
        self.slider.setPageStep(fineness)
        self.button = Button(look, "", "Move the slider slowly from its start, or stop.",
                             self.toggle, "play", "flat")  # fmt: skip
        self.motion = QVariantAnimation(self)
        self.motion.valueChanged.connect(self._on_motion)
        self.motion.stateChanged.connect(self._show_button)
        self.parts = row(self.button, self.slider)
        self.setLayout(self.parts)

    @property
    def is_moving(self) -> bool:
        return self.motion.state() == QVariantAnimation.State.Running

    def show_position(self, position: float, end: int) -> None:
        self.slider.show_value(round(position * self.fineness), end * self.fineness)

    def toggle(self) -> None:
        if self.is_moving:
            self.motion.stop()
            return
        self.motion.setStartValue(0)
        self.motion.setEndValue(self.goal() * self.fineness)
        self.motion.setDuration(min(self.goal() * self.unit_time, LONGEST))
        self.moved.emit(0.0)
        self.motion.start()

    @Slot(int)
    def _on_slide(self, value: int) -> None:
        """A drag settles on a whole number when it comes near one."""
        self.motion.stop()
        position = value / self.fineness
        is_near = self.slider.isSliderDown() and abs(position - round(position)) < 0.08
        self.moved.emit(round(position) if is_near else position)

    def _on_motion(self, value: int) -> None:
        if self.is_moving:
            self.moved.emit(value / self.fineness)

    def _show_button(self) -> None:
        self.button.show_icon("pause" if self.is_moving else "play")

    def hideEvent(self, event: QHideEvent) -> None:
        self.motion.stop()
