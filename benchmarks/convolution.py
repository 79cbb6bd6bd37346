"""Training small convolutional networks, beside PyTorch on the CPU.

    python benchmarks/convolution.py [--peers PYTHON]

`beside_pytorch.py` says how the timing is done.
"""

from beside_pytorch import before_a_dense_10, compare


def conv(filters, size, **more):
    return {"kind": "conv", "filters": filters, "size": size, **more}


POOL, MEAN = {"kind": "pool"}, {"kind": "pool", "mode": "mean"}
CASES = {
    "28×28: conv 8 of 5×5, pool, conv 16 of 5×5, pool": (
        (28, 28, 1),
        [conv(8, 5), POOL, conv(16, 5), POOL],
    ),
    "8×8: conv 8 of 3×3, padded, pool": ((8, 8, 1), [conv(8, 3, padding=1), POOL]),
    "32×32×3: conv 8 of 3×3, pool, conv 16 of 3×3, pool, both padded, dense 32": (
        (32, 32, 3),
        [conv(8, 3, padding=1), POOL, conv(16, 3, padding=1), POOL, {"neurons": 32}],
    ),
    "32×32×3: conv 32 of 3×3, pool, conv 64 of 3×3, pool": (
        (32, 32, 3),
        [conv(32, 3), POOL, conv(64, 3), POOL],
    ),
    "20×24×3: conv 6 of 4×4, stride 2, conv 12 of 3×3, tanh, mean pool †": (
        (20, 24, 3),
        [conv(6, 4, stride=2), conv(12, 3, activation="tanh"), MEAN],
    ),
}


if __name__ == "__main__":
    compare(before_a_dense_10(CASES), __doc__)
