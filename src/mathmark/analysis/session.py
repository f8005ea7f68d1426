"""Work out the views that many statistics rest on once, instead of in every query."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from duckdb import DuckDBPyConnection

from mathmark.home import Home
from mathmark.warehouse.layout import run_files
from mathmark.warehouse.queries import connect, execute, fetch
from mathmark.warehouse.runs import Run
from mathmark.warehouse.views import stand_in_for

_TEXTS = ("stem", "question", "reference", "response", "reasoning")
# Under a table, the views that are empty if it is. To plan them takes longer than to read a small run.
_RESTING_ON = {
    "reviews": ("overrides", "review_conflicts"),
    "reference_corrections": ("corrected_references",),
    "judgements": ("current_judgements", "panel_outcomes", "panel_marks"),
}
_ANY_FAILED = "SELECT 1 FROM results WHERE scorer_outcome = 'call_failed' LIMIT 1"


def has_rows(home: Home, runs: Sequence[Run], table: str) -> bool:
    """Whether any of the runs wrote to this table; if none did, the views over it are not worth a query."""
    return any(run_files(home, table, run.run_id) for run in runs)


@contextmanager
def analysis_session(home: Home, runs: Sequence[Run]) -> Iterator[DuckDBPyConnection]:
    """A connection on which `results`, and every view over it, holds these runs as they are now, without text.

    A temporary view hides the stored one of its name, from other views too. The copies are Parquet files, which
    take no memory and are read a column at a time.
    """
    with TemporaryDirectory(prefix="mathmark-") as folder, connect(home) as connection:
        keep = partial(_keep, connection, runs, Path(folder))
        for table, views in _RESTING_ON.items():
            if not has_rows(home, runs, table):
                stand_in_for(connection, views)
        if not all(run.is_whole for run in runs):
            # So that the replies that are in and those that are missing add up, while the run goes on.
            keep("verdicts")
        keep("results", _TEXTS)
        if any(run.is_partial for run in runs) or fetch(connection, _ANY_FAILED):
            keep("missing_replies")
        else:
            stand_in_for(connection, ["missing_replies", "partial_entries"])
        if has_rows(home, runs, "judgements"):
            keep("reasoning_scores")
        yield connection


def use_marks(connection: DuckDBPyConnection, run_ids: Sequence[str]) -> None:
    """From now on, these runs' figures are mean marks over all their problems, as those of proofs always are."""
    execute(
        connection, "CREATE TEMP TABLE runs_without_metrics AS SELECT unnest($1::TEXT[]) AS run_id", [list(run_ids)]
    )
    connection.execute(
        "CREATE TEMP TABLE marked_sets AS SELECT DISTINCT run_id, dataset FROM problems "
        "SEMI JOIN runs_without_metrics USING (run_id)"
    )


def _keep(
    connection: DuckDBPyConnection, runs: Sequence[Run], folder: Path, view: str, texts: Sequence[str] = ()
) -> None:
    columns = f"* EXCLUDE ({', '.join(texts)})" if texts else "*"
    for number, run in enumerate(runs):
        # Row groups of the usual size take the memory that the joins need, which then spill again and again.
        options = "FORMAT parquet, PRESERVE_ORDER false, ROW_GROUP_SIZE 16384"
        sql = f"COPY (SELECT {columns} FROM {view} WHERE run_id = $1) TO $2 ({options})"
        execute(connection, sql, [run.run_id, str(folder / f"{view}-{number}.parquet")])
    pattern = f"{glob.escape(str(folder))}/{view}-*.parquet".replace("'", "''")
    # Views that name a text still bind, and a query that needs one fails instead of finding it empty.
    absent = "".join(f", error('{view}.{text} is left out of this copy')::TEXT AS {text}" for text in texts)
    connection.execute(
        f"CREATE TEMP VIEW {view} AS SELECT *{absent} FROM read_parquet('{pattern}', hive_partitioning = false)"
    )
