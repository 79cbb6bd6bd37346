"""What the network is to learn."""

from functools import partial
from typing import Any

from PySide6.QtCore import Slot
from PySide6.QtWidgets import QWidget

from nnviz.data.base_task import BaseTask
from nnviz.data.diffusion.recipes import Outline
from nnviz.data.features import EXTRAS
from nnviz.data.generators import Curve, Points, Recipe, Remember
from nnviz.data.pictures.augmentation import Augment
from nnviz.data.sequences.task import SequenceTask
from nnviz.data.tasks import TableTask, TextTask
from nnviz.experiment import edits
from nnviz.experiment.networks import with_transformer
from nnviz.experiment.run import Run
from nnviz.experiment.settings import About
from nnviz.gui.editors.examples import GalleryButton
from nnviz.gui.editors.form import Form
from nnviz.gui.editors.pictures import PictureChoice
from nnviz.gui.editors.typed_data import SequenceBox, TextBox
from nnviz.gui.files.file_commands import FileCommands
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import Button, Disclosure, column, label, row


class Extras(QWidget):
    """The extra inputs that a task with two inputs can be given."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        tip = TableTask.model_fields["extras"].description or ""
        self.buttons = {
            name: Button(session.look, extra.title.format("x₁", "x₂"), tip, self._enter, role="tab")
            for name, extra in EXTRAS.items()
        }
        for button in self.buttons.values():
            button.setCheckable(True)
        self.setLayout(column(label("Extra inputs"), row(*self.buttons.values(), gap=0), gap=0))
        session.switched.connect(self._show)

    def _enter(self) -> None:
        chosen = [name for name, button in self.buttons.items() if button.isChecked()]
        self.session.edit("Extra Inputs", partial(edits.with_task_settings, extras=chosen))

    @Slot()
    def _show(self) -> None:
        task = self.session.run.setup.task
        self.setVisible(task.is_plane)
        for name, button in self.buttons.items():
            button.setChecked(name in task.features.extras)


def generator_of(run: Run) -> Recipe | None:
    return run.setup.task.generator


def augment_of(run: Run) -> Augment | None:
    task = run.setup.task
    return task.augment if isinstance(task, TableTask) and task.can_augment else None


def with_augment(run: Run, **changes: Any) -> Run:
    return edits.with_task_settings(run, augment=dict(augment_of(run) or {}) | changes)


def about_forecast(run: Run) -> About | None:
    return run.about if isinstance(run.setup.task, SequenceTask) else None


def applies(run: Run, name: str) -> bool:
    task = run.setup.task
    if name == "split":
        return not (task.to_split.overlap or task.generator)
    if name == "window" and isinstance(task, TextTask):
        return not task.lines
    if name == "test_fraction":
        return task.split != "given"
    return name != "scaling" or task.offers(name)


class DataEditor(QWidget):
    def __init__(self, session: Session, file_commands: FileCommands) -> None:
        super().__init__()
        self.session = session
        self.gallery = GalleryButton(session, file_commands)
        self.values = SequenceBox(session)
        self.extras = Extras(session)
        self.summary = label(role="quiet", wraps=True)
        tip = "Start again with a small transformer, and with settings that suit it."
        use = partial(session.edit, "Transformer", with_transformer)
        self.transformer = Button(session.look, "Use a transformer", tip, use)
        self.transformer.setObjectName("use_transformer")

        def task(schema: type[BaseTask], *names: str) -> Form:
            write = edits.with_task_settings
            return Form(session, schema, names, lambda run: run.setup.task, write, applies)

        def recipe(schema: type[Recipe], *names: str) -> Form:
            return Form(session, schema, names, generator_of, edits.with_generator)

        rarer = recipe(Points, "shape", "classes"), recipe(Curve, "shape"), recipe(Recipe, "seed")
        shares = task(BaseTask, "scaling", "split", "validation_fraction", "test_fraction")
        horizon = Form(session, About, ["horizon"], about_forecast, edits.with_about)
        rare = column(
            horizon, task(SequenceTask, "show"), *rarer, shares, self.extras, gap=GAP // 2
        )
        self.more = Disclosure(session.look, "More settings", rare)
        common = (
            self.values,
            PictureChoice(file_commands.pictures),
            Form(session, Augment, Augment.model_fields, augment_of, with_augment),
            TextBox(session),
            task(TextTask, "lines", "window", "merges"),
            self.transformer,
            task(SequenceTask, "window", "predict"),
            recipe(Remember, "gap", "symbols"),
            recipe(Outline, "shape"),
            recipe(Recipe, "rows", "noise"),
        )
        self.setLayout(column(self.gallery, self.summary, *common, self.more, gap=GAP // 2))
        session.switched.connect(self._show)

    @Slot()
    def _show(self) -> None:
        run, task = self.session.run, self.session.run.setup.task
        summary = task.summary(int(run.setup.data.held_out.sum()), run.setup.data.test_words)
        self.summary.setVisible(bool(summary) and not task.generator)
        self.summary.setText(summary)
        has_attention = any(layer.has("heads") for layer in run.setup.layers)
        reads_steps = task.gives == "tokens" or not run.setup.layers[0].is_dense
        has_steps = len(run.setup.data.shape) == 2
        self.transformer.setVisible(has_steps and reads_steps and not has_attention)
