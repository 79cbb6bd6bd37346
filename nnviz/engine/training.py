"""The training loop: choose rows, find their gradient, take a step, and keep a record."""

from typing import NamedTuple

import numpy as np

from nnviz.engine.arrays import (
    Array,
    Integers,
    aligned_zeros,
    copy,
    matrix,
    sum_of_squares,
    take_rows,
)
from nnviz.engine.chance import scramble
from nnviz.engine.dropout import dropout_of
from nnviz.engine.layout import Buffers, Network, buffers_for, inputs_in, outputs_in
from nnviz.engine.losses import add_penalties, total_loss
from nnviz.engine.network import (
    Backpropagation,
    Chunk,
    backward,
    count_answers,
    forward,
    share_among_answers,
)
from nnviz.engine.one_hot import AnyRows
from nnviz.engine.optimizers import ADAM, Tuning, adam_correction, blank_memory, clipped, descend
from nnviz.engine.schedules import Schedule, share_at

ORDERS = ("shuffled", "fixed", "one_at_a_time")
SHUFFLED, FIXED, ONE_AT_A_TIME = range(len(ORDERS))

CHUNK_SIZES = 32, 256  # The least and most rows at a time. A larger batch goes through in chunks.
PICTURES_AT_ONCE = 4  # Their feature maps then stay in the processor's cache.
STEPS_AT_ONCE = 64, 512  # In a transformer. Each chunk goes through all the weights and gradients.
RECORDS_AT_ONCE = 256
BLOWN_UP = 1e100  # An error or a weight this large counts as infinite.
EVERY_EPOCH_UNTIL = 1024  # After this, every second epoch is recorded, then every fourth, …

# A record's first columns. The size of each layer's gradient follows, then the traced parameters.
EPOCH, TRAIN_ERROR, VALIDATION_ERROR, TEST_ERROR, GRADIENT_SIZES = range(5)


class Rule(NamedTuple):
    """How the network learns. Numba compiles no code for a part that is None."""

    backpropagation: Backpropagation
    optimizer: int
    tuning: Tuning
    learning_rate: float
    schedule: Schedule | None
    clip: float | None  # The gradient's greatest length.
    dropout: Array | None  # For each layer, the chance that a neuron is dropped.
    step_scale: Array  # Multiplies each parameter's step: 1 as a rule, 0 to hold it still.
    l1: float
    l2: float
    is_weight: Array  # 1 for a weight and 0 for a bias, which is not penalised.
    batch_size: int
    order: int  # Its place in `ORDERS`.
    repeats: int  # In the order one_at_a_time: how many epochs each row gets.
    seed: int
    reset_each_epoch: bool  # A beginner's mistake, to show in class.


class Examples(NamedTuple):
    """What the network learns from."""

    x: AnyRows  # rows × inputs.
    t: AnyRows  # rows × outputs: the targets.
    learned_rows: Integers  # The numbers of the rows that training learns from.
    # The errors are measured on these: all the rows of each part or, of a long text, a sample.
    train_rows: Integers
    validation_rows: Integers
    test_rows: Integers


class Workspace(NamedTuple):
    """The arrays that training uses and changes."""

    parameters: Array  # One flat vector, like `initial`, `gradient` and `followed`.
    memory: Array  # What the optimiser remembers: see `optimizers.py`.
    initial: Array  # The parameters at epoch 0.
    gradient: Array  # Of the error alone.
    followed: Array  # The gradient after clipping and penalties, if there are any.
    buffers: Buffers
    targets: Array  # Of the rows now in the buffers.
    queue: Integers  # This epoch's rows, in order.
    traced: Integers  # The parameters that go into the record.
    records: Array  # A row for each recorded epoch.


def workspace_for(
    net: Network, rule: Rule, rows_per_epoch: int, initial: Array, traced: Integers
) -> Workspace:
    """For training from the `initial` parameters, in the precision that the rule's arrays have."""
    chunk_size = int(np.clip(rule.batch_size, *CHUNK_SIZES))
    if net.has_patches:
        has_many_weights = net.parameter_count > 16 * net.signal_count
        chunk_size = CHUNK_SIZES[0] if has_many_weights else PICTURES_AT_ONCE
    if any(layer.kind.at_step for layer in net.layers):
        chunk_size = CHUNK_SIZES[0]  # Each row keeps all its steps: more would not fit the cache.
    elif net.has_steps:
        steps = int(np.clip(net.parameter_count // 2000, *STEPS_AT_ONCE))
        chunk_size = max(steps // net.shapes[0][0], 1)
    precision = rule.step_scale.dtype
    parameters, gradient, followed = (aligned_zeros(len(initial), precision) for _ in range(3))
    parameters[:] = initial
    return Workspace(
        parameters=parameters,
        memory=blank_memory(len(initial)).astype(precision),
        initial=initial,
        gradient=gradient,
        followed=followed,
        buffers=buffers_for(net, chunk_size, precision),
        targets=np.zeros(chunk_size * net.layers[-1].outputs, precision),
        queue=np.zeros(rows_per_epoch, np.int64),
        traced=traced,
        records=np.zeros((RECORDS_AT_ONCE, GRADIENT_SIZES + len(net.layers) + len(traced))),
    )


def shuffle(rule: Rule, rows: Integers, epoch: int, queue: Integers) -> None:
    """Put the epoch's rows in the queue: at random, unless the rule asks for another order."""
    if rule.order == ONE_AT_A_TIME:
        queue[0] = rows[epoch // rule.repeats % len(rows)]
        return
    key = scramble(scramble(rule.seed) + epoch)
    if len(queue) < len(rows):  # An epoch of a long text has only some of its windows.
        for i in range(len(queue)):
            drawn, following = scramble(key + i) * len(rows) >> 32, epoch * len(queue) + i
            queue[i] = rows[drawn if rule.order == SHUFFLED else following % len(rows)]
        return
    for i in range(len(rows)):  # Fisher and Yates's shuffle: each row joins at a random place.
        place = scramble(key + i) * (i + 1) >> 32 if rule.order == SHUFFLED else i
        queue[i] = queue[place]
        queue[place] = rows[i]


def load_batch(net: Network, examples: Examples, work: Workspace, rows: Integers) -> Array:
    """Put some rows' inputs in the buffers, and return their targets (rows × outputs)."""
    targets = matrix(work.targets, 0, len(rows), net.layers[-1].outputs)
    take_rows(examples.t, rows, targets)
    take_rows(examples.x, rows, inputs_in(work.buffers.a, net.layers[0], len(rows)))
    return targets


def update(
    net: Network, rule: Rule, examples: Examples, work: Workspace, epoch: int, batch: Integers
) -> None:
    """One step of learning, from one batch of rows."""
    w, gradient, buffers = work.parameters, work.gradient, work.buffers
    share, answers = 1.0 / len(batch), 0.0
    for first in range(0, len(batch), buffers.chunk_size):
        rows = batch[first : first + buffers.chunk_size]
        chunk = Chunk(load_batch(net, examples, work, rows), share, first > 0)
        dropout = dropout_of(rule.dropout, rule.seed, epoch, rows)
        forward(net, w, buffers, len(rows), dropout)
        answers += backward(net, w, buffers, rule.backpropagation, chunk, gradient, dropout)
    share_among_answers(net.answered_steps, len(batch), answers, gradient)
    gradient = clipped(rule.clip, rule.step_scale, gradient, work.followed)
    if rule.l1 or rule.l2:
        add_penalties(rule.l1, rule.l2, rule.is_weight, w, gradient, work.followed)
        gradient = work.followed
    rate = rule.learning_rate * share_at(rule.schedule, epoch)
    if rule.optimizer == ADAM:
        rate *= adam_correction(work.memory, rule.tuning)
    m, v = work.memory[0][:-1], work.memory[1][:-1]
    descend(rule.optimizer, rule.tuning, rate, rule.step_scale, gradient, m, v, w)


def mean_loss(
    net: Network, loss: int, examples: Examples, work: Workspace, rows: Integers
) -> float:
    """The error over some rows, or NaN if there are none."""
    total, answers, last, buffers = 0.0, 0.0, net.layers[-1], work.buffers
    for first in range(0, len(rows), buffers.chunk_size):
        t = load_batch(net, examples, work, rows[first : first + buffers.chunk_size])
        forward(net, work.parameters, buffers, len(t), None)
        z, y = outputs_in(buffers.z, last, len(t)), outputs_in(buffers.a, last, len(t))
        answers += count_answers(net.answered_steps, last, t, y)
        total += total_loss(loss, z, y, t)
    return total / max(answers, 1.0) if len(rows) else np.nan


def next_recorded(epoch: int) -> int:
    """The first recorded epoch after this one."""
    stride = 1
    while epoch >= stride * EVERY_EPOCH_UNTIL:
        stride *= 2
    return (epoch // stride + 1) * stride


def measure(
    net: Network, rule: Rule, examples: Examples, work: Workspace, epoch: int, number: int
) -> None:
    """Write the errors as they are now into the record with this number. Nothing is learned."""
    record = work.records[number]
    record[EPOCH] = epoch
    parts = examples.train_rows, examples.validation_rows, examples.test_rows
    for column, rows in enumerate(parts, TRAIN_ERROR):
        record[column] = mean_loss(net, rule.backpropagation.loss, examples, work, rows)
    if not sum_of_squares(work.parameters) < BLOWN_UP * BLOWN_UP:
        record[TRAIN_ERROR] = np.inf  # A flat activation can hide it from the error.
    layers = len(net.layers)
    for k in range(layers):  # The root mean square of the error's gradient, in the latest batch.
        count = net.layers[k].parameter_count
        part = matrix(work.gradient, net.layers[k].first_parameter, 1, count)
        record[GRADIENT_SIZES + k] = np.sqrt(sum_of_squares(part) / count) if count else 0.0
    for i in range(len(work.traced)):
        record[GRADIENT_SIZES + layers + i] = work.parameters[work.traced[i]]


def train(
    net: Network,
    rule: Rule,
    examples: Examples,
    work: Workspace,
    epochs: tuple[int, int],
    part: tuple[int, int],
    target_error: float,
) -> int:
    """Train from one epoch up to another, and return how many records that wrote.

    `part` is the stretch of the queue to train on: all of it, unless one long epoch is taken in
    pieces. The last record is of the epoch where training stopped, which is early if the error
    reached its target or blew up, or if the records are full.
    """
    written, due = 0, next_recorded(epochs[0])
    for epoch in range(epochs[0], epochs[1]):
        if part[0] == 0:
            shuffle(rule, examples.learned_rows, epoch, work.queue)
            if rule.reset_each_epoch:
                copy(work.initial, work.parameters)
        for first in range(part[0], part[1], rule.batch_size):
            update(net, rule, examples, work, epoch, work.queue[first : first + rule.batch_size])
        if part[1] < len(work.queue):
            break
        if epoch + 1 == min(due, epochs[1]):
            measure(net, rule, examples, work, epoch + 1, written)
            error = work.records[written, TRAIN_ERROR]
            written, due = written + 1, next_recorded(due)
            if written == len(work.records) or not target_error < error < BLOWN_UP:
                break
    return written
