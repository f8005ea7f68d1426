"""Read the criteria of a marking scheme, such as "M1 differentiate; A2 both roots"."""

import math
import re
from typing import NamedTuple

_AMOUNT = r"(\d{1,3}(?:\.\d{1,2})?)"
_CODE = rf"(?:[dD]?[MABEGR])?{_AMOUNT}(?:\*|ft|FT)?(?: ?(?:marks?|points?|pts?))?"
_BEFORE = re.compile(rf"[(\[]?{_CODE}[)\]]?[:,]?\s+(?![-+*/=^]\s?\d)")
_AFTER = re.compile(rf"(?:[(\[]{_CODE}[)\]]|\s[dD]?[MABEGR]{_AMOUNT})\.?$")
_BETWEEN = re.compile(r"(?<!\\);|\n")


class Criterion(NamedTuple):
    text: str
    marks: float


def criteria_of(scheme: str, marks: float) -> list[Criterion]:
    """None unless they add up to the problem's marks: "A1 each root" takes a reader who can count the roots."""
    lines = [line.strip().lstrip("-*• ") for line in _BETWEEN.split(scheme)]
    for find in (_AFTER.search, _BEFORE.match):
        found = [Criterion(line, float(code[code.lastindex or 0])) for line in lines if (code := find(line))]
        if found and math.isclose(sum(each.marks for each in found), marks):
            return found
    return []
