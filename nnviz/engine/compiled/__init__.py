"""The same engine, compiled by Numba. Nothing here is needed to understand how a network learns.

NumPy spends about a microsecond on each call, far more than a small layer's arithmetic takes.
So Numba compiles the engine's own source (`entry.py`), with a loop in place of each array
operation (`loops.py`, `products.py`) that takes several numbers at a time (`lanes.py`).

To read it, go from the bottom up: `lanes.py` has numbers that write code, `grids.py` arrays and
loops of them, `loops.py` and `products.py` the operations, and `calls.py` hands those to Numba.
"""
