"""The rules for answers with several values: lists and sets, tuples and matrices."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from mathmark.grading.compare.collections import as_tuples, components, is_collection, members, rows_of
from mathmark.grading.compare.context import DIFFERENT, SAME, Context, Result, accept, doubted, every, refuse, some
from mathmark.grading.compare.numbers import stem_of
from mathmark.grading.compare.probes import real_value
from mathmark.grading.compare.regions import describes_region, same_region
from mathmark.grading.compare.relations import is_ranking, name_of, stated, stated_values
from mathmark.grading.compare.rounding import as_written, is_rounding_of, written_decimal
from mathmark.grading.compare.spaces import same_direction
from mathmark.grading.question import Question
from mathmark.grading.read.asides import HEDGES
from mathmark.grading.wanted import Kind
from mathmark.maths.tree import Group, Matrix, Node, arguments, children, holds
from mathmark.maths.work import spend

_SHORT_LIST = 8


def same_set_of_numbers(reference: Node, answer: Node, context: Context) -> Result | None:
    if not (describes_region(reference) or describes_region(answer)):
        return None
    result = same_region(reference, answer, context)
    wanted, given = arguments(reference, "union"), arguments(answer, "union")
    return pair_off(wanted, given, context) if result is None and wanted and given else result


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
            results.append(context.same(item, other))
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
        if not any(
            (context if arguments(item, "quantity") else exact).same(other, item) or is_rounding_of(item, other)
            for other in rivals
        ):
            kept.append(item)
    return kept


def _is_literal(node: Node) -> bool:
    """Whole numbers, and tuples of them, have one spelling."""
    entries = node.items if isinstance(node, Group) and node.brackets == "()" else (node,)
    return all((written := as_written(entry)) and written.step == 1 and written.value for entry in entries)


def same_collection(reference: Node, answer: Node, context: Context) -> Result | None:
    if not (is_collection(reference) or is_collection(answer)):
        return None
    if is_ranking(reference) or is_ranking(answer):
        return context.in_order(children(reference), children(answer))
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
    if len(wanted) > 1 and (len(given) == 1 or question.wants(Kind.SOLUTIONS)):
        shorter = _distinct(wanted, context)
        wanted = shorter if len(set(wanted)) > len(shorter) == 1 or question.wants(Kind.SOLUTIONS) else wanted
    given = _distinct(given, context) if len(given) > len(wanted) else given
    if len(wanted) == len(given):
        return pair_off(wanted, given, context)
    # Beside the values asked for, either side may name others that it found on the way.
    fewer, more = sorted((wanted, given), key=len)
    is_set = question.wants(Kind.SOLUTIONS) or arguments(answer, "or") or arguments(reference, "or")
    is_beside = not is_set and 0 < len(fewer) < len(more) <= _SHORT_LIST and len(set(map(name_of, more))) > 1
    is_beside = is_beside and all(any(context.same(item, other) for other in more) for item in fewer)
    if is_beside and len(wanted) == 1 and _is_among_named(wanted[0], given):
        return accept("it also gives other quantities", "those could not be checked")
    doubt = (
        "the further values may be only remarks" if is_beside or any(holds(item, "quantity") for item in more) else ""
    )
    return refuse(f"it gives {len(given)} value(s) where the reference has {len(wanted)}", doubt)


def _is_among_named(reference: Node, items: list[Node]) -> bool:
    """Whether different quantities are named, and the one that matches can hardly do so by chance."""
    names, value = [name_of(item) or "" for item in items], real_value(stated(reference))
    is_common = value is not None and value.denominator <= 2 and abs(value) <= _SHORT_LIST
    is_hedged = any(hedge in name for name in names for hedge in HEDGES - {"or"})
    return (
        all(names[1:])
        and len(set(map(stem_of, names))) == len(names)
        and not (is_common or is_hedged or name_of(reference))
    )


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
            return same_collection(reference, Group("", tuple(entries)), context)
        is_solution_pair = len(entries) == 2 and context.question.wants(Kind.SOLUTIONS)
        return context.in_order(items, entries) if is_plain_list and not is_solution_pair else DIFFERENT
    return None


def same_array(reference: Node, answer: Node, context: Context) -> Result | None:
    wanted, given = rows_of(reference), rows_of(answer)
    if wanted is None and given is None:
        return None
    result = _same_entries(reference, answer, context)
    scaled = None if result else same_direction(reference, answer, context)
    return result if scaled is None else scaled._replace(rule="direction")


def _same_entries(reference: Node, answer: Node, context: Context) -> Result:
    wanted, given = rows_of(reference), rows_of(answer)
    if wanted is None or given is None:
        known = [entry for row in wanted or given or () for entry in row]
        other = answer if given is None else reference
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
