"""The one place where a table on disk becomes rows of text."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from mathmark.errors import InputError
from mathmark.files.delimited import read_delimited
from mathmark.files.rows import MAX_FILE_BYTES, Row, SourceFile, name_key
from mathmark.files.structured import opens_as_json, read_arrow, read_json, read_parquet


def _read_workbook(source: SourceFile) -> Iterator[Row]:
    from mathmark.files.workbooks import read_workbook

    return read_workbook(source)


_SPREADSHEET_READERS: dict[str, Callable[[SourceFile], Iterator[Row]]] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".txt": read_delimited,
    ".xlsx": _read_workbook,
    ".xlsm": _read_workbook,
}
_READERS = {
    ".jsonl": read_json,
    ".ndjson": read_json,
    ".json": read_json,
    ".parquet": read_parquet,
    ".arrow": read_arrow,
    ".feather": read_arrow,
    **_SPREADSHEET_READERS,
}
SPREADSHEET_SUFFIXES = frozenset(_SPREADSHEET_READERS)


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
    reader = _READERS.get(source.path.suffix.lower())
    if reader in (None, read_delimited) and opens_as_json(source):
        reader = read_json
    if reader is None:
        raise InputError(
            f"{source.name}: the name does not end in a table format that mathmark reads. "
            f"Save it as one of {', '.join(_READERS)}."
        )
    return reader(source)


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
