"""The strip along the bottom, where the app speaks without interrupting."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import Qt, Slot
from PySide6.QtWidgets import QLabel, QProgressBar, QSizePolicy, QWidget

from nnviz.experiment.run import Run
from nnviz.gui.state.doctor import Doctor
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.theme import GAP, SMALLEST_PRESENTED, as_text
from nnviz.gui.toolkit.widgets import Button, Card, column, label, row, unmarked
from nnviz.insight.doctor.finding import Finding
from nnviz.insight.scores import early_stopping_note, stopped_early


class Offer(NamedTuple):
    text: str
    tip: str
    accept: Callable[[], object]
    is_first: bool = False


class Message(NamedTuple):
    text: str
    is_problem: bool = False
    offers: tuple[Offer, ...] = ()


class Advice(QWidget):
    """The buttons of the doctor's finding. They stay put while its numbers change."""

    def __init__(self, doctor: Doctor) -> None:
        super().__init__()
        self.doctor, look = doctor, doctor.session.look
        self.next = Button(
            look, "1 of 1", "Show the next finding.", doctor.show_next, "chevron-right", "flat"
        )
        self.next.setLayoutDirection(Qt.LayoutDirection.RightToLeft)  # The arrow after the text.
        self.why = Button(look, "Why?", "Explain why this keeps a network from learning.")
        self.why.setCheckable(True)
        tip = "Make this change and go back to epoch 0. Undo brings this run back."
        self.fix = Button(look, "Fix", tip, self._fix, role="primary")
        self.fix.setObjectName("doctor_fix")
        self.setLayout(row(self.why, self.fix, self.next))

    def offer(self, finding: Finding) -> None:
        findings = self.doctor.findings
        self.next.setText(f"{findings.index(finding) + 1} of {len(findings)}")
        self.next.setVisible(len(findings) > 1)
        self.fix.setVisible(not finding.fix.is_advice)
        self.fix.setText(unmarked(finding.fix.text))

    def _fix(self) -> None:
        if self.doctor.shown:
            self.doctor.fix(self.doctor.shown.code)


class Strip(Card):
    """Shows what was last said, until the next edit; or else a finding; or else the run's notes."""

    def __init__(
        self, session: Session, doctor: Doctor, offers: Callable[[], tuple[Offer, ...]]
    ) -> None:
        """The `offers` stand beside the run's notes."""
        super().__init__()
        self.session, self.doctor, self._offers = session, doctor, offers
        self.icon, self.text, self.buttons = QLabel(), label(wraps=True), row()
        self.text.setObjectName("message")
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.advice, self.reason = Advice(doctor), label(role="quiet", wraps=True)
        self.reason.setObjectName("reason")
        self.close_button = Button(session.look, "", "Dismiss", self.dismiss, "close", "flat")
        # Nobody knows how long compiling will take, so this bar has no end and only moves.
        self.bar = QProgressBar(maximum=0, textVisible=False)
        self.bar.setAccessibleName("Getting the engine ready")
        parts = self.icon, self.text, self.bar, self.buttons, self.advice, self.close_button
        layout = column(row(*parts, grows=self.text), self.reason, gap=0)
        layout.setContentsMargins(GAP * 3 // 2, 0, GAP, 0)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._welcome: tuple[object, Offer] | None = None  # With the origin of its work.
        self._said: Message | None = None
        self._said_at: object = None
        self._said_in = session.run.epoch
        self._shown: Message | None = None
        session.problem.connect(self.complain)
        session.remarked.connect(self.say)
        session.switched.connect(self.refresh)
        session.job_given.connect(self.refresh)
        doctor.discovered.connect(self._make_way)
        doctor.changed.connect(self.refresh)
        doctor.answered.connect(self._reassure)
        self.advice.why.toggled.connect(self.refresh)
        session.look.changed.connect(self._restyle)
        session.look.changed.connect(self.refresh)
        self.refresh()

    def say(self, text: str, *offers: Offer, is_problem: bool = False) -> None:
        self._said, self._said_at = Message(text, is_problem, offers), self._latest_step()
        self._said_in = self.session.run.epoch
        self.refresh()

    def welcome(self, offer: Offer) -> None:
        """It stands beside the notes of the work that is open now."""
        self._welcome = self.session.work.origin, offer
        self.refresh()

    @Slot(str)
    def complain(self, text: str) -> None:
        self.say(text, is_problem=True)

    def dismiss(self) -> None:
        if self._said is None:
            self.doctor.dismiss()
        self._said = None
        self.refresh()

    def consult(self) -> None:
        """Hear the doctor now, whatever else was said or dismissed."""
        self._said = None
        self.doctor.hush(False)
        self.doctor.show()
        self.doctor.ask()

    @Slot(object)
    def _reassure(self, run: Run) -> None:
        if not self.doctor.findings:
            self.say(f"The doctor finds nothing wrong at epoch {run.epoch:,}.")

    @Slot()
    def _make_way(self) -> None:
        """A finding that training has brought to light is newer than what was said before."""
        is_old = self._said_in != self.session.run.epoch
        if self._said and not self._said.offers and is_old and self.doctor.shown:
            self._said = None

    @Slot()
    def refresh(self) -> None:
        if self._latest_step() is not self._said_at:
            self._said = None
        finding = None if self._said else self.doctor.shown
        self.bar.setVisible(self.session.awaits_engine)
        self.close_button.setVisible(bool(self._said or finding))
        self.advice.setVisible(finding is not None)
        self.reason.setVisible(finding is not None and self.advice.why.isChecked())
        if finding:
            self.advice.offer(finding)
            self.reason.setText(finding.why)
            message = Message(f"Doctor: {finding.message}", is_problem=True)
        else:
            message = self._said or self._about_the_run()
        if self.parent():  # A presentation needs the room more than the notes.
            self.setHidden(self.session.look.is_presenting and message == self._notes())
        if message != self._shown:
            self._shown = message
            self._restyle()

    def _latest_step(self) -> object:
        return next(reversed(self.session.steps.past), None)

    def _about_the_run(self) -> Message:
        run = self.session.run
        if self.session.awaits_engine:
            return Message(
                "Getting the engine ready. The very first time, this takes a few seconds."
            )
        if stopped_early(run) and not self.session.playing:
            return Message(f"{early_stopping_note(run)} Play goes on from here.")
        return self._notes()

    def _notes(self) -> Message:
        run = self.session.run
        notes = " ".join([run.about.notes, *run.setup.data.notes()]).strip()
        origin, offer = self._welcome or (None, None)
        offers = (offer,) if offer and origin is self.session.work.origin else self._offers()
        return Message(notes or "Press Space to play or pause.", offers=offers)

    @Slot()
    def _restyle(self) -> None:
        look, message = self.session.look, self._shown or Message("")
        icon = ("alert-circle", "alarm") if message.is_problem else ("information-outline", "muted")
        self.icon.setPixmap(look.icon(*icon).pixmap(look.px(20)))
        self.text.setText(" ".join(message.text.split()))
        self.text.setToolTip(as_text(message.text))
        # Two lines of the smallest type, since a presentation needs the room for its picture.
        small = f"font-size: {look.px(SMALLEST_PRESENTED)}px"
        self.text.setStyleSheet(small if look.is_presenting else "")
        self.bar.setFixedWidth(look.px(240))
        self.icon.setFixedHeight(look.px(29 if look.is_presenting else 42))
        self.reason.setContentsMargins(look.px(20) + GAP, 0, 0, GAP)
        while (item := self.buttons.takeAt(0)) and (button := item.widget()):
            button.hide()
            button.deleteLater()
        for offer in message.offers:
            self.buttons.addWidget(
                Button(look, *offer[:3], role="primary" if offer.is_first else "")
            )
