"""Keeps the projections that Space shows up to date, and their axes still."""

import numpy as np
from PySide6.QtCore import QObject, Signal, Slot

from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.gui.state.background import Background
from nnviz.gui.state.session import Session
from nnviz.gui.views.scales import steady_bounds
from nnviz.insight.space import Projection, Space

GRID_REACH = 0.3  # As a share of the rows' own span.
WORK_A_FRAME = 8_000_000  # In products. A look that takes more is taken on another thread.


class Projector(QObject):
    arrived = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session, self.space = session, Space(session.run.setup)
        self.background = Background(session, 15)
        self.background.progressed.connect(self._on_progress)
        self.current: dict[int, Projection] = {}  # By stage, all of one moment in the run.
        self.bounds: dict[int, Array] = {}
        self.run = session.run  # At that moment.
        self._last: dict[int, Projection] = {}  # Of any moment. New ones follow on from these.
        self._origin: object = None
        self._asked: object = None
        self._asked_of = session.run

    def start_on(self, run: Run) -> None:
        if self._origin is not self.session.work.origin:
            self._origin, self._last, self.bounds = self.session.work.origin, {}, {}
        if run.setup is not self.space.setup:
            self.space, self.current = Space(run.setup), {}
        self.cancel()

    def cancel(self) -> None:
        self.background.cancel()
        self._asked = None

    def ask(self, run: Run, stages: list[int], faces_answer: bool) -> None:
        """A slow look is let finish, or a run on the move would never get one."""
        tried = self.session.probe
        question = run.state, stages, faces_answer, None if tried is None else tried.tobytes()
        if question == self._asked or self.background.busy:
            return
        self._asked, self._asked_of = question, run
        job = self.space.projecting(run, stages, dict(self._last), faces_answer, tried)
        if self.space.work > WORK_A_FRAME:
            self.background.start([job])
        else:
            self._take(next(filter(None, job)))

    @Slot()
    def _on_progress(self) -> None:
        [projections] = self.background.answers
        if projections and not self.background.busy:
            self._take(projections)
            self.arrived.emit()

    def _take(self, projections: dict[int, Projection]) -> None:
        self.current, self.run = projections, self._asked_of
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
