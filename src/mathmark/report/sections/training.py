"""Accuracy and length over the checkpoints of a training."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from mathmark.analysis.compare import compare_pairs
from mathmark.analysis.entries import Entry, Row, checkpoints_of, grouped
from mathmark.analysis.formats import ACCURACY_KEYS
from mathmark.analysis.metrics import TOKENS
from mathmark.analysis.suites import Suite, SuiteTable, suite_table
from mathmark.report import charts
from mathmark.report.content import Column, Figure, Section, Table, number, slug, text
from mathmark.report.sections.suites import figure_cell
from mathmark.report.source import MAX_SERIES, Source

_AVERAGE = "the average of the benchmarks"
_MOST_PAIRS = 30
_LENGTH = charts.Measure(title="Mean output tokens, with 95% interval", domain=None, form=",.0f")


def training_curves(source: Source) -> Section | None:
    checkpoints = checkpoints_of(source.entries, source.runs)
    stepped = [row for row in source.leaderboard if checkpoints[Entry.of(row)].step is not None]
    results = suite_table(source.connection, source.runs, stepped) if stepped else None
    if not results or not (results.has_seeds or len({row.suite.checkpoint.step for row in results.rows}) > 1):
        return None
    lengths = suite_table(source.connection, source.runs, [row for row in stepped if row["output_tokens"]], TOKENS)
    lines = _lines([row.suite for row in (*lengths.rows, *results.rows)])
    names = list(dict.fromkeys(lines[row.suite.label] for row in (*results.rows, *lengths.rows)))
    series = {name: place for place, name in enumerate(names[:MAX_SERIES])}
    crowding = [f"The charts show {MAX_SERIES} lines; the table holds them all."] if len(names) > MAX_SERIES else []
    figures, tables = [], []
    for name, found in (("training", results), ("training-length", lengths)):
        points, title = _points(found, lines), f"{found.metric.title} by training step"
        caveat = " ".join(found.warnings)
        for group in grouped([row for row in points if row["label"] in series], lambda row: row["dataset"]):
            dataset = group[0]["dataset"]
            if found is lengths:
                # A length has no range to draw while replies are missing.
                group = [row for row in group if not row["partial"] and row["ci_low"] is not None]
            if group:
                measure = _LENGTH if found is lengths else charts.fitted_accuracy(group)
                spec = charts.bands(group, "step", "Training step", series, measure=measure)
                own_name = slug(name, "average") if dataset == _AVERAGE else source.name(name, dataset)
                figures.append(Figure(own_name, f"{title} on {dataset}", spec, caveat=" ".join([caveat, *crowding])))
        tables.append(_table(name, title, found, points))
    notes = ["Each band is a 95% interval. `mathmark compare` tests two checkpoints against each other."]
    lead, findings = "Each checkpoint at its step.", _methods_compared(source, results)
    return Section("training", "Over training", lead, tables, figures, [*notes, *crowding, *results.warnings], findings)


def _lines(suites: Sequence[Suite]) -> dict[str, str]:
    """By its label, each checkpoint's line: the tags that it shares with another step, or else its model's name.

    Names that differ only in their step, as `ckpt-100` and `ckpt-200` do, are one line.
    """
    by_label = {suite.label: suite for suite in suites}
    places = {(name, each.step) for suite in suites for each in [suite.checkpoint] for name in (each.model, *each.tags)}
    steps = Counter(name for name, _ in places)
    lines = {
        label: "+".join(sorted(tag for tag in each.tags if steps[tag] > 1))
        or (each.model if steps[each.model] > 1 else re.sub(rf"(.*)(?<!\d)0*{each.step}(?!\d)", r"\1N", each.model))
        for label, suite in by_label.items()
        for each in [suite.checkpoint]
    }
    for line in grouped(by_label, lines.__getitem__):
        strategies = {label: " + ".join(sorted({e.strategy for e in by_label[label].entries})) for label in line}
        if len(set(strategies.values())) > 1 and len({by_label[label].checkpoint.step for label in line}) < len(line):
            lines |= {label: f"{lines[label]} ({strategies[label]})" for label in line}
    # Checkpoints that would hide each other stand alone.
    taken = Counter((line, by_label[label].checkpoint.step) for label, line in lines.items())
    return {label: label if taken[line, by_label[label].checkpoint.step] > 1 else line for label, line in lines.items()}


def _points(results: SuiteTable, lines: dict[str, str]) -> list[Row]:
    points = [
        {"dataset": dataset, "label": lines[row.suite.label], "step": row.suite.checkpoint.step}
        | {"revision": row.suite.checkpoint.revision}
        | {key: figure[key] for key in ("problems", *ACCURACY_KEYS, "seeds")}
        | {"model": row.suite.label}
        for row in results.rows
        for dataset, figure in [*row.cells.items(), (_AVERAGE, len(results.datasets) > 1 and row.average)]
        if figure
    ]
    return sorted(points, key=lambda row: (row["dataset"] != _AVERAGE, row["dataset"], row["label"], row["step"]))


def _table(name: str, title: str, results: SuiteTable, points: Sequence[Row]) -> Table:
    metric = results.metric
    columns = [
        text("Data set", "dataset", "name"),
        text("Model", "model", "name"),
        number("Step", "step"),
        Column(metric.title, lambda row: figure_cell(row, metric)),
        number("Problems", "problems"),
        *([number("Seeds", "seeds")] if results.has_seeds else []),
    ]
    records = [{metric.name if key == "accuracy" else key: value for key, value in row.items()} for row in points]
    return Table(name, title, columns, points, records, folded=True, caveat=" ".join(results.warnings))


def _methods_compared(source: Source, results: SuiteTable) -> list[str]:
    """Each two trainings at their last steps, where either has several seeds."""
    last = {
        (row.suite.checkpoint.method or row.suite.checkpoint.model, entry[2:]): (entry, row.seeds[entry.dataset])
        for row in results.rows
        for entry in row.suite.entries
    }
    seeds = {entry: {key: Entry.of(row) for key, row in own.items()} for entry, own in last.values()}
    pairs = [(a, b) for a, b in combinations(seeds, 2) if a[2:] == b[2:] and len(seeds[a]) + len(seeds[b]) > 2]
    if not 0 < len(pairs) <= _MOST_PAIRS:
        return []
    return [
        each.sentence
        for each in compare_pairs(source.connection, source.runs, pairs, labels=source.labels, seeds=seeds)
    ]
