"""Whether the marking, and the benchmark itself, can be trusted."""

from mathmark.analysis.audits import AUDIT_METHOD, to_narrow
from mathmark.report.content import Column, Section, Table, fraction, number, share, text
from mathmark.report.source import Source
from mathmark.warehouse.queries import fetch

MAX_LISTED = 100


def audit(source: Source) -> Section:
    rows = source.labelled(list(source.audits.values()))
    columns = [
        *source.who,
        number("By the machine", "machine", ".1%"),
        share("Audited", "estimate", bar=True),
        fraction("Replies audited", "audited", "replies"),
        Column("The interval", to_narrow, "text"),
    ]
    table = Table("audit", "Figures corrected by an audit", columns, rows, method=AUDIT_METHOD)
    return Section("audit-results", "Audit", AUDIT_METHOD, [table])


def suspect_references(source: Source) -> Section:
    sql = "FROM suspect_references_in(?) ORDER BY agreeing DESC, dataset, source_row"
    rows = fetch(source.connection, sql, [source.run_ids]) if len({entry.model for entry in source.entries}) > 1 else []
    columns = [
        *source.who[:-1],
        text("Problem", "label", "name"),
        text("Question", "question"),
        text("Reference", "reference"),
        text("Their answer", "agreed_answer"),
        fraction("Strong models that give it", "agreeing", "strong_models"),
    ]
    shown = [row | {"question": row["question"][:300]} for row in rows[:MAX_LISTED]]
    table = Table("suspect-references", "Problems to check", columns, shown, records=rows)
    lead = (
        "Most of the models that get at least half of the data set right agree on another answer here. The reference "
        "may be wrong, the grader may have missed an equal form, or the problem may be a trap that they all fall into."
    )
    notes = [f"These are the first {MAX_LISTED}; the view `suspect_references` has all." if rows[MAX_LISTED:] else ""]
    return Section("suspect-references", "References that may be wrong", lead, [table], notes=notes)
