"""The base of everything that is declared once, and then checked, saved and edited from that."""

import base64
import difflib
import math
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    model_validator,
)

from nnviz.problems import InputError, check_limit

Numbers = NDArray[np.float64]
Item = TypeVar("Item")
# A list is checked only up to its first fault: a report on a million of them is slow.
Several = Annotated[tuple[Item, ...], Field(fail_fast=True)]

TOO_LARGE = 1e100  # No number in a task may be as far from 0 as this.
LONGEST_LISTED = 100_000  # A table with more numbers than this is packed.
PIECE = 300_000  # Bytes worked on at a time; a multiple of 3, so that base64 pieces join up.


if TYPE_CHECKING:
    from typing import Annotated as OneOf

    __all__ = ["OneOf"]
else:

    class OneOf:
        """`OneOf[str, table]` is the `Literal` of a table's names. A type checker sees a `str`."""

        def __class_getitem__(cls, given: tuple[type, Iterable[str]]) -> Any:
            return Literal[*given[1]]


class Schema(BaseModel):
    """An immutable value whose fields are checked when it is made."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def of(cls, /, **fields: Any) -> Self:
        """Make one from what a user gave, or raise an InputError."""
        with plain_errors():
            return cls(**fields)

    def but(self, /, **changes: Any) -> Self:
        return self.of(**{**self.fields(), **changes})

    def fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in type(self).model_fields}

    def changes_from(self, other: "Schema") -> dict[str, Any]:
        """Its fields that are not as the other has them."""
        fields, others = self.fields().items(), dict(other) | other.fields()
        return {name: own for name, own in fields if not _same(own, others.get(name))}

    def __eq__(self, other: object) -> bool:
        if self is other or type(self) is not type(other):
            return self is other
        assert isinstance(other, Schema)
        return all(map(_same, self.fields().values(), other.fields().values()))

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            check_keys(given, cls.model_fields)
        return given


def check_keys(given: Iterable[str], known: Collection[str]) -> None:
    for key in given:
        if key not in known:
            near = difflib.get_close_matches(str(key).lower(), known, 1)
            if near:
                raise InputError(f"Unknown key {key!r}. Did you mean {near[0]!r}?")
            raise InputError(f"Unknown key {key!r}.")


def _same(one: Any, other: Any) -> bool:
    if one is other:
        return True
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        if np.shape(one) != np.shape(other):
            return False
        # `np.array_equal` would copy both, to leave out their gaps.
        return bool(((one == other) | (np.isnan(one) & np.isnan(other))).all())
    return bool(one == other)


def setting(default: Any, title: str, help: str, **bounds: Any) -> Any:
    """A field with a label, and one sentence on what it does to learning."""
    return Field(default, title=title, description=help, **bounds)


@contextmanager
def plain_errors(*place: str) -> Iterator[None]:
    """Turn pydantic's report into one line that says where the first fault is."""
    try:
        yield
    except ValidationError as report:
        fault = report.errors()[0]
        steps = (f"[{s}]" if isinstance(s, int) else f".{s}" for s in (*place, *fault["loc"]))
        where, what = "".join(steps).lstrip("."), fault["msg"].removeprefix("Value error, ")
        if fault["type"] != "value_error":
            is_short = isinstance(fault["input"], str | int | float)
            what += f", not {fault['input']!r:.60}." if is_short else "."
        raise InputError(f"{where}: {what}" if where else what) from None


class Packed(Schema):
    """An array as text: its little-endian float64 bytes in base64."""

    shape: Several[Annotated[int, Field(ge=0)]]
    base64: str


class PackedPixels(Schema):
    """An array as text, with one byte for each number: compressed by zlib, then in base64."""

    shape: Several[Annotated[int, Field(ge=0)]]
    zlib: str
    levels: Several[float] = Field((), max_length=256)  # What each byte stands for, if not itself.

    def unpacked(self) -> NDArray[Any]:
        count = math.prod(self.shape)
        check_limit(count, "pixel values")  # Before unpacking, since a small text can hold a lot.
        stream = zlib.decompressobj()
        try:
            raw = stream.decompress(base64.b64decode(self.zlib, validate=True), count + 1)
            if len(raw) == count and stream.eof:
                pixels = np.frombuffer(raw, np.uint8).reshape(self.shape)
                return np.array(self.levels)[pixels] if self.levels else pixels
        except (zlib.error, IndexError):
            pass
        raise InputError("The packed pixels are damaged, or do not fit their shape.")


def pack(array: Numbers) -> dict[str, Any]:
    raw = np.ascontiguousarray(array, "<f8").ravel().view(np.uint8).data
    return {"shape": array.shape, "base64": _base64(raw)}


def _pack_pixels(array: Numbers) -> dict[str, Any] | None:
    """None if it has more different numbers than a byte can tell apart."""
    pieces = np.array_split(array, 1 + array.size // PIECE)
    packed = dict[str, Any](shape=array.shape)
    if all(np.array_equal(piece, piece.clip(0, 255).round()) for piece in pieces):
        pixels = array.astype(np.uint8, order="C")
    else:
        levels = np.empty(0)
        for piece in pieces:
            if len(levels := np.union1d(levels, piece)) > 256:
                return None
        pixels = np.concatenate([levels.searchsorted(piece).astype(np.uint8) for piece in pieces])
        packed["levels"] = levels.tolist()
    return packed | {"zlib": _base64(zlib.compress(pixels.data, level=1))}


def _base64(raw: bytes | memoryview) -> str:
    pieces = (raw[at : at + PIECE] for at in range(0, len(raw), PIECE))
    return "".join(base64.b64encode(piece).decode() for piece in pieces)


def as_array(given: Any) -> Numbers:
    """An array from an array, a packed one, a list of numbers or a list of rows. Null is NaN."""
    return np.asarray(_unpacked(given), np.float64)


def _unpacked(given: Any) -> NDArray[Any]:
    """Pixels stay bytes, so that a block of them is never held twice as floats."""
    if isinstance(given, dict) and isinstance(parts := given.get("side_by_side"), list):
        if len(parts) != 2 or any(
            "side_by_side" in part for part in parts if isinstance(part, dict)
        ):
            raise InputError("side_by_side should be two blocks of columns.")
        return np.hstack([*map(_unpacked, parts)])
    if isinstance(given, dict) and "zlib" in given:
        return PackedPixels.of(**given).unpacked()
    if isinstance(given, dict):
        packed = Packed.of(**given)
        given = np.frombuffer(base64.b64decode(packed.base64, validate=True), "<f8")
        return np.array(given.reshape(packed.shape), np.float64)
    if not isinstance(given, np.ndarray | list | tuple):
        raise InputError("This should be a list.")
    try:
        return np.ascontiguousarray(given, np.float64)
    except (ValueError, TypeError, OverflowError):
        raise InputError(_first_fault(given)) from None


def _first_fault(rows: Any) -> str:
    table = [row if isinstance(row, list | tuple) else [row] for row in rows]
    for number, row in enumerate(table, 1):
        if len(row) != len(table[0]):
            return f"Row {number} has {len(row)} values, but row 1 has {len(table[0])}."
        for cell in row:
            if not isinstance(cell, int | float | None):
                return f"Row {number} has {cell!r:.40}, which is not a number."
    return "This should hold ordinary numbers, or rows of them."


def _checked(array: Numbers, dimensions: int, gaps: bool) -> Numbers:
    if dimensions == 2 and array.ndim == 1:
        array = array[:, None]  # A single column may be typed as a plain list.
    if array.ndim != dimensions:
        raise InputError(f"This should be a list of {'rows' if dimensions == 2 else 'numbers'}.")
    if array.min(initial=0) > -TOO_LARGE and array.max(initial=0) < TOO_LARGE:  # It takes no copy.
        return array
    bad = np.abs(array) >= TOO_LARGE if gaps else ~(np.abs(array) < TOO_LARGE)
    if bad.any():
        first = np.argwhere(bad)[0]
        if np.isnan(array[*first]):
            raise InputError(f"Row {first[0] + 1} is missing a number.")
        raise InputError(f"Row {first[0] + 1} has a number beyond ±1e100.")
    return array


def _listed(array: Numbers) -> Any:
    gaps: Any = np.full(array.shape, None)
    return np.where(np.isnan(array), gaps, array).tolist()


def listed_or_packed(array: Numbers) -> Any:
    return _listed(array) if array.size <= LONGEST_LISTED else pack(array)


def listed_or_packed_pixels(array: Numbers) -> Any:
    packed = _pack_pixels(array) if array.size > LONGEST_LISTED else None
    return packed or listed_or_packed(array)


def read_only(array: Numbers) -> Numbers:
    """For an array that was just made. A schema then keeps it, and need not copy it."""
    array.flags.writeable = False
    return array


def as_rows(blocks: Iterable[Iterable[NDArray[Any]]], count: int, width: int) -> Numbers:
    """All their rows, as (count × width). It is read-only, so that a schema need not copy it."""
    row: np.dtype[Any] = np.dtype((float, (width,)))
    return read_only(np.fromiter(chain.from_iterable(blocks), row, count))


def _frozen(array: Numbers, given: Any) -> Numbers:
    """Nobody can change it. It is copied only if it lies in memory that the giver could change."""
    owner = array.base if isinstance(array.base, np.ndarray) else array
    is_frozen = owner.flags.owndata and not (owner.flags.writeable or array.flags.writeable)
    if isinstance(given, np.ndarray) and np.may_share_memory(array, given) and not is_frozen:
        array = owner = array.copy()
    array.flags.writeable = owner.flags.writeable = False
    return array


def _numbers(dimensions: int, gaps: bool = False) -> PlainValidator:
    return PlainValidator(lambda given: _frozen(_checked(as_array(given), dimensions, gaps), given))


def _of_any_shape(given: Any) -> Numbers:
    array = as_array(given)
    return _checked(array, max(array.ndim, 1), gaps=False)


Vector = Annotated[Numbers, _numbers(1), PlainSerializer(listed_or_packed)]
VectorWithGaps = Annotated[Numbers, _numbers(1, gaps=True), PlainSerializer(listed_or_packed)]
Rows = Annotated[Numbers, _numbers(2), PlainSerializer(listed_or_packed)]
RowsWithGaps = Annotated[Numbers, _numbers(2, gaps=True), PlainSerializer(listed_or_packed)]
ListedArray = Annotated[Numbers, PlainValidator(_of_any_shape), PlainSerializer(_listed)]
Bulk = Annotated[Numbers, PlainValidator(as_array), PlainSerializer(pack)]
