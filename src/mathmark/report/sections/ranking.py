"""Who is ahead, and whether the gaps are real."""

import math
from collections.abc import Sequence
from functools import partial

from mathmark.analysis.accuracy import has_accuracy
from mathmark.analysis.caveats import marks_caveats, open_range
from mathmark.analysis.compare import Comparison, compare_pairs
from mathmark.analysis.entries import Entry, Row
from mathmark.analysis.formats import PARTIAL, percent_range, points, probability, verdict
from mathmark.analysis.pairing import all_pairs
from mathmark.analysis.protocols import entry_protocol
from mathmark.report import charts
from mathmark.report.content import Cell, Column, Section, Table, fraction, number, share, text
from mathmark.report.source import MAX_SERIES, Source

_VERDICTS = ("Row is better", "Could be noise", "Row is worse")
_OPEN_ROWS = 10
_WITH_PARTS = (
    "SELECT 1 FROM current_problems WHERE run_id = $1 GROUP BY dataset, cluster_id HAVING count(*) > 1 LIMIT 1"
)
_SEVERAL_SCORERS = "SELECT 1 FROM gradings WHERE run_id = $1 HAVING count(DISTINCT scorer) > 1"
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


def leaderboard(source: Source) -> Section:
    rows = [row for row in source.leaderboard if has_accuracy(row) or row["call_failed"]]
    is_marks, lacks_replies = all(row["marked"] for row in rows), any(r["missing"] != r["call_failed"] for r in rows)
    correct = source.linked(fraction("Correct", "correct", "graded"), outcome="correct", counted="1")
    columns = [
        *source.who,
        *([text("Strategy", "strategy", "name")] if len({row["strategy"] for row in rows}) > 1 else []),
        share("Mean mark" if is_marks else "Accuracy", "accuracy", bar=True),
        *([] if is_marks else [correct]),
        number("Problems", "problems"),
        source.outcome_count("Cut off", "cut_off"),
        *([source.outcome_count("Missing", "missing")] if lacks_replies else []),
        source.outcome_count("Failed calls", "call_failed"),
        source.outcome_count("Not graded by rule", "ungradable"),
        source.outcome_count("Unsure", "unsure"),
        Column("Could move to", lambda row: percent_range(*open_range(row)) if row["unsure"] else "", needs="unsure"),
    ]
    figures = source.figures(
        "leaderboard",
        "Accuracy on {}",
        list(filter(has_accuracy, rows)),
        lambda group: charts.dots(group, "label", {row["label"]: 0 for row in group}),
        on_page_from=math.inf,
    )
    method = _CLUSTERED_INTERVAL if _is_clustered(source) else "The intervals are Wilson's."
    notes = [method, *marks_caveats(rows)]
    if any(row["unsure"] for row in rows):
        notes.append(
            "An unsure verdict rests on a guess, or on text that the grader did not understand. “Could move to” runs "
            "from all those replies being wrong to all being right. `mathmark review export` lists them."
        )
    if any(row["truncated"] for row in rows):
        notes.append("A reply that was cut off before it stated an answer counts as not right.")
    if lacks_replies and any(row["partial"] for row in rows):
        notes.append("Missing replies failed, or are not asked or graded yet.")
    if any(row["ungradable"] and not row["marked"] for row in rows):
        notes.append("Replies to problems that no rule can grade are outside the accuracy.")
    table = Table("leaderboard", f"Accuracy on {', '.join(source.datasets)}", columns, rows, method=method)
    lead = "The share of first attempts that are right. Brackets and bars give 95% intervals throughout."
    return Section("leaderboard", "Leaderboard", lead, [table], figures, notes)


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
        Column("The gap", lambda row: Cell(verdict(row), strong=row["significant"]), "name"),
        _difference_column(comparisons),
        number("Shared", "problems"),
        Column("Better / worse", partial(_better_and_worse, source)),
        Column("p (Holm)", lambda row: probability(row["p_value"])),
    ]
    figures = source.figures("pairwise", "Row minus column on {}, in points", rows, _grid, on_page_from=4)
    method = _CLUSTERED_TEST if _is_clustered(source) else _TEST
    notes = [_COUNTS, method]
    if len(rows) > 1:
        notes.append("Each interval stands alone; only the p-values are corrected for the number of pairs.")
    if any(
        not d.setting.startswith(("model.name", "strategy.name")) for c in comparisons for d in c.protocol_differences
    ):
        notes.append("Some pairs differ in more than their names: the Protocol section lists how.")
    if len(leaders) < len(graded):
        notes.append(f"Only the {MAX_SERIES} most accurate of each data set are paired; `mathmark compare` takes any.")
    real = sum(comparison.significant for comparison in comparisons)
    tally = f"{real or 'None'} of the {len(rows)} gaps {'is' if real < 2 else 'are'} more than noise."
    table = Table(
        "pairwise", "Paired differences in accuracy", columns, rows, folded=len(rows) > _OPEN_ROWS, method=method
    )
    lead = "Each pair is compared on the problems that both were asked, which is sharper than two intervals."
    finding = tally if len(rows) > 1 else comparisons[0].sentence
    return Section("pairwise", "Are the gaps real?", lead, [table], figures, notes, [finding])


def scorers(source: Source) -> Section:
    rows = [row for row in source.view("scorer_accuracy") if row["graded"]] if source.fetch(_SEVERAL_SCORERS) else []
    scorer = Column(
        "Scorer", lambda row: Cell(row["scorer"] + (" (main)" if row["is_main"] else ""), strong=row["is_main"]), "name"
    )
    columns = [*source.who, scorer, share("Accuracy", "accuracy", bar=True), fraction("Correct", "correct", "graded")]
    notes = ["`imported` is the verdict that came with the file." for row in rows if row["scorer"] == "imported"]
    lead = "The same replies under each scorer, before any reviewer's override."
    return Section("scorers", "Scorers", lead, [Table("scorers", "Accuracy by scorer", columns, rows)], notes=notes)


def _is_clustered(source: Source) -> bool:
    """Whether replies come in groups: the samples of a problem, or the parts of a question."""
    return bool(source.repeated or source.fetch(_WITH_PARTS))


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


def _difference_column(comparisons: Sequence[Comparison]) -> Column:
    widest = max(max(-comparison.ci_low, comparison.ci_high) for comparison in comparisons)
    reach = next(limit for limit in (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1) if widest <= limit)

    def cell(row: Row) -> Cell:
        if row["partial"]:
            return Cell(f"{points(row['could_end_low'])} to {points(row['could_end_high'])}", partial=True)
        low, middle, high = (0.5 + row[key] / reach / 2 for key in ("ci_low", "difference", "ci_high"))
        return Cell(points(row["difference"]), (points(row["ci_low"]), points(row["ci_high"])), (low, middle, high))

    return Column("Difference, points", cell, axis=(f"−{100 * reach:.0f}", "0", f"+{100 * reach:.0f}"))


def _grid(gaps: Sequence[Row]) -> charts.Spec:
    cells = []
    for gap in gaps:
        # What a partial gap is sure to be has the sign of both its ends.
        difference = gap["could_end_low" if gap["partial"] else "difference"]
        for row, column, lead in (("label", "baseline_label", difference), ("baseline_label", "label", -difference)):
            cell = {
                "row": gap[row],
                "column": gap[column],
                "value": _VERDICTS[1 if not gap["significant"] else 0 if lead > 0 else 2],
                "text": PARTIAL if gap["partial"] else points(lead),
                "detail": f"p {probability(gap['p_value'])}",
                "tip": gap["sentence"],
            }
            cells.append(cell)
    return charts.pair_grid(cells, list(dict.fromkeys(cell["row"] for cell in cells)), _VERDICTS)
