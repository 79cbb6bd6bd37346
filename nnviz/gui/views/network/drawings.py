"""Network is one tab, with several ways of drawing.

Each way is a `NetworkDrawing`, listed in `panels/stage.py`. The panel always offers exactly one.
"""

from collections.abc import Sequence
from typing import Literal

from PySide6.QtCore import QRectF

from nnviz.experiment.setup import Setup
from nnviz.gui.views.base import Drawing


def drawing_for(setup: Setup) -> Literal["discs", "maps", "steps", "pretrained", "stream"]:
    if any(at.has("heads") or at.has("positions") or at.reads != "all" for at in setup.layers):
        return "stream"
    if setup.task.frozen_part:
        return "pretrained"
    if setup.is_recurrent:
        return "steps"
    return "maps" if len(setup.data.shape) == 3 else "discs"


class NetworkDrawing(Drawing):
    id, title = "network", "Network"
    way = ""  # As `drawing_for` names it.

    def suits(self, setup: Setup) -> bool:
        return drawing_for(setup) == self.way

    def boxes(self, level: int, neurons: Sequence[int]) -> list[QRectF]:
        """Around some of a level's neurons or, with none, around all. The doctor marks these."""
        raise NotImplementedError
