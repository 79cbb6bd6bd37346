"""When each row of a sequence happened, and so where its value belongs.

The columns that say when are its clocks. They are never learned from.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnviz.data.source import NO_ROW
from nnviz.data.tables.columns import CLOCK_NAMES, Column
from nnviz.data.tables.dates import (
    DAY,
    WAYS,
    Order,
    Way,
    are_years,
    lone_number,
    may_lack_year,
    seconds_of,
)
from nnviz.data.tables.words import calendar, means, same_name
from nnviz.engine.arrays import Array, Integers, Mask
from nnviz.problems import InputError, listed

WEEK = 7 * DAY
SECONDS = {"week": WEEK, "day": DAY, "weekday": DAY, "hour": 3600, "minute": 60}
NAMED = "month", "quarter", "weekday"
AS_THEY_STAND = "To take the rows as they stand, ignore that column."


class Timeline(NamedTuple):
    rows: Integers  # For each step in time, its row in the table, or NO_ROW in a hole.
    is_even: bool
    is_sorted: bool  # Did the table have its rows in order, from either end?
    repeats: Integers  # Rows with the same time as another.
    leap: int | None = None  # The step after which comes a hole far longer than the series.

    @property
    def doubts(self) -> tuple[int, bool, bool, int]:
        """The fewer, the likelier that the dates were read as they were meant."""
        return len(self.repeats), not self.is_even, not self.is_sorted, len(self.rows)


def time_unit(column: Column) -> str | None:
    """What it counts, if it looks like a clock."""
    if column.type == "date" or column.holds_dates:
        return "date"
    if column.type == "category" or column.notation.unit:
        for unit in NAMED:
            if column.names and all(same_name(name) in calendar(unit) for name in column.names):
                return unit
    if column.type == "category":
        return None
    named = next((unit for unit in CLOCK_NAMES if means(column.name, unit)), None)
    return named or _unit_by_values(column.numbers)


def _unit_by_values(numbers: Array) -> str | None:
    """For a column with no name that is known."""
    steps = np.diff(numbers)
    if not len(steps):
        return None
    if are_years(numbers) and is_sorted(numbers) and np.quantile(np.abs(steps), 0.8) <= 1:
        return "year"
    if {numbers.min(), numbers.max()} == {1, 12} and len(numbers) > 12:
        return "month" if np.isin(steps % 12, (1, 11)).mean() > 0.9 else None
    return None


def clocks_among(columns: Sequence[Column]) -> list[Column]:
    """The fewest that say when each row happened."""
    units = {time_unit(column): column for column in reversed(columns)}
    if dates := [column for column in columns if time_unit(column) == "date"]:
        if len(dates[0].names) == dates[0].names.total():
            return dates[:1]
        return [*dates[:2], *(units[unit] for unit in SECONDS if unit in units)]
    if parts := [column for unit, column in units.items() if unit not in (None, "step")]:
        return parts[::-1]
    return [units["step"]] if "step" in units and is_sorted(units["step"].numbers) else []


def tells_time(clocks: Sequence[Column]) -> bool:
    """Do these give each row a step of its own, at an even pace?"""
    try:
        line = timeline_of(clocks, np.ones(len(clocks[0].rows), dtype=bool), None)
    except InputError:
        return False
    is_ordered = line.is_sorted or any(map(has_years, clocks))
    return line.is_even and is_ordered and len(line.repeats) <= len(clocks[0].rows) / 10


def timeline_of(clocks: Sequence[Column], needed: Mask, order: Order | None) -> Timeline:
    """Every `needed` row must have a time. Of the ways to read dates, the likeliest is taken."""
    readings = _readings(clocks, needed, order)
    is_dated = any(map(has_years, clocks))
    lines = [_line(times if is_dated else _unwound(times)) for times in readings]
    best = min(lines, key=lambda line: line.doubts)
    for line in lines:
        if line.doubts[:3] == best.doubts[:3] and _differs(line, best):
            raise InputError(
                f"The dates in {_names(clocks)}, such as {when(clocks, int(best.rows[1]))}, can be "
                "read in more than one way. Say which part comes first, in the preview or with "
                "--dates dmy, mdy or ymd."
            )
    return best


def times_of(clocks: Sequence[Column], order: Order | None) -> Array:
    """For a table, whose times need not be even. A wrong way to read dates scatters them."""
    readings = _readings(clocks, np.zeros(len(clocks[0].rows), dtype=bool), order)

    def doubts(times: Array) -> tuple[int, bool, float]:
        known = times[~np.isnan(times)]
        return -len(known), not is_sorted(known), np.ptp(known) if len(known) else 0

    times = min(readings, key=doubts)
    return times if any(map(has_years, clocks)) else _unwound(times)


def _readings(clocks: Sequence[Column], needed: Mask, order: Order | None) -> list[Array]:
    """The rows' times, for each way to read the dates that gives every `needed` row one."""
    readings = [_times(clocks, way, np.arange(len(needed))) for way in _likely_ways(clocks, order)]
    lacking = [np.flatnonzero(np.isnan(times) & needed) for times in readings]
    if all(map(len, lacking)):
        row = min(lacking, key=len)[0]
        raise InputError(
            f"Row {clocks[0].rows[row] + 1} has {when(clocks, row)} for {_names(clocks)}, "
            f"which cannot be read as a date. {AS_THEY_STAND}"
        )
    return [times for times, rows in zip(readings, lacking, strict=True) if not len(rows)]


def _likely_ways(clocks: Sequence[Column], order: Order | None) -> list[Way]:
    """They are tried on a few rows, since parsing is slow. Of those that agree, one is kept."""
    if not any(clock.holds_dates for clock in clocks):
        return [WAYS[0]]
    few = np.linspace(0, len(clocks[0].rows) - 1, 50).astype(np.int64)
    tried = {way: _times(clocks, way, few) for way in WAYS if order in (None, way[0])}
    least = min(np.isnan(times).sum() for times in tried.values())
    fitting = {t.tobytes(): way for way, t in reversed(tried.items()) if np.isnan(t).sum() == least}
    return [*reversed(fitting.values())]


def has_years(clock: Column) -> bool:
    """Without them, time goes round and round."""
    if time_unit(clock) == "date":
        return not (clock.holds_dates and may_lack_year(next(iter(clock.names))))
    return time_unit(clock) == "year"


def _differs(line: Timeline, best: Timeline) -> bool:
    """Is it as good as the best, with the rows in another order?"""
    is_as_good = len(line.rows) <= 1.5 * len(best.rows)
    return is_as_good and not np.array_equal(line.rows[line.rows >= 0], best.rows[best.rows >= 0])


def when(clocks: Sequence[Column], row: int) -> str:
    return repr(" ".join(clock.texts[row] for clock in clocks)[:60])


def _names(clocks: Sequence[Column]) -> str:
    return listed([repr(clock.name) for clock in clocks])


def _times(clocks: Sequence[Column], way: Way, rows: Integers) -> Array:
    """In seconds, unless a lone column just counts."""
    parts: dict[str | None, Array] = {}
    for clock in clocks:
        values, unit = _values(clock, way, rows), time_unit(clock)
        is_time_of_day = unit == "date" and not (np.abs(values) > 2 * DAY).any()
        parts.setdefault("time" if is_time_of_day else unit, values)
    if len(parts) == 1:
        return next(iter(parts.values()))
    if "date" in parts:
        times = parts["date"]
        smaller: tuple[str, ...] = () if np.nansum(times % DAY) else ("hour", "minute")
    else:
        month = parts.get("month", 3 * parts.get("quarter", np.ones(len(rows))) - 2)
        months = 12 * (parts.get("year", 1970) - 1970) + month - 1
        starts = np.nan_to_num(months).clip(-1e6, 1e6).astype("datetime64[M]")
        times = starts.astype("datetime64[s]").astype(np.float64) + 0 * months
        smaller = ("day" if "day" in parts else "weekday", "hour", "minute")
        if "week" in parts and not {"month", "quarter"} & {*parts}:
            times += WEEK * parts["week"] - DAY * _weekdays(times + 3 * DAY)  # Weeks start alike.
    for unit in {*smaller} & {*parts}:
        times = times + SECONDS[unit] * parts[unit]
    return times + parts.get("time", 0)


def _values(clock: Column, way: Way, rows: Integers) -> Array:
    unit, texts = time_unit(clock), [clock.texts[row] for row in rows.tolist()]
    if unit in NAMED and clock.type == "category":
        return np.array([calendar(unit).get(same_name(text), np.nan) for text in texts])
    if unit == "date" and clock.holds_dates:
        return seconds_of(texts, way)
    if unit == "date" and len(clock.known) and 10_000 < np.median(clock.known) < 80_000:
        return (clock.numbers[rows] - 25_569) * DAY  # A spreadsheet's count of days.
    if unit == "year":  # It may be written only where it changes, as in merged cells.
        rows = np.maximum.accumulate(np.where(clock.gaps, 0, np.arange(len(clock.gaps))))[rows]
    numbers = clock.numbers[rows]
    if len({re.sub(r"\d+", "0", clock.texts[row]) for row in np.flatnonzero(clock.strays)}) == 1:
        for k in np.flatnonzero(clock.strays[rows]):  # They differ only in their digits.
            numbers[k] = lone_number(clock.texts[rows[k]])
    return numbers


def _unwound(times: Array) -> Array:
    """Months, weekdays and times of day go round and round. This counts on past each turn."""
    if is_sorted(times) or np.isnan(times).any():
        return times
    different, ranks = np.unique(times, return_inverse=True)
    for direction in 1, -1:
        steps = direction * np.diff(ranks) % len(different)
        if (steps == 1).mean() > 0.75:
            turns = np.append(0, np.cumsum(direction * np.diff(ranks) < 0))
            one_turn = np.ptp(different) + np.median(np.diff(different))
            return np.asarray(times + direction * turns * one_turn)
    return times


def is_sorted(times: Array) -> bool:
    steps = np.diff(times[~np.isnan(times)])
    return bool((steps >= 0).all() or (steps <= 0).all())


def _line(times: Array) -> Timeline:
    rows = np.flatnonzero(~np.isnan(times))
    if times[rows[0]] > times[rows[-1]]:  # Then rows of the same time are newest first too.
        rows = rows[::-1]
    rows = rows[np.argsort(times[rows], kind="stable")]
    gaps = np.diff(times[rows])
    line = Timeline(rows, False, is_sorted(times), rows[1:][gaps == 0])
    if not gaps.any():
        return line
    # Months and years differ in length, and so do days when the clocks change.
    usual = np.quantile(gaps[gaps > 0], 0.25, method="lower")
    step = gaps[np.abs(gaps / usual - 1) < 0.2].mean()
    steps = np.round(gaps / step)
    if (steps == 1).mean() <= 0.5 or (np.abs(gaps / step - steps) > 0.2).mean() > 0.1:
        return line
    if steps.sum() > 40 * len(rows):
        return line._replace(leap=int(gaps.argmax()))
    places = np.append(0, np.cumsum(np.maximum(steps, 1))).astype(np.int64)
    slots = np.full(places[-1] + 1, NO_ROW)
    slots[places] = rows
    is_open = _opening_hours(places, times[rows], step)
    return line._replace(rows=slots[is_open | (slots != NO_ROW)], is_even=True)


def _opening_hours(places: Integers, times: Array, step: float) -> Mask:
    """Which steps could have had a row. Nights and weekends that never have one are no holes."""
    everywhere = np.arange(places[-1] + 1)
    is_open = np.ones(len(everywhere), dtype=bool)
    for cycle in (round(length / max(step, 1e-9)) for length in (DAY, WEEK)):
        if 1 < cycle < len(everywhere) / 3:
            is_open &= np.isin(everywhere % cycle, places % cycle)
    if step < 1.2 * DAY and (_weekdays(times) < 5).all():
        is_open &= _weekdays(np.interp(everywhere, places, times)) < 5
    return is_open


def _weekdays(times: Array) -> Array:
    """From 0 for Monday. The first of January 1970 was a Thursday."""
    return (times // DAY + 3) % 7
