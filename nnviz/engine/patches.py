"""The square patches of a picture, which `conv` and `pool` layers look at one by one.

A picture lies in one flat row: line by line, pixel by pixel, with its channels last. So the
number at offset i of patch p lies at `corners[p] + offsets[i]`, in every patch alike.
"""

from math import prod

import numpy as np

from nnviz.engine.arrays import Integers
from nnviz.engine.layer import Shape, shape_text
from nnviz.problems import InputError, check_limit


def picture_shape(kind: str, shape: Shape) -> tuple[int, int, int]:
    """The height, width and channels of what a layer is given, which must be a picture."""
    if len(shape) != 3:
        raise InputError(
            f"A {kind} layer needs a picture, but here it would get {shape_text(shape)} numbers. "
            "On a task of pictures, it goes before every dense layer."
        )
    return shape[0], shape[1], shape[2]


def corners(picture: Shape, size: int, stride: int) -> Integers:
    """Where each patch starts (down × across). A patch that would stick out is left out."""
    check_limit(prod(picture), "numbers in the layers for one row")
    height, width, channels = picture
    tops, lefts = np.ogrid[0 : height - size + 1 : stride, 0 : width - size + 1 : stride]
    return np.asarray((tops * width + lefts) * channels, np.int64)


def offsets(picture: Shape, size: int) -> Integers:
    """How far each number of a patch lies from its corner (size × size × channels)."""
    _, width, channels = picture
    line, column, channel = np.ogrid[:size, :size, :channels]
    return np.asarray((line * width + column) * channels + channel, np.int64)
