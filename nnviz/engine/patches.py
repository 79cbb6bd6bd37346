"""The square patches of a picture, which `conv` and `pool` layers look at one by one.

A picture lies in one flat row: line by line, pixel by pixel, with its channels last. So the
number at offset i of patch p lies at `corners[p] + offsets[i]`, in every patch alike.

Each row of `offsets` is an unbroken stretch of the picture. As in `arrays.py`, compiled training
runs a twin of each operation that writes into `out`.
"""

from math import prod

import numpy as np

from nnviz.engine.arrays import Array, Integers, Row, affine, transpose_times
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


def take_stretches(x: Array, starts: Integers, shift: int, length: int, out: Array) -> None:
    """From each row of x, copy n stretches of `length` numbers into out (rows × n·length).

    They begin at `starts` (1 × n) + `shift`.
    """
    out[:] = x.take(_stretches(starts + shift, length), axis=1)


def add_stretches(parts: Array, starts: Integers, shift: int, length: int, out: Array) -> None:
    """The reverse: add the `parts` to those stretches of each row of out. They must not overlap."""
    out[:, _stretches(starts + shift, length)] += parts.reshape(len(out), -1)


def _stretches(starts: Integers, length: int) -> Integers:
    return (starts.T + np.arange(length)).ravel()


def patches_of(x: Array, corners: Integers, offsets: Integers) -> Array:
    """A row for each patch of each picture in x: the numbers at its corner + the offsets."""
    return x.take(corners.T + offsets.ravel(), axis=1).reshape(-1, offsets.size)


def patches_affine(
    x: Array, corners: Integers, offsets: Integers, w: Array, b: Row, out: Array
) -> None:
    """`affine` on every patch. out is rows × (places · neurons)."""
    affine(patches_of(x, corners, offsets), w, b, out.reshape(-1, b.size))


def patches_transpose_times(
    x: Array, corners: Integers, offsets: Integers, delta: Array, out: Array, add: bool
) -> None:
    """`transpose_times` on every patch. delta is (rows · places) × neurons."""
    transpose_times(patches_of(x, corners, offsets), delta, out, add)


def add_to_patches(
    delta: Array, w_t: Array, corners: Integers, offsets: Integers, out: Array
) -> None:
    """Add delta · wᵀ, which has a row for each patch, to those patches of the pictures in out."""
    places = (corners.T + offsets.ravel()).ravel()
    for picture, parts in zip(out, (delta @ w_t).reshape(len(out), -1), strict=True):
        np.add.at(picture, places, parts)  # Where patches overlap, their parts add up.


def patch_maxima(x: Array, corners: Integers, offsets: Integers, out: Array) -> None:
    """out (rows × places·channels) = each patch's largest value. offsets is pixels × channels."""
    out[:] = -np.inf
    for pixel in offsets:
        np.maximum(out, x.take((corners.T + pixel).ravel(), axis=1), out=out)


def give_to_maxima(
    x: Array, corners: Integers, offsets: Integers, maxima: Array, delta: Array, out: Array
) -> None:
    """In out, each patch's first largest value gets the patch's delta, and the others get 0."""
    for pixel in offsets:
        places = (corners.T + pixel).ravel()
        is_largest = x.take(places, axis=1) == maxima
        out[:, places] = np.where(is_largest, delta, 0.0)
        delta = np.where(is_largest, 0.0, delta)
