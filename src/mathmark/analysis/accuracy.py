"""Accuracy split by the labels of the problems."""

from collections.abc import Sequence

from duckdb import DuckDBPyConnection

from mathmark.analysis.entries import Row, fetch_by_run
from mathmark.errors import InputError

LABELS = ("subject", "level", "problem_type", "tier", "length_level")


def accuracy_by(connection: DuckDBPyConnection, run_ids: Sequence[str], labels: Sequence[str] = ()) -> list[Row]:
    """One row for each entry and combination of the labels. Unlabelled problems form a row of their own."""
    if unknown := set(labels) - set(LABELS):
        raise InputError(f"Accuracy cannot be split by {min(unknown)!r}. Choose from {', '.join(LABELS)}.")
    labels = list(dict.fromkeys(labels))
    key = "{" + ", ".join(f"'{label}': {label}" for label in labels) + "}" if labels else "0"
    columns = "".join(f"label['{label}'] AS {label}, " for label in labels)
    return fetch_by_run(
        connection,
        f"""SELECT run_id, model, dataset, strategy, {columns}
            problems, graded, correct, accuracy, ci_low, ci_high
        FROM accuracy_by({key}) WHERE run_id = $1 ORDER BY dataset, model, strategy, label""",
        run_ids,
    )
