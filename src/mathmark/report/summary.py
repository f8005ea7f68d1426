"""What the terminal says about one run: the answer, then what bears on it, and last the other figures."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from mathmark.analysis.accuracy import planned_replies
from mathmark.analysis.caveats import input_caveat, marks_caveat, open_range, unsure_caveat
from mathmark.analysis.checkpoints import with_steps
from mathmark.analysis.entries import Row
from mathmark.analysis.formats import accuracy_text, counted, dollars
from mathmark.report.content import Column, Printed, Table, text
from mathmark.report.sections import conduct, marks, ranking, reasoning, repeats
from mathmark.report.source import Source
from mathmark.schemas.vocabulary import OUTCOMES
from mathmark.warehouse.runs import Run

_SPENT_ON = {"solver": "solving", "judge": "judging", "scorer": "grading", "other": "requests with no usable reply"}
_UNJUDGED = "SELECT 1 FROM judgements WHERE run_id = $1 AND status = 'unjudged'"
_REVIEWED_TWINS = """
    SELECT run_id FROM runs SEMI JOIN reviews USING (run_id)
    WHERE run_id <> $1 AND fingerprint = (SELECT fingerprint FROM runs WHERE run_id = $1)
"""
_REPLY_SOURCES = """
    SELECT model, count(*) AS replies, count(*) FILTER (cached) AS cached, min(created_at) FILTER (cached) AS oldest
    FROM responses WHERE run_id = $1 AND created_at IS NOT NULL GROUP BY model ORDER BY model
"""


def findings(source: Source, *, brief: bool) -> Iterator[Printed | str]:
    """Tables, and the sentences that go between them. If `brief`, they end before the other figures."""
    [run] = source.runs
    rows = with_steps(source.unlabelled, [run])
    if paper := marks.marks(source):
        yield paper.tables[0].printed(f"Run {run.run_id}. {paper.lead}")
        yield from (*paper.notes, f"By question: mathmark marks {run.run_id}")
    if run.kind == "probe":
        [table] = (section := conduct.contamination(source)).tables
        yield from (table.printed(f"Run {run.run_id}: {table.title.lower()}, with 95% intervals"), section.lead)
    else:
        yield _leaderboard(run, rows)
    yield from filter(None, [*source.caveats.values(), input_caveat(source.connection, [run]), *_doubts(run, rows)])
    if source.fetch("SELECT 1 FROM rejected_rows WHERE run_id = $1 LIMIT 1", "rejected_rows"):
        yield f"For the rows that were set aside, and why: mathmark errors {run.run_id} --rejected"
    if brief:
        return
    for build in (ranking.scorers, repeats.self_correction, reasoning.open_questions, reasoning.dimensions):
        yield from (table.printed() for table in build(source).tables if _is_worth_printing(table))
    if reasoning.open_questions(source).tables[0].rows and not run.settings.get("judges"):
        yield f"To mark the proofs: mathmark judge {run.run_id} --judge PROVIDER/NAME"
    if unjudged := len(source.fetch(_UNJUDGED, "judgements")):
        yield f"{counted(unjudged, 'judgement has', 'judgements have')} no marks; the judgements table says why."


def provenance(source: Source, tokens_a_second: Mapping[str, float]) -> Iterator[str]:
    """Where the run's replies came from, and what it has paid in all its commands."""
    for twin in (row["run_id"] for row in source.fetch(_REVIEWED_TWINS)):
        yield (
            f"Reviewers' verdicts on the same questions are in run {twin}, and apply there only. To use them "
            f"here: mathmark review carry {twin} --to {source.run_ids[0]}"
        )
    for row in (rows := source.fetch(_REPLY_SOURCES)):
        facts = counted(row["replies"], "reply", "replies")
        if row["cached"]:
            facts += f", {row['cached']:,} from the cache (the oldest made {row['oldest']:%Y-%m-%d %H:%M} UTC)"
        if rate := tokens_a_second.get(row["model"]):
            facts += f"; {rate:,.0f} tokens/s"
        if row["cached"] or rate:
            yield f"{row['model']}: {facts}."
    if any(row["cached"] for row in rows):
        yield "If a model has changed behind its name since then, ask it again with --new-replies."
    by_role: dict[str, float] = defaultdict(float)
    for row in (calls := source.fetch(conduct.CALLS)):
        if row["spent_usd"]:
            by_role[_SPENT_ON.get(row["role"], f"the {row['role']}")] += row["spent_usd"]
    if by_role:
        roles = ", ".join(f"{dollars(usd)} on {role}" for role, usd in by_role.items())
        shares = f" ({roles})" if len(by_role) > 1 else ""
        unpriced = ", ".join(dict.fromkeys(row["model"] for row in calls if row["spent_usd"] is None))
        unknown = f", and an unknown amount on {unpriced}" if unpriced else ""
        yield f"Spent in all: {dollars(sum(by_role.values()))}{shares}{unknown}."


def _is_worth_printing(table: Table) -> bool:
    if table.name == "false-working":
        return any(row["with_false_claim"] or row["with_judged_wrong_step"] for row in table.rows)
    return table.name != "false-working-kinds"


def _leaderboard(run: Run, rows: Sequence[Row]) -> Printed:
    def correct(row: Row) -> str:
        return f"mean mark of {row['marked']:,}" if row["marked"] else f"{row['correct']}/{row['graded']}"

    def the_rest(row: Row) -> str:
        counts = {outcome: row[outcome] for outcome in OUTCOMES[1:]}
        if row["marked"] is not None:
            counts = {"open": row["unmarked"], "call_failed": row["call_failed"]}
        counts["to come"] = (row["missing"] or 0) - row["call_failed"]
        return ", ".join(f"{count:,} {what}" for what, count in counts.items() if count > 0)

    columns = [text(key, key) for key in ("model", "dataset", "strategy")]
    columns += [Column("accuracy", accuracy_text), Column("correct", correct)]
    if any(row["wrong"] != planned_replies(row) - row["correct"] and the_rest(row) for row in rows):
        columns.append(Column("the rest", the_rest))
    if run.kind != "import" and any(row["cost_usd"] is not None for row in rows):
        columns.append(Column("cost", lambda row: dollars(row["cost_usd"])))
    figure = "mean marks" if all(row["marked"] is not None for row in rows) else f"accuracy by the {run.scorer} scorer"
    return Table("leaderboard", f"Run {run.run_id}: {figure}, with 95% intervals", columns, rows).printed()


def _doubts(run: Run, rows: Sequence[Row]) -> Iterator[str]:
    for row in rows:
        entry = f"{row['model']} on {row['dataset']} ({row['strategy']}): " if len(rows) > 1 else ""
        if row["cut_off"]:
            remedy = " A higher --max-tokens, or a longer context, may raise its accuracy."
            yield (
                f"{entry}{counted(row['cut_off'], 'reply was', 'replies were')} cut off, and {row['truncated']} of "
                f"them had stated no answer.{remedy if run.kind == 'evaluation' else ''}"
            )
        if row["unsure"]:
            yield entry + unsure_caveat(row["unsure"], *open_range(row))
        if row["marked"]:
            yield marks_caveat(row)
    if any(row["unsure"] for row in rows):
        yield f"To settle the unsure verdicts: mathmark view {run.run_id}, under Review"
