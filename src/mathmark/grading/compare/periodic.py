"""Sets that an integer runs through: π/2 + kπ, 3 + 7k, and congruences."""

import re
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from mathmark.grading.compare.collections import members
from mathmark.grading.compare.context import Context, Result, accept
from mathmark.grading.compare.probes import real_value
from mathmark.grading.compare.relations import is_equality, name_of, stated, stated_values
from mathmark.grading.patterns import lazy
from mathmark.grading.wanted import Freedom, Kind
from mathmark.maths.tree import (
    Call,
    Node,
    Relation,
    Symbol,
    arguments,
    call,
    holds,
    integer,
    substitute,
    variables,
    walk,
)
from mathmark.maths.work import spend

_INDEX = lazy(r"[jklmnpqrst](?:_\d)?")
# With no word of integers, the r of 2πr is a radius.
_USUAL_INDICES = ("k", "m", "n")
_ANY_INTEGER = lazy(r"ℤ|\\Z\b|\\math(?:bb|bf|rm) ?\{? ?Z|(?:\\in|∈) ?\{?Z|integer|целое", re.IGNORECASE)
_SOME_INTEGERS = lazy(r"ℕ|\\N\b|\\math(?:bb|bf) ?\{? ?N|[Zℤ]\}?[_^]|positive|negative|natural|[jkmnt] ?(?:\\ge|≥|>)")
_MAX_BRANCHES = 24
_SHIFTS = (0, 1, -1, 2, -2, 3, -3)


class _Progression(NamedTuple):
    start: Fraction
    step: Fraction


def same_periodic_set(reference: Node, answer: Node, context: Context) -> Result | None:
    """The two texts' remarks say what the index runs through."""
    if any(map(_SOME_INTEGERS.search, context.texts)):
        return None
    both = call("add", reference, answer)
    is_declared = any(map(_ANY_INTEGER.search, context.texts))
    is_angle = Symbol("pi") in walk(both) or holds(both, "degrees")
    if not (is_declared or is_angle or holds(both, "mod") or context.question.wants(Kind.RESIDUES)):
        return None
    wanted, given = (_progressions(node, is_declared, context) for node in (reference, answer))
    if wanted and given:
        return accept("it is the same set of values") if _covers(wanted, given) and _covers(given, wanted) else None
    return _same_when_shifted(reference, answer, is_declared, context)


def _index(node: Node, is_declared: bool, context: Context) -> str | None:
    named = {name_of(item) for item in members(node)}
    names = [name for name in variables(node) - named if _INDEX.fullmatch(name)]
    names = [name for name in names if is_declared or name in _USUAL_INDICES]
    free = [name for name in names if name not in context.question.variables]
    found = free or (names if is_declared and context.question.wants(Freedom.ANY_INTEGER) else [])
    return found[0] if len(found) == 1 else None


def _progressions(node: Node, is_declared: bool, context: Context) -> list[_Progression] | None:
    items = members(node)
    items = [branch for item in items for part in arguments(item, "union") or (item,) for branch in members(part)]
    values = [_formula(item) for item in items]
    # In x ≡ 2, 5 (mod 6) the last modulus is that of them all.
    modulus = arguments(values[-1], "mod")[1:] if values else ()
    found: list[_Progression] = []
    for value in values[:_MAX_BRANCHES]:
        if modulus:
            start, step = map(real_value, arguments(value, "mod") or (value, *modulus))
            if start is None or not step:
                return None
            found.append(_Progression(start, abs(step)))
        elif (index := _index(value, is_declared, context)) and (halves := _halves(value, index)):
            found += halves
        else:
            return None
    return found if len(values) <= _MAX_BRANCHES else None


def _formula(item: Node) -> Node:
    if builder := arguments(item, "set_builder"):
        item = next((part for part in arguments(builder[1], "and") if is_equality(part)), builder[0])
    return stated(item) if isinstance(item, Relation) and isinstance(item.sides[0], Symbol) else item


def _halves(value: Node, index: str) -> list[_Progression] | None:
    """For even and for odd indices, since (-1)^k makes two progressions of one formula."""
    found = [real_value(value, {index: Fraction(k)}) for k in (0, 1, 2, 3, -4, 7)]
    if None in found:
        return None
    zero, one, two, three, far_even, far_odd = (number or Fraction() for number in found)
    even, odd = two - zero, three - one
    if not (even and odd and _is_whole((far_even - zero) / even, -2) and _is_whole((far_odd - one) / odd, 3)):
        return None
    return [_Progression(zero, abs(even)), _Progression(one, abs(odd))]


def _is_whole(value: Fraction, whole: int) -> bool:
    return abs(value - whole) < Fraction(1, 10**25)


def _covers(whole: list[_Progression], part: list[_Progression]) -> bool:
    """Judged on a run of members that is longer than the other progressions could cover by chance."""
    for each, k in product(part, range(4 * len(whole) + 4)):
        spend(len(whole))
        counts = ((each.start + k * each.step - other.start) / other.step for other in whole)
        if not any(_is_whole(count, round(count)) for count in counts):
            return False
    return True


def _same_when_shifted(reference: Node, answer: Node, is_declared: bool, context: Context) -> Result | None:
    """Families of intervals or of tuples, such as (2 + 3k, 1 - 2k)."""
    wanted, given = (_index(node, is_declared, context) for node in (reference, answer))
    if not wanted or not given or not variables(reference) - {wanted} >= variables(answer) - {given, "x", "y"}:
        return None
    is_family = is_declared or not isinstance(stated_values(reference)[0], Call) or holds(reference, "union")
    doubt = "" if is_family else f"{wanted} may not run through all the integers"
    for shift in _SHIFTS:
        for index in (Symbol(wanted), call("neg", Symbol(wanted))):
            if context.same(reference, substitute(answer, {given: call("add", index, integer(shift))})):
                return Result(is_family, "it is the same family counted from another place", doubt)
    return None
