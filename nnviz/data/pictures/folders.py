"""A folder or a zip of pictures: as a task, or as new rows to ask a network about."""

import math
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Image

from nnviz.data.diffusion.task import diffusion_of
from nnviz.data.labels import as_labels, caseless
from nnviz.data.pictures.augmentation import Augment, usual_augment
from nnviz.data.pictures.fitting import row_of
from nnviz.data.pictures.labelling import Places, index_of, listed_in, places_of
from nnviz.data.pictures.listing import File, Listing, Name, files_in
from nnviz.data.pictures.picture_files import (
    NO_PICTURE,
    Pixels,
    is_picture,
    read_each,
    read_picture,
    scaled,
)
from nnviz.data.source import Source, joined
from nnviz.data.split import TRAINING
from nnviz.data.tables.cells import Watcher, part, unwatched
from nnviz.data.tables.new_rows import NewRows
from nnviz.data.tables.reading import SUFFIXES as TABLE_SUFFIXES
from nnviz.data.tasks import ClassificationTask, DiffusionTask, Task
from nnviz.problems import LIMITS, InputError, check_pictures, listed
from nnviz.schema import as_rows

LONGEST_SIDE = 48  # Larger pictures are scaled down to this, so that training stays quick.
SAMPLE = 30  # So many pictures are looked at to choose the size.
FEW = 5000  # More pictures get too few epochs to be learned by heart, and are not augmented.
SCARCE = 1000  # Of so few, none is spared for validation. No default setting is chosen by it.
MOST_TABLES = 10  # With more, there is one beside each picture, and none lists them all.
READ_AS = "Read as"  # So begins the note on their size.
LAYOUT = (
    "It should have a subfolder of pictures for each class, and at least two classes. The classes "
    "may also be in the files' names, as in cat.1.jpg, or in a table such as labels.csv."
)


def read_folder(
    folder: Path, watcher: Watcher = unwatched, target: str = "", is_diffusion: bool = False
) -> ClassificationTask | DiffusionTask:
    """`target` names the classes' column, if they are in a table. Diffusion needs no classes."""
    notes: list[str] = []
    with files_in(folder, watcher) as files:
        places = _sorted_out(files, notes, watcher, target=target)
        if len({place.label for place in places.values()} - {None}) < 2:
            if not is_diffusion:
                raise InputError(" ".join([LAYOUT, *notes]))
            places = {name: place._replace(label="all") for name, place in places.items()}
        if loose := [repr(str(name)) for name in places if places[name].label is None]:
            notes.append(f"Not in any class, so skipped: {listed(loose)}.")
        labelled = {name: files[name] for name in places if places[name].label}
        own = [*labelled.values()]
        size = size_for(lambda k: read_picture(own[k]), len(own), part(watcher, 0, 0.05))
        pictures, white = _read(labelled, size, notes, part(watcher, 0.05, 1))
    labels, parts = ([places[name][k] for name in pictures] for k in range(2))
    if len({*labels}) < (1 if is_diffusion else 2):
        raise InputError(" ".join([LAYOUT, *notes]))
    if TRAINING not in parts:
        raise InputError(" ".join(["No pictures are left to train on.", *notes]))
    fields = picture_fields([*pictures.values()])
    fields = dict(
        **fields | {"notes": [*fields["notes"], *notes]},
        **({"split": "given", "given_parts": parts} if any(parts) else {}),
        labels=as_labels([*map(str, labels)]) if len({*labels}) > 1 else (),
        white=white,
        source=Source.of(columns={"file": joined([*map(str, pictures)])}),
        source_rows=np.arange(len(pictures)),
    )
    return diffusion_of(fields) if is_diffusion else ClassificationTask.of(**fields)


def _sorted_out(
    files: Listing,
    notes: list[str],
    watcher: Watcher,
    known: Collection[str] = (),
    target: str = "",
) -> Places:
    """The class and the part of each file that is a picture."""
    names, others = list[Name](), list[Name]()
    for name, file in files.items():
        watcher(0)
        if file.is_dir():
            notes.append(f"The subfolder {str(name)!r} is empty.")
        else:
            (names if is_picture(file) else others).append(name)
    if not names:
        raise InputError("It has no pictures.")
    places = places_of(names, {}, known)
    tables = [name for name in others if name.suffix.lower() in TABLE_SUFFIXES]
    tables = [name for name in tables if len(tables) <= MOST_TABLES or name.suffix == ".csv"]
    is_needed = not any(place.label for place in places.values())
    in_tables, index = Places(), index_of(names if tables else [])
    for table in tables[:MOST_TABLES]:
        if found := listed_in(table, files[table], index, target, is_needed):
            in_tables |= found
            others.remove(table)
            notes.append(f"The classes are from {str(table)!r}.")
    if target and not in_tables:
        raise InputError(f"It has no table of labels, with a column {target!r}.")
    if others:
        notes.append(f"Skipped {listed([repr(str(name)) for name in others])}. {NO_PICTURE}")
    return places_of(names, in_tables, known) if in_tables else places


def _read(
    files: Listing, size: tuple[int, int], notes: list[str], watcher: Watcher
) -> tuple[dict[Name, Pixels], int | None]:
    """The scaled pictures, and the value of white in those that have more than 8 bits."""

    def small(picture: Image) -> tuple[Pixels, int | None]:
        return scaled(picture, (*size, 3)), picture.info.get("white")

    read, faults = read_each([(str(name), file) for name, file in files.items()], small, watcher)
    notes += faults
    white = max((own for _, (_, own) in read if own), default=None)
    pictures = {Name(name): pixels for name, (pixels, _) in read}
    for name, (_, own) in read:
        if own and own != white:  # It is only darker than the others, and must stay so.
            watcher(1)
            pictures[Name(name)], _ = small(read_picture(files[Name(name)], white))
    return pictures, white


def picture_fields(pictures: list[Pixels]) -> dict[str, Any]:
    """A task's keys for pictures of one size. They are grey, unless any has colour."""
    height, width, _ = pictures[0].shape
    channels = 3 if any(map(_has_colour, pictures)) else 1
    check_pictures(len(pictures), height * width * channels)
    rows = (pixels[..., :channels].reshape(1, -1) for pixels in pictures)
    augment = usual_augment((height, width)) if len(pictures) <= FEW else Augment()
    kind = "colour" if channels == 3 else "grey"
    return {
        "inputs": as_rows(rows, len(pictures), height * width * channels),
        "shape": (height, width, channels),
        "augment": augment,
        "validation_fraction": 0 if augment and len(pictures) <= SCARCE else None,
        "notes": [f"{READ_AS} {kind} pictures, each scaled to {height} × {width} pixels."],
    }


def size_for(
    read: Callable[[int], Image], count: int, watcher: Watcher, longest: int = LONGEST_SIDE
) -> tuple[int, int]:
    """The usual height and width of the pictures, scaled down if they are large or very many."""
    sizes, channels = list[tuple[int, int]](), 1
    for place in np.random.default_rng(0).permutation(count):
        watcher(len(sizes) / SAMPLE)
        with suppress(InputError, OSError):  # It is named when all the files are read.
            picture = read(place)
            sizes.append((picture.height, picture.width))
            channels = 3 if _has_colour(scaled(picture, (16, 16, 3))) else channels
        if len(sizes) == SAMPLE:
            break
    usual = np.median(sizes or [(1, 1)], axis=0)
    room = LIMITS["pixel values"] / (count * channels)
    factor = min(1, longest / usual.max(), math.sqrt(room / usual.prod()))
    height, width = (max(int(side * factor + 1e-9), 1) for side in usual)
    return height, width


def _has_colour(pixels: Pixels) -> bool:
    """JPEG tints a grey picture very slightly."""
    return bool(np.abs(np.diff(pixels.astype(np.int16))).max() > 2)


# New rows to ask a network about


def picture_rows(task: Task, files: Sequence[tuple[str, File]], watcher: Watcher) -> NewRows:
    """From files with their names. One that is no picture is skipped, and named in the notes."""
    check_pictures(len(files), len(task.columns))
    read, faults = read_each(files, partial(row_of, task), watcher, task.style.white, "Cannot use")
    if not read:
        raise InputError(faults[0])
    names, rows = zip(*read, strict=True)
    return NewRows(np.array(rows), faults, {"file": [*names]}, task.dialect)


def new_pictures(task: Task, folder: Path, watcher: Watcher = unwatched) -> NewRows:
    """Their cells are each one's "file", and its "class" if the folder gives that."""
    notes, known = list[str](), [*map(str, task.classes)]
    with files_in(folder, watcher) as files:
        places = _sorted_out(files, notes, watcher, known)
        new = picture_rows(task, [(str(name), files[name]) for name in places], watcher)
    labels = [places[Name(name)].label or "" for name in new.cells["file"]]
    if not any(labels):  # It may be one class's own folder.
        labels = [label for label in known if caseless(label) == caseless(folder.stem)][:1]
        labels *= len(new.rows)
    classes = {"class": labels} if {*labels} & {*known} else {}  # Or its subfolders are no classes.
    return new._replace(notes=notes + new.notes, cells={**new.cells, **classes})
