"""The dialogs in which a teacher writes a step's words: for a new step, or for the one on show."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Slot
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from nnviz.experiment import edits
from nnviz.folders import RESOURCES
from nnviz.gui.files.dialogs import file_to_write, recent_folder
from nnviz.gui.state.comparison import Comparison
from nnviz.gui.teaching.teacher import Teacher
from nnviz.gui.toolkit.fields import Choice, Switch
from nnviz.gui.toolkit.theme import GAP, Look
from nnviz.gui.toolkit.widgets import Button, column, label, row
from nnviz.insight.lesson import SUFFIX, LessonStep
from nnviz.insight.lesson.recording import add_step, from_the_start, without_answer
from nnviz.insight.lesson.step import LETTERS
from nnviz.problems import InputError


class StepRecorder(QObject):
    """Remembers the lesson that is being written."""

    def __init__(self, window: QWidget, comparison: Comparison) -> None:
        super().__init__(window)
        self.window, self.comparison = window, comparison
        self.path: Path | None = None

    def add(self) -> None:
        self.comparison.session.pause()
        dialog = StepDialog(self.window, self.comparison, self.path)
        if dialog.exec():
            self.path = dialog.path
        dialog.deleteLater()


class WordsDialog(QDialog):
    """After a fault it stays open, so that nothing typed is lost."""

    def __init__(self, parent: QWidget, look: Look, title: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.text = _page("What the class reads first. You can use **bold**, lists and $y = wx$.")
        self.ask = QLineEdit(placeholderText="Optional")
        self.choices = _page("Optional: one on each line")
        self.then = _page("Optional. Quote the run like this: {train_error}, {test_accuracy}.")
        self.answer, self.problem = Choice(), label(wraps=True)
        self._offer_answers()
        self.choices.textChanged.connect(self._offer_answers)
        self.problem.setStyleSheet(f"color: {look.theme.alarm}")
        self.form = form = QFormLayout()
        form.addRow("Text", self.text)
        form.addRow("Question", self.ask)
        form.addRow("Choices", self.choices)
        form.addRow("Right choice", self.answer)
        form.addRow("Afterwards", self.then)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self._try_to_save)
        buttons.rejected.connect(self.reject)
        layout = column(self.problem, buttons, margin=2 * GAP)
        layout.insertLayout(0, form)
        self.setLayout(layout)
        self.resize(600, 520)

    @property
    def _choices(self) -> list[str]:
        return [line.strip() for line in self.choices.toPlainText().splitlines() if line.strip()]

    @Slot()
    def _offer_answers(self) -> None:
        chosen, lettered = self.answer.currentIndex(), zip(LETTERS, self._choices, strict=False)
        self.answer.fill({None: "None"} | {letter: f"{letter}: {c}" for letter, c in lettered})
        self.answer.setCurrentIndex(chosen if 0 <= chosen < self.answer.count() else 0)
        self.answer.setEnabled(bool(self._choices))

    @property
    def words(self) -> dict[str, Any]:
        return {
            "text": self.text.toPlainText().strip(),
            "ask": self.ask.text().strip(),
            "choices": self._choices,
            "answer": self.answer.currentData(),
            "then": self.then.toPlainText().strip(),
        }

    def save(self) -> None:
        raise NotImplementedError

    @Slot()
    def _try_to_save(self) -> None:
        try:
            self.save()
        except InputError as error:
            self.problem.setText(str(error))


class RewordDialog(WordsDialog):
    def __init__(self, parent: QWidget, teacher: Teacher, step: LessonStep) -> None:
        self.is_shipped = teacher.path.is_relative_to(RESOURCES)  # An upgrade would overwrite it.
        verb = "Save a Copy…" if self.is_shipped else "Save"
        super().__init__(parent, teacher.session.look, "Change This Step's Words", verb)
        self.teacher = teacher
        self.text.setPlainText(step.text)
        self.ask.setText(step.ask)
        self.choices.setPlainText("\n".join(step.choices))
        self.answer.setCurrentIndex(max(self.answer.findData(step.answer), 0))
        self.then.setPlainText(step.then)

    def save(self) -> None:
        own, copy = self.teacher.path, recent_folder() / self.teacher.path.stem
        if path := file_to_write(self, "Save a Copy", copy, SUFFIX) if self.is_shipped else own:
            self.teacher.reword(path, self.words)
            self.accept()


def reword(window: QWidget, teacher: Teacher) -> None:
    if teacher.step is None or teacher.is_aside:
        teacher.session.problem.emit("Open a lesson first, and go to the step to change.")
        return
    dialog = RewordDialog(window, teacher, teacher.step)
    dialog.exec()
    dialog.deleteLater()


class StepDialog(WordsDialog):
    def __init__(self, parent: QWidget, comparison: Comparison, path: Path | None) -> None:
        super().__init__(parent, comparison.session.look, "Add This as a Step", "Add Step")
        self.session, self.comparison, self.path = comparison.session, comparison, path
        self.action, self.doctor = Choice(), Switch("The doctor speaks at the end of this step")
        self._offer_actions()
        self.file = label(path.name if path else "Not chosen yet")
        tip = "Name a new lesson, or choose one to add the step to."
        choose = Button(self.session.look, "Choose…", tip, self._choose_file)
        self.form.addRow("Next", self.action)
        self.form.addRow("", self.doctor)
        self.form.addRow("Lesson", row(self.file, choose))

    def _offer_actions(self) -> None:
        """The likeliest comes first."""
        run = self.session.run
        if self.comparison.setting:
            self.action.addItem("runs this What If again", "what_if")
        if run.epoch > 0:
            self.action.addItem(f"trains from the start up to epoch {run.epoch:,}", "replay")
        if not (run.finished or run.diverged):
            last = run.setup.training.epochs
            self.action.addItem(f"trains from epoch {run.epoch:,} to {last:,}", "run")
        self.action.addItem("trains nothing: the step shows the run as it is now", "")

    def _keys(self) -> dict[str, Any]:
        action = self.action.currentData()
        keys = {
            "views": self.session.views.model_dump(mode="json", exclude_defaults=True),
            **self.words,
            "run": action in ("run", "replay"),
            "what_if": self._what_if() if action == "what_if" else None,
            "doctor": self.doctor.isChecked(),
        }
        return {key: value for key, value in keys.items() if value or key in ("views", "text")}

    def _what_if(self) -> dict[str, Any]:
        """The menu's What If always tries the usual values, so only a lesson's need listing."""
        setting, values = self.comparison.setting, self.comparison.values
        return {"setting": setting} if values is None else {"setting": setting, "values": values}

    def _choose_file(self) -> None:
        dialog = QFileDialog(self, "Add the Step to", str(recent_folder()), f"Lessons (*{SUFFIX})")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)  # The step is added at its end.
        dialog.setDefaultSuffix(SUFFIX)
        if dialog.exec():
            path = Path(dialog.selectedFiles()[0])
            is_named = path.suffix.lower() == SUFFIX
            self.path = path if is_named else path.with_name(path.name + SUFFIX)
            self.file.setText(self.path.name)
        dialog.deleteLater()

    def save(self) -> None:
        run, keys = self.session.run, self._keys()
        if self.action.currentData() in ("replay", "what_if"):
            run = from_the_start(run) if "run" in keys else edits.reset(run)
        if self.action.currentData():
            run = without_answer(run)
        LessonStep.of(**keys)
        if self.path is None:
            self._choose_file()
        if self.path is None:
            return
        number = add_step(self.path, self.path.stem, run, keys)
        self.session.remarked.emit(
            f"This is now step {number} of {self.path.name}. Lessons > Open Lesson plays it."
        )
        self.accept()


def _page(hint: str) -> QPlainTextEdit:
    return QPlainTextEdit(placeholderText=hint, tabChangesFocus=True)
