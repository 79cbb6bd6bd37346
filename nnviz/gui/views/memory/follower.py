"""Going through many steps is too slow to do in every frame."""

from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, Slot

from nnviz.experiment.run import Run
from nnviz.gui.state.background import Background
from nnviz.gui.views.base import View

Answer = TypeVar("Answer")


class Follower(QObject, Generic[Answer]):
    """Keeps the answer to a view's question up with the run.

    While the run moves, the answer comes from another thread, a moment late. When the run stands
    still, it is always that of the epoch on screen.
    """

    def __init__(self, view: View, milliseconds: int) -> None:
        super().__init__(view)
        self.view = view
        self._answer: Answer | None = None
        self._answered: object = None  # The state that the answer is about.
        self._background = Background(view.session, milliseconds)
        self._background.progressed.connect(self._take)

    def forget(self) -> None:
        """The question is a new one, so a late answer will not do."""
        self._answer = None

    def answer(self, run: Run, question: Callable[[Run], Answer]) -> Answer:
        is_late = self._answered is not run.state
        if self._answer is None or (is_late and not self.view.session.busy):
            self._background.cancel()
            self._answered, self._answer = run.state, question(run)
        elif is_late and not self._background.busy:
            self._background.start([_job(run, question)])
        return self._answer

    @Slot()
    def _take(self) -> None:
        [found] = self._background.answers
        if found and self._answer is not None:
            self._answered, self._answer = found
            self.view.refresh()


def _job(run: Run, question: Callable[[Run], Answer]) -> Iterator[tuple[object, Answer]]:
    yield run.state, question(run)
