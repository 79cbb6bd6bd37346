"""The doctor in the window: when it looks at the run, and which finding is on show."""

from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import QObject, QSettings, QTimer, Signal, Slot

from nnviz.clock import work_time
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.background import Background
from nnviz.gui.state.session import Session
from nnviz.insight.doctor import CODES, diagnose
from nnviz.insight.doctor.finding import Finding

SHARE = 0.02  # Of the time, while the run trains.
# In seconds.
AFTER_AN_EDIT = 0.05
BETWEEN_LOOKS = 1.0
TIME_TO_READ = 3.0


class Visit(NamedTuple):
    run: Run
    findings: tuple[Finding, ...]
    seconds: float


def visit(run: Run) -> Iterator[Visit]:
    began = work_time()
    yield Visit(run, diagnose(run), work_time() - began)


class Doctor(QObject):
    """Looks on another thread: soon after a pause or an edit, and now and then during training."""

    changed = Signal()
    discovered = Signal()  # A code that was not among the findings before.
    pretrained_wanted = Signal()
    answered = Signal(object)  # The run that `ask` had it look at.

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.findings: tuple[Finding, ...] = ()  # The likeliest cause first.
        self._chosen, self._is_hushed = "", False
        self._dismissed: set[str] = set()
        self._is_asked = False
        self.only_when_asked = bool(QSettings().value("doctor_only_when_asked", False, bool))
        self._asked_about: Setup | None = None
        self._last: Visit | None = None
        self._origin = session.work.origin
        self._background = Background(session, 15)
        self._background.progressed.connect(self._on_answer)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._look)
        session.changed.connect(self._plan)
        session.switched.connect(self._on_switch)

    @property
    def is_current(self) -> bool:
        """Are the `findings` those of the run on screen?"""
        last = self._last
        return bool(last and last.run is self.session.run and last.findings == self.findings)

    @property
    def shown(self) -> Finding | None:
        if not self._may_speak or self._dismissed >= {finding.code for finding in self.findings}:
            return None
        return next((f for f in self.findings if f.code == self._chosen), self.findings[0])

    @property
    def _may_speak(self) -> bool:
        """Unasked, it waits for some training, so that the class sees the trouble first."""
        run = self.session.run
        has_trained = run.furthest > 0 or run.diverged
        volunteers = has_trained and not self.only_when_asked
        return not self._is_hushed and (volunteers or self._asked_about is run.setup)

    def toggle_only_when_asked(self) -> None:
        self.only_when_asked, self._asked_about = not self.only_when_asked, None
        QSettings().setValue("doctor_only_when_asked", self.only_when_asked)
        self.changed.emit()

    def ask(self) -> None:
        """Look at once, without holding the window up."""
        if self.is_current:
            self._reply(self.session.run)
        else:
            self._is_asked = True
            self._timer.stop()
            self._look()

    def _reply(self, run: Run) -> None:
        if not self.findings:  # The question is settled, so what turns up later was not asked for.
            self._asked_about = None
        self.answered.emit(run)

    def examine(self) -> tuple[Finding, ...]:
        """The findings of the run on screen, waiting for them if need be."""
        if not self.is_current:
            self._background.cancel()
            self._take(next(visit(self.session.run)), steadily=False)
        return self.findings

    def fix(self, code: str) -> bool:
        """Apply a finding's fix, as an edit that can be undone. False if there is no such one."""
        is_same_setup = self._last and self._last.run.setup is self.session.run.setup
        for finding in self.findings if is_same_setup else self.examine():
            if finding.code == code and finding.fix.is_pretrained:
                self.pretrained_wanted.emit()
                return True
            if finding.code == code:
                return self.session.edit(finding.fix.text, finding.fix.apply)
        return False

    def show(self, code: str = "") -> None:
        """Bring a finding to the front, by default the first, even if it was keeping quiet."""
        self._chosen, self._dismissed = code, set()
        self._asked_about = self.session.run.setup
        self.changed.emit()

    def show_next(self) -> None:
        if self.shown:
            following = (self.findings.index(self.shown) + 1) % len(self.findings)
            self.show(self.findings[following].code)

    def hush(self, is_hushed: bool) -> None:
        self._is_hushed = is_hushed
        self.changed.emit()

    def dismiss(self) -> None:
        """Keep quiet until there is something new."""
        self._dismissed, self._asked_about = {finding.code for finding in self.findings}, None
        self.changed.emit()

    @Slot()
    def _on_switch(self) -> None:
        if self.session.work.origin is not self._origin:
            self._origin, self.findings, self._last = self.session.work.origin, (), None
            self._chosen, self._dismissed, self._asked_about = "", set(), None
            self.changed.emit()
        self._timer.stop()  # A pause or an edit need not wait for the next round.
        self._plan()

    @Slot()
    def _plan(self) -> None:
        if self.is_current or self._timer.isActive() or self._background.busy:
            return
        seconds, last = AFTER_AN_EDIT, self._last
        if last and self._goes_on(last):
            seconds = max(last.seconds / SHARE, TIME_TO_READ if self.findings else BETWEEN_LOOKS)
        self._timer.start(round(1000 * seconds))

    def _goes_on(self, since: Visit) -> bool:
        return self.session.playing and since.run.setup is self.session.run.setup

    @Slot()
    def _look(self) -> None:
        self._background.start([visit(self.session.run)])

    @Slot()
    def _on_answer(self) -> None:
        if self._background.busy:
            return
        (answer,) = self._background.answers
        if answer is None:  # It failed, and the background is about to say how.
            return
        was_asked, self._is_asked = self._is_asked, False
        if answer.run.setup is self.session.run.setup:
            goes_on = self._last is not None and self._goes_on(self._last)
            self._take(answer, steadily=goes_on and not was_asked)
            if was_asked:
                self._reply(answer.run)
        self._plan()

    def _take(self, latest: Visit, steadily: bool) -> None:
        """While training goes on, a finding goes only when two looks in a row have missed it."""
        before = self._last.findings if self._last and steadily else ()
        found = {finding.code: finding for finding in (*before, *latest.findings)}
        new = found.keys() - {finding.code for finding in self.findings}
        self._last, self.findings = latest, tuple(found[code] for code in CODES if code in found)
        self._dismissed &= found.keys()
        if self._chosen not in found:
            self._chosen = ""
        if new:
            self.discovered.emit()
        self.changed.emit()
