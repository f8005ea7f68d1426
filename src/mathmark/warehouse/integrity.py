"""Find damaged warehouse files, and set them aside so that their stages run again."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from mathmark.errors import MathmarkError
from mathmark.home import Home
from mathmark.warehouse.catalog import current_catalog, public_catalog
from mathmark.warehouse.checked import Checked
from mathmark.warehouse.layout import SCHEMA_RUN, run_files, table_and_run
from mathmark.warehouse.locks import exclusive
from mathmark.warehouse.parquet import read_pieces, validate
from mathmark.warehouse.queries import connect, fetch
from mathmark.warehouse.runs import WHOLE_RUN, recover_run, save_run

# No rule of a table looks at more than whether these are there.
_LONG_TEXTS = ("response", "reasoning", "request", "reply", "result")
_RUNS_WITH_GAPS = """
    SELECT run_id FROM runs
    LEFT JOIN (SELECT run_id, count(*) AS stored FROM responses GROUP BY ALL) USING (run_id)
    LEFT JOIN (
        SELECT run_id, count(*) AS shown FROM results SEMI JOIN problems USING (run_id, dataset, problem_id)
        GROUP BY ALL
    ) USING (run_id)
    WHERE status = 'complete' AND kind <> 'probe' AND (stored IS NULL OR stored IS DISTINCT FROM shown)
"""


def damaged_files(home: Home, checked: Checked | None = None) -> Iterator[Path]:
    checked = checked or Checked(home, anew=True)
    for path in sorted(home.warehouse.glob("*/*/*.parquet")):
        # A running stage may have removed it.
        if not checked.is_sound(path, is_sound) and path.exists():
            yield path


def is_sound(path: Path) -> bool:
    try:
        # Keys must be unique in the whole file, so its pieces are checked together.
        if pieces := list(map(_checked_outline, read_pieces(path))):
            validate(table_and_run(path)[0], pa.concat_tables(pieces))
    except (MathmarkError, pa.ArrowException, KeyError):
        return False
    return True


def _checked_outline(rows: pa.Table) -> pa.Table:
    """Check that the rows decode, and empty their long texts."""
    rows.validate(full=True)
    for place, field in enumerate(rows.schema):
        if field.name in _LONG_TEXTS:
            rows = rows.set_column(place, field, pc.if_else(pc.is_valid(rows[place]), "", pa.scalar(None, field.type)))
    return rows


def runs_with_gaps(home: Home) -> list[str]:
    """Runs that lack their record, or are marked complete and lack rows. Needs every file to be readable."""
    recorded = {path.parent.name for path in home.runs.glob("*/run.json")}
    unrecorded = [run for run in recorded if not run_files(home, "runs", run) and run_files(home, "problems", run)]
    with connect(home) as connection:
        return sorted([*unrecorded, *(row["run_id"] for row in fetch(connection, _RUNS_WITH_GAPS))])


def views_open(home: Home) -> bool:
    for path in [public_catalog(home), *home.warehouse.glob(".views-*.duckdb")]:
        try:
            with duckdb.connect(path, read_only=True) as connection:
                connection.execute("FROM warehouse_format")
        except duckdb.Error as error:
            # A client's lock on the file is no damage.
            if path.exists() and "lock" not in str(error).lower():
                return False
    return True


def set_aside(home: Home, paths: Sequence[Path]) -> list[str]:
    """Move damaged files out of the warehouse, rebuild the views, and return the runs that lost a file."""
    for path in paths:
        target = home.damaged / path.relative_to(home.warehouse)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, target)
    current_catalog(home, rebuild=True)
    places = map(table_and_run, paths)
    return sorted({run_id for table, run_id in places if run_id != SCHEMA_RUN and table != "reviews"})


def reopen(home: Home, run_id: str) -> None:
    """Mark a run as unfinished, so that `resume` makes its missing files again."""
    with exclusive(home, run_id):
        record = recover_run(home, run_id)
        save_run(
            home,
            replace(record, status="incomplete", pending=[WHOLE_RUN], note="Some of its files were lost."),
        )
