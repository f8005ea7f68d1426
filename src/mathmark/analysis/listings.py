"""The rows that commands list, as they come from the warehouse."""

from collections.abc import Sequence
from dataclasses import asdict

from duckdb import DuckDBPyConnection

from mathmark.analysis.caveats import replies_in
from mathmark.analysis.entries import Row
from mathmark.home import Home
from mathmark.warehouse.locks import is_held
from mathmark.warehouse.queries import query
from mathmark.warehouse.runs import Run

_ORDER = "ORDER BY dataset, source_row, model, strategy, sample, attempt"
# These three take a run's id. `warehouse.texts.with_responses` fills in the replies, which are too long to sort.
RESULTS = f"""
    SELECT
        results.* EXCLUDE (reasoning, step_scores) REPLACE (NULL AS response),
        false_calculations, final_answer, step_validity, rubric_marks, first_wrong_step, error_types, comment, findings,
        run_id IN (SELECT run_id FROM partial_runs) AS partial
    FROM results
    LEFT JOIN (
        SELECT run_id, response_id, false_calculations, final_answer, step_validity, rubric_marks,
            first_wrong_step, error_types, comment
        FROM reasoning_scores
    ) USING (run_id, response_id)
    LEFT JOIN (
        SELECT run_id, response_id, array_to_string(list(
            claim || if(kind IN ('calculation', 'rounding'), ' (it is ' || true_value, ' (' || witness) || ')'
            ORDER BY step, claim
        )[:5], '; ') AS findings
        FROM step_findings GROUP BY ALL
    ) USING (run_id, response_id)
    WHERE run_id = ? {_ORDER}
"""
ERRORS = f"SELECT * REPLACE (NULL AS response) FROM errors WHERE run_id = ? {_ORDER}"
REJECTED = "FROM rejected_rows WHERE run_id = ? ORDER BY source, source_row"
_OF_A_REPLY = """
    SELECT
        run_id, results.model, left(question, 60) AS question, extracted, scorer_outcome, outcome,
        if(marks_from = 'open', 'open', printf('%g/%g', marks_awarded, marks_available)) AS marks, marks_from
    FROM results LEFT JOIN (FROM reply_marks WHERE run_id = $1 AND response_id = $2) USING (run_id, response_id)
    WHERE run_id = $1 AND response_id = $2
"""
_OF_A_PROBLEM = """
    SELECT
        any_value(reference) AS reference, count(*) AS replies,
        count(*) FILTER (correct) AS right, count(*) FILTER (overridden) AS reviewed
    FROM results WHERE run_id = ? AND dataset = ? AND problem_id = ?
"""


def run_row(home: Home, connection: DuckDBPyConnection, run: Run) -> Row:
    """Its record, and how far it has come."""
    status = "running" if run.status == "incomplete" and is_held(home, run.run_id) else run.status
    replies = replies_in(connection, run) if run.is_partial else None
    return asdict(run) | {"status": status, "partial": run.is_partial, "replies_so_far": replies}


def reply_standing(home: Home, run_id: str, response_id: str) -> Row:
    """Its verdict and marks, with reviews."""
    [row] = query(_OF_A_REPLY, [run_id, response_id], home=home)
    return row


def problem_standing(home: Home, run_id: str, dataset: str, problem_id: str) -> Row:
    """Its reference, and how many of its replies are right or reviewed."""
    [row] = query(_OF_A_PROBLEM, [run_id, dataset, problem_id], home=home)
    return row


def disputed_replies(home: Home, run_ids: Sequence[str]) -> int:
    return len(
        query("SELECT DISTINCT run_id, response_id FROM review_conflicts WHERE run_id IN ?", [run_ids], home=home)
    )
