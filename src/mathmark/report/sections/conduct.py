"""How the runs went: their cost, what failed, and their protocol."""

from collections.abc import Sequence

from mathmark.analysis.entries import Entry, Row, run_labels
from mathmark.analysis.formats import dollars
from mathmark.analysis.protocols import entry_protocol, setting_text
from mathmark.report import charts
from mathmark.report.content import Cell, Column, Figure, Section, Table, number, share, text, words
from mathmark.report.source import Source

_MAX_CAUSES = 10
_TROUBLES = {
    "no_answer": "No answer: the reply states no final answer.",
    "truncated": "Truncated: it was cut off before it stated an answer.",
    "refused": "Refused: the model or its provider declined.",
    "undecided": "Undecided: past a limit of the grader, or one of many possible answers; it counts as not right.",
    "ungradable": "Ungradable: there is no reference that a rule can use.",
    "call_failed": "Call failed: no reply came; `mathmark resume` asks again.",
    "cut_off": "Cut off: it stopped short, as at a token limit, whether or not it had answered.",
}


def input_warnings(source: Source) -> Section | None:
    sql = "SELECT run_id, message FROM input_warnings WHERE run_id = $1 ORDER BY message"
    rows = source.fetch(sql) if source.has("input_warnings") else []
    if not rows:
        return None
    columns = [*_run_column(source), text("Warning", "message")]
    return Section(
        "input-warnings",
        "Warnings about the input",
        "What was doubtful or left unused when the files were read. It can bear on every figure here.",
        tables=[Table("input-warnings", "Warnings given when the files were read", columns, rows)],
    )


def cost(source: Source) -> Section | None:
    rows = [row | {"usd_per_1000": _per_thousand(row)} for row in source.leaderboard]
    if not any(row["cost_usd"] or row["output_tokens"] for row in rows):
        return None
    priced = [row for row in rows if row["usd_per_1000"] is not None and row["graded"]]
    figures = [
        Figure(
            source.name("cost", dataset),
            f"Cost against accuracy on {dataset}",
            charts.against(group, "usd_per_1000", "US dollars for 1,000 replies", source.series(group)),
            on_page=len(group) > 1,
        )
        for dataset, group in source.by_dataset(priced)
        if any(row["usd_per_1000"] for row in group[: len(source.series(group))])
    ]
    columns = [
        *source.who,
        share("Accuracy", "accuracy"),
        number("Input tokens", "input_tokens"),
        number("Output tokens", "output_tokens"),
        *_dollars(rows, cost_usd="Cost", usd_per_1000="For 1,000 replies"),
    ]
    tables = [Table("cost", "Tokens and cost of first attempts", columns, rows)]
    calls = source.costs
    columns = [
        *_run_column(source),
        text("Role", "role"),
        _model_column(source),
        number("Replies", "replies"),
        number("From the cache", "from_cache"),
        *_dollars(calls, cost_usd="Cost", spent_usd="Spent in the run"),
    ]
    tables.append(Table("calls", "Every call, judges and further attempts included", columns, calls, folded=True))
    lead = "What the replies cost when they were first made, whether or not this run took them from the cache."
    if all(row["cost_usd"] is None for row in (*rows, *calls)):
        return Section("cost", "Tokens", "No price is known. `--price` gives one.", tables=tables)
    notes = source.crowding(priced)
    if any(row["cost_usd"] is None for row in rows):
        notes.append("A cost is unknown, and not drawn, if any reply has no price. `--price` gives one.")
    return Section("cost", "Cost", lead, figures, tables, notes=notes)


def failures(source: Source) -> Section | None:
    rows = source.leaderboard
    troubles = [key for key in _TROUBLES if any(row[key] for row in rows)]
    tables = []
    # The leaderboard and the open questions account for the replies that no rule grades.
    if set(troubles) - {"ungradable"}:
        columns = [*source.who, *(source.outcome_count(words(key), key) for key in ("correct", "wrong", *troubles))]
        tables.append(Table("outcomes", "Outcomes of first attempts", columns, rows))
    if "call_failed" in troubles:
        tables += _causes(source, "call-failures", "Commonest causes of failed calls", "responses", "model", "error")
    if source.has("rejected_rows"):
        tables += _causes(
            source,
            "rejected-rows",
            "Commonest reasons for rejecting rows",
            "rejected_rows",
            "source",
            "reason",
        )
    if not tables:
        return None
    lead = "Replies that are neither right nor plainly wrong. They can make a model look worse than it is."
    return Section(
        "failures",
        "Truncations and failures",
        lead,
        tables=tables,
        notes=[_TROUBLES[key] for key in troubles],
    )


def contamination(source: Source) -> Section | None:
    sql = "SELECT * FROM contamination WHERE run_id = $1 ORDER BY model, is_control, dataset"
    rows = source.fetch(sql) if source.has("probes") else []
    if not rows:
        return None
    columns = [
        _model_column(source),
        Column("Data set", lambda row: Cell(row["dataset"] + (" (control)" if row["is_control"] else "")), "text"),
        number("Problems", "problems"),
        share("Overlap with the withheld part", "overlap", "overlap_", bar=True),
        share("Word for word", "verbatim", "verbatim_"),
    ]
    return Section(
        "contamination",
        "Contamination",
        "The model is given the start of each problem and asked for the rest. It cannot have seen the "
        "control problems, so an overlap well above theirs suggests that it has seen the data set.",
        tables=[Table("contamination", "How much of each problem the model reproduces", columns, rows)],
    )


def protocol(source: Source) -> Section:
    runs = [
        {"run_id": run.run_id, "name": run.name, "kind": run.kind}
        | {"status": "complete" if run.is_whole else run.status}
        | {"started": f"{run.started_at:%Y-%m-%d %H:%M} UTC"}
        for run in source.runs
    ]
    users: dict[str, dict[str, list[Entry]]] = {}
    everyone = []
    for run in source.runs:
        own: list[Entry | None] = [entry for entry in source.entries if entry.run_id == run.run_id]
        for entry in own or [None]:
            everyone.append(entry or Entry(run.run_id, "", "", ""))
            for setting, value in entry_protocol(run, entry).items():
                users.setdefault(setting, {}).setdefault(setting_text(value), []).append(everyone[-1])
    settings = [
        {"setting": setting, "value": value, "applies_to": _describe(source, entries, everyone)}
        for setting in sorted(users, key=lambda setting: (setting.startswith("packages"), setting.split(".")[0]))
        for value, entries in users[setting].items()
    ]
    columns = [text("Setting", "setting", "name"), text("Value", "value", "code")]
    common = [row for row in settings if not row["applies_to"]]
    packages = [row for row in common if row["setting"].startswith("packages.")]
    shared = [row for row in common if row not in packages]
    differing = [row for row in settings if row["applies_to"]]
    tables = [
        Table("runs", "Runs", [text(words(key), key) for key in runs[0]], runs),
        Table(
            "protocol-differences",
            "Settings that differ",
            [*columns, text("Applies to", "applies_to")],
            differing,
        ),
        Table("protocol", "Settings common to all" if differing else "Settings", columns, shared),
        Table("packages", "Package versions", columns, packages, folded=True),
    ]
    lead = "A score is comparable only with one made the same way."
    notes = (
        ["Imported replies were made elsewhere, with prompts and settings that are not recorded here."]
        if any(run.kind == "import" for run in source.runs)
        else []
    )
    return Section("protocol", "Protocol", lead, tables=[table for table in tables if table.rows], notes=notes)


def _describe(source: Source, entries: Sequence[Entry], everyone: Sequence[Entry]) -> str:
    """The shortest way to name these entries, or nothing if they are all there is."""
    if len(entries) == len(everyone):
        return ""
    for field in ("model", "dataset", "strategy", "run_id"):
        names = dict.fromkeys(getattr(entry, field) for entry in entries)
        if all(names) and sum(getattr(entry, field) in names for entry in everyone) == len(entries):
            return ", ".join(map(source.model_name, names) if field == "model" else names)
    return ", ".join(f"{source.labels[e]} on {e.dataset}" if e in source.labels else e.run_id for e in entries)


def _causes(source: Source, name: str, title: str, table: str, owner: str, cause: str) -> list[Table]:
    rows = source.fetch(
        f"""SELECT run_id, {owner}, left({cause}, 300) AS cause, count(*) AS times FROM {table}
        WHERE run_id = $1 AND {cause} IS NOT NULL GROUP BY ALL
        ORDER BY times DESC, 2, 3 LIMIT {_MAX_CAUSES}"""
    )
    whose = _model_column(source) if owner == "model" else text(words(owner), owner)
    columns = [whose, text("Cause", "cause"), number("Times", "times")]
    return [Table(name, title, columns, rows)] if rows else []


def _run_column(source: Source) -> list[Column]:
    names = run_labels(source.runs)
    return [Column("Run", lambda row: Cell(names[row["run_id"]]), "name")] if len(source.runs) > 1 else []


def _model_column(source: Source) -> Column:
    return Column("Model", lambda row: Cell(source.model_name(row["model"])), "name")


def _per_thousand(row: Row) -> float | None:
    replies = row["graded"] + row["ungradable"]
    return 1000 * row["cost_usd"] / replies if row["cost_usd"] is not None and replies else None


def _dollars(rows: Sequence[Row], **headings: str) -> list[Column]:
    """A column for each amount that is known in some row."""

    def column(key: str) -> Column:
        return Column(headings[key], lambda row: Cell(dollars(row[key])))

    return [column(key) for key in headings if any(row[key] is not None for row in rows)]
