"""What the text outside the questions says about the total, and about how many questions count."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mathmark.papers import words
from mathmark.papers.blocks import Block, Doubt
from mathmark.papers.labels import is_an_or, label_of
from mathmark.papers.marks import AMOUNT, amount_of, with_unit
from mathmark.papers.outline import BestOf, Item, Reading
from mathmark.papers.text import prose, sentences

_NUMBER = "|".join([r"(?<![\d.,])\d{1,2}(?![\d%]|[.,]\d)", *(each.pattern for each in words.NUMBERS)])
_COUNT = words.Phrase(_NUMBER)
# What may follow a count: "(3) of the following five problems", "exercices parmi les 4", "from Section B".
_NOUN = words.Phrase(rf"(?: ?[^\s,;]+){{0,5}}? ?(?:{words.QUESTIONS.pattern}|answers\b)")
_OUT_OF = words.Phrase(rf"(?: \S+){{0,3}}? ?{words.OUT_OF.pattern}(?:(?: \S+){{0,3}}? ?(?P<among>{_NUMBER}))?")
_NO_COUNT = words.Phrase(
    rf"(?:{words.QUESTIONS.pattern}|{words.SECTION.pattern}|{words.ALL.pattern}(?: \w+)?|\d ?[-,]+) ?\Z"
)
_SECTION = words.Phrase(rf"{words.SECTION.pattern} ([a-h]|[ivx]+|\d)\b")
_TOTAL = words.Phrase(rf"{words.TOTAL.pattern}(?: ?[^\W\d]+){{0,5}}?[\s:=&|]*({AMOUNT})(?!\d) ?([^\W\d]*|%)")
_COMPULSORY = words.Phrase(rf"{words.QUESTION.pattern} \d|compuls|oblig|pflicht|least|minim|mindest|moins")
_RANGE = words.Phrase(rf"{words.QUESTIONS.pattern} (\d+)(?: ?(?:-+|–|,|[^\W\d]{{1,7}}) ?(\d+))+")
_STATED_RULE = re.compile(r"best (\d+) of (.+)")


class Passage(NamedTuple):
    """A block outside the questions."""

    index: int  # type: ignore[assignment]
    block: Block
    kind: str
    # How many questions stand above it.
    position: int


def number_in(text: str) -> int | None:
    text = text.strip()
    return int(text) if text.isdecimal() else next((n for n, each in enumerate(words.NUMBERS, 1) if text in each), None)


def section_of(passage: Passage, outside: Sequence[Passage], count: int) -> range:
    """The positions of the questions from a passage to the end of its section."""
    headings = [each for each in outside if each.kind == "heading"]
    own = next((each for each in reversed(headings) if each.index <= passage.index), None)
    if own is None and passage.position == 0:
        return range(count)
    level = (own and own.block.level) or 99
    later = [each for each in headings if each.position > passage.position]
    ends = (each.position for each in later if (each.block.level or 99) <= level)
    return range(passage.position, next(ends, count))


def statements(passage: Passage) -> list[str]:
    rows = re.split(r"\\\\|\n(?=\|)|; ", passage.block.text)
    return [prose(each) for row in rows for each, _ in sentences(row)]


def named_range(said: str, questions: Sequence[Item]) -> range | None:
    """The positions of "questions 3 to 5"."""
    found = _RANGE.search(said)
    named = [n for n, each in enumerate(questions) if found and each.label in found.groups()]
    return range(named[0], named[1] + 1) if len(named) == 2 else None


def named_section(said: str, outside: Sequence[Passage], count: int) -> range | None:
    named = _SECTION.search(said)
    for each in outside if named else ():
        label = label_of(each.block)
        if each.kind == "heading" and label and named and label.printed.lower() == named[1]:
            return section_of(each, outside, count)
    return None


def apply_rules(reading: Reading, outside: Sequence[Passage]) -> None:
    """Find which questions count, and hold the marks against the totals that the paper states."""
    count, unsure = len(reading.questions), []
    for position, question in enumerate(reading.questions):
        if question.is_alternative:
            is_third = reading.questions[position - 1].is_alternative
            above = reading.choices.pop().questions if is_third else (position - 1,)
            reading.choices.append(BestOf(1, (*above, position)))
    for passage in outside:
        if passage.kind == "choice" and not is_an_or(passage.block.text):
            _take_stated(reading, passage.block)
            continue
        for rule, is_sure in _rules(passage, outside, reading):
            if not any(set(rule.questions) & set(each.questions) for each in reading.choices):
                reading.choices.append(rule)
            unsure += [passage.block] * (not is_sure or rule not in reading.choices)
    versions = [section_of(each, outside, count) for each in outside if _is_a_version(each)]
    if len(versions) > 1 and len(set(map(len, versions))) == 1 and versions[0]:
        # The nearest rule that there is to a choice between whole papers.
        reading.choices = [BestOf(len(versions[0]), tuple(n for each in versions for n in each))]
        unsure = [next(filter(_is_a_version, outside)).block]
    totals = {total: each.block for each in outside if each.position in (0, count) for total in _totals(each, outside)}
    own = {n: each.all_marks() for n, each in enumerate(reading.questions) if not each.bonus}
    usual, *others = {*own.values()} or {None}
    if totals and usual and not (others or reading.choices) and max(totals) / usual in range(2, len(own)):
        reading.choices.append(BestOf(int(max(totals) / usual), tuple(own)))
        unsure.append(totals.pop(max(totals)))
    bonus = sum(each.marks or 0 for question in reading.questions for each in question.walk() if each.bonus)
    marks = reading.marks or 0
    if totals.keys() & {marks, marks + bonus}:
        return
    if totals:
        reason = f"it states a total of {max(totals):g} marks, but those that were read come to {marks:g}."
        reading.doubts.append(Doubt.about(totals[max(totals)], reason))
    taken = "; ".join(map(reading.name_of, reading.choices))
    for block in unsure if marks else ():
        reading.doubts.append(Doubt.about(block, f"it may be a choice rule. This was taken: {taken}."))


def _take_stated(reading: Reading, block: Block) -> None:
    found, labels = _STATED_RULE.fullmatch(block.text), [each.label for each in reading.questions]
    named = re.split(r",\s*", found[2]) if found else []
    if found and set(named) <= set(labels) and 0 < int(found[1]) <= len(set(named)):
        reading.choices.append(BestOf(int(found[1]), tuple(sorted(set(map(labels.index, named))))))
    else:
        reason = 'write a choice rule as "best 2 of 3, 4, 5", with questions that exist.'
        reading.doubts.append(Doubt.about(block, reason))


def _rules(passage: Passage, outside: Sequence[Passage], reading: Reading) -> Iterator[tuple[BestOf, bool]]:
    """Each rule that a passage may state, and whether it plainly does."""
    questions, size = reading.questions, len(reading.questions)
    for said in statements(passage):
        for found in _COUNT.finditer(said) if words.CHOOSE.search(said) else ():
            rest, count = said[found.end() :], number_in(found[0]) or 0
            named = named_section(rest[:60], outside, size) or named_section(said[:25], outside, size)
            out_of = _OUT_OF.begin(rest)
            among = number_in(out_of["among"] or "") if out_of else None
            is_a_count = _NOUN.begin(rest[:50]) or among or (out_of and (named or "following" in rest[:20]))
            is_an_article = count == 1 and not (out_of and out_of.end() < 18) and not re.search(r"only|any|任选", said)
            is_for_the_room = words.ROOM.begin(rest.strip()) and not _NOUN.begin(rest[:12])
            is_a_measure = is_for_the_room or with_unit(said[found.start() :][:12])
            if not is_a_count or is_an_article or is_a_measure or _NO_COUNT.search(said[: found.start()]):
                continue
            reach = named or (range(size) if passage.position == size else section_of(passage, outside, size))
            positions = [each for each in reach if not questions[each].bonus]
            is_mixed = not named and bool(_COMPULSORY.search(said))
            positions = positions[1:] if is_mixed and re.search(rf"{words.QUESTION.pattern} 1\b", said) else positions
            if among and count < among < len(positions):
                positions, is_mixed = positions[-among:], True
            if 0 < count < len(positions):
                is_even = len({questions[each].all_marks() for each in positions}) == 1
                yield BestOf(count, tuple(positions)), is_even and not is_mixed
                break


def _is_a_version(passage: Passage) -> bool:
    label = label_of(passage.block)
    return passage.kind == "heading" and label is not None and label.word in words.VERSION


def _totals(passage: Passage, outside: Sequence[Passage]) -> Iterator[float]:
    is_under_a_heading = any(each.kind == "heading" and each.index <= passage.index for each in outside)
    for said in [] if is_under_a_heading and not passage.position else statements(passage):
        for found in _TOTAL.finditer(said):
            has_unit = (
                found[2] in words.MARKS
                if found[2]
                else words.MARKS.search(found[0]) or re.match(r"total\W+\d", found[0])
            )
            if has_unit and not (words.EACH.search(said) and len(with_unit(said)) < 2) and not _SECTION.search(said):
                yield amount_of(found[1])
