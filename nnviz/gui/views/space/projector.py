"""Keeps the projections that Space shows up to date, and their axes still."""

from collections.abc import Iterator

import numpy as np

from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.gui.views.base import View
from nnviz.gui.views.scales import steady_bounds
from nnviz.insight.space import Projection, Space

GRID_REACH = 0.3  # As a share of the rows' own span.
WORK_A_FRAME = 8_000_000  # In products. A look that takes more is taken on another thread.


class Projector:
    def __init__(self, view: View) -> None:
        self.session, self.space = view.session, Space(view.session.run.setup)
        self.looks = view.follower(self._projecting)
        self.current: dict[int, Projection] = {}  # By stage, all of one moment in the run.
        self.bounds: dict[int, Array] = {}
        self.run = view.session.run  # At that moment.
        self._last: dict[int, Projection] = {}  # Of any moment. New ones follow on from these.
        self._origin: object = None

    def start_on(self, run: Run) -> None:
        if self._origin is not self.session.work.origin:
            self._origin = self.session.work.origin
            self.current, self._last, self.bounds = {}, {}, {}
        if run.setup is not self.space.setup:
            self.space, self.current = Space(run.setup), {}
        self.looks.forget()

    def ask(self, run: Run, stages: list[int], faces_answer: bool) -> None:
        self._take()  # First, since the next look follows on from one that has just come.
        look = self.looks.ask if self.space.work > WORK_A_FRAME else self.looks.wait_for
        look(run, stages, faces_answer, self.session.probe)
        self._take()

    def _projecting(
        self, run: Run, stages: list[int], faces_answer: bool, tried: Array | None
    ) -> Iterator[dict[int, Projection] | None]:
        return self.space.projecting(run, stages, dict(self._last), faces_answer, tried)

    def _take(self) -> None:
        projections = self.looks.answer
        if projections is None or projections is self.current:
            return
        self.current, self.run = projections, self.looks.run
        self._last |= projections
        for stage, projection in projections.items():
            self.bounds[stage] = steady_bounds(self.bounds.get(stage), *_extent(projection))


def _extent(projection: Projection) -> tuple[Array, Array]:
    """Of the rows, and of as much of the grid as is near them. Its corners can fly far off."""
    rows, grid = projection.spots.rows.T.copy(), projection.spots.grid.T.copy()
    low, high = rows.min(axis=1), rows.max(axis=1)
    near = GRID_REACH * (high - low)
    return (
        grid.min(axis=1, initial=np.inf).clip(low - near, low),
        grid.max(axis=1, initial=-np.inf).clip(high, high + near),
    )
