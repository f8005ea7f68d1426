"""Where reaching a form is the whole task, an equal value in another form is no answer."""

import math
import re
from collections.abc import Callable
from fractions import Fraction

from mathmark.grading.compare.collections import members
from mathmark.grading.compare.context import Context
from mathmark.grading.compare.echoes import asks_for_value_of, repeats_question, size
from mathmark.grading.compare.evaluated import OPERATORS, work_left
from mathmark.grading.compare.probes import equal_values
from mathmark.grading.compare.relations import equates_different_numbers, is_equality, stated_values
from mathmark.grading.compare.rounding import written_decimal
from mathmark.grading.question import Question
from mathmark.maths.tree import (
    Call,
    Group,
    Node,
    Number,
    Relation,
    Symbol,
    arguments,
    call,
    holds,
    integer,
    variables,
    walk,
)
from mathmark.maths.units import read_unit

_TASK = re.compile(
    r"(?:^|[.:;,!?)\]$\n]|\b(?:and|then|hence|now|please|fully|completely|to|you)\b)[\s*]*"
    r"(simplify|factor(?=i[sz]e|\b)|expand|multiply out|rationali[sz]e|reduce|convert|(?:re)?write|express|evaluate"
    r"|compute|calculate|find|determine|what|how|solve(?! the following (?:\w+ )?(?:problem|question)))"
    r"(?!\w* (?:your|the|only the) (?:final )?(?:answer|result|response|solution|steps))"
    r"|\b(simplify|factor|expand|calculate) this"
)
_FORM_VERBS = ("simplify", "factor", "expand", "multiply out", "rationalise", "rationalize", "reduce")
_CONVERTING = ("convert", "write", "rewrite", "express")
_NOTATION_ASKED = re.compile(
    r"\b(?:as|in|to|into) (?:an? )?(?:\w+ )??(decimal|fraction|mixed|scientific|percent|degrees|radians)"
)
_POLAR = (
    r"\b(?:in|to|into|the|its) (?:the )?(?:polar|exponential|trigonometric|modulus.argument"
    r"|euler'?s?)(?: \S+)? form|form \W*r ?(?:e\^|\W*cos)"
)
_CARTESIAN = (
    r"\b(?:in|to|into) (?:the )?(?:cartesian|rectangular|standard|algebraic) form"
    r"|form \W*[ax] ?\+ ?(?:[by] ?i|i ?[by])\b"
)
_MAY_STAND = (
    r"\b(?:as|in terms of|using|set up|write down|leave) (?:\w+ ){0,4}(?:integral|sum|summation|series|limit"
    r"|product)|(?:not|n't) evaluate"
)
# Then one integral or sum in place of another is no answer.
_SETS_AN_OPERATOR = (
    r"\\(?:int|sum|prod|lim|det)|[∫∑∏]|vmatrix|frac\{d|d/d|integra|derivative|differentiate|\blimit|determinant|series"
    r"|closed.form|\b(?:sum|product|area|volume|length|evaluate|compute|calculate|simplify|exact|value)\b"
)
NOT_WORKED_OUT = "it is not worked out"
_I = Symbol("i")


def leaves_an_operator(reference: Node, answer: Node, context: Context) -> bool:
    """Whether an integral, sum or limit is left standing where the question wants its value."""
    if not holds(answer, *OPERATORS):
        return False
    given, question = _stated(answer, context), context.question
    is_left = any(holds(given, name) and not holds(_stated(reference, context), name) for name in OPERATORS)
    is_expansion = holds(reference, "big_o", "little_o") or Symbol("...") in walk(reference)
    is_asked = question.mentions(_SETS_AN_OPERATOR)
    return is_left and is_asked and not is_expansion and not question.mentions(_MAY_STAND)


def form_fault(reference: Node, answer: Node, context: Context) -> str | None:
    """Why an answer of the right value still does not do what was asked, if it doesn't."""
    if reference == answer:
        return None
    if equates_different_numbers(answer):
        return "it sets two different numbers equal"
    question = context.question
    if repeats_question(reference, answer, context) or _repeats_quantity(reference, answer, question):
        return "it only repeats the question"
    wanted, given = _stated(reference, context), _stated(answer, context)
    if left := work_left(given) - work_left(wanted) - OPERATORS:
        is_asked = left != {"power"} and asks_for_value_of(wanted, context)
        if is_asked and not question.mentions(_MAY_STAND):
            return NOT_WORKED_OUT
    if not question.is_known:
        return None
    verbs = [found[1] or found[2] for found in _TASK.finditer(question.lower)]
    if verbs[-1:] == ["solve"] and _is_unsolved(answer) and not _is_unsolved(reference):
        return "it is not solved"
    # "Expand and simplify" is two tasks, but "Factor it. What is the sum of the factors?" is only the second.
    tasks = set(verbs if verbs and verbs[-1] in _FORM_VERBS else verbs[-1:])
    return _notation_fault(wanted, given, tasks, question) or _algebra_fault(wanted, given, tasks, question)


def _stated(node: Node, context: Context) -> Node:
    """Its values without their names and working."""
    if isinstance(node, Relation) and is_equality(node):
        value, first = stated_values(node)[0], node.sides[0]
        return first if isinstance(first, Number) and equal_values(first, value, context) else value
    items = node.items if isinstance(node, Group) and not node.brackets else arguments(node, "or")
    return Group("", tuple(_stated(item, context) for item in items)) if items else node


def _repeats_quantity(reference: Node, answer: Node, question: Question) -> bool:
    """As "3 hours" does for "How many minutes are there in 3 hours?"."""
    match answer:
        case Call("quantity", (Number(value) as number, Symbol(unit))) if number not in walk(reference):
            given = re.findall(r"(\d{1,9}(?:\.\d{1,9})?)\W{0,3}(?:text\W+)?([a-z]+)", question.lower)
            return any(
                Fraction(amount) == value and read_unit(name) == read_unit(unit) is not None for amount, name in given
            )
    return False


def _is_unsolved(node: Node) -> bool:
    relations = [part for part in walk(node) if isinstance(part, Relation) and len(variables(part)) == 1]
    return any(
        not any(isinstance(side, Symbol) or holds(side, "apply", "abs") for side in each.sides) for each in relations
    )


def _notation_fault(reference: Node, answer: Node, tasks: set[str], question: Question) -> str | None:
    if _I in walk(reference) or _I in walk(answer):
        if _is_polar(reference) and not _is_polar(answer) and _I in walk(answer) and question.mentions(_POLAR):
            return "it is not in polar form"
        if _is_polar(answer) and not _is_polar(reference) and question.mentions(_CARTESIAN):
            return "it is not in the form a + bi"
    is_open = holds(answer, *OPERATORS, "big_o", "little_o") or Symbol("...") in walk(answer)
    if (
        holds(reference, "sum")
        and not is_open
        and question.mentions(r"(?:maclaurin|taylor|power|fourier|laurent) series")
    ):
        return "it is not written as a series"
    asked = _NOTATION_ASKED.search(question.lower) if tasks.intersection(_CONVERTING) else None
    may_omit_sign = _notation(reference) in ("percent", "degrees") and reference == call(_notation(reference), answer)
    given = {_notation(item) for item in members(answer)} if asked else set()
    if asked and asked[1] == _notation(reference) and asked[1] not in given and not may_omit_sign:
        return "it is not in the notation asked for"
    return None


def _algebra_fault(reference: Node, answer: Node, tasks: set[str], question: Question) -> str | None:
    if "factor" in tasks or question.mentions(r"prime factori|factored form|as a product of"):
        counts = [(_factor_count(node, False), _factor_count(node, True)) for node in (reference, answer)]
        is_padded = holds(answer, "div") and not holds(reference, "div")
        if is_padded or any(given < wanted for wanted, given in zip(*counts, strict=True)):
            return "it is not fully factorised"
    if "simplify" in tasks and variables(reference) and size(answer) > 2 * size(reference) + 2:
        return "it is not simplified"
    if question.mentions("partial fraction") and len(arguments(answer, "add")) < 2 <= len(arguments(reference, "add")):
        return "it is not in partial fractions"
    is_converted = not tasks.isdisjoint(_CONVERTING) and question.mentions("lowest terms|simplest (?:radical )?form")
    reduces = bool(tasks & {"reduce", "simplify"}) or is_converted
    checks: tuple[tuple[bool, Callable[[Node], bool], str], ...] = (
        (bool(tasks & {"expand", "multiply out"}), _has_bracketed_sum, "it is not expanded"),
        (bool(tasks & {"rationalise", "rationalize"}), _has_root_below, "its denominator is not rational"),
        (reduces, _is_unreduced, "it is not in lowest terms"),
        (reduces, _has_square_under_root, "its root is not simplified"),
    )
    return next(
        (fault for applies, flawed, fault in checks if applies and flawed(answer) and not flawed(reference)), None
    )


def _is_polar(node: Node) -> bool:
    return holds(node, "exp", "cos") or any(arguments(part, "pow")[:1] == (Symbol("e"),) for part in walk(node))


def _has_square_under_root(node: Node) -> bool:
    radicands = (root[0] for part in walk(node) if (root := arguments(part, "root"))[1:] == (integer(2),))
    numbers = [inner.value for inner in radicands if isinstance(inner, Number)]
    return any(number % factor**2 == 0 for number in numbers for factor in range(2, 100))


def _factor_count(node: Node, only_variable: bool) -> int:
    match node:
        case Call("mul" | "neg", factors):
            return sum(_factor_count(factor, only_variable) for factor in factors)
        case Call("pow", (base, Number(power))):
            return _factor_count(base, only_variable) * int(power)
    return int(bool(variables(node)) if only_variable else node != integer(1))


def _has_bracketed_sum(node: Node) -> bool:
    factors = (factor for part in walk(node) for factor in arguments(part, "mul") + arguments(part, "pow")[:1])
    return any(arguments(factor, "add") for factor in factors)


def _has_root_below(node: Node) -> bool:
    denominators = (below for part in walk(node) for below in arguments(part, "div")[1:])
    return any(arguments(part, "root") for below in denominators for part in walk(below))


def _is_unreduced(node: Node) -> bool:
    match node:
        case Call("neg", (inner,)):
            return _is_unreduced(inner)
        case Call("div", (Call("neg", (top,)), bottom)):
            return _is_unreduced(Call("div", (top, bottom)))
        case Call("div" | "ratio", (Number(above), Number(below))):
            return math.gcd(above.numerator, below.numerator) > 1
    return False


def _notation(node: Node) -> str:
    match node:
        case Call("neg", (inner,)):
            return _notation(inner)
        case Call("percent" | "degrees" as name, _):
            return name
        case _ if Symbol("pi") in walk(node):
            return "radians"
        case Number():
            return "decimal"
        case Call("div", _):
            return "fraction"
        case Call("add", (Number(), Call("div", _))):
            return "mixed"
    written = written_decimal(node)
    return "scientific" if written and written.figures == written.places + 1 else "other"
