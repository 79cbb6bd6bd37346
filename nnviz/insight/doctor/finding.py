"""What the doctor says."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from nnviz.experiment.run import Run


def _unchanged(run: Run) -> Run:
    return run


class Fix(NamedTuple):
    text: str  # For a button.
    apply: Callable[[Run], Run] = _unchanged  # The mended run, back at epoch 0.
    is_pretrained: bool = False  # That takes long, and maybe a download, so the window does it.

    @property
    def is_advice(self) -> bool:
        """Is it something that only the user can do, and so no button?"""
        return self.apply is _unchanged and not self.is_pretrained


class Place(NamedTuple):
    """Where to look. In the network, level 0 is the inputs and level k + 1 is layer k."""

    panel: Literal["network", "error", "output"]
    level: int = 0
    neurons: tuple[int, ...] = ()  # None listed means the whole level.


@dataclass(frozen=True)
class Finding:
    message: str  # One sentence, with what was measured.
    why: str  # Why that stops learning, and why the fix helps.
    place: Place
    fix: Fix
    code: str = field(default="", kw_only=True)  # `diagnose` gives it the name of its check.


def number(value: float) -> str:
    """Three significant digits, for a sentence."""
    text = f"{value:,.0f}" if 1000 <= abs(value) < 1e7 else f"{value + 0.0:.3g}"
    return text.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-").replace("-", "−")
