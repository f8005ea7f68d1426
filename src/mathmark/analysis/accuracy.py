"""Accuracy split by the labels of the problems."""

import json
from collections.abc import Collection, Sequence

from duckdb import DuckDBPyConnection

from mathmark.analysis.entries import Entry, Row, fetch_by_run, runs_of
from mathmark.analysis.formats import ACCURACY_KEYS
from mathmark.errors import InputError
from mathmark.files.rows import name_key
from mathmark.warehouse.queries import fetch
from mathmark.warehouse.runs import Run

LABELS = ("subject", "level", "problem_type", "tier", "length_level")
_FIGURES = ("problems", "graded", "correct", *ACCURACY_KEYS)
_STORED = "FROM metrics ANTI JOIN runs_without_metrics USING (run_id) WHERE run_id = $1"
_LIVE = """
    WITH own_results AS (FROM results WHERE run_id = $1), own_missing AS (FROM missing_replies WHERE run_id = $1)
    FROM metrics WHERE false UNION ALL BY NAME FROM leaderboard_from('own_results', 'own_missing')
"""


def accuracy_by(connection: DuckDBPyConnection, run_ids: Sequence[str], labels: Sequence[str] = ()) -> list[Row]:
    """One row for each entry and combination of the labels. Unlabelled problems form a row of their own.

    A label is one of `LABELS`, or the name of a column that was kept from the problems' file.
    """
    values = {label_heading(label): _value(connection, run_ids, label) for label in labels}
    rows = fetch_by_run(connection, accuracy_query([list(values.values())]), run_ids)
    return [with_labels(row, list(values)) for row in rows]


def accuracy_query(splits: Sequence[Sequence[str]]) -> str:
    """The accuracy of run $1 by each of these lists of expressions. A row's `split` is the number of its list."""
    keys = ", ".join(f"json_array({', '.join([str(number), *split])})" for number, split in enumerate(splits))
    # Kept values are text, but 9 should come before 10.
    order = "".join(f", TRY_CAST(label ->> {n} AS DOUBLE), label ->> {n}" for n in range(1 + max(map(len, splits))))
    return f"""
        WITH planned_scores AS (SELECT *, unnest([{keys}]) AS key FROM planned_scores WHERE run_id = $1)
        SELECT *, (label ->> 0)::INT AS split FROM accuracy_by(key) ORDER BY dataset, model, strategy{order}
    """


def with_labels(row: Row, names: Sequence[str]) -> Row:
    """A row of `accuracy_query`, with the values of its expressions under these names."""
    labels = dict(zip(names, json.loads(row["label"])[1:], strict=True))
    return Entry.of(row)._asdict() | labels | {name: row[name] for name in _FIGURES}


def leaderboard_of(connection: DuckDBPyConnection, run: Run) -> list[Row]:
    """The run's rows of `leaderboard`, without planning that view, which has to serve any number of runs."""
    return sorted(fetch(connection, _STORED, [run.run_id]) or fetch(connection, _LIVE, [run.run_id]), key=ranking)


def rows_of(connection: DuckDBPyConnection, runs: Sequence[Run], entries: Collection[Entry]) -> list[Row]:
    """These entries' rows of `leaderboard`."""
    return [
        row for run in runs_of(entries, runs) for row in leaderboard_of(connection, run) if Entry.of(row) in entries
    ]


def ranking(row: Row) -> tuple[str, bool, float, Entry]:
    """By data set, then the most accurate first, and partial entries last. Every table keeps this order."""
    return row["dataset"], row["accuracy"] is None, -(row["accuracy"] or 0), Entry.of(row)


def has_accuracy(row: Row) -> bool:
    """Or a mean mark; whole or partial. An entry of proofs that are still open has none."""
    return row["accuracy"] is not None or bool(row["partial"])


def planned_replies(row: Row) -> int:
    """Of a leaderboard row: its first attempts, with those that are missing."""
    return int(row["graded"] + row["ungradable"] + max(row["missing"] or 0, row["call_failed"]))


def label_heading(label: str) -> str:
    """A file's column can be called what one of ours is."""
    return f"{label} (column)" if label in (*Entry._fields, *_FIGURES) else label


def _value(connection: DuckDBPyConnection, run_ids: Sequence[str], label: str) -> str:
    """A label's SQL. `year` also finds the kept column `Year`, and failing that `metadata.year`."""
    if label in LABELS:
        # Levels in words, such as "easy", are among the kept columns.
        sql = f"SELECT 1 FROM problems WHERE run_id = $1 AND {label} IS NOT NULL LIMIT 1"
        if fetch_by_run(connection, sql, run_ids):
            return label
    sql = "SELECT DISTINCT unnest(json_keys(other_columns)) AS name FROM problems WHERE run_id = $1"
    kept = sorted({row["name"] for row in fetch_by_run(connection, sql, run_ids)})
    names = [name for name in kept if name_key(name) == name_key(label)]
    names = names or [name for name in kept if name_key(name.rpartition(".")[2]) == name_key(label)]
    if not names and label in LABELS:
        return label
    if not names:
        raise InputError(f"Accuracy cannot be split by {label!r}. Choose from {', '.join([*LABELS, *kept])}.")
    pointers = (name.replace("~", "~0").replace("/", "~1").replace("'", "''") for name in names)
    return "coalesce(" + ", ".join(f"json_extract_string(other_columns, '/{pointer}')" for pointer in pointers) + ")"
