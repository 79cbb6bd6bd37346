"""Pictures as a Python program holds them: files, Pillow's images, or arrays."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nnviz.data.pictures import SUFFIXES
from nnviz.data.pictures.fitting import row_of
from nnviz.data.pictures.folders import picture_fields, size_for
from nnviz.data.pictures.picture_files import in_8_bits, read_picture, scaled
from nnviz.data.tables.cells import unwatched
from nnviz.data.tasks import Task
from nnviz.engine.arrays import Array
from nnviz.problems import InputError, check_limit

CHANNELS = 1, 3, 4  # Grey, colour, and colour with transparency.
LARGEST_SIDE = 256  # An array of larger pictures is scaled down, as a folder's are.
CHANNELS_FIRST = (
    "These pictures have their channels first, but nnviz takes height × width × channels. "
    "Use np.moveaxis(x, -3, -1)."
)


def photos_in(x: Any) -> dict[str, Any] | None:
    """A task's keys, if x has pictures that must be read or scaled. None for any other x."""
    items = items_of(x)
    if not len(items):
        return None
    if all(isinstance(item, np.ndarray) and item.ndim in (2, 3) for item in items):
        shapes = {item.shape for item in items}
        if _has_channels_first(shape := items[0].shape):
            raise InputError(CHANNELS_FIRST)
        is_large = max(shape) > LARGEST_SIDE and min(shape[:2]) > LARGEST_SIDE / 2
        if not (is_large or (len(shapes) > 1 and min(shape[:2]) >= 8)):
            return None
    elif not all(isinstance(item, Image.Image) or _is_file(item) for item in items):
        return None
    check_limit(len(items), "pictures")
    size = size_for(lambda k: picture_of(items[k]), len(items), unwatched)
    return picture_fields([scaled(picture_of(item), (*size, 3)) for item in items])


def files_among(x: Any) -> list[Any]:
    """All of x if it is one path or many, and otherwise nothing."""
    items = [x] if isinstance(x, str | os.PathLike) else items_of(x)
    return [*items] if all(isinstance(item, str | os.PathLike) for item in items) else []


def rows_like(task: Task, x: Any) -> Array | None:
    """Each picture in x as a row of the task. None if x holds rows that need no fitting."""
    if isinstance(x, Image.Image):
        x = [x]
    items = items_of(x)
    if len(items) and all(isinstance(item, Image.Image) for item in items):
        return np.array([row_of(task, item) for item in items])
    if not (len(items) and all(isinstance(item, np.ndarray) and item.ndim for item in items)):
        return None
    shape, first = task.style.shape, items[0].shape
    if hasattr(x, "shape") and _is_one_picture((len(items), *first), shape):
        items = [np.asarray(x)]
    if any(item.shape != shape and _has_channels_first(item.shape) for item in items):
        raise InputError(CHANNELS_FIRST)
    if not task.frozen_part and all(
        item.ndim == 1 or item.squeeze().shape == np.empty(shape).squeeze().shape for item in items
    ):
        return None
    return np.array([row_of(task, picture_of(item, task.style.white)) for item in items])


def items_of(x: Any) -> Sequence[Any] | NDArray[Any]:
    if isinstance(x, list | tuple):
        with suppress(ValueError):  # Lists of uneven lengths are refused as rows.
            return np.asarray(x) if x and isinstance(x[0], list) else x
    if not len(getattr(x, "shape", ())) or hasattr(x, "columns"):
        return []
    return np.asarray(x)


def _is_file(item: Any) -> bool:
    return isinstance(item, str | os.PathLike) and Path(item).suffix.lower() in SUFFIXES


def _has_channels_first(shape: tuple[int, ...]) -> bool:
    return len(shape) == 3 and shape[0] == 3 and min(shape[1:]) > max(CHANNELS)


def _is_one_picture(given: tuple[int, ...], shape: tuple[int, ...]) -> bool:
    """Otherwise it is many pictures, or many flat rows, which may have the wrong length."""
    if len(given) == 3:
        are_grey = shape[2] == 1 and given[1:] == shape[:2]
        return not are_grey and (given[2] in CHANNELS or shape[2] == given[0] == 3)
    is_table = len(given) == 2 and abs(given[1] - np.prod(shape)) <= 1
    return len(given) == 2 and not is_table and (given == shape[:2] or max(given) <= 2 * min(given))


def picture_of(item: Any, white: int | None = None) -> Image.Image:
    if isinstance(item, np.ndarray):
        item = _image_of(item.squeeze(), white)
    if isinstance(item, Image.Image):
        return read_picture(item, white)
    try:
        return read_picture(Path(item).expanduser())
    except (InputError, OSError) as error:
        raise InputError(f"Cannot use {item}. {getattr(error, 'strerror', error)}") from None


def _image_of(array: NDArray[Any], white: int | None) -> Image.Image:
    is_picture = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in CHANNELS)
    if not (is_picture and array.dtype.kind in "biuf" and array.min() >= 0):
        raise InputError(
            f"An array of {' × '.join(map(str, array.shape))} is not a picture. It should be "
            "height × width × channels, with pixels from 0 to 255."
        )
    return Image.fromarray(array) if array.dtype == np.uint8 else in_8_bits(array, white)
