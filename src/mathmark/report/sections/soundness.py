"""Whether the marking, and the benchmark itself, can be trusted."""

from mathmark.analysis.audits import AUDIT_METHOD, to_narrow
from mathmark.report.content import Cell, Column, Section, Table, fraction, plain_share, share, text
from mathmark.report.source import Source
from mathmark.warehouse.queries import fetch

MAX_LISTED = 100


def audit(source: Source) -> Section | None:
    rows = source.labelled(list(source.audits.values()))
    if not rows:
        return None
    columns = [
        *source.who,
        plain_share("By the machine", "machine"),
        share("Audited", "estimate", bar=True),
        fraction("Replies audited", "audited", "replies"),
        Column("The interval", lambda row: Cell(to_narrow(row)), "text"),
    ]
    table = Table("audit", "Figures corrected by an audit", columns, rows, method=AUDIT_METHOD)
    return Section("audit-results", "Audit", AUDIT_METHOD, tables=[table])


def suspect_references(source: Source) -> Section | None:
    if len({entry.model for entry in source.entries}) < 2:
        return None
    sql = "FROM suspect_references_in(?) ORDER BY agreeing DESC, dataset, source_row"
    rows = fetch(source.connection, sql, [source.run_ids])
    if not rows:
        return None
    columns = [
        *([text("Data set", "dataset", "name")] if len(source.datasets) > 1 else []),
        text("Problem", "label", "name"),
        text("Question", "question"),
        text("Reference", "reference"),
        text("Their answer", "agreed_answer"),
        fraction("Strong models that give it", "agreeing", "strong_models"),
    ]
    shown = [row | {"question": row["question"][:300]} for row in rows[:MAX_LISTED]]
    return Section(
        "suspect-references",
        "References that may be wrong",
        "Most of the models that get at least half of the data set right agree on another answer here. The reference "
        "may be wrong, the grader may have missed an equal form, or the problem may be a trap that they all fall into.",
        tables=[Table("suspect-references", "Problems to check", columns, shown, records=rows)],
        notes=[f"These are the first {MAX_LISTED}; the view `suspect_references` has all."]
        if len(rows) > MAX_LISTED
        else [],
    )
