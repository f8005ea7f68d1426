"""How the runs went: their cost, what failed, and their protocol."""

from collections.abc import Iterator, Sequence

from mathmark.analysis.entries import Entry, Row, run_labels
from mathmark.analysis.formats import dollars
from mathmark.analysis.protocols import entry_protocol, setting_text
from mathmark.report import charts
from mathmark.report.content import Column, Section, Table, number, share, text, words
from mathmark.report.source import Source

CALLS = "FROM costs WHERE run_id = $1 ORDER BY role <> 'solver', role, model"
PROBES = "FROM contamination WHERE run_id = $1 ORDER BY model, is_control, dataset"
_CAUSES = """
    SELECT run_id, {owner}, left({cause}, 300) AS cause, count(*) AS times FROM {table}
    WHERE run_id = $1 AND {cause} IS NOT NULL GROUP BY ALL ORDER BY times DESC, 2, 3 LIMIT 10
"""
_TROUBLES = {
    "no_answer": "No answer: the reply states no final answer.",
    "truncated": "Truncated: it was cut off before it stated an answer.",
    "refused": "Refused: the model or its provider declined.",
    "undecided": "Undecided: past a limit of the grader, or one of many possible answers; it counts as not right.",
    "ungradable": "Ungradable: there is no reference that a rule can use.",
    "call_failed": "Call failed: no reply came; `mathmark resume` asks again.",
    "cut_off": "Cut off: it stopped short, as at a token limit, whether or not it had answered.",
}


def input_warnings(source: Source) -> Section:
    sql = "SELECT run_id, message FROM input_warnings WHERE run_id = $1 ORDER BY message"
    columns = [*_run_column(source), text("Warning", "message")]
    table = Table(
        "input-warnings", "Warnings given when the files were read", columns, source.fetch(sql, "input_warnings")
    )
    lead = "What was doubtful or left unused when the files were read. It can bear on every figure here."
    return Section("input-warnings", "Warnings about the input", lead, [table])


def cost(source: Source) -> Section | None:
    rows = [row | {"usd_per_1000": _per_thousand(row)} for row in source.leaderboard]
    if not any(row["cost_usd"] or row["output_tokens"] for row in rows):
        return None
    calls = source.fetch(CALLS)
    of_entries = [
        *source.who,
        share("Accuracy", "accuracy"),
        number("Input tokens", "input_tokens"),
        number("Output tokens", "output_tokens"),
        *_dollars(rows, cost_usd="Cost", usd_per_1000="For 1,000 replies"),
    ]
    of_calls = [
        *_run_column(source),
        text("Role", "role"),
        _model_column(source),
        number("Replies", "replies"),
        number("From the cache", "from_cache"),
        *_dollars(calls, cost_usd="Cost", spent_usd="Spent in the run"),
    ]
    tables = [
        Table("cost", "Tokens and cost of first attempts", of_entries, rows),
        Table("calls", "Every call, judges and further attempts included", of_calls, calls, folded=True),
    ]
    if all(row["cost_usd"] is None for row in (*rows, *calls)):
        return Section("cost", "Tokens", "No price is known. `--price` gives one.", tables)
    priced = [row for row in rows if row["usd_per_1000"] is not None and row["graded"]]
    paid_for = {row["dataset"] for row in priced if row["usd_per_1000"]}
    figures = source.figures(
        "cost",
        "Cost against accuracy on {}",
        [row for row in priced if row["dataset"] in paid_for],
        lambda group: charts.against(group, "usd_per_1000", "US dollars for 1,000 replies", source.series(group)),
        on_page_from=2,
    )
    notes = [source.crowding(priced)]
    if any(row["cost_usd"] is None for row in rows):
        notes.append("A cost is unknown, and not drawn, if any reply has no price. `--price` gives one.")
    lead = "What the replies cost when they were first made, whether or not this run took them from the cache."
    return Section("cost", "Cost", lead, tables, figures, notes)


def failures(source: Source) -> Section:
    troubles = [key for key in _TROUBLES if any(row[key] for row in source.leaderboard)]
    counts = [source.outcome_count(words(key), key, optional=False) for key in ("correct", "wrong", *troubles)]
    # The leaderboard and the open questions account for the replies that no rule grades.
    rows = source.leaderboard if set(troubles) - {"ungradable"} else []
    of_calls = _CAUSES.format(table="responses", owner="model", cause="error")
    failed = source.fetch(of_calls) if "call_failed" in troubles else []
    rejected = source.fetch(_CAUSES.format(table="rejected_rows", owner="source", cause="reason"), "rejected_rows")
    causes = [text("Cause", "cause"), number("Times", "times")]
    tables = [
        Table("outcomes", "Outcomes of first attempts", [*source.who, *counts], rows),
        Table("call-failures", "Commonest causes of failed calls", [_model_column(source), *causes], failed),
        Table("rejected-rows", "Commonest reasons for rejecting rows", [text("Source", "source"), *causes], rejected),
    ]
    lead = "Replies that are neither right nor plainly wrong. They can make a model look worse than it is."
    return Section("failures", "Truncations and failures", lead, tables, notes=[_TROUBLES[key] for key in troubles])


def contamination(source: Source) -> Section:
    columns = [
        _model_column(source),
        Column("Data set", lambda row: row["dataset"] + (" (control)" if row["is_control"] else ""), "text"),
        number("Problems", "problems"),
        share("Overlap with the withheld part", "overlap", "overlap_", bar=True),
        share("Word for word", "verbatim", "verbatim_"),
    ]
    table = Table(
        "contamination", "How much of each problem the model reproduces", columns, source.fetch(PROBES, "probes")
    )
    lead = (
        "The model is given the start of each problem and asked for the rest. It cannot have seen the "
        "control problems, so an overlap well above theirs suggests that it has seen the data set."
    )
    return Section("contamination", "Contamination", lead, [table])


def protocol(source: Source) -> Section:
    runs = [
        {"run_id": run.run_id, "name": run.name, "kind": run.kind}
        | {"status": "complete" if run.is_whole else run.status, "started": f"{run.started_at:%Y-%m-%d %H:%M} UTC"}
        for run in source.runs
    ]
    settings = list(_settings(source))
    differing = [row for row in settings if row["applies_to"]]
    packages = [row for row in settings if not row["applies_to"] and row["setting"].startswith("packages.")]
    shared = [row for row in settings if not row["applies_to"] and row not in packages]
    columns = [text("Setting", "setting", "name"), text("Value", "value", "code")]
    tables = [
        Table("runs", "Runs", [text(words(key), key) for key in runs[0]], runs),
        Table("protocol-differences", "Settings that differ", [*columns, text("Applies to", "applies_to")], differing),
        Table("protocol", "Settings common to all" if differing else "Settings", columns, shared),
        Table("packages", "Package versions", columns, packages, folded=True),
    ]
    imported = "Imported replies were made elsewhere, with prompts and settings that are not recorded here."
    notes = [imported for run in source.runs if run.kind == "import"]
    return Section(
        "protocol", "Protocol", "A score is comparable only with one made the same way.", tables, notes=notes
    )


def _settings(source: Source) -> Iterator[Row]:
    """Each value of each setting, with the entries that have it."""
    users: dict[str, dict[str, list[Entry]]] = {}
    everyone = []
    for run in source.runs:
        own: list[Entry | None] = [entry for entry in source.entries if entry.run_id == run.run_id]
        for entry in own or [None]:
            everyone.append(entry or Entry(run.run_id, "", "", ""))
            for setting, value in entry_protocol(run, entry).items():
                users.setdefault(setting, {}).setdefault(setting_text(value), []).append(everyone[-1])
    for setting in sorted(users, key=lambda setting: (setting.startswith("packages"), setting.split(".")[0])):
        for value, entries in users[setting].items():
            yield {"setting": setting, "value": value, "applies_to": _describe(source, entries, everyone)}


def _describe(source: Source, entries: Sequence[Entry], everyone: Sequence[Entry]) -> str:
    """The shortest way to name these entries, or nothing if they are all there is."""
    if len(entries) == len(everyone):
        return ""
    for field in ("model", "dataset", "strategy", "run_id"):
        names = dict.fromkeys(getattr(entry, field) for entry in entries)
        if all(names) and sum(getattr(entry, field) in names for entry in everyone) == len(entries):
            return ", ".join(map(source.model_name, names) if field == "model" else names)
    return ", ".join(f"{source.labels[e]} on {e.dataset}" if e in source.labels else e.run_id for e in entries)


def _run_column(source: Source) -> list[Column]:
    names = run_labels(source.runs)
    return [Column("Run", lambda row: names[row["run_id"]], "name")] if len(source.runs) > 1 else []


def _model_column(source: Source) -> Column:
    return Column("Model", lambda row: source.model_name(row["model"]), "name")


def _per_thousand(row: Row) -> float | None:
    replies = row["graded"] + row["ungradable"]
    return 1000 * row["cost_usd"] / replies if row["cost_usd"] is not None and replies else None


def _dollars(rows: Sequence[Row], **headings: str) -> list[Column]:
    """A column for each amount that is known in some row."""

    def column(key: str) -> Column:
        return Column(headings[key], lambda row: dollars(row[key]))

    return [column(key) for key in headings if any(row[key] is not None for row in rows)]
