"""Bring a warehouse that an earlier mathmark wrote up to date.

A new table, column or leaderboard figure needs nothing here. Every step replaces whole files by rename and can be
repeated, and the upgrade is recorded last, so one that is killed is finished by the next command.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mathmark.errors import MathmarkError
from mathmark.files.atomic import published
from mathmark.files.locks import locked
from mathmark.home import Home
from mathmark.warehouse.layout import (
    FORMAT_VERSION,
    format_marker,
    is_writable,
    require_writable,
    run_files,
    stored_format,
    table_and_run,
    table_files,
)
from mathmark.warehouse.locks import is_held
from mathmark.warehouse.views import build_views, definitions_digest, hide_progress_bar, write_empty_file

# Changes to stored values, oldest first; add only at the end. Each finds its files with every current column,
# replaces them through `published`, and must do no harm when it runs again after a kill.
DATA_MIGRATIONS: list[Callable[[Home], None]] = []


def open_for_writing(home: Home) -> None:
    require_writable(home)
    if not upgrade(home):
        raise MathmarkError(
            f"An earlier version of mathmark is still working in {home.root}, so its warehouse cannot be upgraded. "
            "Let that finish, or stop it, and try again."
        )


def upgrade(home: Home) -> bool:
    """Whether the warehouse is now up to date. One that is read-only or in use by an earlier version stays as it is."""
    if is_upgraded(home):
        return True
    if not is_writable(home):
        return False
    home.set_up()
    with locked(home.locks / "upgrade.lock"):
        if is_upgraded(home):
            return True
        if any(is_held(home, table_and_run(path)[1]) for path in table_files(home, "runs")):
            return False
        migrations = pending_migrations(home)
        _write(upgrade_record(home), json.dumps({"migrations": len(DATA_MIGRATIONS) - len(migrations)}))
        # An earlier release must refuse the warehouse before any of its files has changed.
        _write(format_marker(home), f"{FORMAT_VERSION}\n")
        if table_files(home, "*"):
            _rewrite_files(home)
            for done, migrate in enumerate(migrations, len(DATA_MIGRATIONS) - len(migrations) + 1):
                migrate(home)
                _write(upgrade_record(home), json.dumps({"migrations": done}))
            _renew_metrics(home)
        _write(upgrade_record(home), json.dumps(_up_to_date()))
    return True


def is_upgraded(home: Home) -> bool:
    return _progress(home) == _up_to_date()


def pending_migrations(home: Home) -> list[Callable[[Home], None]]:
    return DATA_MIGRATIONS[_progress(home).get("migrations", 0) :]


def _up_to_date() -> dict[str, Any]:
    return {"migrations": len(DATA_MIGRATIONS), "definitions": definitions_digest()}


def _progress(home: Home) -> dict[str, Any]:
    """Under an older marker, the record is left over from before a backup was restored."""
    if stored_format(home) == FORMAT_VERSION:
        with suppress(FileNotFoundError, ValueError):
            return dict(json.loads(upgrade_record(home).read_bytes()))
    return {}


def upgrade_record(home: Home) -> Path:
    return home.warehouse / f"upgraded-to-{FORMAT_VERSION}.json"


def _write(path: Path, text: str) -> None:
    with published(path) as temporary:
        temporary.write_text(text)


def _rewrite_files(home: Home) -> None:
    """Give each file every current column, and row groups that a query can hold in memory."""
    import pyarrow as pa

    from mathmark.schemas.tables import TABLES
    from mathmark.warehouse.parquet import arrow_schema, has_oversized_groups, lacks_columns, read_pieces, write_file

    for leftover in home.warehouse.glob("*/*/.*.tmp"):
        leftover.unlink(missing_ok=True)
    for table in TABLES:
        schema = arrow_schema(table)
        for path in table_files(home, table):
            # A damaged file stays as it is, for `doctor` to find.
            with suppress(MathmarkError, ValueError, pa.ArrowException):
                if lacks_columns(path) or has_oversized_groups(path):
                    with published(path) as temporary:
                        # Another writer, such as DuckDB, has its own nullability, types and names for lists' items.
                        pieces = (rows.select(schema.names).cast(schema) for rows in read_pieces(path))
                        write_file(temporary, schema, pieces)
        write_empty_file(home, table)


def _renew_metrics(home: Home) -> None:
    """Compute the stored leaderboard rows again, since a figure may be new or newly defined."""
    import duckdb
    import pyarrow as pa

    from mathmark.warehouse.parquet import arrow_schema, read_file, write_file

    paths = table_files(home, "metrics")
    if not paths:
        return
    schema = arrow_schema("metrics")
    with TemporaryDirectory() as folder:
        views = Path(folder) / "views.duckdb"
        build_views(home, views, scratch=Home(Path(folder)))
        with duckdb.connect(views, config={"memory_limit": "1GB"}) as connection:
            hide_progress_bar(connection)
            connection.execute("CREATE OR REPLACE MACRO metrics_are_current() AS false")
            try:
                figures = connection.sql("FROM leaderboard").to_arrow_table().to_pylist()
            except duckdb.Error:
                # With no stored rows, the view computes them, and names the damaged file when it is asked.
                figures = []
    for path in paths:
        run_id = table_and_run(path)[1]
        rows = [row for row in figures if row["run_id"] == run_id]
        if not rows:
            path.unlink()
            continue
        if run_files(home, "reviews", run_id):
            # No view uses these rows, which are the only record of the figures before the review.
            with suppress(MathmarkError):
                before = {_entry(row): row for row in read_file(path).to_pylist()}
                rows = [row | _known(before.get(_entry(row), {})) for row in rows]
        with published(path) as temporary:
            write_file(temporary, schema, [pa.Table.from_pylist(rows, schema)])


def _entry(row: dict[str, Any]) -> tuple[str, str, str]:
    return row["model"], row["dataset"], row["strategy"]


def _known(row: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if value is not None}
