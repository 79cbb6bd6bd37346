"""The worksheet's LaTeX as a line of HTML, the way one types it into a calculator.

Unlike typeset outlines, this is text: it is quick to print, and can be searched and read aloud.
"""

import html
import re
from functools import lru_cache
from xml.etree.ElementTree import Element, fromstring

from latex2mathml.converter import convert

SPACE, THIN = "\N{NO-BREAK SPACE}", "\N{NARROW NO-BREAK SPACE}"
OPERATORS = frozenset("=+−·><≥")


@lru_cache(maxsize=2048)  # Names and formulas are the same on every sheet.
def rich(latex: str) -> str:
    return _row(fromstring(convert(latex)))


def plain(latex: str) -> str:
    """For a quantity's name, such as w12(1)."""
    return " ".join(html.unescape(re.sub("<.*?>", "", rich(latex))).split())


def _row(parent: Element) -> str:
    parts: list[str] = []
    follows_value = False
    for child in parent:
        text = _element(child)
        is_operator = html.unescape(text) in OPERATORS
        if is_operator and (follows_value or text != "−"):  # Or else it is a number's sign.
            text = f" {text}{SPACE}" if text in "=+−" else f"{SPACE}{text}{SPACE}"
        if child.tag.endswith("mfrac") and parts[-1:] == [THIN]:  # A product needs its dot here.
            parts[-1] = f"{SPACE}·{SPACE}"
        parts.append(f",{SPACE}" if text == "," and _is_wordy(parent) else text)
        opens = text in ("(", ",") or (text == "|" and not follows_value)
        follows_value = not (is_operator or opens or child.tag.endswith("mtext"))
    return "".join(parts)


def _is_wordy(row: Element) -> bool:
    """A comma in a subscript, as in w₁,₁₀, has no space after it."""
    return any(part.text == "(" for part in row)


def _element(element: Element) -> str:
    tag, text = element.tag.rpartition("}")[2], html.escape(element.text or "")
    match tag, [_element(child) for child in element] if tag != "mrow" else []:
        case "mi", _ if len(text) == 1 and text.isalpha() and not element.get("mathvariant"):
            return f"<i>{text}</i>"
        case "mi" | "mn" | "mo" | "mtext", _:
            return text
        case "mspace", _:
            return THIN
        case "msup", ["<i>e</i>", power]:  # A raised z could not have its own small numbers.
            return f"exp({power})"
        case "msup", [base, "′"]:
            return f"{base}{THIN}′"
        case "msup", [base, raised]:
            return f"{base}<sup>{raised}</sup>"
        case "msub", ["∑", index]:
            return f"∑<sub>{index}</sub>{THIN}"
        case "msub", [base, lowered]:
            return f"{base}<sub>{lowered}</sub>"
        case "msubsup", [base, lowered, raised]:
            return f"{base}<sub>{lowered}</sub><sup>{raised}</sup>"
        case "mfrac", ["1", "2"]:
            return "½"
        case "mfrac", [top, bottom]:
            is_sum = any(sign in bottom for sign in "+−∑")
            return f"{top}{SPACE}/{SPACE}({bottom})" if is_sum else f"{top}/{bottom}"
    return _row(element)
