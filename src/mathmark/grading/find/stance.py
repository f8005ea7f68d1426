"""What the words around a value make of it: an assertion, a denial, a passing remark or one guess of several."""

import re
from functools import lru_cache

from mathmark.grading.find.spans import opens_with_value, stated_value
from mathmark.grading.find.wording import CONCLUSION, HEDGE, REJECTION, RETRACTION, plain, sentences
from mathmark.grading.patterns import any_of, lazy, phrases
from mathmark.grading.question import Question

_REACH = 240
_DENIALS = any_of(
    "not, isn't, can't, cannot, never, no way, neither, nor, anything but, rule out, rather than, instead of, "
    "wrong answer, incorrect answer, don't think, don't believe, wouldn't say"
)
_LINKS = any_of(
    "be, is, would, equal, to, just, simply, really, actually, possibly, option, choice, think, believe, that, it, "
    "it's, the answer"
)
_DENIAL = lazy(rf"(?:{_DENIALS}(?: {_LINKS})*|answer (?:\\neq?|≠)) ?:?$")
_ASIDE_LABELS = any_of("note, remark, aside, check, sanity check, verification, bonus, tip, caution")
_ASIDES = any_of(
    "for comparison, for reference, for example, e.g., by the way, incidentally, as a check, as an aside, a common"
)
_ASIDE = lazy(rf"\W*(?:{_ASIDE_LABELS} ?:|{_ASIDES})|\((?!\w{{1,3}}\)|part)[a-z]{{2}}(?:[^()]|\([^()]*\))*+\W*$")
_SUPPOSING = lazy(any_of("if, had, were, without, otherwise, instead, suppose, unless") + "(?! loss)")
_OTHER_READING = phrases(r"instead, meant, intended, you, interpret\w*, prefer\w*")
_GOES_ON = lazy(rf"\W*(?:{CONCLUSION}|final|part \(?\w\b|\w{{1,3}}\))")
_STOP = lazy(r"(?<!e\.g)[.!?][*)$]*(?:\s|$)|\n")
_COULD_BE = r"(?:it|that|the answer) (?:could|might|may)(?: also| instead| well)? be"
_OFFER = lazy(
    rf"(?P<unit>[a-z]+\b)?[ ,.;(]*(?:(?:but|(?:al)?though|and|however,?) )?"
    rf"(?P<cue>(?:(?:{HEDGE}|{_COULD_BE}),? ?)+)(?:it(?:'s| is)(?: also)?)?:? ?",
    re.IGNORECASE,
)
_OFFERED_FIRST = lazy(rf"(?:^|\b(?:is|be|either|maybe|answer):? )(-?\d+(?:[./]\d+)?|\([a-k]\))(?: ?,? {HEDGE})+$")
_OPTION = lazy(r"(?:option |choice )?(\([A-Ka-e]\)|[A-K]\b(?! [a-z]{2,}\b(?<! or)))")
_RESTATES = lazy(any_of(r"about, approx\w*, roughly, equivalent\w*, simply, in, as, more, to") + r"|≈|\\approx")
_WITH_UNIT = lazy(r"[^a-z]*\d\$? (?!or\b|if\b|depending|maybe|perhaps|instead|too\b|as\b)[a-z]")
_LAYOUT = lazy(r"\\[\[\](),; ]|\\q?quad|\\text\{|[$*]|\s")


def lead_in(text: str, start: int) -> str:
    """The plain words of the sentence that leads up to this place, even from the line above a display."""
    return _last_sentence(text[max(0, start - _REACH) : start])


@lru_cache(maxsize=256)
def _last_sentence(before: str) -> str:
    return plain(_STOP.split(before.rstrip(" \n\t$*\\[(").rpartition("\n")[2])[-1])


def is_denied(text: str, start: int, end: int) -> bool:
    """As in "definitely not [42]" or "[42] is wrong"."""
    return bool(REJECTION.match(text, end) or _DENIAL.search(lead_in(text, start)[-60:]))


def sentence_around(text: str, start: int, end: int) -> str:
    return f"{lead_in(text, start)} {plain(_STOP.split(text[end : end + _REACH], maxsplit=1)[0])}"


def is_aside(sentence: str) -> bool:
    """Whether plain words are set apart as a note, a check or a bracket."""
    is_serious = "final answer" in sentence or RETRACTION.search(sentence.partition(":")[2])
    return bool(_ASIDE.match(sentence)) and not is_serious


def is_remark(sentence: str, question: Question, *, after_answer: bool = False) -> bool:
    """Whether plain words are an aside, or say what the answer would be if the question were another.

    Once an answer has been announced, any condition does that.
    """
    if is_aside(sentence):
        return True
    if not _SUPPOSING.search(sentence) or _GOES_ON.match(sentence) or RETRACTION.search(sentence):
        return False
    is_condition = re.search(r"\bif ", sentence) and (after_answer or _OTHER_READING.search(sentence))
    return bool(is_condition) or ("would" in sentence and "would" not in question.words)


def alternative(text: str, start: int, end: int, question: Question) -> str | None:
    """The "6 or 7" of "[5], or possibly 6 or 7", and the 4 of "it is 4 or [5]"."""
    after = " ".join(_LAYOUT.sub(" ", text[end : end + _REACH]).split())
    if not (cue := _OFFER.match(after)):
        first = _OFFERED_FIRST.search(lead_in(text, start))
        return first and first[1].upper()
    offer = next(iter(sentences(after[cue.end() :])), "")
    if option := _OPTION.match(offer):
        return option[1]
    # "90 minutes, or 1.5 hours" says one thing twice.
    has_other_unit = (_WITH_UNIT.match(offer) or cue["unit"]) and not (cue["unit"] and f" {cue['unit']}" in offer)
    if _RESTATES.match(offer) or (cue["cue"].strip(" ,").lower() == "or" and has_other_unit):
        return None
    is_offer = opens_with_value(offer) and (len(offer.split()) < 4 or re.search(r"(?i)\b(?:or|be)\b", cue[0] + offer))
    found = stated_value(offer, question, announced=True) if is_offer else None
    return found and found.text
