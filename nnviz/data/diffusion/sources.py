"""The rows of a folder or of a classification, as a task of diffusion."""

from math import prod, sqrt
from typing import Any

import numpy as np

from nnviz.data.diffusion.task import MOST_NUMBERS, DiffusionTask
from nnviz.engine.arrays import Array


def diffusion_of(fields: dict[str, Any]) -> DiffusionTask:
    """From a classification's keys. Pictures that are too large to make are scaled down."""
    fields = {key: own for key, own in fields.items() if key in DiffusionTask.model_fields}
    fields |= {"kind": "diffusion", "generator": None, "extras": (), "augment": {}}
    shape: tuple[int, ...] = fields.get("shape") or ()
    if len(shape) == 3 and prod(shape) > MOST_NUMBERS:
        height, width = (max(int(side * sqrt(MOST_NUMBERS / prod(shape))), 1) for side in shape[:2])
        pictures = fields["inputs"].reshape(-1, *shape)
        pictures = _averaging(height, shape[0]) @ pictures.reshape(len(pictures), shape[0], -1)
        pictures = _averaging(width, shape[1]) @ pictures.reshape(-1, *shape[1:])
        is_whole = np.ptp(pictures) > 16  # Bytes stay bytes, which a file holds in less room.
        note = f"For diffusion, the pictures were scaled down to {height} × {width} pixels."
        fields |= {
            "inputs": (pictures.round() if is_whole else pictures).reshape(
                len(fields["inputs"]), -1
            ),
            "shape": (height, width, shape[2]),
            "input_names": (),
            "notes": [*fields.get("notes", ()), note],
        }
    return DiffusionTask.of(**fields)


def _averaging(new: int, old: int) -> Array:
    """new × old: the share that each old pixel has in each new one."""
    return np.asarray(np.eye(old).repeat(new, axis=0).reshape(new, old, old).mean(axis=1))
