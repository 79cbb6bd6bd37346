"""The controls that the views of diffusion share."""

import math
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QVariantAnimation, Slot
from PySide6.QtWidgets import QSizePolicy, QSlider, QWidget

from nnviz.experiment.run import Run
from nnviz.gui.toolkit.fields import Choice, Entry, Number, Switch
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import Button, label, row
from nnviz.gui.views.base import View
from nnviz.gui.views.options import open_work
from nnviz.insight.sampling import MOST_STEPS, Order, journey, shown_count, task_of, usual_steps

NOTCHES, PLAY_MILLISECONDS = 200, 3500


class TimeSlider(QWidget):
    """Runs from noise, at the time 0, to data, at the time 1."""

    def __init__(self, view: View, usual: float) -> None:
        super().__init__()
        self.option = view.option("time", usual, open_work)
        self.slider, self.clock = QSlider(Qt.Orientation.Horizontal), label(role="quiet")
        self.slider.setMaximum(NOTCHES)
        self.slider.setPageStep(NOTCHES // 10)
        self.slider.setAccessibleName("Time")
        self.slider.valueChanged.connect(self._on_slide)
        self.motion = QVariantAnimation(self, duration=PLAY_MILLISECONDS)
        self.motion.setStartValue(0)
        self.motion.setEndValue(NOTCHES)
        self.motion.valueChanged.connect(self.slider.setValue)
        self.slider.actionTriggered.connect(self.motion.stop)
        view.hidden.connect(self.motion.stop)
        tip = "Go from noise to data."
        self.play = Button(view.look, "", tip, self.motion.start, "motion-play-outline", "flat")
        parts = self.play, label("noise"), self.slider, label("data"), self.clock
        self.setLayout(row(*parts, margin=GAP // 4))

    @property
    def t(self) -> float:
        return min(max(self.option.value, 0.0), 1.0)

    @Slot(int)
    def _on_slide(self, notch: int) -> None:
        if notch != round(self.t * NOTCHES):
            self.option.set(notch / NOTCHES)

    def show_time(self) -> None:
        self.slider.setValue(round(self.t * NOTCHES))
        self.clock.setText(f"t = {self.t:.2f}")


class Sampler(QWidget):
    """What a view asks the network for. The same noise is kept, however the run moves."""

    def __init__(self, view: View) -> None:
        super().__init__()
        self.view, self.journeys = view, view.follower(journey)
        self.label = view.option("label", "", open_work)
        self.steps = view.option("steps", 0, open_work)
        self.seed = view.option("seed", 0)
        self.nearest = view.option("nearest", False, open_work)
        self.classes, self.switch = Choice(), Switch("Nearest")
        self.fields = Number(whole=True, least=1), Number(whole=True)
        for number in self.fields:
            number.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        for field, name, tip, option in (
            (self.classes, "Class", "The class to ask for.", self.label),
            (self.fields[0], "Steps", "How many steps lead from noise to a sample.", self.steps),
            (self.fields[1], "Seed", "Another seed starts from other noise.", self.seed),
            (self.switch, "Nearest", "Show each sample's nearest training row.", self.nearest),
        ):
            field.setAccessibleName(name)
            field.setToolTip(tip)
            field.entered.connect(partial(self._enter, option.set))
        steps, seed = (
            row(label(f.accessibleName(), "quiet"), f, gap=GAP // 2) for f in self.fields
        )
        self.setLayout(row(self.classes, steps, seed, self.switch))

    def _enter(self, choose: Callable[..., None], entry: Entry) -> None:
        with self.view.session.reporting():
            choose(entry())
        self.view.rearrange()  # The field goes back to what is true.

    def arrange(self, run: Run) -> None:
        task, px = task_of(run), self.view.look.px
        names = [*map(str, task.classes)]
        asked = self.label.value if self.label.value in names else None
        steps = min(self.steps.value, MOST_STEPS) if self.steps.value > 0 else usual_steps(task)
        self.order = Order(shown_count(task), asked, max(self.seed.value, 0), steps)
        if names != [self.classes.itemData(k) for k in range(1, self.classes.count())]:
            self.classes.clear()
            self.classes.addItem("Every class", "")
            for name in names:
                self.classes.addItem(f"Ask for {name}", name)
        self.classes.setVisible(bool(names))
        self.classes.setFixedWidth(px(116))
        self.classes.show_value(asked or "")
        self.switch.show_value(self.nearest.value)
        for field, value in zip(self.fields, (steps, self.order.seed), strict=True):
            field.setFixedWidth(px(56))
            field.show_value(value)


def novelty_words(novelty: float) -> str:
    return "" if math.isnan(novelty) else f" ({novelty:.2f} × as far as from a test row)"
