"""Numbers, made fit to be read from the back of a room."""

import math


def figure(value: float, digits: int = 3) -> str:
    """So many significant digits, zeros included, so that the width holds as the value changes."""
    if not math.isfinite(value):
        return "–"
    if value == 0:
        return "0"
    mantissa, _, power = f"{value:.{digits - 1}e}".partition("e")
    exponent = int(power)
    if -4 < exponent < 9:
        text = f"{value:,.{max(digits - 1 - exponent, 0)}f}"
    else:
        text = f"{mantissa}e{exponent}"
    return text.replace("-", "−")


def cell(value: float) -> str:
    """For a small box: about five characters."""
    if abs(value) < 10:
        return f"{value:z.2f}".replace("-", "−")
    if 1000 <= abs(value) < math.inf:
        return brief(float(f"{value:.2g}" if abs(value) < 9e11 else f"{value:.1g}"))
    return figure(value, 2)


def brief(value: float, beside: float = 0) -> str:
    """As short as it can be, for values that stand still. If `beside` has a k, so has 5,000."""
    for size, suffix in (1e9, "G"), (1e6, "M"), (1e3, "k"):
        is_large = size <= abs(value) < 1e12 and max(abs(value), beside) >= 1e4
        if is_large and len(f"{abs(value) / size:.8g}") <= 4:
            return brief(value / size) + suffix
    return f"{value:,.8g}".replace("e-0", "e-").replace("e+", "e").replace("-", "−")


def percent(share: float) -> str:
    return "–" if math.isnan(share) else f"{100 * share:.1f} %"


def ladder(value: float, steps: int = 0) -> float:
    """The first of … 0.5, 1, 2, 5, 10 … that is at least `value`, moved by so many rungs."""
    decade = math.floor(math.log10(value))
    rung = 3 * decade + sum(value > 1.000001 * size * 10.0**decade for size in (1, 2, 5)) + steps
    return float(f"{(1, 2, 5)[rung % 3]}e{rung // 3}")
