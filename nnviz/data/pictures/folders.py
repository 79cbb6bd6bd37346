"""A folder with a subfolder of pictures for each class."""

import math
import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from nnviz.data.labels import as_labels
from nnviz.data.pictures.picture_files import Pixels, read_picture, scaled
from nnviz.data.pictures.rows import as_rows
from nnviz.data.source import Source, joined
from nnviz.data.tables.cells import Watcher, part, unwatched
from nnviz.data.tasks import ClassificationTask
from nnviz.problems import LIMITS, InputError, check_pictures, listed

LONGEST_SIDE = 48  # Larger pictures are scaled down to this, so that training stays quick.
SAMPLE = 30  # So many pictures are looked at to choose the size.
CLUTTER = "__macosx", "thumbs.db", "desktop.ini", "icon\r"  # What systems leave in folders.
SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation"}
LAYOUT = "It should have a subfolder of pictures for each class, and at least two classes."


def read_folder(folder: Path, watcher: Watcher = unwatched) -> ClassificationTask:
    notes: list[str] = []
    class_of = _classes_of_files(folder, notes, watcher)
    height, width = _size_for([*class_of], part(watcher, 0, 0.05))
    pictures, skipped = dict[Path, Pixels](), defaultdict[str, list[str]](list)
    for count, path in enumerate(class_of):
        watcher(0.05 + 0.95 * count / len(class_of))
        try:
            pictures[path] = scaled(read_picture(path), (height, width, 3))
        except (InputError, OSError) as error:
            why = f"{error.strerror}." if isinstance(error, OSError) else str(error)
            skipped[why].append(repr(_name(path, folder)))
    notes += [f"Skipped {listed(names)}. {why}" for why, names in skipped.items()]
    labels = [class_of[path] for path in pictures]
    if len({*labels}) < 2:
        raise InputError(" ".join([LAYOUT, *notes]))

    channels = 3 if any(map(_has_colour, pictures.values())) else 1
    check_pictures(len(pictures), height * width * channels)
    kind = "colour" if channels == 3 else "grey"
    notes.insert(0, f"Read as {kind} pictures, each scaled to {height} × {width} pixels.")
    rows = (pixels[..., :channels].reshape(1, -1) for pixels in pictures.values())
    return ClassificationTask.of(
        inputs=as_rows(rows, len(pictures), height * width * channels),
        shape=(height, width, channels),
        labels=as_labels(labels),
        notes=notes,
        source=Source.of(columns={"file": joined([_name(path, folder) for path in pictures])}),
        source_rows=np.arange(len(pictures)),
    )


def _classes_of_files(folder: Path, notes: list[str], watcher: Watcher) -> dict[Path, str]:
    class_of: dict[Path, str] = {}
    for subfolder in _class_folders(folder, notes):
        count = len(class_of)
        for path in _files_under(subfolder, watcher):
            class_of[path] = _name(subfolder, subfolder.parent)
            if len(class_of) > LIMITS["pictures"]:
                raise InputError(
                    f"It has more than {LIMITS['pictures']:,} files, which is the limit."
                )
        if len(class_of) == count:
            notes.append(f"The subfolder {_name(subfolder, folder)!r} is empty.")
    return class_of


def _class_folders(top: Path, notes: list[str]) -> list[Path]:
    """They may lie deeper: in the one folder of an unpacked archive, or in `train` and `test`."""
    folders, loose = _contents(top)
    while len(folders) == 1 and not folders[0].is_symlink() and (inner := _contents(folders[0]))[0]:
        folders, loose = inner[0], loose + inner[1]
    if len(folders) > 1 and {folder.name.lower() for folder in folders} <= SPLITS:
        names = [repr(folder.name) for folder in folders]
        notes.append(f"The folders {listed(names)} were put together, and then split afresh.")
        splits = [_contents(folder) for folder in folders]
        folders = [folder for subfolders, _ in splits for folder in subfolders]
        loose += [path for _, files in splits for path in files]
    if len(folders) < 2:
        raise InputError(LAYOUT)
    if loose:
        names = [repr(_name(path, top)) for path in loose]
        notes.append(f"Not in the subfolder of any class, so skipped: {listed(names)}.")
    return folders


def _files_under(folder: Path, watcher: Watcher) -> Iterator[Path]:
    watcher(0)
    subfolders, files = _contents(folder)
    yield from files
    for subfolder in subfolders:
        if not subfolder.is_symlink():  # It could lead round in a circle.
            yield from _files_under(subfolder, watcher)


def _contents(folder: Path) -> tuple[list[Path], list[Path]]:
    """Its subfolders and its files, in order of name, without the hidden ones."""
    with os.scandir(folder) as entries:
        shown = [e for e in entries if not e.name.startswith(".") and e.name.lower() not in CLUTTER]
    shown.sort(key=lambda entry: entry.name)
    return [Path(e) for e in shown if e.is_dir()], [Path(e) for e in shown if not e.is_dir()]


def _size_for(paths: list[Path], watcher: Watcher) -> tuple[int, int]:
    """The usual height and width of the pictures, scaled down if they are large or very many."""
    sizes, channels = list[tuple[int, int]](), 1
    for place in np.random.default_rng(0).permutation(len(paths)):
        watcher(len(sizes) / SAMPLE)
        with suppress(InputError, OSError):  # It is named when all the files are read.
            picture = read_picture(paths[place])
            sizes.append((picture.height, picture.width))
            channels = 3 if _has_colour(scaled(picture, (16, 16, 3))) else channels
        if len(sizes) == SAMPLE:
            break
    usual = np.median(sizes or [(1, 1)], axis=0)
    room = LIMITS["pixel values"] / (max(len(paths), 1) * channels)
    factor = min(1, LONGEST_SIDE / usual.max(), math.sqrt(room / usual.prod()))
    height, width = (max(int(side * factor + 1e-9), 1) for side in usual)
    return height, width


def _has_colour(pixels: Pixels) -> bool:
    """JPEG tints a grey picture very slightly."""
    return bool(np.abs(np.diff(pixels.astype(np.int16))).max() > 2)


def _name(path: Path, folder: Path) -> str:
    """A Mac stores an accent apart from its letter."""
    return unicodedata.normalize("NFC", path.relative_to(folder).as_posix())
