"""A model's results on several benchmarks as one row, with their macro average."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from duckdb import DuckDBPyConnection

from mathmark.analysis.accuracy import has_accuracy, leaderboard_of
from mathmark.analysis.audits import audit_fields, audit_text, audits_of
from mathmark.analysis.caveats import caveats, marks_caveat, marks_caveats, open_range
from mathmark.analysis.checkpoints import (
    Checkpoint,
    checkpoint_details,
    checkpoint_of,
    steps_with_same_weights,
    with_details,
)
from mathmark.analysis.entries import Entry, Row, RunName, checkpoints_of, find_runs, grouped, run_labels, runs_tagged
from mathmark.analysis.formats import span
from mathmark.analysis.means import macro_averages, mean_figure, with_seed_noise
from mathmark.analysis.metrics import ACCURACY, Metric
from mathmark.analysis.protocols import entry_protocol
from mathmark.analysis.seeds import Seeds, find_seeds
from mathmark.analysis.session import use_marks
from mathmark.errors import InputError
from mathmark.home import Home
from mathmark.warehouse.queries import connect, fetch
from mathmark.warehouse.runs import Run

_SHARED_PROBLEMS = """
    SELECT names, kind, count(*) AS shared FROM (
        SELECT kind, list(DISTINCT dataset ORDER BY dataset) AS names FROM (
            SELECT dataset, unnest(['problems', 'clusters']) AS kind, unnest([problem_id, cluster]) AS key
            FROM problems WHERE run_id IN (SELECT unnest($1)) AND list_contains($2, dataset)
        ) WHERE key IS NOT NULL GROUP BY kind, key
    ) WHERE len(names) > 1 GROUP BY ALL ORDER BY ALL
"""
_MOST_NAMED = 4
# Settings that change a benchmark's figure, whichever model is asked.
_LIKE_FOR_LIKE = {
    "samples": "samples",
    "model.max_tokens": "token cap",
    "dataset.sha256": "data file",
    "selection.seed": "seed",
    "scorer": "scorer",
}


@dataclass(frozen=True)
class Suite:
    """The entries of one model's weights, or those that stand for a training's seeds; at most one a data set."""

    label: str
    checkpoint: Checkpoint
    entries: Sequence[Entry]


@dataclass(frozen=True)
class SuiteRow:
    suite: Suite
    # By data set, the leaderboard's row of each seed; and one of those rows, with the figures of their mean.
    seeds: dict[str, dict[Hashable, Row]]
    cells: dict[str, Row]
    # None unless the row has every data set of its table.
    average: Row | None
    # By data set, the row of `audited_scores` of a cell that is one entry's.
    audits: dict[str, Row]


@dataclass(frozen=True)
class SuiteTable:
    metric: Metric
    datasets: list[str]
    rows: list[SuiteRow]
    # What a reader must know before setting one row against another.
    warnings: list[str]

    @property
    def has_seeds(self) -> bool:
        return any(cell["seeds"] > 1 for row in self.rows for cell in row.cells.values())

    def is_audited(self, dataset: str) -> bool:
        return any(dataset in row.audits for row in self.rows)

    def records(self) -> list[Row]:
        """One figure a field. Ranges and counts of seeds get columns only if some figure has them."""
        endings = {"accuracy": "", "ci_low": "_ci_low", "ci_high": "_ci_high"}
        if self.has_seeds:
            endings["seeds"] = "_seeds"
        if any(cell["partial"] for row in self.rows for cell in row.cells.values()):
            endings |= {key: f"_{key}" for key in ("could_end_low", "could_end_high")}

        def figures(name: str, row: Row | None) -> Row:
            return {name + ending: row and row[key] for key, ending in endings.items()}

        records = []
        for row in self.rows:
            checkpoint = row.suite.checkpoint
            run_ids = (seed["run_id"] for seeds in row.seeds.values() for seed in seeds.values())
            own: Row = figures("average", row.average) | {
                "step": checkpoint.step,
                "revision": checkpoint.revision,
                "tags": " ".join(checkpoint.tags),
                "strategy": " ".join(dict.fromkeys(entry.strategy for entry in row.suite.entries)),
                "run_id": " ".join(dict.fromkeys(run_ids)),
                "partial": any(cell["partial"] for cell in row.cells.values()),
                "metric": self.metric.name,
            }
            record: Row = {"model": row.suite.label}
            for name in self.datasets:
                # A data set can be called what one of our columns is.
                record |= figures(f"{name} (data set)" if name in ("model", *own) else name, row.cells.get(name))
                record |= audit_fields(row.audits.get(name), f"{name}_") if self.is_audited(name) else {}
            records.append(record | own)
        return records


def suites_of(entries: Sequence[Entry], runs: Sequence[Run], seeds: Seeds) -> list[Suite]:
    """Entries join across runs unless their weights differ, or two are on the same data set with the same strategy."""
    checkpoints, by_id = checkpoints_of(entries, runs), {run.run_id: run for run in runs}
    seeded = {(each.method, each.step) for entry, each in checkpoints.items() if len(seeds.get(entry, ())) > 1}
    for entry, each in checkpoints.items():
        if (each.method, each.step) in seeded:
            checkpoints[entry] = Checkpoint(each.method, each.step, tags=tuple(each.method.split("+")))

    def is_pinned(entry: Entry) -> bool:
        run = by_id.get(entry.run_id)
        return run is not None and len(entry_protocol(run, entry).get("dataset.strategies", ())) == 1

    groups = [
        group
        for same_name in grouped(entries, lambda entry: (*checkpoints[entry][:3], checkpoints[entry].method))
        for same_run in _without_repeats(same_name, {checkpoints[entry].weights for entry in same_name})
        for group in _by_strategy(same_run, is_pinned)
    ]
    names, details = run_labels(runs), checkpoint_details(checkpoints.values())
    telling: list[Callable[[Sequence[Entry]], str]] = [
        lambda group: " + ".join(dict.fromkeys(entry.strategy for entry in group)),
        lambda group: " + ".join(dict.fromkeys(names.get(entry.run_id, entry.run_id) for entry in group)),
    ]
    labels = [[each.model, *details[each]] for group in groups for each in [checkpoints[group[0]]]]
    for tell in telling:
        for namesakes in grouped(range(len(groups)), lambda place: tuple(labels[place])):
            if len({tell(groups[place]) for place in namesakes}) > 1:
                for place in namesakes:
                    labels[place].append(tell(groups[place]))
    return [
        Suite(with_details(model, more), checkpoints[group[0]], group)
        for (model, *more), group in zip(labels, groups, strict=True)
    ]


def suite_table(
    connection: DuckDBPyConnection,
    runs: Sequence[Run],
    leaderboard: Sequence[Row],
    metric: Metric = ACCURACY,
    *,
    each_run: bool = False,
) -> SuiteTable:
    """Rows go by model and then by step; columns go as the runs list their data sets.

    With `each_run`, seeds are not averaged, and no run at a step gives way to another.
    """
    graded = {Entry.of(row): row for row in metric.measure(connection, list(filter(has_accuracy, leaderboard)))}
    apart: Seeds = {entry: {0: entry} for entry in graded}
    seeds, left_out = (apart, []) if each_run else find_seeds(list(graded.values()), runs)
    present = {entry.dataset for entry in graded}
    listed = [name for run in runs for name in run.protocol.get("datasets") or ()]
    datasets = [name for name in dict.fromkeys([*listed, *sorted(present)]) if name in present]
    overlaps, suites = _overlaps(connection, runs, datasets), _in_order(suites_of(sorted(seeds), runs, seeds), runs)
    figures = [
        {entry.dataset: {key: graded[seed] for key, seed in seeds[entry].items()} for entry in suite.entries}
        for suite in suites
    ]
    means = [{name: mean_figure(list(each.values())) for name, each in own.items()} for own in figures]
    whole = {place: list(cells.values()) for place, cells in enumerate(means) if len(cells) == len(datasets)}
    averages = macro_averages(connection, whole, metric, share_problems=bool(overlaps))
    audits = audits_of(connection, [run.run_id for run in runs]) if metric == ACCURACY else {}
    # An audit of the replies so far says nothing of those that are missing.
    in_cells = {entry: audit for entry, audit in audits.items() if not audit["partial"]}
    rows = [
        SuiteRow(
            suites[place],
            own,
            {name: with_seed_noise(cell, [own[name]], metric) for name, cell in means[place].items()},
            with_seed_noise(averages[place], list(own.values()), metric) if place in averages else None,
            {e.dataset: in_cells[e] for e in suites[place].entries if e in in_cells and len(own[e.dataset]) == 1},
        )
        for place, own in enumerate(figures)
    ]
    warnings = [*_seeds_said(rows), *left_out, *_gaps(rows, datasets), *_unlike_cells(rows, datasets, runs), *overlaps]
    if lacking := sorted({row["dataset"] for row in leaderboard if has_accuracy(row)} - present):
        warnings.append(f"There is no figure on {', '.join(lacking)}, since {metric.name} needs {metric.needs}.")
    if metric.is_about_answers:
        warnings += [*_unsure(rows), *marks_caveats(leaderboard)]
    warnings += [
        audit_text(f"{'a seed of ' if len(each) > 1 else ''}{row.suite.label} on {name}", audit)
        for row in rows
        for name, each in row.seeds.items()
        for seed in each.values()
        if (audit := audits.get(Entry.of(seed)))
    ]
    warnings += steps_with_same_weights((run, e.model) for run in runs for e in graded if e.run_id == run.run_id)
    return SuiteTable(metric, datasets, rows, warnings)


def table_of_runs(
    home: Home,
    wanted: Sequence[RunName],
    datasets: Sequence[str],
    tags: Sequence[str],
    metric: Metric = ACCURACY,
    *,
    each_run: bool = False,
    marks: bool = False,
) -> SuiteTable:
    """Of only these data sets, and the models with any of these tags, where some are named."""
    runs = runs_tagged(home, tags) if tags and not wanted else find_runs(home, wanted)
    with connect(home) as connection:
        if marks:
            use_marks(connection, [run.run_id for run in runs])
        rows = [
            row
            for run in runs
            for row in leaderboard_of(connection, run)
            if not tags or set(tags) & set(checkpoint_of(run, row["model"]).tags)
        ]
        if not any(map(has_accuracy, rows)):
            whose = " of a model with that tag" if tags else ""
            nothing = f"There is no graded reply{whose} in {', '.join(run.run_id for run in runs)}."
            raise InputError(next(filter(None, map(marks_caveat, rows)), nothing))
        known = sorted({row["dataset"] for row in rows})
        if unknown := [name for name in datasets if name not in known]:
            raise InputError(f"These runs have no results on {unknown[0]!r}. They have {', '.join(known)}.")
        rows = [row for row in rows if not datasets or row["dataset"] in datasets]
        results = suite_table(connection, runs, rows, metric, each_run=each_run)
        if not results.rows:
            raise InputError(f"{metric.name} needs {metric.needs}, and these runs have none.")
        return replace(results, warnings=[*results.warnings, *caveats(connection, runs).values()])


def _in_order(suites: Sequence[Suite], runs: Sequence[Run]) -> list[Suite]:
    """A training's checkpoints stay together, whatever each is called."""
    listed = [(run.run_id, name) for run in runs for name in run.protocol.get("models") or ()]
    listed += sorted((suite.entries[0][:2] for suite in suites), key=lambda pair: pair[1])
    ranked = sorted(suites, key=lambda suite: min(listed.index(e[:2]) for e in suite.entries if e[:2] in listed))
    lines = grouped(ranked, lambda suite: suite.checkpoint.method or suite.checkpoint.model)
    return [suite for line in lines for suite in sorted(line, key=lambda suite: suite.checkpoint.step or 0)]


def _seeds_said(rows: Sequence[SuiteRow]) -> list[str]:
    counts = {
        line[0].suite.checkpoint.method: [len(each) for row in line for each in row.seeds.values()]
        for line in grouped(rows, lambda row: row.suite.checkpoint.method)
    }
    means = [f"{name} is the mean of {seed_range(each)} seeds" for name, each in counts.items() if max(each) > 1]
    return (
        [f"Intervals include the variation between seeds, where there are several: {'; '.join(means)}."]
        if means
        else []
    )


def seed_range(counts: Sequence[int]) -> str:
    return " to ".join(map(str, dict.fromkeys([min(counts), max(counts)])))


def _without_repeats(entries: list[Entry], weights: set[str | None]) -> list[list[Entry]]:
    repeats = max(Counter(entry[2:] for entry in entries).values()) > 1
    return grouped(entries, lambda entry: entry.run_id) if repeats or len(weights - {None}) > 1 else [entries]


def _by_strategy(entries: list[Entry], is_pinned: Callable[[Entry], bool]) -> list[list[Entry]]:
    """A data set that names its own strategy stands in the row of each of the others."""
    uses = Counter(entry.dataset for entry in entries)
    if max(uses.values()) == 1:
        return [entries]
    pinned = [entry for entry in entries if uses[entry.dataset] == 1 and is_pinned(entry)]
    free = [entry for entry in entries if entry not in pinned]
    return [[*group, *pinned] for group in grouped(free, lambda entry: entry.strategy)]


def _gaps(rows: Sequence[SuiteRow], datasets: Sequence[str]) -> list[str]:
    return [
        f"{row.suite.label} has no average, since it has no result on {', '.join(missing)}."
        for row in rows
        if (missing := [name for name in datasets if name not in row.cells])
    ]


def _unlike_cells(rows: Sequence[SuiteRow], datasets: Sequence[str], runs: Sequence[Run]) -> list[str]:
    by_id, warnings = {run.run_id: run for run in runs}, []
    for dataset in datasets:
        cells = [seed for row in rows for seed in row.seeds.get(dataset, {}).values()]
        protocols = [entry_protocol(by_id[cell["run_id"]], Entry.of(cell)) for cell in cells]
        counts = sorted({cell["problems"] for cell in cells})
        unlike = [f"number of problems ({counts[0]:,} to {counts[-1]:,})"] if len(counts) > 1 else []
        unlike += [name for key, name in _LIKE_FOR_LIKE.items() if len({each.get(key) for each in protocols}) > 1]
        if unlike:
            warnings.append(f"On {dataset} the rows differ in {', '.join(unlike)}.")
    return warnings


def _unsure(rows: Sequence[SuiteRow]) -> list[str]:
    moves = [
        f"the accuracy of {row.suite.label} on {dataset} within {span(fmean(lows), fmean(highs))}"
        for row in rows
        for dataset, seeds in row.seeds.items()
        if any(seed["unsure"] for seed in seeds.values())
        for lows, highs in [zip(*map(open_range, seeds.values()), strict=True)]
    ]
    if len(moves) > _MOST_NAMED:
        seeds = [seed for row in rows for each in row.seeds.values() for seed in each.values() if seed["unsure"]]
        widest = max(seed["unsure"] / seed["graded"] for seed in seeds)
        moves = [f"{len(moves)} of these figures, by up to {100 * widest:.1f} points"]
    return [f"A review of unsure verdicts could move {'; '.join(moves)}."] if moves else []


def _overlaps(connection: DuckDBPyConnection, runs: Sequence[Run], datasets: Sequence[str]) -> list[str]:
    if len(datasets) < 2:
        return []
    return [
        f"{' and '.join(row['names'])} have {row['shared']:,} of their {row['kind']} in common, which the average "
        "counts more than once. Its interval is widened to allow for that."
        for row in fetch(connection, _SHARED_PROBLEMS, [[run.run_id for run in runs], list(datasets)])
    ]
