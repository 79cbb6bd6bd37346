"""Timing the training of some networks in nnviz, and in PyTorch on the CPU.

`--torch` names a Python that has PyTorch, which is no dependency of nnviz. Both sides train
with Adam, and the quickest epoch counts. PyTorch gets float32, its fused Adam and the quicker of
its two memory layouts. One thread is timed by the processor's clock. Two are timed by the wall
clock, on the quickest single batch, since any other program holds them up.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path

import numpy as np
from common import print_head, print_row

from nnviz.engine import routes
from nnviz.engine.training import workspace_for
from nnviz.experiment.document import run_of

ROWS, BATCH, EPOCHS = 640, 32, 8


def run_for(shape, hidden):
    x = np.random.default_rng(0).normal(size=(ROWS, np.prod(shape)))
    task = {"kind": "classification", "inputs": x, "labels": [n % 10 for n in range(ROWS)]}
    return run_of(
        {
            "format": "nnviz",
            "version": 2,
            "task": task | {"shape": shape, "test_fraction": 0, "validation_fraction": 0},
            "network": {"layers": [*hidden, {}]},
            "training": {"batch_size": BATCH, "learning_rate": 0.001, "optimizer": "adam"},
        }
    )


def least(act):
    """Milliseconds of processor time."""
    times = []
    for _ in range(EPOCHS):
        began = time.thread_time()
        act()
        times.append(time.thread_time() - began)
    return 1000 * min(times)


def batch_times(run):
    """For a batch of training, and for its share of measuring every row's error after an epoch."""
    net, rule, examples = run.setup.net, run.setup.rule(), run.setup.examples
    work = workspace_for(net, rule, ROWS, run.initial, run.history.traced)
    route, rows = routes.route_for(net, rule), ROWS - BATCH  # Short of the end, it only trains.
    training = least(lambda: route.train(net, rule, examples, work, (0, 1), (0, rows), 0.0))
    measuring = least(lambda: route.measure(net, rule, examples, work, 0, 0))
    return training * BATCH / rows, measuring * BATCH / ROWS


def pytorch(python, run, threads):
    layers = [layer.model_dump() for layer in run.setup.layers]
    case = {"shape": run.setup.data.shape, "layers": layers, "threads": threads}
    case |= {"rows": ROWS, "batch": BATCH, "epochs": EPOCHS}
    script = Path(__file__).with_name("pytorch_side.py")
    return float(subprocess.check_output([python, script, json.dumps(case)]))


def compare(cases, description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--torch", metavar="PYTHON", help="a Python that has PyTorch")
    python = parser.parse_args().torch
    titles = ["PyTorch", "speed over it", "PyTorch, two threads"] if python else []
    print_head("network, before its dense 10", "nnviz", "measuring", *titles)
    for name, case in cases.items():
        run = run_for(*case)
        ours, measuring = batch_times(run)
        cells = [f"{ours:.3g}", f"{measuring:.2g}"]
        if python:
            one, two = (pytorch(python, run, threads) for threads in (1, 2))
            cells += [f"{one:.3g}", f"{one / ours:.1f}×", f"{two:.3g}"]
        print_row(name, *cells)
