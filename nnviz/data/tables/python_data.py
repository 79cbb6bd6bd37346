"""Columns from what Python programs hold their data in: lists, dicts, arrays and DataFrames.

pandas is never imported. Its objects are known by what they can do.
"""

import os
from collections.abc import Iterable, Mapping, Sized
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnviz.data.numbers import is_unclear, written
from nnviz.engine.arrays import Array
from nnviz.problems import InputError

NUMBERS = Real, Decimal, np.bool_
MISSING = {"None", "nan", "NaN", "<NA>", "NaT"}  # How Python, NumPy and pandas print a gap.


class Cells(NamedTuple):
    """One column, as it was given."""

    name: str | None
    values: NDArray[Any]  # Numbers, or else objects with None for each gap.
    is_category: bool = False
    fault: str = ""  # Why its cells cannot be read. That matters only if the column is needed.

    @property
    def numbers(self) -> Array | None:
        """With NaN for each gap. None if any cell is something else."""
        if self.values.dtype == object:
            types = {*map(type, self.values)} - {type(None)}
            if not all(issubclass(type_, NUMBERS) for type_ in types):
                return None
        try:
            return np.ascontiguousarray(self.values, np.float64)
        except OverflowError:  # Python's integers can be of any size.
            raise InputError("The data has a number beyond ±1e100.") from None

    @property
    def texts(self) -> list[str]:
        """A number among texts is written as 1.1250, so that its point cannot part thousands."""
        cells = self.values.tolist()
        if not {str, float} <= {*map(type, cells)}:
            return [*map(_text, cells)]
        return [_text(c) + "0" * (type(c) is float and is_unclear(_text(c))) for c in cells]


def _text(cell: Any) -> str:
    if isinstance(cell, float | np.floating):
        return written(float(cell))  # A gap among whole numbers turns 3 into 3.0.
    if isinstance(cell, bytes):
        return cell.decode(errors="replace").strip()
    return "" if cell is None else str(cell).strip()


def named_columns(data: Any) -> list[Cells] | None:
    """Of a DataFrame, an Arrow table, a dict or a list of dicts. None if they have no names."""
    if hasattr(data, "to_pydict"):
        data = data.to_pydict()
    if isinstance(data, list | tuple) and data and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        data = {name: [row.get(name) for row in data] for name in names}
    if isinstance(data, Mapping):
        pairs: Iterable[tuple[Any, Any]] = data.items()
    elif hasattr(data, "columns"):  # Only `items` keeps two columns of the same name apart.
        pairs = data.items() if hasattr(data, "items") else ((n, data[n]) for n in data.columns)
    elif isinstance(data, np.ndarray) and data.dtype.names:
        pairs = ((name, data[name]) for name in data.dtype.names)
    else:
        return None
    columns = [_column(name, [cells] if _is_cell(cells) else cells) for name, cells in pairs]
    for column in columns:
        if len(column.values) != len(columns[0].values):
            raise InputError(
                f"{column.name!r} has {len(column.values):,} values, "
                f"but {columns[0].name!r} has {len(columns[0].values):,}."
            )
    return columns


def columns_in(data: Any) -> tuple[list[Cells], tuple[int, ...]]:
    """The columns, and the shape of a row. A flat list is one column, and its shape is ()."""
    if (columns := named_columns(data)) is not None:
        return columns, (len(columns),)
    array = array_of(data)
    if array.ndim == 1:
        return [Cells(_name(getattr(data, "name", None)), array, _is_category(data))], ()
    rows = array.reshape(len(array), -1 if array.size else 0)
    return [Cells(None, column) for column in rows.T], array.shape[1:]


def array_of(data: Any) -> NDArray[Any]:
    """An array of numbers, or else of objects with None for each gap."""
    if isinstance(data, str | os.PathLike):
        raise InputError(f"{data!r:.60} is not data. To read a file, use nnviz.load.")
    if hasattr(data, "to_pylist"):  # A column of an Arrow table.
        data = data.to_pylist()
    if isinstance(data, Iterable) and not hasattr(data, "shape"):
        if isinstance(data, set | frozenset):
            raise InputError("A set has no order. Give the data as a list.")
        data = list(data)
    if isinstance(data, np.ma.MaskedArray):
        data = np.where(np.ma.getmaskarray(data), np.array(None), data.data)
    try:
        array = np.asarray(data)
    except ValueError:
        raise InputError(_uneven(data)) from None
    if not array.ndim:
        raise InputError(f"The data should be a list, an array or a DataFrame, not {data!r:.60}.")
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind in "cm":
        raise InputError(f"A network learns from ordinary numbers, not from {array.dtype}.")
    if array.dtype.kind == "M":  # As objects, finer times would turn into integers.
        data = array.astype("datetime64[us]")
    # Asked for again, since NumPy turns the numbers in a list into text if some cells are text.
    cells = np.asarray(data, object)
    return np.fromiter(map(_cell, cells.flat), object, cells.size).reshape(cells.shape)


def _cell(cell: Any) -> Any:
    if isinstance(cell, str):
        return cell
    if not _is_cell(cell) or isinstance(cell, complex):
        raise InputError(f"A cell should hold a number or a name, not {cell!r:.40}.")
    if isinstance(cell, NUMBERS):
        return cell if cell == cell else None
    return None if str(cell) in MISSING else cell


def _is_cell(value: Any) -> bool:
    return isinstance(value, str | bytes) or not isinstance(value, Iterable)


def _uneven(rows: Any) -> str:
    lengths = [1 if _is_cell(row) else len(row) for row in rows]
    for number, length in enumerate(lengths, 1):
        if length != lengths[0]:
            return f"Row {number} has {length} values, but row 1 has {lengths[0]}."
    return "The rows should all have the same shape."


def _column(name: Any, cells: Any) -> Cells:
    try:
        if (array := array_of(cells)).ndim == 1:
            return Cells(_name(name), array, _is_category(cells))
        fault = f"The column {name!r} should have one value in each row."
    except InputError as error:
        fault = f"The column {name!r} cannot be used. {error}"
    if isinstance(cells, set | frozenset) or not isinstance(cells, Sized):
        raise InputError(fault)
    return Cells(_name(name), np.full(len(cells), None), fault=fault)


def index_of(data: Any) -> list[Cells]:
    """The index of a Series or a DataFrame, as a column for each of its levels."""
    index: Any = getattr(data, "index", None)
    levels = [index.get_level_values(k) for k in range(getattr(index, "nlevels", 0))]
    return [_column(level.name or "index", level) for level in levels]


def _name(given: Any) -> str | None:
    return None if given is None else " ".join(str(given).split())


def _is_category(cells: Any) -> bool:
    return str(getattr(cells, "dtype", "")) == "category"
