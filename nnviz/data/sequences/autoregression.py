"""Trying linear models on a sequence's own past, to choose its framing and to fill its holes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nnviz.data.scaling import Scale, fit_scale
from nnviz.data.sequences.ridge import best_fit, exact_fit
from nnviz.data.sequences.windows import LONGEST_WHITENED, Framing, Predict, WindowView
from nnviz.engine.arrays import Array
from nnviz.problems import LIMITS

MOST_TRIED = 3000  # Of a longer sequence, the end.
LONGEST_RULE = 6
USUAL_WINDOWS = 5, 13
LONGEST_SEASON = 400
# Quarters, days of the week, months, hours, weeks, and hours of the week.
SEASONS = 4, 7, 12, 24, 52, 168
# How clear a season must be, in standard errors. With so many lags, some unusual one looks good.
CLEAR_IF_USUAL, CLEAR_IF_UNUSUAL = 2.0, 3.5
# A rule with rounded values wants next to no penalty. Training then needs whitened inputs.
TOO_FAINT = 1e-5


class Rows(NamedTuple):
    """The windows that have no holes, and their targets, scaled as the network will see them."""

    x: Array
    t: Array
    view: WindowView
    inputs: Scale
    targets: Scale


def best_framing(values: Array, whole_length: int, predict: Predict = "change") -> Framing:
    """The simplest that continues the values exactly, or else the one that forecasts them best.

    The values may be only the start of a sequence, whose windows must all fit in a table.
    """
    longest = min(LONGEST_SEASON, LIMITS["table cells"] // max(whole_length, 1))
    values = values[-MOST_TRIED:]
    best = _exact(values, longest) or _best_tried(carried(values), longest)
    if predict in ("change", "season"):
        return best
    if predict == "value" and best.show == "whitened":
        return best._replace(predict=predict)
    # A ratio or a value is far from 0, which takes a bias. A rule for the change says nothing
    # about the ratio, so its short window does not hold either.
    window = (
        min(len(values) // 3 + 1, USUAL_WINDOWS[-1]) if best.show == "whitened" else best.window
    )
    return Framing(window, "values", predict, "standard")


def _exact(values: Array, longest: int) -> Framing | None:
    return _cycle(values, longest) or _polynomial(values) or _rule(values)


def _rows(values: Array, framing: Framing) -> Rows | None:
    if len(values) <= framing.window:
        return None
    stretches = sliding_window_view(values, framing.window + 1)
    stretches = stretches[~np.isnan(stretches).any(axis=1)]
    if not len(stretches):
        return None
    windows, following = stretches[:, :-1], stretches[:, -1:]
    view = framing.view(windows)
    x, t = view.of(windows), framing.wanted(windows, following)
    inputs, targets = fit_scale(x, framing.scaling), fit_scale(t, framing.scaling)
    return Rows(inputs.apply(x), targets.apply(t)[:, 0], view, inputs, targets)


# Sequences that follow a rule


def _cycle(values: Array, longest: int) -> Framing | None:
    """Values that repeat. If they have not come round twice, they must be unlikely by chance."""
    rounding = _rounding(values)
    for period in range(1, min(len(values), longest + 1)):
        gaps = np.abs(values[period:] - values[:-period])
        if (gaps > rounding).any():
            continue
        repeated = values[period:][~np.isnan(gaps)]
        is_telling = 3 * len(repeated) >= period and len(np.unique(repeated)) >= 3
        if len(repeated) >= period or is_telling:
            return Framing(period, predict="season")
    return None


def _polynomial(values: Array) -> Framing | None:
    """A polynomial's differences of some order are all the same, and a bias can stand for them."""
    for degree in range(1, LONGEST_RULE):
        differences = np.diff(values, degree)
        differences = differences[~np.isnan(differences)]
        if len(differences) > degree and np.ptp(differences) <= _rounding(values):
            return Framing(degree, "whitened", scaling="standard")
    return None


def _rule(values: Array) -> Framing | None:
    """The shortest window from which each value follows exactly, as in a geometric sequence."""
    for window in range(1, LONGEST_RULE + 1):
        framing = Framing(window, "whitened")
        rows = _rows(values, framing)
        if rows and exact_fit(rows.x, rows.t):
            return framing
    return None


def _rounding(values: Array) -> float:
    return 1e-14 * float(np.nanmax(np.abs(values)))


# Noisy sequences


def _best_tried(values: Array, longest: int) -> Framing:
    """All are judged on the same values: those that the longest window leaves."""
    if len(values) < 2:
        return Framing(1)
    misses = {}
    for framing in (framing for framing in _candidates(values) if framing.window <= longest):
        l2, own = _tried(values, framing)
        if l2 > TOO_FAINT:
            misses[framing] = own
        elif framing.window <= LONGEST_WHITENED:
            whitened = framing._replace(show="whitened")
            misses[whitened] = _tried(values, whitened)[1]
    judged = min(map(len, misses.values()), default=0)
    return min(misses, key=lambda f: misses[f][-judged:].mean(), default=Framing(1))


def _tried(values: Array, framing: Framing) -> tuple[float, Array]:
    """Its best penalty, and each row's miss in the values' own units."""
    rows = _rows(values, framing)
    assert rows is not None
    fit = best_fit(rows.x, rows.t)
    return fit.l2, fit.misses * rows.targets.unit


def _candidates(values: Array) -> Iterator[Framing]:
    """Each further candidate is a chance to win by luck, so a short sequence gets few."""
    count, clear = len(values), _clear_seasons(values)
    yield Framing(min(count // 4 + 1, 3))
    yield from (Framing(window) for window in USUAL_WINDOWS if count >= 4 * window)
    for season in sorted({*clear, *(season for season in SEASONS if count >= 6 * season)}):
        if count >= 2.5 * season:  # One more than a season shows the change of a season ago.
            yield Framing(season + 1)
    if clear and count < 4 * clear[0]:  # Too few rows to learn that seasons repeat, so assume it.
        yield Framing(clear[0], predict="season")


def _clear_seasons(values: Array) -> list[int]:
    """The lags at which the changes resemble themselves by more than chance, clearest first."""
    changes = np.diff(values)
    if len(changes) < 6 or not np.ptp(changes) > 0:
        return []
    changes = (changes - changes.mean()) / np.ptp(changes)
    lags = np.arange(2, min(2 * len(values) // 3, LONGEST_SEASON) + 1)
    products = np.correlate(changes, changes, "full")[len(changes) - 1 :]
    evidence = products[lags] / products[0] * len(changes) / np.sqrt(len(changes) - lags)
    needed = np.where(2 * lags <= len(values), CLEAR_IF_UNUSUAL, np.inf)
    margins = evidence - np.where(np.isin(lags, SEASONS), CLEAR_IF_USUAL, needed)
    clear = lags[np.argsort(-margins)[: np.count_nonzero(margins > 0)]].tolist()
    # A season's multiples and neighbours look clear too, so of unusual lags only the best counts.
    return [lag for lag in clear if lag in SEASONS or lag == clear[0]]


# Holes


def carried(values: Array) -> Array:
    """Each hole takes the last value that is known before it, or else the first that is known."""
    is_known = ~np.isnan(values)
    latest = np.where(is_known, np.arange(len(values)), is_known.argmax())
    return values[np.maximum.accumulate(latest)]


@np.errstate(over="ignore", invalid="ignore")
def filled(values: Array, fitted_on: int) -> Array:
    """With a forecast in each hole, by a model of the first `fitted_on` values.

    A line drawn across the hole would give away the value after it, which is a row's answer.
    Only the holes at the very start, which have no past, are forecast backwards.
    """
    if not np.isnan(values).any():
        return values
    head = _forecast_into_holes(values[:fitted_on][::-1], fitted_on)[::-1]
    estimates = _forecast_into_holes(values, fitted_on, head)
    is_sensible = np.abs(estimates) < 1e100
    if np.nanmin(values) > 0:
        is_sensible &= estimates > 0
    return np.where(is_sensible, estimates, carried(values))


def _forecast_into_holes(values: Array, fitted_on: int, head: Array | None = None) -> Array:
    """The holes in the first window are taken from `head`."""
    past = values[:fitted_on][-MOST_TRIED:]
    framing = best_framing(past, len(past))
    rows = _rows(past if _exact(past, LONGEST_SEASON) else carried(past), framing)
    if rows is None:
        return carried(values)
    weights, width = best_fit(rows.x, rows.t).weights[:, None], framing.window
    values = np.append((carried(values) if head is None else head)[:width], values[width:])
    for hole in np.flatnonzero(np.isnan(values)):
        window = values[None, hole - width : hole]
        answer = rows.inputs.apply(rows.view.of(window)) @ weights
        values[hole] = framing.next_values(window, rows.targets.undo(answer)).item()
    return values
