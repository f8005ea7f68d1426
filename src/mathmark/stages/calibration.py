"""Gather solutions that people have rated, from a file or a run's reviews, with what judges make of them."""

import logging
import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from mathmark.analysis.agreement import Rated
from mathmark.datasets.labels.proofs import OLYMPIAD_SCALE, has_olympiad_scale
from mathmark.datasets.records import Problem
from mathmark.datasets.specs import FileSpec
from mathmark.errors import InputError
from mathmark.experiment.settings import RunSettings
from mathmark.files.cells import read_number, read_verdict
from mathmark.files.columns import FileTable, Record
from mathmark.files.rows import name_key
from mathmark.home import Home
from mathmark.judging.panels import SAMPLE_SIGN, Opinion, Submission, combined, inquiry_about, judgement_row
from mathmark.judging.settings import PanelRule
from mathmark.judging.structured import Inquiry, inquire
from mathmark.stages.asking import Failures, outside_a_run
from mathmark.stages.marking import steps_of
from mathmark.warehouse.queries import connect, fetch
from mathmark.warehouse.runs import Run

logger = logging.getLogger(__name__)

T = TypeVar("T")

_COLUMNS = {
    "question": ("problem",),
    "reference": ("answer", "short answer"),
    "steps": ("solution steps",),
    "first_error": ("label", "first wrong step", "mistake index"),
    "id": ("grading id",),
    "problem_id": (),
    "solution": ("reference solution",),
    "rubric": ("scheme", "marking scheme", "grading guidelines"),
    "response": ("reply", "proof"),
    "model": (),
    "marks": ("out of", "max marks"),
    "marks_given": ("points", "human marks"),
    "correct": ("human correct",),
    "judge_model": (),
    "judge_marks": (),
    "judge_correct": (),
}
_JUDGED = ("judge_marks", "judge_correct")
_REVIEWED = """
    SELECT
        response_id, dataset || stem_id AS problem, model, length(response) AS characters, marked_by,
        coalesce(results.marks, bonus_marks) AS out_of, review.marks AS marks_given, review.correct,
        judgements, is_drawn
    FROM results
    JOIN overrides AS review USING (run_id, response_id)
    JOIN (
        SELECT response_id, list(current_judgements ORDER BY judge) AS judgements
        FROM current_judgements WHERE run_id = $1 AND status <> 'call_failed' GROUP BY response_id
    ) USING (response_id)
    JOIN (
        SELECT response_id, count(audit_seed) > 0 AS is_drawn FROM reviews WHERE run_id = $1 GROUP BY response_id
    ) USING (response_id)
    WHERE run_id = $1
    ORDER BY dataset, source_row, model, strategy, sample, attempt
"""


def read_table(file: FileSpec) -> FileTable:
    return FileTable.read(file.source, _COLUMNS, columns=file.columns, encoding=file.encoding, sheet=file.sheet)


def each_row(table: FileTable, read: Callable[[Record], T]) -> list[T]:
    rows = []
    for record in table:
        try:
            if record.row.fault:
                raise InputError(record.row.fault)
            if not table.flaw(record):
                rows.append(read(record))
        except InputError as error:
            raise InputError(f"{table.name}, row {record.row.number}: {str(error).removesuffix('.')}.") from None
    return rows


def problem_of(record: Record, marks: float | None = None) -> Problem:
    question, key = record.text("question"), str(record.row.number)
    if not question:
        raise InputError("it has no question, so a judge could not tell what the solution is for")
    given = {field: record.text(field) or None for field in ("reference", "solution", "rubric")}
    where: dict[str, Any] = {"problem_id": key, "stem_id": key, "source_row": record.row.number, **given}
    return Problem(question=question, original_question=question, marks=marks, length_level=1, **where)


def ask_judges(home: Home, settings: RunSettings, inquiries: Sequence[Inquiry[Any]]) -> Failures:
    with outside_a_run(home, settings) as asker:
        inquire(inquiries, partial(asker.ask, doing="judging with"))
    return Failures((each.call.model.title, each.failure) for each in inquiries)


def rated_in_file(
    home: Home, settings: RunSettings, table: FileTable, limit: int | None, seed: int
) -> tuple[list[Rated], Failures]:
    """With the opinions of the settings' judges, or else those that the file holds."""
    if "marks_given" not in table.columns and "correct" not in table.columns:
        raise InputError(f"{table.name} needs people's ratings, in a column correct or marks_given; see --column.")
    in_file = _judges_in(table) if not settings.judges or table.chosen & set(_JUDGED) else {}
    if not settings.judges and not in_file:
        raise InputError("Name the judge with --judge PROVIDER/NAME, or give its judge_marks or judge_correct column.")
    if settings.judges:
        table.require("question")
        table.require("response")
    rows = each_row(table, partial(_read, settings, in_file))
    if not (rated := [row for row in rows if row[0].people != (None, None)]):
        raise InputError(f"No row of {table.name} has people's verdict or marks.")
    if len(rated) < len(rows):
        logger.warning("Rows with no verdict or marks from people are left out: %d.", len(rows) - len(rated))
    if limit and limit < len(rated):
        rated = random.Random(seed).sample(rated, limit)
    asked = [
        [
            (judge.title, inquiry_about(solution, judge, settings, sample) if solution.steps else None)
            for judge in settings.judges
            for sample in range(settings.judge_samples)
        ]
        for _, solution in rated
        if solution
    ]
    if not asked:
        return [each for each, _ in rated], Failures()
    failures = ask_judges(home, settings, [inquiry for own in asked for _, inquiry in own if inquiry])
    for (each, _), own in zip(rated, asked, strict=True):
        judgements = [{"judge": title} | judgement_row(inquiry, each.out_of) for title, inquiry in own]
        each.judges.update(_opinions(judgements, settings.panel, with_panel="panel" in settings.model_fields_set))
    return [each for each, _ in rated], failures


def rated_in_run(home: Home, run: Run) -> list[Rated]:
    with connect(home) as connection:
        rows = fetch(connection, _REVIEWED, [run.run_id])
    if not rows:
        raise InputError(
            f"Run {run.run_id} has no reply that both a judge and a person have marked. Use `mathmark judge` and "
            "`mathmark review export --audit 50` on it, or give a file of rated solutions."
        )
    if chosen := sum(not row["is_drawn"] for row in rows):
        logger.warning(
            "%d of these %d reviews are not from an audit's random sample. People tend to review doubtful replies, "
            "so the figures describe those and not the whole run.",
            chosen,
            len(rows),
        )
    rule = run.settings.get("panel", "mean")
    return [
        Rated(
            id=row["response_id"],
            **{key: row[key] for key in ("problem", "model", "characters", "out_of")},
            people=Opinion(row["marks_given"], row["correct"]),
            # Where there is a final answer, that is what a reviewer's verdict is about.
            judges=_opinions(row["judgements"], rule, with_panel=True, of_answer=row["marked_by"] == "rules"),
        )
        for row in rows
    ]


def _opinions(
    judgements: Sequence[dict[str, Any]], rule: PanelRule, *, with_panel: bool, of_answer: bool = False
) -> dict[str, Opinion]:
    """Each judge's, over its samples. A call that failed counts for nothing."""
    by_judge = defaultdict(list)
    for row in judgements:
        if row["status"] != "call_failed":
            by_judge[row["judge"].partition(SAMPLE_SIGN)[0]].append(row)
    if with_panel and len(by_judge) > 1:
        by_judge[f"panel ({rule})"] = list(judgements)
    return {judge: combined(rows, rule, of_answer=of_answer) for judge, rows in by_judge.items()}


def _judges_in(table: FileTable) -> dict[str, dict[str, str]]:
    """By name, each judge's headers. `judge_marks_NAME` is of the judge NAME, and plain `judge_marks` of ""."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for field in _JUDGED:
        if field in table.columns:
            found[""][field] = table.columns[field]
        for header in table.headers:
            if name_key(header[: len(field)]) == name_key(field) and (name := header[len(field) :].strip(" _:.()")):
                found[name][field] = header
    return found


def _read(settings: RunSettings, in_file: dict[str, dict[str, str]], record: Record) -> tuple[Rated, Submission | None]:
    usual = max(OLYMPIAD_SCALE) if has_olympiad_scale(record.text("rubric")) else settings.judge_out_of
    out_of = read_number(record.text("marks")) or usual

    def opinion(marks_cell: Any, verdict_cell: Any) -> Opinion:
        marks = read_number(marks_cell)
        if marks is not None and not 0 <= marks <= (out_of or marks):
            raise InputError(f"a mark of {marks:g} is not from 0 to {f'{out_of:g}' if out_of else 'the total'}")
        return Opinion(marks, read_verdict(verdict_cell))

    people, response = opinion(record.text("marks_given"), record.text("correct")), record.text("response")
    judges = {
        name or record.text("judge_model") or "the file's judge": opinion(
            *(record.cell(headers[field]) if field in headers else "" for field in _JUDGED)
        )
        for name, headers in in_file.items()
    }
    if people.marks is not None and people.correct is None and not out_of and settings.judges:
        raise InputError("nothing says what its marks are out of. Add a column marks, or give --judge-out-of")
    row = f"row {record.row.number}"
    rated = Rated(
        id=record.text("id") or row,
        problem=" ".join(record.text("question").split()) or record.text("problem_id") or row,
        model=record.text("model") or None,
        characters=len(response),
        out_of=out_of,
        people=people,
        judges=judges,
    )
    return rated, Submission(problem_of(record, out_of), response, steps_of(response)) if settings.judges else None
