"""JSONL, JSON, Parquet and Arrow: formats whose rows name their own columns."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain, islice, tee
from typing import Any

from mathmark.errors import InputError
from mathmark.files.rows import HEADER_SEARCH_ROWS, MAX_DOCUMENT_BYTES, Cell, Row, SourceFile, choose_table

# Each with its number.
Records = Iterator[tuple[int, Any]]

# Numbers stay as they were spelled, and NaN is how pandas writes a missing value.
DECODER = json.JSONDecoder(
    parse_float=str, parse_int=str, parse_constant=lambda name: None if name == "NaN" else name, strict=False
)
_JSON_OPENING = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:')
_PICTURE_OPENINGS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF")
_BATCH_ROWS = 512
_TABLE_SEARCH_DEPTH = 3
_KEYS_COMPARED = 2000


def read_json(source: SourceFile) -> Iterator[Row]:
    """One row a line, or one document: the content decides, since both get either suffix."""
    with source.text() as stream:
        top = filter(None, map(str.strip, iter(lambda: stream.readline(2**20), "")))
        first, second = next(top, ""), next(top, "")
    named_lines = source.path.suffix.lower() != ".json" and first != "{"
    records: Records
    if not first or (first.startswith("{") and (named_lines or (first.endswith("}") and second.startswith("{")))):
        records = ((n, parse_json(line.strip(), source, n)) for n, line in enumerate(source.lines(), 1) if line.strip())
    else:
        records = enumerate(_records(read_document(source, "Save it as JSONL, one row a line."), source), 1)
    records, are_keyed = _peek_for_ids(records, source)
    for number, record in records:
        for each in _keyed_rows(record) if are_keyed and isinstance(record, dict) else [record]:
            yield as_row(each, number, source)


def _peek_for_ids(records: Records, source: SourceFile) -> tuple[Records, bool]:
    """In rows such as {"p1": {...}} and {"p2": "a reply"}, the only key differs and so is no column."""
    records, ahead = tee(records)
    keys: set[str] = set()
    for _, record in islice(ahead, _KEYS_COMPARED):
        if not (source.expected and isinstance(record, dict) and len(record) == 1) or source.likeness(record):
            return records, False
        keys.update(record)
    return records, len(keys) > 1


def read_document(source: SourceFile, remedy_if_large: str) -> Any:
    source.refuse_past(MAX_DOCUMENT_BYTES, source.path.stat().st_size, remedy_if_large)
    with source.text() as stream:
        return parse_json(stream.read(), source)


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
    for name, value in record.items():
        if type(value) is not str or not value.isascii():
            record[name] = as_cell(value)
    source.refuse_large(number, record.values())
    return Row(number, record)


def as_cell(value: Any) -> Cell:
    if isinstance(value, str):
        # JSON can spell half of a surrogate pair, which nothing downstream can store.
        return value if value.isascii() else value.encode(errors="replace").decode()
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


def _records(document: Any, source: SourceFile) -> list[Any]:
    """The rows of a document: an array, or in an object under a key, keyed by id, stored by column, or that itself."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values, own_likeness = list(document.values()), source.likeness(document)
    # As pandas writes a table, every column has the same row numbers.
    is_by_column = own_likeness and len(values) > 1 and all(map(_is_numbered, values))
    tables = {} if is_by_column else dict(_tables(document, _TABLE_SEARCH_DEPTH))
    likeness = {key: source.likeness(set(chain(*rows[:HEADER_SEARCH_ROWS]))) for key, rows in tables.items()}
    if tables and ("" in tables or source.sheet is not None or max(likeness.values()) >= own_likeness):
        return tables.get("") or tables[choose_table(likeness, "key", source)]
    are_objects = bool(values) and all(isinstance(value, dict) for value in values)
    # Unlike the names of columns, the ids of replies all hold a number.
    if not own_likeness and (are_objects or all(re.search(r"\d", key) for key in document)):
        return _keyed_rows(document)
    if are_objects:
        return [{name: column.get(key) for name, column in document.items()} for key in values[0]]
    if all(isinstance(value, list) for value in values) and len(set(map(len, values))) == 1:
        return [dict(zip(document, cells, strict=True)) for cells in zip(*values, strict=True)]
    return [document]


def _is_numbered(value: Any) -> bool:
    return isinstance(value, dict) and bool(value) and all(map(str.isdecimal, value))


def _keyed_rows(records: dict[str, Any]) -> list[Any]:
    return [{"id": key, **(each if isinstance(each, dict) else {"value": each})} for key, each in records.items()]


def _tables(value: Any, depth: int, path: str = "") -> Iterator[tuple[str, list[Any]]]:
    """Lists of objects, and objects under the keys 0, 1, 2..., perhaps with a remark among them."""
    if value and isinstance(value, list) and all(isinstance(item, dict) for item in value[:HEADER_SEARCH_ROWS]):
        yield path, value
    elif isinstance(value, dict):
        if _is_numbered(objects := {key: each for key, each in value.items() if isinstance(each, dict)}):
            yield path, _keyed_rows(objects)
        elif depth:
            for key, each in value.items():
                yield from _tables(each, depth - 1, f"{path}.{key}" if path else key)


def read_columnar(source: SourceFile) -> Iterator[Row]:
    for number, record in enumerate(chain.from_iterable(map(_values, batches(source))), 1):
        yield as_row(record, number, source)


def batches(source: SourceFile) -> Iterator[Any]:
    """Of Parquet, or of Arrow: a stream, as the `datasets` library saves it, or a file, which Feather is too."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    kind = "Parquet" if source.path.suffix.lower() == ".parquet" else "Arrow"
    try:
        with pa.OSFile(str(source.path)) as stream:
            if kind == "Parquet":
                file = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
                whole = file.iter_batches(_BATCH_ROWS, use_threads=False)
            elif stream.read_at(6, 0) == b"ARROW1":
                whole = map((file := pa.ipc.open_file(stream)).get_batch, range(file.num_record_batches))
            else:
                stream.seek(0)
                whole = pa.ipc.open_stream(stream)
            for batch in whole:
                batch.validate(full=True)
                yield from (batch.slice(start, _BATCH_ROWS) for start in range(0, len(batch), _BATCH_ROWS))
    except (pa.ArrowException, OSError) as error:
        remedy = "Export or download it again."
        raise InputError(f"{source.name} is not a readable {kind} file ({error}). {remedy}") from None


def _values(batch: Any) -> Iterator[dict[str, Any]]:
    # Arrow spells a 32-bit 0.1 as 0.1; Python would widen it to 0.10000000149.
    columns = (each.cast("string").cast("float64") if each.type == "float32" else each for each in batch.columns)
    names = batch.schema.names
    return (dict(zip(names, row, strict=True)) for row in zip(*(each.to_pylist() for each in columns), strict=True))
