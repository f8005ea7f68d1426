"""The value of a tree that has no variables, by the grader's evaluators, and how to write it for a reader."""

from decimal import Context, Decimal
from fractions import Fraction
from typing import cast

from mathmark.maths.exact import exact_value
from mathmark.maths.numeric import numeric_value
from mathmark.maths.tree import Call, Node, NoValueError, Number, walk

# Exact where the value is rational.
Value = Fraction | complex

_FLOAT_NOISE = 1e-12
_MAX_DIGITS_SHOWN = 40


def value_of(node: Node) -> Value:
    exact = node.value if isinstance(node, Number) else exact_value(node)
    if exact is not None:
        return exact
    precise = numeric_value(node)
    if precise and not 1e-300 < abs(precise) < 1e300:
        raise NoValueError("it is out of range")
    return complex(precise)


def operations(node: Node) -> set[str]:
    return {part.name for part in walk(node) if isinstance(part, Call)}


def numbers(node: Node) -> list[Number]:
    return [part for part in walk(node) if isinstance(part, Number)]


def magnitude(value: Value) -> Fraction | float:
    return cast("Fraction | float", abs(value))


def equal(first: Value, second: Value) -> bool:
    if isinstance(first, Fraction) and isinstance(second, Fraction):
        return first == second
    return magnitude(first - second) <= _FLOAT_NOISE * max(magnitude(first), magnitude(second), 1e-18)


def written(value: Value, *, as_decimal: bool) -> str:
    """A value for a reader. One that had to be rounded starts with ≈."""
    if isinstance(value, complex):
        real, imaginary = (part if abs(part) > _FLOAT_NOISE * abs(value) else 0 for part in (value.real, value.imag))
        text = f"{real:.10g}" if not imaginary else f"{real:.10g}{imaginary:+.10g}i" if real else f"{imaginary:.10g}i"
        return text if equal(complex(text.replace("i", "j")), value) else f"≈ {text}"
    is_short = max(abs(value.numerator), value.denominator) < 10**_MAX_DIGITS_SHOWN
    if is_short and (value.denominator == 1 or not as_decimal):
        return str(value)
    for digits, prefix in ((20, ""), (10, "≈ ")):
        decimal = Context(prec=digits).divide(Decimal(value.numerator), Decimal(value.denominator))
        if prefix or Fraction(decimal) == value:
            break
    return f"{prefix}{decimal:g}"


def shown(value: complex) -> str:
    """A value that was found in floats, as a small fraction where it is one."""
    if abs(value.imag) > 1e-9 * abs(value):
        is_imaginary = abs(value.real) <= 1e-9 * abs(value)
        return f"{value.imag:.8g}i" if is_imaginary else f"{value.real:.8g}{value.imag:+.8g}i"
    if abs(value.real) < 1e12:
        near = Fraction(value.real).limit_denominator(100)
        if abs(near - value.real) <= 1e-9 * max(abs(value.real), 1e-3):
            return str(near)
    return f"{value.real:.8g}"
