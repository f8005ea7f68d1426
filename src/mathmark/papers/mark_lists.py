"""Marks that stand outside the questions: "2 marks each", a section's marks, or a list or table of them."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest

from mathmark.papers import words
from mathmark.papers.choices import Passage, named_range, named_section, section_of, statements
from mathmark.papers.marks import AMOUNT, amount_of, marks_in, stated_in, with_unit
from mathmark.papers.outline import Item, Reading
from mathmark.papers.text import TABLE, prose

_LISTED = re.compile(rf"(?<![\d.])(\d\d? ?\(?[a-h]?\)?) ?[:=(–—-]+ ?(?:\w+ )??({AMOUNT})")
_IS_A_PENALTY = re.compile(r"wrong|incorrect|deduct|lose|each part|falsch|fausse|错")


def allotted(outside: Sequence[Passage], reading: Reading) -> dict[Item, float]:
    questions, found = reading.questions, dict[Item, float]()
    for passage in outside:
        text, reach = passage.block.text, [questions[n] for n in section_of(passage, outside, len(questions))]
        is_marked = any(stated_in(each.text) for question in reach for each in question.walk())
        if passage.kind == "heading" and (whole := marks_in(text)) and not is_marked:
            found |= {each: whole / len(reach) for each in reach}
        for said in statements(passage):
            each, stated = words.EACH.search(said), with_unit(said)
            each = each or re.search(rf"{words.QUESTIONS.pattern} a(?= \d)", said)
            if each and stated and not _IS_A_PENALTY.search(said[: each.end() + 25]):
                nearest = min(
                    stated, key=lambda at: min(abs(at.start() - each.end()), abs(at.end() - each.start()) + 3)
                )
                named = [
                    questions[n]
                    for n in named_range(said, questions) or named_section(said, outside, len(questions)) or ()
                ]
                found |= dict.fromkeys(named or reach, amount_of(nearest["sum"]))
    for _, together in groupby(outside, key=lambda each: each.position):
        for pairs in _lists("\n\n".join(each.block.text for each in together), [each.label for each in questions]):
            found |= _by_item(pairs, reading)
    return found


def _lists(text: str, labels: Sequence[str]) -> Iterator[list[tuple[str, str]]]:
    """Each way to pair names with numbers, in a text that speaks of marks: along its lines, or across a table."""
    said = prose(text)
    if not (words.MARKS.search(said) or words.TOTAL.search(said) or words.SCHEME.search(said)):
        return
    yield _LISTED.findall(said)
    for table in TABLE.finditer(text):
        rows = [re.split(r"[&|]", row.strip("| \n")) for row in re.split(r"\\\\|\n(?=\|)", table[0])]
        cells = [[prose(cell) for cell in row] for row in rows if len(row) > 1]
        for name, *given in cells:
            # Whatever its columns are called, a row of marks may have one for each question, and their total.
            is_of_grades = words.ROOM.search(cells[0][0]) and not words.QUESTIONS.search(cells[0][0])
            if words.MARKS.search(name) and len(given) - len(labels) in (0, 1) and not is_of_grades:
                yield list(zip(labels, given, strict=False))
        for lines in (cells, list(zip_longest(*cells, fillvalue=""))):
            for names, *others in [lines] if lines else []:
                yield from (list(zip(names, each, strict=False)) for each in reversed(others))


def _by_item(pairs: Sequence[tuple[str, str]], reading: Reading) -> dict[Item, float]:
    """Nothing, unless the list covers every question."""
    found = {}
    for name, given in pairs:
        if (item := reading.item_called(name)) and (amount := re.match(rf"[/ ]*({AMOUNT})(?![.,]?\d| ?min)", given)):
            found[item] = amount_of(amount[1])
    covers = all(any(each in found for each in question.walk()) for question in reading.questions if not question.bonus)
    return found if covers and len(found) > 1 else {}
