"""The working, rather than the final answer."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from mathmark.analysis.entries import Entry, Row
from mathmark.report import charts
from mathmark.report.content import (
    Cell,
    Column,
    Figure,
    Section,
    Table,
    fraction,
    number,
    plain_share,
    share,
    share_cell,
    text,
    words,
)
from mathmark.report.replies import FALSE
from mathmark.report.source import Source
from mathmark.schemas.vocabulary import DIMENSIONS

_KIND_NOTES = {"rounding": " (the last digits only: not false working)"}
_MARK = charts.Measure("mean_mark", "Mean mark from 1 to 5, with 95% interval", (1, 5), "d")
_ERROR_RATE = charts.Measure("rate", "Share of judged replies, with 95% interval", None)
_ERROR_RATES = """
    WITH judged AS (
        SELECT run_id, model, dataset, strategy, cluster_id, error_types
        FROM reasoning_scores
        WHERE run_id = $1 AND attempt = 0 AND judges > 0
    ), clusters AS (
        SELECT
            run_id, model, dataset, strategy, cluster_id, error_type,
            count(*) AS tries, count(*) FILTER (list_contains(error_types, error_type)) AS hits
        FROM judged, (SELECT DISTINCT unnest(error_types) AS error_type FROM judged)
        GROUP BY ALL
    )
    SELECT
        run_id, model, dataset, strategy, error_type, sum(hits) AS replies, sum(tries) AS judged,
        share(hits, tries) AS rate, share_low(hits, tries) AS ci_low, share_high(hits, tries) AS ci_high
    FROM clusters
    GROUP BY run_id, model, dataset, strategy, error_type
    ORDER BY error_type
"""
_LESSER_COUNTS = {
    "with_rounding_slip": "With a slip in the last digits",
    "partly_checked": "Only partly checked",
    "not_checked": "Not checked: no claim to check",
}
_KINDS = {"rules": "problems with a final answer", "judge": "proofs and open questions"}


def open_questions(source: Source) -> Section | None:
    rows = source.view("open_questions") if any(row["ungradable"] for row in source.leaderboard) else []
    if not rows:
        return None
    columns = [
        *source.who,
        share("Accepted", "accepted_rate", bar=True),
        fraction("Accepted / marked", "accepted", "marked"),
        number("Unmarked", "unmarked"),
        *(
            [fraction("Rubric marks", "marks_awarded", "marks_available")]
            if any(row["marks_available"] for row in rows)
            else []
        ),
    ]
    return Section(
        "open-questions",
        "Open questions",
        "No rule can grade proofs and open questions, so they stand apart. A reply is accepted when the "
        "judge gives at least 4 of 5 for both its conclusion and its steps, or a reviewer passes it.",
        tables=[Table("open-questions", "Proofs and open questions", columns, rows)],
        notes=["Unmarked replies need a judge (`--judge`) or a reviewer."]
        if any(row["unmarked"] for row in rows)
        else [],
    )


def dimensions(source: Source) -> Section | None:
    """Only a judge marks the five dimensions. Without one, this is what the step checker found."""
    rows = source.view("scot_scores") if source.has("judgements") else []
    rows = rows if any(row["marked"] for row in rows if row["dimension"] != "final_answer") else []
    figures, tables = [], []
    for kind, what in _KINDS.items():
        records = [row for row in rows if row["marked_by"] == kind]
        if not any(row["marked"] for row in records):
            continue
        name = "scot" if kind == "rules" else "scot-open"
        columns = [*source.who, *(Column(words(key), partial(_mark_cell, key)) for key in DIMENSIONS)]
        tables.append(Table(name, f"Mean marks on {what}", columns, _wide(records, "dimension"), records))
        for dataset, group in source.by_dataset([row for row in records if row["marked"]]):
            ordered = _in_order(group, "dimension", DIMENSIONS)
            spec = charts.dots(ordered, "dimension", source.series(group), _MARK)
            figures.append(Figure(source.name(name, dataset), f"Marks on {dataset}: {what}", spec))
    tables += _false_working(source) + (_judge_agreement(source) if rows else [])
    limit = "The step checker reports only what it can disprove, so no finding does not mean sound working."
    if not rows:
        return Section("reasoning", "Reasoning", limit, tables=tables) if tables else None
    notes = [
        "The final answer's mark is 5 or 1 wherever the grader or a reviewer decided it.",
        "Replies that the judge could not mark are left out, never scored as zero.",
        limit,
    ]
    lead = "Five dimensions of a structured chain of thought (SCoT), each marked from 1 to 5."
    return Section("reasoning", "Reasoning", lead, figures, tables, notes=notes + source.crowding(rows))


def error_types(source: Source) -> Section | None:
    records = source.labelled(source.fetch(_ERROR_RATES)) if source.has("judgements") else []
    if not records:
        return None
    totals: Counter[str] = Counter()
    for record in records:
        totals[record["error_type"]] += record["replies"]
    kinds = [kind for kind, _ in totals.most_common()]
    figures = [
        Figure(
            source.name("error-types", dataset),
            f"Error types on {dataset}",
            charts.dots(_in_order(group, "error_type", kinds), "error_type", source.series(group), _ERROR_RATE),
        )
        for dataset, group in source.by_dataset(records)
    ]
    columns = [
        *source.who,
        number("Judged", "judged"),
        *(source.linked(Column(words(kind), partial(_count_cell, kind)), error=kind, first="1") for kind in kinds),
    ]
    rows = _wide(records, "error_type")
    return Section(
        "errors",
        "Error types",
        "What the judge found wrong. One reply can have several kinds of error.",
        figures,
        [Table("error-types", "Replies with each type of error", columns, rows, records)],
        notes=source.crowding(records),
    )


def answering_style(source: Source) -> Section | None:
    rows = source.view("answering_style") if source.has("step_checks") else []
    if not rows:
        return None
    where_known = {
        "output_tokens": number("Output tokens", "output_tokens"),
        "reasoning_tokens": number("Thinking tokens", "reasoning_tokens"),
        "latency_s": number("Seconds", "latency_s", ",.1f"),
    }
    columns = [
        *source.who,
        Column("Words", partial(_quartile_cell, "words")),
        *([number("Thinking words", "thinking_words")] if any(row["thinking_words"] for row in rows) else []),
        Column("Steps", partial(_quartile_cell, "steps")),
        number("Words when right", "words_when_right"),
        number("Words when not", "words_when_not_right"),
        *(column for key, column in where_known.items() if any(row[key] for row in rows)),
    ]
    lead = "The median reply. Here the brackets hold the middle half of the replies."
    notes = ["Words and output tokens include thinking; steps do not."]
    if any(row["reasoning_tokens"] for row in rows):
        notes.append("Where a provider withholds or summarises the thinking, only the tokens show its length.")
    table = Table("style", "Median length of replies", columns, rows, brackets="the quartiles", method=" ".join(notes))
    return Section("style", "Answering style", lead, tables=[table], notes=notes)


def _false_working_rate(row: Row) -> Cell:
    return Cell("not checked") if row["rate"] is None and row["not_checked"] else share_cell(row, "rate")


def _false_working(source: Source) -> list[Table]:
    rows = source.view("false_working") if source.has("step_checks") else []
    if not rows:
        return []
    linked = partial(source.linked, first="1")
    judged_wrong = number("With a step that a judge calls wrong", "with_judged_wrong_step")
    right_answers = fraction("Right answers with false working", "right_answer_false_working", "right_answers")
    columns = [
        *source.who,
        linked(fraction("Replies with a false claim", "with_false_claim", "checked"), error="any_false_claim"),
        *[number(heading, key) for key, heading in _LESSER_COUNTS.items() if any(row[key] for row in rows)],
        *[linked(judged_wrong, error="step_judged_wrong")] * source.has("judgements"),
        linked(right_answers, error="any_false_working", outcome="correct"),
        Column("Right answer, false working", _false_working_rate),
    ]
    tables = [Table("false-working", "False working", columns, rows)]
    if kinds := source.view("false_working_kinds"):
        kinds.sort(key=lambda row: (row["dataset"], row["label"], -row["replies"], row["kind"]))
        columns = [
            *source.who,
            Column("Kind", lambda row: Cell(words(row["kind"]) + _KIND_NOTES.get(row["kind"], "")), "text"),
            Column("Replies", partial(_kind_cell, source, "replies")),
            Column("With a right answer", partial(_kind_cell, source, "right_answer_false_working", outcome="correct")),
        ]
        tables.append(Table("false-working-kinds", "False working by kind", columns, kinds, folded=len(kinds) > 12))
    return tables


def _kind_cell(source: Source, key: str, row: Row, **filters: str) -> Cell:
    error = "step_judged_wrong" if row["kind"] == "judge" else FALSE + row["kind"]
    return Cell(f"{row[key]:,}", filters=[source.filters(row, error=error, first="1", **filters)])


def _judge_agreement(source: Source) -> list[Table]:
    rows = source.fetch("SELECT * FROM judge_agreement WHERE run_id = $1 ORDER BY ALL")
    rows.sort(key=lambda row: (row["run_id"], row["judge_a"], row["judge_b"], DIMENSIONS.index(row["dimension"])))
    columns = [
        *([text("Run", "run_id")] if len(source.runs) > 1 else []),
        Column("Judges", lambda row: Cell(f"{row['judge_a']} and {row['judge_b']}"), "text"),
        Column("Dimension", lambda row: Cell(words(row["dimension"])), "text"),
        number("Replies", "replies"),
        plain_share("Same mark", "same_mark"),
        plain_share("Within one", "within_one"),
        number("Weighted kappa", "kappa", ".2f"),
    ]
    return [Table("judge-agreement", "Agreement between judges", columns, rows, folded=True)] if rows else []


def _in_order(records: Sequence[Row], key: str, terms: Sequence[str]) -> list[Row]:
    return [record | {key: words(term)} for term in terms for record in records if record[key] == term]


def _wide(records: Sequence[Row], key: str) -> list[Row]:
    """One row an entry, with its records under `parts` by their `key`."""
    rows: dict[Entry, Row] = {}
    for record in records:
        rows.setdefault(Entry.of(record), record | {"parts": {}})["parts"][record[key]] = record
    return list(rows.values())


def _mark_cell(dimension: str, row: Row) -> Cell:
    part = row["parts"][dimension]
    if part["mean_mark"] is None:
        return Cell("not measured")
    return Cell(f"{part['mean_mark']:.2f}", f"[{part['ci_low']:.2f}, {part['ci_high']:.2f}]")


def _count_cell(kind: str, row: Row) -> Cell:
    return Cell(f"{row['parts'].get(kind, {}).get('replies', 0):,}")


def _quartile_cell(key: str, row: Row) -> Cell:
    return Cell(f"{row[key]:,.0f}", f"[{row[f'{key}_q1']:,.0f}, {row[f'{key}_q3']:,.0f}]")
