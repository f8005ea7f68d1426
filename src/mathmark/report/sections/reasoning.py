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
    part,
    pivoted,
    ranged,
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
_MARKED_BY = {"rules": ("scot", "problems with a final answer"), "judge": ("scot-open", "proofs and open questions")}
_AGREEMENT = f"""
    FROM judge_agreement WHERE run_id = $1 ORDER BY judge_a, judge_b, list_position({list(DIMENSIONS)}, dimension)
"""


def open_questions(source: Source) -> Section:
    rows = source.view("open_questions") if any(row["ungradable"] for row in source.leaderboard) else []
    columns = [
        *source.who,
        share("Accepted", "accepted_rate", bar=True),
        fraction("Accepted / marked", "accepted", "marked"),
        number("Unmarked", "unmarked"),
        fraction("Rubric marks", "marks_awarded", "marks_available", optional=True),
    ]
    lead = (
        "No rule can grade proofs and open questions, so they stand apart. A reply is accepted when the "
        "judge gives at least 4 of 5 for both its conclusion and its steps, or a reviewer passes it."
    )
    table = Table("open-questions", "Proofs and open questions", columns, rows)
    notes = ["Unmarked replies need a judge (`--judge`) or a reviewer." for row in rows if row["unmarked"]]
    return Section("open-questions", "Open questions", lead, [table], notes=notes)


def dimensions(source: Source) -> Section:
    """Only a judge marks the five dimensions. Without one, this is what the step checker found."""
    limit = "The step checker reports only what it can disprove, so no finding does not mean sound working."
    rows = source.view("scot_scores", "judgements")
    if not any(row["marked"] for row in rows if row["dimension"] != "final_answer"):
        return Section("reasoning", "Reasoning", limit, _false_working(source))
    figures, tables = [], []
    columns = [*source.who, *(part(words(key), key, _mark_cell) for key in DIMENSIONS)]
    for kind, (name, what) in _MARKED_BY.items():
        records = [row for row in rows if row["marked_by"] == kind]
        if marked := [row for row in records if row["marked"]]:
            tables.append(
                Table(name, f"Mean marks on {what}", columns, pivoted(records, Entry.of, "dimension"), records)
            )
            figures += _dots(source, name, f"Marks on {{}}: {what}", marked, "dimension", DIMENSIONS, _MARK)
    notes = [
        "The final answer's mark is 5 or 1 wherever the grader or a reviewer decided it.",
        "Replies that the judge could not mark are left out, never scored as zero.",
        limit,
        source.crowding(rows),
    ]
    lead = "Five dimensions of a structured chain of thought (SCoT), each marked from 1 to 5."
    return Section(
        "reasoning", "Reasoning", lead, [*tables, *_false_working(source), _agreement(source)], figures, notes
    )


def error_types(source: Source) -> Section:
    records = source.view("error_type_rates()", "judgements")
    totals: Counter[str] = Counter()
    for record in records:
        totals[record["error_type"]] += record["replies"]
    kinds = [kind for kind, _ in totals.most_common()]
    counts = {kind: part(words(kind), kind, lambda found: f"{found['replies'] if found else 0:,}") for kind in kinds}
    columns = [*source.who, number("Judged", "judged")]
    columns += [source.linked(column, error=kind, first="1") for kind, column in counts.items()]
    rows = pivoted(records, Entry.of, "error_type")
    table = Table("error-types", "Replies with each type of error", columns, rows, records)
    figures = _dots(source, "error-types", "Error types on {}", records, "error_type", kinds, _ERROR_RATE)
    lead = "What the judge found wrong. One reply can have several kinds of error."
    return Section("errors", "Error types", lead, [table], figures, [source.crowding(records)])


def _false_working(source: Source) -> list[Table]:
    def rate(row: Row) -> Cell:
        return Cell("not checked") if row["rate"] is None and row["not_checked"] else share_cell(row, "rate")

    def of_kind(key: str, row: Row, **filters: str) -> Cell:
        error = "step_judged_wrong" if row["kind"] == "judge" else FALSE + row["kind"]
        return Cell(f"{row[key]:,}", filters=[source.filters(row, error=error, first="1", **filters)])

    linked = partial(source.linked, first="1")
    judged_wrong = number("With a step that a judge calls wrong", "with_judged_wrong_step")
    right_answers = fraction("Right answers with false working", "right_answer_false_working", "right_answers")
    columns = [
        *source.who,
        linked(fraction("Replies with a false claim", "with_false_claim", "checked"), error="any_false_claim"),
        number("With a slip in the last digits", "with_rounding_slip", optional=True),
        number("Only partly checked", "partly_checked", optional=True),
        number("Not checked: no claim to check", "not_checked", optional=True),
        *([linked(judged_wrong, error="step_judged_wrong")] if source.has("judgements") else []),
        linked(right_answers, error="any_false_working", outcome="correct"),
        Column("Right answer, false working", rate),
    ]
    by_kind = [
        *source.who,
        Column("Kind", lambda row: words(row["kind"]) + _KIND_NOTES.get(row["kind"], ""), "text"),
        Column("Replies", partial(of_kind, "replies")),
        Column("With a right answer", partial(of_kind, "right_answer_false_working", outcome="correct")),
    ]
    kinds = source.view("false_working_kinds", "step_checks")
    kinds.sort(key=lambda row: (row["dataset"], row["label"], -row["replies"], row["kind"]))
    return [
        Table("false-working", "False working", columns, source.view("false_working", "step_checks")),
        Table("false-working-kinds", "False working by kind", by_kind, kinds, folded=len(kinds) > 12),
    ]


def _agreement(source: Source) -> Table:
    columns = [
        *([text("Run", "run_id")] if len(source.runs) > 1 else []),
        Column("Judges", lambda row: f"{row['judge_a']} and {row['judge_b']}", "text"),
        Column("Dimension", lambda row: words(row["dimension"]), "text"),
        number("Replies", "replies"),
        number("Same mark", "same_mark", ".1%"),
        number("Within one", "within_one", ".1%"),
        number("Weighted kappa", "kappa", ".2f"),
    ]
    return Table("judge-agreement", "Agreement between judges", columns, source.fetch(_AGREEMENT), folded=True)


def _dots(
    source: Source, name: str, title: str, rows: Sequence[Row], key: str, terms: Sequence[str], measure: charts.Measure
) -> list[Figure]:
    """With a band for each of the terms that the rows have under `key`."""

    def draw(group: list[Row]) -> charts.Spec:
        ordered = [row | {key: words(term)} for term in terms for row in group if row[key] == term]
        return charts.dots(ordered, key, source.series(group), measure)

    return source.figures(name, title, rows, draw)


def _mark_cell(row: Row) -> Cell:
    return Cell("not measured") if row["mean_mark"] is None else ranged(row, ".2f", "mean_mark", "ci_low", "ci_high")
