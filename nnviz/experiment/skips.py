"""Keeping skips right while layers are added, moved, removed or widened."""

from collections.abc import Sequence

from nnviz.engine.layer import Shape
from nnviz.experiment.settings import Layer

BLOCK, INNER = 5, 3  # A block's count of layers, and the place of its wide one.


def block(width: int, heads: int = 1, causal: bool = True) -> tuple[Layer, ...]:
    """A transformer's block: x + attention(norm(x)), and then x + dense(dense(norm(x)))."""
    return (
        Layer.of(kind="norm"),
        Layer.of(kind="attention", heads=heads, causal=causal, skip=2),
        Layer.of(kind="norm"),
        Layer.of(neurons=4 * width, activation="gelu", reads="each"),
        Layer.of(neurons=width, activation="linear", reads="each", skip=3),
    )


def blocks_in(layers: Sequence[Layer]) -> set[int]:
    """The first layer of each block, whatever its sizes are."""
    usual, forms = ([(at.declared, at.skip) for at in own] for own in (block(1), layers))
    return {k for k in range(len(layers) - BLOCK) if forms[k : k + BLOCK] == usual}


def usual_skip(layers: Sequence[Layer], shapes: Sequence[Shape], k: int) -> int:
    """From the nearest input with the shape of layer k's output, or from before a norm. Or 0."""
    starts = [n for n in range(k + 1) if shapes[n] == shapes[k + 1]]
    if not starts or k == len(layers) - 1:
        return 0
    return k + 1 - starts[-1] + (starts[-1] > 0 and layers[starts[-1] - 1].kind == "norm")


def rearranged(old: Sequence[Layer], order: Sequence[int | Layer]) -> list[Layer]:
    """`order` lists the places of the layers that stay, and any new ones.

    An old skip starts at the first of the layers that it passed and that are still before its
    end. A new one passes only new layers.
    """
    layers, first_new = [], 0
    for k, item in enumerate(order):
        if isinstance(item, Layer):
            layers.append(item.but(skip=min(item.skip, k + 1 - first_new)))
            continue
        passed = range(item + 1 - old[item].skip, item + 1)
        start = next((n for n in range(k + 1) if order[n] in passed), k + 1)
        layers.append(old[item].but(skip=k + 1 - start))
        first_new = k + 1
    return layers


def sharing_width(layers: Sequence[Layer], k: int) -> set[int]:
    """The layers that must be as wide as layer k, because skips add their outputs together."""
    makers = [-1]  # For each level, the layer that gave it its width. −1 is the inputs.
    for n, layer in enumerate(layers):
        makers.append(n if layer.width_key else makers[-1])
    joins = [{makers[n + 1 - layer.skip], makers[n + 1]} for n, layer in enumerate(layers)]
    sharing = {k}
    while more := {n for join in joins if join & sharing for n in join} - sharing:
        sharing |= more
    return sharing - {-1}
