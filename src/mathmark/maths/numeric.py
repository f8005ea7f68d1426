"""High-precision evaluation with mpmath, for what is not rational."""

import operator
import threading
import zlib
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import reduce
from typing import Any

# Imported here and not on first use, which would count against one comparison's time limit.
import mpmath

from mathmark.maths import calculus
from mathmark.maths.exact import exact_value, numeral_value, series_range
from mathmark.maths.special import SPECIAL_FUNCTIONS, special_value
from mathmark.maths.spellings import words
from mathmark.maths.tree import (
    INFINITY,
    Call,
    DepthError,
    LimitError,
    Matrix,
    Node,
    NoValueError,
    Number,
    Numeral,
    Symbol,
)
from mathmark.maths.work import spend

PRECISION = 160
# No value may lie further from 1 than 2 to this power.
MAX_SPAN = 2_500
_NOISE_BITS = 24
_MAX_WORK = 600_000
# The same for all the points of an integral, series or limit together.
_MAX_CALCULUS_WORK = 5_000_000
# Those points go far out, where only the size of an argument needs a bound.
_MAX_FAR_ARGUMENT = 2**420
_BITS_A_STEP = 32
_SPECIAL_COST = 60
_MAX_DETERMINANT = 12

_SAME_NAME = words(
    "sin cos tan cot sec csc sinh cosh tanh coth sech csch asin acos atan asec acsc asinh acosh atanh exp ln re im "
    "sign gamma"
)
_GROWING = ("exp", "sinh", "cosh", "tanh", "coth", "sech", "csch", "gamma", "factorial", "double_factorial")
_PERIODIC = ("sin", "cos", "tan", "cot", "sec", "csc")
_threads = threading.local()


def numeric_value(node: Node, bindings: Mapping[str, Fraction] | None = None) -> Any:
    """The tree's value as an mpmath number, real or complex, good to about 40 digits, or 11 if it needs calculus.

    `log` without a base is natural, and angles are radians unless marked. Raises NoValueError where there
    is no number (1/0, a set, an unbound variable) and LimitError for giants.
    """
    return Evaluator(bindings or {}).evaluate(node)


class Evaluator:
    """Evaluates at one point and precision. `span` is how many bits any value on the way strayed from 1.

    With `unknown_functions`, f(x) stands for an arbitrary fixed function, for probing identities.
    `is_approximate` says that an integral, limit or infinite series left only `calculus.GOOD_BITS` of the value sure.
    """

    def __init__(
        self,
        bindings: Mapping[str, Fraction],
        precision: int = PRECISION,
        *,
        unknown_functions: bool = False,
    ) -> None:
        if not hasattr(_threads, "context"):
            # A context holds its precision as state, so threads cannot share one.
            _threads.context = mpmath.MPContext()
        self.mp = _threads.context
        self.bindings: dict[str, Any] = dict(bindings)
        self.precision = precision
        self.unknown_functions = unknown_functions
        self.span = 0
        self.work = 0
        self.left_the_reals = False
        self.is_approximate = False
        self.calculus_work = 0
        self.outer: Evaluator | None = None

    def evaluate(self, node: Node) -> Any:
        self.mp.prec = self.precision
        try:
            return self._value(node)
        except (LimitError, NoValueError):
            raise
        except RecursionError:
            raise DepthError from None
        except (ArithmeticError, ValueError, TypeError) as error:
            raise NoValueError("it has no numerical value") from error

    def _value(self, node: Node) -> Any:
        value = self._compute(node)
        mp = self.mp
        if isinstance(value, mp.mpc) and abs(value.imag) <= self._noise(value.real):
            value = value.real
        self.left_the_reals |= isinstance(value, mp.mpc)
        if (parts := getattr(value, "_mpf_", None)) and parts[1]:
            # A finite real other than zero, as nearly all are: its exponent and length give its size.
            self.span = max(self.span, abs(parts[2] + parts[3]))
        elif mp.isnan(value):
            raise NoValueError("it has no numerical value")
        elif value and mp.isfinite(value):
            self.span = max(self.span, abs(mp.mag(value)))
        self._charge(1)
        if self.outer is None and self.span > MAX_SPAN + self.precision - PRECISION:
            raise LimitError("a value is too large or too small to work out")
        return value

    def _charge(self, operations: int) -> None:
        cost = operations * self.precision
        spend(cost // _BITS_A_STEP)
        if self.outer:
            self.outer.calculus_work += cost
        else:
            self.work += cost
        if self.work > _MAX_WORK or (self.outer or self).calculus_work > _MAX_CALCULUS_WORK:
            raise LimitError("it takes too many steps to work out")

    def _exact(self, node: Node) -> Fraction | None:
        return exact_value(node, {name: value for name, value in self.bindings.items() if isinstance(value, Fraction)})

    def _noise(self, size: Any) -> Any:
        return self.mp.ldexp(abs(size), _NOISE_BITS - self.precision)

    def _rational(self, value: Fraction) -> Any:
        if value.denominator == 1:
            return self.mp.mpf(value.numerator)
        self.span = max(self.span, value.denominator.bit_length())
        return self.mp.mpf(value.numerator) / value.denominator

    def _compute(self, node: Node) -> Any:
        if isinstance(node, Number):
            return self._rational(node.value)
        if isinstance(node, Numeral):
            return self.mp.mpf(numeral_value(node))
        if isinstance(node, Symbol):
            return self._symbol(node.name)
        if not isinstance(node, Call):
            raise NoValueError("it is not a single number")
        match node:
            case Call("sum" | "prod", (_, _, _, last)) if last != INFINITY:
                return self._series(node)
            case Call("sum" | "prod" | "integral" | "limit" | "derivative", (term, Symbol(variable), *rest)):
                with self.mp.workprec(self.precision):
                    return self._calculus(node.name, term, variable, rest)
            case Call("det", (Matrix(rows),)) if len(rows) == len(rows[0]) <= _MAX_DETERMINANT:
                self._charge(len(rows) ** 3 // 3)
                return self.mp.mpf(0) + self.mp.det([[self._value(entry) for entry in row] for row in rows])
        if node.name == "apply" and self.unknown_functions:
            return self._arbitrary_function(node)
        if node.name in ("gcd", "lcm", "mod") and (value := self._exact(node)) is not None:
            return self._rational(value)
        args = [self._value(arg) for arg in node.args]
        return self._arithmetic(node.name, args)

    def _symbol(self, name: str) -> Any:
        if name in self.bindings:
            value = self.bindings[name]
            return self._rational(value) if isinstance(value, Fraction) else value
        constant = {"pi": "pi", "e": "e", "i": "j", "infinity": "inf"}.get(name)
        if constant is None:
            raise NoValueError(f"{name} has no value")
        return +getattr(self.mp, constant)

    def _series(self, node: Call) -> Any:
        term, index, first, last = node.args
        assert isinstance(index, Symbol)
        outer, terms = self.bindings, []
        for k in series_range(self._exact(first), self._exact(last)):
            self.bindings = {**outer, index.name: Fraction(k)}
            terms.append(self._value(term))
        self.bindings = outer
        return self._arithmetic("add" if node.name == "sum" else "mul", terms)

    def _calculus(self, name: str, term: Node, variable: str, rest: list[Node]) -> Any:
        mp = self.mp
        self.is_approximate = True
        if name == "integral":
            low, high = map(self._value, rest)
            return calculus.integral(mp, self._as_function(term, variable, PRECISION), low, high)
        if name == "derivative":
            order = int(self._value(rest[0]))
            if order > calculus.MAX_ORDER:
                raise LimitError("a derivative is of too high an order")
            mp.prec = calculus.derivative_precision(order)
            return calculus.derivative(mp, self._as_function(term, variable, mp.prec), self._symbol(variable), order)
        if name == "limit":
            mp.prec = calculus.LIMIT_PRECISION
            point = self._as_function(rest[0], "", mp.prec)(None)
            return calculus.limit(mp, self._as_function(term, variable, mp.prec), point, int(self._value(rest[1])))
        mp.prec = calculus.SERIES_PRECISION
        first = self._exact(rest[0])
        function = self._as_function(term if name == "sum" else Call("ln", (term,)), variable, mp.prec)
        total = calculus.series(mp, lambda index: function(Fraction(index)), series_range(first, first).start)
        return total if name == "sum" else mp.exp(total)

    def _as_function(self, term: Node, variable: str, precision: int) -> Callable[[Any], Any]:
        inner = Evaluator(self.bindings, precision, unknown_functions=self.unknown_functions)
        inner.outer = self.outer or self

        def value_at(point: Any) -> Any:
            inner.bindings[variable] = point
            with self.mp.workprec(precision):
                return inner._value(term)

        return value_at

    def _arbitrary_function(self, node: Call) -> Any:
        value = self.mp.mpf(zlib.crc32(repr(node.args[0]).encode())) / 2**32
        for arg in node.args[1:]:
            value = self.mp.atan(value + self._value(arg) / 3) + 2
        return value

    def _arithmetic(self, name: str, args: list[Any]) -> Any:
        mp = self.mp
        match name, args:
            case "add", _:
                total = mp.fsum(args)
                cancelled = mp.isfinite(total) and abs(total) < self._noise(max(map(abs, args), default=0))
                return mp.zero if cancelled else total
            case "mul", _:
                return reduce(operator.mul, args) if args else mp.one
            case "neg", [value]:
                return -value
            case "div" | "ratio", [top, bottom]:
                return top / bottom
            case "pow", [base, exponent]:
                return self._power(base, exponent)
            case "root", [value, index]:
                return mp.sqrt(value) if index == 2 else self._power(value, 1 / index)
            case "percent", [value]:
                return value / 100
            case "degrees", [value]:
                return value * mp.pi / 180
        return self._function(name, args)

    def _power(self, base: Any, exponent: Any) -> Any:
        mp = self.mp
        are_real = isinstance(base, mp.mpf) and isinstance(exponent, mp.mpf)
        if are_real and not self.outer and base > 0 and abs(exponent) <= 64:
            return base**exponent
        if self.outer:
            if abs(exponent) * max(1, abs(mp.mag(base or 1))) > _MAX_FAR_ARGUMENT and mp.isfinite(base):
                raise LimitError("a power is too large or too small to work out")
            self._charge(max(0, mp.mag(exponent or 1)) // 8)
        elif base and abs(exponent) > 64 and abs(exponent * mp.ln(base)) > MAX_SPAN and abs(base) != 1:
            raise LimitError("a power is too large or too small to work out")
        elif abs(exponent) > 2**32 or abs(mp.im(exponent)) > MAX_SPAN:
            raise LimitError("an exponent is too large to work with")
        if mp.im(base) == 0 and base < 0 and mp.im(exponent) == 0 and not mp.isint(exponent):
            # School mathematics takes the real odd root of a negative number.
            for index in (3, 5, 7, 9):
                if mp.isint(top := self._snapped(exponent * index)):
                    return (-1) ** int(top) * mp.power(-base, exponent)
        return mp.power(base, exponent)

    def _snapped(self, value: Any) -> Any:
        nearest = self.mp.nint(value)
        return nearest if abs(value - nearest) <= self._noise(value) else value

    def _function(self, name: str, args: list[Any]) -> Any:
        mp = self.mp
        if name in SPECIAL_FUNCTIONS:
            self._charge(_SPECIAL_COST)
            return special_value(mp, name, args)
        size = abs(args[0]) if name in _GROWING or (self.outer and name in _PERIODIC) else abs(mp.im(args[0]))
        if size > (_MAX_FAR_ARGUMENT if self.outer else MAX_SPAN) or (
            name in ("binom", "perm") and max(map(abs, args)) > 10**9
        ):
            raise LimitError(f"the argument of {name} is too large to work with")
        if name == "gamma" and self.precision > 1_300:
            raise LimitError("a factorial would need too many digits")
        if name in _SAME_NAME and len(args) == 1:
            value = getattr(mp, name)(args[0])
            if self.outer:
                return value
            if name in _PERIODIC and abs(value) * self._noise(args[0]) > 1:
                raise NoValueError(f"{name} has a pole there")
            return mp.zero if name in _PERIODIC and abs(value) < self._noise(args[0]) else value
        if name in ("factorial", "double_factorial", "binom", "perm"):
            if self.precision > 1_000 and not all(map(mp.isint, args)):
                raise LimitError("a factorial would need too many digits")
            return getattr(mp, {"double_factorial": "fac2", "binom": "binomial", "perm": "ff"}.get(name, name))(*args)
        return self._other_function(name, args)

    def _other_function(self, name: str, args: list[Any]) -> Any:
        mp = self.mp
        match name:
            case "log" | "lg":
                base = args[1] if len(args) > 1 else 10 if name == "lg" else None
                return mp.ln(args[0]) / (1 if base is None else mp.ln(base))
            case "acot":
                return mp.pi / 2 - mp.atan(args[0])
            case "abs":
                return abs(args[0])
            case "conjugate":
                return mp.conj(args[0])
            case "floor" | "ceil":
                return getattr(mp, name)(self._snapped(args[0]))
            case "min" | "max":
                return min(args) if name == "min" else max(args)
        raise NoValueError(f"'{name}' has no numerical value")
