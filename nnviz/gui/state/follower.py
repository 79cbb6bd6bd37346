"""The one way for a view to ask a slow question about the run: ask, wait, and drop if stale."""

from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

import numpy as np
from PySide6.QtCore import Signal, Slot

from nnviz.experiment.run import Run
from nnviz.gui.state.background import Background
from nnviz.gui.state.session import Session

Answer = TypeVar("Answer")
Question = Callable[..., Iterator[Answer | None]]  # It takes a run and details, and gives a job.


def in_one_go(function: Callable[..., Answer]) -> Question[Answer]:
    """A question, from a function that is quick enough to need no `yield` on the way."""

    def job(*arguments: Any) -> Iterator[Answer]:
        yield function(*arguments)

    return job


class Follower(Background, Generic[Answer]):
    """Keeps the answer to one question up with the run. A view makes it with `View.follower`.

    Ask in every frame: nothing is done unless the run or the details are new.
    """

    answered = Signal()  # Ask again then, since the run may have moved on meanwhile.

    def __init__(self, session: Session, question: Question[Answer], milliseconds: int) -> None:
        super().__init__(session, milliseconds)
        self.answer: Answer | None = None  # The latest.
        self.run = self._asked_of = session.run  # The run that the answer is about.
        self._question = question
        self._asked: object = None
        self.progressed.connect(self._take)

    def ask(self, run: Run, *details: Any) -> Answer | None:
        """The latest answer, which may be of a moment ago, but is never about another task.

        Earlier work is let finish, or a run on the move would never get an answer.
        """
        if run.setup.task is not self._asked_of.setup.task:
            self.forget()
        if not (self.busy or self.was_asked(run, *details)):
            self.start([self._job(run, details)])
        return self.answer

    def wait_for(self, run: Run, *details: Any) -> Answer:
        """The answer about this very run, found on the window's thread. It must fit in a frame."""
        if self.busy or self.answer is None or not self.was_asked(run, *details):
            self.cancel()
            *_, self.answer = self._job(run, details)
            self.run = run
        assert self.answer is not None
        return self.answer

    def keep_up(self, run: Run, *details: Any) -> Answer:
        """There is always an answer, and it is late only while the run moves."""
        late = self.ask(run, *details) if self.session.busy and self.answer is not None else None
        return self.wait_for(run, *details) if late is None else late

    def was_asked(self, run: Run, *details: Any) -> bool:
        return self._asked == _key(run, details)

    def ask_again(self) -> None:
        """Something that the answer depends on has changed, besides the run and the details."""
        self._asked = None

    @Slot()
    def drop(self) -> None:
        """Give up the work in hand. The latest answer stays until there is another."""
        self.cancel()
        self.ask_again()

    def forget(self) -> None:
        """The question has changed so much that a late answer will not do."""
        self.drop()
        self.answer = None

    def _job(self, run: Run, details: tuple[Any, ...]) -> Iterator[Answer | None]:
        self._asked, self._asked_of = _key(run, details), run
        return self._question(run, *details)

    @Slot()
    def _take(self) -> None:
        if (found := self.answers[0]) is not None:
            self.answer, self.run = found, self._asked_of
        self.answered.emit()


def _key(run: Run, details: tuple[Any, ...]) -> object:
    return run.state, run.setup, [d.tobytes() if isinstance(d, np.ndarray) else d for d in details]
