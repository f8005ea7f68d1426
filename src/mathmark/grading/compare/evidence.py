"""Two answers were not found the same. That is sure only on evidence that they differ.

Both must have been read whole, as one kind of object, in letters that mean the same on both sides.
"""

from collections import Counter

from mathmark.grading.compare.accounts import (
    SPOILERS,
    conditions,
    is_in_brackets,
    strange_remark,
    strange_word,
    words_in,
)
from mathmark.grading.compare.collections import entries_of, is_collection, members, rows_of
from mathmark.grading.compare.context import Context, Result, refuse
from mathmark.grading.compare.numbers import stem_of
from mathmark.grading.compare.probes import real_value
from mathmark.grading.compare.regions import describes_region
from mathmark.grading.compare.relations import derivatives, is_equality, name_of, stated, without_unit
from mathmark.grading.compare.solutions import arbitrary_constants
from mathmark.grading.compare.statuses import status_of
from mathmark.grading.compare.words import are_rivals, contradicts
from mathmark.grading.patterns import lazy
from mathmark.grading.question import Question
from mathmark.grading.read.answers import formulas_among_words, read, split, trimmed
from mathmark.grading.read.asides import CHANGES_MEANING, FALLS, HEDGES, AsideRole, ParsedAnswer
from mathmark.grading.read.parts import joined
from mathmark.grading.wanted import Freedom, Kind
from mathmark.maths.special import SPECIAL_CONSTANTS
from mathmark.maths.spellings import NUMBER_SETS, words
from mathmark.maths.tree import (
    INFINITY,
    ORDERS,
    Call,
    Group,
    Node,
    Relation,
    Symbol,
    arguments,
    call,
    children,
    holds,
    integer,
    variables,
    walk,
)
from mathmark.maths.units import is_unit, read_unit

_CHANGES_A_PIECE = CHANGES_MEANING | SPOILERS | words("prime positive negative only yes example instance suppose try")
_OFFERS_ANOTHER = HEDGES | words("if otherwise permutations also")
_PLAIN_DENIAL = lazy(r"not [^a-z]+$")
# Brackets that are needed may be left out, as in e^2t, √2x or cos 2t e^t.
_LOOSE = lazy(r"√\w\w|^[^\\]*\^-?\w\w|(?:sin|cos|ln) \w+(?:\\,| )+\w")
# As the Fibonacci number F_n, a unit vector or a group.
_STANDARD_NAME = lazy(rf"_(?:\d?[nk]\b|hat)|(?:{'|'.join(NUMBER_SETS.values())})|nabla")
_SUFFIX = lazy(r"(?:^|[=$~])[\d.]+[A-Za-z](?:_\S+)?$|\dj$")
_SENTENCE = 5


def matching_piece(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """A formula among words, or one side of an equation, matches. It counts if nothing beside it takes it back."""
    first, second = (_pieces(side, context.question) for side in (wanted, given))
    if (first, second) == ([wanted.node], [given.node]) or _PLAIN_DENIAL.match(joined(given.tokens, " ")):
        return None
    matching = [piece for piece in second if any(context.same_object(other, piece) for other in first)]
    if not matching:
        return None
    said = [{word.lower() for word in words_in(side.tokens) if not read_unit(word)} for side in (wanted, given)]
    is_plain = _CHANGES_A_PIECE.isdisjoint(said[0] ^ said[1]) and (said[0] <= said[1] or said[1] <= said[0])
    # An equation may go on from a formula to a number, as in v = √(2gh) ≈ 4.4.
    are_steps = 1 in (len(first), len(second)) and not said[0] | said[1] and bool(variables(matching[0]))
    is_only = is_plain and (len(first + second) == 2 or are_steps) and not contradicts(wanted.text, given.text)
    is_first = first == [wanted.node] and matching[0] == second[0] and _goes_on_to_comment(given)
    return Result(is_only or is_first, "", "only a piece of one is the same as the other")


def _pieces(side: ParsedAnswer, question: Question) -> list[Node]:
    steps = split(side.tokens, "=", "~")
    if len(steps) > 2 and is_equality(side.node):
        runs = steps[bool(name_of(side.node)) :]
    elif side.set_aside(AsideRole.PHRASE, AsideRole.REMARK, AsideRole.CONDITION):
        runs = formulas_among_words(side.tokens)
    else:
        return [side.node]
    return [read("", question, run).node for run in runs if len(run) > 1 or (run and run[0].kind == "number")]


def _goes_on_to_comment(side: ParsedAnswer) -> bool:
    formula = formulas_among_words(side.tokens)[0]
    rest = [token.text.lower() if token.kind == "word" else "" for token in trimmed(side.tokens[len(formula) :])]
    is_comment = len(rest) > 1 and all(rest[:2]) and (CHANGES_MEANING | SPOILERS).isdisjoint(rest[:3])
    return side.tokens[: len(formula)] == formula and is_comment and _OFFERS_ANOTHER.isdisjoint(rest)


def opposite_sign(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """A word such as "loss", an accountant's brackets or a convention may carry the sign."""
    signed = [side for side in (wanted, given) if any(token.text == "-" for token in side.tokens)]
    if len(signed) != 1 or isinstance(stated(signed[0].node), Relation):
        return None
    other = given if signed[0] is wanted else wanted
    is_carried = bool(is_in_brackets(other) or FALLS.search(other.text.lower()))
    if not (is_carried or context.question.wants(Kind.SIGN_BY_CONVENTION)):
        return None
    first, second = (without_unit(stated(side.node)) for side in (wanted, given))
    is_opposite = context.same(first, call("neg", second))
    return Result(is_carried, "", "the two differ in sign, which may be shown in another way") if is_opposite else None


def unread(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """Words, or notation that has no value of its own."""
    for side, other, whose in ((wanted, given, "the reference"), (given, wanted, "the answer")):
        if all(_PLAIN_DENIAL.match(joined(phrase, " ")) for phrase in side.set_aside(AsideRole.PHRASE)):
            continue
        # A finite value is not "does not exist", and no sentence without a number gives 37.
        is_other_kind = (
            status_of(side.text)
            and not holds(other.node, "text")
            and {INFINITY, integer(0)}.isdisjoint([other.node, *children(other.node)])
        )
        kinds = Counter(token.kind for token in side.tokens)
        has_no_value = kinds["word"] > max(_SENTENCE, 3 * kinds["letter"]) and not kinds["number"]
        has_no_value = has_no_value and side is given and real_value(other.node) not in (None, 0, 1, 2)
        is_sure = is_other_kind or has_no_value or are_rivals(wanted.text, given.text, context.question)
        return refuse("", "" if is_sure else f"{whose} was not understood")
    if doubt := strange_word(wanted, given, context.question) or strange_remark(wanted, given, context):
        return refuse("", doubt)
    values = [stated(side.node) for side in (wanted, given)]
    both = call("add", *values)
    named = (wanted.node, given.node) if any(map(is_collection, values)) else values
    first, second = ({arguments(part, "apply")[:1] for part in walk(node)} for node in named)
    is_unread = first != second or derivatives(both) or holds(both, "cases", "antiderivative")
    is_unread = is_unread or any(arguments(value, *ORDERS.values()) for value in values)
    is_unread = is_unread or any(holds(value, "set_builder") and not _is_plain_region(value) for value in values)
    is_unread = is_unread or any(len(arguments(value, "log")) == 1 and not variables(value) for value in values)
    if is_unread or "..." in variables(both):
        return refuse("", "it holds notation that could only be compared as written")
    if _LOOSE.search(wanted.text) or _LOOSE.search(given.text):
        signs = [sorted(token.text for token in side.tokens if token.text not in "(){}*") for side in (wanted, given)]
        return refuse("", "the two differ only in their brackets") if signs[0] == signs[1] else None
    return None


def _is_plain_region(node: Node) -> bool:
    has_equation = any(isinstance(part, Relation) and "=" in part.signs for part in walk(node))
    return not has_equation and len(variables(node)) == 1


def other_kind(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """Two kinds of object may say the same, as a = b and (k, k) do. But one number is no interval, tuple or formula."""
    first, second = _kinds(wanted.node), _kinds(given.node)
    if not (first and second) or first & second:
        return None
    is_one_number = any(real_value(without_unit(stated(side.node))) for side in (wanted, given))
    if is_one_number and "relation" not in first | second:
        return None
    return refuse("", "the two are different kinds of object")


def _kinds(node: Node) -> set[str]:
    """What it can be taken for."""
    items = members(node)
    if items != [node]:
        return set().union(*map(_kinds, items)) | ({"array"} if len(items) > 1 else set())
    value = without_unit(stated(node))
    if rows := rows_of(value):
        return {"array", "region"} if len(rows) == 1 and len(rows[0]) == 2 else {"array"}
    if describes_region(node) or holds(node, "set_builder"):
        return {"region"}
    if not is_equality(node) or not (variables(value) or _letters(node)):
        return {"value"}
    is_relation = not name_of(node) and (_letters(node) & set("xyz") or value == integer(0))
    is_relation = is_relation and not (derivatives(children(node)[0]) or holds(node, "antiderivative"))
    return {"relation"} if is_relation else {"value", "relation"}


def other_letters(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """Letters were taken to be independent, but one that only one side has may stand for something, as q for 1 - p."""
    sides, question = (wanted, given), context.question
    are_equations = all(is_equality(side.node) for side in sides)
    own, others = (
        _letters(side.node if are_equations and not name_of(side.node) else stated(side.node)) for side in sides
    )
    odd = (own ^ others) - {"Reals"}
    if odd and own and others:
        constants = [arbitrary_constants(side.node, context) for side in sides]
        is_family = all(constants) or (constants[0] and question.wants(Freedom.FAMILY))
        odd -= {*"xyzt", *(constants[0] + constants[1] if is_family else ())}
    elif odd and arguments(stated((given if own else wanted).node), "quantity"):
        return refuse("", "one is a formula and the other a measurement")
    elif odd:
        odd = frozenset(name for name in odd if _may_be_a_number(name, wanted if own else given, bool(own), question))
    return refuse("", f"the meaning of {min(odd)} is not known") if odd else None


def _may_be_a_number(name: str, side: ParsedAnswer, is_reference: bool, question: Question) -> bool:
    """Not so a letter of the question. Nor one that a model made up, unless it may be a unit, a scale or a constant."""
    if any(run[0].text == stem_of(name) for run in conditions(side)):
        return True
    if name in question.subscripted or name.rstrip("'") in question.variables:
        return False
    is_standard = _STANDARD_NAME.search(name) or name in SPECIAL_CONSTANTS or is_unit(name)
    is_unknown = name not in "xyz" and (is_reference or len(variables(side.node)) > 2)
    return bool(is_standard or is_unknown or _SUFFIX.search(joined(side.tokens)))


def _letters(node: Node) -> frozenset[str]:
    """Its variables, without the names of its parts and units."""
    node = Group("", entries) if (entries := entries_of(node)) else node
    labels = (
        part.sides[0] if isinstance(part, Relation) else part.args[1]
        for part in walk(node)
        if isinstance(part, Relation) or (isinstance(part, Call) and part.name in ("quantity", "time"))
    )
    return variables(node) - {label.name for label in labels if isinstance(label, Symbol)}
