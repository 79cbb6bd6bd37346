"""Network is one tab, with several ways of drawing.

Each way is a view with the id "network", listed in `panels/stage.py`. It suits the setups for
which `drawing_for` names it, so the panel always offers exactly one.
"""

from typing import Literal

from nnviz.experiment.setup import Setup


def drawing_for(setup: Setup) -> Literal["discs", "maps", "steps", "pretrained", "stream"]:
    if any(at.has("heads") or at.has("positions") or at.reads != "all" for at in setup.layers):
        return "stream"
    if setup.task.frozen_part:
        return "pretrained"
    if setup.is_recurrent:
        return "steps"
    return "maps" if len(setup.data.shape) == 3 else "discs"
