"""How the numbers of one column are written: with which decimal mark, and in what unit."""

import math
import re
from typing import NamedTuple

import numpy as np

from nnviz.data.numbers import (
    CURRENCY,
    Mark,
    Meanings,
    either,
    is_gap,
    is_unclear,
    number,
    spelled,
    written,
)
from nnviz.engine.arrays import Array
from nnviz.problems import InputError

# In a file whose encoding was guessed wrong, £ or € may have become any letter but a plain one.
SOME_CURRENCY = "¤"
GARBLED_SIGN = re.compile(r"([-+(]?)[^\x00-\x7f\d]{1,3}\s?([-(]?\d.*)")
SIGN = re.compile(rf"%|{CURRENCY}")
# One word, which may be followed by a short one as in sq ft.
UNIT = re.compile(r"(.*\d)\s?((?:[^\x00-\x7f\d\s，]|[^\W\d_])[^\d\s]{0,9}(?: [^\W\d]{1,3}\.?)?)")
POWERS = {"m2": "m²", "m3": "m³", "м2": "м²", "м3": "м³"}
MULTIPLES = {"k": 1e3, "K": 1e3, "тыс.": 1e3, "万": 1e4, "M": 1e6, "млн": 1e6, "亿": 1e8}


class Notation(NamedTuple):
    mark: Mark = "."
    unit: str = ""  # Such as kg, $ or %.

    def read(self, text: str) -> float:
        """The number in a cell, or NaN. Only a % sign in the cell itself makes it hundredths."""
        value = spelled(text if self.unit == "%" else text.removesuffix(self.unit), self.mark)
        if value == value:
            return value
        text, unit = without_unit(text)
        if not self.allows(unit):
            return math.nan
        value = spelled(text, self.mark)
        value = value if value == value else either(text)
        return value if self.unit else value * MULTIPLES.get(unit, 1)

    def write(self, value: float) -> str:
        if self.unit == "%" and not math.isnan(value):
            return f"{100 * value:.15g}%".replace(".", self.mark)
        return written(value).replace(".", self.mark)

    def allows(self, unit: str) -> bool:
        """May a cell of this column have that unit?"""
        if unit.casefold() in ("", self.unit.casefold()):
            return True
        if not self.unit:
            return bool(SIGN.fullmatch(unit)) or unit in MULTIPLES
        pairs = (unit, self.unit), (self.unit, unit)
        return any(_is_garbled(one) and re.fullmatch(CURRENCY, other) for one, other in pairs)


PLAIN = Notation()


def _is_garbled(unit: str) -> bool:
    return len(unit) == 1 and not unit.isascii() and not SIGN.fullmatch(unit)


def with_powers(text: str) -> str:
    """The 2 of m2 is part of the unit, and no digit."""
    for typed, raised in POWERS.items():
        if typed[0] in text:  # That is far quicker than looking for both letters.
            text = text.replace(typed, raised)
    return text


def without_unit(text: str) -> tuple[str, str]:
    """Text such as 12.5 kg as a number and its unit. Text that is no number has no unit."""
    if not math.isnan(either(text)):
        sign = SIGN.search(text.replace("％", "%"))
        return text, sign[0] if sign else ""
    if (found := UNIT.fullmatch(with_powers(text))) and not math.isnan(either(found[1])):
        return found[1], found[2]
    if (found := GARBLED_SIGN.fullmatch(text)) and not math.isnan(either(found[1] + found[2])):
        return found[1] + found[2], SOME_CURRENCY
    return text, ""


def is_number(text: str) -> bool:
    """With either decimal mark, and in any unit."""
    digits, unit = without_unit(text)
    is_name = unit == SOME_CURRENCY and len(digits) < 3  # Such as α1.
    return not (is_name or math.isnan(either(digits)))


def decimal_of(marks: Meanings) -> Mark | None:
    """The decimal mark that goes with what a column's marks meant."""
    for mark, meaning in marks.items():
        return "." if (mark == ".") == (meaning == "decimals") else ","
    return None


def size_of(numbers: Array) -> float:
    """How large they usually are, leaving out zeros and gaps."""
    sizes = np.abs(numbers[np.abs(numbers) > 0])
    return float(np.median(sizes)) if len(sizes) else 0.0


def are_fractions(bare: Array, percentages: Array) -> bool:
    """Do numbers with no % sign mean 0.5 for 50%, as a workbook's do? Otherwise 50 means 50%."""
    return 0 < size_of(bare) <= min(1, 10 * size_of(percentages))


def typed_number(text: str, name: str, notation: Notation, column: Array) -> float:
    """A value that was typed for the `column`. What could be read in two ways is refused."""
    if is_gap(text):
        return math.nan
    digits, unit = without_unit(text)
    check_unit(text, name, notation, column)
    if notation.mark == "," and "." in digits and is_unclear(digits):
        raise InputError(
            f"In the training table, {text!r} would be {written(spelled(digits, ','))}. "
            "Type that, or for a fraction add a 0."
        )
    if unit in MULTIPLES and not notation.unit:
        return number(digits) * MULTIPLES[unit]
    value = number(digits)
    return value / 100 if notation.unit == "%" and not unit else value


def check_unit(text: str, name: str, notation: Notation, column: Array) -> None:
    """In a `column` of plain numbers such as 30 and 45, 50% could be 50 as well as 0.5."""
    unit = without_unit(text)[1]
    if not notation.allows(unit) or (unit == "%" and not notation.unit and size_of(column) > 1):
        learned = f"in {notation.unit}" if notation.unit else "with no unit"
        raise InputError(f"{text!r:.40} is in {unit}, but the network learned {name!r} {learned}.")
