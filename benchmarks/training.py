"""Time training beside FANN and scikit-learn, and print a table of microseconds per batch.

    python benchmarks/training.py [--only TEXT] [--jax PYTHON] [--baseline MODULE.py]

nnviz trains a saved file from epoch 0, shuffling its rows and keeping its history. It is timed in
this process and again as `nnviz train`, less that command's start-up. All get one thread and take
turns, and the least CPU time of each counts. FANN (Debian's libfann-dev) has no mini-batches, so
for a batch of rows it gets the quicker of a step for each row and a step for each epoch.

One network is also compiled for lesser x86 processors. FANN stays as it was installed.
"""

import argparse
import math
import multiprocessing
import os
import platform
import runpy
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import peers
from beside_pytorch import peer_time
from threadpoolctl import threadpool_info

from nnviz.engine.blas import one_blas_thread
from nnviz.experiment import files
from nnviz.experiment.document import run_of
from nnviz.experiment.trainer import trained
from nnviz.insight.doctor import diagnose

# Like a Mac's processor, SSE 4.2 has vectors of 128 bits and no masked loads.
PROCESSORS = {
    "AVX2": {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"},
    "SSE 4.2": {"NUMBA_CPU_NAME": "nehalem", "NUMBA_CPU_FEATURES": "+sse4.2"},
}
COMMAND_SECONDS = 1  # For how long `nnviz train` trains.


class Case(NamedTuple):
    sizes: list[int]
    batch: int
    target: float = 1.0  # Times the faster peer's speed.
    hidden: str = "sigmoid"
    last: str = "linear"
    optimizer: str = "sgd"
    rows: int = 160
    processor: str | None = None  # What it is compiled for, if not for this computer's own.
    is_untuned: bool = False

    @property
    def activations(self):
        return [self.hidden] * (len(self.sizes) - 2) + [self.last]

    @property
    def batches(self):
        return self.rows / self.batch

    @property
    def name(self):
        layers = len(self.sizes) - 1
        shape = "-".join(map(str, self.sizes)) if layers < 10 else f"{layers} × {self.sizes[1]}"
        name = f"{shape}, batch {self.batch}, {self.hidden}, {self.optimizer}"
        if self.processor:
            name += f", for {self.processor}"
        return f"{name} †" if self.is_untuned else name


CASES = (
    Case([14, 14, 14, 14, 1], 1, target=3),
    Case([14, 14, 14, 14, 1], 1, target=2, processor="AVX2"),
    Case([14, 14, 14, 14, 1], 1, target=1.6, processor="SSE 4.2"),
    Case([2, 4, 1], 1, target=1.5),
    Case([4, 5, 3], 1, 1.5, "tanh", "softmax", "momentum"),
    Case([2, 8, 8, 8, 8, 8, 8, 1], 10, target=2),
    Case([64, 32, 10], 32, target=2),
    Case([784, 100, 10], 64, target=2, rows=640),
    Case([300, 500, 300, 20], 128, 2, "relu", "softmax", "adam", rows=512),
    Case([100] * 101, 32),
    Case([13, 27, 11, 1], 16, hidden="relu", optimizer="adam"),
    Case([1, 50, 1], 200, hidden="gaussian", optimizer="rmsprop", rows=200),
    Case([30, 70, 70, 7], 5, hidden="tanh", last="softmax", optimizer="nesterov"),
    Case([3, 7, 2], 1, is_untuned=True),
    Case([6, 10, 6, 4], 1, hidden="tanh", last="softmax", optimizer="momentum", is_untuned=True),
    Case([500, 120, 60, 8], 50, hidden="tanh", optimizer="adam", rows=400, is_untuned=True),
    Case([1024, 200, 26], 100, hidden="relu", last="softmax", rows=600, is_untuned=True),
)


def saved_run(case, path):
    random = np.random.default_rng(0)
    x = random.normal(size=(case.rows, case.sizes[0]))
    task = {"kind": "regression", "targets": random.normal(size=(case.rows, case.sizes[-1]))}
    if case.last == "softmax":
        task = {"kind": "classification", "labels": [n % case.sizes[-1] for n in range(case.rows)]}
    layers = zip(case.sizes[1:], case.activations, strict=True)
    document = {
        "format": "nnviz",
        "version": 3,
        "task": task | {"inputs": x, "test_fraction": 0, "validation_fraction": 0},
        "network": {"layers": [{"neurons": n, "activation": name} for n, name in layers]},
        "training": {
            "optimizer": case.optimizer,
            "batch_size": case.batch,
            "learning_rate": peers.LEARNING_RATE,
        },
    }
    files.save(run_of(document), path)
    return files.load(path)


def in_process(train):
    def seconds(epochs):
        began = time.process_time()
        train(epochs)
        return time.process_time() - began

    return seconds


def command(path, epochs, **environment):
    """The CPU seconds of `nnviz train`, which fails if training diverges."""
    words = [sys.executable, "-m", "nnviz", "train", str(path), f"--epochs={epochs}"]
    before = os.times().children_user + os.times().children_system
    subprocess.run(words, check=True, capture_output=True, env=os.environ | environment)
    return os.times().children_user + os.times().children_system - before


def contenders(case, run, baseline):
    """For each, a function from a number of epochs to the seconds that they take."""

    def train(epochs):
        assert trained(run, epochs).epoch == epochs, "Training diverged."

    x, t = run.setup.examples.x, run.setup.examples.t
    trainers = {"nnviz": train, "scikit-learn": peers.scikit_learn(case, x, t)}
    trainers["FANN"] = peers.fann(case, x, t, peers.INCREMENTAL)
    if case.batch > 1:
        trainers["FANN by epoch"] = peers.fann(case, x, t, peers.WHOLE_BATCH)
    timers = {name: in_process(trainer) for name, trainer in trainers.items()}
    if baseline and case == Case(case.sizes, case.batch, case.target):
        timed = partial(baseline["timed"], baseline["train_compiled"], case.sizes, case.batch)
        timers["baseline"] = lambda epochs: timed(epochs)[1] * 1e-6 * epochs * case.batches
    return timers


def epochs_in(seconds, timer):
    epochs = 1
    timer(epochs)  # Any compiling happens here.
    while (taken := timer(epochs)) < seconds / 4:
        epochs *= 3
    return math.ceil(epochs * seconds / taken)


def row_on_its_processor(case, path, options):
    """Numba reads the processor once, as it is imported, so another one needs a new process."""
    if case.processor is None:
        return row(case, path, options)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(row, case, path, options).result()


@one_blas_thread()
def row(case, path, options):
    os.environ |= PROCESSORS.get(case.processor, {})
    run, baseline = saved_run(case, path), options.baseline and runpy.run_path(options.baseline)
    timers = contenders(case, run, baseline)
    epochs = {name: epochs_in(options.seconds, timer) for name, timer in timers.items()}
    timers["start-up"] = timers["command"] = partial(command, path)
    epochs |= {
        "start-up": 1,
        "command": 1 + round(epochs["nnviz"] * COMMAND_SECONDS / options.seconds),
    }
    rounds = [{name: timers[name](epochs[name]) for name in timers} for _ in range(options.rounds)]
    best = {name: min(times[name] for times in rounds) for name in timers}
    best["command"] -= best["start-up"]
    epochs["command"] -= 1
    cost = {name: 1e6 * best[name] / (epochs[name] * case.batches) for name in best}

    fann = min(cost["FANN"], cost.get("FANN by epoch", math.inf))
    peer = min(fann, cost["scikit-learn"])
    doctor = in_process(diagnose)(trained(run, epochs["nnviz"]))
    cells = {
        "work": case.name,
        "nnviz": figure(cost["nnviz"]),
        "`nnviz train`": figure(cost["command"]),
        "FANN": figure(fann),
        "scikit-learn": figure(cost["scikit-learn"]),
        "nnviz's lead": f"{peer / cost['nnviz']:.2f}×",
        "the command's lead": f"{peer / cost['command']:.2f}×",
        "target": f"{case.target:g}×" + (", missed" if peer / cost["nnviz"] < case.target else ""),
        "the doctor, s": f"{doctor:.2f}",
    }
    if options.jax:
        is_known = case.optimizer == "sgd" and case.processor is None
        cells["JAX"] = (
            figure(1000 * peer_time(options.jax, "JAX", run.setup, 1)) if is_known else ""
        )
    if baseline:
        cells["baseline"] = cells["time over the baseline's"] = ""
    if "baseline" in cost:
        cells["baseline"] = figure(cost["baseline"])
        cells["time over the baseline's"] = f"{cost['nnviz'] / cost['baseline']:.2f}×"
    return cells


def figure(microseconds):
    return f"{microseconds:,.0f}" if microseconds >= 100 else f"{microseconds:#.3g}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", default="", metavar="TEXT", help="work whose name starts so")
    parser.add_argument("--jax", metavar="PYTHON", help="a Python that has JAX")
    parser.add_argument("--rounds", type=int, default=3, help="turns that each gets")
    parser.add_argument("--seconds", type=float, default=0.3, help="the length of a turn")
    parser.add_argument(
        "--baseline",
        metavar="MODULE.py",
        help="also time a module's timed(train_compiled, sizes, batch, epochs), which trains "
        "sigmoid layers by SGD on 160 rows and returns the weights and µs per update",
    )
    options = parser.parse_args()
    cases = [case for case in CASES if case.name.startswith(options.only)]
    if platform.machine() not in ("x86_64", "AMD64"):
        cases = [case for case in cases if case.processor is None]
    if not cases:
        parser.error(f"No work starts with {options.only!r}.")
    if not peers.FANN_LIBRARY:
        parser.error("FANN is not installed. On Debian or Ubuntu: apt install libfann-dev")

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "work.nnviz")
        for case in cases:
            cells = row_on_its_processor(case, path, options)
            if case is cases[0]:
                print("|", " | ".join(cells), "|\n" + "|---" * len(cells) + "|")
            print("|", " | ".join(cells.values()), "|", flush=True)
        first, later = (command("ring", 1, NUMBA_CACHE_DIR=folder) for _ in range(2))
    print(f"\nStart-up of `nnviz train ring`: {first:.1f} s when it compiles, then {later:.2f} s.")
    for blas in threadpool_info():  # scikit-learn's speed rests on which kernel this is.
        if blas["user_api"] == "blas":
            print("BLAS:", blas["internal_api"], blas["version"], blas.get("architecture", ""))


if __name__ == "__main__":
    main()
