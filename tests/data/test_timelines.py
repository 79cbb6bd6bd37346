"""Dated tables. Each is written from known moments, so the right order and holes are known."""

import random
import re
from datetime import datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pytest

from nnviz.data.tables.reading import Choices, read_file, read_text
from nnviz.problems import LIMITS, InputError

FAULTS = Path(__file__).parents[1] / "faults"
RUSSIAN = "января февраля марта апреля мая июня июля августа сентября октября ноября декабря"
START = datetime(1999, 11, 1)
HOURS = [datetime(2023, 12, 30, 20) + timedelta(hours=n) for n in range(60)]
DAYS = [datetime(1999, 12, 10) + timedelta(days=n) for n in range(60)]
WEEKS = [datetime(2020, 11, 2) + timedelta(weeks=n) for n in range(60)]
MONTHS = [datetime(1998 + n // 12, n % 12 + 1, 1) for n in range(60)]
QUARTERS = [datetime(1995 + n // 4, n % 4 * 3 + 1, 1) for n in range(60)]
YEARS = [datetime(1960 + n, 1, 1) for n in range(60)]
TENTHS = [datetime(2024, 5, 5, 9, 59, 57) + timedelta(seconds=n / 20) for n in range(60)]


def quarter(moment):
    return (moment.month + 2) // 3


def in_some_zone(moment):
    zone = timezone(timedelta(hours=[-5, 1, 5.5][moment.hour % 3]))
    return moment.replace(tzinfo=timezone(timedelta())).astimezone(zone)


FORMS = [
    ("when", HOURS, "%m/%d/%Y %I:%M %p"),
    ("when", HOURS, "%d.%m.%Y %H:%M:%S"),
    ("when", HOURS, "%a %d %b %Y %I%p"),
    ("when", HOURS, "%a %b %d %H:%M:%S %Y"),
    ("when", HOURS, "%a, %d %b %Y %H:%M:%S +0100"),
    ("when", HOURS, "%d/%b/%Y:%H:%M:%S"),
    ("when", HOURS, "%Y-%m-%dT%H:%M:%SZ"),
    ("when", HOURS, "%Y/%m/%d %H:%M UTC"),
    ("when", HOURS, lambda t: in_some_zone(t).isoformat()),
    ("when", HOURS, lambda t: f"{in_some_zone(t):%d/%m/%Y %H:%M %z}"),
    ("时间", HOURS, lambda t: f"{t:%Y}年{t:%m}月{t:%d}日 {'上下'[t.hour // 12]}午{t:%I:%M}"),
    ("date;time", HOURS, "%d/%m/%Y;%H:%M"),
    ("time;date", HOURS, "%I:%M %p;%Y-%m-%d"),
    ("date;hour", HOURS, "%Y-%m-%d;%H"),
    ("year;month;day;hour", HOURS, "%Y;%m;%d;%H"),
    ("timestamp", HOURS, lambda t: str(int((t - START).total_seconds()) + 941_414_400)),
    ("when", TENTHS, lambda t: f"{t:%d/%m/%Y %H:%M:%S.%f}".rstrip("0").rstrip(".")),
    ("when", TENTHS, "%H:%M:%S.%f"),
    ("when", DAYS, "%d/%m/%y"),
    ("when", DAYS, "%m-%d-%y"),
    ("when", DAYS, "%y.%m.%d"),
    ("when", DAYS, "%d-%b-%y"),
    ("when", DAYS, "%B %d, %Y"),
    ("when", DAYS, "%A, %d %B %Y"),
    ("when", DAYS, "%Y%m%d"),
    ("дата", DAYS, lambda t: f"{t.day} {RUSSIAN.split()[t.month - 1]} {t.year} г."),
    ("日期", DAYS, lambda t: f"{t.year}年{t.month}月{t.day}日"),
    ("Day;Month;Year", DAYS, "%d;%B;%Y"),
    ("年;月;日", DAYS, "%Y;%m;%d"),
    ("date;weekday", DAYS, "%Y-%m-%d;%a"),
    ("date", DAYS, lambda t: str((t - datetime(1899, 12, 30)).days)),
    ("when", WEEKS, "%G-W%V"),
    ("year;week", WEEKS, "%G;%V"),
    ("when", MONTHS, "%b-%y"),
    ("when", MONTHS, "%m/%Y"),
    ("when", MONTHS, "%d/%m/%Y"),
    ("when", MONTHS, "%m/%d/%Y"),
    ("when", MONTHS, "%YM%m"),
    ("when", MONTHS, "%Y %B"),
    ("month", MONTHS, "%Y%m"),
    ("месяц", MONTHS, "%m.%Y"),
    ("month;year", MONTHS, "%b;%Y"),
    ("Год;Месяц", MONTHS, lambda t: f"{t.year};{RUSSIAN.split()[t.month - 1].title()}"),
    ("年份;月份", MONTHS, lambda t: f"{t.year}年;{t.month}月"),
    ("when", QUARTERS, lambda t: f"Q{quarter(t)} {t.year}"),
    ("when", QUARTERS, lambda t: f"{t.year}Q{quarter(t)}"),
    ("when", QUARTERS, lambda t: f"{t.year}年第{quarter(t)}季度"),
    ("when", QUARTERS, lambda t: f"{quarter(t)} кв. {t.year}"),
    ("year;quarter", QUARTERS, lambda t: f"{t.year};Q{quarter(t)}"),
    ("year", YEARS, "%Y"),
    ("year", YEARS, "FY%Y"),
    ("season", YEARS, lambda t: f"{t.year}/{(t.year + 1) % 100:02}"),
]


def written_as(form):
    """One field at a time, since on Windows `strftime` loses the letters that its locale lacks."""
    return lambda moment: re.sub(r"%\w", lambda field: moment.strftime(field[0]), form)


def table(header, moments, form, rows=None):
    write = form if callable(form) else written_as(form)
    rows = range(len(moments)) if rows is None else rows
    return "\n".join([f"{header};level", *(f"{write(moments[n])};{n}.5" for n in rows)])


def values(text, **choices):
    return [None if v != v else v for v in read_text(text, choices=Choices(**choices)).task.values]


@pytest.mark.parametrize(("header", "moments", "form"), FORMS)
def test_rows_go_in_time_order_and_absent_ones_are_holes(header, moments, form):
    rows = [n for n in range(60) if n not in (17, 40, 41)]
    right = [n + 0.5 if n in rows else None for n in range(60)]
    assert values(table(header, moments, form, rows[::-1])) == right
    random.Random(0).shuffle(rows)
    assert values(table(header, moments, form, rows)) == right


@pytest.mark.parametrize(
    ("name", "last"),
    [
        ("am_pm.csv", [11, 12.929]),
        ("newest_ym.csv", [230, 240]),
        ("newest_first.xlsx", [199, 200]),
        ("chinese_months.csv", [168, 170]),
        ("years_across.csv", [86, 88]),
    ],
)
def test_series_that_were_once_misread(name, last):
    task = read_file(FAULTS / name).task
    assert list(task.values[-2:]) == last
    assert np.abs(np.diff(task.values)).max() <= 10


def test_an_empty_month_and_two_absent_ones_keep_the_seasons_in_step():
    found = read_file(FAULTS / "holes.csv").task.values
    assert np.flatnonzero(np.isnan(found)).tolist() == [30, 64, 67]
    assert np.nanmax(np.abs(found[12:] - found[:-12])) == 0


@pytest.mark.parametrize(
    ("moments", "form"),
    [
        ([day for day in DAYS if day.weekday() < 5], "%Y-%m-%d"),
        ([day for day in DAYS[3:14] if day.weekday() < 5], "%Y-%m-%d"),
        ([day for day in DAYS if day.weekday() not in (4, 5)], "%Y-%m-%d"),
        ([day + timedelta(hours=h) for day in DAYS[:9] for h in range(9, 17)], "%Y-%m-%d %H:%M"),
        (HOURS, "%H:%M"),
        (DAYS, "%d/%m"),
        (DAYS, "%d %b"),
        (DAYS, "%a"),
        (MONTHS[3:], "%B"),
    ],
)
def test_nights_weekends_and_turns_of_the_clock_are_no_holes(moments, form):
    right = [n + 0.5 for n in range(len(moments))]
    assert values(table("when", moments, form, range(len(moments))[::-1])) == right
    assert values(table("when", moments, form, [0, 1, *range(3, len(moments))]))[1:4] == [
        1.5,
        None,
        3.5,
    ]


def test_dates_that_can_be_read_in_two_orders_are_asked_about():
    text = "on,y\n03/01/2024,1\n01/02/2024,2\n07/05/2024,3\n02/09/2024,4\n11/04/2024,5"
    with pytest.raises(InputError, match=r"more than one way.*--dates"):
        values(text)
    assert values(text, dates="dmy") == [1, 2, 5, 3, 4]
    assert values(text, dates="mdy") == [2, 4, 1, 3, 5]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("2000-01-05", "soon", "Row 28 has 'soon'"),
        ("2000-01-05", "2000-02-31", "Row 28 has '2000-02-31'"),
        ("2000-01-05", "", "Row 28 has ''"),
        ("2000-01-05", "2200-01-05", "leaps from '2000-02-07' to '2200-01-05' in row 28"),
    ],
)
def test_a_row_that_cannot_be_placed_is_named(old, new, cause):
    text = table("when", DAYS, "%Y-%m-%d").replace(old, new)
    with pytest.raises(InputError, match=cause):
        values(text)
    assert values(text, ignored=("when",)) == [n + 0.5 for n in range(60)]


def test_dates_in_an_unknown_language_are_asked_about_but_plain_months_are_not():
    with pytest.raises(InputError, match="'10 grudnia 1999' for 'kiedy', which cannot be read"):
        values(table("kiedy", DAYS[:20], "%d grudnia %Y"))
    assert values(table("vuosi;kuu", MONTHS, "%Y;%m", range(60)[::-1]))[:2] == [0.5, 1.5]


def test_several_series_in_one_column_are_not_taken_for_one():
    rows = (f"{day:%Y-%m-%d},{shop},{day.day}.5" for day in DAYS for shop in "ab")
    with pytest.raises(InputError, match="Row 3 repeats the time '1999-12-10'"):
        values("\n".join(["date,shop,sold", *rows]), kind="sequence")


def test_any_numeric_column_of_a_dated_table_can_be_forecast():
    reading = read_file(FAULTS / "ohlc.csv", choices=Choices(("Close",), kind="sequence"))
    assert list(reading.task.values[[0, -1]]) == [101.13, 160.55]
    assert reading.with_targets(reading.place_of("Open")).task.values[-1] == 159


@pytest.mark.parametrize(
    "text",
    [
        "Source: a bank\n\nName,Code,2023,2022,2021,2020,2019,\nUtopia,UTO,5,4,,2,1,",
        "Name,2000 [YR2000],2001 [YR2001],2002 [YR2002],2003 [YR2003],2004 [YR2004]\nU,1,2,,4,5",
        "item;Jan;Feb;Mar;Apr;May\nsold;1;2;;4;5",
        "2024-01,2024-02,2024-03,2024-04,2024-05\n1,2,,4,5",
        "year,Q1,Q2,Q3,Q4\n2023,,1,2,\n2024,4,5,,",
        "year,month,y\n2023,11,1\n,12,2\n2024,1,\n,2,4\n,3,5",
        "t,y\n0.1,1\n0.2,2\n0.4,4\n0.5,5",
        "y\n1\n2\n?\n4\n5",
        'y\n1\n2\n""\n4\n5',
    ],
)
def test_other_ways_to_lay_out_a_series(text):
    assert values(text) == [1, 2, None, 4, 5]


def test_one_of_many_series_across_the_sheet_can_be_chosen():
    rows = (f"land {n},{n},{n + 1},{n + 3},{n + 7}" for n in range(30))
    text = "\n".join(["name,2020,2021,2022,2023", *rows])
    assert read_text(text).kind == "regression"
    assert values(text, targets=("land 2",), kind="sequence") == [2, 3, 5, 9]


def test_a_long_sequence_is_refused_only_for_a_long_window_and_says_so(monkeypatch):
    monkeypatch.setitem(LIMITS, "table cells", 1000)
    task = read_text("\n".join(str(n % 12) for n in range(400))).task
    with pytest.raises(InputError, match="A window of 12 is too long for 400 values"):
        task.but(window=12)


CHINESE = "一 二 三 四 五 六 七 八 九 十 十一 十二"
HALVES = [datetime(1990 + n // 2, n % 2 * 6 + 1, 1) for n in range(60)]
NEW_YEAR = [datetime(2023, 12, 10) + timedelta(days=n) for n in range(60)]


@pytest.mark.parametrize(
    ("header", "moments", "form"),
    [
        ("Год;Квартал", QUARTERS, lambda t: f"{t.year};{['I', 'II', 'III', 'IV'][quarter(t) - 1]}"),
        ("Период", HALVES, lambda t: f"{t.month // 6 + 1} полугодие {t.year}"),
        ("Year;Half", HALVES, lambda t: f"{t.year};H{t.month // 6 + 1}"),
        ("月份", MONTHS, lambda t: f"{t.year}年{CHINESE.split()[t.month - 1]}月份"),
        ("月份", MONTHS, lambda t: f"{t.year}.{t.month}"),
        ("统计时间", MONTHS, "%Y%m"),
        ("时间", HOURS, lambda t: f"{t.year}年{t.month}月{t.day}日 {t.hour}时"),
        ("时间", HOURS, lambda t: f"{t:%Y-%m-%d} {t.hour}点30分"),
        ("Time", HOURS, "%d-%b-%y %I.%M %p"),
        ("日期", NEW_YEAR, lambda t: f"{t.month}月{t.day}日"),
        ("Дата", NEW_YEAR, lambda t: f"{t.day} {RUSSIAN.split()[t.month - 1]}"),
        ("Year", YEARS, lambda t: f"{t.year}*" if t.year > 2017 else str(t.year)),
        ("批次", YEARS, lambda t: f"第{t.year - 1959}周"),
    ],
)
def test_more_ways_to_say_when_with_the_newest_first(header, moments, form):
    rows = [n for n in range(60) if n != 17]
    right = [n + 0.5 if n in rows else None for n in range(60)]
    assert values(table(header, moments, form, rows[::-1])) == right


@pytest.mark.parametrize("year", ["{} г.", "FY{}", "{}年"])
@pytest.mark.parametrize("total", ["", "Итого"])
def test_years_across_may_have_words_and_a_total(year, total):
    header = ";".join(["item", *map(year.format, range(2019, 2024)), total])
    assert values(f"{header}\ntea;1;2;;4;5;{total and 12}") == [1, 2, None, 4, 5]


def test_a_refusal_says_that_the_encoding_was_a_guess(tmp_path):
    (tmp_path / "a.csv").write_text(table("kiedy", DAYS[:20], "%d września %Y"), "cp1250")
    assert "name its encoding" in read_file(tmp_path / "a.csv").problem
