"""Read the warehouse with SQL."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
from tenacity import retry, retry_if_exception, stop_after_attempt, wait_random_exponential

from mathmark.errors import InputError, MathmarkError
from mathmark.home import Home
from mathmark.warehouse.catalog import current_catalog
from mathmark.warehouse.views import hide_progress_bar

Parameters = Sequence[Any] | Mapping[str, Any] | None

_CONFIG: dict[str, Any] = {
    # A fixed limit makes DuckDB spill to disk instead of growing with the warehouse.
    "memory_limit": "500MB",
    # Each thread needs a share of that memory.
    "threads": min(4, os.cpu_count() or 1),
    "enable_external_file_cache": False,
    # Joins run as written, and hold their right side in memory. Left to choose, DuckDB can pair a run's problems
    # with its verdicts on run_id alone, which is quadratic, or hold the side that has the replies' text.
    # Pulling projections up is a quarter of the time that it takes to optimise our views, and speeds none of them.
    "disabled_optimizers": "join_order,build_side_probe_side,projection_pullup",
}
_MORE_MEMORY = ("SET memory_limit = '1GB'", "RESET memory_limit")
_ROWS_A_FETCH = 100
# What DuckDB says of a damaged file, and also of one that a running stage replaced or removed during the query.
_UNREADABLE = re.compile(r"run_id=\S*\.parquet|TProtocolException|ZSTD")
_reading_again = retry(
    retry=retry_if_exception(lambda error: isinstance(error, duckdb.Error) and bool(_UNREADABLE.search(str(error)))),
    stop=stop_after_attempt(10),
    wait=wait_random_exponential(0.01, max=0.3),
    reraise=True,
)


@cache
def _spill_folder(pid: int) -> TemporaryDirectory[str]:
    """DuckDB's own choice lies in the home, which may be read-only, and is the same for every process."""
    return TemporaryDirectory(prefix=f"mathmark-{pid}-")


@contextmanager
def connect(home: Home) -> Iterator[duckdb.DuckDBPyConnection]:
    """A read-only connection on which a damaged file is reported by name."""
    config = _CONFIG | {"temp_directory": _spill_folder(os.getpid()).name}
    try:
        with duckdb.connect(current_catalog(home), read_only=True, config=config) as connection:
            connection.execute("SET TimeZone = 'UTC'")
            hide_progress_bar(connection)
            yield connection
    except duckdb.Error as error:
        if re.search(re.escape(str(home.warehouse)) + r"\S*\.(parquet|duckdb)|TProtocolException", str(error)):
            raise MathmarkError(f"The warehouse is damaged. Run `mathmark doctor --repair`.\n{error}") from error
        raise


@_reading_again
def execute(
    connection: duckdb.DuckDBPyConnection, sql: str, parameters: Parameters = None
) -> duckdb.DuckDBPyConnection:
    return _with_enough_memory(connection, sql, parameters)


def _with_enough_memory(
    connection: duckdb.DuckDBPyConnection, sql: str, parameters: Parameters
) -> duckdb.DuckDBPyConnection:
    """Not every operator can spill to disk, so a query that needs more memory gets it."""
    for more in _MORE_MEMORY:
        try:
            return connection.execute(sql, parameters)
        except duckdb.OutOfMemoryException:
            connection.execute(more)
    return connection.execute(sql, parameters)


@_reading_again
def fetch(connection: duckdb.DuckDBPyConnection, sql: str, parameters: Parameters = None) -> list[dict[str, Any]]:
    cursor = _with_enough_memory(connection, sql, parameters)
    columns = [column[0] for column in cursor.description]
    return [dict(zip(columns, row, strict=True)) for row in cursor.fetchall()]


def stream(cursor: duckdb.DuckDBPyConnection) -> Iterator[tuple[Any, ...]]:
    """The rows of a query's result, a few at a time, since one may hold a long reply."""
    while rows := cursor.fetchmany(_ROWS_A_FETCH):
        yield from rows


def query(sql: str, parameters: Parameters = None, *, home: Home | str | Path | None = None) -> list[dict[str, Any]]:
    """Run SQL on the warehouse and return one dict a row."""
    with user_connection(home if isinstance(home, Home) else Home.at(home)) as connection:
        return fetch(connection, sql, parameters)


@contextmanager
def user_connection(home: Home) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection for SQL that a user wrote, on which a mistake is bad input."""
    try:
        with connect(home) as connection:
            yield connection
    except duckdb.Error as error:
        raise InputError(f"{error}\nList the tables with SHOW TABLES, and columns with DESCRIBE results.") from error
