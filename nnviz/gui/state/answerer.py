"""After an edit or a rewind, answers the rows of a large task on another thread.

On many pictures that takes seconds. Until it is done, the views that read every row go on
showing `session.answered`, and the others show the new run at once.
"""

from collections.abc import Iterator
from contextlib import suppress

from PySide6.QtCore import QObject, Slot

from nnviz.data.tables.cells import Cancelled
from nnviz.experiment.run import Run
from nnviz.gui.state.background import Background
from nnviz.gui.state.session import Session


class Answerer(QObject):
    """Make it before any view, so that it is the first to hear of a change."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session, self._background = session, Background(session, 15)
        self._background.progressed.connect(self._take)
        self._origin = session.work.origin
        session.changed.connect(self._follow)

    @Slot()
    def _follow(self) -> None:
        session, run = self.session, self.session.run
        is_quick = run.answers.is_prepared or not run.answers.are_slow
        is_other_work = session.work.origin is not self._origin
        if is_quick or is_other_work or not can_stand_in(session.answered, run):
            session.answered, self._origin = run, session.work.origin
        elif not self._background.busy:
            self._background.start([self._answered(run, self._origin)])

    def _answered(self, run: Run, origin: object) -> Iterator[Run]:
        def watcher(_: float) -> None:
            if not self._background.is_open or self.session.work.origin is not origin:
                raise Cancelled

        with suppress(Cancelled):
            yield run.answered(watcher)

    @Slot()
    def _take(self) -> None:
        session, [run] = self.session, self._background.answers
        is_awaited = session.answered is not session.run
        if run and is_awaited and run.setup.task is session.run.setup.task:
            session.answered = run
        session.changed.emit()


def can_stand_in(old: Run, new: Run) -> bool:
    """Has it as many rows, inputs and outputs? Some cells, the split or the scaling may differ."""
    if not new.setup.task.predicts_rows:  # Then only its errors are read.
        return old.setup.task.kind == new.setup.task.kind
    one, other = (
        (setup.task.kind, len(setup.data.parts), setup.data.shape, setup.task.outputs)
        for setup in (old.setup, new.setup)
    )
    return one == other
