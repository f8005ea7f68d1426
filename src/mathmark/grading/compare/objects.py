"""Compare the object that the question asks for, where two answers with different values may both describe it."""

from collections.abc import Callable
from itertools import pairwise
from operator import eq, ge, gt, le, lt, ne

from mathmark.grading.compare.collections import members
from mathmark.grading.compare.context import Context, Result, Rule, accept, decide, every
from mathmark.grading.compare.periodic import same_periodic_set
from mathmark.grading.compare.probes import real_value
from mathmark.grading.compare.relations import (
    is_equality,
    name_of,
    same_as_bound,
    same_earlier_side,
    solves_equation,
    stated_values,
)
from mathmark.grading.compare.rounding import written_decimal
from mathmark.grading.compare.series import same_expansion
from mathmark.grading.compare.solutions import same_general_solution, same_particular_solution, solves_question
from mathmark.grading.compare.spaces import same_direction, same_space
from mathmark.grading.read.asides import ParsedAnswer
from mathmark.grading.wanted import Kind
from mathmark.maths.tree import Call, Group, Node, Number, Relation, Symbol, arguments, call, variables, walk
from mathmark.maths.work import spend

_ARITHMETIC = ("add", "neg", "mul", "div", "pow", "root", "percent", "degrees", "ln", "log")
_MAX_INTEGER = 100
_TESTS = {"=": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
_I = Symbol("i")
_MODULUS, _ARGUMENT = (
    ("r", "rho", "|z|", "modulus"),
    ("theta", "phi", r"\argz", r"\arg(z)", "argz", "arg(z)", "argument"),
)


ReadingRule = Callable[[ParsedAnswer, ParsedAnswer, Context], Result | None]


def same_object(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result:
    result = context.same(wanted.node, given.node)
    if (result and not result.doubt) or (_is_one_number(wanted.node) and _is_one_number(given.node)):
        return result
    other = decide(OBJECT_RULES, wanted, given, context)
    return result if other is None or (result and (not other or other.doubt)) else other


def _same_parts(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """Each part of an answer has the freedom that it would have alone."""
    match wanted.node, given.node:
        case Group("", first), Group("", second) if len(first) == len(second) and any(map(variables, first)):
            pairs = zip(first, second, strict=True)
            return (
                every(same_object(wanted._replace(node=a), given._replace(node=b), context) for a, b in pairs) or None
            )
    return None


def _is_one_number(node: Node) -> bool:
    return all(
        isinstance(part, Number) or part in (Symbol("pi"), Symbol("e")) or arguments(part, *_ARITHMETIC)
        for part in walk(node)
    )


def _same_interval(reference: Node, answer: Node, context: Context) -> Result | None:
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
    node = stated_values(node)[0] if is_equality(node) else node
    match (arguments(node, "quantity") or (node,))[0]:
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


def _same_polar_number(reference: Node, answer: Node, context: Context) -> Result | None:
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


def _same_integers(reference: Node, answer: Node, context: Context) -> Result | None:
    """n ≤ 3 for 1, 2, 3, where all positive integers are asked for."""
    both, question = call("add", reference, answer), context.question
    if len(variables(both)) != 1 or not question.wants(Kind.ALL_INTEGERS):
        return None
    if any(not -_MAX_INTEGER < value < _MAX_INTEGER for value in filter(None, map(real_value, walk(both)))):
        return None
    tried = range(1 if question.wants(Kind.POSITIVE_INTEGERS) else -_MAX_INTEGER, _MAX_INTEGER + 1)
    wanted, given = (_integers_in(node, tried) for node in (reference, answer))
    return accept("it has the same integers", "only integers were compared") if wanted and wanted == given else None


def _integers_in(node: Node, tried: range) -> set[int] | None:
    found: set[int] = set()
    for item in members(node):
        sides, signs = (item.sides, item.signs) if isinstance(item, Relation) else ((Symbol("n"), item), ("=",))
        values = [real_value(side) for side in sides]
        unknowns = [side for side, value in zip(sides, values, strict=True) if value is None]
        if len(unknowns) != 1 or not isinstance(unknowns[0], Symbol) or not set(signs) <= _TESTS.keys():
            return None
        spend(len(tried))
        for whole in tried:
            pairs = pairwise(whole if value is None else value for value in values)
            if all(_TESTS[sign](*pair) for sign, pair in zip(signs, pairs, strict=True)):
                found.add(whole)
    return found


def _on_trees(rule: Rule) -> ReadingRule:
    return lambda wanted, given, context: rule(wanted.node, given.node, context)


OBJECT_RULES: dict[str, ReadingRule] = {
    "margin": _on_trees(_same_interval),
    "polar": _on_trees(_same_polar_number),
    "expansion": _on_trees(same_expansion),
    "periodic": same_periodic_set,
    "general-solution": _on_trees(same_general_solution),
    "particular-solution": _on_trees(same_particular_solution),
    "another-solution": _on_trees(solves_question),
    "direction": _on_trees(same_direction),
    "space": _on_trees(same_space),
    "parts": _same_parts,
    "integers": _on_trees(_same_integers),
    "bound": _on_trees(same_as_bound),
    "near-solution": _on_trees(solves_equation),
    "earlier-side": _on_trees(same_earlier_side),
}
