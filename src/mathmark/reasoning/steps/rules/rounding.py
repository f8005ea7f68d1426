"""How far a stated number may stand from the true one and still be a rounding of it."""

import math
from fractions import Fraction

from mathmark.maths.tree import Node, Number, arguments, map_children, walk
from mathmark.reasoning.steps.rules.values import Value, equal, magnitude, value_of

# Covers 3.14 for pi and other rounded values that the working does not show.
_HIDDEN_ROUNDING = Fraction(1, 1000)
# 19 x 21 may be estimated as 20 x 20, which may be off by this factor.
_ESTIMATE = Fraction(3, 2)
_MAX_ROUNDED_OPERANDS = 12
_DEGREE = Fraction(math.pi / 180)


def literal(node: Node) -> tuple[Number, Fraction] | None:
    """A side that is one written number, and what its sign, percent or power of ten multiplies it by."""
    if isinstance(node, Number):
        return node, Fraction(1)
    for name, factor in (("neg", -1), ("percent", Fraction(1, 100)), ("degrees", _DEGREE)):
        if (inner := arguments(node, name)) and (found := literal(inner[0])):
            return found[0], found[1] * factor
    return None


def scientific(node: Node) -> tuple[Number, Fraction] | None:
    match arguments(node, "mul"):
        case (mantissa, power) if arguments(power, "pow")[:1] == (Number(Fraction(10)),):
            found, scale = literal(mantissa), value_of(power)
            if found and isinstance(scale, Fraction):
                return found[0], found[1] * scale
    return None


def _digits(number: Number) -> str:
    """The significant digits as written."""
    return str(int(number.value * 10 ** (number.places or 0)))


def is_rounding(left: Node, true: Value, right: Node, stated: Value, *, approximate: bool, whole: bool) -> bool:
    """`approximate` is for a claim that says so; `whole` for one that may round up or down to an integer."""
    error, size = magnitude(true - stated), magnitude(true)
    found = literal(right) or scientific(right)
    if found is None:
        # A bare power of ten gives only the order of magnitude.
        factor = 10 if arguments(right, "pow")[:1] == (Number(Fraction(10)),) else _ESTIMATE
        if approximate and error <= (factor - 1) * min(size, magnitude(stated)):
            return True
        slack = _operand_slack(left, true, approximate=approximate)
        if _rounds_something(left, right):
            slack += 2 * _operand_slack(right, stated, approximate=True)
        return error <= slack
    number, scale = found
    place = abs(scale) / 10 ** (number.places or 0)
    if approximate and number.places is None and number.value:
        place *= 10 ** (len(_digits(number)) - len(_digits(number).rstrip("0")))
    is_irrational = isinstance(true, complex) and abs(true.real - round(true.real, 6)) > 1e-9
    hidden = _HIDDEN_ROUNDING * size if is_irrational or (approximate and true != math.floor(true.real)) else 0
    if number.places is None and not approximate and not whole:
        allowed = place / 2 if number.value and not _is_whole(true / scale) else Fraction(0)
        if error < allowed or (is_irrational and error < hidden):
            return True
        return error <= _operand_slack(left, true, approximate=False)
    if error < place or error <= hidden:
        return True
    longest = max((len(_digits(part)) for part in walk(left) if isinstance(part, Number) and part.places), default=0)
    if len(_digits(number).rstrip("0")) > longest + 2 and not approximate:
        return False
    slack = _operand_slack(left, true, approximate=approximate)
    return bool(slack) and error <= slack + place / 2


def _is_whole(value: Value) -> bool:
    return equal(value, Fraction(round(value.real)))


def _rounds_something(left: Node, right: Node) -> bool:
    """Whether the right side brings in decimals that may stand for parts of the left."""
    known = set(walk(left))
    return any(isinstance(part, Number) and part.places and part not in known for part in walk(right))


def _may_be_rounded(number: Number, approximate: bool) -> bool:
    if not number.places:
        return False
    digits = _digits(number)
    if approximate:
        return len(digits) > 1
    looks_recurring = digits.endswith(("33", "66", "67"))
    return looks_recurring or (number.places > 1 and len(digits) > 2 and not digits.endswith(("0", "25", "75")))


def _operand_slack(node: Node, value: Value, *, approximate: bool) -> Fraction | float:
    """How much the value can move if its decimals were themselves rounded."""
    rounded = [part for part in walk(node) if isinstance(part, Number) and _may_be_rounded(part, approximate)]
    moves = [magnitude(value_of(_nudged(node, part)) - value) for part in rounded[:_MAX_ROUNDED_OPERANDS]]
    return sum(moves, Fraction(0))


def _nudged(node: Node, target: Number) -> Node:
    if node is target:
        # 0.66 is two thirds cut short, which is further off than rounding goes.
        share = Fraction(7, 10) if _digits(target).endswith("66") else Fraction(1, 2)
        return Number(target.value + share / 10 ** (target.places or 0))
    return map_children(node, lambda child: _nudged(child, target))
