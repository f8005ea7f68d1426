"""Objects that have two usual descriptions: an interval by its margin, and a complex number by its polar parts."""

from mathmark.grading.compare.collections import members
from mathmark.grading.compare.context import Context, Result, accept, every
from mathmark.grading.compare.relations import is_equality, name_of, stated, stated_values, without_unit
from mathmark.grading.compare.rounding import written_decimal
from mathmark.grading.wanted import Kind
from mathmark.maths.tree import Call, Group, Node, Relation, Symbol, arguments, call, variables, walk

_I = Symbol("i")
_MODULUS, _ARGUMENT = (
    ("r", "rho", "|z|", "modulus"),
    ("theta", "phi", r"\argz", r"\arg(z)", "argz", "arg(z)", "argument"),
)


def same_parts(reference: Node, answer: Node, context: Context) -> Result | None:
    """Each part of an answer has the freedom that it would have alone."""
    match reference, answer:
        case Group("", first), Group("", second) if len(first) == len(second) and any(map(variables, first)):
            return every(map(context.same_object, first, second)) or None
    return None


def same_interval(reference: Node, answer: Node, context: Context) -> Result | None:
    """10 ± 0.98 for the interval from 9.02 to 10.98."""
    margins = [_ends_by_margin(node) for node in (reference, answer)]
    question = context.question
    match margins:
        case [(), (_, Call(_, (centre, margin)))] if written_decimal(margin) and context.same(reference, centre):
            return accept("", "its margin could not be checked")
    if any(margins) and (question.wants(Kind.CONFIDENCE_INTERVAL) or not question.is_known):
        wanted, given = (ends or _ends(node) for ends, node in zip(margins, (reference, answer), strict=True))
        if wanted and given:
            result = context.in_order(wanted, given)
            return accept("it is the same interval", result.doubt) if result else result
    return None


def _ends_by_margin(node: Node) -> tuple[Node, ...]:
    match without_unit(stated(node)):
        case Call("add", (centre, Call("plus_minus", (margin,)))):
            return call("add", centre, call("neg", margin)), call("add", centre, margin)
    return ()


def _ends(node: Node) -> tuple[Node, ...]:
    match node:
        case Group("()" | "[]", (low, high)) | Relation((low, Symbol(), high), ("<", "<") | ("<=", "<=")):
            return low, high
        case Relation((_, inner), ("=" | "in",)) | Call("quantity", (inner, _)):
            return _ends(inner)
    return ()


def same_polar_number(reference: Node, answer: Node, context: Context) -> Result | None:
    """r = 2, θ = π/3 for 2e^(iπ/3)."""
    wanted, given = (_from_polar_parts(node, context) for node in (reference, answer))
    is_mixed = (wanted is None) != (given is None) and _I in walk(answer if wanted else reference)
    return context.same(wanted or reference, given or answer) if is_mixed else None


def _from_polar_parts(node: Node, context: Context) -> Node | None:
    if isinstance(node, Group) and len(node.items) == 2 and context.question.wants(Kind.POLAR_PARTS):
        parts = {_part_name(item): stated_values(item)[0] for item in members(node) if is_equality(item)}
        modulus, argument = (next((parts[n] for n in names if n in parts), None) for names in (_MODULUS, _ARGUMENT))
        if node.brackets == "()" and not parts:
            modulus, argument = node.items
        if modulus and argument:
            return call("mul", modulus, call("exp", call("mul", _I, argument)))
    return None


def _part_name(item: Node) -> str | None:
    return "r" if isinstance(item, Relation) and arguments(item.sides[0], "abs") else name_of(item)
