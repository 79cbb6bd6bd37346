"""NumPy multiplies matrices with a library called BLAS, which can use several threads.

With more threads it adds in another order, and a run would not repeat bit for bit. Other code in
the process may want those threads, so nnviz limits them only while it works.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy  # noqa: F401 (it loads the library that is to be found)
from threadpoolctl import OpenBLASController, ThreadpoolController


class SharedLimit:
    """Where the whole process has one setting: the first thread in sets it, the last lifts it."""

    def __init__(self, libraries: list[Any]) -> None:
        self._libraries, self._lock, self._users = libraries, threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._before = [library.get_num_threads() for library in self._libraries]
                self._set([1] * len(self._libraries))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._set(self._before)

    def _set(self, counts: list[int]) -> None:
        for library, count in zip(self._libraries, counts, strict=True):
            # threadpoolctl obeys only the first thread that set a limit, unless it is cleared.
            OpenBLASController.clear_controlling_thread(force=True)
            library.set_num_threads(count)
            OpenBLASController.clear_controlling_thread()


_finding = threading.Lock()


@cache
def _limits() -> tuple[SharedLimit, ThreadpoolController]:
    """MKL, and a BLAS that is built on OpenMP, have a setting for each thread."""
    blas = ThreadpoolController().select(user_api="blas")
    found = blas.lib_controllers
    own = [
        library.filepath
        for library in found
        if library.internal_api == "mkl" or getattr(library, "threading_layer", "") == "openmp"
    ]
    shared = SharedLimit([library for library in found if library.filepath not in own])
    return shared, blas.select(filepath=own)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """It may be nested, and any number of threads may be inside."""
    with _finding:
        shared, per_thread = _limits()
    with shared, per_thread.limit(limits=1):
        yield
