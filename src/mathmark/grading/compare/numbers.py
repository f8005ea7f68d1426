"""The rules for two plain numbers or formulas: what makes them the same, and then what makes a refusal unsure."""

import math
from fractions import Fraction
from itertools import permutations

from mathmark.grading.compare import rounding
from mathmark.grading.compare.context import SAME, Context, Result, accept, refuse
from mathmark.grading.compare.probes import equal_values, identical, points, real_value, sampler
from mathmark.grading.patterns import lazy
from mathmark.grading.wanted import Freedom, Kind
from mathmark.maths.spellings import words
from mathmark.maths.tree import (
    ORDERS,
    Call,
    Node,
    NoValueError,
    Symbol,
    arguments,
    call,
    children,
    holds,
    map_children,
    substitute,
    variables,
    walk,
)

_DECLARES_CONSTANTS = lazy(r"\b(?:is an?|are) (?:arbitrary )?(?:real )?constants?\b|\barbitrary constant")
_MAX_RENAMED = 3
_MAX_SCALE = 12
_ARBITRARY_CONSTANT = lazy(r"[cCkK](?:_\d)?")
_USUAL_SPELLINGS = ({"k", "k_B"}, {"l", "ell"})
_USUAL_VARIABLES = words("x y z t theta")
# A question need not define these, so they are not the solver's to choose.
_CONSTANTS_OF_NATURE = words("h hbar g G c epsilon_0 mu_0 ... nabla Delta d")


def equal(reference: Node, answer: Node, context: Context) -> Result | None:
    try:
        # Lists and their parts, and other readings, bring the same pair here again.
        if (is_same := context.identities.get((reference, answer))) is None:
            is_same = context.identities[reference, answer] = identical(reference, answer)
        return SAME if is_same else None
    except NoValueError:
        # Where no point gives them a value, they are compared piece by piece.
        is_alike = isinstance(reference, Call) and isinstance(answer, Call) and reference.name == answer.name != "text"
        if is_alike and (result := context.in_order(children(reference), children(answer))):
            return result
        has_own_rule = holds(call("add", reference, answer), "text", "span", *ORDERS.values())
        return refuse("", "" if has_own_rule else "the two could not be worked out")


def added_constant(reference: Node, answer: Node, context: Context) -> Result | None:
    if not variables(reference) or not variables(answer):
        return None
    question = context.question
    wanted, given = _without_added_constant(reference), _without_added_constant(answer)
    is_free = given != answer and question.wants(Freedom.CONSTANT_OF_INTEGRATION)
    is_free = is_free or (wanted == reference and question.wants(Freedom.ADDED_CONSTANT))
    if is_free and _differ_by_a_constant(wanted, given):
        return accept("it differs only by a constant, which the question leaves free")
    return None


def _without_added_constant(node: Node) -> Node:
    terms = arguments(node, "add")
    kept = [term for term in terms if not (isinstance(term, Symbol) and _ARBITRARY_CONSTANT.fullmatch(term.name))]
    return call("add", *kept) if len(kept) < len(terms) else node


def _differ_by_a_constant(first: Node, second: Node) -> bool:
    """The constant may hold parameters. No values are subtracted, so a huge constant hides nothing."""
    names = variables(first) | variables(second)
    elsewhere: dict[str, Node] = {name: Symbol(f"other {name}") for name in names & _USUAL_VARIABLES or names}
    moved = [substitute(node, elsewhere) for node in (first, second)]
    return bool(variables(first)) and equal_values(call("add", first, moved[1]), call("add", second, moved[0]))


def _renaming(reference: Node, answer: Node) -> list[tuple[str, str]]:
    """The answer's own letters, each with the reference's, if exchanging them makes the two equal."""
    wanted, given = _names(reference), _names(answer)
    own, others = sorted(given - wanted), sorted(wanted - given)
    for order in permutations(others) if 0 < len(own) == len(others) <= _MAX_RENAMED else ():
        pairs = list(zip(own, order, strict=True))
        if equal_values(reference, substitute(answer, {name: Symbol(other) for name, other in pairs})):
            return pairs
    return []


def _names(node: Node) -> frozenset[str]:
    return variables(node) | {
        name.name for part in walk(node) for name in arguments(part, "apply")[:1] if isinstance(name, Symbol)
    }


def declares_constants(context: Context) -> bool:
    return _DECLARES_CONSTANTS.search(context.texts[0]) is not None


def stem_of(name: str) -> str:
    return name.partition("_")[0].rstrip("'")


def renamed_letter(reference: Node, answer: Node, context: Context) -> Result | None:
    """Letters that the question never mentions are the solver's own choice."""
    odd = variables(reference) ^ variables(answer)
    if not odd and not holds(reference, "apply"):
        return None
    if odd & context.question.functions and equal_values(*(_without_inputs(node, odd) for node in (reference, answer))):
        return accept("a function of the question may be written without its variable")
    if isinstance(reference, Symbol) or not (pairs := _renaming(reference, answer)):
        return None
    question, names = context.question, [name for pair in pairs for name in pair]
    is_own = not any(stem_of(name) in question.variables for name in names)
    is_periodic = Symbol("pi") in walk(reference) and set(names) <= set("kmn")
    are_constants = all(map(_ARBITRARY_CONSTANT.fullmatch, names)) and all(
        name[0].lower() == other[0].lower() or is_own for name, other in pairs
    )
    is_asked = not question.is_known or question.wants(Freedom.ARBITRARY_CONSTANTS) or declares_constants(context)
    if (is_periodic and is_own) or (are_constants and is_asked and not question.subscripted.intersection(names)):
        return accept("only an arbitrary constant has another name")
    doubt = f"{pairs[0][0]} may or may not stand for {pairs[0][1]}"
    if set(names) <= question.subscripted | question.variables:
        return None
    if all({name, other} in _USUAL_SPELLINGS for name, other in pairs):
        return accept("a letter is written in its other usual way")
    is_respelled = all(stem_of(name) == stem_of(other) and _may_be_one(name, other) for name, other in pairs)
    is_chosen = question.is_known and is_own and (_USUAL_VARIABLES | _CONSTANTS_OF_NATURE).isdisjoint(names)
    is_chosen = is_chosen and all(stem_of(name) != stem_of(other) for name, other in pairs)
    is_chosen = is_chosen and not any(name.isupper() and name in context.texts[0] for name, _ in pairs)
    return Result(is_respelled or is_chosen, "a letter is written differently", doubt)


def _may_be_one(name: str, other: str) -> bool:
    """As k and k_B may, but not v_0 and v_1, or y and y'."""
    return name.count("'") == other.count("'") and not (name[-1].isdigit() and other[-1].isdigit())


def other_scale(reference: Node, answer: Node, context: Context) -> Result | None:
    if not context.rounding or not (rounding.as_written(reference) or rounding.as_written(answer)):
        return None
    wanted, given = real_value(reference), real_value(answer)
    if not wanted or not given or not Fraction(1, 10**_MAX_SCALE * 2) < given / wanted < 2 * 10**_MAX_SCALE:
        return None
    power = round(math.log10(given / wanted))
    are_counts = wanted.denominator == given.denominator == 1 and abs(power) == 1
    scale = Fraction(10) ** power
    is_alike = given == wanted * scale or (
        wanted.denominator * given.denominator > 1
        and rounding.are_close(reference, given / scale, answer, wanted * scale, rounding.MIN_FIGURES)
    )
    return refuse("", "it has the same digits at another scale") if power and is_alike and not are_counts else None


def constant_apart(reference: Node, answer: Node, context: Context) -> Result | None:
    if not (context.rounding and variables(reference) and variables(answer)):
        return None
    gap = call("add", reference, call("neg", answer))
    has_terms = arguments(reference, "add") or arguments(answer, "add") or holds(gap, "ln", "log", "sin", "cos")
    if not has_terms or context.question.wants(Kind.COUNT, Kind.EXTREME, Kind.EQUATION):
        return None
    # Floats rule out nearly all pairs.
    here, there = points(gap)[0][:2]
    first, second = map(
        sampler(gap), (here, here | {name: there[name] for name in here.keys() & _USUAL_VARIABLES or here})
    )
    if first is not None and second is not None and abs(first - second) > 1e-3 * (1 + abs(first)):
        return None
    return refuse("", "the two differ only by a constant") if _differ_by_a_constant(reference, answer) else None


def _without_inputs(node: Node, names: frozenset[str]) -> Node:
    match node:
        case Call("apply", (Symbol(name) as function, Symbol())) if name in names:
            return function
    return map_children(node, lambda child: _without_inputs(child, names))
