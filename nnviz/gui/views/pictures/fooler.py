"""The pad's control that changes its picture until the network is fooled."""

from PySide6.QtWidgets import QSizePolicy

from nnviz.experiment.run import Run
from nnviz.gui.views.base import View
from nnviz.gui.views.controls import Picker
from nnviz.gui.views.options import open_work
from nnviz.gui.views.pictures.close_up import shown_picture
from nnviz.insight.pictures.fooling import WAYS, Fooled, can_fool, fooled


class Fooler(Picker):
    def __init__(self, view: View) -> None:
        tip = "Change the picture more and more, until the network's answer changes."
        super().__init__(view.option("fool", "", about=open_work), "Fool it", tip)
        self.session, self.search = view.session, view.follower(fooled)
        self.found: Fooled | None = None
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToContents)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def arrange(self, run: Run) -> None:
        ways = {name: way.title for name, way in WAYS.items() if can_fool(run)}
        self.pick({"": "Fool it…"} | ways, usual="")
        self.search.forget()

    def follow(self, run: Run, is_drawing: bool) -> None:
        row, way = shown_picture(self.session).row, self.currentData()
        is_wanted = way and can_fool(run) and not is_drawing
        self.found = self.search.ask(run, row, way) if is_wanted else None

    def words(self, run: Run) -> str:
        assert self.found
        _, size, before, after = self.found
        change, classes = WAYS[self.currentData()].change.format(size), run.setup.task.classes
        if before == after:
            return f"{change}: still {classes[before]}"
        return f"{change}: {classes[before]} → {classes[after]}"
