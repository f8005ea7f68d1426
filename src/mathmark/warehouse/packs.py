"""Runs in one file, to hand to a colleague: a zip of what the runs used and made.

No source file goes in, since one may hold other sheets, rows and columns. The `problems` table has what was asked.
"""

import json
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from mathmark.datasets.bundles import store_in
from mathmark.errors import InputError, MathmarkError
from mathmark.files.atomic import published
from mathmark.hashing import file_digest
from mathmark.home import Home
from mathmark.schemas.tables import TABLES
from mathmark.warehouse.catalog import current_catalog
from mathmark.warehouse.integrity import is_sound, runs_with_gaps
from mathmark.warehouse.layout import FORMAT_VERSION, format_marker, is_writable, run_files, table_and_run, table_files
from mathmark.warehouse.migrations import open_for_writing, upgrade_record
from mathmark.warehouse.parquet import arrow_schema, read_file, read_pieces, write_file
from mathmark.warehouse.redaction import HIDDEN, Redaction, without_secrets
from mathmark.warehouse.removal import at_rest, remove_files, removed_if_stopped
from mathmark.warehouse.runs import Run, list_runs, save_run

MAX_MEMBERS = 1_000_000
MAX_BYTES = 200_000_000_000

_RUN_ID = r"\d{8}-\d{6}-[\w-]{1,40}"
_RAW = r"(?:attached/)?[0-9a-f]{64}(?:\.[\w-]{1,20}){0,2}"
# Nothing else is ever written, so no name in a pack can lead out of the home.
_MEMBER = re.compile(
    rf"warehouse/(?:FORMAT|upgraded-to-\d+\.json|[a-z_]+/run_id={_RUN_ID}/\w[\w.-]{{0,200}}\.parquet)|raw/{_RAW}",
    re.ASCII,
)

# Cells of a source file that a run keeps and does not use, by table and column, and what a pack has in their place.
_UNUSED = {("problems", "other_columns"): None, ("rejected_rows", "content"): "{}"}
# Stands for a run, whose folder under `stages` is removed like any other's.
_STAGING = "unpacking"


def pack(home: Home, runs: Sequence[Run], out: Path) -> None:
    current_catalog(home)
    redaction = Redaction(runs, home.root)
    with ExitStack() as stack:
        for run in runs if is_writable(home) else ():
            stack.enter_context(at_rest(home, run.run_id))
        temporary = stack.enter_context(published(out))
        archive = stack.enter_context(zipfile.ZipFile(temporary, "w", strict_timestamps=False))
        pictures = {store_in(home.raw) / name for run in runs for name in _pictures(home, run)}
        for path in sorted(filter(Path.exists, {format_marker(home), upgrade_record(home), *pictures})):
            archive.write(path, path.relative_to(home.root).as_posix())
        for path in sorted(path for run in runs for table in TABLES for path in run_files(home, table, run.run_id)):
            table = table_and_run(path)[0]
            with archive.open(path.relative_to(home.root).as_posix(), "w", force_zip64=True) as member:
                pieces = (_to_share(table, rows, redaction) for rows in read_pieces(path))
                write_file(member, arrow_schema(table), pieces)


def _to_share(table: str, rows: pa.Table, redaction: Redaction) -> pa.Table:
    schema, columns = arrow_schema(table), []
    for field in schema:
        column = rows[field.name].cast(field.type)
        if (table, field.name) in _UNUSED:
            column = pa.array([_UNUSED[table, field.name]] * len(rows), field.type)
        elif table == "runs" and field.name in ("settings", "protocol"):
            shared = (redaction(without_secrets(json.loads(text))) for text in column.to_pylist())
            column = pa.array(map(json.dumps, shared), field.type)
        elif pa.types.is_string(field.type) or pa.types.is_large_string(field.type):
            in_requests = [(json.dumps(secret), json.dumps(HIDDEN)) for secret in redaction.secrets]
            for old, new in [*(in_requests if field.name == "request" else ()), *redaction.replacements]:
                column = pc.replace_substring(column, old, new)
        elif table == "runs":
            column = pa.array(redaction(column.to_pylist()), field.type)
        columns.append(column)
    return pa.Table.from_arrays(columns, schema=schema)


def unpack(home: Home, file: Path, write_outputs: Callable[[Home, Run], object]) -> tuple[list[Run], list[Run]]:
    """The runs that were added, and those that the home had already. A pack with any fault adds nothing."""
    open_for_writing(home)
    current_catalog(home)
    # A home of its own, which is upgraded and checked as any other is.
    staged = Home(home.stages / _STAGING)
    with removed_if_stopped(home, _STAGING):
        try:
            staged.root.mkdir(parents=True)
            _extract(file, staged)
            try:
                runs = [replace(run, unpacked=True) for run in _checked_runs(staged)]
                known = [run for run in runs if run_files(home, "runs", run.run_id)]
                added = [run for run in runs if run not in known]
                for run in added:
                    write_outputs(staged, run)
            except (MathmarkError, ValueError, TypeError, KeyError, AttributeError) as error:
                reason = str(error).replace(f"{staged.root}/", "").removesuffix(" Run `mathmark doctor --repair`.")
                raise InputError(f"{file} cannot be used, and nothing was added: {reason}") from None
            for path in filter(Path.is_file, staged.raw.rglob("*")):
                _move(path, staged, home)
            for run in added:
                _add(run, staged, home)
        finally:
            remove_files(home, _STAGING)
    return added, known


def _add(run: Run, staged: Home, home: Home) -> None:
    """The record comes last, and makes the run appear. It is written anew, so a pack cannot pass as the user's own."""
    with removed_if_stopped(home, run.run_id):
        for path in [*staged.warehouse.glob(f"*/run_id={run.run_id}"), staged.runs / run.run_id]:
            if path.parent != staged.warehouse / "runs":
                _move(path, staged, home)
        save_run(home, run)


def _pictures(home: Home, run: Run) -> Iterator[str]:
    for path in run_files(home, "problems", run.run_id):
        yield from pc.list_flatten(read_file(path, ["images"])["images"]).to_pylist()


def _extract(file: Path, staged: Home) -> None:
    try:
        with zipfile.ZipFile(file) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            size = sum(member.file_size for member in members)
            if len(members) > MAX_MEMBERS or size > min(MAX_BYTES, shutil.disk_usage(staged.root).free):
                raise InputError(f"{file} unpacks to {len(members):,} files and {size:,} bytes, which is too much.")
            if stray := next((each.filename for each in members if not _MEMBER.fullmatch(each.filename)), None):
                raise InputError(f"{file} was not made by `mathmark pack`: it holds {stray[:100]!r}.")
            archive.extractall(staged.root, members)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise InputError(
            f"{file} is damaged, or was not made by `mathmark pack` ({error}). Ask for it again."
        ) from None
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Check the path.") from None


def _checked_runs(staged: Home) -> list[Run]:
    if not table_files(staged, "runs") or not format_marker(staged).exists():
        raise InputError("it holds no run.")
    if int(format_marker(staged).read_text()) > FORMAT_VERSION:
        raise InputError("a later mathmark made it. Upgrade mathmark.")
    open_for_writing(staged)
    for path in table_files(staged, "*"):
        table, run_id = table_and_run(path)
        if table not in TABLES:
            raise InputError(f"it has a table {table!r}, which this mathmark does not know. Upgrade mathmark.")
        if not is_sound(path) or set(pc.unique(read_file(path, ["run_id"])["run_id"]).to_pylist()) - {run_id}:
            raise InputError(f"{path} fails the check of its table.")
    for path in filter(Path.is_file, staged.raw.rglob("*")):
        if not path.name.startswith(file_digest(path)):
            raise InputError(f"{path} does not match its checksum.")
    runs = list_runs(staged)
    for run in runs:
        _check_paths(staged, run)
    if gaps := runs_with_gaps(staged):
        raise InputError(f"some files of run {gaps[0]} are missing. Its owner can mend that with `mathmark doctor`.")
    return runs


def _check_paths(staged: Home, run: Run) -> None:
    """A resume reads these files, and sends the pictures to a model."""
    for name in [*(file["path"] for file in run.inputs.values()), *_pictures(staged, run)]:
        if not re.fullmatch(_RAW, name, re.ASCII):
            raise InputError(f"run {run.run_id} refers to {json.dumps(name[:100])}, which is no file of a home.")


def _move(path: Path, staged: Home, home: Home) -> None:
    target = home.root / path.relative_to(staged.root)
    target.parent.mkdir(parents=True, exist_ok=True)
    path.replace(target)
