"""Write rows as CSV, TSV, xlsx, JSONL or JSON, so that text stays text and reads back unchanged."""

import csv
import json
import math
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, time
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from mathmark.errors import InputError
from mathmark.files.atomic import output_file
from mathmark.files.escapes import continuation_name, escape_xml, guard, looks_like_formula

Rows = Iterable[Sequence[Any]]

_XLSX_CELL_UNITS = 32_767
_XLSX_ROWS = 1_048_576
_XLSX_EXACT_BELOW = 10**15


def write_rows(path: Path | str, columns: Sequence[str], rows: Rows) -> None:
    """The suffix chooses the format. The file appears whole or not at all."""
    path = Path(path).expanduser()
    require_format(path)
    suffix = path.suffix.lower()
    with output_file(path) as temporary:
        if suffix == ".xlsx":
            _write_workbook(temporary, columns, rows)
        else:
            write, encoding = _TEXT_WRITERS[suffix]
            with temporary.open("w", encoding=encoding, errors="replace", newline="") as stream:
                write(stream, columns, rows)


def require_format(path: Path) -> None:
    if path.suffix.lower() not in (*_TEXT_WRITERS, ".xlsx"):
        raise InputError(f"Cannot write {path}: end its name in {', '.join(_TEXT_WRITERS)} or .xlsx.")


def write_csv(stream: TextIO, columns: Sequence[str], rows: Rows, separator: str = ",") -> None:
    # The csv module quotes a cell for the characters of its own line ending only, so it gets both.
    writer = csv.writer(_UnixLines(stream), delimiter=separator, lineterminator="\r\n")
    writer.writerow(map(guard, columns))
    writer.writerows([guard(_text(value)) for value in row] for row in rows)


def write_jsonl(stream: TextIO, columns: Sequence[str], rows: Rows) -> None:
    stream.writelines(f"{record}\n" for record in _json_records(columns, rows))


def write_json(stream: TextIO, columns: Sequence[str], rows: Rows) -> None:
    """One array of objects."""
    stream.write("[")
    for index, record in enumerate(_json_records(columns, rows)):
        stream.write(f",\n{record}" if index else record)
    stream.write("]\n")


# Without the byte-order mark, Excel takes UTF-8 for the local code page.
_TEXT_WRITERS: dict[str, tuple[Callable[[TextIO, Sequence[str], Rows], None], str]] = {
    ".csv": (write_csv, "utf-8-sig"),
    ".tsv": (partial(write_csv, separator="\t"), "utf-8-sig"),
    ".jsonl": (write_jsonl, "utf-8"),
    ".json": (write_json, "utf-8"),
}


class _UnixLines:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, record: str) -> None:
        self._stream.write(record.removesuffix("\r\n") + "\n")


def _plain(value: Any) -> Any:
    """A value in JSON's terms."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    return value.isoformat() if isinstance(value, date | time) else str(value)


def _text(value: Any) -> str:
    plain = _plain(value)
    if plain is None:
        return ""
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)


def _json_records(columns: Sequence[str], rows: Rows) -> Iterator[str]:
    for row in rows:
        yield json.dumps(dict(zip(columns, map(_plain, row), strict=True)), ensure_ascii=False)


def _write_workbook(path: Path, columns: Sequence[str], rows: Rows) -> None:
    """The header depends on the longest text of each column, so the rows wait on disk until all are seen."""
    widths, count = [1] * len(columns), 0
    with tempfile.TemporaryFile() as spool:
        for count, row in enumerate(rows, 1):
            if count >= _XLSX_ROWS:
                raise InputError(f"An xlsx sheet holds {_XLSX_ROWS:,} rows at most. Write .csv or .jsonl.")
            parts = [_cell_parts(value) for value in row]
            widths = [max(width, len(cells)) for width, cells in zip(widths, parts, strict=True)]
            pickle.dump(parts, spool)
        spool.seek(0)
        _write_sheet(path, columns, widths, (pickle.load(spool) for _ in range(count)))


def _write_sheet(path: Path, columns: Sequence[str], widths: Sequence[int], table: Iterable[list[list[Any]]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    overflow = [(index, part) for index, width in enumerate(widths) for part in range(1, width)]

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("mathmark")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text_cell = WriteOnlyCell(sheet, value)
        text_cell.data_type = "s"
        if looks_like_formula(value):
            # Keeps it text even after someone edits the cell.
            text_cell.quotePrefix = True
        return text_cell

    header = [*columns, *(continuation_name(columns[index], part + 1) for index, part in overflow)]
    sheet.append([cell(escape_xml(name)) for name in header])
    for parts in table:
        rest = (parts[index][part] if part < len(parts[index]) else None for index, part in overflow)
        sheet.append([cell(value) for value in (*(first for first, *_ in parts), *rest)])
    workbook.save(path)


def _cell_parts(value: Any) -> list[Any]:
    """A value as one xlsx cell, or as several where the text is too long for one."""
    plain = _plain(value)
    if plain is None or isinstance(plain, float) or (isinstance(plain, int) and abs(plain) < _XLSX_EXACT_BELOW):
        return [plain]
    text = _text(plain)
    escaped = escape_xml(text)
    if len(escaped.encode("utf-16-le")) <= 2 * _XLSX_CELL_UNITS:
        return [escaped]
    cut = _XLSX_CELL_UNITS if len(text) > _XLSX_CELL_UNITS else len(text) // 2
    return [part for start in range(0, len(text), cut) for part in _cell_parts(text[start : start + cut])]
