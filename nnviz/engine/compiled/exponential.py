"""exp and tanh for all lanes at once. The C library's take one number at a time."""

import math
from typing import Any

import numpy as np

from nnviz.engine.compiled.lanes import PRECISION, Value, where

LN2 = math.log(2.0)
# By a float's bytes: ln 2 in two parts. The first ends in zero bits, so its multiples are exact.
LN2_PARTS = {8: (0.6931471803691238, 1.9082149292705877e-10), 4: (0.693359375, -2.1219444e-4)}
SERIES = [2.0 / math.factorial(power) for power in range(2, 14)]  # Single precision needs half.


def polynomial(terms: list[Any], x: Any) -> Any:
    """Estrin's scheme: neighbouring terms are paired, so that few steps wait for each other."""
    if len(terms) == 1:
        return terms[0]
    pairs = [low + high * x for low, high in zip(terms[::2], terms[1::2], strict=False)]
    return polynomial(pairs + terms[2 * len(pairs) :], x * x)


def split(x: Any) -> tuple[Any, Any]:
    """With x = n·ln 2 + r for a whole n and a small r: 2ⁿ⁻¹, and 2(eʳ − 1) by Taylor's series."""
    floats, (head, tail) = np.finfo(PRECISION.get()), LN2_PARTS[x.itemsize]
    least, most = floats.minexp * LN2, (floats.maxexp + 1) * LN2  # Here 2ⁿ⁻¹ is 0, and infinite.
    x = where(x < least, least, where(x > most, most, x))
    # Added to this, a number is rounded to a whole one in the lowest bits, as an exponent is kept.
    rounder = 1.5 * 2.0**floats.nmant - floats.minexp
    rounded: Any = x * (1.0 / LN2) + rounder
    n = rounded - rounder
    r = x - n * head - n * tail
    series = polynomial(SERIES[: len(SERIES) * x.itemsize // 8], r)
    return rounded.with_bits_moved_up(floats.nmant), r * r * series + (r + r)


def exp(x: Value) -> Any:
    power, rest = split(x)
    return power * (2.0 + rest)


def tanh(x: Any) -> Any:
    size = np.abs(x)
    power, rest = split(2.0 * where(size > 20.0, 20.0, size))  # From here on it rounds to 1.
    grown = power * rest + (2.0 * power - 1.0)  # e²ˣ − 1, without losing the digits of a small x.
    return np.copysign(grown / (grown + 2.0), x)


FUNCTIONS = {np.exp: exp, np.tanh: tanh}
