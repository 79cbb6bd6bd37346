"""Numba compiles the engine's training loop as it stands, around the loops of this package."""

import gc
import hashlib
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba import config, int64, njit

from nnviz.engine import (
    activations,
    arrays,
    chance,
    dropout,
    kinds,
    layer,
    layout,
    losses,
    network,
    optimizers,
    patches,
    schedules,
    skips,
    steps,
    training,
)
from nnviz.engine.arrays import Array
from nnviz.engine.compiled import (
    calls,
    exponential,
    lanes,
    loops,
    masks,
    patch_loops,
    products,
    step_loops,
    underflow,
)
from nnviz.engine.compiled.cache import keep_on_disk
from nnviz.engine.compiled.calls import OPTIONS, Function
from nnviz.engine.compiled.loops import for_each_in, row_by_row
from nnviz.engine.layer import LayerLayout
from nnviz.engine.one_hot import AnyRows, OneHotRows
from nnviz.engine.training import Examples, Rule, Workspace

AS_THEY_STAND = (
    arrays.softmax,
    chance.scramble,
    dropout.dropout_of,
    dropout.mask,
    dropout.row_key,
    layout.inputs_in,
    layout.outputs_in,
    layout.signals_of,
    network.apply_activation,
    network.apply_mask,
    network.count_answers,
    network.share_among_answers,
    network.prepare_slope,
    network.forward,
    network.through_layer,
    network.backward,
    network.answer,
    optimizers.adam_correction,
    optimizers.length_of,
    schedules.share_at,
    skips.add_skip,
    skips.join_skips,
    skips.kept_for_skip,
    skips.part_from_skip,
    steps.by_step,
    training.shuffle,
    training.load_batch,
    training.update,
    training.mean_loss,
    training.next_recorded,
    training.train,
)

LOOPS: dict[Function, Function] = {
    activations.activate: for_each_in(activations.ACTIVATIONS, activations.activate),
    activations.activate_again: for_each_in(activations.ACTIVATIONS, activations.activate, 1),
    activations.times_slope: for_each_in(activations.ACTIVATIONS, activations.times_slope),
    arrays.add_product: products.add_product,
    arrays.affine: products.affine,
    arrays.column_sums: products.column_sums,
    arrays.divide_by_row_sums: loops.divide_by_row_sums,
    arrays.row_means: loops.row_means,
    arrays.subtract_row_dots: loops.subtract_row_dots,
    arrays.subtract_row_maxima: loops.subtract_row_maxima,
    arrays.sum_of_squares: loops.sum_of_squares,
    arrays.take_rows: loops.take_rows,
    arrays.times_transpose: products.times_transpose,
    arrays.transpose: loops.transpose,
    arrays.transpose_times: products.transpose_times,
    losses.loss_slope: for_each_in(losses.LOSSES, losses.loss_slope),
    losses.total_loss: loops.total_loss,
    optimizers.descend: for_each_in(optimizers.OPTIMIZERS, optimizers.descend),
    patches.add_stretches: patch_loops.add_stretches,
    patches.add_to_patches: patch_loops.add_to_patches,
    patches.give_to_maxima: patch_loops.give_to_maxima,
    patches.patch_maxima: patch_loops.patch_maxima,
    patches.patches_affine: patch_loops.patches_affine,
    patches.patches_transpose_times: patch_loops.patches_transpose_times,
    patches.take_stretches: patch_loops.take_stretches,
    steps.clear_blank_rows: step_loops.clear_blank_rows,
    steps.compare: step_loops.compare,
    steps.look_up: step_loops.look_up,
    steps.look_up_back: step_loops.look_up_back,
    steps.mix: step_loops.mix,
    steps.mix_back: step_loops.mix_back,
    steps.project: step_loops.project,
    steps.project_back: products.project_back,
    steps.scale_and_mask: step_loops.scale_and_mask,
}


LAYER_FIELDS = [name for name, kind in LayerLayout.__annotations__.items() if kind is int]


class PackedNetwork(NamedTuple):
    """A `Network` as compiled code can hold it: its layers are an array of records."""

    layers: Any
    mask: arrays.Array
    tables: arrays.Integers
    skips: arrays.Integers | None
    answered_steps: int | None


def teach_numba() -> None:
    """Nothing is compiled yet: Numba only learns what to do when it meets each function."""
    lanes.COMPOSED.update(exponential.FUNCTIONS)
    calls.as_view(arrays.matrix)
    calls.as_columns(arrays.columns)
    for operation, its_loops in LOOPS.items():
        calls.as_loops(operation, its_loops)
    for function in AS_THEY_STAND:
        calls.as_it_stands(function)
    calls.as_it_stands(optimizers.clipped, makes_views=False)
    calls.as_twin(dropout.drop, masks.drop)
    calls.as_it_stands(training.measure, inline=False)  # It has two callers, and runs seldom.
    calls.as_named_views(layer.weights_of, "arrays")
    calls.as_named_views(layer.scratch_of, "scratch")
    calls.as_named_views(layer.scratch_at, "scratch")
    calls.as_named_views(layer.tables_of, "tables", int64)
    calls.as_pass_of_its_kind(kinds.layer_forward, "forward")
    calls.as_pass_of_its_kind(kinds.layer_backward, "backward")


def teach_passes(used: tuple[str, ...]) -> set[Path]:
    """The same for some kinds' passes, and what they may call. Returns their files."""
    for operation in arrays.ELEMENTWISE:
        calls.as_loops(operation, row_by_row(operation))
    passes = [kinds.kind_that_runs(name).forward for name in used]
    scopes = [vars(kinds.recurrent), *(forward.__globals__ for forward in passes)]
    for scope in scopes:
        for function in filter(inspect.isfunction, scope.values()):
            if function.__globals__ is scope and function not in arrays.ELEMENTWISE:
                calls.as_it_stands(function)
    return {Path(forward.__code__.co_filename) for forward in passes}


@cache
def training_loop(used: tuple[str, ...]) -> Any:
    """For networks of these kinds of layer."""

    def train(net, rule, examples, work, epochs, part, target_error, only_measure):  # type: ignore[no-untyped-def]
        before, written = underflow.switch(underflow.FLUSH_TO_ZERO), 0
        if only_measure:
            training.measure(net, rule, examples, work, epochs[0], part[0])
        else:
            written = training.train(net, rule, examples, work, epochs, part, target_error)
        underflow.switch(before)
        return written

    return compiled_and_kept(train, used)


@cache
def answering_loop(used: tuple[str, ...]) -> Any:
    def answer(net, parameters, buffers, x, z, y):  # type: ignore[no-untyped-def]
        network.answer(net, parameters, buffers, x, z, y)

    return compiled_and_kept(answer, used)


def compiled_and_kept(function: Function, used: tuple[str, ...]) -> Any:
    # Numba's cache notices edits to this file alone, and fails on what another version left in it.
    # Its files are named after the function, so each version of the engine gets its own.
    sources = sorted(
        filter(Path.exists, {*Path(__file__).parents[1].rglob("*.py"), *teach_passes(used)})
    )
    version = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
    checked = "_checked" if config.BOUNDSCHECK else ""
    function.__qualname__ = f"{function.__name__}_{version}_{'_'.join(used)}{checked}"
    compiled = njit(nogil=True, **OPTIONS)(function)
    compiled.compile = without_collecting()(calls.blaming(function)(compiled.compile))
    keep_on_disk(compiled)
    return compiled


@contextmanager
def without_collecting() -> Iterator[None]:
    """Compiling makes a million objects. Searching them for garbage would add a tenth to it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@cache
def record_type(labels: tuple[str, ...], most_sizes: int) -> np.dtype[Any]:
    """A layer: its kind's number among the `labels`, its layout, and its plan's sizes.

    A label names a kind and its sizes. As a field's name, it is known while compiling.
    """
    names = "number", *LAYER_FIELDS, *map(str, range(most_sizes)), *labels
    return np.dtype([(name, np.int64) for name in names], align=True)


@lru_cache(maxsize=8)
def packed(net: layout.Network) -> PackedNetwork:
    own = [calls.LABEL + " ".join([at.kind.name, *at.plan.sizes]) for at in net.layers]
    labels = tuple(sorted(set(own)))
    records = np.zeros(len(own), record_type(labels, max(len(at.plan.sizes) for at in net.layers)))
    for record, at, label in zip(records, net.layers, own, strict=True):
        fields = (getattr(at, name) for name in LAYER_FIELDS)
        for n, number in enumerate([labels.index(label), *fields, *at.plan.sizes.values()]):
            record[n] = number
    return PackedNetwork(records, net.mask, net.tables, net.skips, net.answered_steps)


def packed_table(table: AnyRows) -> Any:
    if isinstance(table, OneHotRows):
        return loops.PackedOneHotRows(table.numbers, table.steps, table.kinds, table.stride)
    return table


def call(net: layout.Network, rule: Rule, examples: Examples, *arguments: Any) -> int:
    examples = examples._replace(x=packed_table(examples.x), t=packed_table(examples.t))
    return int(training_loop(net.kind_names)(packed(net), rule, examples, *arguments))


def answer(
    net: layout.Network, parameters: Array, buffers: layout.Buffers, x: Array, z: Array, y: Array
) -> None:
    """As `network.answer`. Another type of array would be compiled anew, so all are made alike."""
    assert x.shape[1] == net.layers[0].inputs or not len(x), "Compiled loops check no bounds."
    parameters, x = (np.require(array, np.float64, "C").view() for array in (parameters, x))
    parameters.flags.writeable = x.flags.writeable = False
    answering_loop(net.kind_names)(packed(net), parameters, buffers, x, z, y)


def train(net: layout.Network, rule: Rule, examples: Examples, *arguments: Any) -> int:
    """As `training.train`."""
    return call(net, rule, examples, *arguments, False)


def measure(
    net: layout.Network, rule: Rule, examples: Examples, work: Workspace, epoch: int, number: int
) -> None:
    """As `training.measure`. It shares the entry point, since a second would be compiled anew."""
    call(net, rule, examples, work, (epoch, epoch), (number, number), 0.0, True)


teach_numba()
