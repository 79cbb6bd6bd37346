"""Reading one picture's file, and scaling it."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.ExifTags import Base

from nnviz.data.pictures import SUFFIXES
from nnviz.data.pictures.listing import File, Item, on_all_cores
from nnviz.data.tables.cells import Watcher
from nnviz.engine.layer import Shape
from nnviz.problems import LIMITS, InputError, check_file, listed

pillow_heif.register_heif_opener()

Pixels = NDArray[np.uint8]

FORMATS = "PNG", "JPEG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "PPM"
ENOUGH = 400, 400  # A JPEG file unpacks many times faster if only this much detail is asked for.
TOO_LARGE = f"It has more than {LIMITS['pixels in a picture']:,} pixels, which is the limit."
NO_PICTURE = "It is not a JPEG, PNG, HEIC, WebP, AVIF, TIFF, BMP, GIF or PPM picture."


def is_picture(file: File) -> bool:
    """By its name, or else by how it begins."""
    if file.suffix.lower() in SUFFIXES:
        return True
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        if file.is_file():
            with file.open("rb") as content:
                return bool(Image.open(content, formats=FORMATS))
    return False


def read_each(
    files: Sequence[tuple[str, File]],
    take: Callable[[Image.Image], Item],
    watcher: Watcher,
    white: int | None = None,
    verb: str = "Skipped",
) -> tuple[list[tuple[str, Item]], list[str]]:
    """What `take` makes of each named file, and notes on those that cannot be read."""

    def read(place: int) -> Item | str:
        try:
            return take(read_picture(files[place][1], white))
        except (InputError, OSError) as error:
            return f"{error.strerror}." if isinstance(error, OSError) else str(error)

    taken, skipped = [], defaultdict[str, list[str]](list)
    for (name, _), found in zip(files, on_all_cores(read, len(files), watcher), strict=True):
        if isinstance(found, str):
            skipped[found].append(repr(name))
        else:
            taken.append((name, found))
    return taken, [f"{verb} {listed(names)}. {why}" for why, names in skipped.items()]


def read_picture(file: File | Image.Image, white: int | None = None) -> Image.Image:
    """Upright, opaque, and with 8 bits. If it had more, `info["white"]` is what became 255."""
    if isinstance(file, Image.Image):
        return _plain(file, white)
    if isinstance(file, Path):
        check_file(file)
    with warnings.catch_warnings(action="ignore"):
        try:
            with file.open("rb") as content:
                picture = Image.open(content, formats=FORMATS)
                if picture.width * picture.height > LIMITS["pixels in a picture"]:
                    raise Image.DecompressionBombError
                picture.draft(None, ENOUGH)
                return _plain(picture, white)
        except Image.DecompressionBombError:
            raise InputError(TOO_LARGE) from None
        except UnidentifiedImageError:
            raise InputError(NO_PICTURE) from None
        except (PermissionError, MemoryError):
            raise
        except Exception:  # The readers of pictures, and of a zip, raise every kind.
            raise InputError("It is a damaged picture.") from None


def _plain(picture: Image.Image, white: int | None) -> Image.Image:
    # Of a colour that has 16 bits, Pillow keeps the upper 8.
    is_cut = any(re.search(";16[BLN]", str(tile.args)) for tile in getattr(picture, "tile", ()))
    picture.load()
    if picture.mode[0] in "IF":
        plain = in_8_bits(np.nan_to_num(np.asarray(picture, np.float32)), white)
    elif is_cut:
        plain = in_8_bits(np.asarray(_opaque(picture)) * np.float32(257), white)
    else:
        plain = _opaque(picture)
        plain.info = {}  # So that it is not turned a second time.
    # It gets only the orientation, since Pillow cannot write some phones' other tags again.
    with suppress(Exception):  # Faulty tags do not spoil the picture.
        plain.getexif()[Base.Orientation] = picture.getexif().get(Base.Orientation, 1)
        plain = ImageOps.exif_transpose(plain)
    return plain


def in_8_bits(values: NDArray[Any], white: int | None) -> Image.Image:
    """A file of 16 bits often uses only 10, 12 or 14 of them. Fractions go up to 1."""
    brightest = values.max()
    white = white or next((w for w in (1, 255, 1023, 4095, 16383) if brightest <= w), 65535)
    picture = Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))
    picture.info["white"] = white
    return picture


def _opaque(picture: Image.Image) -> Image.Image:
    """Grey or RGB. What was transparent is white, or black behind a white drawing."""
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
