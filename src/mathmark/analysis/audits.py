"""A machine's figures, corrected by people's marks on a random sample."""

from collections.abc import Iterable

from duckdb import DuckDBPyConnection

from mathmark.analysis.entries import Entry, Row, fetch_by_run
from mathmark.analysis.formats import counted, estimate, flagged, percent
from mathmark.warehouse.queries import fetch
from mathmark.warehouse.runs import Run

AUDIT_METHOD = (
    "An audited figure corrects the machine's by people's marks on a random sample (prediction-powered inference), so "
    "its interval covers the machine's errors too."
)
_AUDITED_RUN = "SELECT DISTINCT run_id FROM audit_reviews WHERE run_id = $1"
# `use_marks` makes a mean mark of these data sets too. Their audit is of the final answers, and says nothing of that.
_BEYOND_AUDITS = """
    SELECT DISTINCT dataset FROM current_problems SEMI JOIN marked_sets USING (run_id, dataset)
    WHERE run_id = $1 AND marked_by = 'rules'
"""
_AUDITS = f"""
    FROM audited_scores WHERE run_id = $1 AND audited > 0 AND dataset NOT IN ({_BEYOND_AUDITS})
    ORDER BY dataset, model, strategy
"""
_HAS_JUDGE = "SELECT 1 FROM judgements WHERE run_id = $1 LIMIT 1"
_JUDGED = """
    SELECT DISTINCT run_id, model, dataset, strategy FROM results
    WHERE run_id = $1 AND attempt = 0 AND scored AND NOT overridden AND if(by_marks, judges > 0, decided_by = 'judge')
"""


def audit_fields(audit: Row | None, prefix: str = "") -> Row:
    """For a record that has other figures, and their intervals, beside these."""
    names = {"machine": "machine", "estimate": "audited", "audited": "audited_replies"}
    names |= {key: f"audited_{key}" for key in ("ci_low", "ci_high", "reviews_to_halve")}
    return {prefix + name: audit and audit[key] for key, name in names.items()}


def audits_of(connection: DuckDBPyConnection, run_ids: Iterable[str]) -> dict[Entry, Row]:
    """The rows of `audited_scores` that have an audit. The view is not worth its joins for a run with none."""
    audited = [row["run_id"] for row in fetch_by_run(connection, _AUDITED_RUN, run_ids)]
    return {Entry.of(row): row for row in fetch_by_run(connection, _AUDITS, audited)}


def to_narrow(audit: Row) -> str:
    """What would make the interval narrower."""
    if left := audit["left_open"]:
        return (
            f"The interval is widened for {counted(left, 'skipped or disputed reply', 'skipped or disputed replies')}."
        )
    if more := audit["reviews_to_halve"]:
        return f"About {more:,} more reviews would halve the interval."
    return "Reviews alone cannot halve the interval: that takes more problems."


def audit_text(name: str, audit: Row) -> str:
    machine = "" if audit["machine"] is None else f", where the machine gives {percent(audit['machine'])}"
    return (
        f"An audit of {counted(audit['audited'], 'reply', 'replies')} puts {flagged(name, audit)} at "
        f"{estimate(audit['estimate'], audit['ci_low'], audit['ci_high'])}{machine}. "
        f"{to_narrow(audit)}"
    )


def unaudited_caveat(connection: DuckDBPyConnection, run: Run) -> str:
    if not fetch(connection, _HAS_JUDGE, [run.run_id]):
        return ""
    judged = set(map(Entry.of, fetch(connection, _JUDGED, [run.run_id])))
    beyond = {row["dataset"] for row in fetch(connection, _BEYOND_AUDITS, [run.run_id])}
    unaudited = judged - set(audits_of(connection, [run.run_id]))
    sentences = []
    if auditable := [entry.dataset for entry in unaudited if entry.dataset not in beyond]:
        sentences.append(
            f"Run {run.run_id} has {counted(len(auditable), 'judged figure')} with no audit, on "
            f"{', '.join(sorted(set(auditable)))}. An interval leaves out the judge's own errors until people mark a "
            "sample, from `mathmark review export --audit 100`."
        )
    if names := ", ".join(sorted(beyond & {entry.dataset for entry in judged})):
        sentences.append(
            f"In run {run.run_id}, the interval of the mean mark on {names} leaves out the judge's own errors. "
            "An audit does not cover them, since there it checks only the final answers."
        )
    return " ".join(sentences)
