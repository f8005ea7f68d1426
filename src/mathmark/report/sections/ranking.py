"""Who is ahead, and whether the gaps are real."""

from collections.abc import Sequence
from functools import partial

from mathmark.analysis.accuracy import has_accuracy
from mathmark.analysis.caveats import marks_caveats, open_range
from mathmark.analysis.compare import Comparison, compare_pairs
from mathmark.analysis.entries import Entry, Row
from mathmark.analysis.formats import PARTIAL, percent_range, points, probability
from mathmark.analysis.pairing import all_pairs
from mathmark.analysis.protocols import entry_protocol
from mathmark.report import charts
from mathmark.report.content import Cell, Column, Figure, Section, Table, fraction, number, share, text
from mathmark.report.source import MAX_SERIES, Source

_VERDICTS = ("Row is better", "Could be noise", "Row is worse")
_OPEN_ROWS = 10
_CLUSTERED_INTERVAL = (
    "Samples of a problem, parts of a question and variants of a template are not independent, so the intervals are "
    "Wilson's at the effective sample size of those clusters (Korn and Graubard)."
)
_COUNTS = (
    "“Shared” counts the problems that both were asked, and “Better / worse” those of them on which the model did "
    "better, and worse, than the one that it is set against."
)
_TEST = "The test is McNemar's exact test, two-sided, with Holm's correction. The intervals are Bonett and Price's."
_CLUSTERED_TEST = (
    "The test is the two-sided sign-flip test over clusters of replies, with Holm's correction; with one reply "
    "to each it is McNemar's exact test. The intervals are Bonett and Price's, in their cluster-robust form."
)


def leaderboard(source: Source) -> Section | None:
    rows = [row for row in source.leaderboard if has_accuracy(row) or row["call_failed"]]
    if not rows:
        return None
    correct = source.linked(fraction("Correct", "correct", "graded"), outcome="correct", counted="1")
    besides = {
        "cut_off": "Cut off",
        "missing": "Missing",
        "call_failed": "Failed calls",
        "ungradable": "Not graded by rule",
    }
    if all(row["missing"] == row["call_failed"] for row in rows):
        del besides["missing"]
    columns = [
        *source.who,
        *([text("Strategy", "strategy", "name")] if len({row["strategy"] for row in rows}) > 1 else []),
        share("Mean mark" if all(row["marked"] for row in rows) else "Accuracy", "accuracy", bar=True),
        *([correct] if not all(row["marked"] for row in rows) else []),
        number("Problems", "problems"),
        *(source.outcome_count(heading, key) for key, heading in besides.items() if any(row[key] for row in rows)),
    ]
    if has_unsure := any(row["unsure"] for row in rows):
        columns += [source.outcome_count("Unsure", "unsure"), Column("Could move to", _could_move_to)]
    figures = [
        Figure(
            source.name("leaderboard", dataset),
            f"Accuracy on {dataset}",
            charts.dots(group, "label", {row["label"]: 0 for row in group}),
            on_page=False,
        )
        for dataset, group in source.by_dataset(list(filter(has_accuracy, rows)))
    ]
    method = _CLUSTERED_INTERVAL if source.is_clustered else "The intervals are Wilson's."
    notes = [method, *marks_caveats(rows)]
    if has_unsure:
        notes.append(
            "An unsure verdict rests on a guess, or on text that the grader did not understand. “Could move to” runs "
            "from all those replies being wrong to all being right. `mathmark review export` lists them."
        )
    if any(row["truncated"] for row in rows):
        notes.append("A reply that was cut off before it stated an answer counts as not right.")
    if "missing" in besides and any(row["partial"] for row in rows):
        notes.append("Missing replies failed, or are not asked or graded yet.")
    if any(row["ungradable"] and not row["marked"] for row in rows):
        notes.append("Replies to problems that no rule can grade are outside the accuracy.")
    return Section(
        "leaderboard",
        "Leaderboard",
        "The share of first attempts that are right. Brackets and bars give 95% intervals throughout.",
        figures,
        [Table("leaderboard", f"Accuracy on {', '.join(source.datasets)}", columns, rows, method=method)],
        notes=notes,
    )


def _could_move_to(row: Row) -> Cell:
    if not row["unsure"]:
        return Cell("")
    return Cell(percent_range(*open_range(row)))


def pairwise(source: Source) -> Section | None:
    graded = [row for row in source.leaderboard if row["graded"] or (row["marked"] and has_accuracy(row))]
    leaders = [Entry.of(row) for _, group in source.by_dataset(graded) for row in group[:MAX_SERIES]]
    runs = {run.run_id: run for run in source.runs}
    files = {entry: entry_protocol(runs[entry.run_id], entry).get("dataset.sha256") for entry in leaders}
    pairs = [
        (lower, higher)
        for higher, lower in all_pairs(leaders)
        if lower.dataset == higher.dataset or (files[lower] and files[lower] == files[higher])
    ]
    comparisons = compare_pairs(source.connection, source.runs, pairs, labels=source.labels) if pairs else []
    if not comparisons:
        return None
    rows = [_record(comparison) for comparison in comparisons]
    columns = [
        *source.who,
        text("Against", "baseline_label", "name"),
        Column("The gap", _verdict, "name"),
        _difference_column(comparisons),
        number("Shared", "problems"),
        Column("Better / worse", partial(_better_and_worse, source)),
        Column("p (Holm)", lambda row: Cell(probability(row["p_value"]))),
    ]
    figures = [
        Figure(
            source.name("pairwise", dataset),
            f"Row minus column on {dataset}, in points",
            _grid([c for c in comparisons if c.dataset == dataset]),
            on_page=len(group) > 3,
        )
        for dataset, group in source.by_dataset(rows)
    ]
    method = _CLUSTERED_TEST if source.is_clustered else _TEST
    notes = [_COUNTS, method]
    notes += (
        ["Each interval stands alone; only the p-values are corrected for the number of pairs."]
        if len(rows) > 1
        else []
    )
    if any(
        not d.setting.startswith(("model.name", "strategy.name")) for c in comparisons for d in c.protocol_differences
    ):
        notes.append("Some pairs differ in more than their names: the Protocol section lists how.")
    if len(leaders) < len(graded):
        notes.append(f"Only the {MAX_SERIES} most accurate of each data set are paired; `mathmark compare` takes any.")
    real = sum(comparison.significant for comparison in comparisons)
    return Section(
        "pairwise",
        "Are the gaps real?",
        "Each pair is compared on the problems that both were asked, which is sharper than two intervals.",
        figures,
        [
            Table(
                "pairwise",
                "Paired differences in accuracy",
                columns,
                rows,
                folded=len(rows) > _OPEN_ROWS,
                method=method,
            )
        ],
        [
            comparisons[0].sentence
            if len(rows) == 1
            else f"{real or 'None'} of the {len(rows)} gaps {'is' if real < 2 else 'are'} more than noise."
        ],
        notes,
    )


def scorers(source: Source) -> Section | None:
    rows = source.by_scorer
    if not rows:
        return None
    columns = [
        *source.who,
        Column(
            "Scorer",
            lambda row: Cell(row["scorer"] + (" (main)" if row["is_main"] else ""), strong=row["is_main"]),
            "name",
        ),
        share("Accuracy", "accuracy", bar=True),
        fraction("Correct", "correct", "graded"),
    ]
    return Section(
        "scorers",
        "Scorers",
        "The same replies under each scorer, before any reviewer's override.",
        tables=[Table("scorers", "Accuracy by scorer", columns, rows)],
        notes=["`imported` is the verdict that came with the file."]
        if any(r["scorer"] == "imported" for r in rows)
        else [],
    )


def _record(comparison: Comparison) -> Row:
    record = comparison.as_dict()
    del record["flips"], record["threshold"], record["regression"]
    return record | {"protocol_differences": "; ".join(d.setting for d in comparison.protocol_differences)}


def _better_and_worse(source: Source, row: Row) -> Cell:
    """The browser sets side by side only the entries of one data set, and knows nothing of missing replies."""
    baseline = Entry(*(row[f"baseline_{field}"] for field in Entry._fields))
    text = f"{row['gained']:,} / {row['lost']:,}"
    if row["partial"] or baseline.dataset != row["dataset"]:
        return Cell(text)
    return Cell(text, filters=[source.filters(row, **{way: source.labels[baseline]}) for way in ("beats", "trails")])


def _verdict(row: Row) -> Cell:
    if row["significant"]:
        return Cell("is more than noise", strong=True)
    return Cell("is undecided" if row["partial"] else "could be noise")


def _difference_column(comparisons: Sequence[Comparison]) -> Column:
    widest = max(max(-comparison.ci_low, comparison.ci_high) for comparison in comparisons)
    reach = next(limit for limit in (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1) if widest <= limit)

    def cell(row: Row) -> Cell:
        if row["partial"]:
            return Cell(f"{points(row['could_end_low'])} to {points(row['could_end_high'])}", PARTIAL)
        low, middle, high = (0.5 + row[key] / reach / 2 for key in ("ci_low", "difference", "ci_high"))
        interval = f"[{points(row['ci_low'])}, {points(row['ci_high'])}]"
        return Cell(points(row["difference"]), interval, (low, middle, high))

    return Column("Difference, points", cell, axis=(f"−{100 * reach:.0f}", "0", f"+{100 * reach:.0f}"))


def _grid(comparisons: Sequence[Comparison]) -> charts.Spec:
    cells = [
        {
            "row": row,
            "column": column,
            "value": _VERDICTS[1 if not c.significant else 0 if difference > 0 else 2],
            "text": PARTIAL if c.partial else points(difference),
            "detail": f"p {probability(c.p_value)}",
            "tip": c.sentence,
        }
        for c in comparisons
        for row, column, difference in (
            (c.label, c.baseline_label, c.difference),
            (c.baseline_label, c.label, -c.difference),
        )
    ]
    names = list(dict.fromkeys(name for c in comparisons for name in (c.label, c.baseline_label)))
    return charts.pair_grid(cells, names, _VERDICTS)
