"""The two ways to run the one training loop: compiled by Numba, or as plain NumPy."""

from collections.abc import Callable
from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits

from nnviz.engine import training
from nnviz.engine.network import Network
from nnviz.engine.training import Examples, Rule, Workspace

Route = Callable[[Network, Rule, Examples, Workspace, tuple[int, int], tuple[int, int], float], int]

# From about this many products per layer and batch, NumPy's BLAS beats the compiled loops.
WIDE = 30_000_000

# With more threads BLAS would add in another order, and a run would not repeat bit for bit.
threadpool_limits(1, user_api="blas")

plain: Route = np.errstate(all="ignore")(training.train)


@cache
def compiled() -> Route:
    from nnviz.engine.compiled.entry import train  # Slow to import, so only when it is needed.

    route: Route = train
    return route


def is_wide(net: Network, rule: Rule) -> bool:
    """Decided by shape and never by timing, so that a run always takes the same route."""
    return bool(net.first_parameter[-1] * rule.batch_size > WIDE * len(net.activations))


def route_for(net: Network, rule: Rule) -> Route:
    return plain if is_wide(net, rule) else compiled()
