"""What a task keeps of the table that it was read from."""

import hashlib
import re
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from nnviz.data.numbers import Mark
from nnviz.problems import InputError
from nnviz.schema import Schema, Several, VectorWithGaps

NO_ROW = -1
# A heading that shows a CSV file to be one of our own exports.
EXPORTED = re.compile(r'\ufeff(?:(epoch|layer)[,;]|.*?[,;]"?(predicted)\b)')


class Dialect(Schema):
    """How to write a CSV file so that the user's spreadsheet program opens it right."""

    separator: Literal[",", ";"] = ","
    decimal: Mark = "."


class Numbers(Schema):
    """A column's cells, as numbers and the way to write them."""

    values: VectorWithGaps
    form: str = Field(pattern=r"^%(\.\d\d?[efg]|r)$")
    odd_rows: Several[int] = ()  # Those whose cells were written in some other way.
    odd_cells: Several[str] = ()

    def cells(self, mark: Mark) -> list[str]:
        odd = dict(zip(self.odd_rows, self.odd_cells, strict=False))
        lines = f"{self.form}\n" * len(self.values) % tuple(self.values.tolist())  # All at once.
        usual = lines.replace(".", mark).replace("nan", "").splitlines()
        return [odd.get(row, text) for row, text in enumerate(usual)]


class Source(Schema):
    # The file is known by its name and by what was in it. Its folder would give away the user's.
    name: str = ""
    sha256: str = ""
    dialect: Dialect = Dialect()
    columns: dict[str, str | Numbers]  # Each as it was written. A text has a line for each cell.
    headings: Several[str] = ()  # Of all the table's columns, if some may have been left out.
    order: Several[str] = ()  # The columns that say where a row stands, such as a sequence's dates.

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len({*map(_height, self.columns.values())}) > 1:
            raise InputError("Its columns should all have the same number of lines.")
        return self

    @cached_property
    def height(self) -> int:
        return max(map(_height, [*self.columns.values()][:1]), default=0)

    def cells(self, name: str) -> list[str]:
        column = self.columns[name]
        return parted(column) if isinstance(column, str) else column.cells(self.dialect.decimal)

    def is_file(self, path: Path) -> bool:
        """The name finds the table if it was edited since, and the digest if it was renamed."""
        is_named = path.name.casefold() == self.name.casefold()
        return (is_named and not self._is_export(path)) or sha256_of(path) == self.sha256

    def _is_export(self, path: Path) -> bool:
        """In a folder of results, an export may well have been given its table's name."""
        with path.open(encoding="utf-8", errors="replace") as file:
            found = EXPORTED.match(file.readline(1_000_000))
        if found is None:
            return False
        names = self.headings or self.columns
        return not any(name.startswith(found[1] or found[2]) for name in names)


def _height(column: str | Numbers) -> int:
    return column.count("\n") + 1 if isinstance(column, str) else len(column.values)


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
