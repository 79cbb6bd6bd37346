"""Turning what an earlier release saved into today's format.

Anything of the wrong type is handed on as it is, for `document.py` to refuse.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from nnviz.data.texts.task import tidied, usual_window
from nnviz.engine.training import VALIDATION_ERROR
from nnviz.schema import Bulk, Schema

Entry = dict[str, Any]


def upgraded(content: Entry) -> Entry:
    for version, step in enumerate((_from_version_1, _from_version_2), 1):
        if content.get("version") == version:
            content = step(content) | {"version": version + 1}
    return content


def _from_version_2(content: Entry) -> Entry:
    content = _changed({"training": {}} | content, "training", _in_double)
    content = _in_every_task(content, _without_privacy_warning)
    return _in_every_task(content, _text_as_split_before)


def _in_double(training: Entry) -> Entry:
    return {"precision": "double"} | training


def _text_as_split_before(task: Entry) -> Entry:
    """It was always running text, with a window that did not grow with its length."""
    if task.get("kind") != "text":
        return task
    text = task.get("text")
    window = usual_window(tidied(text), may_grow=False) if isinstance(text, str) else 12
    return {"window": window} | task | {"tests_copies": True, "lines": False}


def _without_privacy_warning(task: Entry) -> Entry:
    """It said that a saved file holds the ignored columns."""
    if not isinstance(notes := task.get("notes"), list):
        return task
    return task | {"notes": [n for n in notes if not str(n).startswith("A saved .nnviz file and")]}


def _in_every_task(entry: Entry, change: Callable[[Entry], Entry]) -> Entry:
    """The file's own, and those in its run and its pins."""
    entry = _changed(_changed(entry, "task", change), "run", lambda r: _in_every_task(r, change))
    for key in "data", "pins":
        if isinstance(entry, dict) and isinstance(entry.get(key), list):
            entry = entry | {key: [_in_every_task(item, change) for item in entry[key]]}
    return entry


def _from_version_1(content: Entry) -> Entry:
    content = _in_every_task(_sequence(content), lambda task: {"validation_fraction": 0} | task)
    for key in "history", "abandoned":
        content = _changed(content, "run", partial(_changed, key=key, change=_records))
    return _raw_sums(content)


def _raw_sums(content: Entry) -> Entry:
    """In version 1, rounding errors decided a step's ties. A saved run must replay as it went."""
    run = content.get("run")
    if not (isinstance(run, dict) and isinstance(stages := run.get("stages"), list)):
        return content
    if not any(map(_has_step, stages)):
        return content

    def marked(entry: Entry) -> Entry:
        return _changed(entry, "training", lambda training: training | {"raw_sums": True})

    return marked(content) | {"run": run | {"stages": list(map(marked, stages))}}


def _has_step(stage: Any) -> bool:
    layers = stage.get("layers") if isinstance(stage, dict) else None
    return isinstance(layers, list) and any(
        isinstance(layer, dict) and layer.get("activation") in ("threshold", "signum")
        for layer in layers
    )


def _sequence(content: Entry) -> Entry:
    """Whoever typed a window or a network meant it to go with version 1's default for the other.

    A sequence that has neither gets today's choice of both.
    """
    task, network = content.get("task"), content.get("network", {})
    if not (isinstance(task, dict) and isinstance(network, dict)) or task.get("kind") != "sequence":
        return content
    if "window" in task and network.get("layers") is None:
        return content | {"network": network | {"layers": [{"activation": "linear"}, {}]}}
    is_described = network.get("layers") is not None or network.get("inputs") is not None
    if is_described and isinstance(task.get("values"), list) and "window" not in task:
        window = min(max(len(task["values"]) // 2, 1), 12)
        return _sequence(content | {"task": task | {"window": window}})
    return content


class _Records(Schema):
    history: Bulk


def _records(packed: Entry) -> Any:
    """Version 1 had no column for the validation error."""
    records = _Records.of(history=packed).history
    if records.ndim != 2 or records.shape[1] < VALIDATION_ERROR:
        return records
    return np.insert(records, VALIDATION_ERROR, np.nan, axis=1)


def _changed(entry: Entry, key: str, change: Callable[[Entry], Any]) -> Entry:
    if isinstance(entry, dict) and isinstance(entry.get(key), dict):
        return entry | {key: change(entry[key])}
    return entry
