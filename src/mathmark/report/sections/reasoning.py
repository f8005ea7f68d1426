"""The working, rather than the final answer."""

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
    text,
    words,
)
from mathmark.report.source import Source
from mathmark.schemas.vocabulary import DIMENSIONS, ERROR_TYPES

_MARK = charts.Measure("mean_mark", "Mean mark from 1 to 5, with 95% interval", (1, 5), "d")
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
        *[fraction("Rubric marks", "marks_awarded", "marks_available")]
        * any(row["marks_available"] for row in rows),
    ]
    return Section(
        "open-questions",
        "Proofs and open questions",
        "No rule can grade these, so they are apart from the accuracy. A reply is accepted when the "
        "judge gives at least 4 of 5 for both its conclusion and its steps, or a reviewer passes it.",
        tables=[Table("open-questions", "Proofs and open questions", columns, rows)],
        notes=["Unmarked replies need a judge (`--judge`) or a reviewer."]
        * any(row["unmarked"] for row in rows),
    )


def dimensions(source: Source) -> Section | None:
    """Without a judge only the final answer has a mark, and the section says so."""
    rows = source.view("scot_scores")
    if not any(row["marked"] for row in rows):
        return None
    judged = any(row["marked"] for row in rows if row["dimension"] != "final_answer")
    figures, tables = [], []
    for kind, what in _KINDS.items():
        records = [row for row in rows if row["marked_by"] == kind]
        if not any(row["marked"] for row in records):
            continue
        name = "scot" if kind == "rules" else "scot-open"
        columns = [*source.who, *(Column(words(key), partial(_mark_cell, key)) for key in DIMENSIONS)]
        tables.append(Table(name, f"Mean marks on {what}", columns, _wide(records, "dimension"), records))
        for dataset, group in source.by_dataset([row for row in records if judged and row["marked"]]):
            ordered = [
                row | {"dimension": words(key)}
                for key in DIMENSIONS
                for row in group
                if row["dimension"] == key
            ]
            spec = charts.dots(ordered, "dimension", source.series(group), _MARK)
            figures.append(Figure(source.name(name, dataset), f"Marks on {dataset}: {what}", spec))
    tables += _false_working(source) + (_judge_agreement(source) if judged else [])
    notes = ["The final answer's mark is 5 or 1 wherever the grader or a reviewer decided it."]
    notes.append(
        "Replies that the judge could not mark are left out, never scored as zero."
        if judged
        else "The other four dimensions need a judge (`--judge`)."
    )
    lead = "Five dimensions of a structured chain of thought (SCoT), each marked from 1 to 5."
    return Section(
        "reasoning", "Reasoning", lead, figures, tables, notes=notes + source.crowding(rows) * judged
    )


def error_types(source: Source) -> Section | None:
    records = source.view("error_type_counts") if source.has("judgements") else []
    if not records:
        return None
    records = [row | {"share": row["replies"] / row["judged"]} for row in records]
    found = {row["error_type"] for row in records}
    kinds = [kind for kind in ERROR_TYPES if kind in found] + sorted(found - set(ERROR_TYPES))
    figures = [
        Figure(
            source.name("error-types", dataset),
            f"Error types on {dataset}",
            charts.bars(
                [
                    row | {"error_type": words(kind)}
                    for kind in kinds
                    for row in group
                    if row["error_type"] == kind
                ],
                "error_type",
                "share",
                "Share of judged replies",
                source.series(group),
            ),
        )
        for dataset, group in source.by_dataset(records)
    ]
    columns = [
        *source.who,
        number("Judged", "judged"),
        *(Column(words(kind), partial(_count_cell, kind)) for kind in kinds),
    ]
    return Section(
        "errors",
        "Error types",
        "What the judge found wrong. One reply can have several kinds of error.",
        figures,
        [
            Table(
                "error-types",
                "Replies with each type of error",
                columns,
                _wide(records, "error_type"),
                records,
            )
        ],
        notes=source.crowding(records),
    )


def answering_style(source: Source) -> Section | None:
    rows = source.view("answering_style") if source.has("step_checks") else []
    if not rows:
        return None
    known = (number("Output tokens", "output_tokens"), number("Seconds", "latency_s", ",.1f"))
    columns = [
        *source.who,
        Column("Words", partial(_quartile_cell, "words")),
        Column("Steps", partial(_quartile_cell, "steps")),
        number("Words when right", "words_when_right"),
        number("Words when not", "words_when_not_right"),
        *(
            column
            for column, key in zip(known, ("output_tokens", "latency_s"), strict=True)
            if any(row[key] is not None for row in rows)
        ),
    ]
    lead = "The median reply. Here the brackets hold the middle half of the replies."
    table = Table("style", "Median length of replies", columns, rows, brackets="the quartiles")
    return Section("style", "Answering style", lead, tables=[table])


def _false_working(source: Source) -> list[Table]:
    rows = source.view("false_working") if source.has("step_checks") else []
    columns = [
        *source.who,
        fraction("Replies with a false calculation", "with_false_calculation", "checked"),
        fraction("Among right answers", "right_answer_false_working", "right_answers"),
        share("Right answer, false working", "rate"),
    ]
    return (
        [Table("false-working", "False calculations found by the step checker", columns, rows)]
        if rows
        else []
    )


def _judge_agreement(source: Source) -> list[Table]:
    rows = source.fetch("SELECT * FROM judge_agreement WHERE run_id = $1")
    rows.sort(
        key=lambda row: (row["run_id"], row["judge_a"], row["judge_b"], DIMENSIONS.index(row["dimension"]))
    )
    columns = [
        *[text("Run", "run_id")] * (len(source.runs) > 1),
        Column("Judges", lambda row: Cell(f"{row['judge_a']} and {row['judge_b']}"), "text"),
        Column("Dimension", lambda row: Cell(words(row["dimension"])), "text"),
        number("Replies", "replies"),
        plain_share("Same mark", "same_mark"),
        plain_share("Within one", "within_one"),
        number("Weighted kappa", "kappa", ".2f"),
    ]
    return [Table("judge-agreement", "Agreement between judges", columns, rows, folded=True)] if rows else []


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
