"""The `.nnviz` format: what a file may hold, and how that becomes a run and back."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from nnviz.data.dataset import prepare
from nnviz.data.tasks import Task
from nnviz.engine.arrays import Array
from nnviz.engine.layer import Shape, axis_word
from nnviz.engine.model import Model
from nnviz.experiment import edits, skips
from nnviz.experiment.defaults import default_layers, default_training, output_layer
from nnviz.experiment.migration import upgraded
from nnviz.experiment.pins import MOST_PINS, PIN_NAMES
from nnviz.experiment.privacy import Trimmer
from nnviz.experiment.run import Pin, Run
from nnviz.experiment.saved_data import Tables, require, task_of
from nnviz.experiment.saved_run import SavedRun, resumed, saved_run_of
from nnviz.experiment.saved_source import short_entry
from nnviz.experiment.settings import (
    COUNTED_FIRST,
    OR_BLOCK,
    About,
    BlockEntry,
    Layer,
    LayerEntry,
    Training,
)
from nnviz.experiment.setup import Setup
from nnviz.problems import InputError, listed
from nnviz.schema import Schema, Several

VERSION = 3


Entry = Annotated[LayerEntry, OR_BLOCK]
Entries = list[tuple[int, LayerEntry]]  # One for each layer, with its place in the file's list.


class NetworkEntry(Schema):
    inputs: int | None = None
    layers: Annotated[Several[Entry], Field(min_length=1), COUNTED_FIRST] | None = None


class GalleryPlace(Schema):
    """Where an example stands in the gallery."""

    group: str = "More"
    place: float = 1000


class SavedPin(Schema):
    name: str = Field(pattern=f"^[{PIN_NAMES}]$")
    title: str = ""
    run: SavedRun


class Document(About):
    format: Literal["nnviz"]
    version: Literal[3]
    gallery: GalleryPlace = GalleryPlace()
    task: dict[str, Any]
    network: NetworkEntry = NetworkEntry()
    training: Training = Training()
    run: SavedRun | None = None
    pins: Several[SavedPin] = Field((), max_length=MOST_PINS)


def document_of(run: Run, for_people: bool = True) -> dict[str, Any]:
    """An autosave is not `for_people`: it is private, and has to be quick.

    So it has the whole table, unshortened, and does not list the weights that the run has packed.
    """
    setup, model, tables = run.setup, run.model, Tables(run.setup.task)
    if for_people and not run.about.keep_ignored:
        tables = Tables(setup.task, written=Trimmer(run).trimmed)
    task = tables.whole[0]
    layers = [
        LayerEntry.of(**layer.fields(), **model.arrays(k)) if for_people else layer
        for k, layer in enumerate(setup.layers)
    ]
    content = {
        "format": "nnviz",
        "version": VERSION,
        **run.about.model_dump(),
        "task": short_entry(task) if for_people else task.model_dump(),
        "network": {
            "inputs": setup.sizes[0],
            "layers": [layer.model_dump(exclude_none=True) for layer in layers],
        },
        "training": setup.training.model_dump(),
        "run": saved_run_of(run, tables).model_dump(),
    }
    if run.pins:
        content["pins"] = [_saved_pin(pin, tables).model_dump() for pin in run.pins]
    return content


def _saved_pin(pin: Pin, tables: Tables) -> SavedPin:
    return SavedPin.of(name=pin.name, title=pin.run.about.title, run=saved_run_of(pin.run, tables))


def _pin(saved: SavedPin, tables: Tables) -> Pin:
    try:
        run = resumed(saved.run, tables)
    except InputError as error:
        raise InputError(f'pins: {error} Delete "pins" to open the file without them.') from None
    return Pin(saved.name, replace(run, about=About(title=saved.title)))


def run_of(content: Any) -> Run:
    _check_format(content)
    document = Document.of(**upgraded(content))
    task = task_of(document.task)
    data = prepare(task, document.training.seed)
    entries = _spelled_out(document.network.layers or (), data.shape)
    layers = _layers(entries, task, data.shape) if entries else default_layers(data)
    chosen = document.training.model_dump(exclude_unset=True)
    if any(entry.arrays() for _, entry in entries):  # Typed weights keep all their digits.
        chosen = {"precision": "double"} | chosen
    setup = Setup(data, layers, default_training(data, layers, **chosen))
    if document.network.inputs not in (None, setup.sizes[0]):
        raise InputError(
            f"network.inputs is {document.network.inputs}, but the task has {setup.sizes[0]}."
        )
    about = About(**{name: getattr(document, name) for name in About.model_fields})
    tables = Tables(task, [data])  # If the saved split is this one, its rows are scaled only once.
    if document.run is None:
        run = Run.begin(setup, _parameters(entries, setup, setup.drawn_parameters()))
    else:
        run = _resumed(document.run, tables, entries, setup)
    return replace(run, about=about, pins=tuple(_pin(pin, tables) for pin in document.pins))


def _resumed(saved: SavedRun, tables: Tables, entries: Entries, setup: Setup) -> Run:
    """`entries` and `setup` are what the rest of the file describes."""
    try:
        run = resumed(saved, tables)
        require(run.setup.has_shape_of(setup), "layers")
    except InputError as error:
        raise InputError(f'run: {error} Delete "run" to start again from the weights.') from None
    # Settings and weights that were edited by hand after saving count as changes in mid-run.
    run = edits.with_settings(run, setup.layers, setup.training)
    parameters = _parameters(entries, setup, run.state.parameters)
    if len(edited := np.flatnonzero(parameters != run.state.parameters)):
        run = edits.with_parameters(run, edited, parameters[edited])
    return run


def _check_format(content: Any) -> None:
    """Comes first, since a newer file's unknown keys are not what is wrong with it."""
    if not isinstance(content, dict) or content.get("format") != "nnviz":
        raise InputError('This is not an nnviz file: it lacks "format": "nnviz".')
    version = content.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"This file has format version {version}, from a newer nnviz; "
            f"this one reads up to version {VERSION}."
        )


def _spelled_out(typed: tuple[LayerEntry | BlockEntry, ...], shape: Shape) -> Entries:
    """Each block becomes its five layers, and any width that is left out comes from the weights."""
    entries, width = Entries(), shape[-1]
    for place, entry in enumerate(typed):
        if isinstance(entry, BlockEntry):
            block = skips.block(width, entry.heads, entry.causal)
            entries += [(place, LayerEntry.of(**layer.fields())) for layer in block]
            continue
        weights = entry.arrays().get("weights")
        if entry.has("neurons") and weights is not None and "neurons" not in entry.model_fields_set:
            neurons = -(-len(weights) // max(len(entry.declared.gates), 1))
            entry = entry.model_copy(update={"neurons": neurons})
        entries.append((place, entry))
        width = getattr(entry, entry.width_key) if entry.width_key else width
    return entries


def _layers(entries: Entries, task: Task, shape: Shape) -> tuple[Layer, ...]:
    """What the last entry leaves out comes from the task."""
    keys = set(Layer.model_fields)
    *hidden, last = (entry.model_dump(exclude_unset=True, include=keys) for _, entry in entries)
    if last.get("reads") == "each" and task.gives == "numbers":  # They are shared among the steps.
        last = {"neurons": max(task.outputs // shape[0], 1), "activation": "linear"} | last
    elif entries[-1][1].has("reads"):
        last = output_layer(task).fields() | last
    return tuple(Layer.of(**given) for given in (*hidden, last))


def _parameters(entries: Entries, setup: Setup, otherwise: Array) -> Array:
    model = Model(setup.net, otherwise.copy())
    for k, (place, entry) in enumerate(entries):
        where, arrays = f"network.layers[{place}]", model.arrays(k)
        for name, given in entry.arrays().items():
            if name not in arrays:
                raise InputError(f"{where} is a {entry.kind} layer, which has no {name}.")
            axes, role = entry.declared.arrays[name][:2]
            arrays[name][:] = _shaped(given, arrays[name].shape, axes, f"{where}.{name}")
            if role == "bias" and entry.bias == "off" and given.any():
                raise InputError(f"{where} has its biases off, so they should all be 0.")
    return model.parameters


def _shaped(given: Array, shape: tuple[int, ...], axes: str, where: str) -> Array:
    if given.ndim == len(shape) - 1 and given.ndim % 2:
        given = given[..., None]  # A single column or channel may be typed without its brackets.
    if given.shape == shape:
        return given
    wanted, found = (" × ".join(map(str, sizes)) for sizes in (shape, given.shape))
    first, *others = map(axis_word, axes.split())
    if not others:
        raise InputError(f"{where} should have {wanted}, not {found}.")
    if len(others) > 1:
        raise InputError(f"{where} should be {wanted}, by {listed([first, *others])}, not {found}.")
    raise InputError(f"{where} should be {wanted}, a row for each {first}, but is {found}.")
