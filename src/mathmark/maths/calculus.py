"""Integrals, infinite series, limits and derivatives by value.

Each method checks its own result. One that does not settle raises LimitError, and one that shows there is no value
raises NoValueError. `mp` is an mpmath context, and each `function` takes one of its numbers.
"""

import math
from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any

from mathmark.maths.tree import LimitError, NoValueError

Function = Callable[[Any], Any]

# Results are good to this many bits, or about 11 digits.
GOOD_BITS = 36
SERIES_PRECISION = 256
LIMIT_PRECISION = 1_200
MAX_ORDER = 8

_QUADRATURE_PRECISION = 80
_ACCELERATED_TERMS = 40
_DIRECT_TERMS = 400
_FAR_TERM = 1_000
_STEP_BITS = 60


def _agree(mp: Any, first: Any, second: Any) -> bool:
    return bool(abs(first - second) <= mp.ldexp(max(abs(first), abs(second)), -GOOD_BITS - 4))


def integral(mp: Any, function: Function, low: Any, high: Any) -> Any:
    is_finite = mp.isfinite(low) and mp.isfinite(high)
    attempts: list[tuple[str, int, list[Any]]] = [("tanh-sinh", 6, [low, high])]
    if is_finite:
        # The first is cheap for a smooth function, and the last gets past a kink at a round place.
        attempts = [("gauss-legendre", 4, [low, high]), *attempts, ("tanh-sinh", 4, mp.linspace(low, high, 13))]
    largest = mp.zero

    def sampled(point: Any) -> Any:
        nonlocal largest
        value = function(point)
        largest = max(largest, min(abs(value), 1))
        return value

    for method, degree, edges in attempts:
        with mp.workprec(_QUADRATURE_PRECISION):
            value, error = mp.quad(sampled, edges, method=method, maxdegree=degree, error=True)
        if max(abs(value), error) <= mp.ldexp(largest, -_STEP_BITS):
            return mp.zero
        if error <= mp.ldexp(min(abs(value), 2**20), -GOOD_BITS - 4):
            return value
    raise LimitError("an integral does not settle")


def series(mp: Any, term: Callable[[int], Any], first: int) -> Any:
    """The sum from `first` to infinity."""
    terms: list[Any] = []
    total, negligible = mp.zero, 0
    for index in range(first, first + _DIRECT_TERMS):
        value = term(index)
        total += value
        negligible = negligible + 1 if abs(value) <= mp.ldexp(abs(total), -2 * GOOD_BITS) else 0
        if negligible == 12:
            return total
        if value:
            terms.append(value)
            if len(terms) == _ACCELERATED_TERMS:
                _require_convergence(mp, term, abs(first) + _FAR_TERM, terms)
                rough, fine = _levin(mp, terms[:-8]), _levin(mp, terms)
                if _agree(mp, rough, fine):
                    return fine
    raise LimitError("a series does not settle")


def _require_convergence(mp: Any, term: Callable[[int], Any], far: int, terms: list[Any]) -> None:
    """Acceleration would give 1 + 2 + 4 + ... the value -1."""
    near, further = (max(abs(term(index + k)) for k in range(4)) for index in (far, 2 * far))
    keeps_sign = all(mp.re(a * mp.conj(b)) > 0 for a, b in pairwise(terms[-12:]))
    if near and further > near * (0.49 if keeps_sign else 0.99):
        raise NoValueError("the series diverges")


def _levin(mp: Any, terms: list[Any]) -> Any:
    """Levin's u-transform of the partial sums."""
    order = len(terms) - 1
    weights = [(-1) ** k * math.comb(order, k) * (k + 1) ** (order - 2) / term for k, term in enumerate(terms)]
    return mp.fdot(weights, accumulate(terms)) / mp.fsum(weights)


def limit(mp: Any, function: Function, point: Any, side: int) -> Any:
    """`side` is 1 from above, -1 from below and 0 from both."""
    # One is even and one odd, so that an alternating sequence shows.
    large = mp.ldexp(1, 100), mp.ldexp(1, 200) + 1
    if mp.isinf(point):
        return _approached(mp, *(function(mp.sign(point) * size) for size in large))
    found = [
        _approached(mp, *(function(point + sign / size) for size in large)) for sign in ([side] if side else [1, -1])
    ]
    if mp.im(found[-1]) and not mp.im(found[0]):
        return found[0]
    if found[0] != found[-1] and (mp.isinf(found[0]) or mp.isinf(found[-1]) or not _agree(mp, found[0], found[-1])):
        raise NoValueError("the limits from the two sides differ")
    return found[0]


def _approached(mp: Any, near: Any, nearer: Any) -> Any:
    if _agree(mp, near, nearer):
        return nearer
    if abs(nearer) < mp.ldexp(1, -GOOD_BITS) and abs(nearer) < abs(near):
        return mp.zero
    if abs(nearer) > max(100, 1.5 * abs(near)) and not mp.im(nearer) and not mp.im(near) and near * nearer > 0:
        return mp.sign(nearer) * mp.inf
    raise LimitError("a limit does not settle")


def derivative_precision(order: int) -> int:
    return _STEP_BITS * (order + 3)


def derivative(mp: Any, function: Function, point: Any, order: int) -> Any:
    step = mp.ldexp(1, -_STEP_BITS)
    values = [function(point + (order - 2 * k) * step / 2) for k in range(order + 1)]
    slope = mp.fsum((-1) ** k * math.comb(order, k) * value for k, value in enumerate(values)) / step**order
    return mp.zero if abs(slope) <= mp.ldexp(max(1, *map(abs, values)), -3 * _STEP_BITS // 2) else slope
