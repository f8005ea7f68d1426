"""Two answers have the same value. That is sure only if all else in them is known to be harmless.

All else is: a word that only one of them has, what reading set aside, the names of the values, the earlier sides of an
equation, and notation whose letters were taken for numbers.
"""

import re
from itertools import pairwise

from mathmark.grading.compare.collections import members
from mathmark.grading.compare.context import Context, Result, accept, refuse
from mathmark.grading.compare.evaluated import OPERATORS
from mathmark.grading.compare.numbers import stem_of
from mathmark.grading.compare.probes import real_value
from mathmark.grading.compare.relations import derivatives, is_equality, name_of, stated, without_unit
from mathmark.grading.compare.rounding import is_rounding_of
from mathmark.grading.compare.words import contradicts
from mathmark.grading.patterns import lazy
from mathmark.grading.question import Question
from mathmark.grading.read.answers import formulas_among_words, read, split
from mathmark.grading.read.asides import DENIALS, FALLS, HEDGES, RISES, AsideRole, ParsedAnswer
from mathmark.grading.read.parts import joined
from mathmark.grading.wanted import Kind
from mathmark.maths.spellings import GREEK_NAMES, RELATION_SIGNS, words
from mathmark.maths.tokens import Token
from mathmark.maths.tree import Node, Relation, children, holds, variables, walk
from mathmark.maths.units import is_unit, read_unit

# These leave a value as it is: they introduce it, say how it was rounded, or declare one of its letters.
_HARMLESS = words(
    "a an the it its they there this that we get have has is are was be being so thus hence therefore then and or "
    "answer final result value of in at on by to for with as only exactly just precisely about approximately approx "
    "around roughly nearly total equal simply both all any every each some number point line angle option solution "
    "unit old us rs cad aud inr rmb respectively namely which where when rounded correct nearest decimal place "
    "significant sig fig figure digit dp sf whole exact form arbitrary constant free parameter scalar real integer "
    "integration squared cubed micro am pm o clock diverge converge"
)
SPOILERS = (HEDGES - {"or"}) | DENIALS | words("twice half double minus plus reciprocal unless except wrong")
_NUMBER_SETS = {"integer": "Integers", "integers": "Integers", "real": "Reals", "natural": "Naturals"} | {
    name: name for name in words("Integers Reals Naturals Rationals Complexes")
}
# Where a function of one of the usual variables is defined. A bound on any other letter narrows the answer.
_DOMAIN = lazy(r"[xytsn](?:>=?[01]|!=0)")
_ROUNDING_NOTE = lazy(r"\b\d (?:d \. p|s \. f|dp|d p|s f|decimal|significant|sig)")
_IN_BRACKETS = lazy(r"\$?\(\$?[\d.]+%?\)")
_AS_OFTEN_VARIABLES = words("m g mg h s L A")
_VECTOR = r"\\(?:vec|mathbf|boldsymbol) ?\{?([A-Za-z])\b\}?"
_OPERATOR_MARKS = lazy(r"\\times|×|\^|⟩|\\rangle|\]")
_NOT_A_NUMBER = lazy(
    rf"∇|\\nabla|(?:⟨|\\langle)[^,]*(?:⟩|\\rangle)|E\}}?\[|\\\||{_VECTOR} ?(?:\\times|×|\\cdot|·)|{_VECTOR}.*\b\2\^"
)


def _stem(word: str) -> str:
    return word.lower().removesuffix("s")[:5]


def words_in(*runs: list[Token]) -> list[str]:
    return [token.text for tokens in runs for token in tokens if token.kind == "word"]


def strange_word(wanted: ParsedAnswer, given: ParsedAnswer, question: Question) -> str:
    """The first word that only one of the two has, and that may bear on its value."""
    for side, other in ((given, wanted), (wanted, given)):
        if not words_in(side.tokens):
            continue
        shared = set(map(_stem, words_in(other.tokens, *side.set_aside(AsideRole.PHRASE))))
        # A label only names the value, unless it qualifies the other side's name, as "cube of x" does.
        names = words_in(*(label for label in side.set_aside(AsideRole.LABEL) if label[-1].text != name_of(other.node)))
        names += re.findall(r"_ (?:\{ )?(\w+)", joined(side.tokens, " "))
        for before, token in pairwise([Token("sign", "="), *side.tokens]):
            if (
                token.kind == "word"
                and _stem(token.text) not in shared
                and not _is_known(token, before, names, question)
            ):
                return f"“{token.text}” was not understood"
    return ""


def _is_known(token: Token, before: Token, names: list[str], question: Question) -> bool:
    word = token.text.lower()
    if word in _HARMLESS or word.removesuffix("s") in _HARMLESS or is_unit(token.text):
        return True
    is_asked = _stem(word) in map(_stem, question.words)
    if FALLS.fullmatch(word):
        return is_asked and not any(map(RISES.fullmatch, question.words))
    if RISES.fullmatch(word):
        return is_asked or not any(map(FALLS.fullmatch, question.words))
    # What is counted, as in "5 apples" and "per share", but not "5 tenths".
    is_plural = word.endswith(("s", "people", "children", "men")) and not word.endswith(("ss", "ths", "times"))
    is_counted = before.text == "per" or (
        (before.text in ")}" or before.kind == "number") and (is_plural or not word.isascii())
    )
    return word not in SPOILERS and (is_asked or is_counted or token.text in names)


def conditions(side: ParsedAnswer) -> list[list[Token]]:
    return [run for run in _in_conditions(side) if _is_relation(run) and not _sets([run])]


def _in_conditions(side: ParsedAnswer) -> list[list[Token]]:
    """Their formulas. Of n = 1, 2, ... only the first value says anything."""
    asides = (split(tokens, ",", ";", "and") for tokens in side.set_aside(AsideRole.CONDITION))
    pieces = (piece for each in asides for piece in (each[:2] if joined(each[-1]) == "..." else each))
    return [run for piece in pieces for run in formulas_among_words(piece)]


def _is_relation(run: list[Token]) -> bool:
    return any(token.text in RELATION_SIGNS for token in run)


def _sets(asides: list[list[Token]]) -> set[str]:
    return {_NUMBER_SETS[token.text] for tokens in asides for token in tokens if token.text in _NUMBER_SETS}


def word_left(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    if len(wanted.text) > 4 and contradicts(wanted.text, given.text):
        return refuse("the words beside the value differ")
    return accept("", doubt) if (doubt := strange_word(wanted, given, context.question)) else None


def condition_left(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    asides, question = [side.set_aside(AsideRole.CONDITION) for side in (wanted, given)], context.question
    if not any(asides):
        return None
    first, second = ([read("", question, run) for run in conditions(side)] for side in (wanted, given))
    lone = [
        [each for each in own if not any(context.same(each.node, other.node) for other in others)]
        for own, others in ((first, second), (second, first))
    ]
    if any(variables(one.node) & variables(other.node) for one in lone[0] for other in lone[1]):
        return refuse("its condition is another", "its value is the same")
    for condition in (*lone[0], *lone[1]):
        if not _DOMAIN.fullmatch(joined(condition.tokens)) and all(
            condition.node != each.node for each in question.formulas
        ):
            return accept("", "only one of the two has a condition")
    sets = [_sets(side) for side in asides]
    declared = {token.text for tokens in asides[1] for token in tokens if token.kind == "letter"} - sets[1]
    letters = set(map(stem_of, variables(given.node)))
    is_narrowed = sets[1] - {"Reals"} and not sets[0] and declared - set("jklmnt") - question.variables
    if is_narrowed or (all(sets) and (sets[0] != sets[1] or (declared and letters and declared.isdisjoint(letters)))):
        return accept("", "their letters range over different numbers")
    return None


def strange_remark(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> str:
    """The mathematics in a remark may name a letter, repeat a number of the question or restate the value."""
    for side, other in ((given, wanted), (wanted, given)):
        runs = [run for run in _in_conditions(side) if not _is_relation(run)]
        for remark in side.set_aside(AsideRole.REMARK):
            runs += [] if _ROUNDING_NOTE.search(joined(remark, " ")) else formulas_among_words(remark)
        for run in runs:
            is_known = joined(run) in context.question.numbers or all(map(_is_of_a_name, run, [run[0], *run]))
            is_known = is_known or joined(run, " ") in joined(other.tokens, " ")
            if not is_known and not _restates(stated(side.node), read("", context.question, run).node, context):
                return f"the remark “{joined(run, ' ')[:40]}” could not be checked"
    return ""


def _is_of_a_name(token: Token, before: Token) -> bool:
    return token.kind == "letter" or token.text in ".,_-{}" or before.text == "_"


def remark_left(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    if doubt := strange_remark(wanted, given, context):
        return accept("", doubt)
    first, second = (
        {_stem(word) for word in words_in(*side.set_aside(AsideRole.REMARK)) if word.lower() not in _HARMLESS}
        for side in (wanted, given)
    )
    if first - second and second - first:
        return accept("", "their remarks differ")
    chains = (part for part in walk(given.node) if isinstance(part, Relation) and {"=", "~"}.issuperset(part.signs))
    for chain in chains if given.node != wanted.node else ():
        for one, then in pairwise(side for side in chain.sides if real_value(without_unit(side)) is not None):
            if not (_restates(one, then, context) or ("~" in chain.signs and is_rounding_of(then, one, whole=True))):
                return accept("", "the sides of its equation are not equal")
    return None


def _restates(value: Node, other: Node, context: Context) -> bool:
    result = context.same(value, other)
    return result.matches or result.rule in ("near-rounding", "near-scale", "rounded-answer")


def mark_left(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """A unit that the tree has no place for or that may be a variable, and brackets that may be a minus sign."""
    units = [[joined(unit, " ") for unit in side.set_aside(AsideRole.UNIT)] for side in (wanted, given)]
    is_bound = isinstance(wanted.node, Relation) and not is_equality(wanted.node)
    if is_bound and all(units) and set(map(read_unit, units[0])) != set(map(read_unit, units[1])):
        return refuse("the units differ", "the numbers are the same")
    if is_in_brackets(wanted) != is_in_brackets(given):
        return accept("", "an accountant's brackets make a number negative")
    for side, other in ((given, wanted), (wanted, given)):
        for unit in side.set_aside(AsideRole.UNIT):
            may_be_letters = not unit[0].upright and joined(unit) in _AS_OFTEN_VARIABLES
            is_shared = other.set_aside(AsideRole.UNIT) or unit[0].text[0] in (token.text for token in other.tokens)
            if may_be_letters and not is_shared and read_unit(unit[0].text) not in context.question.units:
                return accept("", f"{joined(unit)} may be a unit or a variable")
    return None


def is_in_brackets(side: ParsedAnswer) -> bool:
    return len(side.tokens) < 7 and _IN_BRACKETS.fullmatch(joined(side.tokens)) is not None


def name_left(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """A name may be left off. Where both have one, they must be spellings of one name, or the writers' own."""
    first, second = (
        {name for item in members(side.node) if is_equality(item) and (name := name_of(item))}
        for side in (wanted, given)
    )
    if is_equality(given.node) and not (second or isinstance(wanted.node, Relation) or holds(given.node, *OPERATORS)):
        left, question = children(given.node)[0], context.question
        is_function = len(variables(left)) == 1 and variables(left) <= question.variables
        if is_function and all(left != formula.node for formula in question.formulas):
            return accept("", f"its left side is not {min(variables(left))} itself")
    # The subject of an equation that has been rearranged is no name.
    theirs, own = first - second - variables(given.node), second - first - variables(wanted.node)
    for name in sorted(own) if theirs else ():
        if not any(_may_name_the_same(other, name, context.question) for other in theirs):
            return accept("", f"{name} may not be the reference's {min(theirs)}")
    return None


def _may_name_the_same(wanted: str, given: str, question: Question) -> bool:
    shorter, longer = sorted((re.sub("[{}]", "", name.lower()) for name in (wanted, given)), key=len)
    if longer.startswith(shorter) and not longer[len(shorter) :].startswith(("'", "^")):
        return True
    are_letters = [len(stem) == 1 or stem in GREEK_NAMES for stem in map(stem_of, (wanted, given))]
    if not all(are_letters):
        return any(are_letters) or shorter in longer
    is_own = question.is_known and stem_of(wanted) not in question.variables and stem_of(wanted) != stem_of(given)
    return is_own or {wanted, given} == {"y", "f"}


def operator_left(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """Letters were taken for numbers, so the d of dy/dx may have cancelled, and AB would equal BA."""
    sides, nodes = (wanted, given), [wanted.node, given.node]
    texts = [side.text for side in sides]
    if not all(is_equality(node) and not name_of(node) for node in nodes):
        texts, nodes = [text.rpartition("=")[2] for text in texts], list(map(stated, nodes))
    quotients = [derivatives(node) for node in nodes]
    if quotients[0] != quotients[1] and (
        all(quotients) or not any("'" in name for node in nodes for name in variables(node))
    ):
        return Result(all(quotients), "", "its derivatives could not be compared")
    if nodes[0] != nodes[1] and len({children(quotient)[1] for quotient in quotients[0]}) > 1:
        return accept("", "the variables of its derivatives could not be checked")
    is_alike = nodes[0] == nodes[1] and len({tuple(_OPERATOR_MARKS.findall(text)) for text in texts}) == 1
    capitals = [name for name in variables(nodes[0]) if name[0].isupper()]
    may_be_matrices = len(capitals) > 1 and context.question.wants(Kind.MATRIX)
    if not is_alike and (may_be_matrices or any(map(_NOT_A_NUMBER.search, texts))):
        return accept("", "its letters may stand for vectors, matrices or means, and were compared as numbers")
    return None
