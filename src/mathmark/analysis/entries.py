"""An entry is one line of the leaderboard: a model on a data set with a strategy, in one run."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from duckdb import DuckDBPyConnection

from mathmark.analysis.checkpoints import Checkpoint, checkpoint_details, checkpoint_of, with_details
from mathmark.errors import InputError
from mathmark.home import Home
from mathmark.warehouse.queries import fetch
from mathmark.warehouse.runs import Run, find_run, list_runs

Row = dict[str, Any]
_Item = TypeVar("_Item")

# The parameters of this condition are an Entry.
IS_ENTRY = "run_id = $1 AND model = $2 AND dataset = $3 AND strategy = $4"
# An entry that a run has yet to reach is one of its entries.
_ENTRIES = """
    SELECT run_id, model, dataset, strategy FROM responses WHERE run_id IN (SELECT unnest($1))
    UNION
    SELECT run_id, model, dataset, strategy FROM planned_entries SEMI JOIN problems USING (run_id, dataset)
    WHERE run_id IN (SELECT unnest($1))
"""


class Entry(NamedTuple):
    run_id: str
    model: str
    dataset: str
    strategy: str

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "Entry":
        return cls(row["run_id"], row["model"], row["dataset"], row["strategy"])


class HasRunId(Protocol):
    @property
    def run_id(self) -> str: ...


# A run as `evaluate` returns it, or its id or name.
RunName = str | HasRunId


def name_of(run: RunName) -> str:
    if isinstance(name := getattr(run, "run_id", run), str):
        return name
    raise InputError(f"A run is given as its object, its id or its name, not as {run!r:.80}.")


def find_runs(home: Home, wanted: Sequence[RunName]) -> list[Run]:
    """Each wanted run once, or the newest run if none is named."""
    runs = [find_run(home, name_of(run)) for run in wanted] or [find_run(home)]
    return list({run.run_id: run for run in runs}.values())


def runs_tagged(home: Home, tags: Sequence[str]) -> list[Run]:
    """The runs that have a model with any of these tags, oldest first."""

    def tags_of(run: Run) -> set[str]:
        records = [*(run.protocol.get("models") or {}).values(), run.protocol.get("checkpoint", {})]
        return {tag for record in records for tag in record.get("tags", ())}

    runs = [run for run in reversed(list_runs(home)) if run.kind != "probe"]
    if found := [run for run in runs if tags_of(run) & set(tags)]:
        return found
    known = ", ".join(sorted({tag for run in runs for tag in tags_of(run)})) or "none"
    raise InputError(f"No model has the tag {' or '.join(map(repr, tags))}. The tags in use: {known}.")


def grouped(items: Iterable[_Item], key: Callable[[_Item], Hashable]) -> list[list[_Item]]:
    groups: dict[Hashable, list[_Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def fetch_by_run(connection: DuckDBPyConnection, sql: str, run_ids: Iterable[str]) -> list[Row]:
    """Run `sql` with each run's id as $1. An equality prunes the files of every table under a view."""
    return [row for run_id in run_ids for row in fetch(connection, sql, [run_id])]


def list_entries(connection: DuckDBPyConnection, run_ids: Sequence[str]) -> list[Entry]:
    """In the order of the runs, then by name."""
    rows = fetch(connection, _ENTRIES, [list(run_ids)])
    return sorted(map(Entry.of, rows), key=lambda entry: (run_ids.index(entry.run_id), entry))


def runs_of(entries: Iterable[Entry], runs: Iterable[Run]) -> list[Run]:
    wanted = {entry.run_id for entry in entries}
    return [run for run in runs if run.run_id in wanted]


def run_labels(runs: Iterable[Run]) -> dict[str, str]:
    """By id, each run's name, or its id if it has none of its own."""
    names = {run.run_id: run.name for run in runs}
    uses = Counter(names.values())
    return {run_id: name if name and uses[name] == 1 else run_id for run_id, name in names.items()}


def checkpoints_of(entries: Iterable[Entry], runs: Iterable[Run]) -> dict[Entry, Checkpoint]:
    by_id = {run.run_id: run for run in runs}
    return {entry: checkpoint_of(by_id.get(entry.run_id), entry.model) for entry in entries}


def entry_labels(entries: Sequence[Entry], runs: Sequence[Run], *, brief: bool = False) -> dict[Entry, str]:
    """Names that tell apart the entries of each data set. Brief ones drop the provider, unless they have a step."""
    run_names, checkpoints = run_labels(runs), checkpoints_of(entries, runs)
    details = checkpoint_details(checkpoints.values())
    strategies = Counter(model for model, _ in {(checkpoints[entry].model, entry.strategy) for entry in entries})
    endings = Counter(model.rpartition("/")[2] for model in strategies)

    def label(entry: Entry, *more: str) -> str:
        each = checkpoints[entry]
        ending = each.model.rpartition("/")[2]
        model = ending if brief and ending and endings[ending] == 1 and each.step is None else each.model
        return with_details(model, [*details[each], *([entry.strategy] if strategies[each.model] > 1 else []), *more])

    repeats = Counter((label(entry), entry.dataset) for entry in set(entries))
    return {
        entry: label(entry, run_names.get(entry.run_id, entry.run_id)) if repeats[own, entry.dataset] > 1 else own
        for entry in entries
        for own in [label(entry)]
    }
