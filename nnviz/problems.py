"""The error that users are meant to read, and the limits that raise it."""

from collections.abc import Collection, Sequence
from pathlib import Path

LIMITS = {
    "layers": 100,
    "neurons in a layer": 1024,
    "filters in a layer": 256,
    "weights": 2_000_000,
    "numbers in the layers for one row": 2_000_000,
    "products for one row": 100_000_000,
    "table cells": 10_000_000,
    "cells in all versions of a table": 30_000_000,  # Each edit of its rows in mid-run makes one.
    "characters in a text": 5_000_000,
    "steps in all lines of a text": 15_000_000,  # Each takes as many as the longest.
    "pictures": 100_000,
    "pixel values": 100_000_000,  # A colour pixel has three.
    "pixels in a picture": 80_000_000,  # Of one file, before it is scaled down.
    "pixel values in all versions of the pictures": 200_000_000,
    "values in a file": 20_000_000,  # Room for the largest table and network, typed out.
    "bytes in a file": 1_000_000_000,
}


class InputError(ValueError):
    """Something that the user gave us cannot be used. The message names the cause."""


def listed(items: Sequence[object], most: int = 8) -> str:
    """The first few, for a message."""
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + rest


def check_limit(count: int, what: str) -> None:
    if count > LIMITS[what]:
        raise InputError(f"That needs {count:,} {what}; the limit is {LIMITS[what]:,}.")


def check_choice(key: str, value: object, allowed: Collection[str]) -> None:
    """None leaves the choice to nnviz."""
    if value not in (None, *allowed):
        choices = listed([*map(repr, allowed)])
        raise InputError(f"{key} should be one of {choices}, not {value!r:.40}.")


def check_pictures(count: int, values_in_each: int) -> None:
    check_limit(count, "pictures")
    check_limit(count * values_in_each, "pixel values")


def check_table(rows: int, columns: int, is_all: bool = True) -> None:
    """`is_all` is false if there may be more rows, which were not counted."""
    if rows * columns > LIMITS["table cells"]:
        raise InputError(
            f"It has {'' if is_all else 'at least '}{rows:,} rows of {columns:,} cells, or "
            f"{rows * columns:,} table cells; the limit is {LIMITS['table cells']:,}."
        )


def check_file(path: Path) -> None:
    check_limit(path.stat().st_size, "bytes in a file")
    if not (path.is_file() or path.is_dir()):  # A device or a pipe has no size, and maybe no end.
        raise InputError("It is not an ordinary file.")
