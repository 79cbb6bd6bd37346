"""JAX's side of `beside_pytorch.py`, for dense networks with plain gradient descent.

It reads a case as JSON from its argument, and prints the least milliseconds that a batch took.
"""

import json
import sys
import time
from itertools import pairwise

import jax
import numpy as np
from jax import numpy as jnp

ACTIVATIONS = {"sigmoid": jax.nn.sigmoid, "tanh": jnp.tanh, "relu": jax.nn.relu}
ACTIVATIONS |= {"linear": lambda z: z, "softmax": jax.nn.log_softmax}
PRODUCTS, MOST_BATCHES = 2 * 10**9, 100_000  # In one call, so that the call itself does not count.


def batch_time(case):
    random, layers, batch = np.random.default_rng(0), case["layers"], case["training"]["batch_size"]
    sizes = [*case["shape"], *(layer["neurons"] for layer in layers)]
    x = jnp.asarray(random.normal(size=(case["rows"], sizes[0])))
    t = jax.nn.one_hot(random.integers(sizes[-1], size=case["rows"]), sizes[-1])
    parameters = [
        (jnp.asarray(random.normal(size=(inputs, neurons)) / inputs**0.5), jnp.zeros(neurons))
        for inputs, neurons in pairwise(sizes)
    ]

    def error(parameters, a, t):
        for (w, b), layer in zip(parameters, layers, strict=True):
            a = ACTIVATIONS[layer["activation"]](a @ w + b)
        return (-t * a if layers[-1]["activation"] == "softmax" else (a - t) ** 2).sum() / batch

    @jax.jit
    def train(parameters, x, t, batches):
        def update(parameters, rows):
            gradient = jax.grad(error)(parameters, x[rows], t[rows])
            return jax.tree.map(lambda w, g: w - 0.001 * g, parameters, gradient), None

        return jax.lax.scan(update, parameters, batches)[0]

    count = min(PRODUCTS // (batch * sum(w.size for w, _ in parameters)), MOST_BATCHES)
    batches, times = jnp.asarray(random.integers(case["rows"], size=(count, batch))), []
    clock = time.process_time if case["threads"] == 1 else time.perf_counter
    for _ in range(6):  # The first compiles.
        began = clock()
        jax.block_until_ready(train(parameters, x, t, batches))
        times.append(clock() - began)
    return 1000 * min(times) / count


if __name__ == "__main__":
    print(batch_time(json.loads(sys.argv[1])))
