"""The part of a saved file that nobody types: how the run got where it is."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from nnviz.data.dataset import Coding, Dataset, RowChange, check_versions
from nnviz.data.split import TEST, TRAINING, VALIDATION
from nnviz.data.tasks import Task
from nnviz.engine.arrays import Array, Integers
from nnviz.engine.optimizers import blank_memory
from nnviz.engine.training import BLOWN_UP, GRADIENT_SIZES
from nnviz.experiment.history import Curve, History
from nnviz.experiment.run import Event, Run, State
from nnviz.experiment.settings import COUNTED_FIRST, MOST_EPOCHS, About, Layer, Training
from nnviz.experiment.setup import Setup
from nnviz.problems import InputError
from nnviz.schema import Bulk, Schema, Several


class SavedState(Schema):
    epoch: int = Field(ge=0, le=MOST_EPOCHS)
    parameters: Bulk
    memory: Bulk | None  # None while it is all zeros.


class SavedData(Schema):
    task: dict[str, Any] | None  # None for the file's own task.
    validation_rows: Bulk = Field(default_factory=lambda: np.empty(0))
    test_rows: Bulk
    coding: Coding


class SavedStage(Schema):
    """The start, or an event."""

    epoch: int = Field(ge=0, le=MOST_EPOCHS)
    data: int = Field(ge=0)  # Its place in `Progress.data`.
    # None if as in the stage before.
    layers: Annotated[Several[Layer], Field(min_length=1), COUNTED_FIRST] | None
    training: Training | None
    places: Bulk
    values: Bulk


class Progress(Schema):
    state: SavedState
    furthest: int = Field(ge=0, le=MOST_EPOCHS)
    diverged: bool
    data: Several[SavedData | RowChange]  # A change is to the one before it.
    stages: Several[SavedStage] = Field(min_length=1)
    keyframes: Several[SavedState] = Field(min_length=1)  # The first has the initial weights.
    traced: Bulk
    history: Bulk
    abandoned: Bulk | None = None


SAVED_KEYFRAME_BYTES = 2_000_000


def progress_of(run: Run) -> Progress:
    stages = (Event(0, run.start), *run.events)
    datasets = {data: place for place, data in enumerate(run.datasets())}
    every = 1 + len(run.keyframes) * 3 * run.initial.nbytes // SAVED_KEYFRAME_BYTES
    return Progress.of(
        state=_saved(run.state),
        furthest=run.furthest,
        diverged=run.diverged,
        data=[
            _saved_data(data, before, run.setup.task)
            for before, data in zip([None, *datasets], datasets, strict=False)
        ],
        stages=[
            SavedStage.of(
                epoch=stage.epoch,
                data=datasets[stage.setup.data],
                layers=_if_new("layers", stage, before),
                training=_if_new("training", stage, before),
                places=stage.places,
                values=stage.values,
            )
            for before, stage in zip([None, *stages], stages, strict=False)
        ],
        keyframes=[_saved(keyframe) for keyframe in run.keyframes[::every]],
        traced=run.history.traced,
        history=run.history.records,
        abandoned=run.abandoned and run.abandoned.records,
    )


def _saved_data(data: Dataset, before: Dataset | None, own: Task) -> SavedData | RowChange:
    if before and data.origin and data.origin[0]() is before and data.task is not own:
        return data.origin[1]
    task = None if data.task is own else data.task.model_dump()
    return SavedData.of(
        task=task,
        validation_rows=data.validation_rows,
        test_rows=data.test_rows,
        coding=data.coding,
    )


def _if_new(part: str, stage: Event, before: Event | None) -> Any:
    value = getattr(stage.setup, part)
    return None if before and value == getattr(before.setup, part) else value


def _saved(state: State) -> SavedState:
    memory = state.memory if state.memory.any() else None
    return SavedState(epoch=state.epoch, parameters=state.parameters, memory=memory)


def resumed(saved: Progress, now: Setup, task_of: Callable[[dict[str, Any]], Task]) -> Run:
    """The saved run, checked against `now`, the setup that the rest of the file describes."""
    count = now.net.parameter_count
    datasets: list[Dataset] = []
    for data in saved.data:
        if isinstance(data, RowChange):
            _require(bool(datasets), "data")
            datasets.append(datasets[-1].changed(data))
        else:
            datasets.append(_dataset(data, now.task if data.task is None else task_of(data.task)))
        check_versions(len(saved.data), datasets[-1])
    stages: list[Event] = []
    for stage in saved.stages:
        stages.append(_event(stage, datasets, stages[-1].setup if stages else now))
    start, *events = stages
    keyframes = tuple(_state(keyframe, count) for keyframe in saved.keyframes)
    history = History(saved.history, _places(saved.traced, count))
    columns = GRADIENT_SIZES + len(now.layers) + len(history.traced)
    _require(len(history.traced) > 0 and history.records.shape[1:] == (columns,), "history")
    for name, epochs in (
        ("events", [event.epoch for event in events]),
        ("keyframes", [keyframe.epoch for keyframe in keyframes]),
        ("history", history.epochs),
        ("state", [saved.state.epoch]),
    ):
        _require(_in_order(epochs, saved.furthest), name)
    _require(keyframes[0].epoch == 0, "keyframes")
    state = _state(saved.state, count)
    return Run(
        About(),
        start.setup,
        tuple(events),
        keyframes,
        history,
        state,
        saved.furthest,
        saved.diverged,
        None if saved.abandoned is None else _curve(saved.abandoned),
    )


def _curve(records: Array) -> Curve:
    _require(records.shape[1:] == (GRADIENT_SIZES,) and len(records) > 0, "abandoned future")
    curve = Curve(records)
    _require(_in_order(curve.epochs, MOST_EPOCHS), "abandoned future")
    return curve


def _in_order(epochs: Iterable[float], last: int) -> bool:
    return all(a <= b for a, b in pairwise([0, *epochs, last]))


def _require(holds: bool, part: str) -> None:
    if not holds:
        raise InputError(f"What was saved as its {part} does not fit the rest of the file.")


def _places(numbers: Array, count: int) -> Integers:
    _require(numbers.ndim == 1 and bool(((numbers >= 0) & (numbers < count)).all()), "positions")
    return numbers.astype(np.int64)


def _dataset(saved: SavedData, task: Task) -> Dataset:
    parts = np.full(len(task.inputs), TRAINING)
    parts[_places(saved.validation_rows, len(parts))] = VALIDATION
    parts[_places(saved.test_rows, len(parts))] = TEST
    return Dataset(task, parts, saved.coding)


def _event(saved: SavedStage, datasets: list[Dataset], before: Setup) -> Event:
    _require(saved.data < len(datasets), "data")
    setup = Setup(
        datasets[saved.data], saved.layers or before.layers, saved.training or before.training
    )
    _require(setup.has_shape_of(before), "layers")
    places = _places(saved.places, setup.net.parameter_count)
    return Event(saved.epoch, setup, places, _weights(saved.values, len(places)))


def _weights(values: Array, count: int) -> Array:
    _require(values.shape == (count,) and bool((np.abs(values) < BLOWN_UP).all()), "weights")
    return values


def _state(saved: SavedState, count: int) -> State:
    blank = blank_memory(count)
    memory = blank if saved.memory is None else saved.memory
    _require(memory.shape == blank.shape, "optimiser state")
    return State(saved.epoch, _weights(saved.parameters, count), memory)
