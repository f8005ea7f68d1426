"""Compare power towers and giant factorials without expanding them: by a remainder, or else by their size."""

import math
import zlib
from contextlib import suppress
from fractions import Fraction
from functools import cache
from typing import Any

import mpmath

from mathmark.maths.exact import exact_value
from mathmark.maths.numeric import numeric_value
from mathmark.maths.tree import Call, LimitError, Node, Number, Symbol, call, integer
from mathmark.maths.work import spend

# Each is one more than twice the last, so the modulus of an exponent stays large for twelve storeys.
_PRIMES = [554_688_278_430 * 2**storey - 1 for storey in range(12)]
_MAX_GAP = 2_000
_MAX_ARGUMENT = 10**9
_OPERATIONS: dict[str, Any] = {
    "add": lambda *terms: sum(terms),
    "mul": lambda *factors: math.prod(factors),
    "neg": mpmath.fneg,
    "div": mpmath.fdiv,
    "pow": mpmath.power,
    "factorial": mpmath.factorial,
}
_UNSETTLED = "the values are too large to tell apart"


def equal_giants(first: Node, second: Node) -> bool:
    """Raises LimitError when it cannot tell."""
    match first, second:
        case Call("pow", (Number(base), Call("pow") as left)), Call("pow", (Number(other), Call("pow") as right)):
            if base == other > 1:
                return equal_giants(left, right)
    remainders = _Remainders()
    with suppress(ValueError):
        is_same = remainders.of(first, _PRIMES[-1]) == remainders.of(second, _PRIMES[-1])
        if not (remainders.is_too_tall if is_same else remainders.has_guessed):
            return is_same
    with suppress(ValueError, ZeroDivisionError):
        if not mpmath.almosteq(_size(first), _size(second), 1e-3, 0):
            return False
    raise LimitError(_UNSETTLED)


def _in_powers(node: Node) -> Node:
    """With powers and factorials in place of what can be written with them."""
    match node:
        case Call("exp", (exponent,)):
            return call("pow", Symbol("e"), exponent)
        case Call("root", (base, index)):
            return _in_powers(call("pow", base, call("div", integer(1), index)))
        case Call("pow", (Call("pow" | "root") as power, outer)) if isinstance(inner := _in_powers(power), Call):
            return call("pow", inner.args[0], call("mul", inner.args[1], outer))
        case Call("binom", (top, count)):
            rest = call("factorial", call("add", top, call("neg", count)))
            return call("div", call("factorial", top), call("mul", call("factorial", count), rest))
        case Call("double_factorial", (of,)) if (value := exact_value(of)) is not None:
            even = call("mul", call("pow", integer(2), integer(value // 2)), call("factorial", integer(value // 2)))
            return call("div", call("factorial", of), even) if value % 2 else even
    return node


class _Remainders:
    """A letter, or a factorial far from any other, stands for an arbitrary whole number. So does any other function,
    but that is a guess, as two such values may be related."""

    def __init__(self) -> None:
        self.has_guessed = self.is_too_tall = False
        self.factorials: dict[int, dict[int, int]] = {}

    def of(self, node: Node, modulus: int) -> int:
        spend(20)
        self.is_too_tall |= modulus < _PRIMES[0]
        match node := _in_powers(node):
            case Number(value):
                return value.numerator * pow(value.denominator, -1, modulus) % modulus
            case Symbol(name) if name != "i":
                return _arbitrary(name) % modulus
            case Call("add" | "mul" as name, args):
                return (sum if name == "add" else math.prod)(self.of(arg, modulus) for arg in args) % modulus
            case Call("neg", (inner,)):
                return -self.of(inner, modulus) % modulus
            case Call("div", (top, Number(bottom))) if bottom.denominator == 1 < bottom < _MAX_GAP and modulus % 2 == 0:
                # In an exponent, where 2 has no inverse.
                whole, rest = divmod(self.of(top, modulus * int(bottom)), int(bottom))
                self.has_guessed |= bool(rest)
                return _arbitrary((whole, rest)) % modulus if rest else whole
            case Call("div", (top, bottom)):
                return self.of(top, modulus) * pow(self.of(bottom, modulus), -1, modulus) % modulus
            case Call("pow", (base, exponent)):
                return self.power(self.of(base, modulus), exponent, modulus)
            case Call("factorial", (of,)):
                return self.factorial(self.of(of, _PRIMES[-1]), self.of(of, modulus), modulus)
        self.has_guessed = True
        return _arbitrary(node) % modulus

    def power(self, base: int, exponent: Node, modulus: int) -> int:
        value: Fraction | None = None
        with suppress(LimitError):
            value = exact_value(exponent)
        if value is None:
            # By Euler's theorem. The extra periods serve a base that shares a factor with the modulus.
            period = _totient(modulus)
            return pow(base, self.of(exponent, period) + 64 * period, modulus)
        self.has_guessed |= value.denominator != 1
        return pow(base, math.floor(value), modulus) * (_arbitrary((base, value % 1)) if value % 1 else 1) % modulus

    def factorial(self, place: int, last: int, modulus: int) -> int:
        """From the nearest factorial that has been met. `place` orders them, and `last` is its last factor."""
        known = self.factorials.setdefault(modulus, {0: 1})
        nearest = min(known, key=lambda other: abs(other - place))
        if abs(gap := place - nearest) > _MAX_GAP:
            known[place] = 2 * _arbitrary(place) % modulus
        else:
            spend(abs(gap))
            between = math.prod(range(last - max(gap, 0) + 1, last - min(gap, 0) + 1))
            known[place] = known[nearest] * pow(between, 1 if gap > 0 else -1, modulus) % modulus
        return known[place]


def _arbitrary(key: object) -> int:
    return zlib.crc32(repr(key).encode()) + 2


@cache
def _totient(number: int) -> int:
    if number in _PRIMES or (number % 2 == 0 and number // 2 in _PRIMES):
        return number - 1 if number % 2 else number // 2 - 1
    prime = next((factor for factor in range(2, math.isqrt(number) + 1) if number % factor == 0), number)
    return 1 if number == 1 else _totient(number // prime) * (prime if number % prime**2 == 0 else prime - 1)


def _size(node: Node) -> Any:
    """The value to a few digits, in numbers whose exponents have no limit."""
    node = _in_powers(node)
    if not isinstance(node, Call) or node.name not in _OPERATIONS:
        return mpmath.mpmathify(numeric_value(node))
    args = list(map(_size, node.args))
    if node.name in ("pow", "factorial") and abs(args[-1]) > _MAX_ARGUMENT:
        raise LimitError(_UNSETTLED)
    if node.name == "add" and abs(sum(args)) * 1_000 < max(map(abs, args)):
        raise LimitError(_UNSETTLED)
    return _OPERATIONS[node.name](*args)
