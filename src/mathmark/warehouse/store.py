"""Check tables with Pandera and publish them as Parquet."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pandera.errors import SchemaError, SchemaErrors

from mathmark.errors import MathmarkError
from mathmark.files.atomic import published
from mathmark.home import Home
from mathmark.schemas.tables import TABLES
from mathmark.warehouse.layout import run_files, run_folder


@dataclass(frozen=True)
class Part:
    """A reference to one published file. It holds no path, so it outlives a move of the home folder."""

    table: str
    name: str
    sha256: str


@cache
def arrow_schema(table: str) -> pa.Schema:
    return TABLES[table].empty().schema


def validate(table: str, rows: pa.Table) -> None:
    try:
        TABLES[table].validate(rows)
    except (SchemaError, SchemaErrors) as error:
        raise MathmarkError(f"Rows of the {table} table failed their check: {str(error)[:500]}") from error


def read_file(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            return file.read(columns)
    except (pa.ArrowException, OSError) as error:
        raise MathmarkError(f"{path} is damaged or missing. Run `mathmark doctor --repair`.") from error


@dataclass(frozen=True)
class RunStore:
    """The files of one run."""

    home: Home
    run_id: str

    def publish(self, table: str, name: str, rows: Iterable[Mapping[str, Any]]) -> Part:
        """Publishing a name again replaces its file, so a repeated stage doubles no row."""
        arrow = pa.Table.from_pylist([{**row, "run_id": self.run_id} for row in rows], arrow_schema(table))
        if arrow.num_rows:
            validate(table, arrow)
        with published(self._path(table, name)) as temporary:
            pq.write_table(arrow, temporary, compression="zstd", write_page_checksum=True)
            return Part(table, name, _checksum(temporary))

    def read(self, part: Part, columns: Sequence[str] | None = None) -> pa.Table:
        return read_file(self._path(part.table, part.name), columns)

    def rows(self, parts: Iterable[Part], columns: Sequence[str] | None = None) -> list[dict[str, Any]]:
        return [row for part in parts for row in self.read(part, columns).to_pylist()]

    def stored(self, table: str, prefix: str = "") -> list[dict[str, Any]]:
        """The rows published so far under names that start with `prefix`."""
        files = run_files(self.home, table, self.run_id, prefix)
        return [row for path in files for row in read_file(path).to_pylist()]

    def parts(self, table: str, prefix: str = "") -> list[Part]:
        files = run_files(self.home, table, self.run_id, prefix)
        return [Part(table, path.stem, _checksum(path)) for path in files]

    def is_intact(self, part: Part) -> bool:
        path = self._path(part.table, part.name)
        return path.exists() and _checksum(path) == part.sha256

    def keep_only(self, table: str, prefix: str, parts: Iterable[Part]) -> None:
        """Remove what an earlier pass of a stage published under `prefix` and this pass did not."""
        wanted = {part.name for part in parts if part.table == table}
        for path in run_files(self.home, table, self.run_id, prefix):
            if path.stem not in wanted:
                path.unlink()

    def _path(self, table: str, name: str) -> Path:
        return run_folder(self.home, table, self.run_id) / f"{name}.parquet"


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
