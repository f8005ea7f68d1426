"""Compare equations and inequalities with each other, and with a value whose left side was left off."""

from fractions import Fraction
from itertools import pairwise, takewhile

from mathmark.grading.compare.context import DIFFERENT, SAME, Context, Result, accept, doubted, every, refuse, some
from mathmark.grading.compare.numbers import stem_of
from mathmark.grading.compare.probes import Point, constant_value, points, real_value
from mathmark.grading.compare.rounding import is_rounding_of, written_decimal
from mathmark.grading.wanted import Kind
from mathmark.maths.tree import (
    Call,
    Group,
    Node,
    Number,
    Relation,
    Symbol,
    arguments,
    call,
    children,
    map_children,
    substitute,
    variables,
    walk,
)
from mathmark.maths.units import read_unit
from mathmark.maths.work import spend

_REVERSED = {">": "<", ">=": "<="}
_AXES = frozenset("xyz")
_D, _DELTA = Symbol("d"), Symbol("Delta")


def is_equality(node: Node) -> bool:
    return isinstance(node, Relation) and {"=", "~", "=="}.issuperset(node.signs)


def name_of(node: Node) -> str | None:
    """The x of "x = 3", the f of "f(n) = 2n" or the boy of "3 boys"."""
    match node:
        case Call("quantity", (_, Symbol(noun))) if not read_unit(noun):
            return noun.lower().removesuffix("s")
    if isinstance(node, Relation) and is_equality(node):
        match node.sides[0]:
            case Symbol(name) if name != "pi" and name not in variables(node.sides[-1]):
                return name
            case Call("apply", (Symbol(name), *inputs)):
                given = [str(part.value) for part in inputs if isinstance(part, Number) and part.value < 10**9]
                return " ".join([name, *given])
    return None


def stated_values(node: Node) -> list[Node]:
    """The value that an equality ends on, and any approximation of it that follows."""
    if not isinstance(node, Relation):
        return [node]
    last = node.sides[-1]
    if len(node.sides) == 2 and isinstance(last, Symbol) and variables(last) and not variables(node.sides[0]):
        return [node.sides[0]]
    before = node.sides[-2]
    if node.signs[-1] != "~" and not written_decimal(last):
        return [last]
    exact, rough = real_value(before), real_value(last)
    if exact is not None and rough is not None:
        is_nearest_whole = node.signs[-1] == "~" and abs(exact - rough) <= Fraction(1, 2)
        if is_nearest_whole or is_rounding_of(last, before):
            return [before, last]
    return [last]


def stated(node: Node) -> Node:
    """The value without its name and working."""
    return stated_values(node)[0] if is_equality(node) else node


def without_unit(node: Node) -> Node:
    return (arguments(node, "quantity") or (node,))[0]


def derivatives(node: Node) -> set[Node]:
    """Each dy/dx, which the parser takes for a quotient of products."""
    return {part for part in walk(node) if arguments(part, "div") and all(map(_opens_with_d, children(part)))}


def _opens_with_d(node: Node) -> bool:
    return any((arguments(first, "pow") or (first,))[0] in (_D, _DELTA) for first in arguments(node, "mul")[:1])


def same_equation(reference: Node, answer: Node, context: Context) -> Result | None:
    """Two equations, or one and a value whose left side was left off."""
    if isinstance(reference, Relation) and isinstance(answer, Relation):
        return _same_equations(reference, answer, context)
    equation, value = (reference, answer) if isinstance(reference, Relation) else (answer, reference)
    if not isinstance(equation, Relation):
        return None
    missing = variables(equation) - variables(value)
    is_solved = len(missing) == 1 and variables(value) and not name_of(equation)
    if is_solved and (solved := _equivalent(equation, Relation((Symbol(min(missing)), value), ("=",)))):
        return solved
    result = _same_values(reference, answer, context)
    if not result or equation is answer or _only_names_a_value(equation, context):
        return result
    left, right = variables(equation.sides[0]), variables(equation.sides[-1])
    is_defined = bool(right) and left.isdisjoint(right | _AXES) and not context.question.wants(Kind.EQUATION)
    return Result(is_defined, "", "it is only one side of the reference")


def _same_values(reference: Node, answer: Node, context: Context) -> Result:
    wanted, given = stated_values(reference), stated_values(answer)
    if len(wanted) > 1 and len(given) > 1:
        return context.same(wanted[0], given[0])
    match reference, wanted:
        case Relation(_, (*_, "~")), [Number(value, None) | Call("percent", (Number(value, None),)) as whole]:
            # What follows ≈ is rounded, though it has no decimal point.
            rounded = Number(value, 0) if value >= 10 and value.denominator == 1 else Number(value)
            wanted = [rounded if isinstance(whole, Number) else call("percent", rounded)]
    return SAME if wanted[-1] == given[0] else some(context.same(wanted[0], other) for other in given)


def equates_different_numbers(node: Node) -> bool:
    """As in 41 = 42, which is two answers, and neither working nor rounding."""
    chains = (part for part in walk(node) if isinstance(part, Relation) and set(part.signs) <= {"=", "~"})
    for chain in chains:
        literals = [side for side in chain.sides if isinstance((arguments(side, "neg") or (side,))[0], Number)]
        for first, second in pairwise(literals):
            exact, rough = real_value(first) or Fraction(), real_value(second) or Fraction()
            step = max(written.step if (written := written_decimal(side)) else 1 for side in (first, second))
            is_round = "~" in chain.signs and rough % 10 == 0 and abs(exact - rough) * 20 <= abs(exact)
            if abs(exact - rough) >= step and not is_round:
                return True
    return False


def _only_names_a_value(equation: Relation, context: Context) -> bool:
    """True of "x = 3", "1/2 = 0.5", "dy/dx = 2x" and "a + b = 7", but not of the equation of a curve."""
    left, right = equation.sides[0], equation.sides[-1]
    names, question = variables(left), context.question
    if (
        name_of(equation)
        or not names
        or isinstance(left, Group)
        or len(equation.sides) > 2
        or derivatives(left) == {left}
    ):
        return True
    is_curve = bool(names & _AXES) and (not question.is_known or question.wants(Kind.EQUATION, Kind.CURVE))
    is_quantity = arguments(left, "div", "ratio") or arguments(left, "mul")[:-1] == (_DELTA,) or not variables(right)
    return bool(is_quantity) and names.isdisjoint(variables(right)) and not is_curve and real_value(right) != 0


def _same_equations(reference: Relation, answer: Relation, context: Context) -> Result:
    is_line = len(reference.sides) > 2 and all(variables(side) & _AXES for side in reference.sides[1:])
    if is_line and not name_of(reference):
        links = [[Relation(pair, ("=",)) for pair in pairwise(node.sides)] for node in (reference, answer)]
        return every(map(_equivalent, *links)) if len(links[0]) == len(links[1]) else DIFFERENT
    names = name_of(reference), name_of(answer)
    inputs = [arguments(node.sides[0], "apply")[1:] for node in (reference, answer)]
    if len(inputs[0]) == len(inputs[1]):
        # The two variables are exchanged, so that f(a) = 2x does not become f(x) = 2x.
        pairs = [pair for pair in zip(*inputs, strict=True) if all(isinstance(each, Symbol) for each in pair)]
        renaming = {a.name: b for pair in pairs for a, b in (pair, pair[::-1]) if isinstance(a, Symbol)}
        answer = Relation(tuple(substitute(side, renaming) for side in answer.sides), answer.signs)
    left, other = _with_primes(reference.sides[0]), _with_primes(answer.sides[0])
    result = _same_values(reference, answer, context)
    if not variables(left) or (all(names) and names[0] == names[1]):
        return result
    if result and (sides := context.same(left, other)):
        return doubted(result, sides.doubt)
    if (rearranged := _equivalent(reference, answer)) or not result:
        return rearranged or (result if any(names) else DIFFERENT)
    letters = [set(map(stem_of, variables(side))) for side in (left, other)]
    if not any(names) and variables(_difference(reference)) == variables(_difference(answer)):
        return DIFFERENT
    if not all(names):
        # As σ² and σ, or sin θ and θ.
        is_name = letters[0].isdisjoint(letters[1]) and any(names) and _only_names_a_value(reference, context)
        return Result(bool(is_name), "its left side is another", "its right side is the same")
    are_unknowns = _AXES.issuperset(names) or all(
        name and name.islower() and name in context.question.variables for name in names
    )
    if are_unknowns or (letters[0] == letters[1] and len({str(name).count("'") for name in names}) > 1):
        return refuse(
            "it gives the value of something else", "" if _AXES.issuperset(names) else "the values are the same"
        )
    return result


def _with_primes(node: Node) -> Node:
    """dx/dt as the variable x', and x(t) as x, so that differential equations rearrange like any other."""
    match node:
        case Call("div", (Call("mul", (top, Symbol(name))), Call("mul", (bottom, _)))) if bottom == _D:
            if top == _D or arguments(top, "pow")[:1] == (_D,):
                return Symbol(name + ("'" if top == _D else "''"))
        case Call("apply", (Symbol() as function, Symbol())):
            return function
    return map_children(node, _with_primes)


def _difference(relation: Relation) -> Node:
    return _with_primes(call("add", relation.sides[0], call("neg", relation.sides[-1])))


def _equivalent(first: Relation, second: Relation) -> Result:
    """One equation is a multiple of the other, or both give the same formula for some variable."""
    left, right = _difference(first), _difference(second)
    names = variables(left)
    if not names or names != variables(right):
        return DIFFERENT
    if constant_value(call("div", left, right)) and constant_value(left) is None:
        return accept("it is the same equation rearranged")
    for name in sorted(names) if len(names) > 1 else ():
        spend(5)
        pairs = ((_linear_root(left, name, point), _linear_root(right, name, point)) for point in points(left)[0][:3])
        roots = list(takewhile(lambda pair: pair[0] and pair[1] and abs(pair[0] / pair[1] - 1) * 10**25 <= 1, pairs))
        if len(roots) == 3 and roots[0][0] != roots[1][0]:
            return accept("it is the same equation rearranged")
    return DIFFERENT


def _linear_root(expression: Node, name: str, point: Point) -> Fraction | None:
    first, second, third = (real_value(expression, {**point, name: Fraction(value)}) for value in (2, 3, 7))
    if first is None or second is None or third is None or first == second:
        return None
    slope = second - first
    return 2 - first / slope if abs(third - first - 5 * slope) * 10**25 <= abs(slope) else None


def _ascending(relation: Relation) -> Relation:
    if not all(sign in (">", ">=", "=") for sign in relation.signs):
        return relation
    return Relation(relation.sides[::-1], tuple(_REVERSED.get(sign, sign) for sign in relation.signs[::-1]))


def same_inequality(reference: Node, answer: Node, context: Context) -> Result | None:
    if all(is_equality(node) or not isinstance(node, Relation) for node in (reference, answer)):
        return None
    if isinstance(reference, Relation) and isinstance(answer, Relation):
        reference, answer = _ascending(reference), _ascending(answer)
        if reference.signs != answer.signs:
            return DIFFERENT
        if len(reference.signs) == 1 and variables(reference):
            factor = constant_value(call("div", _difference(reference), _difference(answer)))
            if factor and (factor > 0 or reference.signs == ("!=",)):
                return SAME
        return context.in_order(reference.sides, answer.sides)
    return DIFFERENT


def is_ranking(node: Node) -> bool:
    return isinstance(node, Relation) and len(node.signs) > 1 and set(node.signs) in ({"<"}, {">"})


def same_as_bound(reference: Node, answer: Node, context: Context) -> Result | None:
    """v ≥ 3 for 3, where the least speed is asked for."""
    for bound, value in ((reference, answer), (answer, reference)):
        if not isinstance(bound, Relation) or len(bound.signs) > 1 or bound.signs[0][0] not in "<>":
            continue
        subject, limit = bound.sides
        is_lower = bound.signs[0][0] == ">"
        if isinstance(subject, Symbol) and (is_equality(value) or not isinstance(value, Relation)):
            pair = (limit, stated_values(value)[0])
            if result := context.same(*(pair if bound is reference else pair[::-1])):
                if context.question.wants(Kind.LOWER_BOUND if is_lower else Kind.UPPER_BOUND):
                    is_reached = "=" in bound.signs[0] or bound is reference
                    return Result(
                        is_reached, "the question asks for that bound", result.doubt if is_reached else "it is strict"
                    )
                return refuse("one is a bound and the other a value", "the value is the same")
    return None


def _congruence(node: Node) -> tuple[Node, ...]:
    """The residue and modulus of "x ≡ 3 (mod 7)"."""
    is_congruence = isinstance(node, Relation) and node.signs in (("==",), ("=",))
    return arguments(node.sides[-1], "mod") if isinstance(node, Relation) and is_congruence else ()


def same_congruence(reference: Node, answer: Node, context: Context) -> Result | None:
    if not (_congruence(reference) or _congruence(answer)):
        return None
    wanted, given = (
        _congruence(node) or arguments(node, "mod") or stated_values(node)[:1] for node in (reference, answer)
    )
    if len(wanted) == len(given) == 2:
        return context.in_order((wanted[1], call("mod", *wanted)), (given[1], call("mod", *given)))
    return context.same(wanted[0], given[0])
