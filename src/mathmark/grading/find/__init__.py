"""Find the answer that a reply ends by asserting. Nothing here ever sees the reference."""

import re
from typing import NamedTuple

from mathmark.grading.find.box_groups import final_boxes
from mathmark.grading.find.closing import breaks_off, closing_answer, concludes
from mathmark.grading.find.fields import json_field, tagged
from mathmark.grading.find.found import Found
from mathmark.grading.find.own_words import own_words
from mathmark.grading.find.spans import opens_with_value
from mathmark.grading.find.stance import is_remark, lead_in, sentence_around
from mathmark.grading.find.statements import correction, last_statement
from mathmark.grading.find.wording import CONCLUSION, RETRACTION
from mathmark.grading.messages import Chat, has_thinking_apart, opens_thinking, text_of
from mathmark.grading.patterns import any_of, lazy
from mathmark.grading.question import Question
from mathmark.grading.wanted import Kind
from mathmark.maths.languages import in_english, language_of
from mathmark.maths.thinking import visible_text

MAX_REPLY_CHARACTERS = 1_000_000

_NEXT_PROBLEM = lazy(r"\n[#* ]{0,6}(?:Question|Problem|Q|Human|User)(?: \d+)?\**:|\f")
_LEMMA = lazy(any_of("Lemma, Claim, Proposition, Theorem, Fact, Step") + r"[ \d]*(?:[.:*(]|\n)(?:(?!\n#).)*$", re.S)
_APPROXIMATION = lazy(any_of("approximately, about, roughly") + r"|≈|\\approx")
_ASSERTS = lazy(any_of("is, are, be, equals") + r"[ ,:$\\(\[]*$|\*\*\W*$", re.I)
_CONTRADICTION = lazy(
    r"(?:\((?:but|(?:al)?though|however|no,)|[(,;—] ?(?:but |though )?(?:really|actually|in fact|in truth|or rather))"
    r"(?:,? (?!not\b)[a-z']+){0,4} [$\\(*]*(-?\d+(?:[.,/]\d+)*)"
)
_TWO_ENDINGS = "the reply also asserts another answer"


class ReadReply(NamedTuple):
    found: Found | None
    language: str | None
    with_thinking: str


def read_reply(
    response: Chat, prompt: Chat, question: Question, *, cut_off: bool, starts_in_thinking: bool
) -> ReadReply:
    whole = text_of(response, "assistant")
    if (starts_in_thinking or opens_thinking(prompt)) and not has_thinking_apart(response):
        whole = f"<think>{whole}"
    visible = visible_text(whole)[-MAX_REPLY_CHARACTERS:]
    language = language_of(visible) or question.language
    text, printed = own_words(visible)
    text = in_english(text, language).strip()
    found = _final_answer(text, question, cut_off)
    if found and (
        other := _CONTRADICTION.search(found.statement + text[found.end : found.end + 120] * bool(found.end))
    ):
        found = found.beside(other[1], doubt=_TWO_ENDINGS)
    is_own = found and (found.is_stated or concludes(found.statement))
    if printed and not (is_own or cut_off) and (output := _final_answer(printed, question, cut_off)):
        found = output._replace(is_stated=False, doubt="it is a tool's output, which the reply does not assert")
    return ReadReply(found, language, whole)


def _final_answer(text: str, question: Question, cut_off: bool) -> Found | None:
    """A cut-off reply must have stated its answer outright."""
    # A base model may answer, then invent a further problem and answer that too.
    if (further := _NEXT_PROBLEM.search(text)) and (found := stated_answer(text[: further.start()], question)):
        last = None if further[0] == "\f" else stated_answer(text[further.end() :], question)
        return found.beside(last.text) if last else found
    found = stated_answer(text, question)
    if cut_off:
        return None if found and text.endswith(found.statement) and breaks_off(found.statement) else found
    if found is None and (result := json_field(text, "result")) and not re.search(r"\w", text[result.end :]):
        # Tools answer in this form too, so it yields to the reply's own conclusion.
        before = closing_answer(text[: result.start].rstrip(), question)
        found = before.beside(result.text) if before and concludes(before.statement) else result
    elif found is None:
        found = closing_answer(text, question)
    elif _is_remark(text, found, question):
        closing = closing_answer(text, question)
        found = closing.beside(found.text) if closing and found.text not in closing.statement else found
    elif len(rest := text[found.end :].strip("$\\]).* \n")) > 8:
        closing = closing_answer(rest, question) if re.search(rf"(?i){CONCLUSION}|\*\*", rest[-600:]) else None
        found = _outranking(text, found, closing, question) if closing and concludes(closing.statement) else found
    return None if found is None or found.text in ("", "null") else found


def stated_answer(text: str, question: Question) -> Found | None:
    """The last field, box or announced answer."""
    if field := tagged(text) or json_field(text, "answer"):
        inside = _in_free_text(field.text, question) or closing_answer(field.text, question) or field
        found = inside._replace(start=field.start, end=field.end, is_stated=True)
        later = _in_free_text(text[field.end :], question)
        if later is None or _is_remark(text[field.end :], later, question):
            return found
        later = later._replace(start=field.end + later.start, end=field.end + later.end)
        return later.beside(found.text) if text[field.end - 1] != ">" else found.beside(later.text, doubt=_TWO_ENDINGS)
    return _in_free_text(text, question)


def _in_free_text(text: str, question: Question) -> Found | None:
    boxed = final_boxes(text, question)
    found = last_statement(text, question, boxed.end if boxed else 0)
    if boxed and found:
        found = _outranking(text, boxed, found, question)
    elif boxed and _is_remark(text, boxed, question):
        earlier = last_statement(text[: boxed.start].rpartition(".")[0], question)
        found = earlier and earlier.beside(boxed.text)
    found = found or boxed
    return found and (correction(text, question, found) or found)


def _is_remark(text: str, found: Found, question: Question) -> bool:
    return is_remark(sentence_around(text, found.start, found.start), question)


def _outranking(text: str, earlier: Found, later: Found, question: Question) -> Found:
    """Choose between a stated answer and a later answer line or conclusion. The other stays as its rival."""
    lead = lead_in(text, earlier.start)
    is_final = "answer" in lead or text.endswith("####", 0, earlier.start)
    is_concluded = is_final or re.search(CONCLUSION, lead)
    is_plain = later.is_stated and opens_with_value(later.statement)
    # "The answer is m + n" only repeats what was asked for.
    is_formula = is_plain and earlier.text.isdigit() and not re.search(r"\d|\\[a-z]|^\W*[A-K]\b", later.text)
    sentence = sentence_around(text, later.start, later.start) if later.is_stated else ""
    is_passing = is_remark(sentence, question, after_answer=is_final) or _APPROXIMATION.search(later.statement)
    if earlier.text == later.text or is_formula or is_passing:
        return earlier.beside(later.text)
    if later.is_stated and RETRACTION.search(text[earlier.end : later.start][-600:]):
        return later
    before = later.statement.partition(later.text)[0]
    has_number = re.search(r"\d", later.text) and (later.is_stated or _ASSERTS.search(before[-20:]))
    is_answer = has_number or question.wants(Kind.IN_WORDS) or (later.is_stated and len(later.text.split()) == 1)
    is_lemma = not is_concluded and _LEMMA.search(text[max(0, earlier.start - 300) : earlier.start])
    if is_plain or (is_lemma and (is_answer or later.is_stated or "**" in later.statement)):
        return later.beside(earlier.text)
    if not is_answer or earlier.text in later.statement or (is_final and not later.is_stated):
        return earlier.beside(later.text)
    if is_concluded and not later.is_stated:
        return earlier.beside(later.text, doubt=_TWO_ENDINGS)
    return later.beside(earlier.text, doubt="" if later.is_stated and not is_concluded else _TWO_ENDINGS)
