"""Watch a neural network learn by backpropagation.

From Python, start with `nnviz.load` or `nnviz.new`. Each returns a `Run`.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nnviz.api import InputError, Run, load, new

__all__ = ["InputError", "Run", "load", "new"]


def __getattr__(name: str) -> object:
    """The rest of nnviz is imported when it is first used, so that `import nnviz` is quick."""
    if name not in __all__:
        raise AttributeError(f"module 'nnviz' has no attribute {name!r}")
    import nnviz.api as api

    return getattr(api, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
