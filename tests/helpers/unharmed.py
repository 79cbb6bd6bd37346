"""Run in a fresh process. It fails if using nnviz changes anything that the process shares."""

import csv
import gc
import locale
import logging
import multiprocessing
import os
import random
import signal
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController

BLAS = ThreadpoolController().select(user_api="blas")
BLAS.limit(limits=2)
TINY = [1e-310]


def settings():
    return {
        "BLAS threads": [library["num_threads"] for library in BLAS.info()],
        "NumPy's errors": np.geterr(),
        "NumPy's printing": np.get_printoptions(),
        "NumPy's random state": repr(np.random.get_bit_generator().state),
        "random state": random.getstate(),
        "warnings filters": list(warnings.filters),
        "signal handlers": [*map(signal.getsignal, signal.valid_signals())],
        "tiny numbers": repr(TINY[0] * 0.5),
        "csv field limit": csv.field_size_limit(),
        "environment": dict(os.environ),
        "locale": locale.setlocale(locale.LC_ALL),
        "logging": (logging.root.level, list(logging.root.handlers)),
        "interpreter": (sys.getswitchinterval(), sys.getrecursionlimit(), gc.isenabled()),
        "hooks": (sys.excepthook, list(sys.path)),
        "start method": multiprocessing.get_start_method(allow_none=True),
        "threads": threading.active_count(),
        "Qt or pandas": {"PySide6", "pandas"} & sys.modules.keys(),
    }


def check(step):
    changed = {name: now for name, now in settings().items() if now != before[name]}
    assert not changed, f"{step} changed {changed}"


before = settings()
import nnviz  # noqa: E402

check("importing")
assert [name for name in sys.modules if name.startswith("nnviz.")] == []
Path("table.csv").write_text("a;b\n" + "".join(f"{n},5;{n * n}\n" for n in range(40)))
run = nnviz.load("table.csv")
check("reading")
run = run.train(5)
check("training")
run.report(), run.predict([1.5]), run._repr_html_(), run.save("a.nnviz"), run.export("a.onnx")
check("using")

from nnviz.engine.blas import one_blas_thread  # noqa: E402

# One thread comes in first, and another leaves last.
first, last = one_blas_thread(), one_blas_thread()
with ThreadPoolExecutor(1) as other:
    other.submit(first.__enter__).result()
    with last:
        other.submit(first.__exit__, None, None, None).result()
        assert set(settings()["BLAS threads"]) <= {1}
check("sharing the limit")
