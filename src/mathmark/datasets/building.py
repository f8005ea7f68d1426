"""Turn one row of any source into a problem. Data sets and imported replies share this, and so their ids."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar
from unicodedata import normalize

from mathmark.datasets import labels
from mathmark.datasets.columns.choices import label_of, shown_options
from mathmark.datasets.columns.leftovers import Leftovers
from mathmark.datasets.labels import proofs
from mathmark.datasets.pictures import Pictures, Shown, may_show_pictures, without_pictures
from mathmark.datasets.records import Problem, RejectedRow, with_stem
from mathmark.datasets.references import has_scattered_boxes, reference_and_solution, says_none
from mathmark.datasets.text import has_diagram, squeezed, standardise, without_diagrams
from mathmark.errors import InputError
from mathmark.files.cells import is_blank, read_number, read_text
from mathmark.files.chats import message_text, object_in
from mathmark.files.columns import FileTable, Record
from mathmark.files.nesting import unpacked
from mathmark.files.notices import Notices
from mathmark.grading.tolerance import parse_tolerance
from mathmark.hashing import digest

T = TypeVar("T")

MAX_QUESTION_CHARACTERS = 100_000
UNIT_REQUEST = "\n\nGive the answer in this unit: "
_ID_LENGTH = 16
# Past this share of rows set aside, the rest no longer stand for the file.
_MAX_LOST_SHARE = 0.2
_SCATTERED_BOXES = (
    "the solution has several boxes that are not one list, so all are its answer and a judge marks it. "
    "For rules to mark it, give the answer a column of its own."
)


class UnusableRow(Exception):
    """The reason why a row is set aside."""


class StemRow(UnusableRow):
    """It is no question of its own, and any marks on it are those of its parts."""


def rejection(record: Record, reason: object) -> RejectedRow:
    return RejectedRow(record.row.number, str(reason), read_text(record.row.cells))


def object_flaw(table: FileTable, record: Record, fields: Iterable[str]) -> str | None:
    """An object has no text that could be asked or compared, and its JSON must not pass for one."""
    for field in fields:
        cell = record.fields.get(field)
        if cell and type(cell) is not str:
            is_object = field == "reference" and any(isinstance(item, dict) for item in [cell, *cell])
            if what := object_in(cell) or (is_object and "an object"):
                return f"its {field} is {what}. Name the text in it with --column {field}={table.columns[field]}.KEY"
    return None


def question_text(record: Record) -> str:
    """The question as the file has it, followed by its choices."""
    question = message_text(record.fields.get("question", ""), "user")
    choices = record.fields.get("choices")
    if not choices or not question.strip() or (isinstance(choices, str) and is_blank(choices)):
        return question
    options = shown_options(choices, record.text("reference"))
    return f"{question}\n\n{options}" if options else question


def field_text(record: Record, field: str) -> str:
    """A list's items are its paragraphs."""
    return message_text(record.fields.get(field, ""), "assistant").strip()


def stem_and_question(stem: str, question: str) -> tuple[str, str]:
    stem, question = standardise(stem), standardise(question)
    if stem and (not question or squeezed(stem) == squeezed(question)):
        return "", stem
    return stem, question


def cluster_of(record: Record) -> str | None:
    return record.text("cluster").removesuffix(".0") or None


def given_answers(record: Record) -> tuple[str | None, str | None]:
    """A row's reference and solution."""
    cell = record.fields.get("reference", "")
    answer = ", ".join(map(read_text, cell)) if isinstance(cell, list) else record.text("reference")
    working = standardise(field_text(record, "solution"))
    reference, solution = reference_and_solution(standardise(answer), working)
    # An option can be a whole sentence, which would pass for working.
    if reference is None and answer and (label := label_of(answer, record.fields.get("choices") or "")):
        return label, working or None
    return reference, solution


def source_label(record: Record) -> str | None:
    """What the file calls this problem."""
    number, part = record.text("id") or record.text("row"), record.text("part")
    if part and number.endswith((f"-{part}", f" {part}", f".{part}", f"_{part}")):
        return number
    # pandas writes 7 as 7.0 in a column that has gaps.
    return f"{number.removesuffix('.0')} {part}".strip() or None


def marks_of(record: Record, notices: Notices) -> float | None:
    return optional(record, "marks", _read_marks, notices)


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
    def __init__(
        self,
        notices: Notices,
        leftovers: Leftovers | None,
        *,
        tolerance: str | None = None,
        strip_diagrams: bool = False,
        pictures: Pictures | None = None,
        is_named_set: bool = False,
        tier: str | None = None,
    ) -> None:
        self._is_named_set = is_named_set
        self._tier = tier
        self._notices = notices
        self._leftovers = leftovers
        self._pictures = pictures
        self._tolerance = checked_tolerance(tolerance) if tolerance else None
        self._strip_diagrams = strip_diagrams
        # Hashes stand for the texts, so that a million problems take little memory.
        self._first_answers: dict[int, int] = {}

    def build(self, record: Record, *, context: str = "", stand_in: str = "", apart: str = "") -> Problem:
        """`context` is shown as the stem, but is no part of the id. `stand_in` is for no question.

        `apart` counts in the id, for a problem that is to be told from another with the same text.
        """
        shown = self._shown(record, context)
        stem, context, original = shown.texts
        if len(original) + len(stem) > MAX_QUESTION_CHARACTERS:
            raise UnusableRow(f"its question is over the limit of {MAX_QUESTION_CHARACTERS:,} characters")
        stem, question = stem_and_question(stem, original)
        if not (question or stand_in) or (not stand_in and is_blank(question)):
            raise UnusableRow("has no question")
        reference, solution = given_answers(record)
        text, turns = with_stem(stem, question), standardise(record.text("earlier turns"))
        if question:
            identity = " ".join([text, *shown.names, apart]) if shown.names or apart else text
            problem_id = self._identify(identity, (reference or solution, turns + context + shown.missing), record)
        else:
            problem_id = digest([stand_in, reference or solution], _ID_LENGTH)
        diagram = bool(shown.names or shown.faults) or has_diagram(text)
        stem_id = digest(squeezed(stem), _ID_LENGTH) if stem else problem_id
        if shown.faults and self._pictures and not self._strip_diagrams:
            self._pictures.note_faults(shown, problem_id, record.row.number)
        if self._strip_diagrams:
            if shown.names or shown.faults:
                stem, context, question = (standardise(without_pictures(each)) for each in (stem, context, question))
            stem, question = without_diagrams(stem), without_diagrams(question)
            context, solution = without_diagrams(context), solution and without_diagrams(solution)
            if not question:
                raise UnusableRow("is only a diagram, and diagrams are stripped")
        prose = without_diagrams(text) if diagram else text
        asked = labels.Wording(without_diagrams(question) if stem else prose)
        whole = labels.Wording(f"{context}\n{prose}") if stem or context or diagram else asked
        found = self._labels(record, whole if question else None, asked)
        if reference and says_none(reference) and found.get("problem_type") == "proof":
            reference = None
        scheme = standardise(record.text("rubric")) or None
        # A published set of final answers keeps its "find, with proof" problems, since its authors' figures do.
        needs_proof = proofs.marks_an_argument(scheme) or (not self._is_named_set and proofs.asks_to_prove(question))
        marked_by = _marker(record, reference, found, asked, needs_proof=needs_proof)
        marks = marks_of(record, self._notices)
        if marked_by == "rules" and not record.text("marked_by") and has_scattered_boxes(solution, reference):
            marked_by = "judge"
            self._notices.add(_SCATTERED_BOXES, record.row.number)
        return Problem(
            problem_id=problem_id,
            source_row=record.row.number,
            source_id=source_label(record),
            question=question + _unit_request(record) if question else stand_in,
            original_question=original if original.strip() else record.text("stem") or stand_in,
            stem="\n\n".join(filter(None, [turns, stem or context])) or None,
            stem_id=stem_id,
            reference=reference,
            solution=solution,
            rubric=scheme,
            marks=float(max(proofs.OLYMPIAD_SCALE)) if marks is None and proofs.has_olympiad_scale(scheme) else marks,
            tolerance=self._own_tolerance(record) or self._tolerance,
            marked_by=marked_by,
            has_diagram=diagram,
            length_level=labels.length_level(prose),
            other_columns=self._leftovers.of(record) if self._leftovers else None,
            cluster=cluster_of(record),
            images=None if self._strip_diagrams else shown.names or None,
            **found,
        )

    def _shown(self, record: Record, context: str) -> Shown:
        texts, cells = [field_text(record, "stem"), context, question_text(record)], record.fields.get("images", [])
        if self._pictures is None or not (cells or any(map(may_show_pictures, texts))):
            return Shown(texts)
        if not "".join(texts).strip():
            texts[-1] = "[Picture 1]"
        return self._pictures.shown(texts, list(cells), record.row.number)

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
        # A guessed subject is no ground for a tier: most olympiad problems would pass for school ones.
        if "tier" not in found and (tier := self._tier or labels.guess_tier(found.get("subject"), found.get("level"))):
            found.update(tier=tier, tier_source="user" if self._tier else "rule")
        if whole is None:
            return found
        if "subject" not in found:
            found.update(subject=labels.guess_subject(whole), subject_source="rule")
        if "problem_type" not in found:
            found.update(problem_type=labels.guess_problem_type(asked), problem_type_source="rule")
        return found


def _unit_request(record: Record) -> str:
    unit = squeezed(standardise(record.text("unit")))
    is_needless = is_blank(unit) or says_none(unit) or (not unit.strip("$ ") and unit != "$") or record.text("choices")
    return "" if is_needless else UNIT_REQUEST + unit


def _marker(
    record: Record, reference: str | None, found: dict[str, Any], asked: labels.Wording, *, needs_proof: bool
) -> str:
    chosen = record.text("marked_by").lower()
    if chosen not in ("", "rule", "rules", "judge"):
        raise UnusableRow(f"its marked_by {chosen[:40]!r} is neither 'rules' nor 'judge'")
    if reference is None or chosen == "judge" or (needs_proof and not chosen):
        return "judge"
    if chosen or found.get("problem_type") != "proof":
        return "rules"
    # "Verify that p = 1/4" gives its answer away, but "find p and verify that it is a root" has one to check.
    return "rules" if found["problem_type_source"] == "rule" and labels.asks_for_result(asked) else "judge"


def too_many_lost(file_name: str, lost: int, kept: int, first: RejectedRow) -> str | None:
    if lost <= max(1, _MAX_LOST_SHARE * (lost + kept)):
        return None
    return (
        f"{file_name}: {lost:,} of {lost + kept:,} rows were set aside, so a score would not be that of the file. "
        f"Mend or remove them. The first is row {first.source_row}: {first.reason}."
    )


def total_unknown(file_name: str, unmarked_rows: Sequence[int]) -> str:
    first, *others = sorted(unmarked_rows)
    return (
        f"{file_name}, row {first}{f' and {len(others):,} more' if others else ''}: the marks are missing or no "
        "number, so the paper's total is unknown. Fill them in (0 for a question that carries none), or go without "
        "marks with --column marks="
    )


def _read_marks(cell: Any) -> float | None:
    return read_number(re.sub(r"(?i)\s?(?:marks?|points?|pts?)\s*$", "", read_text(cell).strip().strip("[]()")))


def _read_level(cell: Any) -> int | None:
    text = read_text(cell).strip()
    if found := labels.LEVEL.fullmatch(text):
        return int(found["whole"])
    if is_blank(text.lower().removeprefix("level")):
        return None
    raise InputError(f"{text!r} is not a level")


def _read_name(spell: Callable[[str], str]) -> Callable[[Any], str | None]:
    def read(cell: Any) -> str | None:
        cell = unpacked(cell, ('["', "['"))
        name = normalize("NFC", squeezed(read_text(cell[0] if isinstance(cell, list) else cell)))
        return None if is_blank(name) else spell(name)

    return read


_LABEL_READERS: dict[str, Callable[[Any], Any]] = {
    "subject": _read_name(labels.subject_name),
    "level": _read_level,
    "problem_type": _read_name(lambda name: labels.spelled_as(name, labels.PROBLEM_TYPES)),
    "tier": _read_name(lambda name: labels.spelled_as(name, labels.TIERS)),
}
