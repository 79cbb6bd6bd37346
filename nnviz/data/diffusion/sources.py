"""The rows of a folder or of a classification, as a task of diffusion."""

from math import prod, sqrt
from typing import Any

import numpy as np

from nnviz.data.diffusion.task import MOST_NUMBERS, DiffusionTask
from nnviz.engine.arrays import Array


def diffusion_of(fields: dict[str, Any]) -> DiffusionTask:
    """From a classification's keys."""
    fields = {key: own for key, own in fields.items() if key in DiffusionTask.model_fields}
    others = {"kind": "diffusion", "generator": None, "extras": ()}
    return DiffusionTask.of(**fit_for_diffusion(fields) | others)


def fit_for_diffusion(fields: dict[str, Any]) -> dict[str, Any]:
    """Pictures are not augmented, and any that are too large to make are scaled down."""
    shape: tuple[int, ...] = fields.get("shape") or ()
    fields = fields | {"augment": {}}
    if len(shape) != 3 or prod(shape) <= MOST_NUMBERS:
        return fields
    height, width = (max(int(side * sqrt(MOST_NUMBERS / prod(shape))), 1) for side in shape[:2])
    pixels = fields["inputs"][:, : prod(shape)]  # Without a pretrained network's features.
    lower = _averaging(height, shape[0]) @ pixels.reshape(len(pixels), shape[0], -1)
    rows = (_averaging(width, shape[1]) @ lower.reshape(-1, *shape[1:])).reshape(len(pixels), -1)
    note = f"For diffusion, the pictures were scaled down to {height} × {width} pixels."
    return fields | {
        "inputs": rows.round() if np.ptp(rows) > 16 else rows,  # A file holds bytes in less room.
        "shape": (height, width, shape[2]),
        "input_names": (),
        "notes": [*fields.get("notes", ()), note],
    }


def _averaging(new: int, old: int) -> Array:
    """new × old: the share that each old pixel has in each new one."""
    edges = np.linspace(0, old, new + 1)[:, None]
    return np.asarray(np.diff((edges - np.arange(old)).clip(0, 1), axis=0) * new / old)
