"""Timing a piece of work."""

import sys
import time


def work_time() -> float:
    """Seconds that this thread has worked. Only the difference of two readings means anything.

    Windows counts those in steps of 16 ms, which is longer than most of what nnviz times.
    So there, this is the time that has passed.
    """
    return time.perf_counter() if sys.platform == "win32" else time.thread_time()
