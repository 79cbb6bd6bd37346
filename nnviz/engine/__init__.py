"""The maths, in NumPy.

Read `first_network.py` first: it is a whole network on one page. The engine does the same for any
kind of layer: `network.py` has the forward pass and backpropagation, with `kinds/dense.py` beside
it, and `training.py` has the loop around them.

Change what you like. If Numba cannot compile it, nnviz says so and runs it as plain NumPy.

A few words are used all through the engine:

    row         One example. The first axis of a matrix of signals counts the rows.
    slope       A derivative. "The error's slope by z" is ∂E/∂z. In a name, `dw` is ∂E/∂w.
    parameters  All the weights and biases, in one flat vector. A *place* is an index into it.
    chunk       The rows that go through the network together: a batch, or a part of one.
    scratch     A layer's working space, which it keeps from the forward to the backward pass.

To save time, a function writes its result into an array that it is given, and returns nothing.
So `affine(x, w, b, z)` means z = x·w + b. `arrays.py` has these operations.
"""
