"""Reading one picture's file, and scaling it."""

import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from nnviz.engine.layer import Shape
from nnviz.problems import LIMITS, InputError, check_file

Pixels = NDArray[np.uint8]

FORMATS = "PNG", "JPEG", "BMP", "GIF"
ENOUGH = 400, 400  # A JPEG file unpacks many times faster if only this much detail is asked for.
TOO_LARGE = f"It has more than {LIMITS['pixels in a picture']:,} pixels, which is the limit."


def read_picture(path: Path) -> Image.Image:
    """Turned as its EXIF says, and otherwise as `opaque` gives it."""
    check_file(path)
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            picture = Image.open(file, formats=FORMATS)
            if picture.width * picture.height > LIMITS["pixels in a picture"]:
                raise Image.DecompressionBombError
            picture.draft(None, ENOUGH)
            picture.load()
            ImageOps.exif_transpose(picture, in_place=True)
        except Image.DecompressionBombError:
            raise InputError(TOO_LARGE) from None
        except UnidentifiedImageError:
            raise InputError("It is not a PNG, JPEG, BMP or GIF picture.") from None
        except (OSError, SyntaxError, ValueError):  # Pillow raises each of these.
            raise InputError("It is a damaged picture.") from None
        return opaque(picture)


def opaque(picture: Image.Image) -> Image.Image:
    """Grey or RGB, with 8 bits. What was transparent is white, or black behind a white drawing."""
    if picture.mode.startswith("I"):  # 16 bits. Pillow's own conversion would cut them off at 255.
        return picture.convert("I").point(lambda value: value / 257 + 0.5).convert("L")
    if not picture.has_transparency_data:
        return picture.convert("L" if picture.mode in ("1", "L") else "RGB")
    picture = picture.convert("RGBA")
    is_white = not any(picture.convert("L").histogram(picture.getchannel("A"))[:224])
    ground = Image.new("RGB", picture.size, "black" if is_white else "white")
    ground.paste(picture, mask=picture)
    return ground


def scaled(picture: Image.Image, shape: Shape) -> Pixels:
    """The whole picture, stretched to (height × width × channels). Channels are 1 or 3."""
    height, width, channels = shape
    small = picture.resize((width, height), Image.Resampling.BILINEAR)
    return np.asarray(small.convert("L" if channels == 1 else "RGB")).reshape(shape)
