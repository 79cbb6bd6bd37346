"""The `.nnviz` format: what a file may hold, and how that becomes a run and back."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from nnviz.data.dataset import prepare
from nnviz.experiment import edits
from nnviz.experiment.defaults import default_layers, default_training
from nnviz.experiment.layer_entries import (
    Entries,
    Entry,
    LayerEntry,
    layers_of,
    parameters_of,
    spelled_out,
)
from nnviz.experiment.migration import upgraded
from nnviz.experiment.pins import MOST_PINS, PIN_NAMES
from nnviz.experiment.privacy import Trimmer
from nnviz.experiment.run import Pin, Run
from nnviz.experiment.saved_data import Tables, require, short_entry, task_of
from nnviz.experiment.saved_run import SavedRun, resumed, saved_run_of
from nnviz.experiment.settings import COUNTED_FIRST, About, Training
from nnviz.experiment.setup import Setup
from nnviz.problems import InputError
from nnviz.schema import Schema, Several

VERSION = 3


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
    entries = spelled_out(document.network.layers or (), data.shape)
    layers = layers_of(entries, task, data.shape) if entries else default_layers(data)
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
        run = Run.begin(setup, parameters_of(entries, setup, setup.drawn_parameters()))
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
    parameters = parameters_of(entries, setup, run.state.parameters)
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
