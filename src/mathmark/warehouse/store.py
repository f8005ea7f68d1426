"""Publish a run's rows as checked Parquet files, and read them back."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from mathmark.files.atomic import published
from mathmark.hashing import file_digest
from mathmark.home import Home
from mathmark.warehouse.layout import run_files, run_folder
from mathmark.warehouse.migrations import open_for_writing
from mathmark.warehouse.parquet import (
    ROW_GROUP_BYTES,
    arrow_schema,
    defaults,
    read_file,
    read_pieces,
    unless_removed,
    validate,
    write_file,
)

_Read = TypeVar("_Read")


@dataclass(frozen=True)
class TableFile:
    """A reference to one published file. It holds no path, so it outlives a move of the home folder."""

    table: str
    name: str
    sha256: str


@dataclass(frozen=True)
class RunStore:
    """The files of one run. Threads may share it, each publishing under names of its own."""

    home: Home
    run_id: str

    def publish(self, table: str, name: str, rows: Iterable[Mapping[str, Any]]) -> TableFile:
        """Publishing a name again replaces its file, so a repeated stage doubles no row."""
        given = defaults(table)
        arrow = pa.Table.from_pylist([{**given, **row, "run_id": self.run_id} for row in rows], arrow_schema(table))
        if arrow.num_rows:
            validate(table, arrow)
        return self._write(table, name, [arrow])

    def drop_rows(self, file: TableFile, response_ids: Collection[str]) -> TableFile:
        """Publish the file again without the rows about these replies."""
        import pyarrow.compute as pc

        kept = ~pc.field("response_id").isin(pa.array(list(response_ids), pa.string()))
        pieces = read_pieces(self._path(file.table, file.name))
        return self._write(file.table, file.name, (piece.filter(kept) for piece in pieces))

    def remove(self, table: str, name: str) -> None:
        self._path(table, name).unlink(missing_ok=True)

    def keep_only(self, table: str, prefix: str, files: Iterable[TableFile]) -> None:
        """Remove what an earlier pass of a stage published under `prefix` and this pass did not."""
        for name in set(self.names(table, prefix)) - {file.name for file in files if file.table == table}:
            self.remove(table, name)

    def read(self, file: TableFile, columns: Sequence[str] | None = None) -> pa.Table:
        return read_file(self._path(file.table, file.name), columns)

    def rows(self, files: Iterable[TableFile], columns: Sequence[str] | None = None) -> list[dict[str, Any]]:
        return [row for file in files for row in self.read(file, columns).to_pylist()]

    def batches(
        self, file: TableFile, columns: Sequence[str] | None = None, max_bytes: int = ROW_GROUP_BYTES
    ) -> Iterator[list[dict[str, Any]]]:
        """The rows in order, in lists of at most `max_bytes`, or of one row if that is larger."""
        for piece in read_pieces(self._path(file.table, file.name), columns, max_bytes):
            yield piece.to_pylist()

    def stored(self, table: str, prefix: str = "") -> list[dict[str, Any]]:
        """The rows published so far under names that start with `prefix`."""
        return [row for rows in self._each(table, prefix, read_file) for row in rows.to_pylist()]

    def names(self, table: str, prefix: str = "") -> list[str]:
        return [path.stem for path in run_files(self.home, table, self.run_id, prefix)]

    def files(self, table: str, prefix: str = "") -> list[TableFile]:
        return list(self._each(table, prefix, lambda path: TableFile(table, path.stem, file_digest(path))))

    def is_intact(self, file: TableFile) -> bool:
        path = self._path(file.table, file.name)
        return path.exists() and file_digest(path) == file.sha256

    def _each(self, table: str, prefix: str, read: Callable[[Path], _Read]) -> Iterator[_Read]:
        for path in run_files(self.home, table, self.run_id, prefix):
            with unless_removed(path):
                yield read(path)

    def _write(self, table: str, name: str, pieces: Iterable[pa.Table]) -> TableFile:
        open_for_writing(self.home)
        with published(self._path(table, name)) as temporary:
            write_file(temporary, arrow_schema(table), pieces)
            return TableFile(table, name, file_digest(temporary))

    def _path(self, table: str, name: str) -> Path:
        return run_folder(self.home, table, self.run_id) / f"{name}.parquet"
