"""The backtest of the forecaster on screen, for the views that show it."""

from PySide6.QtCore import QObject, Signal, Slot

from nnviz.data.sequences.task import SequenceTask
from nnviz.experiment.run import Run
from nnviz.gui.state.follower import Follower
from nnviz.gui.state.session import Session
from nnviz.insight.backtest import Backtest, backtesting


class Backtester(QObject):
    """Works on another thread, whenever training rests: it could never keep up with Play."""

    answered = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.is_on = True
        self._follower = Follower(session, lambda run, _horizon: backtesting(run), 15)
        self._follower.answered.connect(self.answered)
        session.changed.connect(self._plan)

    @property
    def busy(self) -> bool:
        return self._follower.busy

    def answer(self, run: Run) -> Backtest | None:
        """None, unless it is known for these very weights."""
        return self._follower.answer if self._is_asked(run) else None

    def has_no_answer(self, run: Run) -> bool:
        """Has it looked at this run, and found that it cannot be backtested?"""
        return self._is_asked(run) and not self.busy and self.answer(run) is None

    def _is_asked(self, run: Run) -> bool:
        return self._follower.was_asked(run, run.about.horizon)

    @Slot()
    def _plan(self) -> None:
        run = self.session.run
        if not self._is_asked(run):
            self._follower.forget()
        is_trained = isinstance(run.setup.task, SequenceTask) and run.epoch > 0
        if self.is_on and is_trained and not self.session.busy:
            self._follower.ask(run, run.about.horizon)
