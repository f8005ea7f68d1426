"""Work out the views that many statistics rest on once, instead of in every query."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from duckdb import DuckDBPyConnection

from mathmark.home import Home
from mathmark.warehouse.queries import connect, execute

# Each view, after those that it reads, with the long texts that its copy goes without.
_KEPT = {
    "results": ("stem", "question", "reference", "response", "reasoning"),
    "missing_replies": (),
    "problem_scores": (),
    "reasoning_scores": (),
}


@contextmanager
def analysis_session(home: Home, run_ids: Sequence[str], *, growing: bool = False) -> Iterator[DuckDBPyConnection]:
    """A connection on which `results`, and every view over it, holds these runs as they are now, without text.

    A temporary view hides the stored one of its name, from other views too. The copies are Parquet files, which
    take no memory and are read a column at a time. Runs that may be `growing` have their verdicts copied as well,
    so that the leaderboard, which does not read `results`, counts the same replies.
    """
    with TemporaryDirectory(prefix="mathmark-") as folder, connect(home) as connection:
        for view, texts in ({"verdicts": (), **_KEPT} if growing else _KEPT).items():
            _keep(connection, view, texts, run_ids, Path(folder))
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
    connection: DuckDBPyConnection, view: str, texts: Sequence[str], run_ids: Sequence[str], folder: Path
) -> None:
    columns = f"* EXCLUDE ({', '.join(texts)})" if texts else "*"
    for number, run_id in enumerate(run_ids):
        execute(
            connection,
            f"COPY (SELECT {columns} FROM {view} WHERE run_id = $1) TO $2 (FORMAT parquet, PRESERVE_ORDER false)",
            [run_id, str(folder / f"{view}-{number}.parquet")],
        )
    pattern = f"{glob.escape(str(folder))}/{view}-*.parquet".replace("'", "''")
    # Views that name a text still bind, and a query that needs one fails instead of finding it empty.
    absent = "".join(f", error('{view}.{text} is left out of this copy')::TEXT AS {text}" for text in texts)
    connection.execute(
        f"CREATE TEMP VIEW {view} AS SELECT *{absent} FROM read_parquet('{pattern}', hive_partitioning = false)"
    )
