"""One Parquet file of a table: its columns, its check by Pandera, and reading and writing it in bounded memory."""

import copy
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from mathmark.errors import MathmarkError
from mathmark.warehouse.layout import table_and_run

ROW_GROUP_BYTES = 4_000_000

# A file's statistics say little about its longest rows, so no more than this are decoded at once.
_MOST_ROWS_DECODED = 512
_READ_BUFFER_BYTES = 1 << 20
# Pandera changes a schema while it validates with it.
_PANDERA = threading.Lock()


@cache
def _model(table: str) -> tuple[Any, pa.Schema]:
    with _PANDERA:
        import narwhals.stable.v1 as narwhals

        from mathmark.schemas.tables import TABLES

        schema = TABLES[table].to_schema()
        # Pandera's `empty()` gives the same, by making a frame for each column.
        return schema, narwhals.Schema({name: column.dtype.type for name, column in schema.columns.items()}).to_arrow()


def arrow_schema(table: str) -> pa.Schema:
    return _model(table)[1]


@cache
def defaults(table: str) -> dict[str, Any]:
    """What a column holds, if not null, in rows that were written without it."""
    return {name: column.default for name, column in _model(table)[0].columns.items() if column.default is not None}


def validate(table: str, rows: pa.Table) -> None:
    schema, arrow = _model(table)
    from pandera.errors import SchemaError, SchemaErrors

    if rows.schema.equals(arrow):
        # Pandera takes milliseconds for a column however few its rows, so it gets only those that could fail.
        schema = copy.copy(schema)
        schema.strict = False
        schema.columns = {name: column for name, column in _untyped(table).items() if _could_fail(column, rows[name])}
    try:
        with _PANDERA:
            schema.validate(rows)
    except (SchemaError, SchemaErrors) as error:
        raise MathmarkError(f"Rows of the {table} table failed their check: {str(error)[:500]}") from error


@cache
def _untyped(table: str) -> dict[str, Any]:
    """For rows whose types are known to be right. Pandera's check of a type tries three imports each time."""
    columns = {name: copy.copy(column) for name, column in _model(table)[0].columns.items()}
    for column in columns.values():
        column.dtype = None
    return columns


def _could_fail(column: Any, values: pa.ChunkedArray) -> bool:
    if column.unique or (values.null_count and not column.nullable):
        return True
    return bool(column.checks) and values.null_count < len(values)


def write_file(path: Path | IO[bytes], schema: pa.Schema, pieces: Iterable[pa.Table]) -> None:
    """Readers hold a row group at a time, so its size is bounded in bytes."""
    with pq.ParquetWriter(path, schema, compression="zstd", write_page_checksum=True) as writer:
        for group in _regrouped(pieces, ROW_GROUP_BYTES):
            writer.write_table(group)


def write_batches(path: Path, reader: pa.RecordBatchReader) -> None:
    write_file(path, reader.schema, (pa.Table.from_batches([batch]) for batch in reader))


def read_file(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    with _opened(path) as file:
        return _completed(file.read(columns), path, columns)


def read_pieces(
    path: Path, columns: Sequence[str] | None = None, max_bytes: int = ROW_GROUP_BYTES
) -> Iterator[pa.Table]:
    """The file's rows in order, in tables of at most `max_bytes`, or of one row if that is larger."""
    with _opened(path) as file:
        for piece in _regrouped(_decoded(file, columns, max_bytes), max_bytes):
            yield _completed(piece, path, columns)


def lacks_columns(path: Path) -> bool:
    with _opened(path) as file:
        return not set(arrow_schema(table_and_run(path)[0]).names) <= set(file.schema_arrow.names)


def has_oversized_groups(path: Path) -> bool:
    """Format 1 put all of a file's rows in one group. The margin leaves today's groups and single rows alone."""
    with _opened(path) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        return any(group.num_rows > 1 and group.total_byte_size > 2 * ROW_GROUP_BYTES for group in groups)


@contextmanager
def unless_removed(path: Path) -> Iterator[None]:
    """Pass over a file that a running stage removed after it was listed."""
    try:
        yield
    except (MathmarkError, FileNotFoundError):
        if path.exists():
            raise


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(
            path, page_checksum_verification=True, buffer_size=_READ_BUFFER_BYTES, pre_buffer=False
        ) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise MathmarkError(f"{path} is damaged or missing. Run `mathmark doctor --repair`.") from error


def _decoded(file: pq.ParquetFile, columns: Sequence[str] | None, max_bytes: int) -> Iterator[pa.Table]:
    for number in range(file.num_row_groups):
        group = file.metadata.row_group(number)
        rows = min(_MOST_ROWS_DECODED, max(1, max_bytes * group.num_rows // max(1, group.total_byte_size)))
        for batch in file.iter_batches(rows, [number], columns, use_threads=False):
            yield pa.Table.from_batches([batch])


def _completed(rows: pa.Table, path: Path, columns: Sequence[str] | None) -> pa.Table:
    """Add the columns that the table has gained since the file was written."""
    if columns is not None and rows.column_names == list(columns):
        # Nothing to add, and so no need to import Pandera.
        return rows
    table = table_and_run(path)[0]
    schema = arrow_schema(table)
    wanted = schema.names if columns is None else list(columns)
    for name in [name for name in wanted if name not in rows.column_names]:
        value = pa.scalar(defaults(table).get(name), schema.field(name).type)
        rows = rows.append_column(schema.field(name), pa.repeat(value, rows.num_rows))
    return rows.select([*wanted, *(name for name in rows.column_names if name not in wanted)])


def _regrouped(pieces: Iterable[pa.Table], max_bytes: int) -> Iterator[pa.Table]:
    held: list[pa.Table] = []
    total = 0
    for piece in pieces:
        for rows, size in _split(piece, max_bytes):
            if held and total + size > max_bytes:
                yield pa.concat_tables(held)
                held, total = [], 0
            held.append(rows)
            total += size
    if held:
        yield pa.concat_tables(held)


def _split(rows: pa.Table, max_bytes: int) -> Iterator[tuple[pa.Table, int]]:
    size = rows.nbytes
    if size > max_bytes and rows.num_rows > 1:
        step = max(1, rows.num_rows * max_bytes // size)
        for start in range(0, rows.num_rows, step):
            yield from _split(rows.slice(start, step), max_bytes)
    elif rows.num_rows:
        yield rows, size
