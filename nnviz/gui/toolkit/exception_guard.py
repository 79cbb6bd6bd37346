"""Keeps exceptions from leaving the methods that Qt calls, such as `paintEvent`.

PySide holds such an exception back until Qt returns to Python, and can crash meanwhile.
"""

import inspect
import sys
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

from shiboken6 import Shiboken

# pyqtgraph also reuses Qt's names for methods that only Python calls. Those may raise.
CALLED_IN_PYQTGRAPH = "Event", "paint", "boundingRect", "itemChange"


def guard_overrides() -> None:
    """Guard all that replace a method of Qt's. Call this once, before any widget is made."""
    for kind in set(_descendants(Shiboken.Object)):
        package = kind.__module__.partition(".")[0]
        for name, method in list(vars(kind).items()):
            is_ours = package == "nnviz" and not name.startswith("_")
            is_theirs = package == "pyqtgraph" and name.endswith(CALLED_IN_PYQTGRAPH)
            if (is_ours or is_theirs) and inspect.isfunction(method) and _is_qts(kind, name):
                setattr(kind, name, _guarded(method))


def _is_qts(kind: type, name: str) -> bool:
    return any(name in vars(base) for base in kind.__mro__ if base.__module__.startswith("PySide6"))


def _descendants(kind: type[object]) -> Iterator[type]:
    for child in kind.__subclasses__():
        yield child
        yield from _descendants(child)


def _guarded(method: Callable[..., Any]) -> Callable[..., Any]:
    """It reports an exception at once, and tells Qt that nothing was done."""
    nothing = {bool: False, int: 0}.get(method.__annotations__.get("return", object))

    @wraps(method)
    def call(*args: Any, **named: Any) -> Any:
        try:
            return method(*args, **named)
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)
            return nothing

    return call
