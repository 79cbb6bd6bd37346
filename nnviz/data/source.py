"""What a task keeps of the table that it was read from."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from nnviz.data.numbers import Mark
from nnviz.problems import InputError
from nnviz.schema import Schema

NO_ROW = -1


class Dialect(Schema):
    """How to write a CSV file so that the user's spreadsheet program opens it right."""

    separator: Literal[",", ";"] = ","
    decimal: Mark = "."


class Source(Schema):
    # The file is known by its name and by what was in it. Its folder would give away the user's.
    name: str = ""
    sha256: str = ""
    dialect: Dialect = Dialect()
    columns: dict[str, str]  # Each column as it was written, with a line for each cell.

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len({column.count("\n") for column in self.columns.values()}) != 1:
            raise InputError("Its columns should all have the same number of lines.")
        return self

    @cached_property
    def height(self) -> int:
        return next(iter(self.columns.values())).count("\n") + 1

    def is_file(self, path: Path) -> bool:
        """The name finds the table if it was edited since, and the digest if it was renamed."""
        is_named = path.name.casefold() == self.name.casefold()
        return is_named or sha256_of(path) == self.sha256


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def joined(cells: list[str]) -> str:
    """Cells as the lines of one text. A line break within a cell becomes a carriage return."""
    text = "\n".join(cells)
    if text.count("\n") < len(cells):
        return text
    return "\n".join(cell.replace("\n", "\r") for cell in cells)


def parted(text: str) -> list[str]:
    """The reverse of `joined`."""
    cells = text.split("\n")
    return [cell.replace("\r", "\n") for cell in cells] if "\r" in text else cells
