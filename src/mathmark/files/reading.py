"""The one place where a table on disk becomes rows of text."""

from collections.abc import Collection, Iterator
from pathlib import Path

from mathmark.errors import InputError
from mathmark.files.delimited import Delimited
from mathmark.files.rows import MAX_FILE_BYTES, Row, SourceFile, name_key
from mathmark.files.structured import opens_as_json, read_columnar, read_json

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_COLUMNAR = (".parquet", ".arrow", ".feather")
_DELIMITED = (".csv", ".tsv", ".txt")
_WORKBOOKS = (".xlsx", ".xlsm")
SPREADSHEET_SUFFIXES = (*_DELIMITED, *_WORKBOOKS)


def read_rows(
    path: Path | str,
    *,
    expected: Collection[str] = (),
    encoding: str = "utf-8",
    sheet: str | None = None,
    shown_as: str | None = None,
) -> Iterator[Row]:
    """Stream a table's rows, leaving out empty ones.

    `expected` column names pick out the separator, the header row and the sheet (or the key, in JSON).
    `shown_as` is what messages call the file.
    """
    keys = frozenset(map(name_key, expected))
    source = SourceFile(Path(path).expanduser(), shown_as or str(path), keys, encoding, sheet)
    require_file(source)
    suffix = source.path.suffix.lower()
    if suffix in _WORKBOOKS:
        from mathmark.files.workbooks import read_workbook

        return read_workbook(source)
    if suffix in _COLUMNAR:
        return read_columnar(source)
    if suffix in JSON_SUFFIXES or opens_as_json(source):
        return read_json(source)
    if suffix in _DELIMITED:
        return Delimited(source).rows()
    raise InputError(
        f"{source.name}: the name does not end in a table format that mathmark reads. "
        f"Save it as one of {', '.join([*JSON_SUFFIXES, *_COLUMNAR, *SPREADSHEET_SUFFIXES])}."
    )


def require_file(source: SourceFile) -> None:
    """Refuse what is missing, unreadable, not a plain file or too large."""
    try:
        size = source.path.stat().st_size
        if not source.path.is_file():
            raise InputError(f"{source.name} is not a file. Give the path of one file.")
        source.path.open("rb").close()
    except OSError as error:
        raise InputError(f"Cannot read {source.name}: {error.strerror}. Check the path.") from None
    source.refuse_past(MAX_FILE_BYTES, size)
