"""A label names a row's class. It is a text or a number."""

from collections.abc import Sequence
from operator import is_
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator

from nnviz.problems import InputError

Label = str | int | float
NO_CLASS = -1  # In place of the number of a class.


def _checked(given: Any) -> tuple[Label, ...]:
    if not isinstance(given, list | tuple | np.ndarray):
        raise InputError("This should be a list.")
    if {*map(type, given)} <= {str, int}:  # The usual case needs no look at each one.
        return tuple(given)
    labels = tuple(label.item() if isinstance(label, np.generic) else label for label in given)
    for number, label in enumerate(labels, 1):
        if not isinstance(label, Label) or label in (np.inf, -np.inf) or label != label:
            raise InputError(f"Row {number} has {label!r:.40}, which is not a name or a number.")
    return given if isinstance(given, tuple) and all(map(is_, given, labels)) else labels


Labels = Annotated[tuple[Any, ...], PlainValidator(_checked)]


def caseless(name: str) -> str:
    """Equal for Yes and yes. With just one letter the case is the meaning, as in a, A or Aa."""
    folded = " ".join(name.casefold().split())
    return folded if len({*filter(str.isalpha, folded)}) > 1 else name


def in_order(labels: set[Label]) -> tuple[Label, ...]:
    """Sorted as numbers if all of them are numbers, and otherwise as text."""
    as_text = sorted(labels, key=lambda label: (str(label), isinstance(label, str)))
    try:
        return tuple(sorted(as_text, key=float))
    except (ValueError, OverflowError):
        return tuple(as_text)


def as_labels(names: Sequence[str]) -> list[Label]:
    """Numbers, if all of them are plainly written whole numbers."""
    are_numbers = all(n.isdecimal() and len(n) < 16 and str(int(n)) == n for n in set(names))
    return [int(name) if are_numbers else name for name in names]
