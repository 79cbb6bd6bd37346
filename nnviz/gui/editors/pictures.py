"""How the network sees the pictures: as pixels of some size, or through the pretrained network."""

from PySide6.QtCore import Slot
from PySide6.QtWidgets import QWidget

from nnviz.experiment.task_defaults import are_photos
from nnviz.gui.files.picture_commands import PictureCommands
from nnviz.gui.toolkit.fields import Choice
from nnviz.gui.toolkit.widgets import label, row

SIDES = 16, 24, 32, 48, 64, 96, 128
PRETRAINED = 0  # In place of a side.
TIP = (
    "The network learns from the features that a pretrained one finds, or from scratch. "
    "More pixels show more, but train more slowly."
)


class PictureChoice(QWidget):
    def __init__(self, commands: PictureCommands) -> None:
        super().__init__()
        self.commands, self.session = commands, commands.session
        self.choice = Choice(name="Pictures", tip=TIP)
        self.choice.setObjectName("picture_size")
        self.choice.activated.connect(self._enter)
        self.setLayout(row(label("Pictures"), self.choice))
        self.session.switched.connect(self._show)

    @Slot()
    def _enter(self) -> None:
        if (side := self.choice.currentData()) == PRETRAINED:
            self.commands.use_pretrained()
        else:
            self.commands.resize(side)
        self._show()  # The reading may yet fail, or be cancelled.

    @Slot()
    def _show(self) -> None:
        task, folder = self.session.run.setup.task, self.session.work.folder
        is_shown = task.gives == "classes" and bool(folder or task.frozen_part or are_photos(task))
        self.setVisible(is_shown)
        if is_shown:
            own = max(task.style.shape[:2])
            sides = sorted({own, *(side for side in SIDES if folder or side < own)})
            pixels = {side: f"{side} pixels" for side in sides}
            self.choice.fill({PRETRAINED: "pretrained features"} | pixels)
            self.choice.show_value(PRETRAINED if task.frozen_part else own)
