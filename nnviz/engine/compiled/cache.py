"""Keeps compiled code on disk. Whatever goes wrong with it costs a compile, and nothing else."""

import pickle
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core import caching
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from nnviz.disk import check_can_write_in


class Place(caching._CacheLocator):  # type: ignore[misc]
    """A folder for the code. Numba's own test of one would hang on Windows, if it is read-only."""

    def ensure_cache_path(self) -> None:
        folder = Path(self.get_cache_path())
        folder.mkdir(parents=True, exist_ok=True)
        check_can_write_in(folder)


class ChosenPlace(Place, caching.UserProvidedCacheLocator):  # type: ignore[misc]
    """The one that NUMBA_CACHE_DIR names."""


class BesideTheSource(Place, caching.InTreeCacheLocator):  # type: ignore[misc]
    """Python's own __pycache__."""


class UsersCache(Place, caching.UserWideCacheLocator):  # type: ignore[misc]
    """Such as ~/.cache/numba."""


class CheckedCode(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Damaged machine code would crash the process. zlib's checksum makes that an exception."""

    _locator_classes = ChosenPlace, BesideTheSource, UsersCache  # The first that can be written.

    def reduce(self, compiled: Any) -> bytes:
        return zlib.compress(dumps(super().reduce(compiled)), level=0)

    def rebuild(self, context: Any, stored: bytes) -> Any:
        return super().rebuild(context, pickle.loads(zlib.decompress(stored)))


class QuickCache(caching.FunctionCache):  # type: ignore[misc]
    """Loads finished code without first importing all that Numba needs in order to compile."""

    _impl_class = CheckedCode

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise any kind.
            with suppress(OSError):
                self.flush()  # A new index, so that the next compile can be kept.
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # A full disk, or a damaged index that could not be replaced.
            self._save_overload(signature, compiled)


def keep_on_disk(compiled: Any) -> None:
    with suppress(RuntimeError):  # With no folder to write to, compile on each launch.
        compiled._cache = QuickCache(compiled.py_func)
