"""How long grouping near-copies takes, and how much memory it needs."""

import time
import tracemalloc

import numpy as np

from nnviz.data.pictures.near_copies import near_copies, thumbnails
from nnviz.engine.blas import one_blas_thread


def measure(count, shape, burst):
    scenes = np.random.default_rng(0).random((count // burst, *shape))
    pictures = scenes.repeat(burst, axis=0)
    tracemalloc.start()
    start, processor = time.perf_counter(), time.process_time()
    groups = len(np.unique(near_copies(thumbnails(pictures))))
    seconds, busy = time.perf_counter() - start, time.process_time() - processor
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    print(
        f"{count:,} pictures of {shape} in {groups:,} groups: {seconds:.1f} s "
        f"({busy:.1f} s of processor), {megabytes:.0f} MB"
    )


if __name__ == "__main__":
    with one_blas_thread():
        measure(10_000, (32, 32, 3), 5)
        measure(10_000, (32, 32, 3), 2_500)
        measure(70_000, (28, 28, 1), 1)
