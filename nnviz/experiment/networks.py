"""What a user may ask for in place of the default network."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nnviz.data.pictures import Albums
from nnviz.data.pretrained.hub import NOTICE, downloaded, frozen_network
from nnviz.data.tables.cells import Watcher, part, unwatched
from nnviz.data.tasks import Task
from nnviz.experiment import edits
from nnviz.experiment.defaults import default_training, output_layer
from nnviz.experiment.fine_tuning import without_first_network
from nnviz.experiment.run import Run
from nnviz.experiment.settings import Layer
from nnviz.experiment.setup import Setup
from nnviz.experiment.skips import block
from nnviz.experiment.task_defaults import transformer_layers
from nnviz.problems import InputError, check_choice


class Wishes(NamedTuple):
    network: str | None = None  # One of NETWORKS.
    picture_size: int | None = None
    pretrained_from: Path | None = None  # A folder with the weights, in place of a download.
    first: Run | None = None  # The network to be fine-tuned.
    before_download: Callable[[], object] = lambda: print(NOTICE, file=sys.stderr)  # May refuse.
    originals: Albums | Sequence[Any] | None = None  # The pictures, before they were scaled down.

    @property
    def need_download(self) -> bool:
        return self.network == "pretrained" and not (self.pretrained_from or downloaded())


def as_wished(run: Run, wishes: Wishes, watcher: Watcher = unwatched) -> Run:
    """Training starts again, unless the run is so already."""
    check_choice("network", wishes.network, NETWORKS)
    if wishes.pretrained_from and wishes.network != "pretrained":
        raise InputError("A folder of weights is only for the network 'pretrained'.")
    if wishes.first and wishes.first.setup.task.is_pictures and run.entered.task.is_pictures:
        run = _read_like(run, wishes.first.setup.task, wishes, watcher)
    if wishes.picture_size is not None:
        from nnviz.data.pictures.originals import at_size  # Here, for a quick launch.

        if wishes.network == "pretrained":
            raise InputError("The pretrained network has a size of its own for the pictures.")
        task = at_size(run.entered.task, wishes.picture_size, wishes.originals, watcher)
        run = run if task == run.entered.task else _begun_on(run, task)
    return NETWORKS[wishes.network](run, wishes, watcher) if wishes.network else run


def _pretrained(run: Run, wishes: Wishes, watcher: Watcher) -> Run:
    from nnviz.data.pictures.originals import check_has_features, with_features

    task = run.entered.task
    if task.frozen_part:
        return run
    check_has_features(task)
    share = 0.5 if wishes.need_download else 0
    if share:
        wishes.before_download()
    frozen = frozen_network(wishes.pretrained_from, part(watcher, 0, share))
    return _begun_on(run, with_features(task, frozen, wishes.originals, part(watcher, share, 1)))


def _read_like(run: Run, first: Task, wishes: Wishes, watcher: Watcher) -> Run:
    """Pictures from files get the first network's size, or the features that it reads."""
    from nnviz.data.pictures.originals import check_has_features, stretched, with_features

    task, size = run.entered.task, first.style.shape[:2]
    if first.frozen_part and not task.frozen_part:
        check_has_features(task)
        return _begun_on(run, with_features(task, first.frozen_part, wishes.originals, watcher))
    if wishes.originals is None or task.gives != "classes" or task.style.shape[:2] == size:
        return run
    return _begun_on(run, stretched(task, size, wishes.originals, watcher))


def _begun_on(run: Run, task: Task) -> Run:
    """With the task's default network. The notes and the pins stay."""
    new = edits.new_run(without_first_network(task), seed=run.setup.training.seed)
    return edits.with_about(run.restarted(new.setup), speed=new.about.speed)


def with_transformer(run: Run, *_: object) -> Run:
    """Start again with a transformer, and with settings that suit it."""
    data, old = run.entered.data, run.setup.training
    if len(data.shape) != 2:
        raise InputError("A transformer needs a text, or rows that are made of steps.")
    if data.task.gives == "tokens":
        layers = transformer_layers(data)
        training = default_training(data, layers, seed=old.seed)
    else:
        embed, last = Layer.of(kind="embed", neurons=16), output_layer(data.task).but(reads="last")
        layers = embed, *block(embed.neurons, heads=2)[:2], last
        training = default_training(data, layers, seed=old.seed, learning_rate=0.005, epochs=50)
    if (layers, training) == (run.setup.layers, old):
        return run
    return run.restarted(Setup(data, layers, training))


NETWORKS: dict[str, Callable[[Run, Wishes, Watcher], Run]] = {
    "transformer": with_transformer,
    "pretrained": _pretrained,
}
