"""The part of a saved file that nobody types: how the run got where it is."""

from bisect import bisect
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from nnviz.data.dataset import Dataset, RowChange, check_versions
from nnviz.engine.arrays import Array
from nnviz.engine.optimizers import blank_memory
from nnviz.engine.training import BLOWN_UP, GRADIENT_SIZES
from nnviz.experiment.events import Event, State
from nnviz.experiment.history import Columns, ErrorCurve, History, width_of
from nnviz.experiment.run import Run
from nnviz.experiment.saved_data import SavedData, Tables, misfit, places_of, require
from nnviz.experiment.settings import COUNTED_FIRST, MOST_EPOCHS, About, Layer, Training
from nnviz.experiment.setup import Setup
from nnviz.schema import Bulk, Schema, Several


class SavedState(Schema):
    epoch: int = Field(ge=0, le=MOST_EPOCHS)
    parameters: Bulk
    memory: Bulk | None  # None while it is all zeros.


class SavedShape(Schema):
    """What a change of shape leaves: the state to go on from, and the history's `Columns`."""

    state: SavedState
    traced: Bulk
    columns: Bulk


class SavedEvent(Schema):
    """The start, or an event."""

    epoch: int = Field(ge=0, le=MOST_EPOCHS)
    data: int = Field(ge=0)  # Its place in `SavedRun.data`.
    # None if as in the stage before.
    layers: Annotated[Several[Layer], Field(min_length=1), COUNTED_FIRST] | None
    training: Training | None
    places: Bulk
    values: Bulk
    reshaped: SavedShape | None = None


class SavedRun(Schema):
    state: SavedState
    furthest: int = Field(ge=0, le=MOST_EPOCHS)
    diverged: bool
    data: Several[SavedData | RowChange]  # A change is to the one before it.
    stages: Several[SavedEvent] = Field(min_length=1)
    keyframes: Several[SavedState] = Field(min_length=1)  # The first has the initial weights.
    traced: Bulk
    history: Bulk
    abandoned: Bulk | None = None


SAVED_KEYFRAME_BYTES = 2_000_000


def saved_run_of(run: Run, tables: Tables) -> SavedRun:
    stages = (Event(0, run.start), *run.events)
    datasets = {data: place for place, data in enumerate(run.datasets())}
    return SavedRun.of(
        state=_saved(run.state),
        furthest=run.furthest,
        diverged=run.diverged,
        data=[
            tables.saved(data, before)
            for before, data in zip([None, *datasets], datasets, strict=False)
        ],
        stages=[
            SavedEvent.of(
                epoch=stage.epoch,
                data=datasets[stage.setup.data],
                layers=_if_new("layers", stage, before),
                training=_if_new("training", stage, before),
                places=stage.places,
                values=stage.values,
                reshaped=stage.state and _saved_shape(stage.state, run.history),
            )
            for before, stage in zip([None, *stages], stages, strict=False)
        ],
        keyframes=[_saved(keyframe) for keyframe in _worth_saving(run)],
        traced=run.history.shapes[0].traced,
        history=run.history.records,
        abandoned=run.abandoned and run.abandoned.records,
    )


def thinned(run: Run) -> Run:
    """With only the keyframes that a file would hold. It rewinds as exactly, but more slowly."""
    return replace(run, keyframes=tuple(_worth_saving(run))).kept()


def _worth_saving(run: Run) -> list[State]:
    """Evenly spread keyframes, and those that training ended with. The state is saved anyway."""
    keyframes = [state for state in run.keyframes if state.epoch == 0 or state.epoch != run.epoch]
    every = 1 + 3 * sum(state.parameters.nbytes for state in keyframes) // SAVED_KEYFRAME_BYTES
    ends = run.furthest, run.final_epoch
    return [state for k, state in enumerate(keyframes) if k % every == 0 or state.epoch in ends]


def _if_new(part: str, stage: Event, before: Event | None) -> Any:
    value = getattr(stage.setup, part)
    return None if before and value == getattr(before.setup, part) else value


def _saved(state: State) -> SavedState:
    memory = state.memory if state.memory.any() else None
    return SavedState(epoch=state.epoch, parameters=state.parameters, memory=memory)


def _saved_shape(state: State, history: History) -> SavedShape:
    columns = history.until(state.epoch).shapes[-1]
    return SavedShape.of(state=_saved(state), traced=columns.traced, columns=columns.places)


def resumed(saved: SavedRun, tables: Tables) -> Run:
    """The saved run, checked against the tables that the rest of the file holds."""
    datasets: list[Dataset] = []
    for data in saved.data:
        if isinstance(data, RowChange):
            require(bool(datasets), "data")
            datasets.append(datasets[-1].changed(data))
        else:
            datasets.append(tables.dataset(data))
        check_versions(len(saved.data), datasets[-1])
    stages: list[Event] = []
    for stage in saved.stages:
        stages.append(_event(stage, datasets, stages[-1] if stages else None))
    start, *events = stages
    history = _history(saved, stages)
    require(_in_order([event.epoch for event in events], MOST_EPOCHS), "events")
    for name, epochs in (
        ("keyframes", [keyframe.epoch for keyframe in saved.keyframes]),
        ("history", history.epochs),
        ("state", [saved.state.epoch]),
    ):
        require(_in_order(epochs, saved.furthest), name)
    require(start.epoch == saved.keyframes[0].epoch == 0, "keyframes")
    state, *keyframes = (
        _state(state, stages[bisect(stages, state.epoch, key=lambda stage: stage.epoch) - 1].setup)
        for state in (saved.state, *saved.keyframes)
    )
    return Run(
        About(),
        start.setup,
        tuple(events),
        tuple(keyframes),
        history,
        state,
        saved.furthest,
        saved.diverged,
        None if saved.abandoned is None else _curve(saved.abandoned),
    ).kept()


def _history(saved: SavedRun, stages: list[Event]) -> History:
    start = stages[0].setup
    traced = places_of(saved.traced, start.net.parameter_count)
    shapes = [Columns.at_first(len(start.layers), traced)]
    width = width_of(shapes)
    for stage, entry in zip(stages, saved.stages, strict=True):
        if entry.reshaped:
            traced = places_of(entry.reshaped.traced, stage.setup.net.parameter_count)
            count = len(stage.setup.layers) + len(traced)
            places = places_of(entry.reshaped.columns, width + count)
            is_each_once = len(places) == len(np.unique(places)) == count
            require(is_each_once and places.min() >= GRADIENT_SIZES, "history")
            shapes.append(Columns(stage.epoch, traced, places))
            width = max(width, width_of(shapes[-1:]))
    is_traced = all(len(shape.traced) for shape in shapes)
    require(is_traced and saved.history.shape[1:] == (width,), "history")
    return History(saved.history, tuple(shapes))


def _curve(records: Array) -> ErrorCurve:
    require(records.shape[1:] == (GRADIENT_SIZES,) and len(records) > 0, "abandoned future")
    curve = ErrorCurve(records)
    require(_in_order(curve.epochs, MOST_EPOCHS), "abandoned future")
    return curve


def _in_order(epochs: Iterable[float], last: int) -> bool:
    return all(a <= b for a, b in pairwise([0, *epochs, last]))


def _event(saved: SavedEvent, datasets: list[Dataset], before: Event | None) -> Event:
    require(saved.data < len(datasets), "data")
    layers = saved.layers or (before.setup.layers if before else None)
    training = saved.training or (before.setup.training if before else None)
    if layers is None or training is None:
        raise misfit("start")
    setup = Setup(datasets[saved.data], layers, training)
    state = _state(saved.reshaped.state, setup) if saved.reshaped else None
    if state:
        require(state.epoch == saved.epoch, "events")
        require(_can_be_reshaped(before, setup, saved.epoch), "layers")
    else:
        require(before is None or setup.has_shape_of(before.setup), "layers")
    places = places_of(saved.places, setup.net.parameter_count)
    return Event(saved.epoch, setup, places, _weights(saved.values, len(places)), state)


def _can_be_reshaped(before: Event | None, setup: Setup, epoch: int) -> bool:
    """A change of shape is its epoch's first event, and leaves the inputs and outputs alone."""
    if before is None or before.epoch >= epoch:
        return False
    return before.setup.data.shape == setup.data.shape and before.setup.sizes[-1] == setup.sizes[-1]


def _weights(values: Array, count: int) -> Array:
    require(values.shape == (count,) and bool((np.abs(values) < BLOWN_UP).all()), "weights")
    return values


def _state(saved: SavedState, setup: Setup) -> State:
    count = setup.net.parameter_count
    blank = blank_memory(count)
    memory = blank if saved.memory is None else saved.memory
    require(memory.shape == blank.shape, "optimiser state")
    return State(saved.epoch, _weights(saved.parameters, count), memory)
