"""The reply browser's store: pages of problems, and whole replies, from DuckDB."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection

from mathmark.analysis.entries import Entry, Row, entry_labels
from mathmark.report.pictures import embedded_pictures
from mathmark.report.replies import (
    FALSE,
    FAULTS,
    HEAD_COLUMNS,
    LABELS,
    STATES,
    Limits,
    by_problem,
    head_rows,
    label_text,
    whole_rows,
    with_scores,
)
from mathmark.schemas.vocabulary import DIMENSIONS, ERROR_TYPES
from mathmark.viewer.filters import Filters, on_problems, on_results
from mathmark.viewer.narrowing import FINDINGS, arrow_rows, joined_runs, some_problems, whole_runs
from mathmark.viewer.snapshots import Snapshot
from mathmark.warehouse.queries import execute, fetch

Key = tuple[str, str]

LIMITS = Limits(reply=2_000_000, aside=2_000_000)
# A page is first looked for among so many times the problems that would fill it and those before it.
_LOOK_AHEAD = (8, 100)
_FARTHEST_LOOK = 5_000
_MOST_IN_A_MENU = 500
PROBLEMS_A_PAGE = 20

_MATCHING = """
    SELECT dataset, problem_id, count(*) AS replies FROM results WHERE {}
    GROUP BY dataset, problem_id ORDER BY dataset, min(source_row), problem_id
"""


def outline(snapshot: Snapshot) -> Row:
    names = entry_names(snapshot)
    menus = {
        "dataset": sorted({entry.dataset for entry in names}),
        "model": list(dict.fromkeys(names.values())),
        **_label_menus(snapshot.only("problems")),
        "outcome": list(STATES),
        "error": [*ERROR_TYPES * snapshot.has("judgements"), *_findings(snapshot.only("step_findings"))],
    }
    if menus["error"]:
        menus["error"] += FAULTS
    return {"menus": menus, "dimensions": DIMENSIONS}


def entry_names(snapshot: Snapshot) -> dict[Entry, str]:
    return _names(snapshot.only("runs", "responses", "metrics"))


@lru_cache(maxsize=8)
def page(snapshot: Snapshot, filters: Filters, start: int, size: int) -> Row:
    """Early pages are found among the first problems, without joining the whole run."""
    end = start + size
    leading = leading_problems(snapshot, filters)
    for reach in dict.fromkeys(min(_FARTHEST_LOOK, (end + 1) * times) for times in _LOOK_AHEAD if end < _FARTHEST_LOOK):
        with some_problems(snapshot, leading[:reach], filters.tables) as connection:
            keys = _keys(_matching_in(connection, snapshot, filters))
            if len(keys) > end or len(leading) < reach:
                return {"problems": _listed(connection, snapshot, filters, keys[start:end]), "more": len(keys) > end}
    matching = _matching(snapshot, filters)
    return {"problems": problems(snapshot, filters, _keys(matching.slice(start, size))), "more": len(matching) > end}


def leading_problems(snapshot: Snapshot, filters: Filters) -> list[Key]:
    """The first few thousand problems whose labels pass the filters."""
    return _first_problems(snapshot.only("problems"), filters.on_problems_alone)


def count(snapshot: Snapshot, filters: Filters) -> Row:
    matching = _matching(snapshot, filters)
    return {"problems": len(matching), "replies": sum(matching["replies"].to_pylist())}


def problems(snapshot: Snapshot, filters: Filters, keys: Sequence[Key]) -> list[Row]:
    """These problems, and all their replies without text. Each reply says whether it `matches`."""
    with some_problems(snapshot, keys, filters.tables) as connection:
        return _listed(connection, snapshot, filters, keys)


def whole(snapshot: Snapshot, key: Key, refs: Sequence[str]) -> Row | None:
    with some_problems(snapshot, [key], FINDINGS, [ref.partition("/")[2] for ref in refs]) as connection:
        return whole_in(connection, snapshot, refs)


def whole_in(connection: DuckDBPyConnection, snapshot: Snapshot, refs: Sequence[str]) -> Row | None:
    """The one problem on this connection, with these of its replies in full."""
    _choose(connection, "", "list_contains($refs, run_id || '/' || response_id)", {"refs": list(refs)})
    rows = (
        row
        for run_id in snapshot.run_ids
        for row in whole_rows(connection, run_id, partial(_texts, connection, run_id), snapshot.has)
    )
    found = by_problem(rows, entry_names(snapshot), LIMITS)
    return found[0] | {"pictures": embedded_pictures(snapshot.home, found)} if found else None


def _texts(connection: DuckDBPyConnection, run_id: str, wanted: Mapping[str, Row]) -> Iterator[tuple[Any, ...]]:
    rows = connection.execute("SELECT response_id, response, reasoning FROM responses WHERE run_id = ?", [run_id])
    return (row for row in rows.fetchall() if row[0] in wanted)


def _listed(connection: DuckDBPyConnection, snapshot: Snapshot, filters: Filters, keys: Sequence[Key]) -> list[Row]:
    names = entry_names(snapshot)
    condition = on_results(connection, snapshot, names, filters)
    _choose(
        connection,
        f", coalesce({condition.sql}, false) AS matches",
        "list_contains($keys::TEXT[][], [dataset, problem_id])",
        condition.parameters | {"keys": list(map(list, keys))},
    )
    rows = (row for run_id in snapshot.run_ids for row in head_rows(connection, run_id).values())
    places = {key: place for place, key in enumerate(keys)}
    listed = with_scores(connection, by_problem(rows, names, LIMITS), names)
    return sorted(listed, key=lambda problem: places[problem["dataset"], problem["id"]])


def _choose(connection: DuckDBPyConnection, more_columns: str, condition: str, parameters: Row) -> None:
    sql = f"CREATE TEMP TABLE chosen AS SELECT {HEAD_COLUMNS}{more_columns} FROM results WHERE {condition}"
    execute(connection, sql, parameters)


@lru_cache(maxsize=8)
def _first_problems(snapshot: Snapshot, filters: Filters) -> list[Key]:
    condition = on_problems(filters)
    # Each run can hold a problem once, so this many rows hold enough problems, or all that there are.
    sql = f"""SELECT dataset, problem_id FROM problems WHERE {condition.sql}
        ORDER BY dataset, source_row, problem_id LIMIT {_FARTHEST_LOOK * len(snapshot.run_ids)}"""
    with whole_runs(snapshot, ["problems"]) as connection:
        return list(dict.fromkeys(execute(connection, sql, condition.parameters).fetchall()))[:_FARTHEST_LOOK]


@lru_cache(maxsize=4)
def _matching(snapshot: Snapshot, filters: Filters) -> pa.Table:
    reads_scores = filters.disagree or filters.beats is not None or filters.trails is not None
    with whole_runs(snapshot) if reads_scores else joined_runs(snapshot) as connection:
        return _matching_in(connection, snapshot, filters)


def _matching_in(connection: DuckDBPyConnection, snapshot: Snapshot, filters: Filters) -> pa.Table:
    condition = on_results(connection, snapshot, entry_names(snapshot), filters)
    return arrow_rows(connection, _MATCHING.format(condition.sql), condition.parameters)


def _keys(matching: pa.Table) -> list[Key]:
    return list(zip(matching["dataset"].to_pylist(), matching["problem_id"].to_pylist(), strict=True))


@lru_cache(maxsize=8)
def _names(snapshot: Snapshot) -> dict[Entry, str]:
    """Models stand in the order of the stored leaderboard, so that neither a review nor a new shard moves them."""
    with whole_runs(snapshot, ["metrics", "responses"]) as connection:
        accuracy = {Entry.of(row): row["accuracy"] or 0 for row in fetch(connection, "FROM metrics")}
        entries = map(Entry.of, fetch(connection, "SELECT DISTINCT run_id, model, dataset, strategy FROM responses"))
    found = sorted(entries, key=lambda entry: (entry.dataset, -accuracy.get(entry, 0), entry))
    return entry_labels(found, snapshot.runs, brief=True)


@lru_cache(maxsize=8)
def _findings(snapshot: Snapshot) -> list[str]:
    with whole_runs(snapshot, ["step_findings"]) as connection:
        return [FALSE + row["kind"] for row in fetch(connection, "SELECT DISTINCT kind FROM step_findings")]


@lru_cache(maxsize=8)
def _label_menus(snapshot: Snapshot) -> dict[str, list[str]]:
    with whole_runs(snapshot, ["problems"]) as connection:
        rows = fetch(connection, f"SELECT DISTINCT {', '.join(LABELS)} FROM problems")
    return {label: sorted({label_text(row[label]) for row in rows})[:_MOST_IN_A_MENU] for label in LABELS}
