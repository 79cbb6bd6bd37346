"""How a sequence becomes rows: what the network is shown of a window, and what it is to answer.

Windows are (rows × window), oldest value first. Only slices and arithmetic are used on them, so
that an export can record the same steps as a formula.
"""

from typing import Literal, NamedTuple

import numpy as np

from nnviz.engine.arrays import Array

Show = Literal["values", "relative", "whitened"]
Predict = Literal["change", "ratio", "value", "season"]

LONGEST_WHITENED = 100


class Framing(NamedTuple):
    """The settings of a task that say how its values become rows."""

    window: int
    show: Show = "relative"
    predict: Predict = "change"
    scaling: str = "size"

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(f"t−{back}" for back in range(self.window, 0, -1))

    def view(self, windows: Array) -> "WindowView":
        """Whitening is fitted on these windows."""
        if self.show != "whitened":
            return WindowView(self.show)
        return WindowView(self.show, whitening(windows, is_centred=self.scaling == "standard"))

    def wanted(self, windows: Array, following: Array) -> Array:
        """What the network should answer, given the (rows × 1) values that follow the windows."""
        if self.predict == "value":
            return following
        base = self._base(windows)
        return following / base if self.predict == "ratio" else following - base

    def next_values(self, windows: Array, learned: Array) -> Array:
        """The reverse of `wanted`."""
        if self.predict == "value":
            return learned
        base = self._base(windows)
        return base * learned if self.predict == "ratio" else base + learned

    def _base(self, windows: Array) -> Array:
        """A window that is one season long begins exactly a season before its answer."""
        return windows[:, :1] if self.predict == "season" else windows[:, -1:]


class WindowView(NamedTuple):
    """What the network sees of a window: as many numbers, with the last value left as it is."""

    show: Show
    whitening: Array | None = None  # (window × window)

    def names(self, columns: tuple[str, ...]) -> tuple[str, ...]:
        *earlier, last = columns
        if self.show == "relative":
            return *(f"{column} vs {last}" for column in earlier), last
        if self.show == "whitened":
            return *(f"rest of {column}" for column in earlier), last
        return columns

    def blocks(self, windows: Array) -> list[Array]:
        """Its columns, in blocks that go side by side."""
        if self.show == "relative":
            return [windows[:, :-1] - windows[:, -1:], windows[:, -1:]]
        return [windows if self.whitening is None else windows @ self.whitening]

    def of(self, windows: Array) -> Array:
        return np.hstack(self.blocks(windows))


def whitening(windows: Array, is_centred: bool) -> Array:
    """The matrix that leaves of each value only what the later ones do not tell (Gram–Schmidt).

    The values of a smooth sequence are nearly alike. That makes the error a long, narrow valley,
    and training never reaches the end of it. Whitened inputs make the valley round.
    """
    rounding = 1e-12 * np.linalg.norm(windows, axis=0)
    rest = windows - windows.mean(axis=0) if is_centred else windows.copy()
    matrix = np.eye(windows.shape[1])
    for k in range(len(matrix) - 1, -1, -1):
        if np.linalg.norm(rest[:, k]) <= rounding[k]:  # It tells nothing new.
            matrix[:, k] = 0.0
            continue
        shares = rest[:, k] @ rest[:, :k] / (rest[:, k] @ rest[:, k])
        rest[:, :k] -= np.outer(rest[:, k], shares)
        matrix[:, :k] -= np.outer(matrix[:, k], shares)
    return matrix
