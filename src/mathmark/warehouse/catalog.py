"""Build warehouse.duckdb, which holds nothing but views over the Parquet files."""

import glob
import shutil
from importlib.resources import files
from pathlib import Path

import duckdb
from filelock import FileLock

from mathmark.files.atomic import published
from mathmark.hashing import digest
from mathmark.home import Home
from mathmark.warehouse.layout import FORMAT_VERSION, SCHEMA_RUN, check_format


def public_catalog(home: Home) -> Path:
    return home.warehouse / "warehouse.duckdb"


def current_catalog(home: Home, *, rebuild: bool = False) -> Path:
    """Renew the views if the folder moved or their definitions changed, and return our own copy.

    A SQL client locks the file that it opens, so mathmark reads a private twin of warehouse.duckdb.
    """
    check_format(home)
    views = _view_definitions()
    tables = files("mathmark.schemas").joinpath("tables.py").read_text(encoding="utf-8")
    twin = home.warehouse / f".views-{digest([str(home.root), FORMAT_VERSION, tables, views], 16)}.duckdb"
    if not rebuild and twin.exists() and public_catalog(home).exists():
        return twin
    with FileLock(home.locks / "catalog.lock"):
        with published(twin) as temporary:
            _build(home, temporary, views)
            with published(public_catalog(home)) as copy:
                shutil.copyfile(temporary, copy)
                # A client's log of changes to the old file must not be replayed on the new one.
                public_catalog(home).with_suffix(".duckdb.wal").unlink(missing_ok=True)
        for outdated in set(home.warehouse.glob(".views-*.duckdb")) - {twin}:
            outdated.unlink()
    return twin


def _view_definitions() -> list[str]:
    scripts = sorted(files("mathmark.schemas").joinpath("views").iterdir(), key=lambda script: script.name)
    return [script.read_text(encoding="utf-8") for script in scripts if script.name.endswith(".sql")]


def _build(home: Home, path: Path, views: list[str]) -> None:
    from mathmark.schemas.tables import TABLES
    from mathmark.warehouse.store import RunStore, arrow_schema

    with duckdb.connect(path, config={"storage_compatibility_version": "v1.0.0"}) as connection:
        connection.begin()
        connection.execute(f"CREATE VIEW warehouse_format AS SELECT {FORMAT_VERSION} AS version")
        for table in TABLES:
            RunStore(home, SCHEMA_RUN).publish(table, "schema", [])
            columns = ", ".join(f'"{name}"' for name in arrow_schema(table).names)
            pattern = f"{glob.escape(str(home.warehouse))}/{table}/*/*.parquet".replace("'", "''")
            connection.execute(
                f"CREATE VIEW {table} AS SELECT {columns} FROM "
                f"read_parquet('{pattern}', hive_partitioning = true, hive_types = {{'run_id': 'VARCHAR'}})"
            )
        for script in views:
            connection.execute(script)
        connection.commit()
