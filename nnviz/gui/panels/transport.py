"""Play, Step, Reset, the speed and the timeline."""

import math
import time
from collections.abc import Callable

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Slot
from PySide6.QtGui import QAction, QHelpEvent, QMouseEvent, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from nnviz.engine.model import Model
from nnviz.experiment.run import Run
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import brief, figure, ladder
from nnviz.gui.toolkit.painter import Canvas, Painter, painting, show_tip
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import Button, Slider, label, row
from nnviz.gui.views.names import parameter_name, shown_signs
from nnviz.insight.changes import changes

SPEEDS: tuple[float | str, ...] = (*(ladder(1, rung) for rung in range(16)), "max")
EPOCH_TIP = "An epoch is one round of learning from the training rows."
SPEED_TIP = f"Epochs a second; it changes what you see, never what is learned.\n{EPOCH_TIP}"
MOST_MARKS_TOLD = 4
LONG_EPOCH_SECONDS = 0.15


class JumpingSlider(Slider):
    """Jumps to where it is clicked, and leaves the keyboard's focus where it was."""

    def __init__(self, name: str, tip: str, moved: Callable[[int], object]) -> None:
        super().__init__(name, tip, moved)
        self.setObjectName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(True)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            self.setValue(self.value_at(event.position().x()))

    def value_at(self, x: float) -> int:
        share = (x - self.height() / 2) / (self.width() - self.height())
        return round(min(max(share, 0), 1) * self.maximum())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)


class Timeline(JumpingSlider):
    """From the start to the stopping point, with a mark at each change made in mid-run."""

    def __init__(self, session: Session) -> None:
        tip = "Drag to see the network exactly as it was at an earlier epoch."
        super().__init__("timeline", tip, self._seek)
        self.session = session
        self.setMouseTracking(True)
        self._epochs_a_step = 1  # More only when a run outgrows a slider's 32 bits.
        self.sliderReleased.connect(self._follow)
        session.changed.connect(self._follow)
        self._follow()

    @Slot(int)
    def _seek(self, value: int) -> None:
        self.session.seek(value * self._epochs_a_step)

    @Slot()
    def _follow(self) -> None:
        run = self.session.run
        if not self.isSliderDown():
            end = max(run.furthest, run.setup.training.epochs, 1)
            self._epochs_a_step = 1 + end // 2**30
            steps = math.ceil(end / self._epochs_a_step)
            self.show_value(self.session.wanted_epoch // self._epochs_a_step, steps)
            self.setPageStep(max(steps // 10, 1))
        self.update()

    def x_of(self, epoch: int) -> float:
        share = min(epoch / (self.maximum() * self._epochs_a_step), 1)
        return self.height() / 2 + (self.width() - self.height()) * share

    def marks_near(self, x: float) -> list[int]:
        """The epochs of the marks under the mouse, the nearest first."""
        distances = {e.epoch: abs(self.x_of(e.epoch) - x) for e in self.session.run.events}
        near = (epoch for epoch in distances if distances[epoch] <= self.session.look.px(5))
        return sorted(near, key=lambda epoch: distances[epoch])

    def describe(self, x: float) -> str:
        run, marks = self.session.run, self.marks_near(x)
        if marks:
            thresholds = self.session.look.thresholds
            told = [
                what_changed(run, epoch, thresholds) for epoch in sorted(marks[:MOST_MARKS_TOLD])
            ]
            if rest := len(marks) - len(told):
                told.append(f"and changes at {rest:,} more epochs")
            return "\n".join(told)
        epoch = self.value_at(x) * self._epochs_a_step
        if epoch > run.furthest:
            return f"Epoch {epoch:,}, not reached yet\n{self.toolTip()}"
        return f"Epoch {epoch:,}\n{self.toolTip()}"

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            show_tip(self, event.globalPos(), self.describe(event.x()))
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A pixel is many epochs, so a click on a mark goes to the mark's own."""
        if marks := self.marks_near(event.position().x()):
            self.setSliderDown(True)
            self.setValue(marks[0] // self._epochs_a_step)
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        x = event.position().x()
        if not self.isSliderDown() and (QToolTip.isVisible() or self.marks_near(x)):
            show_tip(self, event.globalPosition().toPoint(), self.describe(x))

    def paintEvent(self, event: QPaintEvent) -> None:
        run, look, theme = self.session.run, self.session.look, self.session.look.theme
        end, middle = self.maximum() * self._epochs_a_step, self.height() / 2

        def at(epoch: int) -> QPointF:
            return QPointF(self.x_of(epoch), middle)

        now = min(self.value() * self._epochs_a_step, run.furthest)
        with painting(self, look) as painter:
            for epoch, colour in (
                (end, theme.line),
                (run.furthest, theme.faint),
                (now, theme.accent),
            ):
                painter.line(at(0), at(epoch), colour, 4)
            painter.setPen(look.pen(theme.ink, 2))
            for x in {round(self.x_of(event.epoch)) for event in run.events}:
                painter.drawLine(QPointF(x, middle - look.px(6)), QPointF(x, middle + look.px(6)))
            painter.disc(at(now), look.px(8), theme.ink if self.hasFocus() else theme.accent)


def what_changed(run: Run, epoch: int, thresholds: bool) -> str:
    lines = [str(change) for change in changes(run.setup_at(epoch - 1), run.setup_at(epoch))]
    for event in run.events:
        if event.epoch == epoch and event.state:
            lines.append("It went on from the weights that it had")
        if event.epoch == epoch and len(event.places) == 1:
            model = Model.zeros(event.setup.net)  # The one on screen may have another shape.
            name = parameter_name(event.setup, model, event.places[0], thresholds)
            [value] = event.values * shown_signs(model, event.places, thresholds)
            lines.append(f"{name} set to {figure(value)}")
        elif event.epoch == epoch and len(event.places):
            lines.append(f"{len(event.places):,} weights and biases set")
    return "\n  ".join([f"At epoch {epoch:,}", *(lines or ["A change that was changed back"])])


class EpochProgress(Canvas):
    """A thin bar under the epoch's number, for epochs that are long enough to be watched."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(session.look)
        self.setParent(parent)
        self.session, self.share = session, 0.0
        self.setObjectName("epoch_progress")
        self._epoch, self._began, self._last_took = 0, 0.0, 0.0
        self._timer = QTimer(self, interval=16, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        session.changed.connect(self._follow)
        session.job_given.connect(self._follow)
        self.hide()

    @Slot()
    def _follow(self) -> None:
        now, epoch = time.perf_counter(), self.session.run.epoch
        if self.session.busy and not self._timer.isActive():
            self._began, self._last_took = now, 0.0
            self._timer.start()
        elif epoch != self._epoch:
            self._began, self._last_took = now, now - self._began
        self._epoch = epoch

    @Slot()
    def _tick(self) -> None:
        is_long = max(self._last_took, time.perf_counter() - self._began) > LONG_EPOCH_SECONDS
        self.share = self.session.epoch_progress
        self.setVisible(self.session.busy and is_long and (self.isVisible() or self.share > 0))
        self.update()
        if not self.session.busy:
            self._timer.stop()

    def paint(self, painter: Painter) -> None:
        painter.bar(QRectF(self.rect()), self.share, self.look.theme.accent, self.look.theme.line)


class Transport(QWidget):
    def __init__(self, session: Session, actions: dict[str, QAction]) -> None:
        super().__init__()
        self.session, look = session, session.look

        def button(name: str, icon: str, role: str = "") -> Button:
            action = actions[name]
            return Button(look, action.iconText(), action.toolTip(), action.trigger, icon, role)

        self.play = button("play", "play", "primary")
        self.step, self.reset = button("step", "skip-next"), button("reset", "restart")
        self.speed = JumpingSlider("speed", SPEED_TIP, lambda rung: session.set_speed(SPEEDS[rung]))
        self.speed.setPageStep(3)
        self.speed_label, self.epoch_label = label(role="quiet"), label(role="large")
        self.epoch_label.setObjectName("epoch_label")
        self.progress = EpochProgress(session, self.epoch_label)
        self.timeline = Timeline(session)
        buttons = row(self.play, self.step, self.reset)
        speed_title, timeline_title = label("Speed", "quiet"), label("Timeline", "quiet")
        for words, tip in (
            (speed_title, SPEED_TIP),
            (self.speed_label, SPEED_TIP),
            (self.epoch_label, EPOCH_TIP),
            (timeline_title, self.timeline.toolTip()),
        ):
            words.setToolTip(tip)
        speed = row(speed_title, self.speed, self.speed_label)
        timeline = row(timeline_title, self.timeline, grows=self.timeline)
        layout = row(buttons, speed, self.epoch_label, timeline, gap=2 * GAP, grows=timeline)
        self.setLayout(layout)
        session.switched.connect(self._show_settings)
        session.changed.connect(self._show_epoch)
        look.changed.connect(self._restyle)
        self._restyle()
        self._show_settings()
        self._show_epoch()

    @Slot()
    def _show_settings(self) -> None:
        playing, speed = self.session.playing, self.session.run.about.speed
        self.play.setText("Pause" if playing else "Play")
        self.play.show_icon("pause" if playing else "play")
        self.speed_label.setText("full" if speed == "max" else f"{brief(speed)}/s")
        full = len(SPEEDS) - 1
        rung = full if speed == "max" else min(round(3 * math.log10(speed)), full - 1)
        self.speed.show_value(rung, full)

    @Slot()
    def _show_epoch(self) -> None:
        self.epoch_label.setText(f"Epoch {self.session.run.epoch:,}")

    @Slot()
    def _restyle(self) -> None:
        # Fixed sizes, so that changing text never makes the window lay itself out again.
        px, is_presenting = self.session.look.px, self.session.look.is_presenting
        self.play.setFixedSize(px(96), px(34))
        for button in self.step, self.reset:
            button.show_text(not is_presenting)  # The large type leaves no room for their names.
            button.setFixedSize(px(44 if is_presenting else 96), px(34))
        self.speed.setFixedWidth(px(72 if is_presenting else 112))
        self.speed_label.setFixedSize(px(72), px(34))
        self.epoch_label.setFont(self.session.look.font())
        self.epoch_label.setFixedSize(px(168), px(34))
        self.progress.setGeometry(0, px(30), px(120), px(3))
        self.timeline.setFixedHeight(px(20))
