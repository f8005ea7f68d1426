"""Numbers and expressions in LaTeX, as a person would write them."""

from collections.abc import Iterable, Sequence
from fractions import Fraction


def number(value: int | Fraction) -> str:
    if value.denominator == 1:
        return str(value.numerator)
    return ("-" if value < 0 else "") + over(abs(value.numerator), value.denominator)


def over(top: object, bottom: object) -> str:
    return rf"\frac{{{top}}}{{{bottom}}}"


def choose(n: int, k: int) -> str:
    return rf"\binom{{{n}}}{{{k}}}"


def power(base: object, exponent: int) -> str:
    return str(base) if exponent == 1 else f"{base}^{{{exponent}}}"


def operand(value: int | Fraction) -> str:
    """A number that can follow an operator or carry an exponent."""
    return f"({number(value)})" if value < 0 else number(value)


def times(*factors: int | Fraction) -> str:
    return r" \cdot ".join(map(operand, factors))


def combination(terms: Iterable[tuple[int, str]]) -> str:
    """The sum of (coefficient, symbol) terms, without zero terms or coefficients of one."""
    text = ""
    for coefficient, symbol in terms:
        if coefficient:
            size = "" if abs(coefficient) == 1 and symbol else abs(coefficient)
            signs = (" + ", " - ") if text else ("", "-")
            text += f"{signs[coefficient < 0]}{size}{symbol}"
    return text or "0"


def total(values: Iterable[int]) -> str:
    return combination((value, "") for value in values)


def polynomial(coefficients: Sequence[int]) -> str:
    """Coefficients run from the highest power of x down."""
    symbols = [f"x^{degree}" for degree in range(len(coefficients) - 1, 1, -1)] + ["x", ""]
    return combination(zip(coefficients, symbols, strict=True))


def point(coordinates: Iterable[int]) -> str:
    return f"({', '.join(map(str, coordinates))})"


def chain(*sides: str | int | Fraction) -> str:
    """Inline maths that equates the sides, leaving out any that repeats the one before."""
    texts = [side if isinstance(side, str) else number(side) for side in sides]
    kept = [text for text, before in zip(texts, ["", *texts], strict=False) if text != before]
    return f"${' = '.join(kept)}$"


def listed(items: Sequence[object]) -> str:
    return f"{', '.join(map(str, items[:-1]))} and {items[-1]}"
