"""The backtest of the forecaster on screen, for the views that show it."""

from PySide6.QtCore import Slot

from nnviz.data.sequences.task import SequenceTask
from nnviz.experiment.run import Run
from nnviz.gui.state.follower import Follower
from nnviz.gui.state.session import Session
from nnviz.insight.backtest import Backtest, backtesting


class Backtester(Follower[Backtest]):
    """Works on another thread, whenever training rests: it could never keep up with Play."""

    is_on = True

    def __init__(self, session: Session) -> None:
        super().__init__(session, lambda run, _horizon: backtesting(run), 15)
        session.changed.connect(self._plan)

    def of(self, run: Run) -> Backtest | None:
        """None, unless it is known for these very weights."""
        return self.answer if self.was_asked(run, run.about.horizon) else None

    def has_no_answer(self, run: Run) -> bool:
        """Has it looked at this run, and found that it cannot be backtested?"""
        return self.was_asked(run, run.about.horizon) and not self.busy and self.answer is None

    @Slot()
    def _plan(self) -> None:
        run = self.session.run
        if not self.was_asked(run, run.about.horizon):
            self.forget()
        is_trained = isinstance(run.setup.task, SequenceTask) and run.epoch > 0
        if self.is_on and is_trained and not self.session.busy:
            self.ask(run, run.about.horizon)
