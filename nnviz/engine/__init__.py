"""The maths, in NumPy.

Start at `network.py`, which has the forward pass and backpropagation, with `kinds/dense.py` beside
it. Then `training.py` has the loop around them. To see your own changes run, use `--plain`.
"""
