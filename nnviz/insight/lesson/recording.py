"""Writing what a window holds as the next step of a lesson file."""

from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from nnviz.data.task_cells import SETTINGS
from nnviz.experiment import files, pins
from nnviz.experiment.events import Event
from nnviz.experiment.run import STOPPING, Run
from nnviz.experiment.settings import Layer, Training
from nnviz.insight.lesson.course import load_lesson
from nnviz.insight.lesson.step import LessonStep
from nnviz.problems import InputError


def from_the_start(run: Run) -> Run:
    """The run at epoch 0, ready to train to where it is now, through any changes on the way."""
    run = replace(run, events=tuple(event for event in run.events if event.epoch <= run.epoch))
    run = run.with_stopping_of(_stopping_here(run))
    if not run.events:
        return run.restarted(run.start, run.initial)
    return replace(run, history=run.past).on_the_way_to(0)


def _stopping_here(run: Run) -> Training:
    """A rule for stopping stays only if training from the start would not end sooner by it."""
    own = run.setup.training
    errors = run.past.until(run.epoch - 1).train_errors
    if own.target_error is not None and (errors <= own.target_error).any():
        own = own.but(target_error=None)
    if not run.events and run.early_stop == run.epoch and run.furthest <= own.epochs:
        return own
    may_stop = run.events or run.early_stop is not None
    return own.but(epochs=run.epoch, patience=None if may_stop else own.patience)


def without_answer(run: Run) -> Run:
    """For a step that has yet to train: without its future, or a pin that has gone the same way.

    The changes that are to be made at later epochs stay.
    """
    return replace(
        run,
        keyframes=tuple(state for state in run.keyframes if state.epoch <= run.epoch),
        history=replace(run.history, records=run.history.records[: len(run.past.records)]),
        furthest=run.epoch,
        abandoned=None,
        pins=tuple(pin for pin in pins.shown(run) if not _foretells(pin.run, run)),
    )


def _foretells(pinned: Run, run: Run) -> bool:
    def course(of: Run) -> list[Any]:
        stages = (e for e in (Event(0, of.start), *of.events) if e.epoch < pinned.epoch)
        ends = {*STOPPING, "schedule_length"}
        return [
            (e.epoch, e.setup.task, e.setup.layers, e.setup.training.model_dump(exclude=ends))
            for e in stages
        ]

    starts_alike = np.array_equal(pinned.first_model.parameters, run.first_model.parameters)
    return pinned.epoch > run.epoch and starts_alike and course(pinned) == course(run)


def add_step(path: Path, title: str, run: Run, keys: dict[str, Any]) -> int:
    """Add a step that opens the run and has these keys, and return its number.

    A new file gets the title. An old one keeps all that it has, with its comments.
    """
    import tomlkit  # Here, for a quick launch.

    LessonStep.of(**keys)
    is_new = not files.is_file(path)
    number = 1 if is_new else len(load_lesson(path).steps) + 1
    with files.naming("save", path):
        old = tomlkit.dumps({"title": title}) if is_new else path.read_text("utf-8-sig")
        document = tomlkit.parse(old)
        steps = document.setdefault("steps", tomlkit.aot())
        opening = _as_changes_to_an_example(run) or {"open": _saved_beside(path, number, run)}
        step = tomlkit.table() if isinstance(steps, tomlkit.items.AoT) else tomlkit.inline_table()
        for key, value in (opening | keys).items():
            step[key] = _readable(value)
        step.trivia.indent = "\n"  # An empty line before it.
        steps.append(step)
        files.write_whole(path, tomlkit.dumps(document).encode())
    return number


def reword_step(source: Path, path: Path, number: int, words: dict[str, Any]) -> None:
    """Save the lesson at `path` with other words in one step, and beside it the files it opens."""
    import tomlkit

    steps = load_lesson(source).steps
    steps[number - 1].but(**words)
    with files.naming("save", path):
        document = tomlkit.parse(source.read_text("utf-8-sig"))
        step = document.setdefault("steps", [])[number - 1]
        for key, value in words.items():
            if not value and key != "text":
                step.pop(key, None)
            elif step.get(key) != value:
                step[key] = _readable(value)
        opened = {step.open for step in steps if step.open} - set(files.EXAMPLES)
        for name in opened if path.parent != source.parent else ():
            content, copy = (source.parent / name).read_bytes(), path.parent / name
            if copy.exists() and copy.read_bytes() != content:
                raise InputError(f"It needs {name!r} beside it, but another file has that name.")
            files.write_whole(copy, content)
        files.write_whole(path, tomlkit.dumps(document).encode())


def _readable(value: Any) -> Any:
    """A text keeps its lines. A table stays on one line, and gets no heading of its own."""
    import tomlkit

    if isinstance(value, str) and "\n" in value:
        return tomlkit.string(value, multiline=True)
    holder = tomlkit.inline_table()
    holder["value"] = value
    return holder["value"]


def _as_changes_to_an_example(run: Run) -> dict[str, Any] | None:
    """The keys that make this very run from an example, if there are any."""
    example = files.example_titled(run.about.title)
    if example is None or run.furthest > 0 or run.events or run.pins:
        return None
    old, new = files.example(example.name).setup, run.setup
    changes: dict[str, Any] = {"open": example.name}
    usual, own = (setup.task.generator for setup in (old, new))
    if usual and own:
        changes["generator"] = own.changes_from(usual)
    task = new.task.changes_from(old.task)
    changes["task"] = {key: task[key] for key in sorted(task.keys() & SETTINGS)}
    if new.layers != old.layers:
        changes["layers"] = [_keys_of(layer) for layer in new.layers]
    changes["training"] = new.training.changes_from(old.training)
    if None in [*changes["task"].values(), *changes["training"].values()]:
        return None  # TOML cannot say that a setting is empty.
    changes = {key: value for key, value in changes.items() if value}
    with suppress(InputError):
        if _start_alike(LessonStep.of(text="", **changes).start(run, Path()), run):
            return changes
    return None


def _keys_of(layer: Layer) -> dict[str, Any]:
    """Its kind, its size and its activation, and whatever else is not as usual for its kind."""
    unusual = layer.changes_from(Layer.of(kind=layer.kind))
    return layer.model_dump(mode="json", include={"kind", "neurons", "activation", *unusual})


def _start_alike(one: Run, other: Run) -> bool:
    parts = [
        (r.setup.task, r.setup.layers, r.setup.training, r.about.horizon) for r in (one, other)
    ]
    return (
        parts[0] == parts[1]
        and np.array_equal(one.state.parameters, other.state.parameters)
        and np.array_equal(one.setup.data.train_rows, other.setup.data.train_rows)
    )


def _saved_beside(lesson: Path, number: int, run: Run) -> str:
    """Save the run under a name that no file has yet, and return the name."""
    paths = (lesson.with_name(f"{lesson.stem}-{n}{files.SUFFIX}") for n in count(number))
    path = next(path for path in paths if not path.exists())
    files.save(run, path)
    return path.name
