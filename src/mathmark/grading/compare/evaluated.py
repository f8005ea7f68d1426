"""What an answer leaves for its reader to work out."""

from contextlib import suppress
from fractions import Fraction

from mathmark.grading.compare.probes import real_value
from mathmark.grading.compare.rounding import written_decimal
from mathmark.grading.verbal import SCALES
from mathmark.maths.exact import exact_value
from mathmark.maths.tree import BINDERS, Call, LimitError, Node, Number, arguments, children, holds, variables

OPERATORS = BINDERS | {"derivative", "antiderivative", "det"}
# These only say what kind of number it is.
_NOTATION = frozenset({"neg", "percent", "degrees", "ratio", "quantity", "time", "text", "mod", "plus_minus", "apply"})
_MAX_DENOMINATOR = 10**9


def work_left(node: Node) -> set[str]:
    """The OPERATORS in it; "power" for one such as 2^10; and "arithmetic" for anything else that comes out rational."""
    kinds: set[str] = set()
    pending = [node]
    while pending:
        part = pending.pop()
        if _is_literal(part):
            continue
        if isinstance(part, Call) and part.name in OPERATORS:
            kinds.add(part.name)
        elif isinstance(part, Call) and part.name not in _NOTATION and _is_rational(part):
            kinds.add("power" if part.name == "pow" and all(map(_is_literal, part.args)) else "arithmetic")
        else:
            if sum(map(_is_literal, arguments(part, "add"))) > 1 or sum(map(_is_whole, arguments(part, "mul"))) > 1:
                kinds.add("arithmetic")
            pending += children(part)
    return kinds | {"power"} if "arithmetic" in kinds else kinds


def _is_whole(node: Node) -> bool:
    return isinstance(node, Number) and node.value.denominator == 1


def _is_literal(node: Node) -> bool:
    """A number, a fraction that is not whole, a mixed number, a power of ten, "2 million" or scientific notation."""
    match node:
        case Number():
            return True
        case Call("neg", (inner,)):
            return _is_literal(inner)
        case Call("div", (Number(top) | Call("neg", (Number(top),)), Number(bottom) | Call("neg", (Number(bottom),)))):
            return bool(bottom) and (top / bottom).denominator != 1
        case Call("add", (Number(whole), Call("div", (Number(top), Number(bottom))))):
            return whole.denominator == 1 and top < bottom
        case Call("mul", (Number(), Number(scale))) if scale in SCALES.values() and scale > 100:
            return True
        case Call("pow", (Number(base), Number() | Call("neg", (Number(),)))):
            return base == 10
    return written_decimal(node) is not None


def _is_rational(node: Call) -> bool:
    if variables(node) or holds(node, *OPERATORS) or (value := real_value(node)) is None:
        return False
    with suppress(LimitError):
        if exact_value(node) is not None:
            return True
    return (
        abs(value - value.limit_denominator(_MAX_DENOMINATOR)) * 10**35 <= min(abs(value), Fraction(1))
        and abs(value) < 10**9
    )
