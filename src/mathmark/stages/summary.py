"""What a run hands back when it ends."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from mathmark.analysis.accuracy import leaderboard_of
from mathmark.analysis.audits import audit_fields
from mathmark.analysis.caveats import changes_by_people
from mathmark.analysis.entries import Entry
from mathmark.analysis.marks import AMOUNTS
from mathmark.errors import MathmarkError
from mathmark.files.atomic import published
from mathmark.home import Home
from mathmark.stages.context import RunContext
from mathmark.stages.lifecycle import record_end, record_work_done
from mathmark.warehouse.queries import connect, fetch
from mathmark.warehouse.redaction import Redaction
from mathmark.warehouse.runs import Run


@dataclass(frozen=True)
class RunSummary:
    run_id: str
    complete: bool
    # Why it is not complete.
    note: str | None
    # The run's rows of the `leaderboard` view; for a probe, of `contamination`.
    leaderboard: list[dict[str, Any]]
    folder: Path
    can_resume: bool
    # For each model that this command asked: the output tokens that it sent in a second.
    tokens_a_second: dict[str, float] = field(default_factory=dict)
    # What its report asked the warehouse, so that printing the summary need not ask again.
    known: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @property
    def home(self) -> Home:
        return Home(self.folder.parent.parent)

    @property
    def results(self) -> pa.Table:
        """The run's rows of the view `results`, as they are now."""
        sql = "FROM results WHERE run_id = ? ORDER BY model, dataset, strategy, source_row, problem_id, sample, attempt"
        with connect(self.home) as connection:
            return connection.sql(sql, params=[self.run_id]).to_arrow_table()


class RunIncomplete(MathmarkError):
    """Fails the flow run, so that Prefect can retry it, after all that could be done was published."""

    def __init__(self, summary: RunSummary) -> None:
        super().__init__(summary)
        self.summary = summary

    def __str__(self) -> str:
        run_id, note = self.summary.run_id, self.summary.note
        remedy = f"Continue with: mathmark resume {run_id}" if self.summary.can_resume else "See: mathmark errors"
        return f"Run {run_id} is incomplete.\n{note}\nWhat is done is kept. {remedy}"


def conclude(run: RunContext, work: Sequence[str]) -> RunSummary:
    """A run is complete only once its report exists."""
    # Their memory is the report's to use.
    run.workers.close()
    run.problems.forget()
    run.record = replace(run.record, spent_usd=run.gateway.spent_usd)
    record_work_done(run, work)
    # While one connection is open, DuckDB keeps the views loaded for the others.
    with connect(run.home):
        summary = summarise(run.home, run.record)
        if run.record.kind != "probe":
            run.store.publish("metrics", "leaderboard", summary.leaderboard)
        _write(run.home, run.record, summary)
    record_end(run)
    record = run.record
    return replace(
        summary,
        complete=record.status == "complete",
        note=record.note,
        can_resume=record.can_resume,
        tokens_a_second=run.progress.tokens_a_second(),
    )


def write_outputs(home: Home, run: Run) -> RunSummary:
    """Write the run's JSONL summary and its report."""
    with connect(home):
        return _write(home, run, summarise(home, run))


def _write(home: Home, run: Run, summary: RunSummary) -> RunSummary:
    from mathmark.report.html import write_report
    from mathmark.report.source import Source

    write_report(home, [run.run_id], summary.report, None, summary.known)
    with connect(home) as connection:
        source = Source(home, connection, [run], known=summary.known)
        shared = changes_by_people(connection, run.run_id) | {"protocol": run.protocol}
        papers = [paper for marks in source.marks.values() for paper in marks.papers]
        own = {Entry.of(paper): {key: paper[key] for key in AMOUNTS} for paper in papers}
        for entry, audit in source.audits.items():
            own[entry] = own.get(entry, {}) | audit_fields(audit)
    with published(summary.folder / "summary.jsonl") as temporary:
        rows = (row | (own.get(Entry.of(row), {}) if own else {}) | shared for row in summary.leaderboard)
        lines = (json.dumps(row) + "\n" for row in map(Redaction([run], home.root), rows))
        temporary.write_text("".join(lines), encoding="utf-8")
    return summary


def summarise(home: Home, run: Run) -> RunSummary:
    probed = "FROM contamination WHERE run_id = ? ORDER BY model, is_control, dataset"
    with connect(home) as connection:
        rows = fetch(connection, probed, [run.run_id]) if run.kind == "probe" else leaderboard_of(connection, run)
    known = {} if run.kind == "probe" else {"leaderboard": rows}
    folder = home.runs / run.run_id
    return RunSummary(run.run_id, run.status == "complete", run.note, rows, folder, run.can_resume, known=known)
