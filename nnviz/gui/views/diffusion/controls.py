"""The controls that the views of diffusion share."""

import numpy as np
from PySide6.QtWidgets import QWidget

from nnviz.experiment.run import Run
from nnviz.gui.toolkit.fields import Switch
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import label, row
from nnviz.gui.views.base import View
from nnviz.gui.views.controls import Counter, Picker
from nnviz.gui.views.options import open_work
from nnviz.gui.views.sweep import Sweep
from nnviz.insight.sampling import MOST_STEPS, Order, journey, shown_count, task_of, usual_steps

NOTCHES, PLAY_MILLISECONDS = 200, 3500


class TimeSlider(Sweep):
    """Runs from noise, at the time 0, to data, at the time 1."""

    def __init__(self, view: View, usual: float) -> None:
        tip = "The time, from noise to data."
        super().__init__(view.look, "Time", tip, NOTCHES, PLAY_MILLISECONDS, lambda: 1)
        self.option, self.clock = view.option("time", usual, open_work), label(role="quiet")
        self.moved.connect(self.option.set)
        self.parts.insertWidget(1, label("noise"))
        self.parts.addLayout(row(label("data"), self.clock, margin=GAP // 4))

    @property
    def t(self) -> float:
        return min(max(self.option.value, 0.0), 1.0)

    def show_time(self) -> None:
        self.show_position(self.t, 1)
        self.clock.setText(f"t = {self.t:.2f}")


class Sampler(QWidget):
    """What a view asks the network for. The same noise is kept, however the run moves."""

    def __init__(self, view: View) -> None:
        super().__init__()
        self.journeys = view.follower(journey)
        self.nearest = view.option("nearest", False, open_work)
        tip = "The class to ask for."
        self.classes = Picker(view.option("label", "", open_work), "Class", tip, width=116)
        self.switch = Switch("Nearest")
        self.switch.setToolTip("Show each sample's nearest training row.")
        self.switch.clicked.connect(self.nearest.set)
        tip = "So many lead from noise to a sample."
        self.steps = Counter(view, view.option("steps", 0, open_work), "Steps", tip)
        tip = "Another seed starts from other noise."
        self.seed = Counter(view, view.option("seed", 0), "Seed", tip)
        self.setLayout(row(self.classes, self.steps, self.seed, self.switch))

    def arrange(self, run: Run) -> None:
        task = task_of(run)
        wishes = {str(name): f"Ask for {name}" for name in task.classes}
        asked = self.classes.pick({"": "Every class"} | wishes, usual="") or None
        steps = self.steps.pick(usual_steps(task), least=1, most=MOST_STEPS)
        self.order = Order(shown_count(task), asked, self.seed.pick(), steps)
        self.switch.show_value(self.nearest.value)


def novelty_words(novelty: float) -> str:
    return "" if np.isnan(novelty) else f" ({novelty:.2f} × as far as a test row's)"
