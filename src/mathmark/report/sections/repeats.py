"""What asking again buys."""

from collections.abc import Mapping, Sequence
from functools import partial

from mathmark.analysis.accuracy import has_accuracy
from mathmark.analysis.entries import Entry, Row
from mathmark.analysis.means import mean_figure, with_seed_noise
from mathmark.analysis.methods import METHODS, judge_caveat
from mathmark.analysis.metrics import ACCURACY
from mathmark.analysis.seeds import find_seeds, grouped, labels_of_means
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
)
from mathmark.report.source import MAX_SERIES, Source

MAX_CURVES = 12
_STAGES = {"First try": "first_try", "After correction": "corrected"}


def self_correction(source: Source) -> Section | None:
    rows = source.view("self_correction") if any(run.settings.get("self_correct") for run in source.runs) else []
    if not rows:
        return None
    columns = [
        *source.who,
        share("First try", "first_try_accuracy", "first_try_"),
        share("After correction", "corrected_accuracy", "corrected_"),
        fraction("Corrected / asked again", "corrected", "asked_again"),
        share("Correction rate", "correction_rate", "correction_"),
    ]
    figures = [
        Figure(
            source.name("self-correction", dataset),
            f"Self-correction on {dataset}, guided by the reference",
            charts.dots(
                [
                    {"label": row["label"], "stage": stage}
                    | {key: row[f"{prefix}_{key}"] for key in ("accuracy", "ci_low", "ci_high")}
                    for row in group
                    for stage, prefix in _STAGES.items()
                ],
                "label",
                dict(zip(_STAGES, (6, 2), strict=True)),
                by="stage",
            ),
            on_page=False,
        )
        for dataset, group in source.by_dataset(rows)
    ]
    return Section(
        "self-correction",
        "Self-correction",
        "Guided by the reference: only wrong replies are asked again, which tells the model that it was "
        "wrong. Accuracy after correction is therefore not comparable with the leaderboard's.",
        figures,
        [Table("self-correction", "Self-correction, guided by the reference", columns, rows)],
    )


def consistency(source: Source) -> Section | None:
    rows = source.view("consistency") if source.repeated else []
    if not rows:
        return None
    spread = [number("Spread of the judge's marks", "mark_spread", ".2f")]
    columns = [
        *source.who,
        share("Agreement", "agreement", bar=True),
        plain_share("Unanimous problems", "unanimous"),
        number("Problems", "problems"),
        *spread * any(row["mark_spread"] is not None for row in rows),
    ]
    lead = "Agreement is the chance that two samples give mathematically equal answers, right or not."
    return Section(
        "consistency",
        "Consistency",
        lead,
        tables=[Table("consistency", "Agreement between samples", columns, rows)],
    )


def scaling(source: Source) -> Section | None:
    if not source.repeated:
        return None
    from mathmark.analysis.scaling import scaling_curves

    curves = {entry: scaling_curves(source.connection, entry) for entry in source.repeated[:MAX_CURVES]}
    curves = {entry: source.labelled(rows) for entry, rows in curves.items() if any(row["k"] > 1 for row in rows)}
    if not curves:
        return None
    everything = [row for rows in curves.values() for row in rows]
    notes = ["pass@k needs the reference to tell which sample is right, so it is a ceiling for the other rules."]
    notes += [judge_caveat(source.runs)] if any(row["method"].endswith("-judge") for row in everything) else []
    if len(source.repeated) > MAX_CURVES:
        notes.append(f"Only the first {MAX_CURVES} models are drawn; `mathmark scaling` gives the rest.")
    drawn = [_curves(source, entry, rows, everything) for entry, rows in curves.items()]
    return Section(
        "scaling",
        "More samples",
        "Accuracy when one answer is chosen from k samples, averaged over the ways to draw them.",
        [*_pass_at_k(source, curves), *(figure for figure, _ in drawn)],
        [table for _, table in drawn],
        notes=notes,
    )


def _pass_at_k(source: Source, curves: Mapping[Entry, Sequence[Row]]) -> list[Figure]:
    """Each data set's models on one chart, with seeds as their mean."""
    from mathmark.analysis.scaling import scaling_curves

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
            found = [
                row
                for seed in own
                for row in curves.get(seed) or scaling_curves(source.connection, seed, methods=["pass"])
                if row["method"] == "pass"
            ]
            points += [
                with_seed_noise(mean_figure(same_k), [dict(enumerate(same_k))], ACCURACY) | {"label": label}
                for same_k in grouped(found, lambda row: row["k"])
                if len(same_k) == len(own)
            ]
        spec = charts.curves(points, "k", "Samples, k", source.series(points), charts.fitted_accuracy(points))
        caveat = " ".join(source.crowding(leaders))
        figures.append(Figure(source.name("pass-at-k", dataset), f"pass@k on {dataset}", spec, caveat=caveat))
    return figures


def _curves(source: Source, entry: Entry, records: Sequence[Row], everything: Sequence[Row]) -> tuple[Figure, Table]:
    methods = {method.name: method.title for method in METHODS if any(r["method"] == method.name for r in records)}
    drawn = [method for method in METHODS if any(row["method"] == method.name for row in everything)]
    series = {method.title: place for place, method in enumerate(drawn) if method.name in methods}
    # The charts of one data set share an axis, so that they can be read against each other.
    peers = [row for row in everything if row["dataset"] == entry.dataset]
    titled = [row | {"method": methods[row["method"]]} for row in records]
    spec = charts.curves(titled, "k", "Samples, k", series, charts.fitted_accuracy(peers), by="method")
    rows: dict[int, Row] = {}
    for record in records:
        rows.setdefault(record["k"], dict(record))[record["method"]] = record
    columns = [
        number("k", "k"),
        number("Problems", "problems"),
        *(Column(title, partial(_method_cell, name)) for name, title in methods.items()),
    ]
    name, who = (
        source.name("scaling", entry.dataset, source.labels[entry]),
        f"{source.labels[entry]} on {entry.dataset}",
    )
    table = Table(
        name,
        f"Accuracy of {who} from k samples",
        columns,
        list(rows.values()),
        records,
        folded=len(source.repeated) > 1,
    )
    return Figure(name, who, spec), table


def _method_cell(method: str, row: Row) -> Cell:
    return share_cell(row[method], "accuracy")
