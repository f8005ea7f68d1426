"""The rules for two answers that have been read into trees, in the order in which they apply."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from mathmark.grading.compare import relations, scalars
from mathmark.grading.compare.collections import as_tuples, components, is_collection, members, rows_of
from mathmark.grading.compare.context import (
    DIFFERENT,
    SAME,
    Context,
    Result,
    Rule,
    accept,
    decide,
    doubted,
    every,
    refuse,
    some,
)
from mathmark.grading.compare.numbers import same_number, stem_of
from mathmark.grading.compare.probes import real_value
from mathmark.grading.compare.regions import describes_region, same_region
from mathmark.grading.compare.relations import is_conversion, name_of, stated_values
from mathmark.grading.compare.rounding import as_written, is_rounding_of, written_decimal
from mathmark.grading.compare.spaces import same_direction
from mathmark.grading.compare.statuses import same_status, status_of
from mathmark.grading.compare.words import polarity, same_words
from mathmark.grading.question import Question
from mathmark.grading.read.asides import HEDGES
from mathmark.grading.wanted import Kind
from mathmark.maths.tree import Call, Group, Matrix, Node, Number, Symbol, arguments, holds, integer
from mathmark.maths.work import spend

_SHORT_LIST = 8
_INITIALS = {"T": "true", "F": "false", "Y": "yes", "N": "no"}
_PLAIN = ("neg", "div", "add", "mul", "pow", "root")


def same_value(reference: Node, answer: Node, context: Context) -> Result:
    spend(8)
    if reference == answer:
        return Result(True, rule="value")
    are_numbers = all(map(_is_plain, (reference, answer)))
    result = None if are_numbers else decide(VALUE_RULES, reference, answer, context)
    return same_number(reference, answer, context) if result is None else result


def _is_plain(node: Node) -> bool:
    return isinstance(node, Number) or (
        isinstance(node, Call) and node.name in _PLAIN and all(map(_is_plain, node.args))
    )


def _same_region(reference: Node, answer: Node, context: Context) -> Result | None:
    if not (describes_region(reference) or describes_region(answer)):
        return None
    result = same_region(reference, answer, context)
    wanted, given = arguments(reference, "union"), arguments(answer, "union")
    return pair_off(wanted, given, context) if result is None and wanted and given else result


def _same_phrase(reference: Node, answer: Node, context: Context) -> Result | None:
    if not (arguments(reference, "text") or arguments(answer, "text")):
        return None
    wanted, given = _phrase(reference), _phrase(answer)
    if wanted is None or given is None:
        return None
    if (truth := polarity(wanted)) is not None and polarity(given) is not None:
        return Result(truth == polarity(given))
    if (first := status_of(wanted)) and (second := status_of(given)):
        return same_status(first, second, context)
    return Result(same_words(wanted, given, context.question))


def _phrase(node: Node) -> str | None:
    match node:
        case Call("text", (Symbol(text),)):
            return text
        case Group("{}", ()):
            return "no solution"
    return _INITIALS.get(node.name) if isinstance(node, Symbol) else None


def _same_cases(reference: Node, answer: Node, context: Context) -> Result | None:
    wanted, given = arguments(reference, "cases"), arguments(answer, "cases")
    return (pair_off(wanted, given, context) or None) if wanted and given else None


def pair_off(wanted: Sequence[Node], given: Sequence[Node], context: Context) -> Result:
    """Whether each item has its own partner, in any order."""
    if len(wanted) != len(given):
        return DIFFERENT
    left, rough = list(given), _rough_values([*wanted, *given] if len(wanted) * 2 > _SHORT_LIST else [])

    def take_partner(item: Node) -> Result:
        if item in left:
            left.remove(item)
            return SAME
        if item in rough:
            # The partner is nearly always the nearest, which keeps a long list from costing its square.
            spend(len(left) // 2)
            distances = {other: abs(rough.get(other, math.inf) - rough[item]) for other in left}
            left.sort(key=distances.__getitem__)
        results: list[Result] = []
        for other in left[: _SHORT_LIST if item in rough else None]:
            results.append(same_value(item, other, context))
            if results[-1]:
                break
        best = some(results)
        if best or best.doubt:
            del left[results.index(best)]
        return best

    return every(map(take_partner, sorted(wanted, key=lambda item: item not in given)))


def _rough_values(items: Sequence[Node]) -> dict[Node, float]:
    values = {item: real_value(item) for item in items}
    return {item: float(value) for item, value in values.items() if value is not None and abs(value) < 10**300}


def _distinct(items: list[Node], context: Context) -> list[Node]:
    """Without repeats, even in another spelling or as a rounded decimal."""
    exact, rough = replace(context, rounding=False, tolerance=None), _rough_values(items)
    kept: list[Node] = []
    for item in dict.fromkeys(items):
        spend(len(kept) // 10)
        rivals = [other for other in kept if not (_is_literal(item) and _is_literal(other))]
        if item in rough:
            reach = (
                float(min(written.step, Fraction(10**300)))
                if (written := written_decimal(item))
                else abs(rough[item]) / 1e9
            )
            rivals = [other for other in kept if abs(rough.get(other, rough[item]) - rough[item]) <= reach]
        if not any(same_value(other, item, exact) or is_rounding_of(item, other) for other in rivals):
            kept.append(item)
    return kept


def _is_literal(node: Node) -> bool:
    """Whole numbers, and tuples of them, have one spelling."""
    entries = node.items if isinstance(node, Group) and node.brackets == "()" else (node,)
    return all((written := as_written(entry)) and written.step == 1 and written.value for entry in entries)


def _same_collection(reference: Node, answer: Node, context: Context) -> Result | None:
    if not (is_collection(reference) or is_collection(answer)):
        return None
    wanted, given = members(reference), members(answer)
    question = context.question
    if question.wants(Kind.EIGENPAIRS) and (pairs := _eigenpairs(wanted)):
        return pair_off(pairs, _eigenpairs(given), context)
    if len(wanted) != len(given):
        wanted, given = members(reference, linked_signs=True), members(answer, linked_signs=True)
    if len(wanted) != len(given) and (regrouped := _same_as_tuples(reference, answer, context)) is not None:
        return regrouped
    if len(wanted) == len(given):
        return _same_list(
            wanted,
            given,
            isinstance(reference, Group) and not reference.brackets and not holds(reference, "plus_minus"),
            context,
        )
    if len(wanted) == 1 and len(given) == 2 and is_conversion(stated_values(given[0])[0], given[1]):
        return some(context.same(wanted[0], item) for item in given)
    if len(wanted) > 1 and (len(given) == 1 or question.wants(Kind.SOLUTIONS)):
        shorter = _distinct(wanted, context)
        wanted = shorter if len(set(wanted)) > len(shorter) == 1 or question.wants(Kind.SOLUTIONS) else wanted
    given = _distinct(given, context) if len(given) > len(wanted) else given
    if len(wanted) == len(given):
        return pair_off(wanted, given, context)
    # Beside the values asked for, either side may name others that it found on the way.
    fewer, more = sorted((wanted, given), key=len)
    is_set = question.wants(Kind.SOLUTIONS) or arguments(answer, "or") or arguments(reference, "or")
    is_beside = not is_set and 0 < len(fewer) < len(more) <= _SHORT_LIST
    is_beside = is_beside and (any(map(name_of, more)) or any(arguments(item, "quantity") for item in more))
    is_beside = is_beside and all(any(same_value(item, other, context) for other in more) for item in fewer)
    if is_beside and len(wanted) == 1 and _is_among_named(wanted[0], given, context):
        return accept("it also gives other quantities", "those could not be checked")
    doubt = "the values that both give are the same" if is_beside else ""
    return refuse(f"it gives {len(given)} value(s) where the reference has {len(wanted)}", doubt)


def _is_among_named(reference: Node, items: list[Node], context: Context) -> bool:
    """Whether different quantities are named, and the one that matches can hardly do so by chance."""
    names = [name_of(item) for item in items]
    if not all(names[1:]) or len({stem_of(name or "") for name in names}) < len(names):
        return False
    if any(hedge in (name or "") for name in names for hedge in HEDGES - {"or"}):
        return False
    if (name := name_of(reference)) and name in names and not context.same(reference, items[names.index(name)]):
        return False
    value = real_value(stated_values(reference)[0])
    is_common = value is not None and value.denominator <= 2 and abs(value) <= _SHORT_LIST
    return not is_common


def _same_list(wanted: list[Node], given: list[Node], is_bare: bool, context: Context) -> Result:
    """Names fix which value is which. Without them the order counts, unless the values are a set."""
    names, question = [[name_of(item) for item in items] for items in (wanted, given)], context.question
    are_different = _are_different_names(names[0], question)
    if len(wanted) > 1 and are_different and set(names[0]) == set(names[1]):
        return context.in_order(wanted, [given[names[1].index(name)] for name in names[0]])
    stems = {stem_of(name or "") for name in names[0] + names[1]}
    if all(names[0]) and not are_different and len(stems) == 1:
        is_numbered = len(set(names[0])) > 1 and set(names[0]) == set(names[1]) and stems != {"x"}
        if is_numbered and question.is_known and not question.wants(Kind.UNORDERED):
            by_name = context.in_order(wanted, [given[names[1].index(name)] for name in names[0]])
            return by_name or _same_but_for_names(wanted, given, context)
        wanted, given = (
            ([stated_values(item)[0] for item in items] for items in (wanted, given))
            if len(wanted) > 1
            else (wanted, given)
        )
    result = pair_off(wanted, given, context)
    if not result or len(wanted) < 2 or not is_bare or all(names[1]) or rows_of(wanted[0]):
        return result
    is_sequence = are_different or question.asks_for_order
    has_repeats = len(set(wanted)) < len(wanted)
    is_free = not is_sequence and (not (question.is_known or has_repeats) or question.wants(Kind.UNORDERED))
    if is_free or context.in_order(wanted, given):
        return result
    return (
        refuse("the values are in another order") if is_sequence else doubted(result, "the values are in another order")
    )


def _same_but_for_names(wanted: list[Node], given: list[Node], context: Context) -> Result:
    first, second = ([stated_values(item)[0] for item in items] for items in (wanted, given))
    result = pair_off(first, second, context)
    return doubted(result, "the values are numbered in another order") if result else result


def _eigenpairs(items: list[Node]) -> list[Node]:
    """Each value with the vector that has the same place among the vectors."""
    stated = [stated_values(item)[0] for item in items]
    values, vectors = ([item for item in stated if bool(rows_of(item)) == is_vector] for is_vector in (False, True))
    return [Group("()", pair) for pair in zip(values, vectors, strict=True)] if len(values) == len(vectors) else []


def _are_different_names(names: list[str | None], question: Question) -> bool:
    """x and y are different unknowns, whereas x_1 and x_2 merely number the roots."""
    stems = {name.partition("_")[0] for name in names if name}
    are_given = set(names) <= question.subscripted and not question.wants(Kind.UNORDERED)
    are_different = len(stems) > 1 or stems <= set("abcS") or are_given
    return all(names) and len(set(names)) == len(names) and stems != {"x"} and are_different


def _same_as_tuples(reference: Node, answer: Node, context: Context) -> Result | None:
    """One side has tuples where the other has their values listed or named; None if not."""
    for tupled, listed in ((reference, answer), (answer, reference)):
        tuples = [stated_values(item)[0] for item in members(tupled)]
        items = members(listed)
        rows = rows_of(tuples[0]) if tuples else None
        if not rows or len(items) <= len(tuples) or rows_of(items[0]):
            continue
        entries = [entry for row in rows for entry in row]
        if named := as_tuples(items, len(entries), context.question):
            return pair_off(*((tuples, named) if tupled is reference else (named, tuples)), context)
        is_plain_list = isinstance(listed, Group) and not listed.brackets
        is_interval = len(entries) == 2 and context.question.wants(Kind.INTERVAL)
        if len(tuples) > 1 or is_interval:
            return DIFFERENT
        if tupled is reference:
            return context.in_order(entries, items) if is_plain_list else DIFFERENT
        if isinstance(tuples[0], Group) and tuples[0].brackets == "[]":
            return _same_collection(reference, Group("", tuple(entries)), context)
        is_solution_pair = len(entries) == 2 and context.question.wants(Kind.SOLUTIONS)
        return context.in_order(items, entries) if is_plain_list and not is_solution_pair else DIFFERENT
    return None


def _same_array(reference: Node, answer: Node, context: Context) -> Result | None:
    wanted, given = rows_of(reference), rows_of(answer)
    if wanted is None and given is None:
        return None
    result = _same_entries(reference, answer, context)
    scaled = None if result else same_direction(reference, answer, context)
    return result if scaled is None else scaled._replace(rule="direction")


def _is_named_array(name: Node, rows: Sequence[Sequence[Node]]) -> bool:
    """Whether the rows are all zeros and the name is 0, or they are the identity matrix and it is I."""
    is_identity = name in (Symbol("I"), Symbol(f"I_{len(rows)}")) and len(rows) == len(rows[0])
    places = ((entry, i == j) for i, row in enumerate(rows) for j, entry in enumerate(row))
    return (is_identity or name == integer(0)) and all(
        entry == integer(is_identity and is_diagonal) for entry, is_diagonal in places
    )


def _same_entries(reference: Node, answer: Node, context: Context) -> Result:
    wanted, given = rows_of(reference), rows_of(answer)
    if wanted is None or given is None:
        known = [entry for row in wanted or given or () for entry in row]
        other = answer if given is None else reference
        if len(known) > 2 and _is_named_array(other, wanted or given or ()):
            return accept("", "its size was not stated")
        found = components(other, len(known)) or (other,)
        return context.in_order(known, found) if given is None else context.in_order(found, known)
    brackets = {node.brackets for node in (reference, answer) if isinstance(node, Group)}
    may_be_intervals = brackets == {"()", "[]"} and not context.question.wants(Kind.POINT)
    if may_be_intervals and (result := same_region(reference, answer, context)) is not None:
        return result
    both_matrices = isinstance(reference, Matrix) and isinstance(answer, Matrix)
    are_vectors = all(len(rows) == 1 or len(rows[0]) == 1 for rows in (wanted, given))
    if are_vectors and (not both_matrices or len(wanted) != len(given)):
        result = context.in_order(*((entry for row in rows for entry in row) for rows in (wanted, given)))
        return refuse("", "one is a row and the other a column") if result and both_matrices else result
    return every(map(context.in_order, wanted, given)) if len(wanted) == len(given) else DIFFERENT


VALUE_RULES: dict[str, Rule] = {
    "phrase": _same_phrase,
    "region": _same_region,
    "ranking": relations.same_ranking,
    "list": _same_collection,
    "congruence": relations.same_congruence,
    "inequality": relations.same_inequality,
    "equation": relations.same_equation,
    "array": _same_array,
    "cases": _same_cases,
    "quantity": scalars.same_quantity,
    "time": scalars.same_time,
    "base": scalars.same_numeral,
    "ratio": scalars.same_ratio,
    "percent": scalars.same_percentage,
    "angle": scalars.same_angle,
}
