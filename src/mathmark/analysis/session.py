"""The connection on which statistics are computed."""

from collections.abc import Iterator
from contextlib import contextmanager

from duckdb import DuckDBPyConnection

from mathmark.home import Home
from mathmark.warehouse.queries import connect


@contextmanager
def analysis_session(home: Home) -> Iterator[DuckDBPyConnection]:
    """Joins run in the order written.

    Left to choose, DuckDB can join a run's problems to its verdicts on run_id alone, which is quadratic.
    """
    with connect(home) as connection:
        connection.execute("SET disabled_optimizers = 'join_order'")
        yield connection
