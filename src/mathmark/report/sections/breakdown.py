"""Accuracy by the labels of the problems."""

from collections import Counter
from collections.abc import Sequence

from mathmark.analysis.accuracy import LABELS, accuracy_query, with_labels
from mathmark.analysis.entries import Entry, Row, grouped
from mathmark.analysis.formats import accuracy_text, could_end, counted
from mathmark.datasets.labels import TIERS
from mathmark.report import charts
from mathmark.report.content import Column, Figure, Section, Table, part, pivoted, text, words
from mathmark.report.replies import label_text
from mathmark.report.source import Source

MAX_HEAT_MAPS = 24
MAX_SUBJECTS = 25
MAX_LEVELS = 12
_LENGTHS = "Length levels count the question's words: 1 up to 25, 2 up to 30, 3 up to 35, 4 up to 40, 5 above."
_VARIES = "min({0}) FILTER (marked_by = 'rules') < max({0}) FILTER (marked_by = 'rules') AS {0}_varies"
_GUESSED = "bool_or({0}_source <> 'user') AS {0}_guessed, avg(({0}_source = 'rule')::INT) > 0.5 AS {0}_by_rule"
_FACTS = [*map(_VARIES.format, LABELS), *map(_GUESSED.format, ("subject", "problem_type", "tier"))]
_LABEL_FACTS = f"SELECT dataset, {', '.join(_FACTS)} FROM current_problems WHERE run_id = $1 GROUP BY dataset"


def heat_maps(source: Source) -> Section:
    figures, tables, notes = [], [], []
    for dataset, labels, rows in _breakdowns(source, 2):
        level = labels[1]
        subjects, steps = _commonest(rows, "subject", MAX_SUBJECTS), _commonest(rows, level, MAX_LEVELS)
        cells = [row for row in rows if row["subject"] in subjects and row[level] in steps]
        tables.append(table := _table(source, dataset, labels, rows))
        if len(cells) < len(rows):
            notes.append(f"Maps of {dataset} show the {MAX_SUBJECTS} commonest subjects and {MAX_LEVELS} levels.")
        notes += [_LENGTHS if level == "length_level" else "", table.caveat]
        axes = list(map(label_text, subjects)), [label_text(step, "None") for step in steps]
        for own in grouped(cells, Entry.of):
            spec = charts.heat_map([_heat_cell(row, level) for row in own], *axes, words(level))
            label = source.labels[Entry.of(own[0])]
            name = source.name("heatmap", dataset, label)
            figures.append(Figure(name, f"{label} on {dataset}", spec, caveat=table.caveat))
    if len(figures) > MAX_HEAT_MAPS:
        notes.append(f"{counted(len(figures) - MAX_HEAT_MAPS, 'more map')} left out; report on fewer runs to see them.")
    lead = (
        "Each cell gives the accuracy and, below it, right replies out of those graded. "
        "Small cells are noisy: point at one for its interval, or click it to read its replies."
    )
    return Section("heatmaps", "Subject by level", lead, tables, figures[:MAX_HEAT_MAPS], notes)


def by_label(source: Source) -> Section:
    figures, tables, notes = [], [], []
    for dataset, [label], rows in _breakdowns(source, 1):
        tables.append(table := _table(source, dataset, [label], rows))
        notes += [source.crowding(rows), _LENGTHS if label == "length_level" else ""]
        shown = _commonest(rows, label, MAX_SUBJECTS)
        if len(shown) < len(table.rows):
            notes.append(f"A chart shows the {MAX_SUBJECTS} commonest labels; the tables hold them all.")
        drawn, series = [row for value in shown for row in rows if row[label] == value], source.series(rows)
        if label.endswith("level"):
            spec = charts.curves([row for row in drawn if row[label] is not None], label, words(label), series)
        else:
            spec = charts.dots([row | {label: label_text(row[label])} for row in drawn], label, series)
        on_page = label in ("subject", _level(_varied(source, dataset)))
        figures.append(Figure(table.name, table.title, spec, on_page, table.caveat))
    lead = "Where each model is strong and where it falls off."
    return Section("breakdown", "Breakdowns", lead, tables, figures, [*notes, *(table.caveat for table in tables)])


def _breakdowns(source: Source, size: int) -> list[tuple[str, tuple[str, ...], list[Row]]]:
    """Each data set's rows by each label that varies in it, or by the two labels of its heat maps."""
    varied = {dataset: _varied(source, dataset) for dataset in source.datasets}
    wanted: list[tuple[str, tuple[str, ...]]] = [
        (dataset, (label,))
        for label in dict.fromkeys(("level", *LABELS))
        for dataset, labels in varied.items()
        if label in labels
    ]
    wanted += [(name, ("subject", _level(own))) for name, own in varied.items() if {"subject", _level(own)} <= own]
    # One query serves them all, since planning an interval takes most of its time.
    splits = list(dict.fromkeys(labels for _, labels in wanted))
    rows = source.fetch(accuracy_query(splits)) if splits else []
    return [
        (dataset, labels, source.labelled(own))
        for dataset, labels in wanted
        if len(labels) == size
        if (own := [with_labels(r, labels) for r in rows if (r["dataset"], splits[r["split"]]) == (dataset, labels)])
    ]


def _varied(source: Source, dataset: str) -> set[str]:
    """The labels that take more than one value, and are not mostly guessed by rules."""
    return {
        label
        for row in source.fetch(_LABEL_FACTS)
        for label in LABELS
        if row["dataset"] == dataset and row[f"{label}_varies"]
        if source.with_guesses or not row.get(f"{label}_by_rule")
    }


def _level(varied: set[str]) -> str:
    return "level" if "level" in varied else "length_level"


def _order(value: str | int | None) -> tuple[bool, int, str | int]:
    return value is None, TIERS.index(value) if value in TIERS else len(TIERS), "" if value is None else value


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
        "tip": f"{accuracy_text(row)} on {counted(row['problems'], 'problem')}",
        "filters": {"dataset": row["dataset"], "model": row["label"], "counted": "1"}
        | {label: label_text(row[label]) for label in ("subject", level)},
    }


def _table(source: Source, dataset: str, labels: Sequence[str], records: Sequence[Row]) -> Table:
    """A row for each label and a column for each model, as papers print it."""

    def place(row: Row) -> tuple[object, ...]:
        return tuple(_order(row[label]) for label in labels)

    def problems(row: Row) -> str:
        sizes = [record["problems"] for record in row["parts"].values()]
        return "–".join(f"{size:,}" for size in sorted({min(sizes), max(sizes)}))

    rows = sorted(pivoted(records, place, "label"), key=place)
    rows = [row | {label: label_text(row[label]) for label in labels} for row in rows]
    columns = [
        *(text(words(label), label, "name") for label in labels),
        Column("Problems", problems),
        *(part(model, model) for model in dict.fromkeys(row["label"] for row in records)),
    ]
    title = f"Accuracy by {' and '.join(words(label).lower() for label in labels)} on {dataset}"
    facts = [row for row in source.fetch(_LABEL_FACTS) if row["dataset"] == dataset]
    guessed = " and ".join(words(each).lower() for each in labels if any(row.get(f"{each}_guessed") for row in facts))
    caveat = guessed and f"Where {dataset} gave no {guessed}, rules or a model guessed it, and may be wrong."
    name = source.name("-".join(("by", *labels)), dataset)
    return Table(name, title, columns, rows, records, folded=True, caveat=caveat)
