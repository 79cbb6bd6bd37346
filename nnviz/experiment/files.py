"""Opening and saving."""

import io
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from nnviz.data.diffusion.task import diffusion_of
from nnviz.data.pictures import SUFFIXES as PICTURE_SUFFIXES
from nnviz.data.pictures.near_copies import with_new_test
from nnviz.data.pictures.pixel_tables import read_pixel_table
from nnviz.data.tables.cells import Watcher, unwatched
from nnviz.data.tables.reading import SUFFIXES as TABLE_SUFFIXES
from nnviz.data.tables.reading import Choices, Reading, read_file
from nnviz.data.tasks import Task
from nnviz.data.texts.prose import read_prose
from nnviz.disk import check_can_write_in, draft_in, put_in_place
from nnviz.experiment.document import GalleryPlace, document_of, run_of
from nnviz.experiment.edits import new_run
from nnviz.experiment.run import Run
from nnviz.experiment.saved_data import task_of
from nnviz.folders import RESOURCES
from nnviz.problems import InputError, check_file, check_limit
from nnviz.schema import PIECE

SUFFIX = ".nnviz"
SUFFIXES = SUFFIX, ".json"
RENAME = "Choose another name."
DIFFUSION = Choices(kind="diffusion")
FOR_A_FOLDER = Choices(), Choices(kind="classification"), DIFFUSION  # And perhaps one target.
EXAMPLES = {path.stem: path for path in sorted((RESOURCES / "examples").glob("*.nnviz"))}


class GalleryEntry(NamedTuple):
    name: str
    title: str
    notes: str
    has_mistakes: bool


@cache
def gallery() -> dict[str, list[GalleryEntry]]:
    """The examples by group, in order. No data is made and no network built."""
    contents = {name: json.loads(path.read_bytes()) for name, path in EXAMPLES.items()}
    places = {
        name: GalleryPlace.of(**content.get("gallery", {})) for name, content in contents.items()
    }
    groups: dict[str, list[GalleryEntry]] = {}
    for name in sorted(places, key=lambda name: places[name].place):
        content = contents[name]
        mistakes = content.get("training", {}).get("mistakes")
        entry = GalleryEntry(name, content["title"], content["notes"], bool(mistakes))
        groups.setdefault(places[name].group, []).append(entry)
    return groups


def example_titled(title: str) -> GalleryEntry | None:
    entries = (entry for group in gallery().values() for entry in group)
    return next((entry for entry in entries if entry.title == title), None)


def example(name: str) -> Run:
    return load(EXAMPLES[name])


@cache
def example_task(name: str) -> Task:
    """Much quicker than the whole example, which is split and given a network."""
    return task_of(json.loads(EXAMPLES[name].read_bytes())["task"])


# Path's own methods would raise for a name that is too long, or a folder that is locked.
is_file, is_folder = os.path.isfile, os.path.isdir


def is_album(source: str) -> bool:
    """A folder or a zip. Either may hold pictures."""
    return is_folder(source) or Path(source).suffix.lower() == ".zip"


def written_at(path: Path) -> int | None:
    return path.stat().st_mtime_ns if is_file(path) else None


def is_example(source: str) -> bool:
    """A file of the same name comes first, and so does a folder of pictures."""
    if source not in EXAMPLES or is_file(source):
        return False
    inside = (path for depth in ("*", "*/*", "*/*/*") for path in Path(source).glob(depth))
    return not (is_folder(source) and any(p.suffix.lower() in PICTURE_SUFFIXES for p in inside))


def is_table(source: str) -> bool:
    """Any file is taken for one, unless it is named as an experiment or a zip."""
    is_experiment = Path(source).suffix.lower() in (*SUFFIXES, ".zip") or is_example(source)
    return not is_experiment and (bool(Path(source).suffix) or is_file(source))


def read_table(path: Path, watcher: Watcher = unwatched, choices: Choices = Choices()) -> Reading:
    with naming("open", path):
        return read_file(path, watcher, choices)


def open_text_or_pictures(
    source: str, choices: Choices = Choices(), watcher: Watcher = unwatched, seed: int = 0
) -> Run | None:
    """Prose, a folder or a zip of pictures, or a table of pixels. None for any other source."""
    if is_album(source) and not is_example(source):
        from nnviz.data.pictures.folders import read_folder  # Here, for a quick launch.

        if choices._replace(targets=choices.targets[1:]) not in FOR_A_FOLDER:
            raise InputError(f"Only a table takes such options, and {source!r} is a folder.")
        path = Path(os.path.abspath(source))  # noqa: PTH100 (so that "." has a name)
        with naming("open", path):
            task = read_folder(path, watcher, "".join(choices.targets), choices.kind == "diffusion")
            title = path.name if is_folder(source) else path.stem
            return new_run(with_new_test(task, watcher), title, seed)
    if not is_table(source):
        return None
    with naming("open", path := Path(source)):
        if path.suffix.lower() in PICTURE_SUFFIXES and is_file(source):
            raise InputError(
                "It is one picture. To learn from pictures, open a folder that has a subfolder "
                "of them for each class."
            )
        if text := read_prose(path, choices):
            return new_run(text, path.stem, seed)
        pixels = read_pixel_table(path, watcher, choices)
        return new_run(with_new_test(pixels, watcher), path.stem, seed) if pixels else None


def open_source(
    source: str, choices: Choices = Choices(), watcher: Watcher = unwatched, seed: int = 0
) -> Run:
    """A file, an example, a text, pictures, or a table as first guessed, but for the `choices`.

    A table's settings are suited to its training rows, which depend on the `seed`.
    """
    if run := open_text_or_pictures(source, choices, watcher, seed):
        return run
    if is_table(source):
        with naming("open", path := Path(source)):
            return new_run(read_file(path, watcher, choices).task, path.stem, seed)
    if choices == DIFFUSION and (given := open_source(source)).setup.task.gives == "classes":
        return new_run(diffusion_of(given.entered.task.fields()), given.about.title, seed)
    if choices != Choices():
        raise InputError(f"Only a table takes such options, and {source!r} is not one.")
    if is_example(source):
        return example(source)
    if source and not Path(source).suffix and not os.path.lexists(source):
        raise InputError(
            f"There is no file or example {source!r}. Examples: {', '.join(EXAMPLES)}."
        )
    return load(Path(source))


def load(path: Path) -> Run:
    with naming("open", path):
        check_file(path)
        text = _within_limits(path.read_bytes())
        try:
            content = json.loads(text, object_pairs_hook=_without_repeats)
        except (ValueError, RecursionError) as error:
            raise InputError(f"It is not valid JSON: {error}.") from None
        return run_of(content)


def save(run: Run, path: Path, for_people: bool = True) -> None:
    with naming("save", path):
        check_replaces_nothing(path, run)
        content = io.BytesIO()
        for piece in _json(document_of(run, for_people)):
            # A lone surrogate in a name becomes the JSON escape that it was read from.
            content.write(piece.encode(errors="backslashreplace"))
        content.write(b"\n")
        write_whole(path, _within_limits(content.getvalue()))


def check_can_save(path: Path, run: Run) -> None:
    """For before long training. Under another suffix, the file would be opened as a table."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"Cannot save {path}: it should end in {SUFFIX}.")
    with naming("save", path):
        check_replaces_nothing(path, run)
        if not path.resolve().parent.is_dir():
            raise InputError("There is no such folder.")
        check_can_write_in(path.resolve().parent)
        if path.exists():
            path.open("r+b").close()


def check_replaces_nothing(path: Path, run: Run, *inputs: Path) -> None:
    """An output must not replace the table that the run came from, or another of its `inputs`."""
    if not path.is_file():
        return
    for given in inputs:
        if is_file(given) and path.samefile(given):
            raise InputError(f"That would replace {given.name}, which is being read. {RENAME}")
    task, target = run.setup.task, path.resolve()
    if task.source:
        is_its_table = target.suffix.lower() not in SUFFIXES and task.source.is_file(target)
    else:  # A version 1 file has only its table's name, as its title, and notes on reading it.
        is_named = bool(task.notes) and target.stem == run.about.title
        is_its_table = is_named and target.suffix.lower() in TABLE_SUFFIXES
    if is_its_table:
        raise InputError(f"That would replace the {task.noun} that the network came from. {RENAME}")


def _within_limits(content: bytes) -> bytes:
    """Parsed, a value can take twenty times the room that it does as text."""
    check_limit(len(content), "bytes in a file")
    commas = (content.count(b",", at, at + PIECE) for at in range(0, len(content), PIECE))
    check_limit(sum(commas), "values in a file")
    return content


def write_whole(path: Path, content: bytes) -> None:
    """Write a file so that, whatever happens, it is either the old one or the new one."""
    path = path.resolve()
    draft = draft_in(path.parent)
    try:
        with draft.open("xb") as file:
            if path.exists():
                path.open("r+b").close()  # Replacing it would get round a read-only file's lock.
                shutil.copymode(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        put_in_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def naming(verb: str, path: Path) -> Iterator[None]:
    """Say in any error which file it is about."""
    try:
        yield
    except FileNotFoundError:  # Windows has several wordings for this.
        raise InputError(f"Cannot {verb} {path}: No such file or directory.") from None
    except OSError as error:
        raise InputError(f"Cannot {verb} {path}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"Cannot {verb} {path.name}. {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for key, value in pairs:
        if key in entries:
            raise InputError(f"the key {key!r} is there twice")
        entries[key] = value
    return entries


def _json(value: Any, indent: str = "\n") -> Iterator[str]:
    """JSON for people to read: a line for each key, and each row of numbers on one line.

    It comes in small pieces, between which the window's thread can have Python's lock.
    """
    deeper = indent + "  "
    if isinstance(value, dict) and value:
        for number, (key, item) in enumerate(value.items()):
            yield f"{',' if number else '{'}{deeper}{_flat(key)}: "
            yield from _json(item, deeper)
        yield indent + "}"
    elif isinstance(value, list | tuple) and value and isinstance(value[0], dict | list | tuple):
        for number, item in enumerate(value):
            yield ("," if number else "[") + deeper
            yield from _json(item, deeper)
        yield indent + "]"
    elif isinstance(value, str):
        yield '"'
        yield from (_flat(value[at : at + PIECE])[1:-1] for at in range(0, len(value), PIECE))
        yield '"'
    else:
        yield _flat(value)


def _flat(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)
