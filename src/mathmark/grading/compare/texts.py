"""Compare two answers as they were written: as options, as words, or else as mathematics."""

import re
from collections.abc import Callable
from typing import NamedTuple

from mathmark.grading.compare.accounts import MATCH_CHECKS, REFUSAL_CHECKS
from mathmark.grading.compare.choices import same_choice, unstyled
from mathmark.grading.compare.context import DIFFERENT, SAME, Context, Result, accept, decide, doubted, refuse
from mathmark.grading.compare.form import FORM_RULES, leaves_an_operator
from mathmark.grading.compare.objects import same_object
from mathmark.grading.compare.readings import OTHER_READINGS, RIVAL_READINGS
from mathmark.grading.compare.statuses import same_status, status_of
from mathmark.grading.compare.words import implied_polarity, names_only, polarity, same_property, same_words, word_list
from mathmark.grading.read.answers import answer_tokens, read
from mathmark.grading.read.asides import ParsedAnswer
from mathmark.grading.wanted import Kind
from mathmark.maths.literals import read_number
from mathmark.maths.tokens import Token
from mathmark.maths.tree import holds
from mathmark.maths.work import spend

_NAME = re.compile(r"\$?(?:\\text\w*\{)?(?:[A-Z][a-z]{2,}|[A-Z]{3,}|[a-z]{4,})\}?\.?\$?")
_WHOLE = re.compile(r"[0-9]{1,99}")
# Such text has only one reading.
_ARITHMETIC = re.compile(r"(?:[+\d{}. ]|\\(?:d?frac|sqrt|pi))*+")
_YES_OR_NO = re.compile(r"(?i)yes|no|true|false|correct")
_RANGE = re.compile(r"^\$?(\d+(?:\.\d+)?) *(?:[-–—]|--|to) *(\d+(?:\.\d+)?)\$?(?=$| [a-z]{3})")
_SHORT_ANSWER = 8
_FROM_A_SENTENCE = "its yes or no was inferred from a sentence"


class Texts(NamedTuple):
    """`statement` is the sentence that gave the answer. Where the reference `is_option`, no piece stands for it."""

    reference: str
    answer: str
    statement: str
    is_option: bool = False


def answers_match(texts: Texts, context: Context) -> Result:
    if texts.reference == texts.answer:
        return SAME._replace(rule="value")
    if _WHOLE.fullmatch(texts.reference) and _WHOLE.fullmatch(texts.answer):
        # Most answers are such, and there is nothing in them to account for.
        return context.same(read_number(texts.reference), read_number(texts.answer))
    spend((len(texts.reference) + len(texts.answer)) // 2)
    result = decide(TEXT_RULES, texts, context)
    if result is not None:
        return result
    wanted, given = (read(text, answer_tokens(text), context.question) for text in texts[:2])
    if wanted.tokens and _spelling(wanted.tokens) == _spelling(given.tokens):
        return SAME._replace(rule="value")
    result = decide(READ_RULES, wanted, given, texts, context)
    return _same_mathematics(wanted, given, context) if result is None else result


def _same_mathematics(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result:
    result = same_object(wanted, given, context)
    if (
        not result
        and not (holds(wanted.node, "text") or holds(given.node, "text"))
        and _ARITHMETIC.fullmatch(wanted.text + given.text)
    ):
        return result
    if not result and (other := decide(OTHER_READINGS, wanted, given, context)) is not None:
        if not other:
            return other
        result = other
    elif result and wanted.node != given.node:
        result = _overruled(result, decide(RIVAL_READINGS, wanted, given, context))
    if not result and (not result.doubt or holds(wanted.node, "text") or holds(given.node, "text")):
        other = decide(REFUSAL_CHECKS, wanted, given, context)
        return result if other is None else other._replace(remark=other.remark or ("" if other else result.remark))
    if result and wanted.node != given.node:
        result = _overruled(result, decide(FORM_RULES, wanted.node, given.node, context))
    if result:
        result = _overruled(result, decide(MATCH_CHECKS, wanted, given, context))
    return result


def _overruled(result: Result, other: Result | None) -> Result:
    return result if other is None else other


def _option(texts: Texts, context: Context) -> Result | None:
    if not texts.is_option:
        return same_choice(texts.reference, texts.answer, texts.statement, context, _same_as_option)
    # In an option, 10 - 20 is a range.
    ranges = [_RANGE.match(unstyled(text)) for text in texts[:2]]
    return Result(len({found and found.groups() for found in ranges}) == 1) if any(ranges) else None


def _same_as_option(option: str, answer: str, context: Context) -> Result:
    return answers_match(Texts(option, answer, answer, is_option=True), context)


def _yes_or_no(texts: Texts, context: Context) -> Result | None:
    reference, answer, statement, _ = texts
    question = context.question
    if _YES_OR_NO.search(reference) and (wanted := polarity(reference)) is not None:
        if (given := polarity(statement)) is not None:
            return _same_after_yes(reference, statement, context) if wanted == given else DIFFERENT
        if answer in ("0", "1") and "true" in question.words:
            return Result(wanted == (answer == "1"), "", "" if answer in question.numbers else "it gives a number")
        if wanted is False and status_of(answer) == "does not exist" and question.wants(Kind.YES_NO):
            return accept("", _FROM_A_SENTENCE)
        return SAME if wanted == implied_polarity(statement, question) else refuse("", _FROM_A_SENTENCE)
    if not _YES_OR_NO.search(answer) or (given := polarity(answer)) is None:
        return None
    status = status_of(reference)
    if status and status_of(answer):
        return None
    wanted = False if status == "does not exist" else None
    if wanted is None and (status or len(reference.split()) > 2) and question.wants(Kind.YES_NO):
        wanted = implied_polarity(reference, question)
    return None if wanted is None else Result(wanted == given, "", _FROM_A_SENTENCE)


def _same_after_yes(reference: str, answer: str, context: Context) -> Result:
    """Reasons may follow a yes or no, but so may further answers."""
    said = [word_list(text) for text in (reference, answer)]
    if all(polarity(word) is not None or word in (",", ";", "and") for word in said[0]) and len(said[0]) > 1:
        wanted, given = ([polarity(word) for word in side if polarity(word) is not None] for side in said)
        return Result(wanted == given)
    return doubted(SAME, _doubt_of_values(reference, answer, context))


def _doubt_of_values(reference: str, answer: str, context: Context) -> str:
    """The verdict rested on words, though there is mathematics beside them."""
    wanted, given = (
        {
            word
            for word in word_list(text)
            if (word == "infinite" or not word.isalpha() or len(word) == 1) and word not in ",;a"
        }
        for text in (reference, answer)
    )
    is_short = len(word_list(reference)) <= _SHORT_ANSWER
    differ = wanted and wanted != given and ((given and is_short) or context.question.asks_for_several)
    return "the values beside its words differ" if differ else ""


def _status(texts: Texts, context: Context) -> Result | None:
    wanted = status_of(texts.reference)
    given = wanted and (status_of(texts.statement) or status_of(texts.answer))
    if given == "cannot be determined" and texts.reference.strip(".").lower() == "none":
        # That is how some banks mark a problem that lacks a fact.
        return SAME
    if not (wanted and given):
        return None
    result = same_status(wanted, given, context)
    return doubted(result, _doubt_of_values(texts.reference, texts.answer, context)) if result else result


def _words(wanted: ParsedAnswer, given: ParsedAnswer, texts: Texts, context: Context) -> Result | None:
    is_name, question = _NAME.fullmatch(texts.reference) is not None, context.question
    if not (is_name or holds(wanted.node, "text") or _is_prose(wanted.tokens) or _is_prose(given.tokens)):
        return None
    if any(
        same_words(texts.reference, text, question, whole=texts.is_option) for text in {texts.statement, texts.answer}
    ):
        return SAME
    if same_property(texts.reference, texts.answer, question):
        return SAME
    if is_name and names_only(texts.reference, texts.statement, question):
        return accept("", "the name was picked out of a sentence")
    # Multiplied out, Amy would equal May.
    are_letters = all(token.kind == "letter" for token in wanted.tokens + given.tokens) and len(wanted.tokens) > 2
    if not (is_name and are_letters):
        return None
    is_reordered = sorted(_spelling(wanted.tokens)) == sorted(_spelling(given.tokens))
    return refuse("", "the letters may be factors" if is_reordered and texts.reference.isalpha() else "")


def _operator_left(wanted: ParsedAnswer, given: ParsedAnswer, texts: Texts, context: Context) -> Result | None:
    return refuse("it is not worked out") if leaves_an_operator(wanted.node, given.node, context.question) else None


def _spelling(tokens: list[Token]) -> list[str]:
    """The tokens' texts, without braces around a single token."""
    texts: list[str] = []
    for token in tokens:
        if token.text == "}" and texts[-2:-1] == ["{"] and len(texts[-1]) == 1:
            del texts[-2]
        else:
            texts.append(token.text)
    return texts


def _is_prose(tokens: list[Token]) -> bool:
    kinds = {token.kind for token in tokens}
    return "word" in kinds and "number" not in kinds


TEXT_RULES: dict[str, Callable[[Texts, Context], Result | None]] = {
    "option": _option,
    "yes-or-no": _yes_or_no,
    "status": _status,
}
READ_RULES: dict[str, Callable[[ParsedAnswer, ParsedAnswer, Texts, Context], Result | None]] = {
    "words": _words,
    "operator-left": _operator_left,
}
