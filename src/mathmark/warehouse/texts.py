"""Read replies' text in flat memory.

A join or a sort holds all that goes through it, and a run's replies can be gigabytes. So SQL chooses and orders
the rows without their text, and the text of the chosen ones is then read from the files, a batch at a time.
"""

import sqlite3
from collections.abc import Container, Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection

from mathmark.errors import MathmarkError
from mathmark.home import Home
from mathmark.warehouse.layout import run_files
from mathmark.warehouse.parquet import read_file, read_pieces, unless_removed
from mathmark.warehouse.queries import Parameters, execute, stream


class QueryRows(NamedTuple):
    columns: list[str]
    total: int
    rows: Iterator[Sequence[Any]]


def reply_texts(
    home: Home, run_id: str, wanted: Container[str], columns: Sequence[str] = ("response", "reasoning")
) -> Iterator[tuple[Any, ...]]:
    """The id and these columns of each wanted reply, in the order in which they are stored."""
    for path in run_files(home, "responses", run_id):
        with unless_removed(path):
            if not any(map(wanted.__contains__, read_file(path, ["response_id"]).column(0).to_pylist())):
                continue
            for piece in read_pieces(path, ["response_id", *columns]):
                yield from (row for row in zip(*piece.to_pydict().values(), strict=True) if row[0] in wanted)


def with_responses(
    home: Home, connection: DuckDBPyConnection, run_id: str, sql: str, parameters: Parameters
) -> QueryRows:
    """Run a query on one run that selects `response_id` and `NULL AS response`, and fill the responses in.

    A column `reasoning` is filled in too.
    """
    [(total,)] = execute(connection, f"CREATE OR REPLACE TEMP TABLE textless AS {sql}", parameters).fetchall()
    columns = connection.table("textless").columns
    return QueryRows(columns, total, _filled(home, connection, run_id, columns))


def _filled(home: Home, connection: DuckDBPyConnection, run_id: str, columns: list[str]) -> Iterator[Sequence[Any]]:
    wanted = {row[0] for row in stream(connection.execute("SELECT response_id FROM textless"))}
    key, texts = columns.index("response_id"), [name for name in ("response", "reasoning") if name in columns]
    # The rows' order is not the files', so the texts wait in a temporary database on disk.
    with closing(sqlite3.connect("")) as spool:
        spool.execute(f"CREATE TABLE texts (response_id TEXT PRIMARY KEY, {', '.join(texts)})")
        spool.executemany(
            f"REPLACE INTO texts VALUES (?{', ?' * len(texts)})", reply_texts(home, run_id, wanted, texts)
        )
        for row in map(list, stream(connection.execute("FROM textless"))):
            found = spool.execute("SELECT * FROM texts WHERE response_id = ?", [row[key]]).fetchone()
            if found is None:
                raise MathmarkError(f"Run {run_id} changed while it was being read. Give the command again.")
            for name, text in zip(texts, found[1:], strict=True):
                row[columns.index(name)] = text
            yield row
