"""Send doubtful verdicts to people in a spreadsheet, and take their verdicts and marks back."""

import re
from pathlib import Path

from mathmark.datasets.specs import FileSpec
from mathmark.errors import InputError
from mathmark.files.cells import read_number, read_verdict
from mathmark.files.columns import FileTable, Record
from mathmark.files.writing import write_rows
from mathmark.home import Home
from mathmark.warehouse.queries import connect
from mathmark.warehouse.redaction import Redaction
from mathmark.warehouse.reviews import Review, Row
from mathmark.warehouse.runs import find_run
from mathmark.warehouse.texts import with_responses

_SHEET = """
    WITH marked AS (
        SELECT response_id, marks_awarded, marks_available, marks_from FROM reply_marks WHERE run_id = $run
    ), unreviewed AS (
        SELECT response_id, accepted, marked_by, md5(response_id || $seed::VARCHAR) AS lot
        FROM reasoning_scores ANTI JOIN review_queue USING (run_id, response_id)
        ANTI JOIN overrides USING (run_id, response_id)
        WHERE run_id = $run
    ), chosen AS (
        SELECT response_id, doubts FROM review_queue WHERE run_id = $run
        UNION ALL
        (SELECT response_id, 'a sample of errors' FROM unreviewed WHERE NOT accepted ORDER BY lot LIMIT $errors)
        UNION ALL (
            SELECT response_id, 'a sample of accepted proofs' FROM unreviewed
            WHERE accepted AND marked_by = 'judge' ORDER BY lot LIMIT $proofs
        )
    ), criteria AS (
        SELECT
            response_id,
            string_agg(
                printf('%g/%g %s: %s', marks_awarded, marks_available, criterion, comment), chr(10)
                ORDER BY judge, position
            ) AS judge_criteria
        FROM criterion_marks WHERE run_id = $run GROUP BY response_id
    )
    SELECT
        NULL AS verdict, NULL AS marks, NULL AS reviewer, NULL AS note,
        coalesce(doubts, if(marks_from = 'open', 'its marks are open', NULL)) AS doubts,
        CASE if(overridden, correct, machine_correct) WHEN true THEN 'correct' WHEN false THEN 'wrong' END
            AS verdict_so_far,
        if(marks_from = 'open', NULL, marks_awarded) AS marks_so_far, marks_available AS out_of, marks_from,
        outcome, reference, extracted, reason, source_id, stem, question, scheme, NULL AS response,
        panel.comment AS judge_comment, judge_criteria,
        model, dataset, strategy, sample, attempt, run_id, response_id, $caveat::TEXT AS caveat,
        who_said_what
    FROM results
    LEFT JOIN chosen USING (response_id)
    LEFT JOIN panel_marks AS panel USING (run_id, response_id)
    LEFT JOIN (FROM disagreements WHERE run_id = $run) USING (run_id, response_id)
    LEFT JOIN criteria USING (response_id)
    LEFT JOIN marked USING (response_id)
    LEFT JOIN (SELECT dataset, problem_id, rubric AS scheme FROM problems WHERE run_id = $run AND rubric IS NOT NULL)
        USING (dataset, problem_id)
    WHERE run_id = $run AND outcome <> 'call_failed'
        AND ($everything OR chosen.doubts IS NOT NULL OR marks_from = 'open')
    ORDER BY dataset, source_row, model, strategy, sample, attempt
"""
# Nothing here comes from the grader, a judge, the step checker or another reviewer.
_AUDIT_SHEET = """
    SELECT
        NULL AS verdict, NULL AS marks, NULL AS reviewer, NULL AS note,
        coalesce(problem.marks, nullif(bonus_marks, 0)) AS out_of, reference, source_id, problem.stem, question,
        solution, rubric AS scheme, NULL AS response,
        model, dataset, strategy, run_id, response_id, $seed::BIGINT AS audit_seed
    FROM (
        FROM audit_queue($seed::BIGINT)
        WHERE run_id = $run AND dataset = coalesce($dataset, dataset) AND model = coalesce($model, model)
        ORDER BY turn, lot LIMIT $audit
    )
    JOIN (FROM current_problems WHERE run_id = $run) AS problem USING (run_id, dataset, problem_id)
    ORDER BY turn, lot
"""
_COLUMNS = {
    "audit_seed": (),
    "run_id": (),
    "response_id": (),
    "verdict": (),
    "marks": ("mark", "points"),
    "out_of": (),
    "reviewer": (),
    "note": ("notes",),
}
_MARKS = re.compile(r"(.*?)(?:\s*(?:/|out of|of)\s*(\d[\d.,]*))?(?:\s*(?:marks?|points?|pts?))?", re.I | re.S)
_LONGEST_MARKS = 40


def export_sheet(
    home: Home, run_id: str, out: Path, *, errors: int, proofs: int, seed: int, everything: bool, caveat: str | None
) -> int:
    choices = {"errors": errors, "proofs": proofs, "seed": seed, "everything": everything, "caveat": caveat}
    return _export(home, run_id, out, _SHEET, choices)


def export_audit(
    home: Home, run_id: str, out: Path, size: int, *, seed: int, dataset: str | None, model: str | None
) -> int:
    """The next `size` replies of the audit, which are the same until some of them are marked."""
    return _export(home, run_id, out, _AUDIT_SHEET, {"audit": size, "seed": seed, "dataset": dataset, "model": model})


def _export(home: Home, run_id: str, out: Path, sql: str, choices: Row) -> int:
    if out.exists():
        raise InputError(f"{out} exists, and may hold someone's verdicts. Choose another name, or delete it.")
    with connect(home) as connection:
        found = with_responses(home, connection, run_id, sql, {"run": run_id, **choices})
        if found.total:
            write_rows(out, found.columns, map(Redaction([find_run(home, run_id)], home.root), found.rows))
    return found.total


def read_sheet(file: FileSpec, reviewer: str | None) -> list[Review]:
    """The rows that have a verdict or marks. `reviewer` stands in where that column is empty."""
    table = FileTable.read(file.source, _COLUMNS, columns=file.columns, encoding=file.encoding, sheet=file.sheet)
    for field in ("run_id", "response_id", *["verdict"] * ("marks" not in table.columns)):
        table.require(field)
    reviews = []
    for record in table:
        if table.flaw(record) or not (record.text("verdict") or record.text("response_id")):
            continue
        place = f"{file.source}, row {record.row.number}"
        if damage := table.flaw(record, ["marks"]):
            raise InputError(f"{place}: {damage}. Write the marks as one number, such as 3.")
        undo = record.text("verdict").lower() == "undo"
        correct, marks = None if undo else _verdict(record, place), _marks(record, place)
        if undo and marks is not None:
            raise InputError(f"{place} says undo and also gives marks. Keep one of them.")
        if correct is None and marks is None and not undo:
            continue
        if not (name := record.text("reviewer") or reviewer):
            raise InputError(f"{place} names no reviewer. Fill in that column, or give --reviewer NAME.")
        run_id, response_id = record.text("run_id").lower(), record.text("response_id").lower()
        note, seed = record.text("note") or None, _audit_seed(record, place)
        reviews.append(Review(run_id, response_id, name, correct, note, place, marks, undo, seed))
    if not reviews:
        raise InputError(
            f"{file.source} has no verdicts. Write correct or wrong in its verdict column, or a number under marks."
        )
    return reviews


def _audit_seed(record: Record, place: str) -> int | None:
    text = record.text("audit_seed")
    if text and not re.fullmatch(r"-?\d{1,15}(\.0)?", text):
        raise InputError(f"{place}: the audit_seed {text[:20]!r} is not as it was exported. Put it back.")
    return int(float(text)) if text else None


def _verdict(record: Record, place: str) -> bool | None:
    try:
        return read_verdict(record.text("verdict"))
    except InputError as error:
        raise InputError(
            f"{place}: the verdict {error}. Write correct or wrong, or leave it empty; part marks go under marks."
        ) from None


def _marks(record: Record, place: str) -> float | None:
    """A number, also as "3 marks" or "3/4". The 4 must be the problem's own, since 1/2 could mean half a mark."""
    text = record.text("marks")
    found = _MARKS.fullmatch(text[:_LONGEST_MARKS])
    assert found
    try:
        marks = read_number(found[1])
        if found[2] is None or read_number(found[2]) == read_number(record.text("out_of")):
            return marks
    except InputError:
        pass
    out_of = f" from 0 to {record.text('out_of')}" if record.text("out_of") else ""
    raise InputError(f"{place}: the marks {text[:_LONGEST_MARKS]!r} are not a number{out_of}. Write one such as 2.5.")
