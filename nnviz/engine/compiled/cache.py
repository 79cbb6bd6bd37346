"""Keeps compiled code on disk. Whatever goes wrong with it costs a compile, and nothing else."""

import pickle
import zlib
from contextlib import suppress
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps


class CheckedCode(CompileResultCacheImpl):  # type: ignore[misc]
    """Damaged machine code would crash the process. zlib's checksum makes that an exception."""

    def reduce(self, compiled: Any) -> bytes:
        return zlib.compress(dumps(super().reduce(compiled)), level=0)

    def rebuild(self, context: Any, stored: bytes) -> Any:
        return super().rebuild(context, pickle.loads(zlib.decompress(stored)))


class QuickCache(FunctionCache):  # type: ignore[misc]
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
