"""Random numbers with no memory: each depends only on what it is for.

So any epoch can be replayed, on either route, without replaying those before it.
"""

from typing import TypeVar

from nnviz.engine.arrays import Integers

Whole = TypeVar("Whole", int, Integers)


def scramble(number: Whole) -> Whole:
    """32 random-looking bits for a number, or for each number of an array."""
    bits = number & 0xFFFFFFFF
    for _ in range(2):
        bits = ((bits >> 16) ^ bits) * 0x45D9F3B & 0xFFFFFFFF
    return (bits >> 16) ^ bits
