"""NumPy multiplies matrices with a library called BLAS, which can use several threads.

With more threads it adds in another order, and a run would not repeat bit for bit. The number of
threads belongs to the whole process, so nnviz sets it only while it works.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import numpy  # noqa: F401 (it loads the library that is to be found)
from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limit = ExitStack()
_users = 0


@cache
def _libraries() -> ThreadpoolController:
    """Finding them takes milliseconds, and limiting them only microseconds."""
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Any number of threads may be inside. The first sets the limit, and the last lifts it."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_libraries().limit(limits=1))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
