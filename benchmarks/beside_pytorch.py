"""Timing the training of some networks in nnviz, and in PyTorch or JAX on the CPU.

`--peers` names a Python that has them, since neither is a dependency of nnviz. nnviz trains whole
epochs as it does for a user, with its usual split, and with measuring the errors counted. The peers
only train, in float32. PyTorch gets its fused Adam and the quicker of its two memory layouts, and
JAX many batches compiled as one `lax.scan`. The quickest of several tries counts. One thread is
timed by the processor's clock, and two by the wall clock, which needs a quiet machine.
"""

import argparse
import json
import math
import os
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import print_head, print_row

from nnviz.engine.blas import one_blas_thread
from nnviz.experiment.document import run_of
from nnviz.experiment.trainer import Trainer, trained

TRIES, SECONDS_A_TRY = 3, 0.3


class Case(NamedTuple):
    task: dict
    layers: list
    batch: int = 32
    optimizer: str = "adam"
    peer: str = "PyTorch"

    def run(self):
        training = {"batch_size": self.batch, "learning_rate": 0.001, "optimizer": self.optimizer}
        content = {"task": self.task, "network": {"layers": self.layers}, "training": training}
        return run_of({"format": "nnviz", "version": 3} | content)


def table(shape, rows):
    x = np.random.default_rng(0).normal(size=(rows, math.prod(shape)))
    task = {"kind": "classification", "inputs": x, "labels": [n % 10 for n in range(rows)]}
    return task | ({"shape": shape} if len(shape) > 1 else {})


def before_a_dense_10(cases):
    """From a shape and some hidden layers for each name."""
    return {
        name: lambda shape=shape, hidden=hidden: Case(table(shape, 1000), [*hidden, {}])
        for name, (shape, hidden) in cases.items()
    }


def seconds(act, *arguments):
    began = time.thread_time()
    act(*arguments)
    return time.thread_time() - began


@one_blas_thread()
def batch_time(run):
    """Milliseconds, and the share of them that goes on measuring."""
    run, setup = trained(run, 1), run.setup
    epochs = math.ceil(SECONDS_A_TRY / seconds(trained, run, 1))
    epoch = min(seconds(trained, run, epochs) for _ in range(TRIES)) / epochs
    measure = Trainer(run).error_with
    measuring = min(seconds(measure, run.state.parameters, setup.recorded) for _ in range(TRIES))
    return 1000 * epoch * setup.training.batch_size / setup.rows_per_epoch, measuring / epoch


def peer_time(python, peer, setup, threads):
    case = {
        "shape": setup.data.shape,
        "layers": [layer.fields() for layer in setup.layers],
        "training": setup.training.model_dump(),
        "rows": setup.rows_per_epoch,
        "threads": threads,
    }
    script = Path(__file__).with_name(f"{peer.lower()}_side.py")
    cores = sorted(os.sched_getaffinity(0))[:threads]  # JAX has no other way to limit its threads.
    words = [python, script, json.dumps(case)]
    return float(subprocess.check_output(words, preexec_fn=lambda: os.sched_setaffinity(0, cores)))


def compare(cases, description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--peers", metavar="PYTHON", help="a Python that has PyTorch and JAX")
    parser.add_argument("--only", metavar="TEXT", default="", help="a part of the cases' names")
    options = parser.parse_args()
    titles = ["peer", "one thread", "speed over it", "two threads"] if options.peers else []
    print_head("network", "nnviz", "of which measuring", *titles)
    for name in (name for name in cases if options.only in name):
        run = (case := cases[name]()).run()
        ours, measuring = batch_time(run)
        cells = [f"{ours:.3g}", f"{measuring:.0%}"]
        if options.peers:
            one, two = (peer_time(options.peers, case.peer, run.setup, n) for n in (1, 2))
            cells += [case.peer, f"{one:.3g}", f"{one / ours:.1f}×", f"{two:.3g}"]
        print_row(name, *cells)
