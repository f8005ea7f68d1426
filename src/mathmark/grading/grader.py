"""The grader's front door: from a reference and a reply to a verdict with its reason."""

import re

from mathmark.grading.compare.context import Context, Result
from mathmark.grading.compare.rules import RULES
from mathmark.grading.find import ReadReply, read_reply
from mathmark.grading.find.found import Found
from mathmark.grading.messages import Chat, text_of
from mathmark.grading.patterns import lazy
from mathmark.grading.question import Question
from mathmark.grading.references import Reference, final_answers, reference_text, split_example
from mathmark.grading.strict import strict_verdict
from mathmark.grading.tolerance import parse_tolerance
from mathmark.grading.verdict import Verdict, missing_answer, missing_reference, quoted
from mathmark.grading.wanted import Freedom
from mathmark.maths.languages import has_decimal_comma, in_english, language_of, with_decimal_points
from mathmark.maths.sandbox import run_sandboxed
from mathmark.maths.tree import DepthError, LimitError
from mathmark.maths.work import limited

# Raise this whenever a change can alter a verdict: stored scores are keyed by it.
GRADER_VERSION = "3"


_HAS_WORDS = lazy(r"(?<![\\a-z])[A-Za-z]{2}|[^\0-\x7f]")
_DIGITS = lazy(r"\d+(?:\.\d+)?")

MAX_STEPS = 150_000
# Only for work that escapes the count.
_LAST_GUARD_SECONDS = 10.0


def grade(
    reference: Reference,
    response: Chat,
    question: Chat = None,
    *,
    tolerance: float | str | None = None,
    cut_off: bool = False,
    strict: bool = False,
    starts_in_thinking: bool = False,
) -> Verdict:
    """Mark a reply's final answer against the reference. Safe to call from any thread, and no text makes it raise.

    `tolerance` ("0.01" absolute, "1%" relative) replaces the rounding rules. `cut_off` says that the reply
    hit its token limit, so that only an answer stated outright counts. `strict` wants a stated, worked-out answer
    and a sure match. `starts_in_thinking` says that the chat template opened a thinking block.
    """
    allowed = None if tolerance in (None, "") else parse_tolerance(tolerance or 0)
    context = Context(Question(text_of(question, "user")), RULES, allowed)
    try:
        reply = read_reply(response, question, context.question, cut_off=cut_off, starts_in_thinking=starts_in_thinking)
        return _verdict(reference_text(reference), reply, context, cut_off, strict)
    except Exception as error:
        # One strange reply must not end a run or a training job, and an undecided row is shown to a person.
        return Verdict(
            "undecided", None, f"The reply could not be marked: {type(error).__name__}: {error}"[:300], rule="fault"
        )


def same_answer(first: str, second: str, question: str | None = None) -> bool:
    """Whether two extracted answers are the same, as for a vote: symmetric, and with no rounding."""
    context = Context(Question(question), RULES, rounding=False)
    try:
        return all(
            _compare(one, Found(other, other), context).matches for one, other in ((first, second), (second, first))
        )
    except (ValueError, ArithmeticError):
        return False


def _verdict(reference: str | None, reply: ReadReply, context: Context, cut_off: bool, strict: bool) -> Verdict:
    question, found = context.question, reply.found
    if reference is None:
        return missing_reference(found and found.text)
    if found is None:
        return missing_answer(cut_off)
    reference, is_example = split_example(
        in_english(reference, (language_of(reference) if _HAS_WORDS.search(reference) else None) or reply.language)
    )
    readings = final_answers(reference, question)
    is_local = has_decimal_comma(reply.language)
    try:
        wanted, result = _best(readings, found, is_local, context)
        if not result.doubt:
            doubt = found.doubt_of(
                result.matches, lambda rival: _best(readings, Found(rival, rival), is_local, context)[1].matches
            )
            doubt = doubt or _disagreement(wanted, found, result.matches, is_local, context)
            doubt = doubt or ("" if result else _scattered_parts(wanted, found, reply))
            result = result._replace(doubt=doubt, rule="finding") if doubt else result
    except LimitError as limit:
        reason = f"The answer {quoted(found.text)} could not be marked: {limit}."
        return Verdict("undecided", found.text, reason, rule="limit")
    relation = "matches" if result.matches else "does not match"
    reason = f"The answer {quoted(found.text)} {relation} the reference {quoted(wanted)}"
    is_open = not result and question.wants(Freedom.EXAMPLE, Freedom.ANY_ONE) and not question.options
    if not result and (is_example or (is_open and question.wants(Freedom.EXAMPLE))):
        return Verdict("undecided", found.text, f"{reason}, but the question has many right answers.", rule="example")
    if is_open and not result.doubt:
        result = result._replace(doubt="the question may have other right answers", rule="example")
    elif len(readings) > 1 and not result.doubt:
        result = result._replace(doubt="the reference has several boxes", rule="several-boxes")
    reason += f": {result.remark}." if result.remark else "."
    reason += f" This is not sure: {result.doubt}." if result.doubt else ""
    verdict = Verdict("correct" if result else "wrong", found.text, reason, not result.doubt, result.rule)
    return strict_verdict(verdict, reply, wanted, question) if strict else verdict


def _disagreement(reference: str, found: Found, is_right: bool, is_local: bool, context: Context) -> str:
    """All that the answer's sentence says besides must surely earn the same verdict, or restate a right answer."""
    for leftover in found.leftovers:
        result = _best([reference], Found(leftover, leftover), is_local, context)[1]
        agrees = result.matches == is_right and not result.doubt
        if is_right and not agrees:  # As the reference, the leftover may be a rounding of the answer.
            result = _best([leftover], Found(found.text, found.text), is_local, context)[1]
            agrees = (result.matches and not result.doubt) or result.rule in ("rounded-reference", "near-rounding")
        if not agrees:
            return f"its sentence also says {quoted(leftover)}"
    return ""


def _scattered_parts(reference: str, found: Found, reply: ReadReply) -> str:
    """Prose may give the parts of an answer in several clauses, of which only one was taken."""
    if found.end or not re.search(r", |\b(?:and|or)\b", reference):
        return ""
    wanted, given, near = (set(_DIGITS.findall(text)) for text in (reference, found.text, reply.with_thinking[-300:]))
    return "the other parts may be in the words around it" if wanted <= near and not wanted <= given else ""


def _best(references: list[str], found: Found, is_local: bool, context: Context) -> tuple[str, Result]:
    """The first reading that matches, or else the first. Where commas mark decimals, 24.500 has two."""
    pairs = [(reference, found) for reference in references]
    if is_local:
        local = found._replace(text=with_decimal_points(found.text))
        # A data set's references seldom group thousands with points.
        relaxed = [(with_decimal_points(text) if "," in text else text, local) for text in references]
        is_settled = context.question.writes_decimal_commas and re.search(r"\d[.,]\d{3}\b", found.text)
        pairs = list(dict.fromkeys([*([] if is_settled else pairs), *((text, local) for text in references), *relaxed]))
    results = []
    for reference, answer in pairs:
        results.append((reference, _compare(reference, answer, context)))
        if results[-1][1].matches:
            return results[-1]
    return results[0]


def _compare(reference: str, found: Found, context: Context) -> Result:
    try:
        return compare_here(reference, found, context)
    except (DepthError, RecursionError):
        # The sandbox has a far deeper stack than we may ask of the caller's interpreter.
        return run_sandboxed(f"{__name__}:compare_here", reference, found, context, seconds=_LAST_GUARD_SECONDS)


def compare_here(reference: str, found: Found, context: Context) -> Result:
    with limited(MAX_STEPS, _LAST_GUARD_SECONDS):
        return context.same_text(reference, found.text, found.statement)
