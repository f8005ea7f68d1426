"""Stated derivatives, integrals, limits and sums, and the values of a function that the text defines."""

import re

from mathmark.maths.tree import Call, Node, Number, Symbol, call, integer, substitute, variables, walk
from mathmark.maths.work import spend
from mathmark.reasoning.steps import words
from mathmark.reasoning.steps.read.claims import Claim
from mathmark.reasoning.steps.read.formulas import Formula
from mathmark.reasoning.steps.read.sides import Side, tree_of
from mathmark.reasoning.steps.read.stance import Stance
from mathmark.reasoning.steps.rules.arithmetic import SLIGHT
from mathmark.reasoning.steps.rules.follows import CALCULUS, Counterexample, Equation, follows
from mathmark.reasoning.steps.rules.readings import meanings
from mathmark.reasoning.steps.rules.rounding import is_rounding
from mathmark.reasoning.steps.rules.ruling import Refutation, Ruling
from mathmark.reasoning.steps.rules.values import magnitude, operations, shown, value_of

_OPERATOR = re.compile(r"\\(?:int|lim|sum|prod)|[∫∑]|\{d\}|d/d|\\right\||\]_")
_BRACKET = re.compile(r"(?:(?:\\left)?\[|\\left\.)(.*?)(?:(?:\\right)?\]|\\right\|)_(\{[^{}]*\}|\w)\^(\{[^{}]*\}|\w)")
_APPLIED = re.compile(r"([A-Za-z](?:_\w)?)('{0,3})\((.+)\)")
_SLOPE = re.compile(r"\\d?frac\{d([a-z])\}\{d([a-z])\}|d([a-z])/d([a-z])")
_CONSTANTS = ("C", "c", "K", "C_1", "C_2", "c_1")
_RULES = {"antiderivative": "integral", "prod": "sum"}


def check_operator(claim: Claim) -> Ruling:
    if not _OPERATOR.search(claim.left.source):
        return None
    if "infty" in claim.right.source:
        return None  # It is not a value yet, and a series is slow to work out.
    if not (claim.right.is_numeric or claim.right.is_algebra) or claim.right.tree is None:
        return None
    left, right = _between_limits(claim.left) or claim.left.tree, claim.right.tree
    if left is None or "log" in operations(left) | operations(right):
        return None
    if sum(isinstance(part, Call) and part.name in CALCULUS for part in walk(left)) > 1 and not variables(left):
        return None
    match left:
        case Call("antiderivative", (term, Symbol(name) as variable)):
            right = substitute(right, {constant: integer(0) for constant in _CONSTANTS if constant != name})
            if variables(term) <= {name} == variables(right):
                return _ruling(claim, "integral", term, call("derivative", right, variable, integer(1)))
        case Call("derivative", (term, Symbol(name), _)):
            # Another letter may depend on this one, and a constant on the right makes an equation of it.
            if variables(term) == {name} == variables(right) and not _has_unclear_reach(claim.left):
                return _ruling(claim, "derivative", left, right)
        case Call("add", (Call("sum"), *_, Number())):
            return None  # The last term may be meant to be inside the sum.
        case _ if not variables(left) | variables(right):
            used = sorted(operations(left) & CALCULUS - {"derivative"}) or ["integral"]
            return _ruling(claim, _RULES.get(used[0], used[0]), left, right)
    return None


def _has_unclear_reach(side: Side) -> bool:
    """In d/dx (x^2) sin x, the derivative may be of the bracket alone."""
    operand = re.sub(r"^.*?d ?[a-z](?:\^\{?\d\}?)?\}? *|\\left|\\right", "", side.source)
    return operand.startswith(("(", "[")) and tree_of(operand[1:-1]) is None


def _between_limits(side: Side) -> Node | None:
    """[F] from a to b, as F(b) - F(a)."""
    match = _BRACKET.fullmatch(side.source)
    term, low, high = map(tree_of, match.groups()) if match else (None, None, None)
    if not (term and low and high) or len(variables(term)) != 1:
        return None
    (name,) = variables(term)
    return call("add", substitute(term, {name: high}), call("neg", substitute(term, {name: low})))


def check_function(claim: Claim) -> Ruling:
    if claim.place is None or claim.index:
        return None
    if applied := _APPLIED.fullmatch(claim.left.source):
        name, primes, inside = applied.groups()
        head = re.compile(rf"{re.escape(name)}\(([a-z])\)")
    elif slope := _SLOPE.fullmatch(claim.left.source):
        name, primes, inside = slope[1] or slope[3], "'", slope[2] or slope[4]
        head = re.compile(f"{name}()")
    else:
        return None
    definition = _definition(claim, name, head) if primes or not claim.left.glyphs - {name} else None
    if definition is None or claim.right.tree is None:
        return None
    argument = tree_of(inside)
    if argument is None or (variables(argument) and not (primes and isinstance(argument, Symbol))):
        return None
    if not (claim.right.is_numeric or claim.right.is_algebra) or variables(claim.right.tree) != variables(argument):
        return None
    if words.QUALIFIES.search(claim.around.lead) or claim.around.last_words[1] in words.INTRODUCES:
        return None
    variable, body = definition
    if not primes:
        return _ruling(claim, "function_value", substitute(body, {variable: argument}), claim.right.tree)
    derivative = call("derivative", body, Symbol(variable), integer(len(primes)))
    return _ruling(claim, "derivative", derivative, claim.right.tree) if argument == Symbol(variable) else None


def _definition(claim: Claim, name: str, head: re.Pattern[str]) -> tuple[str, Node] | None:
    """The function's variable and body, if it is defined just once, for every value, in the question or just before."""
    solution = claim.solution
    earlier = [*solution.given, *solution.formulas[max(0, (claim.place or 0) - 50) : claim.place]]
    spend(len(earlier))
    found = [(match[1], each) for each in earlier if (match := head.fullmatch(each.sides[0].source))]
    if len({formula.sides[1].source.replace(" ", "") for _, formula in found}) != 1:
        return None
    variable, formula = found[-1]
    is_given = found[0][1].start < solution.start
    is_asked_about = f"{name}(" in solution.text[: solution.start]
    if not is_given and (is_asked_about or solution.step_at(claim.start) - solution.step_at(formula.start) > 1):
        return None
    body = formula.sides[1]
    if not variable:
        # A bare y is used for many things, so it counts only in the line before.
        if not (claim.place and formula is solution.formulas[claim.place - 1] and len(body.letters) == 1):
            return None
        said = solution.words_between(formula, claim.formula)
        if said is None or not said <= words.NEUTRAL | words.CONCLUDES | words.DIFFERENTIATES:
            return None
        (variable,) = body.letters
    if not (formula.signs[0] == "=" and body.is_algebra and body.tree and body.letters == {variable}):
        return None
    return (variable, body.tree) if all(_holds_everywhere(claim, each) for _, each in found) else None


def _holds_everywhere(claim: Claim, formula: Formula) -> bool:
    said = claim.solution.around(formula.start, formula.end)
    if words.LIMITS.match(said.after.lstrip(" ,(")) or re.search(r"[<>≤≥]|\\[lg]e", said.lead + said.rest):
        return False
    if claim.solution.setting.mentions(words.PIECEWISE) or said.ends_later():
        return False
    if said.starts_earlier(formula.sides[0].is_delimited) and said.last_words[1] != "of":
        return False
    if formula.start < claim.solution.start:
        return not words.POSES.search(said.lead)
    return said.stance() is Stance.ASSERTED


def _ruling(claim: Claim, rule: str, left: Node, right: Node) -> Ruling:
    if variables(left) | variables(right):
        found = follows(Equation(left, right))
        if not isinstance(found, Counterexample):
            return found or None
        if words.LIMITS.match(claim.around.after.lstrip(" ,(")) or "equation" in claim.around.rest:
            return None
        true, stated = shown(found.line.left(found.point)), shown(found.line.right(found.point))
        if rule == "integral":
            witness = f"At {found.values} the integrand is {true}, and the derivative of the right side is {stated}."
            return Refutation(rule, f"a function whose slope is {true} at {found.values}", witness)
        return Refutation(rule, f"{true} at {found.values}", found.witness)
    if Symbol("i") in walk(right) or claim.result_units:
        return None
    value, result = value_of(left), value_of(right)
    is_close = magnitude(value - result) < 1e-8 * max(magnitude(value), 1)
    if is_close or is_rounding(left, value, right, result, approximate=claim.sign == "~", whole=False):
        return True
    has_unit = Symbol("pi") in walk(left) or "degrees" in operations(left)
    if rule in ("function_value", "sum") and len(meanings(left)) > 1 and not has_unit:
        return None  # Its angles may be in degrees.
    if "." in claim.right.source and magnitude(value - result) <= SLIGHT * magnitude(value):
        rule = "last_digits"
    return Refutation(rule, shown(complex(value)), f"Worked out, the left side is {shown(complex(value))}.")
