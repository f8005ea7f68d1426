"""Account for everything in both answers. What reading set aside, or could not read, is checked or makes a doubt."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from mathmark.grading.compare.context import Context, Result, accept, refuse
from mathmark.grading.compare.numbers import stem_of
from mathmark.grading.compare.objects import ReadingRule, same_object
from mathmark.grading.compare.probes import real_value
from mathmark.grading.compare.relations import is_conversion, is_equality, stated_values
from mathmark.grading.compare.rounding import is_rounding_of
from mathmark.grading.compare.statuses import status_of
from mathmark.grading.compare.words import are_rivals, contradicts, word_list
from mathmark.grading.question import Question
from mathmark.grading.read.answers import answer_tokens, read, split, trimmed
from mathmark.grading.read.asides import CHANGES_MEANING, DENIALS, HEDGES, AsideRole, ParsedAnswer
from mathmark.grading.read.parts import is_named, joined
from mathmark.grading.wanted import Kind
from mathmark.maths.special import SPECIAL_CONSTANTS
from mathmark.maths.spellings import NUMBER_SETS, RELATION_SIGNS, SHORT_WORDS, words
from mathmark.maths.tokens import Token
from mathmark.maths.tree import INFINITY, ORDERS, Call, Node, Relation, Symbol, arguments, call, holds, variables, walk
from mathmark.maths.units import is_unit, read_unit

# In a condition these narrow what is claimed. Other words, as in "where C is any constant", only introduce a letter.
_NARROWING = words(
    "odd even prime composite square divisible divides positive negative nonzero nonnegative coprime distinct not "
    "small large only except unless"
)
_NUMBER_SETS = {"integer": "Integers", "integers": "Integers", "real": "Reals", "natural": "Naturals"} | {
    name: name for name in words("Integers Reals Naturals Rationals Complexes")
}
_SPOILERS = HEDGES | DENIALS | words("twice half double minus plus negative inverse reciprocal unless except wrong")
_CASES = words("if otherwise permutations also")
_ONLY_AN_INSTANCE = words("yes example instance suppose try")
# Before a value, these leave it as it is.
_FILLERS = words(
    "a an the it its they we get have has so thus hence therefore then and answer final result value values of in at "
    "on by to for with only exactly just precisely about approximately approx around roughly nearly total equal "
    "simply both all any every integer integers real number numbers point line angle option solution solutions "
    "usd us eur gbp rs cad aud inr rmb"
)
_DIRECTIONS = words(
    "down downward downwards up upward left right inward outward toward towards away loss gain decrease decreases "
    "increase lower higher outflow deficit attractive repulsive absorbed released clockwise opposite south west"
)
_PLAIN_BOUND = re.compile(r"(?:[A-Za-z]\w*(?: _ \S+)? )?(?:>=? [01]|!= 0)")
_ROUNDING_NOTE = re.compile(r"\b\d (?:d \. p|s \. f|dp|d p|s f|decimal|significant|sig)")
_DECIMAL = re.compile(r"[a-z]*~?-?\d*\.\d+(?:e.*|\*10\^.*)?")
_LOOSE = re.compile(r"√\w\w|^[^\\]*\^-?\w\w|(?:sin|cos|ln) \w+(?:\\,| )+\w")
_INDEXED = re.compile(r"_(?:\d?[nk]\b|hat)")
_PLAIN_DENIAL = re.compile(r"not [^a-z]+$")
_MEAN = re.compile(r"(?:E\[|⟨)([^\],⟩]*)[\]⟩]")
_VECTOR = re.compile(r"\\(?:vec|mathbf|boldsymbol) ?\{?([a-z])\b")
_FAMILIAR = words("x y z Reals Integers")
_CONSTANT = re.compile(r"[ABCKck](?:_\d)?")
_OPERATOR_LETTERS = words("d Delta delta nabla")
_MAX_FORMULAS = 8
_SENTENCE = 5


def _conditions(reading: ParsedAnswer) -> list[list[Token]]:
    """Those that hold a relation, without the words that lead up to them."""
    pieces = (piece for tokens in reading.set_aside(AsideRole.CONDITION) for piece in split(tokens, ",", ";", "and"))
    runs = (run for piece in pieces for run in _formulas(piece))
    return [run for run in runs if any(token.text in RELATION_SIGNS for token in run) and not _sets([run])]


def _sets(asides: list[list[Token]]) -> set[str]:
    return {_NUMBER_SETS[token.text] for tokens in asides for token in tokens if token.text in _NUMBER_SETS}


def _check_conditions(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    asides = [side.set_aside(AsideRole.CONDITION) for side in (wanted, given)]
    if not any(asides):
        return None
    question = context.question
    narrowed = [_NARROWING.intersection(token.text for tokens in side for token in tokens) for side in asides]
    sets = [_sets(side) for side in asides]
    if (narrowed[0] ^ narrowed[1]) - question.words - {"positive", "nonzero"} or (
        all(narrowed) and narrowed[0] != narrowed[1]
    ):
        return accept("", "only one of the two has a condition")
    declared = {token.text for tokens in asides[1] for token in tokens if token.kind == "letter"} - sets[1]
    is_beside_the_point = sets[1] and declared and declared.isdisjoint(map(stem_of, _letters(given.node)))
    if all(sets) and (sets[0] != sets[1] or (is_beside_the_point and _letters(given.node))):
        return accept("", "their letters range over different numbers")
    first, second = ([read("", run, question) for run in _conditions(side)] for side in (wanted, given))
    lone = [
        [each for each in own if not any(context.same(each.node, other.node) for other in others)]
        for own, others in ((first, second), (second, first))
    ]
    if any(variables(one.node) & variables(other.node) for one in lone[0] for other in lone[1]):
        return refuse("its condition is another", "its value is the same")
    stated = joined(answer_tokens(question.text)) if any(lone) else ""
    for condition in (*lone[0], *lone[1]):
        if not _PLAIN_BOUND.fullmatch(joined(condition.tokens, " ")) and joined(condition.tokens) not in stated:
            return accept("", "only one of the two has a condition")
    return None


def _check_remarks(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """A remark may say anything in words that leave the value standing, and may repeat numbers that are known."""
    if len(wanted.text) > 4 and contradicts(wanted.text, given.text):
        return refuse("the words beside the value differ")
    said = [
        {word for remark in side.set_aside(AsideRole.REMARK) for word in word_list(joined(remark, " "))}
        for side in (wanted, given)
    ]
    if all(said) and not (said[0] <= said[1] or said[1] <= said[0]):
        return accept("", "their remarks differ")
    for side, other in ((given, wanted), (wanted, given)):
        for remark in side.set_aside(AsideRole.REMARK):
            if joined(remark) not in joined(other.tokens) and not _is_harmless(remark, side, context):
                return accept("", f"the remark “{joined(remark, ' ')[:40]}” could not be checked")
        for lead in side.set_aside(AsideRole.LEAD):
            known = _FILLERS | context.question.words | {token.text.lower() for token in other.tokens}
            # The last word may be a function of the value, as in "cosine 5" and "the cube of 5".
            strange = [token.text for token in lead[-2:] if token.text.lower() not in known and token.text.isascii()]
            if strange and (lead[-1].text == "of" or lead[-1].text in strange):
                return accept("", f"“{strange[0]}” before the value was not understood")
    return None


def _is_harmless(remark: list[Token], reading: ParsedAnswer, context: Context) -> bool:
    if _SPOILERS.intersection(token.text.lower() for token in remark):
        return False
    value = stated_values(reading.node)[0] if is_equality(reading.node) else reading.node
    for run in _formulas(remark):
        is_known = len(run) == 1 and (run[0].kind != "number" or run[0].text in context.question.numbers)
        is_known = is_known or all(token.kind == "letter" or token.text in "._-" for token in run)
        is_known = is_known or _ROUNDING_NOTE.search(joined(remark, " ")) is not None
        if not is_known and not _restates(value, read("", run, context.question).node, context):
            return False
    return True


def _check_units(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    units = [{read_unit(joined(unit, " ")) for unit in side.set_aside(AsideRole.UNIT)} for side in (wanted, given)]
    if all(units) and units[0] != units[1]:
        return refuse("the units differ", "the numbers are the same")
    for side, other in ((given, wanted), (wanted, given)):
        for letters in side.set_aside(AsideRole.UNIT_LETTERS):
            unit = joined(letters, " ")
            is_measured = unit != "g" and _DECIMAL.fullmatch(
                joined(side.tokens).rpartition("=")[2][: -len(joined(letters))]
            )
            has_unit = holds(other.node, "quantity") or bool(other.set_aside(AsideRole.UNIT))
            has_unit = has_unit or letters[0].text[0] in (token.text for token in other.tokens)
            is_long = (letters[0].text in SHORT_WORDS and unit != "mg") or "/" in unit or "°" in side.text
            if not (is_measured or has_unit or is_long or is_named(unit, context.question)):
                return accept("", f"{joined(letters)} may be a unit or a variable")
    return None


def _check_chain(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """Only the end of 2 + 2 = 5 was compared."""
    for chain in (part for part in walk(given.node) if isinstance(part, Relation) and is_equality(part)):
        sides = [side for side in chain.sides if real_value((arguments(side, "quantity") or (side,))[0]) is not None]
        for first, second in pairwise(sides) if given.node != wanted.node else ():
            if not _restates(first, second, context) and not (
                "~" in chain.signs and is_rounding_of(second, first, whole=True)
            ):
                return accept("", "the sides of its equation are not equal")
    return None


def _restates(value: Node, other: Node, context: Context) -> bool:
    result = context.same(value, other)
    return (
        result.matches
        or is_conversion(value, other)
        or result.rule in ("near-rounding", "near-scale", "rounded-answer")
    )


def _check_operators(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """Letters were taken for numbers, so the d of dy/dx may have cancelled, and AB would equal BA."""
    if wanted.node == given.node:
        return None
    values = [stated_values(side.node)[-1] if is_equality(side.node) else side.node for side in (wanted, given)]
    names = [variables(value) for value in values]
    if (names[0] ^ names[1]) & _OPERATOR_LETTERS and any(map(_denominators, values)):
        return refuse("", "a derivative or a difference was read as a product")
    if len({arguments(below, "mul")[-1:] for side in (wanted, given) for below in _denominators(side.node)}) > 1:
        is_same = _denominators(wanted.node) == _denominators(given.node)
        if not is_same or len({variables(below) for below in _denominators(given.node)}) > 1:
            return accept("", "the variables of its derivatives could not be checked")
    has_nabla = "nabla" in variables(wanted.node)
    if has_nabla or (len(names[0]) > 1 and context.question.wants(Kind.MATRIX)):
        first, second = (set(_orders(side.node, has_nabla)) for side in (wanted, given))
        if any((b, a) in second - first for a, b in first - second):
            return accept("", "its factors are in another order, which may matter")
    return None


def _check_marks(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """The tree has no place for the brackets of a mean, or for the arrow that tells a vector from its length."""
    means = [set(_MEAN.findall(joined(side.tokens).rpartition("=")[2])) for side in (wanted, given)]
    if all(means) and len({frozenset(re.sub("[{}]", "", mean) for mean in side) for side in means}) > 1:
        return refuse("", "the two take the means of different things")
    formulas = [side.text.rpartition("=")[2] for side in (wanted, given)]
    for own, other in (formulas, formulas[::-1]):
        for letter in set(_VECTOR.findall(own)) - set(_VECTOR.findall(other)):
            if re.search(rf"(?<![A-Za-z]){letter}\^", _VECTOR.sub("", own)) and wanted.node != given.node:
                return accept("", f"only one of the two has {letter} as a vector")
    return None


def _denominators(node: Node) -> set[Node]:
    """The dx of each dy/dx."""
    quotients = filter(None, (arguments(part, "div") for part in walk(node)))
    return {below for above, below in quotients if variables(above) & variables(below) & _OPERATOR_LETTERS}


def _orders(node: Node, has_nabla: bool) -> Iterator[tuple[str, str]]:
    for part in walk(node):
        bases = ((arguments(factor, "pow") or (factor,))[0] for factor in arguments(part, "mul"))
        names = [base.name for base in bases if isinstance(base, Symbol) and (has_nabla or base.name[0].isupper())]
        yield from (pair for pair in pairwise(names) if not has_nabla or "nabla" in pair)


def _formulas(tokens: list[Token]) -> list[list[Token]]:
    """The stretches between words, each with its unit."""

    def is_prose(neighbours: tuple[Token, Token, Token]) -> bool:
        earlier, before, token = neighbours
        if before.text == "_" or (earlier.text, before.text) == ("_", "{"):
            return False
        is_article = token.upright and token.kind == "letter" and not is_unit(token.text)
        return is_article or (
            token.kind == "word" and not (is_unit(token.text) and before.kind != "word" and token.text != "in")
        )

    start = Token("word", "")
    triples = zip([start, start, *tokens], [start, *tokens], tokens, strict=False)
    runs = (_balanced(trimmed([token for *_, token in run])) for prose, run in groupby(triples, is_prose) if not prose)
    return [run for run in runs if any(token.kind != "sign" for token in run)][:_MAX_FORMULAS]


def _balanced(run: list[Token]) -> list[Token]:
    texts = [token.text for token in run]
    if texts[-1:] == ["("] or (texts[-1:] == [")"] and texts.count(")") > texts.count("(")):
        return trimmed(run[:-1])
    return run[1:] if texts[:1] == ["("] and texts.count("(") > texts.count(")") else run


def _formula_in_words(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """A formula among words matches. It is the answer if it is the only one, and no word changes its meaning."""
    sides = [_candidates(side, context.question) for side in (wanted, given)]
    if sides == [[wanted], [given]] or _PLAIN_DENIAL.match(joined(given.tokens, " ")):
        return None
    matching = [second for second in sides[1] if any(same_object(first, second, context) for first in sides[0])]
    if not matching:
        return None
    if sides[0] == [wanted] and _only_comments_on(matching[0].tokens, given.tokens):
        return accept("", "the words after its formula were not understood")
    said = [{token.text.lower() for token in side.tokens if token.kind == "word"} for side in (wanted, given)]
    is_plain = (CHANGES_MEANING | _SPOILERS | _NARROWING | _ONLY_AN_INSTANCE).isdisjoint(said[0] ^ said[1])
    is_plain = is_plain and (said[0] <= said[1] or said[1] <= said[0])
    if not is_plain or len(sides[0]) + len(sides[1]) > 2 or contradicts(wanted.text, given.text):
        return refuse("", "a formula among its words matches")
    is_one_number = sides[1] == [given] and "and" not in said[0] and not variables(given.node)
    return accept("", "" if is_one_number else "the words around the formula were not understood")


def _only_comments_on(formula: list[Token], tokens: list[Token]) -> bool:
    """Whether the answer opens with this formula, and goes on to a comment rather than to another value."""
    rest = trimmed(tokens[len(formula) :])
    opening = [token.text.lower() for token in rest[:3] if token.kind == "word"]
    is_comment = len(opening) > 1 and rest[0].kind == "word" and (CHANGES_MEANING | _SPOILERS).isdisjoint(opening)
    offers_another = not (HEDGES | _CASES).isdisjoint(token.text.lower() for token in rest)
    return tokens[: len(formula)] == formula and is_comment and not offers_another


def _candidates(reading: ParsedAnswer, question: Question) -> list[ParsedAnswer]:
    if not (holds(reading.node, "text") or reading.set_aside(AsideRole.REMARK, AsideRole.CONDITION, AsideRole.LEAD)):
        return [reading]
    runs = [run for run in _formulas(reading.tokens) if len(run) > 1 or run[0].kind == "number"]
    return [read(reading.text, run, question) for run in runs]


def _opposite_sign(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """A word such as "loss", an accountant's brackets or a convention may carry the sign."""
    texts = [token.text for token in (*wanted.tokens, *given.tokens)]
    if "-" not in texts or not all(
        is_equality(side.node) or not isinstance(side.node, Relation) for side in (wanted, given)
    ):
        return None
    is_in_brackets = any(joined(side.tokens[:2]) == "($" for side in (wanted, given))
    if not (is_in_brackets or _DIRECTIONS.intersection(texts) or context.question.wants(Kind.SIGN_BY_CONVENTION)):
        return None
    first, second = (
        (arguments(node, "quantity") or (node,))[0] for side in (wanted, given) for node in stated_values(side.node)[:1]
    )
    return refuse("", "the two differ only in sign") if context.same(first, call("neg", second)) else None


def _other_brackets(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """Brackets that are needed may be left out, as in e^2t, √2x or cos 2t e^t."""
    sides = (wanted, given)
    if not any(_LOOSE.search(side.text) for side in sides):
        return None
    first, second = (sorted(token.text for token in side.tokens if token.text not in "(){}*") for side in sides)
    return refuse("", "the two differ only in their brackets") if first == second else None


def _unread_text(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    for side, other, whose in ((wanted, given, "the reference"), (given, wanted, "the answer")):
        texts = [part.args[0] for part in walk(side.node) if isinstance(part, Call) and part.name == "text"]
        if all(isinstance(text, Symbol) and _PLAIN_DENIAL.match(text.name) for text in texts):
            continue
        # A finite value is not "does not exist", and no sentence without a number gives 37.
        is_other_kind = status_of(side.text) and not holds(other.node, "text") and INFINITY not in walk(other.node)
        kinds = Counter(token.kind for token in side.tokens)
        has_no_value = kinds["word"] > max(_SENTENCE, 5 * kinds["letter"]) and not kinds["number"]
        has_no_value = has_no_value and side is given and real_value(other.node) not in (None, 0, 1, 2)
        if is_other_kind or has_no_value or are_rivals(wanted.text, given.text, context.question):
            return refuse()
        return refuse("", f"{whose} was not understood")
    return None


def _unread_notation(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    values = [stated_values(side.node)[-1] if is_equality(side.node) else side.node for side in (wanted, given)]
    functions = [
        {part.args[0] for part in walk(value) if arguments(part, "apply") and isinstance(part, Call)}
        for value in values
    ]
    is_unread = any(Symbol("...") in walk(value) or holds(value, "cases", "antiderivative") for value in values)
    is_unread |= any(holds(value, "set_builder") and not _is_plain_region(value) for value in values)
    is_unread |= any(arguments(value, *ORDERS.values()) for value in values)
    is_unread |= any(
        stem_of(name) in NUMBER_SETS.values() and "_" in name for value in values for name in variables(value)
    )
    own, others = (_letters(value) for value in values)
    # As the Fibonacci number F_n, or a unit vector.
    is_unread |= any(_INDEXED.search(name) and name not in context.question.subscripted for name in own ^ others)
    defined = {token.text for side in (wanted, given) for run in _conditions(side) for token in run[:1]}
    is_unread |= any(stem_of(name) in defined for name in own ^ others)
    if is_unread or functions[0] != functions[1]:
        return refuse("", "it holds notation that could only be compared as written")
    question = context.question
    if (
        bool(own) != bool(others)
        and arguments(values[bool(own)], "quantity")
        and not arguments(values[not own], "quantity")
    ):
        return refuse("", "one is a formula and the other a measurement")
    strange = {name for name in own ^ others if stem_of(name) not in question.variables} - _FAMILIAR
    strange = {name for name in strange if not _CONSTANT.fullmatch(name) or not (own and others)}
    # A stray letter in the answer is the model's own, unless it may be a constant, a unit or a misread word.
    may_matter = (
        strange & own or len(strange) > 2 or any(name in SPECIAL_CONSTANTS or is_unit(name) for name in strange)
    )
    if may_matter and (question.is_known or strange & SPECIAL_CONSTANTS.keys()):
        return refuse("", f"the meaning of {min(strange)} is not known")
    return None


def _is_plain_region(node: Node) -> bool:
    has_equation = any(isinstance(part, Relation) and "=" in part.signs for part in walk(node))
    return not has_equation and len(variables(node)) == 1


def _letters(node: Node) -> frozenset[str]:
    """Its variables, without the names of its parts and units."""
    labels = (
        part.sides[0] if isinstance(part, Relation) else part.args[1]
        for part in walk(node)
        if isinstance(part, Relation) or (isinstance(part, Call) and part.name in ("quantity", "time"))
    )
    return variables(node) - {label.name for label in labels if isinstance(label, Symbol)}


MATCH_CHECKS: dict[str, ReadingRule] = {
    "remark": _check_remarks,
    "condition": _check_conditions,
    "unit": _check_units,
    "chain": _check_chain,
    "operator": _check_operators,
    "mean-or-vector": _check_marks,
}
REFUSAL_CHECKS: dict[str, ReadingRule] = {
    "formula-in-words": _formula_in_words,
    "near-sign": _opposite_sign,
    "near-brackets": _other_brackets,
    "unread-text": _unread_text,
    "unread-notation": _unread_notation,
}
