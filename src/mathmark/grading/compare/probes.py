"""Whether two expressions are identically equal: exactly where rational, else at high precision."""

import cmath
import zlib
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, partial

from mathmark.grading.compare.giants import equal_giants
from mathmark.maths import floats
from mathmark.maths.calculus import GOOD_BITS
from mathmark.maths.exact import exact_value
from mathmark.maths.numeric import PRECISION, Evaluator
from mathmark.maths.tree import (
    Call,
    DepthError,
    LimitError,
    Node,
    NoValueError,
    Number,
    Symbol,
    arguments,
    call,
    integer,
    variables,
    walk,
)
from mathmark.maths.work import spend

Point = dict[str, Fraction]

# Each point draws every variable from between these bounds.
_SMOOTH_RANGES = ((1, 3), (0, 1), (3, 9), (0, Fraction(1, 4)), (9, 40), (1, 3), (0, 1), (3, 9))
_KINKED_RANGES = (
    (-1, 0),
    (-9, -1),
    (-9, 9),
    (-9, 9),
    (40, 200),
    (-200, -40),
    (2_000, 9_000),
    (-9_000, -2_000),
)
_WHOLE_VALUES = (7, 4, 9, 6, 5, 8, 3, 2, 10, 11, 12, 13, 23, 60, 97)
_ENOUGH_POINTS = 3
_KINKED = frozenset({"abs", "sign", "min", "max", "floor", "ceil"})
_DISCRETE = frozenset(
    {"floor", "ceil", "binom", "perm", "factorial", "double_factorial", "mod", "gcd", "lcm", "sum", "prod"}
)
_CONTINUOUS_NAMES = frozenset({"x", "y", "z", "t", "theta"})


def identical(first: Node, second: Node) -> bool:
    """Raises LimitError if that cannot be settled, and NoValueError if they have no value anywhere."""
    spend(10)
    if first == second:
        return True
    if isinstance(first, Number) and isinstance(second, Number):
        return False
    both = call("add", first, second)
    spend(3 * sum(1 for _ in walk(both)))
    all_points, needs_all = points(both)
    is_real = bool(all_points[0]) and Symbol("i") not in walk(both)
    agreed, is_giant = 0, False
    samplers: list[Callable[[Point], complex | None]] = []
    for point in all_points:
        spend(10)
        if agreed and not needs_all:
            # Smooth functions that agree finely at one point can differ elsewhere only by a branch, which floats show.
            samplers = samplers or [sampler(first), sampler(second)]
        left, right = (each(point) for each in samplers) if samplers else (None, None)
        is_close = left and right and not (is_real and left.imag) and cmath.isclose(left, right, rel_tol=1e-12)
        try:
            if not (is_close or _equal_at(first, second, point, is_real)):
                return False
            agreed += 1
        except NoValueError:
            continue
        except DepthError:
            raise
        except LimitError:
            is_giant = True
        if agreed == _ENOUGH_POINTS and not needs_all:
            break
    if agreed:
        return True
    if is_giant:
        return equal_giants(first, second)
    raise NoValueError("it has no numerical value")


def points(node: Node) -> tuple[list[Point], bool]:
    """Fixed, patternless values for the variables, and whether kinks or steps make them all necessary."""
    names = variables(node)
    if not names:
        return [{}], False
    calls = [part for part in walk(node) if isinstance(part, Call)]
    operations = {part.name for part in calls}
    alternates = any(
        part.name == "pow" and arguments(part.args[0], "neg") and variables(part.args[1]) for part in calls
    )
    whole = names - _CONTINUOUS_NAMES if operations & _DISCRETE or alternates else frozenset()
    is_kinked = bool(operations & _KINKED) or any(map(_is_root_of_square, calls))
    ranges = _SMOOTH_RANGES + (_KINKED_RANGES if is_kinked else ())
    found = [
        {name: _whole(name, index, names) if name in whole else _drawn(name, index, *bounds) for name in names}
        for index, bounds in enumerate(ranges)
    ]
    return found, is_kinked or bool(whole)


def _is_root_of_square(node: Call) -> bool:
    return node.name == "root" and arguments(node.args[0], "pow")[1:] == (integer(2),)


@lru_cache(maxsize=4096)
def _drawn(name: str, index: int, low: Fraction | int, high: Fraction | int) -> Fraction:
    share = zlib.crc32(name.encode() * (index + 2)) % 9_001 + 500
    return low + (high - low) * Fraction(share, 10_007)


def _whole(name: str, index: int, names: frozenset[str]) -> Fraction:
    rank = sorted(names).index(name)
    return Fraction(_WHOLE_VALUES[(index * (rank + 1) + 4 * rank) % len(_WHOLE_VALUES)])


def _equal_at(first: Node, second: Node, point: Point, is_real: bool) -> bool:
    try:
        if (left := exact_value(first, point)) is not None and (right := exact_value(second, point)) is not None:
            return left == right
    except DepthError:
        raise
    except LimitError:
        if not point:
            raise
    evaluator = Evaluator(point, unknown_functions=True)
    close = _close(first, second, evaluator, PRECISION // 2)
    if is_real and evaluator.left_the_reals:
        raise NoValueError("the point lies outside the real domain")
    if not close or evaluator.is_approximate or evaluator.span < PRECISION // 8:
        return close
    # Very large or small values on the way could have hidden a difference, so look again more finely.
    finer = Evaluator(point, PRECISION + 3 * evaluator.span, unknown_functions=True)
    return _close(first, second, finer, PRECISION // 2 + 2 * evaluator.span)


def _close(first: Node, second: Node, evaluator: Evaluator, bits: int) -> bool:
    left, right = evaluator.evaluate(first), evaluator.evaluate(second)
    if not (evaluator.mp.isfinite(left) and evaluator.mp.isfinite(right)):
        if evaluator.bindings:
            raise NoValueError("the point is a pole")
        return bool(left == right)
    if evaluator.is_approximate:
        return bool(abs(left - right) <= evaluator.mp.ldexp(max(abs(left), abs(right)), -GOOD_BITS))
    slack = max(0, evaluator.span - 40) if bits < PRECISION else 0
    return bool(
        abs(left - right)
        <= evaluator.mp.ldexp(max(abs(left), abs(right), evaluator.mp.ldexp(bool(slack), slack)), -bits)
    )


def real_value(node: Node, point: Point | None = None) -> Fraction | None:
    """The value as a fraction, exact or good to about 40 digits; None unless it is real and finite."""
    if isinstance(node, Number):
        return node.value
    try:
        if (value := exact_value(node, point)) is not None:
            return value
        evaluator = Evaluator(point or {}, unknown_functions=bool(point))
        number = evaluator.evaluate(node)
    except DepthError:
        raise
    except (NoValueError, LimitError):
        return None
    if not isinstance(number, evaluator.mp.mpf) or not evaluator.mp.isfinite(number):
        return None
    mantissa, exponent = evaluator.mp.frexp(number)
    return Fraction(int(evaluator.mp.ldexp(mantissa, PRECISION))) * Fraction(2) ** (exponent - PRECISION)


def _complex_value(node: Node, point: Point, *, unknown_functions: bool = False) -> complex | None:
    """The value in floating point, for linear algebra and root finding; None unless it is finite."""
    try:
        value = complex(Evaluator(point, unknown_functions=unknown_functions).evaluate(node))
    except DepthError:
        raise
    except (NoValueError, LimitError, OverflowError):
        return None
    return value if abs(value.real) + abs(value.imag) < 1e100 else None


def sampler(node: Node, *, unknown_functions: bool = False) -> Callable[[Point], complex | None]:
    """The value at many points: in floats where they serve, which is far quicker."""
    slow = partial(_complex_value, node, unknown_functions=unknown_functions)
    cost = sum(1 for _ in walk(node))
    try:
        quick = floats.compiled(node)
    except floats.UNDEFINED:
        return slow

    def value_at(point: Point) -> complex | None:
        spend(cost)
        try:
            value = complex(quick({name: part.numerator / part.denominator for name, part in point.items()}))
        except (ArithmeticError, ValueError, TypeError):
            return slow(point)
        # A tiny value may be what is left of an exact zero.
        return value if 1e-9 < abs(value.real) + abs(value.imag) < 1e9 or not value else slow(point)

    return value_at


def equal_values(first: Node, second: Node) -> bool:
    """Like `identical`, but False where that raises."""
    try:
        return identical(first, second)
    except DepthError:
        raise
    except (NoValueError, LimitError):
        return False


def constant_value(node: Node) -> Fraction | None:
    """The real value of an expression that has variables but does not depend on them."""
    values = (value for point in points(node)[0] if (value := real_value(node, point)) is not None)
    first = next(values, None)
    if first is None or any(abs(value - first) * 10**25 > max(abs(first), Fraction(1, 10**9)) for value in values):
        return None
    return first
