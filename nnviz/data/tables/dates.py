"""Dates and times of day, as seconds since 1970. dateutil parses them, once they are in English."""

import re
from datetime import UTC, date, datetime
from functools import cache
from typing import Literal

import numpy as np

from nnviz.data.tables.words import calendar, same_name
from nnviz.engine.arrays import Array

Order = Literal["ymd", "dmy", "mdy"]
Way = tuple[Order, str]  # The order of a date's parts, and the three parts for one that has two.

DAY = 86_400
WAYS: tuple[Way, ...] = (
    ("ymd", "{0} {1} 1"),
    ("dmy", "1 {0} {1}"),
    ("mdy", "{0} {1} 2000"),
    ("dmy", "{0} {1} 2000"),
    ("ymd", "{0:0>4} 1 1"),  # A span of years, such as 2019/20.
)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
TIME = re.compile(
    r"(?:(?<=\d)t|(?<=\d{4}):)?(?P<before>上午|下午)?\s?"
    r"(?<!\d)(?P<hour>\d\d?)"
    r"(?:[:时点](?P<minute>\d\d?)分?|[时点]|(?:\.(?P<dotted>\d\d))?(?= ?[ap]\.?m))"
    r"(?::(?P<seconds>\d\d(?:[.,]\d+)?))? ?(?P<half>[ap]\.?m\b\.?)?"
    r" ?(?:z\b|[a-z]{1,3}t\b|utc|msk)? ?(?P<offset>[-+]\d\d?(?::?\d\d)?\b)?"
)


def seconds_of(texts: list[str], way: Way) -> Array:
    """NaN for what is no date when it is read in this way. A time alone falls on 1 January 1970."""

    # Parsing is slow, and a long table has the same days and the same times again and again.
    day_of, time_of = cache(_day), cache(_time)

    def seconds(text: str) -> float:
        if moment := _standard(text):
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        text = same_name(text)
        if not (time := TIME.search(text)):
            return day_of(text, *way)
        rest = text.replace(time[0], " ").strip(" ,")
        within = float((time["seconds"] or "0").replace(",", "."))
        clock = f"{time['hour']}:{time['minute'] or time['dotted'] or 0:0>2}"
        within += time_of(clock, time["half"] or time["before"], time["offset"])
        return within + day_of(rest, *way) if rest else within

    return np.array([seconds(text) for text in texts])


def are_dates(texts: list[str]) -> bool:
    """Are nearly all of them dates, in one way of reading?"""
    return any(np.isfinite(seconds_of(texts, way)).mean() > 0.8 for way in WAYS)


def is_date(text: str) -> bool:
    return are_dates([text])


def are_years(numbers: Array) -> bool:
    return bool(((numbers >= 1700) & (numbers <= 2100)).all())


def lone_number(text: str) -> float:
    """As in Week 5, FY2024 and 2019*. NaN unless there is just one."""
    found = re.fullmatch(r"\D*(\d{1,18})\D*", text)
    return float(found[1]) if found else np.nan


def may_lack_year(text: str) -> bool:
    """Such as 14/03, 14 March and 23:30. So may Mar-24."""
    return not re.search(r"\d{4}", day := TIME.sub(" ", same_name(text))) and len(_parts(day)) < 3


def _standard(text: str) -> datetime | None:
    """As ISO 8601 writes it, which leaves no doubt."""
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None


def _day(text: str, order: Order, completed: str) -> float:
    from dateutil.parser import parse  # Here, for a quick launch.

    if week := re.fullmatch(r"(\d{4})[- ]?w(\d\d?)", text):
        monday = _standard(f"{week[1]}-W{week[2]:0>2}")
        return monday.replace(tzinfo=UTC).timestamp() if monday else np.nan
    parts = _parts(text)
    if len(parts) == 2:
        parts = completed.format(*parts).split()
    if len(parts) != 3:
        return np.nan
    try:
        found = parse("/".join(parts), dayfirst=order == "dmy", yearfirst=order == "ymd")
    except (ValueError, OverflowError):
        return np.nan
    # dateutil tries other orders if this one fails, but a column keeps to one.
    month, day = parts[order.index("m")], parts[order.index("d")]
    is_as_asked = month.lstrip("0") in (str(found.month), MONTHS[found.month - 1])
    is_as_asked &= day.lstrip("0") == str(found.day)
    if not is_as_asked or not 1500 < found.year < 2500:
        return np.nan
    year = found.year
    if max(map(len, parts)) < 4 and year > date.today().year + 10:  # Jan-49 is in the past.
        year -= 100
    return found.replace(year=year, tzinfo=UTC).timestamp()


def _parts(text: str) -> list[str]:
    """Its numbers, and its month in English. There are none if it has a word that no date has."""
    text = re.sub(r"^((?:19|20)\d\d)(\d\d)$", r"\1-\2", text)
    parts = []
    for word in _word_pattern().findall(text):
        if word in calendar("month"):
            parts.append(MONTHS[calendar("month")[word] - 1])
        elif word in calendar("quarter"):
            parts.append(MONTHS[3 * calendar("quarter")[word] - 3])
        elif word.isdecimal():
            parts.append(word)
        elif word not in calendar("filler") and word not in calendar("weekday"):
            return []
    return parts


def _time(clock: str, half: str | None, offset: str | None) -> float:
    from dateutil.parser import parse  # Here, for a quick launch.

    if clock == "24:00":
        return DAY
    half = ("", "am", "pm")[calendar("half").get((half or "").replace(".", ""), 0)]
    try:
        return parse(f"1970-01-01 {clock} {half} {offset or 'Z'}").timestamp()
    except (ValueError, OverflowError):
        return np.nan


@cache
def _word_pattern() -> re.Pattern[str]:
    """Known names come first, since some have a space or a digit, and Chinese has no spaces."""
    units = "month", "quarter", "weekday", "filler"
    names = sorted((name for unit in units for name in calendar(unit)), key=len, reverse=True)
    return re.compile(rf"(?:{'|'.join(names)})(?![a-zа-я])|\d+|[^-\s/.,'’()]")
