"""Accuracy over the checkpoints of a training."""

from collections import defaultdict

from mathmark.analysis.accuracy import has_accuracy
from mathmark.analysis.checkpoints import checkpoints_of, training_lines
from mathmark.analysis.entries import Entry, Row
from mathmark.analysis.formats import ACCURACY_KEYS
from mathmark.analysis.suites import suite_table
from mathmark.report import charts
from mathmark.report.content import Figure, Section, Table, number, share, text
from mathmark.report.source import MAX_SERIES, Source

_AVERAGE = "the average of the benchmarks"


def training_curves(source: Source) -> Section | None:
    graded = list(filter(has_accuracy, source.leaderboard))
    checkpoints = checkpoints_of(map(Entry.of, graded), source.runs)
    lines = training_lines(checkpoints)
    if len({checkpoints[entry].step for entry in lines}) < 2:
        return None

    def point(entry: Entry, dataset: str, figures: Row) -> Row:
        checkpoint = checkpoints[entry]
        return {"dataset": dataset, "label": lines[entry], "step": checkpoint.step, "revision": checkpoint.revision} | {
            key: figures[key] for key in ("problems", *ACCURACY_KEYS)
        }

    # Where a step was run twice, the newer run stands, unless it is partial and the other is not.
    started = {run.run_id: run.started_at for run in source.runs}
    stepped = [row for row in graded if Entry.of(row) in lines]
    stepped.sort(key=lambda row: (not row["partial"], started[row["run_id"]]))
    newest = {(row["dataset"], lines[Entry.of(row)], checkpoints[Entry.of(row)].step): row for row in stepped}
    points = [point(Entry.of(row), row["dataset"], row) for _, row in sorted(newest.items())]
    results = suite_table(source.connection, source.runs, list(newest.values()))
    if len(results.datasets) > 1:
        averages = [point(row.suite.entries[0], _AVERAGE, row.average) for row in results.rows if row.average]
        points = [*sorted(averages, key=lambda row: (row["label"], row["step"])), *points]
    names = list(dict.fromkeys(row["label"] for row in points))
    series = {name: place for place, name in enumerate(names[:MAX_SERIES])}
    by_dataset = defaultdict(list)
    for row in points:
        by_dataset[row["dataset"]].append(row)
    caveat = " ".join(results.warnings)
    figures = [
        Figure(
            source.name("training", "average" if dataset == _AVERAGE else dataset),
            f"Accuracy by training step on {dataset}",
            charts.bands(group, "step", "Training step", series, measure=charts.fitted_accuracy(group)),
            caveat=caveat,
        )
        for dataset, group in by_dataset.items()
    ]
    notes = ["Each band is the 95% interval of one checkpoint. `mathmark compare` tests two against each other."]
    notes += ["A step that was run more than once is drawn from its newest whole run."] * (len(newest) < len(stepped))
    notes += [f"The charts show {MAX_SERIES} lines; the table holds them all."] * (len(names) > MAX_SERIES)
    notes += results.warnings
    columns = [
        text("Data set", "dataset", "name"),
        text("Model", "label", "name"),
        number("Step", "step"),
        share("Accuracy", "accuracy"),
        number("Problems", "problems"),
    ]
    table = Table("training", "Accuracy by training step", columns, points, folded=True, caveat=caveat)
    return Section("training", "Over training", "Each checkpoint at its step.", figures, [table], notes=notes)
