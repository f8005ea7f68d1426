"""Turn one row of any source into a problem. Data sets and imported replies share this, and so their ids."""

import re
from collections.abc import Callable
from string import ascii_uppercase
from typing import Any, TypeVar

from mathmark.datasets import labels
from mathmark.datasets.records import Problem, RejectedRow
from mathmark.datasets.references import reference_and_solution
from mathmark.datasets.text import has_diagram, squeezed, standardise, without_diagrams
from mathmark.errors import InputError
from mathmark.files.cells import is_blank, read_number, read_text
from mathmark.files.columns import Record, Table
from mathmark.files.notices import Notices
from mathmark.files.rows import name_key
from mathmark.grading.tolerance import parse_tolerance
from mathmark.hashing import digest

T = TypeVar("T")

MAX_QUESTION_CHARACTERS = 100_000
_ID_LENGTH = 16
_SHORT_FOR_QUESTION = ("q", "qn", "qu", "ques", "qst")
_NUMBER_WORDS = ("no", "nr", "num", "number")
_MAX_LABEL_CHARACTERS = 12

PROBLEM_COLUMNS: dict[str, tuple[str, ...]] = {
    "question": (
        *("subquestion", "question", "problem", "question text", "problem text", "problem statement"),
        *("questions", "problems", "statement", "exercise", "prompt", "instruction", "input", "query"),
        *("text", "task"),
    ),
    "stem": ("full question", "shared stem", "question stem", "context", "preamble"),
    # Beside any of the others, an "answer" may be the model's, so it ranks last.
    "reference": (
        *("reference answer", "correct answer", "expected answer", "gold answer", "ground truth answer"),
        *("ground truth", "gt answer", "true answer", "right answer", "answer key", "gold", "gt", "target"),
        *("expected", "final answer", "answer", "answers"),
    ),
    "solution": ("worked solution", "reference solution", "model solution", "solutions", "working", "gt cot"),
    "rubric": ("marking scheme", "mark scheme", "marking guide", "marking criteria", "grading criteria"),
    "marks": ("points", "max marks", "max points", "total marks"),
    "tolerance": ("tol",),
    "choices": ("options",),
    "marked_by": (),
    "subject": ("domain", "topic", "category", "area"),
    "level": ("difficulty level", "difficulty"),
    "problem_type": ("question type", "type"),
    "tier": (),
    "id": (
        *("source id", "unique id", "id", "problem id", "question id", "qid", "uid", "uuid", "task id"),
        *("actual question number", "sample id"),
    ),
    "part": ("subid", "subquestion id", "part id", "subpart"),
    "row": (
        *("question number", "problem number", "question no", "problem no", "doc id", "problem idx"),
        *("problem index", "question index", "index", "idx", "row", "row number", "number", "no", "nr", "#"),
        *(f"{word} {number}" for word in (*_SHORT_FOR_QUESTION, "question", "problem") for number in _NUMBER_WORDS),
        *("exercise no", "exercise number", "item no", "item number", "s no", "sl no", "sr no", "serial no"),
        *_SHORT_FOR_QUESTION,
    ),
}

_LABEL_NOT_QUESTION = re.compile(
    r"(?:(?:q|question|problem|no\.?|#) ?)?\d{1,9}(?:\.0|[.)])?(?: ?\(?[a-h]\)?)?(?: ?\([ivx]{1,4}\))?", re.I
)
_LEVEL = re.compile(r"(?:level|l)? ?(\d{1,3})(?:[.,]0+)?", re.IGNORECASE)


class UnusableRow(Exception):
    """The reason why a row is set aside."""


def rejection(record: Record, reason: object) -> RejectedRow:
    return RejectedRow(record.row.number, str(reason), read_text(record.row.cells))


def settle_columns(table: Table) -> None:
    """Correct the headers' word where the cells show that it misleads."""
    columns, top = table.columns, table.top()

    def all_cells(field: str, test: Callable[[str], object]) -> bool:
        cells = [cell for record in top if (cell := record.text(field))]
        return field not in table.chosen and bool(cells) and all(map(test, cells))

    # A column called "Q" can hold the questions themselves.
    is_q = name_key(columns.get("row", "")) in _SHORT_FOR_QUESTION and "row" not in table.chosen
    if is_q and any(len(record.text("row")) > _MAX_LABEL_CHARACTERS for record in top):
        header = columns.pop("row")
        if "question" not in table.chosen:
            columns.setdefault("question", header)
    elif all_cells("question", _LABEL_NOT_QUESTION.fullmatch):
        text_header = table.spare_header(*PROBLEM_COLUMNS["question"])
        columns.setdefault("row", columns.pop("question"))
        if text_header:
            columns["question"] = text_header
    elif whole := table.spare_header("question", "problem"):
        if any(_LABEL_NOT_QUESTION.fullmatch(read_text(record.row.cells.get(whole))) for record in top):
            columns.setdefault("row", whole)
        elif "sub" in columns.get("question", "").lower() and "stem" not in table.chosen:
            columns.setdefault("stem", whole)
    if "question" not in columns and "stem" in columns:
        columns["question"] = columns.pop("stem")
    # MATH calls its subjects "type".
    if "subject" not in columns and all_cells("problem_type", labels.is_known_subject):
        columns["subject"] = columns.pop("problem_type")


def message_text(cell: Any, role: str) -> str:
    """A cell's text or, where it holds a chat, that of the last message from `role`."""
    if isinstance(cell, list) and all(isinstance(item, dict) for item in cell):
        if any("role" in item for item in cell):
            return message_text(next((item for item in reversed(cell) if item.get("role") == role), ""), role)
        return "\n".join(read_text(part["text"]) for part in cell if "text" in part)
    if isinstance(cell, dict) and "content" in cell:
        return message_text(cell["content"], role)
    return read_text(cell)


def question_text(record: Record) -> str:
    """The question as the file has it, followed by its choices."""
    cell = record.fields.get("question", "")
    question = cell if isinstance(cell, str) else message_text(cell, "user")
    choices = record.fields.get("choices")
    if not choices or not question.strip():
        return question
    if isinstance(choices, list):
        choices = dict(zip(ascii_uppercase, choices, strict=False))
    if isinstance(choices, dict):
        choices = "\n".join(f"({label}) {read_text(choice)}" for label, choice in choices.items())
    return f"{question}\n\n{choices}"


def stem_and_question(stem: str, question: str) -> tuple[str, str]:
    stem, question = standardise(stem), standardise(question)
    if stem and (not question or squeezed(stem) == squeezed(question)):
        return "", stem
    return stem, question


def given_answers(record: Record) -> tuple[str | None, str | None]:
    """A row's reference and solution."""
    cell = record.fields.get("reference", "")
    answer = ", ".join(map(read_text, cell)) if isinstance(cell, list) else record.text("reference")
    return reference_and_solution(standardise(answer), standardise(record.text("solution")))


def source_label(record: Record) -> str | None:
    """What the file calls this problem."""
    number, part = record.text("id") or record.text("row"), record.text("part")
    if part and number.endswith((f"-{part}", f" {part}", f".{part}", f"_{part}")):
        return number
    # pandas writes 7 as 7.0 in a column that has gaps.
    return f"{number.removesuffix('.0')} {part}".strip() or None


def checked_tolerance(text: str) -> str:
    tolerance = re.sub(r"^(?:±|\+/?-)|\s", "", text).replace(",", ".")
    parse_tolerance(tolerance)
    return tolerance


def optional(record: Record, field: str, read: Callable[[Any], T], notices: Notices) -> T | None:
    """A detail that a row can do without: an unreadable one is reported and left empty."""
    cell = record.fields.get(field)
    if not cell:
        return None
    try:
        return read(cell)
    except InputError:
        notices.add(f"the {field} could not be read, and was left empty.", record.row.number, cell)
        return None


class ProblemBuilder:
    def __init__(self, notices: Notices, *, tolerance: str | None = None, strip_diagrams: bool = False) -> None:
        self._notices = notices
        self._tolerance = checked_tolerance(tolerance) if tolerance else None
        self._strip_diagrams = strip_diagrams
        # Hashes stand for the texts, so that a million problems take little memory.
        self._first_answers: dict[int, int] = {}

    def build(self, record: Record, *, context: str = "", stand_in: str = "") -> Problem:
        """`context` is shown as the stem, but is no part of the id. `stand_in` is for no question."""
        original = question_text(record)
        if len(original) + len(record.text("stem")) > MAX_QUESTION_CHARACTERS:
            raise UnusableRow(f"its question is over the limit of {MAX_QUESTION_CHARACTERS:,} characters")
        stem, question = stem_and_question(record.text("stem"), original)
        if not (question or stand_in) or (not stand_in and is_blank(question)):
            raise UnusableRow("has no question")
        reference, solution = given_answers(record)
        text = f"{stem}\n\n{question}" if stem else question
        if question:
            problem_id = self._identify(text, (reference or solution, context), record)
        else:
            problem_id = digest([stand_in, reference or solution], _ID_LENGTH)
        diagram = has_diagram(text)
        stem_id = digest(squeezed(stem), _ID_LENGTH) if stem else problem_id
        if self._strip_diagrams:
            stem, question = without_diagrams(stem), without_diagrams(question)
            context, solution = without_diagrams(context), solution and without_diagrams(solution)
            if not question:
                raise UnusableRow("is only a diagram, and diagrams are stripped")
        prose = without_diagrams(text) if diagram else text
        asked = labels.Wording(without_diagrams(question) if stem else prose)
        whole = labels.Wording(f"{context}\n{prose}") if stem or context or diagram else asked
        found = self._labels(record, whole if question else None, asked)
        return Problem(
            problem_id=problem_id,
            source_row=record.row.number,
            source_id=source_label(record),
            question=question or stand_in,
            original_question=original if original.strip() else record.text("stem") or stand_in,
            stem=stem or context or None,
            stem_id=stem_id,
            reference=reference,
            solution=solution,
            rubric=standardise(record.text("rubric")) or None,
            marks=optional(record, "marks", _read_marks, self._notices),
            tolerance=self._own_tolerance(record) or self._tolerance,
            marked_by=_marker(record, reference, found, asked),
            has_diagram=diagram,
            length_level=labels.length_level(prose),
            **found,
        )

    def _identify(self, text: str, answer: tuple[str | None, str], record: Record) -> str:
        text = squeezed(text)
        if self._first_answers.setdefault(hash(text), hash(answer)) == hash(answer):
            return digest(text, _ID_LENGTH)
        self._notices.add(
            "an earlier row has the same question with another reference or context. "
            "Both are kept, as different problems.",
            record.row.number,
        )
        return digest([text, *answer], _ID_LENGTH)

    def _own_tolerance(self, record: Record) -> str | None:
        text = record.text("tolerance")
        try:
            return None if is_blank(text) else checked_tolerance(text)
        except InputError:
            raise UnusableRow(f"its tolerance {text[:40]!r} is neither like 0.01 nor like 1%") from None

    def _labels(self, record: Record, whole: labels.Wording | None, asked: labels.Wording) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for field, read in _LABEL_READERS.items():
            if field in record.fields and (label := optional(record, field, read, self._notices)) is not None:
                found[field], found[f"{field}_source"] = label, "user"
        if whole is None:
            return found
        if "subject" not in found:
            found.update(subject=labels.guess_subject(whole), subject_source="rule")
        if "problem_type" not in found:
            found.update(problem_type=labels.guess_problem_type(asked), problem_type_source="rule")
        if "tier" not in found:
            tier = labels.guess_tier(found["subject"], found.get("level"), found["problem_type"])
            found.update(tier=tier, tier_source="rule")
        return found


def _marker(record: Record, reference: str | None, found: dict[str, Any], asked: labels.Wording) -> str:
    chosen = record.text("marked_by").lower()
    if chosen not in ("", "rule", "rules", "judge"):
        raise UnusableRow(f"its marked_by {chosen[:40]!r} is neither 'rules' nor 'judge'")
    if reference is None or chosen == "judge":
        return "judge"
    if chosen or found.get("problem_type") != "proof":
        return "rules"
    # "Show that p = 1/4" gives its answer away, but "find p and prove it" has one to check.
    return "rules" if found["problem_type_source"] == "rule" and labels.asks_for_result(asked) else "judge"


def _read_marks(cell: Any) -> float | None:
    return read_number(re.sub(r"(?i)\s?(?:marks?|points?|pts?)\s*$", "", read_text(cell)))


def _read_level(cell: Any) -> int | None:
    text = read_text(cell).strip()
    if found := _LEVEL.fullmatch(text):
        return int(found[1])
    if is_blank(text.lower().removeprefix("level")):
        return None
    raise InputError(f"{text!r} is not a level")


def _read_name(spell: Callable[[str], str]) -> Callable[[Any], str | None]:
    def read(cell: Any) -> str | None:
        name = squeezed(read_text(cell[0] if isinstance(cell, list) else cell))
        return None if is_blank(name) else spell(name)

    return read


_LABEL_READERS: dict[str, Callable[[Any], Any]] = {
    "subject": _read_name(labels.subject_name),
    "level": _read_level,
    "problem_type": _read_name(lambda name: labels.spelled_as(name, labels.PROBLEM_TYPES)),
    "tier": _read_name(lambda name: labels.spelled_as(name, labels.TIERS)),
}
