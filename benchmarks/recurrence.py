"""Training small recurrent networks beside PyTorch on the CPU, and remembering over a long gap.

    python benchmarks/recurrence.py [--peers PYTHON]

`beside_pytorch.py` says how the timing is done. The exit status is 1 unless, at a gap of 80, the
LSTM reaches 95 % on each of five seeds and the plain layer stays under 50 % on four of them.
"""

import sys

from beside_pytorch import before_a_dense_10, compare
from common import print_head, print_row

from nnviz.experiment import edits, files
from nnviz.experiment.settings import Layer
from nnviz.experiment.trainer import trained

SEEDS = range(5)


def rnn(neurons, **more):
    return {"kind": "rnn", "neurons": neurons, **more}


def lstm(neurons):
    return {"kind": "lstm", "neurons": neurons}


CASES = {
    "80 steps of 4: lstm 16": ((80, 4), [lstm(16)]),
    "40 steps of 8: rnn 32": ((40, 8), [rnn(32)]),
    "25 steps of 3: lstm 20, lstm 12 †": ((25, 3), [lstm(20), lstm(12)]),
    "14 steps of 1: rnn 10, relu †": ((14, 1), [rnn(10, activation="relu")]),
    "30 steps of 10: lstm 32 †": ((30, 10), [lstm(32)]),
    "16 steps of 28: lstm 64": ((16, 28), [lstm(64)]),
    "32 steps of 40: lstm 128": ((32, 40), [lstm(128)]),
}


def accuracy(kind, seed):
    """On the test rows of the remember example, with a gap of 80 and its own training."""
    run = edits.with_generator(files.example("remember"), gap=80)
    plain, last = run.setup.layers
    run = edits.with_layers(run, (Layer.of(kind=kind, neurons=plain.neurons), last))
    run = trained(edits.with_training(run, seed=seed))
    return run.answers.accuracy(run.setup.data.test_rows)


def main():
    compare(before_a_dense_10(CASES), __doc__)
    print()
    print_head("gap of 80", *(f"seed {seed}" for seed in SEEDS))
    scores = {kind: [accuracy(kind, seed) for seed in SEEDS] for kind in ("rnn", "lstm")}
    for kind, accuracies in scores.items():
        print_row(kind, *(f"{100 * share:.0f} %" for share in accuracies))
    return min(scores["lstm"]) < 0.95 or sum(share < 0.5 for share in scores["rnn"]) < 4


if __name__ == "__main__":
    sys.exit(main())
