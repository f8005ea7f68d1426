"""Make the warehouse's views see only a few replies, so that they answer at once however large the run is.

A temporary table or view hides the stored view of its name, from other views too. So `results`, `reply_marks` and
`review_queue` keep their one definition, and join a page's rows instead of a million.
"""

import glob
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
from duckdb import ConstantExpression, DuckDBPyConnection

from mathmark.analysis.entries import Row
from mathmark.report.replies import LABELS
from mathmark.viewer.snapshots import Snapshot
from mathmark.warehouse.layout import FORMAT_VERSION, stored_format, table_and_run
from mathmark.warehouse.queries import Parameters, connect, execute

# The tables beside `verdicts` that can have a row for every reply.
FINDINGS = ("step_checks", "step_findings", "judgements")

_LARGE = ("problems", "responses", "verdicts", *FINDINGS)
_WITHOUT_TEXT = "* REPLACE (NULL::TEXT AS response, NULL::TEXT AS reasoning, NULL::TEXT AS request)"
_FILTERED_ON = f"""
    run_id, model, dataset, strategy, problem_id, response_id, source_row, reply_row, attempt,
    outcome, correct, counted, cut_off, sure, overridden, {", ".join(LABELS)}
"""
_COPYING = threading.Lock()


@contextmanager
def whole_runs(snapshot: Snapshot, tables: Sequence[str] = _LARGE) -> Iterator[DuckDBPyConnection]:
    """A connection on which `tables`, and the views over them, hold these runs and no other."""
    with connect(snapshot.home) as connection:
        [(catalog,)] = connection.execute("SELECT current_database()").fetchall()
        for table in tables:
            connection.execute(f'CREATE TEMP VIEW {table} AS FROM "{catalog}".main.{table} WHERE {_in_runs(snapshot)}')
        yield connection


@contextmanager
def joined_runs(snapshot: Snapshot) -> Iterator[DuckDBPyConnection]:
    """As `whole_runs`, but `results` has only the columns that filters read, and is joined once for all of them."""
    with _COPYING:
        folder = _joined(snapshot)
    with whole_runs(snapshot) as connection:
        [path] = _literal([Path(folder.name, "results.parquet")])
        connection.execute(f"CREATE TEMP VIEW results AS FROM read_parquet({ConstantExpression(path)})")
        yield connection


@lru_cache(maxsize=2)
def _joined(snapshot: Snapshot) -> TemporaryDirectory[str]:
    """The folder is removed when the last reference to it goes."""
    folder = TemporaryDirectory(prefix="mathmark-")
    with whole_runs(snapshot) as connection:
        sql = f"COPY (SELECT {_FILTERED_ON} FROM results) TO $1 (PRESERVE_ORDER false)"
        execute(connection, sql, [f"{folder.name}/results.parquet"])
    return folder


@contextmanager
def some_problems(
    snapshot: Snapshot, keys: Sequence[tuple[str, str]], tables: Sequence[str] = (), replies: Sequence[str] = ()
) -> Iterator[DuckDBPyConnection]:
    """A connection whose views hold the replies to these problems, each a data set and an id, without their text.

    With `replies`, it holds just those replies to the first problem, with their text.
    Of `FINDINGS`, only `tables` are cut down.
    """
    ours = "(dataset, problem_id) IN (SELECT (unnest($datasets::TEXT[]), unnest($ids::TEXT[])))"
    wanted = {"datasets": [key[0] for key in keys], "ids": [key[1] for key in keys]}
    with connect(snapshot.home) as connection:
        [(upgraded,)] = connection.execute("SELECT metrics_are_current()").fetchall()
        # The files of an old home that could not be upgraded make sense only through the views.
        reads_files = upgraded and stored_format(snapshot.home) == FORMAT_VERSION

        def keep(table: str, files: Sequence[Path], condition: str, parameters: Row, columns: str = "*") -> None:
            source = table
            if files and reads_files:
                source = "read_parquet($files, hive_partitioning = true, hive_types = {'run_id': 'VARCHAR'})"
                parameters = parameters | {"files": _literal(files)}
            sql = f"SELECT {columns} FROM {source} WHERE {_in_runs(snapshot)} AND {condition}"
            execute(connection, f"CREATE TEMP TABLE {table} AS {sql} {'' if files else 'LIMIT 0'}", parameters)

        shards, _, _ = _holding(connection, snapshot.files("responses"), wanted["ids"], "0")
        files, first, last = _holding(connection, snapshot.files("problems"), wanted["ids"], "source_row")
        keep("problems", files, f"source_row BETWEEN {first} AND {last} AND {ours}", wanted)
        if replies:
            # This is tested as the file is read, so that text is decoded only where it holds.
            only = "problem_id = $ids[1] AND dataset = $datasets[1] AND response_id IN $replies"
            keep("responses", shards, only, wanted | {"replies": list(replies)})
        else:
            keep("responses", shards, ours, wanted, _WITHOUT_TEXT)
        for table in ("verdicts", *filter(snapshot.has, tables)):
            keep(table, _about(shards, snapshot, table), "response_id IN (SELECT response_id FROM responses)", {})
        yield connection


def arrow_rows(connection: DuckDBPyConnection, sql: str, parameters: Parameters) -> pa.Table:
    execute(connection, f"CREATE OR REPLACE TEMP TABLE fetched AS {sql}", parameters)
    return connection.table("fetched").to_arrow_table()


def _holding(
    connection: DuckDBPyConnection, files: Sequence[Path], problem_ids: Sequence[str], column: str
) -> tuple[list[Path], int, int]:
    """The files that hold these problems, and their range of `column`.

    Ids are hashes, so Parquet's statistics cannot tell. Reading the ids alone spares decoding the other columns.
    """
    if not files:
        return [], 0, 0
    sql = f"""SELECT list(DISTINCT filename), min({column}), max({column})
        FROM read_parquet($1, filename = true, hive_partitioning = false)
        WHERE problem_id IN (SELECT unnest($2::TEXT[]))"""
    [(names, low, high)] = execute(connection, sql, [_literal(files), problem_ids]).fetchall()
    return list(map(Path, names or ())), low or 0, high or 0


def _about(shards: Sequence[Path], snapshot: Snapshot, table: str) -> list[Path]:
    """What is worked out from a shard lies in files whose names end with its name. Any other file may hold anything."""
    others = {(table_and_run(path)[1], path.stem) for path in set(snapshot.files("responses")) - set(shards)}
    ours = {(table_and_run(path)[1], path.stem) for path in shards}

    def is_wanted(path: Path) -> bool:
        words = path.stem.split("-")
        endings = {(table_and_run(path)[1], "-".join(words[start:])) for start in range(len(words))}
        return bool(endings & ours) or not endings & others

    return list(filter(is_wanted, snapshot.files(table)))


def _literal(paths: Sequence[Path]) -> list[str]:
    """DuckDB reads a path as a pattern."""
    return [glob.escape(str(path)) for path in paths]


def _in_runs(snapshot: Snapshot) -> str:
    return f"run_id IN ({', '.join(str(ConstantExpression(run_id)) for run_id in snapshot.run_ids)})"
