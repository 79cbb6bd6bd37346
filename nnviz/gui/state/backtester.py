"""The backtest of the forecaster on screen, for the views that show it."""

from PySide6.QtCore import QObject, Signal, Slot

from nnviz.data.sequences.task import SequenceTask
from nnviz.experiment.run import Run
from nnviz.gui.state.background import Background
from nnviz.gui.state.session import Session
from nnviz.insight.backtest import Backtest, backtesting


class Backtester(QObject):
    """Works on another thread, whenever training rests: it could never keep up with Play."""

    answered = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.is_on = True
        self._asked: Run | None = None
        self._background = Background(session, 15)
        self._background.progressed.connect(self.answered)
        session.changed.connect(self._plan)

    @property
    def busy(self) -> bool:
        return self._background.busy

    def answer(self, run: Run) -> Backtest | None:
        """None, unless it is known for these very weights."""
        return next(iter(self._background.answers), None) if self._is_asked(run) else None

    def has_no_answer(self, run: Run) -> bool:
        """Has it looked at this run, and found that it cannot be backtested?"""
        return self._is_asked(run) and not self.busy and self.answer(run) is None

    def _is_asked(self, run: Run) -> bool:
        asked = self._asked
        return bool(asked and asked.state is run.state and asked.about.horizon == run.about.horizon)

    @Slot()
    def _plan(self) -> None:
        run = self.session.run
        if self._is_asked(run):
            return
        self._asked = None
        self._background.cancel()
        is_trained = isinstance(run.setup.task, SequenceTask) and run.epoch > 0
        if self.is_on and is_trained and not self.session.busy:
            self._asked = run
            self._background.start([backtesting(run)])
