"""Well-known kernels, for a class to try."""

import numpy as np

from nnviz.engine.arrays import Array
from nnviz.engine.model import Model
from nnviz.experiment import edits
from nnviz.experiment.run import Run
from nnviz.problems import InputError

SOBEL = np.array([[-1.0, 0, 1], [-2, 0, 2], [-1, 0, 1]])
KERNELS: dict[str, Array] = {
    "Vertical Edges": SOBEL,
    "Horizontal Edges": SOBEL.T,
    "Outline": np.array([[0.0, -1, 0], [-1, 4, -1], [0, -1, 0]]),
    "Blur": np.full((3, 3), 1 / 9),
    "Zeros": np.zeros((1, 1)),
}


def with_kernel(run: Run, k: int, number: int, kernel: Array) -> Run:
    """One filter gets this kernel in its middle, shared among its channels, and a bias of 0."""
    places = Model(run.setup.net, np.arange(len(run.state.parameters), dtype=float))
    own = places.weights(k)[number]
    size, _, channels = own.shape
    if len(kernel) > size:
        raise InputError(f"That kernel needs a layer whose size is at least {len(kernel)}.")
    before = (size - len(kernel)) // 2
    padded = np.pad(kernel, (before, size - len(kernel) - before))
    values = np.append(padded.repeat(channels) / channels, 0.0)
    return edits.with_parameters(run, np.append(own, places.biases(k)[number]).astype(int), values)
