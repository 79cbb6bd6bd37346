"""Numba compiles the engine's training loop as it stands, around the loops of this package."""

import hashlib
from pathlib import Path
from typing import Any

from numba import config, njit

from nnviz.engine import activations, arrays, losses, network, optimizers, training
from nnviz.engine.compiled import calls, exponential, lanes, loops, products, underflow
from nnviz.engine.compiled.cache import keep_on_disk
from nnviz.engine.compiled.calls import OPTIONS, Function
from nnviz.engine.compiled.loops import elementwise, for_each_in

AS_THEY_STAND = (
    network.layer,
    network.level,
    network.silence,
    network.forward,
    network.backward,
    optimizers.adam_correction,
    training.scramble,
    training.line_up,
    training.show,
    training.update,
    training.mean_loss,
    training.next_recorded,
    training.measure,
    training.train,
)

LOOPS: dict[Function, Function] = {
    activations.activate: for_each_in(activations.ACTIVATIONS, activations.activate),
    activations.times_slope: for_each_in(activations.ACTIVATIONS, activations.times_slope),
    arrays.affine: products.affine,
    arrays.copy: elementwise(arrays.copy),
    arrays.divide_by_row_sums: loops.divide_by_row_sums,
    arrays.outer_sums: products.outer_sums,
    arrays.pull_back: products.pull_back,
    arrays.scale_columns: loops.scale_columns,
    arrays.subtract_row_dots: loops.subtract_row_dots,
    arrays.subtract_row_maxima: loops.subtract_row_maxima,
    arrays.sum_of_squares: loops.sum_of_squares,
    arrays.take_rows: loops.take_rows,
    losses.add_penalties: elementwise(losses.add_penalties),
    losses.loss_slope: for_each_in(losses.LOSSES, losses.loss_slope),
    losses.total_loss: loops.total_loss,
    optimizers.descend: for_each_in(optimizers.OPTIMIZERS, optimizers.descend),
}


def entry_point() -> Any:
    lanes.COMPOSED.update(exponential.FUNCTIONS)
    calls.as_view(arrays.matrix)
    for operation, its_loops in LOOPS.items():
        calls.as_loops(operation, its_loops)
    for function in AS_THEY_STAND:
        calls.as_it_stands(function)

    def train(*arguments: Any) -> int:
        before = underflow.switch(underflow.FLUSH_TO_ZERO)
        written = training.train(*arguments)
        underflow.switch(before)
        return written

    # Numba's cache notices edits to this file alone, and fails on what another version left in it.
    # Its files are named after the function, so each version of the engine gets its own.
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    version = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
    train.__qualname__ = f"train_{version}{'_checked' if config.BOUNDSCHECK else ''}"
    compiled = njit(nogil=True, **OPTIONS)(train)
    keep_on_disk(compiled)
    return compiled


train = entry_point()
