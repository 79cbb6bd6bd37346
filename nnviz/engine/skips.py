"""Skips, or residual connections: a layer adds an earlier input to its own output.

    a = f(z) + x        so ∂E/∂x gains ∂E/∂a, whatever the layers between have done to it

`skips` has each layer's `skip`. It is None if none has one, and Numba then compiles none of this.
"""

from nnviz.engine.arrays import Array, Integers, add_to, copy, elementwise, matrix
from nnviz.engine.layer import Signals
from nnviz.engine.layout import Network, inputs_in


def kept_for_skip(net: Network, k: int, signals: Signals) -> tuple[Array, Array]:
    """Layer k's f(z) and its ∂E/∂a, both rows × outputs. They lie just before its scratch."""
    rows, outputs = len(signals.x), net.layers[k].outputs
    first = (net.layers[k].first_scratch - 2 * outputs) * rows
    own = matrix(signals.scratch, first, rows, outputs)
    return own, matrix(signals.scratch, first + own.size, rows, outputs)


def add_skip(skips: Integers | None, net: Network, k: int, signals: Signals, a: Array) -> None:
    """Add to layer k's outputs the input that its skip starts from. `a` is the whole buffer."""
    if skips is not None and skips[k]:
        x = inputs_in(a, net.layers[k + 1 - skips[k]], len(signals.a))
        keep_and_add(x, kept_for_skip(net, k, signals)[0], signals.a)


@elementwise
def keep_and_add(x: Array, own: Array, a: Array) -> None:
    own[:] = a
    a += x


def part_from_skip(skips: Integers | None, net: Network, k: int, signals: Signals) -> Array:
    """On the way back, keep ∂E/∂a for where the skip starts. Returns the layer's own f(z)."""
    if skips is not None and skips[k]:
        own, blame = kept_for_skip(net, k, signals)
        copy(signals.delta, blame)
        return own
    return signals.a


def join_skips(skips: Integers | None, net: Network, k: int, signals: Signals) -> None:
    """Add to layer k's ∂E/∂x what comes back along each skip that starts there."""
    if skips is not None and k > 0:
        for end in range(k, len(skips)):
            if skips[end] == end - k + 1:
                add_to(kept_for_skip(net, end, signals)[1], signals.dx)
