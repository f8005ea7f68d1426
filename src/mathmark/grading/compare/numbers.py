"""The rules for two plain numbers or formulas: what makes them the same, and then what makes a refusal unsure."""

import math
import re
from fractions import Fraction
from itertools import permutations

from mathmark.grading.compare import rounding
from mathmark.grading.compare.context import DIFFERENT, SAME, Context, Result, Rule, accept, decide, refuse
from mathmark.grading.compare.probes import equal_values, identical, points, real_value, sampler
from mathmark.grading.wanted import Freedom, Kind
from mathmark.maths.spellings import words
from mathmark.maths.tree import (
    Call,
    Node,
    NoValueError,
    Symbol,
    arguments,
    call,
    holds,
    integer,
    map_children,
    substitute,
    variables,
    walk,
)

_MAX_RENAMED = 3
_MAX_SCALE = 12
_ARBITRARY_CONSTANT = re.compile(r"[cCkK](?:_\d)?")
_USUAL_SPELLINGS = ({"k", "k_B"}, {"l", "ell"})
_UNIT_VECTORS = words("r_hat x_hat y_hat z_hat n_hat")
_GAUSSIAN: dict[str, Node] = {"epsilon_0": call("div", integer(1), call("mul", integer(4), Symbol("pi")))}
_USUAL_VARIABLES = words("x y z t theta")
# A question need not define these, so they are not the solver's to choose.
_CONSTANTS_OF_NATURE = words("h hbar g G c epsilon_0 mu_0 ... nabla Delta d")


def same_number(reference: Node, answer: Node, context: Context) -> Result:
    result = decide(NUMBER_RULES, reference, answer, context)
    if result is None and (variables(reference) or variables(answer)):
        result = decide(FORMULA_RULES, reference, answer, context)
    if result is None and context.rounding:
        result = decide(NEAR_MISSES, reference, answer, context)
    return DIFFERENT._replace(rule="value") if result is None else result


def _equal(reference: Node, answer: Node, context: Context) -> Result | None:
    try:
        # Lists and their parts, and other readings, bring the same pair here again.
        if (is_same := context.identities.get((reference, answer))) is None:
            is_same = context.identities[reference, answer] = identical(reference, answer)
        return SAME if is_same else None
    except NoValueError:
        # Where no point gives them a value, they are compared piece by piece.
        if isinstance(reference, Call) and isinstance(answer, Call) and reference.name == answer.name != "text":
            return context.in_order(reference.args, answer.args) or DIFFERENT
        return DIFFERENT


def _engineers_j(reference: Node, answer: Node, context: Context) -> Result | None:
    if {variables(reference), variables(answer)} != {frozenset(), frozenset("j")}:
        return None
    wanted, given = (substitute(node, {"j": Symbol("i")}) for node in (reference, answer))
    return same_number(wanted, given, context) or None


def _added_constant(reference: Node, answer: Node, context: Context) -> Result | None:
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


def stem_of(name: str) -> str:
    return name.partition("_")[0].rstrip("'")


def _renamed_letter(reference: Node, answer: Node, context: Context) -> Result | None:
    """Letters that the question never mentions are the solver's own choice."""
    if isinstance(reference, Symbol) or not (pairs := _renaming(reference, answer)):
        return None
    question, names = context.question, [name for pair in pairs for name in pair]
    is_own = not any(stem_of(name) in question.variables for name in names)
    is_periodic = Symbol("pi") in walk(reference) and set(names) <= set("kmn")
    are_constants = all(map(_ARBITRARY_CONSTANT.fullmatch, names)) and all(
        name[0].lower() == other[0].lower() or is_own for name, other in pairs
    )
    is_asked = not question.is_known or question.wants(Freedom.ARBITRARY_CONSTANTS) or context.declares_constants
    if (is_periodic and is_own) or (are_constants and is_asked and not question.subscripted.intersection(names)):
        return accept("only an arbitrary constant has another name")
    doubt = f"{pairs[0][0]} may or may not stand for {pairs[0][1]}"
    are_given = [name in question.subscripted or name in question.variables for name in names]
    if all(are_given):
        return refuse("it has another of the question's letters")
    if all({name, other} in _USUAL_SPELLINGS for name, other in pairs):
        return accept("a letter is written in its other usual way")
    is_respelled = all(stem_of(name) == stem_of(other) and _may_be_one(name, other) for name, other in pairs)
    is_chosen = question.is_known and is_own and (_USUAL_VARIABLES | _CONSTANTS_OF_NATURE).isdisjoint(names)
    is_chosen = is_chosen and all(stem_of(name) != stem_of(other) for name, other in pairs)
    return Result(is_respelled or is_chosen, "a letter is written differently", doubt)


def _may_be_one(name: str, other: str) -> bool:
    """As k and k_B may, but not v_0 and v_1, or y and y'."""
    return name.count("'") == other.count("'") and not (name[-1].isdigit() and other[-1].isdigit())


def _other_scale(reference: Node, answer: Node, context: Context) -> Result | None:
    if not (rounding.as_written(reference) or rounding.as_written(answer)):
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


def _constant_apart(reference: Node, answer: Node, context: Context) -> Result | None:
    if not (
        context.rounding
        and any(arguments(node, "add") or holds(node, "ln", "log", "sin", "cos") for node in (reference, answer))
    ):
        return None
    if (
        not variables(reference)
        or not variables(answer)
        or context.question.wants(Kind.COUNT, Kind.EXTREME, Kind.EQUATION)
    ):
        return None
    gap = call("add", reference, call("neg", answer))
    if len(variables(gap)) == 1 or variables(gap) <= _USUAL_VARIABLES:
        first, second = map(sampler(gap), points(gap)[0][:2])
        if first is not None and second is not None and abs(first - second) > 1e-3 * (1 + abs(first)):
            return None
    return refuse("", "the two differ only by a constant") if _differ_by_a_constant(reference, answer) else None


def _other_spelling(reference: Node, answer: Node, context: Context) -> Result | None:
    """As f(a) and f_a are, I(0) and I_0, or a field with its unit vector and without."""
    if not variables(reference) or not variables(answer):
        return None
    wanted, given = _by_stems(reference), _by_stems(answer)
    question = context.question
    odd = variables(reference) ^ variables(answer)
    if odd & question.functions and equal_values(*(_without_inputs(node, odd) for node in (reference, answer))):
        return accept("a function of the question may be written without its variable")
    adds_direction = len(odd) == 1 and odd <= _UNIT_VECTORS - variables(reference)
    if adds_direction and equal_values(reference, substitute(answer, {min(odd): integer(1)})):
        return accept("it also gives a direction", "the direction could not be checked")
    if "epsilon_0" in odd and equal_values(*(substitute(node, _GAUSSIAN) for node in (reference, answer))):
        return refuse("", "one may be in Gaussian units")
    is_own = not odd <= question.subscripted | question.variables
    is_alike = is_own and (wanted, given) != (reference, answer) and equal_values(wanted, given)
    return refuse("", "the two differ only in how their symbols are written") if is_alike else None


def _without_inputs(node: Node, names: frozenset[str]) -> Node:
    match node:
        case Call("apply", (Symbol(name) as function, Symbol())) if name in names:
            return function
    return map_children(node, lambda child: _without_inputs(child, names))


def _by_stems(node: Node) -> Node:
    match node:
        case Symbol(name) if name in _UNIT_VECTORS:
            return integer(1)
        case Symbol(name) | Call("apply", (Symbol(name), _)):
            return Symbol(stem_of(name).replace("X", "x"))
    return map_children(node, _by_stems)


NUMBER_RULES: dict[str, Rule] = {
    "value": _equal,
    "tolerance": rounding.within_tolerance,
    "float-noise": rounding.same_but_for_noise,
    "rounded-reference": rounding.rounds_to_reference,
    "rounded-answer": rounding.is_rounded_reference,
    "rounded-formula": rounding.same_with_rounded_numbers,
}
FORMULA_RULES: dict[str, Rule] = {
    "engineers-j": _engineers_j,
    "added-constant": _added_constant,
    "renamed-letter": _renamed_letter,
    "near-constant": _constant_apart,
    "near-spelling": _other_spelling,
}
NEAR_MISSES: dict[str, Rule] = {
    "near-rounding": rounding.nearly_rounds,
    "near-scale": _other_scale,
}
