"""The value of a number token."""

import re
from decimal import Decimal
from fractions import Fraction

from mathmark.grading.maths.tree import Node, Number, Numeral, ParseError, call, integer

_LITERAL = re.compile(r"(\d*)(?:\.(\d*))?(?:\((\d+)\)|e([-+]?\d+))?")
_TRAILING_PERIOD = re.compile(r"(\d{1,6}?)\1+$")


def whole(digits: str) -> int:
    """Like int(), which refuses more than 4,300 digits."""
    return int(Decimal(digits or "0"))


def read_number(text: str) -> Node:
    match = _LITERAL.fullmatch(text)
    if match is None:
        raise ParseError(f"'{text}' is not a number")
    units, decimals, period, exponent = match.groups()
    places = len(decimals or "")
    value = Fraction(whole(units + (decimals or "")), 10**places)
    if period:
        return Number(value + Fraction(whole(period), 10**places * (10 ** len(period) - 1)))
    number = Number(value, None if decimals is None else places)
    return call("mul", number, call("pow", integer(10), integer(whole(exponent)))) if exponent else number


def read_unending(text: str) -> Node:
    """A decimal followed by dots: 0.333... recurs, while 3.14159... is only an approximation."""
    repeat = _TRAILING_PERIOD.search(text.partition(".")[2][-24:])
    return read_number(f"{text}({repeat[1]})" if repeat and len(repeat[0]) > 2 else text)


def read_numeral(digits: str, base: str) -> Numeral:
    if not (digits.isalnum() and base.isdecimal() and len(base) <= 2 and 2 <= int(base) <= 36):
        raise ParseError(f"'{digits}' with the subscript '{base}' is not a number in a base")
    return Numeral(digits.upper().lstrip("0") or "0", int(base))
