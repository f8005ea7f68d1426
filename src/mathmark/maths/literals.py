"""Numbers as they are written: decimals, mixed numbers, numerals in a base and counts such as 5C2."""

import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from mathmark.maths.cursor import Cursor
from mathmark.maths.tree import Node, Number, Numeral, ParseError, Symbol, call, integer

COUNTING = {"C": "binom", "P": "perm", "A": "perm"}

_FRACTION_SHAPES = [
    shape.split(" ") for shape in ("# / #", "frac { # } { # }", "frac { # } #", "frac # { # }", "frac # #", "frac #")
]
_LITERAL = re.compile(r"(\d*)(?:\.(\d*))?(?:\((\d+)\)|e([-+]?\d+))?")
_TRAILING_PERIOD = re.compile(r"(\d{1,6}?)\1+$")


def _whole(digits: str) -> int:
    """Like int(), which refuses more than 4,300 digits."""
    return int(Decimal(digits or "0"))


@lru_cache(maxsize=1024)
def _small_number(digits: str) -> Number:
    return Number(Fraction(int(digits)))


def read_number(text: str) -> Node:
    if len(text) < 10 and text.isdecimal():
        return _small_number(text)
    match = _LITERAL.fullmatch(text)
    if match is None:
        raise ParseError(f"'{text}' is not a number")
    units, decimals, period, exponent = match.groups()
    places = len(decimals or "")
    value = Fraction(_whole(units + (decimals or "")), 10**places)
    if period:
        return Number(value + Fraction(_whole(period), 10**places * (10 ** len(period) - 1)))
    number = Number(value, None if decimals is None else places)
    return call("mul", number, call("pow", integer(10), integer(_whole(exponent)))) if exponent else number


def _read_unending(text: str) -> Node:
    """A decimal followed by dots: 0.333... recurs, while 3.14159... is only an approximation."""
    repeat = _TRAILING_PERIOD.search(text.partition(".")[2][-24:])
    return read_number(f"{text}({repeat[1]})" if repeat and len(repeat[0]) > 2 else text)


def _read_numeral(digits: str, base: str) -> Numeral:
    if not (digits.isalnum() and base.isdecimal() and len(base) <= 2 and 2 <= int(base) <= 36):
        raise ParseError(f"'{digits}' with the subscript '{base}' is not a number in a base")
    return Numeral(digits.upper().lstrip("0") or "0", int(base))


def read_literal(text: str, cursor: Cursor) -> Node:
    """The number whose token was just taken, with whatever follows that is part of it."""
    following = cursor.peek()
    if following.text in ("^", "(", "/") or (following.kind == "letter" and following.text not in "CP"):
        return read_number(text)
    if cursor.skip("_"):
        return _read_numeral(text, cursor.script().strip("()"))
    if "." in text and cursor.skip("..."):
        return _read_unending(text)
    if text.isdigit() and (found := cursor.skip("C", "#") or cursor.skip("P", "#")):
        return call(COUNTING[found[0].text], read_number(text), read_number(found[1].text))
    if text.isdigit() and following.text[0] in "f0123456789" and (fraction := _proper_fraction(cursor)):
        return call("add", read_number(text), fraction)
    if following.kind == "number":
        raise ParseError("two numbers stand side by side")
    return read_number(text)


def _proper_fraction(cursor: Cursor) -> Node | None:
    """The second half of a mixed number, if one comes next."""
    start = cursor.position
    found = next((tokens for shape in _FRACTION_SHAPES if (tokens := cursor.skip(*shape))), [])
    numbers = [token.text for token in found if token.kind == "number"]
    # In \frac34 the two digits are one token.
    numbers = list(numbers[0]) if len(numbers) == 1 else numbers
    if len(numbers) == 2 and _whole(numbers[0]) < _whole(numbers[1]) and not cursor.at("^"):
        return call("div", *map(read_number, numbers))
    cursor.position = start
    return None


def read_counting(name: str, cursor: Cursor, argument: Callable[[], Node]) -> Node | None:
    """The scripts of C_n^k or C^k_n, where it is clear that this isn't a power of the constant C_1."""
    start = cursor.position
    for shape in ("_ { # } ^", "_ # ^", "_ { n } ^", "_ n ^"):
        if found := cursor.skip(*shape.split()):
            size = found[len(found) // 2].text
            if size == "n" or _whole(size) > 2:
                return call(name, Symbol(size) if size == "n" else read_number(size), argument())
            cursor.position = start
    if found := cursor.skip("^", "{", "#", "}", "_") or cursor.skip("^", "#", "_"):
        return call(name, argument(), read_number(found[len(found) // 2].text))
    return None
