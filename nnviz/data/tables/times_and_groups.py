"""What a table's split needs to know of each row: when it happened, and whose it is."""

from collections.abc import Iterator, Sequence

import numpy as np

from nnviz.data.numbers import is_gap
from nnviz.data.tables.columns import FEW, Column
from nnviz.data.tables.dates import DAY, Order, are_years
from nnviz.data.tables.timeline import clocks_among, has_years, is_sorted, time_unit, times_of
from nnviz.data.tables.words import means, same_name
from nnviz.engine.arrays import Array

MOST = 0.8  # Of the rows.
FEWEST_TIMES = 4


def group_numbers(names: Sequence[str]) -> Array:
    """From 1, as they first come up, however they are spelled. A row with no name has 0."""
    numbers: dict[str, int] = {}
    number_of = {
        name: 0 if is_gap(name) else numbers.setdefault(same_name(name), len(numbers) + 1)
        for name in dict.fromkeys(names)
    }
    return np.array([number_of[name] for name in names], dtype=float)


def row_times(columns: Sequence[Column], order: Order | None) -> tuple[str, Array] | None:
    """The name of the column that says when, and each row's rank in time: 0 if it has no date.

    Of several such columns, one that the table is sorted by comes first.
    """
    found = []
    for clocks in _candidates([c for c in columns if not means(c.name, "other_date")]):
        times = times_of(clocks, order)
        known = times[~np.isnan(times)]
        if len(known) < MOST * len(times) or len(np.unique(known)) < FEWEST_TIMES:
            continue
        if is_sorted(times):
            return clocks[0].name, _ranks(times)
        if any(map(has_years, clocks)):
            found.append((clocks[0].name, _ranks(times)))
    return found[0] if found else None


def _candidates(columns: Sequence[Column]) -> Iterator[list[Column]]:
    """Dates; then a year with its months; then a count of years, weeks or days."""
    yield from ([c] for c in columns if c.type == "date" or c.holds_dates)
    named = [c for c in columns if means(c.name, "year", "quarter", "month", "week", "day")]
    clocks = clocks_among([c for c in named if time_unit(c) != "date"])
    if len(clocks) > 1 and any(has_years(c) and are_years(c.known) for c in clocks):
        yield clocks
    for clock in clocks:
        steps = np.sign(np.diff(clock.known))
        # The years may start again for each country. A used car's year keeps no order at all.
        is_in_order = is_sorted(clock.known) or abs(steps.sum()) > MOST * len(steps)
        if is_in_order and len(np.unique(clock.known)) > FEW:
            yield [clock]


def _ranks(times: Array) -> Array:
    """Times of day count only where there are few days."""
    days = times // DAY
    times = days if len(np.unique(days)) > 2 * FEW else times
    return np.where(np.isnan(times), 0, np.unique(times, return_inverse=True)[1] + 1)
