"""Trees as they look, apart from order, grouping and notation. Nothing is worked out."""

from collections import Counter

from mathmark.maths.tree import Call, Node, Symbol, arguments, call, integer, map_children, walk
from mathmark.maths.work import spend

_ONE, _MINUS = integer(1), Symbol("minus one")


def holds_formula(shape: Node, formula: Node) -> bool:
    """Whether the shape has it as a part, or as some of the terms of a sum or of the factors of a product."""
    wanted = shape_of(formula)
    if isinstance(wanted, Call) and wanted.name in ("add", "mul"):
        return any(Counter(wanted.args) <= Counter(arguments(part, wanted.name)) for part in walk(shape))
    return wanted in walk(shape)


def shape_of(node: Node) -> Node:
    """The same for trees that differ only in order, grouping, notation, or adding 0 and multiplying by 1."""
    spend(3)
    match node:
        case Call("neg", (inner,)):
            return shape_of(call("mul", _MINUS, inner))
        case Call("div" | "ratio", (top, bottom)):
            return shape_of(call("mul", top, call("pow", bottom, _MINUS)))
        case Call("root", (inner, index)):
            return shape_of(call("pow", inner, call("div", _ONE, index)))
        case Call("exp", (exponent,)):
            return shape_of(call("pow", Symbol("e"), exponent))
    match node := map_children(node, shape_of):
        case Call("pow", (base, exponent)) if exponent == _ONE or (base, exponent) == (_ONE, _MINUS):
            return base
        case Call("add" | "mul" as name, args):
            neutral = integer(name == "mul")
            parts = [part for arg in args for part in arguments(arg, name) or (arg,) if part != neutral]
            if name == "mul":
                parts = [part for part in parts if part != _MINUS] + [_MINUS] * (parts.count(_MINUS) % 2)
            return Call(name, tuple(sorted(parts, key=hash))) if len(parts) > 1 else next(iter(parts), neutral)
        case Call("log", args):
            return Call("ln", args)
    return node
