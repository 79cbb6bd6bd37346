"""A task's pictures, read again from where they came: at another size, or for their features."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from math import prod
from typing import Any

import numpy as np
from PIL import Image

from nnviz.data.pictures import Albums, in_test
from nnviz.data.pictures.folders import READ_AS, picture_fields, size_for
from nnviz.data.pictures.in_memory import picture_of
from nnviz.data.pictures.listing import Name, files_in, on_all_cores
from nnviz.data.pictures.picture_files import read_picture, scaled
from nnviz.data.pretrained import FEATURES, THUMBNAIL
from nnviz.data.pretrained.frozen import Frozen
from nnviz.data.pretrained.task import PretrainedTask
from nnviz.data.tables.cells import Watcher, part
from nnviz.data.tasks import ClassificationTask, Task
from nnviz.problems import LIMITS, InputError, check_pictures
from nnviz.schema import as_rows

# Their folders, or what Python gave for each. With None, there are only the task's own.
Originals = Albums | Sequence[Any] | None
SIZES = range(8, 257)
WIDTH = prod(THUMBNAIL) + FEATURES


def check_has_features(task: Task) -> None:
    if not (task.is_pictures and task.gives == "classes"):
        raise InputError("A pretrained network needs pictures to classify.")
    if (count := len(task.inputs)) > (most := LIMITS["pixel values"] // WIDTH):
        raise InputError(f"There are {count:,} pictures; a pretrained network takes {most:,}.")


def with_features(task: Task, frozen: Frozen, originals: Originals, watcher: Watcher) -> Task:
    count = len(task.inputs)
    with _pictures(task, originals, watcher) as (picture, notes):
        found = on_all_cores(lambda row: frozen.row_of(picture(row))[None], count, watcher)
        inputs = as_rows(found, count, WIDTH)
    changes = {"inputs": inputs, "shape": THUMBNAIL, "pretrained": frozen, "augment": {}}
    return PretrainedTask.of(**_kept(task, notes, THUMBNAIL[0]) | changes)


def at_size(task: Task, side: int, originals: Originals, watcher: Watcher) -> Task:
    """As pixels, with this many along their longer side, unless they have fewer."""
    if not (task.is_pictures and task.gives == "classes"):
        raise InputError("Only pictures to classify can be given another size.")
    if not isinstance(side, int | np.integer) or side not in SIZES:
        raise InputError(f"A picture's size is from {SIZES[0]} to {SIZES[-1]}, not {side!r:.40}.")
    with _pictures(task, originals, watcher) as (picture, _):
        size = size_for(picture, len(task.inputs), part(watcher, 0, 0), side)
    return stretched(task, size, originals, watcher)


def stretched(task: Task, size: Sequence[int], originals: Originals, watcher: Watcher) -> Task:
    """To this very height and width."""
    count, shape = len(task.inputs), (*size, 3)
    check_pictures(count, prod(size))
    with _pictures(task, originals, watcher) as (picture, notes):
        fields = picture_fields(
            [*on_all_cores(lambda k: scaled(picture(k), shape), count, watcher)]
        )
    kept = _kept(task, [*fields.pop("notes"), *notes], max(shape[:2]))
    new = ("inputs", "shape", "augment") if task.frozen_part else ("inputs", "shape")
    return ClassificationTask.of(**kept | {name: fields[name] for name in new})


def _kept(task: Task, notes: list[str], side: int) -> dict[str, Any]:
    """Its labels, its split, and all else that does not depend on its pixels."""
    names = ClassificationTask.model_fields.keys() - {"input_names", "generator"}
    others = [note for note in task.notes if not note.startswith(READ_AS)]
    kept = {name: getattr(task, name) for name in names}
    shift = round(kept["augment"].shift * side / max(task.style.shape[:2]))
    return kept | {"notes": [*notes, *others], "augment": kept["augment"].but(shift=shift)}


@contextmanager
def _pictures(
    task: Task, originals: Originals, watcher: Watcher
) -> Iterator[tuple[Callable[[int], Image.Image], list[str]]]:
    """What gives each row's picture, and any note on it. All rows must be read alike."""
    style, names = task.style, task.file_names
    if isinstance(originals, Albums) and all(names):
        with ExitStack() as opened:
            files = opened.enter_context(files_in(originals.own, watcher))
            if test := originals.test:
                found = opened.enter_context(files_in(test, watcher))
                files |= {Name(in_test(test, name)): file for name, file in found.items()}

            def from_file(row: int) -> Image.Image:
                try:
                    return read_picture(files[Name(names[row])], style.white)
                except (KeyError, OSError, InputError):
                    raise InputError(
                        f"{names[row]!r} has changed. Open the folder again."
                    ) from None

            yield from_file, []
    elif isinstance(originals, Sequence) and len(originals) == len(task.inputs):
        yield (lambda row: picture_of(originals[row], style.white)), []
    else:
        note = f"{READ_AS} the {style.shape[0]} × {style.shape[1]} pixels that it had of each."
        yield (lambda row: picture_of(style.bytes_of(task.inputs[row]))), [note]
