"""Decide which of a reply's boxes make up its final answer."""

import re

from mathmark.grading.find.found import Found
from mathmark.grading.find.stance import alternative, is_denied, is_remark, lead_in, sentence_around
from mathmark.grading.find.wording import CONCLUSION, HEDGE, PART_LABEL, PLACEHOLDER, RETRACTION, plain
from mathmark.grading.patterns import any_of, lazy, phrases
from mathmark.grading.question import Question
from mathmark.maths.boxes import Box, find_boxes

_MAX_PARTS = 100
_MAX_GAP = 1_500
_MAX_SENTENCE = 160

_RESTATING = phrases(r"final, in summary, in conclusion, to summari\w*, answer\w* is, answers are, answer:")
_DERIVING = lazy(CONCLUSION + "|=>|" + any_of(r"then, giv\w*, get\w*, means, yields, total, sum, product"))
_HEDGING = lazy(rf"{HEDGE}|\b(?:could|might|may)(?: also)? be\b")
_EQUALS = lazy(r"=|≈|\\approx|,? ?(?:or |which is |that is,? |i\.e\.,? )?(?:approximately|about|equivalently),?")
_NAME = lazy(r"(?<![\w\\^+*/-])(\\?[A-Za-z]+(?:_\{?\w+\}?)?) ?= ?\$?$")
_SUBJECT = lazy(r"([^=(]{1,24}?) ?(?:[=(]|\\approx|\\propto)")
_TERM = r"(?:[-+/^\d{}. ]|\\(?:times|cdot|sqrt|pi|d?frac)|\b[A-Za-z]\b)"
_OPERAND_BEFORE = lazy(rf"(?:\$|=|\\[(\[]) *({_TERM}*(?:[-+/\d]|\\times|\\cdot)) *$")
_OPERAND_AFTER = lazy(rf" *((?:[-+/]|\^\{{?\d|\\times|\\cdot|\\sqrt|\\pi){_TERM}*+)(?=\s*(?:\$|\\[)\]]|$))")


def asserted_boxes(text: str) -> list[Box]:
    return [box for box in _filled_boxes(text) if not is_denied(text, box.start, box.end)]


def _filled_boxes(text: str) -> list[Box]:
    return [box for box in find_boxes(text, _MAX_PARTS) if not PLACEHOLDER.fullmatch(box.content)]


def final_boxes(text: str, question: Question) -> Found | None:
    """The last box that is asserted, with the ones before it that are other parts of the answer or rival guesses."""
    boxes, remarks = _filled_boxes(text), []
    while boxes:
        last = boxes[-1]
        if is_denied(text, last.start, last.end):
            if not (boxes := [box for box in boxes if box.content != last.content]):
                return Found(f"not {last.content}", f"not {last.content}", last.start, last.end)
        elif len(boxes) > 1 and is_remark(
            sentence_around(text, last.start, last.end),
            question,
            after_answer="answer" in lead_in(text, boxes[-2].start),
        ):
            remarks.append(boxes.pop().content)
        else:
            return _ending_on_last(text, boxes, question).beside(*remarks)
    return None


def _ending_on_last(text: str, boxes: list[Box], question: Question) -> Found:
    last = boxes.pop()
    group, rivals = [last], []
    while boxes and boxes[-1].end + _MAX_GAP > group[0].start:
        earlier = boxes.pop()
        gap = plain(text[earlier.end : group[0].start])
        if RETRACTION.search(gap) or is_denied(text, earlier.start, earlier.end):
            break
        subjects = {name[1] for box in (earlier, *group) if (name := _SUBJECT.match(box.content))}
        is_restated = _RESTATING.search(gap)
        is_derived = _DERIVING.search(gap) and "case" not in gap and len(subjects) <= len(group)
        if _EQUALS.fullmatch(gap):
            group[0] = earlier
        elif _are_listed(gap, question):
            group.insert(0, earlier)
        elif question.asks_for_several and not (is_restated or is_derived or "," in last.content):
            rivals.append(", ".join(_parts(text, group)))
            group.insert(0, earlier)
        else:
            rivals += [] if is_restated else [", ".join(_parts(text, [earlier, *group]))]
            rivals += [] if is_restated or is_derived else [earlier.content]
            break
    answer = ", ".join(_parts(text, group))
    if other := alternative(text, group[0].start, last.end, question):
        answer += f" or {other}"
    found = Found(answer, answer, group[0].start, last.end).beside(*rivals)
    before = _OPERAND_BEFORE.search(text[max(0, last.start - 40) : last.start])
    after = _OPERAND_AFTER.match(text[last.end : last.end + 60])
    if len(group) > 1 or not (after or (before and not re.match(r"[^$\n]*=", text[last.end : last.end + 60]))):
        return found
    whole = f"{before[1] if before else ''}({answer}){after[1] if after else ''}".strip(" .")
    return found._replace(text=whole, statement=whole).beside(answer, doubt="the box holds only a part of its formula")


def _are_listed(gap: str, question: Question) -> bool:
    """Whether the words between two boxes make them parts of one answer, or alternatives."""
    is_beside = len(gap) <= _MAX_SENTENCE and not _DERIVING.search(gap)
    is_next_part = PART_LABEL.search(gap) and (question.asks_for_several or not question.is_known)
    if is_next_part or (is_beside and _HEDGING.search(gap)):
        return "final" not in gap
    is_joined = re.search(r"\band\b|^\W*[,;]", gap) and not re.search(r"[.!?] \w", gap)
    return is_beside and not _RESTATING.search(gap) and bool(is_joined or not re.search("[a-z]{3}", gap))


def _parts(text: str, group: list[Box]) -> list[str]:
    """Each box's content, with a name or percent sign that was left just outside it; repeats dropped."""
    parts: dict[str, None] = {}
    contents = {box.content for box in group}
    for box in group:
        name = _NAME.search(text[max(0, box.start - 24) : box.start]) if len(contents) > 1 else None
        prefix = f"{name[1]} = " if name and "=" not in box.content else ""
        suffix = r"\%" if text.startswith(("%", r"\%"), box.end) else ""
        parts[prefix + box.content + suffix] = None
    return list(parts)
