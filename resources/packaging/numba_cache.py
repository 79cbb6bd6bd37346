"""Where the bundle keeps its compiled engine."""

import sys
from pathlib import Path

from nnviz.engine.compiled.cache import UsersCache


class Locator(UsersCache):
    """One folder in the user's cache, wherever the bundle lies and wherever it was started from.

    Numba stamps what it keeps there with a hash of the bundle's program, which holds all of the
    Python code. So one version never loads what another compiled.
    """

    @classmethod
    def get_suitable_cache_subpath(cls, py_file: str) -> str:
        return Path(sys.executable).stem
