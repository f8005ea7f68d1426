"""Expansions that stop at an O-term or at dots."""

import math
from fractions import Fraction
from typing import NamedTuple

from mathmark.grading.compare.context import Context, Result, accept, refuse
from mathmark.grading.compare.probes import equal_values, real_value
from mathmark.grading.compare.relations import stated
from mathmark.grading.wanted import Kind
from mathmark.maths.tree import INFINITY, ORDERS, Call, Node, Symbol, arguments, call, integer, substitute, variables

_DOTS = Symbol("...")
_MIN_PATTERN = 3
_MAX_TERMS = 30


class _Expansion(NamedTuple):
    """`tail` is the O-term or the dots, if there are any."""

    terms: list[Node]
    tail: Node | None


def same_expansion(reference: Node, answer: Node, context: Context) -> Result | None:
    nodes = [stated(node) for node in (reference, answer)]
    wanted, given = map(_expansion, nodes)
    if wanted.tail is None and given.tail is None:
        return None
    for series, listed in ((nodes[0], given), (nodes[1], wanted)):
        if (first := _first_terms(series, len(listed.terms))) and listed.tail:
            is_same = len(first) >= _MIN_PATTERN and _same_sum(first, listed.terms)
            return accept("the terms that are written out are those of the series") if is_same else None
    if None in (wanted.tail, given.tail) and context.question.is_known and not context.question.wants(Kind.EXPANSION):
        return None
    if _same_sum(wanted.terms, given.terms):
        return _tails_agree(wanted, given)
    shared = min(len(wanted.terms), len(given.terms))
    if not wanted.tail or shared < 2 or not _same_sum(wanted.terms[:shared], given.terms[:shared]):
        return None
    if shared == len(given.terms):
        is_pattern = shared >= _MIN_PATTERN and given.tail == _DOTS and not context.question.wants(Kind.NUMBER_OF_TERMS)
        return accept("it lists fewer terms of the series") if is_pattern else refuse("it stops too soon")
    is_beyond = all((_degree(term) or math.inf) >= (_degree(wanted.tail) or 0) for term in given.terms[shared:])
    return Result(is_beyond, "it goes further than the reference", "its further terms could not be checked")


def _expansion(node: Node) -> _Expansion:
    terms = list(arguments(node, "add") or (node,))
    tails = []
    while len(terms) > 1:
        last = (arguments(terms[-1], "neg", "plus_minus", "minus_plus") or terms[-1:])[0]
        if last != _DOTS and not arguments(last, *ORDERS.values()):
            break
        tails.append(last)
        terms.pop()
    return _Expansion(terms, tails[0] if tails else None)


def _first_terms(node: Node, count: int) -> list[Node]:
    """Those of an infinite sum that are not zero."""
    match node:
        case Call("sum", (term, Symbol(index), first, last)) if last == INFINITY and count <= _MAX_TERMS:
            start = int(real_value(first) or 0)
            terms = (substitute(term, {index: integer(start + k)}) for k in range(2 * count + 1))
            point = dict.fromkeys(variables(node), Fraction(2, 7))
            return [each for each in terms if real_value(each, point) != 0][:count]
    return []


def _same_sum(wanted: list[Node], given: list[Node]) -> bool:
    return equal_values(call("add", *wanted), call("add", *given))


def _tails_agree(wanted: _Expansion, given: _Expansion) -> Result:
    if given.tail is None or given.tail == _DOTS:
        return accept("it has the same terms")
    claimed, degrees = _degree(given.tail), [degree for term in given.terms if (degree := _degree(term)) is not None]
    known = _degree(wanted.tail or _DOTS)
    if claimed is None or not degrees or not variables(given.tail) <= variables(call("add", *given.terms)):
        return accept("it has the same terms", "its remainder could not be checked")
    if claimed <= max(degrees):
        return refuse("its remainder is as large as its last term")
    if known is not None and claimed > math.ceil(known):
        return refuse("it claims a smaller remainder than the reference", "the next terms may be zero")
    return accept("it has the same terms")


def _degree(node: Node) -> float | None:
    """How fast it vanishes at zero, or for n at infinity. o(x^3) counts as a little over 3."""
    inner = (arguments(node, *ORDERS.values()) or (node,))[0]
    near, nearer = (
        real_value(inner, {name: 1 / size if name == "n" else size for name in variables(inner)})
        for size in (Fraction(1, 10**6), Fraction(1, 10**12))
    )
    if node == _DOTS or not near or not nearer or not 10**-300 < abs(near / nearer) < 10**300:
        return None
    degree = round(math.log10(abs(near / nearer)) / 6, 1)
    if arguments(node, *ORDERS.values()) and degree <= 0:
        return None
    return degree + 0.01 * bool(arguments(node, ORDERS["o"]))
