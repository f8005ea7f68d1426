"""What asking again buys."""

import math
from collections.abc import Mapping, Sequence

from mathmark.analysis.accuracy import has_accuracy
from mathmark.analysis.entries import Entry, Row, grouped
from mathmark.analysis.means import mean_figure, with_seed_noise
from mathmark.analysis.methods import METHODS, judge_caveat
from mathmark.analysis.metrics import ACCURACY
from mathmark.analysis.seeds import find_seeds, labels_of_means
from mathmark.report import charts
from mathmark.report.content import Figure, Section, Table, fraction, number, part, pivoted, share
from mathmark.report.source import MAX_SERIES, Source

MAX_CURVES = 12
_STAGES = {"First try": "first_try", "After correction": "corrected"}


def self_correction(source: Source) -> Section:
    def draw(group: list[Row]) -> charts.Spec:
        points = [
            {"label": row["label"], "stage": stage}
            | {key: row[f"{prefix}_{key}"] for key in ("accuracy", "ci_low", "ci_high")}
            for row in group
            for stage, prefix in _STAGES.items()
        ]
        return charts.dots(points, "label", dict(zip(_STAGES, (6, 2), strict=True)), by="stage")

    rows = source.view("self_correction") if any(run.settings.get("self_correct") for run in source.runs) else []
    columns = [
        *source.who,
        *(share(stage, f"{prefix}_accuracy", f"{prefix}_") for stage, prefix in _STAGES.items()),
        fraction("Corrected / asked again", "corrected", "asked_again"),
        share("Correction rate", "correction_rate", "correction_"),
    ]
    table = Table("self-correction", "Self-correction, guided by the reference", columns, rows)
    title = "Self-correction on {}, guided by the reference"
    figures = source.figures("self-correction", title, rows, draw, on_page_from=math.inf)
    lead = (
        "Guided by the reference: only wrong replies are asked again, which tells the model that it was "
        "wrong. Accuracy after correction is therefore not comparable with the leaderboard's."
    )
    return Section("self-correction", "Self-correction", lead, [table], figures)


def consistency(source: Source) -> Section:
    columns = [
        *source.who,
        share("Agreement", "agreement", bar=True),
        number("Unanimous problems", "unanimous", ".1%"),
        number("Problems", "problems"),
        number("Spread of the judge's marks", "mark_spread", ".2f", optional=True),
    ]
    table = Table(
        "consistency", "Agreement between samples", columns, source.view("consistency") if source.repeated else []
    )
    lead = "Agreement is the chance that two samples give mathematically equal answers, right or not."
    return Section("consistency", "Consistency", lead, [table])


def scaling(source: Source) -> Section:
    curves = {entry: _curves(source, entry) for entry in source.repeated[:MAX_CURVES]}
    curves = {entry: rows for entry, rows in curves.items() if any(row["k"] > 1 for row in rows)}
    everything = [row for rows in curves.values() for row in rows]
    notes = ["pass@k needs the reference to tell which sample is right, so it is a ceiling for the other rules."]
    notes += [judge_caveat(source.runs)] if any(row["method"].endswith("-judge") for row in everything) else []
    if len(source.repeated) > MAX_CURVES:
        notes.append(f"Only the first {MAX_CURVES} models are drawn; `mathmark scaling` gives the rest.")
    drawn = [method for method in METHODS if any(row["method"] == method.name for row in everything)]
    figures, tables = _pass_at_k(source, curves) if curves else [], []
    for entry, records in curves.items():
        titles = {each.name: each.title for each in drawn if any(row["method"] == each.name for row in records)}
        series = {each.title: place for place, each in enumerate(drawn) if each.name in titles}
        # The charts of one data set share an axis, so that they can be read against each other.
        axis = charts.fitted_accuracy([row for row in everything if row["dataset"] == entry.dataset])
        titled = [row | {"method": titles[row["method"]]} for row in records]
        label = source.labels[entry]
        name, who = source.name("scaling", entry.dataset, label), f"{label} on {entry.dataset}"
        figures.append(Figure(name, who, charts.curves(titled, "k", "Samples, k", series, axis, by="method")))
        columns = [number("k", "k"), number("Problems", "problems"), *(part(title, title) for title in series)]
        rows, is_one_of_many = pivoted(titled, lambda row: row["k"], "method"), len(source.repeated) > 1
        tables.append(Table(name, f"Accuracy of {who} from k samples", columns, rows, records, is_one_of_many))
    lead = "Accuracy when one answer is chosen from k samples, averaged over the ways to draw them."
    return Section("scaling", "More samples", lead, tables, figures, notes)


def _curves(source: Source, entry: Entry, *methods: str) -> list[Row]:
    from mathmark.analysis.scaling import scaling_curves

    return source.labelled(scaling_curves(source.connection, entry, methods=methods))


def _pass_at_k(source: Source, curves: Mapping[Entry, Sequence[Row]]) -> list[Figure]:
    """Each data set's models on one chart, with seeds as their mean."""
    rows = [row for row in source.leaderboard if Entry.of(row) in source.repeated and has_accuracy(row)]
    seeds, _ = find_seeds(rows, source.runs)
    means, figures = labels_of_means(seeds, source.runs), []
    for dataset, leaders in source.by_dataset([row for row in rows if Entry.of(row) in seeds]):
        if len(leaders) < 2:
            continue
        points = []
        for leader in map(Entry.of, leaders[:MAX_SERIES]):
            own = seeds[leader].values()
            label = f"{means[leader]}, {len(own)} seeds" if len(own) > 1 else source.labels[leader]
            found = [row for seed in own for row in curves.get(seed) or _curves(source, seed, "pass")]
            points += [
                with_seed_noise(mean_figure(same_k), [dict(enumerate(same_k))], ACCURACY) | {"label": label}
                for same_k in grouped([row for row in found if row["method"] == "pass"], lambda row: row["k"])
                if len(same_k) == len(own)
            ]
        spec = charts.curves(points, "k", "Samples, k", source.series(points), charts.fitted_accuracy(points))
        name, caveat = source.name("pass-at-k", dataset), source.crowding(leaders)
        figures.append(Figure(name, f"pass@k on {dataset}", spec, caveat=caveat))
    return figures
