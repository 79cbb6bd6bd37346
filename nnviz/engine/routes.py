"""The two ways to run the one training loop: compiled by Numba, or as plain NumPy."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from nnviz.engine import training
from nnviz.engine.layout import Network
from nnviz.engine.training import Examples, Rule, Workspace

Span = tuple[int, int]


class Route(NamedTuple):
    """`training.train` and `training.measure`, or their compiled forms."""

    train: Callable[[Network, Rule, Examples, Workspace, Span, Span, float], int]
    measure: Callable[[Network, Rule, Examples, Workspace, int, int], None]


# From about this many products per layer and batch, NumPy's BLAS beats the compiled loops.
WIDE = 30_000_000

# With more threads BLAS would add in another order, and a run would not repeat bit for bit.
threadpool_limits(1, user_api="blas")

always_plain = False  # `--plain` sets this.

plain = Route(
    np.errstate(all="ignore")(training.train), np.errstate(all="ignore")(training.measure)
)


@cache
def compiled() -> Route:
    from nnviz.engine.compiled import entry  # Slow to import, so only when it is needed.

    return Route(entry.train, entry.measure)


def is_wide(net: Network, rule: Rule) -> bool:
    """Decided by shape and never by timing, so that a run always takes the same route."""
    return net.cost * rule.batch_size > WIDE * len(net.layers)


def is_plain(net: Network, rule: Rule) -> bool:
    return always_plain or is_wide(net, rule)


def route_for(net: Network, rule: Rule) -> Route:
    return plain if is_plain(net, rule) else compiled()
