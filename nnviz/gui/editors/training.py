"""The training settings: a few in sight, and the rest behind a disclosure."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from nnviz.experiment import edits
from nnviz.experiment.run import Run
from nnviz.experiment.settings import Training
from nnviz.gui.editors.form import Form
from nnviz.gui.editors.mistakes import Mistakes
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import Disclosure, column

COMMON = ("learning_rate", "optimizer", "batch_size", "perceptron")
RARE = tuple(
    name
    for name, declared in Training.model_fields.items()
    if declared.title and name not in (*COMMON, "mistakes")
)
ONLY_WITH = {
    "momentum": {"momentum", "nesterov"},
    "decay": {"rmsprop"},
    "beta1": {"adam"},
    "beta2": {"adam"},
    "epsilon": {"adagrad", "rmsprop", "adam"},
    "repeats": {"one_at_a_time"},
    "batch_size": {"shuffled", "fixed"},
    "schedule_length": {"step", "exponential", "cosine"},
}


def applies(run: Run, name: str) -> bool:
    training = run.setup.training
    if name == "patience":
        return len(run.setup.data.validation_rows) > 0
    if name == "perceptron":
        return any(layer.function.is_step for layer in run.setup.layers)
    chosen = {training.optimizer, training.order, training.schedule}
    return name not in ONLY_WITH or bool(ONLY_WITH[name] & chosen)


class TrainingEditor(QWidget):
    revealed = Signal()  # The mistakes should be scrolled into sight.

    def __init__(self, session: Session) -> None:
        super().__init__()
        common, rare = (
            Form(session, Training, names, lambda r: r.setup.training, edits.with_training, applies)
            for names in (COMMON, RARE)
        )
        self.mistakes = Mistakes(session, self._reveal_mistakes)
        self.more = Disclosure(session.look, "More settings", column(rare, self.mistakes))
        self.setLayout(column(common, self.more, gap=GAP // 2))

    def _reveal_mistakes(self) -> None:
        self.more.button.setChecked(True)
        QTimer.singleShot(0, self, self.revealed.emit)  # Once the layout has made room.
