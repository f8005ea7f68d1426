"""Where reaching a form is the whole task, an equal value in another form is no answer."""

import math
from collections.abc import Callable
from fractions import Fraction

from mathmark.grading.compare.collections import members
from mathmark.grading.compare.context import Context, Result, refuse
from mathmark.grading.compare.echoes import asks_for_value_of, repeats_question, size
from mathmark.grading.compare.evaluated import OPERATORS, work_left
from mathmark.grading.compare.probes import equal_values
from mathmark.grading.compare.relations import equates_different_numbers, is_equality, stated, stated_values
from mathmark.grading.compare.rounding import as_written, written_decimal
from mathmark.grading.question import Question
from mathmark.grading.read.asides import ParsedAnswer
from mathmark.grading.wanted import Form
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

_I = Symbol("i")


def leaves_an_operator(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """An integral, sum or limit is left standing where the question wants its value."""
    if not holds(given.node, *OPERATORS):
        return None
    reference, answer, question = results(wanted.node), results(given.node), context.question
    is_left = any(holds(answer, name) and not holds(reference, name) for name in OPERATORS)
    is_expansion = holds(wanted.node, "big_o", "little_o") or Symbol("...") in walk(wanted.node)
    is_asked = is_left and question.wants(Form.EVALUATED) and not is_expansion and not question.wants(Form.UNEVALUATED)
    return refuse("it is not worked out") if is_asked else None


def false_equation(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    is_false = wanted.node != given.node and equates_different_numbers(given.node)
    return refuse("it sets two different numbers equal") if is_false else None


def echo(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    reference, answer = wanted.node, given.node
    if reference == (stated(answer) if arguments(reference, "apply") else answer):
        return None
    repeats = repeats_question(reference, answer, context) or _repeats_quantity(reference, answer, context.question)
    return refuse("it only repeats the question") if repeats else None


def wrong_form(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    if wanted.node == given.node:
        return None
    question = context.question
    factorises = "factor" in question.tasks or question.wants(Form.PRODUCT)
    reference, answer = results(wanted.node, factorises), results(given.node, factorises)
    left = set() if variables(reference) else work_left(answer) - work_left(reference) - OPERATORS
    if left and left != {"power"} and asks_for_value_of(reference, context) and not question.wants(Form.UNEVALUATED):
        return refuse("it is not worked out")
    if _is_unsolved(given.node) and not _is_unsolved(wanted.node) and question.tasks == {"solve"}:
        return refuse("it is not solved")
    fault = _notation_fault(reference, answer, question) or _algebra_fault(reference, answer, question, factorises)
    return refuse(fault) if fault else None


def results(node: Node, factorises: bool = False) -> Node:
    """Its values without their names and working."""
    if isinstance(node, Relation) and is_equality(node):
        value, first = stated_values(node)[0], node.sides[0]
        if factorises and not variables(node):  # In 91 = 7 × 13 the product is the result, and not working.
            equal = (side for side in node.sides if equal_values(side, value))
            return max(equal, key=lambda side: _factor_count(side, False), default=value)
        return first if isinstance(first, Number) and equal_values(first, value) else value
    items = node.items if isinstance(node, Group) and not node.brackets else arguments(node, "or")
    return Group("", tuple(results(item, factorises) for item in items)) if items else node


def _repeats_quantity(reference: Node, answer: Node, question: Question) -> bool:
    """As "3 hours" does for "How many minutes are there in 3 hours?"."""
    match answer:
        case Call("quantity", (Number(value) as number, Symbol(unit))) if number not in walk(reference):
            return any(Fraction(amount) == value and named == read_unit(unit) for amount, named in question.amounts)
    return False


def _is_unsolved(node: Node) -> bool:
    relations = [part for part in walk(node) if isinstance(part, Relation) and len(variables(part)) == 1]
    return any(
        not any(isinstance(side, Symbol) or holds(side, "apply", "abs") for side in each.sides) for each in relations
    )


def _notation_fault(reference: Node, answer: Node, question: Question) -> str | None:
    if _I in walk(reference) or _I in walk(answer):
        if _is_polar(reference) and not _is_polar(answer) and _I in walk(answer) and question.wants(Form.POLAR):
            return "it is not in polar form"
        if _is_polar(answer) and not _is_polar(reference) and question.wants(Form.CARTESIAN):
            return "it is not in the form a + bi"
    is_open = holds(answer, *OPERATORS, "big_o", "little_o") or Symbol("...") in walk(answer)
    if holds(reference, "sum") and not is_open and question.wants(Form.SERIES):
        return "it is not written as a series"
    asked = question.notation
    may_omit_sign = _notation(reference) in ("percent", "degrees") and reference == call(_notation(reference), answer)
    given = {_notation(item) for item in members(answer)} if asked else set()
    if asked and asked == _notation(reference) and asked not in given and not may_omit_sign:
        return "it is not in the notation asked for"
    return None


def _algebra_fault(reference: Node, answer: Node, question: Question, factorises: bool) -> str | None:
    tasks = question.tasks
    if factorises:
        counts = [(_factor_count(node, False), _factor_count(node, True)) for node in (reference, answer)]
        is_padded = holds(answer, "div") and not holds(reference, "div")
        if is_padded or any(given < wanted for wanted, given in zip(*counts, strict=True)):
            return "it is not fully factorised"
    if "simplify" in tasks and variables(reference) and size(answer) > 2 * size(reference) + 2:
        return "it is not simplified"
    if question.wants(Form.PARTIAL_FRACTIONS) and _is_scaled_sum(reference) and not _is_scaled_sum(answer):
        return "it is not in partial fractions"
    is_converted = question.asks_to_convert and question.wants(Form.LOWEST_TERMS)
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


def _is_scaled_sum(node: Node) -> bool:
    """Whether it is a sum, perhaps with a common factor outside that holds only numbers and parameters."""
    parts = arguments(node, "mul", "div", "neg")
    inner = next(filter(_is_scaled_sum, parts[:1] if arguments(node, "div") else parts), None)
    if inner is None:
        return bool(arguments(node, "add"))
    outside = variables(call("mul", integer(1), *(part for part in parts if part is not inner)))
    return outside < variables(inner) and outside.isdisjoint("xsz")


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
    pairs = ([as_written(term) for term in arguments(part, "div", "ratio")] for part in (node, *arguments(node, "neg")))
    return any(math.gcd(*(term.value.numerator if term else 1 for term in pair)) > 1 for pair in pairs)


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
