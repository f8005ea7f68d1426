"""General solutions: two formulas are the same if their arbitrary constants sweep out the same functions."""

import re
from collections.abc import Callable
from fractions import Fraction

from mathmark.grading.compare.collections import entries_of
from mathmark.grading.compare.context import Context, Result, accept, doubted
from mathmark.grading.compare.linear import (
    MAX_PARAMETERS,
    Flat,
    flat_of,
    generic,
    lies_in,
    minus,
    orthonormal,
    same_flat,
    sample_points,
    sampled,
)
from mathmark.grading.compare.numbers import declares_constants
from mathmark.grading.compare.probes import Point, equal_values, sampler
from mathmark.grading.compare.relations import derivatives, is_equality, name_of, stated_values
from mathmark.grading.patterns import lazy
from mathmark.grading.wanted import Freedom
from mathmark.maths.tree import (
    Call,
    Group,
    Node,
    Relation,
    Symbol,
    arguments,
    call,
    children,
    holds,
    integer,
    map_children,
    substitute,
    variables,
    walk,
)

_CONSTANT = lazy(r"(?:[A-DKRabcdk]|phi|delta|alpha|beta|lambda|mu)(?:_\w)?'?|(?:theta|[xyt])_0|theta")
_PLACES = ((7, 13), (12, 6), (4, 23), (17, 9), (6, -8), (14, -15), (3, 4))
_STARTS = (1.3, -1.7, 0.2, 9.0, -9.0)
_STEP = 1e-5
_ENOUGH_PLACES = 3


def same_general_solution(reference: Node, answer: Node, context: Context) -> Result | None:
    if not all(is_equality(node) or isinstance(node, Call | Symbol) for node in (reference, answer)):
        return None
    if derivatives(reference):
        return None
    nodes = [_without_inputs(node) for node in (reference, answer)]
    constants = [arbitrary_constants(node, context) for node in nodes]
    if not 0 < len(constants[0]) == len(constants[1]) <= MAX_PARAMETERS:
        return None
    is_told = declares_constants(context) or context.question.wants(Freedom.FAMILY)
    is_plain = all(
        _is_plainly_arbitrary(name, node) for node, names in zip(nodes, constants, strict=True) for name in names
    )
    doubt = "" if is_told or is_plain else f"{constants[0][0]} may not be an arbitrary constant"
    if all(name_of(node) or not isinstance(node, Relation) for node in nodes):
        verdict = _same_formulas([stated_values(node)[0] for node in nodes], constants)
        if verdict is not None:
            return (
                accept("it is the same family with its constants arranged in another way", doubt) if verdict else None
            )
    curves = _same_curves(nodes, [names[0] for names in constants]) if len(constants[0]) == 1 else None
    return curves and doubted(curves, doubt)


def _is_plainly_arbitrary(name: str, node: Node) -> bool:
    """As against the c of mc², or the k of kq/r."""
    is_like_a_solution = Symbol("e") in walk(node) or holds(node, "exp", "sin", "cos", "sinh", "cosh")
    is_added = Symbol(name) in arguments(stated_values(node)[0], "add") or Symbol(name) in children(node)
    return (
        name == "C" or bool(re.fullmatch(r"[cCkK]_\d", name)) or (name in "ABKc" and (is_like_a_solution or is_added))
    )


def same_particular_solution(reference: Node, answer: Node, context: Context) -> Result | None:
    """One side is a general solution, and the other one of its members."""
    formulas = [stated_values(_without_inputs(node))[0] for node in (reference, answer)]
    if not context.question.wants(Freedom.PARTICULAR_SOLUTION) or any(map(entries_of, formulas)):
        return None
    constants = [arbitrary_constants(formula, context) for formula in formulas]
    if bool(constants[0]) == bool(constants[1]):
        return None
    family, member = formulas if constants[0] else formulas[::-1]
    names = constants[0] or constants[1]
    points = sample_points(variables(family) - set(names))
    flat, values = flat_of([family], names, points), sampled([member], points)
    if not (flat and values and lies_in(values, flat)):
        return None
    return accept("it is one of the solutions", "" if constants[0] else "it gives more than one solution")


def solves_question(reference: Node, answer: Node, context: Context) -> Result | None:
    """Any one solution will do, and both sides satisfy a differential equation of the question."""
    question = context.question
    wanted, given = (stated_values(_without_inputs(node))[0] for node in (reference, answer))
    inputs = variables(wanted) & variables(given) & {"x", "t"}
    if len(inputs) != 1 or not question.wants(Freedom.ANY_ONE, Freedom.PARTICULAR_SOLUTION):
        return None
    if variables(wanted) != inputs or question.words & {"second", "independent", "another"}:
        return None
    for equation in (formula.node for formula in question.formulas if isinstance(formula.node, Relation)):
        unknowns = {name.rstrip("'") for name in variables(equation) if name.endswith("'")}
        checks = (_satisfies(each, equation, min(unknowns), Symbol(min(inputs))) for each in (wanted, given))
        if len(unknowns) == 1 and equation.signs == ("=",) and all(checks):
            return accept("it satisfies the question's equation", "any other condition was not checked")
    return None


def _satisfies(formula: Node, equation: Relation, unknown: str, variable: Symbol) -> bool:
    values: dict[str, Node] = {
        unknown + "'" * order: call("derivative", formula, variable, integer(order)) for order in range(1, 5)
    }
    # A sum that cancels to zero keeps no digits, so 1 is added to both sides.
    left, right = (call("add", substitute(side, values | {unknown: formula}), integer(1)) for side in equation.sides)
    return equal_values(left, right)


def _without_inputs(node: Node) -> Node:
    """y(x) as y, A(x) as a product, ±e^C as e^C, and an antiderivative's own left side left off."""
    match node:
        case Relation((left, *_, right), _) if holds(left, "antiderivative"):
            return _without_inputs(right)
        case Relation((Call("apply", (Symbol() as name, *_)), *rest), signs):
            return Relation((name, *map(_without_inputs, rest)), signs)
        case Call("apply", (Symbol(name) as factor, *inputs)) if _CONSTANT.fullmatch(name):
            return call("mul", factor, inputs[0] if len(inputs) == 1 else Group("()", tuple(inputs)))
        case Call("plus_minus", (inner,)) if not arguments(inner, "root") and any(
            map(_CONSTANT.fullmatch, variables(inner))
        ):
            return _without_inputs(inner)
    return map_children(node, _without_inputs)


def arbitrary_constants(node: Node, context: Context) -> list[str]:
    question = context.question
    names = sorted(filter(_CONSTANT.fullmatch, variables(stated_values(node)[0] if name_of(node) else node)))
    if not names:
        return []
    if not (question.is_known or declares_constants(context)):
        return [name for name in names if _is_plainly_arbitrary(name, node)]
    if not (declares_constants(context) or question.wants(Freedom.ARBITRARY_CONSTANTS)):
        return []
    own = [name for name in names if name.partition("_")[0] not in question.variables or name.endswith("_0")]
    return own or (names if question.wants(Freedom.NAMED_CONSTANTS) else [])


def _same_formulas(formulas: list[Node], constants: list[list[str]]) -> bool | None:
    """None if neither is linear in its constants."""
    inputs = [variables(formula) - set(names) for formula, names in zip(formulas, constants, strict=True)]
    entries = [entries_of(formula) or (formula,) for formula in formulas]
    if inputs[0] != inputs[1] or not inputs[0] or len(entries[0]) != len(entries[1]):
        return False
    points = sample_points(inputs[0])
    first, second = (flat_of(row, names, points) for row, names in zip(entries, constants, strict=True))
    if first and second:
        return same_flat(first, second)
    if flat := first or second:
        other = int(second is None)
        return _fills(entries[other], constants[other], flat, points) or (None if len(constants[0]) == 1 else False)
    return None


def _fills(entries: tuple[Node, ...], constants: list[str], flat: Flat, points: list[Point]) -> bool:
    """Whether a formula such as R cos(x - d) stays in the flat, and moves in all its directions."""
    start = generic(constants)
    draws = [start, *(start | {name: start[name] + Fraction(1, 8)} for name in constants), generic(constants, 1)]
    found = [vector for draw in draws if (vector := sampled(entries, points, draw))]
    if len(found) < len(draws) or not all(lies_in(vector, flat) for vector in found):
        return False
    moves = [minus(vector, found[0]) for vector in found[1:-1]]
    return len(orthonormal(moves, 1e-7)) == len(orthonormal(flat.directions))


def _same_curves(nodes: list[Node], constants: list[str]) -> Result | None:
    """Families with one constant, explicit or not, are the same if their curves have the same slope everywhere."""
    subject = next(filter(None, map(name_of, nodes)), "y")
    sides = [
        (node.sides[0], node.sides[-1]) if isinstance(node, Relation) else (Symbol(subject), node) for node in nodes
    ]
    equations = [call("add", left, call("neg", right)) for left, right in sides]
    names, others = (variables(equation) - {name} for equation, name in zip(equations, constants, strict=True))
    if names != others or len(names) < 2:
        return None
    across, up = sorted(sorted(names, key=lambda name: (name != subject, name not in "xyt", name))[:2])
    agreed = lone = 0
    for x, y in _PLACES:
        point = generic(sorted(names)) | {across: Fraction(x, 10), up: Fraction(y, 10)}
        wanted, given = (_slopes(*pair, point, across, up) for pair in zip(equations, constants, strict=True))
        if wanted and given and not any(abs(a - b) <= 1e-6 * abs(a) for a in wanted for b in given):
            return None
        agreed += bool(wanted and given)
        lone += bool(wanted) != bool(given)
    doubt = "one family may lack some curves of the other" if lone else ""
    return accept("it is the same family of curves", doubt) if agreed >= _ENOUGH_PLACES else None


def _slopes(equation: Node, constant: str, point: Point, across: str, up: str) -> list[float]:
    """Of the family's curves through the point."""
    function = sampler(equation)

    def at(value: float, moved: str = "", step: float = 0) -> float | None:
        shift = {moved: point[moved] + Fraction(step)} if moved else {}
        found = function(point | shift | {constant: Fraction(value)})
        return None if found is None or found.imag else found.real

    slopes = []
    for root in {round(root, 12) for start in _STARTS if (root := _root(at, start)) is not None}:
        values = [at(root, name, step) for name in (across, up) for step in (_STEP, -_STEP)]
        right, left, above, below = (value or 0.0 for value in values)
        if None not in values and above != below:
            slopes.append((left - right) / (above - below))
    return slopes


def _root(function: Callable[[float], float | None], start: float) -> float | None:
    """By secants, halving any step that leaves the domain or makes things worse."""
    here, there = start, start + 0.01
    value, next_value = function(here), function(there)
    for _ in range(25):
        if value is None or next_value is None or value == next_value or abs(there) > 1e6:
            return None
        if abs(next_value) < 1e-12:
            return there
        step = next_value * (there - here) / (value - next_value)
        here, value = there, next_value
        for halvings in range(6):
            there = here + step / 2**halvings
            if (next_value := function(there)) is not None and abs(next_value) < abs(value):
                break
        else:
            return None
    return None
