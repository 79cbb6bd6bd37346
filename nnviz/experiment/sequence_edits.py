"""When a sequence changes, the settings that the user did not choose are chosen again.

The user chose whatever differs from the usual: an example's own settings, or else the defaults.
"""

from nnviz.data.dataset import Dataset, prepare
from nnviz.data.sequences.task import SequenceTask
from nnviz.data.sequences.windows import Framing
from nnviz.engine.arrays import Array
from nnviz.experiment.defaults import default_layers, default_training
from nnviz.experiment.settings import Layer, Training
from nnviz.experiment.setup import Setup


def suited_again(old: Setup, task: SequenceTask) -> Setup:
    """After an edit of a cell or a setting."""
    before = old.task.as_a(SequenceTask)
    changes = task.changes_from(before)
    needs_trial = changes.keys() & {"values", "test_fraction", "predict"}
    if needs_trial and before.framing == before.best_framing:
        chosen = {name: changes[name] for name in changes.keys() & Framing._fields}
        task = task.but(**task.best_framing._asdict() | chosen)
    return _with_network(old, task, None)


def suited_to_values(old: Setup, values: Array, example: Setup | None) -> Setup:
    """After all the values were typed anew. The user's window stays, if they leave room for it."""
    before = old.task.as_a(SequenceTask)
    fields = before.fields() | {"values": values, "truth": None}
    usual = example.task.as_a(SequenceTask).framing if example else None
    usual = usual or before.but(predict="change").best_framing
    chosen = {
        name: own
        for (name, own), otherwise in zip(before.framing._asdict().items(), usual, strict=True)
        if own != otherwise
    }
    if 2 * chosen.get("window", 0) > len(values):
        del chosen["window"]
    data = {name: fields[name] for name in fields.keys() - Framing._fields}
    task = SequenceTask.of(**data, predict=chosen.get("predict", "change"))
    if chosen.get("window", task.window) != task.window:  # The rest went with another window.
        chosen = Framing(chosen["window"])._asdict() | chosen
    return _with_network(old, task.but(**chosen), example)


def suited_training(
    old: Setup, data: Dataset, layers: tuple[Layer, ...], example: Setup | None = None
) -> Training:
    """For other data or other layers."""
    usual = example.training if example else default_training(old.data, old.layers)
    return default_training(data, layers).but(**old.training.changes_from(usual))


def _with_network(old: Setup, task: SequenceTask, example: Setup | None) -> Setup:
    data = prepare(task, old.training.seed)
    if old.is_recurrent:
        return Setup(data, old.layers, suited_training(old, data, old.layers))
    if old.layers != (example.layers if example else default_layers(old.data)):
        return Setup(data, old.layers, old.training)  # The training was meant for that network.
    layers = default_layers(data)
    return Setup(data, layers, suited_training(old, data, layers, example))
