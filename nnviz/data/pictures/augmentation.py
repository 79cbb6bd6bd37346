"""Changing the training pictures a little in each epoch, so that none can be learned by heart."""

import numpy as np
from numpy.typing import NDArray

from nnviz.data.draws import Draw
from nnviz.engine.arrays import Array, Mask
from nnviz.engine.layer import Shape
from nnviz.schema import Schema, setting

SMALLEST_SIDE = 24  # In a smaller picture, even one pixel is a long way.


class Augment(Schema):
    shift: int = setting(
        0, "Shift, pixels", "Moves each training picture by up to so many pixels.", ge=0, le=1000
    )
    turn: float = setting(
        0, "Turn, degrees", "Turns each training picture by up to so many degrees.", ge=0, le=180
    )
    flip: bool = setting(
        False, "Flip", "Mirrors half of them. That is wrong if it changes a class, as b to d."
    )

    def __bool__(self) -> bool:
        return bool(self.shift or self.turn or self.flip)

    def applied(self, pictures: Array, draw: Draw) -> Array:
        """To the pictures of `draw.rows`, as rows × height × width × channels."""
        down, across, angle, coin = draw.uniform(4).T
        shifts = np.floor(np.array([down, across]) * (2 * self.shift + 1)) - self.shift
        return moved(pictures, shifts, (2 * angle - 1) * self.turn, self.flip & (coin < 0.5))


def usual_augment(shape: Shape) -> Augment:
    """Never a flip, since only the user knows whether it changes a class."""
    side = max(shape[:2])
    return Augment(shift=side // 16, turn=10) if side >= SMALLEST_SIDE else Augment()


def moved(pictures: Array, shifts: Array, degrees: Array, are_flipped: Mask) -> Array:
    """Each is mirrored, turned anticlockwise about its middle, and shifted down and to the right.

    A new pixel copies the nearest old one, so nothing is blurred, and the edge fills any gap.
    """
    count, height, width, channels = pictures.shape
    middle_y, middle_x = (height - 1) / 2, (width - 1) / 2
    y = np.arange(height)[:, None] - middle_y - shifts[0][:, None, None]
    x = np.arange(width) - middle_x - shifts[1][:, None, None]
    angles, mirror = np.radians(degrees)[:, None, None], np.where(are_flipped, -1, 1)[:, None, None]
    cos, sin = np.cos(angles), np.sin(angles)
    old_y = _nearest(middle_y + cos * y, sin * x, height)
    old_x = _nearest(middle_x - mirror * sin * y, mirror * cos * x, width)
    places = old_y * width + old_x + height * width * np.arange(count)[:, None, None]
    return np.asarray(pictures.reshape(-1, channels).take(places, axis=0))


def _nearest(of_row: Array, of_column: Array, length: int) -> NDArray[np.int32]:
    """The whole number that is nearest to their sum. Single precision halves the time."""
    places = (of_row + 0.5).astype(np.float32) + of_column.astype(np.float32)
    return places.clip(0, length - 1, out=places).astype(np.int32)
