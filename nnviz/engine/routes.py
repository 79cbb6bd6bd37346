"""The two ways to run the one training loop: compiled by Numba, or as plain NumPy."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nnviz.engine import network, training
from nnviz.engine.arrays import Array
from nnviz.engine.blas import one_blas_thread
from nnviz.engine.layout import Buffers, Network, buffers_for
from nnviz.engine.training import Examples, Rule, Workspace

FromTo = tuple[int, int]  # The first, and one past the last.
Answering = Callable[[Network, Array, Buffers, Array, Array, Array], None]


class Route(NamedTuple):
    """`training.train`, `training.measure` and `network.answer`, or their compiled forms."""

    train: Callable[[Network, Rule, Examples, Workspace, FromTo, FromTo, float], int]
    measure: Callable[[Network, Rule, Examples, Workspace, int, int], None]
    answer: Answering


# From about this many products per layer and batch, NumPy's BLAS beats the compiled loops.
WIDE = 30_000_000

# From about this many products, compiling takes less time than answering in NumPy.
MANY_PICTURES = 10_000_000_000
MANY_STEPS = 2_000_000_000


always_plain = False  # `--plain` sets this.

uncompilable: dict[tuple[str, ...], str] = {}  # Sets of kinds that failed, and what to say.
_answers_compiled: set[tuple[str, ...]] = set()  # The sets of kinds that need no more compiling.

plain = Route(
    one_blas_thread()(np.errstate(all="ignore")(training.train)),
    one_blas_thread()(np.errstate(all="ignore")(training.measure)),
    one_blas_thread()(np.errstate(all="ignore")(network.answer)),
)


@cache
def compiled() -> Route:
    from nnviz.engine.compiled import calls, entry  # Slow to import, so only when it is needed.

    def or_plain(name: str) -> Any:
        def run(net: Network, *arguments: Any) -> Any:
            try:
                if net.kind_names not in uncompilable:
                    return getattr(entry, name)(net, *arguments)
            except calls.DoesNotCompile as culprit:
                give_up(net, culprit)
            return getattr(plain, name)(net, *arguments)

        return run

    return Route(*map(or_plain, Route._fields))


def give_up(net: Network, culprit: Exception) -> None:
    said = f"{culprit} does not compile, so nnviz goes on by the plain route, which is slower."
    uncompilable[net.kind_names] = said
    logging.getLogger("nnviz").warning(said)
    logging.getLogger("nnviz").debug("Numba's report:", exc_info=culprit)


def is_wide(net: Network, rule: Rule) -> bool:
    """Decided by shape and never by timing, so that a run always takes the same route."""
    if net.has_patches or net.has_steps or rule.step_scale.dtype == np.float32:
        return False  # However wide, these are quicker compiled.
    return net.cost * rule.batch_size > WIDE * len(net.layers)


def is_plain(net: Network, rule: Rule) -> bool:
    return always_plain or net.kind_names in uncompilable or is_wide(net, rule)


def route_for(net: Network, rule: Rule) -> Route:
    return plain if is_plain(net, rule) else compiled()


def compile_answers(net: Network, many_steps: bool = False) -> None:
    """Where compiled code answers many times sooner than NumPy.

    NumPy has to copy every patch of a picture, and makes several calls for each step in time.
    That tells where there are `many_steps` to answer, as in writing a text.
    """
    pays = net.has_patches or (many_steps and net.has_steps)
    if pays and not always_plain and net.kind_names not in _answers_compiled:
        no_rows = np.zeros((0, 0))
        compiled().answer(net, np.zeros(0), buffers_for(net, 1), no_rows, no_rows, no_rows)
        _answers_compiled.add(net.kind_names)


class AnswerRouter:
    """Chooses the route for one model's answers. Nothing waits for a compile that would not pay.

    It counts the rows so far, so a large job is compiled even if it asks a few rows at a time.
    """

    def __init__(self, net: Network) -> None:
        self._net, self._rows = net, 0

    def route(self, rows: int) -> Answering:
        net, self._rows = self._net, self._rows + rows
        if self._rows * net.cost > (MANY_STEPS if net.has_steps else MANY_PICTURES):
            compile_answers(net, many_steps=True)
        is_ready = net.kind_names in _answers_compiled and not always_plain
        return compiled().answer if is_ready else plain.answer
