"""Training large networks, beside PyTorch and JAX. It prints milliseconds for a batch.

    python benchmarks/large.py [--peers PYTHON] [--only TEXT]

`beside_pytorch.py` says how the timing is done. † marks a shape that nothing was tuned to.
"""

import random
import string

from beside_pytorch import Case, compare, table

ALPHABET = string.ascii_letters + string.digits + ",.;"  # As many as Tiny Shakespeare has.


def transformer(width, layers, window, batch):
    text = "".join(random.Random(0).choices(ALPHABET, k=100_000))
    embed, last = {"kind": "embed", "neurons": width}, {"reads": "each"}
    return Case({"kind": "text", "text": text, "window": window}, [embed, *layers, last], batch)


def blocks(count, heads):
    return [*[{"kind": "block", "heads": heads}] * count, {"kind": "norm"}]


def dense(inputs, hidden, batch):
    layers = [{"neurons": hidden, "activation": "sigmoid"}, {}]
    return Case(table([inputs], 5000), layers, batch, "sgd", "JAX")


def lstm(shape, neurons):
    return Case(table(shape, 5000), [{"kind": "lstm", "neurons": neurons}, {}])


def convolution(*filters):
    pairs = ([{"kind": "conv", "filters": count}, {"kind": "pool"}] for count in filters)
    return Case(table([32, 32, 3], 2500), [*(layer for pair in pairs for layer in pair), {}])


ONE_HEAD = [{"kind": "norm"}, {"kind": "attention", "skip": 2}]
CASES = {
    "one head of 16, window 16, batch 32": lambda: transformer(16, ONE_HEAD, 16, 32),
    "2 blocks of 64, 4 heads, window 32, batch 16": lambda: transformer(64, blocks(2, 4), 32, 16),
    "3 blocks of 48, 2 heads, window 24, batch 20 †": lambda: transformer(48, blocks(3, 2), 24, 20),
    "conv 32 and 64 on 32×32×3, batch 32": lambda: convolution(32, 64),
    "lstm 128, 32 steps of 40, batch 32": lambda: lstm([32, 40], 128),
    "lstm 64, 16 steps of 28, batch 32": lambda: lstm([16, 28], 64),
    "784-100-10, batch 64": lambda: dense(784, 100, 64),
    "64-32-10, batch 32": lambda: dense(64, 32, 32),
}

if __name__ == "__main__":
    compare(CASES, __doc__)
