"""Find a reply's final answer. Nothing here ever sees the reference."""

import re
from typing import NamedTuple

from mathmark.grading.find.box_groups import final_boxes
from mathmark.grading.find.closing import breaks_off, closing_answer
from mathmark.grading.find.fields import field_answer
from mathmark.grading.find.found import Found
from mathmark.grading.find.statements import correction, last_statement
from mathmark.grading.messages import Chat, has_thinking_apart, opens_thinking, text_of
from mathmark.grading.question import Question
from mathmark.maths.languages import in_english, language_of
from mathmark.maths.thinking import ends_in_thinking, visible_text

MAX_REPLY_CHARACTERS = 1_000_000

_CODE = re.compile(r"```(?:python|py)\n.*?(?:```|\Z)|\[asy\].*?(?:\[/asy\]|\Z)", re.DOTALL)
_CALCULATOR_NOTE = re.compile(r"<<[^<>\n]{1,200}>>")
_UNDERSCORED = re.compile(r"(?<!\w)__([^_\n]{1,200})__(?!\w)")
_BOX_TOKENS = re.compile(r"<\|begin_of_box\|>((?:(?!<\|).){1,2000})<\|end_of_box\|>", re.DOTALL)
# Small models copy the prompt's empty box below their answer.
_EMPTY_BOX_LINE = re.compile(r"^[ $]{0,9}(?:\\\[\s{0,3})?\\boxed\{ ?\}(?:\s{0,3}\\\])?[ $.]{0,9}$", re.MULTILINE)
_END_OF_TEXT = re.compile(r"(?:<[|｜]end.?of.?(?:text|sentence)[|｜]>|</s>|<eos>)(?=\s*[^\s<])")
_SPECIAL_TOKEN = re.compile(r"<[|｜][\w▁]{1,40}[|｜]>|</?s>|<(?:eo[a-z]|pad|(?:end|start)_of_turn)>|<turn\|>")
_NEXT_PROBLEM = re.compile(r"\n[#* ]{0,6}(?:Question|Problem|Q|Human|User)(?: \d+)?\**:|\f")


class Reply(NamedTuple):
    found: Found | None
    language: str | None
    ends_in_thinking: bool


def read_reply(response: Chat, prompt: Chat, question: Question, *, cut_off: bool, starts_in_thinking: bool) -> Reply:
    text = text_of(response, "assistant")
    if (starts_in_thinking or opens_thinking(prompt)) and not has_thinking_apart(response):
        text = f"<think>{text}"
    language = language_of(text) or question.language
    found = find_answer(readable_text(text, language), question, cut_off=cut_off)
    return Reply(found, language, ends_in_thinking(text))


def readable_text(response: str, language: str | None) -> str:
    """What the reply says to its reader, without code or a model's special tokens, and with its cues in English."""
    text = visible_text(response)[-MAX_REPLY_CHARACTERS:]
    if "<" in text:
        text = _BOX_TOKENS.sub(lambda box: rf"\boxed{{{box[1].strip()}}}", _CALCULATOR_NOTE.sub("", text))
        text = _SPECIAL_TOKEN.sub("", _END_OF_TEXT.sub("\n\f", text))
    if r"\boxed{}" in text or r"\boxed{ }" in text:
        text = _EMPTY_BOX_LINE.sub("", text)
    if "__" in text:
        text = _UNDERSCORED.sub(r"**\1**", text)
    return in_english(_CODE.sub("\n", text), language).strip()


def find_answer(text: str, question: Question, *, cut_off: bool = False) -> Found | None:
    """The last answer that a readable text commits to. A cut-off reply must have stated one outright."""
    # A base model may answer, then invent a further problem and answer that too.
    if (next_problem := _NEXT_PROBLEM.search(text)) and (
        found := stated_answer(text[: next_problem.start()], question)
    ):
        return found
    found = stated_answer(text, question) or (None if cut_off else closing_answer(text, question))
    if found is None or found.text in ("", "null"):
        return None
    return None if cut_off and text.endswith(found.statement) and breaks_off(found.statement) else found


def stated_answer(text: str, question: Question) -> Found | None:
    if field := field_answer(text):
        inside = _in_free_text(field.text, question) or closing_answer(field.text, question) or field
        return inside._replace(is_stated=True)
    return _in_free_text(text, question)


def _in_free_text(text: str, question: Question) -> Found | None:
    boxed = final_boxes(text, question)
    found = last_statement(text, question, after=boxed) or boxed
    return found and (correction(text, question, found) or found)
