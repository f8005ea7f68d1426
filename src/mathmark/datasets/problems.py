"""Read a raw file's problems. Every row becomes a problem or a rejection with its reason."""

import logging
import re
from dataclasses import replace

from mathmark.datasets.building import (
    PROBLEM_COLUMNS,
    ProblemBuilder,
    UnusableRow,
    given_answers,
    rejection,
    settle_columns,
)
from mathmark.datasets.exams import EXAM_SUFFIXES, read_exam
from mathmark.datasets.records import Problem, ProblemSet, RawFile
from mathmark.datasets.references import DATE_NOTICE, looks_like_date
from mathmark.datasets.specs import DatasetSpec
from mathmark.errors import InputError
from mathmark.files.columns import Record, Table
from mathmark.files.notices import Notices
from mathmark.files.reading import SPREADSHEET_SUFFIXES
from mathmark.files.rows import Source, listed

logger = logging.getLogger(__name__)

# Raise it whenever the same file would give other problems than before.
PREPARE_VERSION = "1"

# In a question bank, a "model answer" is the lecturer's.
_COLUMNS = PROBLEM_COLUMNS | {
    "reference": (*PROBLEM_COLUMNS["reference"], "model answer", "result", "label", "output"),
    "marks": (*PROBLEM_COLUMNS["marks"], "mark"),
}
_PART_OF_QUESTION = re.compile(r"((?:Q ?)?\d+)(?:[-. (/)]*(?:[ivx]{1,4}|[a-h]|[A-H])){1,4}\)?")
_MAX_CONTEXT_PARTS = 30


def load_problems(raw: RawFile, spec: DatasetSpec) -> ProblemSet:
    table = _open(raw, spec)
    settle_columns(table)
    table.require("question")
    notices = Notices(table.name)
    has_answers = bool(table.columns.keys() & {"reference", "solution", "rubric"})
    if not has_answers:
        logger.warning(
            "%s gives no answers or solutions, so only a judge can mark its problems. If one of its "
            "columns (%s) holds them, name it with --column reference=HEADER.",
            table.name,
            listed(table.headers),
        )
    builder = ProblemBuilder(notices, tolerance=spec.tolerance, strip_diagrams=spec.strip_diagrams)
    parts = _Parts(builder, notices)
    from_spreadsheet = raw.path.suffix.lower() in SPREADSHEET_SUFFIXES
    found = ProblemSet([], [])
    first_rows: dict[str, int] = {}
    for record in table:
        try:
            if flaw := table.flaw(record, ("question", "reference", "solution", "tolerance")):
                raise UnusableRow(flaw)
            problem = parts.build(record)
        except UnusableRow as reason:
            found.rejected.append(rejection(record, reason))
            continue
        first_row = first_rows.get(problem.problem_id)
        if first_row is not None:
            found.rejected.append(rejection(record, f"duplicate of row {first_row}"))
            found.duplicates.append(problem)
            continue
        first_rows[problem.problem_id] = problem.source_row
        found.problems.append(problem)
        if has_answers and not (problem.reference or problem.solution or problem.rubric):
            notices.add("there is no answer or solution, so only a judge can mark it.", problem.source_row)
        if from_spreadsheet and looks_like_date(problem.reference or ""):
            notices.add(DATE_NOTICE, problem.source_row, problem.reference)
    notices.warn()
    if not found.problems:
        first = found.rejected[0]
        raise InputError(f"{table.name} has no usable problem. Row {first.source_row}: {first.reason}.")
    return found


def _open(raw: RawFile, spec: DatasetSpec) -> Table:
    if raw.path.suffix.lower() in EXAM_SUFFIXES:
        rows = read_exam(Source(raw.path, raw.origin, encoding=spec.encoding))
        return Table(lambda: iter(rows), _COLUMNS, spec.columns, raw.origin)
    return Table.read(
        raw.path,
        _COLUMNS,
        columns=spec.columns,
        encoding=spec.encoding,
        sheet=spec.sheet,
        shown_as=raw.origin,
    )


class _Parts:
    """Builds problems in file order, tying each sub-question to the rows above it."""

    def __init__(self, builder: ProblemBuilder, notices: Notices) -> None:
        self._builder = builder
        self._notices = notices
        self._number = ""
        self._stem = ""
        self._earlier: list[Problem] = []

    def build(self, record: Record) -> Problem:
        number = record.text("id") or record.text("row")
        is_part = bool(record.text("part"))
        if not is_part and (label := _PART_OF_QUESTION.fullmatch(number)):
            number, is_part = label[1], True
        # A stem or a number that is written once, or in merged cells, is blank in the rows below.
        same_question = number == self._number if number else is_part
        if not number and record.text("stem") not in ("", self._stem):
            same_question = False
        if not same_question:
            self._number, self._stem, self._earlier = number, "", []
        if not number and same_question:
            record.fields["id"] = self._number
        self._stem = record.text("stem") or self._stem
        if self._stem and record.text("question"):
            record.fields["stem"] = self._stem
        if not is_part:
            return self._builder.build(record)

        problem = self._builder.build(record, context="" if self._stem else self._context(record))
        # Copies of one stem can differ by a slip, so the number decides which parts belong together.
        if self._earlier:
            problem = replace(problem, stem_id=self._earlier[0].stem_id)
        self._earlier.append(problem)
        return problem

    def _context(self, record: Record) -> str:
        """Where a bank has no stems, an open part leans on what its earlier parts said."""
        if not self._earlier or given_answers(record)[0] is not None:
            return ""
        self._notices.add(
            "a part has no stem and no final answer, so it is asked with its earlier parts as context. "
            "Add a stem column to choose that text yourself.",
            record.row.number,
        )
        earlier = "\n\n".join(problem.question for problem in self._earlier[:_MAX_CONTEXT_PARTS])
        return f"Earlier parts of this question, for context only:\n\n{earlier}\n\nAnswer only this part:"
