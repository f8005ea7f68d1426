"""The rules for answers with several values: lists and sets, tuples and matrices."""

import math
from collections.abc import Sequence
from dataclasses import replace

from mathmark.grading.compare.collections import as_tuples, components, is_collection, members, rows_of
from mathmark.grading.compare.context import DIFFERENT, SAME, Context, Result, accept, doubted, every, refuse, some
from mathmark.grading.compare.numbers import stem_of
from mathmark.grading.compare.probes import real_value
from mathmark.grading.compare.regions import describes_region, same_region
from mathmark.grading.compare.relations import is_ranking, name_of, stated, stated_values
from mathmark.grading.compare.rounding import is_rounding_of
from mathmark.grading.compare.spaces import same_direction
from mathmark.grading.question import Question
from mathmark.grading.read.asides import HEDGES
from mathmark.grading.wanted import Kind
from mathmark.maths.tree import Group, Matrix, Node, Symbol, arguments, children, holds, integer
from mathmark.maths.work import spend

_SHORT_LIST = 8
_OUT_OF_ORDER = "the values are in another order"


def same_set_of_numbers(reference: Node, answer: Node, context: Context) -> Result | None:
    if not (describes_region(reference) or describes_region(answer)):
        return None
    result = same_region(reference, answer, context)
    wanted, given = arguments(reference, "union"), arguments(answer, "union")
    return pair_off(wanted, given, context) if result is None and wanted and given else result


def same_cases(reference: Node, answer: Node, context: Context) -> Result | None:
    wanted, given = arguments(reference, "cases"), arguments(answer, "cases")
    return pair_off(wanted, given, context) if wanted and given else None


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
    """Without repeats. In a short list those may be in another spelling, or rounded."""
    exact = replace(context, rounding=False, tolerance=None)
    kept: list[Node] = []
    for item in dict.fromkeys(items):
        same = (context if arguments(item, "quantity") else exact).same
        repeats = (same(other, item) or same(item, other) or is_rounding_of(item, other) for other in kept)
        if len(items) > _SHORT_LIST or not any(repeats):
            kept.append(item)
    return kept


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
    if len(given) > len(wanted):
        given = _distinct(sorted(given, key=lambda item: item not in wanted), context)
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
    if len(wanted) > 1 and all(names[0]) and len(set(names[0])) == len(wanted) and set(names[0]) == set(names[1]):
        by_name = context.in_order(wanted, [given[names[1].index(name)] for name in names[0]])
        if by_name or are_different:
            return by_name
        result = pair_off(list(map(stated, wanted)), list(map(stated, given)), context)
        is_free = not (result and question.is_known) or question.wants(Kind.UNORDERED)
        return doubted(result, "" if is_free else "the values are numbered in another order")
    result = pair_off(wanted, given, context)
    if not result or len(wanted) < 2 or not is_bare or all(names[1]) or rows_of(wanted[0]):
        return result
    is_sequence = are_different or question.asks_for_order
    has_repeats = len(set(wanted)) < len(wanted)
    is_free = not is_sequence and (not (question.is_known or has_repeats) or question.wants(Kind.UNORDERED))
    if is_free or context.in_order(wanted, given):
        return result
    return refuse(_OUT_OF_ORDER) if is_sequence else doubted(result, _OUT_OF_ORDER)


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
        size = math.isqrt(len(known))
        if known[1:] and other in (integer(0), *(map(Symbol, ("I", f"I_{size}")) if size**2 == len(known) else ())):
            filled = (integer(other != integer(0) and place % (size + 1) == 0) for place in range(len(known)))
            return accept("", "one symbol stands for the array") if context.in_order(known, filled) else DIFFERENT
        found = components(other, len(known)) or (other,)
        return context.in_order(known, found) if given is None else context.in_order(found, known)
    brackets = {node.brackets for node in (reference, answer) if isinstance(node, Group)}
    may_be_intervals = brackets == {"()", "[]"} and not context.question.wants(Kind.POINT)
    if may_be_intervals and (result := same_region(reference, answer, context)) is not None:
        may_be_pairs = not (result or context.question.wants(Kind.INTERVAL)) and context.in_order(wanted[0], given[0])
        return doubted(result, "the two may be pairs and not intervals" if may_be_pairs else "")
    both_matrices = isinstance(reference, Matrix) and isinstance(answer, Matrix)
    are_vectors = all(len(rows) == 1 or len(rows[0]) == 1 for rows in (wanted, given))
    if are_vectors and (not both_matrices or len(wanted) != len(given)):
        result = context.in_order(*((entry for row in rows for entry in row) for rows in (wanted, given)))
        return refuse("", "one is a row and the other a column") if result and both_matrices else result
    return every(map(context.in_order, wanted, given)) if len(wanted) == len(given) else DIFFERENT
