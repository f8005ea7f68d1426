"""A model's results on several benchmarks as one row, with their macro average."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from duckdb import DuckDBPyConnection

from mathmark.analysis.accuracy import has_accuracy, leaderboard_of
from mathmark.analysis.caveats import caveats, marks_caveat, marks_caveats, open_range
from mathmark.analysis.checkpoints import Checkpoint, checkpoint_of, checkpoints_of
from mathmark.analysis.entries import Entry, Row, RunName, find_runs, run_labels, runs_tagged
from mathmark.analysis.formats import ACCURACY_KEYS, span
from mathmark.analysis.protocols import entry_protocol
from mathmark.analysis.same_weights import steps_with_same_weights
from mathmark.analysis.session import use_marks
from mathmark.errors import InputError
from mathmark.home import Home
from mathmark.warehouse.queries import connect, fetch
from mathmark.warehouse.runs import Run

_Item = TypeVar("_Item")

_AVERAGES = """
    WITH cells AS (
        SELECT unnest($1::JSON::STRUCT(
            suite INT, dataset TEXT, problems BIGINT, accuracy DOUBLE, ci_low DOUBLE, ci_high DOUBLE,
            partial BOOL, could_end_low DOUBLE, could_end_high DOUBLE, share_problems BOOL
        )[], recursive := true)
    )
    FROM suite_average('cells')
"""
_SHARED_PROBLEMS = """
    SELECT names, count(*) AS problems FROM (
        SELECT list(DISTINCT dataset ORDER BY dataset) AS names FROM problems
        WHERE run_id IN (SELECT unnest($1)) AND list_contains($2, dataset) GROUP BY problem_id
    ) WHERE len(names) > 1 GROUP BY names ORDER BY names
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
    """The entries of one model's weights, at most one for each data set."""

    label: str
    checkpoint: Checkpoint
    entries: Sequence[Entry]


@dataclass(frozen=True)
class SuiteRow:
    suite: Suite
    # The leaderboard's rows, by data set.
    cells: dict[str, Row]
    # None unless the row has every data set of its table.
    average: Row | None


@dataclass(frozen=True)
class SuiteTable:
    datasets: list[str]
    rows: list[SuiteRow]
    # What a reader must know before setting one row against another.
    warnings: list[str]

    def records(self) -> list[Row]:
        """One figure a field. The ranges get columns only if some figure is partial."""
        endings = {"accuracy": "", "ci_low": "_ci_low", "ci_high": "_ci_high"}
        if any(cell["partial"] for row in self.rows for cell in row.cells.values()):
            endings |= {key: f"_{key}" for key in ("could_end_low", "could_end_high")}

        def figures(name: str, row: Row | None) -> Row:
            return {name + ending: row and row[key] for key, ending in endings.items()}

        records = []
        for row in self.rows:
            checkpoint = row.suite.checkpoint
            own: Row = figures("average", row.average) | {
                "step": checkpoint.step,
                "revision": checkpoint.revision,
                "tags": " ".join(checkpoint.tags),
                "strategy": " ".join(dict.fromkeys(entry.strategy for entry in row.suite.entries)),
                "run_id": " ".join(dict.fromkeys(entry.run_id for entry in row.suite.entries)),
                "partial": any(cell["partial"] for cell in row.cells.values()),
            }
            record: Row = {"model": row.suite.label}
            for name in self.datasets:
                # A data set can be called what one of our columns is.
                record |= figures(f"{name} (data set)" if name in ("model", *own) else name, row.cells.get(name))
            records.append(record | own)
        return records


def suites_of(entries: Sequence[Entry], runs: Sequence[Run]) -> list[Suite]:
    """Entries join across runs unless their weights differ, or two are on the same data set with the same strategy."""
    checkpoints, by_id = checkpoints_of(entries, runs), {run.run_id: run for run in runs}

    def is_pinned(entry: Entry) -> bool:
        run = by_id.get(entry.run_id)
        return run is not None and len(entry_protocol(run, entry).get("dataset.strategies", ())) == 1

    groups = [
        group
        for same_weights in _grouped(entries, lambda entry: (entry.model, *checkpoints[entry][:2]))
        for same_run in _without_repeats(same_weights, {checkpoints[entry].weights for entry in same_weights})
        for group in _by_strategy(same_run, is_pinned)
    ]
    names = run_labels(runs)
    telling: list[Callable[[Sequence[Entry]], str]] = [
        lambda group: "" if (step := checkpoints[group[0]].step) is None else f"step {step}",
        lambda group: checkpoints[group[0]].revision or "",
        lambda group: " + ".join(dict.fromkeys(entry.strategy for entry in group)),
        lambda group: " + ".join(dict.fromkeys(names.get(entry.run_id, entry.run_id) for entry in group)),
    ]
    labels: list[list[str]] = [[group[0].model] for group in groups]
    for tell in telling:
        for namesakes in _grouped(range(len(groups)), lambda place: tuple(labels[place])):
            if len({tell(groups[place]) for place in namesakes}) > 1:
                for place in namesakes:
                    labels[place] += filter(None, [tell(groups[place])])
    return [
        Suite(f"{model} ({', '.join(more)})" if more else model, checkpoints[group[0]], group)
        for (model, *more), group in zip(labels, groups, strict=True)
    ]


def suite_table(connection: DuckDBPyConnection, runs: Sequence[Run], leaderboard: Sequence[Row]) -> SuiteTable:
    """Rows go by model and then by step; columns go as the runs list their data sets."""
    graded = {Entry.of(row): row for row in leaderboard if has_accuracy(row)}
    present = {entry.dataset for entry in graded}
    listed = [name for run in runs for name in run.protocol.get("datasets") or ()]
    datasets = [name for name in dict.fromkeys([*listed, *sorted(present)]) if name in present]
    models = [name for run in runs for name in run.protocol.get("models") or ()]
    rank = {name: place for place, name in enumerate(dict.fromkeys([*models, *sorted(e.model for e in graded)]))}
    suites = suites_of(sorted(graded), runs)
    suites.sort(key=lambda suite: (rank[suite.entries[0].model], suite.checkpoint.step or 0))
    keys, overlaps = ("dataset", "problems", *ACCURACY_KEYS), _overlaps(connection, runs, datasets)
    cells = [
        {"suite": place, "share_problems": bool(overlaps)} | {key: graded[entry][key] for key in keys}
        for place, suite in enumerate(suites)
        if len(suite.entries) == len(datasets)
        for entry in suite.entries
    ]
    averages = {row.pop("suite"): row for row in fetch(connection, _AVERAGES, [json.dumps(cells)])}
    rows = [
        SuiteRow(suite, {entry.dataset: graded[entry] for entry in suite.entries}, averages.get(place))
        for place, suite in enumerate(suites)
    ]
    warnings = [*_gaps(rows, datasets), *_unlike_cells(rows, datasets, runs), *overlaps, *_unsure(rows)]
    warnings += marks_caveats(leaderboard)
    warnings += steps_with_same_weights((run, e.model) for run in runs for e in graded if e.run_id == run.run_id)
    return SuiteTable(datasets, rows, warnings)


def table_of_runs(
    home: Home, wanted: Sequence[RunName], datasets: Sequence[str], tags: Sequence[str], *, marks: bool = False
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
        results = suite_table(connection, runs, [row for row in rows if not datasets or row["dataset"] in datasets])
        return replace(results, warnings=[*results.warnings, *caveats(connection, runs).values()])


def _grouped(items: Iterable[_Item], key: Callable[[_Item], Hashable]) -> list[list[_Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _without_repeats(entries: list[Entry], weights: set[str | None]) -> list[list[Entry]]:
    repeats = max(Counter(entry[2:] for entry in entries).values()) > 1
    return _grouped(entries, lambda entry: entry.run_id) if repeats or len(weights - {None}) > 1 else [entries]


def _by_strategy(entries: list[Entry], is_pinned: Callable[[Entry], bool]) -> list[list[Entry]]:
    """A data set that names its own strategy stands in the row of each of the others."""
    uses = Counter(entry.dataset for entry in entries)
    if max(uses.values()) == 1:
        return [entries]
    pinned = [entry for entry in entries if uses[entry.dataset] == 1 and is_pinned(entry)]
    free = [entry for entry in entries if entry not in pinned]
    return [[*group, *pinned] for group in _grouped(free, lambda entry: entry.strategy)]


def _gaps(rows: Sequence[SuiteRow], datasets: Sequence[str]) -> list[str]:
    return [
        f"{row.suite.label} has no average, since it has no result on {', '.join(missing)}."
        for row in rows
        if (missing := [name for name in datasets if name not in row.cells])
    ]


def _unlike_cells(rows: Sequence[SuiteRow], datasets: Sequence[str], runs: Sequence[Run]) -> list[str]:
    by_id, warnings = {run.run_id: run for run in runs}, []
    for dataset in datasets:
        cells = [row.cells[dataset] for row in rows if dataset in row.cells]
        protocols = [entry_protocol(by_id[cell["run_id"]], Entry.of(cell)) for cell in cells]
        counts = sorted({cell["problems"] for cell in cells})
        unlike = [f"number of problems ({counts[0]:,} to {counts[-1]:,})"] if len(counts) > 1 else []
        unlike += [name for key, name in _LIKE_FOR_LIKE.items() if len({each.get(key) for each in protocols}) > 1]
        if unlike:
            warnings.append(f"On {dataset} the rows differ in {', '.join(unlike)}.")
    return warnings


def _unsure(rows: Sequence[SuiteRow]) -> list[str]:
    moves = [
        f"{row.suite.label} on {dataset} within {span(*open_range(cell))}"
        for row in rows
        for dataset, cell in row.cells.items()
        if cell["unsure"]
    ]
    if len(moves) > _MOST_NAMED:
        widest = max(cell["unsure"] / cell["graded"] for row in rows for cell in row.cells.values() if cell["unsure"])
        moves = [f"{len(moves)} of these figures, by up to {100 * widest:.1f} points"]
    return [f"A review of unsure verdicts could move {'; '.join(moves)}."] if moves else []


def _overlaps(connection: DuckDBPyConnection, runs: Sequence[Run], datasets: Sequence[str]) -> list[str]:
    if len(datasets) < 2:
        return []
    return [
        f"{' and '.join(row['names'])} have {row['problems']:,} of their problems in common, which the average "
        "counts more than once. Its interval is widened to allow for that."
        for row in fetch(connection, _SHARED_PROBLEMS, [[run.run_id for run in runs], list(datasets)])
    ]
