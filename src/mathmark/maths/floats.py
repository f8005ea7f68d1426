"""Turn a tree into a quick function of its variables, for trying it at many points.

The function computes in floats, and is real unless the tree holds `i` or the point a complex number. A point may also
hold any object with arithmetic operators, such as a `Quotient`. `numeric` is the evaluator to trust with a close call.
"""

import cmath
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

from mathmark.maths.tree import Call, Node, NoValueError, Number, Symbol, arguments

Point = Mapping[str, Any]
Function = Callable[[Point], Any]

# What a compiled function raises where it has no value.
UNDEFINED = (NoValueError, ZeroDivisionError, OverflowError)

_MAX_NESTED = 12
_CONSTANTS = {"pi": math.pi, "e": math.e, "i": 1j}


def _refuse(node: Node) -> Function:
    raise NoValueError("it is not a plain expression")


def compiled(node: Node, otherwise: Callable[[Node], Function] = _refuse) -> Function:
    """An operation that is not done here, such as a sum, is left to `otherwise`, which raises NoValueError."""
    if isinstance(node, Number):
        number = node.value.numerator / node.value.denominator
        return lambda _: number
    if isinstance(node, Symbol):
        name, constant = node.name, _CONSTANTS.get(node.name)
        return _variable(name) if constant is None else (lambda _: constant)
    if not isinstance(node, Call) or node.name not in _OPERATIONS:
        return otherwise(node)
    operation, args = _OPERATIONS[node.name], node.args
    if node.name in ("add", "mul") and 1 < len(args) <= _MAX_NESTED:
        # A coefficient is cheaper as the second operand.
        args = (args[1], args[0], *args[2:]) if node.name == "mul" and isinstance(args[0], Number) else args
        total = compiled(args[0], otherwise)
        for arg in args[1:]:
            negated = arguments(arg, "neg") if node.name == "add" else ()
            total = _joined("sub" if negated else node.name, total, negated[0] if negated else arg, otherwise)
        return total
    exponent = args[-1]
    if node.name == "div" or (node.name == "pow" and isinstance(exponent, Number) and exponent.value.denominator == 1):
        return _joined(node.name, compiled(args[0], otherwise), args[1], otherwise)
    parts = [compiled(part, otherwise) for part in args]
    first, second = parts[0], parts[-1]
    if len(parts) == 1:
        return lambda point: operation(first(point))
    if len(parts) == 2:
        return lambda point: operation(first(point), second(point))
    return lambda point: operation(*[part(point) for part in parts])


def float_value(node: Node) -> Any:
    """Quicker than `compiled` for a tree with no variables."""
    if type(node) is Number:
        return node.value.numerator / node.value.denominator
    if type(node) is Call and node.name in _OPERATIONS:
        return _OPERATIONS[node.name](*map(float_value, node.args))
    return compiled(node)({})


def _variable(name: str) -> Function:
    def value(point: Point) -> Any:
        try:
            return point[name]
        except KeyError:
            raise NoValueError(f"{name} has no value") from None

    return value


def real(value: Any) -> float:
    if isinstance(value, float | int):
        return float(value)
    raise NoValueError("it is not a real number")


def _joined(name: str, first: Function, second: Node, otherwise: Callable[[Node], Function]) -> Function:
    """Arithmetic is most of what is evaluated, and each call that it saves counts."""
    if isinstance(second, Number):
        return _WITH_NUMBER[name](first, second.value.numerator / second.value.denominator)
    return _WITH_FUNCTION[name](first, compiled(second, otherwise))


_WITH_NUMBER: dict[str, Callable[[Function, float], Function]] = {
    "add": lambda first, number: lambda point: first(point) + number,
    "sub": lambda first, number: lambda point: first(point) - number,
    "mul": lambda first, number: lambda point: first(point) * number,
    "div": lambda first, number: lambda point: first(point) / number,
    "pow": lambda first, number: lambda point: first(point) ** number,
}
_WITH_FUNCTION: dict[str, Callable[[Function, Function], Function]] = {
    "add": lambda first, second: lambda point: first(point) + second(point),
    "sub": lambda first, second: lambda point: first(point) - second(point),
    "mul": lambda first, second: lambda point: first(point) * second(point),
    "div": lambda first, second: lambda point: first(point) / second(point),
}


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, float) and isinstance(exponent, float) and base < 0 and not exponent.is_integer():
        # School mathematics takes the real odd root of a negative number.
        for index in (3, 5, 7, 9):
            if abs(exponent * index - (top := round(exponent * index))) < 1e-12:
                return (-1) ** top * (-base) ** exponent
        raise NoValueError("it is not real")
    return base**exponent


def _real_or_complex(name: str) -> Callable[[Any], Any]:
    of_real, of_complex = getattr(math, name), getattr(cmath, name, None)

    def function(value: Any) -> Any:
        try:
            return of_complex(value) if of_complex and isinstance(value, complex) else of_real(real(value))
        except ValueError:
            raise NoValueError(f"it is outside the domain of {name}") from None

    return function


def _binomial(top: float, count: float) -> float:
    if real(count).is_integer() and 0 <= count <= 50:
        return real(math.prod((top - k) / (k + 1) for k in range(int(count))))
    return real(_gamma(real(top) + 1) / _gamma(count + 1) / _gamma(top - count + 1))


_ln, _gamma, _sin, _cos, _tan = map(_real_or_complex, ("log", "gamma", "sin", "cos", "tan"))
_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: _real_or_complex(name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp")},
    **{name: _real_or_complex(name) for name in ("asin", "acos", "atan", "asinh", "acosh", "atanh")},
    "add": lambda first, *others: sum(others, first),
    "mul": lambda first, *others: math.prod(others, start=first),
    "neg": operator.neg,
    "div": operator.truediv,
    "pow": _power,
    "root": lambda value, index: _power(value, 1 / index),
    "percent": lambda value: value / 100,
    "degrees": lambda value: value * (math.pi / 180),
    "abs": abs,
    "ln": _ln,
    "lg": _real_or_complex("log10"),
    "log": lambda value, base=math.e: _ln(value) / _ln(base),
    "cot": lambda value: 1 / _tan(value),
    "sec": lambda value: 1 / _cos(value),
    "csc": lambda value: 1 / _sin(value),
    "factorial": lambda value: _gamma(real(value) + 1),
    "binom": _binomial,
}
