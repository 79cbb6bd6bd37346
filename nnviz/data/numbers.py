"""Numbers as people and spreadsheets write them, whatever the machine's locale."""

import math
import re
from collections.abc import Mapping
from typing import Literal

import numpy as np

from nnviz.engine.arrays import Array
from nnviz.problems import InputError

Mark = Literal[".", ","]
MARKS: tuple[Mark, Mark] = ".", ","
Meanings = dict[Mark, Literal["decimals", "thousands"]]  # What each mark in a column parts.

# Ways of writing "no value", in lower case.
GAPS = {"", "?", "-", "--", "–", "—", ".", "na", "n/a", "n.a.", "#n/a", "nan", "null"}
GAPS |= {"н/д", "#н/д", "н.д.", "нет данных", "缺失", "无数据"}

UNKNOWN = "?"  # In a typed list, where a blank could not be seen.

THIN_SPACES = "\u00a0\u2009\u202f"
GARBLED_SPACES = "áа†═"  # What a wrong encoding makes of the first of those.
CURRENCY = r"(?:[A-Z]{0,2}[$€£¥￥₹₽₩₺₴]|USD|EUR|GBP|CHF|JPY|kr\.?|zł|Kč|руб\.?|元)"


def _spelling(mark: str, other: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:(?:,\d\d)*[{other}'’ {THIN_SPACES}{GARBLED_SPACES}]\d{{3}})+"
    return re.compile(
        rf"(?P<before>[-+(]?\s?{CURRENCY}?\s?[-+(]?)(?=[{mark}]?\d)(?P<whole>{grouped}|\d*)"
        rf"(?:[{mark}](?P<fraction>\d*))?(?P<power>[eE][-+]?\d+)?"
        rf"\s?(?P<after>(?:%|{CURRENCY})?[-)]?)"
    )


SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
# Typographic minus signs, and the full-width forms that East Asian keyboards type.
TO_ASCII = str.maketrans("−–－＋．，％", "---+.,%")
SIGNS = {"": "", "+": "", "-": "-", "()": "-"}  # Accountants put a debt in brackets.


def spelled(text: str, mark: Mark) -> float:
    """The number in some text, given its decimal mark, or else NaN."""
    try:  # Nearly every number is plain, and this is far quicker than the pattern.
        value = float(text if mark == "." or "." in text else text.replace(",", "."))
        if "_" not in text and (mark == "." or "." not in text):
            return value if math.isfinite(value) else math.nan
    except ValueError:
        pass
    text = text.strip().translate(TO_ASCII)
    found = SPELLINGS[mark].fullmatch(text)
    sign = found and SIGNS.get(re.sub(r"[^-+()]", "", found["before"] + found["after"]))
    if found is None or sign is None:
        return math.nan
    whole = re.sub(r"\D", "", found["whole"])
    value = float(f"{sign}0{whole}.{found['fraction'] or 0}{found['power'] or ''}")
    return math.nan if math.isinf(value) else value / 100 if "%" in text else value


def all_plain(lines: str, mark: Mark) -> Array | None:
    """A number from each line, as `spelled` would read them, if every one of them is plain."""
    if not lines.strip() or ("," if mark == "." else ".") in lines:
        return None
    row = lines.replace(",", ".").replace("\n", ",")  # NumPy reads one long row most quickly.
    try:
        values = np.loadtxt([row], delimiter=",", comments=None, ndmin=1)
    except ValueError:
        return None
    return values if np.isfinite(values).all() else None


def either(text: str) -> float:
    """The number in some text under a decimal point, or failing that a decimal comma."""
    value = spelled(text, ".")
    return spelled(text, ",") if math.isnan(value) else value


def decimal_mark(counts: Mapping[str, int]) -> Mark | None:
    """The mark that more of these texts need, or None if they do not tell."""
    lead = sum(
        count * (math.isnan(spelled(text, ",")) - math.isnan(spelled(text, ".")))
        for text, count in counts.items()
        if "." in text or "," in text
    )
    return "." if lead > 0 else "," if lead < 0 else None


def is_unclear(text: str) -> bool:
    """Is it one number under a decimal point, and another under a decimal comma?"""
    return abs(spelled(text, ".") - spelled(text, ",")) > 0


def is_gap(text: str) -> bool:
    return text.strip().lower() in GAPS


def written(value: float) -> str:
    """The shortest text that reads back as this number, and none for NaN."""
    return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")


def number(text: str) -> float:
    """One typed number, with a decimal point or a decimal comma."""
    point, comma = spelled(text, "."), spelled(text, ",")
    if math.isnan(point) and math.isnan(comma):
        raise InputError(f"{text.strip()!r:.40} is not a number.")
    if "," in text and is_unclear(text):
        raise InputError(
            f"{text.strip()!r} could be {written(point)} or {written(comma)}. "
            "Type the one you mean."
        )
    return comma if math.isnan(point) else point


def numbers(text: str) -> Array:
    """A typed list of numbers. Commas part them, unless spaces, lines or semicolons do that."""
    text = re.sub(rf"(?<=\d)[{THIN_SPACES}](?=\d{{3}}\b)", "'", text.strip().strip(",;[](){} "))
    if gap := re.search(r"[,;]\s*[,;]", text):
        raise InputError(f"A number is missing at {gap[0]!r}.")
    if zeros := re.search(r"(?<![\d.,])\d{1,3} 0\d\d\b|(?:^|,)\d{1,3},0\d\d(?=,\d|$)", text):
        raise InputError(f"{zeros[0].strip(',')!r} could be one number or two. Close the gap.")
    items = re.split(r"\s*;\s*|\s*,\s+|\s+,?", text)
    if len(items) == 1 or any(item.count(",") > 1 or {",", "."} <= set(item) for item in items):
        unclear = len(items) > 1 and re.search(r"\d,\d{3}\b|\.\d{3},\d", text)
        items = [part for item in items for part in item.split(",")]
    else:  # A comma inside an item is a decimal comma, unless the list has another use for it.
        unclear = re.search(r",\s|\s,|\.", text) is not None and re.search(r"\d+,\d+", text)
    if unclear:
        raise InputError(
            f"The comma in {unclear[0]!r} could mean two things. "
            "Use points for decimals, and a space between numbers."
        )
    return np.array([math.nan if item == UNKNOWN else number(item) for item in items])
