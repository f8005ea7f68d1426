"""Tell a final answer from a worked solution, whichever column each came in."""

import re
from functools import lru_cache
from itertools import pairwise

from mathmark.files.cells import is_blank
from mathmark.grading import same_answer
from mathmark.maths.boxes import Box, find_boxes

_MAX_ANSWER_CHARACTERS = 250
_MAX_ANSWER_WORDS = 8
_WORD = re.compile(r"(?<![\\\w{])[^\W\d_]{2,}")
# Paragraphs, a display after words, or a chain of three equations.
_WORKING = re.compile(r"\n\n|\w\W?\n\\\[|=[^=,;&\n]+=[^=,;&\n]+=")
_CALCULATOR_NOTE = re.compile(r"<<[^<>\n]{0,200}=[^<>\n]{0,50}>>")
_ANSWER_LINE = re.compile(
    r"(?:\\text\w\w\{|[*_]{0,2})(?:the )?(?:final )?answer(?: is:?|[*_}]{0,2}:)[*_}]{0,2} *(.+)",
    re.IGNORECASE,
)
# GSM8K's sample solutions end in "A: 18". With a "B:" above it, that would be one of several answers.
_WORKING_THEN_A = re.compile(r"(?!(?:.*\n)?[B-Z]: )(.+)\nA: ([^\n]+)", re.DOTALL)
_NO_ANSWER = re.compile(r"\W*(?:proof|q\.?e\.?d|shown|see \w+(?: \w+)?|answers (?:will|may) vary)\W*", re.I)
_BETWEEN_LISTED = re.compile(
    r"(?:\\[\])(\[,; ]|\\q?quad|\\text|[\s$,;&{}]|\\\\|\band\b|\bor\b)*+(?:[^=.]{1,20}=)?[\s$]*"
)
_UNKNOWN = re.compile(r"((?:\\[A-Za-z]+|(?<![A-Za-z])[A-Za-z])(?:_\w|_\{\w+\})?)\s*=[\s$]*\Z")
_OPTION_LABEL = re.compile(r"^(?:\\(?:text|math)\w*)?\{?\s*\([A-E]\)(?:\\ |[\s}~])*(?=\S)")
_SPELLING = re.compile(r"\\[A-Za-z]+|\.0+(?!\d)|(?<![\d.,])0+(?=\d)|[\W_]")
_MAX_BOXES = 12

DATE_NOTICE = (
    "the answer looks like a date that a spreadsheet made of a fraction (3/2 becomes 45718 or 2-Mar). "
    "Its verdicts are not sure. To settle them, export again with the column formatted as Text."
)


def reference_and_solution(answer_cell: str, solution_cell: str) -> tuple[str | None, str | None]:
    if answer_cell.isdecimal() and not solution_cell:
        return answer_cell, None
    answer = "" if is_blank(answer_cell) or _NO_ANSWER.fullmatch(answer_cell) else answer_cell
    solution = "" if is_blank(solution_cell) or says_none(solution_cell) else solution_cell
    # "None" marks a problem that has no answer, unless the solution reaches one: Python prints a gap so.
    answer = "" if says_none(answer) and _split(solution)[0] else answer
    is_marked_up = "####" in answer or "\\boxed" in answer or _WORKING_THEN_A.fullmatch(answer)
    if answer and _is_answer(answer) and not is_marked_up:
        return answer, solution or None
    if answer and answer != solution:
        reference, working = _split(answer)
        return reference or _split(solution)[0], "\n\n".join(filter(None, [working, solution])) or None
    reference, working = _split(solution)
    if reference is None and _is_bare(solution):
        return solution, None
    return reference, working or None


def says_none(text: str) -> bool:
    return text.strip().removesuffix(".").lower() == "none"


def same_reference(first: str, second: str) -> bool:
    """Loosely: exporters respell answers, and this only has to tell one problem's from the next one's."""
    return first == second or _skeleton(first) == _skeleton(second)


@lru_cache(maxsize=16)
def boxed_answer(solution: str) -> tuple[str, bool] | None:
    """All the different answers that a solution boxes, and whether they stand together as one list."""
    boxes: list[Box] = []
    for box in reversed(list(find_boxes(solution))[-_MAX_BOXES:]):
        if not any(_repeats(box, later, solution) for later in boxes):
            boxes.insert(0, box)
    contents, unknowns = [box.content.strip() for box in boxes], [_unknown(box, solution) for box in boxes]
    # Values of different unknowns keep their names, since their order matters.
    if len(set(filter(None, unknowns))) == len(boxes) > 1:
        contents = [f"{unknown} = {content}" for unknown, content in zip(unknowns, contents, strict=True)]
    is_list = all(_BETWEEN_LISTED.fullmatch(solution[one.end : other.start]) for one, other in pairwise(boxes))
    return (", ".join(contents), is_list) if boxes else None


def has_scattered_boxes(solution: str | None, reference: str | None) -> bool:
    return solution is not None and ", " in (reference or "") and boxed_answer(solution) == (reference, False)


def _repeats(box: Box, later: Box, solution: str) -> bool:
    if len({_unknown(box, solution), _unknown(later, solution)} - {""}) > 1:
        return False
    one, other = (_OPTION_LABEL.sub("", each.content.strip()) for each in (box, later))
    return not one or one == other or same_answer(one, other)


def _unknown(box: Box, solution: str) -> str:
    return found[1] if (found := _UNKNOWN.search(solution[max(box.start - 30, 0) : box.start])) else ""


@lru_cache(maxsize=4096)
def _skeleton(reference: str) -> str:
    return _SPELLING.sub("", reference).lower()


def _split(solution: str) -> tuple[str | None, str]:
    """The answer that a solution ends on, and its working."""
    working, mark, rest = solution.rpartition("####")
    if mark and "\n" not in rest and _is_answer(rest := rest.strip()):
        return rest or None, _CALCULATOR_NOTE.sub("", working).strip()
    if (ending := _WORKING_THEN_A.fullmatch(solution)) and _is_answer(ending[2]):
        return ending[2], _CALCULATOR_NOTE.sub("", ending[1]).strip()
    if "\\" in solution and (boxed := boxed_answer(solution)):
        return boxed[0] or None, solution
    stated = _ANSWER_LINE.fullmatch(solution.rpartition("\n")[2].strip())
    return (stated[1].removesuffix(".") if stated and _is_answer(stated[1]) else None), solution


def _is_answer(text: str) -> bool:
    if len(text) < 20:
        return True
    if len(text) > _MAX_ANSWER_CHARACTERS or _WORKING.search(text):
        return False
    return len(_WORD.findall(text)) <= _MAX_ANSWER_WORDS


def _is_bare(solution: str) -> bool:
    """Whether a solution is nothing but its answer."""
    return (
        0 < len(solution) <= 60
        and solution.count("=") <= 1
        and len(_WORD.findall(solution)) <= 1
        and not _NO_ANSWER.fullmatch(solution)
    )
