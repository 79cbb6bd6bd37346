"""The two ways to get a run: from a source, or from data that is in memory."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, get_args

import numpy as np

from nnviz.api.run import FilePath, Run, new_rows, path_of
from nnviz.data.diffusion.task import fit_for_diffusion
from nnviz.data.pictures.near_copies import with_new_test
from nnviz.data.source import Source, joined
from nnviz.data.tables.dates import Order
from nnviz.data.tables.in_memory import autoencoder_fields, task_fields
from nnviz.data.tables.python_data import columns_in
from nnviz.data.tables.reading import Choices
from nnviz.data.tables.times_and_groups import group_numbers
from nnviz.data.tasks import KINDS, SequenceTask, Task
from nnviz.engine.blas import one_blas_thread
from nnviz.experiment import edits, files, labelled
from nnviz.experiment.document import VERSION, run_of
from nnviz.experiment.fine_tuning import fine_tuned, first_network
from nnviz.experiment.networks import Wishes, as_wished
from nnviz.experiment.privacy import saving_notes
from nnviz.experiment.saved_data import task_of
from nnviz.experiment.settings import About, Training
from nnviz.insight.scores import early_notes
from nnviz.problems import InputError, check_choice
from nnviz.schema import check_keys

Columns = str | Sequence[str]
LayerKeys = Mapping[str, Any]
WISHES = "network", "picture_size", "pretrained_from", "start_from"
SHARED = "group", "test", "split", *WISHES


@one_blas_thread()
def load(
    source: FilePath,
    *,
    target: Columns = (),
    ignore: Columns = (),
    group: str | int | None = None,
    test: FilePath | None = None,
    split: str | None = None,
    seed: int | None = None,
    horizon: int | None = None,
    keep_ignored: bool = False,
    **options: Any,
) -> Run:
    """Open a .nnviz file, a table or an example, as `nnviz train` does.

    For a table, `target`, `ignore` and `group` name columns, and `options` may be `kind`,
    `encoding`, `decimal` and `dates`. `test` is a table or a folder that is the whole test, and
    `split` is "random" or "time". For a sequence, `horizon` is how many values to forecast.
    With `keep_ignored`, `save` writes the ignored columns and the removed rows too.

    `network`, `picture_size`, `pretrained_from` and `start_from` are as on the command line, here
    and in `new`. `start_from` may also be a run.
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError("load takes a file or an example's name. For other data, use nnviz.new.")
    wishes = _wishes(options)
    allowed = {"kind": [*KINDS], "decimal": [".", ","], "dates": get_args(Order)}
    named = "target", "ignore", "seed", "horizon", "keep_ignored", *SHARED
    check_keys(options, [*allowed, "encoding", *named])
    for key in allowed.keys() & options.keys():
        check_choice(key, options[key], allowed[key])
    options["group"] = None if group is None else str(group)
    choices = Choices(_names(target), _names(ignore), **options)
    tested = None if test is None else path_of(test)
    run = labelled.open_split(
        str(path_of(source)), choices, seed=seed or 0, split=split, test=tested, wishes=wishes
    )
    run = edits.with_about(run, keep_ignored=keep_ignored)
    if path_of(source).suffix.lower() in files.SUFFIXES:
        for note in *early_notes(run), *saving_notes(run, "load it with keep_ignored=True"):
            warnings.warn(note, stacklevel=3)
    if horizon is not None:
        if not isinstance(run.setup.task, SequenceTask):
            raise InputError('A horizon needs a sequence. For a table, add kind="sequence".')
        run = edits.with_about(run, horizon=horizon)
    return Run(run if seed is None else edits.with_training(run, seed=seed))


@one_blas_thread()
def new(
    x: Any = None,
    y: Any = None,
    *,
    layers: int | Iterable[int | LayerKeys] | None = None,
    output: LayerKeys | None = None,
    group: Any = None,
    test: Any = None,
    **keys: Any,
) -> Run:
    """A run at epoch 0, that learns y from x.

    x is rows × inputs: lists, an array or a DataFrame. Pictures may be arrays, files or Pillow's.
    y has an answer for each row, or names a column of x. With no y, a single list of values is a
    sequence to continue, and a string is a text to learn.

    `group` names a column of x, or has a value for each row: equal ones stay in one part. `test`
    is the whole test: (x, y), a table that has both, or a file.

    `layers` are the hidden ones, each a number of neurons or a layer's keys. `output` has keys for
    the last layer. All other keywords are keys of a file, such as `kind` or `learning_rate`.
    """
    from nnviz.data.pictures.in_memory import items_of, photos_in  # Here, for a quick import.

    task_keys = {key for kind in KINDS.values() for key in kind.model_fields}
    known = *Training.model_fields, *About.model_fields, *task_keys, *SHARED
    check_keys(keys, {*known, "layers", "output"})
    about = {key: keys.pop(key) for key in About.model_fields if key in keys}
    training = {key: keys.pop(key) for key in Training.model_fields if key in keys}
    kind = keys.pop("kind", None)
    check_choice("kind", kind, [*KINDS])
    if x is None and (y is not None or not keys):
        raise InputError("There is no data to learn from. Give x and y, or a sequence's values.")
    x = [*x] if isinstance(x, Iterator) else x  # Such as the files that `Path.glob` finds.
    wishes = _wishes(keys)
    if (first := wishes.first) and (layers is not None or output is not None):
        raise InputError("With start_from, the layers are those of the first network.")
    has_wishes = wishes != Wishes(first=first) or (first and first.setup.task.is_pictures)
    originals = [*items_of(x)] if has_wishes else None
    photos = None if "shape" in keys else photos_in(x)
    if photos:
        photos = fit_for_diffusion(photos) if kind == "diffusion" else photos
        x = photos.pop("inputs").reshape(-1, *photos["shape"])
    if x is None:
        task: dict[str, Any] = {"kind": kind}
    elif kind == "text" or (isinstance(x, str) and y is None and kind is None):
        task = _text_fields(x, y, is_meant=kind == "text")
    elif y is None and isinstance(keys.get("targets"), str):
        task = autoencoder_fields(x) | {"kind": kind or "regression"}
    else:
        column = group if isinstance(group, str) else None
        task = task_fields(x, y, kind, keys.get("input_names", ()), column)
    network = _network(layers, output)
    if photos:
        task["notes"] = [*photos["notes"], *task.get("notes", ())]
        task |= {key: photos[key] for key in ("augment", "validation_fraction")}
    if len(task.get("shape", ())) == 2 and _wants_pictures(task, network):
        task["shape"] = *task["shape"], 1  # Grey pictures, as they usually come.
    task |= keys
    if has_wishes:  # Before the test, so that its pictures are read in the same way.
        usual = edits.new_run(task_of(_with_split_keys(task, x, group, None)))
        wished = as_wished(usual, wishes._replace(originals=originals if photos else None)).setup
        task = wished.task.fields() | {key: keys[key] for key in keys.keys() & {"augment"}}
        if not network:
            network = {"layers": [layer.fields() for layer in wished.layers]}
            training = wished.training.fields() | training
    document = {
        "format": "nnviz",
        "version": VERSION,
        **about,
        "task": _with_split_keys(task, x, group, test),
        "network": network,
        "training": training,
    }
    return Run(fine_tuned(run_of(document), first) if first else run_of(document))


def _wishes(keys: dict[str, Any]) -> Wishes:
    """They are taken out of the keys."""
    network, size, folder, first = (keys.pop(key, None) for key in WISHES)
    if first is not None:
        first = first_network(first._run if isinstance(first, Run) else str(path_of(first)))
    return Wishes(network or (folder and "pretrained"), size, folder and path_of(folder), first)


def _text_fields(x: Any, y: Any, is_meant: bool) -> dict[str, Any]:
    if y is not None:
        raise InputError("A text takes no y: each character is the answer to those before it.")
    is_name = isinstance(x, str) and (re.fullmatch(r"\S+\.\w{1,5}", x) or files.is_file(x))
    if not is_meant and (is_name or x in files.EXAMPLES):
        raise InputError(
            f'{x!r:.60} looks like a name. To open it, use nnviz.load, or else add kind="text".'
        )
    return {"kind": "text", "text": x}


def _network(hidden: Any, output: LayerKeys | None) -> dict[str, Any]:
    if hidden is None and output is not None:
        raise InputError("With output, give the hidden layers too. For none, write layers=[].")
    if hidden is None:
        return {}
    is_one = isinstance(hidden, str | Mapping) or not isinstance(hidden, Iterable)
    return {"layers": [*map(_layer, [hidden] if is_one else hidden), output or {}]}


def _wants_pictures(task: dict[str, Any], network: dict[str, Any]) -> bool:
    """Rows of two axes may also be steps × channels. With no layers given, their shape decides."""
    if network:
        return any(layer.get("kind") in ("conv", "pool") for layer in network["layers"])
    shorter, longer = sorted(task["shape"])
    is_whole = not np.isnan(task["inputs"]).any()
    return bool(is_whole and shorter >= 8 and longer <= 2 * shorter)


def _layer(given: Any) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return dict(given)
    if isinstance(given, Integral) and not isinstance(given, bool):
        return {"neurons": int(given)}
    raise InputError(f"A layer should be a number of neurons or a dict, not {given!r:.40}.")


def _names(columns: Columns | int) -> tuple[str, ...]:
    return tuple(map(str, [columns] if isinstance(columns, str | int) else columns))


# What `new` is told about the split: each row's group, and the rows of the test


def _with_split_keys(keys: dict[str, Any], x: Any, group: Any, test: Any) -> dict[str, Any]:
    """A task's keys, with its groups, its near-copies and its test."""
    if group is None and test is None and np.size(keys.get("shape", ())) != 3:
        return keys
    is_given = test is not None and keys.get("split") == "given"
    task = labelled.table_of(task_of(keys | {"split": "random"} if is_given else keys))
    if group is not None and not task.group_name:
        names = [] if isinstance(group, str) else columns_in(group)[0][0].texts
        if len(names) != len(task.inputs):
            raise InputError("group should name a column of x, or have a value for each row.")
        task = task.but(groups=group_numbers(names), group_name="group")
    if test is None:
        return with_new_test(task).fields()
    reader = task
    if isinstance(group, str):  # The test's groups are matched to the task's by their names.
        owners = joined(_cells(x).get(task.group_name, []))
        reader = task.but(source=Source.of(columns={task.group_name: owners}))
    return labelled.with_test(task, _test_rows(reader, test)).fields()


def _test_rows(task: Task, test: Any) -> labelled.Labelled:
    if isinstance(test, str | os.PathLike):
        return labelled.read_labelled(task, path_of(test))
    x, y = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
    new = new_rows(task, x)._replace(cells=_cells(x) if task.source or y is None else {})
    answers = labelled.answer_columns(task, new.cells) if y is None else [*_cells(y).values()]
    return labelled.labelled(task, new, answers)


def _cells(x: Any) -> dict[str, list[str]]:
    return {cells.name or f"x{k}": cells.texts for k, cells in enumerate(columns_in(x)[0], 1)}
