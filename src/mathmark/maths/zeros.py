"""Where a compiled function of one variable is zero. The work is the same on every machine."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from typing import Any, NamedTuple, NoReturn

from mathmark.maths.floats import UNDEFINED, real
from mathmark.maths.tree import NoValueError

MAX_DEGREE = 16
_NOISE = 1e-11
_STEPS = [0.0131 * 1.27**power for power in range(40)] + [250.0 * 3**power for power in range(12)]
_GRID = [*(-step for step in reversed(_STEPS)), 1e-7, *_STEPS]

# Coefficients, from the constant term up.
Polynomial = tuple[complex, ...]
_ONE = (1.0,)


def _sum(first: Polynomial, second: Polynomial) -> Polynomial:
    pairs = zip_longest(first, second, fillvalue=0.0)
    return _trimmed([0.0 if abs(a + b) <= _NOISE * abs(a) else a + b for a, b in pairs])


def _trimmed(terms: list[complex]) -> Polynomial:
    while terms and not terms[-1]:
        terms.pop()
    return tuple(terms)


def _product(first: Polynomial, second: Polynomial) -> Polynomial:
    if first == _ONE or second == _ONE:
        return second if first == _ONE else first
    if len(first) + len(second) - 2 > MAX_DEGREE:
        raise OverflowError("the degree is too high")
    terms: list[complex] = [0.0] * (len(first) + len(second) - 1)
    for i, a in enumerate(first):
        for j, b in enumerate(second):
            terms[i + j] += a * b
    return _trimmed(terms)


def _at(polynomial: Polynomial, value: complex) -> complex:
    total: complex = 0.0
    for coefficient in reversed(polynomial):
        total = total * value + coefficient
    return total


@dataclass(slots=True)
class Quotient:
    """A ratio of polynomials. A compiled function that is given one for its variable returns its own."""

    top: Polynomial
    bottom: Polynomial = _ONE

    @classmethod
    def of(cls, value: Any) -> "Quotient":
        return value if isinstance(value, Quotient) else cls((value,) if value else ())

    @property
    def is_polynomial(self) -> bool:
        return len(self.bottom) == 1

    @property
    def degree(self) -> int:
        return len(self.top) - len(self.bottom)

    def __add__(self, other: Any) -> "Quotient":
        other = Quotient.of(other)
        if self.bottom == other.bottom:
            return Quotient(_sum(self.top, other.top), self.bottom)
        top = _sum(_product(self.top, other.bottom), _product(other.top, self.bottom))
        return Quotient(top, _product(self.bottom, other.bottom))

    def __mul__(self, other: Any) -> "Quotient":
        other = Quotient.of(other)
        return Quotient(_product(self.top, other.top), _product(self.bottom, other.bottom))

    def __neg__(self) -> "Quotient":
        return Quotient(tuple(-coefficient for coefficient in self.top), self.bottom)

    def __sub__(self, other: Any) -> "Quotient":
        return self + -other

    def __rsub__(self, other: Any) -> "Quotient":
        return -self + other

    def __truediv__(self, other: Any) -> "Quotient":
        return self * (1 / other)

    def __rtruediv__(self, other: Any) -> "Quotient":
        if not self.top:
            raise ZeroDivisionError
        return Quotient(self.bottom, self.top) * other

    def __pow__(self, exponent: Any) -> "Quotient":
        if not isinstance(exponent, float) or not exponent.is_integer() or abs(exponent) > MAX_DEGREE:
            raise NoValueError("it is not a ratio of polynomials")
        power = Quotient(_ONE)
        for _ in range(int(abs(exponent))):
            power *= self
        return power if exponent >= 0 else 1 / power

    def _leave_polynomials(self, *_: Any) -> NoReturn:
        raise NoValueError("it is not a ratio of polynomials")

    __radd__, __rmul__ = __add__, __mul__
    __abs__ = __rpow__ = _leave_polynomials


VARIABLE = Quotient((0.0, 1.0))


class Zeros(NamedTuple):
    values: list[complex]
    # How many evaluations' worth of work it took.
    work: int


def zeros(function: Callable[[Any], Any]) -> Zeros:
    """Real zeros are floats. A function that is zero everywhere has none to tell."""
    try:
        quotient = Quotient.of(function(VARIABLE))
        found, rounds = _polynomial_roots(quotient.top)
        sizes = tuple(abs(coefficient) for coefficient in quotient.bottom)
        kept = [root for root in found if abs(_at(quotient.bottom, root)) > 1e-7 * abs(_at(sizes, abs(root)))]
        return Zeros(kept, 10 + rounds * len(found) // 2)
    except UNDEFINED:
        return _searched(function)


def _polynomial_roots(polynomial: Polynomial) -> tuple[list[complex], int]:
    """By the Weierstrass iteration; a repeated root is given once."""
    lowest = next((power for power, coefficient in enumerate(polynomial) if coefficient), 0)
    monic = tuple(coefficient / polynomial[-1] for coefficient in polynomial[lowest:])
    degree = len(monic) - 1
    roots = [abs(monic[0]) ** (1 / degree) * 1.1 * (0.4 + 0.9j) ** (k + 1) for k in range(degree)]
    rounds, moved = 0, 1.0
    while moved > 1e-13 and rounds < 80:
        rounds, moved = rounds + 1, 0.0
        for k, root in enumerate(roots):
            distances: complex = 1
            for other in roots:
                if other is not root:
                    distances *= root - other
            move = _at(monic, root) / distances
            roots[k], moved = root - move, max(moved, abs(move / root))
    merged: list[complex] = [0.0] * (lowest > 0)
    while roots:
        # The copies of a repeated root scatter around it, where a derivative has a simple root.
        cluster = [root for root in roots if abs(root - roots[0]) <= 2e-3 * abs(roots[0])]
        centre = _polished(monic, sum(cluster) / len(cluster), len(cluster) - 1)
        if len(cluster) > 1 and abs(_at(monic, centre)) > 1e-13 * abs(_at(tuple(map(abs, monic)), abs(centre))):
            cluster, centre = roots[:1], roots[0]
        roots = [root for root in roots if root not in cluster]
        merged.append(centre.real if abs(centre.imag) <= 1e-9 * abs(centre) else centre)
    return sorted(merged, key=lambda root: (isinstance(root, complex), root.real, root.imag)), rounds


def _polished(polynomial: Polynomial, root: complex, repeats: int) -> complex:
    if not repeats:
        return root
    slope = polynomial
    for _ in range(repeats + 1):
        polynomial, slope = slope, tuple(power * coefficient for power, coefficient in enumerate(slope))[1:]
    for _ in range(3):
        root -= _at(polynomial, root) / _at(slope, root)
    return root


def _searched(function: Callable[[Any], Any]) -> Zeros:
    """Only real zeros are found, and some may be missed."""

    def value(x: float) -> float:
        try:
            return real(function(x))
        except UNDEFINED:
            return math.nan

    found: list[complex] = []
    work = len(_GRID)
    crossings = [ends for ends in pairwise([(x, value(x)) for x in _GRID]) if ends[0][1] * ends[1][1] < 0]
    for (low, at_low), (high, at_high) in sorted(crossings, key=lambda ends: abs(ends[0][0]))[:6]:
        for _ in range(44):
            middle = (low + high) / 2
            low, high = (middle, high) if value(middle) * at_low > 0 else (low, middle)
        work += 44
        # A pole or a jump changes the sign too.
        if abs(value(high)) < 1e-7 * max(abs(at_low), abs(at_high)) < 1e3:
            found.append(0.0 if abs(high) < 1e-12 else high)
    return Zeros(sorted(found, key=abs), work)
