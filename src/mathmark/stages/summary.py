"""What a run hands back when it ends."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from mathmark.analysis.audits import audit_fields
from mathmark.analysis.caveats import changes_by_people
from mathmark.analysis.entries import Entry
from mathmark.analysis.marks import AMOUNTS
from mathmark.errors import MathmarkError
from mathmark.files.atomic import published
from mathmark.home import Home
from mathmark.stages.context import RunContext
from mathmark.stages.lifecycle import record_end, record_work_done
from mathmark.warehouse.queries import connect
from mathmark.warehouse.runs import Run

if TYPE_CHECKING:
    from mathmark.report.content import Printed
    from mathmark.report.source import Source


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
    # What the command line prints, made while the report has the figures at hand.
    findings: Sequence["Printed | str"] = field(default=(), repr=False, compare=False)
    provenance: Sequence[str] = field(default=(), repr=False, compare=False)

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
    from mathmark.report.outline import opened

    # Their memory is the report's to use.
    run.workers.close()
    run.problems.forget()
    run.record = replace(run.record, spent_usd=run.gateway.spent_usd)
    record_work_done(run, work)
    with opened(run.home, [run.run_id]) as source:
        if run.record.kind != "probe":
            run.store.publish("metrics", "leaderboard", source.unlabelled)
        summary = _write(source, run.progress.tokens_a_second())
    record_end(run)
    record = run.record
    return replace(summary, complete=record.status == "complete", note=record.note, can_resume=record.can_resume)


def write_outputs(home: Home, run: Run) -> RunSummary:
    """Write the run's JSONL summary and its report."""
    from mathmark.report.outline import opened

    with opened(home, [run.run_id]) as source:
        return _write(source, {})


def summarise(home: Home, run: Run, *, brief: bool = True) -> RunSummary:
    """Without writing anything. A `brief` one leaves out the tables that take a pass over all the replies."""
    from mathmark.report.source import Source

    with connect(home) as connection:
        return _summary(Source(home, connection, [run]), {}, brief=brief)


def _write(source: "Source", tokens_a_second: Mapping[str, float]) -> RunSummary:
    from mathmark.report.html import write_report

    [run], summary = source.runs, _summary(source, tokens_a_second)
    write_report(source, summary.report)
    shared = changes_by_people(source.connection, run.run_id) | {"protocol": run.protocol}
    own = {Entry.of(paper): {key: paper[key] for key in AMOUNTS} for marks in source.marks for paper in marks.papers}
    for entry, audit in source.audits.items():
        own[entry] = own.get(entry, {}) | audit_fields(audit)
    rows = (row | (own.get(Entry.of(row), {}) if own else {}) | shared for row in summary.leaderboard)
    with published(summary.folder / "summary.jsonl") as temporary:
        temporary.write_text("".join(json.dumps(source.redacted(row)) + "\n" for row in rows), encoding="utf-8")
    return summary


def _summary(source: "Source", tokens_a_second: Mapping[str, float], *, brief: bool = False) -> RunSummary:
    from mathmark.report.sections.conduct import PROBES
    from mathmark.report.summary import findings, provenance

    [run] = source.runs
    rows = source.fetch(PROBES) if run.kind == "probe" else source.unlabelled
    said = list(findings(source, brief=brief)), list(provenance(source, tokens_a_second))
    folder = source.home.runs / run.run_id
    return RunSummary(run.run_id, run.status == "complete", run.note, rows, folder, run.can_resume, *said)
