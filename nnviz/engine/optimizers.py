"""How a gradient becomes a step.

An optimiser takes a weight's gradient `g` and the two numbers that it remembers for that weight:
`m` about past gradients and `v` about their squares. It returns the step and the new `m` and `v`.
The weight then moves against the step, by the learning rate.
"""

from typing import NamedTuple

import numpy as np

from nnviz.engine.arrays import Array, elementwise, sum_of_squares


class Tuning(NamedTuple):
    momentum: float
    decay: float
    beta1: float
    beta2: float
    epsilon: float


StepAndMemory = tuple[Array, Array, Array]  # The step, and the new m and v.


def sgd(g: Array, m: Array, v: Array, tuning: Tuning) -> StepAndMemory:
    return g, m, v


def momentum(g: Array, m: Array, v: Array, tuning: Tuning) -> StepAndMemory:
    m = tuning.momentum * m + g
    return m, m, v


def nesterov(g: Array, m: Array, v: Array, tuning: Tuning) -> StepAndMemory:
    m = tuning.momentum * m + g
    return tuning.momentum * m + g, m, v


def adagrad(g: Array, m: Array, v: Array, tuning: Tuning) -> StepAndMemory:
    v = v + g * g
    return g / (np.sqrt(v) + tuning.epsilon), m, v


def rmsprop(g: Array, m: Array, v: Array, tuning: Tuning) -> StepAndMemory:
    v = tuning.decay * v + (1.0 - tuning.decay) * g * g
    return g / (np.sqrt(v) + tuning.epsilon), m, v


def adam(g: Array, m: Array, v: Array, tuning: Tuning) -> StepAndMemory:
    m = tuning.beta1 * m + (1.0 - tuning.beta1) * g
    v = tuning.beta2 * v + (1.0 - tuning.beta2) * g * g
    return m / (np.sqrt(v) + tuning.epsilon), m, v


OPTIMIZERS = (sgd, momentum, nesterov, adagrad, rmsprop, adam)
NUMBER = {optimizer.__name__: number for number, optimizer in enumerate(OPTIMIZERS)}
SGD, ADAM = NUMBER["sgd"], NUMBER["adam"]


def blank_memory(parameters: int) -> Array:
    """What an optimiser remembers: a row of `m` and a row of `v`, each with Adam's count last."""
    return np.zeros((2, parameters + 1))


def adam_correction(memory: Array, tuning: Tuning) -> float:
    """Count one more step, and undo the pull towards zero that Adam's averages start with.

    After t steps the counts are 1 − β₁ᵗ and 1 − β₂ᵗ.
    """
    memory[0, -1] = tuning.beta1 * memory[0, -1] + (1.0 - tuning.beta1)
    memory[1, -1] = tuning.beta2 * memory[1, -1] + (1.0 - tuning.beta2)
    return float(np.sqrt(memory[1, -1]) / memory[0, -1])


def clipped(greatest: float | None, scale: Array, gradient: Array, out: Array) -> Array:
    """The gradient, shortened to the `greatest` length if it is longer. Its direction stays.

    Each array has a number for each parameter. Those held still, by a `scale` of 0, do not count.
    """
    if greatest is None:
        return gradient
    if np.isinf(greatest):
        return gradient
    length = length_of(scale, gradient, out)
    if length <= greatest:
        return gradient
    moving_part(greatest / length, scale, gradient, out)
    return out


def length_of(scale: Array, gradient: Array, spare: Array) -> float:
    """The gradient's length, over the parameters that are not held still."""
    moving_part(1.0, scale, gradient, spare)
    return float(np.sqrt(sum_of_squares(spare)))


@elementwise
def moving_part(factor: float, scale: Array, gradient: Array, out: Array) -> None:
    out[:] = factor * gradient * (scale != 0.0)


def descend(
    kind: int, tuning: Tuning, rate: float, scale: Array, g: Array, m: Array, v: Array, w: Array
) -> None:
    """Take one step. Each array has a number for each parameter; `scale` multiplies its step."""
    step, m[:], v[:] = OPTIMIZERS[kind](g, m, v, tuning)
    w -= rate * scale * step
