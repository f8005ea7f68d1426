"""JSONL, JSON, Parquet and Arrow: formats whose rows name their own columns."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from mathmark.errors import InputError
from mathmark.files.rows import (
    HEADER_SEARCH_ROWS,
    MAX_CELL_CHARACTERS,
    MAX_DOCUMENT_BYTES,
    Cell,
    Row,
    SourceFile,
    choose_table,
)

# Numbers stay as they were spelled, and NaN is how pandas writes a missing value.
DECODER = json.JSONDecoder(
    parse_float=str, parse_int=str, parse_constant=lambda name: None if name == "NaN" else name, strict=False
)
_JSON_OPENING = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:')
_PICTURE_OPENINGS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF")
_BATCH_ROWS = 1024
_TABLE_SEARCH_DEPTH = 3
_KEYS_COMPARED = 2000


def read_json(source: SourceFile) -> Iterator[Row]:
    """One row a line, or one document: the content decides, since both get either suffix."""
    with source.text() as stream:
        top = list(islice((line for line in iter(lambda: stream.readline(2**20), "") if line.strip()), 2))
    if not top:
        return iter(())
    first, second = top[0].strip(), "".join(top[1:]).strip()
    named_lines = source.path.suffix.lower() != ".json" and first != "{"
    if first.startswith("{") and (named_lines or (first.endswith("}") and second.startswith("{"))):
        return _out_of_their_ids(_read_lines(source), source)
    return _out_of_their_ids(_read_document(source), source)


def _out_of_their_ids(rows: Iterator[Row], source: SourceFile) -> Iterator[Row]:
    """Rows such as {"p1": {...}} and {"p2": "a reply"}, whose only key differs and so is no column."""
    top = []
    for row in islice(rows, _KEYS_COMPARED):
        top.append(row)
        if len(row.cells) != 1 or source.likeness(row.cells) or not source.expected:
            break
    else:
        if len({key for row in top for key in row.cells}) > 1:
            for row in chain(top, rows):
                yield from (as_row(_keyed_row(key, cell), row.number, source) for key, cell in row.cells.items())
            return
    yield from chain(top, rows)


def opens_as_json(source: SourceFile) -> bool:
    with source.path.open("rb") as stream:
        return _JSON_OPENING.match(stream.read(1000)) is not None


def parse_json(text: str, source: SourceFile, first_line: int = 1) -> Any:
    try:
        return DECODER.decode(text)
    except json.JSONDecodeError as error:
        hint = " Write each LaTeX backslash twice." if "escape" in error.msg else " Mend or remove it."
        raise InputError(
            f"{source.name}, line {first_line + error.lineno - 1} is not valid JSON "
            f"({error.msg.removesuffix(' at')} at column {error.colno}).{hint}"
        ) from None
    except RecursionError:
        raise InputError(f"{source.name}, line {first_line}: the JSON is nested too deeply.") from None


def as_row(record: Any, number: int, source: SourceFile) -> Row:
    if not isinstance(record, dict):
        raise source.error(number, 'a row must be an object, such as {"question": "...", "answer": "..."}.')
    source.refuse_wide(number, len(record))
    for name, value in record.items():
        if type(value) is not str or not value.isascii():
            value = record[name] = as_cell(value)
        if len(value) > MAX_CELL_CHARACTERS:
            raise source.oversized_cell(number)
    return Row(number, record)


def as_cell(value: Any) -> Cell:
    if isinstance(value, str):
        # JSON can spell half of a surrogate pair, which nothing downstream can store.
        return value.encode(errors="replace").decode()
    if isinstance(value, (list, dict)):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return format(Decimal(repr(value)), "f")
    if isinstance(value, bytes) and value.startswith(_PICTURE_OPENINGS):
        return {"bytes": value}
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _read_lines(source: SourceFile) -> Iterator[Row]:
    with source.text() as stream:
        for number, line in enumerate(source.lines(stream), 1):
            if line := line.strip():
                yield as_row(parse_json(line, source, number), number, source)


def _read_document(source: SourceFile) -> Iterator[Row]:
    source.refuse_past(MAX_DOCUMENT_BYTES, source.path.stat().st_size, "Save it as JSONL, one row a line.")
    with source.text() as stream:
        document = parse_json(stream.read(), source)
    records = _records(document, source) if isinstance(document, dict) else document
    if not isinstance(records, list):
        raise InputError(f"{source.name} holds no rows: expected a JSON array of objects.")
    for number, record in enumerate(records, 1):
        yield as_row(record, number, source)


def _records(document: dict[str, Any], source: SourceFile) -> list[Any]:
    """The rows of a JSON object: under a key, keyed by id, stored by column, or the object itself."""
    if _is_numbered(document):
        # Their own lists, such as a prompt's messages, are no tables.
        return _keyed_rows(document)
    tables = {} if _is_by_column(document) else dict(_tables(document, _TABLE_SEARCH_DEPTH))
    likeness = {
        key: source.likeness(set(chain.from_iterable(rows[:HEADER_SEARCH_ROWS]))) for key, rows in tables.items()
    }
    own_likeness = source.likeness(document)
    if tables and (source.sheet is not None or max(likeness.values()) >= own_likeness):
        return tables[choose_table(likeness, "key", source)]
    values = list(document.values())
    # Replies under their ids, which unlike the names of columns all hold a number.
    if not own_likeness and all(re.search(r"\d", key) and not isinstance(document[key], dict) for key in document):
        return [_keyed_row(key, value) for key, value in document.items()]
    if all(isinstance(value, list) for value in values) and len({len(value) for value in values}) == 1:
        return [dict(zip(document, cells, strict=True)) for cells in zip(*values, strict=True)]
    if values and all(isinstance(value, dict) for value in values):
        if own_likeness:
            return [{name: column.get(key) for name, column in document.items()} for key in values[0]]
        return _keyed_rows(document)
    return [document]


def _is_by_column(document: dict[str, Any]) -> bool:
    """As pandas writes a table: every column has the same row numbers."""
    keys = {tuple(column) if isinstance(column, dict) else None for column in document.values()}
    return len(document) > 1 and len(keys) == 1 and all(each and each[0].isdecimal() for each in keys)


def _keyed_rows(records: dict[str, Any]) -> list[Any]:
    return [_keyed_row(key, record) for key, record in records.items() if isinstance(record, dict)]


def _keyed_row(key: str, record: Any) -> dict[str, Any]:
    return {"id": key, **(record if isinstance(record, dict) else {"value": record})}


def _is_numbered(records: dict[str, Any]) -> bool:
    """Rows under the keys 0, 1, 2..., perhaps with a remark among them."""
    keys = [key for key, record in records.items() if isinstance(record, dict)]
    return bool(keys) and all(map(str.isdecimal, keys))


def _tables(document: dict[str, Any], depth: int, prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    for key, value in document.items():
        if isinstance(value, list) and value:
            if all(isinstance(item, dict) for item in value[:HEADER_SEARCH_ROWS]):
                yield prefix + key, value
        elif isinstance(value, dict) and _is_numbered(value):
            yield prefix + key, _keyed_rows(value)
        elif isinstance(value, dict) and depth > 1:
            yield from _tables(value, depth - 1, f"{prefix}{key}.")


def read_parquet(source: SourceFile) -> Iterator[Row]:
    import pyarrow.parquet as pq

    def batches() -> Iterator[Any]:
        with pq.ParquetFile(source.path, buffer_size=2**20, pre_buffer=False) as file:
            yield from file.iter_batches(_BATCH_ROWS, use_threads=False)

    return _batch_rows(batches(), "Parquet", source)


def read_arrow(source: SourceFile) -> Iterator[Row]:
    """A stream, as the `datasets` library saves it, or a file, which Feather is too."""
    import pyarrow as pa

    def batches() -> Iterator[Any]:
        with pa.OSFile(str(source.path)) as stream:
            if stream.read_at(6, 0) == b"ARROW1":
                file = pa.ipc.open_file(stream)
                whole = map(file.get_batch, range(file.num_record_batches))
            else:
                stream.seek(0)
                whole = pa.ipc.open_stream(stream)
            for batch in whole:
                batch.validate(full=True)
                yield from (batch.slice(start, _BATCH_ROWS) for start in range(0, len(batch), _BATCH_ROWS))

    return _batch_rows(batches(), "Arrow", source)


def _batch_rows(batches: Iterator[Any], kind: str, source: SourceFile) -> Iterator[Row]:
    import pyarrow as pa

    number = 0
    try:
        for batch in batches:
            # Arrow spells a 32-bit 0.1 as 0.1; Python would widen it to 0.10000000149.
            columns = [
                (column.cast(pa.string()).cast(pa.float64()) if column.type == pa.float32() else column)
                for column in batch.columns
            ]
            names = batch.schema.names
            for values in zip(*(column.to_pylist() for column in columns), strict=True):
                number += 1
                yield as_row(dict(zip(names, values, strict=True)), number, source)
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{source.name} is not a readable {kind} file ({error}). Export or download it again."
        ) from None
