"""Accuracy by the labels of the problems."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from mathmark.analysis.accuracy import LABELS
from mathmark.analysis.entries import Entry, Row
from mathmark.analysis.formats import could_end, counted
from mathmark.datasets.labels import TIERS
from mathmark.report import charts
from mathmark.report.content import Cell, Column, Figure, Section, Table, share_cell, text, words
from mathmark.report.replies import label_text
from mathmark.report.source import Source

MAX_HEAT_MAPS = 24
MAX_SUBJECTS = 25
MAX_LEVELS = 12
_LENGTHS = "Length levels count the question's words: 1 up to 25, 2 up to 30, 3 up to 35, 4 up to 40, 5 above."


def heat_maps(source: Source) -> Section | None:
    levels = source.heat_map_levels
    figures, tables, notes = [], [], []
    for level in dict.fromkeys(levels.values()):
        rows = [row for row in source.accuracy["subject", level] if levels.get(row["dataset"]) == level]
        for dataset, group in source.by_dataset(rows):
            subjects, steps = _commonest(group, "subject", MAX_SUBJECTS), _commonest(group, level, MAX_LEVELS)
            cells = [row for row in group if row["subject"] in subjects and row[level] in steps]
            tables.append(table := _pivot(source, dataset, group, ("subject", level)))
            if len(cells) < len(group):
                notes.append(f"Maps of {dataset} show the {MAX_SUBJECTS} commonest subjects and {MAX_LEVELS} levels.")
            for entry in dict.fromkeys(map(Entry.of, cells)):
                spec = charts.heat_map(
                    [_heat_cell(row, level) for row in cells if Entry.of(row) == entry],
                    [label_text(subject) for subject in subjects],
                    [label_text(step, "None") for step in steps],
                    words(level),
                )
                label = source.labels[entry]
                name = source.name("heatmap", dataset, label)
                figures.append(Figure(name, f"{label} on {dataset}", spec, caveat=table.caveat))
    if len(figures) > MAX_HEAT_MAPS:
        notes.append(f"{counted(len(figures) - MAX_HEAT_MAPS, 'more map')} left out; report on fewer runs to see them.")
    if not figures:
        return None
    return Section(
        "heatmaps",
        "Subject by level",
        "Each cell gives the accuracy and, below it, right replies out of those graded. "
        "Small cells are noisy: point at one for its interval, or click it to read its replies.",
        figures[:MAX_HEAT_MAPS],
        tables,
        notes=notes + ([_LENGTHS] if "length_level" in levels.values() else []) + _caveats(tables),
    )


def by_label(source: Source) -> Section | None:
    figures, tables, notes = [], [], []
    for label in ("level", *(name for name in LABELS if name != "level")):
        rows = [row for row in source.accuracy.get((label,), []) if label in source.varied_labels[row["dataset"]]]
        notes += source.crowding(rows) + ([_LENGTHS] if bool(rows) and label == "length_level" else [])
        for dataset, group in source.by_dataset(rows):
            table = _pivot(source, dataset, group, (label,))
            tables.append(table)
            shown = _commonest(group, label, MAX_SUBJECTS)
            if len(shown) < len(table.rows):
                notes.append(f"A chart shows the {MAX_SUBJECTS} commonest labels; the tables hold them all.")
            drawn = [row for value in shown for row in group if row[label] == value]
            if label.endswith("level"):
                drawn = [row for row in drawn if row[label] is not None]
                spec = charts.curves(drawn, label, words(label), source.series(group))
            else:
                spec = charts.dots(
                    [row | {label: label_text(row[label])} for row in drawn], label, source.series(group)
                )
            stands_in = label == "length_level" and "level" not in source.varied_labels[dataset]
            on_page = stands_in or label in ("level", "subject")
            figures.append(Figure(table.name, table.title, spec, on_page, table.caveat))
    if not tables:
        return None
    notes += _caveats(tables)
    lead = "Where each model is strong and where it falls off."
    return Section("breakdown", "Breakdowns", lead, figures, tables, notes=list(dict.fromkeys(notes)))


def _caveats(tables: Sequence[Table]) -> list[str]:
    return list(dict.fromkeys(table.caveat for table in tables if table.caveat))


def _order(value: str | int | None) -> tuple[bool, int, str | int]:
    return (
        value is None,
        TIERS.index(value) if value in TIERS else len(TIERS),
        "" if value is None else value,
    )


def _commonest(rows: Sequence[Row], label: str, limit: int) -> list[str | int | None]:
    sizes: Counter[str | int | None] = Counter()
    for row in rows:
        sizes[row[label]] += row["problems"]
    return sorted((value for value, _ in sizes.most_common(limit)), key=_order)


def _heat_cell(row: Row, level: str) -> Row:
    ends = could_end(row)
    return {
        "row": label_text(row["subject"]),
        "column": label_text(row[level], "None"),
        "value": -1 if ends else row["accuracy"],
        "text": f"{100 * ends[0]:.0f}–{ends[1]:.0%}" if ends else f"{row['accuracy']:.0%}",
        "detail": f"{row['correct']}/{row['graded']}",
        "tip": f"{charts.ACCURACY.describe(row)} on {counted(row['problems'], 'problem')}",
        "filters": {"dataset": row["dataset"], "model": row["label"], "counted": "1"}
        | {label: label_text(row[label]) for label in ("subject", level)},
    }


def _pivot(source: Source, dataset: str, records: Sequence[Row], labels: Sequence[str]) -> Table:
    """A row for each label and a column for each model, as papers print it."""
    grouped: dict[tuple[str | int | None, ...], dict[str, Row]] = {}
    for record in records:
        grouped.setdefault(tuple(record[label] for label in labels), {})[record["label"]] = record
    rows = [
        dict(zip(labels, map(label_text, key), strict=True)) | {"models": grouped[key]}
        for key in sorted(grouped, key=lambda key: [_order(value) for value in key])
    ]
    columns = [
        *(text(words(label), label, "name") for label in labels),
        Column("Problems", _problem_count),
        *(Column(model, partial(_model_cell, model)) for model in dict.fromkeys(row["label"] for row in records)),
    ]
    title = f"Accuracy by {' and '.join(words(label).lower() for label in labels)} on {dataset}"
    guessed = " and ".join(words(label).lower() for label in labels if source.is_guessed(label, dataset))
    caveat = guessed and f"Where {dataset} gave no {guessed}, rules or a model guessed it, and may be wrong."
    name = source.name("-".join(("by", *labels)), dataset)
    return Table(name, title, columns, rows, records, folded=True, caveat=caveat)


def _problem_count(row: Row) -> Cell:
    sizes = [record["problems"] for record in row["models"].values()]
    return Cell("–".join(f"{size:,}" for size in sorted({min(sizes), max(sizes)})))


def _model_cell(model: str, row: Row) -> Cell:
    return share_cell(row["models"].get(model), "accuracy")
