"""The ways to change a run. Each returns a new run, or raises an InputError."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from nnviz.data import task_cells
from nnviz.data.dataset import RowChange, check_versions, prepare
from nnviz.data.difference import places_in
from nnviz.data.labels import Label
from nnviz.data.tasks import ClassificationTask, RegressionTask, SequenceTask, Task
from nnviz.data.texts.lines import are_examples, lines_of
from nnviz.data.texts.task import TextTask, usual_window
from nnviz.engine.arrays import Array, Integers
from nnviz.engine.losses import loss_number
from nnviz.engine.training import BLOWN_UP
from nnviz.experiment.defaults import (
    default_layers,
    default_precision,
    default_speed,
    default_training,
    output_layer,
)
from nnviz.experiment.events import Event
from nnviz.experiment.run import Run
from nnviz.experiment.sequence_edits import suited_again, suited_to_values, suited_training
from nnviz.experiment.settings import About, Layer, Training
from nnviz.experiment.setup import Setup
from nnviz.experiment.skips import BLOCK, blocks_in
from nnviz.problems import InputError, check_limit

WIDE = 64  # Neurons in a first dense layer that reads pictures or steps.


def new_run(task: Task, title: str = "", seed: int = 0) -> Run:
    """A network, settings and a speed that suit the task."""
    setup = Setup.default(task, seed)
    return Run.begin(setup, about=About(title=title, speed=default_speed(task, setup.training)))


def hand_calculation() -> Run:
    """A small network with nothing between the typed numbers and a textbook's formulas."""
    task = RegressionTask.of(inputs=[[1, 0.5]], targets=[[1]], scaling="none", test_fraction=0)
    layers = Layer(neurons=2, activation="sigmoid"), Layer(neurons=1, activation="sigmoid")
    training = Training(
        optimizer="sgd", learning_rate=0.5, loss="half_squared", batch_size=1, order="fixed"
    )
    setup = Setup(prepare(task, training.seed), layers, training)
    notes = (
        "Type the exercise's rows in the Data tab. For its weights, click the diagram and type, "
        "with Tab for the next one. Then open the Worksheet."
    )
    about = About(title="Hand calculation", notes=notes, speed=1)
    return Run.begin(setup, setup.drawn_parameters().round(2), about)


def reset(run: Run) -> Run:
    """Back to the initial weights of its present layers, with its settings and no events."""
    return run.restarted(_prepared(run.entered), run.setup.without_absent_biases(run.initial))


def new_weights(run: Run, other_seed: int | None = None) -> Run:
    """Start again from another seed's weights, by default the next's, with the same test rows."""
    setup, seed = run.entered, run.setup.training.seed
    data = setup.data.afresh(seed)
    if data.task.split_seed is None:
        data = data.with_split_seed(seed)
    training = setup.training.but(seed=(seed + 1) % 2**32 if other_seed is None else other_seed)
    return run.restarted(Setup(data, setup.layers, training))


def with_training(run: Run, /, **changes: Any) -> Run:
    """Training goes on, unless the change is to where it starts."""
    old = run.setup.training
    setup = replace(run.entered, training=old.but(**changes))
    if setup.training == old:
        return run
    if (setup.training.init, setup.training.init_scale) != (old.init, old.init_scale):
        return run.restarted(_prepared(setup))
    if setup.training.seed != old.seed:
        return _restarted(run, _prepared(setup))
    return with_settings(run, setup.layers, setup.training)


def with_layers(run: Run, layers: tuple[Layer, ...]) -> Run:
    """A different network starts again; freezing or silencing part of the same one does not."""
    if layers == run.setup.layers:
        return run
    setup = setup_with(run, layers)
    if setup.has_form_of(run.setup):
        return with_setup(run, setup)
    if setup.training.precision == default_precision(setup.data, run.setup.layers):
        precision = default_precision(setup.data, layers)
        setup = replace(setup, training=setup.training.but(precision=precision))
    return _restarted(run, _prepared(setup))


def setup_with(run: Run, layers: tuple[Layer, ...]) -> Setup:
    """Its setup with other layers, and with training that suits them."""
    old, training = run.entered, run.setup.training
    if loss_number(training.loss, layers[-1].activation) is None:
        training = training.but(loss="squared")
    setup = Setup(old.data, layers, training)
    if isinstance(old.task, SequenceTask) and setup.is_recurrent != old.is_recurrent:
        return replace(setup, training=suited_training(old, old.data, layers))
    return setup


def with_layer(run: Run, k: int, **changes: Any) -> Run:
    layers = list(run.setup.layers)
    if changes.get("neurons", layers[k].neurons) != layers[k].neurons and layers[k].silenced:
        changes["silenced"] = ()
    layers[k] = layers[k].but(**changes)
    return with_layers(run, tuple(layers))


def with_depth(run: Run, depth: int) -> Run:
    """Start again with so many hidden layers or, in a transformer, so many blocks."""
    if not isinstance(depth, int) or depth < 0:
        raise InputError(f"A depth is a count of hidden layers, not {depth!r:.40}.")
    check_limit(depth + 1, "layers")
    *hidden, last = run.setup.layers
    if starts := sorted(blocks_in(run.setup.layers)):
        blocks = [at for k in (starts * depth)[:depth] for at in hidden[k : k + BLOCK]]
        before, after = hidden[: starts[0]], hidden[starts[-1] + BLOCK :]
        return with_layers(run, (*before, *blocks, *after, last))
    return with_layers(run, (*(hidden + [next_layer(run.setup)] * depth)[:depth], last))


def next_layer(setup: Setup) -> Layer:
    """A new hidden layer like the last dense one, or else wide enough for what it will read."""
    *hidden, last = setup.layers
    if last.reads != "all":  # The steps that the last layer reads must be kept.
        return Layer(neurons=setup.net.shapes[-2][-1], reads="each")
    if dense := [layer for layer in hidden if layer.is_dense]:
        return dense[-1].but(silenced=(), frozen=False)
    return Layer(neurons=WIDE, activation="relu") if setup.task.shape else Layer()


def with_task(run: Run, task: Task) -> Run:
    """Start again on other data, with the same hidden layers. The last, and the loss, follow it."""
    old = run.entered
    if task == old.task:
        return run
    if isinstance(task, SequenceTask) and isinstance(old.task, SequenceTask):
        return _restarted(run, suited_again(old, task))
    (*hidden, last), training = old.layers, old.training
    if not task.predicts_rows:  # How long it should train depends on its rows.
        reads = "each" if output_layer(task).reads == "each" else last.reads
        data = prepare(task, training.seed)
        layers = *hidden, last.but(neurons=task.outputs, reads=reads)
        layers = default_layers(data) if old.layers == default_layers(old.data) else layers
        return _restarted(run, Setup(data, layers, suited_training(old, data, layers)))
    is_new_kind = task.gives != old.task.gives
    if is_new_kind or task.outputs != old.task.outputs:
        is_usual = last.activation in ("softmax", output_layer(old.task).activation)
        activation = output_layer(task).activation if is_new_kind or is_usual else last.activation
        last = last.but(neurons=task.outputs, activation=activation)
    data = prepare(task, training.seed)
    if is_new_kind:
        training = training.but(loss=default_training(data, (*hidden, last)).loss)
    return _restarted(run, Setup(data, (*hidden, last), training))


def with_values(run: Run, values: Array, example: Setup | None = None) -> Run:
    """Start again on another sequence. If it replaces an example, so do settings that suit it."""
    old = run.setup.task
    if not isinstance(old, SequenceTask) or np.array_equal(values, old.values, equal_nan=True):
        return run
    return _restarted(run, suited_to_values(run.setup, values, example))


def with_text(run: Run, text: str, example: Setup | None = None) -> Run:
    """Start again on another text. A window that the user chose stays, if there is room for it."""
    old = run.setup.task
    if not isinstance(old, TextTask) or text == old.text:
        return run
    if example:  # Its settings were meant for its own text.
        usual = suited_training(run.setup, run.setup.data, run.setup.layers, example)
        run = _restarted(run, replace(run.setup, training=usual))
    fields = old.fields() | {"text": text, "notes": (), "tests_copies": False}
    if old.lines or old.window == usual_window(old.text) or old.window >= len(text) / 2:
        del fields["window"]
    if old.lines == are_examples(lines_of(old.text)):  # The user has not chosen otherwise.
        del fields["lines"], fields["split"]
    return with_task(run, TextTask.of(**fields))


def with_reading(run: Run, first: Task, fresh: Run) -> Run:
    """The `fresh` run of a table that was read anew, with what the user chose for the `first`."""
    old, usual, task = run.entered, Setup.default(first), fresh.setup.task
    changed = old.task.changes_from(first)
    if "given_parts" in changed:  # The reading has the added test rows too, but not as such.
        with suppress(InputError):
            fresh = with_task_settings(fresh, given_parts=changed["given_parts"])
    for name in sorted(changed.keys() & task_cells.SETTINGS & task.fields().keys()):
        with suppress(InputError):  # A choice may not suit the new reading.
            fresh = with_task_settings(fresh, **{name: changed[name]})
    if old.layers != usual.layers:
        is_alike = (task.kind, task.outputs) == (old.task.kind, old.task.outputs)
        with suppress(InputError):
            fresh = with_layers(
                fresh, old.layers if is_alike else (*old.layers[:-1], output_layer(task))
            )
    for name, value in old.training.changes_from(usual.training).items():
        with suppress(InputError):
            fresh = with_training(fresh, **{name: value})
    about = run.about.model_dump(include={"notes", "keep_ignored"})
    return replace(with_about(fresh, **about), pins=run.pins)


def with_task_settings(run: Run, /, **changes: Any) -> Run:
    return with_task(run, run.entered.task.but(**changes))


def with_generator(run: Run, /, **changes: Any) -> Run:
    """Start again on rows that are generated afresh. The user's own stay while the shape does."""
    task = run.entered.task
    if task.generator is None:
        raise InputError("This data does not come from a generator.")
    generator = task.generator.but(**changes)
    fields = {"generator": generator, **generator.data()}
    if task.gives == "classes":
        fields["empty_classes"] = ()
    is_as_wide = fields["inputs"].shape[1] == len(task.columns)
    if not is_as_wide:
        fields = {"input_names": (), "extras": ()} | fields
    fresh = task.but(**fields)
    if is_as_wide and generator.shape == task.generator.shape:
        own = np.flatnonzero(places_in(task.but(**task.generator.data()), task) < 0).tolist()
        inputs, answers = np.vstack([fresh.inputs, task.inputs[own]]), task.answers
        fresh = fresh.with_rows(inputs, [*fresh.answers, *(answers[row] for row in own)])
    return with_task(run, fresh)


def with_point(run: Run, inputs: Sequence[float], answer: Label | Sequence[float]) -> Run:
    """Go on with one more training row: a label, or a regression's target or targets."""
    task = run.entered.task
    given = answer if task.gives == "classes" else np.ravel(answer).tolist()
    change = RowChange.of(inputs=[inputs], answers=[given])
    if isinstance(task, ClassificationTask) and answer not in task.classes:  # Another network.
        rows, labels = np.vstack([task.inputs, inputs]), [*task.labels, answer]
        return with_task(run, task.with_rows(rows, labels, range(len(task.labels))))
    return _with_change(run, change)


def without_points(run: Run, rows: Iterable[int]) -> Run:
    """Go on without these rows. A class keeps its output even if it has no rows left."""
    change = RowChange.of(erased=[int(row) for row in rows])
    if not change.erased:
        return run
    if run.entered is not run.setup:  # The rows on screen have other places in the latest table.
        places = places_in(run.entered.task, run.setup.task)[list(change.erased)]
        change = RowChange.of(erased=places[places >= 0].tolist())
    return _with_change(run, change)


def with_about(run: Run, **changes: Any) -> Run:
    return replace(run, about=run.about.but(**changes))


def with_settings(run: Run, layers: tuple[Layer, ...], training: Training) -> Run:
    """Go on from these weights. When to stop is no change in mid-run, and leaves no mark."""
    old, run = run.setup.training, run.with_stopping_of(training)
    if (training.schedule, training.schedule_length) == (old.schedule, old.schedule_length):
        training = training.but(schedule_length=run.setup.training.schedule_length)
    if (layers, training) == (run.setup.layers, run.setup.training):
        return run
    return with_setup(run, Setup(run.entered.data, layers, training))


def with_setup(run: Run, setup: Setup) -> Run:
    """Go on from these weights with another setup of the same shape."""
    if run.furthest == 0:
        return run.with_start(setup, run.initial)
    return run.with_event(Event(run.epoch, setup))


def with_parameters(run: Run, places: Integers, values: Array) -> Run:
    """Set weights by hand. At epoch 0 they become the start, which Reset returns to."""
    if not (np.abs(values) < BLOWN_UP).all():
        raise InputError("A weight should be a number within ±1e100.")
    event = Event(run.epoch, run.entered, places, values)
    if run.epoch == 0:
        return run.with_start(run.entered, event.applied(run.state, run.setup).parameters)
    return run.with_event(event)


def _with_change(run: Run, change: RowChange) -> Run:
    setup = replace(run.setup, data=run.entered.data.changed(change))
    # At epoch 0 nothing has been learned from an erased row, so no version need keep it.
    run = with_setup(run, setup) if run.epoch else run.with_start(setup, run.state.parameters)
    versions = run.datasets()
    try:
        check_versions(len(versions), max(versions, key=lambda data: data.task.cells))
    except InputError as error:
        raise InputError(f"{error} Reset keeps the points, and forgets the rest.") from None
    return run


def _prepared(setup: Setup) -> Setup:
    """With the split and the scaling fitted afresh."""
    return replace(setup, data=setup.data.afresh(setup.training.seed))


def _restarted(run: Run, setup: Setup) -> Run:
    """Epoch 0 of a new setup. Start weights that the user typed are kept while they still fit."""
    return run.restarted(setup, run.start_for(setup))
