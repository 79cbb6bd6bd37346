"""A new kind of layer, with no biases and no connections: z = gain ⊙ tanh(x)."""

from math import prod

import numpy as np

from nnviz.engine.arrays import Row, column_sums, elementwise
from nnviz.engine.layer import LayerKind, Learned, Plan, scratch_of, weights_of


def plan(settings, shape, later):
    return Plan(shape, sizes={}, cost=2 * prod(shape))


@elementwise
def squash(x, gain: Row, squashed, z):
    squashed[:] = np.tanh(x)
    z[:] = gain * squashed


@elementwise
def unsquash(delta, gain: Row, squashed, products, dx):
    products[:] = delta * squashed
    dx[:] = delta * gain * (1.0 - squashed**2)


def forward(layer, parameters, signals):
    gains, kept = weights_of(layer, parameters).gains, scratch_of(layer, signals)
    squash(signals.x, gains, kept.squashed, signals.z)


def backward(layer, parameters, signals, gradient, add):
    gains, kept = weights_of(layer, parameters).gains, scratch_of(layer, signals)
    unsquash(signals.delta, gains, kept.squashed, kept.products, signals.dx)
    column_sums(kept.products, weights_of(layer, gradient).gains, add)


SCALE = LayerKind(
    name="scale",
    help="Squashes each input, and multiplies it by a gain of its own.",
    plan=plan,
    forward=forward,
    backward=backward,
    arrays={"gains": Learned("outputs", "gain")},
    scratch={"squashed": "outputs", "products": "outputs"},
    keys=("frozen",),
)
