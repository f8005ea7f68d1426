"""Accuracy split by the labels of the problems."""

from collections.abc import Sequence

from duckdb import DuckDBPyConnection

from mathmark.analysis.entries import Entry, Row, fetch_by_run
from mathmark.analysis.formats import ACCURACY_KEYS
from mathmark.errors import InputError
from mathmark.files.rows import name_key
from mathmark.warehouse.queries import fetch
from mathmark.warehouse.runs import Run

LABELS = ("subject", "level", "problem_type", "tier", "length_level")
_ENTRY = ("run_id", "model", "dataset", "strategy")
_FIGURES = ("problems", "graded", "correct", *ACCURACY_KEYS)


def accuracy_by(connection: DuckDBPyConnection, run_ids: Sequence[str], labels: Sequence[str] = ()) -> list[Row]:
    """One row for each entry and combination of the labels. Unlabelled problems form a row of their own.

    A label is one of `LABELS`, or the name of a column that was kept from the problems' file.
    """
    labels = list(dict.fromkeys(labels))
    values = [_value(connection, run_ids, label) for label in labels]
    key = "{" + ", ".join(f"'k{n}': {value}" for n, value in enumerate(values)) + "}" if labels else "0"
    # Kept values are text, but 9 should come before 10.
    order = "".join(f", TRY_CAST(label['k{n}'] AS DOUBLE), label['k{n}']" for n in range(len(labels)))
    rows = fetch_by_run(
        connection,
        f"FROM accuracy_by({key}) WHERE run_id = $1 ORDER BY dataset, model, strategy{order}",
        run_ids,
    )
    return [
        _with_labels(row, {label_heading(label): row["label"][f"k{n}"] for n, label in enumerate(labels)})
        for row in rows
    ]


def accuracy_by_each(
    connection: DuckDBPyConnection, run_ids: Sequence[str], splits: Sequence[tuple[str, ...]]
) -> dict[tuple[str, ...], list[Row]]:
    """`accuracy_by` for several choices of `LABELS` in one query, since planning an interval takes most of its time."""
    fields = (", ".join(f"{label}: {label if label in split else 'NULL'}" for label in LABELS) for split in splits)
    keys = ", ".join(f"{{split: {number}, {labels}}}" for number, labels in enumerate(fields))
    sql = f"""WITH planned_scores AS (SELECT *, unnest([{keys}]) AS key FROM planned_scores WHERE run_id = $1)
        FROM accuracy_by(key) ORDER BY dataset, model, strategy, label"""
    found: dict[tuple[str, ...], list[Row]] = {split: [] for split in splits}
    for row in fetch_by_run(connection, sql, run_ids) if splits else []:
        split = splits[row["label"]["split"]]
        found[split].append(_with_labels(row, {label: row["label"][label] for label in split}))
    return found


def _with_labels(row: Row, labels: Row) -> Row:
    return {name: row[name] for name in _ENTRY} | labels | {name: row[name] for name in _FIGURES}


def leaderboard_of(connection: DuckDBPyConnection, run: Run) -> list[Row]:
    """The run's rows of `leaderboard`. Where that would give its stored metrics, they are read without planning it."""
    stored = fetch(
        connection, "FROM metrics ANTI JOIN runs_without_metrics USING (run_id) WHERE run_id = $1", [run.run_id]
    )
    return sorted(stored or fetch(connection, "FROM leaderboard WHERE run_id = $1", [run.run_id]), key=ranking)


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
    return f"{label} (column)" if label in (*_ENTRY, *_FIGURES) else label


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
