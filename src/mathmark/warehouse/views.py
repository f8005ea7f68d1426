"""Write a DuckDB file that holds nothing but views over the Parquet files."""

import glob
import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from mathmark.files.atomic import published
from mathmark.hashing import digest
from mathmark.home import Home
from mathmark.warehouse.layout import FORMAT_VERSION, SCHEMA_RUN, run_folder, table_files

if TYPE_CHECKING:
    import duckdb


@cache
def definitions_digest() -> str:
    """Changes with any table or view, and is found without importing Pandera."""
    tables = files("mathmark.schemas").joinpath("tables.py").read_text(encoding="utf-8")
    return digest([FORMAT_VERSION, tables, _scripts()], 16)


def build_views(home: Home, path: Path, *, scratch: Home | None = None, upgraded: bool = True) -> None:
    """With `scratch`, nothing is written in `home`. Unless it is `upgraded`, its files may lack columns."""
    import duckdb

    from mathmark.schemas.tables import TABLES

    with duckdb.connect(path, config={"storage_compatibility_version": "v1.0.0"}) as connection:
        connection.begin()
        connection.execute(f"CREATE VIEW warehouse_format AS SELECT {FORMAT_VERSION} AS version")
        connection.execute(f"CREATE MACRO metrics_are_current() AS {upgraded}")
        for table in TABLES:
            write_empty_file(scratch or home, table)
            homes = [home] if scratch is None else [scratch, *[home] * bool(table_files(home, table))]
            connection.execute(f"CREATE VIEW {table} AS {_rows_of(table, homes, upgraded)}")
        later = "\n".join(_scripts())
        for statement in connection.extract_statements(later):
            connection.execute(statement)
            later = later.partition(statement.query)[2]
            # Creating a view binds every view below it again, which a stand-in spares.
            if (view := re.search(r"^CREATE VIEW (\w+)", statement.query, re.MULTILINE)) and view[1] in later:
                stand_in_for(connection, [view[1]])
        connection.commit()


def stand_in_for(connection: "duckdb.DuckDBPyConnection", views: Iterable[str]) -> None:
    """Hide these views, from other views too, behind empty temporary tables with the same columns."""
    sql = "SELECT column_name, data_type FROM duckdb_columns() WHERE table_name = ? ORDER BY column_index"
    for view in views:
        columns = ", ".join(f'"{name}" {kind}' for name, kind in connection.execute(sql, [view]).fetchall())
        connection.execute(f"CREATE TEMP TABLE {view} ({columns})")


def _scripts() -> list[str]:
    scripts = sorted(files("mathmark.schemas").joinpath("views").iterdir(), key=lambda script: script.name)
    return [script.read_text(encoding="utf-8") for script in scripts if script.name.endswith(".sql")]


def write_empty_file(home: Home, table: str) -> None:
    from mathmark.warehouse.parquet import arrow_schema, write_file

    with published(run_folder(home, table, SCHEMA_RUN) / "schema.parquet") as temporary:
        write_file(temporary, arrow_schema(table), [])


def _rows_of(table: str, homes: list[Home], upgraded: bool) -> str:
    from duckdb import ConstantExpression

    from mathmark.warehouse.parquet import arrow_schema, defaults

    columns = {name: f'"{name}"' for name in arrow_schema(table).names}
    if not upgraded:
        for name, value in defaults(table).items():
            columns[name] = f'coalesce("{name}", {ConstantExpression(value)}) AS "{name}"'
    patterns = (f"{glob.escape(str(home.warehouse))}/{table}/*/*.parquet".replace("'", "''") for home in homes)
    listed = ", ".join(f"'{pattern}'" for pattern in patterns)
    # Joining columns by name opens every file for every query, which is why an upgrade rewrites them instead.
    return (
        f"SELECT {', '.join(columns.values())} FROM read_parquet([{listed}], union_by_name = {not upgraded}, "
        "hive_partitioning = true, hive_types = {'run_id': 'VARCHAR'})"
    )


def hide_progress_bar(connection: "duckdb.DuckDBPyConnection") -> None:
    """In a notebook without ipywidgets it is off already, and DuckDB refuses to set it."""
    if connection.execute("SELECT current_setting('enable_progress_bar')").fetchall()[0][0]:
        connection.execute("SET enable_progress_bar = false")
