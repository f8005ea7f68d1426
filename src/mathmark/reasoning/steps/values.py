"""The value of one side of a claim, by the grader's parser and evaluators."""

from collections.abc import Iterable
from decimal import Context, Decimal
from fractions import Fraction

from mathmark.grading.maths.exact import exact_value
from mathmark.grading.maths.numeric import numeric_value
from mathmark.grading.maths.parser import parse
from mathmark.grading.maths.tree import Node, NoValueError
from mathmark.reasoning.steps.pieces import MONEY, WORD, Piece

# Exact where the value is rational.
Value = Fraction | complex

_FLOAT_NOISE = 1e-12
_MAX_DIGITS_SHOWN = 40
_SPELLED = {"of": "*", "+-": "±", "-+": "∓", "mod": " mod ", "choose": " choose ", "over": r"\over "}


def source(piece: Piece) -> str:
    """The piece as the parser is given it: without units and currency."""
    if piece.kind is WORD or piece.kind is MONEY:
        return " "
    text = _SPELLED.get(piece.text, piece.text)
    return f" {text}" if piece.spaced or text[:1].isalpha() else text


def tree(pieces: Iterable[Piece]) -> Node:
    return parse("".join(map(source, pieces)))


def value_of(node: Node) -> Value:
    exact = exact_value(node)
    if exact is not None:
        return exact
    precise = numeric_value(node)
    if precise and not 1e-300 < abs(precise) < 1e300:
        raise NoValueError("it is out of range")
    return complex(precise)


def equal(first: Value, second: Value) -> bool:
    if isinstance(first, Fraction) and isinstance(second, Fraction):
        return first == second
    return abs(first - second) <= _FLOAT_NOISE * max(abs(first), abs(second), 1e-18)


def written(value: Value, *, as_decimal: bool) -> str:
    """A value for a reader. One that had to be rounded starts with ≈."""
    if isinstance(value, complex):
        real, imaginary = (
            part if abs(part) > _FLOAT_NOISE * abs(value) else 0 for part in (value.real, value.imag)
        )
        text = (
            f"{real:.10g}"
            if not imaginary
            else f"{real:.10g}{imaginary:+.10g}i"
            if real
            else f"{imaginary:.10g}i"
        )
        return text if equal(complex(text.replace("i", "j")), value) else f"≈ {text}"
    is_short = max(abs(value.numerator), value.denominator) < 10**_MAX_DIGITS_SHOWN
    if is_short and (value.denominator == 1 or not as_decimal):
        return str(value)
    for digits, prefix in ((20, ""), (10, "≈ ")):
        decimal = Context(prec=digits).divide(Decimal(value.numerator), Decimal(value.denominator))
        if prefix or Fraction(decimal) == value:
            break
    return f"{prefix}{decimal:g}"
