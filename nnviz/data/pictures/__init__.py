"""Pictures as rows: from a folder, from a table of pixels, or one at a time to ask about."""

from pathlib import Path
from typing import NamedTuple

SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".webp", ".avif", ".heic", ".heif"),
    *(".tif", ".tiff", ".ppm", ".pgm", ".pbm", ".pnm"),
)


class Albums(NamedTuple):
    """The folders or zips that a task's pictures were read from."""

    own: Path
    test: Path | None = None


def in_test(album: Path, name: object) -> str:
    """What a picture of a separate test is called. No picture in the task's own folder can be."""
    return f"../{album.name}/{name}"
